//! What is printed parses back to the same module.

use crate::reparsed;
use crate::version_one::FILES;
use idom::{Const, Module, Signature, Ty, interpret};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Names that look like parts of the format, and any others.
fn name() -> impl Strategy<Value = String> {
    let awkward = vec![
        "", "x", "x", "x#2", "7", "block1", "block", "cold", "jump", "var", "add", "return", "a b",
        "a\nb", "\r", "\"", "\\", "//", "<b>", "größe", "名前", "e\u{301}", "\u{feff}", "\u{202e}",
        ".", "a.b", "atomic", "i32x4", "i128", "fence", "seq_cst", "splat",
    ];
    prop_oneof![3 => prop::sample::select(awkward).prop_map(str::to_owned), 1 => "(?s).{0,6}"]
}

fn float_bits() -> impl Strategy<Value = (u32, u64)> {
    use prop::num::{f32, f64};
    let floats = (f32::ANY | f32::SIGNALING_NAN, f64::ANY | f64::SIGNALING_NAN);
    floats.prop_map(|(single, double)| (single.to_bits(), double.to_bits()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_names_survive(names in prop::collection::vec(name(), 8)) {
        let module = Module::new();
        module.data(&names[0], &[1u8]).unwrap();
        let callee = module.import(&names[1], |x: i64| x);
        let f = module.declare::<i64, i64>(&names[2]);
        module.define(f, |mut b, x, ret| {
            b.name_value(x, &names[3]);
            b.name_block(&names[4]);
            let (mut choice, join) = b.if_::<()>(b.lt(x, 0));
            let then = choice.then();
            then.name_block(&names[5]);
            then.mark_cold();
            then.jump(join, ());
            choice.end();
            b.name_block(&names[6]);
            let result = b.name_value(b.call(callee, x), &names[7]);
            b.jump(ret, result);
        }).unwrap();
        let parsed = reparsed(&module);
        let all_names = |module: &Module| {
            let f = module.body(module.funcs().last().unwrap()).unwrap();
            let values = f.blocks().flat_map(|at| f.params(at).chain(f.insts(at)));
            let inner = values.map(|at| f.value_name(at)).chain(f.blocks().map(|at| f.block_name(at)));
            let funcs = module.funcs().map(|func| module.name(func).ok());
            funcs.chain(inner.map(|name| name.map(str::to_owned))).collect::<Vec<_>>()
        };
        prop_assert_eq!(all_names(&parsed), all_names(&module));
    }

    #[test]
    fn every_bit_of_a_float_survives((single, double) in float_bits()) {
        let module = Module::new();
        module.define(module.declare::<(), (f32, f64)>("f"), |b, (), ret| {
            b.jump(ret, (f32::from_bits(single), f64::from_bits(double)));
        }).unwrap();
        let parsed = reparsed(&module);
        let f = interpret(&parsed).unwrap().get(parsed.find("f").unwrap()).unwrap();
        let bits: Vec<_> = f.call::<Const>([]).unwrap().into_iter().map(Const::to_bits).collect();
        prop_assert_eq!(bits, [u128::from(single), double.into()]);
    }

    #[test]
    fn every_bit_of_a_wide_constant_survives(
        lane in prop::sample::select(&[Ty::Bool, Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::F32, Ty::F64]),
        bits in (1..=6).prop_flat_map(|log| prop::collection::vec(any::<u128>(), 1usize << log)),
    ) {
        let lanes: Vec<_> = bits.iter().map(|&bits| Const::from_bits(lane, bits).unwrap()).collect();
        let (wide, module) = (Const::I128(bits[0] as i128), Module::new());
        let results = [Ty::vector(lane, lanes.len()).unwrap(), Ty::I128];
        module.define(module.declare_dyn("f", Signature::new(&[], &results)), |b, _, ret| {
            let values = [b.vector_dyn(&lanes), b.constant(wide)];
            b.jump(ret, values);
        }).unwrap();
        let parsed = reparsed(&module);
        let f = interpret(&parsed).unwrap().get(parsed.find("f").unwrap()).unwrap();
        prop_assert_eq!(f.call::<Const>([]).unwrap(), [lanes, vec![wide]].concat());
    }

    #[test]
    fn every_byte_of_data_survives(
        bytes in prop_oneof![any::<Vec<u8>>(), name().prop_map(String::into_bytes)],
    ) {
        let module = Module::new();
        let data = module.data("bytes", &bytes).unwrap();
        module.define(module.declare::<usize, u8>("at"), |b, i, ret| {
            let byte = b.index(b.data(data), i);
            b.jump(ret, byte);
        }).unwrap();
        let parsed = reparsed(&module);
        let at = parsed.typed::<usize, u8>(parsed.find("at").unwrap()).unwrap();
        let at = interpret(&parsed).unwrap().get(at).unwrap();
        prop_assert_eq!((0..).map_while(|i| at.call(i).ok()).collect::<Vec<_>>(), bytes);
    }

    #[test]
    fn damaged_text_is_refused_with_its_place_or_round_trips(
        file in 0..FILES.len(),
        edits in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index)>(), 1..3),
    ) {
        let mut words: Vec<_> = FILES[file].1.split_inclusive([' ', '\n', '(', ',']).collect();
        for (to, from) in edits {
            *to.get_mut(&mut words) = *from.get(&words);
        }
        match Module::parse(&words.concat(), "damaged.idom") {
            Ok(module) => _ = reparsed(&module),
            Err(error) => prop_assert_eq!(error.notes()[0].location().file(), "damaged.idom"),
        }
    }
}

#[test]
fn newer_words_are_still_free_as_names() {
    let text = "idom 1

fn @atomic(%i32x4: i64, %acquire: bool) -> i64 {
fence:
    branch %acquire, atomic, splat(%i32x4)
atomic cold:
    jump i128
i128:
    jump splat(%i32x4)
splat(%seq_cst: i64):
    return %seq_cst
}
";
    assert_eq!(Module::parse(text, "names.idom").unwrap().to_string(), text);
}
