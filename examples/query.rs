//! A query compiler over columns, in the produce/consume style.
//!
//! An interpreter pays for each operator on each row. Here an operator runs once, while generating:
//! it asks its input to *produce* rows, and passes a closure that emits the code to *consume* one.
//! The whole plan becomes one loop, in which a row is only values in registers.
//!
//! Money is a decimal: an `i128` that counts units of 10^-12, so that sums are exact.
//!
//! `cargo run --release --example query`

use idom::{Block, Compiled, Dyn, Module, Ty, Value, emit};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The decimal 1.
const ONE: i128 = 1_000_000_000_000;

enum Expr {
    Column(usize),
    Integer(i64),
    Decimal(i128),
    Times(Box<Expr>, Box<Expr>),
    Minus(Box<Expr>, Box<Expr>),
}

enum Plan {
    /// Every row of a table with this many columns of integers, and then of decimals.
    Scan(usize, usize),
    /// The rows where the first is less than the second.
    Below(Box<Plan>, Expr, Expr),
    /// Each row, with one more column.
    Extend(Box<Plan>, Expr),
}

/// An `i64` for an integer, or an `i128` for a decimal. Only the plan says which.
type Cell<'f, 's> = Value<'f, 's, Dyn>;
/// The columns of each type, one after another.
type Table<'f> = (Value<'f, 'f, &'static [i64]>, Value<'f, 'f, &'static [i128]>);
/// Emits the code for one row, into whichever block has that row.
type Consume<'a, 'f> = &'a dyn Fn(&mut Block<'f, '_>, &[Cell<'f, '_>]);

fn is_decimal(cell: Cell) -> bool {
    cell.ty() == Ty::I128
}

fn as_decimal<'f, 's>(b: &mut Block<'f, 's>, cell: Cell<'f, '_>) -> Value<'f, 's, i128> {
    emit!(b, cell as i128 * host!(if is_decimal(cell) { 1 } else { ONE }))
}

impl Expr {
    fn emit<'f, 's>(&self, b: &mut Block<'f, 's>, row: &[Cell<'f, '_>]) -> Cell<'f, 's> {
        match self {
            Expr::Column(index) => b.value(row[*index]),
            Expr::Integer(number) => b.value(*number).into_dyn(),
            Expr::Decimal(units) => b.value(*units).into_dyn(),
            Expr::Times(x, y) => {
                let (x, y) = (x.emit(b, row), y.emit(b, row));
                match (is_decimal(x), is_decimal(y)) {
                    (false, false) => emit!(b, x * y),
                    // The product of two counts units of 10^-24.
                    (true, true) => emit!(b, x as i128 * y as i128 / ONE).into_dyn(),
                    _ => emit!(b, x as i128 * y as i128).into_dyn(),
                }
            }
            Expr::Minus(x, y) => {
                let (x, y) = Expr::emit_alike(b, row, x, y);
                emit!(b, x - y)
            }
        }
    }

    /// Emits both, as decimals if either is one.
    fn emit_alike<'f, 's>(
        b: &mut Block<'f, 's>,
        row: &[Cell<'f, '_>],
        x: &Expr,
        y: &Expr,
    ) -> (Cell<'f, 's>, Cell<'f, 's>) {
        let (x, y) = (x.emit(b, row), y.emit(b, row));
        if x.ty() == y.ty() {
            return (x, y);
        }
        (as_decimal(b, x).into_dyn(), as_decimal(b, y).into_dyn())
    }
}

impl Plan {
    fn produce<'f>(&self, b: &mut Block<'f, '_>, table: Table<'f>, consume: Consume<'_, 'f>) {
        match self {
            Plan::Scan(integers, decimals) => {
                let (whole, exact) = table;
                let rows = emit!(b, (whole.len() + exact.len()) / (integers + decimals));
                let mut columns = Vec::new();
                for (cells, count) in [(whole.into_dyn(), integers), (exact.into_dyn(), decimals)] {
                    columns.extend((0..*count).map(|n| emit!(b, &cells[n * rows..][..rows])));
                }
                emit!(b, {
                    for index in 0..rows {
                        host!(|b| {
                            let row: Vec<_> =
                                columns.iter().map(|&cells| b.index(cells, index)).collect();
                            consume(b, &row);
                        });
                    }
                });
            }
            Plan::Below(input, x, y) => input.produce(b, table, &|b, row| {
                let (x, y) = Expr::emit_alike(b, row, x, y);
                emit!(b, {
                    if x < y {
                        host!(|b| consume(b, row));
                    }
                });
            }),
            Plan::Extend(input, expr) => input.produce(b, table, &|b, row| {
                let cell = expr.emit(b, row);
                consume(b, &[row, &[cell]].concat());
            }),
        }
    }
}

type Query = Compiled<(&'static [i64], &'static [i128], &'static mut [i128]), ()>;

/// `SELECT SUM(value) ... GROUP BY key`, where a key is an index into the sums, which are decimals.
fn sum_by(plan: &Plan, key: usize, value: usize) -> Result<Query> {
    let module = Module::new();
    let query = module.declare("query");
    module.define(query, |mut b, (integers, decimals, sums), ret| {
        plan.produce(&mut b, (integers, decimals), &|b, row| {
            let (key, value) = (row[key], as_decimal(b, row[value]));
            emit!(b, sums[key as usize] += value);
        });
        b.jump(ret, ());
    })?;
    Ok(idom::compile(&module)?.get(query)?)
}

const REGIONS: usize = 4;
/// What is left of a margin after tax.
const NET: i128 = ONE / 100 * 81;

/// The region, quantity and cost of sale number `n`, and its price, which is a decimal.
fn sale(n: i64) -> ([i64; 3], i128) {
    let cents = 10_000 + n * 1301 % 9000;
    ([n % REGIONS as i64, n * 7 % 50, 80 + n * 11 % 70], i128::from(cents) * (ONE / 100))
}

/// The net profit in each region, from the sales of fewer than 24 items that made one.
fn profits(sales: i64) -> Result<[i128; REGIONS]> {
    let [region, quantity, cost, price, profit] = [0, 1, 2, 3, 4];
    let column = |index| Box::new(Expr::Column(index));
    let small = Plan::Below(Box::new(Plan::Scan(3, 1)), *column(quantity), Expr::Integer(24));
    let margin = Box::new(Expr::Minus(column(price), column(cost)));
    let net = Box::new(Expr::Times(margin, Box::new(Expr::Decimal(NET))));
    let extended = Plan::Extend(Box::new(small), Expr::Times(column(quantity), net));
    let plan = Plan::Below(Box::new(extended), Expr::Integer(0), *column(profit));

    let integers: Vec<_> =
        (0..3).flat_map(|column| (0..sales).map(move |n| sale(n).0[column])).collect();
    let prices: Vec<_> = (0..sales).map(|n| sale(n).1).collect();
    let mut sums = [0; REGIONS];
    sum_by(&plan, region, profit)?.call(&integers, &prices, &mut sums)?;
    Ok(sums)
}

fn main() -> Result<()> {
    for (region, profit) in profits(1_000_000)?.iter().enumerate() {
        println!("region {region}: {}.{:04}", profit / ONE, profit % ONE / (ONE / 10_000));
    }
    Ok(())
}

#[test]
fn the_query_agrees_with_a_plain_loop() -> Result<()> {
    let mut expected = [0; REGIONS];
    for ([region, quantity, cost], price) in (0..1000).map(sale).filter(|sale| sale.0[1] < 24) {
        let margin = price - i128::from(cost) * ONE;
        expected[region as usize] += (i128::from(quantity) * margin / 100 * 81).max(0);
    }
    assert_eq!((profits(1000)?, profits(0)?), (expected, [0; REGIONS]));
    Ok(())
}
