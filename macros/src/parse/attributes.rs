//! Attributes. The language has `#[host]`, `#[block]` and `#[root]`, and refuses most others.

use syn::{Attribute, Error, Expr as Rust, Result};

pub(super) const MISPLACED_ROOT: &str = "`#[root]` goes on `let mut name = value;`";

fn attributes(expr: &mut Rust) -> Option<&mut Vec<Attribute>> {
    macro_rules! of {
        ($($variant:ident)*) => {
            match expr {
                $(Rust::$variant(expr) => Some(&mut expr.attrs),)*
                _ => None,
            }
        };
    }
    of!(Array Assign Binary Block Break Call Cast Const Continue Field ForLoop Group If Index Lit
        Closure Let Loop Macro Match MethodCall Paren Path Range RawAddr Reference Repeat Return Struct Try Tuple
        Unary Unsafe While)
}

pub(super) fn take(attrs: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    attrs.iter().position(|attr| attr.path().is_ident(name)).map(|at| attrs.remove(at))
}

/// Refuses attributes, but for those that change no meaning.
pub(super) fn no_attributes(attrs: &mut Vec<Attribute>) -> Result<()> {
    for attr in attrs.drain(..) {
        let name = attr.path().segments.first().map(|part| part.ident.to_string());
        let message = match name.as_deref().unwrap_or_default() {
            "doc" | "allow" | "expect" | "inline" | "must_use" | "rustfmt" => continue,
            "host" => {
                "`#[host]` goes on `for`, `if`, `match` or `let`\n\
                 help: to run other Rust while generating, write `host!(...)`"
            }
            "block" => {
                "`#[block]` goes on a statement with a label, as in `#[block] 'name: { ... }`"
            }
            "root" => MISPLACED_ROOT,
            "cfg" => "generated code has no `#[cfg]`\nhelp: write `#[host] if cfg!(...)`",
            _ => "the only attributes of generated code are `#[host]`, `#[block]` and `#[root]`",
        };
        return Err(Error::new_spanned(attr, message));
    }
    Ok(())
}

pub(super) fn no_attributes_on(expr: &mut Rust) -> Result<()> {
    attributes(expr).map_or(Ok(()), no_attributes)
}

/// Removes the attributes of `expr`, and says whether it is to run while generating.
pub(super) fn take_host(expr: &mut Rust) -> Result<bool> {
    let may_be_host = matches!(expr, Rust::If(_) | Rust::Match(_) | Rust::ForLoop(_));
    let is_host = may_be_host && attributes(expr).and_then(|attrs| take(attrs, "host")).is_some();
    no_attributes_on(expr).map(|()| is_host)
}
