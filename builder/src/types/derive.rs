//! What `#[derive(Element)]` expands to.
//!
//! A derive sees tokens, which a later attribute may still change. So the layout is taken from the
//! fields' real types, and compared with where rustc has put them.

use super::Element;
use crate::ir::placement::stated_offsets;
use crate::ir::validity::bits_in;
use crate::ir::{Layout, LayoutError, Ty};
use std::hash::{Hash, Hasher};
use std::mem::{Discriminant, ManuallyDrop, MaybeUninit, discriminant};
use std::{ptr, slice};

/// The offset and the layout of the field that `_reach` borrows.
///
/// # Errors
/// If its type is past a limit of layouts.
pub fn member<S, F: Element>(
    offset: usize,
    _reach: fn(&S) -> &F,
) -> Result<(usize, Layout), LayoutError> {
    Ok((offset, F::layout()?))
}

/// The same for an opaque field. A mutable pointer has no subtypes, so `F` is exactly its type.
///
/// # Errors
/// If its type is past a limit of layouts.
pub fn opaque_member<S, F: 'static>(
    offset: usize,
    _reach: fn(&mut S) -> *mut F,
) -> Result<(usize, Layout), LayoutError> {
    Ok((offset, Layout::opaque::<F>()?))
}

/// The layout of `S`, whose fields are `members`.
///
/// # Errors
/// If it is past a limit of layouts, or is not where `#[repr(C)]` puts those.
pub fn structure<S>(members: &[(usize, Layout)]) -> Result<Layout, LayoutError> {
    let fields: Vec<_> = members.iter().map(|member| member.1).collect();
    let layout = Layout::aligned_structure(&fields, align_of::<S>() as u32)?;
    let offsets = (0..).map_while(|index| Some(layout.field(index)?.0 as usize));
    let is_true = layout.align() as usize == align_of::<S>()
        && offsets.eq(members.iter().map(|member| member.0));
    is_true.then_some(layout).ok_or(LayoutError::NOT_AS_DERIVED)?.fitting::<S>()
}

/// The layout of `S`, whose fields are `members`, wherever they lie.
///
/// # Errors
/// If it is past a limit of layouts, or has another size or alignment than those give it.
pub fn placed<S>(members: &[(usize, Layout)]) -> Result<Layout, LayoutError> {
    let offset = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
    let fields: Vec<_> = members.iter().map(|&(at, field)| (offset(at), field)).collect();
    let layout = Layout::placed_structure(&fields, align_of::<S>() as u32)?;
    let is_true = layout.align() as usize == align_of::<S>();
    is_true.then_some(layout).ok_or(LayoutError::NOT_AS_DERIVED)?.fitting::<S>()
}

/// Finds the fields of one variant of an enum, since `offset_of!` cannot.
#[derive(Debug, Default)]
pub struct Probe {
    layouts: Vec<Layout>,
    addresses: Vec<usize>,
}

impl Probe {
    /// A value for the next field: the one that an element of a fresh `array` has.
    ///
    /// # Errors
    /// If its type is past a limit of layouts, or holds what no enum may.
    pub fn field<F: Element>(&mut self) -> Result<F, LayoutError> {
        let layout = F::layout()?;
        if layout.has_atomics() || layout.has_opaque() {
            return Err(Layout::NOT_IN_AN_ENUM);
        }
        self.layouts.push(layout);
        let mut value = MaybeUninit::<F>::zeroed();
        // SAFETY: `Element` promises that these are the bytes of the layout, and that what is valid
        // for that is an `F`, as it has no opaque field.
        unsafe {
            crate::interpret::make_valid(value.as_mut_ptr().expose_provenance() as u64, layout, 1);
            Ok(value.assume_init())
        }
    }

    /// Notes where the next field lies.
    pub fn locate<F>(&mut self, field: &F) {
        self.addresses.push(ptr::from_ref(field).addr());
    }
}

/// Whether the enum of `value` has no integer `repr`, or `isize`. Its discriminant is then an
/// `isize`, which only a hasher can tell from another integer of that size.
fn has_default_discriminant<E>(value: &E) -> bool {
    struct SawIsize(bool);

    impl Hasher for SawIsize {
        fn finish(&self) -> u64 {
            0
        }

        fn write(&mut self, _: &[u8]) {}

        fn write_isize(&mut self, _: isize) {
            self.0 = true;
        }
    }

    let mut saw = SawIsize(false);
    discriminant(value).hash(&mut saw);
    saw.0
}

/// Builds one variant of `E`, with a call of [`Probe::field`] for each field in order.
type Constructor<E> = fn(&mut Probe) -> Result<E, LayoutError>;

/// The layout of the enum `E`, which was declared with the `repr` `Tag`, and with `C` if `is_c`.
/// `locate` calls [`Probe::locate`] for each field of a variant in order.
///
/// # Errors
/// If it is past a limit of layouts, or does not lie as that `repr` says.
///
/// # Safety
/// `E` must be an enum, and `Tag` an integer.
pub unsafe fn enumeration<E, Tag: Element>(
    is_c: bool,
    constructors: &[Constructor<E>],
    locate: fn(&E, &mut Probe),
) -> Result<Layout, LayoutError> {
    const CHANGED: LayoutError =
        LayoutError("the enum is not laid out as its `repr` alone would do it");
    let (tag, tag_size) = (Tag::layout()?.as_scalar().unwrap_or(Ty::Never), size_of::<Tag>());
    // A `Discriminant` has the type that the `repr` names.
    if size_of::<Discriminant<E>>() != tag_size
        || align_of::<E>() < align_of::<Tag>()
        || size_of::<E>() < tag_size
    {
        return Err(CHANGED);
    } else if size_of::<E>() > Layout::MAX_ENUM_SIZE {
        return Err(Layout::ENUM_TOO_LARGE);
    }
    let mut variants = Vec::with_capacity(constructors.len());
    for construct in constructors {
        let mut probe = Probe::default();
        let value = ManuallyDrop::new(construct(&mut probe)?);
        if has_default_discriminant::<E>(&value) {
            return Err(CHANGED);
        }
        locate(&value, &mut probe);
        let start = ptr::from_ref::<E>(&value).addr();
        let offsets = probe.addresses.iter().map(|address| address.wrapping_sub(start) as u32);
        variants.push((offsets.zip(probe.layouts).collect::<Vec<_>>(), value));
    }
    let aligns = variants.iter().flat_map(|variant| &variant.0).map(|field| field.1.align());
    let start = aligns.filter(|_| is_c).fold(tag_size as u32, u32::max);
    if variants.iter().any(|variant| stated_offsets(start, &variant.0).any(|at| at.is_some())) {
        return Err(CHANGED);
    }
    let tagged = variants.iter().map(|(fields, value)| {
        // SAFETY: an enum with an integer `repr` starts with its tag. The checks above found that
        // `E` has such a `repr`, of this size.
        let bytes = unsafe { slice::from_raw_parts(ptr::from_ref::<E>(value).cast(), tag_size) };
        (bits_in(bytes, tag).cast_signed(), fields)
    });
    let layout = Layout::enum_of(tag, tagged, align_of::<E>() as u32)?;
    let is_true =
        (layout.size() as usize, layout.align() as usize) == (size_of::<E>(), align_of::<E>());
    is_true.then_some(layout).ok_or(CHANGED)
}
