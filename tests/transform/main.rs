//! The transform stage: loops and control flow keep their meaning, and remarks say what was done.

#[allow(dead_code, reason = "only the count of bytes is needed here")]
#[path = "../builder/allocator.rs"]
mod allocator;
#[path = "../generate/mod.rs"]
mod generate;

mod cases;
mod chains;
mod enums;
mod growth;
mod random;
mod remarks;
mod soak;

use generate::engines::Engine;
use idom::{Compiled, Func, Module, Remark, RemarkKind};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// `func` on the interpreter, as it is and transformed, and in native code.
fn engines<P, R>(module: &Module, func: Func<P, R>) -> Vec<Compiled<P, R>> {
    let all = Engine::ALL.into_iter().chain(Engine::TRANSFORMED);
    all.map(|engine| engine.load(module).get(func).unwrap()).collect()
}

/// They are for the baseline CPU, so that they are the same on every machine.
fn remarks_on(module: &Module) -> Vec<Remark> {
    Engine::BaselineCpu.compiler().remarks(module).unwrap()
}

/// Checks that a test reaches the transform that it is about.
#[track_caller]
fn assert_gets(module: &Module, kind: RemarkKind) {
    let remarks = remarks_on(module);
    assert!(remarks.iter().any(|remark| remark.kind() == kind), "no {kind:?} in {remarks:#?}");
}
