//! Literals of every size and notation, and casts that give them their types.

use super::Generator;
use super::expressions::Wanted;
use super::types::{Ty, Typing};

/// Each fits an `f32`. The last two round differently if they become an `f64` first.
const FLOATS: [&str; 10] = [
    "0.0",
    "1.0",
    "0.1",
    "2.5",
    "1e-3",
    "7e9",
    "3e38",
    "1e-44",
    "16_777_217.000_000_001",
    "1.000_000_059_604_644_775_4",
];

impl Generator {
    /// A value of the integer type `ty`: small, at an edge, near a power of two, or any.
    pub(super) fn integer(&mut self, ty: Ty) -> i128 {
        let (least, greatest) = ty.limits();
        let sign = if ty.has_sign() && self.one_in(3) { -1 } else { 1 };
        let value = match self.random.u32(..8) {
            0..3 => sign * self.random.i128(0..10),
            3 => self.pick(&[least, least + 1, greatest - 1, greatest]),
            4 | 5 => sign * ((1 << self.random.u32(..ty.bits.min(127))) + self.random.i128(-1..=1)),
            _ => self.random.i128(least..=greatest),
        };
        value.clamp(least, greatest)
    }

    /// `value` in some notation, as a `ty`.
    pub(super) fn integer_text(&mut self, value: i128, ty: Ty, typing: Typing) -> String {
        let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
        let digits = match self.random.u32(..8) {
            0 | 1 => format!("{size:#X}"),
            2 => format!("{size:#o}"),
            3 if size < 256 => format!("{size:#b}"),
            4 if ty == Ty::U8 => return format!("b'\\x{size:02x}'"),
            _ => size.to_string(),
        };
        format!("{sign}{digits}{}", self.suffix(ty, typing))
    }

    fn suffix(&mut self, ty: Ty, typing: Typing) -> String {
        if typing == Typing::Own || self.one_in(10) { format!("_{ty}") } else { String::new() }
    }
}

pub fn literal(g: &mut Generator, (ty, typing): Wanted) -> Option<String> {
    let text = if ty.is_int() {
        let value = g.integer(ty);
        g.integer_text(value, ty, typing)
    } else if ty.is_float() {
        let digits = if ty == Ty::F64 && g.one_in(8) { "1e300" } else { g.pick(&FLOATS) };
        format!("{}{digits}{}", g.pick(&["", "", "-"]), g.suffix(ty, typing))
    } else {
        g.random.bool().to_string()
    };
    let passed = if g.one_in(8) { g.macros.fragment("literal", text.clone()) } else { None };
    Some(passed.unwrap_or(text))
}

pub fn constant(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    ty.is_number().then(|| format!("{ty}::{}", g.pick(&["MIN", "MAX"])))
}

/// A `const`, which rustc computes from the tokens that the macro hands back.
pub fn constant_item(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    ty.is_int().then(|| {
        let sum = format!("{} + {}", g.random.u8(..9), g.random.u8(..9));
        let sum = g.macros.fragment("expr", sum.clone()).unwrap_or(sum);
        format!("{{ const K: {ty} = {sum} * {}; K }}", g.random.u8(..7))
    })
}

/// `!-{ 5 } as u64`, where the cast gives the literal its type.
pub fn literal_under_a_cast(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    if !ty.is_number() {
        return None;
    }
    let mut text = literal(g, (ty, Typing::Given))?;
    for _ in 0..g.random.u32(..4) {
        text = match g.random.u32(..7) {
            0 | 1 if ty.is_int() => format!("!{text}"),
            2 if ty.has_sign() => format!("- {text}"),
            3 => format!("({{ {text} }})"),
            4 => format!("({{ {} {text} }})", super::statements::count(g, ())?),
            5 => format!("('c: {{ {text} }})"),
            _ => format!("({text})"),
        };
    }
    Some(format!("{text} as {}", g.type_name(ty)))
}
