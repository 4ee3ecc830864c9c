//! The arguments and the memory of one call of a kernel, and all that the call did.

use super::super::dice::Dice;
use super::super::operations::edge_values;
use super::body::{Column, Style};
use fastrand::Rng;
use idom::{Arg, Code, Const, Func, TrapKind, Ty};
use std::fmt::Debug;

/// The context holds the address of the raw memory, its size, and two globals, at these offsets.
pub const BASE: i32 = 0;
pub const SIZE: i32 = 8;
pub const GLOBALS: [i32; 2] = [16, 24];
/// The bytes on each side of a column, in which a stray store shows.
const MARGIN: usize = 64;

#[derive(Debug)]
pub struct Call {
    /// The count of most loops.
    pub trips: usize,
    /// Small numbers, for where slices start.
    offsets: [usize; 2],
    /// The first value of each carried variable.
    scalars: Vec<Const>,
    /// The elements of each column, and then the words of the raw memory.
    lengths: Vec<usize>,
    memory_seed: u64,
    fuel: u64,
}

#[derive(Debug)]
pub struct Outcome {
    result: Result<Vec<Const>, (TrapKind, Vec<idom::Frame>)>,
    fuel: u64,
    globals: [u64; 2],
    /// Each column, and then the raw memory.
    memory: Vec<Vec<u8>>,
}

impl Outcome {
    pub fn trap(&self) -> Option<TrapKind> {
        self.result.as_ref().err().map(|trap| trap.0)
    }

    pub fn difference(&self, expected: &Outcome) -> Option<String> {
        fn of<T: Debug + PartialEq>(part: &str, found: &T, expected: &T) -> Option<String> {
            (found != expected)
                .then(|| format!("{part}\n   found {found:?}\nexpected {expected:?}"))
        }
        let in_column = |(column, (found, expected)): (usize, (&Vec<u8>, &Vec<u8>))| {
            let at = (found != expected).then(|| (0..).find(|&at| found[at] != expected[at]))??;
            let [found, expected] = [found, expected].map(|it| &it[at..it.len().min(at + 32)]);
            of(&format!("column {column}, from byte {at} of its margin"), &found, &expected)
        };
        of("result", &self.result, &expected.result)
            .or_else(|| of("fuel", &self.fuel, &expected.fuel))
            .or_else(|| of("globals", &self.globals, &expected.globals))
            .or_else(|| self.memory.iter().zip(&expected.memory).enumerate().find_map(in_column))
    }
}

impl Call {
    pub fn choose(dice: &mut Dice<'_>, style: &Style) -> Call {
        let most = dice.pick(&[40, 80, 150, 150, 300, 5]);
        let trips = most - dice.below(most.min(70) + 1);
        let mut length = || match dice.below(16) {
            0..11 => 5 * trips + 100,
            11 | 12 => trips + dice.below(40),
            13 => 2 * trips + dice.below(8),
            _ => trips.saturating_sub(dice.count(3, 40)),
        };
        Call {
            lengths: (0..=style.columns.len()).map(|_| length()).collect(),
            offsets: [(); 2].map(|()| dice.count(4, 70)),
            scalars: style.carried.iter().map(|&ty| dice.scalar(ty)).collect(),
            memory_seed: dice.below(256) as u64,
            fuel: if dice.one_in(3) { (trips * dice.below(64) / 8) as u64 } else { u64::MAX },
            trips,
        }
    }

    pub(super) fn make(&self, code: &Code, main: Func, style: &Style) -> Outcome {
        let mut rng = Rng::with_seed(self.memory_seed);
        let raw = Column { fields: vec![Ty::I32; 2], is_array: false };
        let columns = || style.columns.iter().chain([&raw]);
        let mut memory: Vec<_> =
            columns().zip(&self.lengths).map(|(it, &len)| Buffer::new(it, len, &mut rng)).collect();
        let (raw, checked) = memory.split_last_mut().unwrap();
        let raw = raw.bytes();
        let mut context = [raw.as_mut_ptr() as u64, raw.len() as u64, rng.u64(..), rng.u64(..9)];

        let mut args: Vec<Arg<'_>> = vec![context.as_mut_ptr().into()];
        for (column, buffer) in style.columns.iter().zip(checked) {
            args.push(Arg::slice_mut_dyn(column.layout(), buffer.bytes()).unwrap());
        }
        let numbers =
            [self.trips, self.offsets[0], self.offsets[1]].map(|it| Const::I64(it as i64));
        args.extend(numbers.iter().chain(&self.scalars).map(|&scalar| Arg::from(scalar)));
        let mut fuel = self.fuel;
        // SAFETY: a kernel checks each raw access against the size of its memory.
        let result = unsafe { code.get_unchecked(main) }.unwrap().call_with_fuel(&mut fuel, args);
        Outcome {
            result: result.map_err(|trap| (trap.kind(), trap.frames().cloned().collect())),
            fuel,
            globals: [context[2], context[3]],
            memory: memory
                .into_iter()
                .zip(columns())
                .map(|(it, column)| it.finish(column))
                .collect(),
        }
    }
}

/// Aligned elements between two margins.
struct Buffer {
    all: Vec<u8>,
    start: usize,
    size: usize,
}

impl Buffer {
    fn new(column: &Column, len: usize, rng: &mut Rng) -> Buffer {
        let size = len * column.layout().size() as usize;
        let all = vec![0xa5; size + 2 * MARGIN + 8];
        let mut buffer = Buffer { start: MARGIN + all.as_ptr().align_offset(8), all, size };
        // In 16, how many values are small, and how many are at an edge. The rest are any bits.
        let (small, edge) = rng.choice([(0, 1), (16, 0), (14, 1), (4, 8)]).unwrap();
        let edges: Vec<_> = column.fields.iter().map(|&ty| edge_values(ty)).collect();
        column.for_each_scalar(buffer.bytes(), |field, ty, bytes| {
            let (any, edges) = (rng.u64(..), edges[field]);
            let (kind, number) = (any >> 20 & 15, (any % 64) as i64 - 8);
            let bits = match ty {
                Ty::Bool => u64::from(kind < small),
                Ty::F32 if kind < small => (number as f32 / 4.0).to_bits().into(),
                Ty::F64 if kind < small => (number as f64 / 4.0).to_bits(),
                _ if kind < small => number as u64,
                _ if kind < small + edge => edges[any as usize % edges.len()].to_bits() as u64,
                _ => any,
            };
            bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
        });
        buffer
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut self.all[self.start..][..self.size]
    }

    /// The bytes with their margins, and with all NaNs alike.
    fn finish(mut self, column: &Column) -> Vec<u8> {
        if column.fields.iter().any(|ty| ty.is_float()) {
            column.for_each_scalar(self.bytes(), |_, ty, bytes| {
                let is_nan = match ty {
                    Ty::F32 => f32::from_le_bytes(bytes.try_into().unwrap()).is_nan(),
                    Ty::F64 => f64::from_le_bytes(bytes.try_into().unwrap()).is_nan(),
                    _ => false,
                };
                if is_nan {
                    bytes.fill(0xff);
                }
            });
        }
        self.all.drain(..self.start - MARGIN);
        self.all.truncate(self.size + 2 * MARGIN);
        self.all
    }
}

impl Column {
    /// Visits each field of each element.
    fn for_each_scalar(&self, mut bytes: &mut [u8], mut visit: impl FnMut(usize, Ty, &mut [u8])) {
        let sizes: Vec<_> = self.fields.iter().map(|ty| ty.size().unwrap() as usize).collect();
        while !bytes.is_empty() {
            for (field, &size) in sizes.iter().enumerate() {
                visit(field, self.fields[field], bytes.split_off_mut(..size).unwrap());
            }
        }
    }
}
