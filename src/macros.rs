//! The three macros. Each hands `$crate` to the procedural one, so renaming `idom` does no harm.

/// Compiles a closure of the macro language now, and gives a
/// `Result<`[`Compiled`](crate::Compiled)`, `[`Error`](crate::Error)`>`.
///
/// The parameters need types. A name that the closure does not bind is a Rust value, and becomes a
/// constant.
///
/// ```
/// let factor = 3;
/// let scale = idom::jit!(|x: i64| x * factor)?;
/// assert_eq!(scale.call(14)?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[macro_export]
macro_rules! jit {
    ($($closure:tt)*) => {
        $crate::__private::jit!($crate $($closure)*)
    };
}

/// Defines functions of the macro language in a [`Module`](crate::Module).
///
/// `define!(module, { fn ... })` gives a `Result` of the function's [`Func`](crate::Func), or of a
/// tuple if there are several. They may call each other in any order.
/// `define!(module, func, |...| ...)` defines a function that is declared already.
///
/// ```
/// let module = idom::Module::new();
/// let (even, _odd) = idom::define!(module, {
///     fn even(n: u32) -> bool {
///         n == 0 || odd(n - 1)
///     }
///     fn odd(n: u32) -> bool {
///         n != 0 && even(n - 1)
///     }
/// })?;
/// assert!(idom::compile(&module)?.get(even)?.call(10)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[macro_export]
macro_rules! define {
    ($($functions:tt)*) => {
        $crate::__private::define!($crate $($functions)*)
    };
}

/// Emits an expression of the macro language into an open
/// [`Block`](crate::Block), and gives its [`Value`](crate::Value), a tuple of them, or `()`.
///
/// ```
/// let module = idom::Module::new();
/// let distance = module.declare::<(i64, i64), i64>("distance");
/// module.define(distance, |mut b, (x, y), ret| {
///     let result = idom::emit!(b, if x < y { y - x } else { x - y });
///     b.jump(ret, result)
/// })?;
/// assert_eq!(idom::compile(&module)?.get(distance)?.call(3, 10)?, 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[macro_export]
macro_rules! emit {
    ($($fragment:tt)*) => {
        $crate::__private::emit!($crate $($fragment)*)
    };
}
