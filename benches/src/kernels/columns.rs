// Kernels that loop over columns. Included twice, under two meanings of `kernels!`.

/// What the README's example captures.
#[allow(non_upper_case_globals)]
const limit: i64 = 100;

kernels! {
    data;

    // The README's example.
    4000 times sum_below(&data.integers[..]) {
        fn sum_below(xs: &[i64]) -> i64 {
            let mut sum = 0;
            for i in 0..xs.len() {
                if xs[i] < limit { sum += xs[i]; }
            }
            sum
        }
    }

    // Query engines

    1000 times revenue(&data.days[..], &data.amounts[..], &data.integers[..], 200, 700) {
        fn revenue(days: &[i32], quantities: &[i32], prices: &[i64], from: i32, to: i32) -> i64 {
            let mut total = 0;
            for i in 0..days.len() {
                if days[i] >= from && days[i] < to && quantities[i] > 0 {
                    total += prices[i] * quantities[i] as i64;
                }
            }
            total
        }
    }

    2000 times net_price(&data.prices[..], &data.discounts[..], 0.2, &mut data.out.doubles[..]) {
        fn net_price(prices: &[f64], discounts: &[f64], tax: f64, out: &mut [f64]) {
            for i in 0..out.len() {
                out[i] = prices[i] * (1.0 - discounts[i]) * (1.0 + tax);
            }
        }
    }

    4000 times min_max(&data.amounts[..]) {
        fn min_max(xs: &[i32]) -> (i32, i32) {
            let (mut low, mut high) = (i32::MAX, i32::MIN);
            for &x in xs {
                low = low.min(x);
                if x > high {
                    high = x;
                }
            }
            (low, high)
        }
    }

    2000 times nullable_sum(&data.amounts[..], &data.valid[..]) {
        fn nullable_sum(values: &[i32], valid: &[u8]) -> (i64, u32) {
            let (mut sum, mut count) = (0, 0);
            for (&value, &flag) in values.iter().zip(valid) {
                if flag != 0 {
                    sum += i64::from(value);
                    count += 1;
                }
            }
            (sum, count)
        }
    }

    4000 times between(&data.days[..], 100, 600, &mut data.out.bytes[..ROWS]) {
        fn between(xs: &[i32], low: i32, high: i32, keep: &mut [u8]) {
            for (flag, &x) in keep.iter_mut().zip(xs) {
                *flag = (low <= x && x <= high) as u8;
            }
        }
    }

    2000 times deltas(&data.times[..], &mut data.out.ints[..]) {
        fn deltas(times: &[i64], out: &mut [i32]) {
            for i in 1..times.len() {
                out[i] = (times[i] - times[i - 1]) as i32;
            }
        }
    }

    2000 times update_where(&data.days[..], &data.integers[..], 500, &mut data.out.longs[..]) {
        fn update_where(days: &[i32], bonuses: &[i64], since: i32, balances: &mut [i64]) {
            let mut i = 0;
            while i < days.len() {
                if days[i] > since {
                    balances[i] = bonuses[i] + 10;
                }
                i += 1;
            }
        }
    }

    1000 times order_total(&data.orders[..], 500) {
        fn order_total(orders: &[Order], before: i32) -> i64 {
            let mut total = 0;
            for order in orders {
                if order.day < before {
                    total += order.price * order.quantity as i64;
                }
            }
            total
        }
    }

    1000 times dictionary(&data.codes[..], &data.amounts[..256], &mut data.out.ints[..]) {
        fn dictionary(codes: &[u32], values: &[i32], out: &mut [i32]) {
            for (i, &code) in codes.iter().enumerate() {
                out[i] = values[code as usize];
            }
        }
    }

    // Audio

    4000 times mix(&data.signal[0][..], &data.signal[1][..], 0.3, &mut data.out.floats[..]) {
        fn mix(dry: &[f32], wet: &[f32], amount: f32, out: &mut [f32]) {
            for i in 0..dry.len() {
                let sample = dry[i] * (1.0 - amount) + wet[i] * amount;
                out[i] = if sample > 1.0 { 1.0 } else if sample < -1.0 { -1.0 } else { sample };
            }
        }
    }

    4000 times add_pcm(&data.pcm[0][..], &data.pcm[1][..], &mut data.out.shorts[..]) {
        fn add_pcm(voice: &[i16], music: &[i16], out: &mut [i16]) {
            for i in 0..out.len() {
                out[i] = voice[i].saturating_add(music[i] >> 1);
            }
        }
    }

    4000 times pcm_to_float(&data.pcm[0][..], &mut data.out.floats[..]) {
        fn pcm_to_float(pcm: &[i16], out: &mut [f32]) {
            for (to, &from) in out.iter_mut().zip(pcm.iter()) {
                *to = from as f32 / 32768.0;
            }
        }
    }

    2000 times loudness(&data.pcm[0][..]) {
        fn loudness(pcm: &[i16]) -> (i64, i32) {
            let (mut energy, mut peak) = (0i64, 0i32);
            for sample in pcm.iter().copied() {
                let wide = sample as i32;
                energy += (wide * wide) as i64;
                peak = peak.max(wide.abs());
            }
            (energy, peak)
        }
    }

    1000 times fir(&data.signal[0][..], &mut data.out.floats[..]) {
        fn fir(input: &[f32], out: &mut [f32]) {
            let taps = [0.1f32, 0.2, 0.4, 0.2, 0.1];
            for i in 0..input.len() - 4 {
                let mut sum = 0.0;
                for k in 0..5 {
                    sum += taps[k] * input[i + k];
                }
                out[i] = sum;
            }
        }
    }

    2000 times downmix(&data.frames[..], &mut data.out.floats[..]) {
        fn downmix(frames: &[Frame], mono: &mut [f32]) {
            for (i, frame) in frames.iter().enumerate() {
                mono[i] = 0.5 * (frame.left + frame.right);
            }
        }
    }

    // Images

    2000 times grey(
        &data.planes[0][..], &data.planes[1][..], &data.planes[2][..], &mut data.out.bytes[..ROWS]
    ) {
        fn grey(red: &[u8], green: &[u8], blue: &[u8], out: &mut [u8]) {
            for i in 0..out.len() {
                let sum = 77 * red[i] as u32 + 150 * green[i] as u32 + 29 * blue[i] as u32;
                out[i] = (sum >> 8) as u8;
            }
        }
    }

    2000 times blend(&data.planes[0][..], &data.planes[3][..], &mut data.out.bytes[..ROWS]) {
        fn blend(layer: &[u8], alpha: &[u8], canvas: &mut [u8]) {
            for i in 0..canvas.len() {
                canvas[i] = lerp(canvas[i], layer[i], alpha[i]);
            }
        }

        fn lerp(from: u8, to: u8, weight: u8) -> u8 {
            let weight = weight as u16;
            ((from as u16 * (255 - weight) + to as u16 * weight) / 255) as u8
        }
    }

    4000 times difference(&data.planes[0][..], &data.planes[1][..]) {
        fn difference(before: &[u8], after: &[u8]) -> u32 {
            let mut total = 0;
            for (a, b) in before.iter().zip(after.iter()) {
                total += (*a).abs_diff(*b) as u32;
            }
            total
        }
    }

    1000 times sharpen(&data.planes[0][..], 250, &mut data.out.bytes[..ROWS]) {
        fn sharpen(image: &[u8], width: usize, out: &mut [u8]) {
            for y in 1..image.len() / width - 1 {
                for x in 1..width - 1 {
                    let at = y * width + x;
                    let beside = image[at - 1] as i32 + image[at + 1] as i32;
                    let across = image[at - width] as i32 + image[at + width] as i32;
                    out[at] = (5 * image[at] as i32 - beside - across).clamp(0, 255) as u8;
                }
            }
        }
    }

    40 times matrix_product(&data.prices[..], &data.discounts[..], SIDE, &mut data.out.doubles[..]) {
        fn matrix_product(a: &[f64], b: &[f64], n: usize, c: &mut [f64]) {
            for i in 0..n {
                for k in 0..n {
                    let factor = a[i * n + k];
                    for j in 0..n {
                        c[i * n + j] += factor * b[k * n + j];
                    }
                }
            }
        }
    }

    // Parsing

    2000 times count_separators(&data.text[..ROWS]) {
        fn count_separators(text: &[u8]) -> usize {
            let mut count = 0;
            for &byte in text {
                if byte == b',' || byte == b'\n' {
                    count += 1;
                }
            }
            count
        }
    }

    10_000 times lower_case(&data.text[..ROWS], &mut data.out.bytes[..ROWS]) {
        fn lower_case(text: &[u8], out: &mut [u8]) {
            for i in 0..text.len() {
                let byte = text[i];
                out[i] = if byte.is_ascii_uppercase() { byte + 32 } else { byte };
            }
        }
    }

    // Hashing

    2000 times hash_keys(&data.words[..ROWS], 17, &mut data.out.words[..ROWS]) {
        fn hash_keys(keys: &[u32], seed: u32, hashes: &mut [u32]) {
            for (hash, &key) in hashes.iter_mut().zip(keys) {
                *hash = avalanche(key ^ seed);
            }
        }

        fn avalanche(key: u32) -> u32 {
            let mut h = key ^ key >> 16;
            h = h.wrapping_mul(0x85eb_ca6b);
            h ^= h >> 13;
            h = h.wrapping_mul(0xc2b2_ae35);
            h ^ h >> 16
        }
    }

    1000 times combine_hashes(&data.times[..], &mut data.out.longs[..]) {
        fn combine_hashes(column: &[i64], hashes: &mut [i64]) {
            for i in 0..column.len() {
                hashes[i] = (hashes[i].rotate_left(5) ^ column[i]).wrapping_mul(0x517c_c1b7_2722_0a95);
            }
        }
    }
}
