//! The types, constants, functions and variables that random closures mention.

use std::cell::Cell;
use std::fmt::Debug;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, idom::Element)]
#[repr(transparent)]
pub struct Word(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, idom::Element)]
#[repr(C)]
pub struct Point {
    pub x: i32,
    pub y: u8,
    pub word: Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, idom::Element)]
#[repr(i8)]
pub enum Suit {
    Clubs = -2,
    Hearts,
    Spades = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, idom::Element)]
#[repr(u8)]
pub enum Figure {
    Empty,
    Circle(f32),
    Line(i64, Suit),
    Frame { width: u8, height: u16 },
}

#[derive(Clone, Copy, Debug, PartialEq, idom::Aggregate)]
pub struct Entry {
    pub key: Option<u8>,
    pub figure: Figure,
}

// These take `self`, which is read before an argument can change it.
impl Point {
    pub fn mixed(self, n: i32) -> i32 {
        (self.x ^ n) * 3 + i32::from(self.y) + self.word.0 as i32
    }
}

impl Entry {
    pub fn or(self, key: u8) -> u8 {
        self.key.unwrap_or(key) ^ u8::from(matches!(self.figure, Figure::Empty))
    }
}

pub const ORIGIN: Point = Point { x: 0, y: 1, word: Word(2) };
/// It is sorted, and has no number twice, so a binary search has one answer.
pub const TABLE: &[u16] = &[0, 1, 3, 8, 255, 4000, u16::MAX];
pub static BYTES: [u8; 8] = *b" a1\0\xffZ\t\n";

pub struct Config {
    pub table: Vec<u16>,
    pub name: &'static [u8],
    pub scale: f32,
    pub origin: Point,
    pub limit: Option<i64>,
}

/// The variables `config` and `words`.
pub fn surroundings() -> (Config, Vec<u8>) {
    let (table, origin) = (vec![5, 0, 5, 700, 1], Point { x: -9, ..ORIGIN });
    let config = Config { table, name: b"idom ", scale: 2.5, origin, limit: Some(-3) };
    (config, vec![1, 1, 200, 0, b'x', 4])
}

thread_local! {
    static NOTES: Cell<Vec<u64>> = const { Cell::new(Vec::new()) };
}

/// Records `value` with no borrow, so that the order of calls of several closures shows. It gives
/// the number of notes so far.
pub fn note(value: u64) -> u64 {
    let mut notes = NOTES.take();
    notes.push(value);
    let count = notes.len() as u64;
    NOTES.set(notes);
    count
}

pub(crate) fn take_notes() -> Vec<u64> {
    NOTES.take()
}

fn noted_hash(value: &dyn Debug) -> u64 {
    let hash = format!("{value:?}").bytes().fold(0, |hash, byte| hash * 31 + u64::from(byte));
    note(hash);
    hash
}

/// Notes a hash of `value`, and gives it.
pub fn digest<T: Debug>(value: T) -> u64 {
    noted_hash(&value)
}

pub fn digest_u8s(values: &[u8]) -> u64 {
    noted_hash(&values)
}

pub fn digest_u16s(values: &[u16]) -> u64 {
    noted_hash(&values)
}
