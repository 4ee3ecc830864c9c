//! Atomic operations, alone against the interpreter and between threads.

use crate::generate::engines::Engine;
use crate::generate::operations::{ATOMICS, INTS, ORDERINGS, edge_values, updates_of, width};
use crate::harness::{PageEnd, Value, handles};
use idom::{Block, Compiled, Const, Func, Graph, MemFlags, Module, Op, Signature, Ty};
use std::sync::atomic::Ordering::{self, *};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::{mem, thread};

const THREADS: usize = 4;

/// Gives what it reads, unless nothing uses that, in which case the backend has shorter code.
fn define_access(module: &Module, op: Op, ty: Ty, form: usize, constant: Const) -> Func {
    let (is_used, is_constant) = (form & 1 == 0, form & 2 == 2);
    let func = module.declare_dyn(op.name(), Signature::new(&[Ty::Ptr, ty, ty], &[ty, Ty::Bool]));
    let sealed = module.define(func, |b, x, ret| {
        let (atomic, ordering) = (b.as_atomic_dyn(x[0], ty), ORDERINGS[(form + op as usize) % 5]);
        let operand = if is_constant { b.constant(constant) } else { x[1] };
        let old = match op {
            Op::AtomicLoad => b.atomic_load(atomic, [Relaxed, Acquire, SeqCst][form % 3]),
            Op::AtomicStore => {
                b.atomic_store(atomic, operand, [Relaxed, Release, SeqCst][form % 3]);
                operand
            }
            Op::CompareExchange => b.compare_exchange(atomic, operand, x[2], ordering, Relaxed),
            _ => b.atomic_rmw(op, atomic, operand, ordering),
        };
        let result = if is_used { old } else { x[2] };
        let is_equal = b.apply(Op::Eq, [result, operand]);
        b.jump(ret, [result, is_equal]);
    });
    sealed.unwrap();
    func
}

#[test]
fn every_atomic_operation_agrees_with_the_interpreter_and_leaves_its_neighbours() {
    let mut page = PageEnd::new();
    for ty in ATOMICS {
        let (module, values) = (Module::new(), edge_values(ty));
        let ops =
            updates_of(ty).iter().chain(&[Op::AtomicLoad, Op::AtomicStore, Op::CompareExchange]);
        for (at, (&op, form)) in ops.flat_map(|op| [0, 1, 2, 3].map(|form| (op, form))).enumerate()
        {
            define_access(&module, op, ty, form, values[at * 5 % values.len()]);
        }
        let codes = Engine::ALL.map(|engine| engine.load(&module));
        for func in module.funcs() {
            // SAFETY: the address is aligned, and valid for a `ty`.
            let functions =
                codes.each_ref().map(|code| unsafe { code.get_unchecked(func) }.unwrap());
            for (at, &old) in values.iter().enumerate() {
                let other = |step| values[(at * step + 1) % values.len()];
                for operand in [old, other(7), values[values.len() - 1 - at]] {
                    let outcomes = functions.each_ref().map(|function| {
                        page.tail(16).fill(0xa5);
                        let address = Const::Ptr(page.place(old).expose_provenance() as u64);
                        (
                            function.call([address, operand, other(3)]).unwrap(),
                            page.tail(16).to_vec(),
                        )
                    });
                    let agree = outcomes.iter().all(|outcome| *outcome == outcomes[0]);
                    assert!(agree, "{func:?} of {old:?}, {operand:?}: {outcomes:x?}\n{module}");
                }
            }
        }
    }
}

/// What threads run: a function of shared memory and of their own number, with a result.
type Worker = Compiled<(*mut u8, u64), u64>;

/// A function that adds up what `step` gives in each of `trips` trips, on each engine.
/// `step` takes the address, the thread's number and the trip's.
fn workers(
    trips: u64,
    step: impl for<'f> Fn(Graph<'f>, &mut Block<'f, 'f>, [Value<'f>; 3]) -> Value<'f>,
) -> Vec<Worker> {
    let module = Module::new();
    let func = module.declare_dyn("work", Signature::new(&[Ty::Ptr, Ty::I64], &[Ty::I64]));
    let sealed = module.define_graph(func, |graph, mut b, x, ret| {
        let ((again, header, carried), zero) = (graph.block(&[Ty::I64; 2]), b.int(Ty::I64, 0));
        mem::replace(&mut b, header).jump(again, [zero, zero]);
        b.jump_if(b.eq(carried[0], b.int(Ty::I64, trips as i64)), ret, [carried[1]]);
        let gain = step(graph, &mut b, [x[0], x[1], carried[0]]);
        let gain =
            if gain.ty() == Ty::I64 { gain } else { b.convert(Op::ZeroExtend, gain, Ty::I64) };
        let next = [b.add(carried[0], b.lit(1)), b.add(carried[1], gain)];
        b.jump(again, next);
    });
    sealed.unwrap();
    handles(&Engine::ALL, &module, module.typed(func).unwrap())
}

fn address(memory: &[AtomicU64]) -> *mut u8 {
    memory.as_ptr().cast_mut().cast()
}

/// Runs `worker` on several threads that start together, and gives the sum of their results.
fn race(worker: &Worker, threads: usize, memory: &[AtomicU64]) -> u64 {
    let ready = AtomicUsize::new(0);
    let run = || {
        let number = ready.fetch_add(1, SeqCst);
        while ready.load(SeqCst) < threads {
            thread::yield_now();
        }
        worker.call(address(memory), number as u64).unwrap()
    };
    thread::scope(|scope| {
        let running = Vec::from_iter((0..threads).map(|_| scope.spawn(run)));
        running.into_iter().map(|it| it.join().unwrap()).fold(0, u64::wrapping_add)
    })
}

fn native(workers: Vec<Worker>) -> impl Iterator<Item = Worker> {
    workers.into_iter().skip(1)
}

#[test]
fn no_addition_is_lost_at_any_width_or_on_the_interpreter() {
    const TRIPS: u64 = 5_003;
    // The counters lie side by side, so a write that is too wide loses a neighbour's update.
    let offset = |ty| if ty == Ty::I64 { 8 } else { width(ty) / 8 };
    for worker in workers(TRIPS, |_, b, [memory, ..]| {
        for ty in INTS {
            let counter = b.as_atomic_dyn(b.byte_offset(memory, offset(ty)), ty);
            let _ = b.atomic_rmw(Op::FetchAdd, counter, b.int(ty, 5), Relaxed);
            let _ = b.atomic_rmw(Op::FetchSub, counter, b.int(ty, 2), AcqRel);
        }
        b.int(Ty::I64, 0)
    }) {
        let (memory, total) = ([0, 0].map(AtomicU64::new), 3 * TRIPS * THREADS as u64);
        race(&worker, THREADS, &memory);
        let narrow = total << 32 | (total & 0xffff) << 16 | (total & 0xff) << 8;
        assert_eq!(memory.map(AtomicU64::into_inner), [narrow, total]);
    }
}

/// Each thread sets and clears a bit of its own, so it knows what that bit of each old value is.
#[test]
fn updates_that_need_a_loop_see_each_old_value_once() {
    for ty in INTS {
        for worker in native(workers(20_000, |_, b, [memory, number, _]| {
            let (atomic, bit) =
                (b.as_atomic_dyn(memory, ty), b.apply(Op::Shl, [b.int(ty, 1), number]));
            let update = |op, operand| b.and(b.atomic_rmw(op, atomic, operand, Relaxed), bit);
            let was_set = update(Op::FetchOr, bit);
            let was_clear = b.xor(update(Op::FetchAnd, b.not(bit)), bit);
            let flips = [update(Op::FetchXor, bit), b.xor(update(Op::FetchXor, bit), bit)];
            // These change nothing, unless they write back a value that is no longer there.
            let _ = update(Op::FetchUMax, b.int(ty, 0));
            let _ = update(Op::FetchSMin, b.int(ty, 127));
            b.or(b.or(was_set, was_clear), b.or(flips[0], flips[1]))
        })) {
            let memory = [AtomicU64::new(0)];
            assert_eq!((race(&worker, THREADS, &memory), memory[0].load(SeqCst)), (0, 0), "{ty}");
        }
    }
}

#[test]
fn a_lock_guards_plain_memory() {
    for by_swap in [false, true] {
        for worker in native(workers(50_000, |graph, b, [memory, ..]| {
            let lock = b.as_atomic_dyn(memory, Ty::Bool);
            let [no, yes] = [false, true].map(|it| b.value(it).into_dyn());
            let was_held = match by_swap {
                true => b.atomic_rmw(Op::AtomicSwap, lock, yes, Acquire),
                false => b.compare_exchange(lock, no, yes, Acquire, Relaxed),
            };
            let (join, after, has_counted) = graph.block(&[Ty::Bool]);
            b.jump_if(was_held.typed().unwrap(), join, [no]);
            let count = b.load_dyn(Ty::I64, memory, 8, MemFlags::new());
            b.store_at(memory, 8, b.add(count, b.lit(1)), MemFlags::new());
            b.atomic_store(lock, no, Release);
            mem::replace(b, after).jump(join, [yes]);
            has_counted[0]
        })) {
            let memory = [0, 0].map(AtomicU64::new);
            let counted = race(&worker, THREADS, &memory);
            assert!(counted > 0);
            assert_eq!(memory.map(AtomicU64::into_inner), [0, counted]);
        }
    }
}

/// In each trip two threads each set a flag and read the other's. Both cannot find it clear.
#[test]
fn a_sequentially_consistent_store_or_fence_is_not_passed_by_a_load() {
    const TRIPS: usize = 50_000;
    let store_then_load = |ordering: Ordering| {
        workers(TRIPS as u64, move |_, b, [memory, number, trip]| {
            let cell = b.byte_offset(memory, b.mul(trip, b.lit(8)));
            let flag = |which| b.as_atomic_dyn(b.byte_offset(cell, which), Ty::I8);
            b.atomic_store(flag(number), b.int(Ty::I8, 1), ordering);
            if ordering == Relaxed {
                b.fence(SeqCst);
            }
            let seen = b.atomic_load(flag(b.xor(number, b.lit(1))), ordering);
            b.atomic_store(flag(b.add(number, b.lit(2))), seen, Relaxed);
            seen
        })
    };
    for worker in [SeqCst, Relaxed].map(store_then_load).into_iter().flat_map(native) {
        let memory = Vec::from_iter((0..TRIPS).map(|_| AtomicU64::new(0)));
        race(&worker, 2, &memory);
        assert_eq!(memory.iter().position(|cell| cell.load(SeqCst) >> 16 == 0), None);
    }
}

#[test]
fn a_loop_sees_a_flag_change_and_then_what_was_written_before_it() {
    for with_fence in [false, true] {
        for worker in workers(1, |graph, b, [memory, ..]| {
            let flag = b.as_atomic_dyn(memory, Ty::I64);
            let before = b.load_dyn(Ty::I64, memory, 8, MemFlags::new());
            b.atomic_store(flag, b.int(Ty::I64, 1), Release);
            let (again, header, _) = graph.block(&[]);
            mem::replace(b, header).jump(again, []);
            b.charge(1u64);
            let state = b.atomic_load(flag, if with_fence { Relaxed } else { Acquire });
            b.jump_if(b.ne(state, b.lit(2)), again, []);
            if with_fence {
                b.fence(Acquire);
            }
            b.sub(b.load_dyn(Ty::I64, memory, 8, MemFlags::new()), before)
        }) {
            let memory = [0, 100].map(AtomicU64::new);
            let gained = thread::scope(|scope| {
                // The fuel ends a loop whose load has been hoisted.
                let waiter =
                    scope.spawn(|| worker.call_with_fuel(&mut (1 << 36), address(&memory), 0));
                while memory[0].load(Acquire) == 0 && !waiter.is_finished() {
                    thread::yield_now();
                }
                memory[1].store(142, Relaxed);
                memory[0].store(2, Release);
                waiter.join().unwrap().map_err(|trap| trap.kind())
            });
            assert_eq!(gained, Ok(42));
        }
    }
}
