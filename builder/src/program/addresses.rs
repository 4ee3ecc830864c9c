//! Pointers in data that start out holding the address of a function or of other data.

use super::{Program, Storage};
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{DataId, FuncId, Layout, LayoutKind, Location, Ty};

/// A function or a data item.
#[derive(Clone, Copy, Debug)]
pub enum Item {
    /// Its address is the one that `func_address` gives.
    Func(FuncId),
    /// Its address is that of its first element.
    Data(DataId),
}

/// Whether a `ptr` starts `offset` bytes into `layout`. One in an enum does not count.
fn has_pointer_at(mut layout: Layout, mut offset: u32) -> bool {
    while offset < layout.size() {
        (offset, layout) = match layout.kind() {
            LayoutKind::Scalar(ty) | LayoutKind::Atomic(ty) => return ty == Ty::Ptr && offset == 0,
            LayoutKind::Vector(_) | LayoutKind::Opaque(_) => return false,
            LayoutKind::Char | LayoutKind::Enum { .. } => return false,
            LayoutKind::Struct(fields) if layout.extent().is_rearranged => {
                let holds =
                    |field: &&(u32, Layout)| (field.0..field.0 + field.1.size()).contains(&offset);
                let Some(&(start, field)) = fields.iter().find(holds) else { return false };
                (offset - start, field)
            }
            LayoutKind::Array(element, _) => (offset % element.size(), element),
            LayoutKind::Struct(fields) => {
                let after = fields.partition_point(|field| field.0 <= offset);
                let Some(&(start, field)) = fields[..after].last() else { return false };
                (offset - start, field)
            }
        };
    }
    false
}

impl Program {
    /// Each pointer's data item and offset, and what it points at, in that order.
    pub fn addresses(&self) -> impl Iterator<Item = (DataId, u32, Item)> + Clone {
        self.addresses.iter().map(|(&(data, offset), &(item, _))| (data, offset, item))
    }

    /// Makes the pointer `offset` bytes into `data` start out at `item`.
    pub(crate) fn set_address(
        &mut self,
        data: DataId,
        offset: usize,
        item: Item,
        at: Location,
    ) -> Result<(), Error> {
        let decl = self.data(data);
        let within = || (offset % decl.element.size() as usize) as u32;
        if offset >= decl.size() || !has_pointer_at(decl.element, within()) {
            let message = format!("`{}` has no `ptr` at byte {offset}", decl.name);
            return Err(Report::new(ErrorKind::OutOfRange, message).note("at", at).into());
        }
        self.addresses.insert((data, offset as u32), (item, at));
        Ok(())
    }

    /// Checks that each function that data points at has something to run.
    pub(super) fn check_addresses(&self) -> Result<(), Error> {
        for (item, at) in self.addresses.values() {
            let Item::Func(func) = *item else { continue };
            if let Some(report) = self.func(func).missing().or_else(|| self.func(func).flaw()) {
                return Err(report.note("used", at.clone()).into());
            }
        }
        Ok(())
    }

    /// Fills in the pointers of `data`, which is a fresh copy of each data item.
    pub fn write_addresses(&self, data: &mut [Storage], address_of: impl Fn(FuncId) -> u64) {
        for (holder, offset, item) in self.addresses() {
            let address = match item {
                Item::Func(func) => address_of(func),
                Item::Data(other) => data[other.index()].address(),
            };
            data[holder.index()].write(offset as usize, address);
        }
    }
}
