//! A module: functions and data that can refer to each other.

mod c;
mod data;
mod func;
mod import;
mod marks;

pub use c::CFn;
pub(crate) use data::data_len;
pub use data::{Data, data_once};
pub use func::Func;
pub use import::{HostFn, HostResult, ValueFn, WithRoots, import_once, import_value_once};
pub use marks::{Cold, Pure};

use crate::error::{Error, ErrorKind, Report};
use crate::ir::{DataId, FuncId, Function, Location, Signature};
use crate::program::{FuncDecl, FuncKind, Marks, ModuleId, Program};
use crate::types::{Params, Returns};
use std::any::TypeId;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::{fmt, panic};

/// Functions and data that are compiled together.
///
/// Every method takes `&self`. So a function can be defined in the middle of another, and several
/// threads can define functions at once. No lock is held while your code runs.
pub struct Module {
    pub(crate) id: ModuleId,
    /// Shared with the code that was made from it, and copied if it changes after that.
    program: RwLock<Arc<Program>>,
    pub(crate) being_edited: Mutex<HashSet<FuncId>>,
    /// What `import_once` has imported.
    stateless: Mutex<HashMap<(TypeId, &'static str), FuncId>>,
    /// What `data_once` has copied, by a hash of its bytes.
    captured: Mutex<HashMap<u64, DataId>>,
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let program = self.read().clone();
        f.debug_struct("Module")
            .field("functions", &program.funcs.len())
            .field("data", &program.data.len())
            .finish_non_exhaustive()
    }
}

impl Default for Module {
    fn default() -> Module {
        Module::new()
    }
}

impl Module {
    /// An empty module.
    pub fn new() -> Module {
        let program = Program::new();
        Module {
            id: program.id,
            program: RwLock::new(Arc::new(program)),
            being_edited: Mutex::default(),
            stateless: Mutex::default(),
            captured: Mutex::default(),
        }
    }

    /// Declares a function whose signature rustc checks. It can be called before it is defined.
    #[track_caller]
    pub fn declare<P: Params, R: Returns>(&self, name: impl AsRef<str>) -> Func<P, R> {
        self.add(name.as_ref().into(), signature_of::<P, R>(), FuncKind::Declared)
    }

    /// Declares a function whose signature is chosen at run time.
    #[track_caller]
    pub fn declare_dyn(&self, name: impl AsRef<str>, signature: Signature) -> Func {
        self.add(name.as_ref().into(), signature, FuncKind::Declared)
    }

    /// A function that runs `first` until [`Code::replace`](crate::Code::replace) gives it another.
    /// It is never inlined. `first` may be defined later, and may call it.
    ///
    /// # Errors
    /// If `first` is replaceable itself, is an export, or belongs to another module.
    #[track_caller]
    pub fn replaceable<P, R>(
        &self,
        name: impl AsRef<str>,
        first: Func<P, R>,
    ) -> Result<Func<P, R>, Error> {
        let kind = FuncKind::Replaceable { target: self.own(first)? };
        self.add_front(name.as_ref().into(), self.signature(first)?, kind)
    }

    /// Every function, in the order of declaration.
    pub fn funcs(&self) -> impl Iterator<Item = Func> + ExactSizeIterator + use<> {
        let module = self.id;
        (0..self.read().funcs.len()).map(move |index| Func::new(module, FuncId::new(index)))
    }

    /// The functions that have a [`body`](Self::body), in the order of declaration.
    pub fn defined_funcs(&self) -> impl Iterator<Item = Func> + ExactSizeIterator + use<> {
        let program = self.read();
        let defined = program.funcs().filter(|(_, decl)| matches!(decl.kind, FuncKind::Defined(_)));
        defined.map(|(id, _)| Func::new(self.id, id)).collect::<Vec<_>>().into_iter()
    }

    /// The function that the module's instructions name by `id`.
    pub fn func(&self, id: FuncId) -> Option<Func> {
        (id.index() < self.read().funcs.len()).then(|| Func::new(self.id, id))
    }

    /// The first function that is called `name`. Names need not be unique.
    pub fn find(&self, name: &str) -> Option<Func> {
        self.read().find(name).map(|id| Func::new(self.id, id))
    }

    /// The name of `func`.
    ///
    /// # Errors
    /// If it belongs to another module.
    #[track_caller]
    pub fn name<P, R>(&self, func: Func<P, R>) -> Result<String, Error> {
        Ok(self.read().func(self.own(func)?).name.to_string())
    }

    /// The signature of `func`.
    ///
    /// # Errors
    /// If it belongs to another module.
    #[track_caller]
    pub fn signature<P, R>(&self, func: Func<P, R>) -> Result<Signature, Error> {
        Ok(self.read().func(self.own(func)?).signature.clone())
    }

    /// The same function with a signature that rustc checks. An integer may take either sign.
    ///
    /// # Errors
    /// If it has another signature, or belongs to another module.
    #[track_caller]
    pub fn typed<P: Params, R: Returns>(&self, func: Func) -> Result<Func<P, R>, Error> {
        check_shapes::<P, R>(self.read().func(self.own(func)?))?;
        Ok(Func::new(self.id, func.id))
    }

    /// The sealed body of `func`.
    ///
    /// # Errors
    /// If it is an import, is not defined yet, or belongs to another module.
    #[track_caller]
    pub fn body<P, R>(&self, func: Func<P, R>) -> Result<Arc<Function>, Error> {
        let program = self.read();
        let decl = program.func(self.own(func)?);
        if let FuncKind::Defined(function) = &decl.kind {
            return Ok(function.clone());
        }
        let import = || {
            Report::new(
                ErrorKind::Undefined,
                match decl.kind.target() {
                    Some(_) => format!("`{}` runs another function, and has no body", decl.name),
                    None => format!("`{}` is an import, and has no body", decl.name),
                },
            )
        };
        Err(decl.missing().unwrap_or_else(import).note("at", panic::Location::caller()).into())
    }

    #[inline]
    pub(crate) fn read(&self) -> RwLockReadGuard<'_, Arc<Program>> {
        self.program.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `change` under the lock, so it must not run the user's code, not even a destructor.
    #[inline]
    pub(crate) fn write<T>(&self, change: impl FnOnce(&mut Program) -> T) -> T {
        change(Arc::make_mut(&mut self.program.write().unwrap_or_else(PoisonError::into_inner)))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn own<P, R>(&self, func: Func<P, R>) -> Result<FuncId, Error> {
        if func.module == self.id { Ok(func.id) } else { Err(foreign("function").into()) }
    }

    #[track_caller]
    pub(crate) fn add<P, R>(
        &self,
        name: Arc<str>,
        signature: Signature,
        kind: FuncKind,
    ) -> Func<P, R> {
        let location = Location::from(panic::Location::caller());
        Func::new(
            self.id,
            self.add_decl(FuncDecl { name, signature, kind, location, marks: Marks::NONE }),
        )
    }

    /// Adds an export or a replaceable function, which forwards its calls to a target.
    #[track_caller]
    fn add_front<P, R>(
        &self,
        name: Arc<str>,
        signature: Signature,
        kind: FuncKind,
    ) -> Result<Func<P, R>, Error> {
        let location = panic::Location::caller().into();
        let decl = FuncDecl { name, signature, kind, location, marks: Marks::NONE };
        self.read().check_target(&decl)?;
        Ok(Func::new(self.id, self.add_decl(decl)))
    }

    pub(crate) fn add_decl(&self, decl: FuncDecl) -> FuncId {
        self.write(|program| {
            program.funcs.push(decl);
            FuncId::new(program.funcs.len() - 1)
        })
    }

    /// Gives `func` its body or its Rust function. It is an error if it already has one.
    #[track_caller]
    pub(crate) fn complete(&self, func: FuncId, mut kind: FuncKind) -> Result<(), Error> {
        let refusal = self.write(|program| {
            let decl = &mut program.funcs[func.index()];
            if !decl.is_missing() {
                let message = format!("`{}` is defined twice", decl.name);
                return Some(
                    Report::new(ErrorKind::Redefined, message)
                        .note("declared", decl.location.clone()),
                );
            }
            std::mem::swap(&mut decl.kind, &mut kind);
            None
        });
        let at = panic::Location::caller();
        refusal.map_or(Ok(()), |report| {
            Err(report.note("again", at).help("declare another function, or edit this one").into())
        })
    }
}

/// The report for a handle that was used with a module other than its own.
#[cold]
#[track_caller]
pub(crate) fn foreign(what: &str) -> Report {
    foreign_handle(what).note("used", panic::Location::caller())
}

/// The same, without the place of the use.
pub(crate) fn foreign_handle(what: &str) -> Report {
    Report::new(ErrorKind::ForeignHandle, format!("the {what} belongs to another module"))
        .help("a handle means something only in the module that made it")
}

pub(crate) fn signature_of<P: Params, R: Returns>() -> Signature {
    Signature::new(P::types().as_ref(), R::types().as_ref())
}

/// Checks that `decl` has parameters `P` and results `R`.
#[track_caller]
pub(crate) fn check_shapes<P: Params, R: Returns>(decl: &FuncDecl) -> Result<(), Error> {
    if decl.signature.params() == P::types().as_ref()
        && decl.signature.results() == R::types().as_ref()
    {
        return Ok(());
    }
    let message = format!(
        "`{}` has the signature `{}`, not `{}`",
        decl.name,
        decl.signature,
        signature_of::<P, R>()
    );
    let report =
        Report::new(ErrorKind::TypeMismatch, message).note("declared", decl.location.clone());
    Err(report.note("used", panic::Location::caller()).into())
}
