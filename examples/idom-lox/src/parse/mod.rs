//! Tokens to a [`Program`], in one pass that also resolves names.
//!
//! After a mistake the parser carries on in silence until a statement begins, so that it can report
//! later mistakes too. What it builds then is never run.

mod expressions;
mod scopes;
mod statements;

use crate::scan::{Kind, Scanner, Token};
use crate::syntax::*;
use hashbrown::HashMap;
use scopes::Scopes;

/// How deep statements and expressions may nest. This bounds the memory that recursion takes.
const MAX_NESTING: usize = 100_000;
/// The most parameters of a function, and arguments of a call.
pub const MAX_ARITY: usize = 255;

/// The program, or a message for each mistake in it.
pub fn parse(source: &[u8]) -> Result<Program, Vec<String>> {
    let start = Token { kind: Kind::End, text: b"", line: 1 };
    let mut parser = Parser {
        scanner: Scanner::new(source),
        previous: start,
        current: start,
        errors: Vec::new(),
        state: State::Parsing,
        nesting: 0,
        program: Program::default(),
        names: HashMap::new(),
        literals: HashMap::new(),
        scopes: Scopes::default(),
        class: None,
    };
    assert_eq!(parser.name(b"init"), INIT);
    parser.script();
    if parser.errors.is_empty() { Ok(parser.program) } else { Err(parser.errors) }
}

#[derive(PartialEq, Eq)]
enum State {
    Parsing,
    /// There was a mistake in this statement.
    Recovering,
    Stopped,
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    previous: Token<'a>,
    current: Token<'a>,
    errors: Vec<String>,
    state: State,
    nesting: usize,
    program: Program,
    names: HashMap<&'a [u8], NameId>,
    literals: HashMap<Vec<u8>, LiteralId>,
    scopes: Scopes,
    /// The innermost class around the current token.
    class: Option<ClassId>,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) {
        self.previous = self.current;
        self.current = self.scanner.token();
        while let Kind::Error(message) = self.current.kind {
            self.error_at(self.current, message);
            self.current = self.scanner.token();
        }
    }

    fn sees(&self, symbol: &str) -> bool {
        self.current.symbol() == symbol.as_bytes()
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let is_there = self.sees(symbol);
        if is_there {
            self.advance();
        }
        is_there
    }

    fn expect(&mut self, symbol: &str, place: &str) {
        if !self.eat(symbol) {
            self.error_at(self.current, &format!("Expect '{symbol}' {place}."));
        }
    }

    fn identifier(&mut self, what: &str) -> NameId {
        match self.current.kind {
            Kind::Identifier => self.advance(),
            _ => self.error_at(self.current, &format!("Expect {what}.")),
        }
        self.name(self.previous.text)
    }

    fn name(&mut self, text: &'a [u8]) -> NameId {
        *self.names.entry(text).or_insert_with(|| {
            self.program.add(Name { text: String::from_utf8_lossy(text).into(), ..Name::default() })
        })
    }

    /// Parses something that can contain itself.
    fn nested<R>(&mut self, parse: impl FnOnce(&mut Self) -> R, instead: fn(&mut Self) -> R) -> R {
        if self.nesting == MAX_NESTING {
            self.error_at(self.current, &format!("Can't nest more than {MAX_NESTING} levels."));
            self.state = State::Stopped;
            self.scanner.stop();
            self.advance();
            return instead(self);
        }
        self.nesting += 1;
        let parsed = with_stack(|| parse(self));
        self.nesting -= 1;
        parsed
    }

    /// Reports a mistake at the token that was just read.
    fn error(&mut self, message: &str) {
        self.error_at(self.previous, message);
    }

    fn error_at(&mut self, token: Token<'_>, message: &str) {
        if self.state != State::Parsing {
            return;
        }
        let place = match token.kind {
            Kind::Error(_) => String::new(),
            Kind::End => " at end".to_owned(),
            _ => format!(" at '{}'", String::from_utf8_lossy(token.text)),
        };
        self.errors.push(format!("[line {}] Error{place}: {message}", token.line));
        self.state = State::Recovering;
    }

    /// After a mistake, skips to where a statement seems to begin.
    fn recover(&mut self) {
        if self.state != State::Recovering {
            return;
        }
        self.state = State::Parsing;
        let starters = ["class", "fun", "var", "for", "if", "while", "print", "return"];
        while self.current.kind != Kind::End
            && self.previous.symbol() != b";"
            && !starters.iter().any(|keyword| self.sees(keyword))
        {
            self.advance();
        }
    }
}
