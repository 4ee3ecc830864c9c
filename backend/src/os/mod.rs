//! What the backend needs from the operating system: code memory, stack bounds, symbols and unwind
//! registration. Each system has one module.

cfg_select! {
    target_os = "linux" => {
        mod linux;
        pub(crate) use linux::*;
    }
    _ => {
        mod other;
        pub(crate) use other::*;
    }
}

/// The addresses from `low` up to `high`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub low: usize,
    pub high: usize,
}

impl Extent {
    pub const EMPTY: Extent = Extent { low: 0, high: 0 };

    #[inline]
    pub fn contains(self, address: usize) -> bool {
        (self.low..self.high).contains(&address)
    }
}
