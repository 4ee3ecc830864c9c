//! Tables as Markdown, padded so that a terminal shows them well too.

use super::{Bound, Floor, Over, Table};

/// One table, with a line for each case.
pub fn details(table: &Table) -> String {
    let bound = table.floors[0].1;
    let line = |name: &str, figure: &dyn Fn(usize) -> f64| {
        let figures = (0..table.columns.len()).map(|column| number(figure(column)));
        let ratio = compare(bound, figure(0) / figure(1));
        [name.to_owned()].into_iter().chain(figures).chain([ratio]).collect()
    };
    let head = [&table.unit].into_iter().chain(table.columns).map(|&text| text.to_owned());
    let mut lines = vec![head.chain([format!("against {}", table.columns[1])]).collect()];
    lines.extend(table.cases.iter().map(|case| line(&case.name, &|column| case.median(column))));
    if table.floors.iter().any(|floor| matches!(floor.0, Over::Mean)) {
        lines.push(line("geometric mean", &|column| table.mean(column)));
    }
    format!("### {}\n\n{}", table.title, markdown(&lines))
}

/// A line for each floor of each table.
pub fn summary(tables: &[Table]) -> String {
    let mut lines = vec![["Measure", "Against", "Result", "Floor", "Met"].map(String::from).into()];
    for table in tables {
        for &floor @ Floor(over, bound) in table.floors {
            let over_text = match over {
                _ if table.cases.len() == 1 => "",
                Over::Mean => ", geometric mean",
                Over::Worst => ", worst case",
            };
            lines.push(vec![
                format!("{}{over_text}", table.title),
                table.columns[1].to_owned(),
                compare(bound, table.ratio(over)),
                describe(bound),
                if table.meets(floor) { "yes" } else { "NO" }.to_owned(),
            ]);
        }
    }
    format!("### Summary\n\n{}", markdown(&lines))
}

pub(super) fn describe(bound: Bound) -> String {
    match bound {
        Bound::Faster(times) => format!("{times}× faster"),
        Bound::AtMost(times) => format!("at most {times:.2}×"),
    }
}

/// A ratio, the same way up as `bound`.
fn compare(bound: Bound, ratio: f64) -> String {
    match bound {
        Bound::Faster(_) if ratio <= 1.0 => format!("{}× faster", number(1.0 / ratio)),
        Bound::Faster(_) => format!("{}× slower", number(ratio)),
        Bound::AtMost(_) => format!("{ratio:.2}×"),
    }
}

/// At least three significant digits, from 1 up.
fn number(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&step| value < step).count();
    format!("{value:.decimals$}")
}

/// The first line is the head. The first column is aligned left, and the others right.
fn markdown(lines: &[Vec<String>]) -> String {
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: Vec<usize> = (0..lines[0].len()).filter_map(width).collect();
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        text += &format!("| {:1$} |", line[0], widths[0]);
        text.extend(
            line.iter().zip(&widths).skip(1).map(|(cell, width)| format!(" {cell:>width$} |")),
        );
        if index == 0 {
            text += &format!("\n|{}|", "-".repeat(widths[0] + 2));
            text.extend(widths[1..].iter().map(|width| "-".repeat(width + 1) + ":|"));
        }
        text.push('\n');
    }
    text
}
