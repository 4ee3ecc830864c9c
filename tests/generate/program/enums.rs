//! Statements on enums and `char`s, and other views of a slice.

use super::body::{Body, Value};
use idom::{Const, Layout, LayoutKind, Op, Ty, Variant};

const EDGES_OF_CHAR: [u64; 6] = [0, 0x61, 0xd7ff, 0xe000, 0xffff, 0x10_ffff];

impl<'f> Body<'f, '_, '_> {
    /// A few operations on one enum or `char`.
    pub fn enum_accesses(&mut self) {
        let layout = self.style.enum_layout(self.dice, 1);
        let borrow = self.exact(Ty::RefMut(layout));
        self.keep(borrow);
        let start = self.scope.values.len();
        for _ in 0..self.dice.range(2..=4) {
            self.access_through(borrow);
        }
        self.observe_from(start);
    }

    /// Writes the enum or the `char` behind `borrow`, or reads it.
    pub fn checked_value_access(&mut self, borrow: Value<'f>) {
        let layout = borrow.ty().pointee().unwrap();
        let writes = borrow.ty().is_mutable() && self.dice.one_in(2);
        match layout.kind() {
            LayoutKind::Enum { variants, .. }
                if layout.as_value().is_none() || self.dice.one_in(2) =>
            {
                let index = self.dice.below(variants.len());
                if !writes {
                    return self.read_variant(borrow, index as u32, variants[index]);
                }
                let fields = variants[index].fields().iter();
                let fields: Vec<_> = fields.map(|field| self.contents(field.1)).collect();
                self.b.write_variant(borrow, index as u32, fields);
            }
            _ if writes => {
                let value = self.contents(layout);
                self.b.write(borrow, value);
            }
            _ => self.keep(self.b.read(borrow)),
        }
    }

    fn read_variant(&mut self, borrow: Value<'f>, index: u32, variant: Variant) {
        let tag = self.b.read_tag(borrow);
        self.keep(tag);
        let read_fields = |body: &mut Self| {
            let start = body.scope.values.len();
            for (&(_, layout), field) in variant.fields().iter().zip(0..) {
                if layout.as_value().is_some() && !body.dice.one_in(4) {
                    body.keep(body.b.read_payload(borrow, index, field));
                } else {
                    let to = body.exact(Ty::RefMut(layout));
                    body.b.copy_payload(to, borrow, index, field);
                    body.access_through(to);
                }
            }
            body.observe_from(start);
        };
        if self.dice.one_in(2) {
            return read_fields(self);
        }
        // The test is as often about another variant, which says nothing for this one.
        let key = self.contents_of_tag(borrow.ty().pointee().unwrap());
        let op = self.dice.pick(&[Op::Eq, Op::Ne]);
        self.unless(self.test(op, tag, key), read_fields);
    }

    /// What `write` or `write_variant` takes for `layout`. It is valid unless the program takes a risk.
    fn contents(&mut self, layout: Layout) -> Value<'f> {
        let valid = match (layout.as_value(), layout.kind()) {
            (None, _) => return self.exact(Ty::Ref(layout)),
            (_, LayoutKind::Char) => [(); 2].map(|()| {
                let code = self.dice.pick(&EDGES_OF_CHAR);
                self.int(Ty::I32, code)
            }),
            (_, LayoutKind::Enum { .. }) => [(); 2].map(|()| self.contents_of_tag(layout)),
            (Some(ty), _) => return self.exact(ty),
        };
        let test = self.exact(Ty::Bool);
        let value = self.b.apply(Op::Select, [test, valid[0], valid[1]]);
        let op = self.dice.pick(&[Op::Add, Op::Sub]);
        if self.takes_risk() { self.with(op, value, 1) } else { value }
    }

    fn contents_of_tag(&mut self, layout: Layout) -> Value<'f> {
        let LayoutKind::Enum { tag, variants, .. } = layout.kind() else { unreachable!() };
        let bits = self.dice.pick(variants).discriminant().cast_unsigned();
        self.b.constant(Const::from_bits(tag, bits).unwrap())
    }

    /// Takes another view of a slice or a reference, or copies to it.
    pub fn slice_view(&mut self) {
        let mut slice = self.any_borrow();
        if !slice.ty().is_slice() {
            slice = self.b.from_ref(slice);
        }
        let (element, len) = (slice.ty().pointee().unwrap(), self.b.len(slice));
        match self.dice.below(5) {
            0 | 1 if slice.ty().is_mutable() && !element.has_atomics() => {
                let mut from = self.exact(Ty::SliceMut(element));
                let mut to = slice;
                if !self.takes_risk() {
                    let (other, most) = (self.b.len(from), self.dice.pick(&[1, 2, 100]));
                    let count = self.b.min(self.b.min(len, other), most);
                    from = self.b.subslice(from, 0, count);
                    to = self.b.subslice(slice, self.b.sub(len, count), len);
                }
                self.b.copy_slice(to, from);
            }
            2 => {
                let (test, empty) = (self.exact(Ty::Bool), self.b.empty_slice_dyn(element));
                let arms = [empty, slice].map(|arm| self.b.as_shared(arm));
                let either = self.b.apply(Op::Select, [test, arms[0], arms[1]]);
                self.keep(self.b.len(either).into_dyn());
            }
            _ => {
                let chunks = self.b.as_chunks_dyn(slice, self.dice.range(1..=4));
                let flat = self.b.as_flattened(chunks);
                let (view, count) = (self.dice.pick(&[chunks, flat]), self.b.len(flat));
                self.keep(count.into_dyn());
                return self.unless(self.b.eq(count, 0), |body| body.access_through(view));
            }
        }
        self.access_through(slice);
    }
}
