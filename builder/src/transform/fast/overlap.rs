//! Finds the pairs of accesses whose order a fast loop changes, and shows that they do not meet.
//!
//! A vector loop does all the loads of its trips, and then each store for all of them. Any fast loop
//! reads its cells before it starts. Two `&mut` may overlap, so most pairs need a test in the guard.

use super::trip::{Access, Id, Route, Trip};
use super::{Refusal, Verdict};
use crate::ir::{AliasClass, MemFlags};
use std::ops::Range;

const MAX_TESTS: usize = 12;

/// The memory that some accesses touch over all the trips.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Span {
    /// These bytes from an address that moves by its step.
    Moving(Id, Range<i64>),
    /// A start, and a number of bytes.
    Extent([Id; 2]),
}

/// A test for the guard.
#[derive(Clone, Debug)]
pub(super) enum AliasCheck {
    /// Two addresses with one step: the first less the second must be outside the range.
    Distance(Id, Id, Range<i64>),
    Spans(Span, Span),
}

/// Whether two raw accesses promise to be of different classes.
pub(super) fn differ(a: MemFlags, b: MemFlags) -> bool {
    a.class() != b.class() && ![a.class(), b.class()].contains(&AliasClass::ANY)
}

/// Memory that references reach keeps its type, except for the payload of an enum.
fn may_meet(a: &Access, b: &Access) -> bool {
    let is_constant = |access: &Access| matches!(access.route, Route::Raw(flags) if flags.is_read_only() && !access.writes);
    (a.writes || b.writes)
        && !is_constant(a)
        && !is_constant(b)
        && match (a.route, b.route) {
            (Route::Raw(a), Route::Raw(b)) => !differ(a, b),
            (Route::Checked { in_payload: true, .. }, Route::Checked { in_payload: true, .. }) => {
                true
            }
            (Route::Checked { .. }, Route::Checked { .. }) => a.ty.lane() == b.ty.lane(),
            _ => true,
        }
}

fn hull(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    a.start.min(b.start)..a.end.max(b.end)
}

impl Span {
    fn of(trip: &Trip, access: &Access) -> Option<Span> {
        match (trip[access.base].step, access.route) {
            (Some(_), _) => {
                Some(Span::Moving(access.base, access.offset..access.offset + access.size()))
            }
            (_, Route::Checked { extent: Some(extent), .. })
                if extent.iter().all(|&id| trip[id].is_invariant()) =>
            {
                Some(Span::Extent(extent))
            }
            _ => None,
        }
    }

    /// One span that covers both, if they have the same base.
    fn with(&self, other: &Span) -> Option<Span> {
        match (self, other) {
            (Span::Moving(a, first), Span::Moving(b, second)) if a == b => {
                Some(Span::Moving(*a, hull(first, second)))
            }
            _ => (self == other).then(|| self.clone()),
        }
    }
}

impl AliasCheck {
    /// One test that covers both, if they are on the same addresses.
    fn with(&self, other: &AliasCheck) -> Option<AliasCheck> {
        match (self, other) {
            (AliasCheck::Distance(a, b, first), AliasCheck::Distance(c, d, second))
                if (a, b) == (c, d) =>
            {
                Some(AliasCheck::Distance(*a, *b, hull(first, second)))
            }
            (AliasCheck::Spans(a, b), AliasCheck::Spans(c, d)) => {
                Some(AliasCheck::Spans(a.with(c)?, b.with(d)?))
            }
            _ => None,
        }
    }
}

/// The tests that a loop needs which does `lanes` trips at once. With one lane, only cells matter.
pub(super) fn tests(trip: &Trip, lanes: usize) -> Verdict<Vec<AliasCheck>> {
    let mut tests: Vec<AliasCheck> = Vec::new();
    for (at, earlier) in trip.accesses.iter().enumerate() {
        for later in trip.accesses[at + 1..].iter().filter(|later| may_meet(earlier, later)) {
            let blames_cell = trip.is_cell(earlier) || trip.is_cell(later);
            let refusal = |why| Refusal { at: trip[later.node].source, why, blames_cell };
            if lanes == 1 && !blames_cell {
                continue;
            }
            let Some(test) = test_for(trip, earlier, later, lanes as i64).map_err(refusal)? else {
                continue;
            };
            match tests.iter().enumerate().find_map(|(at, known)| Some((at, known.with(&test)?))) {
                Some((at, both)) => tests[at] = both,
                None if tests.len() < MAX_TESTS => tests.push(test),
                None => return Err(refusal("too many of its accesses may overlap")),
            }
        }
    }
    Ok(tests)
}

fn test_for(
    trip: &Trip,
    earlier: &Access,
    later: &Access,
    lanes: i64,
) -> Result<Option<AliasCheck>, &'static str> {
    let step = trip[earlier.base].step;
    let Some(step) = step.filter(|_| step == trip[later.base].step) else {
        let extent = |access: &Access| {
            if let Route::Checked { extent, .. } = access.route { extent } else { None }
        };
        return match Span::of(trip, earlier).zip(Span::of(trip, later)) {
            Some((Span::Extent(whole), _)) if extent(later) == Some(whole) => {
                Err("a store may change what another access touches")
            }
            Some((_, Span::Extent(whole))) if extent(earlier) == Some(whole) => {
                Err("a store may change what another access touches")
            }
            Some((a, b)) => Ok(Some(if earlier.base <= later.base {
                AliasCheck::Spans(a, b)
            } else {
                AliasCheck::Spans(b, a)
            })),
            None => Err("a store may change what another access touches"),
        };
    };
    // The fast loop does `first` for all its trips, and then `second`. That is wrong if `first`
    // touches, some trips `ahead`, what `second` should have touched before.
    let (first, second) = if later.writes { (earlier, later) } else { (later, earlier) };
    let is_scattered = first.writes && (step.abs() != first.size() || step.abs() != second.size());
    let ahead =
        if is_scattered || step == 0 { 1 - lanes..lanes } else { i64::from(later.writes)..lanes };
    let meets = |trips: i64| {
        let distance = second.offset - first.offset - trips * step;
        distance + 1 - first.size()..distance + second.size()
    };
    if first.base != second.base {
        let range = hull(&meets(ahead.start), &meets(ahead.end - 1));
        return Ok(Some(AliasCheck::Distance(first.base, second.base, range)));
    }
    match ahead.into_iter().any(|trips| meets(trips).contains(&0)) {
        true => Err("one iteration stores what a nearby one reads or stores"),
        false => Ok(None),
    }
}
