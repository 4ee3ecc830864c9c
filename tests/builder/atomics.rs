//! Atomic operations on the interpreter, and the memory that may hold an atomic.

use crate::{Outcome, interpreted};
use idom::{Arg, Compiled, Const, ErrorKind, Layout, Module, Ty};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicU32};

/// A function that applies `op` to element 1 of a slice.
fn update(op: &str, ty: &str) -> Compiled {
    interpreted(&format!(
        "fn @f(%cells: slice atomic {ty}, %x: {ty}, %y: {ty}) -> {ty} {{
            %one: i64 = const 1
            %r: ref atomic {ty} = element %cells, %one
            %old: {ty} = {op}
            return %old
        }}"
    ))
}

/// Compares each operation with a Rust method, on the middle one of three atomics.
macro_rules! check {
    ($atomic:ident $ty:literal $edges:expr, $($op:literal $model:expr),*) => {{
        let models: &[(&str, fn(&$atomic, _, _) -> _)] = &[
            ("atomic_load %r, acquire", |cell, _, _| cell.load(SeqCst)),
            ("atomic_swap %r, %x, release", |cell, x, _| cell.swap(x, SeqCst)),
            ("fetch_and %r, %x, relaxed", |cell, x, _| cell.fetch_and(x, SeqCst)),
            ("fetch_nand %r, %x, acq_rel", |cell, x, _| cell.fetch_nand(x, SeqCst)),
            ("fetch_or %r, %x, seq_cst", |cell, x, _| cell.fetch_or(x, SeqCst)),
            ("fetch_xor %r, %x, acquire", |cell, x, _| cell.fetch_xor(x, SeqCst)),
            ("compare_exchange %r, %x, %y, relaxed, seq_cst", |cell, x, y| {
                cell.compare_exchange(x, y, SeqCst, SeqCst).unwrap_or_else(|found| found)
            }),
            $((concat!($op, " %r, %x, relaxed"), $model)),*
        ];
        for (op, model) in models {
            let f = update(op, $ty);
            for (first, x) in $edges.into_iter().flat_map(|first| $edges.map(|x| (first, x))) {
                let [ours, rusts] = [(); 2].map(|()| [first; 3].map($atomic::new));
                let old = f.call([Arg::from(&ours), x.into(), (!x).into()]).unwrap();
                assert_eq!(old, [Const::from(model(&rusts[1], x, !x))], "{op} {first} {x}");
                let [ours, rusts] = [ours, rusts].map(|cells| cells.map($atomic::into_inner));
                assert_eq!(ours, rusts, "{op} {first} {x}");
            }
        }
    }};
}

#[test]
fn each_operation_does_what_rusts_does() {
    macro_rules! integers {
        ($($atomic:ident $ty:literal $int:ident),*) => {$(check!(
            $atomic $ty [0, 5, -1, $int::MIN, $int::MAX],
            "fetch_add" |cell, x, _| cell.fetch_add(x, SeqCst),
            "fetch_sub" |cell, x, _| cell.fetch_sub(x, SeqCst),
            "fetch_smin" |cell, x, _| cell.fetch_min(x, SeqCst),
            "fetch_smax" |cell, x, _| cell.fetch_max(x, SeqCst),
            "fetch_umin" |cell, x: $int, _| {
                cell.swap(x.cast_unsigned().min(cell.load(SeqCst) as _) as _, SeqCst)
            },
            "fetch_umax" |cell, x: $int, _| {
                cell.swap(x.cast_unsigned().max(cell.load(SeqCst) as _) as _, SeqCst)
            }
        );)*};
    }
    integers!(AtomicI8 "i8" i8, AtomicI16 "i16" i16, AtomicI32 "i32" i32, AtomicI64 "i64" i64);
    check!(AtomicBool "bool" [false, true],);
}

#[test]
fn interpreted_threads_share_a_counter_with_rust() {
    const TRIPS: u32 = 2000;
    let (add, cells) = (update("fetch_add %r, %x, relaxed", "i32"), [0; 2].map(AtomicU32::new));
    std::thread::scope(|scope| {
        let call = || add.call([Arg::from(&cells), 1.into(), 0.into()]).unwrap();
        for _ in 0..2 {
            scope.spawn(move || (0..TRIPS).for_each(|_| _ = call()));
        }
        (0..TRIPS).for_each(|_| _ = cells[1].fetch_add(1, Relaxed));
    });
    assert_eq!(cells[1].load(Relaxed), 3 * TRIPS);
}

#[test]
fn only_mutable_memory_may_be_given_as_atomics() -> Outcome {
    let atomic = Layout::atomic(Ty::I8)?;
    for layout in [atomic, Layout::array(Layout::structure(&[atomic])?, 2)?] {
        assert_eq!(Arg::slice_dyn(layout, &[0; 2]).unwrap_err().kind(), ErrorKind::BadLayout);
        Arg::slice_mut_dyn(layout, &mut [0; 2])?;
    }
    let flag = Layout::atomic(Ty::Bool)?;
    assert_eq!(Arg::slice_mut_dyn(flag, &mut [2]).unwrap_err().kind(), ErrorKind::BadLayout);

    let (module, cells) = (Module::new(), [7, 8].map(AtomicU32::new));
    assert_eq!(module.data("fixed", &cells).unwrap_err().kind(), ErrorKind::BadLayout);
    module.mutable_data("shared", &cells, 3)?;
    assert_eq!(module.to_string(), "idom 1\n\ndata mut @shared: [atomic i32; 3] = [7, 8]\n");
    Ok(())
}
