//! The receiver of a method that Rust runs, where the arguments may change it.
//!
//! Rust reads a `self` before the arguments, but a `&mut self` is the place itself, and the macros cannot
//! tell which a method has. Rust lets the arguments change only the first kind. So if they do change it, the
//! method is given the earlier value, and the place gets the later one back afterwards.

use super::{Any, Emitter, Retype};
use crate::{Layout, Ty, Value};
use idom_builder::engine::Repr;

/// A receiver's place, with its value before the arguments.
#[derive(Clone, Copy, Debug)]
pub struct Saved<'f> {
    place: Any<'f>,
    before: Any<'f>,
}

/// A place that holds its earlier value again.
#[derive(Clone, Copy, Debug)]
pub struct Rewound<'f> {
    saved: Saved<'f>,
    after: Any<'f>,
    has_changed: Value<'f, 'f, bool>,
}

/// Whether an aggregate lies inside it, as the payload of an `Option` does.
fn is_nested(repr: &Repr) -> bool {
    match repr {
        Repr::Members(members, _) => {
            members.iter().any(|member| matches!(member, Repr::Members(..)) || is_nested(member))
        }
        Repr::Array(element, _) => is_nested(element),
        _ => false,
    }
}

impl<'f> Emitter<'_, 'f> {
    /// Whether `place` can be written, and may hold an `Option` or a `Result`.
    pub fn may_have_stale_payload(&self, place: Any<'f>) -> bool {
        self.is_writable(place) && is_nested(&self.target_repr(place))
    }

    /// Reads `place` before the arguments, if it can be copied.
    pub fn save(&mut self, place: Any<'f>) -> Option<Saved<'f>> {
        let is_plain = |layout: Layout| !layout.has_atomics() && !layout.has_opaque();
        let can_copy = self.is_place(place) && place.ty().pointee().is_none_or(is_plain);
        can_copy.then(|| Saved { place, before: self.get(place) })
    }

    /// A place that holds the earlier value. Unless the arguments have changed that, it keeps its address.
    pub fn rewind(&mut self, saved: Saved<'f>) -> (Any<'f>, Option<Rewound<'f>>) {
        let Saved { place, before } = saved;
        if self.is_writable(place) {
            let after = self.get(place);
            let is_same = self.has_same_bits(before, after);
            let has_changed = self.not(is_same);
            self.when(has_changed, |e| e.put(place, before));
            return (place, Some(Rewound { saved, after, has_changed }));
        }
        let copy = self.borrow(before);
        if !self.is_leaf(place) {
            return (copy, None);
        }
        let after = self.view(place);
        let is_same = self.has_same_bits(before, after);
        (self.either(is_same, |_| place, |_| copy), None)
    }

    /// Puts the later value back. If the method has written another, rustc would have refused the call.
    pub fn restore(&mut self, Rewound { saved, after, has_changed }: Rewound<'f>) {
        self.when(has_changed, |e| {
            let now = e.view(saved.place);
            let is_same = e.has_same_bits(saved.before, now);
            e.panic_if(e.not(is_same), "both a method and its arguments changed its receiver");
            e.put(saved.place, after);
        });
    }

    fn has_same_bits(&mut self, x: Any<'f>, y: Any<'f>) -> Value<'f, 'f, bool> {
        let pairs = match self.repr(x) {
            Repr::Array(..) => return self.sequences_equal(x, y, &|e, x, y| e.has_same_bits(x, y)),
            Repr::Leaf(Ty::F32) => {
                return self.eq(
                    self.bitcast::<u32, f32>(x.to::<f32>()),
                    self.bitcast::<u32, f32>(y.to::<f32>()),
                );
            }
            Repr::Leaf(Ty::F64) => {
                return self.eq(
                    self.bitcast::<u64, f64>(x.to::<f64>()),
                    self.bitcast::<u64, f64>(y.to::<f64>()),
                );
            }
            Repr::Leaf(ty) if let Some(lanes) = ty.lanes() => {
                let pair = |at: usize| [x, y].map(|vector| self.extract_lane(vector, at));
                Vec::from_iter((0..lanes).map(pair))
            }
            Repr::Leaf(ty) if ty.is_scalar() => return self.eq(x, y),
            Repr::Char => return self.eq(x, y),
            _ => self.members(x).into_iter().zip(self.members(y)).map(<[_; 2]>::from).collect(),
        };
        pairs.into_iter().fold(self.value(true), |all, [x, y]| {
            let is_same = self.has_same_bits(x, y);
            self.and(all, is_same)
        })
    }
}
