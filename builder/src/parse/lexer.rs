//! Cuts IR text into tokens, one at a time. A line break is a token; blank lines add none.

use std::borrow::Cow;
use std::fmt;

/// A line and a column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'t> {
    Word(&'t str),
    /// Anything that starts with a digit. It has no sign.
    Number(&'t str),
    Text(Cow<'t, str>),
    Mark(&'static str),
    LineBreak,
    End,
    /// Why there is no token here. No rule accepts it, so the parser stops and reports it.
    Bad(String),
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Token::Word(text) | Token::Number(text) | Token::Mark(text) => {
                write!(f, "`{}`", text.escape_debug())
            }
            Token::Text(_) => f.write_str("a string"),
            Token::LineBreak => f.write_str("the end of the line"),
            Token::End => f.write_str("the end of the text"),
            Token::Bad(reason) => f.write_str(reason),
        }
    }
}

/// A longer mark comes before any that it starts with.
const MARKS: [&str; 19] = [
    "%", ",", ":", "=>", "=", "(", ")", "@", "[", "]", "{", "}", ";", "->", "-", "+", "#", "$",
    "...",
];

const BYTE_ORDER_MARK: char = '\u{feff}';

/// This takes more than the printer leaves unquoted, so it does not depend on Unicode's version.
fn is_word_char(c: char) -> bool {
    let is_wide = !c.is_ascii() && !c.is_whitespace() && !c.is_control() && c != BYTE_ORDER_MARK;
    is_wide || c.is_ascii_alphanumeric() || c == '_' || c == '.'
}

#[derive(Clone)]
pub(super) struct Lexer<'t> {
    rest: &'t str,
    position: Position,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        let rest = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        Lexer { rest, position: Position { line: 1, column: 1 } }
    }

    /// The next token, and where it starts.
    pub fn next(&mut self) -> (Token<'t>, Position) {
        self.take_while(|c| c == ' ' || c == '\t');
        let start = self.position;
        if self.skip_line_breaks() {
            return (Token::LineBreak, start);
        }
        let token = match self.rest.chars().next() {
            None => Token::End,
            Some('"') => self.text().map_or_else(|why| Token::Bad(why.to_owned()), Token::Text),
            Some('0'..='9') => Token::Number(self.number()),
            Some(c) if c != '.' && is_word_char(c) => Token::Word(self.take_while(is_word_char)),
            Some(c) => match MARKS.iter().find(|&mark| self.rest.starts_with(mark)) {
                Some(mark) => {
                    self.take(mark.len());
                    Token::Mark(mark)
                }
                None if c == '\r' => {
                    Token::Bad("a line ends in a carriage return alone; use LF or CRLF".to_owned())
                }
                None => Token::Bad(format!(
                    "the character `{}` (U+{:04X}) cannot stand here",
                    c.escape_debug(),
                    u32::from(c)
                )),
            },
        };
        (token, start)
    }

    /// Skips comments and blank lines, and says whether a line ended.
    fn skip_line_breaks(&mut self) -> bool {
        let line = self.position.line;
        loop {
            if self.rest.starts_with("//") {
                self.take_while(|c| c != '\n' && c != '\r');
            }
            let Some(rest) = self.rest.trim_start_matches('\r').strip_prefix('\n') else {
                return self.position.line > line;
            };
            (self.rest, self.position) =
                (rest, Position { line: self.position.line + 1, column: 1 });
            self.take_while(|c| c == ' ' || c == '\t');
        }
    }

    fn take(&mut self, len: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        self.position.column += taken.chars().count() as u32;
        taken
    }

    fn take_while(&mut self, mut wanted: impl FnMut(char) -> bool) -> &'t str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn number(&mut self) -> &'t str {
        let (is_decimal, mut last) = (!self.rest.starts_with("0x"), '0');
        self.take_while(|c| {
            let is_exponent = is_decimal && matches!(std::mem::replace(&mut last, c), 'e' | 'E');
            is_word_char(c) || is_exponent && matches!(c, '+' | '-')
        })
    }

    fn text(&mut self) -> Result<Cow<'t, str>, &'static str> {
        let is_plain = |c| !matches!(c, '"' | '\\' | '\n' | '\r');
        self.take(1);
        let mut text = Cow::Borrowed(self.take_while(is_plain));
        while self.rest.starts_with('\\') {
            let escaped = self
                .escape()
                .ok_or(r#"a string has an escape other than \\, \", \n, \r, \t, \0 and \u{…}"#)?;
            text.to_mut().push(escaped);
            text.to_mut().push_str(self.take_while(is_plain));
        }
        if !self.rest.starts_with('"') {
            return Err("a string is not closed on its line");
        }
        self.take(1);
        Ok(text)
    }

    fn escape(&mut self) -> Option<char> {
        self.rest.get(..2)?;
        Some(match self.take(2) {
            r"\\" => '\\',
            "\\\"" => '"',
            r"\n" => '\n',
            r"\r" => '\r',
            r"\t" => '\t',
            r"\0" => '\0',
            r"\u" if self.rest.starts_with('{') => {
                self.take(1);
                let digits = self.take_while(|c| c.is_ascii_hexdigit());
                self.rest.starts_with('}').then(|| self.take(1))?;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            _ => return None,
        })
    }
}
