//! Places: reading and writing through a reference, whether or not that has an address.

use super::reprs::{has_array, len, member_repr, storage};
use super::{Any, Emitter, Node, Retype};
use crate::{Dyn, LayoutKind, Ty, Value, Var};
use idom_builder::engine::{Raw, Repr, VarId, group_as_var, var_as_group, variable, variable_ty};

/// Where a variable is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In variables of the IR, unless it has an array.
    Registers,
    /// In memory if that can hold it, since a `&mut` to it may be kept.
    Memory,
}

impl<'f> Emitter<'_, 'f> {
    /// `&value`.
    pub fn borrow(&self, value: Any<'f>) -> Any<'f> {
        match self.node(value) {
            Some(Node::Stored { at, .. }) => self.as_shared::<Dyn>(at.value()),
            _ => self.add_node(Node::Borrowed(Raw::of(value))),
        }
    }

    /// `&*place`. Nothing may change what is borrowed, so a place with no address is read now.
    pub fn shared(&mut self, place: Any<'f>) -> Any<'f> {
        match self.node(place) {
            None => self.as_shared(place),
            Some(Node::Borrowed(_)) => place,
            Some(Node::Element(slice, index)) => {
                self.unchecked_element(self.as_shared::<Dyn>(slice.value()), index.value::<usize>())
            }
            Some(_) => {
                let value = self.view(place);
                self.borrow(value)
            }
        }
    }

    /// Whether `value` is a reference or a slice.
    pub fn is_place(&self, value: Any<'f>) -> bool {
        use Node::*;
        match self.node(value) {
            None => value.ty().pointee().is_some(),
            Some(
                Borrowed(_) | Variables(..) | Element(..) | Member(..) | Chosen(..) | Lane(..),
            ) => true,
            Some(_) => false,
        }
    }

    /// The place behind all the references that `place` leads through. That may be a slice.
    pub fn innermost(&mut self, mut place: Any<'f>) -> Any<'f> {
        loop {
            place = self.settled(place);
            let holds_one = match self.target_repr(place) {
                Repr::Leaf(ty) => ty.pointee().is_some(),
                other => matches!(other, Repr::Reference(_) | Repr::Copied(_)),
            };
            if !holds_one {
                return place;
            }
            place = self.view(place);
        }
    }

    /// `value` itself, or what its references lead to. A slice stays as it is.
    pub fn dereferenced(&mut self, value: Any<'f>) -> Any<'f> {
        if !self.is_place(value) {
            return value;
        }
        let place = self.innermost(value);
        if place.ty().is_slice() { place } else { self.view(place) }
    }

    /// `*place`, as a copy.
    pub fn get(&mut self, place: Any<'f>) -> Any<'f> {
        let view = self.view(place);
        self.owned(view)
    }

    /// `*place`, which may change when that is written. It is for use at once.
    pub fn view(&mut self, place: Any<'f>) -> Any<'f> {
        let place = self.settled(place);
        let value = match self.node(place) {
            None => return self.stored(place, true),
            Some(Node::Borrowed(value)) => value.value(),
            Some(Node::Variables(repr, variables)) => {
                let read = |leaf: &VarId| self.value::<Dyn>(leaf.var());
                self.gathered(&repr, &Vec::from_iter(variables.iter().map(read)))
            }
            Some(Node::Member(whole, index)) => {
                let whole = self.view(whole.value());
                self.member(whole, index)
            }
            Some(Node::Chosen(array, index)) => {
                let array = self.view(array.value());
                let mut chosen = self.member(array, 0);
                for at in 1..len(&self.repr(array)) {
                    let is_it = self.eq::<usize>(index.value(), at);
                    chosen = self.choose(is_it, self.member(array, at), chosen);
                }
                chosen
            }
            Some(Node::Lane(vector, index)) => {
                let vector = self.view(vector.value());
                self.extract_lane(vector, index.value())
            }
            Some(_) => self.never(),
        };
        self.settled(value)
    }

    /// `*place = value`.
    pub fn put(&mut self, place: Any<'f>, value: Any<'f>) {
        let place = self.settled(place);
        match self.node(place) {
            None => self.write_value(place, value),
            Some(Node::Variables(repr, variables)) => {
                for (variable, leaf) in variables.iter().zip(self.leaves(value, &repr)) {
                    self.set::<Dyn>(variable.var(), leaf);
                }
            }
            Some(Node::Member(whole, index)) if self.is_leaf(whole.value()) => {
                self.write_fields(whole.value(), index - 1, value);
            }
            Some(Node::Member(whole, index)) => {
                let old = self.view(whole.value());
                let mut members = self.members(old);
                members.get_mut(index).into_iter().for_each(|member| *member = value);
                self.put(whole.value(), self.aggregate(self.repr(old), &members));
            }
            Some(Node::Chosen(array, index)) => {
                for at in 0..len(&self.target_repr(array.value())) {
                    let element = self.member_place(array.value(), at);
                    let (old, is_it) = (self.get(element), self.eq::<usize>(index.value(), at));
                    let new = self.choose(is_it, value, old);
                    self.put(element, new);
                }
            }
            Some(Node::Lane(vector, index)) => {
                let old = self.view(vector.value());
                self.put(vector.value(), self.insert_lane(old, index.value(), value));
            }
            Some(_) => _ = self.refuse("this changes a temporary", "give it a `let mut` first"),
        }
    }

    /// The place of a member of what lies in `place`.
    pub fn member_place(&mut self, place: Any<'f>, index: usize) -> Any<'f> {
        let place = self.settled(place);
        match self.node(place) {
            None => match place.ty().pointee().map(|layout| layout.kind()) {
                Some(LayoutKind::Struct(_)) => self.field_dyn(place, index as u32),
                Some(LayoutKind::Array(..)) => self.element(self.as_slice(place), index),
                Some(_) if place.ty().is_mutable() => {
                    self.add_node(Node::Member(Raw::of(place), index))
                }
                _ => self.borrow(self.member(self.stored(place, true), index)),
            },
            Some(Node::Borrowed(value)) => self.borrow(self.member(value.value(), index)),
            Some(Node::Variables(repr, variables)) => match member_repr(&repr, index) {
                Some((member, range)) if range.end <= variables.len() => {
                    self.add_node(Node::Variables(member, variables[range].into()))
                }
                _ => self.never(),
            },
            Some(_) => self.add_node(Node::Member(Raw::of(place), index)),
        }
    }

    /// The place of one lane of the vector in `place`.
    pub fn lane_place(&mut self, place: Any<'f>, index: Value<'f, 'f, usize>) -> Any<'f> {
        let lane = self.add_node(Node::Lane(Raw::of(place), Raw::of(index)));
        let is_shared = matches!(self.repr(place), Repr::Reference(Ty::Slice(_)));
        if is_shared { self.shared(lane) } else { lane }
    }

    /// A new variable with no value yet.
    pub fn declare(&mut self, repr: Repr, home: Home) -> Var<'f, 'f> {
        let layout = storage(&repr).filter(|_| home == Home::Memory || has_array(&repr));
        if let Some(layout) = layout {
            return group_as_var(self.add_node(Node::Addressed(Raw::of(self.slot_of(layout)))));
        } else if let Repr::Leaf(ty) = repr {
            return variable(self, ty).var();
        }
        let mut types = Vec::new();
        repr.push_types(&mut types);
        let variables = types.into_iter().map(|ty| variable(self, ty)).collect();
        group_as_var(self.add_node(Node::Variables(repr, variables)))
    }

    /// A new variable that starts as `value`.
    pub fn variable(&mut self, value: Any<'f>, home: Home) -> Var<'f, 'f> {
        if home == Home::Registers && self.is_leaf(value) {
            return self.var(value);
        }
        let variable = self.declare(self.repr(value).alone(), home);
        self.put(self.place_of(variable), value);
        variable
    }

    /// The place of such a variable, which only the library reads.
    pub fn cell(&mut self, value: impl Retype<'f>) -> Any<'f> {
        let variable = self.variable(value.to(), Home::Registers);
        self.place_of(variable)
    }

    /// `&mut variable`.
    pub fn place_of<T>(&self, variable: Var<'f, '_, T>) -> Any<'f> {
        let Some(group) = var_as_group(variable).map(Retype::to) else {
            let variable = VarId::of(variable);
            let repr = Repr::Leaf(variable_ty(self, variable));
            return self.add_node(Node::Variables(repr, [variable].into()));
        };
        if let Some(Node::Addressed(at)) = self.node(group) { at.value() } else { group }
    }

    /// Whether writing `place` changes something.
    pub fn is_writable(&self, place: Any<'f>) -> bool {
        match self.node(place) {
            None => place.ty().is_mutable(),
            Some(node) => !matches!(node, Node::Borrowed(_)),
        }
    }
}
