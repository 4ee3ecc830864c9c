//! The vector kernels, written with AVX2 intrinsics. They walk slices in chunks of a known size, so
//! that rustc leaves no bounds check in a loop.

use std::arch::x86_64::*;

#[target_feature(enable = "avx2")]
fn load<T: Copy>(from: &[T]) -> __m256i {
    assert!(size_of_val(from) >= 32);
    // SAFETY: the slice has 32 bytes, and this file passes only slices of numbers.
    unsafe { _mm256_loadu_si256(from.as_ptr().cast()) }
}

#[target_feature(enable = "avx2")]
fn store<T: Copy>(to: &mut [T], vector: __m256i) {
    assert!(size_of_val(to) >= 32);
    // SAFETY: as in `load`.
    unsafe { _mm256_storeu_si256(to.as_mut_ptr().cast(), vector) }
}

#[target_feature(enable = "avx2")]
fn load_floats(from: &[f32]) -> __m256 {
    _mm256_castsi256_ps(load(from))
}

#[target_feature(enable = "avx2,fma")]
pub fn dot(xs: &[f32], ys: &[f32]) -> f32 {
    let mut sums = [_mm256_setzero_ps(); 4];
    for (xs, ys) in xs.chunks_exact(32).zip(ys.chunks_exact(32)) {
        for (part, sum) in sums.iter_mut().enumerate() {
            *sum =
                _mm256_fmadd_ps(load_floats(&xs[8 * part..]), load_floats(&ys[8 * part..]), *sum);
        }
    }
    let sum = _mm256_add_ps(_mm256_add_ps(sums[0], sums[2]), _mm256_add_ps(sums[1], sums[3]));
    // `reduce_sum` adds the lanes in order, and both must round alike.
    let mut lanes = [0.0; 8];
    store(&mut lanes, _mm256_castps_si256(sum));
    lanes.iter().sum()
}

#[target_feature(enable = "avx2")]
pub fn filter(xs: &[i32], limit: i32, bits: &mut [u32]) {
    let (limit, order) = (_mm256_set1_epi32(limit), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    for (xs, bits) in xs.chunks_exact(32).zip(bits) {
        let below = |at: usize| _mm256_cmpgt_epi32(limit, load(&xs[at..]));
        let low = _mm256_packs_epi32(below(0), below(8));
        let bytes = _mm256_packs_epi16(low, _mm256_packs_epi32(below(16), below(24)));
        *bits = _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order)) as u32;
    }
}

#[target_feature(enable = "avx2,bmi1")]
pub fn search(text: &[u8], byte: u8) -> usize {
    let wanted = _mm256_set1_epi8(byte as i8);
    for (index, chunk) in text.chunks_exact(64).enumerate() {
        let low = _mm256_cmpeq_epi8(load(chunk), wanted);
        let high = _mm256_cmpeq_epi8(load(&chunk[32..]), wanted);
        if _mm256_movemask_epi8(_mm256_or_si256(low, high)) != 0 {
            let bits = |half| u64::from(_mm256_movemask_epi8(half) as u32);
            return 64 * index + (bits(high) << 32 | bits(low)).trailing_zeros() as usize;
        }
    }
    text.len()
}

#[target_feature(enable = "avx2")]
pub fn hex(bytes: &[u8], text: &mut [u8]) {
    let (digits, nibble) = (load(b"0123456789abcdef0123456789abcdef"), _mm256_set1_epi8(15));
    for (bytes, text) in bytes.chunks_exact(32).zip(text.chunks_exact_mut(64)) {
        // Unpacking works within each half of a register, so the middle quarters change places first.
        let bytes = _mm256_permute4x64_epi64::<0b11_01_10_00>(load(bytes));
        let digit = |bits| _mm256_shuffle_epi8(digits, _mm256_and_si256(bits, nibble));
        let (high, low) = (digit(_mm256_srli_epi16::<4>(bytes)), digit(bytes));
        store(text, _mm256_unpacklo_epi8(high, low));
        store(&mut text[32..], _mm256_unpackhi_epi8(high, low));
    }
}

#[target_feature(enable = "avx2,fma")]
pub fn fir(signal: &[f32], taps: &[f32], output: &mut [f32]) {
    for (window, output) in
        signal.windows(taps.len() + 31).step_by(32).zip(output.chunks_exact_mut(32))
    {
        let mut sums = [_mm256_setzero_ps(); 4];
        for (samples, &tap) in window.windows(32).zip(taps) {
            for (part, sum) in sums.iter_mut().enumerate() {
                *sum =
                    _mm256_fmadd_ps(load_floats(&samples[8 * part..]), _mm256_set1_ps(tap), *sum);
            }
        }
        for (output, sum) in output.chunks_exact_mut(8).zip(sums) {
            store(output, _mm256_castps_si256(sum));
        }
    }
}

#[target_feature(enable = "avx2")]
pub fn blend(top: &[u8], bottom: &[u8], output: &mut [u8]) {
    let (zero, ones) = (_mm256_setzero_si256(), _mm256_set1_epi8(-1));
    let alphas = load(&std::array::from_fn::<u8, 32, _>(|at| (at as u8 % 16) | 3));
    let mix = |top, alpha, bottom, rest| {
        let sum =
            _mm256_add_epi16(_mm256_mullo_epi16(top, alpha), _mm256_mullo_epi16(bottom, rest));
        let sum = _mm256_add_epi16(sum, _mm256_set1_epi16(128));
        _mm256_srli_epi16::<8>(_mm256_add_epi16(sum, _mm256_srli_epi16::<8>(sum)))
    };
    let (low, high) = (|x| _mm256_unpacklo_epi8(x, zero), |x| _mm256_unpackhi_epi8(x, zero));
    let layers = top.chunks_exact(32).zip(bottom.chunks_exact(32));
    for ((top, bottom), output) in layers.zip(output.chunks_exact_mut(32)) {
        let (top, bottom) = (load(top), load(bottom));
        let alpha = _mm256_shuffle_epi8(top, alphas);
        let rest = _mm256_xor_si256(alpha, ones);
        let first = mix(low(top), low(alpha), low(bottom), low(rest));
        let second = mix(high(top), high(alpha), high(bottom), high(rest));
        store(output, _mm256_packus_epi16(first, second));
    }
}

#[target_feature(enable = "avx2")]
pub fn dictionary(codes: &[u32], values: &[i32], output: &mut [i32]) {
    let last = i32::try_from(values.len()).ok().filter(|&len| len > 0).expect("a usable size") - 1;
    let (last, zero) = (_mm256_set1_epi32(last), _mm256_setzero_si256());
    for (codes, output) in codes.chunks_exact(8).zip(output.chunks_exact_mut(8)) {
        let codes = load(codes);
        let known = _mm256_cmpeq_epi32(_mm256_min_epu32(codes, last), codes);
        // SAFETY: only the lanes whose codes are within `values` are read.
        store(output, unsafe {
            _mm256_mask_i32gather_epi32::<4>(zero, values.as_ptr(), codes, known)
        });
    }
}

#[target_feature(enable = "avx2")]
pub fn mandelbrot(xs: &[f32], ys: &[f32], steps: &mut [i32]) {
    let points = xs.chunks_exact(8).zip(ys.chunks_exact(8));
    for ((xs, ys), steps) in points.zip(steps.chunks_exact_mut(8)) {
        let (start_x, start_y) = (load_floats(xs), load_floats(ys));
        let (mut x, mut y, mut count) = (start_x, start_y, _mm256_setzero_si256());
        for _ in 0..64 {
            let (xx, yy, xy) = (_mm256_mul_ps(x, x), _mm256_mul_ps(y, y), _mm256_mul_ps(x, y));
            let inside = _mm256_cmp_ps::<_CMP_LT_OQ>(_mm256_add_ps(xx, yy), _mm256_set1_ps(4.0));
            if _mm256_movemask_ps(inside) == 0 {
                break;
            }
            count = _mm256_sub_epi32(count, _mm256_castps_si256(inside));
            x = _mm256_add_ps(_mm256_sub_ps(xx, yy), start_x);
            y = _mm256_add_ps(_mm256_add_ps(xy, xy), start_y);
        }
        store(steps, count);
    }
}
