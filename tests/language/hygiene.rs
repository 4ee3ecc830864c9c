//! Names, labels and fragments that come from other macros mean what they mean in Rust.

#![forbid(meta_variable_misuse)]

use crate::Outcome;
use idom::{Module, define, jit};

/// Asserts that a closure with no parameters gives `expected`, as Rust and as generated code.
macro_rules! gives {
    ($expected:expr, $($body:tt)*) => {{
        #[allow(warnings, clippy::all, reason = "the programs shadow on purpose")]
        let rust = (|| -> i32 { $($body)* })();
        assert_eq!((rust, jit!(|| -> i32 { $($body)* })?.call()?), ($expected, $expected));
    }};
}

#[allow(dead_code, reason = "each test has a function that must hide it")]
fn step(x: i32) -> i32 {
    x + 1000
}

#[test]
fn a_label_of_the_caller_is_not_the_label_of_the_macro() -> Outcome {
    macro_rules! count {
        ($expected:expr, $l:lifetime, $jump:tt) => {
            gives!($expected, {
                let mut n = 0;
                $l: for _ in 0..3 {
                    'a: for _ in 0..4 {
                        n += 1;
                        $jump $l;
                    }
                    n += 100;
                }
                n
            })
        };
    }
    count!(1, 'a, break);
    count!(3, 'a, continue);
    Ok(())
}

#[test]
fn blocks_of_two_macros_may_share_a_label() -> Outcome {
    macro_rules! blocks {
        ($l:lifetime) => {
            jit!(|x: i32| -> i32 {
                if x == 0 { goto!($l, 1) } else { goto!('a, 2) }
                #[block(n)]
                $l: { return n + 10; }
                #[block(n)]
                'a: { goto!($l, n * 100) }
            })
        };
    }
    let f = blocks!('a)?;
    assert_eq!((f.call(0)?, f.call(1)?), (11, 210));
    Ok(())
}

#[test]
fn a_goto_passes_an_inner_block_of_another_macro() -> Outcome {
    macro_rules! nested {
        ($l:lifetime) => {
            jit!(|x: i32| -> i32 {
                {
                    if x == 0 { goto!($l) } else { goto!('a) }
                    #[block]
                    'a: { return 1; }
                }
                #[block]
                $l: { return 2; }
            })
        };
    }
    let f = nested!('a)?;
    assert_eq!((f.call(0)?, f.call(1)?), (2, 1));
    Ok(())
}

#[test]
fn a_goto_with_no_block_of_its_own_takes_that_of_another_macro() -> Outcome {
    macro_rules! with_exit {
        ($jump:expr) => {
            jit!(|| -> i32 {
                $jump;
                #[block(n)]
                'exit: {
                    return n;
                }
            })
        };
    }
    assert_eq!(with_exit!(goto!('exit, 5))?.call()?, 5);
    Ok(())
}

#[test]
fn a_nested_function_is_visible_to_every_macro() -> Outcome {
    macro_rules! defines {
        ($call:expr) => {
            gives! { 202,
                fn step(x: i32) -> i32 { x + 1 }
                fn twice(x: i32) -> i32 { $call + x }
                $call * 100 + twice(0)
            }
        };
    }
    macro_rules! calls {
        ($name:ident) => {
            gives! { 2, fn $name(x: i32) -> i32 { x + 1 } step(1) }
        };
    }
    macro_rules! hides {
        ($call:expr) => {
            gives! { 7, fn step(x: i32) -> i32 { x + 1 } let step = 5; $call + step }
        };
    }
    defines!(step(1));
    calls!(step);
    hides!(step(1));
    Ok(())
}

#[test]
fn a_function_of_define_is_visible_to_every_macro_and_to_host_code() -> Outcome {
    let module = Module::new();
    macro_rules! with_step {
        ($($function:tt)*) => {
            define!(module, { fn step(x: i32) -> i32 { x + 1 } $($function)* })
        };
    }
    let (_, f) = with_step!(
        fn f(x: i32) -> i32 {
            step(x) * host!(|b| b.call(step, x))
        }
    )?;
    assert_eq!(idom::compile(&module)?.get(f)?.call(2)?, 9);
    Ok(())
}

#[test]
fn a_nested_function_hides_a_parameter() -> Outcome {
    let f = jit!(|step: i32| -> i32 {
        fn step(x: i32) -> i32 {
            x + 1
        }
        step(1)
    })?;
    assert_eq!(f.call(50)?, 2);
    Ok(())
}

#[test]
fn a_name_from_a_procedural_macro_is_the_name_of_its_caller() -> Outcome {
    rewrite::call_site! {
        gives!(3, let x; ~x = 3; x);
        gives!(6, let x = 1; let mut ~x = x + 1; x += 4; x);
        gives!(3, let mut sum = 0; for ~x in &[1, 2] { sum += x; } sum);
        gives!(1, let mut n = 0; 'a: for _ in 0..3 { n += 1; break ~'a; } n);
    }
    Ok(())
}

#[test]
fn a_fragment_keeps_its_precedence_in_host_code() -> Outcome {
    macro_rules! doubled {
        ($sum:expr, $negative:expr) => {
            jit!(|| -> (i32, usize, i32, i32) {
                const TWICE: i32 = 2 * $sum;
                let array = [0u8; $sum * 2];
                (host!($sum * 2), array.len(), TWICE, host!($negative.abs()))
            })
        };
    }
    assert_eq!(doubled!(1 + 2, -5i32)?.call()?, (6, 6, 6, 5));
    Ok(())
}

#[test]
fn the_value_of_a_break_may_be_a_fragment_with_a_label() -> Outcome {
    macro_rules! leaves_with {
        ($value:expr) => {
            gives! { 4, loop { break $value; } }
        };
    }
    leaves_with! { 'a: { break 'a 4 } }
    Ok(())
}
