//! Arrays that live as long as a module's code.

use super::{Func, Module, foreign};
use crate::error::{Error, ErrorKind, Report};
use crate::ir::validity::{bits_in, inspect};
use crate::ir::{DataId, Layout, Ty};
use crate::program::{DataDecl, Item, ModuleId};
use crate::types::Element;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::marker::PhantomData;
use std::sync::{Arc, PoisonError, atomic};

/// An array of `T` in a [`Module`]. Using it with another module is an error.
pub struct Data<T> {
    pub(crate) module: ModuleId,
    pub(crate) id: DataId,
    element: PhantomData<fn() -> T>,
}

impl<T> Data<T> {
    /// The index by which the module's instructions name it.
    pub fn id(self) -> DataId {
        self.id
    }
}

impl<T> Copy for Data<T> {}

impl<T> Clone for Data<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Data<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.module, self.id) == (other.module, other.id)
    }
}

impl<T> Eq for Data<T> {}

impl<T> std::hash::Hash for Data<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.module, self.id).hash(state);
    }
}

impl<T> fmt::Debug for Data<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Data").field(&self.id.index()).finish()
    }
}

impl Module {
    /// Copies `values` into the module, read-only. [`Block::data`](crate::Block::data) gives
    /// safe code the slice.
    ///
    /// # Errors
    /// If it takes more than 1 GiB, or `T` holds an atomic or an opaque field.
    #[track_caller]
    pub fn data<T: Element>(&self, name: impl AsRef<str>, values: &[T]) -> Result<Data<T>, Error> {
        self.add_values(name.as_ref().into(), values, values.len(), false)
    }

    /// Adds an array of `len` elements that code may write, through
    /// [`Block::data_address`](crate::Block::data_address). It starts with `first`, and the rest
    /// is zero. Each compilation of the module has a copy of its own.
    ///
    /// # Errors
    /// If it takes more than 1 GiB, `first` has more than `len` elements, or `T` holds an opaque field.
    /// Also if `first` has fewer, and zeros are not a `T`, as for an enum with no discriminant 0.
    #[track_caller]
    pub fn mutable_data<T: Element>(
        &self,
        name: impl AsRef<str>,
        first: &[T],
        len: usize,
    ) -> Result<Data<T>, Error> {
        self.add_values(name.as_ref().into(), first, len, true)
    }

    /// Makes the pointer that lies `offset` bytes into `data` start out with the address of `func`,
    /// as [`Block::func_address`](crate::Block::func_address) gives it.
    ///
    /// # Errors
    /// If no pointer lies there, or a handle belongs to another module.
    #[track_caller]
    pub fn set_func_address<T, P, R>(
        &self,
        data: Data<T>,
        offset: usize,
        func: Func<P, R>,
    ) -> Result<(), Error> {
        self.set_address(self.own_data(data)?, offset, Item::Func(self.own(func)?))
    }

    /// As [`set_func_address`](Self::set_func_address), with the address of `target`.
    ///
    /// # Errors
    /// If no pointer lies there, or a handle belongs to another module.
    #[track_caller]
    pub fn set_data_address<T, U>(
        &self,
        data: Data<T>,
        offset: usize,
        target: Data<U>,
    ) -> Result<(), Error> {
        self.set_address(self.own_data(data)?, offset, Item::Data(self.own_data(target)?))
    }

    #[track_caller]
    fn set_address(&self, data: DataId, offset: usize, item: Item) -> Result<(), Error> {
        let at = std::panic::Location::caller().into();
        self.write(|program| program.set_address(data, offset, item, at))
    }

    #[track_caller]
    fn own_data<T>(&self, data: Data<T>) -> Result<DataId, Error> {
        if data.module == self.id { Ok(data.id) } else { Err(foreign("data item").into()) }
    }

    #[track_caller]
    fn add_values<T: Element>(
        &self,
        name: Arc<str>,
        first: &[T],
        len: usize,
        mutable: bool,
    ) -> Result<Data<T>, Error> {
        let decl = declaration(name, first, len, mutable)?;
        Ok(Data { module: self.id, id: self.add_data(decl), element: PhantomData })
    }

    pub(crate) fn add_data(&self, decl: DataDecl) -> DataId {
        self.write(|program| {
            program.data.push(decl);
            DataId::new(program.data.len() - 1)
        })
    }
}

#[track_caller]
fn declaration<T: Element>(
    name: Arc<str>,
    first: &[T],
    len: usize,
    mutable: bool,
) -> Result<DataDecl, Error> {
    let element = T::layout()?;
    let at = std::panic::Location::caller();
    let len = data_len(&name, element, first.len(), len, mutable)
        .map_err(|report| report.note("at", at))?;
    Ok(DataDecl { name, element, len, bytes: bytes_of(first, element), mutable })
}

/// For the macros, which capture a table at each mention: as [`Module::data`], where equal tables
/// share one data item.
///
/// # Errors
/// It fails in the same cases as [`Module::data`].
#[track_caller]
pub fn data_once<T: Element>(module: &Module, values: &[T]) -> Result<Data<T>, Error> {
    let decl = declaration("table".into(), values, values.len(), false)?;
    let contents = |decl: &DataDecl| (decl.element, decl.len, decl.bytes.clone());
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(contents(&decl));
    let mut captured = module.captured.lock().unwrap_or_else(PoisonError::into_inner);
    let known = captured.get(&hash).copied();
    let known = known.filter(|&id| contents(module.read().data(id)) == contents(&decl));
    let id = known.unwrap_or_else(|| module.add_data(decl));
    captured.insert(hash, id);
    Ok(Data { module: module.id, id, element: PhantomData })
}

/// Checks the layout and the length of a data item, of which `given` elements are spelled out.
#[allow(clippy::result_large_err, reason = "the caller adds its location")]
pub(crate) fn data_len(
    name: &str,
    element: Layout,
    given: usize,
    len: usize,
    mutable: bool,
) -> Result<u32, Report> {
    if element.has_opaque() {
        let message = format!("`{name}` cannot hold an opaque field, since only Rust can make one");
        let help = "pass a reference to the value to the function";
        return Err(Report::new(ErrorKind::BadLayout, message).help(help));
    }
    if element.has_atomics() && !mutable {
        let message = format!("`{name}` is read-only, so it cannot hold an atomic");
        let help = "make the data mutable, and reach the atomic by its address";
        return Err(Report::new(ErrorKind::BadLayout, message).help(help));
    }
    if given > len {
        let message = format!("`{name}` has {len} elements, but {given} are given");
        return Err(Report::new(ErrorKind::OutOfRange, message));
    }
    if given < len && element.extent().refuses_zeros {
        let message = format!(
            "`{name}` has {len} elements, but only {given} are given, and zeros are not a `{element}`"
        );
        return Err(Report::new(ErrorKind::BadLayout, message).help("give every element"));
    }
    let fits = |&len: &u32| u64::from(len) * u64::from(element.size().max(1)) <= Layout::MAX_SIZE;
    let too_large = || {
        let limit = if element.size() == 0 { "1,073,741,824 elements" } else { "1 GiB" };
        Report::new(
            ErrorKind::Limit,
            format!("`{name}` is past the limit of {limit} for a data item"),
        )
    };
    u32::try_from(len).ok().filter(fits).ok_or_else(too_large)
}

/// The bytes of `values`, with zeros for padding. A long run of zeros at the end is left out.
fn bytes_of<T: Element>(values: &[T], element: Layout) -> Arc<[u8]> {
    /// A shorter run stays, so that a table or a string is printed as it was given.
    const LONG_RUN: usize = 4096;

    if size_of_val(values) == 0 {
        return Arc::default();
    }
    if element.has_atomics() || element.has_enum_or_char() {
        return snapshot(values, element);
    }
    let mut used = 0;
    element.for_each_scalar(0, &mut |offset, ty| {
        // SAFETY: `Element` promises that a scalar of this type lies at this offset in a `T`.
        let is_used = |value| unsafe { scalar_at(value, offset, ty) }.iter().any(|&byte| byte != 0);
        used += values[used..].iter().rposition(is_used).map_or(0, |last| last + 1);
    });
    let values = if size_of_val(&values[used..]) < LONG_RUN { values } else { &values[..used] };
    let mut bytes = vec![0; size_of_val(values)];
    element.for_each_scalar(0, &mut |offset, ty| {
        for (value, out) in values.iter().zip(bytes.chunks_mut(size_of::<T>())) {
            // SAFETY: as above.
            let scalar = unsafe { scalar_at(value, offset, ty) };
            out[offset..][..scalar.len()].copy_from_slice(scalar);
        }
    });
    bytes.into()
}

/// The bytes of `values`, one at a time. Another thread may be writing their atomics, and each may
/// hold other variants than the rest.
fn snapshot<T: Element>(values: &[T], element: Layout) -> Arc<[u8]> {
    let mut bytes = vec![0; size_of_val(values)];
    for (value, out) in values.iter().zip(bytes.chunks_mut(size_of::<T>())) {
        inspect(element, 0, &mut |offset, ty, is_atomic| {
            let out = &mut out[offset..][..ty.size().unwrap_or(0) as usize];
            // SAFETY: `Element` promises that a scalar or an atomic of this type lies there, given
            // the tags that were read before.
            unsafe {
                match is_atomic {
                    true => copy_atomic(value, offset, out),
                    false => out.copy_from_slice(scalar_at(value, offset, ty)),
                }
            }
            bits_in(out, ty)
        });
    }
    bytes.into()
}

/// # Safety
/// An atomic of the size of `out` must lie `offset` bytes into `value`.
unsafe fn copy_atomic<T>(value: &T, offset: usize, out: &mut [u8]) {
    let start = std::ptr::from_ref(value).cast_mut().wrapping_byte_add(offset);
    macro_rules! copy {
        ($atomic:ident) => {{
            // SAFETY: the caller's promise. A shared reference may write an atomic, too.
            let cell = unsafe { atomic::$atomic::from_ptr(start.cast()) };
            out.copy_from_slice(&cell.load(atomic::Ordering::Relaxed).to_ne_bytes())
        }};
    }
    match out.len() {
        1 => copy!(AtomicU8),
        2 => copy!(AtomicU16),
        #[cfg(target_has_atomic = "64")]
        8 => copy!(AtomicU64),
        _ => copy!(AtomicU32),
    }
}

/// The bytes of one scalar. A value is read in such pieces, since its padding may not be read.
///
/// # Safety
/// A `ty` must lie `offset` bytes into `value`.
unsafe fn scalar_at<T>(value: &T, offset: usize, ty: Ty) -> &[u8] {
    let (start, size) = (std::ptr::from_ref(value).cast::<u8>(), ty.size().unwrap_or(0) as usize);
    // SAFETY: the caller vouches that these bytes are a scalar, so they are initialised.
    unsafe { std::slice::from_raw_parts(start.add(offset), size) }
}
