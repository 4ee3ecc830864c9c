//! What a collector is given: the roots of the generated frames that wait for it.
//!
//! One call from Rust may pass through several interpreters and native entries. Each links its own
//! frames to those of the one that called it, on the Rust stack, so no thread keeps any state.

use std::cell::Cell;
use std::fmt;

/// The [roots](crate::Block::root) of the current call from Rust, for a garbage collector.
///
/// An import gets them by taking `Roots<'_>` as its first parameter, which generated code does not
/// pass. It is imported in [`WithRoots`](crate::WithRoots). They are good only during that call of the
/// import, and on its thread:
///
/// ```compile_fail
/// # use idom_builder::{Module, Roots, WithRoots};
/// thread_local!(static KEPT: std::cell::Cell<Option<Roots<'static>>> = None.into());
/// Module::new().import("keep", WithRoots(|roots: Roots<'static>| KEPT.set(Some(roots))));
/// ```
///
/// ```compile_fail,E0277
/// # use idom_builder::{Module, Roots, WithRoots};
/// Module::new().import("send", WithRoots(|roots: Roots<'_>| {
///     std::thread::scope(|scope| drop(scope.spawn(move || roots.visit(|_| {}))))
/// }));
/// ```
#[derive(Clone, Copy)]
pub struct Roots<'a>(Option<&'a Frames<'a>>);

/// Hands each slot of some frames to its argument.
type Slots<'a> = &'a dyn Fn(&mut dyn FnMut(&Cell<u64>));

/// The frames of one interpreter or one native entry.
struct Frames<'a> {
    slots: Slots<'a>,
    outer: Roots<'a>,
}

/// What a call from Rust starts with.
pub const NO_ROOTS: Roots<'static> = Roots(None);

/// Runs `call` with the roots that `slots` goes through, and after them those of `outer`.
#[inline]
pub fn with_roots<T>(slots: Slots<'_>, outer: Roots<'_>, call: impl FnOnce(Roots<'_>) -> T) -> T {
    call(Roots(Some(&Frames { slots, outer })))
}

impl Roots<'_> {
    /// Calls `visitor` with each root that is not zero. What it leaves there is the root's new value.
    ///
    /// It goes from the innermost frame outwards, and in each from the last root to the first. It
    /// stops at the Rust or C code that made the call, so it omits the roots of any call outside that.
    pub fn visit(self, mut visitor: impl FnMut(&mut u64)) {
        for frames in std::iter::successors(self.0, |frames| frames.outer.0) {
            // The visitor gets a copy, since it may itself visit the roots.
            (frames.slots)(&mut |slot| {
                let mut word = slot.get();
                if word != 0 {
                    visitor(&mut word);
                    slot.set(word);
                }
            });
        }
    }
}

impl fmt::Debug for Roots<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Roots").finish_non_exhaustive()
    }
}
