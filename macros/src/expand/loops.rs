//! `loop`, `while` and `for`. A `for` keeps its counter in the loop's parameter.

use super::Expander;
use super::control::{Gives, end_with_jump, name_block, scope};
use super::tokens::{build, call_with, code, local};
use crate::ast::{Exits, Expr, Header, Items, Pattern, Range};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// One loop of the source.
struct Loop<'a> {
    exits: &'a Exits,
    body: &'a Expr,
    exit: Ident,
    span: Span,
}

impl Loop<'_> {
    fn continue_label(&self) -> Ident {
        local("continue", self.exits.id.0, self.span)
    }

    /// Leaves the loop unless `left` and `right` compare so.
    fn go_on_if(&self, left: TokenStream, compare: &str, right: TokenStream) -> TokenStream {
        let (test, exit) = (build(compare, quote!(#left, #right), self.span), &self.exit);
        let jump = build("jump_unless", code!(self.span => __test, #exit, ()), self.span);
        code!(self.span => let __test = #test; #jump;)
    }
}

impl Expander<'_> {
    pub(super) fn looping(
        &mut self,
        exits: &Exits,
        header: &Header,
        body: &Expr,
        expr: &Expr,
    ) -> TokenStream {
        let span = expr.span;
        let the_loop = Loop { exits, body, exit: local("break", exits.id.0, span), span };
        match header {
            Header::Forever => self.uncounted(&the_loop, quote!(), Gives::of(expr)),
            Header::While(condition) => {
                let test = self.branch(condition, false, &the_loop.exit);
                self.uncounted(&the_loop, test, Gives::Nothing)
            }
            Header::Range(pattern, range) => self.range(&the_loop, pattern, range),
            Header::Items(pattern, items) => {
                let (setup, len, item) = self.items(items, span);
                let test = the_loop.go_on_if(code!(span => __counter), "lt", quote!(#len));
                let trip = self.trip(
                    &the_loop,
                    pattern,
                    code!(span => { let __index = __counter; #item }),
                );
                let next = build("add", code!(span => __counter, 1), span);
                let counted = self.counted(
                    &the_loop.exit,
                    code!(span => 0usize),
                    quote!(#test #trip),
                    next,
                    span,
                );
                code!(span => { #setup #counted })
            }
            Header::Host(head, _) => {
                let body = self.continuable(&the_loop);
                let mut unrolled = code!(span => #head { #body });
                if exits.has_break {
                    unrolled = self.skippable(&the_loop.exit, unrolled, span);
                }
                code!(span => { #unrolled })
            }
        }
    }

    fn uncounted(&mut self, the_loop: &Loop, test: TokenStream, gives: Gives) -> TokenStream {
        let (span, again, exit) = (the_loop.span, the_loop.continue_label(), &the_loop.exit);
        let (shape, body) = (gives.shape(), self.effect(the_loop.body));
        let guard =
            call_with(code!(span => __b), "loop_", &quote!(::<(), #shape>), quote!(()), span);
        let jump = end_with_jump(&again, quote!(()), span);
        let body = scope(
            code!(span => (mut __block, ())),
            code!(span => __guard.body()),
            quote!(#test #body #jump),
            span,
        );
        let end = self.end_guard(gives, span);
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
        let body = scope(
            code!(span => (mut __block, (__counter,))),
            code!(span => __guard.body()),
            body,
            span,
        );
        let end = self.end_guard(Gives::Nothing, span);
        code!(span => { let (mut __guard, #again, #exit) = #guard; #body #end })
    }

    /// The body, in a region if a `continue` skips the rest of it.
    fn continuable(&mut self, the_loop: &Loop) -> TokenStream {
        let body = self.effect(the_loop.body);
        if the_loop.exits.has_continue {
            self.skippable(&the_loop.continue_label(), body, the_loop.span)
        } else {
            body
        }
    }

    /// The body of a `for`, with `pattern` bound to `item`.
    fn trip(&mut self, the_loop: &Loop, pattern: &Pattern, item: TokenStream) -> TokenStream {
        let (name, title) = (self.fresh("item", pattern.span), name_block("body", the_loop.span));
        let (bindings, body) = (self.bind(pattern, &name), self.continuable(the_loop));
        code!(the_loop.span => { #title let #name = #item; #bindings #body })
    }

    fn range(&mut self, the_loop: &Loop, pattern: &Pattern, range: &Range) -> TokenStream {
        let span = the_loop.span;
        let (start, counter) = (self.single(&range.start), code!(span => __counter));
        let one = build("lit", code!(span => 1), span);
        let trip = self.trip(the_loop, pattern, counter.clone());
        let Some(end) = &range.end else {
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

        let (end, ends) = (self.single(end), self.ops("range", quote!(#first, #second), span));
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
    fn stepped(&mut self, the_loop: &Loop, range: &Range, trip: TokenStream) -> TokenStream {
        let span = the_loop.span;
        let (counter, one) = (code!(span => __counter), build("lit", code!(span => 1), span));
        let step = range.step.as_ref().map(|step| {
            let (value, checked) =
                (self.single(step), self.ops("step", code!(step.span => __step), step.span));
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

    /// The statements before the loop, the number of trips, and the item at `__index`.
    fn items(&mut self, items: &Items, span: Span) -> (TokenStream, Ident, TokenStream) {
        match items {
            Items::Slice(slice) => {
                let span = slice.span;
                let (name, len, slice) =
                    (self.fresh("slice", span), self.fresh("len", span), self.single(slice));
                let (count, item) = (
                    build("len", quote!(#name), span),
                    build("element", code!(span => #name, __index), span),
                );
                (code!(span => let #name = #slice; let #len = #count;), len, item)
            }
            Items::Copied(inner) => {
                let ((setup, len, item), load) =
                    (self.items(inner, span), self.ops("load", code!(span => __item), span));
                (setup, len, code!(span => { let __item = #item; #load }))
            }
            Items::Enumerate(inner) => {
                let (setup, len, item) = self.items(inner, span);
                (setup, len, code!(span => (__index, #item)))
            }
            Items::Rev(inner) => {
                let (setup, len, item) = self.items(inner, span);
                let last = build("sub", code!(span => #len, 1), span);
                let index = build("sub", code!(span => #last, __index), span);
                (setup, len, code!(span => { let __index = #index; #item }))
            }
            Items::Zip(first, second) => {
                let (first_setup, first_len, first) = self.items(first, span);
                let (second_setup, second_len, second) = self.items(second, span);
                let (len, shorter) =
                    (self.fresh("len", span), build("min", quote!(#first_len, #second_len), span));
                (
                    code!(span => #first_setup #second_setup let #len = #shorter;),
                    len,
                    code!(span => (#first, #second)),
                )
            }
        }
    }
}
