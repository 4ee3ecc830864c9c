//! The libraries under test, each driven in the way that suits it best.

pub mod cranelift;
pub mod idom;
pub mod idom_wasm;
pub mod wasi;
pub mod wasmtime;

/// The seconds from a module's bytes to callable code, and from there to the program's end.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    pub compile: f64,
    pub run: f64,
}
