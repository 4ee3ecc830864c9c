//! The allocator against a model that knows the owner of every address.

use super::{Allocator, CACHE_LINE, SMALL, UNIT};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const CHUNK: usize = 1024 * UNIT;

struct Model {
    allocator: Allocator<Rc<()>>,
    /// Each chunk holds a clone.
    counter: Rc<()>,
    added: usize,
    /// The length of the module at each address.
    live: BTreeMap<usize, usize>,
    /// The units that have held code since a chunk was last opened.
    written: BTreeSet<usize>,
}

impl Model {
    fn new() -> Model {
        let (live, written) = Default::default();
        Model { allocator: Allocator::new(), counter: Rc::new(()), added: 0, live, written }
    }

    fn chunks(&self) -> usize {
        Rc::strong_count(&self.counter) - 1
    }

    fn take(&mut self, len: usize) -> usize {
        let address = self.allocator.take(len).unwrap_or_else(|| {
            if !self.allocator.reopen(len) {
                self.added += 1;
                let start = self.added * CHUNK;
                self.allocator.add(start..start + CHUNK, self.counter.clone());
            }
            self.written.clear();
            self.allocator.take(len).expect("the chunk was opened for it")
        });
        let (end, start) = (address + len, address / CHUNK * CHUNK);
        assert!(address.is_multiple_of(UNIT) && end <= start + CHUNK);
        assert!(len <= SMALL || address.is_multiple_of(CACHE_LINE));
        let before = self.live.range(..end).next_back();
        assert!(before.is_none_or(|(other, len)| other + len <= address), "an overlap");
        assert!((address..end).step_by(UNIT).all(|unit| self.written.insert(unit)));
        self.live.insert(address, len);
        let (last, len) = self.live.range(..start + CHUNK).next_back().unwrap();
        assert_eq!(start + self.allocator.used(address), (last + len).next_multiple_of(UNIT));
        address
    }

    fn release(&mut self, address: usize) {
        self.allocator.release(address, self.live.remove(&address).unwrap());
    }
}

#[test]
fn modules_lie_in_the_order_in_which_they_come() {
    let mut model = Model::new();
    let offsets = [1, UNIT, UNIT + 1, 5].map(|len| model.take(len) - CHUNK);
    assert_eq!(offsets, [0, UNIT, 2 * UNIT, 4 * UNIT]);
}

#[test]
fn holes_are_filled_before_the_heap_grows() {
    let mut model = Model::new();
    let first: Vec<_> = (0..6400).map(|_| model.take(16 * UNIT)).collect();
    first.iter().step_by(2).for_each(|&address| model.release(address));
    (0..3200).for_each(|_| _ = model.take(16 * UNIT));
    assert_eq!(model.chunks(), 100);
}

#[test]
fn random_modules_never_overlap_and_take_bounded_room() {
    for (seed, largest) in [(1, 300), (2, 1000), (3, CHUNK / 4)] {
        let (mut model, mut rng, mut live) = (Model::new(), Rng::with_seed(seed), Vec::new());
        for step in 0..20_000 {
            let largest = if rng.u8(..10) == 0 { largest } else { 300 };
            live.push(model.take(rng.usize(1..=largest)));
            if live.len() > 2000 {
                model.release(live.swap_remove(rng.usize(..live.len())));
            }
            if step % 1000 == 999 {
                let bytes: usize = model.live.values().map(|len| len.next_multiple_of(UNIT)).sum();
                assert!(model.chunks() * CHUNK < 3 * bytes, "seed {seed}, step {step}");
            }
        }
        live.into_iter().for_each(|address| model.release(address));
        assert_eq!(model.chunks(), 1, "only the open chunk stays");
    }
}
