//! What the manual promises on a host that has no native code. `.ci/hosts` runs it as WebAssembly.

use idom::{CSignature, Compiled, Compiler, ErrorKind, Module, TrapKind};
use std::sync::{Arc, OnceLock};

/// Panics unless all of it holds.
// SAFETY: nothing else in the program has this name.
#[unsafe(no_mangle)]
pub extern "C" fn check_this_host() {
    let error = idom::jit!(|x: i64| x + 1).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.message().starts_with("native code needs Linux or macOS"));

    let module = Module::new();
    let (sum, nothing) = idom::define!(module, {
        fn sum(xs: &[i64], len: usize) -> i64 {
            let mut sum = 0;
            for i in 0..len {
                sum += xs[i] * [1, 10, 100][i];
            }
            sum
        }
        fn nothing() {}
    })
    .unwrap();
    let sum = idom::interpret(&module).unwrap().get(sum).unwrap();
    assert_eq!(sum.call(&[1, 2, 3], 3).unwrap(), 321);
    assert_eq!(sum.call(&[1, 2], 3).unwrap_err().kind(), TrapKind::OutOfBounds);

    assert_eq!(<usize as idom::Element>::layout().is_ok(), usize::BITS == 64);

    let module = Module::parse(&module.to_string(), "printed").unwrap();
    module.export_c("run", CSignature::new(&[], None), module.func(nothing.id()).unwrap()).unwrap();
    assert!(Compiler::new().object(&module).unwrap().starts_with(b"\x7fELF"));
    assert!(Compiler::new().disassemble(&module).unwrap().contains("imul"));
    assert!(Compiler::new().explain(&module).unwrap().contains("imul"));

    let (module, cell) = (Module::new(), Arc::new(OnceLock::<Compiled<(), ()>>::new()));
    let seen = cell.clone();
    let again = module.import("again", move || seen.get().unwrap().call());
    let again = cell.get_or_init(|| idom::interpret(&module).unwrap().get(again).unwrap());
    assert_eq!(again.call().unwrap_err().kind(), TrapKind::StackOverflow);
}
