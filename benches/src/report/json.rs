//! Tables as JSON, with every sample.

use super::{Case, Over, Table, Target, text};
use serde_json::{Map, Value, json};

pub fn json(tables: &[Table]) -> Value {
    let tables = tables.iter().map(|table| {
        let cases: Vec<_> = table.cases.iter().map(|each| case(table, each)).collect();
        let targets: Vec<_> = table.targets.iter().map(|&each| target(table, each)).collect();
        let body = json!({
            "title": table.title,
            "unit": table.unit,
            "columns": table.columns,
            "cases": cases,
            "targets": targets,
        });
        (table.name.to_owned(), body)
    });
    Map::from_iter(tables).into()
}

fn case(table: &Table, case: &Case) -> Value {
    let medians: Vec<_> = (0..table.columns.len()).map(|column| case.median(column)).collect();
    json!({ "name": case.name, "medians": medians, "ratio": case.ratio(1), "samples": case.samples })
}

fn target(table: &Table, target: Target) -> Value {
    let Target { over, bound, against, beside } = target;
    let other =
        |peer: usize| json!({ "against": table.columns[peer], "ratio": table.ratio(over, peer) });
    json!({
        "over": match over {
            Over::Mean => "geometric mean",
            Over::Worst => "worst case",
            Over::Case(name) => name,
        },
        "against": table.columns[against],
        "ratio": table.ratio(over, against),
        "beside": beside.map(other),
        "target": text::describe(bound),
        "met": table.meets(target),
    })
}
