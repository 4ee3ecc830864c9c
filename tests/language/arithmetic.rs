//! Operators, casts, literals and methods, at every type.

macro_rules! at_each_integer {
    ($($module:ident: $int:ident $unsigned:ident,)*) => {$(
        mod $module {
            agree! {
                operators: |x: $int, y: $int| -> ($int, $int, $int, $int, $int, bool, bool) {
                    ((x + y) * (x - y), x & y | !x ^ 5, x << y, x >> y, x.min(y) - x.max(3), x < y, x >= y)
                }
                division: |x: $int, y: $int, which: u8| -> $int {
                    match which % 6 {
                        0 => x / y,
                        1 => x % y,
                        2 => x.wrapping_div(y),
                        3 => x.wrapping_rem(y),
                        4 => x.rem_euclid(y),
                        _ => x.div_euclid(y),
                    }
                }
                casts: |x: $int, real: f64| -> (i8, u16, i32, u64, i64, f32, f64, $int, $int) {
                    (x as i8, x as u16, x as i32, x as u64, x as i64, x as f32, x as f64, real as $int, real as f32 as $int)
                }
                overflow: |x: $int, y: $int| -> ($int, bool, bool, bool, $int, $int, $int, $unsigned) {
                    let (sum, carried) = x.overflowing_add(y);
                    let (borrowed, spilled) = (x.overflowing_sub(y).1, x.overflowing_mul(y).1);
                    (sum, carried, borrowed, spilled, x.saturating_add(y), x.saturating_sub(y), x.saturating_mul(y), x.abs_diff(y))
                }
            }
        }
    )*};
}

at_each_integer! {
    of_i8: i8 u8, of_i16: i16 u16, of_i32: i32 u32, of_i64: i64 u64, of_isize: isize usize,
    of_u8: u8 u8, of_u16: u16 u16, of_u32: u32 u32, of_u64: u64 u64, of_usize: usize usize,
    of_i128: i128 u128, of_u128: u128 u128,
}

macro_rules! at_each_float {
    ($($module:ident: $float:ident $bits:ident,)*) => {$(
        mod $module {
            agree! {
                operators: |x: $float, y: $float| -> ($float, $float, $float, $float, $float) {
                    (x + y * 0.1, x - y, x / y, x % y, -x * -2.5)
                }
                comparisons: |x: $float, y: $float| -> (bool, bool, bool, bool, bool, bool, bool) {
                    (x == y, x != y, x < y, x <= y, x > y, x >= y, !(x < y))
                }
                rounding: |x: $float| -> ($float, $float, $float, $float, $float, $float) {
                    (x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(), x.fract())
                }
                methods: |x: $float, y: $float| -> ($float, $float, $float, $float, $float, bool, bool, bool) {
                    // Rust leaves open which zero `min` and `max` give, and adding 0 hides it.
                    (x.abs().sqrt(), x.copysign(y), x.min(y) + 0.0, x.max(y) + 0.0, x.recip(), x.is_nan(), x.is_finite(), x.is_infinite())
                }
                clamping: |x: $float, low: $float, high: $float| -> $float { x.clamp(low, high) }
                bits: |x: $float, bits: $bits| -> ($bits, $float) { (x.to_bits(), $float::from_bits(bits)) }
            }
        }
    )*};
}

at_each_float!(of_f32: f32 u32, of_f64: f64 u64,);

agree! {
    compound_assignments: |mut x: i32, y: i32, n: u8| -> i32 {
        x += y; x *= 3; x -= 7; x ^= y; x <<= n; x |= 9; x >>= 1; x &= !2; x /= y; x %= 1000;
        x
    }
    bools: |p: bool, q: bool| -> (bool, bool, bool, bool, bool, u8, i64) {
        (p & q, p | q, p ^ !q, p == q, p < q, p as u8, q as i64)
    }
    bit_counts: |x: u16, y: i64| -> (u32, u32, u32, u32, u32, u32, bool) {
        (x.count_ones(), x.leading_zeros(), y.trailing_zeros(), x.count_zeros(), y.leading_ones(), x.trailing_ones(), x.is_power_of_two())
    }
    rotations: |x: u8, y: u64, n: u32| -> (u8, u64, u64, u8, u64) {
        (x.rotate_left(n), y.rotate_right(n), y.swap_bytes(), x.wrapping_shl(n), y.wrapping_shr(n))
    }
    signs: |x: i16| -> (i16, i16, i16, i16, i16, u16, bool, bool) {
        (-x, x.abs(), x.wrapping_neg(), x.wrapping_abs(), x.signum(), x.unsigned_abs(), x.is_negative(), x.is_positive())
    }
    wrapping_methods: |x: u32, y: u32| -> u32 { x.wrapping_mul(y).wrapping_add(7).wrapping_sub(y).wrapping_neg() }
    powers: |x: i64, y: u8, n: u32| -> (i64, u8) { (x.pow(n), y.wrapping_pow(n)) }
    integer_clamp: |x: i32, low: i32, high: i32| -> i32 { x.clamp(low, high) }
    ascii_classes: |x: u64| -> (bool, bool, bool, bool) {
        let byte = (x ^ x >> 9) as u8 + b'/';
        (byte.is_ascii_digit(), (byte + 16).is_ascii_uppercase(), (byte + 48).is_ascii_lowercase(), (byte + 42).is_ascii_alphabetic())
    }
    associated_functions: |x: u8, y: i32, p: bool| -> (i64, f64, u32, i32) {
        (i64::from(x), f64::from(y), u32::from(p), i32::max(y, 4))
    }
    constants: |x: i32| -> (i32, u64, f64, u32) {
        const STEP: i32 = 1 << 20;
        (i32::MAX - x + STEP, u64::MAX / 3, std::f64::consts::PI * x as f64, const { u8::BITS + 1 })
    }
    literals_take_the_type_of_their_use: |x: u64, p: bool| -> (u64, i64, f32, i8) {
        let big = 18_446_744_073_709_551_615;
        let chosen = if p { 5_000_000_000 } else { -9_223_372_036_854_775_808 };
        (x ^ big, chosen, 16_777_217.000_000_001, -128)
    }
    lone_literals_are_i32_and_f64: |n: u8| -> (i64, f32) {
        let (one, tenth) = (1, 0.1);
        ((one << n) as i64, (tenth * 3.0 - 0.3) as f32)
    }
    literals_under_as: |x: u8| -> (u64, f32, f64, u8) {
        (0xffff_ffff_ffff as u64 + x as u64, 0.1 as f32, 7 as f64, -1i32 as u8)
    }
    literals_in_every_notation: |x: u8| -> (u8, f32, f64) { (x + b'a' + 0b101 + 0o17 + 0x1F_u8, 2f32 + 1., 1e-3) }
    operands_run_left_to_right: |mut x: i32| -> i32 {
        let sum = x + { x *= 2; x } * { x += 1; x };
        x += { x = 5; sum };
        x
    }
    tuples: |x: i32, y: u8| -> (u8, i32) {
        let pair = (x + 1, y);
        let (mut a, (b, _)): (i32, (u8, bool)) = (pair.0, (pair.1, true));
        let mut c = 3;
        (a, c) = (c, a + c);
        (_, a) = (0, a * 2);
        (b, a - c)
    }
}
