//! A layout as IR text. It recurses only as deep as a layout may nest.

use super::names::quote;
use crate::ir::placement::stated_offsets;
use crate::ir::{Layout, LayoutKind, Variant};
use std::fmt;

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            LayoutKind::Scalar(ty) => ty.fmt(f),
            LayoutKind::Vector(vector) => vector.fmt(f),
            LayoutKind::Atomic(ty) => write!(f, "atomic {ty}"),
            LayoutKind::Opaque(name) => {
                f.write_str("opaque ")?;
                quote(f, name)?;
                write!(f, "({}, {})", self.size(), self.align())
            }
            LayoutKind::Array(element, len) => write!(f, "[{element}; {len}]"),
            LayoutKind::Char => f.write_str("char"),
            LayoutKind::Struct(fields) => {
                write_alignment(f, *self, 1, fields)?;
                write_fields(f, 0, fields)
            }
            LayoutKind::Enum { tag, variants } => {
                let start = tag.size().unwrap_or(1);
                write_alignment(f, *self, start, variants.iter().flat_map(Variant::fields))?;
                write!(f, "enum {tag} {{")?;
                for (index, variant) in variants.iter().enumerate() {
                    let comma = if index == 0 { "" } else { ", " };
                    write!(f, "{comma}{}", tag.signed_wide(variant.bits()))?;
                    if !variant.fields().is_empty() {
                        f.write_str(" ")?;
                        write_fields(f, start, variant.fields())?;
                    }
                }
                f.write_str("}")
            }
        }
    }
}

/// Writes the alignment of `layout` if it is more than `least` and `fields` need.
fn write_alignment<'a>(
    f: &mut fmt::Formatter<'_>,
    layout: Layout,
    least: u32,
    fields: impl IntoIterator<Item = &'a (u32, Layout)>,
) -> fmt::Result {
    let natural = fields.into_iter().map(|(_, field)| field.align()).fold(least, u32::max);
    if layout.align() > natural { write!(f, "align({}) ", layout.align()) } else { Ok(()) }
}

fn write_fields(f: &mut fmt::Formatter<'_>, start: u32, fields: &[(u32, Layout)]) -> fmt::Result {
    f.write_str("{")?;
    for (index, offset) in stated_offsets(start, fields).enumerate() {
        write!(f, "{}{}", if index == 0 { "" } else { ", " }, fields[index].1)?;
        offset.map_or(Ok(()), |offset| write!(f, " at {offset}"))?;
    }
    f.write_str("}")
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
