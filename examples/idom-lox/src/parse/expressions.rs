//! Expressions, by precedence climbing.

use super::{MAX_ARITY, Parser};
use crate::scan::Kind;
use crate::syntax::*;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Assignment,
    Or,
    And,
    Equality,
    Comparison,
    Sum,
    Product,
    Unary,
}

/// The level of a binary operator, and that of its right operand.
fn levels(operator: &[u8]) -> Option<(Level, Level)> {
    Some(match operator {
        b"or" => (Level::Or, Level::And),
        b"and" => (Level::And, Level::Equality),
        b"==" | b"!=" => (Level::Equality, Level::Comparison),
        b"<" | b"<=" | b">" | b">=" => (Level::Comparison, Level::Sum),
        b"+" | b"-" => (Level::Sum, Level::Product),
        b"*" | b"/" => (Level::Product, Level::Unary),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expr(&mut self, kind: ExprKind) -> ExprId {
        let (line, owner) = (self.previous.line, self.current_function());
        self.program.add(Expr { kind, line, owner, is_number: false, may_collect: false })
    }

    pub(super) fn nil(&mut self) -> ExprId {
        self.expr(ExprKind::Nil)
    }

    pub(super) fn read(&mut self, name: NameId) -> ExprId {
        let place = self.resolve(name);
        self.expr(ExprKind::Read(place))
    }

    /// `this` and `super` are variables that the parser declares.
    pub(super) fn read_keyword(&mut self, keyword: &'static [u8]) -> ExprId {
        let name = self.name(keyword);
        self.read(name)
    }

    pub(super) fn expression(&mut self) -> ExprId {
        self.operand(Level::Assignment)
    }

    /// An expression whose operators have at least `level`.
    fn operand(&mut self, level: Level) -> ExprId {
        self.nested(|parser| parser.operators(level), Self::nil)
    }

    fn operators(&mut self, level: Level) -> ExprId {
        let Some(mut left) = self.primary(level) else {
            self.error("Expect expression.");
            return self.nil();
        };
        loop {
            let operator = self.current.symbol();
            left = if self.eat("(") {
                let operands = self.arguments(left);
                self.expr(ExprKind::Call(operands))
            } else if self.eat(".") {
                self.property(left, level)
            } else if let Some((_, next)) = levels(operator).filter(|&(own, _)| own >= level) {
                self.advance();
                let right = self.operand(next);
                self.binary(operator, left, right)
            } else {
                break;
            };
        }
        if self.eat_assignment(level) {
            self.error("Invalid assignment target.");
        }
        left
    }

    fn eat_assignment(&mut self, level: Level) -> bool {
        level == Level::Assignment && self.eat("=")
    }

    fn binary(&mut self, operator: &[u8], left: ExprId, right: ExprId) -> ExprId {
        let result = self.expr(match operator {
            b"or" => ExprKind::Or(left, right),
            b"and" => ExprKind::And(left, right),
            b"==" | b"!=" => ExprKind::Equal(left, right),
            b"<" | b">=" => ExprKind::Numeric(NumericOp::Less, left, right),
            b">" | b"<=" => ExprKind::Numeric(NumericOp::Greater, left, right),
            b"+" => ExprKind::Add(left, right),
            b"-" => ExprKind::Numeric(NumericOp::Subtract, left, right),
            b"*" => ExprKind::Numeric(NumericOp::Multiply, left, right),
            _ => ExprKind::Numeric(NumericOp::Divide, left, right),
        });
        match operator {
            b"!=" | b">=" | b"<=" => self.expr(ExprKind::Not(result)),
            _ => result,
        }
    }

    fn primary(&mut self, level: Level) -> Option<ExprId> {
        self.advance();
        let kind = match (self.previous.kind, self.previous.text) {
            (Kind::Number, text) => ExprKind::Number(str::from_utf8(text).ok()?.parse().ok()?),
            (Kind::String, text) => ExprKind::String(self.literal(&text[1..text.len() - 1])),
            (Kind::Identifier, text) => {
                let name = self.name(text);
                let place = self.resolve(name);
                if self.eat_assignment(level) {
                    self.program[place.variable].is_assigned = true;
                    ExprKind::Assign(place, self.expression())
                } else {
                    ExprKind::Read(place)
                }
            }
            (_, b"nil") => ExprKind::Nil,
            (_, b"true") => ExprKind::Bool(true),
            (_, b"false") => ExprKind::Bool(false),
            (_, b"!") => ExprKind::Not(self.operand(Level::Unary)),
            (_, b"-") => ExprKind::Negate(self.operand(Level::Unary)),
            (_, b"super") => self.super_(),
            (_, b"this") => {
                if self.class.is_none() {
                    self.error("Can't use 'this' outside of a class.");
                }
                return Some(self.read_keyword(b"this"));
            }
            (_, b"(") => {
                let inner = self.expression();
                self.expect(")", "after expression");
                return Some(inner);
            }
            _ => return None,
        };
        Some(self.expr(kind))
    }

    /// A line break in a string is one `\n`, however the file was saved.
    fn literal(&mut self, text: &[u8]) -> LiteralId {
        let kept = (0..text.len()).filter(|&at| !text[at..].starts_with(b"\r\n"));
        let entry = self.literals.entry(kept.map(|at| text[at]).collect());
        *entry.or_insert_with_key(|text| self.program.add(text.clone()))
    }

    /// `first`, and then the arguments of a call.
    fn arguments(&mut self, first: ExprId) -> Vec<ExprId> {
        let (mut operands, mut has_more) = (vec![first], !self.sees(")"));
        while has_more {
            operands.push(self.expression());
            if operands.len() - 1 == MAX_ARITY + 1 {
                self.error("Can't have more than 255 arguments.");
            }
            has_more = self.eat(",");
        }
        self.expect(")", "after arguments");
        operands
    }

    fn property(&mut self, object: ExprId, level: Level) -> ExprId {
        let name = self.identifier("property name after '.'");
        let field = self.program.add(Site { name });
        let kind = if self.eat_assignment(level) {
            self.program[name].is_field = true;
            if let Some(class) = self.class.filter(|_| self.program.is_this(object)) {
                self.program[class].fields.push(name);
            }
            ExprKind::Set([object, self.expression()], field)
        } else {
            let property = Property { field, method: self.program.add(Site { name }) };
            match self.eat("(") {
                true => ExprKind::Invoke(self.arguments(object), property),
                false => ExprKind::Get(object, property),
            }
        };
        self.expr(kind)
    }

    fn super_(&mut self) -> ExprKind {
        match self.class {
            None => self.error("Can't use 'super' outside of a class."),
            Some(class) if self.program[class].superclass.is_none() => {
                self.error("Can't use 'super' in a class with no superclass.");
            }
            Some(_) => {}
        }
        self.expect(".", "after 'super'");
        let name = self.identifier("superclass method name");
        let (this, superclass) = (self.read_keyword(b"this"), self.read_keyword(b"super"));
        if !self.eat("(") {
            return ExprKind::GetSuper([this, superclass], name);
        }
        let method = self.program.add(Site { name });
        ExprKind::InvokeSuper(self.arguments(this), superclass, method)
    }
}
