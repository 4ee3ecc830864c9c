//! Mistakes that rustc refuses, each with the message that a user sees.
//!
//! `TRYBUILD=overwrite cargo test --test ui` rewrites the expected messages.

// rustc lists impls from every dependency, and `object` brings some of its own.
#[cfg(not(feature = "object"))]
#[test]
fn rustc_refuses_each_mistake() {
    trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
}
