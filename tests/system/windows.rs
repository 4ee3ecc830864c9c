use super::PAGE;
use std::hint::black_box;
use std::os::windows::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitStatus;
use windows_sys::Win32::Foundation::STATUS_STACK_BUFFER_OVERRUN;
use windows_sys::Win32::System::LibraryLoader::LoadLibraryW;
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::ProcessStatus::*;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetCurrentThreadStackLimits};

/// The guard pages, and what Rust keeps for reporting an overflow.
pub(super) const UNUSABLE_STACK: usize = 36 << 10;
/// Windows rounds a stack up to this, and Wine to 1 MiB.
const SMALLEST_STACK: usize = 64 << 10;

/// Uses up the stack until `bytes` of it are left.
#[inline(never)]
pub(super) fn leaving<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    let (padding, mut low, mut high) = ([0_u8; PAGE], 0, 0);
    // SAFETY: the pointers are to live locals.
    unsafe { GetCurrentThreadStackLimits(&raw mut low, &raw mut high) };
    let left = black_box(&padding).as_ptr().addr() - low;
    let result = if left > bytes.max(SMALLEST_STACK) { leaving(bytes, work) } else { work() };
    black_box(&padding);
    result
}

/// Makes the functions of a library, which must run nothing as it loads, known to the process.
pub fn load_library(path: &Path) {
    let path = if path.has_root() { &std::path::absolute(path).unwrap() } else { path };
    let path = Vec::from_iter(path.as_os_str().encode_wide().chain([0]));
    // SAFETY: the path ends in a zero, and the tests load only their own libraries and the system's.
    assert!(!unsafe { LoadLibraryW(path.as_ptr()) }.is_null());
}

/// This is the status of any process that ends by `__fastfail`.
pub fn has_aborted(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_STACK_BUFFER_OVERRUN)
}

/// The most bytes that the process has had in memory.
pub fn peak_resident() -> usize {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the pointer is to a live local of that size.
    assert_ne!(unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &raw mut counters, size) }, 0);
    counters.PeakWorkingSetSize
}

/// Each run of pages that are alike, in the whole address space.
pub fn regions() -> impl Iterator<Item = MEMORY_BASIC_INFORMATION> {
    let mut next = std::ptr::null();
    std::iter::from_fn(move || {
        let mut region = MEMORY_BASIC_INFORMATION::default();
        // SAFETY: the pointer is to a live local of that size.
        let written = unsafe { VirtualQuery(next, &raw mut region, size_of_val(&region)) };
        next = region.BaseAddress.wrapping_byte_add(region.RegionSize);
        (written > 0).then_some(region)
    })
}

/// A page between two that cannot be read.
pub struct GuardedPage(pub *mut u8);

impl GuardedPage {
    pub fn new() -> GuardedPage {
        // SAFETY: the addresses are new, and the middle page lies among them.
        unsafe {
            let start = VirtualAlloc(std::ptr::null(), 3 * PAGE, MEM_RESERVE, PAGE_NOACCESS);
            assert!(!start.is_null());
            let page = VirtualAlloc(start.add(PAGE), PAGE, MEM_COMMIT, PAGE_READWRITE);
            assert!(!page.is_null());
            GuardedPage(page.cast())
        }
    }

    /// Whether anything has read or written it.
    pub fn is_touched(&self) -> bool {
        // An address, and then its attributes, of which the lowest says whether it is in memory.
        let mut entry = [self.0.addr(), 0];
        // SAFETY: the entry has the layout of `PSAPI_WORKING_SET_EX_INFORMATION`.
        assert_ne!(
            unsafe { K32QueryWorkingSetEx(GetCurrentProcess(), entry.as_mut_ptr().cast(), 16) },
            0
        );
        entry[1] & 1 == 1
    }
}

impl Drop for GuardedPage {
    fn drop(&mut self) {
        // SAFETY: these are the addresses that `new` reserved.
        unsafe { VirtualFree(self.0.sub(PAGE).cast(), 0, MEM_RELEASE) };
    }
}
