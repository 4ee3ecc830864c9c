//! The printer: a module as IR text, which `docs/text.md` describes.
//!
//! Parsing what it prints gives a module that prints the same. Time is linear in the output.

mod excerpt;
mod layout;
mod listing;
mod literal;
mod names;

pub(crate) use excerpt::Mark;
pub use listing::{Line, Listing};
pub(crate) use literal::{ORDERINGS, plain_nan};
pub use names::Symbols;
pub(crate) use names::{Ident, Space, block_digits};

use crate::diagram::Diagram;
use crate::error::Error;
use crate::module::{Func, Module};
use crate::program::{FuncKind, Program};
use std::fmt;

/// The version of the format, which the first line of every text states.
pub(crate) const VERSION: u32 = 1;

/// The module as IR text, which [`Module::parse`] reads back.
///
/// The text holds neither the Rust function or address behind an import, nor source locations.
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The writer is the user's code, so the lock must not be held.
        let program = self.read().clone();
        write_program(f, &program)
    }
}

impl Module {
    /// The blocks of `func`, to draw with Graphviz.
    ///
    /// # Errors
    /// If it is an import, is not defined yet, or belongs to another module.
    #[track_caller]
    pub fn diagram<P, R>(&self, func: Func<P, R>) -> Result<Diagram, Error> {
        let (function, program) = (self.body(func)?, self.read());
        let symbols = Symbols::new(&program);
        Ok(Listing::new(&symbols, func.id, &function).diagram(|at| function.idom(at), &[], &[]))
    }
}

fn write_program(f: &mut fmt::Formatter<'_>, program: &Program) -> fmt::Result {
    let symbols = Symbols::new(program);
    writeln!(f, "idom {VERSION}")?;
    if !program.data.is_empty() {
        writeln!(f)?;
    }
    for (id, decl) in program.all_data() {
        let attributes = if decl.mutable { " mut" } else { "" };
        write!(f, "data{attributes} {}: [{}; {}]", symbols.data(id), decl.element, decl.len)?;
        if !decl.bytes.is_empty() {
            f.write_str(" = ")?;
            literal::contents(f, decl)?;
        }
        writeln!(f)?;
    }
    for (data, offset, item) in program.addresses() {
        let target = symbols.item(item);
        writeln!(f, "address {} + {offset} = {target}", symbols.data(data))?;
    }
    let mut follows_short_item = false;
    for (id, decl) in program.funcs() {
        let is_short = !matches!(decl.kind, FuncKind::Defined(_));
        if !(is_short && follows_short_item) {
            writeln!(f)?;
        }
        follows_short_item = is_short;
        let (name, signature, marks) = (symbols.func(id), &decl.signature, decl.marks);
        match &decl.kind {
            FuncKind::Defined(function) => write!(f, "{}", Listing::new(&symbols, id, function)),
            FuncKind::Declared | FuncKind::Compiled => {
                writeln!(f, "declare{marks} {name}{signature}")
            }
            FuncKind::Rust { is_unsafe: false, .. } => {
                writeln!(f, "import{marks} {name}{signature}")
            }
            FuncKind::Rust { .. } => writeln!(f, "import unsafe{marks} {name}{signature}"),
            FuncKind::C { signature, .. } => {
                writeln!(f, "import c{marks} {name}{}", literal::c_signature(signature))
            }
            FuncKind::Export { signature, target } => {
                let (signature, target) = (literal::c_signature(signature), symbols.func(*target));
                writeln!(f, "export{marks} {name}{signature} = {target}")
            }
            FuncKind::Replaceable { target } => {
                writeln!(f, "replaceable{marks} {name}{signature} = {}", symbols.func(*target))
            }
        }?;
    }
    Ok(())
}
