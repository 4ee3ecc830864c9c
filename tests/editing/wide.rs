//! Edits and passes on vectors, 128-bit integers and atomics.

use crate::support::{Log, count, first, on_each_engine, refused};
use idom::edit::{At, Repeat};
use idom::{Arg, Const, Error, ErrorKind, Func, Module, Op, passes};
use std::sync::atomic::{AtomicU8, Ordering};

const BIG: Const = Const::I128(-1 << 100);

fn parsed(text: &str) -> (Module, Func) {
    let module = Module::parse(&format!("idom 1\n{text}"), "t.idom").unwrap();
    let f = module.find("f").unwrap();
    (module, f)
}

#[track_caller]
fn assert_gives(module: &Module, f: Func, args: &[Const], wanted: &[Const]) {
    for f in on_each_engine(module, f) {
        assert_eq!(f.call(args.iter().copied().map(Arg::from)).unwrap(), wanted);
    }
}

const CONSTANTS: &str = "fn @f() -> (i128, i16x2) {
    %n: i128 = const -0x10_0000_0000_0000_0000_0000_0000
    %v: i16x2 = const [1, -2]
    return %n, %v
}";

#[test]
fn wide_constants_are_read_copied_and_replaced() -> Result<(), Error> {
    let (module, f) = parsed(CONSTANTS);
    let (lanes, other) = ([1, -2].map(Const::I16), [3, 4].map(Const::I16));
    module.edit(f, |e| {
        let [n, v, end] = e.all_insts().collect::<Vec<_>>()[..] else { panic!() };
        assert_eq!((e.constant(n)?, e.constant_lanes(n)?), (Some(BIG), None));
        assert_eq!((e.constant(v)?, e.constant_lanes(v)?), (None, Some(lanes.to_vec())));
        assert_eq!((e.constant(end)?, e.constant_lanes(end)?), (None, None));
        let inserted = e.at(At::Before(end), |b| b.vector_dyn(&other))?;
        assert_eq!(e.constant_lanes(e.definition(inserted)?)?, Some(other.to_vec()));
        e.replace_uses(e.result(v)?, inserted)?;
        let copy = e.clone_to(n, At::Before(end), Repeat::PURE)?;
        e.replace_uses(e.result(n)?, e.result(copy)?)?;
        e.erase_all([n, v])
    })?;
    let function = module.body(f)?;
    let results = function.operands(function.terminator(function.blocks().next().unwrap()));
    assert_eq!(function.constant(results[0]), Some(BIG));
    assert_eq!(function.constant_lanes(results[1]), Some(other.to_vec()));
    assert_gives(&module, f, &[], &[BIG, other[0], other[1]]);
    Ok(())
}

#[test]
fn inlining_keeps_wide_constants_keys_and_orderings() -> Result<(), Error> {
    let (module, f) = parsed(
        "fn @f(%key: i128) -> (i32x2, i32) {
            %own: i32x2 = const [100, 200]
            %theirs: i32x2, %old: i32 = call @g(%key)
            %sum: i32x2 = add %own, %theirs
            return %sum, %old
        }
        fn @g(%key: i128) -> (i32x2, i32) {
            %cells: slice mut atomic i32 = array 1
            %index: i64 = const 0
            %r: ref mut atomic i32 = element %cells, %index
            %five: i32 = const 5
            atomic_store %r, %five, release
            %old: i32 = compare_exchange %r, %five, %five, acq_rel, acquire
            switch %key, other, [-0x10_0000_0000_0000_0000_0000_0000] => big
        other:
            trap assertion
        big:
            %v: i32x2 = const [1, 2]
            return %v, %old
        }",
    );
    assert_eq!(passes::inline(&module, f, |_, _, _| true)?, 1);
    passes::meter(&module, f)?;
    assert_eq!(passes::promote_slots(&module, f)?, 0);
    module.edit(f, |e| {
        let exchange = e.inst(first(e, Op::CompareExchange))?;
        assert_eq!(exchange.ordering(), Some(Ordering::AcqRel));
        assert_eq!(exchange.failure_ordering(), Some(Ordering::Acquire));
        Ok(())
    })?;
    assert_gives(&module, f, &[BIG], &[101, 202, 5].map(Const::I32));
    Ok(())
}

#[test]
fn an_atomic_operation_is_neither_dead_nor_repeated() -> Result<(), Error> {
    let (module, f) = parsed(
        "fn @f(%r: ref atomic i8, %s: slice i8, %v: i8x2) {
            %x: i8 = atomic_load %r, acquire
            %double: i8 = add %x, %x
            %gathered: i8x2 = gather %s, %v, %v
            %checked: ref i8x2 = as_vector %s
            fence release
            return
        }",
    );
    let cloned = module.edit(f, |e| {
        e.clone_to(first(e, Op::Add), At::Start(e.entry()), Repeat::PURE.loads().traps()).map(drop)
    });
    refused(cloned, ErrorKind::NotRepeatable, "side effect");
    assert_eq!(passes::remove_dead_code(&module, f)?, 2);
    assert_eq!([Op::AtomicLoad, Op::AsVector, Op::Fence].map(|op| count(&module, f, op)), [1; 3]);
    Ok(())
}

#[test]
fn inserted_atomic_operations_have_their_orderings_checked() -> Result<(), Error> {
    let (module, f) = parsed("fn @f(%r: ref atomic i8) {\n return\n }");
    let insert = |ordering| {
        module.edit(f, |e| {
            let cell = e.params(e.entry())[0];
            e.at(At::End(e.entry()), |b| b.atomic_store(cell, b.lit(7), ordering))
        })
    };
    refused(insert(Ordering::Acquire), ErrorKind::TypeMismatch, "ordering `Acquire`");
    insert(Ordering::Release)?;
    assert!(module.to_string().contains("atomic_store %r, %1, release"), "{module}");
    for f in on_each_engine(&module, f) {
        let cell = AtomicU8::new(0);
        f.call([&cell]).unwrap();
        assert_eq!(cell.into_inner(), 7);
    }
    Ok(())
}

#[test]
fn a_slot_is_promoted_unless_a_vector_overlaps_its_elements() -> Result<(), Error> {
    let (module, f) = parsed(
        "fn @f(%x: i32) -> (i32x2, i128, i32x2, i32x2) {
            %index: i64 = const 0
            %structs: slice mut {i32x2, i128} = array 1
            %struct: ref mut {i32x2, i128} = element %structs, %index
            %vector: ref mut i32x2 = field %struct, 0
            %wide: ref mut i128 = field %struct, 1
            %zeros: i32x2 = read %vector
            %zero: i128 = read %wide
            %viewed: slice mut i32 = array 2
            %first: ref mut i32 = element %viewed, %index
            write %first, %x
            %view: ref mut i32x2 = as_vector %viewed
            %seen: i32x2 = read %view
            %table: slice mut i32 = array 1
            %entry: ref mut i32 = element %table, %index
            write %entry, %x
            %gathered: i32x2 = gather %table, %zeros, %zeros
            return %zeros, %zero, %seen, %gathered
        }",
    );
    assert_eq!(passes::promote_slots(&module, f)?, 1);
    let (zero, x) = (Const::I32(0), Const::I32(9));
    assert_gives(&module, f, &[x], &[zero, zero, Const::I128(0), x, zero, x, x]);
    Ok(())
}

#[test]
fn a_repair_may_default_to_an_i128() -> Result<(), Error> {
    let (module, f) = parsed(CONSTANTS);
    module.edit(f, |e| {
        let n = e.result(first(e, Op::Const))?;
        let var = e.repair(&[n], Some(Const::I128(1 << 70)))?;
        let earlier = e.value_at(At::Start(e.entry()), var)?;
        e.replace_operand(e.terminator(e.entry()), 0, earlier)
    })?;
    assert_gives(&module, f, &[], &[Const::I128(1 << 70), Const::I16(1), Const::I16(-2)]);
    Ok(())
}

#[test]
fn a_trace_gives_both_halves_and_each_lane() -> Result<(), Error> {
    let ((module, f), log) = (parsed(CONSTANTS), Log::new());
    let writer = log.clone();
    passes::trace(&module, f, |_, _| Some(()), move |(), value| writer.push(value))?;
    for f in on_each_engine(&module, f) {
        f.call::<Const>([]).unwrap();
        assert_eq!(log.take(), [BIG, Const::I16(1), Const::I16(-2)]);
    }
    Ok(())
}
