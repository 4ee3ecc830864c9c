//! The stages that turn one function into machine code, and the tables that they reuse.
//!
//! None of them knows the target. What they need from it is the trait `Target`.

mod abi;
mod allocate;
mod analyse;
pub(crate) mod emit;
mod layout;
mod optimise;
pub(crate) mod select;
mod verify;

use crate::repr::*;
use crate::target::Target;
use idom_builder::engine::{FuncDecl, FuncKind, Program, Report};
use idom_builder::ir::FuncId;
use idom_builder::transform::{self, Pass, Transformed, Transformer};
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

/// The stages, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Transform,
    Analyse,
    Optimise,
    Abi,
    Select,
    Allocate,
    Layout,
    Emit,
}

/// What an observer is told, as each step of a function's compilation ends.
#[cfg_attr(not(feature = "explain"), allow(dead_code, reason = "only `explain` observes"))]
pub(crate) enum Step<'a, T: Target> {
    /// A pass of the transform stage, and any new function that it has made.
    Pass(Pass, Option<&'a Transformed>),
    /// A stage, and the tables as it has left them.
    Stage(Stage, &'a Pipeline<T>, Body<'a>),
}

#[derive(Debug, Default)]
pub(crate) struct Pipeline<T: Target> {
    pub forms: Forms,
    pub transformer: Transformer,
    analyser: analyse::Analyser,
    pub optimiser: optimise::Tables,
    pub selector: select::Tables<T>,
    allocator: allocate::Tables,
    pub layout: layout::Layout,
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
        #[cfg(all(debug_assertions, feature = "explain"))]
        if let Some(mut dump) = crate::explain::dump(program, func, settings) {
            return self.compile_observed(program, func, settings, image, &mut *dump);
        }
        self.compile_observed(program, func, settings, image, &mut |_| {})
    }

    /// The same, and calls `observe` after each step.
    pub fn compile_observed(
        &mut self,
        program: &Program,
        func: FuncId,
        settings: &Settings<T>,
        image: &mut Image,
        observe: &mut (impl FnMut(Step<'_, T>) + ?Sized),
    ) -> Result<(), Error> {
        let &Settings { features, mut registers, conventions, inlines, .. } = settings;
        let decl = program.func(func);
        self.forms.lir.origins = image.notes.as_ref().map(|_| Vec::new());

        let (abilities, mut transformed) = (T::abilities(features), None);
        let own = if let FuncKind::Defined(own) = &decl.kind { Some(&**own) } else { None };
        match own {
            Some(own) if settings.transforms => {
                let settings = transform::Settings {
                    vector_bytes: abilities.vector_bytes,
                    repeats_checks: false,
                };
                let observe = &mut |pass, made: Option<&_>| observe(Step::Pass(pass, made));
                let outcome = self.transformer.run(program, func, own, settings, observe);
                transformed = outcome
                    .map_err(|error| internal(Stage::Transform, &error.to_string(), decl))?;
            }
            _ => own.into_iter().for_each(|own| self.transformer.outline.find(program, own)),
        }
        let body = Body::of(func, own, transformed.as_ref());
        // A debug build verifies the low-level IR. The observer sees it even if it is wrong.
        let mut finish = |stage, this: &mut Self| {
            let verdict = match stage {
                Stage::Optimise | Stage::Abi | Stage::Select if cfg!(debug_assertions) => {
                    verify::verify(stage, &this.forms, &mut this.verifier)
                }
                _ => Ok(()),
            };
            observe(Step::Stage(stage, this, body));
            verdict.map_err(|fault| internal(stage, &fault, decl))
        };
        finish(Stage::Transform, self)?;
        self.analyser.run(body.function, &self.transformer.outline, &mut self.forms.flow);
        finish(Stage::Analyse, self)?;
        self.optimiser.run(program, body, inlines, abilities, &mut self.forms);
        finish(Stage::Optimise, self)?;
        let (floats, lir) = (T::REGISTERS.allowed[Class::Float], &mut self.forms.lir);
        let convention = abi::lower(&conventions, T::CALLEE, floats, lir);
        if let Some(pointer) = convention.frame_pointer.filter(|_| lir.makes_calls()) {
            registers.allowed[Class::Int].remove(pointer);
        }
        finish(Stage::Abi, self)?;
        self.selector.run(features, &mut self.forms, &mut self.allocator.liveness);
        finish(Stage::Select, self)?;
        self.allocator.run(registers, convention.callee_saved, &mut self.forms);
        finish(Stage::Allocate, self)?;
        if settings.check_allocation {
            allocate::check(&self.forms, &registers)
                .map_err(|fault| internal(Stage::Allocate, &fault, decl))?;
        }
        self.layout.compute(&self.forms, convention.callee_saved, |at| {
            T::uses_frame(&self.selector.insts[at.backward_index()])
        });
        finish(Stage::Layout, self)?;
        let (forms, insts, layout) = (&self.forms, &self.selector.insts[..], &self.layout);
        let function = emit::Function { program, body, forms, insts, layout, features, convention };
        image.add(func, T::FILLER, |image| self.emitter.run(&function, image));
        finish(Stage::Emit, self)?;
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
