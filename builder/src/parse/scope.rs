//! Names that may be used before they are defined.
//!
//! Each gets a slot when it is first mentioned. What refers to it holds the slot until the scope
//! ends, when every slot must have been defined.

use super::cursor::{Cursor, Parsed};
use super::lexer::Position;
use crate::error::{ErrorKind, Report};
use crate::print::{Ident, Space};
use std::collections::HashMap;

struct Slot<'t, T> {
    ident: Ident<'t>,
    /// Where it is defined, or until then where it is first used.
    at: Position,
    meaning: Option<T>,
}

pub(super) struct Scope<'t, T> {
    space: Space,
    indices: HashMap<Ident<'t>, u32>,
    slots: Vec<Slot<'t, T>>,
}

impl<'t, T: Copy> Scope<'t, T> {
    pub fn new(space: Space) -> Self {
        Scope { space, indices: HashMap::new(), slots: Vec::new() }
    }

    /// Reads a name, and gives its slot.
    pub fn mention(&mut self, cursor: &mut Cursor<'t>) -> Parsed<u32> {
        let (at, ident) = (cursor.at, cursor.ident(self.space)?);
        Ok(*self.indices.entry(ident).or_insert_with_key(|ident| {
            self.slots.push(Slot { ident: ident.clone(), at, meaning: None });
            self.slots.len() as u32 - 1
        }))
    }

    /// Gives `slot` its meaning, by a definition at `at`.
    pub fn define(&mut self, cursor: &Cursor, slot: u32, at: Position, meaning: T) -> Parsed<()> {
        let slot = &mut self.slots[slot as usize];
        let first = std::mem::replace(&mut slot.at, at);
        if slot.meaning.replace(meaning).is_none() {
            return Ok(());
        }
        let help = match self.space {
            Space::Value => "a value has one definition; use a block parameter or a `var`",
            _ => "choose another name",
        };
        let report =
            Report::new(ErrorKind::Redefined, format!("`{}` is defined twice", slot.ident));
        let report = report.note("first", cursor.location(first));
        Err(report.note("again", cursor.location(at)).help(help).into())
    }

    /// Whether something called `name` has been mentioned, in linear time.
    pub fn has_name(&self, name: &str) -> bool {
        self.slots.iter().any(|slot| slot.ident.name.as_deref() == Some(name))
    }

    pub fn ident(&self, slot: u32) -> &Ident<'t> {
        &self.slots[slot as usize].ident
    }

    /// The meaning of `slot`, which must have one by now.
    pub fn meaning(&self, cursor: &Cursor, slot: u32) -> Parsed<T> {
        let Slot { ident, at, meaning } = &self.slots[slot as usize];
        meaning.ok_or_else(|| {
            let message = match self.space {
                Space::Symbol => format!("the module has no `{ident}`"),
                Space::Value => format!("the function has no value `{ident}`"),
                Space::Variable => format!("no `var` before this declares `{ident}`"),
                Space::Block => format!("the function has no block `{ident}`"),
            };
            cursor.report(ErrorKind::Undefined, *at, message).into()
        })
    }

    /// The meaning of each slot.
    pub fn finish(&self, cursor: &Cursor) -> Parsed<Vec<T>> {
        (0..self.slots.len() as u32).map(|slot| self.meaning(cursor, slot)).collect()
    }
}
