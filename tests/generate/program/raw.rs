//! Raw accesses that stay in bounds and keep the promises of their flags.

use super::super::operations::width;
use super::body::{Body, Value};
use super::host::{WRITABLE_ZONES, ZONE};
use idom::{AliasClass, MemFlags, Op, TrapKind, Ty};

/// The most bytes that one raw access moves, which every zone has.
pub const LARGEST_ACCESS: u32 = 64;

/// A real address, and what may be done with the bytes from there on.
#[derive(Clone, Copy)]
pub struct Region<'f> {
    pub start: Value<'f>,
    pub len: usize,
    pub class: AliasClass,
    pub is_writable: bool,
    /// Whether the bytes can be read even where the conditions that lead here do not hold.
    pub is_always_valid: bool,
}

fn fits_a_region(ty: Ty) -> bool {
    ty.size().is_some_and(|size| size <= LARGEST_ACCESS)
}

impl<'f> Body<'f, '_, '_> {
    /// Each zone of the arena, and the mutable data, has an alias class of its own.
    pub fn add_arena(&mut self) {
        for zone in 0..=WRITABLE_ZONES {
            let start = self.b.byte_offset(self.arena, zone * ZONE);
            self.add_region(start, ZONE, zone as u8 + 1, zone < WRITABLE_ZONES);
        }
    }

    pub fn new_region(&mut self) {
        match self.dice.below(5) {
            0 => self.add_region(self.b.data_address(self.host.global).into_dyn(), ZONE, 9, true),
            1 => {
                // Checked accesses reach the same bytes.
                let len = self.dice.range(1..=6);
                let array = self.b.array::<u64>(len).into_dyn();
                self.keep(array);
                self.add_region(self.b.as_ptr(array), len * 8, 0, true);
            }
            2 => {
                let slice = self.exact(super::host::slice_params()[2]);
                self.add_region(self.b.as_ptr(self.b.element(slice, 0)), 8, 0, true);
            }
            3 => {
                let (first, condition) = (self.region(false), self.condition());
                let alike = self.scope.regions.iter().filter(|other| other.class == first.class);
                let second = *self.dice.pick(&alike.collect::<Vec<_>>());
                self.scope.regions.push(Region {
                    start: self.b.select(condition, first.start, second.start),
                    len: first.len.min(second.len),
                    is_always_valid: first.is_always_valid && second.is_always_valid,
                    ..first
                });
            }
            _ => {
                let region = self.region(false);
                let region = self.part_of(region, 8);
                self.scope.regions.push(region);
            }
        }
    }

    pub fn raw_access(&mut self) {
        let (ty, writes) = (self.style.plain_ty(self.dice), self.dice.one_in(2));
        let ty = if fits_a_region(ty) { ty } else { ty.lane() };
        let len = ty.size().unwrap().max(8) as usize;
        let region = self.region_of(len, writes);
        if region.len > len && self.dice.one_in(6) {
            return self.guarded_access(region, len, ty, writes);
        }
        let region = self.part_of(region, len);
        self.access(region, ty, writes);
    }

    /// A value that the optimiser cannot know.
    pub fn load_any(&mut self, ty: Ty) -> Value<'f> {
        if !fits_a_region(ty) {
            return self.unknown_vector(ty);
        }
        let region = self.region_of(ty.size().unwrap() as usize, false);
        let offset = self.offset_in(region, ty);
        self.b.load_dyn(ty, region.start, offset, MemFlags::new())
    }

    pub fn bulk_access(&mut self) {
        let (to, from) = (self.region(true), self.region(false));
        let most = self.dice.range(0..=to.len.min(from.len));
        let (to, from) = (self.part_of(to, most), self.part_of(from, most));
        let len = match self.dice.below(2) {
            0 => self.int(Ty::I64, most as u64),
            _ => self.at_most(most as u64),
        };
        let len = self.word(len).typed().unwrap();
        if self.dice.one_in(2) {
            let byte = self.exact(Ty::I8);
            self.b.fill(to.start, byte.typed().unwrap(), len);
        } else {
            self.b.copy(to.start, from.start, len);
        }
    }

    /// Every region has at least 8 bytes.
    pub fn region(&mut self, writable: bool) -> Region<'f> {
        self.region_of(8, writable)
    }

    fn region_of(&mut self, len: usize, writable: bool) -> Region<'f> {
        let fits = |region: &&Region<'f>| region.len >= len && (region.is_writable || !writable);
        let fitting = self.scope.regions.iter().filter(fits);
        *self.dice.pick(&fitting.collect::<Vec<_>>())
    }

    fn add_region(&mut self, start: Value<'f>, len: usize, class: u8, is_writable: bool) {
        let class = AliasClass::new(if class == 0 { 0 } else { class + self.class_shift });
        self.scope.regions.push(Region { start, len, class, is_writable, is_always_valid: true });
    }

    /// An access at any index at all, which only a check keeps in bounds.
    fn guarded_access(&mut self, region: Region<'f>, len: usize, ty: Ty, writes: bool) {
        let last = (region.len - len) as u64;
        let (traps, wild) = (self.dice.one_in(2), self.any_int());
        let index = if traps && !self.takes_risk() { self.at_most(last) } else { wild };
        let outside = self.test(Op::UGt, index, self.int(index.ty(), last));
        let start = self.b.byte_offset(region.start, self.word(index));
        let part = Region { start, len, is_always_valid: false, ..region };
        if traps {
            self.b.trap_if(outside, TrapKind::OutOfBounds);
            self.access(part, ty, writes);
        } else {
            self.unless(outside, |body| body.access(part, ty, writes));
        }
    }

    pub fn access(&mut self, region: Region<'f>, ty: Ty, writes: bool) {
        let (mut start, mut offset) = (region.start, self.offset_in(region, ty));
        if self.dice.one_in(8) {
            // The sum of these two can be folded only with care.
            let far = self.dice.pick(&[i32::MAX - 3, i32::MIN, -129, 128]);
            start = self.b.byte_offset(start, i64::from(offset) - i64::from(far));
            offset = far;
        }
        let mut flags = MemFlags::new();
        if !self.dice.one_in(3) {
            flags = flags.in_class(region.class);
        }
        if self.dice.one_in(10) {
            flags = flags.volatile();
        }
        if !writes || self.dice.one_in(2) {
            let mut flags = flags;
            if !region.is_writable && self.dice.one_in(2) {
                flags = flags.read_only();
            }
            if region.is_always_valid && self.dice.one_in(2) {
                flags = flags.always_valid();
            }
            self.keep(self.b.load_dyn(ty, start, offset, flags));
        }
        if writes && region.is_writable {
            let value = self.replacement(ty);
            self.b.store_at(start, offset, value, flags);
        }
    }

    /// Mostly near the start, so that accesses overlap.
    fn offset_in(&mut self, region: Region<'f>, ty: Ty) -> i32 {
        let last = region.len - ty.size().unwrap() as usize;
        let offset = match self.dice.below(4) {
            0 => self.dice.pick(&[0, 8, 4]),
            1 => self.dice.below(12),
            _ => self.dice.below(ZONE) & !3,
        };
        offset.min(last) as i32
    }

    /// At least `len` bytes of `region`, at an address that is computed as `base + index * scale`.
    pub fn part_of(&mut self, region: Region<'f>, len: usize) -> Region<'f> {
        let shift = self.dice.below(5) as u64;
        let most = (region.len - len) as u64 >> shift;
        if most == 0 || self.dice.one_in(3) {
            return region;
        }
        let most = most.min(self.dice.pick(&[1, 3, 7, 127]));
        let mut index = self.at_most(most);
        match self.dice.below(4) {
            0 => index = self.word(index),
            // Bits that the shift drops, which it would not in a wider type.
            1 if shift > 0 => index = self.with(Op::Or, index, 1 << (width(index.ty()) - 1)),
            _ => {}
        }
        let mut bytes = match self.dice.below(2) {
            0 => self.with(Op::Shl, index, shift),
            _ => self.with(Op::Mul, index, 1 << shift),
        };
        let mut base = region.start;
        if self.dice.one_in(3) {
            // A negative index, from further on.
            let back = self.dice.pick(&[1, 8, 100]);
            (base, bytes) = (self.b.byte_offset(base, back), self.with(Op::Sub, bytes, back));
            if bytes.ty() != Ty::I64 {
                bytes = self.b.convert(Op::SignExtend, bytes, Ty::I64);
            }
        }
        let start = self.b.byte_offset(base, self.word(bytes));
        Region { start, len: region.len - (most << shift) as usize, ..region }
    }
}
