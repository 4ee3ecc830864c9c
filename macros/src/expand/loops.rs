//! `loop`, `while` and `for`. A `for` over a range that it spells out keeps its counter in the loop's
//! parameter, and any other has its iterator emit the loop.

use super::Expander;
use super::control::{Gives, Join, end_with_jump, name_block};
use super::tokens::{build, call_with, code, local, name_text};
use crate::ast::{Binding, Exits, Header, Node, Pattern, PatternKind, Range};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// One loop of the source.
struct Loop<'a> {
    exits: &'a Exits,
    body: Node<'a>,
    exit: Ident,
    span: Span,
}

impl Loop<'_> {
    fn continue_label(&self) -> Ident {
        local("continue", self.exits.id.get().0, self.span)
    }

    /// Leaves the loop unless `left` and `right` compare so.
    fn go_on_if(&self, left: TokenStream, compare: &str, right: TokenStream) -> TokenStream {
        let (test, exit) = (build(compare, quote!(#left, #right), self.span), &self.exit);
        let jump = build("jump_unless", code!(self.span => __test, #exit, ()), self.span);
        code!(self.span => let __test = #test; #jump;)
    }
}

impl<'a> Expander<'a, '_> {
    pub(super) fn looping(
        &mut self,
        exits: &'a Exits,
        header: &Header<'a>,
        body: Node<'a>,
        expr: Node<'a>,
    ) -> TokenStream {
        let span = expr.span;
        let the_loop = Loop { exits, body, exit: local("break", exits.id.get().0, span), span };
        match header {
            Header::Forever => self.uncounted(&the_loop, quote!(), Gives::of(expr)),
            Header::While(condition) => {
                let test = self.branch(condition, false, &the_loop.exit);
                self.uncounted(&the_loop, test, Gives::Nothing)
            }
            Header::Range(pattern, range) => self.range(&the_loop, pattern, range),
            Header::Items(pattern, source) => self.items(&the_loop, pattern, source),
            Header::Host(head, _) => {
                let body = self.continuable(&the_loop);
                let mut unrolled = code!(span => #head { #body });
                if exits.has_break.get() {
                    unrolled = self.skippable(&the_loop.exit, unrolled, span);
                }
                code!(span => { #unrolled })
            }
        }
    }

    fn uncounted(&mut self, the_loop: &Loop<'a>, test: TokenStream, gives: Gives) -> TokenStream {
        let (span, again, exit) = (the_loop.span, the_loop.continue_label(), &the_loop.exit);
        let (shape, body) = (gives.shape(), self.effect(the_loop.body));
        let guard =
            call_with(code!(span => __b), "loop_", &quote!(::<(), #shape>), quote!(()), span);
        let jump = end_with_jump(&again, quote!(()), span);
        let body = self.scope(
            code!(span => (mut __block, ())),
            code!(span => __guard.body()),
            quote!(#test #body #jump),
            span,
        );
        let end = gives.end_guard(span);
        code!(span => { let (mut __guard, #again, #exit) = #guard; #body #end })
    }

    /// A loop whose `__counter` starts as `first`, and becomes `next` after `trip`.
    pub(super) fn counted(
        &self,
        exit: &Ident,
        first: TokenStream,
        trip: TokenStream,
        next: TokenStream,
        span: Span,
    ) -> TokenStream {
        let guard =
            call_with(code!(span => __b), "loop_", &quote!(::<(_,), ()>), quote!((#first,)), span);
        let again = local("again", 0, span);
        let jump = end_with_jump(&again, code!(span => (__next,)), span);
        let body = code!(span => #trip let __next = #next; #jump);
        let body = self.scope(
            code!(span => (mut __block, (__counter,))),
            code!(span => __guard.body()),
            body,
            span,
        );
        let end = Gives::Nothing.end_guard(span);
        code!(span => { let (mut __guard, #again, #exit) = #guard; #body #end })
    }

    /// The body, in a region if a `continue` skips the rest of it.
    fn continuable(&mut self, the_loop: &Loop<'a>) -> TokenStream {
        let body = self.effect(the_loop.body);
        if the_loop.exits.has_continue.get() {
            self.skippable(&the_loop.continue_label(), body, the_loop.span)
        } else {
            body
        }
    }

    /// The body of a `for`, with `pattern` bound to `item`.
    fn trip(
        &mut self,
        the_loop: &Loop<'a>,
        pattern: &'a Pattern<'a>,
        item: TokenStream,
    ) -> TokenStream {
        let (name, title) = (self.fresh("item", pattern.span), name_block("body", the_loop.span));
        let (bindings, body) = (self.bind(pattern, &name), self.continuable(the_loop));
        code!(the_loop.span => { #title let #name = #item; #bindings #body })
    }

    fn range(
        &mut self,
        the_loop: &Loop<'a>,
        pattern: &'a Pattern<'a>,
        range: &Range<'a>,
    ) -> TokenStream {
        let span = the_loop.span;
        let (start, counter) = (self.value(range.start), code!(span => __counter));
        let one = build("lit", code!(span => 1), span);
        let trip = self.trip(the_loop, pattern, counter.clone());
        let Some(end) = range.end else {
            let counted = self.counted(
                &the_loop.exit,
                code!(span => __start),
                trip,
                build("add", quote!(#counter, #one), span),
                span,
            );
            return code!(span => { let __start = #start; #counted });
        };
        let (first, second) = (local("bound", 0, range.start.span), local("bound", 1, end.span));

        let (end, ends) = (self.value(end), self.ops("bounds", quote!(#first, #second), span));
        let setup =
            code!(span => let #first = #start; let #second = #end; let (__start, __end) = #ends;);
        if !range.inclusive && !range.reversed && range.step.is_none() {
            let test = the_loop.go_on_if(counter.clone(), "lt", code!(span => __end));
            let next = build("add", quote!(#counter, #one), span);
            let counted = self.counted(
                &the_loop.exit,
                code!(span => __start),
                quote!(#test #trip),
                next,
                span,
            );
            return code!(span => { #setup #counted });
        }
        let stepped = self.stepped(the_loop, range, trip);
        code!(span => { #setup #stepped })
    }

    /// The loop from `__start` to `__end` of a range that is inclusive, reversed or has a step. Its
    /// counter may not pass the last value, where it could wrap, so the test comes after the `trip`.
    fn stepped(
        &mut self,
        the_loop: &Loop<'a>,
        range: &Range<'a>,
        trip: TokenStream,
    ) -> TokenStream {
        let span = the_loop.span;
        let (counter, one) = (code!(span => __counter), build("lit", code!(span => 1), span));
        let step = range.step.map(|step| {
            let (value, checked) =
                (self.value(step), self.ops("step", code!(step.span => __step), step.span));
            code!(span => let __step = #value; let __step = #checked;)
        });
        let compare = if range.inclusive { "le" } else { "lt" };
        let is_empty = the_loop.go_on_if(code!(span => __start), compare, code!(span => __end));
        let last =
            (!range.inclusive).then(|| build("sub", code!(span => __end, #one), span)).into_iter();
        let (from, low, high, advance) = if range.reversed {
            (code!(span => __end), code!(span => __start), counter.clone(), "sub")
        } else {
            (code!(span => __start), counter.clone(), code!(span => __end), "add")
        };
        let (test, stride) = if step.is_some() {
            let stride = self.ops("stride", code!(span => #low, #high, __step), span);
            let test = the_loop.go_on_if(code!(span => __fits), "eq", quote!(true));
            (code!(span => let (__fits, __stride) = #stride; #test), code!(span => __stride))
        } else {
            (the_loop.go_on_if(low, "ne", high), one)
        };
        let counted = self.counted(
            &the_loop.exit,
            from,
            quote!(#trip #test),
            build(advance, quote!(#counter, #stride), span),
            span,
        );
        let guarded = self.skippable(
            &the_loop.exit,
            code!(span => #is_empty #(let __end = #last;)* #counted;),
            span,
        );
        quote!(#step #guarded)
    }

    fn items(
        &mut self,
        the_loop: &Loop<'a>,
        pattern: &'a Pattern<'a>,
        source: Node<'a>,
    ) -> TokenStream {
        let (span, at, exit, again) =
            (the_loop.span, source.span, &the_loop.exit, the_loop.continue_label());
        let value = if source.is_rust() {
            self.capture(source, self.takes_copies(pattern))
        } else {
            self.value(source)
        };
        let items = self.with(value, at, |value| self.ops("into_iter", value, at));
        let (item, begin) = (
            self.fresh("item", pattern.span),
            self.ops("begin", code!(span => &__items, #exit), at),
        );
        let (bindings, body) = (self.bind(pattern, &item), self.effect(the_loop.body));
        let jump = end_with_jump(&again, quote!(()), span);
        let region = self.region(
            &Join::nothing(exit.clone()),
            code!(span => let (#item, #again) = #begin; #bindings #body #jump),
            span,
        );
        code!(span => { let __items = #items; #region })
    }

    /// Whether a `for` over a Rust array takes its elements as Rust would. Such an array is also a
    /// slice, so it gives references to a loop that may treat them as such.
    fn takes_copies(&self, pattern: &Pattern) -> bool {
        let wants_reference = |binding: &&Binding| {
            binding.uses.get().dereferenced || self.host_words.contains(&name_text(&binding.name))
        };
        let is_plain = pattern.name().is_some();
        !pattern.has(&|kind| matches!(kind, PatternKind::Deref(..)))
            && !(is_plain
                && (pattern.bindings().iter().any(wants_reference)
                    || self.facts.dereferences_a_let.get()))
    }
}
