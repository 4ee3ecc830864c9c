//! `#[derive(Element)]`: the layout of a `#[repr(C)]` struct, and a table of its fields.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Fields, Generics, Item, ItemStruct, Result};

fn is(path: &syn::Path, name: &str) -> bool {
    path.get_ident().is_some_and(|ident| ident.unraw() == name)
}

/// `tokens`, for use outside the struct `own`, where `Self` means something else.
fn without_self(tokens: TokenStream, own: &TokenStream) -> TokenStream {
    let spell = |tree| match tree {
        TokenTree::Ident(ident) if ident == "Self" => own.clone(),
        TokenTree::Group(group) => {
            let mut new = Group::new(group.delimiter(), without_self(group.stream(), own));
            new.set_span(group.span());
            new.into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(spell).collect()
}

/// `tokens` as the derive's own, so that lints do not report the user's names a second time.
fn generated(tokens: TokenStream) -> TokenStream {
    let adopt = |tree: TokenTree| {
        let span = Span::call_site().located_at(tree.span());
        let mut tree = match tree {
            // The meaning of these depends on where they were written.
            TokenTree::Ident(ref ident) if ident == "$crate" || ident == "gen" => return tree,
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), generated(group.stream())).into()
            }
            other => other,
        };
        tree.set_span(span);
        tree
    };
    tokens.into_iter().map(adopt).collect()
}

/// The path of the `idom` crate, once the attributes are known to promise C's layout.
fn read_attributes(item: &ItemStruct) -> Result<TokenStream> {
    let (mut krate, mut is_c) = (quote!(::idom), false);
    for attr in &item.attrs {
        if attr.path().is_ident("idom") {
            attr.parse_nested_meta(|meta| {
                if !meta.path.is_ident("crate") {
                    return Err(meta.error("the only setting is `#[idom(crate = path)]`"));
                }
                krate = meta.value()?.call(syn::Path::parse_mod_style)?.into_token_stream();
                Ok(())
            })?;
        } else if is(attr.path(), "repr") {
            attr.parse_nested_meta(|meta| {
                if is(&meta.path, "packed") {
                    return Err(
                        meta.error("generated code cannot reach the fields of a packed struct")
                    );
                }
                is_c |= is(&meta.path, "C");
                meta.input
                    .peek(syn::token::Paren)
                    .then(|| meta.input.parse::<Group>())
                    .transpose()?;
                Ok(())
            })?;
        }
    }
    let message = "`Element` needs `#[repr(C)]`, since Rust may otherwise reorder the fields";
    is_c.then_some(krate).ok_or_else(|| Error::new(item.ident.span(), message))
}

/// Whether `field` is marked `#[idom(opaque)]`.
fn is_opaque(field: &syn::Field) -> Result<bool> {
    let mut is_marked = false;
    for attr in field.attrs.iter().filter(|attr| attr.path().is_ident("idom")) {
        attr.parse_nested_meta(|meta| {
            is_marked = meta.path.is_ident("opaque");
            is_marked
                .then_some(())
                .ok_or_else(|| meta.error("the only setting of a field is `#[idom(opaque)]`"))
        })?;
    }
    Ok(is_marked)
}

/// The first place in `tokens` that names one of `generics`, which `Self` does too.
fn mention(tokens: TokenStream, generics: &Generics) -> Option<Span> {
    let types = generics.type_params().map(|param| &param.ident);
    let params = types.chain(generics.const_params().map(|param| &param.ident));
    let params: Vec<_> = params.collect();
    tokens.into_iter().find_map(|tree| match tree {
        TokenTree::Group(group) => mention(group.stream(), generics),
        TokenTree::Ident(name) if params.iter().any(|&param| *param == name || name == "Self") => {
            Some(name.span())
        }
        _ => None,
    })
}

pub fn derive(item: Item) -> Result<TokenStream> {
    let Item::Struct(mut item) = item else {
        let message =
            "only a struct can derive `Element`\nhelp: keep an enum's tag in an integer field";
        return Err(Error::new(Span::call_site(), message));
    };
    let krate = read_attributes(&item)?;
    if !matches!(item.fields, Fields::Named(_)) {
        return Err(Error::new(item.ident.span(), "`Element` needs a struct with named fields"));
    }
    if let Some(lifetime) = item.generics.lifetimes().next() {
        let message = "an `Element` cannot borrow\nhelp: keep an index or a raw pointer";
        return Err(Error::new_spanned(lifetime, message));
    }
    let bounds: Vec<syn::WherePredicate> = item
        .generics
        .type_params()
        .map(|param| {
            let name = &param.ident;
            syn::parse_quote!(#name: #krate::Element)
        })
        .collect();
    item.generics.make_where_clause().predicates.extend(bounds);

    let (name, vis, generics) = (&item.ident, &item.vis, &item.generics);
    let (params, args, bounds) = generics.split_for_impl();
    let table = format_ident!("{}_Fields", name.unraw());
    let (turbofish, names) = (args.as_turbofish(), item.fields.members());
    let (mut layouts, mut members, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let mut aliases = Vec::new();
    for (field, index) in item.fields.iter().zip(0u32..) {
        let syn::Field { vis, ident, ty, .. } = field;
        // All of the call lies at the type, which is what an error then underlines.
        let span = ty.span();
        let path = krate.clone().into_iter().map(|mut token| {
            token.set_span(token.span().located_at(span));
            token
        });
        let offset = quote_spanned!(span=> ::core::mem::offset_of!(Self, #ident));
        layouts.push(if is_opaque(field)? {
            if let Some(param) = mention(ty.to_token_stream(), generics) {
                let message = "the type of an opaque field cannot depend on the struct's parameters\nhelp: keep it in a `Box<dyn Trait>`, or in a struct that has none";
                return Err(Error::new(param, message));
            }
            // Subtyping could change a parameter behind a `Compiled`. None is in scope where the alias
            // is, so not even a macro can bring one into the type.
            let alias = format_ident!("{}_Opaque{index}", name.unraw());
            let spelt = without_self(ty.to_token_stream(), &name.to_token_stream());
            aliases.push(quote!(type #alias = #spelt;));
            quote_spanned!(span=> #(#path)*::__private::opaque_member::<Self, #alias>(#offset, |__own| &raw mut __own.#ident)?)
        } else {
            quote_spanned!(span=> #(#path)*::__private::member(#offset, |__own: &Self| &__own.#ident)?)
        });
        members.push(quote!(#vis #ident: #krate::Field<#name #args, #ty>));
        values.push(quote!(#ident: #krate::Field::new(#index)));
    }
    let table_body =
        without_self(quote!(#generics #bounds { #(#members),* }), &quote!(#name #turbofish));
    // An `allow` is itself an error under `forbid`, so it is there only when it is needed.
    let mut attrs = item.attrs.iter().chain(item.fields.iter().flat_map(|field| &field.attrs));
    let allow =
        attrs.any(|attr| is(attr.path(), "deprecated")).then(|| quote!(#[allow(deprecated)]));
    // The `unsafe impl` holds because the pattern proves that these are all the fields, each is an
    // `Element` or opaque, and `structure` compares their offsets with rustc's. So any scalars make a
    // valid struct, whose only interior mutability is the atomics and opaque fields in its layout.
    Ok(generated(quote! {
        #allow
        const _: () = {
            #(#aliases)*

            #[automatically_derived]
            unsafe impl #params #krate::Element for #name #args #bounds {
                fn layout() -> ::core::result::Result<#krate::Layout, #krate::LayoutError> {
                    let _ = |Self { #(#names: _),* }: &Self| {};
                    #krate::__private::structure::<Self>(&[#(#layouts),*])
                }
            }

            #[doc(hidden)]
            #vis struct #table #table_body

            #[automatically_derived]
            impl #params #krate::__private::Struct for #name #args #bounds {
                type Fields = #table #args;
                const FIELDS: Self::Fields = #table { #(#values),* };
            }

            impl #params #name #args #bounds {
                /// The fields, as `idom::Block::field` takes them.
                #vis const FIELDS: #table #args = <Self as #krate::__private::Struct>::FIELDS;
            }
        };
    }))
}
