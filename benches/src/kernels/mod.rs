//! Small programs that rustc and idom's macros both compile, from the same tokens.

use anyhow::Result;
use idom::{Compiled, Module};

type Params = (usize, &'static [u8], &'static mut [u32], &'static mut [f64], &'static [i64]);

pub type Native = fn(usize, &[u8], &mut [u32], &mut [f64], &[i64]) -> u64;

pub struct Kernel {
    pub name: &'static str,
    pub size: usize,
    pub rustc: Native,
    /// With rustc's vectoriser off.
    pub rustc_scalar: Native,
    pub idom: fn() -> Result<Compiled<Params, u64>>,
}

macro_rules! kernels {
    ($params:tt $($name:ident $args:tt where n = $size:literal { $($items:tt)* })*) => {
        #[allow(unused_variables)]
        pub const KERNELS: &[Kernel] = &[$(Kernel {
            name: stringify!($name),
            size: $size,
            rustc: rustc_kernels::$name::entry,
            rustc_scalar: rustc_scalar_kernels::$name::entry,
            idom: || {
                let module = Module::new();
                let funcs = idom::define!(module, {
                    fn entry $params -> u64 {
                        $name $args
                    }

                    $($items)*
                })?;
                Ok(idom::compile(&module)?.get(funcs.0)?)
            },
        }),*];
    };
}

include!("source.rs");

/// The bytecode for the interpreter: it sums the lengths of the Collatz sequences of `n` down to 1.
/// Register 0 starts as `n`.
#[rustfmt::skip]
pub const BYTECODE: &[u8] = {
    let [halt, push, get, set, add, sub, mul, and, shr, jump, jump_if_zero] =
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
    let (n, x, steps) = (0, 1, 2);
    let (start, step, even, next, end) = (0, 8, 41, 50, 59);
    &[
        /* start */ get, n, jump_if_zero, end, get, n, set, x,
        /* step */ get, x, push, 1, sub, jump_if_zero, next,
        get, steps, push, 1, add, set, steps,
        get, x, push, 1, and, jump_if_zero, even,
        get, x, push, 3, mul, push, 1, add, set, x, jump, step,
        /* even */ get, x, push, 1, shr, set, x, jump, step,
        /* next */ get, n, push, 1, sub, set, n, jump, start,
        /* end */ get, steps, halt,
    ]
};

#[cfg(test)]
mod tests {
    #[test]
    fn the_bytecode_counts_collatz_steps() {
        let steps = rustc_kernels::interpreter::entry(6, super::BYTECODE, &mut [], &mut [], &[]);
        assert_eq!(steps, 1 + 7 + 2 + 5 + 8);
    }
}
