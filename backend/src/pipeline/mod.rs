//! The stages that turn one function into machine code, and the tables that they reuse.
//!
//! None of them knows the target. What they need from it is the trait `Target`.

mod abi;
mod allocate;
mod analyse;
mod dump;
pub(crate) mod emit;
mod layout;
mod optimise;
pub(crate) mod select;
mod verify;

use crate::repr::*;
use crate::target::Target;
use idom_builder::engine::{FuncDecl, FuncKind, Program, Report};
use idom_builder::ir::FuncId;
use idom_builder::transform::{self, Transformer};
use idom_builder::{Error, ErrorKind};

#[derive(Debug)]
pub(crate) struct Settings<T: Target> {
    pub features: T::Features,
    pub registers: Registers,
    pub conventions: Conventions,
    pub check_allocation: bool,
    /// A debugger wants neither of these.
    pub inlines: bool,
    pub transforms: bool,
}

impl<T: Target> Settings<T> {
    /// Lets `write` fill the empty `image`, and does that again if its calls would not reach across it.
    pub fn fill(
        &self,
        image: &mut Image,
        mut write: impl FnMut(&Self, &mut Image) -> Result<(), Error>,
    ) -> Result<(), Error> {
        write(self, image)?;
        let Some(features) = T::features_to_reach(self.features, image.code.len()) else {
            return Ok(());
        };
        *image = Image { notes: image.notes.as_ref().map(|_| Vec::new()), ..Image::default() };
        write(&Settings { features, ..*self }, image)
    }
}

/// The stages whose output can be shown and checked, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Transform,
    Optimise,
    Abi,
    Select,
    Allocate,
}

#[derive(Debug, Default)]
pub(crate) struct Pipeline<T: Target> {
    forms: Forms,
    pub transformer: Transformer,
    analyser: analyse::Analyser,
    optimiser: optimise::Tables,
    selector: select::Tables<T>,
    allocator: allocate::Tables,
    layout: layout::Layout,
    emitter: emit::Tables<T>,
    verifier: verify::Tables,
}

impl<T: Target> Pipeline<T> {
    /// Adds `func` to `image`: its body, or for an import a wrapper that calls it.
    pub fn compile(
        &mut self,
        program: &Program,
        func: FuncId,
        settings: &Settings<T>,
        image: &mut Image,
    ) -> Result<(), Error> {
        let Pipeline {
            forms,
            transformer,
            analyser,
            optimiser,
            selector,
            allocator,
            layout,
            emitter,
            ..
        } = self;
        let &Settings { features, mut registers, conventions, inlines, .. } = settings;
        let decl = program.func(func);
        forms.lir.origins = image.notes.as_ref().map(|_| Vec::new());

        // A debug build verifies the low-level IR after each stage, and shows it if that is wanted.
        let mut inspect = |stage, forms: &Forms| {
            if !cfg!(debug_assertions) {
                return Ok(());
            }
            dump::show(decl, stage, || dump::nodes(forms));
            verify::verify(stage, forms, &mut self.verifier)
                .map_err(|fault| internal(stage, &fault, decl))
        };

        let (abilities, mut transformed) = (T::abilities(features), None);
        let own = if let FuncKind::Defined(own) = &decl.kind { Some(&**own) } else { None };
        match own {
            Some(own) if settings.transforms => {
                let settings = transform::Settings {
                    vector_bytes: abilities.vector_bytes,
                    repeats_checks: false,
                };
                let outcome = transformer.run(program, func, own, settings);
                transformed = outcome
                    .map_err(|error| internal(Stage::Transform, &error.to_string(), decl))?;
            }
            _ => own.into_iter().for_each(|own| transformer.outline.find(program, own)),
        }
        let body = Body::of(func, own, transformed.as_ref());
        analyser.run(body.function, &transformer.outline, &mut forms.flow);
        optimiser.run(program, body, inlines, abilities, forms);
        inspect(Stage::Optimise, forms)?;
        let convention =
            abi::lower(&conventions, T::CALLEE, T::REGISTERS.allowed[Class::Float], &mut forms.lir);
        inspect(Stage::Abi, forms)?;
        if let Some(pointer) = convention.frame_pointer.filter(|_| forms.lir.makes_calls()) {
            registers.allowed[Class::Int].remove(pointer);
        }
        selector.run(features, forms, &mut allocator.liveness);
        inspect(Stage::Select, forms)?;
        allocator.run(registers, convention.callee_saved, forms);
        let insts = &selector.insts[..];
        dump::show(decl, Stage::Allocate, || dump::allocation(forms, insts, &registers));
        if settings.check_allocation {
            allocate::check(forms, &registers)
                .map_err(|fault| internal(Stage::Allocate, &fault, decl))?;
        }
        layout.compute(forms, convention.callee_saved, |at| {
            T::uses_frame(&insts[at.backward_index()])
        });
        let function = emit::Function { program, body, forms, insts, layout, features, convention };
        image.add(func, T::FILLER, |image| emitter.run(&function, image));
        within_limit(image)
    }
}

fn internal(stage: Stage, fault: &str, decl: &FuncDecl) -> Error {
    let message = format!("the output of the stage {stage:?} is wrong: {fault}");
    Report::new(ErrorKind::Internal, message).function(&decl.name).into()
}

pub(crate) fn within_limit(image: &Image) -> Result<(), Error> {
    if image.code.len() <= Image::MAX_CODE {
        return Ok(());
    }
    let report = Report::new(ErrorKind::Limit, "a module may have at most 1 GiB of machine code");
    Err(report.help("split it into several modules").into())
}

#[cfg(test)]
mod tests;
