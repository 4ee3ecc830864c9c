//! The layouts of enums.

use super::interner::{self, Key};
use super::layout::{Extent, check_alignment};
use super::placement::{filled, place};
use super::{Layout, LayoutError, LayoutKind, Ty};
use std::ops::RangeInclusive;

/// Checking a tag takes a comparison for each run of consecutive discriminants.
const MAX_RUNS: usize = 1024;

/// One variant of an enum's [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    bits: u128,
    fields: &'static [(u32, Layout)],
}

impl Variant {
    /// The bits of the tag, extended with zeros. So -1 in a `#[repr(i8)]` enum is 255.
    pub fn discriminant(&self) -> i128 {
        self.bits.cast_signed()
    }

    /// The offset in the enum and the layout of each field, in the order of declaration.
    pub fn fields(&self) -> &'static [(u32, Layout)] {
        self.fields
    }

    pub(crate) fn bits(&self) -> u128 {
        self.bits
    }
}

/// The discriminants of an enum, in rising order.
pub(super) struct Tags {
    /// Each with the number of its variant.
    sorted: Vec<(u128, usize)>,
    pub runs: Vec<RangeInclusive<u128>>,
}

impl Tags {
    pub fn of(variants: &[Variant]) -> Tags {
        let mut sorted: Vec<_> = variants.iter().map(Variant::bits).zip(0..).collect();
        sorted.sort_unstable();
        let runs =
            sorted.chunk_by(|a, b| b.0 - a.0 == 1).map(|run| run[0].0..=run[run.len() - 1].0);
        Tags { runs: runs.collect(), sorted }
    }
}

impl Layout {
    /// The derive builds each variant on the stack, and data in text has all of an enum's bytes
    /// however few it spells out.
    pub(crate) const MAX_ENUM_SIZE: usize = 16 << 10;
    pub(crate) const NOT_IN_AN_ENUM: LayoutError =
        LayoutError("an enum cannot hold an atomic or an opaque field");
    pub(crate) const ENUM_TOO_LARGE: LayoutError =
        LayoutError("an enum may be at most 16 KiB large");

    /// The layout of an enum with an integer `repr`, such as `#[repr(u8)]` for `Ty::I8`. Each
    /// variant is a discriminant and its fields, which follow the tag as they would in a C struct.
    ///
    /// ```
    /// # use idom_builder::{Layout, Ty};
    /// let option = Layout::enumeration(Ty::I8, &[(0, &[]), (1, &[Layout::char()])])?;
    /// assert_eq!(option.to_string(), "enum i8 {0, 1 {char}}");
    /// # Ok::<(), idom_builder::LayoutError>(())
    /// ```
    ///
    /// # Errors
    /// It fails in each of these cases:
    /// - `tag` is not an integer, or there is no variant.
    /// - A discriminant is repeated, or fits the tag neither as a signed nor as an unsigned number.
    /// - A field holds an atomic or an opaque field.
    /// - The enum is larger than 16 KiB, its discriminants make more than 1,024 runs of consecutive
    ///   numbers, or it exceeds another limit of layouts.
    pub fn enumeration(tag: Ty, variants: &[(i128, &[Layout])]) -> Result<Layout, LayoutError> {
        let start = tag.size().unwrap_or(0);
        let placed = variants.iter().map(|&(discriminant, fields)| {
            (discriminant, place(start, fields.iter().map(|&field| (None, field))))
        });
        Layout::enum_of(tag, placed, 1)
    }

    /// As [`enumeration`](Self::enumeration), with the offset of each field, and an alignment of at
    /// least `align`. This can describe a `#[repr(C, u8)]` enum.
    ///
    /// # Errors
    /// It fails in the same cases as [`enumeration`](Self::enumeration) and
    /// [`placed_structure`](Self::placed_structure), and if a field overlaps the tag.
    pub fn placed_enumeration(
        tag: Ty,
        variants: &[(i128, &[(u32, Layout)])],
        align: u32,
    ) -> Result<Layout, LayoutError> {
        Layout::enum_of(tag, variants.iter().copied(), align)
    }

    pub(crate) fn enum_of(
        tag: Ty,
        variants: impl IntoIterator<Item = (i128, impl AsRef<[(u32, Layout)]>)>,
        align: u32,
    ) -> Result<Layout, LayoutError> {
        check_alignment(align)?;
        let size = tag.size().filter(|_| tag.is_int());
        let size = size.ok_or(LayoutError("an enum's tag must be an integer"))?;
        let variants = variants.into_iter().map(|(key, fields)| variant(tag, key, fields.as_ref()));
        let variants = variants.collect::<Result<Vec<_>, _>>()?;
        let bare =
            Extent { fields: 1 + variants.len() as u64, ..Extent::leaf(size, size.max(align)) };
        let mut extent = variants.iter().flat_map(Variant::fields).fold(bare, Extent::holding);
        extent.size = extent.size.next_multiple_of(extent.align.into());
        let tags = Tags::of(&variants);
        if variants.is_empty() {
            return Err(LayoutError("an enum needs at least one variant"));
        } else if extent.has_atomics || extent.has_opaque {
            return Err(Layout::NOT_IN_AN_ENUM);
        } else if extent.size > Layout::MAX_ENUM_SIZE as u64 {
            return Err(Layout::ENUM_TOO_LARGE);
        } else if tags.sorted.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(LayoutError("two variants may not have the same discriminant"));
        } else if tags.runs.len() > MAX_RUNS {
            return Err(LayoutError(
                "an enum's discriminants may make at most 1,024 runs of consecutive numbers",
            ));
        }
        let takes_zeros = |variant: &Variant| {
            variant.bits == 0 && variant.fields.iter().all(|it| !it.1.extent().refuses_zeros)
        };
        let is_short = |variant: &Variant| u64::from(size) + filled(variant.fields) != extent.size;
        extent.has_padding |= variants.iter().any(is_short);
        extent.refuses_zeros = !variants.iter().any(takes_zeros);
        extent.has_enum_or_char = true;
        Layout::intern(Key::Enum(tag, &variants, extent.align), extent)
    }

    /// The tag's type and variant number `index`, if this is an enum that has it.
    pub(crate) fn variant(self, index: u32) -> Option<(Ty, &'static Variant)> {
        let LayoutKind::Enum { tag, variants } = self.kind() else { return None };
        Some((tag, variants.get(index as usize)?))
    }

    /// The variant whose tag has these bits, if this is an enum that has one.
    pub(crate) fn variant_tagged(self, bits: u128) -> Option<&'static Variant> {
        let LayoutKind::Enum { variants, .. } = self.kind() else { return None };
        let sorted = &interner::tags(self)?.sorted;
        let at = sorted.binary_search_by_key(&bits, |entry| entry.0).ok()?;
        Some(&variants[sorted[at].1])
    }
}

/// The fields are kept as those of a struct, which also checks their places.
fn variant(tag: Ty, discriminant: i128, fields: &[(u32, Layout)]) -> Result<Variant, LayoutError> {
    let bits = tag.wrap_wide(discriminant.cast_unsigned());
    if bits.cast_signed() != discriminant && tag.signed_wide(bits) != discriminant {
        return Err(LayoutError("a discriminant must fit the tag"));
    } else if fields.iter().any(|&(offset, field)| Some(offset) < tag.size() && field.size() > 0) {
        return Err(LayoutError("a field may not overlap the tag"));
    } else if fields.is_empty() {
        return Ok(Variant { bits, fields: &[] });
    }
    match Layout::placed_structure(fields, 1)?.kind() {
        LayoutKind::Struct(fields) => Ok(Variant { bits, fields }),
        _ => unreachable!("it was made as a struct"),
    }
}
