//! Loads and stores at any offset from a register.
//!
//! An access that directly follows one of the neighbouring bytes replaces it by a pair. Doing that
//! here, where the registers are known, serves saves, spills, arguments and the program's own
//! accesses alike.

use super::Assembler;
use crate::pipeline::emit::Mark;
use crate::repr::*;
use crate::target::aarch64::registers::{CONTEXT, SCRATCH, is_float};
use crate::target::aarch64::word::{ADD, Access, AccessKind, Indexing};

/// A register and a distance from it.
pub(super) type Address = (Reg, i64);

pub(super) fn context(field: ContextField) -> Address {
    (CONTEXT, field as i64)
}

/// An access that the next may join.
#[derive(Clone, Copy, Debug)]
pub(super) struct Single {
    end: Mark,
    access: Access,
    reg: Reg,
    address: Address,
}

/// Of a vector of `width`, or for any other width of eight bytes.
pub(super) fn whole(kind: AccessKind, width: Width, reg: Reg) -> Access {
    let class = if is_float(reg) { Class::Float } else { Class::Int };
    Access { kind, class, size: if width.is_vector() { Size::B128 } else { Size::B64 } }
}

impl Assembler {
    pub(super) fn load_whole(&mut self, width: Width, to: Reg, from: Address) {
        self.access_or_pair(whole(AccessKind::Load, width, to), to, from);
    }

    pub(super) fn store_whole(&mut self, width: Width, to: Address, from: Reg) {
        self.access_or_pair(whole(AccessKind::Store, width, from), from, to);
    }

    /// Loads eight bytes.
    pub(super) fn load(&mut self, to: Reg, from: Address) {
        self.load_whole(Width::I64, to, from);
    }

    /// Stores eight bytes.
    pub(super) fn store(&mut self, to: Address, from: Reg) {
        self.store_whole(Width::I64, to, from);
    }

    /// Gives whether that took only one instruction. More take the scratch register.
    #[inline(always)]
    pub(super) fn access(&mut self, access: Access, reg: Reg, (base, offset): Address) -> bool {
        let Some(word) = access.at(offset) else {
            self.far_access(access, reg, (base, offset));
            return false;
        };
        self.word(word.d(reg).n(base));
        true
    }

    #[inline(never)]
    fn far_access(&mut self, access: Access, reg: Reg, (base, offset): Address) {
        let low = offset & 0xfff;
        if let Some((page, within)) = ADD.wide().with_addend(offset - low).zip(access.at(low)) {
            self.word(page.d(SCRATCH).n(base));
            return self.word(within.d(reg).n(SCRATCH));
        }
        self.constant(SCRATCH, offset as u64);
        self.word(access.indexed(Sign::Unsigned, Size::B64, false).d(reg).n(base).m(SCRATCH));
    }

    pub(super) fn access_or_pair(&mut self, access: Access, reg: Reg, address: Address) {
        let (base, offset) = address;
        if let Some(first) = self.encoding.latest
            && (first.access, first.address.0) == (access, base)
            && first.address.1.abs_diff(offset) == access.size.bytes().into()
            && (access.kind == AccessKind::Store || ![reg, base].contains(&first.reg))
            && let Some(pair) = access.pair(offset.min(first.address.1), Indexing::Never)
            && self.take_back(first.end, 4)
        {
            let (low, high) =
                if first.address.1 < offset { (first.reg, reg) } else { (reg, first.reg) };
            self.encoding.latest = None;
            return self.word(pair.d(low).a(high).n(base));
        }
        let is_single = self.access(access, reg, address);
        self.encoding.latest = is_single.then(|| Single { end: self.mark(), access, reg, address });
    }
}
