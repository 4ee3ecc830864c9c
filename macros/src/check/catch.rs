//! The arms of a `match` on `catch!`. Its `Result` is never a value, so each arm must say which side it is for.

use crate::ast::{Arm, PatternKind};
use proc_macro2::Span;
use syn::{Error, Result};

pub fn misplaced(span: Span) -> Error {
    let message = "the result of `catch!` must be matched at once\n\
        help: write `match catch!(f(x)) { Ok(value) => ..., Err((code, payload)) => ... }`";
    Error::new(span, message)
}

pub fn check_arms(arms: &[Arm], span: Span) -> Result<()> {
    let is_rest = |arm: &Arm| arm.guard.is_none() && matches!(arm.pattern.kind, PatternKind::Wild);
    let is_sided = |arm: &Arm| arm.inside(true).or(arm.inside(false)).is_some();
    if let Some(arm) = arms.iter().find(|arm| !is_sided(arm) && !is_rest(arm)) {
        let message = "an arm for `catch!` is `Ok(...)`, `Err(...)`, or `_` without a guard";
        return Err(Error::new(arm.pattern.span, message));
    }
    for (is_ok, name) in [(true, "Ok"), (false, "Err")] {
        let side = || arms.iter().filter_map(|arm| Some((arm, arm.inside(is_ok)?)));
        let mut rest =
            side().skip_while(|(arm, inner)| arm.guard.is_some() || inner.is_refutable());
        if let Some((arm, _)) = rest.nth(1) {
            let message =
                format!("this arm never runs, since an earlier one matches every `{name}`");
            return Err(Error::new(arm.pattern.span, message));
        } else if side().next().is_none() && !arms.iter().any(is_rest) {
            return Err(Error::new(span, format!("this `match` has no arm for `{name}(_)`")));
        }
    }
    Ok(())
}
