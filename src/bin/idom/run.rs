//! `idom run`.

use crate::failure::Failure;
use crate::source::{Source, find};
use idom::{Arg, Const, Interpreter, Module, Trap, Ty};
use std::fmt::Display;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Options {
    /// The arguments: constants such as `-5`, `1.5` and `true`, and slices and vectors such as `1,2,3`
    #[arg(allow_negative_numbers = true)]
    args: Vec<String>,
    /// The function to call
    #[arg(short, long, value_name = "NAME", default_value = "main")]
    function: String,
    /// Use the reference interpreter, not native code
    #[arg(short, long)]
    interpret: bool,
    /// Trap after the interpreter has run this many instructions
    #[arg(long, value_name = "N", requires = "interpret")]
    step_limit: Option<u64>,
    /// The fuel that `charge` instructions may take
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// Allow raw pointers and calls to C, with which the file can do anything that you can
    #[arg(long = "unsafe")]
    is_trusted: bool,
}

pub fn run(options: &Options, source: &Source, out: &mut dyn Write) -> Result<(), Failure> {
    let module = source.parse()?;
    let func = find(&module, &options.function)?;
    let signature = module.signature(func)?;
    if options.args.len() != signature.params().len() {
        let (name, given) = (&options.function, options.args.len());
        let wanted = signature.params().len();
        let message =
            format!("the number of arguments of `{name}{signature}` is {wanted}, not {given}");
        return Err(Failure::Other(message));
    }
    let args = signature.params().iter().zip(&options.args).map(|(&ty, text)| argument(ty, text));
    let args = args.collect::<Result<Vec<_>, _>>()?;
    bind_print(&module)?;
    let code = match options.step_limit {
        Some(steps) => Interpreter::new().step_limit(steps).interpret(&module)?,
        None if options.interpret => idom::interpret(&module)?,
        None => idom::compile(&module)?,
    };
    let function = match options.is_trusted {
        // SAFETY: the user vouches for the file, as for any program that they run.
        true => unsafe { code.get_unchecked(func) },
        false => code.get(func),
    };
    let results = function?.call_with_fuel(&mut options.fuel.unwrap_or(u64::MAX), args)?;
    let mut results = results.iter().map(Const::to_string);
    for ty in signature.results() {
        let lanes: Vec<_> = results.by_ref().take(ty.lanes().unwrap_or(1)).collect();
        match ty.is_vector() {
            true => writeln!(out, "[{}]", lanes.join(", "))?,
            false => writeln!(out, "{}", lanes.concat())?,
        }
    }
    Ok(())
}

fn argument(ty: Ty, text: &str) -> Result<Arg<'static>, Failure> {
    let parse = |ty, text: &str| {
        Const::parse(ty, text).map_err(|error| {
            Failure::Other(format!("`{text}` is not a valid `{ty}`: {}", error.message()))
        })
    };
    if ty.is_scalar() {
        return Ok(parse(ty, text)?.into());
    }
    let items = |ty| {
        let list = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let items = list.unwrap_or(text).split_terminator(',');
        items.map(|item| parse(ty, item)).collect::<Result<Vec<_>, _>>()
    };
    if let Some(wanted) = ty.lanes() {
        let lanes = items(ty.lane())?;
        if lanes.len() != wanted {
            let given = lanes.len();
            return Err(Failure::Other(format!(
                "`{ty}` takes {wanted} values, and `{text}` has {given}"
            )));
        }
        return Ok(Arg::vector(&lanes)?);
    }
    let refusal = || Failure::Other(format!("the command line cannot give a `{ty}`"));
    let element = ty.pointee().and_then(|layout| layout.as_scalar()).filter(|_| ty.is_slice());
    let element = element.ok_or_else(refusal)?;
    let items = items(element)?.into_iter().map(Const::to_bits);
    // The one call is the last thing that the process does, so the slice is never freed.
    macro_rules! slice {
        ($from_bits:expr) => {{
            let slice = items.map($from_bits).collect::<Vec<_>>().leak();
            if ty.is_mutable() { slice.into() } else { (&*slice).into() }
        }};
    }
    Ok(match element {
        Ty::Bool => slice!(|bits| bits != 0),
        Ty::I8 => slice!(|bits| bits as u8),
        Ty::I16 => slice!(|bits| bits as u16),
        Ty::I32 => slice!(|bits| bits as u32),
        Ty::I64 => slice!(|bits| bits as u64),
        Ty::I128 => slice!(|bits| bits),
        Ty::F32 => slice!(|bits| f32::from_bits(bits as u32)),
        Ty::F64 => slice!(|bits| f64::from_bits(bits as u64)),
        _ => return Err(refusal()),
    })
}

/// Binds each import called `print` whose signature is one of ours. Any other stays unbound, which
/// is an error only if it is used.
fn bind_print(module: &Module) -> Result<(), Failure> {
    fn line(value: impl Display) -> Result<(), Trap> {
        writeln!(io::stdout(), "{value}").map_err(Trap::host)
    }
    for func in module.funcs() {
        if module.name(func)? == "print" {
            let bytes = |bytes: &[u8]| io::stdout().write_all(bytes).map_err(Trap::host);
            let _ = (module.bind(func, bytes))
                .or_else(|_| module.bind(func, |x: bool| line(x)))
                .or_else(|_| module.bind(func, |x: i64| line(x)))
                .or_else(|_| module.bind(func, |x: f64| line(Const::F64(x))));
        }
    }
    Ok(())
}
