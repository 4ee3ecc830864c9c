//! Bytes, labels and jumps, with branch relaxation.
//!
//! Jumps and padding are kept beside the other bytes until the end, when their sizes are chosen.
//! Every jump starts in the target's longest form, which reaches all of an image, and a fixed number
//! of passes shortens those that are near enough. A shortened jump only brings others nearer, so
//! stopping early is always right.

use crate::repr::*;
use crate::target::{Jumps, System, Target};
use idom_builder::Signature;

const SHORTENING_PASSES: usize = 2;

ids!(Label "label");

/// A point in the code, before the sizes of the gaps ahead of it are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mark {
    bytes: u32,
    gaps: u32,
}

/// A jump, or without a label some padding.
#[derive(Debug)]
struct Gap<T: Jumps> {
    at: u32,
    size: u8,
    cond: Option<T::Cond>,
    to: Label,
    /// The size of the gaps before it.
    shift: u32,
}

/// Something that is filled in, or passed on, once its offset is known.
#[derive(Clone, Copy, Debug)]
enum Fixup {
    /// A reference in an instruction.
    Label(Label),
    Symbol(Symbol),
    /// Four bytes that hold the distance from the first label to the second.
    Distance(Label, Label),
    /// An index into `sites`.
    Site(u32, Label),
    Note(Note),
}

#[derive(Debug, Default)]
pub(crate) struct Assembler<T: Target> {
    bytes: Vec<u8>,
    /// Once the code is finished, the last is an empty one at its end.
    gaps: Vec<Gap<T>>,
    labels: Table<Label, Mark>,
    latest_label: Mark,
    fixups: Vec<(Mark, Fixup)>,
    /// Their offsets are not known yet.
    sites: Vec<Site>,
    frames: Vec<(Mark, FrameMark)>,
    takes_notes: bool,
    pub encoding: T::Encoding,
}

/// Appends the `len` low bytes of `word`, the lowest first.
pub(crate) fn put(bytes: &mut Vec<u8>, word: u64, len: usize) {
    let end = bytes.len() + len;
    bytes.extend_from_slice(&word.to_le_bytes());
    bytes.truncate(end);
}

impl<T: Target> Assembler<T> {
    /// Starts afresh on code for `image`, with `labels` labels that the caller numbers itself.
    pub fn begin(&mut self, labels: usize, routine: Routine, image: &Image) {
        self.bytes.clear();
        self.gaps.clear();
        self.fixups.clear();
        self.sites.clear();
        self.frames.clear();
        self.labels.reset(labels, Mark::default());
        self.latest_label = Mark::default();
        self.encoding = T::Encoding::default();
        self.takes_notes = image.notes.is_some();
        self.note(Note::Start(routine));
    }

    /// Appends to `image` the routine that `write` makes, and gives its offset.
    pub fn routine(&mut self, name: Routine, image: &mut Image, write: impl Fn(&mut Self)) -> u32 {
        self.begin(0, name, image);
        write(self);
        self.append_to(image)
    }

    /// Appends to `image` the entry for functions of `signature`, and gives its offset.
    pub fn entry(&mut self, signature: &Signature, system: System, image: &mut Image) -> u32 {
        let write = |asm: &mut _| T::entry(asm, signature, &T::conventions(system));
        self.routine(Routine::Runtime("idom_entry"), image, write)
    }

    pub fn mark(&self) -> Mark {
        Mark { bytes: self.bytes.len() as u32, gaps: self.gaps.len() as u32 }
    }

    pub fn takes_notes(&self) -> bool {
        self.takes_notes
    }

    pub fn note(&mut self, note: Note) {
        if self.takes_notes {
            self.fixups.push((self.mark(), Fixup::Note(note)));
        }
    }

    pub fn mark_frame(&mut self, mark: FrameMark) {
        self.frames.push((self.mark(), mark));
    }

    /// Follows calls that never return. Frame marks are looked up by the return address, so that
    /// must still be in the caller's own code.
    pub fn after_last_call(&mut self) {
        if !self.frames.is_empty() {
            self.bytes.push(T::FILLER);
        }
    }

    /// Notes that the call which was just written returns here.
    pub fn site(&mut self, kind: SiteKind, origin: Origin, frame: FrameShape, handler: Label) {
        self.fixups.push((self.mark(), Fixup::Site(self.sites.len() as u32, handler)));
        self.sites.push(Site { return_offset: 0, kind, origin, frame, handler: None });
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Mark::default())
    }

    pub fn bind(&mut self, label: Label) {
        self.latest_label = self.mark();
        self.labels[label] = self.latest_label;
    }

    /// Removes the `len` bytes before `end`, if nothing follows them yet and no jump can lead past
    /// them. As many bytes must then take their place.
    pub fn take_back(&mut self, end: Mark, len: usize) -> bool {
        let is_last = end == self.mark() && end != self.latest_label;
        if is_last {
            self.bytes.truncate(self.bytes.len() - len);
        }
        is_last
    }

    pub fn put(&mut self, word: u64, len: usize) {
        put(&mut self.bytes, word, len);
    }

    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn jump(&mut self, cond: Option<T::Cond>, to: Label) {
        let (at, size) = (self.bytes.len() as u32, T::jump_size(cond, i32::MAX));
        self.gaps.push(Gap { at, size, cond, to, shift: 0 });
    }

    pub fn align(&mut self) {
        let (at, size) = (self.bytes.len() as u32, Image::ALIGNMENT as u8 - 1);
        self.gaps.push(Gap { at, size, cond: None, to: Label::NONE, shift: 0 });
    }

    /// Has the target's `resolve` make what is written next refer to `label`.
    pub fn refer_to_label(&mut self, label: Label) {
        self.fixups.push((self.mark(), Fixup::Label(label)));
    }

    /// The same for a symbol, which is left to the linker.
    pub fn refer_to_symbol(&mut self, symbol: Symbol) {
        self.fixups.push((self.mark(), Fixup::Symbol(symbol)));
    }

    pub fn distance(&mut self, from: Label, to: Label) {
        self.fixups.push((self.mark(), Fixup::Distance(from, to)));
        self.put(0, 4);
    }

    /// The offset of `mark` in its routine, once that is finished.
    pub fn offset(&self, mark: Mark) -> u32 {
        mark.bytes + self.gaps[mark.gaps as usize].shift
    }

    /// Adds the code, its references, its sites and its notes to `image`, and gives where it starts.
    pub fn append_to(&mut self, image: &mut Image) -> u32 {
        let start = image.align(T::FILLER);
        self.note(Note::End);
        if !self.frames.is_empty() {
            self.mark_frame(FrameMark::End);
        }
        self.choose_sizes();
        self.write_code(&mut image.code);
        image.frames.extend(self.frames.iter().map(|&(at, mark)| (start + self.offset(at), mark)));
        let offset_of = |label| start + self.offset(self.labels[label]);
        for &(mark, fixup) in &self.fixups {
            let offset = start + self.offset(mark);
            match fixup {
                Fixup::Label(label) => T::resolve(&mut image.code, offset, offset_of(label)),
                Fixup::Symbol(symbol) => image.refer(offset, symbol),
                Fixup::Distance(from, to) => {
                    let distance = offset_of(to).wrapping_sub(offset_of(from));
                    image.code[offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
                }
                Fixup::Site(index, handler) => {
                    let handler = handler.some().and_then(|label| offset_of(label).try_into().ok());
                    image.sites.push(Site {
                        return_offset: offset,
                        handler,
                        ..self.sites[index as usize]
                    })
                }
                Fixup::Note(note) => image.notes.get_or_insert_default().push((offset, note)),
            }
        }
        start
    }

    fn choose_sizes(&mut self) {
        let at = self.bytes.len() as u32;
        self.gaps.push(Gap { at, size: 0, cond: None, to: Label::NONE, shift: 0 });
        for _ in 0..SHORTENING_PASSES {
            self.measure(false);
            for index in 0..self.gaps.len() {
                let Gap { at, size, cond, to, shift } = self.gaps[index];
                let Some(&target) = self.labels.get(to) else { continue };
                let distance = self.offset(target).wrapping_sub(at + shift) as i32;
                let span = distance - if distance > 0 { size.into() } else { 0 };
                self.gaps[index].size = T::jump_size(cond, span);
            }
        }
        self.measure(true);
    }

    /// Until the last time, padding counts as the most that it can be.
    fn measure(&mut self, is_final: bool) {
        let mut shift = 0u32;
        for gap in &mut self.gaps {
            if is_final && !gap.to.is_some() && gap.size > 0 {
                gap.size = ((gap.at + shift).wrapping_neg() % Image::ALIGNMENT as u32) as u8;
            }
            gap.shift = shift;
            shift += u32::from(gap.size);
        }
    }

    fn write_code(&self, code: &mut Vec<u8>) {
        let mut copied = 0;
        for &Gap { at, size, cond, to, shift } in &self.gaps {
            code.extend_from_slice(&self.bytes[copied..at as usize]);
            copied = at as usize;
            match self.labels.get(to).map(|&to| self.offset(to).wrapping_sub(at + shift)) {
                Some(distance) => T::write_jump(cond, size, distance as i32, code),
                None => T::write_padding(size.into(), code),
            }
        }
    }
}
