//! An engine for WebAssembly 2.0, wide arithmetic and multiple memories, on idom's public API.
//!
//! ```
//! use idom_wasm::{Store, Val};
//!
//! let bytes = idom_wasm::assemble(
//!     r#"(func (export "double") (param i32) (result i32) (i32.shl (local.get 0) (i32.const 1)))"#,
//! )?;
//! let mut store = Store::new(idom::Compiler::new());
//! let instance = store.instantiate(&bytes, |_| None)?;
//! assert_eq!(store.call(instance.func("double")?, &[Val::I32(21)])?, [Val::I32(42)]);
//! # Ok::<(), idom_wasm::Error>(())
//! ```
//!
//! A module is decoded, linked, and only then translated. So each instance is one [`idom::Module`],
//! in which the addresses of its memories, tables and globals are constants.

mod decode;
mod engine;
mod error;
mod link;
mod runtime;
pub mod script;
mod store;
mod text;
mod translate;
mod value;
mod wasi;

pub use engine::Engine;
pub use error::Error;
pub use link::{Extern, HostFunc, Import};
pub use store::{Instance, Store, Unstarted};
pub use text::assemble;
pub use value::{Func, Global, Memory, Table, Val};
pub use wasi::Wasi;
pub use wasmparser::{FuncType, ValType};
