//! Tables as Markdown, padded so that a terminal shows them well too.

use super::{Bound, Over, Table, Target};

/// One table, with a line for each case.
pub fn details(table: &Table) -> String {
    let Target { bound, against, beside, .. } = table.targets[0];
    let peers = || [against].into_iter().chain(beside);
    let line = |name: &str, figure: &dyn Fn(usize) -> f64| {
        let figures = (0..table.columns.len()).map(|column| number(figure(column)));
        let ratios = peers().map(|peer| compare(bound, figure(0) / figure(peer)));
        [name.to_owned()].into_iter().chain(figures).chain(ratios).collect()
    };
    let head = [&table.unit].into_iter().chain(table.columns).map(|&text| text.to_owned());
    let ratios = peers().map(|peer| format!("against {}", table.columns[peer]));
    let mut lines = vec![head.chain(ratios).collect()];
    lines.extend(table.cases.iter().map(|case| line(&case.name, &|column| case.median(column))));
    if table.targets.iter().any(|target| matches!(target.over, Over::Mean)) {
        lines.push(line("geometric mean", &|column| table.mean(column)));
    }
    format!("### {}\n\n{}", table.title, markdown(&lines))
}

/// A line for each target of each table.
pub fn summary(tables: &[Table]) -> String {
    let head = ["Measure", "Against", "Result", "Target", "Met", "In the peer's other setting"];
    let mut lines = vec![head.map(String::from).into()];
    for table in tables {
        for &target @ Target { over, bound, against, beside } in &table.targets {
            let over_text = match over {
                _ if table.cases.len() == 1 => "",
                Over::Mean => ", geometric mean",
                Over::Worst => ", worst case",
                Over::Case(name) => &format!(", {name}"),
            };
            let result = |peer| compare(bound, table.ratio(over, peer));
            let other =
                beside.map(|peer| format!("{} against {}", result(peer), table.columns[peer]));
            lines.push(vec![
                format!("{}{over_text}", table.title),
                table.columns[against].to_owned(),
                result(against),
                describe(bound),
                if table.meets(target) { "yes" } else { "no" }.to_owned(),
                other.unwrap_or_default(),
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
