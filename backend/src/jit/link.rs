//! Adds the entries and the table of far addresses to an image, and maps it.
//!
//! The memory is written first and made executable after, so it is never both.

use super::context::call_host;
use super::native::{Native, Runner, Target};
use crate::encode::Routines;
use crate::image::Image;
use crate::lir::Symbol;
use idom_builder::engine::{FuncKind, Program, Report, Storage, new_code};
use idom_builder::{Code, Error, ErrorKind, Signature};
use memmap2::{Mmap, MmapOptions};
use std::collections::HashMap;
use std::sync::Arc;

/// Can be reused.
#[derive(Debug, Default)]
pub(crate) struct Linker {
    routines: Routines,
    entries: HashMap<Signature, u32>,
    /// The offset of the word that holds each far symbol's address.
    addresses: HashMap<Symbol, u32>,
}

impl Linker {
    pub fn link(&mut self, program: Arc<Program>, image: &mut Image) -> Result<Code, Error> {
        let data =
            program.all_data().map(|(_, decl)| Storage::of(decl)).collect::<Result<_, _>>()?;
        let targets = self.add_entries(&program, image);
        let stubs = image.stubs.clone();
        let mut shared =
            Arc::new(Native { memory: None, targets, stubs, data, program: program.clone() });
        let trap_exit =
            self.routines.trap_exit(Arc::as_ptr(&shared).expose_provenance() as u64, image);
        self.resolve(&shared, trap_exit, image)?;
        let memory = map(&image.code).map_err(|error| {
            Report::new(ErrorKind::System, format!("the system gave no executable memory: {error}"))
        })?;
        Arc::get_mut(&mut shared).expect("nothing has cloned it").memory = Some(memory);
        // SAFETY: the image was compiled from `program`, after checking that it is complete.
        Ok(unsafe { new_code(program, Box::new(Runner(shared))) })
    }

    fn add_entries(&mut self, program: &Program, image: &mut Image) -> Vec<Target> {
        let mut targets = vec![Target::default(); program.funcs().len()];
        self.entries.clear();
        for index in 0..image.funcs.len() {
            let extent = image.funcs[index];
            let signature = &program.func(extent.func).signature;
            let entry = *self
                .entries
                .entry(signature.clone())
                .or_insert_with(|| self.routines.entry(signature, image));
            targets[extent.func.index()] = Target { code: extent.code.start, entry };
        }
        targets
    }

    fn resolve(&mut self, native: &Native, trap_exit: u32, image: &mut Image) -> Result<(), Error> {
        self.addresses.clear();
        image.align();
        for reference in &image.references {
            let target = match reference.symbol {
                Symbol::Func(func) => native.targets[func.index()].code,
                Symbol::TrapExit => trap_exit,
                far if let Some(&offset) = self.addresses.get(&far) => offset,
                far => {
                    let offset = image.code.len() as u32;
                    image.code.extend(far_address(native, far)?.to_le_bytes());
                    self.addresses.insert(far, offset);
                    offset
                }
            };
            let distance = target.wrapping_sub(reference.offset + 4);
            image.code[reference.offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        Ok(())
    }
}

fn far_address(native: &Native, symbol: Symbol) -> Result<u64, Error> {
    let pointer: *const () = match symbol {
        Symbol::Data(data) => return Ok(native.data[data.index()].address()),
        Symbol::CallHost => call_host as _,
        Symbol::Memmove => libc::memmove as _,
        Symbol::Memset => libc::memset as _,
        Symbol::Import(func) => match &native.program.func(func).kind {
            FuncKind::Rust { callable: Some(callable), .. } => std::ptr::from_ref(callable).cast(),
            FuncKind::C { address: Some(address), .. } => return Ok(*address),
            _ => {
                let decl = native.program.func(func);
                let report = Report::new(
                    ErrorKind::Undefined,
                    format!("the C function `{}` has no address", decl.name),
                );
                return Err(report.note("declared", decl.location.clone()).into());
            }
        },
        Symbol::Func(_) | Symbol::TrapExit => unreachable!("{symbol:?} is near"),
    };
    Ok(pointer.expose_provenance() as u64)
}

fn map(code: &[u8]) -> std::io::Result<Mmap> {
    let mut memory = MmapOptions::new().len(code.len()).populate().map_anon()?;
    memory.copy_from_slice(code);
    memory.make_exec()
}
