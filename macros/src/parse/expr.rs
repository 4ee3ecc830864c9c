//! Expressions: literals, names, operators and calls. The rest is handed on.

use super::atoms::{literal, name_or_path};
use super::{Parser, attributes, bare, methods, refuse, vectors, within_limit};
use crate::ast::{Expr, Kind, Logic, Method, Op, Usage};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr as Rust, Result, Token, UnOp};

/// What a binary operator does.
enum Operator {
    Plain(Method),
    Compound(Method),
    Logic(Logic),
}

/// `become` and its operand, which `syn` leaves as tokens.
struct Become(Token![become], Rust);

impl Parse for Become {
    fn parse(input: ParseStream) -> Result<Become> {
        Ok(Become(input.parse()?, input.parse()?))
    }
}

/// The name that a Rust function gets if `callee` imports it.
fn import_name(callee: &Rust) -> String {
    let last = if let Rust::Path(path) = callee { path.path.segments.last() } else { None };
    last.map_or_else(|| "import".to_owned(), |last| last.ident.unraw().to_string())
}

fn operator(op: &BinOp) -> Option<Operator> {
    macro_rules! arithmetic {
        ($($plain:ident $compound:ident $method:expr,)*) => {
            match op {
                $(BinOp::$plain(_) => return Some(Operator::Plain($method)),
                BinOp::$compound(_) => return Some(Operator::Compound($method)),)*
                _ => {}
            }
        };
    }
    arithmetic! {
        Add AddAssign Method::Ops("add"),
        Sub SubAssign Method::Ops("sub"),
        Mul MulAssign Method::Ops("mul"),
        Div DivAssign Method::Ops("div"),
        Rem RemAssign Method::Ops("rem"),
        BitAnd BitAndAssign Method::Ops("and"),
        BitOr BitOrAssign Method::Ops("or"),
        BitXor BitXorAssign Method::Ops("xor"),
        Shl ShlAssign Method::Block("shl"),
        Shr ShrAssign Method::Block("shr"),
    }
    Some(match op {
        BinOp::Eq(_) => Operator::Plain(Method::Ops("eq")),
        BinOp::Ne(_) => Operator::Plain(Method::Ops("ne")),
        BinOp::Lt(_) => Operator::Plain(Method::Ops("lt")),
        BinOp::Le(_) => Operator::Plain(Method::Ops("le")),
        BinOp::Gt(_) => Operator::Plain(Method::Ops("gt")),
        BinOp::Ge(_) => Operator::Plain(Method::Ops("ge")),
        BinOp::And(_) => Operator::Logic(Logic::And),
        BinOp::Or(_) => Operator::Logic(Logic::Or),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn exprs(&mut self, exprs: impl IntoIterator<Item = Rust>) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn operand(&mut self, expr: Rust) -> Result<Expr> {
        self.expr(expr).map(Expr::into_operand)
    }

    pub(super) fn boxed(&mut self, expr: Rust) -> Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    pub(super) fn expr(&mut self, expr: Rust) -> Result<Expr> {
        let mut expr = bare(expr);
        if attributes::take_host(&mut expr)? {
            return self.host_construct(expr);
        }
        match expr {
            Rust::Lit(expr) => literal(&expr.lit, None),
            Rust::Path(path) => Ok(name_or_path(path, Usage::Value)),
            Rust::Const(block) => Ok(Expr::captured(&block, block.const_token.span)),
            Rust::Tuple(tuple) => {
                let span = tuple.paren_token.span.join();
                within_limit(tuple.elems.len(), "members", span)?;
                if tuple.elems.len() == 1 {
                    return refuse(tuple, "tuples of one value", "remove the comma");
                }
                Ok(Expr::new(Kind::Tuple(self.exprs(tuple.elems)?), span))
            }
            Rust::Unary(unary) => self.unary(unary),
            Rust::Binary(binary) => self.binary(binary),
            Rust::Assign(assign) => {
                let kind = Kind::Assign(self.target(*assign.left)?, self.boxed(*assign.right)?);
                Ok(Expr::new(kind, assign.eq_token.span))
            }
            Rust::Cast(cast) => self.cast(cast),
            Rust::Call(call) => self.call(call, true),
            Rust::MethodCall(call) => self.method_call(call),
            Rust::Macro(call) => self.macro_call(call.mac),
            Rust::Field(_) | Rust::Index(_) => self.read(expr),
            Rust::Reference(_) | Rust::RawAddr(_) => self.borrow(expr),
            Rust::Array(_) | Rust::Repeat(_) => {
                refuse(expr, "arrays as values", "give the array a `let` of its own, or borrow it")
            }
            Rust::Closure(_) => {
                refuse(expr, "closures", "make the closure outside the macro, and call it by name")
            }
            Rust::Struct(_) => {
                refuse(expr, "struct values", "take a `&mut` to the struct, and assign its fields")
            }
            Rust::Range(_) => {
                refuse(expr, "ranges as values", "use the range directly in `for` or in `&xs[..]`")
            }
            Rust::Try(expr) => {
                let instead = "to fail while generating, put the `?` inside `host!(...)`";
                refuse(expr.question_token, "`?`", instead)
            }
            Rust::Let(expr) => {
                let instead = "use `match`, or `#[host] if let` to decide while generating";
                refuse(expr, "such `if let` or `while let`", instead)
            }
            Rust::Async(_) | Rust::Await(_) => {
                refuse(expr, "`async`", "await inside `host!(...)`, while generating")
            }
            Rust::Verbatim(tokens) if let Ok(tail) = syn::parse2::<Become>(tokens.clone()) => {
                self.become_(tail)
            }
            other => self.control(other),
        }
    }

    fn unary(&mut self, unary: syn::ExprUnary) -> Result<Expr> {
        match unary.op {
            UnOp::Neg(minus) => match bare(*unary.expr) {
                Rust::Lit(expr) => literal(&expr.lit, Some(&minus)),
                other => Ok(Op::new(Method::Ops("neg"), [self.operand(other)?]).at(minus.span)),
            },
            UnOp::Not(bang) => {
                Ok(Expr::new(Kind::Not(Box::new(self.operand(*unary.expr)?)), bang.span))
            }
            _ => self.read(Rust::Unary(unary)),
        }
    }

    fn binary(&mut self, binary: syn::ExprBinary) -> Result<Expr> {
        let (span, left, right) = (binary.op.span(), *binary.left, *binary.right);
        let kind = match operator(&binary.op) {
            Some(Operator::Plain(method)) => {
                Kind::Op(Op::new(method, [self.operand(left)?, self.operand(right)?]))
            }
            Some(Operator::Compound(method)) => {
                let target = self.single_target(left)?;
                Kind::Update(target, method, Box::new(self.operand(right)?))
            }
            Some(Operator::Logic(logic)) => {
                Kind::Logic(logic, self.boxed(left)?, self.boxed(right)?)
            }
            None => return refuse(binary.op, "such operator", "call a Rust function"),
        };
        Ok(Expr::new(kind, span))
    }

    fn become_(&mut self, Become(keyword, operand): Become) -> Result<Expr> {
        let operand = bare(operand);
        let span = operand.span();
        let call =
            if let Rust::Call(call) = operand { Some(self.call(call, false)?) } else { None };
        let Some(call) = call.filter(|call| matches!(call.kind, Kind::Call { .. })) else {
            let message = "`become` needs a call of a function, as in `become f(x)`\n\
                help: for any other value, write `return`";
            return Err(Error::new(span, message));
        };
        Ok(Expr::new(Kind::Become { call: Box::new(call), knows_results: false }, keyword.span))
    }

    pub(super) fn catch(&mut self, operand: Rust) -> Result<Kind> {
        let operand = bare(operand);
        let span = operand.span();
        if let Rust::Call(call) = operand
            && let call @ Expr { kind: Kind::Call { .. }, .. } = self.call(call, false)?
        {
            return Ok(Kind::Catch(Box::new(call)));
        }
        let message = "`catch!` needs a call of a function, as in `catch!(f(x))`\n\
            help: move the code that may trap into a `fn`";
        Err(Error::new(span, message))
    }

    /// `may_be_emitted` says whether one of the functions that become instructions can be meant.
    fn call(&mut self, call: syn::ExprCall, may_be_emitted: bool) -> Result<Expr> {
        let parens = call.paren_token.span.join();
        within_limit(call.args.len(), "arguments", parens)?;
        let callee = bare(*call.func);
        let name = import_name(&callee);
        if let Rust::Path(syn::ExprPath { path, .. }) = &callee {
            match path.segments.iter().map(|part| &part.ident).collect::<Vec<_>>()[..] {
                [ty, function] if methods::is_built_in(ty, function) => {
                    return self.associated(ty, function, call.args.into_iter().collect());
                }
                [.., last] if ["Some", "Ok", "Err"].iter().any(|name| last == name) => {
                    return refuse(last, "enums", "give a tuple with a `bool`, or a special value");
                }
                _ => {}
            }
        }
        let mut args = Vec::from_iter(call.args);
        let chooser = match &callee {
            Rust::Path(function) if may_be_emitted => vectors::chooser(&function.path, &args),
            _ => None,
        };
        let args = match chooser {
            Some("from_array") => vec![self.lanes(args.remove(0))?],
            Some("fence" | "relaxed_fence") => vec![self.expr(args.remove(0))?.borrowed()],
            _ => self.exprs(args)?,
        };
        let callee = self.boxed(callee)?;
        let span = callee.span;
        Ok(Expr::new(Kind::Call { callee, name, chooser, args, parens }, span))
    }
}
