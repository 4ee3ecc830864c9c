//! The entry, the trap exit and the calls of the run-time library, under the Windows convention.

#[path = "../../../../../tests/win64/mod.rs"]
mod win64;

use crate::Compiler;
use crate::pipeline::Pipeline;
use crate::pipeline::emit::Assembler;
use crate::repr::{Routine, SiteKind, Symbol, site_at};
use crate::target::x64::X64;
use crate::target::x64::conventions::WINDOWS;
use crate::target::{Jumps, Target};
use idom_builder::TrapKind;
use std::arch::naked_asm;
use win64::{call_and_check, cargo, carry, overwrite_all};

/// Notes the stub's return address in the context's last word, and then overwrites all that a callee may.
#[unsafe(naked)]
unsafe extern "win64" fn raise(context: *mut u64, return_address: *const u64) {
    naked_asm!(
        "mov rax, [rdx]",
        "mov [rcx + 56], rax",
        "sub rsp, 40",
        "call {}",
        "add rsp, 40",
        "xor eax, eax",
        "ret",
        sym overwrite_all
    )
}

/// Copies forwards, and then overwrites all that a callee may.
#[unsafe(naked)]
unsafe extern "win64" fn memmove(to: *mut u8, from: *const u8, bytes: usize) {
    naked_asm!(
        "xchg rdi, rcx
        xchg rsi, rdx
        xchg rcx, r8
        rep movsb
        mov rdi, r8
        mov rsi, rdx
        jmp {}",
        sym overwrite_all
    )
}

/// Fills, and then overwrites all that a callee may.
#[unsafe(naked)]
unsafe extern "win64" fn memset(to: *mut u8, byte: i32, bytes: usize) {
    naked_asm!(
        "xchg rdi, rcx
        xchg rcx, r8
        mov eax, edx
        rep stosb
        mov rdi, r8
        jmp {}",
        sym overwrite_all
    )
}

/// Runs `@carry` from a caller that checks its registers, and gives what it stored or its trap.
fn run(items: &str, few_registers: bool, flag: bool) -> Result<[u64; 32], TrapKind> {
    let mut settings = Compiler::new().few_registers(few_registers).checked_settings::<X64>();
    (settings.conventions.runtime, settings.conventions.c) = (&WINDOWS, &WINDOWS);
    let (program, mut image) =
        Pipeline::default().compile_text(&format!("idom 1\n{items}"), &settings);
    let (conventions, asm) = (&settings.conventions, &mut Assembler::<X64>::default());
    let signature = &program.func(image.funcs[0].func).signature;
    let entry = asm.routine(Routine::Runtime("entry"), &mut image, |asm| {
        X64::entry(asm, signature, conventions)
    });
    let exit = asm.routine(Routine::TRAP, &mut image, |asm| X64::trap_exit(asm, conventions));
    let word = image.align(X64::FILLER);
    for routine in [memmove as *const (), memset as *const (), raise as *const ()] {
        image.code.extend(routine.expose_provenance().to_le_bytes());
    }
    for reference in &image.references {
        let target = match reference.symbol {
            Symbol::TrapExit => exit,
            Symbol::Memmove => word,
            Symbol::Memset => word + 8,
            Symbol::Raise => word + 16,
            other => panic!("{other:?} is not linked"),
        };
        X64::resolve(&mut image.code, reference.offset, target);
    }
    let memory =
        crate::jit::heap::CodeMemory::new(&mut image, &|_, _, _| {}, Default::default()).unwrap();

    let (from, mut to, mut context) = (cargo(), [0; 32], [0; 8]);
    let address = |words: *const u64| words.expose_provenance();
    let mut words = [address(from.as_ptr()) as u64, address(to.as_mut_ptr()) as u64, flag.into()];
    let code = memory.as_ptr().expose_provenance();
    let args = [address(context.as_mut_ptr()), address(words.as_mut_ptr()), code];
    // SAFETY: the entry is for the first function, which touches at most 32 words of each array. The
    // context has room for every field, and sets no limit on the stack.
    if unsafe { call_and_check(memory.as_ptr().add(entry as usize), args) } == 0 {
        return Ok(to);
    }
    let offset = context[7] - code as u64;
    match site_at(&image.sites, offset as u32).map(|site| site.kind) {
        Some(SiteKind::Trap(kind)) => Err(kind),
        other => panic!("the trap came from {other:?}"),
    }
}

#[test]
fn the_entry_keeps_its_callers_registers_whether_the_code_returns_or_traps() {
    let items = carry(16, "trap_if %flag, user(7)");
    for few_registers in [false, true] {
        assert_eq!(run(&items, few_registers, false), Ok(cargo()));
        assert_eq!(run(&items, few_registers, true), Err(TrapKind::User(7)));
    }
}

/// Checks that values outlive `middle`, which must copy the last word of `%from` to that of `%to`.
fn carry_across(middle: &str) {
    for (count, few_registers) in [0, 1, 2, 5, 15].into_iter().flat_map(|n| [(n, false), (n, true)])
    {
        let to = run(&carry(count, middle), few_registers, true).unwrap();
        assert_eq!((&to[..2 * count], to[31]), (&cargo()[..2 * count], cargo()[31]));
    }
}

#[test]
fn a_function_whose_only_call_is_memmove_leaves_it_shadow_space() {
    carry_across(
        "%last: i64 = const 248
        %source: ptr = byte_offset %from, %last
        %target: ptr = byte_offset %to, %last
        %one: i64 = zero_extend %flag
        %eight: i64 = const 8
        %bytes: i64 = mul %one, %eight
        copy %target, %source, %bytes",
    );
}

#[test]
fn the_memmove_that_copies_a_struct_argument_has_shadow_space_below_the_copy() {
    extern "win64" fn note(copy: &[u64; 9], to: *mut u64) {
        // SAFETY: `to` is the address of 32 words.
        unsafe { to.add(31).write(copy.iter().fold(0, |all, word| all | word)) }
    }
    carry_across(&format!(
        "%array: slice mut {{i64, [i64; 8]}} = array 1
        %zero: i64 = const 0
        %struct: ref mut {{i64, [i64; 8]}} = element %array, %zero
        %field: ref mut i64 = field %struct, 0
        %last: i64 = load %from + 248
        write %field, %last
        %shared: ref {{i64, [i64; 8]}} = as_shared %struct
        %note: ptr = const {}
        call_c %note(%shared, %to) as (struct {{i64, [i64; 8]}}, ptr)",
        (note as *const ()).expose_provenance()
    ));
}
