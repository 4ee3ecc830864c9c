//! Bytes to tokens. Strings and comments may hold any bytes, so the source need not be UTF-8.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An operator, a bracket or a keyword, which its text identifies.
    Symbol,
    Identifier,
    Number,
    String,
    Error(&'static str),
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    /// The line on which it ends.
    pub line: u32,
}

impl<'a> Token<'a> {
    /// Its text if it is a [`Kind::Symbol`], and otherwise nothing.
    pub fn symbol(&self) -> &'a [u8] {
        if self.kind == Kind::Symbol { self.text } else { b"" }
    }
}

const KEYWORDS: [&str; 16] = [
    "and", "class", "else", "false", "for", "fun", "if", "nil", "or", "print", "return", "super",
    "this", "true", "var", "while",
];

pub struct Scanner<'a> {
    rest: &'a [u8],
    line: u32,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Scanner { rest: source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source), line: 1 }
    }

    /// Gives [`Kind::End`] from now on.
    pub fn stop(&mut self) {
        self.rest = b"";
    }

    pub fn token(&mut self) -> Token<'a> {
        loop {
            match self.rest {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => self.take(1),
                [b'/', b'/', ..] => self.take(self.end_of(2, |&byte| byte != b'\n')),
                _ => break,
            };
        }
        let (kind, len) = match self.rest {
            [] => (Kind::End, 0),
            [b'!' | b'=' | b'<' | b'>', b'=', ..] => (Kind::Symbol, 2),
            [byte, ..] if b"(){},.-+;/*!=<>".contains(byte) => (Kind::Symbol, 1),
            [b'"', ..] => match self.end_of(1, |&byte| byte != b'"') {
                end if end == self.rest.len() => (Kind::Error("Unterminated string."), end),
                end => (Kind::String, end + 1),
            },
            [b'0'..=b'9', ..] => {
                let end = self.end_of(0, u8::is_ascii_digit);
                match self.rest[end..] {
                    [b'.', b'0'..=b'9', ..] => {
                        (Kind::Number, self.end_of(end + 1, u8::is_ascii_digit))
                    }
                    _ => (Kind::Number, end),
                }
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let end = self.end_of(0, |&byte| byte.is_ascii_alphanumeric() || byte == b'_');
                let is_keyword = KEYWORDS.iter().any(|word| word.as_bytes() == &self.rest[..end]);
                (if is_keyword { Kind::Symbol } else { Kind::Identifier }, end)
            }
            _ => (Kind::Error("Unexpected character."), 1),
        };
        let text = self.take(len);
        Token { kind, text, line: self.line }
    }

    /// Where the run of accepted bytes that begins at `start` ends.
    fn end_of(&self, start: usize, accepts: impl Fn(&u8) -> bool) -> usize {
        start + self.rest[start..].iter().take_while(|byte| accepts(byte)).count()
    }

    fn take(&mut self, len: usize) -> &'a [u8] {
        let (text, rest) = self.rest.split_at(len);
        let lines = text.iter().filter(|&&byte| byte == b'\n').count();
        (self.rest, self.line) = (rest, self.line.saturating_add(lines as u32));
        text
    }
}
