//! Names, lines and hygiene: the generated code is traced back to the source, and does not disturb it.

use crate::Outcome;
use idom::{ErrorKind, Module, Op, TrapKind, define, jit};

#[test]
fn names_of_the_source_are_names_of_the_ir() -> Outcome {
    let module = Module::new();
    define!(module, {
        fn größe(count: u32) -> u32 {
            let mut total = 0;
            for index in 0..count {
                let r#box = index * index;
                total += r#box;
            }
            goto!('finish);
            #[block]
            'finish: {
                return total;
            }
        }
    })?;
    let text = module.to_string();
    for name in ["größe", "count", "total", "index", "box", "finish"] {
        assert!(text.contains(name), "no `{name}` in\n{text}");
    }
    Ok(())
}

#[test]
fn traps_point_at_the_line_inside_the_macro() -> Outcome {
    let first = line!() + 3;
    let f = jit!(|which: u8, xs: &[i32], zero: i32| -> i32 {
        match which {
            0 => xs[5],
            1 => 1 / zero,
            2 => i32::MIN % (zero - 1),
            3 => xs[1..].len() as i32,
            4 => unreachable!(),
            _ => zero.clamp(1, 0),
        }
    })?;
    use TrapKind::*;
    let kinds = [OutOfBounds, DivisionByZero, Overflow, OutOfBounds, Unreachable, Assertion];
    for (which, kind) in (0..).zip(kinds) {
        let trap = f.call(which, &[], 0).unwrap_err();
        let at = trap.location().ok_or("no location")?;
        assert_eq!((trap.kind(), at.file(), at.line()), (kind, file!(), first + u32::from(which)));
    }
    Ok(())
}

#[test]
fn seal_errors_point_at_the_line_inside_the_macro() {
    let line = line!() + 3;
    let refusal = jit!(|x: u8| {
        let doubled = x * 2;
        doubled + 256
    });
    let error = refusal.unwrap_err();
    assert_eq!((error.kind(), error.notes()[0].location().line()), (ErrorKind::OutOfRange, line));
}

#[test]
fn a_foreign_handle_or_a_bad_layout_is_reported_inside_the_macro() {
    let other = Module::new();
    let (func, data) = (other.declare::<(), ()>("f"), other.data("d", &[1_u8]).unwrap());
    let first = line!() + 2;
    let refusals = [
        (jit!(|| func()).err(), ErrorKind::ForeignHandle),
        (jit!(|| become func()).err(), ErrorKind::ForeignHandle),
        (jit!(|| _ = func).err(), ErrorKind::ForeignHandle),
        (jit!(|| data[0]).err(), ErrorKind::ForeignHandle),
        (jit!(|p: *const [u8; 1 << 40]| p.wrapping_offset(1)).err(), ErrorKind::BadLayout),
    ];
    for (line, (error, kind)) in (first..).zip(refusals) {
        let error = error.unwrap();
        let at = error.notes()[0].location();
        assert_eq!((error.kind(), at.file(), at.line()), (kind, file!(), line));
    }
}

#[test]
fn a_dense_match_is_one_switch() -> Outcome {
    let module = Module::new();
    let f = define!(module, {
        fn f(x: u8) -> u8 {
            match x {
                0 | 4 => 9,
                1..=3 => 8,
                u8::MAX => 7,
                _ => 6,
            }
        }
    })?;
    let text = module.body(f).map(|_| module.to_string())?;
    let count = |op: Op| text.split_whitespace().filter(|word| *word == op.name()).count();
    assert_eq!((count(Op::Switch), count(Op::Branch)), (1, 0));
    Ok(())
}

#[test]
fn the_expansion_captures_no_names() -> Outcome {
    #[allow(dead_code)]
    struct Ok;
    let (__b, __block, __guard, __module, __value, b) = (1, 2, 3, 4, 5, 6);
    let f = jit!(|__return: i32| if __return > 0 {
        __b + __block + __guard + __module + __value + b
    } else {
        0
    })?;
    assert_eq!(f.call(1)?, 21);
    Result::Ok(())
}

#[test]
fn names_keep_their_hygiene_under_macro_rules() -> Outcome {
    macro_rules! scaled {
        ($ty:ty, $operator:tt, $factor:expr) => {
            jit!(|x: $ty| {
                let factor = 2;
                x $operator factor * $factor
            })
        };
    }
    let factor = 10;
    assert_eq!(scaled!(i16, -, factor + 1)?.call(100)?, 78);
    Ok(())
}

#[test]
fn every_kind_of_macro_rules_fragment_is_taken() -> Outcome {
    macro_rules! function {
        ($x:ident: $ty:ty, $first:stmt, $label:lifetime, $low:pat => $sum:block, $n:literal => $f:path) => {
            jit!(|$x: $ty| -> $ty {
                $first;
                $label: {
                    match $x {
                        $low => break $label $sum,
                        $n => $f($x),
                        _ => -$n,
                    }
                }
            })
        };
    }
    let f = function!(x: i32, let y: i32 = 3, 'done, 1 | 2 => { x + y }, 7 => std::convert::identity::<i32>)?;
    assert_eq!((f.call(2)?, f.call(7)?, f.call(9)?), (5, 7, -7));
    Ok(())
}
