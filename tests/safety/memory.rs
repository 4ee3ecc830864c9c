//! Slices, references, alignment and `bool`s, from the builder and from text.

use crate::support::{engines, find, parse};
use idom::{Element, Module, Op, TrapKind, Ty};

#[test]
fn an_array_whose_length_the_ir_cannot_hold_is_refused() {
    let error = <[[u8; 0]; 1 << 32]>::layout().unwrap_err();
    assert_eq!(error.to_string(), "an array may have at most 4,294,967,295 elements");
}

#[test]
fn slices_of_empty_elements_keep_their_huge_lengths() {
    let module = Module::new();
    let len = module.import("len", |part: &[[u64; 0]]| part.len());
    let cut = module.declare::<(&[[u64; 0]], usize, usize), usize>("cut");
    module
        .define(cut, |b, (all, from, to), ret| {
            let len = b.call(len, b.subslice(all, from, to));
            b.jump(ret, len)
        })
        .unwrap();
    let all = [[0u64; 0]; usize::MAX];
    for cut in engines(&module).map(|code| code.get(cut).unwrap()) {
        assert_eq!(cut.call(&all, 1, usize::MAX).unwrap(), usize::MAX - 1);
        assert_eq!(cut.call(&all, usize::MAX, 0).unwrap_err().kind(), TrapKind::OutOfBounds);
    }
}

#[test]
fn a_check_of_a_wrapped_index_does_not_cover_the_index() {
    let module = Module::new();
    let f = idom::define!(module, {
        fn f(s: &[u64], i: usize) -> u64 {
            s[i + 2] + s[i + 1] + s[i]
        }
    })
    .unwrap();
    for f in engines(&module).map(|code| code.get(f).unwrap()) {
        for index in [2, 1 << 61, usize::MAX - 1, usize::MAX] {
            assert_eq!(f.call(&[1; 4], index).unwrap_err().kind(), TrapKind::OutOfBounds);
        }
    }
}

#[test]
fn a_read_in_a_loop_stays_behind_its_check() {
    let module = Module::new();
    let f = idom::define!(module, {
        fn f(s: &[u64], i: usize, n: u64) -> u64 {
            let mut sum = 0u64;
            for _ in 0..n {
                if i < s.len() {
                    sum += s[i];
                }
            }
            sum
        }
    })
    .unwrap();
    for f in engines(&module).map(|code| code.get(f).unwrap()) {
        assert_eq!(f.call(&[], 1 << 50, 3).unwrap(), 0);
    }
}

#[test]
fn a_write_shows_through_an_overlapping_reference() {
    let module = Module::new();
    let (_, f) = idom::define!(module, {
        fn count(to: &mut u64, from: &u64) -> u64 {
            for _ in 0..5 {
                *to = *from + 1;
            }
            *from
        }
        fn f(s: &mut [u64]) -> u64 {
            count(&mut s[0], &s[0])
        }
    })
    .unwrap();
    for f in engines(&module).map(|code| code.get(f).unwrap()) {
        assert_eq!(f.call(&mut [0]).unwrap(), 5);
    }
}

#[test]
fn an_import_gets_over_aligned_structs_aligned_and_zeroed() {
    #[derive(Element)]
    #[repr(C, align(4096))]
    struct Page {
        is_used: bool,
    }
    let module = Module::new();
    let check =
        module.import("check", |page: &Page| (&raw const *page).is_aligned() && !page.is_used);
    let data = module.data("page", &[Page { is_used: false }]).unwrap();
    let f = module.declare::<(), bool>("f");
    module
        .define(f, |b, (), ret| {
            b.set_index(b.array::<u8>(3), 2, 0xff);
            let slot = b.call(check, b.as_shared(b.slot::<Page>()));
            let both = b.and(slot, b.call(check, b.element(b.data(data), 0)));
            b.jump(ret, both)
        })
        .unwrap();
    for code in engines(&module) {
        assert!(code.get(f).unwrap().call().unwrap());
    }
}

#[test]
fn an_empty_array_in_a_leaf_function_is_aligned() {
    let text = "fn @f() -> ptr {\n%a: slice mut align(16) {i8} = array 0\n%p: ptr = as_ptr %a\nreturn %p\n}";
    let module = parse(text).unwrap();
    let f = find::<(), *const u8>(&module, "f");
    assert_eq!(
        engines(&module).map(|code| code.get(f).unwrap().call().unwrap().addr() % 16),
        [0, 0]
    );
}

#[test]
fn text_cannot_break_the_rules_of_references() {
    for (text, words) in [
        ("data @d: [bool; 1] = [2]", "expected `true` or `false`"),
        ("data @d: [bool; 1] = \"x\"", "found a string"),
        ("data @d: [bool; 8]\naddress @d + 0 = @d", "has no `ptr` at byte 0"),
        (
            "data mut @d: [i8; 1]\nfn @f() {\n%s: slice i8 = data @d\nreturn\n}",
            "only by its address",
        ),
        (
            "data @d: [i8; 1]\nfn @f() {\n%s: slice mut i8 = data @d\nreturn\n}",
            "cannot give `slice mut i8`",
        ),
        (
            "data @d: [i8; 1]\nfn @f() {\n%s: slice bool = data @d\nreturn\n}",
            "cannot give `slice bool`",
        ),
        ("fn @f(%r: ref i8, %v: i8) {\nwrite %r, %v\nreturn\n}", "needs a mutable reference"),
        ("fn @f(%r: ref mut bool, %v: i8) {\nwrite %r, %v\nreturn\n}", "needs `bool`"),
        ("fn @f(%r: ref i8) {\n%v: i64 = read %r\nreturn\n}", "gives `i8` here"),
        (
            "fn @f(%r: ref i8) {\n%v: i8 = read %r, always_valid\nreturn\n}",
            "expected the end of the line",
        ),
        ("fn @f(%s: slice i8) {\n%v: i8 = read %s\nreturn\n}", "needs a reference to a scalar"),
        ("fn @f(%r: ref {i8}) {\n%v: ref i8 = field %r, 1\nreturn\n}", "a struct with that field"),
        ("fn @f(%r: ref i8) -> ref i8 {\nreturn %r\n}", "cannot be returned"),
        ("fn @f(%p: ptr) {\n%r: ref i8 = bitcast %p\nreturn\n}", "cannot turn `ptr`"),
        ("fn @f(%p: ptr) {\n%r: ref i8 = load %p\nreturn\n}", "cannot give `ref i8`"),
        ("fn @f(%v: i8) {\n%b: bool = narrow %v\nreturn\n}", "cannot turn `i8`"),
        (
            "fn @f(%c: bool, %a: ref mut i8, %b: ref i8) {\n%r: ref mut i8 = select %c, %a, %b\nreturn\n}",
            "needs `ref mut i8`",
        ),
        ("fn @f() {\n%n: never = const\njump b(%n)\nb(%r: ref i8):\nreturn\n}", "has no value"),
        ("fn @f() {\nvar $r: ref i8\n%r: ref i8 = get $r\nreturn\n}", "may not have been set"),
        ("fn @f() {\n%a: slice mut i64 = array 536870912\nreturn\n}", "at most 1 GiB"),
    ] {
        let error = parse(text).expect_err(text);
        assert!(error.message().contains(words), "{error}");
    }
}

/// Random indices, tests and subslices, all made at the same lines so that their checks merge.
#[test]
fn random_indexing_agrees_with_the_interpreter_and_stays_in_bounds() {
    use Op::*;
    const EDGES: [i64; 14] =
        [0, 1, 1, 2, 3, 7, 8, 255, -1, -2, 1 << 31, (1 << 32) - 1, 1 << 59, i64::MIN];
    for seed in 0..300 {
        let (module, mut dice) = (Module::new(), fastrand::Rng::with_seed(seed));
        let f = module.declare::<(&mut [u64], i64, u8), u64>("f");
        module
            .define(f, |mut b, (all, x, y), ret| {
                let mut numbers =
                    vec![x.into_dyn(), b.convert(ZeroExtend, y, Ty::I64), b.len(all).into_dyn()];
                let (mut slices, mut sum) = (vec![all], b.index(all, 0));
                for _ in 0..dice.usize(2..14) {
                    let (a, slice) =
                        (numbers[dice.usize(..numbers.len())], slices[dice.usize(..slices.len())]);
                    let other = [
                        numbers[dice.usize(..numbers.len())],
                        b.int(Ty::I64, EDGES[dice.usize(..14)]),
                    ][dice.usize(..2)];
                    let near = b.apply(Add, [a, b.int(Ty::I64, dice.i64(0..4))]);
                    let index = near.typed::<usize>().unwrap();
                    match dice.u8(..10) {
                        0 | 1 => numbers.push(b.apply(
                            dice.choice([Add, Sub, Mul, And, Shl, UShr, SShr, UMin, URem]).unwrap(),
                            [a, other],
                        )),
                        2 => {
                            let narrow =
                                b.convert(Narrow, a, dice.choice([Ty::I8, Ty::I32]).unwrap());
                            let narrow =
                                b.apply(Add, [narrow, b.int(narrow.ty(), dice.i64(-2..3))]);
                            numbers.push(b.convert(
                                dice.choice([ZeroExtend, SignExtend]).unwrap(),
                                narrow,
                                Ty::I64,
                            ));
                        }
                        3 => {
                            let test = b.apply(
                                dice.choice([ULt, ULe, UGt, UGe, SLt, SLe, SGt, SGe]).unwrap(),
                                [near, other],
                            );
                            b.jump_if(test.typed::<bool>().unwrap(), ret, sum);
                        }
                        4 => {
                            slices.push(b.subslice(slice, other.typed::<usize>().unwrap(), index));
                            numbers.push(b.len(slices[slices.len() - 1]).into_dyn());
                        }
                        5 => b.set_index(slice, index, sum),
                        _ => sum = b.add(sum, b.index(slice, index)),
                    }
                }
                b.jump(ret, sum)
            })
            .unwrap();
        let functions = engines(&module).map(|code| code.get(f).unwrap());
        for _ in 0..40 {
            let (len, x, y) = (
                dice.usize(1..12),
                EDGES[dice.usize(..14)],
                dice.choice([0, 1, 2, 5, 254, 255]).unwrap(),
            );
            let [expected, found] = functions.each_ref().map(|f| {
                let mut memory: [u64; 32] = std::array::from_fn(|at| 1 << at);
                (f.call(&mut memory[8..8 + len], x, y).map_err(|trap| trap.to_string()), memory)
            });
            assert_eq!(expected, found, "seed {seed}: {len}, {x}, {y}\n{module}");
        }
    }
}
