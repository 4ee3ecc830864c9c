//! Some of a thread's stacks, ordered by address.

use super::Extent;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::thread::LocalKey;

/// Extents by their `high` end. Coroutines add and remove theirs in any order.
pub(super) struct List(ManuallyDrop<RefCell<BTreeMap<usize, Extent>>>);

impl List {
    pub const fn new() -> List {
        List(ManuallyDrop::new(RefCell::new(BTreeMap::new())))
    }

    pub fn around(&self, address: usize) -> Option<Extent> {
        self.overlapping(Extent { low: address, high: address + 1 })
    }

    /// The first stack that ends above the start of `extent`, if the two overlap.
    pub fn overlapping(&self, extent: Extent) -> Option<Extent> {
        let first = self.0.borrow().range(extent.low + 1..).next().map(|entry| *entry.1);
        first.filter(|first| first.low < extent.high)
    }
}

/// Keeps an extent in one of this thread's lists, for as long as it lives.
#[derive(Debug)]
pub(super) struct Entry {
    list: &'static LocalKey<List>,
    extent: Extent,
    on_one_thread: PhantomData<*const ()>,
}

impl Entry {
    pub fn new(list: &'static LocalKey<List>, extent: Extent) -> Entry {
        list.with(|list| list.0.borrow_mut().insert(extent.high, extent));
        Entry { list, extent, on_one_thread: PhantomData }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.list.with(|list| {
            let mut all = list.0.borrow_mut();
            all.remove(&self.extent.high);
            // An emptied map keeps a node, which nothing else would free.
            if all.is_empty() {
                *all = BTreeMap::new();
            }
        });
    }
}
