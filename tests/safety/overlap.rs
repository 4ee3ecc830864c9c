//! No import is ever given a `&mut` that overlaps another reference.

use crate::support::{engines, find, parse};
use idom::{Arg, Element, Module, Simd, Table, Trap, TrapKind, define, jit};

fn kind<T>(outcome: Result<T, Trap>) -> Result<T, TrapKind> {
    outcome.map_err(|trap| trap.kind())
}

#[test]
fn every_route_to_the_import_traps() {
    let module = parse(
        "import @copy(ref mut i64, ref i64)
        import @table(i64, ref mut i64, ref i64)
        replaceable @front(ref mut i64, ref i64) = @copy
        fn @caller(%xs: slice mut i64, %from: i64, %route: i64) {
            %zero: i64 = const 0
            %a: ref mut i64 = element %xs, %zero
            %other: ref mut i64 = element %xs, %from
            %b: ref i64 = as_shared %other
            switch %route, direct, [1] => replaced, [2] => indexed
        direct:
            call @copy(%a, %b)
            return
        replaced:
            call @front(%a, %b)
            return
        indexed:
            call @table(%zero, %a, %b)
            return
        }",
    )
    .unwrap();
    let table = Table::<(&mut i64, &i64), ()>::new(1).unwrap();
    module.bind(module.find("copy").unwrap(), |a: &mut i64, b: &i64| *a = *b).unwrap();
    module.bind_table(module.find("table").unwrap(), &table).unwrap();
    for code in engines(&module) {
        for other in engines(&module) {
            let copy = other.get(find(&module, "copy")).unwrap();
            table.set(0, &copy).unwrap();
            code.replace(find(&module, "front"), &copy).unwrap();
            let caller = code.get(module.find("caller").unwrap()).unwrap();
            for route in 0..3_i64 {
                let mut xs = [1_i64, 2];
                let mut call =
                    |from: i64| kind(caller.call([Arg::from(&mut xs), from.into(), route.into()]));
                assert_eq!((call(0), call(1)), (Err(TrapKind::Overlap), Ok(vec![])));
                assert_eq!(xs, [2, 2]);
            }
        }
    }
    table.clear();
}

#[test]
fn slices_overlap_exactly_when_they_share_an_element() {
    let module = Module::new();
    let lens = module
        .import("lens", |_: u128, a: &[u16], _: Simd<u8, 32>, b: &mut [u16], c: &[u16]| {
            a.len() + b.len() + c.len()
        });
    let parts = define!(module, {
        fn parts(xs: &mut [u16], a: usize, b: usize, c: usize, d: usize) -> usize {
            lens(0, &xs[a..b], Simd::splat(0), &mut xs[c..d], &xs[a..b])
        }
    })
    .unwrap();
    let ranges = || (0..4).flat_map(|start| (start..4).map(move |end| start..end));
    for parts in engines(&module).map(|code| code.get(parts).unwrap()) {
        for (a, b) in ranges().flat_map(|a| ranges().map(move |b| (a.clone(), b))) {
            let is_shared = a.clone().any(|at| b.contains(&at));
            let expected =
                if is_shared { Err(TrapKind::Overlap) } else { Ok(2 * a.len() + b.len()) };
            assert_eq!(kind(parts.call(&mut [0; 3], a.start, a.end, b.start, b.end)), expected);
        }
    }
}

#[test]
fn a_struct_overlaps_its_fields_but_they_do_not_overlap_each_other() {
    #[derive(Default, Element)]
    #[repr(C)]
    struct Pair {
        first: u8,
        last: u8,
    }
    let (whole, fields) =
        (|_: &Pair, last: &mut u8| *last = 1, |a: &mut u8, b: &mut u8| (*a, *b) = (2, 3));
    let line = line!() + 3;
    let f = jit!(|pair: &mut Pair| {
        fields(&mut pair.first, &mut pair.last);
        whole(pair, &mut pair.last)
    });
    let mut pair = Pair::default();
    let trap = f.unwrap().call(&mut pair).unwrap_err();
    assert_eq!((trap.kind(), trap.location().unwrap().line()), (TrapKind::Overlap, line));
    assert_eq!((pair.first, pair.last), (2, 3));
}

#[test]
fn an_opaque_value_of_no_size_overlaps_any_other_that_is_opaque() {
    struct Permit;
    #[derive(Element)]
    #[repr(C)]
    struct Token {
        #[idom(opaque)]
        permit: Permit,
    }
    #[derive(Element)]
    #[repr(C)]
    struct Holder {
        count: u8,
        token: Token,
        nothing: [u8; 0],
    }
    let holder = &mut Holder { count: 0, token: Token { permit: Permit }, nothing: [] };
    let (twice, inside) = (|_: &mut Token, _: &Token| {}, |_: &mut Token, _: &Holder| {});
    let (plain, empty) = (|_: &mut Token, _: &mut u8| {}, |_: &mut [u8; 0], _: &mut [u8; 0]| {});
    let f = jit!(|it: &mut Holder, which: u8| {
        match which {
            0 => twice(&mut it.token, &it.token),
            1 => inside(&mut it.token, it),
            2 => plain(&mut it.token, &mut it.count),
            _ => empty(&mut it.nothing, &mut it.nothing),
        }
    })
    .unwrap();
    let outcomes = [0, 1, 2, 3].map(|which| kind(f.call(holder, which)));
    assert_eq!(outcomes, [Err(TrapKind::Overlap), Err(TrapKind::Overlap), Ok(()), Ok(())]);
}
