//! Calls to C and from it.

use crate::support::{Outcome, assert_aborted, is_child, parse, run_as_child, vouched};
use idom::{CSignature, CType, Code, Element, ErrorKind, Func, Module, Ty, define};
use std::ffi::{CStr, c_void};
use std::mem::transmute;

const WORD: CType = CType::Scalar(Ty::I64);

#[test]
fn a_variadic_callee_is_told_how_many_floats_it_has() -> Outcome {
    // Windows' current C library has it only in its headers.
    let snprintf = if cfg!(windows) { "_snprintf" } else { "snprintf" };
    if cfg!(windows) {
        crate::system::load_library("msvcrt.dll".as_ref());
    }
    for (count, wanted) in [(1, "2.5 "), (9, "2.5 3.5 4.5 5.5 6.5 7.5 8.5 9.5 10.5 ")] {
        let each = |item: fn(usize) -> String| (2..count + 2).map(item).collect::<String>();
        // The call of `abs` leaves 0 in `rax`.
        let module = parse(&format!(
            "import c @{snprintf}(ptr, i64, ptr, ...{}) -> i32
            import c @abs(i32) -> i32
            data @format: [i8; 64] = \"{}\"
            fn @print(%out: ptr, %size: i64) -> i32 {{
                %zero: i32 = const 0
                %same: i32 = call @abs(%zero)
                %format: ptr = data_address @format
                {}
                %length: i32 = call @{snprintf}(%out, %size, %format{})
                return %length
            }}",
            ", f64".repeat(count),
            "%.1f ".repeat(count),
            each(|n| format!("%{n}: f64 = const {n}.5\n")),
            each(|n| format!(", %{n}")),
        ));
        let print = vouched::<(*mut u8, usize), i32>(&module, &idom::compile(&module)?, "print");
        let mut out = [0; 64];
        assert_eq!(print.call(out.as_mut_ptr(), out.len())?, wanted.len() as i32);
        assert_eq!(CStr::from_bytes_until_nul(&out)?.to_str()?, wanted);
    }
    Ok(())
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Pair {
    low: i64,
    high: i64,
}

#[test]
#[cfg(all(target_arch = "x86_64", not(windows)))]
fn a_struct_that_does_not_fit_goes_wholly_on_the_stack() -> Outcome {
    // The same call as the hardware sees it: the last argument in `r9`, and then the stack.
    extern "C" fn seen(
        _: i64,
        _: i64,
        _: i64,
        _: i64,
        e: i64,
        r9: i64,
        low: i64,
        high: i64,
    ) -> i64 {
        e * 1000 + r9 * 100 + low * 10 + high
    }
    let module = Module::new();
    let signature =
        CSignature::new(&[WORD, WORD, WORD, WORD, WORD, CType::of::<Pair>()?, WORD], Some(WORD));
    let seen = module.import_c_at("seen", signature, seen as *const c_void);
    let seen = module.typed::<(i64, i64, i64, i64, i64, &Pair, i64), i64>(seen)?;
    // SAFETY: the two signatures put everything in the same places.
    let seen = unsafe { idom::compile(&module)?.get_unchecked(seen)? };
    assert_eq!(seen.call(1, 2, 3, 4, 5, &Pair { low: 7, high: 8 }, 6)?, 5678);
    Ok(())
}

#[test]
fn a_derived_struct_passes_through_an_export() -> Outcome {
    let module = Module::new();
    let swap = define!(module, {
        fn swap(pair: &Pair, by: u8, out: &mut Pair) {
            out.low += pair.high + by as i64;
            out.high = pair.low;
        }
    })?;
    let pair = CType::of::<Pair>()?;
    assert_eq!((CType::of::<u8>()?, CType::of::<i8>()?), (CType::U8, CType::Scalar(Ty::I8)));
    let export = module.export_c("swap", CSignature::new(&[pair, CType::U8], Some(pair)), swap)?;
    let code = idom::compile(&module)?;
    // SAFETY: this is the export's signature, and `code` outlives the call.
    let swap: extern "C" fn(Pair, u8) -> Pair = unsafe { transmute(code.export_address(export)?) };
    assert_eq!(swap(Pair { low: 1, high: 2 }, 200), Pair { low: 202, high: 1 });
    Ok(())
}

/// Apple's compilers may rely on this, which other conventions leave open.
#[test]
fn an_export_extends_a_narrow_result_to_32_bits() -> Outcome {
    let module = parse(
        "export @signed(i32) -> i8 = @low
        export @unsigned(i32) -> u8 = @low
        fn @low(%x: i32) -> i8 {
            %low: i8 = narrow %x
            return %low
        }",
    );
    let code = idom::compile(&module)?;
    for (name, expected) in [("signed", -128), ("unsigned", 128)] {
        let address = code.export_address(module.find(name).unwrap())?;
        // SAFETY: the result is read from the same register, and `code` outlives the call.
        let export: extern "C" fn(i32) -> i32 = unsafe { transmute(address) };
        assert_eq!(export(0x1234_5680), expected);
    }
    Ok(())
}

#[test]
fn qsort_calls_back() -> Outcome {
    let module = Module::new();
    let descending = define!(module, {
        fn descending(a: *const i32, b: *const i32) -> i32 {
            unsafe { *b - *a }
        }
    })?;
    let signature = CSignature::new(&[CType::Scalar(Ty::Ptr); 2], Some(CType::of::<i32>()?));
    let export = module.export_c("compare", signature, descending)?;
    let (code, mut numbers) = (idom::compile(&module)?, [3, 1, 4, 1, 5, 9, 2, 6]);
    type Compare = unsafe extern "C" fn(*const c_void, *const c_void) -> i32;
    // SAFETY: the export has that signature, and gets the addresses of `i32`s.
    unsafe {
        let compare = transmute::<*const c_void, Compare>(code.export_address(export)?);
        libc::qsort(numbers.as_mut_ptr().cast(), numbers.len(), 4, Some(compare));
    }
    assert_eq!(numbers, [9, 6, 5, 4, 3, 2, 1, 1]);
    Ok(())
}

#[test]
fn a_typed_import_takes_its_signature_from_the_pointer() -> Outcome {
    extern "C" fn mix(a: u8, b: i16, c: f32) -> f64 {
        f64::from(a) + f64::from(b) * f64::from(c)
    }
    let module = Module::new();
    let mix = module.import_c_fn("mix", mix as unsafe extern "C" fn(u8, i16, f32) -> f64);
    assert!(module.to_string().contains("import c @mix(u8, i16, f32) -> f64"));
    let code = idom::compile(&module)?;
    assert_eq!(code.get(mix).unwrap_err().kind(), ErrorKind::NeedsUnsafe);
    // SAFETY: `mix` takes any arguments.
    assert_eq!(unsafe { code.get_unchecked(mix)? }.call(200, -2, 0.25)?, 199.5);
    Ok(())
}

#[test]
fn a_symbol_that_the_process_lacks_is_an_error() {
    for name in ["idom_has_no_such_symbol", "abs\0", ""] {
        let module = Module::new();
        module.import_c(name, CSignature::new(&[], None));
        let error = idom::compile(&module).unwrap_err();
        assert!(error.message().starts_with("this process has no C function"), "{error}");
    }
}

#[test]
fn wrong_exports_are_refused() -> Outcome {
    let (module, unary) = (Module::new(), CSignature::new(&[WORD], Some(WORD)));
    let f = module.declare::<i64, i64>("f");
    let refusal = |signature, func: Func| module.export_c("e", signature, func).unwrap_err().kind();
    let export = module.export_c("e", unary.clone(), f)?;
    assert_eq!(refusal(CSignature::new(&[], None), f.into_dyn()), ErrorKind::TypeMismatch);
    assert_eq!(
        refusal(CSignature::variadic(&[WORD], &[], Some(WORD)), f.into_dyn()),
        ErrorKind::BadSignature
    );
    assert_eq!(refusal(unary.clone(), export), ErrorKind::Unsupported);
    assert_eq!(
        refusal(unary, Module::new().declare::<i64, i64>("g").into_dyn()),
        ErrorKind::ForeignHandle
    );
    assert_eq!(idom::compile(&module).unwrap_err().kind(), ErrorKind::Undefined);

    define!(module, f, |x: i64| -> i64 { x + 1 })?;
    let (native, interpreted) = (idom::compile(&module)?, idom::interpret(&module)?);
    assert_eq!(native.export_address(f.into_dyn()).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(interpreted.export_address(export).unwrap_err().kind(), ErrorKind::Unsupported);
    for code in [native, interpreted] {
        assert_eq!(code.get(module.typed::<i64, i64>(export)?)?.call(1)?, 2);
    }
    Ok(())
}

/// In a child process, has C call what `make` gives with 0. That must abort with `message`.
fn aborts_under_c(message: &str, make: fn(&Module) -> Func<i64, i64>) -> Outcome {
    if !is_child() {
        assert_aborted(&run_as_child(&[]), message);
        return Ok(());
    }
    let module = Module::new();
    let export = module.export_c("e", CSignature::new(&[WORD], Some(WORD)), make(&module))?;
    let code: Code = idom::compile(&module)?;
    // SAFETY: this is the export's signature, and `code` outlives the call.
    let export: extern "C" fn(i64) -> i64 = unsafe { transmute(code.export_address(export)?) };
    export(0);
    Ok(())
}

#[test]
fn a_trap_under_c_aborts_with_its_location() -> Outcome {
    aborts_under_c(concat!("division by zero, in `invert` at ", file!()), |module| {
        define!(module, {
            fn invert(x: i64) -> i64 {
                1 / x
            }
        })
        .unwrap()
    })
}

#[test]
fn endless_recursion_under_c_aborts() -> Outcome {
    aborts_under_c("stack overflow", |module| {
        define!(module, {
            fn dive(x: i64) -> i64 {
                1 / dive(x + 1)
            }
        })
        .unwrap()
    })
}

#[test]
fn a_panic_under_c_aborts() -> Outcome {
    aborts_under_c("an imported function panicked", |module| {
        module.import("fail", |x: i64| -> i64 { panic!("given {x}") })
    })
}
