//! Chooses a section for each data item of an object.
//!
//! A linker expects all the code and the ordinary data of a program to lie within 2 GiB. So only
//! a little data goes to the ordinary sections. The rest goes to those that the x86-64 ABI calls
//! large, which a linker puts last and reaches through its table of addresses.

use super::file::symbol;
use crate::repr::printable;
use idom_builder::engine::DataDecl;
use object::write::{Object, SectionId, StandardSection, SymbolId, SymbolSection};
use object::{SectionFlags, SectionKind, SymbolKind};
use std::collections::HashMap;

/// The most bytes that one object puts in ordinary sections.
const MAX_ORDINARY: usize = 16 << 20;

/// Where a data item lies.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub symbol: SymbolId,
    pub section: SectionId,
    pub start: u64,
}

pub(super) struct DataSections {
    large_flag: object::elf::SectionFlags,
    ordinary_bytes: usize,
    large: HashMap<&'static str, SectionId>,
}

impl DataSections {
    pub fn new(large_flag: object::elf::SectionFlags) -> DataSections {
        DataSections { large_flag, ordinary_bytes: 0, large: HashMap::new() }
    }

    /// Adds a data item to `object`. If it `has_addresses`, relocations will write to it.
    pub fn place(&mut self, object: &mut Object, decl: &DataDecl, has_addresses: bool) -> Placed {
        let is_zero = decl.bytes.iter().all(|&byte| byte == 0);
        let kind = match (decl.mutable, has_addresses) {
            (_, false) if is_zero => StandardSection::UninitializedData,
            (true, _) => StandardSection::Data,
            (false, true) => StandardSection::ReadOnlyDataWithRel,
            (false, false) => StandardSection::ReadOnlyData,
        };
        let (size, align) = (decl.size(), decl.element.align());
        let section = self.section(object, kind, size + align as usize);
        let name = printable(&decl.name);
        let symbol = object.add_symbol(symbol(&name, SymbolKind::Data, SymbolSection::Undefined));
        let start = if kind == StandardSection::UninitializedData {
            object.add_symbol_bss(symbol, section, size as u64, align.into())
        } else {
            let mut bytes = vec![0; size];
            bytes[..decl.bytes.len()].copy_from_slice(&decl.bytes);
            object.add_symbol_data(symbol, section, &bytes, align.into())
        };
        Placed { symbol, section, start }
    }

    /// A section of this kind for `bytes` more.
    fn section(&mut self, object: &mut Object, kind: StandardSection, bytes: usize) -> SectionId {
        if self.ordinary_bytes + bytes <= MAX_ORDINARY {
            self.ordinary_bytes += bytes;
            return object.section_id(kind);
        }
        let (name, kind) = match kind {
            StandardSection::UninitializedData => (".lbss", SectionKind::UninitializedData),
            StandardSection::ReadOnlyData => (".lrodata", SectionKind::ReadOnlyData),
            _ => (".ldata", SectionKind::Data),
        };
        *self.large.entry(name).or_insert_with(|| {
            let section = object.add_section(Vec::new(), name.into(), kind);
            if let SectionFlags::Elf { sh_flags, .. } = object.section_flags_mut(section) {
                *sh_flags |= self.large_flag;
            }
            section
        })
    }
}
