//! A position-independent object file, which needs nothing of ours at run time. It may call the C
//! library, the mathematics library, and the compiler's routine for 128-bit division.
//!
//! References that leave the code go through the linker's table of addresses (the GOT), just as they
//! go through ours in memory.

use super::data::{DataSections, Placed};
use super::dwarf::describe;
use super::file::{File, symbol, unwritable};
use super::machine::Fill;
use super::standalone::{ENTER_FROM_C, LIBRARY_FUNCTIONS, fill, resolve_near};
use crate::pipeline::{Pipeline, Settings};
use crate::repr::{Image, Routine, Symbol, printable};
use crate::target::Target;
use gimli::write::RelocationTarget;
use idom_builder::engine::{FuncDecl, FuncKind, Item, Program, Report};

use idom_builder::{Error, ErrorKind, Op};
use object::write::{Relocation, SectionId, SymbolId, SymbolSection};
use object::{
    RelocationEncoding, RelocationFlags, RelocationKind, SectionKind, SymbolKind, SymbolScope,
};
use std::collections::{HashMap, HashSet};

/// Makes the object for `program`. `image` is empty, and takes notes.
pub(crate) fn write<T: Target>(
    program: &Program,
    image: &mut Image,
    pipeline: &mut Pipeline<T>,
    settings: &Settings<T>,
) -> Result<Vec<u8>, Error> {
    program.funcs().try_for_each(|(_, decl)| check_no_handlers(decl))?;
    settings.fill(image, |settings, image| fill(program, pipeline, settings, image))?;
    resolve_near::<T>(program, image);
    let mut writer =
        Writer { file: File::new::<T>(program, image), program, globals: HashMap::new() };
    writer.name_exports()?;
    writer.relocate_code::<T>(image)?;
    writer.add_tables::<T>(image)?;
    let object = &mut writer.file.object;
    // Without this section the linker would make the stack executable.
    object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    object.write().map_err(unwritable)
}

struct Writer<'a> {
    file: File<'a>,
    program: &'a Program,
    /// Exports, and what is imported so far.
    globals: HashMap<&'a str, SymbolId>,
}

impl<'a> Writer<'a> {
    fn name_exports(&mut self) -> Result<(), Error> {
        for (func, decl) in self.program.funcs() {
            let FuncKind::Export { .. } = decl.kind else { continue };
            let routine = self.file.routines[&Routine::Func(func)];
            if self.globals.insert(global_name(decl)?, routine).is_some() {
                return Err(refusal(ErrorKind::Redefined, decl, "is exported twice").into());
            }
        }
        Ok(())
    }

    fn relocate_code<T: Target>(&mut self, image: &Image) -> Result<(), Error> {
        let data = self.add_data::<T>()?;
        for reference in &image.references {
            let symbol = match reference.symbol {
                // A call of the host also refers to its import, which is refused by name.
                Symbol::CallHost
                | Symbol::CallHostWithRoots
                | Symbol::Acquire
                | Symbol::Release
                | Symbol::FillEntry(_) => {
                    continue;
                }
                Symbol::Func(_)
                | Symbol::Entry(_)
                | Symbol::TrapExit
                | Symbol::Raise
                | Symbol::Land => continue,
                Symbol::Data(item) => data[item.index()],
                Symbol::EnterFromC => self.file.routines[&ENTER_FROM_C],
                Symbol::Export(func) => self.file.routines[&Routine::Func(func)],
                Symbol::Memmove | Symbol::Memset | Symbol::Abort => self.library(reference.symbol),
                Symbol::Divide => self.helper("__udivti3")?,
                Symbol::MulAdd32 => self.helper("fmaf")?,
                Symbol::MulAdd64 => self.helper("fma")?,
                Symbol::Import(func) | Symbol::Cell(func) => {
                    self.import(self.program.func(func))?
                }
            };
            for &Fill { offset, kind, addend } in T::ELF.far_relocations {
                let (offset, flags) =
                    ((reference.offset + offset).into(), RelocationFlags::Elf { r_type: kind });
                let relocation = Relocation { offset, symbol, addend, flags };
                self.file.object.add_relocation(self.file.text, relocation).map_err(unwritable)?;
            }
        }
        Ok(())
    }

    fn import(&mut self, decl: &'a FuncDecl) -> Result<SymbolId, Error> {
        let (fault, help) = match decl.kind {
            FuncKind::C { .. } => return Ok(self.global(global_name(decl)?)),
            FuncKind::Replaceable { .. } => ("is replaceable", "call its first definition"),
            _ => ("lives in this process", "import a C function by name instead"),
        };
        let fault = format!("{fault}, so an object file cannot call it");
        Err(refusal(ErrorKind::Unsupported, decl, &fault).help(help).into())
    }

    /// A function of the C library, or its substitute if the object has one.
    fn library(&mut self, symbol: Symbol) -> SymbolId {
        let function = LIBRARY_FUNCTIONS.iter().find(|function| function.0 == symbol);
        let (_, name, substitute) = function.expect("the table has each function that code calls");
        let substitute = self.file.routines.get(substitute).copied();
        substitute.unwrap_or_else(|| self.global(name))
    }

    /// A function of the compiler's or the mathematics library, for which we have no substitute.
    fn helper(&mut self, name: &'static str) -> Result<SymbolId, Error> {
        let is_rival =
            |decl: &&FuncDecl| matches!(decl.kind, FuncKind::Export { .. }) && &*decl.name == name;
        let symbol = self.global(name);
        if !self.file.object.symbol(symbol).is_undefined()
            && let Some(export) = self.program.funcs().map(|(_, decl)| decl).find(is_rival)
        {
            let fault = "is exported, but the code needs the library function of that name";
            return Err(refusal(ErrorKind::Redefined, export, fault).help("rename it").into());
        }
        Ok(symbol)
    }

    fn global(&mut self, name: &'a str) -> SymbolId {
        *self.globals.entry(name).or_insert_with(|| {
            let mut import = symbol(name, SymbolKind::Text, SymbolSection::Undefined);
            import.scope = SymbolScope::Dynamic;
            self.file.object.add_symbol(import)
        })
    }

    /// Adds every data item and the addresses in it, and gives their symbols.
    fn add_data<T: Target>(&mut self) -> Result<Vec<SymbolId>, Error> {
        let holders: HashSet<_> = self.program.addresses().map(|address| address.0).collect();
        let (all, mut sections) =
            (self.program.all_data(), DataSections::new(T::ELF.large_section));
        let object = &mut self.file.object;
        let placed: Vec<_> =
            all.map(|(id, decl)| sections.place(object, decl, holders.contains(&id))).collect();
        for (holder, offset, item) in self.program.addresses() {
            let symbol = match item {
                Item::Func(func) => self.file.routines[&Routine::Func(func)],
                Item::Data(other) => placed[other.index()].symbol,
            };
            let Placed { section, start, .. } = placed[holder.index()];
            let (offset, flags) = (start + u64::from(offset), flags(RelocationKind::Absolute, 64));
            let relocation = Relocation { offset, symbol, addend: 0, flags };
            self.file.object.add_relocation(section, relocation).map_err(unwritable)?;
        }
        Ok(placed.into_iter().map(|place| place.symbol).collect())
    }

    fn add_tables<T: Target>(&mut self, image: &Image) -> Result<(), Error> {
        let relative = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        let tables = describe::<T>(self.program, image, relative).map_err(unwritable)?;
        let object = &mut self.file.object;
        let mut sections = HashMap::<_, SectionId>::new();
        for (id, table) in &tables {
            let (kind, align) = match id {
                gimli::SectionId::EhFrame => (SectionKind::ReadOnlyData, 8),
                _ => (SectionKind::Debug, 1),
            };
            let section = object.add_section(Vec::new(), id.name().into(), kind);
            object.append_section_data(section, table.bytes.slice(), align);
            sections.insert(*id, section);
        }
        for (id, table) in &tables {
            for field in &table.relocations {
                let symbol = object.section_symbol(match field.target {
                    RelocationTarget::Symbol(_) => self.file.text,
                    RelocationTarget::Section(other) => sections[&other],
                });
                let kind =
                    field.eh_pe.map_or(RelocationKind::Absolute, |_| RelocationKind::Relative);
                let (offset, flags) = (field.offset as u64, flags(kind, 8 * field.size));
                let relocation = Relocation { offset, symbol, addend: field.addend, flags };
                object.add_relocation(sections[id], relocation).map_err(unwritable)?;
            }
        }
        Ok(())
    }
}

fn flags(kind: RelocationKind, size: u8) -> RelocationFlags {
    RelocationFlags::Generic { kind, encoding: RelocationEncoding::Generic, size }
}

/// A name that another file must match cannot be escaped. To a linker, `@` starts a version.
fn global_name(decl: &FuncDecl) -> Result<&str, Error> {
    if decl.name.is_empty() || decl.name.contains(|c: char| c.is_control() || c == '@') {
        let report = refusal(ErrorKind::Unsupported, decl, "cannot be the name of a global symbol");
        let help = "use a name that is not empty, with no `@` or control character";
        return Err(report.help(help).into());
    }
    Ok(&decl.name)
}

/// Finding a handler takes the run-time library's walk of the stack.
fn check_no_handlers(decl: &FuncDecl) -> Result<(), Error> {
    let FuncKind::Defined(function) = &decl.kind else { return Ok(()) };
    let ends = function.blocks().map(|block| function.terminator(block));
    let mut ops = ends.map(|end| (end, function.inst(end).op()));
    let Some((end, op)) = ops.find(|&(_, op)| op.is_try_call() || op == Op::Rethrow) else {
        return Ok(());
    };
    let fault = format!("has a `{op}`, but an object file cannot catch traps");
    let report = refusal(ErrorKind::Unsupported, decl, &fault).note("at", function.location(end));
    Err(report.help("return an error code instead, or compile the module in memory").into())
}

fn refusal(kind: ErrorKind, decl: &FuncDecl, fault: &str) -> Report {
    let message = format!("`{}` {fault}", printable(&decl.name));
    Report::new(kind, message).note("declared", decl.location.clone())
}
