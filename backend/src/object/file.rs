//! What both kinds of file start from: the code, and a symbol for each routine.

use crate::repr::{Image, Routine, notes};
use crate::target::Target;
use idom_builder::engine::{FuncKind, Program, Report};
use idom_builder::{Error, ErrorKind};
use object::write::{Object, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};
use std::collections::HashMap;

pub(super) struct File<'a> {
    pub object: Object<'a>,
    /// The first section.
    pub text: SectionId,
    pub routines: HashMap<Routine, SymbolId>,
}

impl<'a> File<'a> {
    /// `image` must have notes. Only exports are global.
    pub fn new<T: Target>(program: &Program, image: &'a Image) -> File<'a> {
        let mut object = Object::new(BinaryFormat::Elf, T::ELF.architecture, Endianness::Little);
        let text = object.section_id(StandardSection::Text);
        object.set_section_data(text, &image.code, (T::ELF.text_alignment)(image.code.len()));
        let routines = notes::routines(image.notes()).map(|noted| {
            let is_export = matches!(noted.routine, Routine::Func(func)
                if matches!(program.func(func).kind, FuncKind::Export { .. }));
            let name = noted.routine.name(program);
            let symbol = object.add_symbol(Symbol {
                value: noted.code.start.into(),
                size: noted.code.len() as u64,
                scope: if is_export { SymbolScope::Dynamic } else { SymbolScope::Compilation },
                ..symbol(&name, SymbolKind::Text, SymbolSection::Section(text))
            });
            (noted.routine, symbol)
        });
        let routines = routines.collect();
        File { object, text, routines }
    }
}

/// A local symbol of no size at the start of `section`.
pub(super) fn symbol(name: &str, kind: SymbolKind, section: SymbolSection) -> Symbol {
    let (scope, flags) = (SymbolScope::Compilation, SymbolFlags::None);
    Symbol { name: name.into(), value: 0, size: 0, kind, scope, weak: false, section, flags }
}

/// The writers refuse only what we should never give them.
pub(super) fn unwritable(error: impl std::fmt::Display) -> Error {
    Report::new(ErrorKind::Internal, format!("the ELF file could not be written: {error}")).into()
}
