//! Other views of a slice, and copies, stay within it.

use crate::support::{engines, parse};
use idom::{Element, ErrorKind, Module, TrapKind};

#[test]
fn a_copy_may_overlap_and_needs_equal_lengths() {
    let module = Module::new();
    let func = module.declare::<(&mut [(f64, u8)], usize, usize, usize, usize), ()>("shift");
    let sealed = module.define(func, |b, (all, to, from, len, other), ret| {
        let source = b.as_shared(b.subslice(all, from, b.add(from, other)));
        b.copy_slice(b.subslice(all, to, b.add(to, len)), source);
        b.jump(ret, ());
    });
    sealed.unwrap();
    let first: [(f64, u8); 12] = std::array::from_fn(|at| (at as f64, at as u8));
    for code in engines(&module) {
        let shift = code.get(func).unwrap();
        for (to, from, len) in (0..3 * 3 * 10).map(|at| (at % 3, at / 3 % 3, at / 9)) {
            let (mut found, mut expected) = (first, first);
            let trap = shift.call(&mut found, to, from, len, len + 1).unwrap_err();
            assert_eq!((trap.kind(), found), (TrapKind::OutOfBounds, first));
            shift.call(&mut found, to, from, len, len).unwrap();
            expected.copy_within(from..from + len, to);
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn a_copy_of_each_constant_size_touches_only_its_bytes() {
    let module = Module::new();
    let funcs = (0..70).map(|len: usize| {
        let func = module.declare::<&mut [u8], ()>("shift");
        let sealed = module.define(func, |b, bytes, ret| {
            b.copy_slice(b.subslice(bytes, 2, len + 2), b.subslice(bytes, 1, len + 1));
            b.jump(ret, ());
        });
        sealed.map(|_| func).unwrap()
    });
    let funcs: Vec<_> = funcs.collect();
    for code in engines(&module) {
        for (len, &func) in funcs.iter().enumerate() {
            let [mut found, mut expected]: [[u8; 80]; 2] = [std::array::from_fn(|at| at as u8); 2];
            code.get(func).unwrap().call(&mut found).unwrap();
            expected.copy_within(1..len + 1, 2);
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn chunks_leave_out_the_rest() {
    let module = Module::new();
    let sizes = [1, 2, 3, 7, 8, u32::MAX as usize];
    let funcs = sizes.map(|size| {
        let func = module.declare::<&[[u8; 0]], (usize, usize)>("count");
        let sealed = module.define(func, |b, all, ret| {
            let chunks = b.as_chunks_dyn(all, size);
            let lengths = (b.len(chunks), b.len(b.as_flattened(chunks)));
            b.jump(ret, lengths);
        });
        sealed.map(|_| func).unwrap()
    });
    for code in engines(&module) {
        for (size, func) in sizes.into_iter().zip(funcs) {
            for len in (0..20).chain([usize::MAX - 1, usize::MAX]) {
                let found = code.get(func).unwrap().call(&[[]; usize::MAX][..len]).unwrap();
                assert_eq!(found, (len / size, len - len % size));
            }
        }
    }
    let func = module.declare::<&[u8], ()>("none");
    let sealed = module.define(func, |b, bytes, ret| {
        _ = b.as_chunks_dyn(bytes, 0);
        b.jump(ret, ());
    });
    assert_eq!(sealed.unwrap_err().kind(), ErrorKind::BadLayout);
}

#[test]
fn flattening_too_many_elements_of_no_size_traps() {
    let module = Module::new();
    let func = module.declare::<&[[[u8; 0]; 3]], usize>("count");
    let sealed = module.define(func, |b, all, ret| {
        let len = b.len(b.as_flattened(all));
        b.jump(ret, len);
    });
    sealed.unwrap();
    for code in engines(&module) {
        let (count, all) = (code.get(func).unwrap(), &[[[]; 3]; usize::MAX]);
        assert_eq!(count.call(&all[..usize::MAX / 3]).unwrap(), usize::MAX);
        assert_eq!(count.call(&all[..=usize::MAX / 3]).unwrap_err().kind(), TrapKind::Overflow);
    }
}

#[test]
fn an_empty_slice_is_aligned_for_rust() {
    #[derive(Element)]
    #[repr(C, align(256))]
    struct Named(#[idom(opaque)] String);
    let module = Module::new();
    let address = module.import("address", |all: &mut [Named]| all.as_ptr().addr() + all.len());
    let func = module.declare::<(), usize>("main");
    let sealed = module.define(func, |b, (), _| {
        let nothing = b.empty_slice::<Named>();
        b.tail_call(address, nothing);
    });
    sealed.unwrap();
    for code in engines(&module) {
        let address = code.get(func).unwrap().call().unwrap();
        assert!(address != 0 && address.is_multiple_of(256));
    }
}

#[test]
fn a_tail_call_takes_no_view_of_the_frame() {
    for view in [
        "%one: ref mut [i8; 2] = element %all, %zero\n%view: slice mut [i8; 2] = from_ref %one",
        "%flat: slice mut i8 = as_flattened %all\n%view: slice mut [i8; 2] = as_chunks %flat",
    ] {
        let text = format!(
            "fn @f(%given: slice mut [i8; 2], %zero: i64) {{
                %all: slice mut [i8; 2] = array 1
                {view}
                tail_call @f(%view, %zero)
            }}"
        );
        assert!(parse(&text).unwrap_err().to_string().contains("frame"));
        parse(&text.replace("array 1", "empty_slice")).unwrap();
    }
}
