//! Runs the examples of the README and the manual as doctests.
