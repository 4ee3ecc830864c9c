//! The functions of Windows that we call. All are in Windows 8 and later.

use std::ffi::{c_char, c_void};
use std::io;

pub(super) type Handle = *mut c_void;

/// In place of a file, it asks for a section of plain memory.
pub(super) const INVALID_HANDLE_VALUE: Handle = std::ptr::without_provenance_mut(usize::MAX);

pub(super) const PAGE_READWRITE: u32 = 0x04;
pub(super) const PAGE_EXECUTE_READ: u32 = 0x20;
pub(super) const PAGE_EXECUTE_READWRITE: u32 = 0x40;
pub(super) const MEM_COMMIT: u32 = 0x1000;
pub(super) const MEM_RESERVE: u32 = 0x2000;
pub(super) const MEM_RELEASE: u32 = 0x8000;
pub(super) const FILE_MAP_WRITE: u32 = 0x02;
pub(super) const FILE_MAP_READ: u32 = 0x04;
pub(super) const FILE_MAP_EXECUTE: u32 = 0x20;

#[link(name = "kernel32")]
unsafe extern "system" {
    pub(super) safe fn GetCurrentProcess() -> Handle;
    pub(super) safe fn GetCurrentThreadStackLimits(low: &mut usize, high: &mut usize);
    pub(super) safe fn SetThreadStackGuarantee(bytes: &mut u32) -> i32;
    pub(super) safe fn FlushProcessWriteBuffers();
    pub(super) fn FlushInstructionCache(process: Handle, start: *const u8, len: usize) -> i32;

    pub(super) fn VirtualAlloc(at: *mut u8, len: usize, kind: u32, access: u32) -> *mut u8;
    pub(super) fn VirtualProtect(start: *mut u8, len: usize, access: u32, former: &mut u32) -> i32;
    pub(super) fn VirtualFree(start: *mut u8, len: usize, kind: u32) -> i32;
    pub(super) fn CreateFileMappingW(
        file: Handle,
        security: *const c_void,
        most_access: u32,
        len_high: u32,
        len_low: u32,
        name: *const u16,
    ) -> Handle;
    pub(super) fn MapViewOfFile(
        section: Handle,
        access: u32,
        offset_high: u32,
        offset_low: u32,
        len: usize,
    ) -> *mut u8;
    pub(super) fn UnmapViewOfFile(start: *const u8) -> i32;

    pub(super) fn K32EnumProcessModules(
        process: Handle,
        modules: *mut Handle,
        bytes: u32,
        needed: &mut u32,
    ) -> i32;
    pub(super) fn GetModuleHandleA(name: *const c_char) -> Handle;
    pub(super) fn GetProcAddress(module: Handle, name: *const c_char) -> *const ();
}

#[link(name = "ntdll")]
unsafe extern "system" {
    pub(super) fn RtlAddGrowableFunctionTable(
        handle: &mut Handle,
        entries: *const c_void,
        count: u32,
        capacity: u32,
        start: usize,
        end: usize,
    ) -> i32;
    pub(super) fn RtlDeleteGrowableFunctionTable(handle: Handle);
    pub(super) safe fn RtlNtStatusToDosError(status: i32) -> u32;
}

/// The result of a call that gives null when it fails.
pub(super) fn non_null<T>(pointer: *mut T) -> io::Result<*mut T> {
    if pointer.is_null() { Err(io::Error::last_os_error()) } else { Ok(pointer) }
}
