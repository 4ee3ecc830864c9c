//! The parser's place in the text, and the rules that every part of the grammar shares.

use super::lexer::{Lexer, Position, Token};
use crate::error::{Error, ErrorKind, Report};
use crate::ir::Location;
use crate::print::{Ident, Space, block_digits};
use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

pub(super) type Parsed<T> = Result<T, Error>;

/// An integer as the text gives it, which may be any `i128` or any `u128`.
#[derive(Clone, Copy)]
pub(super) struct Whole {
    pub is_negative: bool,
    pub magnitude: u128,
}

impl Whole {
    /// In two's complement.
    pub fn bits(self) -> u128 {
        if self.is_negative { self.magnitude.wrapping_neg() } else { self.magnitude }
    }
}

#[derive(Clone)]
pub(super) struct Cursor<'t> {
    lexer: Lexer<'t>,
    file: Arc<str>,
    /// The next token, and where it starts.
    pub token: Token<'t>,
    pub at: Position,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, file: &str) -> Self {
        let mut lexer = Lexer::new(text);
        let (token, at) = lexer.next();
        Cursor { lexer, file: file.into(), token, at }
    }

    pub fn advance(&mut self) {
        (self.token, self.at) = self.lexer.next();
    }

    /// The tokens after the next.
    pub fn ahead<const N: usize>(&self) -> [Token<'t>; N] {
        let mut lexer = self.lexer.clone();
        std::array::from_fn(|_| lexer.next().0)
    }

    pub fn location(&self, at: Position) -> Location {
        Location::new(self.file.clone(), at.line, at.column)
    }

    pub fn report(&self, kind: ErrorKind, at: Position, message: impl Into<String>) -> Report {
        Report::new(kind, message).note("at", self.location(at))
    }

    pub fn fail<T>(&self, kind: ErrorKind, at: Position, message: impl Into<String>) -> Parsed<T> {
        Err(self.report(kind, at, message).into())
    }

    /// The report for a next token that is not `wanted`.
    pub fn unexpected(&self, wanted: impl Display) -> Report {
        let message = match &self.token {
            Token::Bad(reason) => reason.clone(),
            found => format!("expected {wanted}, found {found}"),
        };
        self.report(ErrorKind::Syntax, self.at, message)
    }

    /// Whether the next token is this mark or word.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.token, Token::Mark(found) | Token::Word(found) if found == text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.is(text).then(|| self.advance()).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(format!("`{text}`")).into()) }
    }

    pub fn skip_line_break(&mut self) {
        if self.token == Token::LineBreak {
            self.advance();
        }
    }

    pub fn is_at_line_end(&self) -> bool {
        matches!(self.token, Token::LineBreak | Token::End)
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if !self.is_at_line_end() {
            return Err(self.unexpected("the end of the line").into());
        }
        self.skip_line_break();
        Ok(())
    }

    /// A line may break after any comma.
    pub fn eat_comma(&mut self) -> bool {
        self.eat(",").then(|| self.skip_line_break()).is_some()
    }

    pub fn comma(&mut self) -> Parsed<()> {
        self.expect(",").map(|()| self.skip_line_break())
    }

    /// Steps past the opening bracket of a list.
    pub fn open(&mut self, bracket: &str) -> Parsed<()> {
        self.expect(bracket).map(|()| self.skip_line_break())
    }

    /// Steps past what follows an item of a list, up to the next item or the closing bracket.
    pub fn separator(&mut self, close: &str) -> Parsed<()> {
        if self.token == Token::LineBreak && matches!(self.ahead(), [Token::Mark(m)] if m == close)
        {
            self.advance();
        }
        if self.eat_comma() || self.is(close) {
            return Ok(());
        }
        Err(self.unexpected(format!("`,` or `{close}`")).into())
    }

    /// Items between brackets, with commas between them and perhaps after the last.
    pub fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.open(open)?;
        while !self.eat(close) {
            items.push(item(self)?);
            self.separator(close)?;
        }
        Ok(items)
    }

    pub fn in_parens<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let inner = inner(self)?;
        self.expect(")").map(|()| inner)
    }

    /// A whole number, decimal or hexadecimal, with an optional `-`.
    pub fn whole(&mut self) -> Parsed<Whole> {
        let is_negative = self.eat("-");
        let digits = if let Token::Number(text) = self.token { text } else { "" }.replace('_', "");
        let (digits, radix) = digits.strip_prefix("0x").map_or((&*digits, 10), |hex| (hex, 16));
        if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
            return Err(self.unexpected("a whole number").into());
        }
        let Ok(magnitude) = u128::from_str_radix(digits, radix) else {
            return self.fail(ErrorKind::OutOfRange, self.at, "the number has more than 128 bits");
        };
        self.advance();
        Ok(Whole { is_negative, magnitude })
    }

    /// A [`whole`](Self::whole) number that is not a constant, and so needs at most 64 bits.
    pub fn integer(&mut self) -> Parsed<i128> {
        let (at, value) = (self.at, self.whole()?);
        if value.magnitude > u64::MAX.into() {
            return self.fail(ErrorKind::OutOfRange, at, "the number has more than 64 bits");
        }
        Ok(value.bits() as i128)
    }

    /// A whole number that must fit a `T`. `what` is its purpose, with an article.
    pub fn bounded<T: TryFrom<i128>>(&mut self, what: &str) -> Parsed<T> {
        let (at, value) = (self.at, self.integer()?);
        T::try_from(value).or_else(|_| {
            let message =
                format!("{what} must fit `{}`, and {value} does not", std::any::type_name::<T>());
            self.fail(ErrorKind::OutOfRange, at, message)
        })
    }

    /// The spelling of something in `space`, sigil and all.
    pub fn ident(&mut self, space: Space) -> Parsed<Ident<'t>> {
        let wanted = match space {
            Space::Symbol => "a name such as `@f`",
            Space::Value => "a value such as `%x`",
            Space::Variable => "a variable such as `$x`",
            Space::Block => "a block's label",
        };
        let start = self.at;
        if space != Space::Block {
            if !self.eat(space.sigil()) {
                return Err(self
                    .wrong_sigil(space)
                    .unwrap_or_else(|| self.unexpected(wanted))
                    .into());
            } else if self.at.column != start.column + 1 {
                let message = format!("a name must follow `{}` with no space", space.sigil());
                return self.fail(ErrorKind::Syntax, start, message);
            }
        }
        let (name, digits) = match (&self.token, space) {
            (&Token::Word(word), Space::Block) if block_digits(word).is_some() => {
                (None, block_digits(word))
            }
            (&Token::Number(digits), Space::Value | Space::Variable) => (None, Some(digits)),
            (&Token::Word(word), _) => (Some(Cow::Borrowed(word)), None),
            (Token::Text(text), _) => (Some(text.clone()), None),
            (_, Space::Block) if let Some(report) = self.wrong_sigil(space) => {
                return Err(report.into());
            }
            _ => return Err(self.unexpected(wanted).into()),
        };
        let Ok(mut number) = digits.map_or(Ok(1), str::parse) else {
            let help = "a name that starts with a digit goes in quotes";
            return Err(self.unexpected("a name, or a number below 2^32").help(help).into());
        };
        self.advance();
        if name.is_some() && self.eat("#") {
            number = self.bounded("the number after a name")?;
        }
        Ok(Ident { space, name, number })
    }
}
