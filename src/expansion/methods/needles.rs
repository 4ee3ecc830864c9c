//! The methods of `&str` that search it for a pattern.

use super::text::{decode, is_boundary, start_of_char};
use crate::__private::closures::Body1;
use crate::__private::iterators::{End, Exits, Iter, Source};
use crate::__private::receivers::Methods;
use crate::__private::values::{Any, Emitter, Index, Retype, Target};
use crate::Value;
use std::rc::Rc;

type Test<'f, 'c> = Rc<dyn Fn(&mut Emitter<'_, 'f>, Any<'f>) -> Value<'f, 'f, bool> + 'c>;

/// What is searched for.
#[expect(missing_debug_implementations, reason = "it holds a closure")]
pub enum Needle<'f, 'c> {
    Bytes(Any<'f>),
    /// One `char` that passes this test.
    Char(Test<'f, 'c>),
}

/// A value that a string can be searched for.
#[diagnostic::on_unimplemented(
    message = "generated code cannot search a string for a `{Self}`",
    note = "it searches for a `&str`, a `char`, an array of `char`s, or a `char` that a closure accepts"
)]
pub trait Pattern {
    /// Prepares the search.
    fn needle<'f>(e: &mut Emitter<'_, 'f>, value: Any<'f>) -> Needle<'f, 'f>;
}

impl Pattern for &str {
    fn needle<'f>(_: &mut Emitter<'_, 'f>, text: Any<'f>) -> Needle<'f, 'f> {
        Needle::Bytes(text)
    }
}

impl Pattern for char {
    fn needle<'f>(e: &mut Emitter<'_, 'f>, wanted: Any<'f>) -> Needle<'f, 'f> {
        match e.known(wanted).and_then(|code| char::from_u32(code as u32)) {
            Some(known) => Needle::Bytes(e.table(known.encode_utf8(&mut [0; 4]).as_bytes())),
            None => Needle::Char(Rc::new(move |e, code| e.eq(code, wanted))),
        }
    }
}

impl<const N: usize> Pattern for [char; N] {
    fn needle<'f>(e: &mut Emitter<'_, 'f>, array: Any<'f>) -> Needle<'f, 'f> {
        let wanted = e.members(array);
        Needle::Char(Rc::new(move |e, code| {
            wanted.iter().fold(e.value(false), |any, &wanted| e.or(any, e.eq(code, wanted)))
        }))
    }
}

/// The index of one end of `text`.
fn edge<'f>(e: &Emitter<'_, 'f>, text: Any<'f>, end: End) -> Index<'f> {
    if end == End::Front { e.value(0) } else { e.length(text) }
}

/// What lies before and after the match whose ends are the pair `found`.
fn around<'f>(e: &mut Emitter<'_, 'f>, text: Any<'f>, found: Any<'f>) -> [Any<'f>; 2] {
    let [start, end] = [0, 1].map(|at| e.member(found, at).to());
    [e.part(text, e.value(0), start), e.part(text, end, e.length(text))]
}

impl<'f: 'c, 'c> Needle<'f, 'c> {
    /// The other end of the match that has its end `from` at `index`. With none, this jumps to `lacks`.
    fn match_at(
        &self,
        e: &mut Emitter<'_, 'f>,
        text: Any<'f>,
        index: Index<'f>,
        from: End,
        lacks: Exits<'f>,
    ) -> Index<'f> {
        let size = if let &Needle::Bytes(bytes) = self { e.length(bytes) } else { e.value(1) };
        let (start, end, is_past) = match from {
            End::Front => (index, e.add(index, size), e.gt(e.add(index, size), e.length(text))),
            End::Back => (e.sub(index, size), index, e.lt(index, size)),
        };
        e.leave_if(is_past, lacks.done);
        let test = match self {
            Needle::Char(test) => test,
            &Needle::Bytes(bytes) => {
                let here = e.part(text, start, end);
                let is_there = e.sequences_equal(bytes, here, &|e, x, y| e.eq(x, y));
                e.leave_unless(is_there, lacks.skip);
                return if from == End::Front { end } else { start };
            }
        };
        let is_boundary = is_boundary(e, text, index);
        e.leave_unless(is_boundary, lacks.skip);
        let start = if from == End::Front { start } else { start_of_char(e, text, start) };
        let (code, end) = decode(e, text, start);
        let passes = test(e, code);
        e.leave_unless(passes, lacks.skip);
        if from == End::Front { end } else { start }
    }

    /// `Some` of the start and the end of the nearest match, from `index` on, in the direction that leaves `from`.
    pub fn search(
        &self,
        e: &mut Emitter<'_, 'f>,
        text: Any<'f>,
        index: Index<'f>,
        from: End,
    ) -> Any<'f> {
        let search = |e: &mut Emitter<'_, 'f>, done| {
            let (index, head, skip) = (e.var(index), e.target("loop"), e.target("next"));
            e.go(head, &[], skip);
            e.set(index, if from == End::Front { e.add(index, 1) } else { e.sub(index, 1) });
            e.fall_into(head);
            let near = e.value(index);
            let far = self.match_at(e, text, near, from, Exits { done, skip });
            let ends = if from == End::Front { [near, far] } else { [far, near] };
            e.some(e.tuple(&ends.map(Retype::to)))
        };
        e.attempt(search, |e| e.none())
    }

    /// The same, from that end of `text`.
    fn nearest(&self, e: &mut Emitter<'_, 'f>, text: Any<'f>, from: End) -> Any<'f> {
        self.search(e, text, edge(e, text, from), from)
    }

    fn find(&self, e: &mut Emitter<'_, 'f>, text: Any<'f>, from: End) -> Any<'f> {
        let found = self.nearest(e, text, from);
        e.option(e.holds(found), e.member(e.payload(found), 0))
    }

    fn split_once(&self, e: &mut Emitter<'_, 'f>, text: Any<'f>, from: End) -> Any<'f> {
        let found = self.nearest(e, text, from);
        e.some_if(e.holds(found), |e| {
            let halves = around(e, text, e.payload(found));
            e.tuple(&halves)
        })
    }

    /// `text` without a match at one end. With none, this jumps to `lacks`.
    fn without(
        &self,
        e: &mut Emitter<'_, 'f>,
        text: Any<'f>,
        from: End,
        lacks: Target<'f>,
    ) -> Any<'f> {
        let exits = Exits { done: lacks, skip: lacks };
        let cut = self.match_at(e, text, edge(e, text, from), from, exits);
        match from {
            End::Front => e.part(text, cut, e.length(text)),
            End::Back => e.part(text, e.value(0), cut),
        }
    }

    fn strip(&self, e: &mut Emitter<'_, 'f>, text: Any<'f>, from: End) -> Any<'f> {
        let stripped = |e: &mut Emitter<'_, 'f>, lacks| {
            let rest = self.without(e, text, from, lacks);
            e.some(rest)
        };
        e.attempt(stripped, |e| e.none())
    }

    fn trim(&self, e: &mut Emitter<'_, 'f>, text: Any<'f>, from: End) -> Any<'f> {
        let (rest, head, exit) = (e.cell(text), e.target("loop"), e.target("exit"));
        e.fall_into(head);
        let text = e.get(rest);
        let shorter = self.without(e, text, from, exit);
        e.put(rest, shorter);
        // An empty needle matches for ever.
        let is_stuck = e.eq(e.length(shorter), e.length(text));
        e.leave_if(is_stuck, exit);
        e.go(head, &[], exit);
        e.get(rest)
    }

    /// As in Rust, the `char` that stops the trimming of the front is not tested again from the back.
    fn trim_both(&self, e: &mut Emitter<'_, 'f>, text: Any<'f>) -> Any<'f> {
        let text = self.trim(e, text, End::Front);
        let (zero, len) = (e.value(0), e.length(text));
        let kept = match self {
            Needle::Bytes(_) => zero,
            Needle::Char(_) => {
                e.either(e.ne(len, 0), |e| decode(e, text, zero).1.to(), |_| zero.to()).to()
            }
        };
        let rest = e.part(text, kept, len);
        let rest = self.trim(e, rest, End::Back);
        e.part(text, zero, e.add(kept, e.length(rest)))
    }

    /// The pieces of `text` between the matches, of which there are at most `limit`.
    fn split(
        self,
        e: &mut Emitter<'_, 'f>,
        text: Any<'f>,
        limit: Option<Index<'f>>,
    ) -> Source<'f, 'c> {
        if let Needle::Bytes(bytes) = self {
            e.panic_if(e.eq(e.length(bytes), 0), "generated code cannot split at an empty string");
        }
        let (rest, left) = (e.cell(text), e.var(limit.unwrap_or(e.value(usize::MAX))));
        Source::Steps(Rc::new(move |e, from, exits| {
            let (text, count) = (e.get(rest), e.value(left));
            let is_spent = e.eq(count, 0);
            e.leave_if(is_spent, exits.done);
            let piece = |e: &mut Emitter<'_, 'f>, last| {
                if limit.is_some() {
                    let is_last = e.eq(count, 1);
                    e.leave_if(is_last, last);
                    e.set(left, e.sub(count, 1));
                }
                let found = self.nearest(e, text, from);
                let found = e.unwrap_or_leave(found, last);
                let [before, after] = around(e, text, found);
                e.put(rest, if from == End::Front { after } else { before });
                if from == End::Front { before } else { after }
            };
            e.attempt(piece, |e| {
                e.set(left, 0);
                text
            })
        }))
    }
}

/// Defines each method twice: for a [`Pattern`], and for a closure.
macro_rules! searches {
    ($(fn $name:ident | $by_closure:ident ($e:ident, $text:ident, $($count:ident: usize,)? @$needle:ident) -> $result:ty $body:block)*) => {
        impl<'f, 's, 't> Methods<'_, 'f, 's, &'t str> {$(
            /// Rust's method, for a value.
            #[track_caller]
            pub fn $name<'c, P: Pattern>(self, text: Value<'f, '_, &str>, $($count: Value<'f, '_, usize>,)? pattern: Value<'f, '_, P>) -> $result
            where
                'f: 'c,
            {
                let ($e, $text) = (&mut Emitter::new(self.0), text.to());
                let $needle: Needle<'f, 'c> = P::needle($e, pattern.to());
                $body
            }

            /// Rust's method, for a closure.
            #[track_caller]
            pub fn $by_closure<'c>(self, text: Value<'f, '_, &str>, $($count: Value<'f, '_, usize>,)? test: impl Body1<'f, char, bool> + 'c) -> $result
            where
                'f: 'c,
            {
                let ($e, $text) = (&mut Emitter::new(self.0), text.to());
                let $needle = Needle::Char(Rc::new(move |e, code| e.invoke(&test, &[code]).to()));
                $body
            }
        )*}
    };
}

searches! {
    fn find_pattern | find(e, text, @needle) -> Value<'f, 's, Option<usize>> { needle.find(e, text, End::Front).into_scope() }
    fn rfind_pattern | rfind(e, text, @needle) -> Value<'f, 's, Option<usize>> { needle.find(e, text, End::Back).into_scope() }
    fn split_pattern | split(e, text, @needle) -> Iter<'f, 'c, &'t str> { Iter::new(needle.split(e, text, None)) }

    fn splitn_pattern | splitn(e, text, count: usize, @needle) -> Iter<'f, 'c, &'t str> {
        Iter::new(needle.split(e, text, Some(count.to())))
    }

    fn contains | contains_where(e, text, @needle) -> Value<'f, 's, bool> {
        let found = needle.nearest(e, text, End::Front);
        e.holds(found).into_scope()
    }

    fn starts_with | starts_with_where(e, text, @needle) -> Value<'f, 's, bool> {
        let rest = needle.strip(e, text, End::Front);
        e.holds(rest).into_scope()
    }

    fn ends_with | ends_with_where(e, text, @needle) -> Value<'f, 's, bool> {
        let rest = needle.strip(e, text, End::Back);
        e.holds(rest).into_scope()
    }

    fn strip_prefix | strip_prefix_where(e, text, @needle) -> Value<'f, 's, Option<&'t str>> {
        needle.strip(e, text, End::Front).into_scope()
    }

    fn strip_suffix | strip_suffix_where(e, text, @needle) -> Value<'f, 's, Option<&'t str>> {
        needle.strip(e, text, End::Back).into_scope()
    }

    fn split_once | split_once_where(e, text, @needle) -> Value<'f, 's, Option<(&'t str, &'t str)>> {
        needle.split_once(e, text, End::Front).into_scope()
    }

    fn rsplit_once | rsplit_once_where(e, text, @needle) -> Value<'f, 's, Option<(&'t str, &'t str)>> {
        needle.split_once(e, text, End::Back).into_scope()
    }

    fn trim_start_matches | trim_start_where(e, text, @needle) -> Value<'f, 's, &'t str> {
        needle.trim(e, text, End::Front).into_scope()
    }

    fn trim_end_matches | trim_end_where(e, text, @needle) -> Value<'f, 's, &'t str> {
        needle.trim(e, text, End::Back).into_scope()
    }

    fn trim_matches | trim_where(e, text, @needle) -> Value<'f, 's, &'t str> {
        needle.trim_both(e, text).into_scope()
    }
}
