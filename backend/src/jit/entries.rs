//! The entries from Rust that modules share, one for each signature, and their shared trap exit.
//!
//! An entry is larger than a small function. Without one of its own, such a module is quicker to
//! compile, and its code lies closer to that of its neighbours. Shared entries are never freed.

use super::Observers;
use super::heap::CodeMemory;
use super::native::Entry;
use super::runtime::raise;
use crate::os::ForkSafeMutex;
use crate::pipeline::emit::Assembler;
use crate::repr::{Image, Routine, Symbol};
use crate::target::{HOST_SYSTEM, Host, Jumps, Target};
use idom_builder::Signature;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};

/// These two bound the memory that is kept: the most signatures, and the most types in one.
const MAX_SIGNATURES: usize = 256;
const MAX_TYPES: usize = 32;

type Entries = HashMap<Signature, CodeMemory, BuildHasherDefault<DefaultHasher>>;

static ENTRIES: ForkSafeMutex<Entries> =
    ForkSafeMutex::new(HashMap::with_hasher(BuildHasherDefault::new()));

/// The entry for `signature`, unless a module must bring its own.
pub(super) fn shared(signature: &Signature, asm: &mut Assembler<Host>) -> Option<Entry> {
    super::heap::prepare();
    let mut entries = ENTRIES.lock();
    let start = if let Some(memory) = entries.get(signature) {
        memory.as_ptr()
    } else {
        let types = signature.params().len() + signature.results().len();
        if entries.len() == MAX_SIGNATURES || types > MAX_TYPES {
            return None;
        }
        entries.entry(signature.clone()).or_insert(place(Some(signature), asm)?).as_ptr()
    };
    // SAFETY: the memory starts with an entry, and is never freed.
    Some(unsafe { std::mem::transmute::<*const u8, Entry>(start) })
}

/// The address of a trap exit that any module may jump to, unless it must bring its own.
pub(super) fn trap_exit(asm: &mut Assembler<Host>) -> Option<u64> {
    static SHARED: ForkSafeMutex<Option<CodeMemory>> = ForkSafeMutex::new(None);
    super::heap::prepare();
    let mut shared = SHARED.lock();
    if shared.is_none() {
        *shared = place(None, asm);
    }
    Some(shared.as_ref()?.as_ptr().expose_provenance() as u64)
}

/// Any entry, and then a trap exit. An entry refers only to that, and that only to `raise`.
fn place(signature: Option<&Signature>, asm: &mut Assembler<Host>) -> Option<CodeMemory> {
    let mut image = Image::default();
    if let Some(signature) = signature {
        asm.entry(signature, HOST_SYSTEM, &mut image);
    }
    let write = |asm: &mut _| Host::trap_exit(asm, &Host::conventions(HOST_SYSTEM));
    let trap_exit = asm.routine(Routine::TRAP, &mut image, write);
    let word = image.align(Host::FILLER);
    image.code.extend((raise as *const ()).expose_provenance().to_le_bytes());
    for reference in &image.references {
        let target = if reference.symbol == Symbol::Raise { word } else { trap_exit };
        Host::resolve(&mut image.code, reference.offset, target);
    }
    CodeMemory::new(&mut image, &|_, _, _| (), Observers::default()).ok()
}
