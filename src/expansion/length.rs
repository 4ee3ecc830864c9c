//! The length of a local array.

/// What `usize` implements for the type `L` of a length. This way round, rustc can infer `L`.
#[diagnostic::on_unimplemented(
    message = "the length of an array must be a `usize` that is known while generating",
    label = "this is a `{L}`"
)]
pub trait Known<L> {
    /// `length` itself.
    fn of(length: L) -> usize;
}

#[diagnostic::do_not_recommend]
impl Known<usize> for usize {
    fn of(length: usize) -> usize {
        length
    }
}

/// The `length` of `[value; length]`.
#[derive(Debug)]
pub struct Length<L>(pub L);

impl<L> Length<L> {
    /// The length.
    pub fn get(self) -> usize
    where
        usize: Known<L>,
    {
        usize::of(self.0)
    }
}
