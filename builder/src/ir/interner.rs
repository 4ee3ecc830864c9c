//! The table of every layout other than a scalar or `char` that the process has made.
//!
//! It has no lock, so threads never wait for each other, and a child that is forked at any moment
//! finds it whole. An entry is complete before one atomic write publishes it, and is never freed.
//! Only the Rust type of an opaque layout is set later, and only once. An array of chunks finds an
//! entry by its number, and a hash trie finds one by its structure.

use super::enums::{Tags, Variant};
use super::layout::{Extent, LayoutKind};
use super::{Layout, Ty, VectorTy};
use std::any::TypeId;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

/// There are as many chunks as one has entries, which makes room for every three-byte number.
const CHUNK: usize = 1 << 12;

/// The bits of a hash that each level of the trie uses.
const LEVEL_BITS: u32 = 2;

/// A reference that is set at most once. Unlike `OnceLock`, it makes no thread wait.
struct Link<T>(AtomicPtr<T>);

impl<T: Sync + 'static> Link<T> {
    const fn new() -> Link<T> {
        Link(AtomicPtr::new(ptr::null_mut()))
    }

    #[inline]
    fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or `get_or_set` has released it from a `&'static T`.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    /// If two threads set it at once, both get the target of the first.
    fn get_or_set(&self, new: &'static T) -> &'static T {
        let pointer = ptr::from_ref(new).cast_mut();
        let _ =
            self.0.compare_exchange(ptr::null_mut(), pointer, Ordering::AcqRel, Ordering::Acquire);
        self.get().unwrap_or(new)
    }
}

/// All that tells one layout from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Array(Layout, u32),
    /// The fields with their offsets, and the alignment.
    Struct(&'a [(u32, Layout)], u32),
    Vector(VectorTy),
    Atomic(Ty),
    /// The name, the size and the alignment.
    Opaque(&'a str, u32, u32),
    /// The tag, the variants and the alignment.
    Enum(Ty, &'a [Variant], u32),
}

struct Entry {
    key: Key<'static>,
    extent: Extent,
    layout: Layout,
    /// The one Rust type that an opaque layout stands for.
    owner: Link<TypeId>,
    tags: Option<Box<Tags>>,
    children: [Link<Entry>; 1 << LEVEL_BITS],
}

static CHUNKS: [Link<[Link<Entry>; CHUNK]>; CHUNK] = [const { Link::new() }; CHUNK];
static TRIE: Link<Entry> = Link::new();
static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(Layout::RESERVED);

#[inline]
fn entry_of(layout: Layout) -> &'static Entry {
    let chunk = CHUNKS[layout.index() / CHUNK].get();
    let entry = chunk.and_then(|chunk| chunk[layout.index() % CHUNK].get());
    entry.expect("a layout is in the table before anyone has it")
}

/// Makes the opaque `layout` stand for the type `id`, unless it stands for another, and gives
/// whether it now does.
pub(super) fn bind(layout: Layout, id: TypeId) -> bool {
    let owner = &entry_of(layout).owner;
    *owner.get().unwrap_or_else(|| owner.get_or_set(Box::leak(Box::new(id)))) == id
}

/// The discriminants of `layout`, which is in the table, if it is an enum.
pub(super) fn tags(layout: Layout) -> Option<&'static Tags> {
    entry_of(layout).tags.as_deref()
}

/// What `layout`, which is in the table, is made of.
#[inline]
pub(super) fn describe(layout: Layout) -> (LayoutKind, Extent) {
    let entry = entry_of(layout);
    let kind = match entry.key {
        Key::Array(element, len) => LayoutKind::Array(element, len),
        Key::Struct(fields, _) => LayoutKind::Struct(fields),
        Key::Vector(vector) => LayoutKind::Vector(vector),
        Key::Atomic(ty) => LayoutKind::Atomic(ty),
        Key::Opaque(name, ..) => LayoutKind::Opaque(name),
        Key::Enum(tag, variants, _) => LayoutKind::Enum { tag, variants },
    };
    (kind, entry.extent)
}

/// The one layout with this structure, or `None` if it is new and the table is full.
pub(super) fn intern(key: Key<'_>, extent: Extent) -> Option<Layout> {
    let mut hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(key);
    let (mut link, mut own) = (&TRIE, None);
    loop {
        let entry = match link.get() {
            Some(entry) => entry,
            None => {
                // If another thread adds an equal layout first, this entry is never used.
                own = own.or_else(|| add_entry(key, extent));
                link.get_or_set(own?)
            }
        };
        if entry.key == key {
            return Some(entry.layout);
        }
        link = &entry.children[hash as usize % entry.children.len()];
        hash = hash.rotate_right(LEVEL_BITS);
    }
}

/// An entry with the next number, which is not in the trie yet.
fn add_entry(key: Key<'_>, extent: Extent) -> Option<&'static Entry> {
    let next = |number| (number < CHUNK * CHUNK).then_some(number + 1);
    let number = NEXT_NUMBER.fetch_update(Ordering::Relaxed, Ordering::Relaxed, next).ok()?;
    let key = match key {
        Key::Array(element, len) => Key::Array(element, len),
        Key::Struct(fields, align) => Key::Struct(fields.to_vec().leak(), align),
        Key::Vector(vector) => Key::Vector(vector),
        Key::Atomic(ty) => Key::Atomic(ty),
        Key::Opaque(name, size, align) => Key::Opaque(name.to_owned().leak(), size, align),
        Key::Enum(tag, variants, align) => Key::Enum(tag, variants.to_vec().leak(), align),
    };
    let tags = if let Key::Enum(_, all, _) = key { Some(Box::new(Tags::of(all))) } else { None };
    let (layout, children) = (Layout::numbered(number), [const { Link::new() }; _]);
    let entry =
        Box::leak(Box::new(Entry { key, extent, layout, owner: Link::new(), tags, children }));
    let chunk = &CHUNKS[number / CHUNK];
    let chunk = chunk.get().unwrap_or_else(|| chunk.get_or_set(new_chunk()));
    Some(chunk[number % CHUNK].get_or_set(entry))
}

/// It is made on the heap, since a thread's stack may be small.
fn new_chunk() -> &'static [Link<Entry>; CHUNK] {
    let links = Vec::from_iter((0..CHUNK).map(|_| Link::new())).leak();
    links.first_chunk().expect("that many were made")
}
