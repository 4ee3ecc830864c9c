//! Rust functions that generated code can call.

use super::{Func, Module, check_shapes, signature_of};
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{Const, FuncId, Signature, TrapKind, Ty, word_count};
use crate::program::{Callable, FuncKind, Marks};
use crate::run::{Limits, Roots};
use crate::trap::{Trap, invalid_value};
use crate::types::private::{TOKEN, Token};
use crate::types::{
    Borrow, Parameter, Params, Results, Returns, Static, Tuple, Words, for_each_arity,
};
use std::any::TypeId;
use std::sync::{Arc, PoisonError};

/// What an imported Rust function returns: its [`Results`], or a `Result` of them and a [`Trap`].
#[diagnostic::on_unimplemented(
    message = "an imported function cannot return `{Self}`",
    note = "it returns scalars, vectors, and `Copy` aggregates of those, or any of these in a `Result<_, idom::Trap>`"
)]
pub trait HostResult {
    /// What generated code sees.
    type Results: Results;

    #[doc(hidden)]
    fn into_result(self, _: Token) -> Result<Self::Results, Trap>;
}

impl<R: Results> HostResult for R {
    type Results = R;

    #[inline]
    fn into_result(self, _: Token) -> Result<R, Trap> {
        Ok(self)
    }
}

impl<R: Results> HostResult for Result<R, Trap> {
    type Results = R;

    #[inline]
    fn into_result(self, _: Token) -> Self {
        self
    }
}

/// A Rust function or closure with parameters `P` and results `R`.
///
/// A closure must spell out its parameters' types. It cannot keep a reference that it is given.
/// One whose first parameter is [`Roots`] goes in [`WithRoots`].
#[diagnostic::on_unimplemented(
    message = "generated code cannot call `{Self}`",
    note = "an import is an `Fn + Send + Sync + 'static` of up to 12 scalars, vectors, references and slices",
    note = "if its first parameter is `Roots`, pass `idom::WithRoots(function)`"
)]
pub trait HostFn<P: Params, R: Results>: Send + Sync + 'static {
    /// # Safety
    /// As for `Callable::invoke`, with parameters `P` and results `R`.
    #[doc(hidden)]
    unsafe fn call_with_words(
        &self,
        _: Token,
        words: *mut u64,
        roots: Roots<'_>,
    ) -> Result<(), Trap>;

    #[doc(hidden)]
    fn takes_roots(&self, _: Token) -> bool;

    #[doc(hidden)]
    fn marks(&self, _: Token) -> Marks {
        Marks::NONE
    }

    #[doc(hidden)]
    fn into_callable(self, token: Token) -> Arc<dyn Callable>
    where
        Self: Sized,
    {
        let takes_roots = self.takes_roots(token);
        // `P` may name lifetimes, which a function pointer's type leaves out.
        Arc::new(Typed { function: self, call: Self::call_with_words, takes_roots })
    }
}

/// A Rust function whose first parameter is [`Roots`], as an import. Generated code does not pass that
/// parameter. A macro can call such a function without this.
#[derive(Clone, Copy, Debug)]
pub struct WithRoots<F>(pub F);

/// For the macros: a Rust function whose result is a value, whatever its type. So a `Result` is no trap.
#[diagnostic::on_unimplemented(
    message = "generated code cannot call this Rust function",
    note = "it passes scalars, vectors, references and slices of an `idom::Element`, and aggregates that borrow nothing, and takes no reference back"
)]
pub trait ValueFn<P: Params, R: Returns>: Send + Sync + 'static {
    /// # Safety
    /// As for `Callable::invoke`, with parameters `P` and results `R`.
    unsafe fn call_for_value(
        &self,
        _: Token,
        words: *mut u64,
        roots: Roots<'_>,
    ) -> Result<(), Trap>;
}

/// # Safety
/// `words` must have room for those of `results`.
#[inline]
unsafe fn write_results<R: Returns>(results: &R, words: *mut u64) {
    let mut written = 0..;
    // SAFETY: the caller's promise.
    let put = |word| unsafe { words.add(written.next().unwrap_or(0)).write(word) };
    R::flat_put(results, &mut Words(put));
}

macro_rules! host_fn {
    ($($t:ident $o:ident $v:ident),*) => {
        host_fn!(($($t,)*) where []: $($t $v),*);
    };
    // Calls `function` with the arguments that `words` holds. It is unsafe as `Callable::invoke` is.
    (@apply $function:expr, $words:ident, [$($roots:ident: $first:ident)?]; $($t:ident $v:ident),*) => {{
        #[allow(clippy::too_many_arguments)]
        fn apply<Output, $($first,)? $($t),*>(
            function: impl Fn($($first,)? $($t),*) -> Output,
            $($roots: $first,)?
            $($v: $t),*
        ) -> Output {
            function($($roots,)? $($v),*)
        }
        let reader = || {
            let mut read = 0..;
            move || $words.add(read.next().unwrap_or(0)).read()
        };
        let (mut peek, mut next) = (reader(), reader());
        if Borrow::any_conflict([$($t::borrow_of_argument(&mut peek)),*]) {
            return Err(Trap::new(TrapKind::Overlap));
        }
        // No two conflict, and no borrow outlives this call.
        $(let $v = $t::take_argument(&mut next).ok_or_else(invalid_value::<$t>)?;)*
        apply::<Output, $($first<'_>,)? $($t::Argument<'_>),*>($function, $($roots,)? $($v),*)
    }};
    ($params:ty where [$($bounds:tt)*]: $($t:ident $v:ident),*) => {
        host_fn!(@ $params, [$($bounds)*], Function, false, roots []; $($t $v),*);
        host_fn!(@ $params, [$($bounds)*], WithRoots<Function>, true, roots [roots: Roots, 0]; $($t $v),*);

        #[allow(unused_parens, unused_variables, unused_mut, unused_unsafe)]
        #[diagnostic::do_not_recommend]
        impl<Function, Output, $($t),*> ValueFn<$params, Output> for Function
        where
            Function: Fn($($t),*) -> Output,
            $($t: Parameter,)*
            $($bounds)*
            Function: for<'a> Fn($($t::Argument<'a>),*) -> Output,
            Function: Send + Sync + 'static,
            Output: Returns,
        {
            unsafe fn call_for_value(&self, _: Token, words: *mut u64, _: Roots<'_>) -> Result<(), Trap> {
                // SAFETY: the caller gives valid arguments, and leaves room for the results.
                unsafe { write_results(&host_fn!(@apply self, words, []; $($t $v),*), words) };
                Ok(())
            }
        }
    };
    (@ $params:ty, [$($bounds:tt)*], $import:ty, $takes_roots:literal, $given:ident [$($roots:ident: $first:ident, $field:tt)?]; $($t:ident $v:ident),*) => {
        #[allow(unused_parens, unused_variables, unused_mut, unused_unsafe)]
        #[diagnostic::do_not_recommend]
        impl<Function, Output, $($t),*> HostFn<$params, Output::Results> for $import
        where
            // The first bound tells rustc the types. It must come before the second, which can then
            // tell a function that takes the roots from one that does not.
            Function: Fn($($first<'_>,)? $($t),*) -> Output,
            $($t: Parameter,)*
            $($bounds)*
            // This keeps a borrow from escaping.
            Function: for<'a> Fn($($first<'a>,)? $($t::Argument<'a>),*) -> Output,
            Function: Send + Sync + 'static,
            Output: HostResult,
        {
            fn takes_roots(&self, _: Token) -> bool {
                $takes_roots
            }

            unsafe fn call_with_words(&self, token: Token, words: *mut u64, $given: Roots<'_>) -> Result<(), Trap> {
                // SAFETY: the caller's promise.
                let output = unsafe { host_fn!(@apply &(*self)$(.$field)?, words, [$($roots: $first)?]; $($t $v),*) };
                // SAFETY: the caller leaves room for the results.
                unsafe { write_results(&output.into_result(token)?, words) };
                Ok(())
            }
        }
    };
}

host_fn!(A where [A: Static,]: A a);
host_fn!((A,) where [A: Tuple,]: A a);
for_each_arity!(host_fn);

struct Typed<F> {
    function: F,
    call: unsafe fn(&F, Token, *mut u64, Roots<'_>) -> Result<(), Trap>,
    takes_roots: bool,
}

impl<F: Send + Sync> Callable for Typed<F> {
    unsafe fn invoke(
        &self,
        words: *mut u64,
        _: &mut Limits<'_>,
        roots: Roots<'_>,
    ) -> Result<(), Trap> {
        // SAFETY: the import's signature is that of `call`, and the caller keeps to it.
        unsafe { (self.call)(&self.function, TOKEN, words, roots) }
    }

    fn visits_roots(&self) -> bool {
        self.takes_roots
    }
}

/// An import of scalars and vectors whose types are known only at run time.
struct Untyped<F> {
    function: F,
    signature: Signature,
}

impl<F: Fn(&[Const]) -> Result<Vec<Const>, Trap> + Send + Sync> Callable for Untyped<F> {
    unsafe fn invoke(&self, words: *mut u64, _: &mut Limits<'_>, _: Roots<'_>) -> Result<(), Trap> {
        let (params, wanted) = (self.signature.params(), self.signature.results());
        // SAFETY: the caller gives the words of each parameter.
        let args = unsafe { std::slice::from_raw_parts(words, word_count(params)) };
        let results = (self.function)(&Const::unpack(params, args))?;
        let Some(packed) = pack(wanted, &results) else {
            let message =
                format!("an import with the signature `{}` returned {results:?}", self.signature);
            return Err(Trap::caused(TrapKind::Signature, message.into()));
        };
        // SAFETY: the caller leaves room for the signature's results, and these are they.
        unsafe { words.copy_from_nonoverlapping(packed.as_ptr(), packed.len()) };
        Ok(())
    }

    fn visits_roots(&self) -> bool {
        false
    }
}

/// The words of `values`, if they are one for each scalar and each lane of `types`.
fn pack(types: &[Ty], mut values: &[Const]) -> Option<Vec<u64>> {
    let mut words = Vec::with_capacity(word_count(types));
    for &ty in types {
        match values.split_off(..ty.lanes().unwrap_or(1))? {
            [scalar] if scalar.ty() == ty => words.extend(&scalar.to_words()[..ty.words()]),
            lanes => words.extend(Const::pack(lanes).filter(|vector| vector.0 == ty)?.1),
        }
    }
    values.is_empty().then_some(words)
}

fn rust(callable: Arc<dyn Callable>, is_unsafe: bool) -> FuncKind {
    FuncKind::Rust { callable: Some(callable), is_unsafe }
}

/// For the macros, which import a Rust function at each mention: as [`Module::import`], where one
/// that has no state is imported only once under each name.
#[track_caller]
pub fn import_once<P: Params, R: Results, F: HostFn<P, R>>(
    module: &Module,
    name: &'static str,
    function: F,
) -> Func<P, R> {
    match imported::<F, P, R>(module, name) {
        Some(func) => func,
        None => remember::<F, P, R>(module, name, module.import(name, function)),
    }
}

/// The same for a [`ValueFn`].
#[track_caller]
pub fn import_value_once<P: Params, R: Returns, F: ValueFn<P, R>>(
    module: &Module,
    name: &'static str,
    function: F,
) -> Func<P, R> {
    if let Some(func) = imported::<F, P, R>(module, name) {
        return func;
    }
    let callable = Arc::new(Typed { function, call: F::call_for_value, takes_roots: false });
    let func = module.add(name.into(), signature_of::<P, R>(), rust(callable, false));
    remember::<F, P, R>(module, name, func)
}

fn imported<F: 'static, P, R>(module: &Module, name: &'static str) -> Option<Func<P, R>> {
    let stateless = module.stateless.lock().unwrap_or_else(PoisonError::into_inner);
    stateless.get(&(TypeId::of::<F>(), name)).map(|&id| Func::new(module.id, id))
}

fn remember<F: 'static, P, R>(module: &Module, name: &'static str, func: Func<P, R>) -> Func<P, R> {
    if size_of::<F>() == 0 {
        let mut stateless = module.stateless.lock().unwrap_or_else(PoisonError::into_inner);
        stateless.insert((TypeId::of::<F>(), name), func.id);
    }
    func
}

impl Module {
    /// Imports a Rust function or closure. If it panics, the Rust code that called the generated
    /// code sees that panic.
    ///
    /// Calling it is safe. If a `&mut` argument overlaps another reference, the function does not run,
    /// and the call traps with [`TrapKind::Overlap`].
    #[track_caller]
    pub fn import<P: Params, R: Results>(
        &self,
        name: impl AsRef<str>,
        function: impl HostFn<P, R>,
    ) -> Func<P, R> {
        self.add_import(name.as_ref(), function, false)
    }

    /// Imports a Rust function that trusts its arguments, as an `unsafe fn` does. Code that calls
    /// it needs [`Code::get_unchecked`](crate::Code::get_unchecked).
    #[track_caller]
    pub fn import_unsafe<P: Params, R: Results>(
        &self,
        name: impl AsRef<str>,
        function: impl HostFn<P, R>,
    ) -> Func<P, R> {
        self.add_import(name.as_ref(), function, true)
    }

    #[track_caller]
    fn add_import<P: Params, R: Results>(
        &self,
        name: &str,
        function: impl HostFn<P, R>,
        is_unsafe: bool,
    ) -> Func<P, R> {
        let marks = function.marks(TOKEN);
        let kind = rust(function.into_callable(TOKEN), is_unsafe);
        let func = self.add(name.into(), signature_of::<P, R>(), kind);
        self.mark(func.id, marks);
        func
    }

    /// Imports a Rust closure whose signature is chosen at run time. Results of other types than
    /// the signature's are a trap. A vector or a mask comes and goes as one [`Const`] for each
    /// lane.
    ///
    /// # Errors
    /// If the signature has a slice or a reference.
    #[track_caller]
    pub fn import_dyn(
        &self,
        name: impl AsRef<str>,
        signature: Signature,
        function: impl Fn(&[Const]) -> Result<Vec<Const>, Trap> + Send + Sync + 'static,
    ) -> Result<Func, Error> {
        if !signature.params().iter().all(|ty| ty.is_plain()) {
            let report =
                Report::new(ErrorKind::BadSignature, "`import_dyn` takes only scalars and vectors");
            return Err(report
                .note("at", std::panic::Location::caller())
                .help("use `import` for slices and references")
                .into());
        }
        let callable = Arc::new(Untyped { function, signature: signature.clone() });
        Ok(self.add(name.as_ref().into(), signature, rust(callable, false)))
    }

    /// Makes calls of `func` run a Rust function. `func` must be a function that has only been
    /// declared, or an import in parsed text. An import that the text marks `unsafe` stays unsafe.
    ///
    /// # Errors
    /// If the signatures differ, or `func` has a definition already or belongs to another module.
    #[track_caller]
    pub fn bind<P: Params, R: Results>(
        &self,
        func: Func,
        function: impl HostFn<P, R>,
    ) -> Result<(), Error> {
        let id = self.own(func)?;
        check_shapes::<P, R>(self.read().func(id))?;
        let (marks, callable) = (function.marks(TOKEN), function.into_callable(TOKEN));
        if marks.is_pure {
            self.read().func(id).check_pure_with(&*callable)?;
        }
        self.bind_callable(id, callable)?;
        self.mark(id, marks);
        Ok(())
    }

    /// `callable` must have the signature of `id`.
    #[track_caller]
    pub(crate) fn bind_callable(
        &self,
        id: FuncId,
        callable: Arc<dyn Callable>,
    ) -> Result<(), Error> {
        let decl = self.read().func(id).clone();
        if decl.marks.is_pure {
            decl.check_pure_with(&*callable)?;
        }
        let is_unsafe = matches!(decl.kind, FuncKind::Rust { is_unsafe: true, .. });
        self.complete(id, rust(callable, is_unsafe))
    }
}
