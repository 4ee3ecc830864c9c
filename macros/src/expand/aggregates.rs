//! Tuples, arrays and struct literals.

use super::Expander;
use super::tokens::{code, list, member_text, name_text};
use crate::ast::{Kind, Length, Node};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

/// The name of the variant that `path` may be, and a closure that tells it from the others.
pub(super) fn variant(path: &syn::Path, span: Span) -> TokenStream {
    let name = path.segments.last().map(|last| name_text(&last.ident));
    // With the user's span, a mismatch here is the one that the pattern itself has, and is shown once.
    let pattern = quote::quote_spanned!(span=> #path { .. });
    code!(span => #name, |__variant| match __variant { #pattern => true, _ => false })
}

impl<'a> Expander<'a, '_> {
    pub(super) fn tuple(&mut self, members: &[Node<'a>], span: Span) -> TokenStream {
        let (lets, names) = self.operands(members);
        let tuple = self.ops("tuple", code!(span => (#(#names,)*)), span);
        code!(span => { #lets #tuple })
    }

    pub(super) fn array(&mut self, elements: &[Node<'a>], span: Span) -> TokenStream {
        let (lets, names) = self.operands(elements);
        let array = self.ops("array", code!(span => [#(#names),*]), span);
        code!(span => { #lets #array })
    }

    pub(super) fn repeated(
        &mut self,
        element: Node<'a>,
        length: &Length,
        span: Span,
    ) -> TokenStream {
        let (value, length) = (self.value(element), &length.tokens);
        let length = if length.to_string() == "_" { length.clone() } else { quote!({ #length }) };
        self.with(value, element.span, |value| {
            self.ops_with("repeated", quote!(::<#length, _>), value, span)
        })
    }

    /// The `&mut [T]` of a new local array.
    pub(super) fn local_array(&mut self, array: Node<'a>) -> TokenStream {
        let span = array.span;
        let Kind::Repeat(element, Length { tokens, span: at, .. }) = &array.kind else {
            let value = self.value(array);
            return self.with(value, span, |value| self.ops("local_array", value, span));
        };
        // The tuple makes rustc blame the length, and not the whole macro.
        let (value, wrap) = (self.value(element), self.private("Length", *at));
        let length = quote_spanned!(*at=> (#wrap(#tokens),).0.get());
        self.with(value, element.span, |value| self.ops("repeat", quote!(#value, #length), span))
    }

    pub(super) fn structure(
        &mut self,
        path: &syn::Path,
        fields: &[(syn::Member, Node<'a>)],
        base: Option<Node<'a>>,
        span: Span,
    ) -> TokenStream {
        let (lets, mut values) =
            self.operands(&Vec::from_iter(fields.iter().map(|field| field.1).chain(base)));
        let (rest, base) = match base.and_then(|_| values.pop()) {
            Some(base) => {
                (code!(span => ..__base), code!(span => ::core::option::Option::Some(#base)))
            }
            None => (quote!(), code!(span => ::core::option::Option::None)),
        };
        let names = Vec::from_iter(fields.iter().map(|(_, value)| self.fresh("field", value.span)));
        let (members, params) = (fields.iter().map(|field| &field.0), list(&names, span));
        let literal = self.ops(
            "literal",
            code!(span => |#params, __base| #path { #(#members: #names,)* #rest }),
            span,
        );
        let (texts, values, variant) = (
            fields.iter().map(|field| member_text(&field.0)),
            list(values, span),
            variant(path, span),
        );
        let structure = self.ops(
            "structure",
            code!(span => __literal, #values, &[#(#texts),*], #base, #variant),
            span,
        );
        code!(span => { #lets let __literal = #literal; #structure })
    }
}
