//! Constants, data and signatures as text. Every bit of a constant survives.

use super::names::quote;
use crate::ir::validity::bits_in;
use crate::ir::{CSignature, CType, Const, Layout, LayoutKind, TrapKind, Ty};
use crate::program::DataDecl;
use std::fmt::{self, Display, Write, from_fn};
use std::sync::atomic::Ordering;

/// A line of data is broken at the first element past this many bytes.
const DATA_WIDTH: usize = 80;

/// Each ordering, and its name in IR text.
pub(crate) const ORDERINGS: [(Ordering, &str); 5] = [
    (Ordering::Relaxed, "relaxed"),
    (Ordering::Release, "release"),
    (Ordering::Acquire, "acquire"),
    (Ordering::AcqRel, "acq_rel"),
    (Ordering::SeqCst, "seq_cst"),
];

/// `items`, with commas between them.
pub(super) fn commas<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    from_fn(move |f| {
        let mut items = items.clone().into_iter().enumerate();
        items.try_for_each(|(at, item)| write!(f, "{}{item}", if at == 0 { "" } else { ", " }))
    })
}

/// The bits of the NaN that the text calls `nan`: quiet, positive and with no payload.
pub(crate) fn plain_nan(ty: Ty) -> u64 {
    if ty == Ty::F32 { 0x7fc0_0000 } else { 0x7ff8_0000_0000_0000 }
}

pub(super) fn scalar(value: Const) -> impl Display {
    from_fn(move |f| match value.to_word() {
        bits if value.is_nan() && bits != plain_nan(value.ty()) => write!(f, "bits({bits:#x})"),
        _ => value.fmt(f),
    })
}

pub(super) fn ordering(ordering: Ordering) -> &'static str {
    ORDERINGS.iter().find(|named| named.0 == ordering).map_or("", |named| named.1)
}

pub(super) fn trap_kind(kind: TrapKind) -> impl Display {
    from_fn(move |f| match kind {
        TrapKind::User(code) => write!(f, "user({code})"),
        _ => f.write_str(TrapKind::NAMED[kind.code() as usize].1),
    })
}

pub(super) fn c_signature(signature: &CSignature) -> String {
    let spell = |ty: &CType| match ty {
        CType::Scalar(ty) => ty.to_string(),
        CType::U8 => "u8".to_owned(),
        CType::U16 => "u16".to_owned(),
        CType::Struct(layout) => format!("struct {layout}"),
    };
    let mut params: Vec<_> = signature.params().iter().map(spell).collect();
    if let Some(fixed) = signature.fixed_params() {
        params.insert(fixed, "...".to_owned());
    }
    let result = signature.result().map(|ty| format!(" -> {}", spell(&ty)));
    format!("({}){}", params.join(", "), result.unwrap_or_default())
}

/// Writes the elements that a data item starts with.
pub(super) fn contents(out: &mut impl Write, decl: &DataDecl) -> fmt::Result {
    if let Some(text) = as_text(decl.element, &decl.bytes) {
        return quote(out, text);
    }
    let (mut line, mut is_broken) = (String::new(), false);
    out.write_char('[')?;
    for element in decl.bytes.chunks(decl.element.size().max(1) as usize) {
        if line.len() > DATA_WIDTH {
            write!(out, "\n    {line},")?;
            (line, is_broken) = (String::new(), true);
        }
        let comma = if line.is_empty() { "" } else { ", " };
        write!(line, "{comma}{}", Contents(decl.element, element))?;
    }
    if is_broken { write!(out, "\n    {line},\n]") } else { write!(out, "{line}]") }
}

/// The bytes as a string, if they look like one.
fn as_text(element: Layout, bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok().filter(|_| element.as_scalar() == Some(Ty::I8))?;
    let body = text.trim_end_matches('\0');
    let is_legible = body.chars().all(|c| !c.is_control() || c == '\n' || c == '\t');
    (is_legible && !body.trim().is_empty()).then_some(text)
}

/// One element, at the start of some bytes. It recurses only as deep as a layout may be.
struct Contents<'a>(Layout, &'a [u8]);

impl Display for Contents<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Contents(layout, bytes) = *self;
        let part = |layout, offset: u32| Contents(layout, &bytes[offset as usize..]);
        let members = |fields: &'static [(u32, Layout)]| {
            commas(fields.iter().map(|&(at, field)| part(field, at)))
        };
        match layout.kind() {
            LayoutKind::Vector(vector) => {
                let lane = Layout::scalar(vector.lane()).expect("a lane is a scalar");
                let lanes = (0..layout.size()).step_by(lane.size() as usize);
                write!(f, "[{}]", commas(lanes.map(|offset| part(lane, offset))))
            }
            LayoutKind::Scalar(ty) | LayoutKind::Atomic(ty) => {
                Const::from_bits(ty, bits_in(bytes, ty))
                    .map_or(Ok(()), |value| scalar(value).fmt(f))
            }
            LayoutKind::Char => bits_in(bytes, Ty::I32).fmt(f),
            LayoutKind::Enum { tag, .. } => {
                let bits = bits_in(bytes, tag);
                tag.signed_wide(bits).fmt(f)?;
                match layout.variant_tagged(bits).map(|variant| variant.fields()) {
                    None | Some([]) => Ok(()),
                    Some(fields) => write!(f, " {{{}}}", members(fields)),
                }
            }
            LayoutKind::Opaque(_) => unreachable!("no data item holds one"),
            LayoutKind::Array(..) if layout.size() == 0 => f.write_str("[]"),
            LayoutKind::Array(element, len) => {
                let size = element.size();
                write!(f, "[{}]", commas((0..len).map(|index| part(element, index * size))))
            }
            LayoutKind::Struct(fields) => write!(f, "{{{}}}", members(fields)),
        }
    }
}
