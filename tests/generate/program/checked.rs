//! Statements on slices and references. A slice is empty only where the program takes a risk.

use super::body::{Body, Value};
use idom::{LayoutKind, Op, Ty};

type Index<'f> = idom::Value<'f, 'f, usize>;

impl<'f> Body<'f, '_, '_> {
    /// Goes down from a slice or a reference to one value, and reads it, writes it, or both.
    pub fn checked_access(&mut self) {
        let borrow = self.any_borrow();
        self.access_through(borrow);
    }

    pub fn access_through(&mut self, mut borrow: Value<'f>) {
        let ty = loop {
            borrow = match borrow.ty().pointee().unwrap().kind() {
                _ if borrow.ty().is_slice() => {
                    let index = self.index_below(self.b.len(borrow));
                    self.b.element(borrow, index)
                }
                LayoutKind::Scalar(ty) => break ty,
                LayoutKind::Vector(vector) => break vector.into(),
                LayoutKind::Atomic(ty) => return self.atomic_access(borrow, ty),
                LayoutKind::Char | LayoutKind::Enum { .. } => {
                    return self.checked_value_access(borrow);
                }
                LayoutKind::Array(..) => self.b.as_slice(borrow),
                _ => {
                    let layout = borrow.ty().pointee().unwrap();
                    let fields = (0..).map_while(|index| layout.field(index)).count();
                    self.b.field_dyn(borrow, self.dice.below(fields) as u32)
                }
            };
            self.keep(borrow);
        };
        let writes = borrow.ty().is_mutable() && self.dice.one_in(2);
        if !writes || self.dice.one_in(2) {
            self.keep(self.b.read(borrow));
        }
        if writes {
            let value = self.replacement(ty);
            self.b.write(borrow, value);
        }
    }

    /// A value to store. It often builds on the last one of its type, as in `*p += x`.
    pub fn replacement(&mut self, ty: Ty) -> Value<'f> {
        let value = self.exact(ty);
        let last = self.scope.values.last().map(|known| known.value);
        match last.filter(|last| last.ty() == ty && ty.lane().is_int() && self.dice.one_in(2)) {
            Some(last) => self.b.apply(self.dice.pick(&[Op::Add, Op::Sub, Op::Xor]), [last, value]),
            None => value,
        }
    }

    pub fn new_borrow(&mut self) {
        let borrow = self.any_borrow();
        let value = match self.dice.below(6) {
            0 => self.b.data(self.host.table).into_dyn(),
            1 => self.b.as_shared(borrow),
            2 | 3 if borrow.ty().is_slice() => {
                let len = self.b.len(borrow);
                self.keep(len.into_dyn());
                let start = self.index_below(len);
                let more = self.index_below(self.b.sub(len, start));
                let least = usize::from(!self.takes_risk());
                self.b.subslice(borrow, start, self.b.add(self.b.add(start, more), least))
            }
            _ => {
                let element = self.style.layout(self.dice);
                self.make_borrow(Ty::SliceMut(element))
            }
        };
        self.keep(value);
    }

    pub fn any_borrow(&mut self) -> Value<'f> {
        let found = self.find(|ty| ty.pointee().is_some());
        found.map_or_else(|| self.b.data(self.host.table).into_dyn(), |known| known.value)
    }

    /// A slice or a reference of type `ty`, into a new array.
    pub fn make_borrow(&mut self, ty: Ty) -> Value<'f> {
        let array = self.b.array_dyn(ty.pointee().unwrap(), 1 + self.dice.count(4, 40));
        self.keep(array);
        let borrow = if ty.is_slice() { array } else { self.b.element(array, 0) };
        if ty.is_mutable() { borrow } else { self.b.as_shared(borrow) }
    }

    fn index_below(&mut self, len: Index<'f>) -> Index<'f> {
        let any = self.any_int();
        let any: Index<'f> = self.word(any).typed().unwrap();
        match self.dice.below(5) {
            _ if self.takes_risk() => self.dice.pick(&[any, len, self.b.and(any, 7)]),
            0 => self.b.value(0),
            1 => self.b.sub(len, 1),
            2 => self.b.min(any, self.b.sub(len, 1)),
            3 => self.b.select(self.b.lt(any, len), any, 0),
            _ => self.b.rem(any, len),
        }
    }
}
