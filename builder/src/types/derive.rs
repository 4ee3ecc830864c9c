//! What `#[derive(Element)]` expands to.
//!
//! A derive sees tokens, which a later attribute may still change. So the layout is taken from the
//! fields' real types, and compared with where rustc has put them.

use super::Element;
use crate::ir::{Layout, LayoutError};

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
