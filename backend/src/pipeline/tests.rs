use super::{Pipeline, Settings, within_limit};
use crate::Compiler;
pub(super) use crate::repr::Forms;
use crate::repr::{Class, Image, Lir, Op, RegSet, Roles, Value};
use crate::target::{Host, Target};
use idom_builder::engine::{FuncKind, Program, snapshot};
use idom_builder::{ErrorKind, Module};
use std::sync::Arc;

impl<T: Target> Pipeline<T> {
    /// Compiles the functions and exports of some IR text, with notes. The tables keep the last.
    pub(crate) fn compile_text(
        &mut self,
        text: &str,
        settings: &Settings<T>,
    ) -> (Arc<Program>, Image) {
        let module = Module::parse(text, "test.idom").unwrap_or_else(|error| panic!("{error}"));
        if let Some(import) = module.find("table") {
            let signature = module.signature(import).unwrap();
            let entries =
                idom_builder::Signature::new(&signature.params()[1..], signature.results());
            module
                .bind_table(import, &idom_builder::Table::new_dyn(1000, entries).unwrap())
                .unwrap();
        }
        if let Some(import) = module.find("collect") {
            module.bind(import, idom_builder::WithRoots(|_: idom_builder::Roots<'_>| {})).unwrap();
        }
        let (program, mut image) =
            (snapshot(&module), Image { notes: Some(Vec::new()), ..Image::default() });
        for (func, decl) in program.funcs() {
            if matches!(decl.kind, FuncKind::Defined(_) | FuncKind::Export { .. }) {
                self.compile(&program, func, settings, &mut image)
                    .unwrap_or_else(|error| panic!("{error}"));
            }
        }
        (program, image)
    }
}

/// A merge, a loop of several blocks, a call that values outlive, and a switch. Each block that a
/// test damages has an operation of its own to be found by.
const SAMPLE: &str = "idom 1
    import c @other(i64, i64) -> i64
    fn @sample(%p: ptr, %n: i64, %d: i64, %x: f64) -> (i64, f64) {
    entry:
        %less: bool = slt %n, %d
        branch %less, left, right
    left:
        %product: i64 = mul %n, %d
        jump merge(%product)
    right:
        %quotient: i64 = udiv %n, %d
        jump merge(%quotient)
    merge(%start: i64):
        jump loop(%start, %x)
    loop(%i: i64, %sum: f64):
        %bigger: f64 = fadd %sum, %x
        %more: bool = sgt %i, %n
        branch %more, body, after
    body:
        %next: i64 = sub %i, %d
        store %p, %next
        jump loop(%next, %bigger)
    after:
        %key: i64 = call @other(%i, %n)
        %mixed: i64 = xor %key, %d
        switch %mixed, done(%n), [1] => done(%i), [2] => done(%d)
    done(%result: i64):
        %root: f64 = sqrt %bigger
        return %result, %root
    }";

/// A function that has been through every stage, for tests to damage. Few registers make it spill.
pub(super) fn sample() -> Forms {
    let mut pipeline = Pipeline::<Host>::default();
    pipeline.compile_text(SAMPLE, &Compiler::new().few_registers(true).checked_settings());
    pipeline.forms
}

/// The first node of `op`.
pub(super) fn find(lir: &Lir, op: Op) -> Value {
    lir.nodes.ids().find(|&value| lir[value].op == op).unwrap_or_else(|| panic!("no {op:?}"))
}

/// Few real instructions have such roles, and those clobber only one register.
#[test]
fn an_instruction_may_have_clobbers_without_a_fixed_input() {
    let Settings { features, registers, conventions, .. } =
        Compiler::new().few_registers(true).checked_settings::<Host>();
    let callee_saved = conventions.own.callee_saved;
    let unsaved = Class::ALL.map(|class| registers.allowed[class] - callee_saved);
    for reg in unsaved.into_iter().flat_map(RegSet::iter) {
        let Pipeline { mut selector, mut allocator, .. } = Pipeline::<Host>::default();
        let mut forms = sample();
        selector.run(features, &mut forms, &mut allocator.liveness);
        for inst in &mut forms.machine.insts {
            if inst.roles.clobbers.is_empty() && !inst.transfer.is_some() {
                let roles = Roles { clobbers: RegSet::of(&[reg]), ..*inst.roles };
                inst.roles = Box::leak(Box::new(roles));
            }
        }
        allocator.run(registers, callee_saved, &mut forms);
        assert_eq!(super::allocate::check(&forms, &registers), Ok(()), "{reg:?}");
    }
}

#[test]
fn an_image_may_have_exactly_one_gibibyte_of_code() {
    // Zeroed memory that is never touched takes only address space.
    let mut image = Image { code: vec![0; (1 << 30) + 1], ..Image::default() };
    let error = within_limit(&image).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("at most 1 GiB"), "{error}");
    image.code.truncate(1 << 30);
    within_limit(&image).unwrap();
}
