//! Bytes, labels and jumps.
//!
//! Jumps and padding are kept beside the other bytes until the end, when their sizes are chosen.
//! Every jump starts long, and a fixed number of passes shortens those that are near enough. A
//! shortened jump only brings others nearer, so stopping early is always right.

use crate::repr::image::{Image, Reference};
use crate::repr::lir::Symbol;
use crate::repr::notes::{Note, Routine};
use crate::x64::Cond;
use idom_builder::graphs::reset;

const SHORTENING_PASSES: usize = 2;
const ALIGNMENT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(pub u32);

/// A point in the code, before the sizes of the gaps ahead of it are known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    bytes: u32,
    gaps: u32,
}

#[derive(Clone, Copy, Debug)]
enum Filling {
    Jump(Option<Cond>, Label),
    Padding,
}

#[derive(Clone, Copy, Debug)]
struct Gap {
    at: u32,
    size: u8,
    filling: Filling,
}

/// Four bytes that hold the distance to `target`, from `base` or else from their own end.
#[derive(Clone, Copy, Debug)]
struct Distance {
    field: Mark,
    target: Label,
    base: Option<Label>,
}

#[derive(Debug, Default)]
pub(super) struct Assembler {
    bytes: Vec<u8>,
    gaps: Vec<Gap>,
    labels: Vec<Mark>,
    distances: Vec<Distance>,
    /// Four bytes that the linker fills in with the distance to a symbol, or to its address.
    symbols: Vec<(Mark, Symbol)>,
    /// `None` unless they are wanted.
    notes: Option<Vec<(Mark, Note)>>,
    /// For each gap, the size of those before it, and then the size of them all.
    shifts: Vec<u32>,
}

impl Assembler {
    /// Starts afresh on code for `image`, with `labels` labels that the caller numbers itself.
    pub fn begin(&mut self, labels: usize, routine: Routine, image: &Image) {
        self.bytes.clear();
        self.gaps.clear();
        self.distances.clear();
        self.symbols.clear();
        reset(&mut self.labels, labels, Mark::default());
        self.notes = image.notes.as_ref().map(|_| vec![(self.mark(), Note::Start(routine))]);
    }

    /// Adds the code, its references and its notes to `image`, and gives where it starts.
    pub fn append_to(&mut self, image: &mut Image) -> u32 {
        let start = image.align();
        self.finish(&mut image.code);
        let offset = |mark| start + self.offset(mark);
        let symbols = self.symbols.iter();
        image
            .references
            .extend(symbols.map(|&(mark, symbol)| Reference { offset: offset(mark), symbol }));
        if let (Some(all), Some(notes)) = (&mut image.notes, &self.notes) {
            all.extend(notes.iter().map(|&(mark, note)| (offset(mark), note)));
            all.push((image.code.len() as u32, Note::End));
        }
        start
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { bytes: self.bytes.len() as u32, gaps: self.gaps.len() as u32 }
    }

    #[inline]
    pub fn note(&mut self, note: Note) {
        let mark = self.mark();
        if let Some(notes) = &mut self.notes {
            notes.push((mark, note));
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Mark::default());
        Label(self.labels.len() as u32 - 1)
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.mark();
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn dword(&mut self, value: i32) {
        self.raw(&value.to_le_bytes());
    }

    #[inline]
    pub fn jump(&mut self, cond: Option<Cond>, to: Label) {
        let size = if cond.is_some() { 6 } else { 5 };
        self.gaps.push(Gap { at: self.bytes.len() as u32, size, filling: Filling::Jump(cond, to) });
    }

    pub fn align(&mut self) {
        self.gaps.push(Gap {
            at: self.bytes.len() as u32,
            size: ALIGNMENT as u8 - 1,
            filling: Filling::Padding,
        });
    }

    pub fn distance(&mut self, target: Label, base: Option<Label>) {
        self.distances.push(Distance { field: self.mark(), target, base });
        self.dword(0);
    }

    pub fn symbol(&mut self, symbol: Symbol) {
        self.symbols.push((self.mark(), symbol));
        self.dword(0);
    }

    /// The offset of `mark`, once the code is finished.
    #[inline]
    pub fn offset(&self, mark: Mark) -> u32 {
        mark.bytes + self.shifts[mark.gaps as usize]
    }

    fn offset_of(&self, label: Label) -> i32 {
        self.offset(self.labels[label.0 as usize]) as i32
    }

    /// Appends the code to `out`, whose length must be aligned.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        for _ in 0..SHORTENING_PASSES {
            self.shorten_jumps();
        }
        self.measure(true);
        let (origin, mut copied) = (out.len(), 0);
        for &Gap { at, size, filling } in &self.gaps {
            out.extend_from_slice(&self.bytes[copied..at as usize]);
            copied = at as usize;
            let Filling::Jump(cond, to) = filling else {
                pad(out, size.into());
                continue;
            };
            let distance = self.offset_of(to) - (out.len() - origin) as i32 - i32::from(size);
            let [a, b, c, d] = distance.to_le_bytes();
            match (cond, size) {
                (None, 2) => out.extend([0xeb, a]),
                (None, _) => out.extend([0xe9, a, b, c, d]),
                (Some(cond), 2) => out.extend([0x70 + cond as u8, a]),
                (Some(cond), _) => out.extend([0x0f, 0x80 + cond as u8, a, b, c, d]),
            }
        }
        out.extend_from_slice(&self.bytes[copied..]);
        for &Distance { field, target, base } in &self.distances {
            let field = self.offset(field) as usize;
            let distance =
                self.offset_of(target) - base.map_or(field as i32 + 4, |base| self.offset_of(base));
            out[origin + field..][..4].copy_from_slice(&distance.to_le_bytes());
        }
    }

    fn shorten_jumps(&mut self) {
        self.measure(false);
        for index in 0..self.gaps.len() {
            let Gap { at, size, filling: Filling::Jump(_, to) } = self.gaps[index] else {
                continue;
            };
            let (start, target) = ((at + self.shifts[index]) as i32, self.offset_of(to));
            let end = start + if target > start { size.into() } else { 2 };
            if i8::try_from(target - end).is_ok() {
                self.gaps[index].size = 2;
            }
        }
    }

    /// Until the last time, padding counts as the most that it can be.
    fn measure(&mut self, is_final: bool) {
        self.shifts.clear();
        let mut total = 0;
        for gap in &mut self.gaps {
            self.shifts.push(total);
            if is_final && matches!(gap.filling, Filling::Padding) {
                gap.size = ((gap.at + total).wrapping_neg() % ALIGNMENT as u32) as u8;
            }
            total += u32::from(gap.size);
        }
        self.shifts.push(total);
    }
}

/// Adds `size` bytes that do nothing, in few instructions.
fn pad(out: &mut Vec<u8>, mut size: usize) {
    const NOPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while size > 0 {
        let nop = NOPS[size.min(NOPS.len()) - 1];
        out.extend_from_slice(nop);
        size -= nop.len();
    }
}
