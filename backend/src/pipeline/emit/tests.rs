use super::{Emitter, Tables};
use crate::repr::{BlockId, Forms, Image, Routine};
use crate::target::Target;

impl<T: Target> Emitter<'_, T> {
    /// The bytes that `write` makes, in a function that is otherwise empty.
    pub(crate) fn bytes_of(
        features: T::Features,
        write: impl FnOnce(&mut Emitter<'_, T>),
    ) -> Vec<u8> {
        let (Forms { flow, lir, machine }, layout) = &Default::default();
        let (Tables { asm, split_edges, trailer }, mut image) =
            (&mut Tables::<T>::default(), Image::default());
        let frame = Default::default();
        let (block, next) = (BlockId::FIRST, BlockId::NONE);
        asm.begin(0, Routine::Runtime("test"), &image);
        write(&mut Emitter {
            flow,
            lir,
            machine,
            features,
            frame,
            is_open: true,
            insts: &[],
            asm,
            block,
            next,
            is_copying: false,
            layout,
            split_edges,
            trailer,
        });
        asm.append_to(&mut image);
        image.code
    }
}
