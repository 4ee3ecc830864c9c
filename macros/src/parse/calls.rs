//! Calls of a path: functions, constructors, and the functions of `core` that the language has.

use super::methods::{arguments, characters};
use super::{Parser, bare, peek, table, vectors, within_limit};
use crate::ast::{Effect, Evidence, Kind, Mode, Node, Op, Stmt};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::cell::Cell;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr as Rust, Result, Token};

/// A module of `core`, a function of it, its name in the expansion, and its arguments as in the table.
const FUNCTIONS: [(&str, &str, &str, &str); 15] = [
    ("mem", "swap", "swap_places", "vv"),
    ("mem", "replace", "replace_in", "vv"),
    ("mem", "take", "take_from", "v"),
    ("cmp", "min", "least", "vv"),
    ("cmp", "max", "greatest", "vv"),
    ("cmp", "Reverse", "reversed", "v"),
    ("array", "from_fn", "array_from_fn", "1"),
    ("iter", "once", "once", "v"),
    ("iter", "repeat", "repeat_forever", "v"),
    ("iter", "repeat_n", "repeat_n", "vv"),
    ("iter", "zip", "zip", "vv"),
    ("iter", "from_fn", "from_fn", "0"),
    ("iter", "successors", "successors", "v1"),
    ("char", "from_u32", "char_from_u32", "v"),
    ("char", "from_digit", "char_from_digit", "vv"),
];

/// The name that a Rust function gets if `callee` imports it.
fn import_name(callee: &Rust) -> String {
    let last = if let Rust::Path(path) = callee { path.path.segments.last() } else { None };
    last.map_or_else(|| "import".to_owned(), |last| last.ident.unraw().to_string())
}

/// The function of `core` that a path names. A user's module may well be called `mem` or `cmp`, so
/// those need `std` or `core` in front, and are otherwise imported like any Rust function. So do `array`
/// and `iter`, unless the last of `args` is a closure, which no import takes, or `source_chooser` asks rustc.
fn core_function(path: &[&Ident], args: &[Rust]) -> Option<(&'static str, &'static str)> {
    let has_closure = args.last().is_some_and(|last| matches!(peek(last), Rust::Closure(_)));
    let (module, name) = match *path {
        [krate, module, name] if krate == "std" || krate == "core" => (module, name),
        [module, name]
            if module == "char" || has_closure && (module == "array" || module == "iter") =>
        {
            (module, name)
        }
        _ => return None,
    };
    let found = FUNCTIONS.iter().find(|(own, function, ..)| module == own && name == function)?;
    let is_users = path.len() == 2 && module == "char" && found.3.len() != args.len();
    (!is_users).then_some((found.2, found.3))
}

/// The method of `Pick` that decides whether a path such as `iter::once` is Rust's or a user's.
fn source_chooser(path: &syn::Path, args: &[Rust]) -> Option<&'static str> {
    let [module, name] = Vec::from_iter(&path.segments)[..] else { return None };
    let is_it = |&(own, function, _, letters): &(&str, &str, &str, &str)| {
        own == "iter" && name.ident == function && letters == "v".repeat(args.len())
    };
    FUNCTIONS.into_iter().find(is_it).filter(|_| module.ident == "iter").map(|found| found.2)
}

/// Whether `args` can be the receiver and the arguments of the method `name`.
fn has_arity(name: &Ident, args: &[Rust]) -> bool {
    table::entries(name).any(|entry| entry.arguments.len() + 1 == args.len())
}

/// Gives `value` its type if it is `Default::default()`. A Rust function is imported before that is inferred.
pub(super) fn default_of(ty: impl ToTokens, value: &mut Rust) {
    if let Rust::Call(call) = value
        && let Rust::Path(syn::ExprPath { qself: None, path, .. }) = &*call.func
        && path.segments.iter().map(|part| &part.ident).eq(["Default", "default"])
    {
        let own = &path.segments[0];
        *call.func = syn::parse_quote_spanned!(path.span()=> <#ty as #own>::default);
    }
}

impl<'a> Parser<'a> {
    pub(super) fn become_(&mut self, keyword: Token![become], operand: Rust) -> Result<Node<'a>> {
        let message = "`become` needs a call of a function, as in `become f(x)`\n\
            help: for any other value, write `return`";
        let call = self.plain_call(operand, message)?;
        Ok(self.node(Kind::Become(call, Cell::new(false)), keyword.span))
    }

    pub(super) fn catch(&mut self, operand: Rust) -> Result<Kind<'a>> {
        let message = "`catch!` needs a call of a function, as in `catch!(f(x))`\n\
            help: move the code that may trap into a `fn`";
        self.plain_call(operand, message).map(Kind::Catch)
    }

    fn plain_call(&mut self, operand: Rust, message: &str) -> Result<Node<'a>> {
        let operand = bare(operand);
        let span = operand.span();
        let call =
            if let Rust::Call(call) = operand { Some(self.call(call, false)?) } else { None };
        call.filter(|call| matches!(call.kind, Kind::Call { .. }))
            .ok_or_else(|| Error::new(span, message))
    }

    /// `may_be_emitted` says whether one of the functions that become instructions can be meant.
    pub(super) fn call(&mut self, call: syn::ExprCall, may_be_emitted: bool) -> Result<Node<'a>> {
        let parens = call.paren_token.span.join();
        within_limit(call.args.len(), "arguments", parens)?;
        let (callee, mut args) = (bare(*call.func), Vec::from_iter(call.args));
        if let Rust::Path(path) = &callee
            && let Some(built_in) = self.built_in(path, &mut args)?
        {
            return Ok(built_in);
        }
        let name = import_name(&callee);
        let chooser = match &callee {
            Rust::Path(_) if may_be_emitted && name.starts_with(char::is_uppercase) => {
                Some("constructor")
            }
            Rust::Path(function) if may_be_emitted => vectors::chooser(&function.path, &args)
                .or_else(|| source_chooser(&function.path, &args)),
            _ => None,
        };
        let args = match chooser {
            Some("from_array") => vec![self.lanes(args.remove(0))?],
            Some("fence" | "relaxed_fence") => {
                let ordering = self.expr(args.remove(0))?;
                vec![self.taken_as(Mode::Borrowed, ordering)]
            }
            _ => self.exprs(args)?,
        };
        let (callee, chooser, target) = (self.expr(callee)?, Cell::new(chooser), Cell::default());
        Ok(self.node(Kind::Call { callee, name, chooser, args, parens, target }, callee.span))
    }

    /// A call of what the language has by that path. It takes `args` if so.
    fn built_in(&mut self, path: &syn::ExprPath, args: &mut Vec<Rust>) -> Result<Option<Node<'a>>> {
        let names = Vec::from_iter(path.path.segments.iter().map(|part| &part.ident));
        let Some(&last) = names.last() else { return Ok(None) };
        if let Some(qself) = &path.qself {
            let (ty, is_conversion) =
                (&qself.ty, last == "try_from" && args.len() == 1 && qself.position == 0);
            if !is_conversion || !matches!(**ty, syn::Type::Array(_) | syn::Type::Reference(_)) {
                return Ok(None);
            }
            let (receiver, method) =
                (self.expr(args.remove(0))?, Ident::new("try_into", last.span()));
            let Some(entry) = table::entries(&method).next() else { return Ok(None) };
            let ty = self.ty((**ty).clone())?;
            return self
                .own_method(entry, receiver, method, quote!(::<#ty, _>), Vec::new(), quote!())
                .map(Some);
        }
        let variant = [("Some", "some"), ("Ok", "ok"), ("Err", "err")]
            .into_iter()
            .find(|(name, _)| last == name);
        let is_rusts = |name: &&Ident| {
            ["std", "core", "option", "result", "Option", "Result"].iter().any(|own| name == own)
        };
        if let Some((_, own)) = variant.filter(|_| names[..names.len() - 1].iter().all(is_rusts))
            && args.len() == 1
        {
            let turbofish = self.turbofish(&path.path, own)?;
            let payload = self.expr(args.remove(0))?;
            let op = Op::new(own, [self.taken_as(Mode::Owned, payload)]);
            let path = path.path.get_ident().map(ToTokens::to_token_stream);
            return Ok(Some(self.op(Op { turbofish, path, ..op }, last.span())));
        } else if let Some((own, letters)) = core_function(&names, args) {
            arguments(last, letters.len(), args.len())?;
            if own == "zip" {
                args.iter_mut().for_each(characters);
            }
            let args = args.drain(..).zip(letters.chars()).map(|(argument, letter)| {
                self.argument(argument, letter).map(|node| self.whole(node, own))
            });
            let op =
                Op { effect: Effect::Writes, ..Op::new(own, args.collect::<Result<Vec<_>>>()?) };
            let turbofish = self.turbofish(&path.path, own)?;
            let path = (names[0] == "char").then(|| path.to_token_stream());
            let call = self.op(Op { turbofish, path, ..op }, last.span());
            if names.len() == 3 || names[0] == "char" {
                return Ok(Some(call));
            }
            // It keeps the `use` of the module from looking unused.
            let module = names[0];
            let import = Stmt::Item(quote!(use #module::#last as _;));
            return Ok(Some(self.node(Kind::Block(vec![import], Some(call)), last.span())));
        }
        match names[..] {
            [ty, name] if table::is_number(ty) || ty == "char" => self.associated(ty, name, args),
            _ => Ok(None),
        }
    }

    /// The turbofish for the function `own` of the expansion, from the one in `path`. The type of a
    /// closure is left out.
    fn turbofish(&mut self, path: &syn::Path, own: &str) -> Result<TokenStream> {
        let written = path.segments.iter().find_map(|part| match &part.arguments {
            syn::PathArguments::AngleBracketed(written) => Some(written),
            _ => None,
        });
        let Some(written) = written else { return Ok(quote!()) };
        let given = self.generic_arguments(written.clone())?;
        let (item, item_and_length) = (given.iter().take(1), given.iter().take(2));
        Ok(match own {
            _ if given.iter().all(|it| it.to_string() == "_") => quote!(),
            "some" | "ok" | "err" => quote!(::<#(#given),*>),
            "array_from_fn" => quote!(::<#(#item_and_length),*>),
            "least" | "greatest" => quote!(::<#(#item,)* _>),
            "zip" => {
                let message = "the iterators of generated code have no types that `zip` could be given\n\
                    help: give the items their type instead, as in `0..n as i64`";
                return Err(Error::new(written.span(), message));
            }
            _ => quote!(::<#(#item),*>),
        })
    }

    /// An argument of `function`. For those of `mem`, `&mut array` is no slice.
    fn whole(&self, argument: Node<'a>, function: &str) -> Node<'a> {
        match argument.kind {
            _ if !["swap_places", "replace_in", "take_from"].contains(&function) => argument,
            Kind::Borrow(borrow, place) if matches!(place.kind, Kind::Name(..)) => {
                self.node(Kind::Borrow(borrow, self.taken_as(Mode::Owned, place)), argument.span)
            }
            Kind::Borrow(..) => argument,
            _ if function == "replace_in"
                && matches!(argument.kind, Kind::Array(_) | Kind::Repeat(..)) =>
            {
                self.taken_as(Mode::Owned, argument)
            }
            _ => argument,
        }
    }

    /// `f64::from_bits(x)`, `i64::from(x)`, or a method that is called as `u32::min(x, y)`.
    fn associated(
        &mut self,
        ty: &Ident,
        name: &Ident,
        args: &mut Vec<Rust>,
    ) -> Result<Option<Node<'a>>> {
        let (span, is_float) = (name.span(), ty == "f32" || ty == "f64");
        let (own, chooser, turbofish) = match name.to_string().as_str() {
            "from" => ("from", Some("conversion"), quote_spanned!(span=> ::<#ty, _>)),
            "try_from" => ("try_from", Some("conversion"), quote_spanned!(span=> ::<#ty, _>)),
            "from_bits" if is_float => ("from_bits", None, quote!(::<#ty>)),
            "from_le_bytes" | "from_ne_bytes" if ty != "char" => {
                ("from_le_bytes", None, quote!(::<#ty>))
            }
            "from_be_bytes" if ty != "char" => ("from_be_bytes", None, quote!(::<#ty>)),
            _ if table::is_method_of(ty, name) && (ty != "char" || has_arity(name, args)) => {
                return self.method_by_path(ty, name, std::mem::take(args)).map(Some);
            }
            _ => return Ok(None),
        };
        arguments(name, 1, args.len())?;
        let value = self.expr(args.remove(0))?;
        let value =
            self.taken_as(if own.ends_with("bytes") { Mode::Viewed } else { Mode::Operand }, value);
        let call = self.op(Op { chooser, turbofish, ..Op::new(own, [value]) }, span);
        call.evidence.set(if own == "try_from" || ty == "char" {
            Evidence::NoReference
        } else {
            Evidence::Number
        });
        Ok(Some(call))
    }

    fn method_by_path(
        &mut self,
        ty: &Ident,
        name: &Ident,
        mut args: Vec<Rust>,
    ) -> Result<Node<'a>> {
        let Some(entry) = table::entries(name).next() else { return Ok(self.unit(name.span())) };
        if args.is_empty() {
            arguments(name, entry.arguments.len() + 1, 0)?;
        }
        arguments(name, entry.arguments.len(), args.len() - 1)?;
        let first = match bare(args.remove(0)) {
            Rust::Reference(borrow) => self.operand(*borrow.expr)?,
            first => self.operand(first)?,
        };
        let first = self.ascribed(first, ty);
        if ty != "char" {
            first.evidence.set(Evidence::Number);
        }
        self.own_method(entry, first, name.clone(), TokenStream::new(), args, TokenStream::new())
    }
}
