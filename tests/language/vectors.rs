//! `Simd` and `Mask`. Stable Rust has no `std::simd`, so each program comes with its meaning on arrays.

use crate::Outcome;
use crate::agree::{Random, Trial};
use idom::types::{Float, Lanewise, Vector};
use idom::{Block, Const, Dyn, ErrorKind, Mask, Module, Signature, Simd, TrapKind, Ty, Value};
use std::array::from_fn;

type Bytes = Simd<u8, 16>;
type Ints = Simd<i16, 8>;
type Floats = Simd<f32, 8>;
type Words = Simd<usize, 4>;

macro_rules! random {
    ($($vector:ty),*) => {$(
        impl Random for $vector {
            fn random(trial: &Trial) -> Self {
                Self::from_array(Random::random(trial))
            }
        }
    )*};
}

random!(Bytes, Ints, Floats, Words, Mask<i16, 8>);

/// Makes a test of each closure, which must print as the Rust after it does, or trap where that panics.
macro_rules! lanes {
    ($($name:ident: |$($param:ident: $ty:ty),*| $body:block => $meaning:expr;)*) => {$(
        #[test]
        #[allow(clippy::all, reason = "the programs are written to cover constructs")]
        fn $name() {
            let generated = idom::jit!(|$($param: $ty),*| $body).unwrap();
            crate::agree::compare(
                |trial| {
                    $(let $param = <$ty>::random(trial);)*
                    format!("{:?}", $meaning)
                },
                |trial| Ok(format!("{:?}", generated.call($(<$ty>::random(trial)),*)?)),
            );
        }
    )*};
}

fn each<T>(lane: impl FnMut(usize) -> T) -> [T; 8] {
    from_fn(lane)
}

const BACKWARDS: [usize; 4] = [7, 6, 5, 4];
const DIGITS: [u8; 16] = *b"0123456789abcdef";

lanes! {
    integer_operators: |x: Ints, y: Ints, n: i16| {
        let mut z = (x + y) * -x - (x & !y | y ^ Simd::splat(5));
        z >>= 1;
        (z, x << y, x >> n, x == y, x != x)
    } => (
        each(|i| ((x[i] + y[i]) * -x[i] - (x[i] & !y[i] | y[i] ^ 5)) >> 1),
        each(|i| x[i] << y[i]), each(|i| x[i] >> n), x == y, false,
    );
    division_wraps_and_traps_on_zero: |x: Ints, y: Ints| { (x / y, x % y) }
        => (each(|i| x[i].wrapping_div(y[i])), each(|i| x[i].wrapping_rem(y[i])));
    integer_methods: |x: Ints, y: Ints| {
        (x.saturating_add(y), x.saturating_sub(y), x.abs(), x.abs_diff(y), x.signum(), x.saturating_abs(),
            x.saturating_neg(), x.simd_min(y), x.simd_clamp(Simd::splat(-3), y.simd_max(Simd::splat(9))),
            x.is_negative(), x.is_positive(), x.swap_bytes())
    } => (
        each(|i| x[i].saturating_add(y[i])), each(|i| x[i].saturating_sub(y[i])), each(|i| x[i].wrapping_abs()),
        each(|i| x[i].abs_diff(y[i])), each(|i| x[i].signum()), each(|i| x[i].saturating_abs()),
        each(|i| x[i].saturating_neg()), each(|i| x[i].min(y[i])), each(|i| x[i].clamp(-3, y[i].max(9))),
        each(|i| x[i] < 0), each(|i| x[i] > 0), each(|i| x[i].swap_bytes()),
    );
    counts: |x: Ints| {
        (x.count_ones(), x.count_zeros(), x.leading_zeros(), x.leading_ones(), x.trailing_zeros(), x.trailing_ones())
    } => (
        each(|i| x[i].count_ones()), each(|i| x[i].count_zeros()), each(|i| x[i].leading_zeros()),
        each(|i| x[i].leading_ones()), each(|i| x[i].trailing_zeros()), each(|i| x[i].trailing_ones()),
    );
    float_operators: |x: Floats, y: Floats| {
        (x * y - x / y, x % y, x.mul_add(y, -x), x.abs().copysign(y), x.recip(), x.signum(),
            x.simd_min(y) + Simd::splat(0.0), x.simd_clamp(Simd::splat(-1.0), Simd::splat(2.5)), x == x)
    } => (
        each(|i| x[i] * y[i] - x[i] / y[i]), each(|i| x[i] % y[i]), each(|i| x[i].mul_add(y[i], -x[i])),
        each(|i| x[i].abs().copysign(y[i])), each(|i| x[i].recip()), each(|i| x[i].signum()),
        each(|i| x[i].min(y[i]) + 0.0), each(|i| x[i].clamp(-1.0, 2.5)), x == x,
    );
    float_methods: |x: Floats| {
        (x.sqrt(), x.floor(), x.ceil(), x.round(), x.fract(), x.is_nan(), x.is_finite(), x.is_infinite(),
            x.is_sign_negative(), x.is_sign_positive(), Floats::from_bits(x.to_bits() >> 1))
    } => (
        each(|i| x[i].sqrt()), each(|i| x[i].floor()), each(|i| x[i].ceil()), each(|i| x[i].round()),
        each(|i| x[i].fract()), each(|i| x[i].is_nan()), each(|i| x[i].is_finite()), each(|i| x[i].is_infinite()),
        each(|i| x[i].is_sign_negative()), each(|i| x[i].is_sign_positive()),
        each(|i| f32::from_bits(x[i].to_bits() >> 1)),
    );
    comparisons: |x: Ints, y: Ints, real: Floats| {
        let unsigned = x.cast::<u16>().simd_ge(y.cast());
        let wide = real.simd_gt(x.cast());
        (x.simd_eq(y) | x.simd_lt(y) & !unsigned, wide.cast::<i16>() ^ x.simd_le(y), wide.select(x, y),
            real.simd_ne(real).select(wide, !wide))
    } => (
        each(|i| x[i] == y[i] || x[i] < y[i] && (x[i] as u16) < y[i] as u16),
        each(|i| (real[i] > x[i] as f32) ^ (x[i] <= y[i])),
        each(|i| if real[i] > x[i] as f32 { x[i] } else { y[i] }),
        each(|i| real[i].is_nan() == (real[i] > x[i] as f32)),
    );
    casts: |x: Ints, real: Floats, bytes: Bytes| {
        (x.cast::<u8>(), x.cast::<u64>(), real.cast::<u8>(), real.cast::<f64>(), x.to_le_bytes(), Ints::from_le_bytes(bytes))
    } => (
        each(|i| x[i] as u8), each(|i| x[i] as u64), each(|i| real[i] as u8), each(|i| real[i] as f64),
        from_fn::<_, 16, _>(|i| x[i / 2].to_le_bytes()[i % 2]),
        each(|i| i16::from_le_bytes([bytes[2 * i], bytes[2 * i + 1]])),
    );
    reductions: |x: Ints, real: Floats, bytes: Bytes| {
        (x.reduce_sum(), x.reduce_product(), x.reduce_min(), bytes.reduce_max(), x.reduce_and(), x.reduce_or(),
            x.reduce_xor(), real.reduce_sum())
    } => {
        let fold = |step: fn(i16, i16) -> i16| x.to_array().into_iter().reduce(step).unwrap();
        (fold(|a, b| a + b), fold(|a, b| a * b), fold(i16::min), bytes.to_array().into_iter().max().unwrap(),
            fold(|a, b| a & b), fold(|a, b| a | b), fold(|a, b| a ^ b), real.to_array().into_iter().sum::<f32>())
    };
    masks: |given: Mask<i16, 8>, bits: u64, at: usize, p: bool| {
        let mut mask = given & Mask::from_bitmask(bits);
        let first = match mask.first_set() { Some(lane) => lane, None => 99 };
        mask.set(at, p);
        (first, mask.any(), (mask | Mask::splat(p)).all(), given.test(at), mask.to_bitmask(), mask.to_simd(),
            Mask::<i8, 2>::from_array([p, true]))
    } => {
        let mut mask = each(|i| given.test(i) && bits >> i & 1 != 0);
        let first = mask.iter().position(|&lane| lane).unwrap_or(99);
        mask[at] = p;
        let bitmask = (0..8).map(|i| u64::from(mask[i]) << i).sum::<u64>();
        (first, bitmask != 0, p || bitmask == 255, given.test(at), bitmask, each(|i| -i16::from(mask[i])), [p, true])
    };
    lanes_as_places: |x: Ints, at: usize, n: i16| {
        let (mut y, mut rows) = (x, x);
        y[at] = n;
        rows[1] += y[7 - at];
        let mut table = [Ints::splat(1); 2];
        table[1] = y;
        table[at & 1][2] -= n;
        (rows, table[0], table[1], table[1][at])
    } => {
        let (mut y, mut rows) = (x, x);
        y[at] = n;
        rows[1] += y[7 - at];
        let mut table = [Ints::splat(1), y];
        table[at & 1][2] -= n;
        (rows, table[0], table[1], table[1][at])
    };
    arrays: |x: Ints, n: i16, mask: Mask<i16, 8>| {
        let mut lanes = x.to_array();
        lanes.swap(0, 7);
        let mut sum = 0;
        for lane in x.to_array() {
            sum += lane;
        }
        let flags: [bool; 8] = mask.to_array();
        (Ints::from_array(lanes), Simd::from_array([1, n, 3, sum]), Simd::from_array([n; 2]),
            Mask::<i8, 8>::from_array(flags))
    } => {
        let mut lanes = x.to_array();
        lanes.swap(0, 7);
        (lanes, [1, n, 3, lanes.iter().fold(0, |sum, lane| sum + lane)], [n; 2], mask)
    };
    swizzles: |x: Ints, y: Ints| {
        let ((low, high), (even, odd)) = (x.interleave(y), x.deinterleave(y));
        (simd_swizzle!(x, [3, 3]), simd_swizzle!(x, y, [15, 0, 8, 7]), simd_swizzle!(y, BACKWARDS), low, high, even, odd)
    } => {
        let (mixed, both) = (|i: usize| [x, y][i % 2][i / 2], |i: usize| [x, y][i / 8][i % 8]);
        ([x[3]; 2], [y[7], x[0], y[0], x[7]], BACKWARDS.map(|i| y[i]),
            each(mixed), each(|i| mixed(8 + i)), each(|i| both(2 * i)), each(|i| both(2 * i + 1)))
    };
    moves: |x: Ints, n: i16, mask: Mask<i16, 8>| {
        (x.reverse(), x.rotate_elements_left::<11>(), x.rotate_elements_right::<3>(), x.shift_elements_left::<2>(n),
            x.shift_elements_right::<3>(n), x.resize::<2>(n), x.resize::<32>(n), x.extract::<3, 4>(), mask.reverse())
    } => {
        let or = |i: usize| if i < 8 { x[i] } else { n };
        (each(|i| x[7 - i]), each(|i| x[(i + 3) % 8]), each(|i| x[(i + 5) % 8]), each(|i| or(i + 2)),
            each(|i| or(i - 3)), [x[0], x[1]], from_fn::<_, 32, _>(or), [x[3], x[4], x[5], x[6]], each(|i| mask.test(7 - i)))
    };
    tables: |x: Bytes| {
        (Simd::from_array(DIGITS).swizzle_dyn(x), Simd::from_array(*b"fedcba9876543210").swizzle_dyn(x >> 4))
    } => (
        x.to_array().map(|i| *DIGITS.get(i as usize).unwrap_or(&0)),
        x.to_array().map(|i| DIGITS[15 - i as usize / 16]),
    );
    loads_and_stores: |at: Words, start: usize, bits: u64| {
        let (table, or) = (&DIGITS[start..], Simd::splat(7));
        let mut out = [0; 6];
        Simd::<u8, 4>::from_slice(&DIGITS[at[0] & 15..]).copy_to_slice(&mut out[start & 3..]);
        (Simd::gather_or(table, at, or), Simd::gather_or_default(table, at),
            Simd::gather_select(table, Mask::from_bitmask(bits), at, or),
            Simd::<u8, 8>::load_or_default(table), Simd::<u8, 8>::load_or(&out, Simd::splat(1)))
    } => {
        let table = &DIGITS[start..];
        let mut out = [0, 0, 0, 0, 0, 0, 1, 1];
        out[..6][start & 3..][..4].copy_from_slice(&DIGITS[at[0] & 15..][..4]);
        let get = |i: usize, or: u8| *table.get(i).unwrap_or(&or);
        (at.to_array().map(|i| get(i, 7)), at.to_array().map(|i| get(i, 0)),
            from_fn::<_, 4, _>(|i| if bits >> i & 1 != 0 { get(at[i], 7) } else { 7 }), each(|i| get(i, 0)), out)
    };
}

#[test]
fn vectors_cross_calls_both_ways_past_any_fixed_buffer() -> Outcome {
    type Huge = Simd<u64, 64>;
    let step = Huge::from_array(from_fn(|lane| lane as u64));
    let in_rust =
        |tiny: Simd<u8, 2>, x: Huge, mask: Mask<i8, 64>| (x, tiny[1], mask.test(63), tiny);
    let f = idom::jit!(|x: Huge, tiny: Simd<u8, 2>, y: Huge| {
        let (sum, lane, last, tiny) = in_rust(tiny, x + step, step.simd_ge(y).cast());
        (lane, sum, last, tiny, y, step.simd_lt(y))
    })?;
    let (x, y, tiny) = (Huge::splat(1 << 40), Huge::splat(3), Simd::from_array([8, 9]));
    let sum = Huge::from_array(from_fn(|lane| (1 << 40) + lane as u64));
    assert_eq!(f.call(x, tiny, y)?, (9, sum, true, tiny, y, Mask::from_bitmask(7)));
    Ok(())
}

#[test]
fn an_import_of_run_time_types_takes_and_gives_lanes() -> Outcome {
    let module = Module::new();
    let types = [Ty::of::<Simd<i8, 2>>(), Ty::I128];
    let turn = module.import_dyn("turn", Signature::new(&types, &types), |args| {
        Ok(if args[2] == Const::I128(0) {
            args[1..].to_vec()
        } else {
            vec![args[1], args[0], args[2]]
        })
    })?;
    let turn = module.typed::<(Simd<i8, 2>, i128), (Simd<i8, 2>, i128)>(turn)?;
    let f = idom::define!(module, {
        fn f(x: Simd<i8, 2>, y: i128) -> (Simd<i8, 2>, i128) {
            turn(x, y)
        }
    })?;
    for code in [idom::interpret(&module)?, idom::compile(&module)?] {
        let (f, x) = (code.get(f)?, Simd::from_array([1, -2]));
        assert_eq!(f.call(x, i128::MIN)?, (Simd::from_array([-2, 1]), i128::MIN));
        assert_eq!(f.call(x, 0).unwrap_err().kind(), TrapKind::Signature);
    }
    Ok(())
}

#[test]
fn vectors_lie_in_slices_and_fields_as_arrays_do() -> Outcome {
    #[derive(idom::Element)]
    #[repr(C)]
    struct Body {
        id: u32,
        at: Simd<f32, 4>,
    }
    let advance = idom::jit!(|bodies: &mut [Body], steps: &[Simd<f32, 4>], raw: *const f32| {
        for (body, step) in bodies.iter_mut().zip(steps) {
            // SAFETY: the only call passes the address of four floats.
            body.at += step * unsafe { *(raw as *const Simd<f32, 4>) };
            body.at[3] = body.id as f32;
        }
    })?;
    let mut bodies = [Body { id: 5, at: Simd::splat(1.0) }];
    advance.call(&mut bodies, &[Simd::from_array([1.0, 2.0, 3.0, 4.0])], [2.0; 4].as_ptr())?;
    assert_eq!(bodies[0].at.to_array(), [3.0, 5.0, 7.0, 5.0]);
    Ok(())
}

#[test]
fn helpers_are_generic_over_scalars_vectors_and_run_time_types() -> Outcome {
    fn square<'f, 's, T: Lanewise<Lane: Float>>(
        b: &mut Block<'f, 's>,
        x: Value<'f, '_, T>,
    ) -> Value<'f, 's, T> {
        idom::emit!(b, x * x)
    }
    fn spread<'f, 's, V: Vector<Lane: Float>>(
        b: &mut Block<'f, 's>,
        x: Value<'f, '_, V>,
    ) -> Value<'f, 's, V::Lane> {
        idom::emit!(b, x.simd_lt(x.reverse()).select(x, -x).reduce_sum())
    }
    let f = idom::jit!(|x: Simd<f64, 2>| {
        let squares = host!(|b| square(b, x));
        let untyped = host!(|b| spread::<Dyn>(b, squares.into_dyn()));
        let typed = host!(|b| spread(b, squares));
        (host!(|b| square(b, typed)), untyped as f64)
    })?;
    assert_eq!(f.call(Simd::from_array([1.0, 2.0]))?, (9.0, -3.0));
    Ok(())
}

#[test]
fn a_lane_of_the_builders_variable_is_assigned() -> Outcome {
    let module = Module::new();
    let f = module.declare::<Words, Words>("f");
    module.define(f, |mut b, given, ret| {
        let words = b.var(given);
        let borrowed = &words;
        idom::emit!(b, {
            words[0] = 4;
            borrowed[3] += words[0];
        });
        b.jump(ret, words)
    })?;
    assert_eq!(idom::interpret(&module)?.get(f)?.call(Words::splat(1))?.to_array(), [4, 1, 1, 5]);
    Ok(())
}

#[test]
fn a_vector_of_a_run_time_type_takes_literals_in_every_lane() -> Outcome {
    let f = idom::jit!(|x: Simd<i32, 2>, y: Simd<f64, 2>| {
        let (x, y) = host!((x.into_dyn(), y.into_dyn()));
        let picked = x.simd_lt(0).select(x / -1, 100 / x % 7);
        (picked.reduce_max() as i32, (y % 2.0).mul_add(y, 1.0).reduce_sum() as f64, x == 9, x != 9)
    })?;
    let (x, y) = (Simd::from_array([i32::MIN, 9]), Simd::from_array([3.0, 4.0]));
    assert_eq!(f.call(x, y)?, (4, 5.0, false, true));
    Ok(())
}

#[test]
fn vectors_in_unreachable_code_are_no_mistake() -> Outcome {
    let f = idom::jit!(|xs: &mut [i16]| -> i16 {
        let x: Ints = if xs.is_empty() { return 1 } else { return 2 };
        let lanes = (x / x % x).resize::<16>(x[0]).extract::<8, 8>().signum().to_array();
        Ints::from_array(lanes).simd_clamp(x, Ints::from_array([x[1]; 8])).copy_to_slice(xs);
        Ints::load_or(xs, x).simd_lt(x).to_simd().reduce_sum()
    })?;
    assert_eq!(f.call(&mut [])?, 1);
    Ok(())
}

#[test]
fn the_builders_own_forms_saturate_widen_and_average() -> Outcome {
    let (x, y) =
        ([i16::MIN, -129, -1, 0, 127, 128, 256, i16::MAX], [i16::MIN, -7, 2, -1, 5, 0, 9, 1]);
    let f = idom::jit!(|x: Ints, y: Ints| {
        let unsigned = x.cast::<u16>();
        host!(|b| {
            let signed = (b.saturating_cast::<i8, _, _>(x), b.saturating_cast::<u8, _, _>(x));
            let others =
                (b.saturating_cast::<u32, _, _>(x), b.saturating_cast::<i16, _, _>(unsigned));
            let averages = (b.average(x, y), b.average(unsigned, b.simd_cast(y)));
            (signed.0, signed.1, others.0, others.1, averages.0, averages.1, b.dot_pairs(x, y))
        })
    })?;
    let found = f.call(x.into(), y.into())?;
    let (x, y) = (x.map(i32::from), y.map(i32::from));
    assert_eq!(found.0.to_array(), x.map(|x| x.clamp(-128, 127) as i8));
    assert_eq!(found.1.to_array(), x.map(|x| x.clamp(0, 255) as u8));
    assert_eq!(found.2.to_array(), x.map(|x| x.max(0) as u32));
    assert_eq!(found.3.to_array(), x.map(|x| (x as u16).min(32767) as i16));
    assert_eq!(found.4.to_array(), each(|i| ((x[i] + y[i] + 1) >> 1) as i16));
    assert_eq!(found.5.to_array(), each(|i| (((x[i] & 0xFFFF) + (y[i] & 0xFFFF) + 1) >> 1) as u16));
    assert_eq!(found.6.to_array(), from_fn(|i| x[2 * i] * y[2 * i] + x[2 * i + 1] * y[2 * i + 1]));
    Ok(())
}

#[test]
fn the_functions_of_vectors_are_instructions_under_any_alias() -> Outcome {
    use idom::Simd as Packed;
    let module = Module::new();
    idom::define!(module, {
        fn f(xs: &mut [f32], x: f32) -> f32 {
            (Floats::from_slice(xs) + Packed::splat(x) + <Floats>::load_or_default(xs))[0]
        }
    })?;
    assert!(!module.to_string().contains("call"), "{module}");
    Ok(())
}

#[test]
fn a_users_own_function_keeps_a_name_that_vectors_and_atomics_have() -> Outcome {
    struct Simd;
    #[allow(non_upper_case_globals)]
    const Relaxed: u8 = 3;
    impl Simd {
        fn splat(byte: u8) -> u64 {
            u64::from(byte) * 0x0101
        }
        fn from_slice(bytes: &[u8]) -> u64 {
            bytes.len() as u64
        }
        fn from_array(bytes: &[u8]) -> u64 {
            bytes[0].into()
        }
        fn from_ptr(at: *const u8) -> u64 {
            at as u64
        }
    }
    fn fence(x: u8) -> u64 {
        u64::from(x) * 1000
    }
    fn splat(x: f32) -> Floats {
        Floats::splat(x + 1.0)
    }
    let owned = String::from("a");
    let from_ptr = move |at: *const u8| at as u64 + owned.len() as u64;
    let f = idom::jit!(|x: u8| {
        fn from_bits(x: u8) -> u64 {
            x as u64
        }
        let made =
            (Simd::splat(x), Simd::from_slice(&DIGITS), Simd::from_array(DIGITS), from_bits(4));
        // SAFETY: nothing in the block is unsafe.
        let address = unsafe { Simd::from_ptr(2 as *const u8) + from_ptr(2 as *const u8) };
        (
            made.0,
            made.1,
            made.2,
            made.3,
            address,
            fence(x) + fence(Relaxed) + fence(1),
            splat(1.0)[0],
        )
    })?;
    assert_eq!(f.call(2)?, (0x0202, 16, 48, 4, 5, 6000, 2.0));
    Ok(())
}

#[test]
fn a_users_generic_function_keeps_such_a_name() -> Outcome {
    fn from_array<T: Copy>(xs: &[T]) -> T {
        xs[0]
    }
    fn load_or<A, B>(_: A, or: B) -> B {
        or
    }
    let f = idom::jit!(|xs: &[u32], x: u32| -> (u32, u32) { (from_array(xs), load_or(x, x + 1)) })?;
    assert_eq!(f.call(&[2], 2)?, (2, 3));
    Ok(())
}

#[test]
#[allow(non_upper_case_globals, unstable_name_collisions)]
fn a_users_constant_or_trait_keeps_such_a_name() -> Outcome {
    const None: u32 = 7;
    trait Widening {
        fn widening_mul(x: u32, y: u32) -> u64 {
            u64::from(x) * u64::from(y)
        }
    }
    impl Widening for u32 {}
    let f = idom::jit!(|x: u32| -> u64 {
        match x {
            None => 0,
            _ => u32::widening_mul(x, x),
        }
    })?;
    assert_eq!((f.call(7)?, f.call(1 << 20)?), (0, 1 << 40));
    Ok(())
}

#[test]
fn a_lane_that_rustc_cannot_check_is_an_error_at_its_line() {
    let lanes = [0, 8];
    let first = line!() + 2;
    let errors = [
        idom::jit!(|x: Ints| simd_swizzle!(x, lanes)).map(drop),
        idom::jit!(|x: Ints| x.extract::<5, 4>()).map(drop),
        idom::jit!(|xs: &[i16]| Ints::from_array(xs)).map(drop),
    ];
    let kinds = [ErrorKind::OutOfRange, ErrorKind::OutOfRange, ErrorKind::TypeMismatch];
    for ((error, kind), line) in errors.map(Result::unwrap_err).iter().zip(kinds).zip(first..) {
        assert_eq!(error.kind(), kind);
        assert!(error.to_string().contains(&format!("vectors.rs:{line}:")), "{error}");
    }
}

#[test]
fn a_short_slice_traps_at_the_users_line() -> Outcome {
    let (f, line) = (idom::jit!(|xs: &[f32]| Floats::from_slice(xs))?, line!());
    let trap = f.call(&[0.0; 7]).unwrap_err();
    assert_eq!(trap.kind(), TrapKind::OutOfBounds);
    assert!(trap.to_string().contains(&format!("vectors.rs:{line}:")), "{trap}");
    Ok(())
}
