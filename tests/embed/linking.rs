//! Small modules that refer to each other, on either engine.

use idom::{Code, Compiled, Error, Module, define};
use std::sync::Arc;

pub type Engine = fn(&Module) -> Result<Code, Error>;
pub type Unary = Compiled<i64, i64>;

pub const ENGINES: [Engine; 2] = [idom::compile, idom::interpret];

/// `earlier(x) + 1`, in a module of its own.
pub fn after(earlier: &Unary, engine: Engine) -> Result<Unary, Error> {
    let module = Module::new();
    let earlier = module.import_compiled("earlier", earlier);
    let next = define!(module, {
        fn next(x: i64) -> i64 {
            earlier(x) + 1
        }
    })?;
    engine(&module)?.get(next)
}

/// `100 / x`, in code that holds `token` for as long as it lives.
pub fn holding(token: &Arc<()>, engine: Engine) -> Result<Unary, Error> {
    let (module, token) = (Module::new(), token.clone());
    module.import("holder", move || Arc::strong_count(&token));
    let divide = define!(module, {
        fn divide(x: i64) -> i64 {
            100 / x
        }
    })?;
    engine(&module)?.get(divide)
}

/// Each way to choose an engine for a caller and for its callee.
pub fn engine_pairs() -> impl Iterator<Item = (Engine, Engine)> {
    ENGINES.into_iter().flat_map(|a| ENGINES.map(|b| (a, b)))
}
