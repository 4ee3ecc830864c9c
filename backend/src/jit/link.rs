//! Adds the entries and the table of far addresses to an image, and maps it.
//!
//! The memory is written first and made executable after, so it is never both.

use super::context::call_host;
use super::native::{Dispatch, Native, Runner, Slot, Target, enter_from_c};
use crate::jit::Observers;
use crate::pipeline::encode::Routines;
use crate::repr::image::Image;
use crate::repr::lir::Symbol;
use crate::repr::notes::printable;
use idom_builder::engine::{FuncDecl, FuncKind, Program, Report, Storage, new_code};
use idom_builder::{Code, Error, ErrorKind, Signature};
use memmap2::{Mmap, MmapOptions};
use std::collections::HashMap;
use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// Can be reused.
#[derive(Debug, Default)]
pub(crate) struct Linker {
    routines: Routines,
    entries: HashMap<Signature, u32>,
    /// The offset of the word that holds each far symbol's address.
    addresses: HashMap<Symbol, u32>,
}

impl Linker {
    pub fn link(
        &mut self,
        program: Arc<Program>,
        image: &mut Image,
        observers: Observers,
    ) -> Result<Code, Error> {
        let data =
            program.all_data().map(|(_, decl)| Storage::of(decl)).collect::<Result<_, _>>()?;
        let targets = self.add_entries(&program, image);
        let stubs = image.stubs.clone();
        let mut shared = Arc::new(Native {
            #[cfg(feature = "debug-info")]
            registration: None,
            memory: None,
            targets,
            stubs,
            data,
            slots: Vec::new(),
            replacements: Default::default(),
            program: program.clone(),
        });
        let address = Arc::as_ptr(&shared).expose_provenance();
        let native = Arc::get_mut(&mut shared).expect("nothing has cloned it");
        let firsts = program.funcs().filter_map(|(func, decl)| match decl.kind {
            FuncKind::Replaceable { target } => Some((func, target)),
            _ => None,
        });
        for (func, first) in firsts.clone() {
            let dispatch = Arc::new(Dispatch { native: address, func, first });
            native.slots.push(Slot { func, cell: Default::default(), dispatch });
        }
        let trap_exit = self.routines.trap_exit(address as u64, image);
        self.resolve(native, trap_exit, image)?;
        let exports = self.addresses.iter().filter(|word| matches!(word.0, Symbol::Export(_)));
        native.memory = Some(map(&image.code, exports.map(|word| *word.1)).map_err(|error| {
            Report::new(ErrorKind::System, format!("the system gave no executable memory: {error}"))
        })?);
        for (slot, (_, first)) in native.slots.iter().zip(firsts) {
            slot.cell.store(native.address(first), Ordering::Relaxed);
        }
        let (base, targets) = (native.base().expose_provenance() as u64, &native.targets);
        program
            .write_addresses(&mut native.data, |func| base + u64::from(targets[func.index()].code));
        #[cfg(feature = "debug-info")]
        if observers.debugger {
            let loaded = crate::elf::describe_loaded(&program, image, base)?;
            native.registration = Some(super::debugger::Registration::new(loaded));
        }
        if observers.perf {
            super::perf::append_to_map(&program, image, base)?;
        }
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
                Symbol::Entry(func) => native.targets[func.index()].entry,
                Symbol::TrapExit => trap_exit,
                far if let Some(&offset) = self.addresses.get(&far) => offset,
                far => {
                    let offset = image.code.len() as u32;
                    image.code.extend(far_address(native, far)?.to_le_bytes());
                    self.addresses.insert(far, offset);
                    offset
                }
            };
            reference.resolve(target, &mut image.code);
        }
        Ok(())
    }
}

/// For an export it is only the offset of its code, since the image has no address yet.
fn far_address(native: &Native, symbol: Symbol) -> Result<u64, Error> {
    let pointer: *const () = match symbol {
        Symbol::Data(data) => return Ok(native.data[data.index()].address()),
        Symbol::Export(func) => return Ok(native.targets[func.index()].code.into()),
        Symbol::CallHost => call_host as _,
        Symbol::Memmove => libc::memmove as _,
        Symbol::Memset => libc::memset as _,
        #[cfg(feature = "object")]
        Symbol::Abort => libc::abort as _,
        Symbol::EnterFromC => enter_from_c as _,
        Symbol::Cell(func) => native.slot(func).cell.as_ptr().cast(),
        Symbol::Import(func) => match &native.program.func(func).kind {
            FuncKind::Rust { callable: Some(callable), .. } => match callable.code_address() {
                Some(address) => return Ok(address),
                None => std::ptr::from_ref(callable).cast(),
            },
            FuncKind::Replaceable { .. } => std::ptr::from_ref(&native.slot(func).dispatch).cast(),
            FuncKind::C { address: Some(address), .. } => return Ok(*address),
            _ => find_in_process(native.program.func(func))?,
        },
        Symbol::Func(_) | Symbol::Entry(_) | Symbol::TrapExit => unreachable!("{symbol:?} is near"),
    };
    Ok(pointer.expose_provenance() as u64)
}

fn find_in_process(decl: &FuncDecl) -> Result<*const (), Error> {
    // SAFETY: the name ends in a zero.
    let find = |name: CString| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    if let Some(found) = CString::new(&*decl.name).ok().map(find).filter(|at| !at.is_null()) {
        return Ok(found.cast());
    }
    let message = format!("this process has no C function `{}`", printable(&decl.name));
    let report = Report::new(ErrorKind::Undefined, message).note("declared", decl.location.clone());
    Err(report.help("load its library first, or give its address to `Module::import_c_at`").into())
}

/// Maps `code`, and adds its address to the word at each of `relocations`.
fn map(code: &[u8], relocations: impl Iterator<Item = u32>) -> std::io::Result<Mmap> {
    let mut memory = MmapOptions::new().len(code.len()).populate().map_anon()?;
    memory.copy_from_slice(code);
    let base = memory.as_ptr().expose_provenance() as u64;
    for offset in relocations {
        let word = memory[offset as usize..].first_chunk_mut().expect("the word is in the image");
        *word = (base + u64::from_le_bytes(*word)).to_le_bytes();
    }
    memory.make_exec()
}
