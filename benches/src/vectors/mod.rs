//! Kernels that are written twice, with `idom::Simd` and with AVX2 intrinsics.
//!
//! The data of one call fits the first-level cache, so that the code sets the pace and memory does
//! not. Every length is a whole number of steps, so neither side has a loop for the rest.

mod with_avx2;
mod with_idom;

use crate::measure::{Sample, timed};
use anyhow::{Result, ensure};
use std::array::from_fn;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;

pub struct Kernel {
    pub name: &'static str,
    pub idom: fn(&mut Data) -> Result<Sample<u64>>,
    pub avx2: fn(&mut Data) -> Result<Sample<u64>>,
}

/// Both sides work on the same `Data`, so they see the same addresses. Each array starts a cache line.
#[repr(C, align(64))]
pub struct Data {
    /// From -2 to 2.
    xs: [f32; 3072],
    ys: [f32; 3072],
    /// From 0 to 999.
    integers: [i32; 4096],
    /// From 0 to 1,039, so that a few are missing from a dictionary of 1,024.
    codes: [u32; 2048],
    /// Random, but that the first zero is near the end.
    bytes: [u8; 24_576],
    output: Output,
}

#[repr(C)]
struct Output {
    floats: [f32; 2048],
    integers: [i32; 2048],
    bits: [u32; 128],
    bytes: [u8; 16_384],
}

impl Output {
    const ZERO: Output = Output { floats: [0.0; _], integers: [0; _], bits: [0; _], bytes: [0; _] };
}

impl Data {
    pub fn new() -> Box<Data> {
        let mut random = fastrand::Rng::with_seed(1);
        Box::new(Data {
            xs: from_fn(|_| 4.0 * random.f32() - 2.0),
            ys: from_fn(|_| 4.0 * random.f32() - 2.0),
            integers: from_fn(|_| random.i32(0..1000)),
            codes: from_fn(|_| random.u32(0..1040)),
            bytes: from_fn(|at| if at == 24_555 { 0 } else { random.u8(1..) }),
            output: Output::ZERO,
        })
    }

    /// The nanoseconds of one of `calls` calls, and a hash of the last result and all the output.
    fn sample<R: Debug>(
        &mut self,
        calls: u32,
        call: impl Fn(&mut Data) -> Result<R>,
    ) -> Result<Sample<u64>> {
        self.output = Output::ZERO;
        let (seconds, result) = timed(|| {
            for _ in 1..calls {
                black_box(call(self)?);
            }
            call(self)
        })?;
        let (Output { floats, integers, bits, bytes }, mut hasher) =
            (&self.output, DefaultHasher::new());
        (format!("{result:?}"), floats.map(f32::to_bits), integers, bits, bytes).hash(&mut hasher);
        Ok(Sample { figure: seconds * 1e9 / f64::from(calls), outcome: hasher.finish() })
    }
}

fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
}

/// Every argument is hidden from rustc, which could otherwise compile a kernel for its lengths.
macro_rules! kernels {
    ($data:ident; $($calls:literal times $name:ident($($arg:expr),*);)*) => {
        pub const KERNELS: &[Kernel] = &[$(Kernel {
            name: stringify!($name),
            idom: |data| {
                let compiled = with_idom::$name()?;
                data.sample($calls, |$data| Ok(compiled.call($(black_box($arg)),*)?))
            },
            avx2: |data| {
                ensure!(has_avx2(), "this CPU lacks AVX2, FMA or BMI1");
                // SAFETY: the CPU has every feature that the kernels enable.
                data.sample($calls, |$data| Ok(unsafe { with_avx2::$name($(black_box($arg)),*) }))
            },
        }),*];
    };
}

kernels! {
    data;
    100_000 times dot(&data.xs[..], &data.ys[..]);
    100_000 times filter(&data.integers[..], 500, &mut data.output.bits[..]);
    100_000 times search(&data.bytes[..], 0);
    100_000 times hex(&data.bytes[..8192], &mut data.output.bytes[..]);
    10_000 times fir(&data.xs[..], &data.ys[..32], &mut data.output.floats[..]);
    40_000 times blend(&data.bytes[..8192], &data.bytes[8192..16_384], &mut data.output.bytes[..]);
    20_000 times dictionary(&data.codes[..], &data.integers[..1024], &mut data.output.integers[..]);
    1_000 times mandelbrot(&data.xs[..2048], &data.ys[..2048], &mut data.output.integers[..]);
}
