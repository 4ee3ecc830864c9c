//! The values that a case runs on.

use super::case::{Case, Input, Rows};
use crate::generate::operations::{Operation, edge_values, lane_count, width};
use crate::harness::{int, number};
use fastrand::Rng;
use idom::{Const, Op, Ty};

/// The lanes of each input. A scalar has one, and a slice has its elements.
pub type Row = Vec<Vec<Const>>;

const SLICE_LENGTHS: [usize; 6] = [0, 1, 5, 40, 200, 300];

/// The values worth trying in a lane of type `lane`, on its way to operand number `at`.
pub fn values_for(operation: &Operation, at: Option<usize>, lane: Ty) -> Vec<Const> {
    if at.is_none() || at != operation.index_operand() {
        return edge_values(lane).to_vec();
    }
    let lanes = lane_count(operation.operands[0]) as i64;
    let inside: Vec<i64> = match operation.op {
        Op::Gather => (0..6).chain([17, 39, 40, 127, 128, 199, 200, 255, 299, 300]).collect(),
        Op::Shuffle => (0..=2 * lanes).collect(),
        _ => (0..=lanes).collect(),
    };
    // Without its high bits, or times the size of a lane, each of these would be in range.
    let outside = [6, 7, 8, 15, 16, 30, 31, 32, 62, 63].into_iter().filter(|&it| it < width(lane));
    let outside = outside.map(|bit| 1 << bit | 1).chain([-1]);
    inside.into_iter().chain(outside).map(|index| int(lane, index)).collect()
}

pub fn random_bits(ty: Ty, rng: &mut Rng) -> Const {
    Const::from_bits(ty, rng.u128(..)).unwrap()
}

/// A number of any magnitude, or a float near 1, so that sums and products stay finite and round.
fn moderate(ty: Ty, rng: &mut Rng) -> Const {
    if ty.is_float() {
        return number(ty, rng.f64() * 4.0 - 2.0);
    }
    let bits = rng.i128(..) >> (128 - rng.u32(1..=width(ty)));
    Const::from_bits(ty, bits as u128 | u128::from(ty.is_int())).unwrap()
}

/// One input, and the values that its lanes are drawn from.
struct Column {
    input: Input,
    values: Vec<Const>,
    /// Where in `values` each lane starts, so that lanes have different neighbours.
    starts: Vec<usize>,
    is_index: bool,
}

impl Column {
    fn new(operation: &Operation, input: Input, rng: &mut Rng) -> Column {
        let lane = input.ty.pointee().map_or(input.ty.lane(), |it| it.as_scalar().unwrap());
        let mut values = values_for(operation, input.operand, lane);
        rng.shuffle(&mut values);
        let starts = (0..lane_count(input.ty)).map(|_| rng.usize(..values.len())).collect();
        let is_index = input.operand.is_some() && input.operand == operation.index_operand();
        Column { input, values, starts, is_index }
    }

    fn lanes(&self, rng: &mut Rng, mut lane: impl FnMut(&mut Rng, usize) -> Const) -> Vec<Const> {
        if self.input.ty.is_slice() {
            let len = SLICE_LENGTHS[rng.usize(..SLICE_LENGTHS.len())];
            return (0..len).map(|_| random_bits(self.values[0].ty(), rng)).collect();
        }
        (0..self.starts.len()).map(|at| lane(rng, at)).collect()
    }

    fn value(&self, index: usize) -> Const {
        self.values[index % self.values.len()]
    }

    fn random(&self, rng: &mut Rng, draw: fn(Ty, &mut Rng) -> Const) -> Vec<Const> {
        self.lanes(rng, |rng, _| match self.is_index {
            true => self.value(rng.usize(..)),
            false => draw(self.values[0].ty(), rng),
        })
    }

    /// One value in every lane but `odd`, which decides a reduction or a branch.
    fn nearly_uniform(&self, rng: &mut Rng, odd: usize) -> Vec<Const> {
        let usual = self.value(rng.usize(..));
        self.lanes(rng, |rng, at| if at == odd { self.value(rng.usize(..)) } else { usual })
    }
}

pub fn rows(case: &Case) -> Vec<Row> {
    let rng = &mut Rng::with_seed(case.seed);
    let columns = case.inputs().into_iter().map(|input| Column::new(case.operation, input, rng));
    let columns: Vec<Column> = columns.collect();
    let Some(first) = columns.first() else { return vec![Vec::new()] };
    let mut rows: Vec<Row> = Vec::new();
    let mut add = |count, lanes: &mut dyn FnMut(usize, usize, &Column) -> Vec<Const>| {
        let row = |row| columns.iter().enumerate().map(|(at, it)| lanes(row, at, it)).collect();
        rows.extend((0..count).map(row));
    };

    let (lanes, is_thorough) = (first.starts.len(), case.rows == Rows::Pairs);
    let random = if is_thorough { 4 + 64 / lanes } else { 3 };
    add(random, &mut |_, _, it| it.random(rng, random_bits));
    add(random, &mut |_, _, it| it.random(rng, moderate));
    let reduces = lanes > 1 && !case.operation.result.is_vector() && columns.len() == 1;
    let uniform = if reduces { 2 * lanes + 4 } else { 4 };
    add(uniform, &mut |row, _, it| it.nearly_uniform(rng, (row + first.starts[0]) % (lanes + 2)));
    if case.rows != Rows::Few {
        let count = columns.iter().map(|it| it.values.len()).max().unwrap();
        add(count, &mut |row, _, it| it.lanes(rng, |_, at| it.value(row + it.starts[at])));
    }
    if is_thorough && columns.len() > 1 && case.operation.index_operand().is_none() {
        let (firsts, seconds) = (first.values.len(), columns[1].values.len());
        add(firsts.div_ceil(lanes) * seconds.min(firsts * lanes), &mut |row, column, it| {
            it.lanes(rng, |rng, at| match column {
                0 => it.value(row / seconds * lanes + at),
                1 => it.value(row + it.starts[at]),
                _ => it.value(rng.usize(..)),
            })
        });
    }
    for row in &mut rows {
        adjust(case.operation, &columns, row, rng);
    }
    rows
}

/// Makes likely what independent lanes would seldom give.
fn adjust(operation: &Operation, columns: &[Column], row: &mut Row, rng: &mut Rng) {
    let divisor = columns.iter().position(|it| it.input.operand == Some(1));
    match (&mut row[..], divisor) {
        // One lane that traps hides all the others.
        (_, Some(at)) if operation.divides() && operation.result.is_vector() && rng.u8(..8) > 0 => {
            let ty = row[at][0].ty();
            let is_least = |it: &Const| it.to_bits() == 1 << (width(it.ty()) - 1);
            for lane in 0..row[at].len() {
                let overflows = operation.op == Op::SDiv && row[0].get(lane).is_some_and(is_least);
                if row[at][lane] == int(ty, 0) || overflows && row[at][lane] == int(ty, -1) {
                    row[at][lane] = int(ty, 5);
                }
            }
        }
        // The result is then the error of rounding the product.
        ([a, b, c], _) if operation.op == Op::MulAdd && rng.bool() => {
            for ((a, b), c) in a.iter().zip(b).zip(c) {
                match (*a, *b, c) {
                    (Const::F32(a), Const::F32(b), Const::F32(c)) => *c = -(a * b),
                    (Const::F64(a), Const::F64(b), Const::F64(c)) => *c = -(a * b),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
