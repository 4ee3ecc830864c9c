//! A struct or an enum as a value: its leaves, its ways to and from Rust, and the names of its parts.

use super::{allow_deprecated, generated, is_opaque, read_attributes, without_self};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, Fields, Generics, Ident, Item, Member, Result, Type};

/// How the type lies in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    /// Generated code does not know.
    None,
    /// It is an `Element`. It is then a value only if its fields are, which an atomic is not.
    Element,
}

/// A struct, or one variant of an enum.
struct Variant<'i> {
    name: &'i Ident,
    /// `Self`, or `Self::Name`.
    path: TokenStream,
    fields: &'i Fields,
    discriminant: Option<&'i syn::Expr>,
}

impl Variant<'_> {
    fn types(&self) -> Vec<&Type> {
        self.fields.iter().map(|field| &field.ty).collect()
    }

    /// The variant, as a pattern or an expression, with these for its fields.
    fn with(&self, values: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
        let (path, members, values) = (&self.path, self.fields.members(), values.into_iter());
        quote!(#path { #(#members: #values),* })
    }

    fn names(&self) -> Vec<Ident> {
        (0..self.fields.len()).map(|index| format_ident!("__field{index}")).collect()
    }
}

/// What the impls are written from.
struct Derive<'i> {
    name: &'i Ident,
    generics: &'i Generics,
    variants: Vec<Variant<'i>>,
    /// The integer type of an enum's tag.
    tag: Option<Ident>,
    memory: Memory,
    krate: TokenStream,
    /// `idom::__private`.
    private: TokenStream,
}

pub fn derive(item: Item, memory: Memory) -> Result<TokenStream> {
    let (name, attrs, generics, variants) = match &item {
        Item::Struct(item) => {
            let only = Variant {
                name: &item.ident,
                path: quote!(Self),
                fields: &item.fields,
                discriminant: None,
            };
            (&item.ident, &item.attrs, &item.generics, vec![only])
        }
        Item::Enum(item) => {
            let variants =
                item.variants.iter().map(|syn::Variant { ident, fields, discriminant, .. }| {
                    Variant {
                        name: ident,
                        path: quote!(Self::#ident),
                        fields,
                        discriminant: discriminant.as_ref().map(|it| &it.1),
                    }
                });
            (&item.ident, &item.attrs, &item.generics, variants.collect())
        }
        _ => {
            return Err(Error::new(
                Span::call_site(),
                "only a struct or an enum can derive `Aggregate`",
            ));
        }
    };
    let (settings, all_fields) =
        (read_attributes(attrs)?, || variants.iter().flat_map(|variant| variant.fields));
    let opaque = all_fields().find(|field| is_opaque(field).unwrap_or(true));
    if let Some(field) = opaque.filter(|_| memory == Memory::None) {
        let message = "a value cannot have an opaque field\nhelp: derive `idom::Element`, and pass a reference";
        return Err(Error::new_spanned(&field.ty, message));
    }
    let of_variants = if let Item::Enum(item) = &item {
        Vec::from_iter(item.variants.iter().flat_map(|it| &it.attrs))
    } else {
        Vec::new()
    };
    let allow = allow_deprecated(
        attrs.iter().chain(of_variants).chain(all_fields().flat_map(|field| &field.attrs)),
    );
    let tag = matches!(item, Item::Enum(_)).then(|| settings.tag.unwrap_or(format_ident!("isize")));
    let (krate, is_value) = (settings.krate, opaque.is_none());
    let derive =
        Derive { name, generics, variants, tag, memory, private: quote!(#krate::__private), krate };
    let (tags, members, value) =
        (derive.tags(), derive.members(), is_value.then(|| derive.value()));
    Ok(generated(quote!(#allow const _: () = { #tags #members #value };)))
}

impl Derive<'_> {
    /// The predicates of an impl that needs each field to be a `family`, or with `None` nothing more.
    fn bounds(&self, family: Option<&str>) -> TokenStream {
        let (krate, private) = (&self.krate, &self.private);
        let own = self.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let elements = self
            .generics
            .type_params()
            .map(|param| &param.ident)
            .filter(|_| self.memory == Memory::Element);
        // Under `for`, a bound that is false is no error, and only makes the impl never apply.
        let may_fail = (family != Some("Flat") || self.memory == Memory::Element)
            .then(|| quote!(for<'__may_fail>));
        let fields = family.into_iter().flat_map(|family| {
            let may_fail = &may_fail;
            self.variants.iter().flat_map(Variant::types).map(move |ty| {
                // rustc blames the bound, so that stands at the field's type.
                let (family, at) = (format_ident!("{family}"), syn::spanned::Spanned::span(ty));
                let bound = quote!(#private::#family).into_iter().map(|mut token| {
                    token.set_span(token.span().located_at(at));
                    token
                });
                quote!(#may_fail #ty: #(#bound)*)
            })
        });
        let is_static = (family == Some("Owned")).then(|| quote!(Self: 'static,));
        quote!(#(#own,)* #(#elements: #krate::Element,)* #(#fields,)* #is_static)
    }

    /// `impl ... Trait for Type where ...`.
    fn header(&self, implemented: &str, family: Option<&str>) -> TokenStream {
        let (params, args, _) = self.generics.split_for_impl();
        let (name, private, implemented, bounds) =
            (self.name, &self.private, format_ident!("{implemented}"), self.bounds(family));
        quote!(impl #params #private::#implemented for #name #args where #bounds)
    }

    /// An enum with the same discriminants and no fields, so that `as` gives them.
    fn tags(&self) -> Option<TokenStream> {
        let tag = self.tag.as_ref().filter(|_| !self.variants.is_empty())?;
        let variants = self.variants.iter().enumerate().map(|(index, variant)| {
            let value = variant
                .discriminant
                .map(|value| without_self(quote!(= #value), &self.name.to_token_stream()));
            let name = format_ident!("V{index}");
            quote!(#name #value)
        });
        Some(quote!(#[repr(#tag)] enum __Tag { #(#variants),* }))
    }

    fn tag_of(&self, index: usize) -> TokenStream {
        let (name, tag) = (format_ident!("V{index}"), &self.tag);
        quote!((__Tag::#name as ::core::primitive::#tag))
    }

    fn sample(&self, variant: &Variant) -> TokenStream {
        let private = &self.private;
        let sample =
            variant.with(variant.types().into_iter().map(|ty| {
                self.as_built("owned_as", quote!(<#ty as #private::Flat>::flat_sample()?))
            }));
        quote!(::core::option::Option::Some(#sample))
    }

    /// Goes between the type that a field of an `Element` is spelt with, and the one that rustc gives it.
    fn as_built(&self, by: &str, field: TokenStream) -> TokenStream {
        let (private, by) = (&self.private, format_ident!("{by}"));
        if self.memory == Memory::Element { quote!(#private::#by(#field)) } else { field }
    }

    fn members(&self) -> TokenStream {
        let (private, family) = (&self.private, self.tag.as_ref().map(|_| "Flat"));
        let names = self.variants.iter().map(|variant| {
            let fields = variant.fields.members().map(|member| match member {
                Member::Named(name) => name.unraw().to_string(),
                Member::Unnamed(index) => index.index.to_string(),
            });
            let name = variant.name.unraw().to_string();
            quote!(#private::Variant { name: #name, fields: &[#(#fields),*] })
        });
        let indices = Vec::from_iter(0..self.variants.len());
        let of_enum = self.tag.is_some().then(|| {
            let (tags, samples) = (indices.iter().map(|&index| self.tag_of(index)), self.variants.iter().map(|it| self.sample(it)));
            quote! {
                fn tag(__variant: usize) -> ::core::option::Option<i128> {
                    match __variant { #(#indices => ::core::option::Option::Some(#tags as i128),)* _ => ::core::option::Option::None }
                }

                fn sample(__variant: usize) -> ::core::option::Option<Self> {
                    match __variant { #(#indices => #samples,)* _ => ::core::option::Option::None }
                }
            }
        });
        let constructors = self
            .variants
            .iter()
            .enumerate()
            .filter(|(_, variant)| matches!(variant.fields, Fields::Unnamed(_)));
        let constructors = constructors.map(|(index, Variant { path, .. })| {
            quote!(if __function == ::core::any::Any::type_id(&#path) { return ::core::option::Option::Some(#index); })
        });
        let is_fieldless = self.variants.iter().all(|variant| variant.fields.is_empty());
        let fieldless = self.tag.as_ref().filter(|_| is_fieldless).map(|tag| {
            let header = self.header("Fieldless", None);
            quote!(#[diagnostic::do_not_recommend] #header { type Tag = ::core::primitive::#tag; })
        });
        let (members, derived) = (self.header("Members", family), self.header("Derived", family));
        quote! {
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            #members {
                type Target = Self;
                const VARIANTS: &'static [#private::Variant] = &[#(#names),*];

                #of_enum

                fn constructed_by(__function: ::core::any::TypeId) -> ::core::option::Option<usize> where Self: 'static {
                    #(#constructors)*
                    ::core::option::Option::None
                }
            }

            #[automatically_derived]
            #derived {}

            #fieldless
        }
    }

    /// The `unsafe impl`s hold because each of their items goes through the same fields in the same
    /// order, and the patterns prove that those are all the fields.
    fn value(&self) -> TokenStream {
        let (krate, private, name) = (&self.krate, &self.private, self.name);
        let all = Vec::from_iter(self.variants.iter().flat_map(Variant::types));
        let reprs = |variant: &Variant| {
            let types = variant.types();
            quote!([#(<#types as #private::Flat>::flat_repr()),*])
        };
        let (tag, members) = match &self.tag {
            Some(tag) => {
                let (tag, variants) =
                    (quote!(::core::primitive::#tag), self.variants.iter().map(reprs));
                (
                    vec![tag.clone()],
                    quote!([<#tag as #private::Flat>::flat_repr(), #(#private::Repr::of(#variants)),*]),
                )
            }
            None => (Vec::new(), reprs(&self.variants[0])),
        };
        let layout = (self.memory == Memory::Element).then(|| {
            quote!(fn flat_layout() -> ::core::option::Option<#krate::Layout> { <Self as #krate::Element>::layout().ok() })
        });
        // Each variant has one statement, which does not name the others. So the tokens grow linearly.
        let (mut tags, mut puts, mut takes) = (Vec::new(), Vec::new(), Vec::new());
        for (index, variant) in self.variants.iter().enumerate() {
            let (names, types, own) = (
                variant.names(),
                variant.types(),
                Vec::from_iter(self.tag.is_some().then(|| self.tag_of(index))),
            );
            let (whole, ignored) =
                (variant.with(&names), variant.with(names.iter().map(|_| quote!(_))));
            tags.push(quote!(#ignored => { #(__sink.plain(#own);)* }));
            let lent = names.iter().map(|name| self.as_built("borrowed_as", quote!(#name)));
            let built =
                variant.with(names.iter().map(|name| self.as_built("owned_as", quote!(#name))));
            puts.extend((!names.is_empty()).then(|| {
                quote!(match __value {
                    #whole => { #(<#types as #private::Flat>::flat_put(#lent, __sink);)* }
                    _ => { #(__sink.absent::<#types>();)* }
                })
            }));
            takes.push(quote!(if true #(&& __tag == #own)* {
                #(let #names = <#types as #private::Owned>::flat_take(__next)?;)*
                __taken = ::core::option::Option::Some(#built);
            } else {
                #(#private::skip::<#types>(__next);)*
            }));
        }
        let sample = match self.tag {
            Some(_) => {
                quote!((0..<Self as #private::Members>::VARIANTS.len()).find_map(<Self as #private::Members>::sample))
            }
            None => self.sample(&self.variants[0]),
        };
        let [flat, owned, not_result] =
            [("Flat", "Flat"), ("Owned", "Owned"), ("NotResult", "Owned")]
                .map(|(it, family)| self.header(it, Some(family)));
        let (params, args, _) = self.generics.split_for_impl();
        let params = Vec::from_iter(params.into_token_stream());
        let params = params.get(1..params.len().saturating_sub(1)).unwrap_or_default();
        let [if_flat, if_owned] = ["Flat", "Owned"].map(|family| self.bounds(Some(family)));
        quote! {
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            unsafe #flat {
                type WordBuffer = #private::AggregateWords;
                const IS_AGGREGATE: bool = true;
                const FLAT_WORDS: usize = 0usize
                    #(.saturating_add(<#tag as #private::Flat>::FLAT_WORDS))*
                    #(.saturating_add(<#all as #private::Flat>::FLAT_WORDS))*;

                fn flat_repr() -> #private::Repr {
                    #private::Repr::Members(#members.into(), <Self as #private::Flat>::flat_layout())
                }

                #layout

                #[inline]
                fn flat_put(__value: &Self, __sink: &mut impl #private::Sink) {
                    #private::has_no_drop::<Self>();
                    match *__value { #(#tags)* }
                    #(#puts)*
                }

                fn flat_sample() -> ::core::option::Option<Self> {
                    #sample
                }
            }

            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            unsafe #owned {
                #[inline]
                fn flat_take(__next: &mut impl ::core::ops::FnMut() -> ::core::primitive::u64) -> ::core::option::Option<Self> {
                    #private::has_no_drop::<Self>();
                    #(let __tag = <#tag as #private::Owned>::flat_take(__next)?;)*
                    let mut __taken = ::core::option::Option::None;
                    #(#takes)*
                    __taken
                }
            }

            #[automatically_derived]
            #not_result {}

            #private::aggregate_type!([#(#params)*] #name #args where [#if_flat] [#if_owned]);
        }
    }
}
