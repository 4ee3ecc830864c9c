//! Reads and validates everything in a module but its function bodies, which are only located.

use crate::error::Error;
use std::collections::HashMap;
use wasmparser::{
    ConstExpr, Data, Element, ElementItems, ElementKind, Export, FuncToValidate, FuncType,
    FunctionBody, GlobalType, Import, KnownCustom, MemoryType, Name, NameSectionReader, Operator,
    Parser, Payload, TableType, TypeRef, ValidPayload, Validator, ValidatorResources, WasmFeatures,
};

const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::WIDE_ARITHMETIC)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::TAIL_CALL);

/// A function body that has not been validated yet.
pub(crate) type Body<'a> = (FuncToValidate<ValidatorResources>, FunctionBody<'a>);

/// A constant expression. In WebAssembly 2.0 that is one instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Init {
    Bits(u128),
    Global(u32),
    Func(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Mode {
    Passive,
    Declared,
    /// Copied into table or memory `into` when the instance starts.
    Active {
        into: u32,
        offset: Init,
    },
}

#[derive(Default)]
pub(crate) struct Sections<'a> {
    pub types: Vec<FuncType>,
    pub imports: Vec<Import<'a>>,
    /// The type index of every function, imports first.
    pub funcs: Vec<u32>,
    pub tables: Vec<TableType>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<(GlobalType, Init)>,
    pub exports: Vec<Export<'a>>,
    pub start: Option<u32>,
    pub elements: Vec<(Mode, Vec<Init>)>,
    pub data: Vec<(Mode, &'a [u8])>,
    pub func_names: HashMap<u32, &'a str>,
}

pub(crate) fn decode(bytes: &[u8]) -> Result<(Sections<'_>, Vec<Body<'_>>), Error> {
    let (mut sections, mut bodies) = (Sections::default(), Vec::new());
    let mut validator = Validator::new_with_features(FEATURES);
    let mut parser = Parser::new(0);
    parser.set_features(FEATURES);
    for payload in parser.parse_all(bytes) {
        let payload = payload?;
        match validator.payload(&payload)? {
            ValidPayload::Func(func, body) => bodies.push((func, body)),
            _ => sections.add(payload)?,
        }
    }
    Ok((sections, bodies))
}

/// Validates bodies that will not be translated.
pub(crate) fn validate(bodies: Vec<Body<'_>>) -> Result<(), Error> {
    for (func, body) in bodies {
        func.into_validator(Default::default()).validate(&body)?;
    }
    Ok(())
}

/// Validates a module as if the multi-memory proposal were absent.
pub(crate) fn validate_with_one_memory(bytes: &[u8]) -> Result<(), Error> {
    Validator::new_with_features(FEATURES - WasmFeatures::MULTI_MEMORY).validate_all(bytes)?;
    Ok(())
}

impl<'a> Sections<'a> {
    fn add(&mut self, payload: Payload<'a>) -> wasmparser::Result<()> {
        match payload {
            Payload::TypeSection(reader) => {
                self.types = reader.into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
            }
            Payload::ImportSection(reader) => {
                self.imports = reader.into_imports().collect::<Result<_, _>>()?;
                self.funcs.extend(self.imports.iter().filter_map(|import| match import.ty {
                    TypeRef::Func(ty) => Some(ty),
                    _ => None,
                }));
            }
            Payload::FunctionSection(reader) => self.funcs.extend(each(reader, Ok)?),
            Payload::TableSection(reader) => self.tables = each(reader, |table| Ok(table.ty))?,
            Payload::MemorySection(reader) => self.memories = each(reader, Ok)?,
            Payload::GlobalSection(reader) => {
                self.globals = each(reader, |global| Ok((global.ty, init(global.init_expr)?)))?;
            }
            Payload::ExportSection(reader) => self.exports = each(reader, Ok)?,
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(reader) => self.elements = each(reader, element)?,
            Payload::DataSection(reader) => self.data = each(reader, data)?,
            Payload::CustomSection(reader) => {
                if let KnownCustom::Name(names) = reader.as_known() {
                    self.add_names(names);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The specification says that a faulty custom section is no error.
    fn add_names(&mut self, names: NameSectionReader<'a>) {
        for subsection in names.map_while(Result::ok) {
            if let Name::Function(map) = subsection {
                let namings = map.into_iter().map_while(Result::ok);
                self.func_names.extend(namings.map(|naming| (naming.index, naming.name)));
            }
        }
    }

    /// Whether each function can become a reference or be called from outside. The validator
    /// allows `ref.func` in a body only for these.
    pub fn escaping_funcs(&self) -> Vec<bool> {
        let items = self.elements.iter().flat_map(|element| &element.1);
        let inits = items.chain(self.globals.iter().map(|global| &global.1));
        let referenced = inits.filter_map(|init| match *init {
            Init::Func(index) => Some(index),
            _ => None,
        });
        let exported = self.exports.iter().filter(|e| e.kind == wasmparser::ExternalKind::Func);
        let mut escapes = vec![false; self.funcs.len()];
        for index in referenced.chain(exported.map(|export| export.index)).chain(self.start) {
            escapes[index as usize] = true;
        }
        escapes
    }
}

fn each<T, U>(
    reader: impl IntoIterator<Item = wasmparser::Result<T>>,
    convert: impl Fn(T) -> wasmparser::Result<U>,
) -> wasmparser::Result<Vec<U>> {
    reader.into_iter().map(|item| convert(item?)).collect()
}

fn init(expr: ConstExpr<'_>) -> wasmparser::Result<Init> {
    Ok(match expr.get_operators_reader().read()? {
        Operator::I32Const { value } => Init::Bits(value.cast_unsigned().into()),
        Operator::I64Const { value } => Init::Bits(value.cast_unsigned().into()),
        Operator::F32Const { value } => Init::Bits(value.bits().into()),
        Operator::F64Const { value } => Init::Bits(value.bits().into()),
        Operator::V128Const { value } => Init::Bits(value.into()),
        Operator::RefNull { .. } => Init::Bits(0),
        Operator::RefFunc { function_index } => Init::Func(function_index),
        Operator::GlobalGet { global_index } => Init::Global(global_index),
        other => unreachable!("the validator refuses {other:?} in a constant"),
    })
}

fn element(element: Element<'_>) -> wasmparser::Result<(Mode, Vec<Init>)> {
    let mode = match element.kind {
        ElementKind::Passive => Mode::Passive,
        ElementKind::Declared => Mode::Declared,
        ElementKind::Active { table_index, offset_expr } => {
            Mode::Active { into: table_index.unwrap_or(0), offset: init(offset_expr)? }
        }
    };
    let items = match element.items {
        ElementItems::Functions(reader) => each(reader, |index| Ok(Init::Func(index)))?,
        ElementItems::Expressions(_, reader) => each(reader, init)?,
    };
    Ok((mode, items))
}

fn data(data: Data<'_>) -> wasmparser::Result<(Mode, &[u8])> {
    let mode = match data.kind {
        wasmparser::DataKind::Passive => Mode::Passive,
        wasmparser::DataKind::Active { memory_index, offset_expr } => {
            Mode::Active { into: memory_index, offset: init(offset_expr)? }
        }
    };
    Ok((mode, data.data))
}
