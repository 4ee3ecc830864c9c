//! Compiles code that is not to run in this process, and so may be for any target.

use super::{Choices, Compiler};
#[cfg(feature = "explain")]
use crate::explain::Request;
use crate::pipeline::{Pipeline, Settings};
use crate::repr::Image;
use crate::target::{self, Architecture, Target, Triple};
use idom_builder::engine::{FuncKind, Program, Report, snapshot};
use idom_builder::transform::Remark;
use idom_builder::{Error, ErrorKind, Module};

pub(super) struct Job<'a> {
    program: &'a Program,
    triple: Triple,
    choices: Choices,
    /// It starts empty.
    image: &'a mut Image,
}

impl Job<'_> {
    fn settings<T: Target>(&self) -> Settings<T> {
        let features = T::host_features().filter(|_| self.triple == Triple::HOST);
        self.choices.settings(self.triple, features)
    }
}

/// The pipeline of any target.
pub(super) trait Backend {
    #[cfg(feature = "object")]
    fn object(&mut self, job: Job<'_>) -> Result<Vec<u8>, Error>;

    #[cfg(feature = "disassemble")]
    fn disassemble(&mut self, job: Job<'_>) -> Result<String, Error>;

    #[cfg(feature = "explain")]
    fn explain(&mut self, job: Job<'_>, request: Request<'_>) -> Result<String, Error>;

    fn remarks(&mut self, job: Job<'_>) -> Result<Vec<Remark>, Error>;

    fn code_size(&mut self, job: Job<'_>) -> Result<usize, Error>;
}

impl Compiler {
    pub(super) fn offline<R>(
        &mut self,
        module: &Module,
        triple: Triple,
        work: impl FnOnce(&mut dyn Backend, Job<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.image.clear();
        let program = &snapshot(module);
        let job = Job { program, triple, choices: self.choices, image: &mut self.image };
        #[allow(unreachable_patterns, reason = "a build may have every target")]
        match triple.architecture() {
            own if own == Triple::HOST.architecture() => work(&mut self.pipeline, job),
            #[cfg(x64)]
            Architecture::X64 => work(&mut Pipeline::<target::x64::X64>::default(), job),
            #[cfg(aarch64)]
            Architecture::Aarch64 => {
                work(&mut Pipeline::<target::aarch64::Aarch64>::default(), job)
            }
            other => {
                let feature = if other == Architecture::X64 { "x86-64" } else { "aarch64" };
                let message = format!("this build of idom cannot compile for {triple}");
                let help = format!("turn on its feature `{feature}`");
                Err(Report::new(ErrorKind::Unsupported, message).help(help).into())
            }
        }
    }
}

impl<T: Target> Backend for Pipeline<T> {
    #[cfg(feature = "object")]
    fn object(&mut self, job: Job<'_>) -> Result<Vec<u8>, Error> {
        job.program.check_complete()?;
        job.image.notes = Some(Vec::new());
        crate::object::write(job.program, job.image, self, &job.choices.settings(job.triple, None))
    }

    #[cfg(feature = "disassemble")]
    fn disassemble(&mut self, job: Job<'_>) -> Result<String, Error> {
        job.image.notes = Some(Vec::new());
        self.code_size(Job { image: job.image, ..job })?;
        Ok(crate::disassemble::disassemble::<T::Printer>(job.program, job.image))
    }

    #[cfg(feature = "explain")]
    fn explain(&mut self, job: Job<'_>, request: Request<'_>) -> Result<String, Error> {
        crate::explain::page(self, job.program, &job.settings(), job.triple, request)
    }

    fn remarks(&mut self, job: Job<'_>) -> Result<Vec<Remark>, Error> {
        self.transformer.remarks = Some(Vec::new());
        let outcome = definitions(self, job.program, &job.settings(), job.image);
        let remarks = self.transformer.remarks.take();
        outcome.map(|()| remarks.unwrap_or_default())
    }

    fn code_size(&mut self, job: Job<'_>) -> Result<usize, Error> {
        job.settings().fill(job.image, |how, image| definitions(self, job.program, how, image))?;
        Ok(job.image.code.len())
    }
}

fn definitions<T: Target>(
    pipeline: &mut Pipeline<T>,
    program: &Program,
    settings: &Settings<T>,
    image: &mut Image,
) -> Result<(), Error> {
    let mut defined = program.funcs().filter(|(_, decl)| matches!(decl.kind, FuncKind::Defined(_)));
    defined.try_for_each(|(func, _)| pipeline.compile(program, func, settings, image))
}
