//! Compiles a module: each function through the pipeline, on one thread or several, and then links.

use crate::jit::{self, Observers};
use crate::pipeline::{self, within_limit};
use crate::repr::Image;
use crate::target::{Host, Jumps, Target, host};
use idom_builder::engine::{FuncDecl, FuncKind, Program, snapshot};
use idom_builder::ir::FuncId;
use idom_builder::transform::Remark;
use idom_builder::{Code, Error, Module};
use std::cell::Cell;
use std::fmt;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};

type Pipeline = pipeline::Pipeline<Host>;
type Settings = pipeline::Settings<Host>;
type Features = <Host as Target>::Features;

/// [`compile`] keeps its thread's compiler unless that has just made more code than this.
const KEPT_CODE: usize = 1 << 16;
/// Linking copies the code. Where there is more than this, the stages' tables make room for that.
const LARGE_CODE: usize = 1 << 20;

/// Compiles every function of `module` to native code, with the default [`Compiler`].
///
/// # Errors
/// As for [`Compiler::compile`].
pub fn compile(module: &Module) -> Result<Code, Error> {
    thread_local!(static SPARE: Cell<Option<Box<Compiler>>> = const { Cell::new(None) });
    let mut compiler = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let code = compiler.compile(module);
    if compiler.image.code.len() <= KEPT_CODE {
        // While a thread ends there is nowhere to keep it, and it is simply dropped.
        let _ = SPARE.try_with(|spare| spare.set(Some(compiler)));
    }
    code
}

/// Turns modules into native code.
///
/// It keeps its tables from one module to the next, unless that is very large. Drop it to free them.
#[derive(Default)]
#[must_use]
pub struct Compiler {
    threads: usize,
    baseline_cpu: bool,
    few_registers: bool,
    windows_convention: bool,
    check_allocation: bool,
    observers: Observers,
    pipeline: Pipeline,
    image: Image,
    /// The tables and the output of each thread, when there are several.
    workers: Vec<(Pipeline, Image)>,
    linker: jit::Linker,
}

impl Compiler {
    /// A compiler for this CPU that uses one thread.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Compiles a module's functions on up to this many threads. The code is the same.
    pub fn threads(self, threads: usize) -> Compiler {
        Compiler { threads, ..self }
    }

    /// Uses only what every supported CPU has: x86-64-v2, even if this one has BMI2 and AVX2.
    pub fn baseline_cpu(self, baseline_cpu: bool) -> Compiler {
        Compiler { baseline_cpu, ..self }
    }

    /// Gives GDB the names and source lines of the code, and lets backtraces pass through it.
    /// Nothing is inlined or vectorised then, and one thread compiles. This needs the feature `debug-info`.
    #[cfg(feature = "debug-info")]
    pub fn debug_info(self, debugger: bool) -> Compiler {
        Compiler { observers: Observers { debugger, ..self.observers }, ..self }
    }

    /// Appends the name of each function to `/tmp/perf-PID.map`, where `perf` looks for it. The code
    /// is the same, and one thread compiles it.
    pub fn perf_map(self, perf: bool) -> Compiler {
        Compiler { observers: Observers { perf, ..self.observers }, ..self }
    }

    /// Allocates only four registers of each class. This is for testing the backend.
    #[doc(hidden)]
    pub fn few_registers(self, few_registers: bool) -> Compiler {
        Compiler { few_registers, ..self }
    }

    /// Makes C imports and exports follow the Windows convention, whatever the host. This is for
    /// testing the backend.
    #[doc(hidden)]
    pub fn windows_convention(self, windows_convention: bool) -> Compiler {
        Compiler { windows_convention, ..self }
    }

    /// Proves each function's register allocation, which is slow. A fault is an error of kind
    /// [`Internal`](idom_builder::ErrorKind::Internal).
    pub fn check_allocation(self, check_allocation: bool) -> Compiler {
        Compiler { check_allocation, ..self }
    }

    /// The size of the widest vectors that one instruction handles: 32 bytes with AVX2, and
    /// otherwise 16. Vectors of any size work, and a multiple of this is quickest.
    #[must_use]
    pub fn vector_bytes(&self) -> usize {
        Host::abilities(self.settings(Host::host_features()).features).vector_bytes
    }

    /// Compiles every function of `module` to native code.
    ///
    /// # Errors
    /// If a function that is used has no definition, a C symbol is not found, the code would pass
    /// 1 GiB, or the system has no memory for it. On a host other than Linux on x86-64-v2 the error
    /// has the kind [`Unsupported`](idom_builder::ErrorKind::Unsupported).
    pub fn compile(&mut self, module: &Module) -> Result<Code, Error> {
        let (program, features) = (snapshot(module), jit::host_features()?);
        self.image.clear();
        self.image.notes = (self.observers.debugger || self.observers.perf).then(Vec::new);
        self.make_image(&program, features)?;
        if self.image.code.len() > LARGE_CODE {
            (self.pipeline, self.workers) = Default::default();
        }
        self.linker.link(program, &mut self.image, self.observers)
    }

    /// Compiles `module` to a position-independent ELF object for Linux on x86-64-v2, with unwind and
    /// line tables. Its global symbols are those from [`Module::export_c`].
    ///
    /// This needs the feature `object`, and works on any host.
    ///
    /// # Errors
    /// If the code calls a function that is undefined, replaceable or in Rust, two exports share a
    /// name, a global name is empty or has `@` or a control character, or the code would pass 1 GiB.
    #[cfg(feature = "object")]
    pub fn object(&mut self, module: &Module) -> Result<Vec<u8>, Error> {
        let (program, settings) = (snapshot(module), self.settings(None));
        program.check_complete()?;
        self.image.clear();
        self.image.notes = Some(Vec::new());
        let compile =
            &mut |func, image: &mut _| self.pipeline.compile(&program, func, &settings, image);
        crate::object::write(&program, &mut self.image, compile)
    }

    /// The code that [`compile`](Self::compile) makes, in Intel's syntax, with the IR that each
    /// instruction came from beside it. The text is for people, and may change in any release.
    ///
    /// This needs the feature `disassemble`, and works on any host.
    ///
    /// # Errors
    /// If the code would pass 1 GiB.
    #[cfg(feature = "disassemble")]
    pub fn disassemble(&mut self, module: &Module) -> Result<String, Error> {
        let (program, settings) = (snapshot(module), self.settings(Host::host_features()));
        self.image.clear();
        self.image.notes = Some(Vec::new());
        self.compile_definitions(&program, &settings)?;
        Ok(crate::disassemble::disassemble(&program, &self.image))
    }

    /// What [`compile`](Self::compile) does to the loops, calls and arrays of `module`, and why it
    /// does not vectorise a loop or remove a check. Each remark has a line of the user's source.
    ///
    /// # Errors
    /// Only for a fault of ours, of the kind [`Internal`](idom_builder::ErrorKind::Internal).
    pub fn remarks(&mut self, module: &Module) -> Result<Vec<Remark>, Error> {
        let (program, settings) = (snapshot(module), self.settings(Host::host_features()));
        self.image.clear();
        self.pipeline.transformer.remarks = Some(Vec::new());
        let outcome = self.compile_definitions(&program, &settings);
        let remarks = self.pipeline.transformer.remarks.take();
        outcome.map(|()| remarks.unwrap_or_default())
    }

    fn compile_definitions(&mut self, program: &Program, how: &Settings) -> Result<(), Error> {
        let mut defined =
            program.funcs().filter(|(_, decl)| matches!(decl.kind, FuncKind::Defined(_)));
        defined.try_for_each(|(func, _)| self.pipeline.compile(program, func, how, &mut self.image))
    }

    /// The settings for a CPU that offers `features`, or for any that can run our code.
    fn settings(&self, features: Option<Features>) -> Settings {
        let (mut registers, mut conventions) = (Host::REGISTERS, Host::CONVENTIONS);
        if self.few_registers {
            registers.allowed.0 = registers.allowed.0.map(|allowed| allowed & Host::FEW_REGISTERS);
        }
        if self.windows_convention {
            conventions.c = &host::conventions::WINDOWS;
        }
        let features = features.filter(|_| !self.baseline_cpu).unwrap_or_default();
        let (check_allocation, inlines) = (self.check_allocation, !self.observers.debugger);
        Settings {
            features,
            registers,
            conventions,
            check_allocation,
            inlines,
            transforms: inlines,
        }
    }

    fn make_image(&mut self, program: &Program, features: Features) -> Result<(), Error> {
        program.check_complete()?;
        let settings = self.settings(Some(features));
        // Rust can call an import of this kind without any code of ours.
        let is_rust = |decl: &FuncDecl| matches!(decl.kind, FuncKind::Rust { .. });
        let funcs = program.funcs().filter(|(_, decl)| decl.is_callable() && !is_rust(decl));
        let mut funcs = funcs.map(|(func, _)| func);
        if self.threads > 1 && program.funcs().len() > 1 && self.image.notes.is_none() {
            self.share(program, &funcs.collect::<Vec<_>>(), &settings)?;
        } else {
            let image = &mut self.image;
            funcs.try_for_each(|func| self.pipeline.compile(program, func, &settings, image))?;
        }
        let wrapped = self.image.addressed(program, is_rust);
        let image = &mut self.image;
        wrapped
            .into_iter()
            .try_for_each(|func| self.pipeline.compile(program, func, &settings, image))
    }

    /// Each thread takes the next function that is left. Their output is then put in order.
    fn share(&mut self, program: &Program, funcs: &[FuncId], how: &Settings) -> Result<(), Error> {
        self.workers.resize_with(self.threads.min(funcs.len()).max(1), Default::default);
        let next = AtomicUsize::new(0);
        let work = |(pipeline, image): &mut (Pipeline, Image)| {
            let mut mine = std::iter::from_fn(|| funcs.get(next.fetch_add(1, Ordering::Relaxed)));
            mine.try_for_each(|&func| pipeline.compile(program, func, how, image))
        };
        self.workers.iter_mut().for_each(|worker| worker.1.clear());
        let (own, others) = self.workers.split_at_mut(1);
        std::thread::scope(|scope| {
            // If the system refuses a thread, the others take its share.
            let spawn =
                |worker| std::thread::Builder::new().spawn_scoped(scope, || work(worker)).ok();
            let threads: Vec<_> = others.iter_mut().map_while(spawn).collect();
            let own = work(&mut own[0]);
            let joined = threads.into_iter().map(|thread| thread.join());
            joined.fold(own, |all, one| all.and(one.unwrap_or_else(|panic| resume_unwind(panic))))
        })?;
        let mut parts = Vec::new();
        for (_, image) in &self.workers {
            parts.extend(image.funcs.iter().map(|extent| (image, extent.clone())));
        }
        parts.sort_unstable_by_key(|part| part.1.func);
        parts.into_iter().try_for_each(|(image, extent)| {
            self.image.copy(image, extent, Host::FILLER);
            within_limit(&self.image)
        })
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("threads", &self.threads.max(1))
            .field("baseline_cpu", &self.baseline_cpu)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
