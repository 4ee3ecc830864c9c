//! What was measured, and whether it meets its targets.

mod json;
mod plot;
mod text;

pub use json::json;
pub use plot::plot;
pub use text::{details, summary};

/// The figures of one measure. The first column is the subject, and the others are its peers.
#[derive(Debug)]
pub struct Table {
    /// The key in the JSON.
    pub name: &'static str,
    pub title: &'static str,
    pub unit: &'static str,
    pub columns: &'static [&'static str],
    pub cases: Vec<Case>,
    pub targets: Vec<Target>,
}

#[derive(Debug)]
pub struct Case<F = f64> {
    pub name: String,
    /// Those of each column. Less is better.
    pub samples: Vec<Vec<F>>,
}

/// One line of the summary: the subject against a peer as it comes.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub over: Over,
    pub bound: Bound,
    /// The peer's column.
    pub against: usize,
    /// The column of the same peer in another setting, which is shown but not judged.
    pub beside: Option<usize>,
}

impl Target {
    /// Against the second column.
    pub const fn new(over: Over, bound: Bound) -> Target {
        Target { over, bound, against: 1, beside: None }
    }

    pub const fn against(self, column: usize) -> Target {
        Target { against: column, ..self }
    }

    pub const fn beside(self, column: usize) -> Target {
        Target { beside: Some(column), ..self }
    }
}

/// How the cases' ratios become one.
#[derive(Clone, Copy, Debug)]
pub enum Over {
    Mean,
    Worst,
    /// Only the case of this name counts.
    Case(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// The baseline takes at least this many times as much as the subject.
    Faster(f64),
    /// The subject takes at most this many times as much as the baseline.
    AtMost(f64),
}

impl Case {
    pub fn median(&self, column: usize) -> f64 {
        let mut sorted = self.samples[column].clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
    }

    /// The subject's figure over that of a peer.
    fn ratio(&self, peer: usize) -> f64 {
        self.median(0) / self.median(peer)
    }
}

impl Table {
    /// The geometric mean of a column.
    fn mean(&self, column: usize) -> f64 {
        let logs = self.cases.iter().map(|case| case.median(column).ln());
        (logs.sum::<f64>() / self.cases.len() as f64).exp()
    }

    fn ratio(&self, over: Over, peer: usize) -> f64 {
        match over {
            Over::Mean => self.mean(0) / self.mean(peer),
            Over::Worst => self.cases.iter().map(|case| case.ratio(peer)).fold(0.0, f64::max),
            Over::Case(name) => {
                let case = self.cases.iter().find(|case| case.name == name);
                case.expect("a target names a case of its table").ratio(peer)
            }
        }
    }

    fn meets(&self, target: Target) -> bool {
        let ratio = self.ratio(target.over, target.against);
        match target.bound {
            Bound::Faster(times) => ratio * times <= 1.0,
            Bound::AtMost(times) => ratio <= times,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_judged_on_medians() {
        let case = |ours: &[f64]| Case {
            name: "case".into(),
            samples: vec![ours.into(), vec![16.0], vec![2.0]],
        };
        let cases = vec![case(&[90.0, 1.0, 0.5]), case(&[3.0, 5.0])];
        let table = Table { name: "", title: "", unit: "", columns: &[], cases, targets: vec![] };
        assert!((table.ratio(Over::Mean, 1) - 0.125).abs() < 1e-12);
        assert_eq!(table.ratio(Over::Worst, 1), 0.25);
        assert_eq!(table.ratio(Over::Case("case"), 1), 0.0625);
        assert!(table.meets(Target::new(Over::Mean, Bound::Faster(5.0))));
        assert!(!table.meets(Target::new(Over::Worst, Bound::Faster(5.0))));
        assert!(table.meets(Target::new(Over::Worst, Bound::AtMost(0.25))));
        assert!(!table.meets(Target::new(Over::Mean, Bound::AtMost(0.1))));
        let quarter = Target::new(Over::Worst, Bound::AtMost(0.25));
        assert!(table.meets(quarter.beside(2)) && !table.meets(quarter.against(2)));
    }
}
