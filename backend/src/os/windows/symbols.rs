//! Finds C functions. Windows has no table of all symbols, so each loaded library is asked in turn.

use super::api::{self, Handle};
use std::ffi::CString;
use std::ptr::null_mut;

/// The address of the C function that this process knows by `name`.
pub(crate) fn find_symbol(name: &str) -> Option<*const ()> {
    let (name, mut modules) = (CString::new(name).ok()?, loaded_modules()?);
    // It loads first, and has reduced versions of some of the C library, such as `sprintf` without floats.
    // SAFETY: the name ends in a zero.
    let ntdll = unsafe { api::GetModuleHandleA(c"ntdll.dll".as_ptr()) };
    modules.sort_by_key(|&module| module == ntdll);
    // SAFETY: the name ends in a zero. For a module that has been unloaded since, the call fails.
    let look_up = |module| unsafe { api::GetProcAddress(module, name.as_ptr()) };
    modules.into_iter().map(look_up).find(|address| !address.is_null())
}

/// The program and its libraries, in the order in which they were loaded.
fn loaded_modules() -> Option<Vec<Handle>> {
    let mut modules = vec![null_mut(); 64];
    loop {
        let (process, bytes, mut needed) =
            (api::GetCurrentProcess(), size_of_val(&modules[..]) as u32, 0);
        // SAFETY: the list has room for that many bytes.
        if unsafe { api::K32EnumProcessModules(process, modules.as_mut_ptr(), bytes, &mut needed) }
            == 0
        {
            return None;
        }
        modules.resize(needed as usize / size_of::<Handle>(), null_mut());
        if needed <= bytes {
            return Some(modules);
        }
    }
}
