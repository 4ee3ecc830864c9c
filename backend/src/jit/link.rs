//! Adds the entries and the table of far addresses to an image, and maps it.

use super::heap::CodeMemory;
use super::native::{EntryAt, Native, Offsets, Runner, enter_from_c};
use super::replace::Slot;
use super::runtime::{
    FillEntry, acquire, call_host, call_host_with_roots, divide, land, raise, release,
};
use super::sites::Sites;
use super::walk;
use crate::jit::Observers;
use crate::os;
use crate::pipeline::emit::Assembler;
use crate::repr::{Image, Reference, Routine, Symbol, printable};
use crate::target::host::preserve::{below_return_address, preserving};
use crate::target::{HOST_SYSTEM, Host, Jumps, Target};
use idom_builder::engine::{
    FuncDecl, FuncKind, Program, Report, Storage, mul_add_32, mul_add_64, new_code,
};
use idom_builder::{Code, Error, ErrorKind, Signature};
use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::sync::Arc;

/// The linker's tables, kept from one module to the next.
#[derive(Debug, Default)]
pub(crate) struct Linker {
    asm: Assembler<Host>,
    entries: HashMap<Signature, EntryAt>,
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
        // The trap exit comes straight after the functions, whose calls of it may be short ones. The
        // heap takes no empty image.
        let is_needed = image.can_trap || image.code.is_empty();
        let trap_exit = is_needed.then(|| self.add_trap_exit(image));
        let targets = self.add_entries(&program, image);
        let trap_exit = trap_exit.or_else(|| image.can_trap.then(|| self.add_trap_exit(image)));
        let firsts = program.funcs().filter_map(|(func, decl)| match decl.kind {
            FuncKind::Replaceable { target } => Some((func, target)),
            _ => None,
        });
        let mut shared = Arc::new(Native {
            #[cfg(feature = "debug-info")]
            registration: None,
            memory: None,
            targets: targets.into(),
            len: 0,
            sites: Sites::new(&image.sites, &program),
            data,
            slots: firsts.clone().map(|(func, _)| Slot::new(func)).collect(),
            reaches_tables: program.reaches_tables(),
            program: Arc::new(program.declarations()),
        });
        let native = Arc::get_mut(&mut shared).expect("nothing has cloned it");
        self.resolve(native, trap_exit, image)?;
        #[cfg(feature = "debug-info")]
        let _in_order = observers.debugger.then(super::debugger::in_order);
        let finish =
            |references: &_, code: &mut _, base| self.finish(native, references, code, base);
        let memory = CodeMemory::new(image, &finish, observers);
        native.memory = Some(memory.map_err(|error| {
            Report::new(ErrorKind::System, format!("the system gave no executable memory: {error}"))
        })?);
        native.len = image.code.len() as u32;
        for (index, (func, first)) in firsts.enumerate() {
            let (first, wrapper) = (native.address(first), native.address(func));
            native.slots[index].place(first, wrapper);
        }
        let mut data = std::mem::take(&mut native.data);
        program.write_addresses(&mut data, |func| native.address(func));
        native.data = data;
        #[cfg(any(feature = "debug-info", target_os = "linux"))]
        let base = native.base().expose_provenance() as u64;
        #[cfg(feature = "debug-info")]
        if observers.debugger {
            let loaded = crate::object::describe_at(&program, image, base)?;
            let memory = native.memory.as_ref().expect("it has just been placed");
            native.registration = Some(super::debugger::Registration::new(loaded, memory)?);
        }
        #[cfg(target_os = "linux")]
        if observers.perf {
            super::perf::append_to_map(&program, image, base)?;
        }
        walk::register(&shared);
        // SAFETY: the image was compiled from `program`, after checking that it is complete.
        Ok(unsafe { new_code(&program, shared.program.clone(), Box::new(Runner(shared))) })
    }

    /// Where there is a shared one, a module's own is only a jump to that.
    fn add_trap_exit(&mut self, image: &mut Image) -> u32 {
        let shared = shares_routines(image).then(|| super::entries::trap_exit(&mut self.asm));
        self.asm.routine(Routine::TRAP, image, |asm| match shared.flatten() {
            Some(address) => Host::jump_far(asm, address),
            None => Host::trap_exit(asm, &Host::conventions(HOST_SYSTEM)),
        })
    }

    fn add_entries(&mut self, program: &Program, image: &mut Image) -> Vec<Option<Offsets>> {
        let mut targets = vec![None; program.funcs().len()];
        self.entries.clear();
        let (shares, mut latest) = (shares_routines(image), None);
        for index in 0..image.funcs.len() {
            let (func, code) = (image.funcs[index].func, image.funcs[index].code.start as u32);
            let signature = &program.func(func).signature;
            // Neighbours often share a signature, and comparing is quicker than hashing.
            let known = latest.filter(|&(other, _)| other == signature).map(|(_, entry)| entry);
            let shared = || super::entries::shared(signature, &mut self.asm).map(EntryAt::Shared);
            let entry = if shares { known.or_else(shared) } else { known };
            let write = || EntryAt::Offset(self.asm.entry(signature, HOST_SYSTEM, image));
            let entry = entry
                .unwrap_or_else(|| *self.entries.entry(signature.clone()).or_insert_with(write));
            latest = Some((signature, entry));
            targets[func.index()] = Some(Offsets { code, entry });
        }
        targets
    }

    fn resolve(
        &mut self,
        native: &Native,
        trap_exit: Option<u32>,
        image: &mut Image,
    ) -> Result<(), Error> {
        self.addresses.clear();
        image.align(Host::FILLER);
        for reference in &image.references {
            let target = match reference.symbol {
                Symbol::Func(func) => native.offsets(func).code,
                Symbol::Entry(func) => match native.offsets(func).entry {
                    EntryAt::Offset(offset) => offset,
                    EntryAt::Shared(_) => unreachable!("such a module shares none"),
                },
                Symbol::TrapExit => trap_exit.expect("it was added for this"),
                far if let Some(&offset) = self.addresses.get(&far) => offset,
                far => {
                    let offset = image.code.len() as u32;
                    image.code.extend(far_address(native, far)?.to_le_bytes());
                    self.addresses.insert(far, offset);
                    offset
                }
            };
            Host::resolve(&mut image.code, reference.offset, target);
        }
        Ok(())
    }

    /// Makes `code` right for the address `base`. It fills in the exports, and makes the calls of
    /// imports direct where those are near enough, which spares the branch predictor and the cache.
    fn finish(&self, native: &Native, references: &[Reference], code: &mut [u8], base: usize) {
        for &Reference { offset, symbol } in references {
            let (Symbol::Export(func) | Symbol::Import(func)) = symbol else { continue };
            let place = self.addresses[&symbol];
            let word = code[place as usize..].first_chunk_mut().expect("it is in the image");
            if let Symbol::Export(_) = symbol {
                *word = (base + native.offsets(func).code as usize).to_le_bytes();
            } else {
                let target = usize::from_le_bytes(*word).wrapping_sub(base) as isize;
                Host::relax(code, offset, place, target);
            }
        }
    }
}

/// Whether a module may use the shared entries and trap exit. Exports need their entries near, and
/// debuggers and profilers need all of them described.
fn shares_routines(image: &Image) -> bool {
    image.notes.is_none() && !image.names_entries
}

/// That of an export is left to `finish`, since the image has no address yet.
fn far_address(native: &Native, symbol: Symbol) -> Result<u64, Error> {
    let pointer: *const () = match symbol {
        Symbol::Data(data) => return Ok(native.data[data.index()].address()),
        Symbol::Export(_) => return Ok(0),
        Symbol::CallHost => call_host as _,
        Symbol::CallHostWithRoots => below_return_address!(call_host_with_roots),
        Symbol::Memmove => memmove as _,
        Symbol::Memset => memset as _,
        Symbol::Divide => divide as _,
        Symbol::MulAdd32 => mul_add_32 as _,
        Symbol::MulAdd64 => mul_add_64 as _,
        #[cfg(feature = "object")]
        Symbol::Abort => abort as _,
        Symbol::EnterFromC if native.reaches_tables => enter_from_c::<true> as _,
        Symbol::EnterFromC => enter_from_c::<false> as _,
        Symbol::Raise => raise as _,
        Symbol::Land => land as _,
        Symbol::Acquire => acquire as _,
        Symbol::Release => release as _,
        Symbol::FillEntry(vectors) => preserving::<FillEntry>(vectors),
        Symbol::Cell(func) => std::ptr::from_ref(native.slot(func)).cast(),
        Symbol::Import(func) => match &native.program.func(func).kind {
            FuncKind::Rust { callable: Some(callable), .. } => match callable.code_address() {
                Some(address) => return Ok(address),
                None if let Some(table) = callable.table() => return Ok(table.addresses()),
                None => std::ptr::from_ref(callable).cast(),
            },
            FuncKind::C { address: Some(address), .. } => return Ok(*address),
            _ => find_in_process(native.program.func(func))?,
        },
        Symbol::Func(_) | Symbol::Entry(_) | Symbol::TrapExit => unreachable!("{symbol:?} is near"),
    };
    Ok(pointer.expose_provenance() as u64)
}

unsafe extern "C" {
    fn memmove(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void;
    fn memset(to: *mut c_void, byte: c_int, len: usize) -> *mut c_void;
    #[cfg(feature = "object")]
    fn abort() -> !;
}

fn find_in_process(decl: &FuncDecl) -> Result<*const (), Error> {
    if let Some(found) = os::find_symbol(&decl.name) {
        return Ok(found);
    }
    let message = format!("this process has no C function `{}`", printable(&decl.name));
    let report = Report::new(ErrorKind::Undefined, message).note("declared", decl.location.clone());
    Err(report.help("load its library first, or give its address to `Module::import_c_at`").into())
}
