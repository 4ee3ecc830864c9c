//! Frees the code that has left a table, by epoch-based reclamation.
//!
//! A call through a table leaves no trace. Instead, an entry that may make one *pins* the current
//! epoch until it ends. Retiring some code ends the epoch, and the code is dropped once no pin is
//! that old. An entry that begins later finds the table already changed.
//!
//! Pinning takes one atomic update of a word that the thread usually has to itself, and so does
//! unpinning. Retiring looks at each such word, and there are about as many as there are threads.

use crate::os::ForkSafeMutex;
use idom_builder::engine::Link;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

/// An epoch is a multiple of this, which leaves the low bits of a word for a count of pins.
const EPOCH_STEP: u64 = 1 << 12;
const COUNT: u64 = EPOCH_STEP - 1;

static EPOCH: AtomicU64 = AtomicU64::new(0);
/// The newest record. None is ever freed.
static RECORDS: AtomicPtr<Record> = AtomicPtr::new(null_mut());
/// In order, each with the epoch that it ended.
static RETIRED: ForkSafeMutex<VecDeque<(u64, Link)>> = ForkSafeMutex::new(VecDeque::new());

thread_local!(static RECENT: Cell<Option<&'static Record>> = const { Cell::new(None) });

/// Some pins of one epoch. It fills a cache line.
#[repr(align(64))]
struct Record {
    /// The epoch plus the number of pins. With none, any thread may take the record.
    state: AtomicU64,
    /// The thread that took it. Others keep away from it only to be quicker.
    owner: AtomicUsize,
    next: AtomicPtr<Record>,
}

fn records() -> impl Iterator<Item = &'static Record> {
    // SAFETY: each pointer is null, or is to a record that was leaked.
    let follow = |link: &AtomicPtr<Record>| unsafe { link.load(SeqCst).as_ref() };
    std::iter::successors(follow(&RECORDS), move |record| follow(&record.next))
}

impl Record {
    #[inline]
    fn try_pin(&self, epoch: u64, thread: usize) -> bool {
        let state = self.state.load(Relaxed);
        let pinned = match state & COUNT {
            0 => epoch + 1,
            count
                if count < COUNT
                    && state - count == epoch
                    && self.owner.load(Relaxed) == thread =>
            {
                state + 1
            }
            _ => return false,
        };
        let outcome = self.state.compare_exchange(state, pinned, SeqCst, Relaxed);
        outcome.inspect(|_| self.owner.store(thread, Relaxed)).is_ok()
    }

    #[cold]
    fn pin_any(epoch: u64, thread: usize) -> &'static Record {
        let record = records().find(|record| record.try_pin(epoch, thread)).unwrap_or_else(|| {
            let (state, owner) = ((epoch + 1).into(), thread.into());
            let record = &*Box::leak(Box::new(Record { state, owner, next: AtomicPtr::default() }));
            RECORDS.update(SeqCst, SeqCst, |newest| {
                record.next.store(newest, Relaxed);
                from_ref(record).cast_mut()
            });
            record
        });
        RECENT.set(Some(record));
        record
    }
}

/// While this lives, no code that a table held at any time since it was made is freed.
pub(super) struct Pin(&'static Record);

impl Pin {
    #[inline]
    pub fn new() -> Pin {
        let (epoch, thread) = (EPOCH.load(SeqCst), RECENT.with(|recent| from_ref(recent).addr()));
        let recent = RECENT.get().filter(|record| record.try_pin(epoch, thread));
        Pin(recent.unwrap_or_else(|| Record::pin_any(epoch, thread)))
    }
}

impl Drop for Pin {
    /// Either this sees that the epoch has ended, or whoever ended it sees that the pin is gone.
    fn drop(&mut self) {
        let state = self.0.state.fetch_sub(1, SeqCst);
        if state & COUNT == 1 && state & !COUNT != EPOCH.load(SeqCst) {
            collect();
        }
    }
}

/// Drops `code`, which has left its table, now or when the entries that might be inside it end.
pub(super) fn retire(code: Link) {
    let mut retired = RETIRED.lock();
    retired.push_back((EPOCH.fetch_add(EPOCH_STEP, SeqCst), code));
    drop(retired);
    collect();
}

#[cold]
fn collect() {
    let mut retired = RETIRED.lock();
    let pinned = records().map(|record| record.state.load(SeqCst)).filter(|it| it & COUNT > 0);
    let oldest = pinned.min().unwrap_or(u64::MAX) & !COUNT;
    let count = retired.partition_point(|&(ended, _)| ended < oldest);
    let unused: Vec<_> = retired.drain(..count).collect();
    let room = 2 * retired.len();
    if retired.capacity() > 2 * room + 64 {
        retired.shrink_to(room);
    }
    // A destructor must not run under the lock.
    drop(retired);
    drop(unused);
}
