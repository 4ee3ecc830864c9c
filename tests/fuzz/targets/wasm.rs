//! Random WebAssembly modules do the same under `idom-wasm` and under `wasmi`.

#![no_main]

#[path = "../../../examples/idom-wasm/tests/wasm/smith.rs"]
mod smith;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An error means only that the bytes describe no module.
    let _ = smith::compare(&mut arbitrary::Unstructured::new(bytes));
});
