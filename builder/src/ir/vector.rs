//! The types of vectors and masks.

use super::Ty;
use std::fmt;

/// The types that a lane can have. A vector holds its place here.
const LANES: [Ty; 7] = [Ty::Bool, Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::F32, Ty::F64];

/// The type of each lane of a vector, and their number. With `bool` lanes it is a *mask*.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VectorTy {
    lane: u8,
    lanes: u8,
}

impl VectorTy {
    pub(crate) const MAX_LANES: usize = 64;
    pub(crate) const RULE: &str =
        "a vector has 2, 4, 8, 16, 32 or 64 lanes, of `bool` or of a number type of up to 64 bits";

    /// The type with `lanes` lanes of type `lane`.
    ///
    /// It gives `None` unless `lane` is `bool` or a number type of up to 64 bits, and `lanes` is a power of
    /// two from 2 to 64.
    #[inline]
    pub fn new(lane: Ty, lanes: usize) -> Option<VectorTy> {
        let lane = LANES.iter().position(|&ty| ty == lane)? as u8;
        (lanes.is_power_of_two() && (2..=VectorTy::MAX_LANES).contains(&lanes))
            .then_some(VectorTy { lane, lanes: lanes as u8 })
    }

    /// The type of one lane.
    #[inline]
    pub fn lane(self) -> Ty {
        LANES[usize::from(self.lane)]
    }

    /// The number of lanes.
    #[inline]
    pub fn lanes(self) -> usize {
        self.lanes.into()
    }

    /// The bytes that the lanes take in memory. A mask is never there, and has `None`.
    #[inline]
    pub(crate) fn size(self) -> Option<u32> {
        let lane = self.lane();
        lane.size().filter(|_| lane != Ty::Bool).map(|size| size * u32::from(self.lanes))
    }
}

impl From<VectorTy> for Ty {
    fn from(vector: VectorTy) -> Ty {
        Ty::Vector(vector)
    }
}

impl fmt::Display for VectorTy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.lane(), self.lanes)
    }
}

impl fmt::Debug for VectorTy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Ty {
    /// The vector of `lanes` lanes of type `lane`, if [there is one](VectorTy::new).
    #[inline]
    pub fn vector(lane: Ty, lanes: usize) -> Option<Ty> {
        VectorTy::new(lane, lanes).map(Ty::Vector)
    }

    /// The type of one lane of a vector or a mask. Any other type gives itself.
    #[inline]
    pub fn lane(self) -> Ty {
        if let Ty::Vector(vector) = self { vector.lane() } else { self }
    }

    /// The number of lanes of a vector or a mask.
    #[inline]
    pub fn lanes(self) -> Option<usize> {
        if let Ty::Vector(vector) = self { Some(vector.lanes()) } else { None }
    }

    /// Whether this is a vector or a mask.
    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, Ty::Vector(_))
    }

    /// Whether this is a vector of `bool`.
    #[inline]
    pub fn is_mask(self) -> bool {
        self.is_vector() && self.lane() == Ty::Bool
    }

    /// `lane` if this is no vector, and otherwise as many lanes of it. That may be `Never`.
    #[inline]
    pub(crate) fn with_lane(self, lane: Ty) -> Ty {
        self.lanes().map_or(lane, |lanes| Ty::vector(lane, lanes).unwrap_or(Ty::Never))
    }
}
