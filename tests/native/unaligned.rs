//! Numbers in slices of bytes, and the ranges of constant length that they are checked by.

use crate::generate::engines::Engine;
use crate::harness::handles;
use idom::{Module, TrapKind};

const STARTS: [usize; 12] =
    [0, 1, 3, 7, 8, 12, 15, 16, 1 << 32, 1 << 63, usize::MAX - 7, usize::MAX];

macro_rules! swaps {
    ($($name:ident: $ty:ty = $new:expr,)*) => {$(
        #[test]
        fn $name() {
            const SIZE: usize = size_of::<$ty>();
            let module = Module::new();
            let swap = module.declare::<(&mut [u8], usize, $ty), ($ty, $ty)>("swap");
            let sealed = module.define(swap, |b, (bytes, at, new), ret| {
                let old = b.read_le::<$ty, _>(b.as_shared(bytes), at);
                b.write_le(bytes, at, new);
                let again = b.read_le::<$ty, _>(bytes, at);
                b.jump(ret, (old, again));
            });
            sealed.unwrap();
            let new: $ty = $new;
            for swap in handles(&Engine::ALL, &module, swap) {
                for (len, at) in (0..=17).flat_map(|len| STARTS.map(|at| (len, at))) {
                    let mut bytes: Vec<u8> = (0..len).map(|index| 0x81 + index).collect();
                    let mut expected = bytes.clone();
                    let place = expected.get_mut(at..).and_then(|it| it.first_chunk_mut::<SIZE>());
                    let old = place.map(|place| std::mem::replace(place, new.to_le_bytes()));
                    let wanted = old.map(|old| (<$ty>::from_le_bytes(old), new));
                    let found = swap.call(&mut bytes, at, new).map_err(|trap| trap.kind());
                    assert_eq!(found, wanted.ok_or(TrapKind::OutOfBounds), "at {at} of {len}");
                    assert_eq!(bytes, expected);
                }
            }
        }
    )*};
}

swaps! {
    a_byte_is_read_and_written: i8 = -2,
    a_u16_is_read_and_written: u16 = 0xfe01,
    an_i32_is_read_and_written: i32 = -0x0102_0304,
    a_u64_is_read_and_written: u64 = 0xf102_0304_0506_0708,
    an_i128_is_read_and_written: i128 = -0x0102_0304_0506_0708_090a_0b0c_0d0e,
    an_f32_is_read_and_written: f32 = -1.1,
    an_f64_is_read_and_written: f64 = 0.3,
}

#[test]
fn a_vector_that_is_cast_after_a_store_keeps_its_old_bytes() {
    let module = Module::new();
    let stale = module.declare::<&mut [u8], u32>("stale");
    let sealed = module.define(stale, |b, bytes, ret| {
        let vector = b.read(b.as_vector::<4, _, _>(bytes));
        b.set_index(bytes, 1, 0xff);
        let number = b.bitcast::<u32, _>(vector);
        b.jump(ret, number);
    });
    sealed.unwrap();
    for stale in handles(&Engine::ALL, &module, stale) {
        assert_eq!(stale.call(&mut [1, 2, 3, 4]).unwrap(), 0x0403_0201);
    }
}

#[test]
fn a_range_of_constant_length_is_checked_as_rust_checks_it() {
    let addends = [0, 1, 4, 16, 17, 1 << 63, usize::MAX - 3, usize::MAX];
    for (before, after) in addends.into_iter().flat_map(|it| addends.map(|other| (it, other))) {
        for constant_len in [None, Some(0), Some(16)] {
            let module = Module::new();
            let len = module.declare::<(&[u8], usize), usize>("len");
            let sealed = module.define(len, |b, (bytes, at), ret| {
                let bytes = constant_len.map_or(bytes, |len: usize| b.subslice(bytes, 0, len));
                let len = b.len(b.subslice(bytes, b.add(at, before), b.add(at, after)));
                b.jump(ret, len);
            });
            sealed.unwrap();
            let len = Engine::Native.load(&module).get(len).unwrap();
            for bytes in constant_len.map_or(0..=17, |len| len..=len).map(|len| vec![0; len]) {
                for at in STARTS {
                    let wanted = bytes.get(at.wrapping_add(before)..at.wrapping_add(after));
                    assert_eq!(
                        len.call(&bytes, at).ok(),
                        wanted.map(<[u8]>::len),
                        "{at}\n{module}"
                    );
                }
            }
        }
    }
}
