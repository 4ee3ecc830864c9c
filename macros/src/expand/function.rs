//! Functions: their declarations and bodies, and the compiling and look-up that `jit!` adds.

use super::Expander;
use super::tokens::{blamed, call, call_with, code, local, name_text};
use crate::ast::{Evidence, Function, Param, Unsafety, signature};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};

/// What stands for each of `params`, as a signature lists it. There, a lone tuple is in another.
fn listed(params: &[Param], members: Vec<TokenStream>) -> TokenStream {
    match params {
        [Param { ty: Some(ty), .. }] if ty.members.is_some() => quote!((#(#members,)*)),
        _ => signature(members),
    }
}

/// The `P, R` of the function's `Func<P, R>`.
fn types(function: &Function, krate: &TokenTree) -> TokenStream {
    let params = listed(
        &function.params,
        function.params.iter().map(|param| param.ty.to_token_stream()).collect(),
    );
    let (span, result) = (function.name.span(), function.result.borrow());
    let result = result
        .as_ref()
        .map_or(quote!(_), |ty| quote!(<#ty as #krate::__private::Returned<_>>::Checked));
    code!(span => <#params as #krate::__private::Parameters<_>>::Checked, #result)
}

fn declaration(function: &Function, krate: &TokenTree) -> TokenStream {
    let (name, span) = (name_text(&function.name), function.name.span());
    let types = types(function, krate);
    call_with(code!(span => __module), "declare", &quote!(::<#types>), quote!(#name), span)
}

impl<'a> Expander<'a, '_> {
    /// The statements that compile `function`, and then the look-up.
    pub(super) fn jit(
        &mut self,
        function: &Function<'a>,
        unsafety: Option<Unsafety>,
    ) -> TokenStream {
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
    pub(super) fn complete(&mut self, func: &TokenStream, function: &Function<'a>) -> TokenStream {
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
    pub(super) fn functions(&mut self, functions: &[Function<'a>]) -> TokenStream {
        let mut tokens = TokenStream::new();
        for function in functions {
            let (name, declaration) = (&function.name, declaration(function, self.krate));
            // A `let` is hygienic and an item is not, so there is one for each spelling.
            let aliases = function.aliases.take();
            tokens.extend(code!(name.span() =>
                let #name = #declaration;
                #(let #aliases = #name; let _ = #aliases;)*
            ));
        }
        tokens.extend(functions.iter().map(|function| self.definition(&function.name, function)));
        tokens
    }

    fn definition(&mut self, func: impl ToTokens, function: &Function<'a>) -> TokenStream {
        let (krate, span, items) = (self.krate, function.name.span(), &function.items);
        let helpers = self.functions(&function.helpers);
        let (params, bindings) = self.params(&function.params);
        // The alias of a tuple comes as its members.
        let whole = match (&function.params[..], params.first()) {
            ([Param { ty: Some(ty), .. }], Some(only)) if ty.evidence == Evidence::Nothing => {
                let captured = self.ops("capture", code!(span => &#only), only.span());
                Some(code!(span => let #only = #captured;))
            }
            _ => None,
        };
        let params =
            listed(&function.params, params.iter().map(ToTokens::to_token_stream).collect());
        // An item hides a parameter of its name.
        let is_parameter = |name: &&Ident| {
            function
                .params
                .iter()
                .any(|param| param.pattern.name().is_some_and(|own| own.name == **name))
        };
        let hiding =
            Vec::from_iter(function.helpers.iter().map(|helper| &helper.name).filter(is_parameter));
        let bindings = match hiding.is_empty() {
            true => bindings,
            false => {
                code!(span => let __items = (#(#hiding,)*); #bindings #(let _ = #hiding;)* let (#(#hiding,)*) = __items;)
            }
        };
        let at = function.body.span;
        // What an `unsafe fn` does is for its callers to promise.
        let vouches = self.vouches;
        self.vouches &= !function.is_unsafe;
        let needs = function.needs.take().into_iter();
        let inlined: TokenStream = needs
            .map(|inlined| {
                self.named_closure(&local("inlined", inlined.exits.id.get().0, span), inlined)
            })
            .collect();
        let body = if function.body.diverges.get() {
            self.effect(function.body)
        } else {
            let value = self.value(function.body);
            let args = blamed(code!(at => __value), at);
            let jump = self.end(code!(at => __block), "jump", code!(at => __return, #args), at);
            code!(at => let __value = #value; #jump;)
        };
        self.vouches = vouches;
        // rustc quotes this name if the body uses a handle of the function around it.
        let block = code!(span => the_block_of_another_function);
        let args = code!(span => __defined, |#block, #params, __return| {
            let mut __block = #block;
            let __b = &mut __block;
            #inlined
            #whole
            #bindings
            #body
            ::core::result::Result::<(), #krate::Error>::Ok(())
        });
        let define = call(code!(span => __module), "try_define", args, span);
        code!(span => { let __defined = #func; #items #helpers #define?; })
    }
}
