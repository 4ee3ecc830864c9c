//! Vectors, masks and `i128` keep their bits in calls, spills and loops.

use crate::generate::engines::Engine;
use crate::generate::operations::{argument, lane_count, vector, vectors};
use crate::harness::{Value, handles, sample, types_of};
use crate::spoil::{CALLEES, has_avx, spoil_registers};
use idom::{Block, CSignature, Compiled, Const, Func, Module, Op, Signature, Ty};
use std::mem;

/// One type for each way to hold a value.
fn some_types() -> Vec<Ty> {
    let numbers = [(Ty::I8, 2), (Ty::F32, 2), (Ty::I16, 8), (Ty::F64, 4), (Ty::I32, 32)];
    let all = numbers.into_iter().chain([(Ty::Bool, 4), (Ty::Bool, 64)]);
    all.map(|(lane, lanes)| vector(lane, lanes)).chain([Ty::I128]).collect()
}

/// More values of type `ty` than there are registers, with scalars that upset their alignment.
fn many(ty: Ty) -> Vec<Vec<Const>> {
    let groups = if ty.size() > Some(64) { 3 } else { 9 };
    (0..).zip([ty, Ty::I8, ty, Ty::F32].repeat(groups)).map(|(seed, ty)| sample(ty, seed)).collect()
}

/// Moves each group of `many` on, `times` times.
fn rotated<T: Clone>(values: &[T], times: usize) -> Vec<T> {
    let mut values = values.to_vec();
    values.rotate_left(4 * times);
    values
}

/// A count, and then values that come back in another order.
fn signature(types: &[Ty]) -> Signature {
    Signature::new(&[&[Ty::I32], types].concat(), types)
}

fn call(function: &Compiled, count: i32, values: &[Vec<Const>]) -> Vec<Const> {
    let args = values.iter().map(|lanes| argument(lanes));
    function.call([count.into()].into_iter().chain(args)).unwrap()
}

fn rotate_by_recursion(module: &Module, types: &[Ty]) -> Func {
    let func = module.declare_dyn("recurse", signature(types));
    let sealed = module.define(func, |mut b, x, ret| {
        b.jump_if(b.eq(x[0], b.lit(0)), ret, &x[1..]);
        let results = b.call(func, [vec![b.sub(x[0], b.lit(1))], rotated(&x[1..], 1)].concat());
        b.jump(ret, results);
    });
    sealed.unwrap();
    func
}

fn rotate_in_a_loop(module: &Module, types: &[Ty]) -> Func {
    let func = module.declare_dyn("iterate", signature(types));
    let sealed = module.define_graph(func, |graph, mut b, x, ret| {
        let (again, header, carried) = graph.block(signature(types).params());
        mem::replace(&mut b, header).jump(again, x);
        b.jump_if(b.eq(carried[0], b.lit(0)), ret, &carried[1..]);
        let next = [vec![b.sub(carried[0], b.lit(1))], rotated(&carried[1..], 1)].concat();
        b.jump(again, next);
    });
    sealed.unwrap();
    func
}

/// Calls `callee`, and gives its results and then its arguments, which so live across the call.
fn caller(module: &Module, callee: Func, is_indirect: bool) -> Func {
    let inner = module.signature(callee).unwrap();
    let func =
        module.declare_dyn("caller", Signature::new(inner.params(), &inner.results().repeat(2)));
    let sealed = module.define(func, |b, x, ret| {
        let results = match is_indirect {
            true => b.call_indirect_dyn(&inner, b.func_address(callee).into_dyn(), &x),
            false => b.call(callee, &x),
        };
        b.jump(ret, [&results, &x[1..]].concat());
    });
    sealed.unwrap();
    func
}

fn check_within_a_module(ty: Ty) {
    let (module, values) = (Module::new(), many(ty));
    let (types, group) = (types_of(&values), 2 * lane_count(ty) + 2);
    let in_rust = move |args: &[Const]| {
        let mut lanes = args[1..].to_vec();
        lanes.rotate_left(group * args[0].to_bits() as usize);
        Ok(lanes)
    };
    let import = module.import_dyn("host", signature(&types), in_rust).unwrap();
    let callers = [
        caller(&module, rotate_by_recursion(&module, &types), false),
        caller(&module, rotate_in_a_loop(&module, &types), true),
        caller(&module, import, false),
    ];
    let expected = [rotated(&values, 2), values.clone()].concat().concat();
    for engine in Engine::EVERY_NATIVE.into_iter().chain([Engine::Interpreter]) {
        let code = engine.load(&module);
        for func in callers {
            // SAFETY: the only raw operation is a call with the callee's own signature.
            let function = unsafe { code.get_unchecked(func) }.unwrap();
            assert_eq!(call(&function, 2, &values), expected, "{engine:?}, {func:?}\n{module}");
        }
    }
}

fn check_between_modules(ty: Ty) {
    const ENGINES: [Engine; 3] = [Engine::Native, Engine::BaselineCpu, Engine::Interpreter];
    let (first, values) = (Module::new(), many(ty));
    let callees = handles(&ENGINES, &first, rotate_by_recursion(&first, &types_of(&values)));
    let expected = [rotated(&values, 1), values.clone()].concat().concat();
    for (callee, inner) in callees.iter().zip(ENGINES) {
        let second = Module::new();
        let func = caller(&second, second.import_compiled("earlier", callee), false);
        for (function, outer) in handles(&ENGINES, &second, func).iter().zip(ENGINES) {
            assert_eq!(call(function, 1, &values), expected, "{outer:?} calls {inner:?}\n{second}");
        }
    }
}

/// The same value, in a register, so that it cannot be read again from where it came.
fn flipped<'f>(b: &Block<'f, 'f>, value: Value<'f>) -> Value<'f> {
    b.apply(if value.ty().lane().is_float() { Op::FNeg } else { Op::Not }, [value])
}

fn check_across_c_calls(ty: Ty) {
    let values = many(ty);
    let flip = |lane: &Const| match *lane {
        Const::F32(x) => Const::F32(-x),
        Const::F64(x) => Const::F64(-x),
        _ => Const::from_bits(lane.ty(), !lane.to_bits()).unwrap(),
    };
    let expected: Vec<Const> = values.iter().flatten().map(flip).collect();
    for (triple, address) in CALLEES {
        let (module, flag) = (Module::new(), idom::CType::Scalar(Ty::Bool));
        let spoil = module.import_c_at("spoil", CSignature::new(&[flag], None), address);
        let func = module.declare_dyn("f", signature(&types_of(&values)));
        let sealed = module.define_graph(func, |graph, mut b, x, ret| {
            let flipped = Vec::from_iter(x[1..].iter().map(|&it| flipped(&b, it)));
            let (again, header, carried) = graph.block(signature(&types_of(&values)).params());
            mem::replace(&mut b, header).jump(again, [vec![x[0]], flipped].concat());
            b.call(spoil, [b.value(has_avx()).into_dyn()]);
            b.jump_if(b.eq(carried[0], b.lit(0)), ret, &carried[1..]);
            let next = [vec![b.sub(carried[0], b.lit(1))], rotated(&carried[1..], 1)].concat();
            b.jump(again, next);
        });
        sealed.unwrap();
        for engine in Engine::EVERY_NATIVE {
            let code = engine.compiler().c_convention(triple).compile(&module).unwrap();
            // SAFETY: the C function follows the convention, and reaches no memory.
            let function = unsafe { code.get_unchecked(func) }.unwrap();
            let found = call(&function, values.len() as i32 / 4, &values);
            assert_eq!(found, expected, "{engine:?}, {triple}\n{module}");
        }
    }
}

#[test]
fn many_values_pass_through_calls_imports_and_loops() {
    some_types().into_iter().for_each(check_within_a_module);
}

#[test]
fn modules_for_different_cpus_call_each_other() {
    some_types().into_iter().for_each(check_between_modules);
}

#[test]
fn values_live_across_a_c_call_under_both_conventions() {
    some_types().into_iter().for_each(check_across_c_calls);
}

#[test]
#[ignore = "takes several seconds"]
fn so_does_every_other_type() {
    for ty in vectors().filter(|ty| !some_types().contains(ty)) {
        check_within_a_module(ty);
        check_between_modules(ty);
        check_across_c_calls(ty);
    }
}

#[test]
fn a_vector_lives_across_a_host_call_that_clears_the_upper_halves() {
    let (module, ty) = (Module::new(), vector(Ty::I32, 8));
    let spoil = module.import("spoil", || spoil_registers());
    let func = module.declare_dyn("f", Signature::new(&[Ty::I32], &[ty]));
    let sealed = module.define(func, |b, x, ret| {
        let sevens = b.convert(Op::Splat, x[0], ty);
        b.call(spoil, ());
        let sum =
            b.apply(Op::Add, [sevens, b.vector_dyn(&Vec::from_iter((1..=8).map(Const::I32)))]);
        b.jump(ret, [sum]);
    });
    sealed.unwrap();
    for function in handles(&Engine::ALL, &module, func) {
        assert_eq!(function.call([7]).unwrap(), Vec::from_iter((8..=15).map(Const::I32)));
    }
}
