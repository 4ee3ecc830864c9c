//! Loads and addresses that a backend may fold only with care.

use crate::generate::engines::Engine;
use crate::generate::operations::{INTS, SCALARS, width};
use crate::harness::{PageEnd, assert_gives, handles, int, number};
use idom::{CSignature, CType, Const, Error, MemFlags, Module, Op, Signature, Ty};

const PLAIN: MemFlags = MemFlags::new();

/// `operations` feeds such a load to every arithmetic operation.
#[test]
fn the_last_scalar_of_a_page_is_selected_and_stored_at_its_own_width() {
    let page = PageEnd::new();
    for ty in SCALARS {
        let (one, zero) = (number(ty, 1.0), number(ty, 0.0));
        for (condition, expected) in [(true, [one, zero]), (false, [zero, one])] {
            let inputs = [page.place(one).into(), condition.into(), zero];
            assert_gives(&inputs, &expected, |_, b, x| {
                let (load, condition) = (|| b.load_dyn(ty, x[0], 0, PLAIN), x[1].typed().unwrap());
                let first = b.select(condition, load(), x[2]);
                b.store_at(x[0], 0, b.constant(one), PLAIN.volatile());
                vec![first, b.select(condition, x[2], b.load_dyn(ty, x[0], 0, PLAIN.volatile()))]
            });
        }
    }
}

#[test]
fn a_load_does_not_move_past_a_write() {
    #[derive(Clone, Copy, Debug)]
    enum Writer {
        Store,
        Callee,
        Import,
        Copy,
        Fill,
    }
    let page = PageEnd::new();
    for ty in SCALARS.into_iter().filter(|ty| ty.is_int() || ty.is_float()) {
        let (size, module) = (ty.size().unwrap() as usize, Module::new());
        let [five, nine, one, six] = [5.0, 9.0, 1.0, 6.0].map(|it| number(ty, it));
        let callee = module.declare::<*mut u8, ()>("callee");
        let sealed = module.define(callee, |b, p, ret| {
            b.store_at(p, 0, b.constant(nine), PLAIN);
            b.jump(ret, ());
        });
        sealed.unwrap();
        // SAFETY: it is given the address of a scalar of this size.
        let import =
            module.import_unsafe("import", move |p: *mut u8| unsafe { p.write_bytes(9, size) });
        let nines = module.data("nines", &[9u8; 8]).unwrap();
        for writer in [Writer::Store, Writer::Callee, Writer::Import, Writer::Copy, Writer::Fill] {
            let func =
                module.declare_dyn(format!("{writer:?}"), Signature::new(&[Ty::Ptr], &[ty, ty]));
            let sealed = module.try_define(func, |b, x, ret| {
                let p = x[0].typed::<*mut u8>()?;
                let before = b.load_dyn(ty, p, 0, PLAIN);
                match writer {
                    Writer::Store => b.store_at(p, 0, b.constant(nine), PLAIN),
                    Writer::Callee => b.call(callee, p),
                    Writer::Import => b.call(import, p),
                    Writer::Copy => b.copy(p, b.data_address(nines), size),
                    Writer::Fill => b.fill(p, 9, size),
                }
                let results = [b.add(b.constant(one), before), b.load_dyn(ty, p, 0, PLAIN)];
                b.jump(ret, results);
                Ok::<(), Error>(())
            });
            sealed.unwrap();
            let by_bytes = int(ty, 0x0909_0909_0909_0909);
            let after =
                if matches!(writer, Writer::Store | Writer::Callee) { nine } else { by_bytes };
            for handle in handles(&Engine::ALL, &module, func) {
                assert_eq!(handle.call([page.place(five)]).unwrap(), [six, after], "{writer:?}");
            }
        }
    }
}

#[test]
fn an_index_wraps_at_its_own_width_before_it_is_extended() {
    let words = [10u64, 11, 12];
    for ty in &INTS[1..] {
        let wraps_to_eight = [
            (Op::Shl, (1 << (width(*ty) - 3)) + 1, 3),
            (Op::Mul, (1 << (width(*ty) - 2)) + 2, 4),
            (Op::Add, -1, 9),
        ];
        for (op, index, by) in wraps_to_eight {
            for extend in [Op::ZeroExtend, Op::SignExtend] {
                assert_gives(
                    &[words.as_ptr().into(), int(*ty, index)],
                    &[Const::I64(11)],
                    |_, b, x| {
                        let bytes = b.convert(extend, b.apply(op, [x[1], b.int(*ty, by)]), Ty::I64);
                        vec![b.load_dyn(Ty::I64, b.byte_offset(x[0], bytes), 0, PLAIN)]
                    },
                );
            }
        }
    }
}

/// Inside the guard the optimiser knows that clamping changes nothing, but not before the loop.
#[test]
fn an_always_valid_load_keeps_the_clamp_or_the_check_that_makes_it_so() {
    let (page, module) = (PageEnd::new(), Module::new());
    let start = page.place(Const::I8(5));
    for is_clamped in [true, false] {
        let func = module.declare::<(&[u8], usize, u8), u8>("sum");
        let sealed = module.define(func, |mut b, (bytes, index, trips), ret| {
            let (mut guard, again, _) = b.loop_::<(u8, u8), ()>((0, 0));
            let (mut b, (trip, sum)) = guard.body();
            b.jump_if(b.eq(trip, trips), ret, sum);
            let next = b.add(trip, 1);
            b.jump_unless(b.lt(index, b.len(bytes)), again, (next, sum));
            let address = if is_clamped {
                b.byte_offset(start.cast_const(), b.select(b.lt(index, b.len(bytes)), index, 0))
            } else {
                b.as_ptr(b.element(bytes, index))
            };
            let sum = b.add(sum, b.load_at::<u8, _>(address, 0, PLAIN.always_valid()));
            b.jump(again, (next, sum));
        });
        sealed.unwrap();
        // SAFETY: the byte is on the page, and nothing writes it now.
        let bytes = unsafe { std::slice::from_raw_parts(start, 1) };
        for handle in handles(&Engine::ALL, &module, func) {
            assert_eq!([0, 1].map(|index| handle.call(bytes, index, 3).unwrap()), [15, 0]);
        }
    }
}

#[test]
fn a_displacement_does_not_overflow() {
    let page = PageEnd::new();
    let target = page.place(Const::I32(0)) as i64;
    for (offset, added) in
        [(i32::MAX - 3, 8), (i32::MAX, i32::MAX.into()), (i32::MIN, -8), (4, 1i64 << 32)]
    {
        let base = int(Ty::Ptr, target - i64::from(offset) - added);
        assert_gives(&[base, offset.into()], &[offset.into()], |_, b, x| {
            b.store_at(b.byte_offset(x[0], added), offset, x[1], PLAIN.volatile());
            vec![b.load_dyn(Ty::I32, b.byte_offset(x[0], added), offset, PLAIN.volatile())]
        });
    }
}

#[test]
fn callees_and_data_are_reached_at_any_distance() {
    extern "C" fn triple(x: i64) -> i64 {
        x * 3
    }
    const GIB: usize = 1 << 30;
    let module = Module::new();
    // No place for the code is within 2 GiB of both ends of these. Untouched pages cost nothing.
    let data =
        [1i64, 2, 3, 4, 5].map(|first| module.mutable_data("large", &[first], GIB / 8).unwrap());
    let word = CType::Scalar(Ty::I64);
    let in_c =
        module.import_c_at("triple", CSignature::new(&[word], Some(word)), triple as *const _);
    let in_rust = module.import("negate", |x: i64| -x);
    let func = module.declare::<(), i64>("far");
    let sealed = module.try_define(func, |b, (), ret| {
        let mut sum = b.value(0i64);
        for item in data {
            let (start, last) = (b.data_address(item), GIB as i32 - 8);
            b.store_at(start, last, b.load(start), PLAIN.volatile());
            sum = b.add(sum, b.load_at::<i64, _>(start, last, PLAIN.volatile()));
        }
        let result = b.call(in_rust, b.call(in_c, [sum.into_dyn()])[0].typed()?);
        b.jump(ret, result);
        Ok::<(), Error>(())
    });
    sealed.unwrap();
    assert_eq!(handles(&[Engine::Native], &module, func)[0].call().unwrap(), -45);
}
