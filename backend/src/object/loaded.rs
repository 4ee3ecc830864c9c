//! Describes code that is in memory already, so that nothing is left to relocate.

use super::dwarf::{Section, describe};
use super::file::{File, unwritable};
use crate::repr::Image;
use crate::target::Host;
use gimli::write::RelocationTarget;
use idom_builder::Error;
use idom_builder::engine::Program;
use object::elf::{FileHeader64, SectionHeader64};
use object::{LittleEndian, SectionKind};
use std::mem::offset_of;

#[derive(Debug)]
pub(crate) struct Loaded {
    pub elf: Vec<u8>,
    /// The contents of `.eh_frame`, and the zero length that ends them.
    pub unwind: Vec<u8>,
}

/// Describes `image`, which has notes, as it lies at `base`.
pub(crate) fn describe_at(program: &Program, image: &Image, base: u64) -> Result<Loaded, Error> {
    let (mut object, mut unwind) = (File::new::<Host>(program, image).object, Vec::new());
    for (id, section) in
        describe::<Host>(program, image, gimli::DW_EH_PE_absptr).map_err(unwritable)?
    {
        let bytes = resolved(section, base);
        if id == gimli::SectionId::EhFrame {
            unwind.clone_from(&bytes);
        }
        let section = object.add_section(Vec::new(), id.name().into(), SectionKind::Debug);
        object.set_section_data(section, bytes, 1);
    }
    unwind.extend([0; 4]);
    let mut elf = object.write().map_err(unwritable)?;
    set_text_address(&mut elf, base);
    Ok(Loaded { elf, unwind })
}

fn resolved(section: Section, base: u64) -> Vec<u8> {
    let mut bytes = section.bytes.into_vec();
    for relocation in section.relocations {
        let origin =
            if matches!(relocation.target, RelocationTarget::Symbol(_)) { base } else { 0 };
        let value = origin.wrapping_add_signed(relocation.addend).to_le_bytes();
        let size = usize::from(relocation.size);
        bytes[relocation.offset..][..size].copy_from_slice(&value[..size]);
    }
    bytes
}

/// The writer gives sections no address, so this fills in that of the one after the null section.
fn set_text_address(elf: &mut [u8], base: u64) {
    type Header = SectionHeader64<LittleEndian>;
    let headers = elf[offset_of!(FileHeader64<LittleEndian>, e_shoff)..].first_chunk();
    let headers = u64::from_le_bytes(*headers.expect("an ELF file has its header")) as usize;
    let field = headers + size_of::<Header>() + offset_of!(Header, sh_addr);
    elf[field..][..8].copy_from_slice(&base.to_le_bytes());
}
