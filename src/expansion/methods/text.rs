//! The methods of `&str`, which to the IR is a slice of bytes.
//!
//! Each keeps to the boundaries of characters, so a `&str` stays UTF-8. Rust's safety does not rest on
//! that: a string is checked on its way to an import.

use super::characters::WHITESPACE;
use super::needles::Needle;
use super::parts::separated;
use super::slices::{Positions, Slices};
use crate::__private::iterators::{Effect, End, Iter, Source, elements};
use crate::__private::receivers::Methods;
use crate::__private::rust_methods::import_and_call;
use crate::__private::values::{Any, Emitter, Index, Retype};
use crate::{TrapKind, Value};
use idom_builder::engine::Owned;
use std::rc::Rc;
use std::str::FromStr;

fn byte<'f>(e: &Emitter<'_, 'f>, text: Any<'f>, index: Index<'f>) -> Value<'f, 'f, u32> {
    e.cast(e.index(text.to::<&[u8]>(), index))
}

fn is_continuation<'f>(e: &Emitter<'_, 'f>, byte: Value<'f, 'f, u32>) -> Value<'f, 'f, bool> {
    e.eq(e.and(byte, 0xc0), 0x80)
}

pub(super) fn is_boundary<'f>(
    e: &mut Emitter<'_, 'f>,
    text: Any<'f>,
    index: Index<'f>,
) -> Value<'f, 'f, bool> {
    let len = e.length(text);
    let inside = |e: &mut Emitter<'_, 'f>| e.not(is_continuation(e, byte(e, text, index))).to();
    e.either(e.lt(index, len), inside, |e| e.eq(index, len).to()).to()
}

/// `&text[start..end]`, checked.
pub fn part<'f>(
    e: &mut Emitter<'_, 'f>,
    text: Any<'f>,
    start: Index<'f>,
    end: Index<'f>,
) -> Any<'f> {
    let part = e.part(text, start, end);
    for index in [start, end] {
        let is_boundary = is_boundary(e, text, index);
        e.trap_if(e.not(is_boundary), TrapKind::OutOfBounds);
    }
    part
}

/// The `char` that starts at `index`, and the index after it.
pub(super) fn decode<'f>(
    e: &mut Emitter<'_, 'f>,
    text: Any<'f>,
    index: Index<'f>,
) -> (Any<'f>, Index<'f>) {
    let first = byte(e, text, index);
    let (code, next) = (e.var(first), e.var(e.add(index, 1)));
    e.when(e.ge(first, 0x80), |e| {
        let size = e.leading_zeros(e.shl(e.not(first), 24u32));
        e.set(code, e.and(first, e.shr(0x7fu32, size)));
        e.count_to(e.cast(e.sub(size, 1)), |e, _, _| {
            e.set(code, e.or(e.shl(code, 6u32), e.and(byte(e, text, e.value(next)), 0x3f)));
            e.set(next, e.add(next, 1));
        });
    });
    (e.value(code).to(), e.value(next))
}

/// The index of the `char` that the byte at `index` is a part of.
pub(super) fn start_of_char<'f>(
    e: &mut Emitter<'_, 'f>,
    text: Any<'f>,
    index: Index<'f>,
) -> Index<'f> {
    let (index, head, exit) = (e.var(index), e.target("loop"), e.target("exit"));
    e.fall_into(head);
    let is_inside = is_continuation(e, byte(e, text, e.value(index)));
    e.leave_unless(is_inside, exit);
    e.set(index, e.sub(index, 1));
    e.go(head, &[], exit);
    e.value(index)
}

/// Pairs of an index and the `char` there.
fn characters<'f>(e: &mut Emitter<'_, 'f>, text: Any<'f>) -> Source<'f, 'f> {
    let (front, back) = (e.var(0usize), e.var(e.length(text)));
    Source::Steps(Rc::new(move |e, from, exits| {
        let has_more = e.lt(front, back);
        e.leave_unless(has_more, exits.done);
        if from == End::Back {
            let start = start_of_char(e, text, e.sub(back, 1));
            e.set(back, start);
        }
        let index = e.value(if from == End::Front { front } else { back });
        let (code, next) = decode(e, text, index);
        if from == End::Front {
            e.set(front, next);
        }
        e.tuple(&[index.to(), code])
    }))
}

/// Whether a `char` is white space by Unicode's definition.
fn is_space<'f>(e: &Emitter<'_, 'f>, code: Any<'f>) -> Value<'f, 'f, bool> {
    let wide = [(0x1680, 0), (0x2000, 10), (0x2028, 1), (0x202f, 0), (0x205f, 0), (0x3000, 0)];
    let narrow = e.is_among(code, &[(b'\t', b'\r'), (b' ', b' '), (0x85, 0x85), (0xa0, 0xa0)]);
    wide.into_iter().fold(narrow, |any, (first, more): (u32, u32)| {
        e.or(any, e.le(e.sub(code.to::<u32>(), first), more))
    })
}

/// The index and the `char` of the first character from one end that is white space, or that is not.
fn seek<'f>(e: &mut Emitter<'_, 'f>, text: Any<'f>, from: End, wanted: bool) -> Any<'f> {
    let pairs = characters(e, text).stage(Effect::Filters, move |e, pair, exits| {
        let is_it = e.eq(is_space(e, e.member(pair, 1)), wanted);
        e.leave_unless(is_it, exits.skip);
        pair
    });
    pairs.next(e, from)
}

/// The index of what `seek` finds from the front, or the length.
fn span<'f>(e: &mut Emitter<'_, 'f>, text: Any<'f>, wanted: bool) -> Index<'f> {
    let found = seek(e, text, End::Front, wanted);
    e.either(e.holds(found), |e| e.member(e.payload(found), 0), |e| e.length(text).to()).to()
}

fn trim_start<'f>(e: &mut Emitter<'_, 'f>, text: Any<'f>) -> Any<'f> {
    let start = span(e, text, false);
    e.part(text, start, e.length(text))
}

fn trim_end<'f>(e: &mut Emitter<'_, 'f>, text: Any<'f>) -> Any<'f> {
    let last = seek(e, text, End::Back, false);
    let after = |e: &mut Emitter<'_, 'f>| {
        let index = e.member(e.payload(last), 0).to();
        decode(e, text, index).1.to()
    };
    let end = e.either(e.holds(last), after, |e| e.value(0usize).to());
    e.part(text, e.value(0), end.to())
}

methods! { ['t] Methods<'_, 'f, 's, &'t str>:
    fn len(e, text: &str) -> usize { e.length(text.to()) }
    fn is_empty(e, text: &str) -> bool { e.eq(e.length(text.to()), 0) }
    fn as_bytes(_e, text: &str) -> &'t [u8] { text }
    fn is_char_boundary(e, text: &str, index: usize) -> bool { is_boundary(e, text.to(), index) }
    fn trim_ascii_start(e, text: &str) -> &'t str { e.trimmed(text.to(), End::Front) }
    fn trim_ascii_end(e, text: &str) -> &'t str { e.trimmed(text.to(), End::Back) }

    fn trim_ascii(e, text: &str) -> &'t str {
        [End::Front, End::Back].into_iter().fold(text.to(), |text, from| e.trimmed(text, from))
    }

    fn trim_start(e, text: &str) -> &'t str { trim_start(e, text.to()) }
    fn trim_end(e, text: &str) -> &'t str { trim_end(e, text.to()) }

    fn trim(e, text: &str) -> &'t str {
        let text = trim_start(e, text.to());
        trim_end(e, text)
    }

    fn parse[T: Owned + FromStr<Err: Owned>](e, text: &str) -> Result<T, T::Err> {
        let parsed = import_and_call::<&'static str, _>(e, "parse", |text: &str| (text.parse::<T>(),), &[text.to()]);
        e.member(parsed, 0)
    }

    fn is_ascii(e, text: &str) -> bool { Slices(e).is_ascii(text.to::<&[u8]>()) }

    fn split_at(e, text: &str, middle: usize) -> (&'t str, &'t str) {
        part(e, text.to(), middle, middle);
        e.halves(text.to(), middle)
    }

    fn get_range[R: Positions](e, text: &str, range: R) -> Option<&'t str> {
        let (start, end, _) = R::ends(e, range.to(), e.length(text.to()));
        let [first, second] = [start, end].map(|index| is_boundary(e, text.to(), index));
        let part = e.part_or_none::<R>(text.to(), range.to());
        e.option(e.and(e.holds(part), e.and(first, second)), e.payload(part))
    }
}

impl<'f, 't> Methods<'_, 'f, '_, &'t str> {
    /// Rust's `bytes`.
    #[track_caller]
    pub fn bytes(self, text: Value<'f, '_, &str>) -> Iter<'f, 'f, u8> {
        Iter::new(elements(&mut Emitter::new(self.0), text.to()).copied())
    }

    /// Rust's `char_indices`.
    #[track_caller]
    pub fn char_indices(self, text: Value<'f, '_, &str>) -> Iter<'f, 'f, (usize, char)> {
        Iter::new(characters(&mut Emitter::new(self.0), text.to()))
    }

    /// Rust's `chars`.
    #[track_caller]
    pub fn chars(self, text: Value<'f, '_, &str>) -> Iter<'f, 'f, char> {
        let pairs = characters(&mut Emitter::new(self.0), text.to());
        Iter::new(pairs.stage(Effect::Copies, |e, pair, _| e.member(pair, 1)))
    }

    /// Rust's `split_whitespace`.
    #[track_caller]
    pub fn split_whitespace(self, text: Value<'f, '_, &str>) -> Iter<'f, 'f, &'t str> {
        let rest = Emitter::new(self.0).cell(text);
        Iter::new(Source::forwards(move |e, exits| {
            let text = e.get(rest);
            let text = trim_start(e, text);
            let (end, len) = (span(e, text, true), e.length(text));
            let (word, after) = (e.part(text, e.value(0), end), e.part(text, end, len));
            e.put(rest, after);
            let is_done = e.eq(len, 0);
            e.leave_if(is_done, exits.done);
            word
        }))
    }

    /// Rust's `lines`.
    #[track_caller]
    pub fn lines(self, text: Value<'f, '_, &str>) -> Iter<'f, 'f, &'t str> {
        let e = &mut Emitter::new(self.0);
        let (text, start) = (text.to(), e.var(0usize));
        Iter::new(Source::forwards(move |e, exits| {
            let (first, len) = (e.value(start), e.length(text));
            let has_more = e.lt(first, len);
            e.leave_unless(has_more, exits.done);
            let found = Needle::Bytes(e.table(b"\n")).search(e, text, first, End::Front);
            let end = e.select(e.holds(found), e.member(e.payload(found), 0).to::<usize>(), len);
            e.set(start, e.add(end, 1));
            let has_return =
                |e: &mut Emitter<'_, 'f>| e.eq(byte(e, text, e.sub(end, 1)), u32::from(b'\r')).to();
            let has_return = e.either(e.and(e.holds(found), e.gt(end, first)), has_return, |e| {
                e.value(false).to()
            });
            e.part(text, first, e.sub(end, e.cast::<usize, bool>(has_return.to::<bool>())))
        }))
    }

    /// Rust's `split_ascii_whitespace`.
    #[track_caller]
    pub fn split_ascii_whitespace(self, text: Value<'f, '_, &str>) -> Iter<'f, 'f, &'t str> {
        let is_space = |e: &mut Emitter<'_, 'f>, byte| e.is_among(e.read(byte), WHITESPACE);
        let parts = separated(&mut Emitter::new(self.0), text.to(), None, is_space);
        Iter::new(parts.stage(Effect::Filters, |e, part, exits| {
            let is_empty = e.eq(e.length(part), 0);
            e.leave_if(is_empty, exits.skip);
            part
        }))
    }
}
