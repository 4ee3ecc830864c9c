//! What functions take and give.

use super::Ty;
use std::fmt;
use std::sync::Arc;

/// The parameter and result types of a function. It is cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    types: Arc<[Ty]>,
    params: usize,
    /// Whether it has no [`flaw`](Self::flaw), which the seal asks at every call.
    is_allowed: bool,
}

impl Signature {
    /// The most parameters, and the most results, that a function may have.
    pub(crate) const MAX_LEN: usize = 10_000;

    /// A signature. Results must be scalars or vectors; the seal checks that.
    pub fn new(params: &[Ty], results: &[Ty]) -> Signature {
        let types = params.iter().chain(results).copied().collect();
        Signature { types, params: params.len(), is_allowed: flaw(params, results).is_none() }
    }

    /// The parameter types.
    #[inline]
    pub fn params(&self) -> &[Ty] {
        &self.types[..self.params]
    }

    /// The result types.
    #[inline]
    pub fn results(&self) -> &[Ty] {
        &self.types[self.params..]
    }

    /// Why no function can have this signature, if so.
    #[inline]
    pub(crate) fn flaw(&self) -> Option<&'static str> {
        if self.is_allowed { None } else { flaw(self.params(), self.results()) }
    }
}

fn flaw(params: &[Ty], results: &[Ty]) -> Option<&'static str> {
    if params.len().max(results.len()) > Signature::MAX_LEN {
        Some("a function may have at most 10,000 parameters and 10,000 results")
    } else if params.contains(&Ty::Never) || results.contains(&Ty::Never) {
        Some("a parameter or result has the type `never`, or a type past the limits of layouts")
    } else if !results.iter().all(|ty| ty.is_plain()) {
        Some("a slice or reference cannot be returned")
    } else {
        None
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |types: &[Ty]| types.iter().map(Ty::to_string).collect::<Vec<_>>().join(", ");
        write!(f, "({})", list(self.params()))?;
        match self.results() {
            [] => Ok(()),
            [ty] => write!(f, " -> {ty}"),
            types => write!(f, " -> ({})", list(types)),
        }
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
