//! A receiver that the arguments of its method may change, as in `x.plus(x.take())`.
//!
//! Rust reads a `self` before the arguments, but a `&mut self` is the place itself, and the macros cannot
//! tell which a method has. Rust lets the arguments change only the first kind. So the method is given the
//! place with its earlier value, and if it leaves that alone, the place gets its later value back.

use super::reprs::has_array;
use super::{Any, Emitter, Retype};
use crate::{Dyn, Ty, Value};
use idom_builder::engine::Repr;

/// A receiver's place, with its values before and after the arguments.
#[derive(Clone, Copy, Debug)]
pub struct Saved<'f> {
    place: Any<'f>,
    before: Any<'f>,
    after: Any<'f>,
}

impl<'f> Emitter<'_, 'f> {
    /// Reads `place` before the arguments, if they could change it and a method could take it by value.
    pub fn save(&mut self, place: Any<'f>) -> Option<Saved<'f>> {
        let is_plain = |layout: crate::Layout| !layout.has_atomics() && !layout.has_opaque();
        if !self.is_place(place)
            || !self.is_writable(place)
            || !place.ty().pointee().is_none_or(is_plain)
        {
            return None;
        }
        let (repr, mut types) = (self.target_repr(place), Vec::new());
        if has_array(&repr) || matches!(repr, Repr::Leaf(_)) {
            return None;
        }
        repr.push_types(&mut types);
        types.iter().all(|ty| !ty.is_vector()).then(|| {
            let before = self.get(place);
            Saved { place, before, after: before }
        })
    }

    /// Puts the earlier value there, for the method.
    pub fn rewind(&mut self, saved: Saved<'f>) -> Saved<'f> {
        let after = self.get(saved.place);
        self.put(saved.place, saved.before);
        Saved { after, ..saved }
    }

    /// Puts the later value back, unless the method has written another.
    pub fn restore(&mut self, Saved { place, before, after }: Saved<'f>) {
        let (repr, now) = (self.repr(before), self.view(place));
        let pairs = self.leaves(before, &repr).into_iter().zip(self.leaves(now, &repr));
        let bits = |leaf: Any<'f>| -> Value<'f, 'f, Dyn> {
            match leaf.ty() {
                Ty::F32 => self.bitcast::<u32, f32>(leaf.to::<f32>()).to(),
                Ty::F64 => self.bitcast::<u64, f64>(leaf.to::<f64>()).to(),
                _ => leaf,
            }
        };
        let scalars = pairs.filter(|(leaf, _)| leaf.ty().is_scalar());
        let is_same =
            scalars.fold(self.value(true), |all, (x, y)| self.and(all, self.eq(bits(x), bits(y))));
        self.when(is_same, |e| e.put(place, after));
    }
}
