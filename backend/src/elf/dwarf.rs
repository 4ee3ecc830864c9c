//! Unwind tables, line tables and function names in DWARF, from an image's notes.
//!
//! Every address is a relocation against the start of the code. Time is linear in the notes.

use crate::repr::notes::{self, Note, Noted, Routine, printable};
use crate::x64::Reg;
use gimli::write::{
    Address, AttributeValue, CallFrameInstruction as Rule, CommonInformationEntry, DwarfUnit,
    EndianVec, FrameDescriptionEntry, FrameTable, LineProgram, LineString, RelocateWriter,
    Relocation, Result, Sections,
};
use gimli::{DwEhPe, Encoding, Format, LittleEndian, Register, SectionId, X86_64};
use idom_builder::Location;
use idom_builder::engine::{FuncKind, Program};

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

/// The sections that describe some code. Its unwind table holds addresses as `pointers` says.
pub(super) fn describe(
    program: &Program,
    notes: &[(u32, Note)],
    pointers: DwEhPe,
) -> Result<Vec<(SectionId, Section)>> {
    let empty = Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() };
    let mut sections = Sections::new(empty);
    unit(program, notes).write(&mut sections)?;
    frames(notes, pointers).write_eh_frame(&mut sections.eh_frame)?;
    let mut filled = Vec::new();
    sections.for_each(|id, section| {
        filled.extend((!section.bytes.slice().is_empty()).then(|| (id, section.clone())));
        Result::Ok(())
    })?;
    Ok(filled)
}

fn frames(notes: &[(u32, Note)], pointers: DwEhPe) -> FrameTable {
    let mut common = CommonInformationEntry::new(encoding(1), 1, -8, X86_64::RA);
    common.fde_address_encoding = pointers;
    common.add_instruction(Rule::Cfa(X86_64::RSP, 8));
    common.add_instruction(Rule::Offset(X86_64::RA, -8));
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for Noted { code, notes, .. } in notes::routines(notes) {
        let mut entry = FrameDescriptionEntry::new(code_at(code.start), code.end - code.start);
        let mut depth = 8;
        for &(at, note) in notes.iter().filter(|note| note.0 < code.end) {
            let rule = match note {
                Note::Depth(bytes) if std::mem::replace(&mut depth, bytes) != bytes => {
                    Rule::CfaOffset(bytes)
                }
                Note::Saved(reg) => Rule::Offset(register(reg), -depth),
                Note::DepthFrom(reg) => Rule::CfaRegister(register(reg)),
                _ => continue,
            };
            entry.add_instruction(at - code.start, rule);
        }
        table.add_fde(common, entry);
    }
    table
}

/// DWARF's name for a register that a note can hold. From `r8` on it is the hardware's number.
fn register(reg: Reg) -> Register {
    match reg {
        Reg::RAX => X86_64::RAX,
        Reg::RSP => X86_64::RSP,
        Reg::RBX => X86_64::RBX,
        Reg::RBP => X86_64::RBP,
        _ => Register(reg.number().into()),
    }
}

fn unit(program: &Program, notes: &[(u32, Note)]) -> DwarfUnit {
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
        add_lines(&mut unit.line_program, program, &noted, program.func(func).location.clone());
    }
    dwarf
}

/// The prologue has the line where the function was `declared`.
fn add_lines(lines: &mut LineProgram, program: &Program, noted: &Noted<'_>, declared: Location) {
    let start = noted.code.start;
    let body = noted.notes.iter().filter_map(|&(at, note)| {
        let Note::Inst(func, inst) = note else { return None };
        let FuncKind::Defined(function) = &program.func(func).kind else { return None };
        Some((at, function.location(inst)))
    });
    let mut rows: Vec<_> = body.collect();
    rows.dedup_by(|next, latest| next.1 == latest.1);
    lines.begin_sequence(Some(code_at(start)));
    for (index, (at, location)) in [(start, declared)].into_iter().chain(rows).enumerate() {
        let name = LineString::String(printable(location.file()).into());
        let file = lines.add_file(name, lines.default_directory(), None);
        let row = lines.row();
        (row.address_offset, row.file, row.prologue_end) = ((at - start).into(), file, index == 1);
        (row.line, row.column) = (location.line().into(), location.column().into());
        lines.generate_row();
    }
    lines.end_sequence(noted.code.len() as u64);
}
