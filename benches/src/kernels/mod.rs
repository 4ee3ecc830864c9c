//! Small programs that rustc and idom's macros both compile, from the same tokens.
//!
//! An entry of `kernels!` says how many calls make a sample, and with which arguments. Its first
//! function is the kernel, and any others are that kernel's helpers.

mod data;
mod fill;

pub use data::Data;

use crate::measure::{Sample, cpu_timed};
use anyhow::{Context, Result, ensure};
use data::Output;
use idom::{Compiler, Interrupt, Module};

pub struct Kernel {
    pub name: &'static str,
    calls: u32,
    compile: Compile,
    rustc: fn(&mut rustc_kernels::data::Data) -> String,
}

/// With an `Interrupt`, the kernel tests for it and each call has it.
type Compile = fn(&mut Compiler, Option<Interrupt>) -> Result<(Module, Run)>;

/// Makes the calls of one sample, and prints the last one's result.
pub type Run = Box<dyn Fn(&mut Data) -> Result<String>>;

macro_rules! kernels {
    ($data:ident; $($calls:literal times $name:ident($($arg:expr),*) {
        fn $entry:ident $params:tt $(-> $result:tt)? { $($body:tt)* }
        $(fn $helper:ident $helper_params:tt $(-> $helper_result:tt)? { $($helper_body:tt)* })*
    })*) => {
        #[allow(unused_parens, unused_variables)]
        pub const KERNELS: &[super::Kernel] = &[$(super::Kernel {
            name: stringify!($name),
            calls: $calls,
            compile: |compiler, interrupt| {
                let module = idom::Module::new();
                let ($entry $(, $helper)*) = idom::define!(module, {
                    fn $entry $params $(-> $result)? { $($body)* }
                    $(fn $helper $helper_params $(-> $helper_result)? { $($helper_body)* })*
                })?;
                for func in module.defined_funcs().filter(|_| interrupt.is_some()) {
                    idom::passes::interruptible(&module, func)?;
                }
                let compiled = compiler.compile(&module)?.get($entry)?;
                let run = move |$data: &mut super::Data| {
                    let mut result = Default::default();
                    for _ in 0..$calls {
                        result = match &interrupt {
                            Some(interrupt) => compiled.call_with_interrupt(interrupt, $($arg),*)?,
                            None => compiled.call($($arg),*)?,
                        };
                    }
                    Ok(format!("{result:?}"))
                };
                Ok((module, Box::new(run)))
            },
            rustc: with_rustc::$name::run,
        }),*];
    };
}

pub mod columns {
    use super::data::{Frame, Order, ROWS, SIDE};
    use rustc_kernels::columns as with_rustc;
    include!("columns.rs");
}

pub mod branchy {
    use super::data::{BYTECODE, Node, ROWS};
    use rustc_kernels::branchy as with_rustc;
    include!("branchy.rs");
}

pub mod dispatch {
    use rustc_kernels::dispatch as with_rustc;
    include!("dispatch.rs");
}

pub fn all() -> impl Iterator<Item = &'static Kernel> {
    [columns::KERNELS, branchy::KERNELS, dispatch::KERNELS].into_iter().flatten()
}

pub fn find(name: &str) -> Result<&'static Kernel> {
    all().find(|kernel| kernel.name == name).with_context(|| {
        let names: Vec<_> = all().map(|kernel| kernel.name).collect();
        format!("there is no kernel `{name}`; there are {}", names.join(", "))
    })
}

/// Fails unless this CPU can run what the build script compiled.
pub fn check_cpu() -> Result<()> {
    let present = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi2");
    ensure!(present, "rustc's kernels need x86-64-v3");
    Ok(())
}

impl Kernel {
    /// Builds, seals and compiles it.
    pub fn compile(&self, compiler: &mut Compiler) -> Result<(Module, Run)> {
        (self.compile)(compiler, None)
    }

    /// The same with tests for an interruption. Its calls have an `Interrupt` that nobody requests.
    pub fn compile_interruptible(&self, compiler: &mut Compiler) -> Result<(Module, Run)> {
        (self.compile)(compiler, Some(Interrupt::new()))
    }

    /// The nanoseconds of one call, with the last result and a hash of all that could be written.
    pub fn sample(
        &self,
        data: &mut Data,
        run: impl FnOnce(&mut Data) -> Result<String>,
    ) -> Result<Sample<String>> {
        data.out = Output::new();
        let (seconds, result) = cpu_timed(|| run(data))?;
        Ok(Sample {
            figure: seconds * 1e9 / f64::from(self.calls),
            outcome: format!("{result}, memory {:016x}", data.out.digest()),
        })
    }

    /// As [`sample`](Self::sample), for rustc's code. It gets the same addresses as ours.
    pub fn sample_rustc(&self, data: &mut Data) -> Result<Sample<String>> {
        check_cpu()?;
        self.sample(data, |data| {
            // SAFETY: both crates compile `Data` from one file, where every type is `repr(C)`.
            Ok((self.rustc)(unsafe { &mut *std::ptr::from_mut(data).cast() }))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_agrees_with_rustc() {
        let data = &mut *Data::new();
        for kernel in all() {
            let (_, run) = kernel.compile(&mut Compiler::new()).unwrap();
            let [ours, rustc] = [kernel.sample(data, run), kernel.sample_rustc(data)];
            assert_eq!(ours.unwrap().outcome, rustc.unwrap().outcome, "{}", kernel.name);
        }
    }

    #[test]
    fn the_bytecode_counts_collatz_steps() {
        let next = |&x: &u64| (x > 1).then(|| if x % 2 == 0 { x / 2 } else { 3 * x + 1 });
        let steps = (1..=2000).map(|start| std::iter::successors(Some(start), next).count() - 1);
        let sample = find("interpreter").unwrap().sample_rustc(&mut Data::new()).unwrap();
        assert!(sample.outcome.starts_with(&format!("{},", steps.sum::<usize>())));
    }

    #[test]
    fn sum_below_is_the_example_in_the_readme_as_a_loop() {
        // The pair has the limit written out.
        let lines = |text: &'static str, count| {
            let (_, rest) = text.split_once(" -> i64 {").unwrap();
            rest.lines().skip(1).take(count).map(|line| line.trim().replace("limit", "100"))
        };
        let (_, pair) = include_str!("../../../tests/transform/chains/pairs.rs")
            .split_once("sum_below:")
            .unwrap();
        let chain = lines(include_str!("../../../README.md"), 1);
        let expected = chain.chain(lines(include_str!("columns.rs"), 5));
        assert!(pair.lines().zip(expected).all(|(line, wanted)| line.contains(&wanted)));
    }
}
