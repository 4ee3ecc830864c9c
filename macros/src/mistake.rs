//! A mistake in the source, and the tokens that have rustc report it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Mistake>;

/// `1 argument` or `2 arguments`.
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub enum Mistake {
    Plain(syn::Error),
    /// A use that its definition does not dominate.
    NotDominated {
        name: Ident,
        definition: Span,
        label: String,
        notes: [String; 2],
    },
}

impl From<syn::Error> for Mistake {
    fn from(error: syn::Error) -> Mistake {
        Mistake::Plain(error)
    }
}

impl Mistake {
    pub fn at(span: Span, message: impl Display) -> Mistake {
        syn::Error::new(span, message).into()
    }

    /// An expression that fails to compile, with one error.
    pub fn report(self) -> TokenStream {
        let (name, definition, label, [path, help]) = match self {
            Mistake::Plain(error) => return error.to_compile_error(),
            Mistake::NotDominated { name, definition, label, notes } => {
                (name, definition, label, notes)
            }
        };
        // On stable Rust a macro's own error has one span. One about a trait bound has two: the
        // argument that fails it, and the bound.
        let message = format!("`{name}` is used where it may not have been computed");
        let bound = quote_spanned!(definition=> impl Dominated);
        let argument = quote_spanned!(name.span()=> ());
        let [function, callee] =
            [definition, name.span()].map(|at| Ident::new("its_definition", at));
        quote!({
            #[diagnostic::on_unimplemented(message = #message, label = #label, note = #path, note = #help)]
            trait Dominated {}
            #[diagnostic::do_not_recommend]
            impl Dominated for bool {}
            fn #function<T>(_: #bound) -> T {
                loop {}
            }
            #callee(#argument)
        })
    }
}
