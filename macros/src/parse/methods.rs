//! Method calls: those that the [table](super::table) lists, and the rest, which Rust runs.

use super::table::{self, Entry, Route};
use super::{Parser, bare, peek, refuse};
use crate::ast::{Group, Kind, MethodCall, Mode, Node, Op, Role};
use crate::mistake::count_of;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::cell::Cell;
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Result};

/// The most arguments of a method that Rust runs.
const MOST_FOR_RUST: usize = 6;

pub(super) fn arguments(name: &Ident, wanted: usize, given: usize) -> Result<()> {
    if wanted == given {
        return Ok(());
    }
    let wanted = count_of(wanted, "argument");
    Err(Error::new(name.span(), format!("`{name}` takes {wanted}, not {given}")))
}

/// Refuses a closure with more or fewer parameters than its `letter` in the table says.
fn check_parameters(method: &Ident, argument: &Rust, letter: char) -> Result<()> {
    let (Rust::Closure(closure), Some(wanted)) = (peek(argument), letter.to_digit(10)) else {
        return Ok(());
    };
    // Where the table has none, a `Result` gives its error.
    let given = closure.inputs.len();
    if given == wanted as usize || wanted == 0 && given == 1 {
        return Ok(());
    }
    let wanted = count_of(wanted as usize, "parameter");
    let message = format!("the closure of `{method}` takes {wanted}, not {given}");
    Err(Error::new_spanned(closure, message))
}

/// Whether `argument` can only be a value, where other types' methods of that name take a closure.
fn is_plain_value(argument: &Rust) -> bool {
    !matches!(peek(argument), Rust::Closure(_) | Rust::Path(_))
}

/// Whether an end of `range` shows it to be one of `char`s.
pub(super) fn is_of_characters(range: &syn::ExprRange) -> bool {
    let is_char =
        |end: &Rust| matches!(peek(end), Rust::Lit(it) if matches!(it.lit, syn::Lit::Char(_)));
    [&range.start, &range.end].into_iter().flatten().any(|end| is_char(end))
}

/// Turns a range of `char`s that is iterated over into a chain, since only integers count.
pub(super) fn characters(source: &mut Rust) {
    if let Rust::Range(range @ syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) =
        peek(source)
        && is_of_characters(range)
    {
        *source = syn::parse_quote_spanned!(limits.span()=>
            ((#start) as u32 #limits (#end) as u32).filter_map(::core::char::from_u32));
    }
}

fn sums_numbers(call: &syn::ExprMethodCall) -> Result<()> {
    match call.turbofish.as_ref().and_then(|given| given.args.first()) {
        Some(syn::GenericArgument::Type(syn::Type::Path(ty)))
            if ty
                .path
                .segments
                .last()
                .is_some_and(|it| it.ident == "Option" || it.ident == "Result") =>
        {
            refuse(ty, &format!("`{}` of `Option`s or `Result`s", call.method), "use `try_fold`")
        }
        _ => Ok(()),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn method_call(&mut self, mut call: syn::ExprMethodCall) -> Result<Node<'a>> {
        let Some(mut entry) = self.entry(&call) else { return self.rust_method(call) };
        if entry.route == Route::Chosen(Group::Iterating) || entry.name == "into_iter" {
            characters(&mut call.receiver);
            if matches!(entry.name, "zip" | "chain" | "eq" | "ne") {
                call.args.iter_mut().for_each(characters);
            }
        } else if matches!(entry.name, "sum" | "product") {
            sums_numbers(&call)?;
        }
        if entry.route == Route::Atomic {
            let is_users = call.args.last().is_some_and(|last| self.is_no_ordering(last));
            return match entry.name {
                "atomic_load" | "atomic_store" if is_users => self.rust_method(call),
                own => self.atomic(own, call),
            };
        }
        let mut rest = TokenStream::new();
        if entry.arguments == "m" {
            let message = call.args.pop();
            rest = self.rust(message);
        }
        // With no `Result` between, the bytes of a number are one load.
        if let ("unwrap" | "expect", Rust::MethodCall(inner)) = (entry.name, peek(&call.receiver))
            && inner.method == "try_into"
            && inner.args.is_empty()
        {
            call.receiver = inner.receiver.clone();
            entry =
                Entry { name: "try_into_or_panic", route: Route::Chosen(Group::Numeric), ..entry };
            rest = if rest.is_empty() { quote!("`unwrap` found an `Err`") } else { rest };
        }
        let receiver = self.expr(*call.receiver)?;
        let turbofish = match call.turbofish {
            Some(given) => Some((given.lt_token.span, self.generic_arguments(given)?)),
            None => None,
        };
        let (mut method, args) = (call.method, Vec::from_iter(call.args));
        let turbofish = match (turbofish, table::hidden_generics(&method)) {
            (None, _) => quote!(),
            (Some((_, given)), _) if matches!(entry.name, "sum" | "product" | "parse") => {
                quote!(::<#(#given),*>)
            }
            (Some((_, given)), Some(hidden)) => {
                let holes = (0..hidden).map(|_| quote!(_));
                quote_spanned!(method.span()=> ::<#(#given,)* #(#holes),*>)
            }
            (Some((span, _)), None) => {
                return Err(Error::new(span, "this method takes no type arguments"));
            }
        };
        if matches!(entry.name, "get" | "get_mut") && matches!(peek(&args[0]), Rust::Range(_)) {
            entry.name = if entry.name == "get" { "get_range" } else { "get_range_mut" };
            method = Ident::new(entry.name, method.span());
        }
        self.own_method(entry, receiver, method, turbofish, args, rest)
    }

    /// The method that `call` means. Some have one form for a value and one for a closure.
    fn entry(&self, call: &syn::ExprMethodCall) -> Option<Entry> {
        let is_closure = call.args.last().and_then(|last| self.is_closure(last));
        let forms = table::entries(&call.method).filter(|it| it.arguments.len() == call.args.len());
        forms.min_by_key(|form| is_closure == Some(!form.takes_closure()))
    }

    /// Whether `argument` is something to call, if its text says.
    fn is_closure(&self, argument: &Rust) -> Option<bool> {
        let Rust::Path(syn::ExprPath { path, .. }) = peek(argument) else {
            return Some(!is_plain_value(argument));
        };
        let last = path.segments.last()?.ident.to_string();
        match (path.get_ident(), self.latest.get(&last)) {
            _ if !last.contains(char::is_lowercase) => Some(false),
            (None, _) => Some(true),
            (Some(_), binding) => binding.map(|it| matches!(it.role.get(), Role::Closure(_))),
        }
    }

    /// The argument of a method or a function of the language, which its letter in the table describes.
    pub(super) fn argument(&mut self, argument: Rust, letter: char) -> Result<Node<'a>> {
        match letter.to_digit(10) {
            Some(arity) if !is_plain_value(&argument) => self.callback(argument, arity as usize),
            None if letter == 'c' && matches!(peek(&argument), Rust::Closure(_)) => {
                self.callback(argument, 0)
            }
            _ => self.expr(argument),
        }
    }

    pub(super) fn own_method(
        &mut self,
        entry: Entry,
        receiver: Node<'a>,
        method: Ident,
        turbofish: TokenStream,
        args: Vec<Rust>,
        rest: TokenStream,
    ) -> Result<Node<'a>> {
        let span = method.span();
        for (argument, letter) in args.iter().zip(entry.arguments.chars()) {
            check_parameters(&method, argument, letter)?;
        }
        let args = args.into_iter().zip(entry.arguments.chars());
        let mut args = args
            .map(|(argument, letter)| self.argument(argument, letter))
            .collect::<Result<Vec<_>>>()?;
        let last_mode = match entry.name {
            "rotate_left" | "rotate_right" | "shl" | "shr" => Some(Mode::Count),
            "swap" => Some(Mode::Borrowed),
            "fill" => Some(Mode::Owned),
            _ => Some(Mode::Operand).filter(|_| entry.route == Route::Values),
        };
        if let (Some(mode), Some(last)) = (last_mode, args.last_mut()) {
            *last = self.taken_as(mode, last);
        }
        if let ("fold" | "rfold" | "try_fold" | "try_rfold" | "scan", Some(first)) =
            (entry.name, args.first_mut())
        {
            *first = self.taken_as(Mode::Owned, first);
        }
        let Route::Chosen(group) = entry.route else {
            let mode = match entry.name {
                "into_iter" => Mode::Owned,
                "sum" | "product" => Mode::Numbers,
                _ => Mode::Operand,
            };
            args.insert(0, self.taken_as(mode, receiver));
            return Ok(self.op(
                Op { turbofish, rest, effect: entry.effect, ..Op::new(entry.name, args) },
                span,
            ));
        };
        let receiver = if matches!(entry.name, "map" | "clone") {
            self.taken_as(Mode::Owned, receiver)
        } else {
            receiver
        };
        let (own, may_change) = (Some(entry.own(&method, group)), Cell::default());
        let call = MethodCall { receiver, method, own, turbofish, args, rest, may_change };
        Ok(self.node(Kind::Method(call), span))
    }

    fn rust_method(&mut self, call: syn::ExprMethodCall) -> Result<Node<'a>> {
        let (method, given) = (call.method, call.args.len());
        let what = format!("method `{method}`");
        let takes_closure =
            call.args.iter().any(|argument| matches!(peek(argument), Rust::Closure(_)));
        let listed = table::entries(&method)
            .next()
            .filter(|_| !(0..3).any(|arity| table::is_common(&method, arity)));
        if let Some(listed) = listed.filter(|listed| {
            listed.route != Route::Atomic && takes_closure || method.to_string().contains('_')
        }) {
            arguments(&method, listed.arguments.len(), given)?;
        } else if let Some(instead) = table::instead_of(&method) {
            return refuse(method, &what, instead);
        } else if takes_closure {
            let instead = "Rust would have to run it, and cannot call a closure of generated code; write a loop";
            return refuse(method, &what, instead);
        } else if given > MOST_FOR_RUST {
            return refuse(
                method,
                "Rust method of more than 6 arguments",
                "call it by its path, as in `Type::name(x, ...)`",
            );
        }
        let (receiver, args) = (self.expr(bare(*call.receiver))?, self.exprs(call.args)?);
        let (span, turbofish) = (method.span(), call.turbofish.into_token_stream());
        let (own, rest, may_change) = Default::default();
        let call = MethodCall { receiver, method, own, turbofish, args, rest, may_change };
        Ok(self.node(Kind::Method(call), span))
    }
}
