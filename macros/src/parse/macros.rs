//! The macros inside the language. They are known by name, and none is expanded.

use super::{Parser, bare, refuse, within_limit};
use crate::ast::{Arm, Goto, Host, HostArm, Jump, Kind, Node, Op, Operator, PatternKind};
use crate::hygiene::Name;
use crate::mistake::count_of;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr as Rust, Lifetime, Macro, Result, Token};

const PANICS: [&str; 4] = ["panic", "unreachable", "todo", "unimplemented"];

/// The Rust inside a `host!`, and whether it plainly never gives a value.
pub(super) fn host(call: &Macro) -> Result<(Host, bool)> {
    let usage = "write `host!(expression)`, or `host!(|b| expression)` to name the open block";
    let Ok([code]) = <[_; 1]>::try_from(arguments(call)?) else {
        return Err(Error::new_spanned(call, usage));
    };
    let (block, code) = match code {
        Rust::Closure(closure) if closure.inputs.len() == 1 => {
            (Some(closure.inputs[0].to_token_stream()), *closure.body)
        }
        Rust::Closure(closure) => return Err(Error::new_spanned(closure, usage)),
        other => (None, other),
    };
    let exits = match &code {
        Rust::Macro(inner) => PANICS.iter().any(|name| inner.mac.path.is_ident(name)),
        other => matches!(other, Rust::Return(_)),
    };
    Ok((Host { block, code: code.into_token_stream() }, exits))
}

fn expressions(input: ParseStream) -> Result<Vec<Rust>> {
    Ok(input.parse_terminated(Rust::parse, Token![,])?.into_iter().collect())
}

fn arguments(call: &Macro) -> Result<Vec<Rust>> {
    call.parse_body_with(expressions)
}

/// The argument at `place`, if it is a string literal. Nothing is formatted, so one that has
/// placeholders stays as it was written.
fn message(call: &Macro, place: usize) -> Option<String> {
    let Rust::Lit(syn::ExprLit { lit: syn::Lit::Str(literal), .. }) =
        bare(arguments(call).ok()?.into_iter().nth(place)?)
    else {
        return None;
    };
    let text = literal.value();
    let is_plain = !text.replace("{{", "").contains('{');
    Some(if is_plain { text.replace("{{", "{").replace("}}", "}") } else { text })
}

/// The first `N` arguments.
fn leading<const N: usize>(call: &Macro, name: &Ident) -> Result<[Rust; N]> {
    counted(arguments(call)?.into_iter().take(N).collect(), call, name)
}

fn exactly<const N: usize>(call: &Macro, name: &Ident) -> Result<[Rust; N]> {
    counted(arguments(call)?, call, name)
}

fn counted<const N: usize>(args: Vec<Rust>, call: &Macro, name: &Ident) -> Result<[Rust; N]> {
    let wanted = count_of(N, "argument");
    args.try_into().map_err(|_| Error::new_spanned(call, format!("`{name}!` needs {wanted}")))
}

impl<'a> Parser<'a> {
    pub(super) fn host(&mut self, call: &Macro) -> Result<(Host, bool)> {
        host(call).inspect(|(host, _)| _ = self.rust(&host.code))
    }

    /// `assert!`, `assert_eq!` or `assert_ne!`, by the end of its name.
    fn assertion(&mut self, call: &Macro, name: &Ident, ending: &str) -> Result<Kind<'a>> {
        let (condition, place) = match ending {
            "" => {
                let [condition] = leading(call, name)?;
                (self.expr(condition)?, 1)
            }
            _ => {
                let [left, right] = leading(call, name)?.map(|side| self.operand(side));
                let operator = Operator::Comparison(if ending == "_eq" { "eq" } else { "ne" });
                (self.node(Kind::Binary(operator, left?, right?), name.span()), 2)
            }
        };
        Ok(Kind::Op(match message(call, place) {
            Some(text) => Op { rest: quote!(#text), ..Op::new("assert_with_message", [condition]) },
            None => Op::new("assert", [condition]),
        }))
    }

    pub(super) fn macro_call(&mut self, call: Macro) -> Result<Node<'a>> {
        let Some(name) = call.path.segments.last().map(|last| &last.ident) else {
            return Err(Error::new_spanned(call, "expected the name of a macro"));
        };
        let (span, krate) = (name.span(), self.krate.clone());
        let kind = match name.to_string().as_str() {
            "host" => match self.host(&call)? {
                (host, true) => Kind::HostExit(host),
                (host, false) => Kind::Host(host),
            },
            "cfg" | "line" | "column" => return Ok(self.captured(&call, span)),
            "goto" => self.goto(&call, span)?,
            "matches" => self.matches(&call, span)?,
            "simd_swizzle" => self.swizzle(arguments(&call)?, span)?,
            "panic" => Kind::Trap(quote!(#krate::TrapKind::Assertion), message(&call, 0)),
            other if PANICS.contains(&other) => {
                Kind::Trap(quote!(#krate::TrapKind::Unreachable), message(&call, 0))
            }
            "trap" => Kind::Trap(self.rust(&leading::<1>(&call, name)?[0]), message(&call, 1)),
            "catch" => {
                let [operand] = exactly(&call, name)?;
                self.catch(operand)?
            }
            "trap_with" => {
                let [kind, payload] = exactly(&call, name)?;
                let op =
                    Op { rest: self.rust(kind), ..Op::new("trap_with", [self.expr(payload)?]) };
                Kind::Throw(self.op(op, span))
            }
            "rethrow" => {
                let operands = self.exprs(exactly::<2>(&call, name)?)?;
                Kind::Throw(self.op(Op::new("rethrow", operands), span))
            }
            all @ ("assert" | "assert_eq" | "assert_ne") => {
                self.assertion(&call, name, &all["assert".len()..])?
            }
            // As in a release build, it is type-checked and not run.
            all @ ("debug_assert" | "debug_assert_eq" | "debug_assert_ne") => {
                let assertion = self.assertion(&call, name, &all["debug_assert".len()..])?;
                let arm = |head, body| HostArm { head, names: Vec::new(), body };
                Kind::HostIf(vec![
                    arm(quote!(if false), self.node(assertion, span)),
                    arm(quote!(else), self.unit(span)),
                ])
            }
            other => {
                let instead = match other {
                    "print" | "println" | "eprint" | "eprintln" | "dbg" => {
                        "call a Rust function that prints; to print while generating, use `host!(...)`"
                    }
                    "vec" => "use a local array, or take a slice from the caller",
                    "emit" => "write the code directly, or use `host!(|b| emit!(b, ...))`",
                    _ => "to run it while generating, put it inside `host!(...)`",
                };
                return refuse(&call.path, &format!("`{other}!`"), instead);
            }
        };
        Ok(self.node(kind, span))
    }

    fn goto(&mut self, call: &Macro, span: Span) -> Result<Kind<'a>> {
        let (label, args) = call.parse_body_with(|input: ParseStream| {
            let label = input.parse::<Option<Lifetime>>()?;
            if label.is_some() && !input.is_empty() && input.parse::<Token![,]>().is_err() {
                return Err(input.error("the arguments follow a comma, as in `goto!('name, x, y)`"));
            }
            Ok((label, expressions(input)?))
        })?;
        within_limit(
            args.len() - usize::from(label.is_none() && !args.is_empty()),
            "arguments",
            span,
        )?;
        if let Some(label) = label {
            self.gotos.push(Goto { label: Name::of(&label.ident), has_namesake: false });
            return Ok(Kind::Goto(Jump::new(Some(label)), self.exprs(args)?));
        }
        let mut args = args.into_iter();
        let label: TokenStream = match args.next().map(bare) {
            Some(Rust::Macro(inner)) if inner.mac.path.is_ident("host") => host(&inner.mac)?.0.code,
            Some(label) => label.into_token_stream(),
            None => return Err(Error::new(span, "`goto!` needs a label, as in `goto!('name)`")),
        };
        let (label, args) = (self.rust(label), self.exprs(args)?);
        Ok(Kind::GotoHost(
            label,
            if let [only] = args[..] { only } else { self.node(Kind::Tuple(args), span) },
        ))
    }

    fn matches(&mut self, call: &Macro, span: Span) -> Result<Kind<'a>> {
        let (scrutinee, pattern, guard) = call.parse_body_with(|input: ParseStream| {
            let (scrutinee, _) = (input.parse()?, input.parse::<Token![,]>()?);
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok((scrutinee, pattern, guard))
        })?;
        let (scrutinee, pattern) = (self.expr(scrutinee)?, self.refutable(pattern)?);
        let guard = guard.map(|guard| self.condition(guard)).transpose()?;
        let mut arms = vec![Arm { pattern, guard, body: self.captured(true, span) }];
        if !arms[0].catches_all() {
            let pattern = self.tree.pattern(PatternKind::Wild, span);
            arms.push(Arm { pattern, guard: None, body: self.captured(false, span) });
        }
        Ok(self.matching(scrutinee, arms))
    }
}
