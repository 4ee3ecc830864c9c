//! A table of references. Its elements move only when it grows.

use super::Ref;
use crate::error::Error;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use wasmparser::{RefType, TableType};

/// The limit that the Web's engines share.
const MAX_LEN: u64 = 10_000_000;

#[derive(Debug)]
#[repr(C)]
pub(crate) struct RefTable {
    /// The address and length of `refs`, for generated code.
    pub base: AtomicPtr<Ref>,
    pub len: AtomicU32,
    refs: Mutex<Vec<Ref>>,
    pub element: RefType,
    pub maximum: Option<u64>,
}

impl RefTable {
    pub fn new(ty: TableType) -> Result<RefTable, Error> {
        if ty.initial > MAX_LEN {
            let message = format!("a table has {} elements; the limit is {MAX_LEN}", ty.initial);
            return Err(Error::Resource(message));
        }
        let mut refs = vec![0; ty.initial as usize];
        Ok(RefTable {
            base: refs.as_mut_ptr().into(),
            len: (refs.len() as u32).into(),
            refs: refs.into(),
            element: ty.element_type,
            maximum: ty.maximum,
        })
    }

    pub fn len(&self) -> u32 {
        self.len.load(Relaxed)
    }

    pub fn can_grow(&self) -> bool {
        u64::from(self.len()) < self.limit()
    }

    /// Adds `more` copies of `value`, and gives the length that it had.
    pub fn grow(&self, value: Ref, more: u32) -> Option<u32> {
        let old = self.len();
        let new = old.checked_add(more).filter(|&new| u64::from(new) <= self.limit())?;
        self.change(|refs| refs.resize(new as usize, value));
        Some(old)
    }

    pub fn with_refs<T>(&self, access: impl FnOnce(&mut [Ref]) -> T) -> T {
        self.change(|refs| access(refs))
    }

    fn limit(&self) -> u64 {
        self.maximum.unwrap_or(MAX_LEN).min(MAX_LEN)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Vec<Ref>) -> T) -> T {
        let mut refs = self.refs.lock().unwrap_or_else(PoisonError::into_inner);
        let result = change(&mut refs);
        self.base.store(refs.as_mut_ptr(), Relaxed);
        self.len.store(refs.len() as u32, Relaxed);
        result
    }
}
