//! Importing a function that is compiled already, and the link by which one module keeps another alive.

use super::{Code, Compiled, Limits, Roots};
use crate::module::{Func, Module};
use crate::program::{Callable, FuncKind};
use crate::trap::Trap;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

/// Holds a function on behalf of other code.
#[derive(Debug)]
pub struct Link {
    /// It is `None` only while it is dropped.
    target: Option<Compiled>,
    /// The code whose import `target` was reached through, if there is one. It is kept alive too.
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
        /// Resets `PENDING` when the loop ends, even if an import's destructor panics.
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

impl Module {
    /// Imports a function that was compiled earlier, whose code then lives as long as this
    /// module's. Native code calls native code directly, with the same fuel, interrupt and stack limit.
    ///
    /// Calling it needs [`Code::get_unchecked`](crate::Code::get_unchecked) if `function` did.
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
