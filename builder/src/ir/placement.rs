//! Where the fields of a struct or of a variant lie.

use super::{Layout, LayoutError};

/// Where C puts `field` after one that ends at `end`. An offset past the limit stays past it.
fn next_offset(end: u64, field: Layout) -> u32 {
    end.next_multiple_of(field.align().into()).min(2 * Layout::MAX_SIZE) as u32
}

/// Gives each field that has no offset the one that C would, the first from `start` on.
pub(crate) fn place(
    start: u32,
    fields: impl IntoIterator<Item = (Option<u32>, Layout)>,
) -> Vec<(u32, Layout)> {
    let mut end = u64::from(start);
    let placed = fields.into_iter().map(|(stated, field)| {
        let offset = stated.unwrap_or_else(|| next_offset(end, field));
        end = u64::from(offset) + u64::from(field.size());
        (offset, field)
    });
    placed.collect()
}

/// The offset of each field, unless [`place`] would find it.
pub(crate) fn stated_offsets(
    start: u32,
    fields: &[(u32, Layout)],
) -> impl Iterator<Item = Option<u32>> {
    fields.iter().scan(u64::from(start), |end, &(offset, field)| {
        let natural = next_offset(*end, field);
        *end = u64::from(offset) + u64::from(field.size());
        Some(Some(offset).filter(|&offset| offset != natural))
    })
}

/// The bytes that `fields` take, without the padding between them.
pub(super) fn filled(fields: &[(u32, Layout)]) -> u64 {
    fields.iter().map(|(_, field)| u64::from(field.size())).sum()
}

/// Checks fields that all end within the limit on a layout's size.
pub(super) fn check_places(fields: &[(u32, Layout)]) -> Result<(), LayoutError> {
    let mut rising = fields.to_vec();
    rising.sort_unstable_by_key(|field| field.0);
    let mut end = 0;
    for (offset, field) in rising {
        if !offset.is_multiple_of(field.align()) {
            return Err(LayoutError("a field's offset must be a multiple of its alignment"));
        } else if offset < end && field.size() > 0 {
            return Err(LayoutError("two fields may not overlap"));
        } else if offset > end + Layout::MAX_ALIGN {
            return Err(LayoutError("a field may follow at most 4,096 bytes of padding"));
        }
        end = end.max(offset + field.size());
    }
    Ok(())
}
