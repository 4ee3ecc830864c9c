//! Places, and Rust's automatic dereferencing.
//!
//! A place is the reference that leads to it. What a field, an index or a method is applied to may be a
//! name, a place or a temporary, and may hold further references, which `follow` looks through.

use super::Expander;
use super::tokens::{blamed, call, code, member_text};
use crate::ast::{Borrow, Evidence, Kind, Mode, Node, Role};
use crate::check::evidence;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};

/// What a place is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Read,
    /// It may be written, so a Rust value that is a `Var` stays one.
    Write,
}

/// What a type is taken for if rustc has not inferred it yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Guess {
    Number,
    Slice,
}

/// The length of the local array that `expr` names, as a constant argument.
pub(super) fn array_length<'a>(expr: Node<'a>) -> Option<&'a TokenStream> {
    match expr.binding()?.role.get() {
        Role::Array(length) if let Kind::Host(rust) = &length.kind => Some(&rust.code),
        _ => None,
    }
}

/// Whether this is a Rust value, or a field of one. Only rustc can tell where generated code takes over.
fn starts_in_rust(expr: Node) -> bool {
    if let Kind::Field(base, _) = expr.kind { starts_in_rust(base) } else { expr.is_rust() }
}

impl<'a> Expander<'a, '_> {
    /// Calls `method` on what lies behind the references that `handle` is.
    pub(super) fn follow(&self, handle: TokenStream, method: &str, span: Span) -> TokenStream {
        self.follow_as(Guess::Number, handle, method, span)
    }

    pub(super) fn follow_as(
        &self,
        guess: Guess,
        handle: TokenStream,
        method: &str,
        span: Span,
    ) -> TokenStream {
        let follow =
            self.private(if guess == Guess::Slice { "follow_slice" } else { "follow" }, span);
        let found = match method {
            "value" | "view" => code!(span => #follow(__handle)),
            _ => code!(span => #follow(__handle).end()),
        };
        // Only this one can fail, and then rustc blames its argument.
        let block = match method {
            "foreign" => blamed(code!(span => &mut *__b), span),
            _ => code!(span => __b),
        };
        let call = call(found, method, block, span);
        code!(span => { let __handle = &#handle; #call })
    }

    /// The value of a place. `method` says whether that is a copy.
    pub(super) fn read(&mut self, place: Node<'a>, method: &str) -> TokenStream {
        let (span, reference) = (place.span, self.place(place, Intent::Read));
        self.with(reference, span, |reference| self.ops(method, reference, span))
    }

    /// The value of `expr`, for use at once.
    pub(super) fn view(&mut self, expr: Node<'a>) -> TokenStream {
        let is_place = expr.is_place() && !matches!(expr.kind, Kind::Slice(..))
            || array_length(expr).is_some();
        if is_place { self.read(expr, "view") } else { self.value(expr) }
    }

    /// What any references that `expr` gives lead to.
    pub(super) fn operand(&mut self, expr: Node<'a>) -> TokenStream {
        // Its length may not be a constant, and its slice compares alike.
        if let (Kind::Name(name, _), Some(_)) = (&expr.kind, array_length(expr)) {
            return name.to_token_stream();
        }
        let value = self.value(expr);
        // A Rust reference to a number is captured as the number.
        if expr.is_rust() || matches!(expr.evidence.get(), Evidence::Number | Evidence::NoReference)
        {
            return value;
        }
        self.follow(value, "value", expr.span)
    }

    /// The reference to a field, an element, a dereference, or all of a local array.
    pub(super) fn place(&mut self, expr: Node<'a>, intent: Intent) -> TokenStream {
        let span = expr.span;
        match &expr.kind {
            Kind::Deref(reference) => self.value(reference),
            Kind::Field(..) if starts_in_rust(expr) => {
                let (step, reached) = (
                    self.rust_step(expr),
                    self.pick(code!(span => &__step), "reached", code!(span => __b, __step), span),
                );
                code!(span => { let __step = #step; #reached })
            }
            Kind::Field(base, member) => {
                let base = self.base(base, intent);
                self.field(base, member, span)
            }
            Kind::Index(base, index) => {
                let (base, (lets, index)) = (self.base(base, intent), self.operands(&[index]));
                let element = self.ops("element", code!(span => __base, #(#index)*), span);
                code!(span => { let __base = #base; #lets #element })
            }
            Kind::Slice(base, start, end, is_inclusive) => {
                let method = end.map_or("tail", |_| {
                    if *is_inclusive { "subslice_inclusive" } else { "subslice" }
                });
                let (base, (lets, ends)) = (
                    self.base(base, intent),
                    self.operands(&Vec::from_iter([*start].into_iter().chain(*end))),
                );
                let part = self.ops(method, code!(span => __base, #(#ends),*), span);
                code!(span => { let __base = #base; #lets #part })
            }
            Kind::Name(name, _) if let Some(length) = array_length(expr) => {
                self.ops_with("whole", quote!(::<#length, _>), name.to_token_stream(), span)
            }
            _ => self.value(expr),
        }
    }

    fn field(&self, base: TokenStream, member: &syn::Member, span: Span) -> TokenStream {
        let name = member_text(member);
        self.with(base, span, |base| {
            self.ops("field", code!(span => #base, #name, |__struct| &__struct.#member), span)
        })
    }

    /// A Rust value or a field of one, which is still Rust's or is a place of generated code.
    fn rust_step(&mut self, expr: Node<'a>) -> TokenStream {
        let (span, wrap) = (expr.span, self.private("Rust", expr.span));
        let Kind::Field(base, member) = &expr.kind else {
            let rust = self.rust(expr);
            return code!(span => #wrap(&#rust));
        };
        let holder = self.holder(base);
        self.field(self.follow(holder, "base", base.span), member, span)
    }

    /// The same, where a Rust value that is a handle has become that handle.
    fn holder(&mut self, expr: Node<'a>) -> TokenStream {
        let (span, step) = (expr.span, self.rust_step(expr));
        let holder = self.pick(code!(span => &__step), "holder", code!(span => __step), span);
        code!(span => match #step { __step => #holder })
    }

    /// What `follow` starts from: the variable or the value of a name, a place, or a temporary.
    pub(super) fn handle(&mut self, expr: Node<'a>, intent: Intent) -> TokenStream {
        let span = expr.span;
        match &expr.kind {
            Kind::Name(name, binding) if let Some(binding) = binding.get() => {
                self.name_of(binding, name)
            }
            Kind::Name(..)
                if intent == Intent::Write && expr.evidence.get() == Evidence::Nothing =>
            {
                let (holder, reached) = (
                    self.holder(expr),
                    self.pick(code!(span => &__step), "reached", code!(span => __b, __step), span),
                );
                code!(span => { let __step = #holder; #reached })
            }
            Kind::Array(_) | Kind::Repeat(..) => self.local_array(expr),
            Kind::As(Mode::Owned, inner) if array_length(inner).is_some() => {
                self.place(inner, intent)
            }
            Kind::As(Mode::Owned, inner) if inner.is_place() || inner.binding().is_some() => {
                self.handle(inner, intent)
            }
            _ if expr.is_place() => self.place(expr, intent),
            _ => self.value(expr),
        }
    }

    /// The place that a field or an index is taken of.
    pub(super) fn base(&mut self, expr: Node<'a>, intent: Intent) -> TokenStream {
        match (&expr.kind, evidence::of_place(expr)) {
            (Kind::Name(name, _), _) if array_length(expr).is_some() => name.to_token_stream(),
            (Kind::Name(..), Evidence::Reference | Evidence::Numbers) => self.value(expr),
            _ => {
                let handle = self.handle(expr, intent);
                self.follow_as(Guess::Slice, handle, "base", expr.span)
            }
        }
    }

    pub(super) fn borrow(&mut self, borrow: Borrow, place: Node<'a>, span: Span) -> TokenStream {
        let intent = if borrow == Borrow::Shared { Intent::Read } else { Intent::Write };
        let place = match place.kind {
            Kind::As(Mode::Owned, inner) if array_length(inner).is_none() => inner,
            _ => place,
        };
        let mut handle = self.handle(place, intent);
        if matches!(borrow, Borrow::RawConst | Borrow::RawMut) {
            let method = if borrow == Borrow::RawMut { "raw_mut" } else { "raw_const" };
            return self.with(handle, place.span, |place| self.ops(method, place, span));
        } else if place.is_place() && !starts_in_rust(place) {
            handle = self.with(handle, place.span, |place| self.ops("referable", place, span));
        }
        let guess =
            if matches!(place.kind, Kind::Slice(..)) { Guess::Slice } else { Guess::Number };
        if borrow == Borrow::Shared {
            return self.follow_as(guess, handle, "borrow", span);
        }
        if !place.is_place()
            && !matches!(
                place.kind,
                Kind::Name(..) | Kind::Array(_) | Kind::Repeat(..) | Kind::As(Mode::Owned, _)
            )
        {
            handle = self.with(handle, span, |value| {
                self.ops("var", quote!(#value, "temporary", true), span)
            });
        }
        let (borrowing, granted) = (
            self.follow_as(guess, handle, "borrow_mut", span),
            self.ops("granted", blamed(code!(span => __borrowing), place.span), span),
        );
        code!(span => { let __borrowing = #borrowing; #granted })
    }
}
