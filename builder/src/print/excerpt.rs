//! A function cut down to what a person can take in: the text under an error, and a diagram.

use super::listing::{Line, Listing};
use super::literal::commas;
use crate::diagram::{Diagram, Node, Row};
use crate::ir::{BlockId, Op};

/// A function or a diagram's block with no more lines than this is shown whole.
const WHOLE: usize = 40;
/// Otherwise, this many lines are shown on each side of one that matters.
const CONTEXT: usize = 3;
/// The characters of a line that are shown.
const WIDTH: usize = 120;

/// A line that an error points at, and what happens there.
pub(crate) type Mark = (Line, &'static str);

/// `text` on one line of bounded length.
fn clipped(text: impl ToString) -> String {
    let text = text.to_string().replace(",\n        ", ", ");
    match text.char_indices().nth(WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl Listing<'_> {
    /// The function's text, with `>` before each marked line.
    pub(crate) fn excerpt(&self, marks: &[Mark]) -> String {
        let rows = self.rows(self.lines().collect(), marks).into_iter();
        let rows =
            rows.map(|row| format!("{} {}", if row.is_marked { '>' } else { ' ' }, row.text));
        rows.collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn diagram(
        &self,
        idom: impl Fn(BlockId) -> Option<BlockId>,
        marks: &[Mark],
        path: &[BlockId],
    ) -> Diagram {
        let node = |&block: &BlockId| Node {
            id: block.0,
            name: clipped(self.block(block)),
            rows: self.rows(self.lines_of(block).collect(), marks),
            edges: self.ways_out(block),
            idom: idom(block).map(|idom| idom.0),
            is_cold: self.blocks[block.index()].cold,
        };
        let title = Row {
            text: clipped(self.header().to_string().trim_end_matches(" {")),
            is_marked: marks.iter().any(|mark| mark.0 == Line::Header),
        };
        let path = path.iter().map(|block| block.0).collect();
        Diagram { title, nodes: self.order.iter().map(node).collect(), path }
    }

    fn ways_out(&self, block: BlockId) -> Vec<(u32, String)> {
        let Some(&last) = self.blocks[block.index()].insts.last() else { return Vec::new() };
        let conditions = match self.body.insts[last.index()].op {
            Op::Branch => vec!["true".to_owned(), "false".to_owned()],
            op if op.is_try_call() => vec!["returns".to_owned(), "traps".to_owned()],
            Op::Switch => {
                let cases = self.keys(last).into_iter().skip(1).map(|keys| clipped(commas(&keys)));
                ["default".to_owned()].into_iter().chain(cases).collect()
            }
            _ => vec![String::new()],
        };
        self.body.edges(last).iter().map(|edge| edge.target.0).zip(conditions).collect()
    }

    /// `lines`, or if there are many, the ends and the marked ones with their labels and neighbours.
    fn rows(&self, lines: Vec<Line>, marks: &[Mark]) -> Vec<Row> {
        let mut shown = vec![lines.len() <= WHOLE; lines.len()];
        let marked = marks.iter().filter_map(|mark| lines.iter().position(|&line| line == mark.0));
        for at in marked.chain([0, lines.len() - 1]) {
            shown[at.saturating_sub(CONTEXT)..lines.len().min(at + CONTEXT + 1)].fill(true);
            let label = lines[..=at].iter().rposition(|line| matches!(line, Line::Label(_)));
            shown[label.unwrap_or(0)] = true;
        }
        let (mut rows, mut start) = (Vec::new(), 0);
        for run in shown.chunk_by(bool::eq) {
            if run[0] || run.len() == 1 {
                rows.extend(lines[start..][..run.len()].iter().map(|&line| self.row(line, marks)));
            } else {
                rows.push(Row {
                    text: format!("    // … {} lines", run.len()), is_marked: false
                });
            }
            start += run.len();
        }
        rows
    }

    fn row(&self, line: Line, marks: &[Mark]) -> Row {
        let text = clipped(self.line(line));
        let roles: Vec<_> = marks.iter().filter(|mark| mark.0 == line).map(|mark| mark.1).collect();
        match roles.is_empty() {
            true => Row { text, is_marked: false },
            false => Row { text: format!("{text}   // {}", roles.join(", ")), is_marked: true },
        }
    }
}
