//! Windows' unwind tables. Code runs one instruction at a time, and from each of them the system's
//! unwinder must find the caller in Rust, with its stack pointer and every register that it relies on.

use crate::support::{Outcome, parse, vouched};
use idom::{Compiler, Table};
use std::cell::RefCell;
use std::collections::HashSet;
use std::ptr::{null_mut, with_exposed_provenance};
use windows_sys::Win32::Foundation::EXCEPTION_SINGLE_STEP;
use windows_sys::Win32::System::Diagnostics::Debug::*;

const TRAP_FLAG: u32 = 0x100;
const MOST_FRAMES: usize = 20;

/// What a caller has once its call has returned.
#[derive(Debug, PartialEq)]
struct Caller {
    rip: u64,
    rsp: u64,
    ints: [u64; 8],
    floats: [(u64, i64); 10],
}

impl Caller {
    fn of(at: &CONTEXT) -> Caller {
        // SAFETY: each member of the union is plain numbers.
        let xmm = unsafe { &at.Anonymous.FltSave.XmmRegisters };
        let ints = [at.Rbx, at.Rbp, at.Rsi, at.Rdi, at.R12, at.R13, at.R14, at.R15];
        let floats = std::array::from_fn(|n| (xmm[6 + n].Low, xmm[6 + n].High));
        Caller { rip: at.Rip, rsp: at.Rsp, ints, floats }
    }
}

/// The system's own has this alignment.
#[repr(align(16))]
struct Aligned(CONTEXT);

#[derive(Default)]
struct Trace {
    is_on: bool,
    /// Whether the instruction before was generated, and its stack pointer.
    previous: (bool, u64),
    /// One for each call from Rust that is running.
    callers: Vec<Caller>,
    checked: HashSet<u64>,
    faults: Vec<String>,
}

thread_local!(static TRACE: RefCell<Trace> = RefCell::default());

/// Reads code, a stack or unwind information that the system has just pointed to.
fn read<T>(address: u64) -> T {
    // SAFETY: it is mapped, unless the tables are wrong, and then the test may crash.
    unsafe { with_exposed_provenance::<T>(address as usize).read_unaligned() }
}

fn is_generated(address: u64) -> bool {
    // SAFETY: the call only looks the address up.
    unsafe { RtlPcToFileHeader(with_exposed_provenance(address as usize), &mut null_mut()) }
        .is_null()
}

/// The entry for `address`, and the base of its offsets.
fn entry_at(address: u64) -> Option<(*mut IMAGE_RUNTIME_FUNCTION_ENTRY, u64)> {
    let mut base = 0;
    // SAFETY: the call only looks the address up.
    let entry = unsafe { RtlLookupFunctionEntry(address, &raw mut base, null_mut()) };
    (!entry.is_null()).then_some((entry, base))
}

/// Where the primary entry for `address` starts.
fn primary(address: u64) -> Option<u64> {
    let (entry, base) = entry_at(address)?;
    let [start, _, info] = read::<[u32; 3]>(entry.addr() as u64).map(|it| base + u64::from(it));
    let is_chained = read::<u8>(info) >> 3 & 4 != 0;
    Some(if is_chained { base + u64::from(read::<u32>(info + 4)) } else { start })
}

/// Whether Windows takes the instruction at `rip` for the last of an epilogue. Wine knows fewer of these.
fn ends_epilogue(rip: u64) -> bool {
    let target = match read::<[u8; 3]>(rip) {
        [0xc2 | 0xc3, ..] | [0xff, 0x25, _] => return true,
        [0x48..=0x4f, 0xff, operand] => return operand & 0x38 == 0x20,
        [0xeb, distance, _] => (rip + 2).wrapping_add_signed(distance.cast_signed().into()),
        [0xe9, ..] => (rip + 5).wrapping_add_signed(read::<i32>(rip + 1).into()),
        _ => return false,
    };
    primary(target).is_none_or(|start| Some(start) != primary(rip) || start == target)
}

fn pop_return_address(at: &mut CONTEXT) {
    (at.Rip, at.Rsp) = (read(at.Rsp), at.Rsp + 8);
}

fn unwind(at: &mut CONTEXT) {
    let Some((entry, base)) = entry_at(at.Rip).filter(|_| !ends_epilogue(at.Rip)) else {
        return pop_return_address(at);
    };
    // SAFETY: the context is that of a frame on this stack, and the entry is its own.
    unsafe { RtlVirtualUnwind(0, base, at.Rip, entry, at, &mut null_mut(), &mut 0, null_mut()) };
}

impl Trace {
    fn step(&mut self, at: &CONTEXT) {
        let (is_ours, mut frame) = (is_generated(at.Rip), Aligned(*at));
        let (was_ours, previous_rsp) = std::mem::replace(&mut self.previous, (is_ours, at.Rsp));
        if is_ours && !was_ours && at.Rsp <= previous_rsp {
            let mut caller = *at;
            pop_return_address(&mut caller);
            self.callers.push(Caller::of(&caller));
        }
        self.callers.retain(|caller| caller.rsp > at.Rsp);
        let Some(expected) = self.callers.last() else { return };
        if !(is_ours || was_ours && at.Rsp < previous_rsp) {
            return;
        }
        self.checked.insert(at.Rip);
        for _ in 0..MOST_FRAMES {
            unwind(&mut frame.0);
            if !is_generated(frame.0.Rip) || !(at.Rsp..expected.rsp).contains(&frame.0.Rsp) {
                break;
            }
        }
        let (found, code) = (Caller::of(&frame.0), read::<[u8; 8]>(at.Rip));
        if found != *expected {
            self.faults
                .push(format!("at {:#x} {code:02x?}: {found:x?}, not {expected:x?}", at.Rip));
        }
    }
}

unsafe extern "system" fn on_step(exception: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: the system gives both, for the length of this call.
    let (record, at) =
        unsafe { (&*(*exception).ExceptionRecord, &mut *(*exception).ContextRecord) };
    if record.ExceptionCode != EXCEPTION_SINGLE_STEP {
        return EXCEPTION_CONTINUE_SEARCH;
    }
    // The trace is borrowed only to turn it off.
    TRACE.with(|trace| match trace.try_borrow_mut() {
        Ok(mut trace) if trace.is_on => {
            trace.step(at);
            at.EFlags |= TRAP_FLAG;
        }
        _ => at.EFlags &= !TRAP_FLAG,
    });
    EXCEPTION_CONTINUE_EXECUTION
}

/// Gives the result of `work`, after checking each generated instruction that it runs.
#[track_caller]
fn stepping<T>(work: impl FnOnce() -> T) -> T {
    TRACE.set(Trace { is_on: true, ..Trace::default() });
    // SAFETY: the handler takes each step that the flag causes, and leaves other exceptions alone.
    let (result, trace) = unsafe {
        let handler = AddVectoredExceptionHandler(1, Some(on_step));
        std::arch::asm!("pushfq", "or dword ptr [rsp], {}", "popfq", const TRAP_FLAG);
        let outcome = (work(), TRACE.take());
        RemoveVectoredExceptionHandler(handler);
        outcome
    };
    assert!(trace.faults.is_empty(), "{}", trace.faults[..trace.faults.len().min(5)].join("\n"));
    println!("unwound from {} instructions", trace.checked.len());
    assert!(trace.checked.len() > 40);
    result
}

/// Each kind of frame. `@main` picks one by its first argument.
const FRAMES: &str = "
    import @host(i64) -> i64
    import c @abs(i32) -> i32
    export @callback(i64) -> i64 = @late

    fn @late(%x: i64) -> i64 {
    entry:
        %two: i64 = const 2
        %is_small: bool = slt %x, %two
        branch %is_small, first, second
    first:
        %zero: i64 = const 0
        %is_zero: bool = eq %x, %zero
        branch %is_zero, early, one
    second:
        %is_two: bool = eq %x, %two
        branch %is_two, early, other
    early:
        return %x
    one:
        %a: i64 = call @host(%x)
        jump join(%a)
    other:
        %b: i64 = call @large_leaf(%x)
        jump join(%b)
    join(%c: i64):
        %d: i64 = call @host(%c)
        %sum: i64 = add %d, %x
        return %sum
    }

    fn @large_leaf(%x: i64) -> i64 {
        %room: slice mut i8 = array 20000
        %start: ptr = as_ptr %room
        store %start, %x, volatile
        %same: i64 = load %start, volatile
        %five: i64 = const 5
        %is_five: bool = eq %x, %five
        trap_if %is_five, user(1)
        return %same
    }

    fn @grows(%x: i64) -> i64 {
        %y: i64 = call @host(%x)
        tail_call @leaf_that_grows(%x, %x, %x, %x, %x, %x, %y)
    }

    fn @leaf_that_grows(%0: i64, %1: i64, %2: i64, %3: i64, %4: i64, %5: i64, %6: i64) -> i64 {
        tail_call @shrinks(%0, %1, %2, %3, %4, %5, %6, %0, %1, %2, %6)
    }

    fn @shrinks(%0: i64, %1: i64, %2: i64, %3: i64, %4: i64, %5: i64, %6: i64, %7: i64, %8: i64, %9: i64, %10: i64) -> i64 {
        %y: i64 = call @pops(%0, %1, %2, %3, %4, %5, %10)
        %target: ptr = func_address @late
        tail_call_indirect %target(%y) as (i64) -> i64
    }

    fn @pops(%0: i64, %1: i64, %2: i64, %3: i64, %4: i64, %5: i64, %6: i64) -> i64 {
        %y: i64 = call @host(%6)
        %z: i64 = call @large_leaf(%y)
        return %z
    }

    fn @catches(%x: i64) -> i64 {
        try_call @grows(%x), returned, caught
    returned(%result: i64):
        return %result
    caught(%code: i32, %payload: i64):
        %wide: i64 = zero_extend %code
        return %x
    }

    fn @calls_c(%x: i64) -> i64 {
        %narrow: i32 = narrow %x
        %same: i32 = call @abs(%narrow)
        %y: i64 = zero_extend %same
        %callback: ptr = func_address @callback
        %z: i64 = call_c %callback(%y) as (i64) -> i64
        return %z
    }";

#[test]
fn every_kind_of_frame_unwinds_from_every_instruction() -> Outcome {
    let module = parse(FRAMES);
    module.bind(module.find("host").unwrap(), |x: i64| x)?;
    let code = Compiler::new().check_allocation(true).compile(&module)?;
    for (name, x, expected) in [
        ("late", 0, Some(0)),
        ("late", 1, Some(2)),
        ("late", 3, Some(6)),
        ("large_leaf", 5, None),
        ("grows", 3, Some(6)),
        ("grows", 5, None),
        ("catches", 3, Some(6)),
        ("catches", 5, Some(5)),
        ("calls_c", 3, Some(6)),
    ] {
        let function = vouched::<i64, i64>(&module, &code, name);
        assert_eq!(stepping(|| function.call(x).ok()), expected, "{name}({x})");
    }
    Ok(())
}

#[test]
fn a_loop_in_a_leaf_that_saves_registers_unwinds_from_every_instruction() -> Outcome {
    let module = idom::Module::new();
    let mix = idom::define!(module, {
        fn mix(xs: &[u64], n: u64) -> u64 {
            if n == 0 {
                return 0;
            }
            let (mut a, mut b, mut c, mut d, mut e, mut f, mut g) = (1, 2, 3, 4, 5, 6, n);
            for i in 0..n as usize {
                match xs[i] {
                    0 => a += b * g,
                    1 => b ^= c + a,
                    2 => c += d / g,
                    3 => d += e * c,
                    4 => e += f ^ d,
                    _ => (f, g) = (g + e, f | 1),
                }
            }
            a + b + c + d + e + f + g
        }
    })?;
    let (xs, expected) = ([0, 1, 2, 3, 4, 5], idom::interpret(&module)?.get(mix)?);
    let mix = idom::compile(&module)?.get(mix)?;
    for n in [0, 6, 7] {
        assert_eq!(stepping(|| mix.call(&xs, n).ok()), expected.call(&xs, n).ok());
    }
    Ok(())
}

#[test]
fn a_backtrace_passes_through_a_frameless_function_that_has_an_entry_filled() -> Outcome {
    #[inline(never)]
    fn rust_caller(caller: &idom::Compiled<(usize, i64), i64>) -> i64 {
        std::hint::black_box(caller.call(0, 1).unwrap())
    }
    let table = Table::<i64, i64>::with_fallback(1, |_, _| {
        let trace = std::backtrace::Backtrace::force_capture().to_string();
        assert!(trace.contains("rust_caller"), "{trace}");
        Ok(crate::tables::adding(1, idom::compile).unwrap())
    })?;
    let module = idom::Module::new();
    let table = module.import_table("table", &table);
    let caller = idom::define!(module, {
        fn caller(index: usize, x: i64) -> i64 {
            become table(index, x)
        }
    })?;
    assert_eq!(rust_caller(&idom::compile(&module)?.get(caller)?), 2);
    Ok(())
}
