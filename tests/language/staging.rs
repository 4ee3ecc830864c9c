//! What runs while generating: captures, `host!`, `#[host]`, `Dyn` and generic helpers.

use crate::Outcome;
use idom::types::{Float, Int};
use idom::{Block, Const, Dyn, ErrorKind, Module, Signature, TrapKind, Ty, Value, emit, jit};

#[test]
fn captured_numbers_are_constants_of_the_inferred_type() -> Outcome {
    let (mut big, half, flag) = (5_000_000_000, 0.5, true);
    let f = jit!(|x: i64, y: f32| (x + big, y * half, flag))?;
    big += 1;
    assert_eq!(f.call(1, 3.0)?, (big, 1.5, true));
    Ok(())
}

#[test]
fn fragments_share_values_variables_and_labels() -> Outcome {
    let module = Module::new();
    let f = module.declare::<(i32, i32), i32>("f");
    module.define(f, |mut b, (x, limit), ret| {
        let total = b.var(0);
        for weight in [1, 10] {
            emit!(b, {
                total += x * weight;
                if total > limit {
                    goto!(ret, -1);
                }
            });
        }
        let (low, high) = emit!(b, (total % 10, total / 10));
        emit!(b, goto!(ret, high * 100 + low));
    })?;
    let f = idom::compile(&module)?.get(f)?;
    assert_eq!((f.call(3, 50)?, f.call(3, 5)?), (303, -1));
    Ok(())
}

#[test]
fn goto_reaches_the_typed_blocks_of_a_graph() -> Outcome {
    let module = Module::new();
    let f = module.declare::<i32, i32>("f");
    module.define_graph(f, |graph, mut b, x, ret| {
        let (to_zero, mut zero, ()) = graph.typed_block::<()>();
        let (to_other, mut other, (doubled, is_odd)) = graph.typed_block::<(i32, bool)>();
        emit!(b, if x == 0 { goto!(to_zero) } else { goto!(to_other, 2 * x, x % 2 == 1) });
        emit!(zero, goto!(ret, -1));
        emit!(other, goto!(ret, doubled + is_odd as i32));
    })?;
    let f = idom::compile(&module)?.get(f)?;
    assert_eq!((f.call(0)?, f.call(4)?, f.call(5)?), (-1, 8, 11));
    Ok(())
}

enum Expr {
    Number(&'static str),
    Input,
    If(Box<[Expr; 3]>),
}

struct Generator {
    visited: u32,
    bias: i64,
}

impl Generator {
    fn expr<'f, 's>(
        &mut self,
        b: &mut Block<'f, 's>,
        input: Value<'f, '_, i64>,
        expr: &Expr,
    ) -> Result<Value<'f, 's, i64>, Box<dyn std::error::Error>> {
        Ok(emit!(b, {
            host!(self.visited += 1);
            #[host]
            match expr {
                Expr::Number("") => host!(return Err("empty".into())),
                Expr::Number(text) => host!(text.parse::<i64>()?) + self.bias,
                Expr::Input => input,
                Expr::If(parts) => {
                    #[host]
                    let [condition, yes, no] = &**parts;
                    if host!(|b| self.expr(b, input, condition)?) != 0 {
                        host!(|b| self.expr(b, input, yes)?)
                    } else {
                        host!(|b| self.expr(b, input, no)?)
                    }
                }
            }
        }))
    }
}

#[test]
fn host_code_has_question_marks_and_mut_self() -> Outcome {
    let (module, mut generator) = (Module::new(), Generator { visited: 0, bias: 100 });
    let mut define = |no| {
        let tree = Expr::If(Box::new([Expr::Input, Expr::Number("7"), Expr::Number(no)]));
        let f = module.declare::<i64, i64>("f");
        module.try_define(f, |mut b, x, ret| -> Outcome {
            let result = generator.expr(&mut b, x, &tree)?;
            b.jump(ret, result);
            Ok(())
        })?;
        Ok::<_, Box<dyn std::error::Error>>(f)
    };
    let f = define("8")?;
    assert_eq!(define("x").unwrap_err().to_string(), "invalid digit found in string");
    assert_eq!(define("").unwrap_err().to_string(), "empty");
    let f = idom::compile(&module)?.get(f)?;
    assert_eq!((f.call(1)?, f.call(0)?, generator.visited), (107, 108, 12));
    Ok(())
}

#[test]
fn host_constructs_leave_no_control_flow() -> Outcome {
    let (module, terms) = (Module::new(), [Some(2.0), None, Some(-1.0)]);
    let horner = idom::define!(module, {
        fn horner(x: f64) -> f64 {
            let mut sum = 0.0;
            #[host]
            for term in &terms {
                sum *= x;
                #[host]
                if let Some(coefficient) = term {
                    sum += coefficient;
                }
            }
            sum
        }
    })?;
    assert_eq!(module.body(horner)?.blocks().count(), 1);
    assert_eq!(idom::compile(&module)?.get(horner)?.call(3.0)?, 17.0);
    Ok(())
}

#[test]
fn break_and_continue_leave_an_unrolled_loop_at_run_time() -> Outcome {
    let f = jit!(|skip: u32, stop: u32| {
        let mut digits = 0;
        #[host]
        for digit in 1..6 {
            if digit == skip {
                continue;
            } else if digit == stop {
                break;
            }
            digits = digits * 10 + digit;
        }
        digits
    })?;
    assert_eq!((f.call(0, 0)?, f.call(2, 5)?), (12345, 134));
    Ok(())
}

#[test]
fn a_host_arm_may_diverge() -> Outcome {
    let results = [0, 1, 2].map(|mode| {
        let f = jit!(|x: i32| -> i32 {
            let y = #[host]
            if mode == 0 {
                return -1;
            } else if mode == 1 {
                trap!(TrapKind::User(mode))
            } else {
                x + 1
            };
            y * 2
        });
        f.unwrap().call(4).map_err(|trap| trap.kind())
    });
    assert_eq!(results, [Ok(-1), Err(TrapKind::User(1)), Ok(10)]);
    Ok(())
}

#[test]
fn tables_come_from_module_data() -> Outcome {
    let cubes: Vec<u32> = (0..100).map(|n| n * n * n).collect();
    let f = jit!(|n: usize| {
        let table = host!(|b| b.module().data("cubes", &cubes)?);
        table[n] + table.len() as u32
    })?;
    assert_eq!(f.call(9)?, 829);
    assert_eq!(f.call(100).unwrap_err().kind(), TrapKind::OutOfBounds);
    Ok(())
}

fn triangle<'f, 's, T: Int>(b: &mut Block<'f, 's>, n: Value<'f, '_, T>) -> Value<'f, 's, T> {
    emit!(b, {
        let mut sum = n - n;
        for i in 1..=n {
            sum += match i % 5 {
                0 => 0,
                1 | 2 => 1,
                _ => i,
            };
        }
        if sum > 100 { 100 } else { sum.max(2) }
    })
}

fn midpoint<'f, 's, T: Float>(b: &mut Block<'f, 's>, x: Value<'f, '_, T>) -> Value<'f, 's, T> {
    emit!(b, (x + 0.1) / 2.0 % 4.0)
}

#[test]
fn helpers_are_generic_over_the_type() -> Outcome {
    let f = jit!(|small: u8, wide: i64, real: f32| {
        (host!(|b| triangle(b, small)), host!(|b| triangle(b, wide)), host!(|b| midpoint(b, real)))
    })?;
    assert_eq!(f.call(6, 50, 9.0)?, (10, 100, (9.0 + 0.1) / 2.0 % 4.0));
    Ok(())
}

#[test]
fn dyn_values_take_their_type_while_generating() -> Outcome {
    let cases = [
        (Const::from(6i8), Const::from(10i8)),
        (Const::from(6i64), Const::from(10i64)),
        (Const::from(9.0f32), Const::from((9.0f32 + 0.1) / 2.0 % 4.0)),
    ];
    for (argument, expected) in cases {
        let (module, ty) = (Module::new(), argument.ty());
        let f = module.declare_dyn("f", Signature::new(&[ty], &[ty]));
        module.define(f, |mut b, args, ret| {
            let helper = if ty.is_int() { triangle::<Dyn> } else { midpoint::<Dyn> };
            let result = helper(&mut b, args[0]);
            b.jump(ret, [result]);
        })?;
        assert_eq!(idom::compile(&module)?.get(f)?.call([argument])?, [expected]);
    }
    Ok(())
}

#[test]
fn the_seal_checks_dyn_values() {
    let module = Module::new();
    let f = module.declare_dyn("f", Signature::new(&[Ty::I32, Ty::F64], &[Ty::I32]));
    let refusal = module.define(f, |mut b, args, ret| {
        let sum = emit!(b, host!(args[0]) + host!(args[1]));
        b.jump(ret, [sum]);
    });
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::TypeMismatch);
}

#[test]
fn a_whole_function_is_generic_over_the_type() -> Outcome {
    fn affine<T: Int + idom::types::Scalar>(
        factor: T,
    ) -> Result<idom::Compiled<T, T>, idom::Error> {
        jit!(|x: T| -> T { x * factor + 1 })
    }
    assert_eq!((affine(3u8)?.call(100)?, affine(-3i64)?.call(100)?), (45, -299));
    Ok(())
}

#[test]
fn the_length_of_an_array_is_any_rust_that_gives_a_usize() -> Outcome {
    let (text, small) = ("3", 2u8);
    let f = jit!(|x: u32| {
        let parsed = [0u8; text.parse().unwrap()];
        (parsed.len(), [0u8; small.into()].len(), [0u8; x.ty().size().unwrap() as _].len())
    })?;
    assert_eq!(f.call(0)?, (3, 2, 4));
    Ok(())
}
