use super::PAGE;
use std::ffi::CString;
use std::hint::black_box;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

pub(super) const UNUSABLE_STACK: usize = 0;

/// A thread gets the stack that it asks for, but on AArch64 glibc gives at least 128 KiB.
pub(super) fn leaving<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn below<T>(address: usize, work: impl FnOnce() -> T) -> T {
        let padding = [0_u8; 1024];
        let is_there = black_box(&padding).as_ptr().addr() <= address;
        let result = if is_there { work() } else { below(address, work) };
        black_box(&padding);
        result
    }
    let has_minimum = cfg!(all(target_os = "linux", target_arch = "aarch64"));
    match (128_usize << 10).checked_sub(bytes.max(32 << 10)).filter(|_| has_minimum) {
        Some(excess) => below((&raw const bytes).addr() - excess, work),
        None => work(),
    }
}

/// Makes the functions of a library, which must run nothing as it loads, known to the process.
pub fn load_library(path: &Path) {
    let path = CString::new(path.as_os_str().as_encoded_bytes()).unwrap();
    // SAFETY: the path ends in a zero, and the tests load only their own libraries.
    assert!(!unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) }.is_null());
}

pub fn has_aborted(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGABRT)
}

/// The most bytes that the process has had in memory.
pub fn peak_resident() -> usize {
    if cfg!(target_os = "linux") {
        // `getrusage` would also count what the parent had before `exec`.
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let kib = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).unwrap();
        return kib.parse::<usize>().unwrap() << 10;
    }
    // SAFETY: the struct is only numbers, and the pointer is to a live local.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_SELF, &raw mut usage), 0);
        usage.ru_maxrss as usize
    }
}

/// A page between two that cannot be read.
pub struct GuardedPage(pub *mut u8);

impl GuardedPage {
    pub fn new() -> GuardedPage {
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
        // SAFETY: the mapping is new, and its pages are this value's own to protect.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), 3 * PAGE, libc::PROT_NONE, kind, -1, 0);
            assert_ne!(start, libc::MAP_FAILED);
            assert_eq!(libc::mprotect(start.add(PAGE), PAGE, access), 0);
            GuardedPage(start.add(PAGE).cast())
        }
    }

    /// Whether anything has read or written it.
    pub fn is_touched(&self) -> bool {
        let mut state = 0;
        // SAFETY: the page is mapped, and there is one byte for its state.
        assert_eq!(unsafe { libc::mincore(self.0.cast(), 1, &raw mut state) }, 0);
        state & 1 == 1
    }
}

impl Drop for GuardedPage {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made.
        unsafe { libc::munmap(self.0.sub(PAGE).cast(), 3 * PAGE) };
    }
}
