//! Programs that the first release accepts, and that its own tests do not cover. Each leans on
//! something that has changed since: a wider bound, a new implementation, or a name that the macros
//! now know. `.ci/compatibility` builds this file with that release's tests.
//!
//! Add only what also passes against that release.

use idom::types::*;
use idom::*;

/// Generic code that has only the release's bounds. It is enough that it compiles.
#[allow(dead_code)]
mod old_bounds {
    use super::*;

    fn numbers<'f, T: Num>(b: &Block<'f, '_>, x: Value<'f, '_, T>) {
        let _: Value<T> = b.max(b.min(b.div(b.mul(b.sub(b.add(x, x), x), x), x), x), b.neg(x));
        let _: Value<T> = b.add::<T>(x, x);
    }

    fn integers<'f, T: Int, U: Int>(b: &Block<'f, '_>, x: Value<'f, '_, T>, n: Value<'f, '_, U>) {
        let _: Value<T> = b.swap_bytes(b.mul_high(b.rem(x, x), x));
        let _: Value<T> = b.rotate_left(b.rotate_right(b.shl(b.shr::<T, U>(x, n), n), 3), x);
    }

    fn bits<'f, T: Bits>(b: &Block<'f, '_>, x: Value<'f, '_, T>) {
        let _: Value<T> = b.not(b.xor(b.or(b.and(x, x), x), x));
    }

    fn floats<'f, T: Float, S: Signed>(
        b: &Block<'f, '_>,
        x: Value<'f, '_, T>,
        s: Value<'f, '_, S>,
    ) {
        let x = b.sqrt(b.ceil(b.floor(b.trunc(b.round_ties_even(b.copysign(x, x))))));
        let _: (Value<T>, Value<S>) = (b.minimum(b.maximum(x, x), x), b.abs(s));
    }

    fn conversions<'f, T: Comparable, U: Scalar, A: Address>(
        b: &Block<'f, '_>,
        x: Value<'f, '_, T>,
        address: Value<'f, '_, A>,
    ) {
        let _: Value<U> = b.bitcast::<U, T>(x);
        let _ = (b.cast_dyn(x, Ty::I64), b.convert(Op::Narrow, x, Ty::I8));
        b.store_at(address, 0, x, MemFlags::default());
        let _: Value<U> = b.load_at::<U, A>(address, 0, MemFlags::default());
    }

    fn memory<'f, T: Scalar, P: Pointer<Target: Scalar>>(
        b: &Block<'f, '_>,
        (to, from): (Value<'f, '_, *mut T>, Value<'f, '_, P>),
        (reference, slice): (Value<'f, '_, &mut T>, Value<'f, '_, &[T]>),
        constant: T,
    ) {
        let _: Value<P::Target> = b.load(from);
        b.store(to, constant);
        b.store(to, b.read(reference));
        b.write(reference, b.read(b.element(slice, 0)));
    }

    fn calls<A: Static, B: Static, R: Results>(
        one: Compiled<A, R>,
        two: Compiled<(A, B), R>,
        args: (A::Host<'_>, A::Host<'_>, B::Host<'_>),
    ) -> Result<[R; 3], Trap> {
        let first = one.call(args.0)?;
        Ok([first, first, two.call_with_fuel(&mut 1, args.1, args.2)?])
    }

    fn signatures<A: Static, X: Scalar, P: Params, R: Results>(module: &Module, func: Func) {
        let _ =
            (module.declare::<P, R>(""), module.declare::<R, R>(""), module.typed::<P, R>(func));
        let _ = (module.declare::<(A, X), (X, X)>(""), module.declare::<&[X], X>(""));
    }

    fn imports<A, X, R>(module: &Module, f: fn(A) -> R, g: fn(&[X], &mut X) -> Result<(X, X), Trap>)
    where
        A: for<'a> Static<Host<'a> = A> + 'static,
        X: Scalar,
        R: Results + 'static,
    {
        let _: Func<A, R> = module.import("", f);
        let _: Func<(&[X], &mut X), (X, X)> = module.import("", g);
    }

    fn wrapped<P: Params, R: Results>(module: &Module, f: impl HostFn<P, R>) -> Func<P, R> {
        module.import("", f)
    }

    fn output<O: HostResult + 'static>(module: &Module, f: fn() -> O) -> Func<(), O::Results> {
        module.import("", f)
    }

    fn shapes<'f, T: Type, U: Type>(
        b: Block<'f, '_>,
        label: Label<'f, '_, (T, U)>,
        (x, y): (Value<'f, '_, T>, Value<'f, '_, U>),
    ) {
        let y = b.var(y);
        b.jump(label, (x, y));
    }

    fn in_macros<'f, 's, T: Int + Scalar, F: Float, E: Element>(
        b: &mut Block<'f, 's>,
        (x, y, constant): (Value<'f, '_, T>, Value<'f, '_, F>, T),
        (xs, others): (Value<'f, '_, &mut [T]>, Value<'f, '_, &[E]>),
    ) -> (Value<'f, 's, T>, Value<'f, 's, F>) {
        emit!(b, {
            let mut sum = x + constant;
            for (i, item) in xs.iter().enumerate().rev() {
                sum = sum.wrapping_add(*item).max(x).rotate_left(1) ^ xs[i].wrapping_sub(x);
            }
            for i in 0..others.len() {
                xs[i] = if sum < x { sum.pow(2) } else { sum.clamp(x, sum).rem_euclid(x) };
                xs[i] += x;
            }
            xs.swap(0, 1);
            xs.fill(x);
            for k in x..sum {
                sum -= k;
            }
            (sum, (y * y).sqrt().abs().min(-y).floor())
        })
    }

    fn any_type<'f, 's, T: Type, C: Comparable>(
        b: &mut Block<'f, 's>,
        (x, y): (Value<'f, '_, T>, Value<'f, '_, T>),
        key: Value<'f, '_, C>,
    ) -> Value<'f, 's, T> {
        emit!(b, {
            let mut chosen = x;
            if key == key || key < key {
                chosen = y;
            }
            chosen
        })
    }

    /// The release's traits had no members with these names.
    trait Mine {
        type Lane;
        type Argument;
        fn size() -> usize;
        fn sample(self) -> Self;
    }

    fn own_members<T: Scalar + Int + Mine>(x: T, _: T::Lane, _: T::Argument) -> (T, usize) {
        (x.sample(), T::size())
    }
}

#[test]
fn types_are_still_inferred() {
    let module = Module::new();
    let double = module.import("double", |x: i32| Ok(2 * x));
    let nothing = module.import("nothing", || Ok(()));
    let f = module.declare("f");
    let sealed = module.define(f, |b, x: Value<i32>, ret: Label<i32>| {
        b.call(nothing, ());
        let sum = b.add(b.shl(b.add(1, 2), 1), b.call(double, x));
        b.jump(ret, sum)
    });
    let f: Func<i32, i32> = sealed.map(|()| f).unwrap();
    assert_eq!(compile(&module).unwrap().get(f).unwrap().call(5u8.into()).unwrap(), 16);
    assert_eq!((Const::from(1), Const::from(1.0)), (Const::I32(1), Const::F64(1.0)));
}

/// `derive(Element)` now also makes a struct a value, which not every such struct can be.
mod derived {
    #![deny(warnings)]
    use idom::{Element, Layout, LayoutError, jit};

    #[repr(transparent)]
    struct ByHand(u32);

    // SAFETY: it is a `u32`.
    unsafe impl Element for ByHand {
        fn layout() -> Result<Layout, LayoutError> {
            u32::layout()
        }
    }

    #[derive(Element)]
    #[repr(C)]
    struct Private {
        byte: u8,
    }

    #[derive(Element)]
    #[repr(C)]
    pub struct Public<T, const N: usize> {
        private: Private,
        by_hand: [ByHand; 2],
        items: [T; N],
        next: *const Self,
    }

    #[derive(Element)]
    #[repr(C)]
    pub struct Dropped {
        count: u32,
        private: Private,
    }

    impl Drop for Dropped {
        fn drop(&mut self) {}
    }

    #[derive(Element)]
    #[repr(C)]
    struct Large {
        memory: [[u8; 1 << 12]; 1 << 12],
        last: u8,
    }

    #[test]
    fn a_struct_that_is_no_value_is_still_reached() {
        let f = jit!(|p: &Public<i16, 2>, d: &mut Dropped, large: &[Large]| -> i16 {
            d.count += d.private.byte as u32 + p.by_hand.len() as u32;
            for item in large {
                d.count += item.memory[1][1] as u32 + item.last as u32;
            }
            if p.next.is_null() { p.items[1] + p.private.byte as i16 } else { 0 }
        });
        let (by_hand, next) = ([ByHand(0), ByHand(0)], std::ptr::null());
        let public = Public { private: Private { byte: 1 }, by_hand, items: [2, 3], next };
        let mut dropped = Dropped { count: 4, private: Private { byte: 5 } };
        assert_eq!(f.unwrap().call(&public, &mut dropped, &[]).unwrap(), 4);
        assert_eq!(dropped.count, 11);
    }
}

/// Defines each function as adding its own number to its arguments.
macro_rules! functions {
    ($($name:ident($($arg:ident),*) = $number:literal;)*) => {$(
        #[allow(non_snake_case)]
        pub fn $name($($arg: i64),*) -> i64 {
            $number $(+ $arg)*
        }
    )*};
}

#[test]
fn a_function_may_have_a_name_that_the_macros_now_know() {
    struct Simd;
    impl Simd {
        functions! { splat(a) = 1; from_array(a) = 2; load_or(a, b) = 3; Make(a) = 4; from(a) = 5; }
    }
    functions! { fence(a) = 6; min(a, b) = 7; zip(a, b) = 8; drop(a) = 9; Wrap(a) = 10; }
    mod mem {
        functions! { swap(a, b) = 11; take(a) = 12; }
    }
    let f = jit!(|x: i64| {
        let methods = Simd::splat(x) + Simd::from_array(x) + Simd::load_or(x, x) + Simd::Make(x);
        let free = fence(x) + min(x, x) + zip(x, x) + drop(x) + Wrap(x);
        methods + Simd::from(x) + free + mem::swap(x, x) + mem::take(x)
    });
    assert_eq!(f.unwrap().call(100).unwrap(), 78 + 1600);
}

#[test]
fn a_module_may_be_named_char() {
    mod char {
        functions! { from_u32(a) = 4; from_digit(a, b) = 5; is_digit(a) = 6; }
    }
    let f = jit!(|x: i64| char::from_u32(x) + char::from_digit(x, 0) + char::is_digit(x));
    assert_eq!(f.unwrap().call(100).unwrap(), 15 + 300);
}

#[test]
fn a_turbofish_gives_literals_their_type() {
    let f = jit!(|| std::cmp::max::<i64>(1 << 40, 0) as f64);
    assert_eq!(f.unwrap().call().unwrap(), (1i64 << 40) as f64);
}

#[test]
fn a_module_may_have_a_name_that_the_macros_now_know() {
    mod iter {
        functions! { once(a) = 1; zip(a, b) = 2; repeat(a, b) = 3; successors(a, b) = 4; }
    }
    mod array {
        functions! { from_fn(a) = 5; }
    }
    let f = jit!(|x: i64| {
        iter::once(x)
            + iter::zip(x, x)
            + iter::repeat(x, 1)
            + iter::successors(x, x)
            + array::from_fn(x)
    });
    assert_eq!(f.unwrap().call(100).unwrap(), 16 + 700);
}

#[test]
fn rust_functions_and_values_enter_as_they_did() {
    fn checked(x: i64) -> Result<(i64, bool), Trap> {
        if x < 0 { Err(Trap::new(TrapKind::User(1))) } else { Ok((x, true)) }
    }
    fn total(xs: &[i64]) -> i64 {
        xs.iter().sum()
    }
    fn clear(xs: &mut [i64]) {
        xs.fill(0);
    }
    const TABLE: [i64; 3] = [1, 2, 3];
    let (local, none) = ([4i64, 5], 6i64);
    let f = jit!(|x: i64| {
        let (x, _) = checked(x);
        let mut own = [x; 4];
        let view = &mut own;
        view[0] += 1;
        let before = total(&own) + total(&own[1..]) + total(TABLE) + total(local);
        clear(&mut own);
        let bytes = b"abc";
        let least = std::cmp::min::<i64>(x, none) + i64::max(x, 2);
        before + own[3] + least + bytes[1] as i64 + TABLE.len() as i64
    })
    .unwrap();
    assert_eq!(f.call(10).unwrap(), 41 + 30 + 6 + 9 + 16 + 98 + 3);
    assert_eq!(f.call(-1).unwrap_err().kind(), TrapKind::User(1));
}

#[test]
fn a_message_may_be_anything_that_was_dropped() {
    let name = String::from("name");
    let f = jit!(|x: i64| {
        assert!(x != 1, "{x} and {name}: {}", name.len());
        assert_eq!(x % 10, x, concat!("a", "b"));
        if x == 2 {
            panic!("{}", format!("{name:>0$}", 3));
        }
        x
    })
    .unwrap();
    assert_eq!(f.call(3).unwrap(), name.len() as i64 - 1);
    assert_eq!([1, 2, 10].map(|x| f.call(x).unwrap_err().kind()), [TrapKind::Assertion; 3]);
}

#[test]
fn endless_recursion_still_overflows_the_stack() {
    let module = Module::new();
    let funcs = define!(module, {
        fn last(n: i64) -> i64 {
            last(n + 1)
        }
        fn searching(n: i64) -> i64 {
            if n == -1 { 0 } else { searching(n + 1) }
        }
        fn summing(n: i64) -> i64 {
            n + summing(n + 1)
        }
    });
    let ((last, searching, summing), code) = (funcs.unwrap(), compile(&module).unwrap());
    for func in [last, searching, summing] {
        let f = code.get(func).unwrap();
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(f.call(0).unwrap_err().kind()));
        let patience = std::time::Duration::from_secs(20);
        assert_eq!(receiver.recv_timeout(patience), Ok(TrapKind::StackOverflow));
    }
}

#[test]
fn a_block_in_text_may_be_named_by_a_new_word() {
    let words = "root fence rethrow check_interrupt try_call tail_call trap_with empty_slice splat \
        pure atomic enum char opaque at i128 i32x4 relaxed overlap";
    for word in words.split(' ') {
        let text = format!(
            "idom 1\nfn @{word}(%{word}: i64) -> i64 {{\njump {word}(%{word})\n\
            {word}(%x: i64) cold:\nreturn %x\n}}\nfn @plain() {{\njump {word}\n{word}:\nreturn\n}}"
        );
        let module = Module::parse(&text, "words.idom").unwrap();
        let printed = module.to_string();
        assert!(printed.contains(&format!("\n{word}:\n")), "{printed}");
        assert_eq!(Module::parse(&printed, "printed.idom").unwrap().to_string(), printed);
    }
}
