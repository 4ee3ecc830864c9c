//! Vectors and masks on the interpreter, and in calls whose types are known only at run time.

use crate::{Outcome, interpreted, operation};
use idom::{Arg, Const, Dyn, ErrorKind, Mask, Module, Op, Signature, Simd, TrapKind, Ty};

const LANES: [Ty; 7] = [Ty::Bool, Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::F32, Ty::F64];

fn consts<T: Into<Const>>(lanes: impl IntoIterator<Item = T>) -> Vec<Const> {
    lanes.into_iter().map(Into::into).collect()
}

fn vector<T: Into<Const>>(lanes: impl IntoIterator<Item = T>) -> Arg<'static> {
    Arg::vector(&consts(lanes)).unwrap()
}

fn random_lanes(ty: Ty, count: usize, dice: &mut fastrand::Rng) -> Vec<Const> {
    (0..count).map(|_| Const::from_bits(ty, dice.u128(..)).unwrap()).collect()
}

#[test]
fn every_type_crosses_calls_and_edges_that_swap() -> Outcome {
    let mut dice = fastrand::Rng::with_seed(1);
    for (lane, count) in LANES.into_iter().flat_map(|ty| [2, 4, 8, 16, 32, 64].map(|n| (ty, n))) {
        let text = "fn @f(%a: V, %n: i8, %b: V) -> (V, i8, V) {
                %one: i8 = const 1
                jump trip(%a, %n, %b)
            trip(%x: V, %left: i8, %y: V):
                %next: i8 = sub %left, %one
                switch %left, trip(%y, %next, %x), [0] => done
            done:
                %c: V, %d: V = call @swap(%x, %y)
                return %c, %n, %d
            }
            fn @swap(%a: V, %b: V) -> (V, V) {
                %yes: bool = const true
                %first: V = select %yes, %b, %a
                return %first, %a
            }";
        let f = interpreted(&text.replace('V', &format!("{lane}x{count}")));
        let [a, b] = [(); 2].map(|()| random_lanes(lane, count, &mut dice));
        for (trips, first, second) in [(3i8, &a, &b), (4, &b, &a)] {
            let found = f.call([Arg::vector(&a)?, trips.into(), Arg::vector(&b)?])?;
            assert_eq!(found, [&first[..], &[trips.into()], second].concat());
        }
    }
    Ok(())
}

#[test]
fn a_vector_passes_to_code_that_was_compiled_earlier() -> Outcome {
    let (less, module) = (operation("slt", &["i64x8"; 2], "boolx8"), Module::new());
    let (import, f) =
        (module.import_compiled("less", &less), module.declare_dyn("f", less.signature().clone()));
    module.define(f, |b, args, ret| {
        let results = b.call(import, [args[1], args[0]]);
        b.jump(ret, results);
    })?;
    let found = idom::interpret(&module)?.get(f)?.call([vector(0..8i64), vector([4i64; 8])])?;
    assert_eq!(found, consts((0..8).map(|x| x > 4)));
    Ok(())
}

#[test]
fn each_lane_does_what_rust_does() -> Outcome {
    let mut dice = fastrand::Rng::with_seed(2);
    let [a, b]: [[i16; 64]; 2] = [(); 2].map(|()| std::array::from_fn(|_| dice.i16(..) | 1));
    type Model = fn(i16, i16) -> Const;
    let models: [(&str, Model); 6] = [
        ("mul", |a, b| a.wrapping_mul(b).into()),
        ("srem", |a, b| (a % b).into()),
        ("sshr", |a, b| a.wrapping_shr(b as u32).into()),
        ("sadd_sat", |a, b| a.saturating_add(b).into()),
        ("ult", |a, b| (a.cast_unsigned() < b.cast_unsigned()).into()),
        ("ssub_overflows", |a, b| a.checked_sub(b).is_none().into()),
    ];
    for (op, model) in models {
        let f = operation(op, &["i16x64"; 2], &format!("{}x64", model(1, 1).ty()));
        assert_eq!(
            f.call([vector(a), vector(b)])?,
            consts((0..64).map(|at| model(a[at], b[at]))),
            "{op}"
        );
    }
    let shifted = operation("shl", &["i16x64", "i128"], "i16x64")
        .call([vector(a), Const::I128(19).into()])?;
    assert_eq!(shifted, consts(a.map(|x| x << 3)));
    let widened = operation("signed_to_float", &["i16x64"], "f64x64").call([vector(a)])?;
    assert_eq!(widened, consts(a.map(f64::from)));
    let dot = operation("sdot_pairs", &["i16x64"; 2], "i32x32").call([vector(a), vector(b)])?;
    let product = |at: usize| i32::from(a[at]) * i32::from(b[at]);
    assert_eq!(dot, consts((0..32).map(|at| product(2 * at) + product(2 * at + 1))));
    Ok(())
}

#[test]
fn float_lanes_treat_nan_and_zero_as_scalars_do() -> Outcome {
    let (a, b) = ([f32::NAN, 5.0, -0.0, 0.0], [2.0, f32::NAN, 0.0, -0.0]);
    let shown =
        |lanes: Vec<Const>| lanes.iter().map(Const::to_string).collect::<Vec<_>>().join(" ");
    for (op, wanted) in [("fminimum", "nan nan -0.0 -0.0"), ("fmin", "2.0 5.0 -0.0 -0.0")] {
        let f = operation(op, &["f32x4"; 2], "f32x4");
        assert_eq!(shown(f.call([vector(a), vector(b)])?), wanted);
        assert_eq!(shown(f.call([vector(b), vector(a)])?), wanted);
    }
    let cast = operation("float_to_signed", &["f32x4"], "i8x4");
    assert_eq!(cast.call([vector([f32::NAN, 1e9, -1e9, -1.9])])?, consts([0i8, 127, -128, -1]));
    // Any other order of the additions gives 0 or 2.
    let sum = operation("reduce_fsum", &["f32x4"], "f32");
    assert_eq!(sum.call([vector([1e9f32, 1.0, -1e9, 1.0])])?, consts([1f32]));
    Ok(())
}

#[test]
fn a_division_traps_as_its_lowest_trapping_lane() {
    let f = operation("sdiv", &["i8x4"; 2], "i8x4");
    let trap =
        |divisors: [i8; 4]| f.call([vector([i8::MIN; 4]), vector(divisors)]).unwrap_err().kind();
    assert_eq!(trap([1, -1, 0, 1]), TrapKind::Overflow);
    assert_eq!(trap([1, 0, -1, 1]), TrapKind::DivisionByZero);
}

#[test]
fn an_index_past_the_end_traps_or_gives_the_stated_lane() -> Outcome {
    let extract = operation("extract_lane", &["i8x2", "i64"], "i8");
    let insert = operation("insert_lane", &["boolx2", "i64", "bool"], "boolx2");
    for index in [2i64, 1 << 32, -1] {
        let traps = [
            extract.call([vector([1i8, 2]), index.into()]),
            insert.call([vector([false; 2]), index.into(), true.into()]),
        ];
        assert_eq!(traps.map(|trap| trap.unwrap_err().kind()), [TrapKind::OutOfBounds; 2]);
    }
    let indices = || vector([1i64, 2, 3, 4, 1 << 32, -1, i64::MIN, 0]);
    let swizzled =
        operation("swizzle", &["i8x2", "i64x8"], "i8x8").call([vector([7i8, 8]), indices()])?;
    assert_eq!(swizzled, consts([8i8, 0, 0, 0, 0, 0, 0, 7]));
    let shuffle = operation("shuffle", &["i8x2", "i8x2", "i64x8"], "i8x8");
    let shuffled = shuffle.call([vector([7i8, 8]), vector([5i8, 6]), indices()])?;
    assert_eq!(shuffled, consts([8i8, 5, 6, 0, 0, 0, 0, 7]));
    let gather = operation("gather", &["slice i16", "i64x8", "i16x8"], "i16x8");
    let gathered = gather.call([Arg::from(&[70i16, 80, 90]), indices(), vector(0..8i16)])?;
    assert_eq!(gathered, consts([80i16, 90, 2, 3, 4, 5, 6, 70]));
    Ok(())
}

#[test]
fn bit_casts_and_bitmasks_start_at_lane_zero() -> Outcome {
    let wide = operation("bitcast", &["i64x2"], "i128").call([vector([5i64, 3])])?;
    assert_eq!(wide, [Const::I128(3 << 64 | 5)]);
    assert_eq!(operation("bitcast", &["i16"], "i8x2").call([0x0102i16])?, consts([2i8, 1]));
    let lanes = operation("from_bitmask", &["i64"], "boolx64").call([i64::MIN + 2])?;
    assert_eq!(lanes, consts((0..64).map(|at| at == 1 || at == 63)));
    let bits = operation("to_bitmask", &["boolx64"], "i64").call([Arg::vector(&lanes)?])?;
    assert_eq!(bits, consts([i64::MIN + 2]));
    Ok(())
}

#[test]
fn a_slice_is_read_and_written_as_a_vector_only_if_it_is_long_enough() -> Outcome {
    let f = interpreted(
        "fn @f(%bytes: slice mut i8) {
            %r: ref mut i8x16 = as_vector %bytes
            %v: i8x16 = read %r
            %words: i32x4 = bitcast %v
            %ones: i32x4 = const [1, 1, 1, 1]
            %sum: i32x4 = add %words, %ones
            %w: i8x16 = bitcast %sum
            write %r, %w
            return
        }",
    );
    let mut bytes: Vec<u8> = (0..18).collect();
    assert_eq!(f.call([&mut bytes[1..16]]).unwrap_err().kind(), TrapKind::OutOfBounds);
    f.call([&mut bytes[1..17]])?;
    assert_eq!(bytes, [0, 2, 2, 3, 4, 6, 6, 7, 8, 10, 10, 11, 12, 14, 14, 15, 16, 17]);
    Ok(())
}

#[test]
fn a_literal_beside_a_vector_is_in_every_lane() -> Outcome {
    let ty = Ty::vector(Ty::I8, 4).unwrap();
    let plus = |literal: i128| {
        let module = Module::new();
        let f = module.declare_dyn("f", Signature::new(&[ty], &[ty; 3]));
        let defined = module.define(f, |b, args, ret| {
            let sum = b.apply(Op::Add, [b.lit::<Dyn>(literal), args[0]]);
            let values = [sum, b.lit(-3), b.int(ty, 255)];
            b.jump(ret, values);
        });
        defined.and_then(|()| idom::interpret(&module)?.get(f))
    };
    assert_eq!(
        plus(10)?.call([vector(1..5i8)])?,
        consts([[11i8, 12, 13, 14], [-3; 4], [-1; 4]].concat())
    );
    assert_eq!(plus(128).unwrap_err().kind(), ErrorKind::OutOfRange);
    Ok(())
}

#[test]
fn rusts_vectors_and_masks_are_arguments() -> Outcome {
    let (mask, yes) = (Mask::<i64, 4>::from_bitmask(0b0110), Simd::from_array([1i64, 2, 3, 4]));
    let select = operation("select", &["boolx4", "i64x4", "i64x4"], "i64x4");
    let found = select.call([mask.into(), yes.into(), vector([9i64; 4])])?;
    assert_eq!(found, consts([9i64, 2, 3, 9]));
    let short = operation("not", &["i8x2"], "i8x2").call([Simd::from_array([1u8, 255])])?;
    assert_eq!(short, consts([-2i8, 0]));
    Ok(())
}

#[test]
fn arguments_that_are_not_the_vector_are_refused() {
    for lanes in [vec![], consts([1; 3]), consts([1; 128]), vec![1i8.into(), 1i16.into()]] {
        assert_eq!(Arg::vector(&lanes).unwrap_err().kind(), ErrorKind::TypeMismatch);
    }
    let trap = operation("not", &["i32x4"], "i32x4").call([vector([1; 8])]).unwrap_err();
    assert_eq!(trap.kind(), TrapKind::Signature);
}

#[test]
fn a_wrong_number_of_lanes_is_reported_at_the_users_line() {
    let module = Module::new();
    let f = module.declare::<&[f32], ()>("f");
    let line = line!() + 2;
    let error = module.define(f, |b, xs, ret| {
        let _ = b.as_vector_dyn(xs, 3);
        b.jump(ret, ());
    });
    let text = error.unwrap_err().to_string();
    assert!(text.contains(&format!("{}:{line}:", file!())), "{text}");
}
