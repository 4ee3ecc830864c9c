//! The functions of Rust that are emitted as instructions: `Simd::splat`, `fence` and their like.
//!
//! A user's own function may have any of these names, and a type may have an alias. So rustc
//! resolves the path. Its signature [picks](super::pick) the operations, and its `TypeId` then says
//! whether it is the very function. Any other is called as usual.
//!
//! A generic function whose types are not inferred yet would fit our signatures. So the first choice
//! is an ordinary call of what may give a scalar, and ours are the second.

use super::Ops;
use super::calls::{Arguments, Callee, Coerce};
use super::capture::Capture;
use super::methods::vectors::every;
use super::methods::{Lanes, indices};
use super::pick::{Pick, Second, Third};
use super::values::{Emitter, Retype};
use crate::types::{
    AtomicRef, Comparable, Float, HostFn, LaneCount, Lanewise, MaskElement, Plain, Scalar,
    SimdElement, SupportedLaneCount, ToBytes, Vector,
};
use crate::{Block, Element, ErrorKind, Mask, Op, Simd, Value};
use idom_builder::engine::{import_once, refuse, retype};
use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::sync::atomic::{self, Ordering};

/// The call of a function with the name `Name` and the signature of ours, which gives an `R`.
#[derive(Debug)]
pub struct Function<'b, 'f, 's, Name, R>(&'b mut Block<'f, 's>, PhantomData<(Name, R)>);

/// A [`Simd`] or a [`Mask`], and which functions are its own.
pub trait Constructed: Vector<Lane: Scalar> + Plain + 'static {
    /// What `from_array` takes.
    type Array;

    /// That of `Self::splat`.
    fn id_of_splat() -> TypeId;
    /// That of `Self::from_array`.
    fn id_of_from_array() -> TypeId;
}

macro_rules! constructed {
    ($($vector:ident: $family:ident),*) => {$(
        impl<T: $family, const N: usize> Constructed for $vector<T, N>
        where
            LaneCount<N>: SupportedLaneCount,
        {
            type Array = [Self::Lane; N];

            fn id_of_splat() -> TypeId {
                Self::splat.type_id()
            }

            fn id_of_from_array() -> TypeId {
                Self::from_array.type_id()
            }
        }
    )*};
}

constructed!(Simd: SimdElement, Mask: MaskElement);

/// Defines, for each function, the type that names it, its choices and its call.
macro_rules! functions {
    ($($marker:ident = $name:ident [$($generics:tt)*] [$($bounds:tt)*] ($b:ident $(, $arg:ident: $ty:ty)*) -> $result:ty,
        $id:expr, $body:block)*) => {$(
        #[doc = concat!("Names `", stringify!($name), "`.")]
        #[derive(Debug)]
        pub enum $marker {}

        #[allow(non_camel_case_types, clippy::wrong_self_convention)]
        impl<F: Fn($($arg),*) -> R, R: Comparable, $($arg),*> Pick<F, (R, $($arg),*)> {
            /// Chooses an ordinary call.
            pub fn $name<O>(&self, ops: O) -> O {
                ops
            }
        }

        #[allow(clippy::extra_unused_lifetimes, clippy::wrong_self_convention)]
        impl<'a, F: Fn($($ty),*) -> $result, $($generics)*> Second<F, $result> where $($bounds)* {
            /// Chooses the instructions, if it is the very function.
            pub fn $name<'b, 'f, 's, const UNSAFE: bool>(
                &self,
                ops: Ops<'b, 'f, 's, UNSAFE>,
            ) -> Function<'b, 'f, 's, $marker, $result> {
                Function(ops.0, PhantomData)
            }
        }

        #[allow(clippy::wrong_self_convention)]
        impl<F> Third<F, ()> {
            /// Chooses an ordinary call.
            pub fn $name<O>(&self, ops: O) -> O {
                ops
            }
        }

        #[allow(unused_parens, clippy::extra_unused_lifetimes)]
        impl<'f, 's, $($generics)*> Function<'_, 'f, 's, $marker, $result> where $($bounds)* {
            /// `callee(args)`.
            #[track_caller]
            pub fn call<'a, F: HostFn<($($ty),*), $result> + Clone>(
                self,
                callee: &F,
                name: &'static str,
                ($($arg,)*): ($(impl Coerce<'f, $ty>,)*),
            ) -> Value<'f, 's, $result> {
                let $b = &mut Emitter::new(self.0);
                $(let $arg = $arg.coerce($b).to::<$ty>();)*
                let result: Value<'f, 'f, $result> = match TypeId::of::<F>() == $id {
                    true => $body,
                    false => $b.call(import_once($b.module(), name, callee.clone()), ($($arg),*)),
                };
                result.into_scope()
            }
        }
    )*};
    (Simd: $($marker:ident = $name:ident [$($bounds:tt)*] $args:tt $body:block)*) => {
        functions!($($marker = $name [T: SimdElement, const N: usize]
            [LaneCount<N>: SupportedLaneCount, $($bounds)*] $args -> Simd<T, N>,
            Simd::<T, N>::$name.type_id(), $body)*);
    };
}

functions! {
    Splat = splat [V: Constructed] [] (b, lane: V::Lane) -> V, V::id_of_splat(), { b.splat(lane) }

    FromBitmask = from_bitmask [T: MaskElement, const N: usize] [LaneCount<N>: SupportedLaneCount]
        (b, bits: u64) -> Mask<T, N>, Mask::<T, N>::from_bitmask.type_id(), { b.from_bitmask(bits) }
}

functions! { Simd:
    FromSlice = from_slice [] (b, slice: &'a [T]) { b.read(b.as_vector::<N, _, T>(slice)) }
    FromBits = from_bits [T: Float] (b, bits: Simd<T::Unsigned, N>) { b.bitcast(bits) }
    FromLeBytes = from_le_bytes [Simd<T, N>: ToBytes] (b, bytes: BytesOf<T, N>) { from_bytes(b, bytes) }
    FromNeBytes = from_ne_bytes [Simd<T, N>: ToBytes] (b, bytes: BytesOf<T, N>) { from_bytes(b, bytes) }
    LoadOr = load_or [] (b, slice: &'a [T], or: Simd<T, N>) { load_or(b, slice, or) }

    LoadOrDefault = load_or_default [] (b, slice: &'a [T]) {
        let zeros = b.value(Simd::default());
        load_or(b, slice, zeros)
    }

    GatherOr = gather_or [] (b, slice: &'a [T], at: Simd<usize, N>, or: Simd<T, N>) {
        b.gather(slice, at, or)
    }

    GatherOrDefault = gather_or_default [] (b, slice: &'a [T], at: Simd<usize, N>) {
        b.gather(slice, at, Simd::default())
    }

    GatherSelect = gather_select [] (b, slice: &'a [T], enable: Mask<isize, N>, at: Simd<usize, N>, or: Simd<T, N>) {
        b.gather(slice, b.simd_select(enable, at, every(b, u64::MAX.into())), or)
    }
}

type BytesOf<T, const N: usize> = <Simd<T, N> as ToBytes>::Bytes;

#[track_caller]
fn from_bytes<'f, 's, V: ToBytes>(
    b: &Block<'f, 's>,
    bytes: Value<'f, '_, V::Bytes>,
) -> Value<'f, 's, V> {
    b.bitcast(bytes)
}

/// One load if the slice is long enough, and otherwise a gather.
#[track_caller]
fn load_or<'f, 's, T: SimdElement, const N: usize>(
    b: &mut Block<'f, 's>,
    slice: Value<'f, 's, &[T]>,
    or: Value<'f, 's, Simd<T, N>>,
) -> Value<'f, 's, Simd<T, N>>
where
    LaneCount<N>: SupportedLaneCount,
{
    let is_whole = b.ge(b.len(slice), N);
    let (mut guard, join) = b.if_::<(Simd<T, N>,)>(is_whole);
    let whole = guard.then();
    let loaded = whole.read(whole.as_vector::<N, _, T>(slice));
    whole.jump(join, (loaded,));
    let part = guard.else_();
    let at = indices(&part, N, |lane| lane);
    let gathered = part.apply(Op::Gather, [slice.into_dyn(), at, or.into_dyn()]);
    part.jump(join, (retype::<Simd<T, N>, _>(gathered),));
    guard.end().0
}

/// Names `from_array`.
#[derive(Debug)]
pub enum FromArray {}

/// Names `fence`. `RELAXED` says whether the source gives it that ordering.
#[derive(Debug)]
pub enum Fence<const RELAXED: bool> {}

/// The ordinary call of a function whose only argument comes as a borrowed Rust value.
#[derive(Debug)]
pub struct Capturing<'b, 'f, 's, const UNSAFE: bool>(Ops<'b, 'f, 's, UNSAFE>);

/// The choices for the functions that take a Rust value which generated code lacks. Here it is the
/// parameter that tells an ordinary call.
macro_rules! borrowing {
    ($($name:ident [$($generics:tt)*] ($param:ty) -> $result:ty = $marker:ty;)*) => {$(
        borrowing!(@ordinary $name [F: Fn(A) -> R, A: Lanewise, R] Pick<F, (A, R)>);
        borrowing!(@ordinary $name [F] Third<F, ()>);

        #[allow(clippy::wrong_self_convention, clippy::unused_unit)]
        impl<F: Fn($param) -> $result, $($generics)*> Second<F, $result> {
            /// Chooses the instructions.
            pub fn $name<'b, 'f, 's, const UNSAFE: bool>(
                &self,
                ops: Ops<'b, 'f, 's, UNSAFE>,
            ) -> Function<'b, 'f, 's, $marker, $result> {
                Function(ops.0, PhantomData)
            }
        }
    )*};
    (@ordinary $name:ident [$($generics:tt)*] $choice:ty) => {
        #[allow(clippy::wrong_self_convention)]
        impl<$($generics)*> $choice {
            /// Chooses an ordinary call.
            pub fn $name<'b, 'f, 's, const UNSAFE: bool>(
                &self,
                ops: Ops<'b, 'f, 's, UNSAFE>,
            ) -> Capturing<'b, 'f, 's, UNSAFE> {
                Capturing(ops)
            }
        }
    };
}

borrowing! {
    from_array [V: Constructed<Array = [L; N]>, L, const N: usize] ([L; N]) -> V = FromArray;
    fence [] (Ordering) -> () = Fence<false>;
    relaxed_fence [] (Ordering) -> () = Fence<true>;
}

impl<'f, 's, const UNSAFE: bool> Capturing<'_, 'f, 's, UNSAFE> {
    /// `callee(argument)`.
    #[track_caller]
    pub fn call<Kind, ArgsKind, CaptureKind, C, A>(
        self,
        callee: &C,
        name: &'static str,
        (argument,): (&A,),
    ) -> Value<'f, 's, C::Results>
    where
        C: Callee<'f, Kind, UNSAFE>,
        A: Capture<'f, CaptureKind>,
        (Value<'f, 's, A::Type>,): Arguments<'f, C::Params, ArgsKind>,
    {
        let argument = Ops::<UNSAFE>(self.0.0).capture(argument);
        self.0.call(callee, name, (argument,))
    }
}

/// Refuses a user's function that has the name and the signature of one that could be no import.
#[track_caller]
fn require<F: 'static>(b: &Block<'_, '_>, ours: TypeId, name: &str) {
    if TypeId::of::<F>() != ours {
        let message = format!("generated code cannot call this `{name}`");
        let help =
            "it calls a safe Rust function that takes scalars, vectors, references and slices";
        refuse(b, ErrorKind::BadSignature, message, help);
    }
}

impl<'f, 's, V: Constructed> Function<'_, 'f, 's, FromArray, V> {
    /// `V::from_array(lanes)`.
    #[track_caller]
    pub fn call<F: 'static>(
        self,
        _: &F,
        name: &'static str,
        (lanes,): (&impl Lanes<'f, V>,),
    ) -> Value<'f, 's, V> {
        require::<F>(self.0, V::id_of_from_array(), name);
        lanes.assemble(&mut Emitter::new(self.0)).into_scope()
    }
}

/// Holds unless the source says `fence(Relaxed)`.
#[diagnostic::on_unimplemented(
    message = "a fence cannot have the ordering `Relaxed`",
    label = "use `Acquire`, `Release`, `AcqRel` or `SeqCst`"
)]
pub trait Orders<const RELAXED: bool> {}

#[diagnostic::do_not_recommend]
impl<F> Orders<false> for F {}

impl<'f, 's, const RELAXED: bool> Function<'_, 'f, 's, Fence<RELAXED>, ()> {
    /// `fence(ordering)`.
    #[track_caller]
    pub fn call<F: Orders<RELAXED> + 'static>(
        self,
        _: &F,
        name: &'static str,
        (ordering,): (&Ordering,),
    ) -> Value<'f, 's, ()> {
        require::<F>(self.0, atomic::fence.type_id(), name);
        self.0.fence(*ordering);
        Ops::<false>(self.0).unit()
    }
}

/// One of Rust's atomics.
pub trait Atomic: Element {
    /// That of `Self::from_ptr`.
    fn id_of_from_ptr() -> TypeId;
}

macro_rules! atomics {
    ($($width:literal: $($atomic:ident $(<$t:ident>)?)*;)*) => {$($(
        #[cfg(target_has_atomic = $width)]
        impl$(<$t: 'static>)? Atomic for atomic::$atomic$(<$t>)? {
            fn id_of_from_ptr() -> TypeId {
                Self::from_ptr.type_id()
            }
        }
    )*)*};
}

atomics! {
    "8": AtomicBool AtomicI8 AtomicU8;
    "16": AtomicI16 AtomicU16;
    "32": AtomicI32 AtomicU32;
    "64": AtomicI64 AtomicU64;
    "ptr": AtomicIsize AtomicUsize AtomicPtr<T>;
}

/// Names `from_ptr`.
#[derive(Debug)]
pub enum FromPtr {}

// An `unsafe fn` implements no `Fn`. So here the ordinary call is the first choice, and the second
// finds the signature by coercing the function to a pointer.
#[allow(clippy::wrong_self_convention)]
impl<'f, F: Callee<'f, Kind, true>, Kind> Pick<F, Kind> {
    /// Chooses an ordinary call.
    pub fn from_ptr<O>(&self, ops: O, _: F) -> O {
        ops
    }
}

#[allow(clippy::wrong_self_convention)]
impl<F> Second<F, ()> {
    /// Chooses the instruction.
    pub fn from_ptr<'b, 'f, 's, A: Atomic, T>(
        &self,
        ops: Ops<'b, 'f, 's, true>,
        _: unsafe fn(*mut T) -> &'static A,
    ) -> Function<'b, 'f, 's, FromPtr, A> {
        Function(ops.0, PhantomData)
    }
}

impl<'f, 's, A: Atomic, T: Scalar> Function<'_, 'f, 's, FromPtr, A>
where
    &'static A: AtomicRef<Value = T>,
{
    /// `A::from_ptr(pointer)`.
    #[track_caller]
    pub fn call<F: 'static>(
        self,
        _: &F,
        name: &'static str,
        (pointer,): (Value<'f, '_, *mut T>,),
    ) -> Value<'f, 's, &'static A> {
        require::<F>(self.0, A::id_of_from_ptr(), name);
        self.0.as_atomic(pointer)
    }
}
