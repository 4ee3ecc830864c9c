//! Mistakes that rustc refuses, each with the message that a user sees.
//!
//! `TRYBUILD=overwrite cargo test --test ui` rewrites the expected messages.

#[test]
fn rustc_refuses_each_mistake() {
    trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
}
