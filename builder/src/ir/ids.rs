//! The indices that name things.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The dense index, for side tables.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            #[inline]
            pub(crate) fn new(index: usize) -> Self {
                Self(index as u32)
            }
        }
    )*};
}

ids! {
    /// An instruction of one function, and the value that it defines.
    InstId
    /// A block of one function.
    BlockId
    /// A function of one module.
    FuncId
    /// A data item of one module.
    DataId
}

impl InstId {
    pub(crate) const NONE: InstId = InstId(u32::MAX);
}

impl BlockId {
    /// The block where every function starts. No edge leads to it.
    pub const ENTRY: BlockId = BlockId(0);
}
