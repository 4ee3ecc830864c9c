//! The values of the macro language while it generates, with their Rust types forgotten.
//!
//! Every expression gives one handle. That of a scalar, a slice or a reference into memory is a value
//! of the IR. Any other stands for a [`Node`], and takes instructions only as its parts are used. So
//! `&x` needs no memory, and an `Option` that is made and then matched is two values and a branch.

mod emitter;
mod leaves;
mod memory;
mod places;
mod receiver;
mod reprs;
mod sequences;

pub use emitter::{Emitter, Retype, Target};
pub use memory::MOST_UNROLLED;
pub use places::Home;
pub use receiver::{Rewound, Saved};
pub use sequences::Index;

use crate::{Block, Const, Ty, Value};
use idom_builder::engine::{Group, Raw, Repr, VarId, add_group, group_of};
use reprs::{member_repr, repr_of_layout, storage};
use std::rc::Rc;

/// A value of any type and scope.
pub type Any<'f> = Value<'f, 'f>;

/// What a handle that is no value of the IR stands for.
#[derive(Clone, Debug)]
enum Node {
    /// A struct, an enum, a tuple or an array, as its members.
    Members(Repr, Rc<[Raw]>),
    /// The same, as its leaves.
    Leaves(Repr, Rc<[Raw]>),
    /// An array of copies of one value.
    Repeat(Repr, Raw),
    /// The payload of a variant that is not held, and so also `None`.
    Zero(Repr),
    /// The array of the bytes of an integer, lowest first.
    Bytes(Raw),
    /// What lies behind a reference. Unless it is a view, nothing else writes there.
    Stored { at: Raw, is_view: bool },
    /// The fields of one variant of such an enum.
    Payload { at: Raw, variant: usize },

    // The rest are references, which the code here calls places.
    /// A shared reference to a value that has no address.
    Borrowed(Raw),
    /// A variable for each leaf.
    Variables(Repr, Rc<[VarId]>),
    /// A variable that is in memory.
    Addressed(Raw),
    /// An element of a slice, whose index has not been checked yet.
    Element(Raw, Raw),
    /// A member of a place, where no reference can point: in an enum in memory, for one.
    Member(Raw, usize),
    /// The element at a run-time index of an array that is not in memory.
    Chosen(Raw, Raw),
    /// One lane of the vector in a place.
    Lane(Raw, Raw),
}

/// The members of an `Option` or a `Result`, after its tag.
const FAILURE: usize = 1;
const SUCCESS: usize = 2;

impl<'f> Emitter<'_, 'f> {
    fn add_node(&self, node: Node) -> Any<'f> {
        let group = match node {
            Node::Leaves(repr, leaves) => Group::Values(repr, leaves),
            Node::Variables(repr, variables) => Group::Variables(repr, variables),
            other => Group::Deferred(Rc::new(other)),
        };
        add_group(self, group)
    }

    fn node(&self, value: Any<'f>) -> Option<Node> {
        match group_of(self, value)? {
            Group::Values(repr, leaves) => Some(Node::Leaves(repr, leaves)),
            Group::Variables(repr, variables) => Some(Node::Variables(repr, variables)),
            Group::Deferred(node) => node.downcast_ref().cloned(),
        }
    }

    /// Whether it is one value of the IR, a literal or a placeholder.
    pub fn is_leaf(&self, value: Any<'f>) -> bool {
        is_leaf(self, value)
    }

    /// The aggregate with these members.
    pub fn aggregate(&self, repr: Repr, members: &[Any<'f>]) -> Any<'f> {
        self.add_node(Node::Members(repr, members.iter().copied().map(Raw::of).collect()))
    }

    /// A tuple, or the fields of a variant.
    pub fn tuple(&self, members: &[Any<'f>]) -> Any<'f> {
        self.aggregate(Repr::of(members.iter().map(|&member| self.repr(member))), members)
    }

    /// `()`.
    pub fn unit(&self) -> Any<'f> {
        self.tuple(&[])
    }

    /// `[element; len]`, where `repr` is that of an element.
    pub fn repeated(&self, repr: Repr, element: Any<'f>, len: usize) -> Any<'f> {
        self.add_node(Node::Repeat(Repr::Array(Rc::new(repr), len), Raw::of(element)))
    }

    /// The bytes of an integer, lowest first.
    pub fn bytes(&self, integer: Any<'f>) -> Any<'f> {
        if integer.ty().is_int() { self.add_node(Node::Bytes(Raw::of(integer))) } else { integer }
    }

    /// The variant `index` of an enum, whose tag is `tag`.
    pub fn variant(&self, repr: Repr, index: usize, tag: i128, fields: &[Any<'f>]) -> Any<'f> {
        let Repr::Members(members, _) = &repr else { return self.never() };
        let member = |(at, member): (usize, &Repr)| match member {
            Repr::Leaf(ty) => self.integer(*ty, tag),
            _ if at == index + 1 => self.aggregate(member.clone(), fields),
            _ => self.zero(member),
        };
        let members = Vec::from_iter(members.iter().enumerate().map(member));
        self.aggregate(repr, &members)
    }

    /// `Some(payload)` if `holds`, and otherwise `None`.
    pub fn option(&self, holds: impl Retype<'f>, payload: impl Retype<'f>) -> Any<'f> {
        self.tuple(&[holds.to(), self.unit(), self.tuple(&[payload.to()])])
    }

    /// `Some(payload)`.
    pub fn some(&self, payload: impl Retype<'f>) -> Any<'f> {
        self.option(self.value(true), payload)
    }

    /// The `None` of whatever `Option` it is merged with.
    pub fn none(&self) -> Any<'f> {
        self.option(self.value(false), self.absent())
    }

    /// A payload that is never looked at, and fits whatever it is merged with.
    pub fn absent(&self) -> Any<'f> {
        self.add_node(Node::Zero(Repr::Leaf(Ty::Never)))
    }

    /// `Ok(ok)` if `holds`, and otherwise `Err(error)`.
    pub fn result(&self, holds: impl Retype<'f>, ok: impl Retype<'f>, error: Any<'f>) -> Any<'f> {
        self.tuple(&[holds.to(), self.tuple(&[error]), self.tuple(&[ok.to()])])
    }

    /// Whether it is `Some` or `Ok`.
    pub fn holds(&self, value: Any<'f>) -> Value<'f, 'f, bool> {
        self.member(value, 0).to()
    }

    /// What `Some` or `Ok` has. It may be passed on but not used, until it is [`Self::settled`].
    pub fn payload(&self, value: Any<'f>) -> Any<'f> {
        self.member(self.member(value, SUCCESS), 0)
    }

    /// The same for `Err`.
    pub fn error(&self, value: Any<'f>) -> Any<'f> {
        self.member(self.member(value, FAILURE), 0)
    }

    /// The place of what `Some` or `Ok` has, or with `false` of what `Err` has.
    pub fn payload_place(&mut self, place: Any<'f>, holds: bool) -> Any<'f> {
        let variant = self.member_place(place, if holds { SUCCESS } else { FAILURE });
        self.member_place(variant, 0)
    }

    /// A member of an aggregate that is known to be there. A reference has its index checked.
    pub fn settled(&self, member: Any<'f>) -> Any<'f> {
        match self.node(member) {
            Some(Node::Element(slice, index)) => {
                self.element::<crate::Dyn>(slice.value(), index.value())
            }
            _ => member,
        }
    }

    /// `&slice[index]`, which is checked only once it is [settled](Self::settled).
    pub fn unchecked_element(&self, slice: Any<'f>, index: impl Retype<'f>) -> Any<'f> {
        self.add_node(Node::Element(Raw::of(slice), Raw::of(index.to::<usize>())))
    }

    /// A member of a struct or an array. Those of an enum are its tag, and then each variant.
    pub fn member(&self, value: Any<'f>, index: usize) -> Any<'f> {
        let found = self.node(value).and_then(|node| match node {
            Node::Members(_, members) => Some(members.get(index)?.value()),
            Node::Leaves(repr, leaves) => {
                let (member, range) = member_repr(&repr, index)?;
                Some(self.assemble(&member, leaves.get(range)?))
            }
            Node::Repeat(_, element) => Some(element.value()),
            Node::Zero(repr) => {
                Some(member_repr(&repr, index).map_or(value, |(member, _)| self.zero(&member)))
            }
            Node::Bytes(integer) => {
                let shifted = self.shr::<u64, u32>(integer.value(), 8 * index as u32);
                Some(self.cast_dyn(shifted, Ty::I8))
            }
            Node::Stored { at, is_view } => Some(self.stored_member(at.value(), index, is_view)),
            Node::Payload { at, variant } => self.stored_field(at.value(), variant, index),
            _ => None,
        });
        found.unwrap_or(self.never())
    }

    /// The members of a tuple or an array.
    pub fn members(&self, value: Any<'f>) -> Vec<Any<'f>> {
        (0..self.member_count(value)).map(|index| self.member(value, index)).collect()
    }

    /// How many members it has.
    pub fn member_count(&self, value: Any<'f>) -> usize {
        reprs::len(&self.repr(value))
    }

    /// The same for what lies in `place`.
    pub fn target_member_count(&self, place: Any<'f>) -> usize {
        reprs::len(&self.target_repr(place))
    }

    /// The first member of a constant, if no other has a leaf that is not absent. So it is the tag of
    /// a variant without fields, or what a newtype holds.
    pub fn only_tag(&self, constant: Any<'f>) -> Option<Any<'f>> {
        let members = self.members(constant);
        let (&first, rest) = members.split_first()?;
        let is_empty = |&member: &Any<'f>| self.is_absent(member) || self.repr(member).count() == 0;
        rest.iter().all(is_empty).then_some(first)
    }

    /// Some elements of an array, as another.
    pub fn subarray(&self, array: Any<'f>, range: std::ops::Range<usize>) -> Any<'f> {
        let Repr::Array(element, _) = self.repr(array) else { return self.never() };
        let elements = Vec::from_iter(range.map(|index| self.member(array, index)));
        self.aggregate(Repr::Array(element, elements.len()), &elements)
    }

    /// How `value` goes to a merge, as a member of an aggregate.
    pub fn repr(&self, value: Any<'f>) -> Repr {
        let Some(node) = self.node(value) else { return Repr::member(value.ty()) };
        let reference = |target: Repr, slice: fn(_) -> Ty| match storage(&target) {
            Some(layout) => Repr::Reference(slice(layout)),
            None => Repr::Copied(Rc::new(target)),
        };
        match node {
            Node::Members(repr, _) | Node::Leaves(repr, _) => repr,
            Node::Repeat(repr, _) | Node::Zero(repr) => repr,
            Node::Bytes(integer) => {
                let size = integer.value::<()>().ty().size().unwrap_or(0);
                Repr::Array(Rc::new(Repr::Leaf(Ty::I8)), size as usize)
            }
            Node::Stored { at, .. } => self.target_repr(at.value()),
            Node::Payload { at, variant } => self.member_of(at.value(), variant + 1),
            Node::Element(slice, _) => Repr::Reference(slice.value::<()>().ty()),
            Node::Borrowed(_) => reference(self.target_repr(value), Ty::Slice),
            _ => reference(self.target_repr(value), Ty::SliceMut),
        }
    }

    /// That of what lies in `place`.
    fn target_repr(&self, place: Any<'f>) -> Repr {
        match self.node(place) {
            None => place.ty().pointee().map_or(Repr::Leaf(Ty::Never), repr_of_layout),
            Some(Node::Borrowed(value)) => self.repr(value.value()),
            Some(Node::Variables(repr, _)) => repr,
            Some(Node::Addressed(at) | Node::Element(at, _)) => self.target_repr(at.value()),
            Some(Node::Member(whole, index)) => self.member_of(whole.value(), index),
            Some(Node::Chosen(array, _)) => self.member_of(array.value(), 0),
            Some(Node::Lane(vector, _)) => match self.target_repr(vector.value()) {
                Repr::Leaf(ty) => Repr::Leaf(ty.lane()),
                other => other,
            },
            Some(_) => Repr::Leaf(Ty::Never),
        }
    }

    fn member_of(&self, place: Any<'f>, index: usize) -> Repr {
        member_repr(&self.target_repr(place), index).map_or(Repr::Leaf(Ty::Never), |found| found.0)
    }

    /// What a variant that is not held has.
    pub fn zero(&self, repr: &Repr) -> Any<'f> {
        match *repr {
            Repr::Char => self.integer(Ty::I32, 0),
            Repr::Leaf(Ty::Slice(element)) => self.as_shared(self.empty_slice_dyn(element)),
            Repr::Leaf(Ty::SliceMut(element)) => self.empty_slice_dyn(element),
            Repr::Leaf(ty) if ty.pointee().is_none() => match ty.lanes() {
                Some(lanes) => self.splat_dyn(self.integer(ty.lane(), 0), lanes),
                None => self.integer(ty, 0),
            },
            _ => self.add_node(Node::Zero(repr.clone())),
        }
    }

    /// The constant of type `ty` that `value as` gives. For `Never` it is a literal.
    pub fn integer(&self, ty: Ty, value: i128) -> Any<'f> {
        self.constant(match ty {
            Ty::Bool => Const::Bool(value != 0),
            Ty::I8 => (value as i8).into(),
            Ty::I16 => (value as i16).into(),
            Ty::I32 => (value as i32).into(),
            Ty::I64 => (value as i64).into(),
            Ty::I128 => value.into(),
            Ty::F32 => (value as f32).into(),
            Ty::F64 => (value as f64).into(),
            Ty::Ptr => std::ptr::without_provenance::<u8>(value as usize).into(),
            _ => return self.lit(value),
        })
    }
}

/// Whether `value` is one value of the IR, a literal or a placeholder.
pub fn is_leaf<'f, T>(block: &Block<'f, '_>, value: Value<'f, '_, T>) -> bool {
    value.ty() != Ty::Never || group_of(block, value.into_dyn()).is_none()
}
