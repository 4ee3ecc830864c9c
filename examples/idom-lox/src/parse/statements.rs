//! Declarations and statements.

use super::{MAX_ARITY, Parser};
use crate::scan::Kind;
use crate::syntax::*;

impl Parser<'_> {
    pub(super) fn script(&mut self) {
        let [script, clock] = [&b"script"[..], b"clock"].map(|text| self.name(text));
        assert_eq!((self.new_function(script), self.bind(clock)), (SCRIPT, CLOCK));
        self.advance();
        let mut body = Vec::new();
        while self.current.kind != Kind::End {
            body.push(self.declaration());
        }
        body.push(self.bare_return());
        self.program[SCRIPT].body = body;
    }

    fn declaration(&mut self) -> StmtId {
        let stmt = if self.eat("class") {
            self.nested(Self::class, Self::nothing)
        } else if self.eat("fun") {
            self.nested(Self::fun, Self::nothing)
        } else if self.eat("var") {
            self.var()
        } else {
            self.statement()
        };
        self.recover();
        stmt
    }

    fn var(&mut self) -> StmtId {
        let name = self.identifier("variable name");
        let variable = self.declare(name);
        let value = if self.eat("=") { self.expression() } else { self.nil() };
        self.expect(";", "after variable declaration");
        self.define(variable);
        let definition = self.expr(ExprKind::Define(variable, value));
        self.program.add(Stmt::Expr(definition))
    }

    fn fun(&mut self) -> StmtId {
        let name = self.identifier("function name");
        let (variable, function) = (self.bind(name), self.new_function(name));
        self.program[variable].function = Some(function);
        self.function(function);
        self.program.add(Stmt::Function(variable, function))
    }

    fn new_function(&mut self, name: NameId) -> FunctionId {
        let (params, captures, body) = Default::default();
        let (line, may_collect) = (self.previous.line, false);
        self.program.add(Function { name, line, this: None, params, captures, body, may_collect })
    }

    /// Parses parameters and a body.
    fn function(&mut self, function: FunctionId) {
        let outer = self.current_function();
        self.program[outer].may_collect = true;
        self.scopes.functions.push(function);
        self.in_block(|parser| {
            let is_method = parser
                .class
                .is_some_and(|class| parser.program[class].methods.last() == Some(&function));
            if is_method {
                let this = parser.name(b"this");
                parser.program[function].this = Some(parser.bind(this));
            }
            parser.program[function].params = parser.params();
            parser.expect("{", "before function body");
            let mut body = parser.rest_of_block();
            body.push(parser.bare_return());
            parser.program[function].body = body;
        });
        self.scopes.functions.pop();
    }

    fn params(&mut self) -> Vec<VariableId> {
        self.expect("(", "after function name");
        let (mut params, mut has_more) = (Vec::new(), !self.sees(")"));
        while has_more {
            if params.len() >= MAX_ARITY {
                self.error_at(self.current, "Can't have more than 255 parameters.");
            }
            let name = self.identifier("parameter name");
            params.push(self.bind(name));
            has_more = self.eat(",");
        }
        self.expect(")", "after parameters");
        params
    }

    fn class(&mut self) -> StmtId {
        let name = self.identifier("class name");
        let variable = self.bind(name);
        let (superclass, methods, fields) = Default::default();
        let class = self.program.add(Class { name, superclass, methods, fields });
        let (function, outer) = (self.current_function(), self.class.replace(class));
        self.program[function].may_collect = true;
        self.in_block(|parser| {
            if parser.eat("<") {
                parser.program[class].superclass = Some(parser.superclass(name));
            }
            parser.expect("{", "before class body");
            while !parser.sees("}") && parser.current.kind != Kind::End {
                let name = parser.identifier("method name");
                let method = parser.new_function(name);
                parser.program[class].methods.push(method);
                parser.function(method);
                parser.program[name].is_method = true;
                parser.program[name].needs_closure |= !parser.program[method].captures.is_empty();
            }
            parser.expect("}", "after class body");
        });
        self.class = outer;
        self.program.add(Stmt::Class(variable, class))
    }

    fn superclass(&mut self, class: NameId) -> (VariableId, ExprId) {
        let name = self.identifier("superclass name");
        let value = self.read(name);
        if name == class {
            self.error("A class can't inherit from itself.");
        }
        let keyword = self.name(b"super");
        (self.bind(keyword), value)
    }

    fn statement(&mut self) -> StmtId {
        let parse = |parser: &mut Self| {
            let rest: fn(&mut Self) -> Stmt = match parser.current.symbol() {
                b"print" => Self::print,
                b"return" => Self::return_,
                b"if" => Self::if_,
                b"while" => Self::while_,
                b"for" => |parser| parser.in_block(Self::for_),
                b"{" => |parser| Stmt::Block(parser.in_block(Self::rest_of_block)),
                _ => return parser.expression_statement(),
            };
            parser.advance();
            let stmt = rest(parser);
            parser.program.add(stmt)
        };
        self.nested(parse, Self::nothing)
    }

    fn nothing(&mut self) -> StmtId {
        self.program.add(Stmt::Block(Vec::new()))
    }

    fn expression_statement(&mut self) -> StmtId {
        let expr = self.expression();
        self.expect(";", "after expression");
        self.program.add(Stmt::Expr(expr))
    }

    fn rest_of_block(&mut self) -> Vec<StmtId> {
        let mut stmts = Vec::new();
        while !self.sees("}") && self.current.kind != Kind::End {
            stmts.push(self.declaration());
        }
        self.expect("}", "after block");
        stmts
    }

    fn print(&mut self) -> Stmt {
        let value = self.expression();
        self.expect(";", "after value");
        Stmt::Print(value)
    }

    fn return_(&mut self) -> Stmt {
        if self.current_function() == SCRIPT {
            self.error("Can't return from top-level code.");
        }
        if self.eat(";") {
            return Stmt::Return(self.default_result());
        }
        if self.is_in_initializer() {
            self.error("Can't return a value from an initializer.");
        }
        let value = self.expression();
        self.expect(";", "after return value");
        Stmt::Return(value)
    }

    fn bare_return(&mut self) -> StmtId {
        let result = self.default_result();
        self.program.add(Stmt::Return(result))
    }

    fn default_result(&mut self) -> ExprId {
        if self.is_in_initializer() { self.read_keyword(b"this") } else { self.nil() }
    }

    fn is_in_initializer(&self) -> bool {
        let function = &self.program[self.current_function()];
        function.this.is_some() && function.name == INIT
    }

    fn if_(&mut self) -> Stmt {
        let condition = self.condition("after 'if'");
        Stmt::If(condition, self.statement(), self.eat("else").then(|| self.statement()))
    }

    fn while_(&mut self) -> Stmt {
        Stmt::While(self.condition("after 'while'"), self.statement())
    }

    fn condition(&mut self, place: &str) -> ExprId {
        self.expect("(", place);
        let condition = self.expression();
        self.expect(")", "after condition");
        condition
    }

    /// A `for` becomes a `while`.
    fn for_(&mut self) -> Stmt {
        self.expect("(", "after 'for'");
        let start = if self.eat(";") {
            self.nothing()
        } else if self.eat("var") {
            self.var()
        } else {
            self.expression_statement()
        };
        let condition =
            if self.sees(";") { self.expr(ExprKind::Bool(true)) } else { self.expression() };
        self.expect(";", "after loop condition");
        let step = if self.sees(")") { self.nil() } else { self.expression() };
        self.expect(")", "after for clauses");
        let trip = vec![self.statement(), self.program.add(Stmt::Expr(step))];
        let trip = self.program.add(Stmt::Block(trip));
        Stmt::Block(vec![start, self.program.add(Stmt::While(condition, trip))])
    }
}
