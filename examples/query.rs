//! A query compiler over columns, in the produce/consume style.
//!
//! An interpreter pays for each operator on each row. Here an operator runs once, while generating:
//! it asks its input to *produce* rows, and passes a closure that emits the code to *consume* one.
//! The whole plan becomes one loop, in which a row is only values in registers.
//!
//! `cargo run --release --example query`

use idom::{Block, Compiled, Module, Value, emit};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

enum Expr {
    Column(usize),
    Number(i64),
    Times(Box<Expr>, Box<Expr>),
    Minus(Box<Expr>, Box<Expr>),
}

enum Plan {
    /// Every row of a table with this many columns.
    Scan(usize),
    /// The rows where the first is less than the second.
    Below(Box<Plan>, Expr, Expr),
    /// Each row, with one more column.
    Extend(Box<Plan>, Expr),
}

type Int<'f, 's> = Value<'f, 's, i64>;
/// The columns, one after another.
type Table<'f> = Value<'f, 'f, &'static [i64]>;
/// Emits the code for one row, into whichever block has that row.
type Consume<'a, 'f> = &'a dyn Fn(&mut Block<'f, '_>, &[Int<'f, '_>]);

impl Expr {
    fn emit<'f, 's>(&self, b: &mut Block<'f, 's>, row: &[Int<'f, '_>]) -> Int<'f, 's> {
        emit!(b, {
            #[host]
            match self {
                Expr::Column(index) => host!(row[*index]),
                Expr::Number(number) => number,
                Expr::Times(x, y) => host!(|b| x.emit(b, row)) * host!(|b| y.emit(b, row)),
                Expr::Minus(x, y) => host!(|b| x.emit(b, row)) - host!(|b| y.emit(b, row)),
            }
        })
    }
}

impl Plan {
    fn produce<'f>(&self, b: &mut Block<'f, '_>, table: Table<'f>, consume: Consume<'_, 'f>) {
        match self {
            Plan::Scan(width) => {
                let rows = emit!(b, table.len() / width);
                let columns: Vec<_> =
                    (0..*width).map(|n| emit!(b, &table[n * rows..][..rows])).collect();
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
                emit!(b, {
                    if host!(|b| x.emit(b, row)) < host!(|b| y.emit(b, row)) {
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

type Query = Compiled<(&'static [i64], &'static mut [i64]), ()>;

/// `SELECT SUM(value) ... GROUP BY key`, where a key is an index into the sums.
fn sum_by(plan: &Plan, key: usize, value: usize) -> Result<Query> {
    let module = Module::new();
    let query = module.declare("query");
    module.define(query, |mut b, (table, sums), ret| {
        plan.produce(&mut b, table, &|b, row| {
            let (key, value) = (row[key], row[value]);
            emit!(b, sums[key as usize] += value);
        });
        b.jump(ret, ());
    })?;
    Ok(idom::compile(&module)?.get(query)?)
}

const REGIONS: usize = 4;

/// The region, quantity, price and cost of sale number `n`.
fn sale(n: i64) -> [i64; 4] {
    [n % REGIONS as i64, n * 7 % 50, 100 + n * 13 % 90, 80 + n * 11 % 70]
}

/// The profit in each region, from the sales of fewer than 24 items that made one.
fn profits(sales: i64) -> Result<[i64; REGIONS]> {
    let [region, quantity, price, cost, profit] = [0, 1, 2, 3, 4];
    let column = |index| Box::new(Expr::Column(index));
    let small = Plan::Below(Box::new(Plan::Scan(4)), *column(quantity), Expr::Number(24));
    let margin = Box::new(Expr::Minus(column(price), column(cost)));
    let extended = Plan::Extend(Box::new(small), Expr::Times(column(quantity), margin));
    let plan = Plan::Below(Box::new(extended), Expr::Number(0), *column(profit));

    let table: Vec<_> =
        (0..4).flat_map(|column| (0..sales).map(move |n| sale(n)[column])).collect();
    let mut sums = [0; REGIONS];
    sum_by(&plan, region, profit)?.call(&table, &mut sums)?;
    Ok(sums)
}

fn main() -> Result<()> {
    for (region, profit) in profits(1_000_000)?.iter().enumerate() {
        println!("region {region}: {profit}");
    }
    Ok(())
}

#[test]
fn the_query_agrees_with_a_plain_loop() -> Result<()> {
    let mut expected = [0; REGIONS];
    for [region, quantity, price, cost] in (0..1000).map(sale).filter(|sale| sale[1] < 24) {
        expected[region as usize] += (quantity * (price - cost)).max(0);
    }
    assert_eq!((profits(1000)?, profits(0)?), (expected, [0; REGIONS]));
    Ok(())
}
