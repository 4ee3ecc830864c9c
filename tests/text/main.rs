//! IR text: the printer, the parser and the frozen format.

mod errors;
mod round_trip;
mod version_one;

use idom::Module;

/// Prints `module`, checks that parsing that prints the same, and gives the parsed module.
#[track_caller]
fn reparsed(module: &Module) -> Module {
    let text = module.to_string();
    let parsed = Module::parse(&text, "printed.idom").unwrap_or_else(|e| panic!("{e}\n{text}"));
    assert_eq!(parsed.to_string(), text);
    parsed
}
