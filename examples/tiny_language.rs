//! A small typed language with functions, loops and `break`. docs/tutorial.md explains it.
//!
//! Its programs arrive at run time, and so do their types. So its values are `Dyn`. It checks
//! operands itself, to name the program's line, and leaves every other type to the seal.
//!
//! `cargo run --release --example tiny_language -- program.tiny`
//!
//! With `--features object` and a second path, it builds a stand-alone executable there.

use idom::{Block, Const, Dyn, Func, Label, Location, Module, Signature, Ty, Value, Var, emit};
use std::collections::HashMap;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The reader and the generator recurse on parentheses, so their depth has a limit.
const MAX_DEPTH: usize = 100;

const DEMO: &str = "
(fn main () float (/ (float (count-primes 10000)) 10000.0))

(fn count-primes ((below int)) int
  (let count 0)
  (let n 2)
  (loop
    (if (< n below) 0 (break count))
    (set count (+ count (if (prime? n) 1 0)))
    (set n (+ n 1))))

(fn prime? ((n int)) bool
  (let divisor 2)
  (loop
    (if (< n (* divisor divisor)) (break true) 0)
    (if (= (% n divisor) 0) (break false) 0)
    (set divisor (+ divisor 1))))
";

/// A word, or a list in parentheses, whose `word` is empty.
struct Form<'a> {
    word: &'a str,
    items: Vec<Form<'a>>,
    at: Location,
}

impl Form<'_> {
    fn fail<T>(&self, message: &str) -> Result<T> {
        Err(format!("{}: {message}", self.at).into())
    }

    fn ty(&self) -> Result<Ty> {
        match self.word {
            "int" => Ok(Ty::I64),
            "float" => Ok(Ty::F64),
            "bool" => Ok(Ty::Bool),
            _ => self.fail("expected `int`, `float` or `bool`"),
        }
    }
}

fn read<'a>(file: &str, source: &'a str) -> Result<Vec<Form<'a>>> {
    let (mut forms, mut open) = (Vec::new(), Vec::new());
    for (line, text) in (1..).zip(source.trim_start_matches('\u{feff}').lines()) {
        let (mut rest, mut column) = (text, 1);
        while let Some(first) = rest.chars().next() {
            let ends_word = |c: char| c.is_whitespace() || c == '(' || c == ')';
            let word = &rest[..rest.find(ends_word).unwrap_or(rest.len())];
            let form = Form { word, items: Vec::new(), at: Location::new(file, line, column) };
            match first {
                '(' if open.len() == MAX_DEPTH => return form.fail("lists nest too deeply"),
                '(' => open.push((form, std::mem::take(&mut forms))),
                ')' => {
                    let Some((list, outer)) = open.pop() else { return form.fail("a stray `)`") };
                    let items = std::mem::replace(&mut forms, outer);
                    forms.push(Form { items, ..list });
                }
                _ if !word.is_empty() => forms.push(form),
                _ => {}
            }
            rest = &rest[word.len().max(first.len_utf8())..];
            column += word.chars().count().max(1) as u32;
        }
    }
    open.pop().map_or(Ok(forms), |(list, _)| list.fail("this list is never closed"))
}

/// What an expression can name. An inner scope is a copy with a shorter `'s`, so rustc proves that
/// no variable or label is used outside its loop or arm.
#[derive(Clone)]
struct Scope<'a, 'f, 's> {
    functions: &'a HashMap<&'a str, Func>,
    variables: HashMap<&'a str, Var<'f, 's>>,
    exit: Option<Label<'f, 's, Dyn>>,
}

impl<'a, 'f> Scope<'a, 'f, '_> {
    /// Emits each form, and gives the value of the last. A `let` lasts to the end.
    fn sequence<'s>(&self, b: &mut Block<'f, 's>, forms: &[Form<'a>]) -> Result<Value<'f, 's>> {
        let (mut scope, mut last) = (self.clone(), b.int(Ty::I64, 0));
        for form in forms {
            match &form.items[..] {
                [Form { word: "let", .. }, name, init] => {
                    last = scope.expr(b, init)?;
                    scope.variables.insert(name.word, b.name_var(b.var(last), name.word));
                }
                _ => last = scope.expr(b, form)?,
            }
        }
        Ok(last)
    }

    fn variable(&self, name: &Form) -> Result<Var<'f, '_>> {
        let unknown = || name.fail(&format!("there is no variable `{}`", name.word));
        self.variables.get(name.word).copied().map_or_else(unknown, Ok)
    }

    fn word<'s>(&self, b: &Block<'f, 's>, form: &Form) -> Result<Value<'f, 's>> {
        let constant = (form.word.parse::<i64>().ok().map(Const::from))
            .or(form.word.parse::<f64>().ok().filter(|_| form.word.contains('.')).map(Const::from))
            .or(form.word.parse::<bool>().ok().map(Const::from));
        Ok(match constant {
            Some(constant) => b.constant(constant),
            None => b.value(self.variable(form)?),
        })
    }

    fn expr<'s>(&self, b: &mut Block<'f, 's>, form: &Form<'a>) -> Result<Value<'f, 's>> {
        b.set_location(form.at.clone());
        let Some((head, rest)) = form.items.split_first() else { return self.word(b, form) };
        match (head.word, rest) {
            ("do", body) => self.sequence(b, body),
            ("if", [test, yes, no]) => Ok(emit!(b, {
                if host!(|b| self.expr(b, test)?.typed().or(test.fail("expected a `bool`"))?) {
                    host!(|b| self.expr(b, yes)?)
                } else {
                    host!(|b| self.expr(b, no)?)
                }
            })),
            ("loop", body) => {
                let (mut guard, again, exit) = b.loop_::<(), Dyn>(());
                let (mut trip, ()) = guard.body();
                Scope { exit: Some(exit), ..self.clone() }.sequence(&mut trip, body)?;
                trip.jump(again, ());
                Ok(guard.end())
            }
            ("break", [value]) => {
                let Some(exit) = self.exit else { return form.fail("`break` outside a loop") };
                emit!(b, goto!(exit, host!(|b| self.expr(b, value)?)));
                Ok(b.never())
            }
            ("set", [name, value]) => {
                let value = self.expr(b, value)?;
                b.set(self.variable(name)?, value);
                Ok(value)
            }
            (word @ ("if" | "break" | "set" | "let"), _) => {
                form.fail(&format!("this `{word}` is malformed or out of place"))
            }
            _ => {
                let args = rest.iter().map(|arg| self.expr(b, arg)).collect::<Result<Vec<_>>>()?;
                b.set_location(form.at.clone());
                self.apply(b, head, &args)
            }
        }
    }

    fn apply<'s>(
        &self,
        b: &mut Block<'f, 's>,
        name: &Form,
        args: &[Value<'f, 's>],
    ) -> Result<Value<'f, 's>> {
        Ok(match (name.word, args) {
            // An operand that breaks gives no value, and this is never reached.
            _ if args.iter().any(|arg| arg.ty() == Ty::Never) => b.never(),
            (word, &[x, y]) if x.ty() != y.ty() && !self.functions.contains_key(word) => {
                return name.fail(&format!("`{word}` is given `{}` and `{}`", x.ty(), y.ty()));
            }
            ("+", &[x, y]) => emit!(b, x + y),
            ("-", &[x, y]) => emit!(b, x - y),
            ("*", &[x, y]) => emit!(b, x * y),
            ("/", &[x, y]) => emit!(b, x / y),
            ("%", &[x, y]) => emit!(b, x % y),
            ("<", &[x, y]) => emit!(b, x < y).into_dyn(),
            ("=", &[x, y]) => emit!(b, x == y).into_dyn(),
            ("int", &[x]) => emit!(b, x as i64).into_dyn(),
            ("float", &[x]) => emit!(b, x as f64).into_dyn(),
            (word, _) => match self.functions.get(word) {
                Some(&callee) => b.call(callee, args)[0],
                None => return name.fail(&format!("no `{word}` takes {} arguments", args.len())),
            },
        })
    }
}

/// The program's module, and its `main`.
fn generate(file: &str, source: &str) -> Result<(Module, Func)> {
    let (forms, module) = (read(file, source)?, Module::new());
    let (mut functions, mut bodies) = (HashMap::new(), Vec::new());
    for form in &forms {
        let [Form { word: "fn", .. }, name, params, result, body @ ..] = &form.items[..] else {
            return form.fail("expected `(fn name ((parameter type) ...) type body ...)`");
        };
        let param = |param: &'_ Form<'_>| match &param.items[..] {
            [_, ty] => ty.ty(),
            _ => param.fail("expected `(parameter type)`"),
        };
        if !params.word.is_empty() {
            return params.fail("expected a list of parameters");
        }
        let types = params.items.iter().map(param).collect::<Result<Vec<_>>>()?;
        let func = module.declare_dyn(name.word, Signature::new(&types, &[result.ty()?]));
        if functions.insert(name.word, func).is_some() {
            return name.fail("another function has this name");
        }
        bodies.push((func, &params.items, body));
    }
    for (func, params, body) in bodies {
        module.try_define(func, |mut b, args, ret| -> Result<()> {
            let variables =
                params.iter().zip(args).map(|(param, arg)| (param.items[0].word, b.var(arg)));
            let scope = Scope { functions: &functions, variables: variables.collect(), exit: None };
            let result = scope.sequence(&mut b, body)?;
            b.jump(ret, [result]);
            Ok(())
        })?;
    }
    let main = *functions.get("main").ok_or("there is no `main`")?;
    Ok((module, main))
}

/// Compiles the program, and calls its `main`.
fn run(file: &str, source: &str) -> Result<Const> {
    let (module, main) = generate(file, source)?;
    Ok(idom::compile(&module)?.get(main)?.call(Vec::<Const>::new())?[0])
}

/// Builds an executable that prints what the program's `main` gives. `cc` links it.
#[cfg(feature = "object")]
fn build(file: &str, source: &str, executable: &str) -> Result<()> {
    use idom::{CSignature, CType::Scalar};
    let (module, main) = generate(file, source)?;
    let ty = module.signature(main)?.results()[0];
    let format = match ty {
        Ty::I64 => c"%ld\n",
        Ty::F64 => c"%.15g\n",
        _ => c"%d\n",
    };
    let format = module.data("format", format.to_bytes_with_nul())?;
    let signature = CSignature::variadic(&[Scalar(Ty::Ptr)], &[Scalar(ty)], None);
    let printf = module.import_c("printf", signature);
    let start = module.declare::<(), i32>("start");
    module.define(start, |b, (), ret| {
        let result = b.call(main, Vec::<Value>::new())[0];
        b.call(printf, [b.data_address(format).into_dyn(), result]);
        b.jump(ret, 0)
    })?;
    module.export_c("main", CSignature::new(&[], Some(Scalar(Ty::I32))), start)?;
    let object = format!("{executable}.o");
    std::fs::write(&object, idom::Compiler::new().object(&module)?)?;
    let status = std::process::Command::new("cc").args([&object, "-o", executable]).status()?;
    if status.success() { Ok(()) } else { Err("`cc` could not link the program".into()) }
}

fn command() -> Result<()> {
    let args = std::env::args_os().skip(1).map(|arg| arg.into_string().ok());
    let args: Vec<String> = args.collect::<Option<_>>().ok_or("an argument is not UTF-8")?;
    let source = |file| std::fs::read_to_string(file).map_err(|error| format!("{file}: {error}"));
    match &args[..] {
        [] => println!("{}", run("demo", DEMO)?),
        [file] => println!("{}", run(file, &source(file)?)?),
        #[cfg(feature = "object")]
        [file, executable] => build(file, &source(file)?, executable)?,
        _ => return Err("give a program, and with the feature `object` an executable".into()),
    }
    Ok(())
}

fn main() {
    if let Err(error) = command() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

#[test]
fn programs_run_and_their_mistakes_have_a_place() -> Result<()> {
    assert_eq!(run("demo", DEMO)?, Const::from(0.1229));
    let factorial = "(fn f ((n int)) int (if (< n 2) 1 (* n (f (- n 1))))) (fn main () int (f 10))";
    assert_eq!(run("t", factorial)?, Const::from(3_628_800i64));
    let early = "(fn main () int (loop (+ 1 (break 2))))";
    assert_eq!(run("t", early)?, Const::from(2i64));
    let error = |body| run("t", &format!("(fn main () int\n{body})")).unwrap_err().to_string();
    for mistake in ["(+ 1 2.0)", "(/ 1 0)", "(break 1)", "x", "(f 1)", "1) ( ("] {
        assert!(error(mistake).contains("t:2:"), "{}", error(mistake));
    }
    assert_eq!(error("(if 1 2 3)"), "t:2:5: expected a `bool`");
    assert_eq!(error("(if true 1)"), "t:2:1: this `if` is malformed or out of place");
    assert_eq!(error("1) (fn f x int 1"), "t:2:10: expected a list of parameters");
    Ok(())
}

#[test]
#[cfg(all(feature = "object", target_os = "linux"))]
fn a_program_becomes_an_executable() -> Result<()> {
    let executable = std::env::current_exe()?.with_file_name("tiny-demo");
    build("demo", DEMO, &executable.to_string_lossy())?;
    let output = std::process::Command::new(executable).output()?;
    assert_eq!((output.status.code(), &*output.stdout), (Some(0), &b"0.1229\n"[..]));
    Ok(())
}
