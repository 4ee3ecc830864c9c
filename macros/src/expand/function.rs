//! Functions: their declarations and bodies, and the compiling and look-up that `jit!` adds.

use super::Expander;
use super::tokens::{blamed, call, call_with, code, name_text};
use crate::ast::{Function, Unsafety, signature};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};

/// The `P, R` of the function's `Func<P, R>`.
fn types(function: &Function, krate: &TokenTree) -> TokenStream {
    let params = signature(function.params.iter().map(|(_, ty)| ty.clone()).collect());
    let (span, result) = (function.name.span(), function.result.as_ref());
    let result =
        result.map_or(quote!(_), |ty| quote!(<#ty as #krate::__private::Returned<_>>::Checked));
    code!(span => <#params as #krate::__private::Parameters<_>>::Checked, #result)
}

fn declaration(function: &Function, krate: &TokenTree) -> TokenStream {
    let (name, span) = (name_text(&function.name), function.name.span());
    let types = types(function, krate);
    call_with(code!(span => __module), "declare", &quote!(::<#types>), quote!(#name), span)
}

impl Expander<'_> {
    /// The statements that compile `function`, and then the look-up.
    pub(super) fn jit(&mut self, function: &Function, unsafety: Option<Unsafety>) -> TokenStream {
        let (krate, span) = (self.krate, function.name.span());
        let func = code!(span => __func);
        let (declaration, definition) =
            (declaration(function, krate), self.definition(&func, function));
        let look_up = match unsafety {
            None => call(code!(span => __code), "get", func, span),
            Some(Unsafety { keyword, braces }) => {
                let look_up = call(
                    code!(span => #krate::__private::Vouched(&__code, __module)),
                    "get",
                    func,
                    span,
                );
                let mut block = Group::new(Delimiter::Brace, look_up);
                block.set_span(braces);
                let keyword = Ident::new("unsafe", keyword);
                quote!(#keyword #block)
            }
        };
        code!(span =>
            let __func = #declaration;
            #definition
            let __code = #krate::compile(__module)?;
            #look_up
        )
    }

    /// The statements that give the declared `func` its body.
    pub(super) fn complete(&mut self, func: &TokenStream, function: &Function) -> TokenStream {
        let (krate, span) = (self.krate, function.name.span());
        let (types, definition) =
            (types(function, krate), self.definition(code!(span => __func), function));
        code!(span =>
            let __func: #krate::Func<#types> = #func;
            #definition
            ::core::result::Result::Ok(())
        )
    }

    /// Declares all before it defines any, so that they can call each other.
    pub(super) fn functions(&mut self, functions: &[Function]) -> TokenStream {
        let mut tokens = TokenStream::new();
        for function in functions {
            let (name, declaration) = (&function.name, declaration(function, self.krate));
            // A `let` is hygienic and an item is not, so there is one for each spelling.
            let aliases = &function.aliases;
            tokens.extend(code!(name.span() =>
                let #name = #declaration;
                #(let #aliases = #name; let _ = #aliases;)*
            ));
        }
        tokens.extend(functions.iter().map(|function| self.definition(&function.name, function)));
        tokens
    }

    fn definition(&mut self, func: impl ToTokens, function: &Function) -> TokenStream {
        let (krate, span, items) = (self.krate, function.name.span(), &function.items);
        let helpers = self.functions(&function.helpers);
        let (params, bindings) = self.params(&function.params);
        let params = signature(params.iter().map(ToTokens::to_token_stream).collect());
        let at = function.body.span;
        // What an `unsafe fn` does is for its callers to promise.
        let vouches = self.vouches;
        self.vouches &= !function.is_unsafe;
        let body = if function.body.diverges {
            self.effect(&function.body)
        } else {
            let value = self.value(&function.body);
            let args = blamed(code!(at => __value), at);
            let jump = self.end(code!(at => __block), "jump", code!(at => __return, #args), at);
            code!(at => let __value = #value; #jump;)
        };
        self.vouches = vouches;
        let args = code!(span => __defined, |mut __block, #params, __return| {
            let __b = &mut __block;
            #bindings
            #body
            ::core::result::Result::<(), #krate::Error>::Ok(())
        });
        let define = call(code!(span => __module), "try_define", args, span);
        code!(span => { let __defined = #func; #items #helpers #define?; })
    }
}
