//! Bril text to syntax, in one pass with one token of look-ahead and no recursion.

use crate::syntax::{Base, Binding, CHAR, Function, Instruction, Result, Section, Type, refuse};
use idom::{Const, Location};
use std::sync::Arc;

/// Parses `text`. Locations name `file`.
pub fn parse<'a>(file: &str, text: &'a str) -> Result<Vec<Function<'a>>> {
    let rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut parser = Parser { file: file.into(), token: "", rest, line: 1, column: 1 };
    parser.advance();
    let mut functions = Vec::new();
    while !parser.token.is_empty() {
        functions.push(parser.function()?);
    }
    Ok(functions)
}

struct Parser<'a> {
    file: Arc<str>,
    /// The next token, which starts at `line` and `column`. It is empty at the end.
    token: &'a str,
    rest: &'a str,
    line: u32,
    column: u32,
}

fn in_word(c: char) -> bool {
    "_%.+-".contains(c) || c.is_ascii_alphanumeric() || !(c.is_ascii() || c.is_whitespace())
}

fn starts_name(c: char) -> bool {
    in_word(c) && !c.is_ascii_digit() && !".+-".contains(c)
}

/// The length in bytes of the token, comment or space that `text` starts with.
fn token_len(text: &str) -> usize {
    let until = |stop: fn(char) -> bool| text.find(stop).unwrap_or(text.len());
    let mut chars = text.char_indices();
    match chars.next() {
        None => 0,
        Some((_, '#')) => until(|c| c == '\n' || c == '\r'),
        // The first character may itself be a quote, and an escape takes two.
        Some((_, '\'')) => chars.skip(1).take(2).find(|c| c.1 == '\'').map_or(1, |c| c.0 + 1),
        Some((_, '@')) => 1 + text[1..].find(|c| !in_word(c)).unwrap_or(text.len() - 1),
        Some((_, c)) if in_word(c) => until(|c| !in_word(c)),
        Some((_, c)) => c.len_utf8(),
    }
}

/// The character that a quoted literal stands for.
fn unquote(token: &str) -> Option<&str> {
    Some(match token.strip_prefix('\'')?.strip_suffix('\'')? {
        r"\0" => "\0",
        r"\a" => "\x07",
        r"\b" => "\x08",
        r"\t" => "\t",
        r"\n" => "\n",
        r"\v" => "\x0b",
        r"\f" => "\x0c",
        r"\r" => "\r",
        plain => plain,
    })
}

impl<'a> Parser<'a> {
    fn function(&mut self) -> Result<Function<'a>> {
        let at = self.at();
        if !self.token.starts_with('@') {
            return self.expected("a function, such as `@main {`");
        }
        let name = self.advance();
        let mut params = Vec::new();
        if self.eat("(") {
            while !self.eat(")") {
                if !params.is_empty() {
                    self.expect(",")?;
                }
                let name = self.name("a parameter")?;
                self.expect(":")?;
                params.push(Binding { name, ty: self.ty()? });
            }
        }
        let result = if self.eat(":") { Some(self.ty()?) } else { None };
        self.expect("{")?;
        let mut sections = vec![self.section(at.clone(), "entry")?];
        while self.token != "}" {
            let (at, label) = (self.at(), self.advance());
            self.expect(":")?;
            sections.push(self.section(at, label)?);
        }
        let end = self.at();
        self.advance();
        Ok(Function { at, name, params, result, sections, end })
    }

    fn section(&mut self, at: Location, label: &'a str) -> Result<Section<'a>> {
        let mut instructions = Vec::new();
        while self.token != "}" && !self.token.starts_with('.') {
            instructions.push(self.instruction()?);
        }
        Ok(Section { at, label, instructions })
    }

    fn instruction(&mut self) -> Result<Instruction<'a>> {
        let at = self.at();
        let (mut dest, mut op) = (None, self.name("an instruction, a label or `}`")?);
        if self.token == "=" {
            return self.expected("`:` and a type");
        }
        if self.eat(":") {
            dest = Some(Binding { name: op, ty: self.ty()? });
            self.expect("=")?;
            op = self.name("an operation")?;
        }
        let constant = match dest {
            Some(dest) if op == "const" => Some(self.constant(dest.ty)?),
            _ => None,
        };
        let (mut args, mut funcs, mut labels) = (Vec::new(), Vec::new(), Vec::new());
        while !self.eat(";") {
            match self.token.chars().next() {
                Some('@') => funcs.push(self.advance()),
                Some('.') => labels.push(self.advance()),
                _ => args.push(self.name("a variable or `;`")?),
            }
        }
        Ok(Instruction { at, dest, op, constant, args, funcs, labels })
    }

    fn constant(&mut self, ty: Type) -> Result<Const> {
        let text = if ty == CHAR { unquote(self.token) } else { Some(self.token) };
        let Some(constant) = text.and_then(|text| ty.constant(text)) else {
            return self.expected(&format!("a constant of type `{ty}`"));
        };
        self.advance();
        Ok(constant)
    }

    fn ty(&mut self) -> Result<Type> {
        let mut depth = 0;
        while self.eat("ptr") {
            self.expect("<")?;
            depth += 1;
        }
        let base = match self.token {
            "int" => Base::Int,
            "bool" => Base::Bool,
            "float" => Base::Float,
            "char" => Base::Char,
            _ => return self.expected("a type"),
        };
        self.advance();
        (0..depth).try_for_each(|_| self.expect(">"))?;
        Ok(Type { base, depth })
    }

    fn name(&mut self, what: &str) -> Result<&'a str> {
        if self.token.starts_with(starts_name) { Ok(self.advance()) } else { self.expected(what) }
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        match self.token {
            "" => refuse(&self.at(), format!("expected {what}, but the file ends")),
            token => refuse(&self.at(), format!("expected {what}, found {token:?}")),
        }
    }

    fn at(&self) -> Location {
        Location::new(self.file.clone(), self.line, self.column)
    }

    /// Gives the next token, and moves on to the one after it.
    fn advance(&mut self) -> &'a str {
        let taken = self.token;
        loop {
            if self.token == "\n" {
                (self.line, self.column) = (self.line.saturating_add(1), 1);
            } else {
                self.column = self.column.saturating_add(self.token.chars().count() as u32);
            }
            (self.token, self.rest) = self.rest.split_at(token_len(self.rest));
            if !self.token.starts_with(|c: char| c.is_whitespace() || c == '#') {
                return taken;
            }
        }
    }
}
