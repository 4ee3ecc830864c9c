//! No sequence of builder or editor calls panics. The first byte picks which are made.

#![no_main]

#[path = "../../generate/mod.rs"]
mod generate;

use generate::{edits, misuse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match bytes {
    [0..128, rest @ ..] => _ = misuse::builder_never_panics(rest),
    [128..192, rest @ ..] => _ = edits::any_edit_seals_or_changes_nothing(rest),
    [192..224, rest @ ..] => edits::availability_is_what_the_seal_accepts(rest),
    [_, rest @ ..] => edits::passes_keep_results(rest),
    [] => {}
});
