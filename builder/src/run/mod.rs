//! Runnable code and the handles that call it, whichever engine is behind them.

mod arg;
mod compiled;
mod dynamic;
mod interrupt;
mod linked;
mod replace;
mod roots;
mod table;
mod vouched;

pub use arg::Arg;
pub use compiled::Compiled;
pub use interrupt::{Interrupt, Limits, watch};
pub use linked::Link;
pub use roots::{NO_ROOTS, Roots, with_roots};
pub use table::{Entries, Table, TableParams};
pub use vouched::Vouched;

use crate::error::{Error, ErrorKind, Report};
use crate::interpret::Interpreted;
use crate::ir::FuncId;
use crate::module::{Func, foreign};
use crate::program::{FuncKind, Program, Safety, Vouches};
use crate::trap::Trap;
use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, panic};

/// What runs a program's functions: native code, or the interpreter.
///
/// # Safety
/// It must do what the IR of the program that it is paired with says, and nothing else.
pub unsafe trait Engine: Any + Send + Sync {
    /// Calls `func`, and lowers the fuel of `limits` by what it charges. `roots` are those of its generated callers.
    ///
    /// # Safety
    /// `func` must be callable, and `words` as [`Callable::invoke`](crate::engine::Callable::invoke)
    /// asks for its signature. If it needs `unsafe`, its raw accesses must be valid.
    unsafe fn invoke(
        &self,
        program: &Program,
        func: FuncId,
        words: *mut u64,
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap>;

    /// Where the native code of `func`, which is callable, starts.
    fn address(&self, _func: FuncId) -> Option<u64> {
        None
    }

    /// Makes `func`, which is replaceable, run `with` from now on, or else its first definition.
    ///
    /// # Safety
    /// `with` must have its signature, and be safe to call if that is.
    ///
    /// # Errors
    /// If there is no memory for the code that this takes.
    unsafe fn replace(&self, func: FuncId, with: Option<Compiled>) -> Result<(), Error>;

    /// As [`Program::reaches_tables`], if it has native code.
    fn reaches_tables(&self) -> bool {
        false
    }

    /// The function that disposes of a link to this code after it is removed from a table. It must
    /// not drop the link while any call may still be running the code.
    fn reclaimer(&self) -> fn(Link) {
        drop
    }

    /// The interpreter behind this engine, if it is one. A tail call can then go on in it.
    fn interpreted(&self) -> Option<&Interpreted> {
        None
    }
}

struct Shared {
    program: Arc<Program>,
    safety: Safety,
    engine: Box<dyn Engine>,
}

/// A module's functions, ready to run. It is cheap to clone.
///
/// The code is freed with the last `Code` or [`Compiled`]. Native code does not keep the module's IR.
#[derive(Clone)]
pub struct Code(Arc<Shared>);

/// Pairs an engine with what it keeps of `program`: all of it, or its [`declarations`](Program::declarations).
///
/// # Safety
/// `engine` must have been made for `program`, which must have passed
/// [`check_complete`](Program::check_complete).
pub unsafe fn new_code(program: &Program, kept: Arc<Program>, engine: Box<dyn Engine>) -> Code {
    Code(Arc::new(Shared { program: kept, safety: Safety::of(program, Vouches::Ignored), engine }))
}

impl Code {
    /// A handle that calls `func`.
    ///
    /// # Errors
    /// If it can reach a raw pointer access or an unsafe import; the error says where. Also if it
    /// was not defined when this code was made, or belongs to another module.
    #[track_caller]
    pub fn get<P, R>(&self, func: Func<P, R>) -> Result<Compiled<P, R>, Error> {
        let id = self.callable(func)?;
        match self.objection(id) {
            Some(report) => Err(report.into()),
            None => Ok(Compiled::new(self.clone(), id)),
        }
    }

    /// A handle that calls `func`, which may use raw pointers.
    ///
    /// # Safety
    /// In every call through the handle or its clones, each raw access must be valid and keep the
    /// promises of its flags, each indirect call must reach a live function of the stated
    /// signature, and each C function and unsafe import must get arguments that it allows. This
    /// must hold with any replacement that a function is given.
    ///
    /// # Errors
    /// If it was not defined when this code was made, or belongs to another module.
    #[track_caller]
    pub unsafe fn get_unchecked<P, R>(&self, func: Func<P, R>) -> Result<Compiled<P, R>, Error> {
        Ok(Compiled::new(self.clone(), self.callable(func)?))
    }

    /// The address of `export`, to transmute to an `unsafe extern "C" fn` of its signature. It is
    /// valid while this code lives. A trap or a panic in a call through it aborts the process.
    ///
    /// # Errors
    /// If `export` is not from [`Module::export_c`](crate::Module::export_c), or this code is
    /// interpreted.
    #[track_caller]
    pub fn export_address(&self, export: Func) -> Result<*const c_void, Error> {
        let id = self.complete(export)?;
        if !matches!(self.0.program.func(id).kind, FuncKind::Export { .. }) {
            return Err(self.unfit(id, "exported to C", "make an export with `Module::export_c`"));
        }
        let address = self.0.engine.address(id).ok_or_else(|| {
            Report::new(ErrorKind::Unsupported, "C cannot call interpreted code")
                .help("compile the module instead")
        })?;
        Ok(std::ptr::with_exposed_provenance(address as usize))
    }

    /// Why `func` needs [`Code::get_unchecked`](crate::Code::get_unchecked), if it does.
    fn objection(&self, func: FuncId) -> Option<Report> {
        self.0.safety.objection(&self.0.program, func)
    }

    #[cold]
    #[track_caller]
    fn unfit(&self, func: FuncId, wanted: &str, help: &str) -> Error {
        let decl = self.0.program.func(func);
        let report =
            Report::new(ErrorKind::Unsupported, format!("`{}` is not {wanted}", decl.name));
        let report = report.note("declared", decl.location.clone());
        report.note("used", panic::Location::caller()).help(help).into()
    }

    /// What a call of `func` from Rust runs. Only C goes through an export.
    #[track_caller]
    fn callable<P, R>(&self, func: Func<P, R>) -> Result<FuncId, Error> {
        Ok(self.0.program.behind_export(self.complete(func)?))
    }

    #[track_caller]
    fn complete<P, R>(&self, func: Func<P, R>) -> Result<FuncId, Error> {
        let program = &self.0.program;
        if func.module != program.id {
            return Err(foreign("function").into());
        }
        let Some(decl) = program.funcs.get(func.id.index()) else {
            let message = "the function was declared after this code was made";
            let report = Report::new(ErrorKind::Undefined, message);
            return Err(report
                .note("used", panic::Location::caller())
                .help("compile the module again")
                .into());
        };
        match decl.missing().or_else(|| decl.flaw()) {
            Some(report) => Err(report.note("used", panic::Location::caller()).into()),
            None => Ok(func.id),
        }
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Code")
            .field("functions", &self.0.program.funcs.len())
            .finish_non_exhaustive()
    }
}
