//! The ASCII methods of `u8` and `char`, and the rest of `char`'s that need no tables.

use super::conversions::is_char;
use crate::__private::Ops;
use crate::__private::receivers::Methods;
use crate::__private::values::{Any, Emitter, Retype};
use crate::Value;

type Bool<'f> = Value<'f, 'f, bool>;

impl<'f> Emitter<'_, 'f> {
    /// Whether a `u8` or a `char` is in one of these ranges.
    pub fn is_among(&self, x: Any<'f>, ranges: &[(u8, u8)]) -> Bool<'f> {
        let like = |byte: u8| self.integer(x.ty(), byte.into()).to::<u32>();
        let test = |&(first, last): &(u8, u8)| match last - first {
            0 => self.eq(x.to::<u32>(), like(first)),
            width => self.le(self.sub(x.to::<u32>(), like(first)), like(width)),
        };
        ranges.iter().map(test).reduce(|any, test| self.or(any, test)).unwrap_or(self.never())
    }

    fn is_letter(&self, x: Any<'f>) -> Bool<'f> {
        self.is_among(self.or(x, self.integer(x.ty(), 0x20)), &[(b'a', b'z')])
    }

    /// `x`, in the other case if it is one of the letters from `first`.
    fn with_other_case(&self, x: Any<'f>, first: u8) -> Any<'f> {
        self.select(
            self.is_among(x, &[(first, first + 25)]),
            self.xor(x, self.integer(x.ty(), 0x20)),
            x,
        )
    }

    fn check_radix(&self, radix: Value<'f, 'f, u32>) {
        self.panic_if(self.gt(self.sub(radix, 2), 34), "a radix must be from 2 to 36");
    }
}

/// The bytes that `is_ascii_whitespace` takes.
pub const WHITESPACE: &[(u8, u8)] = &[(b' ', b' '), (b'\t', b'\n'), (0x0c, b'\r')];

macro_rules! ascii {
    ($([$($generics:tt)*] $ops:ty: $character:ty;)*) => {$(
        methods! { [$($generics)*] $ops:
            fn is_ascii(e, x: $character) -> bool { e.is_among(x.to(), &[(0, 0x7f)]) }
            fn is_ascii_digit(e, x: $character) -> bool { e.is_among(x.to(), &[(b'0', b'9')]) }
            fn is_ascii_lowercase(e, x: $character) -> bool { e.is_among(x.to(), &[(b'a', b'z')]) }
            fn is_ascii_uppercase(e, x: $character) -> bool { e.is_among(x.to(), &[(b'A', b'Z')]) }
            fn is_ascii_alphabetic(e, x: $character) -> bool { e.is_letter(x.to()) }
            fn is_ascii_alphanumeric(e, x: $character) -> bool { e.or(e.is_letter(x.to()), e.is_among(x.to(), &[(b'0', b'9')])) }
            fn is_ascii_hexdigit(e, x: $character) -> bool { e.is_among(x.to(), &[(b'0', b'9'), (b'a', b'f'), (b'A', b'F')]) }
            fn is_ascii_whitespace(e, x: $character) -> bool { e.is_among(x.to(), WHITESPACE) }
            fn is_ascii_graphic(e, x: $character) -> bool { e.is_among(x.to(), &[(b'!', b'~')]) }
            fn is_ascii_control(e, x: $character) -> bool { e.is_among(x.to(), &[(0, 0x1f), (0x7f, 0x7f)]) }
            fn to_ascii_lowercase(e, x: $character) -> $character { e.with_other_case(x.to(), b'A') }
            fn to_ascii_uppercase(e, x: $character) -> $character { e.with_other_case(x.to(), b'a') }

            fn is_ascii_punctuation(e, x: $character) -> bool {
                e.is_among(x.to(), &[(b'!', b'/'), (b':', b'@'), (b'[', b'`'), (b'{', b'~')])
            }
        }
    )*};
}

ascii! {
    [const UNSAFE: bool] Ops<'_, 'f, 's, UNSAFE>: u8;
    [] Methods<'_, 'f, 's, char>: char;
}

/// The `Option` of `to_digit`.
fn digit<'f>(e: &Emitter<'_, 'f>, code: Value<'f, 'f, u32>, radix: Value<'f, 'f, u32>) -> Any<'f> {
    e.check_radix(radix);
    let (decimal, letter) =
        (e.sub(code, u32::from(b'0')), e.sub(e.or(code, 0x20), u32::from(b'a')));
    let value = e.select(e.lt(decimal, 10), decimal, e.saturating_add(letter, 10));
    e.option(e.lt(value, radix), value)
}

methods! { [] Methods<'_, 'f, 's, char>:
    fn to_digit(e, x: char, radix: u32) -> Option<u32> { digit(e, x.to(), radix) }
    fn is_digit(e, x: char, radix: u32) -> bool { e.holds(digit(e, x.to(), radix)) }
    fn min(e, x: char, y: char) -> char { e.min(x.to::<u32>(), y.to::<u32>()) }
    fn max(e, x: char, y: char) -> char { e.max(x.to::<u32>(), y.to::<u32>()) }
    fn clone(_e, x: char) -> char { x }

    fn len_utf8(e, x: char) -> usize {
        let more = |len, least: u32| e.add(len, e.cast::<usize, bool>(e.ge(x.to::<u32>(), least)));
        [0x80, 0x800, 0x1_0000].into_iter().fold(e.value(1usize), more)
    }
}

methods! {
    fn char_from_u32(e, code: u32) -> Option<char> { e.option(is_char(e, code), code) }

    fn char_from_digit(e, value: u32, radix: u32) -> Option<char> {
        e.panic_if(e.gt(radix, 36), "a radix may be at most 36");
        let first = e.select(e.lt(value, 10), u32::from(b'0'), u32::from(b'a') - 10);
        e.option(e.lt(value, radix), e.add(value, first))
    }
}
