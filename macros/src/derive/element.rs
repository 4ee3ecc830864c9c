//! `#[derive(Element)]`: the layout of a struct or an enum, and a table of a struct's fields.

use super::{Settings, allow_deprecated, generated, is_opaque, read_attributes, without_self};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Fields, Generics, ItemEnum, ItemStruct, Result};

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

/// Asks that each type parameter be an `Element`.
fn add_bounds(generics: &mut Generics, krate: &TokenStream) -> Result<()> {
    if let Some(lifetime) = generics.lifetimes().next() {
        let message = "an `Element` cannot borrow\nhelp: keep an index or a raw pointer";
        return Err(Error::new_spanned(lifetime, message));
    }
    let bounds: Vec<syn::WherePredicate> = generics
        .type_params()
        .map(|param| {
            let name = &param.ident;
            syn::parse_quote!(#name: #krate::Element)
        })
        .collect();
    generics.make_where_clause().predicates.extend(bounds);
    Ok(())
}

pub fn derive_enum(mut item: ItemEnum) -> Result<TokenStream> {
    let Settings { krate, is_c, tag, .. } = read_attributes(&item.attrs)?;
    let Some(tag) = tag else {
        let message = "`Element` needs an integer `repr`, since Rust may otherwise put the tag anywhere\nhelp: add `#[repr(u8)]`";
        return Err(Error::new(item.ident.span(), message));
    };
    // Its layout could not be told from that of an enum whose `repr` a later attribute has removed.
    if tag == "isize" {
        let message = "an `Element` cannot have `#[repr(isize)]`\nhelp: use `#[repr(i64)]`";
        return Err(Error::new(tag.span(), message));
    }
    add_bounds(&mut item.generics, &krate)?;
    let (mut constructors, mut arms) = (Vec::new(), Vec::new());
    for syn::Variant { ident, fields, .. } in &item.variants {
        let mut values = Vec::new();
        for field in fields {
            if is_opaque(field)? {
                let message =
                    "an enum cannot have an opaque field\nhelp: keep an index or a raw pointer";
                return Err(Error::new_spanned(&field.ty, message));
            }
            values.push(quote_spanned!(field.ty.span()=> __probe.field()?));
        }
        let members: Vec<_> = fields.members().collect();
        let names: Vec<_> =
            (0..fields.len()).map(|index| format_ident!("__field{index}")).collect();
        constructors.push(quote! {
            |__probe| ::core::result::Result::Ok(Self::#ident { #(#members: #values),* })
        });
        arms.push(
            quote!(Self::#ident { #(#members: #names),* } => { #(__probe.locate(#names);)* }),
        );
    }
    let (name, (params, args, bounds)) = (&item.ident, item.generics.split_for_impl());
    let inner = item.variants.iter().flat_map(|variant| {
        variant.attrs.iter().chain(variant.fields.iter().flat_map(|field| &field.attrs))
    });
    let allow = allow_deprecated(item.attrs.iter().chain(inner));
    // The `unsafe impl` holds because the `match` proves that this is an enum with just these variants and
    // fields. `enumeration` takes their types, offsets and discriminants from values that rustc has built.
    Ok(generated(quote! {
        #allow
        #[automatically_derived]
        unsafe impl #params #krate::Element for #name #args #bounds {
            fn layout() -> ::core::result::Result<#krate::Layout, #krate::LayoutError> {
                unsafe {
                    #krate::__private::enumeration::<Self, ::core::primitive::#tag>(
                        #is_c,
                        &[#(#constructors),*],
                        |__own, __probe| match __own { #(#arms)* },
                    )
                }
            }
        }
    }))
}

pub fn derive_struct(mut item: ItemStruct) -> Result<TokenStream> {
    let Settings { krate, is_c, is_transparent, .. } = read_attributes(&item.attrs)?;
    if !is_c && !is_transparent && !item.fields.is_empty() {
        let message = "`Element` needs `#[repr(C)]`, since Rust may otherwise reorder the fields";
        return Err(Error::new(item.ident.span(), message));
    }
    add_bounds(&mut item.generics, &krate)?;

    let (name, vis, generics) = (&item.ident, &item.vis, &item.generics);
    let (params, args, bounds) = generics.split_for_impl();
    let table = format_ident!("{}_Fields", name.unraw());
    let (turbofish, names) = (args.as_turbofish(), item.fields.members());
    let (mut layouts, mut members, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let mut aliases = Vec::new();
    for ((field, ident), index) in item.fields.iter().zip(item.fields.members()).zip(0u32..) {
        let syn::Field { vis, ident: label, colon_token, ty, .. } = field;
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
        members.push(quote!(#vis #label #colon_token #krate::Field<#name #args, #ty>));
        values.push(quote!(#ident: #krate::Field::new(#index)));
    }
    let table_body = match item.fields {
        Fields::Unnamed(_) => quote!(#generics (#(#members),*) #bounds;),
        _ => quote!(#generics #bounds { #(#members),* }),
    };
    let table_body = without_self(table_body, &quote!(#name #turbofish));
    let allow =
        allow_deprecated(item.attrs.iter().chain(item.fields.iter().flat_map(|it| &it.attrs)));
    // A transparent struct may have its fields of no size anywhere.
    let arrange = if is_transparent { quote!(placed) } else { quote!(structure) };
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
                    #krate::__private::#arrange::<Self>(&[#(#layouts),*])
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
