//! Unwind tables, line tables and function names in DWARF, from an image's notes and sites.
//!
//! Every address is a relocation against the start of the code. Time is linear in the notes.

use super::Elf;
use crate::repr::{Image, Note, Noted, Routine, Site, SiteKind, notes, printable};
use crate::target::Target;
use gimli::write::{
    Address, AttributeValue, CallFrameInstruction as Rule, CommonInformationEntry, DwarfUnit,
    EndianVec, FrameDescriptionEntry, FrameTable, LineProgram, LineString, RelocateWriter,
    Relocation, Result, Sections,
};
use gimli::{DwEhPe, Encoding, Format, LittleEndian, SectionId};
use idom_builder::Location;
use idom_builder::engine::Program;

/// The bytes of a section, with zeros where its relocations go.
#[derive(Clone, Debug)]
pub(super) struct Section {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

fn encoding(version: u16) -> Encoding {
    Encoding { address_size: 8, format: Format::Dwarf32, version }
}

fn code_at(offset: u32) -> Address {
    Address::Symbol { symbol: 0, addend: offset.into() }
}

type Filled = Vec<(SectionId, Section)>;

/// The sections that describe some code. Its unwind table holds addresses as `pointers` says.
pub(super) fn describe<T: Target>(
    program: &Program,
    image: &Image,
    pointers: DwEhPe,
) -> Result<Filled> {
    let empty = Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() };
    let mut sections = Sections::new(empty);
    unit(program, image).write(&mut sections)?;
    frames::<T>(image.notes(), pointers).write_eh_frame(&mut sections.eh_frame)?;
    let mut filled = Vec::new();
    sections.for_each(|id, section| {
        filled.extend((!section.bytes.slice().is_empty()).then(|| (id, section.clone())));
        Result::Ok(())
    })?;
    Ok(filled)
}

fn frames<T: Target>(notes: &[(u32, Note)], pointers: DwEhPe) -> FrameTable {
    let Elf { stack_pointer, return_address, pushed_by_call, register, .. } = T::ELF;
    let mut common = CommonInformationEntry::new(encoding(1), 1, -8, return_address);
    common.fde_address_encoding = pointers;
    common.add_instruction(Rule::Cfa(stack_pointer, pushed_by_call));
    if pushed_by_call > 0 {
        common.add_instruction(Rule::Offset(return_address, -pushed_by_call));
    }
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for Noted { code, notes, .. } in notes::routines(notes) {
        let mut entry = FrameDescriptionEntry::new(code_at(code.start), code.end - code.start);
        // The frame's address is where the caller goes on, which no tail call changes.
        let (mut depth, mut pops) = (pushed_by_call, 0);
        for &(at, note) in notes.iter().filter(|note| note.0 < code.end) {
            let rule = match note {
                Note::Depth(bytes) if depth != pops + bytes => {
                    depth = pops + bytes;
                    Rule::CfaOffset(depth)
                }
                Note::Pops(bytes) => {
                    pops = bytes;
                    continue;
                }
                // An unwinder looks at the byte before a return address.
                Note::Popped(bytes) => {
                    depth -= bytes;
                    entry.add_instruction(at - 1 - code.start, Rule::CfaOffset(depth));
                    continue;
                }
                Note::ReturnAddress => Rule::Offset(return_address, -depth),
                Note::Saved(reg) => Rule::Offset(register(reg), -depth),
                Note::SavedBelow(reg, bytes) => Rule::Offset(register(reg), -pops - bytes),
                Note::Unsaved(reg) => Rule::Restore(register(reg)),
                Note::DepthFrom(reg) => Rule::CfaRegister(register(reg)),
                _ => continue,
            };
            entry.add_instruction(at - code.start, rule);
        }
        table.add_fde(common, entry);
    }
    table
}

fn unit(program: &Program, image: &Image) -> DwarfUnit {
    let notes = image.notes();
    let text = |text: &str| AttributeValue::String(text.into());
    let name = |name: &str| LineString::String(name.into());
    let mut dwarf = DwarfUnit::new(encoding(4));
    let (unit, end) = (&mut dwarf.unit, notes.last().map_or(0, |note| note.0));
    unit.line_program =
        LineProgram::new(encoding(4), Default::default(), name("."), None, name("idom"), None);
    let root = unit.root();
    let entry = unit.get_mut(root);
    entry.set(gimli::DW_AT_producer, text(concat!("idom ", env!("CARGO_PKG_VERSION"))));
    entry.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C11));
    entry.set(gimli::DW_AT_name, text("idom"));
    entry.set(gimli::DW_AT_comp_dir, text("."));
    entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(code_at(0)));
    entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(end.into()));
    for noted in notes::routines(notes) {
        let Routine::Func(func) = noted.routine else { continue };
        let function = unit.add(root, gimli::DW_TAG_subprogram);
        let entry = unit.get_mut(function);
        entry.set(gimli::DW_AT_name, text(&noted.routine.name(program)));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(code_at(noted.code.start)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(noted.code.len() as u64));
        let (rows, declared) = (rows(program, &noted, &image.sites), &program.func(func).location);
        add_lines(&mut unit.line_program, &noted, declared, &rows);
    }
    dwarf
}

/// The location of the code from each offset on. An unwinder asks for that of the byte before a
/// return address, so that byte has the location of its site.
fn rows(program: &Program, noted: &Noted<'_>, sites: &[Site]) -> Vec<(u32, Location)> {
    let mut rows = Vec::new();
    for &(at, note) in noted.notes {
        if let Note::Inst(origin) = note {
            rows.push((at, origin.place(program).location().clone()));
        }
    }
    let first_after = |offset| sites.partition_point(|site| site.return_offset <= offset);
    let own = &sites[first_after(noted.code.start)..first_after(noted.code.end)];
    for site in own.iter().filter(|site| site.kind != SiteKind::Inlined) {
        rows.push((site.return_offset - 1, site.origin.place(program).location().clone()));
    }
    rows.sort_by_key(|row| row.0);
    rows.dedup_by(|next, latest| next.1 == latest.1);
    rows
}

/// The prologue has the line where the function was `declared`.
fn add_lines(
    lines: &mut LineProgram,
    noted: &Noted,
    declared: &Location,
    rows: &[(u32, Location)],
) {
    let start = noted.code.start;
    lines.begin_sequence(Some(code_at(start)));
    for (index, (at, location)) in [(start, declared.clone())].iter().chain(rows).enumerate() {
        let name = LineString::String(printable(location.file()).into());
        let file = lines.add_file(name, lines.default_directory(), None);
        let row = lines.row();
        (row.address_offset, row.file, row.prologue_end) = ((at - start).into(), file, index == 1);
        (row.line, row.column) = (location.line().into(), location.column().into());
        lines.generate_row();
    }
    lines.end_sequence(noted.code.len() as u64);
}
