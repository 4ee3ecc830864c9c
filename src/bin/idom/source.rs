//! The file that a subcommand works on.

use crate::failure::Failure;
use idom::{Func, Module};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Enough for the parser to see that a text is past its limit, so that endless input ends.
const MOST_BYTES: u64 = (1 << 31) + 1;

pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source, Failure> {
        let read = |from: &mut dyn Read| io::read_to_string(from.take(MOST_BYTES));
        let (name, text) = if path == "-" {
            ("<stdin>".to_owned(), read(&mut io::stdin()))
        } else {
            (path.display().to_string(), File::open(path).and_then(|mut file| read(&mut file)))
        };
        match text {
            Ok(text) => Ok(Source { name, text }),
            Err(error) => Err(Failure::Other(format!("cannot read `{name}`: {error}"))),
        }
    }

    pub fn parse(&self) -> Result<Module, Failure> {
        Ok(Module::parse(&self.text, &self.name)?)
    }
}

/// The function that `--function` names, by its bare name or else as IR text spells it.
pub fn find(module: &Module, name: &str) -> Result<Func, Failure> {
    if let Some(func) = module.find(name) {
        return Ok(func);
    }
    let spelled = name.starts_with('@').then(|| bare_name(name)).flatten();
    let is_numbered =
        name.rsplit_once('#').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    let message = match spelled.and_then(|bare| module.find(&bare)) {
        Some(func) if !is_numbered => return Ok(func),
        Some(_) => {
            format!("`--function` can choose only the first function of a name, not `{name}`")
        }
        None => format!("the file has no function `{name}`; choose one with `--function`"),
    };
    Err(Failure::Other(message))
}

/// The same for a subcommand that shows the function's body.
pub fn find_defined(module: &Module, name: &str) -> Result<Func, Failure> {
    let func = find(module, name)?;
    let refusal = |_| Failure::Other(format!("`{name}` has no body in the file"));
    module.body(func).map(|_| func).map_err(refusal)
}

/// The name that a spelling such as `@f` or `@"a b"` stands for.
fn bare_name(spelling: &str) -> Option<String> {
    let module = Module::parse(&format!("idom 1\ndeclare {spelling}()"), "").ok()?;
    module.name(module.funcs().next()?).ok()
}
