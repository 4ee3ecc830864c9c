//! How names are spelled in IR text. Any text is a name, and any number of things may share one.

use crate::ir::{DataId, FuncId};
use crate::program::{Item, Program};
use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Write};

/// A set of things whose spellings must differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    /// Functions and data.
    Symbol,
    Value,
    Variable,
    Block,
}

impl Space {
    /// What comes before a name.
    pub fn sigil(self) -> &'static str {
        match self {
            Space::Symbol => "@",
            Space::Value => "%",
            Space::Variable => "$",
            Space::Block => "",
        }
    }
}

/// What stands for one thing in the text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ident<'a> {
    pub space: Space,
    pub name: Option<Cow<'a, str>>,
    /// Its number among the things that have this name, counting from 1. A thing with no name is
    /// spelled by its number alone.
    pub number: u32,
}

/// The digits of a word such as `block7`, which stands for a block with no name.
pub(crate) fn block_digits(word: &str) -> Option<&str> {
    let is_number = |rest: &&str| !rest.is_empty() && rest.bytes().all(|c| c.is_ascii_digit());
    word.strip_prefix("block").filter(is_number)
}

impl Ident<'_> {
    /// As a sentence mentions it: a name needs no sigil there.
    pub fn in_prose(&self) -> String {
        let sigil = if self.name.is_some() { self.space.sigil().len() } else { 0 };
        self.to_string().split_off(sigil)
    }
}

impl fmt::Display for Ident<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.space.sigil())?;
        let is_block = self.space == Space::Block;
        let Some(name) = &self.name else {
            return write!(f, "{}{}", if is_block { "block" } else { "" }, self.number);
        };
        let is_word = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
        if is_word && !(is_block && block_digits(name).is_some()) {
            f.write_str(name)?;
        } else {
            quote(f, name)?;
        }
        if self.number == 1 { Ok(()) } else { write!(f, "#{}", self.number) }
    }
}

/// Writes `text` as a string that stays on one line.
pub(super) fn quote(out: &mut impl Write, text: &str) -> fmt::Result {
    out.write_char('"')?;
    for c in text.chars() {
        if c == '\'' { out.write_char(c)? } else { write!(out, "{}", c.escape_debug())? }
    }
    out.write_char('"')
}

/// The spelling of each thing in one space, by its index.
#[derive(Debug)]
pub(super) struct Names<'a> {
    space: Space,
    spellings: Vec<(Option<&'a str>, u32)>,
}

impl<'a> Names<'a> {
    /// `written` has the numbers that parsed text gave, if that is where the things came from.
    pub fn new(
        space: Space,
        names: impl IntoIterator<Item = Option<&'a str>>,
        written: &[u32],
    ) -> Self {
        let mut counts = HashMap::new();
        let spellings = names.into_iter().enumerate().map(|(index, name)| {
            let count = |name| *counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
            let fresh = name.map_or(index as u32, count);
            (name, written.get(index).copied().unwrap_or(fresh))
        });
        Names { space, spellings: spellings.collect() }
    }

    pub fn get(&self, index: usize) -> Ident<'a> {
        let (name, number) = self.spellings[index];
        Ident { space: self.space, name: name.map(Cow::Borrowed), number }
    }
}

/// The spellings of a program's functions and data. Each is found when it is needed.
#[derive(Debug)]
pub struct Symbols<'a> {
    pub(crate) program: &'a Program,
}

impl<'a> Symbols<'a> {
    /// The spellings in `program`.
    pub fn new(program: &'a Program) -> Self {
        Symbols { program }
    }

    pub(crate) fn func(&self, func: FuncId) -> Ident<'a> {
        self.item(Item::Func(func))
    }

    pub(crate) fn data(&self, data: DataId) -> Ident<'a> {
        self.item(Item::Data(data))
    }

    pub(crate) fn item(&self, item: Item) -> Ident<'a> {
        let (name, number) = self.program.spelling(item);
        Ident { space: Space::Symbol, name: Some(Cow::Borrowed(name)), number }
    }
}
