//! Atomics are the only way to write through a shared reference, and the only way to their bytes.

use crate::support::engines;
use idom::{Block, Element, ErrorKind, Module, Op, Simd, Ty, Value};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

#[derive(Default, Element)]
#[repr(C)]
struct Shared {
    is_locked: AtomicBool,
    guarded: AtomicU32,
    counted: AtomicU32,
}

#[test]
fn threads_of_generated_code_and_of_rust_lose_no_update() {
    const TRIPS: u32 = 2000;
    let module = Module::new();
    let count = idom::define!(module, {
        fn count(shared: &Shared, bytes: &[AtomicU8], own: usize) {
            for _ in 0..TRIPS {
                while shared.is_locked.compare_exchange(false, true, Acquire, Relaxed).is_err() {
                    std::thread::yield_now();
                }
                shared.guarded.store(shared.guarded.load(Relaxed) + 1, Relaxed);
                shared.is_locked.store(false, Release);
                shared.counted.fetch_add(1, Relaxed);
                bytes[own].fetch_add(1, Relaxed);
            }
        }
    })
    .unwrap();
    let engines = engines(&module).map(|code| code.get(count).unwrap());
    let (shared, bytes) = (Shared::default(), <[AtomicU8; 4]>::default());
    std::thread::scope(|scope| {
        for own in 0..4 {
            let (count, shared, bytes) = (&engines[own % 2], &shared, &bytes);
            scope.spawn(move || count.call(shared, bytes, own).unwrap());
        }
        for _ in 0..TRIPS {
            shared.counted.fetch_add(1, Relaxed);
        }
    });
    assert_eq!((shared.guarded.into_inner(), shared.counted.into_inner()), (4 * TRIPS, 5 * TRIPS));
    assert_eq!(bytes.map(AtomicU8::into_inner), [TRIPS as u8; 4]);
}

/// Asserts that the seal refuses `attempt` on a `&mut [T]`.
#[track_caller]
fn refused<T: Element>(attempt: for<'f> fn(&Block<'f, 'f>, Value<'f, 'f>)) {
    let module = Module::new();
    let result = module.define(module.declare::<&mut [T], ()>("f"), |b, slice, ret| {
        attempt(&b, slice.into_dyn());
        b.jump(ret, ())
    });
    assert_eq!(result.unwrap_err().kind(), ErrorKind::TypeMismatch);
}

#[test]
fn no_plain_access_reaches_an_atomic() {
    refused::<AtomicU32>(|b, cells| _ = b.index(cells, 0));
    refused::<AtomicU32>(|b, cells| b.set_index(cells, 0, b.int(Ty::I32, 1)));
    refused::<AtomicU32>(|b, cells| _ = b.as_vector_dyn(cells, 4));
    refused::<AtomicU32>(|b, cells| {
        let zeros = b.value(Simd::<u32, 4>::splat(0)).into_dyn();
        _ = b.apply(Op::Gather, [cells, zeros, zeros]);
    });
    refused::<Shared>(|b, all| _ = b.read(b.field_dyn(b.element(all, 0), 1)));
}

#[test]
fn no_atomic_access_reaches_plain_memory_or_spoils_a_bool() {
    refused::<u32>(|b, xs| b.atomic_store(b.element(xs, 0), b.int(Ty::I32, 1), Relaxed));
    refused::<AtomicBool>(|b, xs| b.atomic_store(b.element(xs, 0), b.int(Ty::I8, 2), Relaxed));
    refused::<AtomicBool>(|b, xs| {
        b.fetch_add(b.element(xs, 0), b.value(true).into_dyn(), Relaxed);
    });
    refused::<AtomicU8>(|b, xs| _ = b.atomic_rmw(Op::Write, b.element(xs, 0), b.lit(1), Relaxed));
    refused::<bool>(|b, flags| _ = b.as_vector_dyn(flags, 2));
}

#[test]
fn an_atomic_made_from_a_pointer_needs_the_unsafe_look_up() {
    let module = Module::new();
    let f = module.declare::<&u32, ()>("f");
    module
        .define(f, |b, shared, ret| {
            b.atomic_store(b.as_atomic::<AtomicU32>(b.cast(b.as_ptr(shared))), 1, Relaxed);
            b.jump(ret, ())
        })
        .unwrap();
    for code in engines(&module) {
        assert_eq!(code.get(f).unwrap_err().kind(), ErrorKind::NeedsUnsafe);
    }
}

#[test]
fn read_only_data_holds_no_atomic() {
    let (module, cells) = (Module::new(), [AtomicU32::new(1)]);
    assert_eq!(module.data("cells", &cells).unwrap_err().kind(), ErrorKind::BadLayout);
    assert_eq!(module.data("all", &[Shared::default()]).unwrap_err().kind(), ErrorKind::BadLayout);
    let captured = idom::jit!(|| cells[0].fetch_add(1, Relaxed));
    assert_eq!(captured.unwrap_err().kind(), ErrorKind::BadLayout);
}
