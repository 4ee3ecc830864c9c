//! The methods of atomics, and the orderings that they refuse.

use super::staging::host_names;
use super::{Parser, bare, macros, peek};
use crate::ast::{Effect, Mode, Node, Op};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Error, Expr as Rust, Result};

const FOR_LOADS: [&str; 3] = ["Relaxed", "Acquire", "SeqCst"];
const FOR_STORES: [&str; 3] = ["Relaxed", "Release", "SeqCst"];

/// The name of the ordering that `expr` spells out, as in `Ordering::Acquire` or `Acquire`.
pub(super) fn spelt_ordering(expr: &Rust) -> Option<&Ident> {
    match peek(expr) {
        Rust::Path(path) => path.path.segments.last().map(|last| &last.ident).filter(|&name| {
            FOR_LOADS.iter().chain(&["Release", "AcqRel"]).any(|ordering| name == ordering)
        }),
        _ => None,
    }
}

/// An ordering is Rust that runs while generating, with or without `host!`.
fn ordering(expr: Rust) -> Result<TokenStream> {
    match bare(expr) {
        Rust::Macro(call) if call.mac.path.is_ident("host") => Ok(macros::host(&call.mac)?.0.code),
        other => Ok(other.into_token_stream()),
    }
}

fn check_last_ordering(method: &str, name: &Ident, args: &[Rust]) -> Result<()> {
    let (what, [first, second, third]) = match method {
        "atomic_load" => ("ordering", FOR_LOADS),
        "atomic_store" => ("ordering", FOR_STORES),
        "compare_exchange" => ("failure ordering", FOR_LOADS),
        _ => return Ok(()),
    };
    match args.last().and_then(spelt_ordering) {
        Some(given) if given != first && given != second && given != third => Err(Error::new(
            given.span(),
            format!(
                "`{name}` cannot have the {what} `{given}`\n\
                 help: use `{first}`, `{second}` or `{third}`"
            ),
        )),
        _ => Ok(()),
    }
}

impl<'a> Parser<'a> {
    /// Whether `last` cannot be an ordering, as in a user's `memory.store(address, -1)`.
    pub(super) fn is_no_ordering(&self, last: &Rust) -> bool {
        use Rust::*;
        match peek(last) {
            Lit(_) | Binary(_) | Cast(_) | Range(_) | Reference(_) => true,
            Array(_) | Repeat(_) | Struct(_) | Tuple(_) => true,
            Unary(unary) if !matches!(unary.op, syn::UnOp::Deref(_)) => true,
            _ => self.uses_variable(last),
        }
    }

    /// Whether `expr` uses a name of the generated code.
    fn uses_variable(&self, expr: &Rust) -> bool {
        match peek(expr) {
            Rust::Macro(_) => false,
            Rust::Path(path) if path.path.get_ident().is_none() => false,
            Rust::Field(field) => self.uses_variable(&field.base),
            Rust::Index(index) => {
                self.uses_variable(&index.expr) || self.uses_variable(&index.index)
            }
            Rust::Call(call) => {
                [&*call.func].into_iter().chain(&call.args).any(|it| self.uses_variable(it))
            }
            Rust::MethodCall(call) => {
                [&*call.receiver].into_iter().chain(&call.args).any(|it| self.uses_variable(it))
            }
            _ => host_names(expr).iter().any(|name| self.latest.contains_key(&name.to_string())),
        }
    }

    /// A method whose last argument is an ordering, or whose last two are.
    pub(super) fn atomic(
        &mut self,
        method: &'static str,
        call: syn::ExprMethodCall,
    ) -> Result<Node<'a>> {
        let mut values = Vec::from_iter(call.args);
        check_last_ordering(method, &call.method, &values)?;
        let count = if method == "compare_exchange" { 2 } else { 1 };
        let orderings = values.split_off(values.len() - count).into_iter().map(ordering);
        let orderings = orderings.collect::<Result<Vec<_>>>()?;
        let receiver = self.expr(*call.receiver)?;
        let mut args = vec![self.taken_as(Mode::Place, receiver)];
        args.extend(self.exprs(values)?);
        let rest = self.rust(quote!(#(#orderings),*));
        Ok(self
            .op(Op { rest, effect: Effect::Writes, ..Op::new(method, args) }, call.method.span()))
    }
}
