//! What a raw access promises and asks for, and how an atomic one is ordered.

use std::sync::atomic::Ordering::{self, *};

/// A promise that a function's own raw accesses of different classes never touch the same byte
/// during one run of that function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AliasClass(u8);

impl AliasClass {
    /// No promise: the access may overlap any other.
    pub const ANY: AliasClass = AliasClass(0);

    /// Class number `number`. Class 0 is [`AliasClass::ANY`].
    pub const fn new(number: u8) -> AliasClass {
        AliasClass(number)
    }

    /// The class's number.
    #[inline]
    pub fn number(self) -> u8 {
        self.0
    }
}

/// The flags of a raw load or store: whether it is volatile, and what the optimiser may assume. By
/// default none is set.
///
/// A promise covers one run of the function that makes it, so inlining drops the callee's promises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemFlags {
    bits: u8,
    class: AliasClass,
}

impl MemFlags {
    const VOLATILE: u8 = 1;
    const READ_ONLY: u8 = 2;
    const ALWAYS_VALID: u8 = 4;
    /// Marks a raw operation or a call that is inside an `unsafe` block of a `jit!`. Users never
    /// see this flag.
    const VOUCHED: u8 = 8;

    /// The upper four bits hold an atomic operation's orderings, as `1 + 3 * success + failure`.
    /// Those are indices into `ORDERINGS` and `LOAD_ORDERINGS`. Other operations have 0.
    const ORDERINGS_SHIFT: u8 = 4;
    const ORDERINGS: [Ordering; 5] = [Relaxed, Release, Acquire, AcqRel, SeqCst];
    const LOAD_ORDERINGS: [Ordering; 3] = [Relaxed, Acquire, SeqCst];

    /// No flags.
    pub const fn new() -> MemFlags {
        MemFlags { bits: 0, class: AliasClass::ANY }
    }

    /// Asks that the access happen exactly once, in order with other volatile ones.
    #[must_use]
    pub const fn volatile(self) -> MemFlags {
        MemFlags { bits: self.bits | Self::VOLATILE, ..self }
    }

    /// Promises that the loaded memory does not change while the function runs.
    #[must_use]
    pub const fn read_only(self) -> MemFlags {
        MemFlags { bits: self.bits | Self::READ_ONLY, ..self }
    }

    /// Promises that the address can be read wherever the function can compute it, for one run of
    /// that function. The load may then run earlier than the conditions there that guard it.
    #[must_use]
    pub const fn always_valid(self) -> MemFlags {
        MemFlags { bits: self.bits | Self::ALWAYS_VALID, ..self }
    }

    /// Promises that the access belongs to `class`, among the accesses of one run of its function.
    #[must_use]
    pub const fn in_class(self, class: AliasClass) -> MemFlags {
        MemFlags { class, ..self }
    }

    /// Whether [`volatile`](Self::volatile) is set.
    #[inline]
    pub fn is_volatile(self) -> bool {
        self.bits & Self::VOLATILE != 0
    }

    /// Whether [`read_only`](Self::read_only) is set.
    #[inline]
    pub fn is_read_only(self) -> bool {
        self.bits & Self::READ_ONLY != 0
    }

    /// Whether [`always_valid`](Self::always_valid) is set.
    #[inline]
    pub fn is_always_valid(self) -> bool {
        self.bits & Self::ALWAYS_VALID != 0
    }

    /// The access's alias class.
    #[inline]
    pub fn class(self) -> AliasClass {
        self.class
    }

    /// The flags of an atomic operation. Only a `compare_exchange` has a `failure` ordering, and the
    /// others give `Relaxed`. It is `None` if that is one which a load cannot have.
    pub(crate) fn ordered(ordering: Ordering, failure: Ordering) -> Option<MemFlags> {
        let place = |all: &[Ordering], one| all.iter().position(|&it| it == one);
        let code = place(&Self::ORDERINGS, ordering)? * 3 + place(&Self::LOAD_ORDERINGS, failure)?;
        Some(MemFlags { bits: (code as u8 + 1) << Self::ORDERINGS_SHIFT, ..MemFlags::new() })
    }

    /// What [`ordered`](Self::ordered) was given, if it made these flags.
    #[inline]
    pub(crate) fn orderings(self) -> Option<(Ordering, Ordering)> {
        let code = usize::from(self.bits >> Self::ORDERINGS_SHIFT).checked_sub(1)?;
        Some((Self::ORDERINGS[code / 3], Self::LOAD_ORDERINGS[code % 3]))
    }

    /// What is left once the access is inlined: what it asks for, and its orderings.
    #[inline]
    pub(crate) fn without_promises(self) -> MemFlags {
        let kept = Self::VOLATILE | u8::MAX << Self::ORDERINGS_SHIFT;
        MemFlags { bits: self.bits & kept, class: AliasClass::ANY }
    }

    pub(crate) fn not_always_valid(self) -> MemFlags {
        MemFlags { bits: self.bits & !Self::ALWAYS_VALID, ..self }
    }

    /// What is left once the access is moved or widened.
    pub(crate) fn with_class_only(self) -> MemFlags {
        MemFlags::new().in_class(self.class)
    }

    /// The flags that users may see.
    #[inline]
    pub(crate) fn public(self) -> MemFlags {
        MemFlags { bits: self.bits & (Self::VOUCHED - 1), ..self }
    }

    #[inline]
    pub(crate) fn vouched(self, is_vouched: bool) -> MemFlags {
        let bit = if is_vouched { Self::VOUCHED } else { 0 };
        MemFlags { bits: self.bits & !Self::VOUCHED | bit, ..self }
    }

    pub(crate) fn is_vouched(self) -> bool {
        self.bits & Self::VOUCHED != 0
    }
}
