//! The Windows x64 convention, against `extern "win64"` functions in both directions.

use crate::support::{Outcome, parse, vouched};
use crate::win64::{call_and_check, cargo, carry, overwrite_all};
use idom::{Code, Compiler, Module};
use std::mem::transmute_copy;

/// A module, compiled under the Windows convention.
struct Windows(Module, Code);

impl Windows {
    /// With all the registers, and with few.
    fn both(items: &str) -> [Windows; 2] {
        [false, true].map(|few| {
            let compiler =
                Compiler::new().c_convention(idom::Triple::X64Windows).check_allocation(true);
            let module = parse(items);
            let code = compiler.few_registers(few).compile(&module).unwrap();
            Windows(module, code)
        })
    }

    /// The export `@way_in`.
    ///
    /// # Safety
    /// `F` must be a pointer that fits its signature.
    unsafe fn way_in<F>(&self) -> F {
        let address = self.1.export_address(self.0.find("way_in").unwrap()).unwrap();
        // SAFETY: the caller vouches for the type.
        unsafe { transmute_copy(&address) }
    }

    /// Calls `@test`, which reads `from` and writes `to`.
    fn test<A, B>(&self, from: &A, to: &mut B) -> Outcome {
        let test = vouched::<(*const u8, *mut u8), ()>(&self.0, &self.1, "test");
        Ok(test.call(std::ptr::from_ref(from).cast(), std::ptr::from_mut(to).cast())?)
    }
}

/// Defines `%callee`.
fn callee(function: *const ()) -> String {
    format!("%callee: ptr = const {}", function.expose_provenance())
}

/// The layout of a struct of `size` bytes.
fn bytes(size: usize) -> String {
    format!("{{[i8; {size}]}}")
}

/// Defines `%NAME`, a new struct of `size` bytes, with `%NAME.shared`, `%NAME.ptr` and `%NAME.size`.
fn room(name: &str, size: usize) -> String {
    let layout = bytes(size);
    format!(
        "%{name}.array: slice mut {layout} = array 1
        %{name}.zero: i64 = const 0
        %{name}.size: i64 = const {size}
        %{name}: ref mut {layout} = element %{name}.array, %{name}.zero
        %{name}.shared: ref {layout} = as_shared %{name}
        %{name}.ptr: ptr = as_ptr %{name}"
    )
}

/// Has values live across `middle`, in a call from a caller that checks its own registers.
fn carry_across(middle: &str) {
    for count in [0, 1, 2, 5, 16] {
        let items = carry(count, middle) + "export @way_in(ptr, ptr, bool) = @carry";
        for code in Windows::both(&items) {
            let (from, mut to) = (cargo(), [0u64; 32]);
            let args = [from.as_ptr().expose_provenance(), to.as_mut_ptr().expose_provenance(), 0];
            // SAFETY: the export takes these arguments, and touches at most 32 words of each.
            unsafe { call_and_check(code.way_in(), args) };
            assert_eq!(to[..2 * count], from[..2 * count]);
        }
    }
}

#[test]
fn an_export_keeps_rsi_rdi_and_both_halves_of_xmm6_to_xmm15() {
    carry_across("");
}

#[test]
fn a_callee_may_overwrite_its_shadow_space_and_the_volatile_registers() {
    carry_across(&format!("{}\ncall_c %callee() as ()", callee(overwrite_all as _)));
}

#[test]
fn values_outlive_the_memmove_that_copies_a_large_argument() {
    carry_across(&format!(
        "{}\n{}\ncall_c %callee(%big.shared) as (struct {})",
        callee(overwrite_all as _),
        room("big", 200),
        bytes(200)
    ));
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Bytes<const N: usize>([u8; N]);

impl<const N: usize> Bytes<N> {
    fn counting_from(first: u8) -> Self {
        Bytes(std::array::from_fn(|n| first.wrapping_add(n as u8)))
    }
}

/// Runs `check` at every size that has a rule, or is next to one.
macro_rules! at_every_size {
    ($check:ident) => {
        at_every_size!($check, 1 2 3 4 5 6 7 8 9 16 17 64 65 200)
    };
    ($check:ident, $($size:literal)*) => {{
        $($check::<$size>()?;)*
        Ok(())
    }};
}

#[test]
fn structs_go_to_c_as_the_first_and_the_fifth_argument() -> Outcome {
    type Seen<const N: usize> = Option<(Bytes<N>, i64, f64, Bytes<N>)>;
    extern "win64" fn note<const N: usize>(
        a: Bytes<N>,
        b: i64,
        c: f64,
        seen: &mut Seen<N>,
        e: Bytes<N>,
    ) {
        *seen = Some((a, b, c, e));
    }
    fn check<const N: usize>() -> Outcome {
        let (callee, layout, a, e) = (callee(note::<N> as _), bytes(N), room("a", N), room("e", N));
        for code in Windows::both(&format!(
            "fn @test(%from: ptr, %to: ptr) {{
                {callee}\n{a}\n{e}
                %second: ptr = byte_offset %from, %a.size
                copy %a.ptr, %from, %a.size
                copy %e.ptr, %second, %e.size
                %b: i64 = const -2
                %c: f64 = const 3.5
                call_c %callee(%a.shared, %b, %c, %to,
                    %e.shared) as (struct {layout}, i64, f64, ptr, struct {layout})
                return
            }}"
        )) {
            let (sent, mut seen) = ([0x81, 0x11].map(Bytes::<N>::counting_from), Seen::None);
            code.test(&sent, &mut seen)?;
            assert_eq!(seen, Some((sent[0], -2, 3.5, sent[1])));
        }
        Ok(())
    }
    at_every_size!(check)
}

#[test]
fn structs_come_from_c_as_the_first_and_the_fifth_argument() -> Outcome {
    type Export<T> = extern "win64" fn(T, i64, f64, &mut [T; 2], T) -> f64;
    fn check<const N: usize>() -> Outcome {
        let layout = bytes(N);
        for code in Windows::both(&format!(
            "export @way_in(struct {layout}, i64, f64, ptr, struct {layout}) -> f64 = @note
            fn @note(%a: ref {layout}, %b: i64, %c: f64, %to: ptr, %e: ref {layout}) -> f64 {{
                %size: i64 = const {N}
                %a.ptr: ptr = as_ptr %a
                %e.ptr: ptr = as_ptr %e
                %second: ptr = byte_offset %to, %size
                copy %to, %a.ptr, %size
                copy %second, %e.ptr, %size
                %float: f64 = signed_to_float %b
                %sum: f64 = fadd %float, %c
                return %sum
            }}"
        )) {
            let sent = [0x81, 0x11].map(Bytes::counting_from);
            let mut seen = [Bytes([0; N]); 2];
            // SAFETY: that is the export's signature.
            let note: Export<Bytes<N>> = unsafe { code.way_in() };
            assert_eq!((note(sent[0], -2, 3.5, &mut seen, sent[1]), seen), (1.5, sent));
        }
        Ok(())
    }
    at_every_size!(check)
}

#[test]
fn a_callee_changes_only_its_own_aligned_copy_of_a_struct() -> Outcome {
    #[repr(C)]
    struct Seen<const N: usize> {
        original: Bytes<N>,
        copies: Vec<(usize, Bytes<N>)>,
    }
    // The call as the hardware sees it, with an address for each struct.
    extern "win64" fn change<const N: usize>(
        a: &mut Bytes<N>,
        seen: &mut Seen<N>,
        _: i64,
        _: i64,
        e: &mut Bytes<N>,
    ) {
        for copy in [a, e] {
            seen.copies.push((std::ptr::from_mut(copy).addr() % 16, *copy));
            copy.0.fill(0);
        }
    }
    fn check<const N: usize>() -> Outcome {
        let (callee, layout, a) = (callee(change::<N> as _), bytes(N), room("a", N));
        let call = format!(
            "call_c %callee(%a.shared, %to, %a.zero, %a.zero,
                %a.shared) as (struct {layout}, ptr, i64, i64, struct {layout})"
        );
        for code in Windows::both(&format!(
            "fn @test(%from: ptr, %to: ptr) {{
                {callee}\n{a}
                copy %a.ptr, %from, %a.size
                {call}\n{call}
                copy %to, %a.ptr, %a.size
                return
            }}"
        )) {
            let sent = Bytes::<N>::counting_from(1);
            let mut seen = Seen { original: Bytes([0; N]), copies: Vec::new() };
            code.test(&sent, &mut seen)?;
            assert_eq!((seen.original, seen.copies), (sent, vec![(0, sent); 4]));
        }
        Ok(())
    }
    at_every_size!(check, 3 9 16 64 65 5000)
}

#[test]
fn struct_results_come_from_c() -> Outcome {
    // Behind the address of a result, the fourth argument is on the stack.
    extern "win64" fn make<const N: usize>(a: u8, b: f64, c: u8, d: f32) -> Bytes<N> {
        Bytes::counting_from(a + b as u8 + c + d as u8)
    }
    fn check<const N: usize>() -> Outcome {
        let (callee, layout, out) = (callee(make::<N> as _), bytes(N), room("out", N));
        for code in Windows::both(&format!(
            "fn @test(%from: ptr, %to: ptr) {{
                {callee}\n{out}
                %a: i8 = load %from
                %b: f64 = const 2
                %c: i8 = const 4
                %d: f32 = const 8
                call_c %callee(%a, %b, %c, %d, %out) as (u8, f64, u8, f32) -> struct {layout}
                copy %to, %out.ptr, %out.size
                return
            }}"
        )) {
            let mut seen = Bytes([0; N]);
            code.test(&129u8, &mut seen)?;
            assert_eq!(seen, Bytes::counting_from(143));
        }
        Ok(())
    }
    at_every_size!(check)
}

#[test]
fn struct_results_go_to_c() -> Outcome {
    fn check<const N: usize>() -> Outcome {
        let layout = bytes(N);
        for code in Windows::both(&format!(
            "export @way_in(f64, i64, f32, ptr) -> struct {layout} = @make
            fn @make(%a: f64, %size: i64, %c: f32, %from: ptr, %out: ref mut {layout}) {{
                %to: ptr = as_ptr %out
                copy %to, %from, %size
                return
            }}"
        )) {
            let (sent, mut room) = (Bytes::<N>::counting_from(0x81), Bytes([0; N]));
            // SAFETY: that is the export's signature.
            let make: extern "win64" fn(f64, usize, f32, &Bytes<N>) -> Bytes<N> =
                unsafe { code.way_in() };
            assert_eq!(make(1.0, N, 2.0, &sent), sent);
            if !matches!(N, 1 | 2 | 4 | 8) {
                // SAFETY: that is the same signature, with the address of the result spelled out.
                let make: extern "win64" fn(*mut u8, f64, usize, f32, &Bytes<N>) -> *mut u8 =
                    unsafe { code.way_in() };
                let address = room.0.as_mut_ptr();
                assert_eq!((make(address, 1.0, N, 2.0, &sent), room), (address, sent));
            }
        }
        Ok(())
    }
    at_every_size!(check)
}

#[test]
fn a_variadic_float_is_in_both_registers_of_its_position() -> Outcome {
    extern "win64" fn from_ints(seen: &mut [f64; 4], rdx: u64, r8: u64, r9: u64, stack: u64) {
        *seen = [rdx, r8, r9, stack].map(f64::from_bits);
    }
    extern "win64" fn from_floats(
        seen: &mut [f64; 4],
        xmm1: f64,
        xmm2: f64,
        xmm3: f64,
        stack: f64,
    ) {
        *seen = [xmm1, xmm2, xmm3, stack];
    }
    for callee in [from_ints as _, from_floats as _].map(callee) {
        for code in Windows::both(&format!(
            "fn @test(%from: ptr, %to: ptr) {{
                {callee}
                %a: f64 = load %from
                %b: f32 = const -1.5
                %c: f64 = const 1e100
                %d: f32 = demote %a
                call_c %callee(%to, %a, %b, %c, %d) as (ptr, ..., f64, f32, f64, f32)
                return
            }}"
        )) {
            let mut seen = [0.0; 4];
            code.test(&6.25, &mut seen)?;
            assert_eq!(seen, [6.25, -1.5, 1e100, 6.25]);
        }
    }
    Ok(())
}
