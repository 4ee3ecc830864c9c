//! Short, seeded runs of the fuzz targets that feed the library bad input.

use crate::generate::misuse::builder_never_panics;
use crate::generate::seeds::check_seeds;
use crate::generate::text::parser_never_panics;
use std::sync::atomic::{AtomicU64, Ordering};

#[test]
fn careless_builder_calls_give_a_report_or_a_sound_function() {
    let counts = [0; 2].map(AtomicU64::new);
    check_seeds(1500, 1500, |bytes| {
        counts[usize::from(builder_never_panics(bytes))].fetch_add(1, Ordering::Relaxed);
    });
    let [refused, sealed] = counts.map(AtomicU64::into_inner);
    assert!(refused.min(sealed) * 5 > refused + sealed, "{refused} refused, {sealed} sealed");
}

#[test]
fn damaged_text_gives_a_report_or_a_sound_module() {
    check_seeds(500, 100, parser_never_panics);
}
