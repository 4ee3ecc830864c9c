//! How code memory appears in the address space on Windows.

use crate::system::regions;
use windows_sys::Win32::System::Memory::*;

fn executable(kind: PAGE_TYPE) -> usize {
    regions().filter(|region| (region.Type, region.Protect) == (kind, PAGE_EXECUTE_READ)).count()
}

pub fn chunks() -> usize {
    executable(MEM_MAPPED)
}

pub fn own_mappings() -> usize {
    executable(MEM_PRIVATE)
}

pub fn writable_code() -> Option<String> {
    let both = PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    let found = regions().find(|region| region.Type != MEM_IMAGE && region.Protect & both != 0);
    found.map(|region| format!("{:?}", region.BaseAddress))
}

#[test]
fn no_writable_view_of_a_chunk_outlasts_a_write() {
    crate::support::in_own_process(|| {
        let is_writable_view =
            |it: &MEMORY_BASIC_INFORMATION| (it.Type, it.Protect) == (MEM_MAPPED, PAGE_READWRITE);
        let (before, mut churn) =
            (regions().filter(is_writable_view).count(), super::Churn::new(1));
        churn.add(10);
        assert_eq!((chunks(), regions().filter(is_writable_view).count()), (1, before));
    });
}
