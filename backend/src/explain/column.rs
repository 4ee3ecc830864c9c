//! A column of the page: a bounded number of rows, each of bounded width.

use super::{MAX_GRAPH_BLOCKS, MAX_ROWS, MAX_WIDTH};
use crate::repr::Origin;
use idom_builder::ir::{FuncId, InstId};
use idom_builder::transform::InlinedCall;
use std::collections::HashSet;
use std::fmt::{self, Display, Write};
use std::time::Duration;

const TAB_WIDTH: usize = 4;
/// The instructions that one value or one remark is tied to.
pub(super) const MAX_KEYS: usize = 16;

/// An instruction of the IR as the user made it, and the value that it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub func: FuncId,
    pub inst: InstId,
}

impl Key {
    /// That of `origin`, and then those of the calls that it was inlined at, which `call` looks up.
    pub fn chain(origin: Option<Origin>, call: impl Fn(InlinedCall) -> Origin) -> Vec<Key> {
        let origins = std::iter::successors(origin, |origin| origin.call.map(&call));
        origins.filter_map(|Origin { func, inst, .. }| Some(Key { func, inst: inst? })).collect()
    }
}

/// The language of a column, by which the page finds its values and blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    Source,
    Ir,
    Lir,
    Assembly,
}

/// `assets/model.js` lists these in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RowKind {
    Code,
    /// It starts a block.
    Label,
    /// It starts a file or a function, in which names have new meanings.
    Heading,
    /// Our own words.
    Note,
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    pub kind: RowKind,
    /// A line number or an offset.
    pub margin: String,
    pub text: String,
    /// What it came from. In the source, this is everything that came from it.
    pub keys: Vec<Key>,
    /// The name of each value that it defines, and the user's values that this holds.
    pub values: Vec<(String, Vec<Key>)>,
}

impl Row {
    pub fn new(kind: RowKind, text: impl Display) -> Row {
        let (margin, keys, values) = Default::default();
        Row { kind, margin, text: clipped(text), keys, values }
    }

    pub fn code(text: impl Display, keys: Vec<Key>) -> Row {
        Row { keys, ..Row::new(RowKind::Code, text) }
    }

    /// It keeps no more values than its width can show.
    pub fn defining(self, values: impl Iterator<Item = (impl Display, Vec<Key>)>) -> Row {
        let values = values.take(MAX_WIDTH / 4).map(|(name, keys)| (clipped(name), keys));
        Row { values: values.collect(), ..self }
    }
}

/// A node of the control-flow graph.
#[derive(Clone, Debug)]
pub(super) struct GraphBlock {
    pub id: usize,
    pub name: String,
    pub is_cold: bool,
    /// Whether it ends in a branch, whose first target is for true.
    pub branches: bool,
    pub targets: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Column {
    pub title: String,
    /// What its stage does.
    pub about: &'static str,
    pub syntax: Syntax,
    /// Whether its stage has added, removed or moved an instruction.
    pub is_changed: bool,
    pub time: Option<Duration>,
    pub rows: Vec<Row>,
    pub rows_left_out: usize,
    pub blocks: Vec<GraphBlock>,
    pub blocks_left_out: usize,
    max_rows: usize,
}

impl Column {
    pub fn new(title: impl Into<String>, about: &'static str, syntax: Syntax) -> Column {
        Column {
            title: title.into(),
            about,
            syntax,
            is_changed: true,
            time: None,
            rows: Vec::new(),
            rows_left_out: 0,
            blocks: Vec::new(),
            blocks_left_out: 0,
            max_rows: MAX_ROWS,
        }
    }

    #[cfg(debug_assertions)]
    pub fn unbounded(self) -> Column {
        Column { max_rows: usize::MAX, ..self }
    }

    /// Adds the row that `make` gives, or only counts it if the column is full.
    pub fn add(&mut self, make: impl FnOnce() -> Row) {
        if self.rows.len() < self.max_rows {
            self.rows.push(make());
        } else {
            self.rows_left_out += 1;
        }
    }

    /// The same for the graph. Each target is kept once.
    pub fn add_block(&mut self, make: impl FnOnce() -> GraphBlock) {
        if self.blocks.len() < MAX_GRAPH_BLOCKS {
            let (mut block, mut seen) = (make(), HashSet::new());
            block.targets.retain(|&to| seen.len() < MAX_GRAPH_BLOCKS && seen.insert(to));
            self.blocks.push(block);
        } else {
            self.blocks_left_out += 1;
        }
    }

    /// Every instruction that the rows mention, with repeats.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let values = self.rows.iter().flat_map(|row| &row.values).flat_map(|value| &value.1);
        self.rows.iter().flat_map(|row| &row.keys).chain(values).copied()
    }
}

/// The start of `text`, on one line. A tab becomes spaces, and a character that could hide or
/// reorder its neighbours becomes an escape. The rest of a long text is never formatted.
pub(super) fn clipped(text: impl Display) -> String {
    let mut line = Clipper { text: String::new(), width: 0 };
    if write!(line, "{text}").is_err() {
        line.text.push('…');
    }
    line.text.truncate(line.text.trim_end_matches(' ').len());
    line.text
}

struct Clipper {
    text: String,
    width: usize,
}

impl Clipper {
    fn push(&mut self, c: char) -> fmt::Result {
        if self.width == MAX_WIDTH {
            return Err(fmt::Error);
        }
        self.width += 1;
        self.text.write_char(c)
    }
}

impl Write for Clipper {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|c| match c {
            '\t' => (self.width % TAB_WIDTH..TAB_WIDTH).try_for_each(|_| self.push(' ')),
            '\u{61c}'
            | '\u{200b}'
            | '\u{200e}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
            | '\u{feff}' => c.escape_unicode().try_for_each(|c| self.push(c)),
            _ if c.is_control() => c.escape_debug().try_for_each(|c| self.push(c)),
            _ => self.push(c),
        })
    }
}
