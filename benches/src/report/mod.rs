//! What was measured, and whether it meets its floors.

mod json;
mod plot;
mod text;

pub use json::json;
pub use plot::plot;
pub use text::{details, summary};

/// The figures of one measure. The first column is the subject, and the second its baseline.
#[derive(Debug)]
pub struct Table {
    /// The key in the JSON.
    pub name: &'static str,
    pub title: &'static str,
    pub unit: &'static str,
    pub columns: &'static [&'static str],
    pub cases: Vec<Case>,
    pub floors: &'static [Floor],
}

#[derive(Debug)]
pub struct Case<F = f64> {
    pub name: String,
    /// Those of each column. Less is better.
    pub samples: Vec<Vec<F>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Floor(pub Over, pub Bound);

/// How the cases' ratios become one.
#[derive(Clone, Copy, Debug)]
pub enum Over {
    Mean,
    Worst,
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

    /// The subject's figure over the baseline's.
    fn ratio(&self) -> f64 {
        self.median(0) / self.median(1)
    }
}

impl Table {
    /// The geometric mean of a column.
    fn mean(&self, column: usize) -> f64 {
        let logs = self.cases.iter().map(|case| case.median(column).ln());
        (logs.sum::<f64>() / self.cases.len() as f64).exp()
    }

    fn ratio(&self, over: Over) -> f64 {
        match over {
            Over::Mean => self.mean(0) / self.mean(1),
            Over::Worst => self.cases.iter().map(Case::ratio).fold(0.0, f64::max),
        }
    }

    fn meets(&self, Floor(over, bound): Floor) -> bool {
        match bound {
            Bound::Faster(times) => self.ratio(over) * times <= 1.0,
            Bound::AtMost(times) => self.ratio(over) <= times,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_floor_is_judged_on_medians() {
        let case =
            |ours: &[f64]| Case { name: "case".into(), samples: vec![ours.into(), vec![16.0]] };
        let cases = vec![case(&[90.0, 1.0, 0.5]), case(&[3.0, 5.0])];
        let table = Table { name: "", title: "", unit: "", columns: &[], cases, floors: &[] };
        assert!((table.ratio(Over::Mean) - 0.125).abs() < 1e-12);
        assert_eq!(table.ratio(Over::Worst), 0.25);
        assert!(table.meets(Floor(Over::Mean, Bound::Faster(5.0))));
        assert!(!table.meets(Floor(Over::Worst, Bound::Faster(5.0))));
        assert!(table.meets(Floor(Over::Worst, Bound::AtMost(0.25))));
        assert!(!table.meets(Floor(Over::Mean, Bound::AtMost(0.1))));
    }
}
