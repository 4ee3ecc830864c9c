//! A caller that checks all that the Windows x64 convention promises it, and a callee that takes
//! every liberty that it allows. The backend's unit tests and `tests/embed` share these.

use std::arch::naked_asm;

/// The registers that a callee must keep.
#[repr(C)]
#[derive(Clone, Debug, PartialEq)]
struct Kept {
    /// `xmm6` to `xmm15`.
    floats: [[u64; 2]; 10],
    /// `rbx`, `rbp`, `rsi`, `rdi`, and `r12` to `r15`.
    ints: [u64; 8],
}

/// Calls `function` with `kept` in its registers, and writes those back afterwards.
#[unsafe(naked)]
unsafe extern "sysv64" fn call_with(function: *const u8, kept: &mut Kept, args: &[usize; 3]) -> u8 {
    naked_asm!(
        r".irp reg, rbx, rbp, r12, r13, r14, r15, rsi
            push \reg
        .endr
        mov rax, rdi
        mov r10, rsi
        mov rcx, [rdx]
        mov r8, [rdx + 16]
        mov rdx, [rdx + 8]
        .irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movups xmm\n, [r10]
            add r10, 16
        .endr
        .irp reg, rbx, rbp, rsi, rdi, r12, r13, r14, r15
            mov \reg, [r10]
            add r10, 8
        .endr
        sub rsp, 32
        call rax
        add rsp, 32
        pop r10
        .irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movups [r10], xmm\n
            add r10, 16
        .endr
        .irp reg, rbx, rbp, rsi, rdi, r12, r13, r14, r15
            mov [r10], \reg
            add r10, 8
        .endr
        .irp reg, r15, r14, r13, r12, rbp, rbx
            pop \reg
        .endr
        ret"
    )
}

/// Calls `function`, asserts that it kept the registers that it must, and gives `al`.
///
/// # Safety
/// `function` must follow the Windows convention, and be safe to call with `args`.
#[track_caller]
pub unsafe fn call_and_check(function: *const u8, args: [usize; 3]) -> u8 {
    let pattern = |n: usize| 0x0101_0101_0101_0101 * (n as u64 + 1);
    let before = Kept {
        floats: std::array::from_fn(|n| [pattern(2 * n), pattern(2 * n + 1)]),
        ints: std::array::from_fn(|n| pattern(20 + n)),
    };
    let mut after = before.clone();
    // SAFETY: the caller vouches for the function and its arguments.
    let result = unsafe { call_with(function, &mut after, &args) };
    assert_eq!(after, before);
    result
}

/// Overwrites its shadow space and every register that it may. It faults on a misaligned stack.
#[unsafe(naked)]
pub extern "win64" fn overwrite_all() {
    naked_asm!(
        r".irp reg, rax, rcx, rdx, r8, r9, r10, r11
            mov \reg, -1
        .endr
        .irp n, 0, 1, 2, 3, 4, 5
            pcmpeqd xmm\n, xmm\n
        .endr
        movaps [rsp + 8], xmm0
        movaps [rsp + 24], xmm0
        ret"
    )
}

/// The words that `@carry` reads.
pub fn cargo() -> [u64; 32] {
    std::array::from_fn(|n| (n as f64 + 0.5).to_bits())
}

/// The text of `@carry`, which loads `count` floats and as many integers from `%from`, runs
/// `middle`, and only then stores them at `%to`.
pub fn carry(count: usize, middle: &str) -> String {
    let (mut loads, mut stores) = (String::new(), String::new());
    for (n, ty) in ["f64", "i64"].repeat(count).into_iter().enumerate() {
        loads += &format!("%{n}: {ty} = load %from + {}, volatile\n", 8 * n);
        stores += &format!("store %to + {}, %{n}, volatile\n", 8 * n);
    }
    format!(
        "fn @carry(%from: ptr, %to: ptr, %flag: bool) {{\n{loads}{middle}\n{stores}return\n}}\n"
    )
}
