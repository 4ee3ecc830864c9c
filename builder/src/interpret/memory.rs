//! Reads and writes at the addresses that running code holds. None needs alignment.

use crate::ir::Ty;
use std::ptr;

pub(super) fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// The bits of the scalar at `address`, which has at most 64. Any byte but 0 is `true`.
///
/// # Safety
/// A `ty` must be readable there.
pub(super) unsafe fn load(ty: Ty, address: u64) -> u64 {
    // SAFETY: each arm reads the size of `ty`, as bytes. Every access is made volatile, which
    // serves the loads that ask for that.
    unsafe {
        match ty.size() {
            Some(1) if ty == Ty::Bool => (pointer::<u8>(address).read_volatile() != 0).into(),
            Some(1) => pointer::<u8>(address).read_volatile().into(),
            Some(2) => u16::from_ne_bytes(pointer::<[u8; 2]>(address).read_volatile()).into(),
            Some(4) => u32::from_ne_bytes(pointer::<[u8; 4]>(address).read_volatile()).into(),
            _ => u64::from_ne_bytes(pointer::<[u8; 8]>(address).read_volatile()),
        }
    }
}

/// # Safety
/// A `ty` must be writable at `address`.
pub(super) unsafe fn store(ty: Ty, address: u64, bits: u64) {
    // SAFETY: each arm writes the size of `ty`, as bytes.
    unsafe {
        match ty.size() {
            Some(1) => pointer::<u8>(address).write_volatile(bits as u8),
            Some(2) => pointer::<[u8; 2]>(address).write_volatile((bits as u16).to_ne_bytes()),
            Some(4) => pointer::<[u8; 4]>(address).write_volatile((bits as u32).to_ne_bytes()),
            _ => pointer::<[u8; 8]>(address).write_volatile(bits.to_ne_bytes()),
        }
    }
}

/// As [`load`], for a scalar of any width.
///
/// # Safety
/// A `ty` must be readable at `address`.
#[inline]
pub(super) unsafe fn load_bits(ty: Ty, address: u64) -> u128 {
    // SAFETY: the caller's promise.
    unsafe {
        match ty {
            Ty::I128 => u128::from_ne_bytes(pointer::<[u8; 16]>(address).read_volatile()),
            _ => load(ty, address).into(),
        }
    }
}

/// As [`store`], for a scalar of any width.
///
/// # Safety
/// A `ty` must be writable at `address`.
#[inline]
pub(super) unsafe fn store_bits(ty: Ty, address: u64, bits: u128) {
    // SAFETY: the caller's promise.
    unsafe {
        match ty {
            Ty::I128 => pointer::<[u8; 16]>(address).write_volatile(bits.to_ne_bytes()),
            _ => store(ty, address, bits as u64),
        }
    }
}

/// # Safety
/// `len` bytes must be readable at `from` and writable at `to`.
pub(super) unsafe fn copy(to: u64, from: u64, len: u64) {
    // SAFETY: the caller's promise. Any pointer is good for no bytes.
    unsafe { pointer::<u8>(to).copy_from(pointer(from), len as usize) }
}

/// # Safety
/// `len` bytes must be writable at `to`.
pub(super) unsafe fn fill(to: u64, byte: u8, len: u64) {
    // SAFETY: the caller's promise. Any pointer is good for no bytes.
    unsafe { pointer::<u8>(to).write_bytes(byte, len as usize) }
}
