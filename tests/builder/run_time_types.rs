//! `Dyn` values, and layouts and arguments that are known only at run time.

use crate::{Outcome, engines};
use idom::{Arg, Block, Const, ErrorKind, Layout, Location, Module, Signature, Ty, Value, emit};

/// What `body` gives for `x`, or why it does not seal.
fn apply(
    x: Const,
    result: Ty,
    body: impl for<'f> FnOnce(&mut Block<'f, 'f>, Value<'f, 'f>) -> Value<'f, 'f>,
) -> Result<Const, idom::Error> {
    let module = Module::new();
    let f = module.declare_dyn("f", Signature::new(&[x.ty()], &[result]));
    module.define(f, |mut b, args, ret| {
        let result = body(&mut b, args[0]);
        b.jump(ret, [result])
    })?;
    let results: Vec<_> = engines(&module, f).iter().map(|f| f.call([x]).unwrap()[0]).collect();
    assert_eq!(results.first(), results.last());
    Ok(results[0])
}

#[test]
fn a_dyn_literal_never_changes_its_sign() {
    let below = |x| apply(x, Ty::Bool, |b, x| emit!(b, x < 3_000_000_000).into_dyn());
    assert_eq!(below(Const::I64(5)).unwrap(), Const::Bool(true));
    assert_eq!(below(Const::I32(5)).unwrap_err().kind(), ErrorKind::OutOfRange);
    let joined = apply(Const::I8(100), Ty::I8, |b, x| emit!(b, x / if x < 0 { x } else { 255 }));
    assert_eq!(joined.unwrap_err().kind(), ErrorKind::OutOfRange);
    let unsigned = apply(Const::I8(1), Ty::I8, |b, x| {
        b.add(b.typed::<u8>(x), b.typed::<u8>(b.lit(254))).into_dyn()
    });
    assert_eq!(unsigned.unwrap(), Const::I8(-1));
}

#[test]
fn arithmetic_on_dyn_literals_takes_the_type_of_its_use() {
    let cases: [(Const, Const); 3] = [
        (5i8.into(), ((!(1i8 << 7) - (1 + 2) * 5) / -(3 - 1)).into()),
        (5i16.into(), ((!(1i16 << 7) - (1 + 2) * 5) / -(3 - 1)).into()),
        (5i64.into(), ((!(1i64 << 7) - (1 + 2) * 5) / -(3 - 1)).into()),
    ];
    for (x, expected) in cases {
        let found = apply(x, x.ty(), |b, x| emit!(b, (!(1 << 7) - (1 + 2) * x) / -(3 - 1)));
        assert_eq!(found.unwrap(), expected);
    }
    let low = apply(Const::I64(-1), Ty::I64, |b, x| emit!(b, x & ((1 << 40) - 1)));
    assert_eq!(low.unwrap(), Const::I64((1 << 40) - 1));
    let scaled = apply(Const::F32(1.0), Ty::F32, |b, x| emit!(b, (0.1 + 0.2) * x));
    assert_eq!(scaled.unwrap(), Const::F32(0.1 + 0.2));
    let too_wide = apply(Const::I8(1), Ty::I8, |b, x| emit!(b, x + (300 - 299)));
    assert_eq!(too_wide.unwrap_err().kind(), ErrorKind::OutOfRange);
}

#[test]
fn literals_combine_to_what_instructions_would_give() {
    type Operation = for<'f> fn(&Block<'f, 'f>, Value<'f, 'f>, Value<'f, 'f>) -> Value<'f, 'f>;
    let operations: [Operation; 10] = [
        |b, x, y| b.sub(x, y),
        |b, x, y| b.mul(x, y),
        |b, x, y| b.div(x, y),
        |b, x, y| b.rem(x, y),
        |b, x, y| b.mul_high(x, y),
        |b, x, y| b.min(x, y),
        |b, x, y| b.shl(x, y),
        |b, x, y| b.shr(x, y),
        |b, x, y| b.rotate_left(b.abs(x), y),
        |b, x, y| b.xor(b.swap_bytes(x), y),
    ];
    for ty in [Ty::I8, Ty::I16, Ty::I32, Ty::I64] {
        for operation in operations {
            for (x, y) in [(-128, 3), (127, 127), (-7, -2), (1, 40), (100, 9)] {
                let zero = Const::from_bits(ty, 0).unwrap();
                let emitted = apply(zero, ty, |b, _| operation(b, b.int(ty, x), b.int(ty, y)));
                let (x, y) = (i128::from(x), i128::from(y));
                let combined = apply(zero, ty, |b, _| operation(b, b.lit(x), b.lit(y)));
                assert_eq!(combined.unwrap(), emitted.unwrap(), "{x} and {y} as {ty}");
            }
        }
    }
}

#[test]
fn a_cast_to_a_run_time_type_is_rusts() {
    let cases: [(Const, Const); 5] = [
        ((-3i32).into(), (-3i64).into()),
        (7i64.into(), 7i64.into()),
        (300i32.into(), (300i32 as i8).into()),
        (1e10f64.into(), i32::MAX.into()),
        ((-2i16).into(), (-2f32).into()),
    ];
    for (x, expected) in cases {
        let to = expected.ty();
        assert_eq!(apply(x, to, |b, x| b.cast_dyn(x, to)).unwrap(), expected);
    }
}

#[test]
fn a_value_of_another_type_is_refused_at_the_location_that_is_set() {
    let condition = |location: Option<Location>| {
        let refused = apply(Const::I32(1), Ty::Bool, |b, x| {
            b.set_location(Location::new("earlier", 1, 1));
            b.set_location(location);
            b.typed::<bool>(x).into_dyn()
        });
        refused.unwrap_err()
    };
    let at = Location::new("query", 1, 7);
    let error = condition(Some(at.clone()));
    assert_eq!((error.kind(), error.input()), (ErrorKind::TypeMismatch, Some(&at)));
    assert_eq!(error.notes()[0].location().file(), file!());
    assert_eq!(condition(None).input(), None);
}

#[test]
fn constants_are_equal_if_their_bits_are() {
    let all = [f64::NAN.into(), f64::NAN.into(), 0.0.into(), (-0.0).into(), Const::I64(0)];
    assert_eq!(std::collections::HashSet::<Const>::from(all).len(), 4);
    for constant in all {
        assert_eq!(Const::parse(constant.ty(), &constant.to_string()).unwrap(), constant);
    }
}

#[test]
fn a_dyn_call_coerces_as_rust_does() -> Outcome {
    let last = idom::jit!(|xs: &[u8], at: &usize| xs[*at] + xs.len() as u8)?.into_dyn();
    let (shared, mut array, mut at) = ([1u8, 2], [1u8, 2], 1usize);
    assert_eq!(last.call([Arg::from(&shared), Arg::from(&mut at)])?, [Const::I8(4)]);
    assert_eq!(last.call([Arg::from(&mut array), Arg::from(&at)])?, [Const::I8(4)]);
    assert_eq!(last.call([Arg::from(&mut array[1..]), Arg::from(&0usize)])?, [Const::I8(3)]);
    let clear = idom::jit!(|xs: &mut [u8]| xs.fill(0))?.into_dyn();
    assert!(clear.call([&shared]).is_err() && clear.call([&mut [1u16]]).is_err());
    Ok(())
}

#[test]
fn bytes_become_rows_only_if_they_fit_the_layout() -> Outcome {
    #[repr(align(2))]
    struct Aligned([u8; 8]);

    let layout = |types: &[Ty]| -> Result<Layout, idom::LayoutError> {
        Layout::structure(
            &types.iter().map(|&ty| Layout::scalar(ty)).collect::<Result<Vec<_>, _>>()?,
        )
    };
    let (row, padded) = (layout(&[Ty::Bool, Ty::I8, Ty::I16])?, layout(&[Ty::Bool, Ty::I16])?);
    let module = Module::new();
    let mark = module.declare_dyn("mark", Signature::new(&[Ty::SliceMut(row)], &[Ty::I64]));
    module.define(mark, |b, args, ret| {
        b.write(b.field_dyn(b.element(args[0], 1), 0), b.value(true).into_dyn());
        let len = b.len(args[0]).into_dyn();
        b.jump(ret, [len])
    })?;
    for mark in engines(&module, mark) {
        let Aligned(bytes) = &mut Aligned([0, 9, 9, 9, 0, 9, 9, 9]);
        assert_eq!(mark.call([Arg::slice_mut_dyn(row, bytes)?])?, [Const::I64(2)]);
        assert_eq!(*bytes, [0, 9, 9, 9, 1, 9, 9, 9]);
        assert!(mark.call([Arg::slice_dyn(row, bytes)?]).is_err());
        assert!(mark.call([Arg::slice_mut_dyn(row, &mut [])?]).is_err());
    }

    let Aligned(bytes) = &mut Aligned([0, 0, 0, 0, 2, 0, 0, 0]);
    let refusal = |arg: Result<Arg, idom::Error>| arg.unwrap_err().message().to_owned();
    assert_eq!(refusal(Arg::slice_dyn(row, bytes)), "byte 4 is a `bool`, but holds 2");
    assert!(refusal(Arg::slice_dyn(row, &bytes[..3])).contains("not a whole number"));
    assert!(refusal(Arg::slice_dyn(layout(&[])?, bytes)).contains("not a whole number"));
    assert!(refusal(Arg::slice_dyn(row, &bytes[1..5])).contains("not aligned to 2"));
    assert!(refusal(Arg::slice_mut_dyn(padded, &mut bytes[..4])).contains("has padding"));
    assert!(Arg::slice_dyn(padded, &bytes[..4]).is_ok());
    Ok(())
}
