//! A scalar, a vector or a mask, held in the words that [`Ty::words`] describes.

use super::{Const, Ty, VectorTy};

/// A value of any type that a constant can have. A scalar acts as if it were in every lane.
#[derive(Clone, Debug)]
pub(crate) struct Packed {
    ty: Ty,
    /// The widest lane is one word.
    words: [u64; VectorTy::MAX_LANES],
}

impl Packed {
    pub fn zero(ty: Ty) -> Packed {
        Packed { ty, words: [0; VectorTy::MAX_LANES] }
    }

    /// Takes as many of `words` as a `ty` has. Any that are missing are zero.
    pub fn from_words(ty: Ty, words: impl IntoIterator<Item = u64>) -> Packed {
        let mut packed = Packed::zero(ty);
        for (own, word) in packed.words[..ty.words()].iter_mut().zip(words) {
            *own = word;
        }
        packed
    }

    /// The vector whose lanes `lane` gives. It asks from lane 0 up, and stops at the first error.
    pub fn from_lanes<E>(
        ty: Ty,
        mut lane: impl FnMut(usize) -> Result<Const, E>,
    ) -> Result<Packed, E> {
        let (mut packed, width) = (Packed::zero(ty), ty.lane().bits() as usize);
        for index in 0..packed.lane_count() {
            packed.words[index * width / 64] |= lane(index)?.to_word() << (index * width % 64);
        }
        Ok(packed)
    }

    pub fn words(&self) -> &[u64] {
        &self.words[..self.ty.words()]
    }

    pub fn lane_count(&self) -> usize {
        self.ty.lanes().unwrap_or(1)
    }

    pub fn lane(&self, index: usize) -> Const {
        let ty = self.ty.lane();
        let bits = if self.ty.is_vector() {
            let first = index * ty.bits() as usize;
            (self.words[first / 64] >> (first % 64)).into()
        } else {
            u128::from(self.words[1]) << 64 | u128::from(self.words[0])
        };
        Const::from_bits(ty, bits).expect("the type is a scalar or has scalar lanes")
    }

    /// Each lane in order, or the one scalar.
    pub fn lanes(&self) -> impl Iterator<Item = Const> + Clone {
        (0..self.lane_count()).map(|index| self.lane(index))
    }
}

impl From<Const> for Packed {
    fn from(value: Const) -> Packed {
        Packed::from_words(value.ty(), value.to_words())
    }
}
