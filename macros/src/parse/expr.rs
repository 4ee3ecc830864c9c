//! Expressions: literals, names, operators and aggregates. The rest is handed on.

use super::calls::default_of;
use super::{Parser, attributes, bare, refuse, within_limit};
use crate::ast::{Kind, Logic, Mode, Node, Op, Operator};
use std::cell::Cell;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr as Rust, Result, Token, UnOp};

/// Each stage recurses on an expression, and runs on rustc's stack.
const MOST_NESTED: usize = 600;

/// What a binary operator does.
enum Meaning {
    Plain(Operator),
    Compound(Operator),
    Logic(Logic),
}

/// `become` and its operand, which `syn` leaves as tokens.
struct Become(Token![become], Rust);

impl Parse for Become {
    fn parse(input: ParseStream) -> Result<Become> {
        Ok(Become(input.parse()?, input.parse()?))
    }
}

fn meaning(op: &BinOp) -> Option<Meaning> {
    macro_rules! operators {
        ($($plain:ident $compound:ident $name:literal),*; $($comparison:ident $test:literal),*) => {
            match op {
                $(BinOp::$plain(_) => Meaning::Plain(Operator::Arithmetic($name)),
                BinOp::$compound(_) => Meaning::Compound(Operator::Arithmetic($name)),)*
                $(BinOp::$comparison(_) => Meaning::Plain(Operator::Comparison($test)),)*
                BinOp::And(_) => Meaning::Logic(Logic::And),
                BinOp::Or(_) => Meaning::Logic(Logic::Or),
                _ => return None,
            }
        };
    }
    Some(operators! {
        Add AddAssign "add", Sub SubAssign "sub", Mul MulAssign "mul", Div DivAssign "div",
        Rem RemAssign "rem", BitAnd BitAndAssign "and", BitOr BitOrAssign "or",
        BitXor BitXorAssign "xor", Shl ShlAssign "shl", Shr ShrAssign "shr";
        Eq "eq", Ne "ne", Lt "lt", Le "le", Gt "gt", Ge "ge"
    })
}

impl<'a> Parser<'a> {
    pub(super) fn exprs(&mut self, exprs: impl IntoIterator<Item = Rust>) -> Result<Vec<Node<'a>>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn operand(&mut self, expr: Rust) -> Result<Node<'a>> {
        self.expr(expr).map(|operand| self.taken_as(Mode::Operand, operand))
    }

    fn owned(&mut self, expr: Rust) -> Result<Node<'a>> {
        self.expr(expr).map(|value| self.taken_as(Mode::Owned, value))
    }

    pub(super) fn expr(&mut self, expr: Rust) -> Result<Node<'a>> {
        let mut expr = bare(expr);
        if self.depth >= MOST_NESTED {
            let message = "operators and methods may nest 600 deep, and other expressions 300\nhelp: give a part of it a name with `let`";
            return Err(Error::new(proc_macro2::Span::call_site(), message));
        }
        let is_host = attributes::take_host(&mut expr)?;
        let levels = if matches!(expr, Rust::Binary(_) | Rust::MethodCall(_)) { 1 } else { 2 };
        self.depth += levels;
        // Operators and methods nest deeply, so they keep clear of the large frame of `other`.
        let parsed = match expr {
            _ if is_host => self.host_construct(expr),
            Rust::Binary(binary) => self.binary(binary),
            Rust::MethodCall(call) => self.method_call(call),
            _ => self.other(expr),
        };
        self.depth -= levels;
        parsed
    }

    fn other(&mut self, expr: Rust) -> Result<Node<'a>> {
        let (kind, span) = match expr {
            Rust::Lit(expr) => return self.literal(&expr.lit, None),
            Rust::Path(path) => return Ok(self.name_or_path(path)),
            Rust::Const(block) => return Ok(self.captured(&block, block.const_token.span)),
            Rust::Unary(unary) => return self.unary(unary),
            Rust::Cast(cast) => return self.cast(cast),
            Rust::Call(call) => return self.call(call, true),
            Rust::Macro(call) => return self.macro_call(call.mac),
            Rust::Field(_) | Rust::Index(_) => return self.read(expr),
            Rust::Reference(_) | Rust::RawAddr(_) => return self.borrow(expr),
            Rust::Range(range) => return self.range(range),
            Rust::Tuple(tuple) => {
                let span = tuple.paren_token.span.join();
                within_limit(tuple.elems.len(), "members", span)?;
                (Kind::Tuple(self.exprs(tuple.elems)?), span)
            }
            Rust::Array(array) => {
                let elements = array.elems.into_iter().map(|element| self.expr(element));
                (Kind::Array(elements.collect::<Result<_>>()?), array.bracket_token.span.join())
            }
            Rust::Repeat(array) => {
                let element = self.owned(*array.expr)?;
                (Kind::Repeat(element, self.length(&array.len)), array.bracket_token.span.join())
            }
            Rust::Struct(literal) => return self.structure(literal),
            Rust::Assign(assign) => (
                Kind::Assign(self.target(*assign.left)?, self.expr(*assign.right)?),
                assign.eq_token.span,
            ),
            Rust::Try(expr) => {
                (Kind::Try(self.expr(*expr.expr)?, Cell::default()), expr.question_token.span)
            }
            Rust::Closure(_) => {
                let instead = "give it a `let` and call it by that name, or pass it to a method such as `map`";
                return refuse(expr, "closures as values", instead);
            }
            Rust::Let(expr) => {
                return Err(Error::new(
                    expr.let_token.span,
                    "`let` can only be a condition, or joined to one by `&&`",
                ));
            }
            Rust::Async(_) | Rust::Await(_) => {
                return refuse(expr, "`async`", "await inside `host!(...)`, while generating");
            }
            Rust::Verbatim(tokens)
                if let Ok(Become(keyword, operand)) = syn::parse2(tokens.clone()) =>
            {
                return self.become_(keyword, operand);
            }
            other => return self.control(other),
        };
        Ok(self.node(kind, span))
    }

    fn structure(&mut self, mut literal: syn::ExprStruct) -> Result<Node<'a>> {
        literal.rest.iter_mut().for_each(|base| default_of(&literal.path, base));
        if literal.qself.is_some() {
            return refuse(literal.path, "such path to a struct", "give the type an alias");
        }
        let field = |mut field: syn::FieldValue| {
            attributes::no_attributes(&mut field.attrs)?;
            let value = self.expr(field.expr)?;
            Ok((field.member, self.taken_as(Mode::Argument, value)))
        };
        let fields = literal.fields.into_iter().map(field).collect::<Result<_>>()?;
        let (base, span) =
            (literal.rest.map(|base| self.expr(*base)).transpose()?, literal.path.span());
        Ok(self.node(Kind::Struct(literal.path, fields, base), span))
    }

    /// A range with no start begins at 0, as it does where it indexes.
    fn range(&mut self, range: syn::ExprRange) -> Result<Node<'a>> {
        let span = range.limits.span();
        let start =
            range.start.map_or(Ok(self.node(Kind::Int(0), span)), |start| self.operand(*start))?;
        let op = match (range.end.map(|end| self.operand(*end)).transpose()?, range.limits) {
            (None, _) => Op::new("range_from", [start]),
            (Some(end), syn::RangeLimits::HalfOpen(_)) => Op::new("range", [start, end]),
            (Some(end), syn::RangeLimits::Closed(_)) => Op::new("range_inclusive", [start, end]),
        };
        Ok(self.op(op, span))
    }

    fn unary(&mut self, unary: syn::ExprUnary) -> Result<Node<'a>> {
        let (kind, span) = match (unary.op, bare(*unary.expr)) {
            (UnOp::Neg(minus), Rust::Lit(expr)) => return self.literal(&expr.lit, Some(&minus)),
            (UnOp::Neg(minus), operand) => (Kind::Unary("neg", self.operand(operand)?), minus.span),
            (UnOp::Not(bang), operand) => (Kind::Unary("not", self.operand(operand)?), bang.span),
            (_, Rust::Lit(bytes)) if matches!(bytes.lit, syn::Lit::ByteStr(_)) => {
                let array = self.captured(quote::quote!(*#bytes), bytes.span());
                return Ok(self.taken_as(Mode::Owned, array));
            }
            (_, operand) => {
                let reference = self.expr(operand)?;
                (Kind::Deref(reference), reference.span)
            }
        };
        Ok(self.node(kind, span))
    }

    fn binary(&mut self, binary: syn::ExprBinary) -> Result<Node<'a>> {
        let (span, left, right) = (binary.op.span(), *binary.left, *binary.right);
        let kind = match meaning(&binary.op) {
            Some(Meaning::Plain(operator)) => {
                Kind::Binary(operator, self.operand(left)?, self.operand(right)?)
            }
            Some(Meaning::Compound(operator)) => {
                Kind::Update(self.single_target(left)?, operator, self.operand(right)?)
            }
            Some(Meaning::Logic(logic)) => Kind::Logic(logic, self.expr(left)?, self.expr(right)?),
            None => return refuse(binary.op, "such operator", "call a Rust function"),
        };
        Ok(self.node(kind, span))
    }
}
