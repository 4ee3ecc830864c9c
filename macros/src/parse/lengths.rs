//! The length of `[value; length]`, which is Rust that runs while generating.

use super::methods;
use proc_macro2::Ident;
use syn::Expr as Rust;

/// The names that the lengths of `array`, and of the arrays in it, compute with. A name that is
/// only passed to Rust is left out, since Rust may take a handle.
pub(super) fn names_in_lengths(array: &Rust) -> Vec<Ident> {
    match array {
        Rust::Repeat(array) => [names_in_lengths(&array.expr), operands(&array.len)].concat(),
        _ => Vec::new(),
    }
}

fn operands(expr: &Rust) -> Vec<Ident> {
    match expr {
        Rust::Path(path) => path.path.get_ident().into_iter().cloned().collect(),
        Rust::Paren(syn::ExprParen { expr, .. })
        | Rust::Group(syn::ExprGroup { expr, .. })
        | Rust::Unary(syn::ExprUnary { expr, .. })
        | Rust::Cast(syn::ExprCast { expr, .. })
        | Rust::Field(syn::ExprField { base: expr, .. }) => operands(expr),
        Rust::Binary(syn::ExprBinary { left, right, .. })
        | Rust::Index(syn::ExprIndex { expr: left, index: right, .. }) => {
            [operands(left), operands(right)].concat()
        }
        Rust::MethodCall(call) if methods::is_method(&call.method) => {
            [&*call.receiver].into_iter().chain(&call.args).flat_map(operands).collect()
        }
        _ => Vec::new(),
    }
}
