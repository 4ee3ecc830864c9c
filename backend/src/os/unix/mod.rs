//! What Linux and macOS do alike.

#[cfg(feature = "debug-info")]
pub(super) mod eh_frame;
mod fork;
mod pages;

pub(crate) use fork::{ChildHandler, ForkSafeMutex};
pub(crate) use pages::Pages;
pub(super) use pages::{CODE, DATA};

/// The address of the C function that this process knows by `name`.
pub(crate) fn find_symbol(name: &str) -> Option<*const ()> {
    let name = std::ffi::CString::new(name).ok()?;
    // SAFETY: the name ends in a zero.
    let found = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!found.is_null()).then_some(found.cast_const().cast())
}
