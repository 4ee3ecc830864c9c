//! What a module declares: the view that the seal, the printer and the engines read.

mod addresses;
mod callable;
mod marks;
mod names;
mod safety;
mod storage;

pub use addresses::Item;
pub use callable::Callable;
pub use marks::Marks;
pub(crate) use safety::{Safety, Vouches};
pub use storage::Storage;

use crate::error::{Error, ErrorKind, Report};
use crate::ir::{CSignature, DataId, FuncId, Function, Inst, Layout, Location, Op, Signature};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Tells the handles of one module from those of every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ModuleId(usize);

/// What a function is: generated code, an import, or a forwarder to another function.
#[derive(Clone, Debug)]
pub enum FuncKind {
    /// Nothing yet.
    Declared,
    /// Sealed IR.
    Defined(Arc<Function>),
    /// Sealed IR that has become native code, and was not kept. No module has one.
    Compiled,
    /// A Rust function, earlier code, or a table.
    Rust {
        /// `None` after parsing, until the host binds it.
        callable: Option<Arc<dyn Callable>>,
        /// Whether the host said that calling it needs `unsafe`.
        is_unsafe: bool,
    },
    /// A C function.
    C {
        /// How it is called.
        signature: CSignature,
        /// `None` if it is to be found by its name.
        address: Option<u64>,
    },
    /// An entry point through which C calls another function. Its address is a C function pointer.
    Export {
        /// How C calls it.
        signature: CSignature,
        /// What it runs.
        target: FuncId,
    },
    /// A function that the host can replace.
    Replaceable {
        /// What it runs until then.
        target: FuncId,
    },
}

impl FuncKind {
    /// The function that an export or a replaceable function forwards its calls to.
    #[inline]
    pub fn target(&self) -> Option<FuncId> {
        match *self {
            FuncKind::Export { target, .. } | FuncKind::Replaceable { target } => Some(target),
            _ => None,
        }
    }
}

/// One function of a module.
#[derive(Clone, Debug)]
pub struct FuncDecl {
    /// Its name, which need not be unique.
    pub name: Arc<str>,
    /// Its operands and results in the IR.
    pub signature: Signature,
    /// What it is.
    pub kind: FuncKind,
    /// Where it was declared.
    pub location: Location,
    /// Whether it is cold or pure.
    pub marks: Marks,
}

/// One data item of a module: an array.
#[derive(Clone, Debug)]
pub struct DataDecl {
    /// Its name, which need not be unique.
    pub name: Arc<str>,
    /// The layout of one element.
    pub element: Layout,
    /// The number of elements.
    pub len: u32,
    /// Its first bytes, which are valid for the layout. The rest are zero.
    pub bytes: Arc<[u8]>,
    /// Whether code may write it.
    pub mutable: bool,
}

impl DataDecl {
    /// The size in bytes, at most 1 GiB.
    pub fn size(&self) -> usize {
        self.element.size() as usize * self.len as usize
    }
}

/// A module's declarations at one moment.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) id: ModuleId,
    pub(crate) funcs: Vec<FuncDecl>,
    pub(crate) data: Vec<DataDecl>,
    addresses: BTreeMap<(DataId, u32), (Item, Location)>,
    names: names::NameIndex,
}

impl Program {
    pub(crate) fn new() -> Program {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let id = ModuleId(NEXT.fetch_add(1, Ordering::Relaxed));
        let (addresses, names) = Default::default();
        Program { id, funcs: Vec::new(), data: Vec::new(), addresses, names }
    }

    /// Whether a collector may visit the caller's roots during `call`, which is any kind of call.
    pub fn visits_roots(&self, call: &Inst) -> bool {
        let Some(callee) = call.callee() else { return call.op != Op::CallC };
        match &self.func(self.behind_export(callee)).kind {
            FuncKind::Defined(callee) => {
                !callee.references.is_empty() || callee.first_raw.is_some()
            }
            FuncKind::Rust { callable: Some(callable), .. } => callable.visits_roots(),
            FuncKind::C { .. } => false,
            _ => true,
        }
    }

    /// What native code needs of this once it is linked: the functions, without their bodies.
    #[must_use]
    pub fn declarations(&self) -> Program {
        let without_body =
            |FuncDecl { name, signature, kind, location, marks }: &FuncDecl| FuncDecl {
                marks: *marks,
                name: name.clone(),
                signature: signature.clone(),
                kind: if let FuncKind::Defined(_) = kind {
                    FuncKind::Compiled
                } else {
                    kind.clone()
                },
                location: location.clone(),
            };
        let (funcs, (data, addresses, names)) =
            (self.funcs.iter().map(without_body).collect(), Default::default());
        Program { id: self.id, funcs, data, addresses, names }
    }

    /// Whether its native code may call through a table: one of its own, or one that it reaches by
    /// way of earlier code or of a raw pointer.
    pub fn reaches_tables(&self) -> bool {
        self.funcs.iter().any(|decl| match &decl.kind {
            FuncKind::Defined(function) => !function.body.signatures.is_empty(),
            FuncKind::Rust { callable: Some(callable), .. } => callable.reaches_tables(),
            _ => false,
        })
    }

    /// Every function, in the order of declaration.
    #[inline]
    pub fn funcs(&self) -> impl ExactSizeIterator<Item = (FuncId, &FuncDecl)> + Clone {
        self.funcs.iter().enumerate().map(|(index, decl)| (FuncId::new(index), decl))
    }

    /// One function.
    #[inline]
    pub fn func(&self, id: FuncId) -> &FuncDecl {
        &self.funcs[id.index()]
    }

    /// The function that a call of `id` from generated code reaches. Only C goes through an export.
    pub(crate) fn behind_export(&self, id: FuncId) -> FuncId {
        if let FuncKind::Export { target, .. } = self.func(id).kind { target } else { id }
    }

    /// Every data item, in the order of declaration.
    pub fn all_data(&self) -> impl ExactSizeIterator<Item = (DataId, &DataDecl)> + Clone {
        self.data.iter().enumerate().map(|(index, decl)| (DataId::new(index), decl))
    }

    /// One data item.
    #[inline]
    pub fn data(&self, id: DataId) -> &DataDecl {
        &self.data[id.index()]
    }

    /// Checks that every function that is called, or whose address is taken, is defined or bound.
    ///
    /// # Errors
    /// Names the first that is not, and its use.
    pub fn check_complete(&self) -> Result<(), Error> {
        for caller in &self.funcs {
            if let Some(report) = caller.kind.target().and_then(|to| self.func(to).missing()) {
                return Err(report.note("used", caller.location.clone()).into());
            }
            let FuncKind::Defined(function) = &caller.kind else { continue };
            for &inst in &function.references {
                let callee = function.inst(inst).func();
                if let Some(report) = callee.and_then(|callee| self.func(callee).missing()) {
                    return Err(report
                        .function(&caller.name)
                        .note("used", function.location(inst))
                        .into());
                }
            }
        }
        self.check_addresses()
    }

    /// Checks that `decl` may forward to its target, if it has one. The longest chain allowed is an
    /// export of a replaceable function, so there can be no cycle.
    pub(crate) fn check_target(&self, decl: &FuncDecl) -> Result<(), Error> {
        let Some(target) = decl.kind.target().map(|target| self.func(target)) else {
            return Ok(());
        };
        let (name, other) = (&decl.name, &target.name);
        let (kind, message) = match (&decl.kind, &target.kind) {
            (_, FuncKind::Export { .. }) => (
                ErrorKind::Unsupported,
                format!("`{name}` cannot run `{other}`, which is an export"),
            ),
            (FuncKind::Replaceable { .. }, FuncKind::Replaceable { .. }) => {
                (ErrorKind::Unsupported, format!("`{other}` is replaceable already"))
            }
            _ if decl.signature != target.signature => {
                let (wanted, found) = (&decl.signature, &target.signature);
                let message = format!("`{name}` needs `{wanted}`, but `{other}` is `{found}`");
                (ErrorKind::TypeMismatch, message)
            }
            _ => return decl.flaw().or_else(|| target.flaw()).map_or(Ok(()), |no| Err(no.into())),
        };
        let report = Report::new(kind, message).note("declared", target.location.clone());
        Err(report.note("used", decl.location.clone()).into())
    }
}

impl FuncDecl {
    /// Whether there is something to run: the function is defined, bound or in C.
    pub fn is_callable(&self) -> bool {
        !self.is_missing() && self.flaw().is_none()
    }

    pub(crate) fn is_missing(&self) -> bool {
        matches!(self.kind, FuncKind::Declared | FuncKind::Rust { callable: None, .. })
    }

    /// Why there is nothing to run, if so.
    pub(crate) fn missing(&self) -> Option<Report> {
        let (state, help) = match self.kind {
            FuncKind::Declared => (
                "declared but not defined",
                "give it a body with `define`; if that gives an error, it has none",
            ),
            FuncKind::Rust { callable: None, .. } => {
                let help = "give it a Rust function with `Module::bind`, or a table with \
                    `Module::bind_table`";
                ("imported but not bound", help)
            }
            _ => return None,
        };
        let report = Report::new(ErrorKind::Undefined, format!("`{}` is {state}", self.name));
        Some(report.note("declared", self.location.clone()).help(help))
    }

    /// Why no function can have this one's signature, if so.
    #[inline]
    pub(crate) fn flaw(&self) -> Option<Report> {
        if self.marks.is_pure
            && let Some(report) = self.impurity()
        {
            return Some(report);
        }
        let flaw = match &self.kind {
            FuncKind::Export { signature, .. } if signature.fixed_params().is_some() => {
                Some("an export cannot be variadic")
            }
            FuncKind::C { signature, .. } | FuncKind::Export { signature, .. } => signature.flaw(),
            _ => self.signature.flaw(),
        }?;
        Some(self.bad_signature(flaw))
    }

    #[cold]
    fn bad_signature(&self, flaw: &str) -> Report {
        let message = format!("the signature of `{}` is not allowed: {flaw}", self.name);
        Report::new(ErrorKind::BadSignature, message).note("declared", self.location.clone())
    }
}
