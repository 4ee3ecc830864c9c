//! Tables as JSON, with every sample.

use super::{Case, Floor, Over, Table, text};
use serde_json::{Map, Value, json};

pub fn json(tables: &[Table]) -> Value {
    let tables = tables.iter().map(|table| {
        let cases: Vec<_> = table.cases.iter().map(|each| case(table, each)).collect();
        let floors: Vec<_> = table.floors.iter().map(|&each| floor(table, each)).collect();
        let body = json!({
            "title": table.title,
            "unit": table.unit,
            "columns": table.columns,
            "cases": cases,
            "floors": floors,
        });
        (table.name.to_owned(), body)
    });
    Map::from_iter(tables).into()
}

fn case(table: &Table, case: &Case) -> Value {
    let medians: Vec<_> = (0..table.columns.len()).map(|column| case.median(column)).collect();
    json!({ "name": case.name, "medians": medians, "ratio": case.ratio(), "samples": case.samples })
}

fn floor(table: &Table, floor @ Floor(over, bound): Floor) -> Value {
    json!({
        "over": match over {
            Over::Mean => "geometric mean",
            Over::Worst => "worst case",
        },
        "ratio": table.ratio(over),
        "floor": text::describe(bound),
        "met": table.meets(floor),
    })
}
