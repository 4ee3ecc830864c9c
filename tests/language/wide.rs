//! What 128-bit integers add to `arithmetic`, and the methods for numbers of several words.

const LARGE: u128 = u128::MAX - 1;

agree! {
    literals: |x: u128, y: i128| -> (u128, u128, i128, i128, u128) {
        (
            x ^ 0xF000_0000_0000_0000_0000_0000_0000_0001,
            x / 100_000_000_000_000_000_000 + 340282366920938463463374607431768211455u128,
            y.max(-170141183460469231731687303715884105728),
            y + (1 << 100),
            !0 as u128 >> 1,
        )
    }
    bits: |x: u128, n: u32| -> (u32, u32, u32, u128, u128, u128, bool) {
        (x.count_ones(), x.leading_zeros(), x.trailing_ones(), x.rotate_left(n), x.swap_bytes(), x.pow(n % 5), x.is_power_of_two())
    }
    conversions: |x: i64, y: u64, z: i128, p: bool| -> (i128, u128, i128, u128, u128, i128, u128) {
        (x as i128, x as u128, i128::from(y), z as u128, p as u128, z.signum() * z.abs(), z.unsigned_abs())
    }
    unsigned_keys: |x: u128| -> u8 {
        match x {
            0 | 1 => 1,
            0xFFFF_FFFF_FFFF_FFFF_FFFF_FFFF_FFFF_FFFF => 2,
            LARGE => 3,
            0x7FFF_FFFF_FFFF_FFFF_FFFF_FFFF_FFFF_FFFF => 4,
            0x1_0000_0000_0000_0002 | 3..=5 => 5,
            0xFFFF_FFFF_FFFF_FFFF_FFFF_FFFF_FFFF_FFE0u128.. => 6,
            _ => 7,
        }
    }
    signed_keys: |x: i128| -> u8 {
        match x {
            -170141183460469231731687303715884105728i128 => 1,
            i128::MAX => 2,
            -9..-1 | 0xFFFF_FFFF_FFFF_FFFF => 3,
            -1 => 4,
            _ => 5,
        }
    }
    ranges: |start: i128, step: usize, n: u8| -> i128 {
        let (mut sum, mut trips) = (0, 0);
        for x in (start..=start.saturating_add((n as i128) << 62)).step_by(step) {
            (sum, trips) = (sum ^ x, trips + 1);
            if trips == 9 { break }
        }
        for x in (u128::MAX - n as u128..=u128::MAX).rev() {
            sum += x as i128;
        }
        sum
    }
    memory: |sums: &mut [i128], xs: &[i64]| -> i128 {
        let mut local = [1i128; 2];
        for (sum, &x) in sums.iter_mut().zip(xs) {
            *sum += x as i128 * x as i128;
            local[x as usize & 1] -= *sum;
        }
        local[0] ^ local[1]
    }
    fused: |x: f64, y: f64, z: f64, w: f32| -> (f64, f64, f32) {
        (x.mul_add(y, z), f64::mul_add(x, -y, x * y), w.mul_add(w, -1.0))
    }
}

macro_rules! carries {
    ($($name:ident: $int:ident)*) => {
        agree! {$(
            $name: |x: $int, y: $int, z: $int, p: bool| -> ($int, bool, $int, bool, $int, $int, $int, $int) {
                let ((sum, carry), (rest, borrow)) = (x.carrying_add(y, p), x.borrowing_sub(y, p));
                let ((low, high), (more, most)) = (x.carrying_mul(y, z), x.carrying_mul_add(y, z, sum));
                (sum, carry, rest, borrow, low, high, more, most)
            }
        )*}
    };
}

carries!(carries_of_u8: u8 carries_of_u64: u64 carries_of_u128: u128);

#[test]
fn wide_values_cross_calls_both_ways() -> crate::Outcome {
    let halves = |x: u128, by: u8| ((x >> 64) as u64, x << by, x as u64);
    let f = idom::jit!(|p: bool, x: u128, y: u64| {
        let (high, shifted, low) = halves(x, 4);
        (p, shifted + LARGE, high.widening_mul(y).1, low)
    })?;
    assert_eq!(f.call(true, 6 << 64 | 7, 1 << 63)?, (true, (96 << 64 | 112) - 2, 3, 7));
    Ok(())
}
