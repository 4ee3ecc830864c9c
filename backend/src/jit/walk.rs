//! Walks the generated frames of one entry, from the innermost outwards.
//!
//! The walk uses no frame pointer, and needs only the return address of each call. That leads to a
//! module, by a global map, and to a site of the module, which has the shape of the frame. The calls
//! that an entry makes have no site, so the walk ends there.

use super::native::Native;
use super::sites::Site;
use crate::os::ForkSafeMutex;
use crate::repr::RootSlots;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ptr::{from_ref, with_exposed_provenance, with_exposed_provenance_mut};

/// By the start of each module's code, its end and the address of its `Native`.
static MODULES: ForkSafeMutex<BTreeMap<usize, (usize, usize)>> =
    ForkSafeMutex::new(BTreeMap::new());

/// Lets walks find `native`, which must stay where it is until it is withdrawn.
pub(super) fn register(native: &Native) {
    let (start, address) = (native.base().addr(), from_ref(native).expose_provenance());
    MODULES.lock().insert(start, (start + native.len as usize, address));
}

/// The module whose code a call can return to at `address`. A shared entry is in none.
///
/// # Safety
/// If there is one, it must live for `'a`.
unsafe fn module_at<'a>(address: usize) -> Option<&'a Native> {
    let (_, &(end, native)) = MODULES.lock().range(..address).next_back()?;
    // SAFETY: the caller vouches for the module that holds the address.
    (address <= end).then(|| unsafe { &*with_exposed_provenance(native) })
}

/// This must come before the code's memory is freed.
pub(super) fn withdraw(native: &Native) {
    MODULES.lock().remove(&native.base().addr());
}

/// One frame of machine code, during a call.
pub(super) struct Frame<'a> {
    pub native: &'a Native,
    /// That of the call, and then those of the calls that it was inlined at. It is never empty.
    pub sites: &'a [Site],
    /// Where the frame's stack pointer is between its calls.
    pub stack_pointer: usize,
}

impl<'a> Frame<'a> {
    /// # Safety
    /// The call must be one that may visit roots. In any other they may not have been stored.
    pub unsafe fn roots(&self) -> &'a [Cell<u64>] {
        let RootSlots { offset, count } = self.sites[0].frame.roots;
        let start = with_exposed_provenance_mut(self.stack_pointer + offset as usize);
        // SAFETY: they are aligned words of this frame, to which no reference ever points.
        unsafe { std::slice::from_raw_parts(start, count as usize) }
    }
}

/// The frame that made the call whose return address lies at `slot`, and then its callers.
///
/// # Safety
/// The callee must pop nothing, and its caller must be generated code. The frames must stay on the
/// stack for `'a`.
pub(super) unsafe fn frames<'a>(slot: *const usize) -> impl Iterator<Item = Frame<'a>> {
    // Where the stack pointer is once the callee has returned.
    let (mut slot, mut resumed) = (slot.addr(), slot.addr() + size_of::<usize>());
    let mut latest: Option<&Native> = None;
    std::iter::from_fn(move || {
        // SAFETY: the first slot holds a return address into generated code, and so does each that a
        // frame's shape leads to. A module whose code is on the stack is alive. The address may also
        // be in a shared entry, whose bytes belong to no module.
        let (address, native) = unsafe {
            let address = *with_exposed_provenance::<usize>(slot);
            let found = || module_at(address);
            (address, latest.filter(|native| native.holds(address)).or_else(found)?)
        };
        latest = Some(native);
        let sites = native.sites.at((address - native.base().addr()) as u32);
        let shape = sites.first()?.frame;
        let stack_pointer = resumed - shape.popped as usize;
        (slot, resumed) =
            (resumed + shape.return_address as usize, resumed + shape.caller as usize);
        Some(Frame { native, sites, stack_pointer })
    })
    .fuse()
}
