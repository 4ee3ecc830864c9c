//! Compiles a module: each function through the pipeline, on one thread or several, and then links.

mod offline;
mod threads;

use crate::jit::{self, Observers};
use crate::pipeline::{Pipeline, Settings};
use crate::repr::{BLOCK_BYTES, Image};
use crate::target::{Host, Target, Triple};
use idom_builder::engine::{FuncDecl, FuncKind, Program, Report, snapshot};
use idom_builder::transform::Remark;
use idom_builder::{Code, Error, ErrorKind, Module};
use std::cell::Cell;
use std::fmt;
use threads::Workers;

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
    target: Option<Triple>,
    choices: Choices,
    observers: Observers,
    pipeline: Pipeline<Host>,
    image: Image,
    workers: Workers,
    linker: jit::Linker,
}

/// The settings that mean the same on every target.
#[derive(Clone, Copy, Debug, Default)]
struct Choices {
    baseline_cpu: bool,
    few_registers: bool,
    c_convention: Option<Triple>,
    check_allocation: Option<bool>,
    debug_info: bool,
}

impl Choices {
    /// `T` is the machine of `triple`. `features` are those that the CPU offers, if that is known.
    fn settings<T: Target>(self, triple: Triple, features: Option<T::Features>) -> Settings<T> {
        let (mut registers, mut conventions) = (T::REGISTERS, T::conventions(triple.system()));
        if self.few_registers {
            registers.allowed.0 = registers.allowed.0.map(|allowed| allowed & T::FEW_REGISTERS);
        }
        if let Some(other) = self.c_convention {
            conventions.c = T::conventions(other.system()).c;
        }
        let features = features.filter(|_| !self.baseline_cpu).unwrap_or_default();
        // This lets a whole suite run with the checker on, in the programs that it starts too.
        let checks_all = option_env!("IDOM_CHECK_ALLOCATION").is_some();
        let (check_allocation, inlines) =
            (self.check_allocation.unwrap_or(checks_all), !self.debug_info);
        Settings {
            features,
            registers,
            conventions,
            check_allocation,
            inlines,
            transforms: inlines,
        }
    }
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

    /// Makes code for `target`, on any host. Code that is not for the host uses only what every CPU
    /// of its kind has, and cannot be run: [`compile`](Self::compile) gives an error.
    ///
    /// A machine other than the host's needs the feature `x86-64` or `aarch64`.
    pub fn target(self, target: Triple) -> Compiler {
        Compiler { target: Some(target), ..self }
    }

    /// Uses only what every supported CPU has, which is x86-64-v2 or Armv8.0-A, even if this one
    /// has BMI2 and AVX2, or LSE.
    pub fn baseline_cpu(self, baseline_cpu: bool) -> Compiler {
        Compiler { choices: Choices { baseline_cpu, ..self.choices }, ..self }
    }

    /// Gives GDB the names and source lines of the code, and lets backtraces pass through it.
    /// Nothing is inlined or vectorised then, and one thread compiles. This needs the feature `debug-info`.
    #[cfg(feature = "debug-info")]
    pub fn debug_info(self, debugger: bool) -> Compiler {
        let choices = Choices { debug_info: debugger, ..self.choices };
        Compiler { choices, observers: Observers { debugger, ..self.observers }, ..self }
    }

    /// Appends the name of each function to `/tmp/perf-PID.map`, where `perf` looks for it. The code
    /// is the same, and one thread compiles it. On a system other than Linux this does nothing.
    pub fn perf_map(self, perf: bool) -> Compiler {
        let perf = perf && cfg!(target_os = "linux");
        Compiler { observers: Observers { perf, ..self.observers }, ..self }
    }

    /// Allocates only four registers of each class. This is for testing the backend.
    #[doc(hidden)]
    pub fn few_registers(self, few_registers: bool) -> Compiler {
        Compiler { choices: Choices { few_registers, ..self.choices }, ..self }
    }

    /// Makes C imports and exports follow the convention that the system of `triple` has on this
    /// machine. This is for testing the backend.
    #[doc(hidden)]
    pub fn c_convention(self, triple: Triple) -> Compiler {
        Compiler { choices: Choices { c_convention: Some(triple), ..self.choices }, ..self }
    }

    /// Proves each function's register allocation, which is slow. A fault is an error of kind
    /// [`Internal`](idom_builder::ErrorKind::Internal).
    pub fn check_allocation(self, check_allocation: bool) -> Compiler {
        Compiler {
            choices: Choices { check_allocation: Some(check_allocation), ..self.choices },
            ..self
        }
    }

    /// The size of the widest vectors that one instruction handles: 32 bytes with AVX2, and
    /// otherwise 16. Vectors of any size work, and a multiple of this is quickest.
    #[must_use]
    pub fn vector_bytes(&self) -> usize {
        if self.triple() != Triple::HOST {
            return BLOCK_BYTES;
        }
        Host::abilities(self.settings(Host::host_features()).features).vector_bytes
    }

    /// Compiles every function of `module` to native code.
    ///
    /// # Errors
    /// If a function that is used has no definition, a C symbol is not found, the code would pass
    /// 1 GiB, or the system has no memory for it. On a host that has no native code, or for a
    /// [target](Self::target) that is not the host, the error
    /// has the kind [`Unsupported`](idom_builder::ErrorKind::Unsupported).
    pub fn compile(&mut self, module: &Module) -> Result<Code, Error> {
        let (program, features) = (snapshot(module), jit::host_features()?);
        if self.triple() != Triple::HOST {
            let message = format!("code for {} cannot run on {}", self.triple(), Triple::HOST);
            let help = "leave out `Compiler::target`, or use `Compiler::object`";
            return Err(Report::new(ErrorKind::Unsupported, message).help(help).into());
        }
        self.image.clear();
        self.image.notes = (self.observers.debugger || self.observers.perf).then(Vec::new);
        self.make_image(&program, &self.settings(Some(features)))?;
        if self.image.code.len() > LARGE_CODE {
            (self.pipeline, self.workers) = Default::default();
        }
        self.linker.link(program, &mut self.image, self.observers)
    }

    /// Compiles `module` to a position-independent ELF object for Linux, with unwind and line tables.
    /// Its global symbols are those from [`Module::export_c`]. It is for the baseline CPU of the
    /// [target](Self::target), or else of the host's machine.
    ///
    /// This needs the feature `object`, and works on any host.
    ///
    /// # Errors
    /// If the code calls a function that is undefined, replaceable or in Rust, two exports share a
    /// name, a global name is empty or has `@` or a control character, or the code would pass 1 GiB.
    /// Also if the target is not Linux, or is not in this build.
    #[cfg(feature = "object")]
    pub fn object(&mut self, module: &Module) -> Result<Vec<u8>, Error> {
        let triple = self.target.unwrap_or(Triple::HOST.on_linux());
        if triple != triple.on_linux() {
            let message = format!("object files are ELF, which {triple} does not use");
            let help = format!("use the target {}", triple.on_linux());
            return Err(Report::new(ErrorKind::Unsupported, message).help(help).into());
        }
        self.offline(module, triple, |backend, job| backend.object(job))
    }

    /// The code that [`compile`](Self::compile) makes, or would make on the [target](Self::target),
    /// with the IR that each instruction came from beside it. x86-64 is in Intel's syntax. The text is
    /// for people, and may change in any release.
    ///
    /// This needs the feature `disassemble`, and works on any host.
    ///
    /// # Errors
    /// If the code would pass 1 GiB, or the target is not in this build.
    #[cfg(feature = "disassemble")]
    pub fn disassemble(&mut self, module: &Module) -> Result<String, Error> {
        self.offline(module, self.triple(), |backend, job| backend.disassemble(job))
    }

    /// One self-contained HTML page that shows how each function of `module` is compiled for the
    /// [target](Self::target). It has a column for the source, the IR, each stage and the assembly,
    /// and shows the control-flow graph, the [remarks](Self::remarks) and each stage's time. A page
    /// has a bounded size and says what it leaves out. It is for people, and may change in any release.
    ///
    /// This reads the files that the instructions' locations name, and puts lines of them in the
    /// page. If you do not trust those names, use [`explain_with`](Self::explain_with).
    ///
    /// This needs the feature `explain`, and works on any host.
    ///
    /// # Errors
    /// If a function's code would pass 1 GiB, or the target is not in this build. A source file that
    /// cannot be read is not an error: the page says so.
    #[cfg(feature = "explain")]
    pub fn explain(&mut self, module: &Module) -> Result<String, Error> {
        self.explain_with(module, module.defined_funcs(), crate::explain::read_file)
    }

    /// The same page as [`explain`](Self::explain), for only `funcs`, and with the source from
    /// `read_source`. That is given a [`Location::file`](idom_builder::Location::file), at most once
    /// for each, and returns the file's text. The page shows any error in place of the text.
    ///
    /// # Errors
    /// It fails in the same cases as [`explain`](Self::explain), and if one of `funcs` has no body or
    /// belongs to another module.
    #[cfg(feature = "explain")]
    pub fn explain_with(
        &mut self,
        module: &Module,
        funcs: impl IntoIterator<Item = idom_builder::Func>,
        mut read_source: impl FnMut(&str) -> std::io::Result<String>,
    ) -> Result<String, Error> {
        let funcs = funcs.into_iter().map(|func| module.body(func).map(|_| func.id()));
        let funcs = &funcs.collect::<Result<Vec<_>, _>>()?;
        let request = crate::explain::Request { funcs, read_source: &mut read_source };
        self.offline(module, self.triple(), |backend, job| backend.explain(job, request))
    }

    /// What [`compile`](Self::compile) does to the loops, calls and arrays of `module`, and why it
    /// does not vectorise a loop or remove a check. Each remark has a line of the user's source.
    ///
    /// # Errors
    /// If the target is not in this build, or for a fault of ours, of the kind
    /// [`Internal`](idom_builder::ErrorKind::Internal).
    pub fn remarks(&mut self, module: &Module) -> Result<Vec<Remark>, Error> {
        self.offline(module, self.triple(), |backend, job| backend.remarks(job))
    }

    /// Compiles the definitions of `module` for the target, and gives only their bytes of code and
    /// constants. This is for measuring the backend.
    #[doc(hidden)]
    pub fn code_size(&mut self, module: &Module) -> Result<usize, Error> {
        self.offline(module, self.triple(), |backend, job| backend.code_size(job))
    }

    fn triple(&self) -> Triple {
        self.target.unwrap_or(Triple::HOST)
    }

    fn settings(&self, features: Option<<Host as Target>::Features>) -> Settings<Host> {
        self.choices.settings(Triple::HOST, features)
    }

    fn make_image(&mut self, program: &Program, settings: &Settings<Host>) -> Result<(), Error> {
        program.check_complete()?;
        let Compiler { threads, pipeline, image, workers, .. } = self;
        // Rust can call an import of this kind without any code of ours.
        let is_rust = |decl: &FuncDecl| matches!(decl.kind, FuncKind::Rust { .. });
        settings.fill(image, |settings, image| {
            let funcs = program.funcs().filter(|(_, decl)| decl.is_callable() && !is_rust(decl));
            let mut funcs = funcs.map(|(func, _)| func);
            if *threads > 1 && program.funcs().len() > 1 && image.notes.is_none() {
                workers.share(*threads, program, &funcs.collect::<Vec<_>>(), settings, image)?;
            } else {
                funcs.try_for_each(|func| pipeline.compile(program, func, settings, image))?;
            }
            let wrapped = image.addressed(program, is_rust);
            wrapped
                .into_iter()
                .try_for_each(|func| pipeline.compile(program, func, settings, image))
        })
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("threads", &self.threads.max(1))
            .field("target", &self.triple())
            .field("baseline_cpu", &self.choices.baseline_cpu)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
