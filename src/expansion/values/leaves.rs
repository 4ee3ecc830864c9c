//! To and from the values of the IR that a merge, a variable or a call takes.

use super::reprs::len;
use super::{Any, Emitter, Node, Retype};
use crate::types::{Plain, Shape};
use crate::{Element, ErrorKind, Layout, Ty, Value};
use idom_builder::engine::{Flat, Raw, Repr, Sink, data_once, element_of, refuse};

impl<'f> Emitter<'_, 'f> {
    /// The leaves of `value`, as `repr` lists them.
    pub fn leaves(&mut self, value: Any<'f>, repr: &Repr) -> Vec<Any<'f>> {
        let mut leaves = Vec::new();
        if repr.count() > Repr::MAX_LEAVES {
            let message = "a value of more than 10,000 scalars cannot go to a merge or a call";
            refuse(
                self,
                ErrorKind::Limit,
                message.to_owned(),
                "borrow it, or assign it to a variable",
            );
        } else {
            self.push_leaves(value, repr, &mut leaves);
        }
        leaves
    }

    fn push_leaves(&mut self, value: Any<'f>, repr: &Repr, leaves: &mut Vec<Any<'f>>) {
        let node = self.node(value);
        let is_zero = matches!(node, Some(Node::Zero(_)));
        match (repr, node) {
            (Repr::Leaf(_) | Repr::Char, _) if is_zero => leaves.push(self.zero(repr)),
            (&Repr::Leaf(ty), _) if ty.pointee().is_some() => leaves.push(self.address(value, ty)),
            (Repr::Leaf(_) | Repr::Char, _) => leaves.push(value),
            (&Repr::Reference(slice), _) if is_zero => {
                leaves.extend([self.zero(&Repr::Leaf(slice)), self.integer(Ty::I64, 0)]);
            }
            (&Repr::Reference(ty), Some(Node::Element(slice, index))) => {
                leaves.extend([self.address(slice.value(), ty), index.value()]);
            }
            (Repr::Reference(_), _) => {
                let Repr::Leaf(ty) = repr.clone().alone() else { return };
                let reference = self.address(value, ty);
                let (slice, index) = element_of(self, reference)
                    .unwrap_or_else(|| (self.from_ref(reference), self.integer(Ty::I64, 0)));
                leaves.extend([slice, index]);
            }
            (Repr::Copied(target), _) => {
                let copy = if is_zero { value } else { self.view(value) };
                self.push_leaves(copy, target, leaves);
            }
            (Repr::Members(members, _), _) => {
                for (index, member) in members.iter().enumerate() {
                    let part = if is_zero { self.absent() } else { self.member(value, index) };
                    self.push_leaves(part, member, leaves);
                }
            }
            (Repr::Array(element, len), _) => {
                for index in 0..if element.count() == 0 { 0 } else { *len } {
                    let part = if is_zero { self.absent() } else { self.member(value, index) };
                    self.push_leaves(part, element, leaves);
                }
            }
        }
    }

    /// The value that has these leaves. With too few, as in dead code, it is a placeholder.
    pub(super) fn assemble(&self, repr: &Repr, leaves: &[Raw]) -> Any<'f> {
        match (repr, leaves) {
            _ if leaves.len() != repr.count() => self.never(),
            (Repr::Leaf(_) | Repr::Char, [leaf]) => leaf.value(),
            (Repr::Reference(_), &[slice, index]) => self.add_node(Node::Element(slice, index)),
            (Repr::Copied(target), _) => self.borrow(self.assemble(target, leaves)),
            _ => self.add_node(Node::Leaves(repr.clone(), leaves.into())),
        }
    }

    /// The same, from handles.
    pub fn gathered(&self, repr: &Repr, leaves: &[Any<'f>]) -> Any<'f> {
        self.assemble(repr, &Vec::from_iter(leaves.iter().copied().map(Raw::of)))
    }

    /// What a jump or a call passes for `value`, which is an `S`.
    pub fn arguments<S: Shape>(&mut self, value: Any<'f>) -> Vec<Any<'f>> {
        if !S::IS_ROW && !S::IS_TUPLE && !S::HAS_AGGREGATES && value.ty().is_scalar() {
            return vec![value];
        }
        let members = match S::IS_TUPLE || S::IS_ROW {
            true => self.members(value),
            false => vec![value],
        };
        self.spread(&members, S::reprs())
    }

    /// The leaves of `members`. Any that `reprs` says nothing of go as they are.
    pub fn spread(&mut self, members: &[Any<'f>], reprs: Vec<Repr>) -> Vec<Any<'f>> {
        let (mut reprs, mut leaves) = (reprs.into_iter(), Vec::new());
        for &member in members {
            let repr = reprs.next().filter(|repr| *repr != Repr::Leaf(Ty::Never));
            let repr = repr.unwrap_or_else(|| self.repr(member).alone());
            leaves.extend(self.leaves(member, &repr));
        }
        leaves
    }

    /// The `S` that a call gives.
    pub fn results<S: Shape>(&self, mut leaves: &[Any<'f>]) -> Any<'f> {
        if S::IS_ROW {
            return self.tuple(leaves);
        }
        let member =
            |repr: &Repr| self.gathered(repr, leaves.split_off(..repr.count()).unwrap_or(&[]));
        let members = Vec::from_iter(S::reprs().iter().map(member));
        if S::IS_TUPLE { self.tuple(&members) } else { members[0] }
    }

    /// `value`, in a form that the builder's own methods take.
    pub fn exported(&mut self, value: Any<'f>) -> Any<'f> {
        match (self.node(value), self.repr(value).alone()) {
            (None | Some(Node::Leaves(..)), _) | (_, Repr::Leaf(Ty::RefMut(_))) => {
                self.settled(value)
            }
            (_, repr) if repr.count() > Repr::MAX_LEAVES => value,
            (_, repr) => {
                let leaves = self.leaves(value, &repr);
                self.gathered(&repr, &leaves)
            }
        }
    }

    /// `yes` if `condition` holds and otherwise `no`, without a branch.
    pub fn choose(&mut self, condition: Value<'f, 'f, bool>, yes: Any<'f>, no: Any<'f>) -> Any<'f> {
        let repr = self.repr(yes);
        let (yes, no) = (self.leaves(yes, &repr), self.leaves(no, &repr));
        let leaf = |(yes, no): (Any<'f>, Any<'f>)| match Raw::of(yes).is(Raw::of(no)) {
            true => yes,
            false => self.select(condition, yes, no),
        };
        self.gathered(&repr, &Vec::from_iter(yes.into_iter().zip(no).map(leaf)))
    }

    /// The constant that is a copy of a Rust value.
    pub fn copy_of<T: Flat>(&mut self, value: &T) -> Any<'f> {
        let mut constants = Constants { emitter: self, leaves: Vec::new() };
        T::flat_put(value, &mut constants);
        let leaves = constants.leaves;
        self.settled(self.sparse(&T::flat_repr(), &leaves))
    }

    /// As [`Self::gathered`], where some leaves are absent. A member whose leaves all are is a zero.
    fn sparse(&self, repr: &Repr, leaves: &[Any<'f>]) -> Any<'f> {
        if !leaves.iter().any(|&leaf| self.is_absent(leaf)) {
            return self.gathered(repr, leaves);
        } else if leaves.iter().all(|&leaf| self.is_absent(leaf)) {
            return self.add_node(Node::Zero(repr.clone()));
        }
        let members = (0..len(repr)).filter_map(|index| super::member_repr(repr, index));
        let members = members.map(|(member, range)| self.sparse(&member, &leaves[range]));
        self.aggregate(repr.clone(), &Vec::from_iter(members))
    }

    /// The slice of read-only data that is a copy of `values`. A module holds equal ones once.
    pub fn table<T: Element>(&self, values: &[T]) -> Any<'f> {
        match data_once(self.module(), values) {
            Ok(data) => self.data(data).to(),
            Err(_) if T::layout().is_ok_and(Layout::has_atomics) => {
                let message = "an array of atomics cannot be captured, since that copies it";
                let help = "pass it to the function as a slice";
                refuse(self, ErrorKind::BadLayout, message.to_owned(), help);
                self.never()
            }
            // What is too large for a data item, or opaque, cannot be in a frame either, which the seal says.
            Err(_) => self.as_shared(self.array::<T>(values.len())).to(),
        }
    }

    /// Whether `value` equals `constant`, as a pattern asks. `None` says that it always does.
    pub fn equals_constant(
        &mut self,
        value: Any<'f>,
        constant: Any<'f>,
        repr: &Repr,
    ) -> Option<Value<'f, 'f, bool>> {
        let members = match repr {
            Repr::Leaf(ty) if ty.is_slice() => return Some(self.slices_equal(value, constant)),
            Repr::Leaf(ty) if ty.is_vector() => {
                return Some(self.reduce_and(self.simd_eq(value, constant)).to());
            }
            Repr::Leaf(_) | Repr::Char => return Some(self.eq(value, constant)),
            Repr::Reference(_) | Repr::Copied(_) => {
                let message = "a constant in a pattern cannot hold a reference";
                return Some(self.refuse(message, "compare with `==` in a guard").to());
            }
            _ => 0..len(repr),
        };
        let mut all = None;
        for index in members {
            let (part, wanted) = (self.member(value, index), self.member(constant, index));
            // The fields of a variant count only if the constant holds it.
            if self.is_absent(wanted) {
                continue;
            }
            let member = super::member_repr(repr, index)?.0;
            let Some(equal) = self.equals_constant(part, wanted, &member) else { continue };
            all = Some(all.map_or(equal, |all| self.and(all, equal)));
        }
        all
    }

    pub(super) fn is_absent(&self, value: Any<'f>) -> bool {
        matches!(self.node(value), Some(Node::Zero(_)))
    }

    /// Whether two slices of scalars or of aggregates have the same elements.
    fn slices_equal(&mut self, first: Any<'f>, second: Any<'f>) -> Value<'f, 'f, bool> {
        self.sequences_equal(first, second, &|e, first, second| {
            let repr = e.repr(second);
            e.equals_constant(first, second, &repr).unwrap_or(e.value(true))
        })
    }
}

/// Makes a constant of each leaf.
struct Constants<'e, 'b, 'f> {
    emitter: &'e mut Emitter<'b, 'f>,
    leaves: Vec<Any<'f>>,
}

impl Sink for Constants<'_, '_, '_> {
    fn plain<T: Plain>(&mut self, value: T) {
        self.leaves.push(self.emitter.value(value).to());
    }

    fn slice<T: Element>(&mut self, values: &[T]) {
        self.leaves.push(self.emitter.table(values));
    }

    fn reference<T: Element>(&mut self, value: &T) {
        self.slice(std::slice::from_ref(value));
        self.plain(0usize);
    }

    fn absent<T: Flat>(&mut self) {
        let absent = self.emitter.absent();
        self.leaves.extend(std::iter::repeat_n(absent, T::flat_repr().count()));
    }
}
