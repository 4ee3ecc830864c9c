//! The stages that turn one function into machine code, and the tables that they reuse.

pub(crate) mod allocate;
mod analyse;
mod dump;
pub(crate) mod encode;
mod optimise;
#[cfg(test)]
mod quality;
mod select;

use crate::repr::flow::Flow;
use crate::repr::image::Image;
use crate::repr::lir::Lir;
use crate::repr::machine::Machine;
use crate::x64::{Features, RegSet};
use idom_builder::engine::{FuncKind, Program, Report};
use idom_builder::ir::FuncId;
use idom_builder::{Error, ErrorKind};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub features: Features,
    pub registers: RegSet,
    pub check_allocation: bool,
    pub inlines: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Pipeline {
    flow: Flow,
    lir: Lir,
    machine: Machine,
    analyser: analyse::Analyser,
    optimiser: optimise::Tables,
    selector: select::Tables,
    allocator: allocate::Tables,
    encoder: encode::Tables,
}

impl Pipeline {
    /// Adds `func` to `image`: its body, or for an import a wrapper that calls it.
    pub fn compile(
        &mut self,
        program: &Program,
        func: FuncId,
        settings: Settings,
        image: &mut Image,
    ) -> Result<(), Error> {
        let Pipeline { flow, lir, machine, .. } = self;
        let Settings { features, registers, check_allocation, inlines } = settings;
        let decl = program.func(func);
        match &decl.kind {
            FuncKind::Defined(function) => self.analyser.run(function, flow),
            _ => flow.set_straight(),
        }
        lir.origins = image.notes.as_ref().map(|_| Default::default());
        optimise::optimise(program, func, inlines, flow, &mut self.optimiser, lir);
        let is_shown = dump::is_wanted(&decl.name);
        if is_shown {
            eprintln!("{}, optimised:\n{}", decl.name, dump::nodes(flow, lir));
        }
        select::select(flow, lir, features, &mut self.selector, machine);
        allocate::allocate(flow, lir, features, registers, &mut self.allocator, machine);
        if is_shown {
            eprintln!("{}, allocated:\n{}", decl.name, dump::allocation(flow, lir, machine));
        }
        if check_allocation && let Err(fault) = allocate::check(flow, lir, machine, features) {
            let message = format!("the register allocation is wrong: {fault}");
            return Err(Report::new(ErrorKind::Internal, message).function(&decl.name).into());
        }
        image.add(func, |image| {
            encode::encode(program, flow, lir, machine, features, &mut self.encoder, image)
        });
        within_limit(image)
    }
}

pub(crate) fn within_limit(image: &Image) -> Result<(), Error> {
    if image.code.len() <= Image::MAX_CODE {
        return Ok(());
    }
    let report = Report::new(ErrorKind::Limit, "a module may have at most 1 GiB of machine code");
    Err(report.help("split it into several modules").into())
}
