//! Code that other code keeps alive: imports of what was compiled earlier, and replacements.

use super::{Code, Compiled};
use super::{Limits, Roots};
use crate::error::{Error, ErrorKind, Report};
use crate::ir::FuncId;
use crate::module::{Func, Module};
use crate::program::{Callable, FuncKind};
use crate::trap::Trap;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::panic::Location;
use std::sync::{Arc, PoisonError, RwLock};

/// Holds a function on behalf of other code.
#[derive(Debug)]
pub struct Link {
    /// It is `None` only while it is dropped.
    target: Option<Compiled>,
    /// The code that passed `target` on, if it came that way.
    giver: Option<Code>,
}

impl Link {
    /// A link to `target`.
    pub fn new(target: Compiled) -> Link {
        Link { target: Some(target), giver: None }
    }

    /// A link to `function`, or to the earlier code that it is an import of. So a function that
    /// passes through many modules is still reached in one step.
    fn direct(function: Compiled) -> Link {
        if let FuncKind::Rust { callable: Some(import), .. } =
            &function.code.0.program.func(function.func).kind
            && let Some(earlier) = import.compiled()
        {
            return Link { target: Some(earlier.clone()), giver: Some(function.code) };
        }
        Link::new(function)
    }

    /// The function that it holds.
    pub fn target(&self) -> &Compiled {
        self.target.as_ref().expect("a link has its target until it is dropped")
    }

    /// Drops it once no call can be inside it. It must have left the table that held it.
    pub fn retire(self) {
        self.target().code.0.engine.reclaimer()(self);
    }
}

impl Callable for Link {
    unsafe fn invoke(
        &self,
        words: *mut u64,
        limits: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap> {
        // SAFETY: a link stands for a function of its target's signature.
        unsafe { self.target().invoke(words, limits, roots) }
    }

    fn compiled(&self) -> Option<&Compiled> {
        Some(self.target())
    }

    fn code_address(&self) -> Option<u64> {
        let Compiled { code, func, .. } = self.target();
        code.0.engine.address(*func)
    }

    fn reaches_tables(&self) -> bool {
        self.target().code.0.engine.reaches_tables()
    }
}

/// In a REPL each module holds the one before it, so the chain is freed in a loop, not by recursion.
impl Drop for Link {
    fn drop(&mut self) {
        type Pending = RefCell<Option<Vec<Code>>>;
        // It is `None` outside the loop. With no destructor, it still serves while a thread ends.
        thread_local!(static PENDING: ManuallyDrop<Pending> = const { ManuallyDrop::new(RefCell::new(None)) });
        /// Ends the loop's turn even if an import's destructor panics.
        struct Turn<'a>(&'a Pending);
        impl Drop for Turn<'_> {
            fn drop(&mut self) {
                drop(self.0.take());
            }
        }
        let held = self.target.take().map(|it| it.code).into_iter().chain(self.giver.take());
        PENDING.with(|pending| {
            let is_outermost = pending.borrow().is_none();
            pending.borrow_mut().get_or_insert_default().extend(held);
            if is_outermost {
                let _turn = Turn(pending);
                std::iter::from_fn(|| pending.borrow_mut().as_mut()?.pop()).for_each(drop);
            }
        });
    }
}

/// What stands in for the functions of one interpreted [`Code`] that have been replaced.
#[derive(Debug, Default)]
pub struct Replacements(RwLock<BTreeMap<FuncId, Arc<dyn Callable>>>);

impl Replacements {
    /// The replacement of `func`. Holding it keeps its code alive, so hold it for the whole call.
    pub fn get(&self, func: FuncId) -> Option<Arc<dyn Callable>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(&func).cloned()
    }

    /// Gives back the former one, whose destructor must not run under the lock.
    pub(crate) fn set(&self, func: FuncId, with: Option<Compiled>) -> Option<Arc<dyn Callable>> {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        match with {
            Some(with) => all.insert(func, Arc::new(Link::new(with))),
            None => all.remove(&func),
        }
    }
}

impl Module {
    /// Imports a function that was compiled earlier, whose code then lives as long as this
    /// module's. Native code calls native code directly, with the same fuel, interrupt and stack limit.
    ///
    /// Calling it needs the `unsafe` look-up if `function` did.
    #[track_caller]
    pub fn import_compiled<P, R>(
        &self,
        name: impl AsRef<str>,
        function: &Compiled<P, R>,
    ) -> Func<P, R> {
        let is_unsafe = !function.code.0.safety.is_safe(function.func);
        let callable = Arc::new(Link::direct(function.clone().into_dyn()));
        let kind = FuncKind::Rust { callable: Some(callable), is_unsafe };
        self.add(name.as_ref().into(), function.signature().clone(), kind)
    }
}

impl Code {
    /// Makes every later call of `func` in this code run `with`. Calls that have begun, on any
    /// thread, finish in the old code, which is freed after the last of them.
    ///
    /// This code now holds `with`. If `with` holds this code too, by importing from it, both live
    /// until [`restore`](Self::restore) or another replacement.
    ///
    /// # Errors
    /// If `func` is not from [`Module::replaceable`], the signatures differ, or `func` is safe to
    /// call and `with` is not.
    #[track_caller]
    pub fn replace<P, R>(&self, func: Func<P, R>, with: &Compiled<P, R>) -> Result<(), Error> {
        let id = self.replaceable(func)?;
        let decl = self.0.program.func(id);
        let name = &decl.name;
        let report = if decl.signature != *with.signature() {
            let (old, new) = (&decl.signature, with.signature());
            let message = format!("`{name}` has the signature `{old}`, not `{new}`");
            Report::new(ErrorKind::TypeMismatch, message)
        } else if self.0.safety.is_safe(id)
            && let Some(why) = with.code.objection(with.func)
        {
            let message = format!("`{name}` takes only a safe replacement, and {}", why.message);
            Report { message, help: None, ..why }
        } else {
            // SAFETY: the signature and the verdict were just compared.
            return unsafe { self.0.engine.replace(id, Some(with.clone().into_dyn())) };
        };
        Err(report.note("replaced", Location::caller()).into())
    }

    /// Makes `func` run its first definition again, and lets go of its replacement.
    ///
    /// # Errors
    /// If `func` is not from [`Module::replaceable`].
    #[track_caller]
    pub fn restore<P, R>(&self, func: Func<P, R>) -> Result<(), Error> {
        let id = self.replaceable(func)?;
        // SAFETY: there is no replacement to vouch for.
        unsafe { self.0.engine.replace(id, None) }
    }

    #[track_caller]
    fn replaceable<P, R>(&self, func: Func<P, R>) -> Result<FuncId, Error> {
        let id = self.complete(func)?;
        match self.0.program.func(id).kind {
            FuncKind::Replaceable { .. } => Ok(id),
            _ => Err(self.unfit(id, "replaceable", "make one with `Module::replaceable`")),
        }
    }
}
