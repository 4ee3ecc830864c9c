//! Types, and the memory layouts that slices and references carry.
//!
//! Layouts are interned for the life of the process, so a [`Ty`] is four bytes, is `Copy`, and
//! compares in constant time. No operation on one takes a lock.

use super::interner::{self, Key};
use std::fmt;

/// The type of a value. Integers have no sign; operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ty {
    /// `false` or `true`.
    Bool,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// An IEEE 754 binary32 number.
    F32,
    /// An IEEE 754 binary64 number.
    F64,
    /// A raw 64-bit address.
    Ptr,
    /// No type that running code can hold: that of a store, of a placeholder in unreachable code,
    /// or of a `Dyn` literal before its use.
    Never,
    /// `&T`.
    Ref(Layout),
    /// `&mut T`.
    RefMut(Layout),
    /// `&[T]`, with the layout of one element.
    Slice(Layout),
    /// `&mut [T]`, with the layout of one element.
    SliceMut(Layout),
}

/// The types that memory can hold. A scalar layout's number is its place here.
const SCALARS: [Ty; 8] = [Ty::Bool, Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::F32, Ty::F64, Ty::Ptr];

impl Ty {
    /// How many values [`Ty::kind`] has.
    pub(crate) const KINDS: usize = 13;

    /// A small number for the variant, which says nothing of its layout.
    #[inline]
    pub(crate) fn kind(self) -> usize {
        match self {
            Ty::Bool => 0,
            Ty::I8 => 1,
            Ty::I16 => 2,
            Ty::I32 => 3,
            Ty::I64 => 4,
            Ty::F32 => 5,
            Ty::F64 => 6,
            Ty::Ptr => 7,
            Ty::Never => 8,
            Ty::Ref(_) => 9,
            Ty::RefMut(_) => 10,
            Ty::Slice(_) => 11,
            Ty::SliceMut(_) => 12,
        }
    }

    /// Whether this is an integer type. `bool` is not.
    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self, Ty::I8 | Ty::I16 | Ty::I32 | Ty::I64)
    }

    /// Whether this is `f32` or `f64`.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Ty::F32 | Ty::F64)
    }

    /// Whether memory can hold this type: a `bool`, a number or a raw pointer.
    #[inline]
    pub fn is_scalar(self) -> bool {
        self.is_int() || self.is_float() || matches!(self, Ty::Bool | Ty::Ptr)
    }

    /// Whether this is `&[T]` or `&mut [T]`.
    #[inline]
    pub fn is_slice(self) -> bool {
        matches!(self, Ty::Slice(_) | Ty::SliceMut(_))
    }

    /// Whether this is `&mut T` or `&mut [T]`.
    #[inline]
    pub fn is_mutable(self) -> bool {
        matches!(self, Ty::RefMut(_) | Ty::SliceMut(_))
    }

    /// The layout of what a reference points at, or of one element of a slice.
    #[inline]
    pub fn pointee(self) -> Option<Layout> {
        match self {
            Ty::Ref(to) | Ty::RefMut(to) | Ty::Slice(to) | Ty::SliceMut(to) => Some(to),
            _ => None,
        }
    }

    /// The bytes that a scalar takes in memory, or `None` for any other type.
    #[inline]
    pub fn size(self) -> Option<u32> {
        match self {
            Ty::Bool | Ty::I8 => Some(1),
            Ty::I16 => Some(2),
            Ty::I32 | Ty::F32 => Some(4),
            Ty::I64 | Ty::F64 | Ty::Ptr => Some(8),
            _ => None,
        }
    }

    /// The bits that tell a scalar's values apart. Other types count as one word.
    #[inline]
    pub(crate) fn bits(self) -> u32 {
        if self == Ty::Bool { 1 } else { self.size().map_or(64, |size| size * 8) }
    }

    /// Clears the bits of `word` that are not part of a value of this type.
    #[inline]
    pub(crate) fn wrap(self, word: u64) -> u64 {
        word & (u64::MAX >> (64 - self.bits()))
    }

    /// Reads the low bits of `word` as a signed number of this width.
    #[inline]
    pub(crate) fn signed(self, word: u64) -> i64 {
        let unused = 64 - self.bits();
        (word << unused) as i64 >> unused
    }

    /// A reference to `layout`, as mutable as `self` is.
    pub(crate) fn ref_to(self, layout: Layout) -> Ty {
        if self.is_mutable() { Ty::RefMut(layout) } else { Ty::Ref(layout) }
    }

    /// A slice of `layout`, as mutable as `self` is.
    pub(crate) fn slice_of(self, layout: Layout) -> Ty {
        if self.is_mutable() { Ty::SliceMut(layout) } else { Ty::Slice(layout) }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Ty::Bool => "bool",
            Ty::I8 => "i8",
            Ty::I16 => "i16",
            Ty::I32 => "i32",
            Ty::I64 => "i64",
            Ty::F32 => "f32",
            Ty::F64 => "f64",
            Ty::Ptr => "ptr",
            Ty::Never => "never",
            Ty::Ref(to) => return write!(f, "ref {to}"),
            Ty::RefMut(to) => return write!(f, "ref mut {to}"),
            Ty::Slice(of) => return write!(f, "slice {of}"),
            Ty::SliceMut(of) => return write!(f, "slice mut {of}"),
        })
    }
}

/// How a scalar, an array or a `#[repr(C)]` struct lies in memory.
///
/// Two layouts are equal when they have the same structure. Each distinct one is kept until the
/// process ends. A layout is at most 1 GiB large, 32 levels deep and 65,536 fields wide, counting
/// the fields of nested structs.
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
    /// The offset and layout of each field, in order.
    Struct(&'static [(u32, Layout)]),
}

/// Why a [`Layout`] could not be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayoutError(&'static str);

impl LayoutError {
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

/// The measures of a layout, kept so that no query walks its tree.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    size: u64,
    align: u32,
    depth: u32,
    fields: u64,
}

impl Layout {
    pub(crate) const MAX_SIZE: u64 = 1 << 30;
    pub(crate) const MAX_ALIGN: u32 = 4096;
    pub(crate) const MAX_DEPTH: u32 = 32;
    pub(crate) const TOO_DEEP: &str = "a layout may nest at most 32 levels deep";
    const MAX_FIELDS: u64 = 1 << 16;
    /// How many numbers the scalars take.
    pub(super) const SCALARS: usize = SCALARS.len();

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

    /// The layout of `[element; len]`.
    ///
    /// # Errors
    /// If the result is past a limit of layouts.
    pub fn array(element: Layout, len: u32) -> Result<Layout, LayoutError> {
        let inner = element.describe().1;
        let extent = Extent { size: inner.size * u64::from(len), depth: inner.depth + 1, ..inner };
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
        if !align.is_power_of_two() || align > Layout::MAX_ALIGN {
            return Err(LayoutError("an alignment must be a power of two, at most 4096"));
        }
        let mut extent = Extent { size: 0, align, depth: 1, fields: 0 };
        let mut placed = Vec::with_capacity(fields.len());
        for &field in fields {
            let inner = field.describe().1;
            let offset = extent.size.next_multiple_of(inner.align.into());
            placed.push((offset as u32, field));
            extent = Extent {
                size: offset + inner.size,
                align: extent.align.max(inner.align),
                depth: extent.depth.max(inner.depth + 1),
                fields: extent.fields + inner.fields + 1,
            };
        }
        extent.size = extent.size.next_multiple_of(extent.align.into());
        Layout::intern(Key::Struct(&placed, extent.align), extent)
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

    /// Itself, if it has the size of `T`, which on a host with other pointers it may not.
    #[inline]
    pub(crate) fn fitting<T>(self) -> Result<Layout, LayoutError> {
        let fits = self.size() as usize == size_of::<T>();
        fits.then_some(self).ok_or(LayoutError("the type has another size on this host"))
    }

    /// Calls `visit` with the offset from `base` and the type of every scalar, in order.
    pub(crate) fn for_each_scalar(self, base: usize, visit: &mut impl FnMut(usize, Ty)) {
        match self.kind() {
            LayoutKind::Scalar(ty) => visit(base, ty),
            LayoutKind::Array(element, len) => {
                let size = element.size() as usize;
                for index in 0..if size == 0 { 0 } else { len as usize } {
                    element.for_each_scalar(base + index * size, visit);
                }
            }
            LayoutKind::Struct(fields) => {
                for &(offset, field) in fields {
                    field.for_each_scalar(base + offset as usize, visit);
                }
            }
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
    fn describe(self) -> (LayoutKind, Extent) {
        if let Some(ty) = self.as_scalar() {
            let size = ty.size().unwrap_or(1);
            let extent = Extent { size: size.into(), align: size, depth: 0, fields: 0 };
            return (LayoutKind::Scalar(ty), extent);
        }
        interner::describe(self)
    }

    fn intern(key: Key<'_>, extent: Extent) -> Result<Layout, LayoutError> {
        if extent.size > Layout::MAX_SIZE {
            return Err(LayoutError("a layout may be at most 1 GiB large"));
        } else if extent.depth > Layout::MAX_DEPTH {
            return Err(LayoutError(Layout::TOO_DEEP));
        } else if extent.fields > Layout::MAX_FIELDS {
            return Err(LayoutError("a layout may have at most 65,536 fields"));
        }
        let full = LayoutError("a process may use at most 16,777,216 different layouts");
        interner::intern(key, extent).ok_or(full)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            LayoutKind::Scalar(ty) => ty.fmt(f),
            LayoutKind::Array(element, len) => write!(f, "[{element}; {len}]"),
            LayoutKind::Struct(fields) => {
                let natural = fields.iter().map(|(_, field)| field.align()).max().unwrap_or(1);
                if self.align() > natural {
                    write!(f, "align({}) ", self.align())?;
                }
                let fields: Vec<_> = fields.iter().map(|(_, field)| field.to_string()).collect();
                write!(f, "{{{}}}", fields.join(", "))
            }
        }
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
