//! The memory layouts that slices and references carry.
//!
//! Layouts are interned for the life of the process, so a [`Ty`] is four bytes, is `Copy`, and
//! compares in constant time. No operation on one takes a lock.

use super::interner::{self, Key};
use super::placement::{check_places, filled, place, stated_offsets};
use super::{Ty, Variant, VectorTy};
use std::any::{TypeId, type_name};
use std::fmt;

/// A scalar layout's number is its place here.
const SCALARS: [Ty; 9] =
    [Ty::Bool, Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::F32, Ty::F64, Ty::Ptr, Ty::I128];

/// How a scalar, a `char`, a vector, an atomic, an opaque field, an array, a struct or an enum lies
/// in memory.
///
/// Two layouts are equal when they have the same structure. Each distinct one is kept until the
/// process ends. A layout is at most 1 GiB large, 32 levels deep and 65,536 fields wide, counting
/// the fields of nested structs and the variants of enums.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout([u8; 3]);

/// What a [`Layout`] is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayoutKind {
    /// One `bool`, number or raw pointer.
    Scalar(Ty),
    /// An element and how often it repeats.
    Array(Layout, u32),
    /// The offset and layout of each field, in the order of declaration. The offsets need not rise.
    Struct(&'static [(u32, Layout)]),
    /// The lanes of a vector, which lie as an array of them does.
    Vector(VectorTy),
    /// A scalar that only atomic operations reach.
    Atomic(Ty),
    /// A value of the Rust type that has this name, which no operation reaches.
    Opaque(&'static str),
    /// Four bytes that hold a Unicode scalar value.
    Char,
    /// A tag at offset 0, and the fields of the variant that it names.
    #[non_exhaustive]
    Enum {
        /// The integer type of the tag.
        tag: Ty,
        /// The variants, in the order of declaration.
        variants: &'static [Variant],
    },
}

/// Why a [`Layout`] could not be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayoutError(pub(crate) &'static str);

impl LayoutError {
    const TOO_LARGE: LayoutError = LayoutError("a layout may be at most 1 GiB large");
    pub(crate) const TOO_LONG: LayoutError =
        LayoutError("an array may have at most 4,294,967,295 elements");
    pub(crate) const NOT_AS_DERIVED: LayoutError =
        LayoutError("the struct is not laid out as `#[repr(C)]` alone would do it");
}

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for LayoutError {}

/// The size, alignment and other properties of a layout, cached so that no query walks its tree.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub size: u64,
    pub align: u32,
    /// It is 0 for an enum that has no fields.
    pub depth: u32,
    pub fields: u64,
    pub has_atomics: bool,
    pub has_opaque: bool,
    pub has_bools: bool,
    pub has_enum_or_char: bool,
    /// Whether some value leaves a byte unused.
    pub has_padding: bool,
    /// Whether a field lies elsewhere than C would put it.
    pub is_rearranged: bool,
    /// Whether bytes that are all zero are no valid value.
    pub refuses_zeros: bool,
}

impl Extent {
    #[inline]
    pub(super) fn leaf(size: u32, align: u32) -> Extent {
        Extent { size: size.into(), align, ..Extent::default() }
    }

    #[inline]
    fn scalar(ty: Ty, size: u32) -> Extent {
        Extent { has_bools: ty == Ty::Bool, ..Extent::leaf(size, size) }
    }

    /// This extent with `field` added at `offset`. The size is not rounded up to the alignment.
    pub(super) fn holding(self, &(offset, field): &(u32, Layout)) -> Extent {
        let inner = field.extent();
        Extent {
            size: self.size.max(u64::from(offset) + inner.size),
            align: self.align.max(inner.align),
            depth: self.depth.max(inner.depth + 1),
            fields: self.fields + inner.fields + 1,
            has_atomics: self.has_atomics || inner.has_atomics,
            has_opaque: self.has_opaque || inner.has_opaque,
            has_bools: self.has_bools || inner.has_bools,
            has_enum_or_char: self.has_enum_or_char || inner.has_enum_or_char,
            has_padding: self.has_padding || inner.has_padding,
            is_rearranged: self.is_rearranged || inner.is_rearranged,
            refuses_zeros: self.refuses_zeros || inner.refuses_zeros,
        }
    }
}

impl Layout {
    pub(crate) const MAX_SIZE: u64 = 1 << 30;
    pub(crate) const MAX_ALIGN: u32 = 4096;
    pub(crate) const MAX_DEPTH: u32 = 32;
    pub(crate) const TOO_DEEP: &str = "a layout may nest at most 32 levels deep";
    const MAX_FIELDS: u64 = 1 << 16;
    /// How many numbers the scalars and `char` take.
    pub(super) const RESERVED: usize = SCALARS.len() + 1;

    /// The layout of one scalar.
    ///
    /// # Errors
    /// If memory cannot hold `ty`: a slice or a reference cannot be stored.
    #[inline]
    pub fn scalar(ty: Ty) -> Result<Layout, LayoutError> {
        let index = SCALARS.iter().position(|&scalar| scalar == ty);
        let index =
            index.ok_or(LayoutError("memory holds only bools, numbers and raw pointers"))?;
        Ok(Layout::numbered(index))
    }

    /// The layout of one vector. It has the alignment of a lane.
    ///
    /// # Errors
    /// If it is a mask, which memory cannot hold.
    pub fn vector(vector: VectorTy) -> Result<Layout, LayoutError> {
        let size = vector.size().ok_or(LayoutError("memory cannot hold a mask"))?;
        Layout::intern(Key::Vector(vector), Extent::leaf(size, size / vector.lanes() as u32))
    }

    /// The layout of one `char`. Its value is an `i32`.
    pub fn char() -> Layout {
        Layout::numbered(SCALARS.len())
    }

    /// The layout of one atomic, such as Rust's `AtomicU32` for `Ty::I32`.
    ///
    /// # Errors
    /// If `ty` is not `bool`, `ptr` or an integer of up to 64 bits.
    pub fn atomic(ty: Ty) -> Result<Layout, LayoutError> {
        let is_allowed = matches!(ty, Ty::Bool | Ty::I8 | Ty::I16 | Ty::I32 | Ty::I64 | Ty::Ptr);
        let size = ty.size().filter(|_| is_allowed).ok_or(LayoutError(
            "an atomic is a `bool`, a raw pointer or an integer of up to 64 bits",
        ))?;
        Layout::intern(Key::Atomic(ty), Extent { has_atomics: true, ..Extent::scalar(ty, size) })
    }

    /// The layout that IR text writes as `opaque "name"(size, align)`. It may have no type yet.
    pub(crate) fn opaque_named(name: &str, size: u32, align: u32) -> Result<Layout, LayoutError> {
        check_alignment(align)?;
        if !size.is_multiple_of(align) {
            return Err(LayoutError("a size must be a multiple of the alignment"));
        }
        let extent = Extent { has_opaque: true, ..Extent::leaf(size, align) };
        Layout::intern(Key::Opaque(name, size, align), extent)
    }

    /// The layout of an opaque `T`, which no other type has. Types may share a name, so each after
    /// the first has a number too.
    pub(crate) fn opaque<T: 'static>() -> Result<Layout, LayoutError> {
        let size = u32::try_from(size_of::<T>()).unwrap_or(1 << 31);
        let (mut name, mut number) = (std::borrow::Cow::from(type_name::<T>()), 1_usize);
        loop {
            let layout = Layout::opaque_named(&name, size, align_of::<T>() as u32)?;
            if interner::bind(layout, TypeId::of::<T>()) {
                return Ok(layout);
            }
            number += 1;
            name = format!("{}#{number}", type_name::<T>()).into();
        }
    }

    /// The layout of `[element; len]`.
    ///
    /// # Errors
    /// If the result is past a limit of layouts.
    pub fn array(element: Layout, len: u32) -> Result<Layout, LayoutError> {
        let inner = element.describe().1;
        let extent = Extent {
            size: inner.size * u64::from(len),
            depth: inner.depth + 1,
            has_padding: inner.has_padding && len > 0,
            refuses_zeros: inner.refuses_zeros && len > 0,
            ..inner
        };
        Layout::intern(Key::Array(element, len), extent)
    }

    /// The layout of a `#[repr(C)]` struct with these fields.
    ///
    /// # Errors
    /// If the result is past a limit of layouts.
    pub fn structure(fields: &[Layout]) -> Result<Layout, LayoutError> {
        Layout::aligned_structure(fields, 1)
    }

    /// The layout of a `#[repr(C, align(N))]` struct with these fields.
    ///
    /// # Errors
    /// If `align` is not a power of two up to 4,096, or the result is past a limit of layouts.
    pub fn aligned_structure(fields: &[Layout], align: u32) -> Result<Layout, LayoutError> {
        Layout::placed_structure(&place(0, fields.iter().map(|&field| (None, field))), align)
    }

    /// The layout of a struct whose fields lie at these offsets, in any order, as those of a tuple
    /// do. It is aligned to at least `align`, and ends where its alignment first allows.
    ///
    /// # Errors
    /// It fails in the same cases as [`aligned_structure`](Self::aligned_structure), and if a field
    /// is not aligned, overlaps another, or follows more than 4,096 bytes of padding.
    pub fn placed_structure(fields: &[(u32, Layout)], align: u32) -> Result<Layout, LayoutError> {
        check_alignment(align)?;
        let mut extent =
            fields.iter().fold(Extent { depth: 1, ..Extent::leaf(0, align) }, Extent::holding);
        extent.size = extent.size.next_multiple_of(extent.align.into());
        if extent.size > Layout::MAX_SIZE {
            return Err(LayoutError::TOO_LARGE);
        } else if stated_offsets(0, fields).any(|offset| offset.is_some()) {
            check_places(fields)?;
            extent.is_rearranged = true;
        }
        extent.has_padding |= filled(fields) != extent.size;
        Layout::intern(Key::Struct(fields, extent.align), extent)
    }

    /// The size in bytes, a multiple of the alignment.
    #[inline]
    pub fn size(self) -> u32 {
        self.describe().1.size as u32
    }

    /// The alignment in bytes.
    #[inline]
    pub fn align(self) -> u32 {
        self.describe().1.align
    }

    /// What the layout is made of.
    #[inline]
    pub fn kind(self) -> LayoutKind {
        self.describe().0
    }

    /// The offset and layout of a struct's field, or `None` if there is no such field.
    pub fn field(self, index: u32) -> Option<(u32, Layout)> {
        match self.kind() {
            LayoutKind::Struct(fields) => fields.get(index as usize).copied(),
            _ => None,
        }
    }

    /// The type, if this is the layout of one scalar.
    #[inline]
    pub fn as_scalar(self) -> Option<Ty> {
        SCALARS.get(self.index()).copied()
    }

    /// Whether there is an atomic anywhere in it, which a shared reference can write.
    pub fn has_atomics(self) -> bool {
        self.describe().1.has_atomics
    }

    /// Whether there is an opaque field anywhere in it. Only Rust can make a value that has one.
    pub fn has_opaque(self) -> bool {
        self.describe().1.has_opaque
    }

    /// Whether there is an enum or a `char` anywhere in it, so that some scalars make no valid value.
    pub fn has_enum_or_char(self) -> bool {
        self.describe().1.has_enum_or_char
    }

    /// The type that `read` gives and `write` takes, if they apply. That is the type of a scalar or a
    /// vector, `i32` for a `char`, and the tag's type for an enum that has no fields.
    #[inline]
    pub fn as_value(self) -> Option<Ty> {
        match self.kind() {
            LayoutKind::Scalar(ty) => Some(ty),
            LayoutKind::Vector(vector) => Some(vector.into()),
            LayoutKind::Char => Some(Ty::I32),
            LayoutKind::Enum { tag, .. } if self.describe().1.depth == 0 => Some(tag),
            _ => None,
        }
    }

    /// Checks that the layout has the size of `T`. That can fail on a host whose pointers are not
    /// 64 bits wide.
    #[inline]
    pub(crate) fn fitting<T>(self) -> Result<Layout, LayoutError> {
        let fits = self.size() as usize == size_of::<T>();
        fits.then_some(self).ok_or(LayoutError("the type has another size on this host"))
    }

    /// Calls `visit` with the offset from `base` and the type of every scalar that each value has.
    /// Those include lanes, atomics and tags, but not the fields of an enum.
    pub(crate) fn for_each_scalar(self, base: usize, visit: &mut impl FnMut(usize, Ty)) {
        self.for_each_leaf(base, &mut |offset, leaf| match leaf.kind() {
            LayoutKind::Atomic(ty) | LayoutKind::Enum { tag: ty, .. } => visit(offset, ty),
            _ => visit(offset, leaf.as_value().unwrap_or(Ty::Never)),
        });
    }

    /// Calls `visit` with the offset from `base` of every scalar, lane, atomic, `char` and enum.
    pub(crate) fn for_each_leaf(self, base: usize, visit: &mut impl FnMut(usize, Layout)) {
        let (element, len) = match self.kind() {
            LayoutKind::Opaque(_) => return,
            LayoutKind::Vector(vector) => {
                (Layout::scalar(vector.lane()).expect("a lane is a scalar"), vector.lanes())
            }
            LayoutKind::Array(element, len) => (element, len as usize),
            LayoutKind::Struct(fields) => {
                for &(offset, field) in fields {
                    field.for_each_leaf(base + offset as usize, visit);
                }
                return;
            }
            _ => return visit(base, self),
        };
        let size = element.size() as usize;
        for index in 0..if size == 0 { 0 } else { len } {
            element.for_each_leaf(base + index * size, visit);
        }
    }

    #[inline]
    pub(super) fn numbered(index: usize) -> Layout {
        let [low, middle, high, ..] = index.to_le_bytes();
        Layout([low, middle, high])
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        let [low, middle, high] = self.0;
        u32::from_le_bytes([low, middle, high, 0]) as usize
    }

    #[inline]
    pub(crate) fn extent(self) -> Extent {
        self.describe().1
    }

    #[inline]
    fn describe(self) -> (LayoutKind, Extent) {
        if let Some(ty) = self.as_scalar() {
            return (LayoutKind::Scalar(ty), Extent::scalar(ty, ty.size().unwrap_or(1)));
        } else if self == Layout::char() {
            return (LayoutKind::Char, Extent { has_enum_or_char: true, ..Extent::leaf(4, 4) });
        }
        interner::describe(self)
    }

    pub(super) fn intern(key: Key<'_>, extent: Extent) -> Result<Layout, LayoutError> {
        if extent.size > Layout::MAX_SIZE {
            return Err(LayoutError::TOO_LARGE);
        } else if extent.depth > Layout::MAX_DEPTH {
            return Err(LayoutError(Layout::TOO_DEEP));
        } else if extent.fields > Layout::MAX_FIELDS {
            return Err(LayoutError("a layout may have at most 65,536 fields"));
        }
        let full = LayoutError("a process may use at most 16,777,216 different layouts");
        interner::intern(key, extent).ok_or(full)
    }
}

pub(super) fn check_alignment(align: u32) -> Result<(), LayoutError> {
    let is_allowed = align.is_power_of_two() && align <= Layout::MAX_ALIGN;
    is_allowed.then_some(()).ok_or(LayoutError("an alignment must be a power of two, at most 4096"))
}
