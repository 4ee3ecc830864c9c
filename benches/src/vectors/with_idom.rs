//! The vector kernels, written with `Simd`. Every load and store is checked.
//!
//! A vector that is wider than a register stands for the unrolling that the intrinsics spell out.

use anyhow::Result;
use idom::{Compiled, Simd, jit};

type In<T> = &'static [T];
type Out<T> = &'static mut [T];
type Kernel<P, R = ()> = Result<Compiled<P, R>>;

pub fn dot() -> Kernel<(In<f32>, In<f32>), f32> {
    Ok(jit!(|xs: &[f32], ys: &[f32]| -> f32 {
        let mut sums = Simd::<f32, 32>::splat(0.0);
        for at in (0..xs.len()).step_by(32) {
            let x = Simd::<f32, 32>::from_slice(&xs[at..]);
            sums = x.mul_add(Simd::from_slice(&ys[at..]), sums);
        }
        let halves = sums.extract::<0, 16>() + sums.extract::<16, 16>();
        (halves.extract::<0, 8>() + halves.extract::<8, 8>()).reduce_sum()
    })?)
}

pub fn filter() -> Kernel<(In<i32>, i32, Out<u32>)> {
    Ok(jit!(|xs: &[i32], limit: i32, bits: &mut [u32]| {
        for word in 0..xs.len() / 32 {
            let x = Simd::<i32, 32>::from_slice(&xs[32 * word..]);
            bits[word] = x.simd_lt(Simd::splat(limit)).to_bitmask() as u32;
        }
    })?)
}

pub fn search() -> Kernel<(In<u8>, u8), usize> {
    Ok(jit!(|text: &[u8], byte: u8| -> usize {
        for at in (0..text.len()).step_by(64) {
            let found = Simd::<u8, 64>::from_slice(&text[at..]).simd_eq(Simd::splat(byte));
            if found.any() {
                return at + found.to_bitmask().trailing_zeros() as usize;
            }
        }
        text.len()
    })?)
}

pub fn hex() -> Kernel<(In<u8>, Out<u8>)> {
    let digits = Simd::from_array(*b"0123456789abcdef0123456789abcdef");
    Ok(jit!(|bytes: &[u8], text: &mut [u8]| {
        for at in (0..bytes.len()).step_by(32) {
            let x = Simd::<u8, 32>::from_slice(&bytes[at..]);
            let high = digits.swizzle_dyn(x >> 4);
            let (first, second) = high.interleave(digits.swizzle_dyn(x & Simd::splat(15)));
            first.copy_to_slice(&mut text[2 * at..]);
            second.copy_to_slice(&mut text[2 * at + 32..]);
        }
    })?)
}

pub fn fir() -> Kernel<(In<f32>, In<f32>, Out<f32>)> {
    Ok(jit!(|signal: &[f32], taps: &[f32], output: &mut [f32]| {
        for at in (0..output.len()).step_by(32) {
            let mut sums = Simd::<f32, 32>::splat(0.0);
            for tap in 0..taps.len() {
                let samples = Simd::<f32, 32>::from_slice(&signal[at + tap..]);
                sums = samples.mul_add(Simd::splat(taps[tap]), sums);
            }
            sums.copy_to_slice(&mut output[at..]);
        }
    })?)
}

pub fn blend() -> Kernel<(In<u8>, In<u8>, Out<u8>)> {
    let alphas = Simd::<u8, 32>::from_array(std::array::from_fn(|at| at as u8 | 3));
    Ok(jit!(|top: &[u8], bottom: &[u8], output: &mut [u8]| {
        for at in (0..top.len()).step_by(32) {
            let upper = Simd::<u8, 32>::from_slice(&top[at..]);
            let lower = Simd::<u8, 32>::from_slice(&bottom[at..]);
            let alpha = upper.swizzle_dyn(alphas);
            let sum = upper.cast::<u16>() * alpha.cast::<u16>()
                + lower.cast::<u16>() * (!alpha).cast::<u16>()
                + Simd::splat(128);
            ((sum + (sum >> 8)) >> 8).cast::<u8>().copy_to_slice(&mut output[at..]);
        }
    })?)
}

pub fn dictionary() -> Kernel<(In<u32>, In<i32>, Out<i32>)> {
    Ok(jit!(|codes: &[u32], values: &[i32], output: &mut [i32]| {
        for at in (0..codes.len()).step_by(8) {
            let indices = Simd::<u32, 8>::from_slice(&codes[at..]).cast::<usize>();
            Simd::gather_or_default(values, indices).copy_to_slice(&mut output[at..]);
        }
    })?)
}

pub fn mandelbrot() -> Kernel<(In<f32>, In<f32>, Out<i32>)> {
    Ok(jit!(|xs: &[f32], ys: &[f32], steps: &mut [i32]| {
        for at in (0..xs.len()).step_by(8) {
            let start_x = Simd::<f32, 8>::from_slice(&xs[at..]);
            let start_y = Simd::<f32, 8>::from_slice(&ys[at..]);
            let (mut x, mut y, mut count) = (start_x, start_y, Simd::<i32, 8>::splat(0));
            for _ in 0..64 {
                let (xx, yy, xy) = (x * x, y * y, x * y);
                let inside = (xx + yy).simd_lt(Simd::splat(4.0));
                if !inside.any() {
                    break;
                }
                count -= inside.to_simd();
                x = xx - yy + start_x;
                y = xy + xy + start_y;
            }
            count.copy_to_slice(&mut steps[at..]);
        }
    })?)
}
