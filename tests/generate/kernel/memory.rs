//! Indices, and the accesses to columns, to raw memory and to small arrays.

use super::super::operations::INTS;
use super::body::{Body, Counter, TYPES, Value, View};
use super::host::{BASE, GLOBALS, SIZE};
use idom::{AliasClass, Layout, MemFlags, Op, TrapKind, Ty};

/// Where a scalar lies.
#[derive(Clone, Copy)]
enum Place<'f> {
    Checked(Value<'f>, Ty),
    Raw(Value<'f>, i32, Ty, MemFlags),
}

impl Place<'_> {
    fn ty(self) -> Ty {
        let (Place::Checked(_, ty) | Place::Raw(_, _, ty, _)) = self;
        ty
    }
}

impl<'f> Body<'f, '_, '_> {
    fn extended(&mut self, value: Value<'f>, to: Ty) -> Value<'f> {
        let op = self.dice.pick(&[Op::ZeroExtend, Op::ZeroExtend, Op::SignExtend]);
        self.resize(value, to, op)
    }

    /// A counter without its bias. If it is extended first, the index jumps when the counter wraps.
    pub fn index_of(&mut self, Counter { value, bias, .. }: Counter<'f>, ty: Ty) -> Value<'f> {
        let op = self.dice.pick(&[Op::ZeroExtend, Op::ZeroExtend, Op::SignExtend]);
        match bias {
            None => self.resize(value, ty, op),
            Some(bias) if self.dice.one_in(2) => self.resize(self.b.sub(value, bias), ty, op),
            Some(bias) => self.b.sub(self.resize(value, ty, op), self.resize(bias, ty, op)),
        }
    }

    /// An index that is mostly in range, of type `to`.
    pub fn index(&mut self, to: Ty) -> Value<'f> {
        let Some(&innermost) = self.scope.counters.last() else { return self.fixed_index(to) };
        let counter =
            if self.dice.one_in(4) { self.dice.pick(&self.scope.counters) } else { innermost };
        let ty = if self.dice.one_in(3) { counter.value.ty() } else { to };
        let mut index = self.index_of(counter, ty);
        let (small, other) = (self.dice.range(2..=5) as i64, self.dice.pick(&self.offsets));
        let other = self.resize(other, ty, Op::ZeroExtend);
        let kinds = if self.style.has_odd_indices { 12 } else { 60 };
        index = match kinds - 1 - self.dice.below(kinds) {
            0 | 1 => self.with(Op::Mul, index, small),
            2 => self.with(Op::Or, self.with(Op::Shl, index, 1), small - 2),
            3 | 4 => self
                .b
                .sub(self.with(Op::Add, self.resize(self.trips, ty, Op::ZeroExtend), 6), index),
            5 => self.b.add(index, other),
            6 => {
                let other = self.dice.pick(&self.scope.counters);
                let other = self.index_of(other, ty);
                self.b.add(index, other)
            }
            7 => return self.fixed_index(to),
            8 if self.dice.one_in(2) => {
                let any = self.expression(ty, 0);
                self.with(Op::And, any, 15)
            }
            8 => self.with([Op::And, Op::URem, Op::UMin, Op::Xor][small as usize - 2], index, 15),
            _ => index,
        };
        let least = if self.takes_risk() { -2 } else { -counter.least };
        index = match self.dice.pick(&[0, 0, 0, 0, 0, 1, -1, 2, -2, 3, 8, 17]).max(least) {
            0 => index,
            back @ ..0 => self.with(Op::Sub, index, -back),
            ahead => self.with(Op::Add, index, ahead),
        };
        self.extended(index, to)
    }

    fn fixed_index(&mut self, ty: Ty) -> Value<'f> {
        let (offset, small) = (self.dice.pick(&self.offsets), self.dice.count(3, 60));
        if self.dice.one_in(3) {
            self.resize(offset, ty, Op::ZeroExtend)
        } else {
            self.int(ty, small as i64)
        }
    }

    /// A part of a column, which overlaps the other parts. In a loop it may be a moving window.
    pub fn slice(&mut self) {
        let view = self.dice.pick(&self.scope.views);
        let start =
            if self.dice.one_in(2) { self.index(Ty::I64) } else { self.dice.pick(&self.offsets) };
        let end = match self.dice.below(6) {
            4 => self.with(Op::Add, self.b.add(start, self.trips), 20),
            5 if !self.scope.counters.is_empty() => self.with(Op::Add, start, 4),
            _ => self.b.len(view.slice).into_dyn(),
        };
        let slice = self.b.subslice(view.slice, start.typed().unwrap(), end.typed().unwrap());
        self.scope.views.push(View { slice, ..view });
    }

    fn field(&mut self, view: View<'f>, element: Value<'f>, field: usize) -> Place<'f> {
        let column = &self.style.columns[view.column];
        let reference = match column.fields.len() {
            1 => element,
            _ if column.is_array => self.b.element(self.b.as_slice(element), field),
            _ => self.b.field_dyn(element, field as u32),
        };
        Place::Checked(reference, column.fields[field])
    }

    fn place(&mut self, index: fn(&mut Self, Ty) -> Value<'f>) -> Place<'f> {
        self.next_line();
        if self.dice.below(4) < self.style.raw_share {
            return self.raw_place(index);
        }
        let (view, index) = (self.dice.pick(&self.scope.views), index(self, Ty::I64));
        let field = self.dice.below(self.style.columns[view.column].fields.len());
        self.field(view, self.b.element(view.slice, index.typed().unwrap()), field)
    }

    fn in_class(&self, class: u8) -> MemFlags {
        MemFlags::new().in_class(AliasClass::new(if self.makes_promises { class } else { 0 }))
    }

    /// An address of 32 bits behind a check, as a WebAssembly frontend writes it. The memory is the
    /// context's, or else a column of integers.
    fn raw_place(&mut self, index: fn(&mut Self, Ty) -> Value<'f>) -> Place<'f> {
        let view = self.dice.pick(&self.scope.views);
        let column = &self.style.columns[view.column];
        let ty = if self.dice.one_in(4) { self.dice.pick(&TYPES) } else { column.fields[0] };
        let (base, size, flags) =
            if column.fields.iter().all(|ty| ty.is_int()) && self.dice.one_in(4) {
                let len = self.b.len(view.slice).into_dyn();
                (
                    self.b.as_ptr(view.slice),
                    self.with(Op::Mul, len, column.layout().size().into()),
                    MemFlags::new(),
                )
            } else {
                let flags = self.in_class(2);
                let flags = if self.makes_promises { flags.always_valid() } else { flags };
                let fixed = if self.makes_promises { flags.read_only() } else { flags };
                let base = self.b.load_dyn(Ty::Ptr, self.context, BASE, fixed);
                (base, self.b.load_dyn(Ty::I64, self.context, SIZE, flags), self.in_class(1))
            };
        let (bytes, index) = (i64::from(ty.size().unwrap()), index(self, Ty::I32));
        let mut address = match self.dice.below(2) {
            0 => self.with(Op::Shl, index, bytes.ilog2().into()),
            _ => self.with(Op::Mul, index, bytes),
        };
        if self.dice.one_in(2) {
            let start = self.b.convert(Op::Narrow, self.dice.pick(&self.offsets), Ty::I32);
            let scale = self.dice.pick(&[bytes, 1, 16]);
            address = self.b.add(self.with(Op::Mul, start, scale), address);
        }
        let offset = self.dice.pick(&[0, 0, 0, bytes, 1, 64, 2 * bytes]);
        let address = self.b.convert(Op::ZeroExtend, address, Ty::I64);
        let is_outside = self.b.apply(Op::UGt, [self.with(Op::Add, address, offset + bytes), size]);
        match self.scope.loops.last() {
            Some(&targets) if self.dice.one_in(12) => {
                let target = self.dice.pick(&targets);
                self.jump_if(is_outside, true, target);
            }
            _ => self.b.trap_if(is_outside.typed::<bool>().unwrap(), TrapKind::OutOfBounds),
        }
        Place::Raw(self.b.byte_offset(base, address), offset as i32, ty, flags)
    }

    fn read(&self, place: Place<'f>) -> Value<'f> {
        match place {
            Place::Checked(reference, _) => self.b.read(reference),
            Place::Raw(address, offset, ty, flags) => self.b.load_dyn(ty, address, offset, flags),
        }
    }

    fn write(&self, place: Place<'f>, value: Value<'f>) {
        match place {
            Place::Checked(reference, _) => self.b.write(reference, value),
            Place::Raw(address, offset, _, flags) => {
                self.b.store_at(address, offset, self.settle(value), flags)
            }
        }
    }

    pub fn load(&mut self) -> Value<'f> {
        let place = self.place(Self::index);
        let value = self.read(place);
        if self.dice.one_in(3) {
            self.scope.values.push(value);
        }
        value
    }

    pub fn store(&mut self) {
        let place = self.place(Self::index);
        if self.dice.one_in(3) {
            self.scope.values.push(self.read(place));
        }
        let value = self.value(place.ty());
        if self.dice.one_in(6) {
            let test = self.comparison(0);
            return self.when(test, |body| body.write(place, value));
        }
        self.write(place, value);
    }

    /// Writes each field of one element, starting with any.
    pub fn store_fields(&mut self) {
        let (view, index) = (self.dice.pick(&self.scope.views), self.index(Ty::I64));
        let fields = &self.style.columns[view.column].fields;
        let values: Vec<_> = fields.iter().map(|&ty| self.expression(ty, 1)).collect();
        let element = self.b.element(view.slice, index.typed().unwrap());
        let first = self.dice.below(fields.len());
        for field in (first..fields.len()).chain(0..first) {
            let place = self.field(view, element, field);
            self.write(place, values[field]);
        }
    }

    /// Changes memory at a fixed address, which may lie among the elements that the loop walks over.
    pub fn update_cell(&mut self) {
        let place = if self.style.raw_share > 0 && self.dice.one_in(2) {
            let (offset, ty) = (self.dice.pick(&GLOBALS), self.dice.pick(&INTS));
            Place::Raw(self.context, offset, ty, self.in_class(3))
        } else {
            self.place(Self::fixed_index)
        };
        let (old, op) = (self.read(place), self.reduction(place.ty()));
        let new = if self.dice.one_in(5) { self.value(old.ty()) } else { self.gathered(old, op) };
        self.write(place, new);
        if self.dice.one_in(4) {
            self.scope.values.push(old);
            if old.ty().is_int() && self.dice.one_in(2) {
                self.scope.counters.push(Counter { value: old, bias: None, least: 0 });
            }
        }
    }

    /// Fills an array in a short loop or a nest of two, and reads it in another.
    pub fn small_array(&mut self) {
        let (var, op) = self.dice.pick(&self.carried);
        let ty = self.b.value(var).ty();
        let (rows, columns) = (self.dice.pick(&[1, 1, 2, 3]), self.dice.count(3, 17) as i64 + 1);
        let len = rows * columns - i64::from(self.takes_risk());
        let array = self.b.array_dyn(Layout::scalar(ty).unwrap(), len as usize);
        let at = |body: &Self, index: Value<'f>| {
            Place::Checked(body.b.element(array, index.typed().unwrap()), ty)
        };
        self.constant_loop(rows, |body, row| {
            body.constant_loop(columns, |body, column| {
                let place = at(body, body.b.add(body.with(Op::Mul, row, columns), column));
                let new = body.gathered(body.read(place), op);
                if body.dice.one_in(3) {
                    let test = body.comparison(0);
                    return body.when(test, |body| body.write(place, new));
                }
                body.write(place, new);
            });
        });
        self.constant_loop(len.min(8), |body, index| {
            let element = body.read(at(body, body.b.sub(body.int(Ty::I64, len - 1), index)));
            body.b.set(var, body.b.apply(op, [body.b.value(var), element]));
        });
    }
}
