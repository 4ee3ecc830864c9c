//! Places: what is read, assigned, borrowed or indexed. Each becomes the reference that leads to it.

use super::atoms::name_or_path;
use super::lengths::names_in_lengths;
use super::{Parser, attributes, bare, refuse};
use crate::ast::{Expr, Kind, Method, Op, Target, Usage};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Member, Result, UnOp};

/// Whether this is `self.a.b`, which can only be a Rust value.
fn is_of_self(expr: &Rust) -> bool {
    match expr {
        Rust::Field(field) => is_of_self(&field.base),
        Rust::Path(path) => path.path.is_ident("self"),
        _ => false,
    }
}

fn is_place(expr: &Rust) -> bool {
    match expr {
        Rust::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Rust::Field(field) => matches!(field.member, Member::Named(_)) && !is_of_self(expr),
        Rust::Index(_) => true,
        _ => false,
    }
}

/// Whether this makes a new local array.
pub(super) fn is_array(expr: &Rust) -> bool {
    match expr {
        Rust::MethodCall(call) => call.method == "to_array" && call.args.is_empty(),
        other => matches!(other, Rust::Array(_) | Rust::Repeat(_)),
    }
}

fn is_zero(expr: &Rust) -> bool {
    let Rust::Lit(expr) = expr else { return false };
    match &expr.lit {
        syn::Lit::Int(int) => int.base10_digits() == "0",
        syn::Lit::Float(float) => float.base10_parse::<f64>().is_ok_and(|value| value == 0.0),
        syn::Lit::Bool(bool) => !bool.value,
        _ => false,
    }
}

/// The type of `[[0; 2]; 3]`, as far as its text says.
fn zeroed_type(expr: &Rust) -> Result<proc_macro2::TokenStream> {
    match expr {
        Rust::Repeat(syn::ExprRepeat { expr, len, .. }) => {
            let element = zeroed_type(expr)?;
            Ok(quote!([#element; #len]))
        }
        Rust::Lit(zero) if is_zero(expr) => match zero.lit.suffix() {
            "" => Ok(quote!(_)),
            suffix => Ok(suffix.parse()?),
        },
        _ => refuse(expr, "nested arrays that do not start as zeros", "fill the array in a loop"),
    }
}

/// Tells `name[index]` what bears the name, since assigning a lane of a vector sets that variable.
fn with_holder(mut place: Expr) -> Expr {
    if let Kind::Op(op @ Op { method: Method::Ops("element"), .. }) = &mut place.kind
        && let Kind::Name(name, _) = &op.args[0].kind
    {
        (op.method, op.rest) = (Method::Ops("element_of"), quote!(&#name));
    }
    place
}

impl Parser<'_> {
    /// The value of a field, an element or a dereference.
    pub(super) fn read(&mut self, expr: Rust) -> Result<Expr> {
        match expr {
            Rust::Field(ref field) if is_of_self(&expr) => {
                Ok(Expr::captured(&expr, field.member.span()))
            }
            Rust::Field(syn::ExprField { base, member: Member::Unnamed(index), .. }) => {
                let span = index.span;
                Ok(Expr::new(Kind::Member(self.boxed(*base)?, index), span))
            }
            Rust::Index(index) if matches!(*index.index, Rust::Range(_)) => {
                refuse(index, "slices as values", "borrow it, as in `&xs[a..b]`")
            }
            _ => Ok(self.place(expr)?.through(Method::Ops("load"))),
        }
    }

    /// The reference to a place. Any other expression is taken to be a reference already, as
    /// Rust's automatic dereferencing does.
    pub(super) fn place(&mut self, expr: Rust) -> Result<Expr> {
        let mut expr = bare(expr);
        if is_place(&expr) || matches!(expr, Rust::Path(_)) {
            attributes::no_attributes_on(&mut expr)?;
        }
        match expr {
            Rust::Path(path) => Ok(name_or_path(path, Usage::Place)),
            _ if is_array(&expr) => self.array(expr),
            Rust::Unary(unary) if is_place(&expr) => self.expr(*unary.expr),
            Rust::Field(field) if is_place(&expr) => {
                let (member, span) = (&field.member, field.member.span());
                let hidden = proc_macro2::Span::mixed_site().located_at(span);
                let rest = quote_spanned!(hidden=> |__fields| __fields.#member);
                Ok(Op { rest, ..Op::new(Method::Ops("field"), [self.place(*field.base)?]) }
                    .at(span))
            }
            Rust::Index(index) => self.index(index),
            other => self.expr(other),
        }
    }

    fn index(&mut self, index: syn::ExprIndex) -> Result<Expr> {
        let span = index.bracket_token.span.join();
        let range = match bare(*index.index) {
            Rust::Range(range) => range,
            at => {
                let args = [self.place(*index.expr)?, self.expr(at)?];
                return Ok(Op::new(Method::Ops("element"), args).at(span));
            }
        };
        let mut args = vec![self.slice(*index.expr)?];
        args.push(
            range.start.map_or(Ok(Expr::new(Kind::Int(0), span)), |start| self.expr(*start))?,
        );
        let method = match (&range.end, range.limits) {
            (None, _) => Method::Ops("tail"),
            (_, syn::RangeLimits::HalfOpen(_)) => Method::Ops("subslice"),
            (_, syn::RangeLimits::Closed(_)) => Method::Ops("subslice_inclusive"),
        };
        args.extend(self.exprs(range.end.map(|end| *end))?);
        Ok(Op::new(method, args).at(span))
    }

    /// A slice, or an array as one.
    pub(super) fn slice(&mut self, expr: Rust) -> Result<Expr> {
        Ok(self.place(expr)?.through(Method::Ops("slice")))
    }

    /// The `&mut [T]` of a new local array.
    pub(super) fn array(&mut self, expr: Rust) -> Result<Expr> {
        let (span, lengths, krate) = (expr.span(), names_in_lengths(&expr), &self.krate);
        match expr {
            Rust::Repeat(syn::ExprRepeat { expr, len, .. }) => {
                let element = bare(*expr);
                // The tuple makes rustc blame the length, and not the whole macro.
                let len = quote_spanned!(len.span()=> (#krate::__private::Length(#len),).0.get());
                let op = if matches!(element, Rust::Repeat(_)) {
                    let ty = zeroed_type(&element)?;
                    let array = Op::new(Method::Block("array"), []);
                    Op { turbofish: quote!(::<#ty>), rest: len, ..array }
                } else {
                    let is_zero = is_zero(&element);
                    let repeat = Op::new(Method::Ops("repeat"), [self.expr(element)?]);
                    Op { rest: quote!(#len, #is_zero), ..repeat }
                };
                Ok(Op { lengths, ..op }.at(span))
            }
            Rust::MethodCall(call) if call.method == "to_array" => self.lanes_as_array(call, None),
            Rust::Array(array) => Ok(Expr::new(Kind::List(self.exprs(array.elems)?), span)),
            other => self.expr(other),
        }
    }

    /// `&place`, `&mut place`, `&raw const place` or `&raw mut place`.
    pub(super) fn borrow(&mut self, expr: Rust) -> Result<Expr> {
        let (method, span, place) = match expr {
            Rust::Reference(syn::ExprReference { and_token, mutability, expr, .. }) => {
                let method =
                    mutability.map_or(Method::Block("as_shared"), |_| Method::Ops("borrow_mut"));
                (method, and_token.span, bare(*expr))
            }
            Rust::RawAddr(syn::ExprRawAddr { and_token, mutability, expr, .. }) => {
                let (is_mut, place) =
                    (matches!(mutability, syn::PointerMutability::Mut(_)), bare(*expr));
                if !is_place(&place) {
                    let instead =
                        "take that of an element or a field, or call `as_ptr()` on an array";
                    return refuse(place, "address for a variable", instead);
                }
                (Method::Ops(if is_mut { "raw_mut" } else { "raw_const" }), and_token.span, place)
            }
            other => return self.expr(other),
        };
        Ok(Op::new(method, [self.place(place)?]).at(span))
    }

    /// The left side of `=`.
    pub(super) fn target(&mut self, expr: Rust) -> Result<Target> {
        match bare(expr) {
            Rust::Infer(_) => Ok(Target::Ignore),
            Rust::Tuple(tuple) => {
                let targets = tuple.elems.into_iter().map(|target| self.target(target));
                targets.collect::<Result<_>>().map(Target::Tuple)
            }
            other => self.single_target(other),
        }
    }

    /// The left side of `+=`.
    pub(super) fn single_target(&mut self, expr: Rust) -> Result<Target> {
        let mut expr = bare(expr);
        attributes::no_attributes_on(&mut expr)?;
        if is_place(&expr) {
            return self.place(expr).map(|place| Target::Place(Box::new(with_holder(place))));
        }
        let help = match &expr {
            Rust::Field(_) if !is_of_self(&expr) => "keep each member in a `let mut` of its own",
            Rust::Path(_) | Rust::Field(_) | Rust::Macro(_) => {
                return self.expr(expr).map(|var| Target::Var(Box::new(var)));
            }
            _ => "assign to a variable, an element, a field or `*reference`",
        };
        Err(Error::new_spanned(expr, format!("this cannot be assigned to\nhelp: {help}")))
    }
}
