//! Random edits and passes on random programs.

use crate::generate::edits;
use crate::generate::seeds::{check_seeds, seeded_bytes};
use std::sync::atomic::{AtomicUsize, Ordering};

const SEEDS: u64 = 150;
const MAX_BYTES: usize = 3000;

#[test]
fn a_random_edit_seals_or_changes_nothing() {
    let (all_sealed, all_refused) = (AtomicUsize::new(0), AtomicUsize::new(0));
    check_seeds(SEEDS, MAX_BYTES, |bytes| {
        let (sealed, refused) = edits::any_edit_seals_or_changes_nothing(bytes);
        all_sealed.fetch_add(sealed, Ordering::Relaxed);
        all_refused.fetch_add(refused, Ordering::Relaxed);
    });
    let (sealed, refused) = (all_sealed.into_inner(), all_refused.into_inner());
    println!("{sealed} edits sealed, and {refused} were refused");
    assert!(sealed * 10 > refused && refused * 10 > sealed, "one outcome is barely tried");
}

#[test]
fn availability_is_what_the_seal_accepts() {
    check_seeds(SEEDS, MAX_BYTES, edits::availability_is_what_the_seal_accepts);
}

#[test]
fn passes_and_harmless_edits_keep_results() {
    check_seeds(SEEDS, MAX_BYTES, edits::passes_keep_results);
}

/// The seed is one whose later calls read that data. A change to the generator needs another.
#[test]
fn a_metered_call_that_runs_out_of_fuel_leaves_its_data_half_written() {
    edits::passes_keep_results(&seeded_bytes(1935, MAX_BYTES));
}
