//! Enums and other views of a slice do not stand in the way of a fast loop.

use crate::{assert_gets, engines, remarks_on};
use idom::types::{Params, Results};
use idom::{Compiled, Element, Module, RemarkKind, TrapKind};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(u8)]
enum Cell {
    Empty,
    Flag(bool),
    Byte(u8),
    Letter(char),
}

const CELL: &str = "enum i8 {0, 1 {bool}, 2 {i8}, 3 {char}}";

/// A function of `params` that runs `body` for each `%i` below `%n`, and gives the sum of each `%x`.
fn counted(params: &str, before: &str, body: &str) -> Module {
    let text = format!(
        "idom 1
        fn @f({params}, %n: i64) -> i32 {{
            %zero: i64 = const 0
            %one: i64 = const 1
            %none: i32 = const 0
            {before}
            jump head(%zero, %none)
        head(%i: i64, %sum: i32):
            %more: bool = ult %i, %n
            branch %more, body, done
        body:
            {body}
            %total: i32 = add %sum, %x
            %next: i64 = add %i, %one
            jump head(%next, %total)
        done:
            return %sum
        }}"
    );
    Module::parse(&text.replace("CELL", CELL), "loop.idom").unwrap()
}

fn kinds(module: &Module) -> Vec<RemarkKind> {
    remarks_on(module).iter().map(|remark| remark.kind()).collect()
}

fn on_each_engine<P: Params, R: Results>(module: &Module) -> Vec<Compiled<P, R>> {
    engines(module, module.typed(module.find("f").unwrap()).unwrap())
}

#[test]
fn reading_tags_and_payloads_leaves_a_loop_without_checks() {
    // Every variant fills the enum, since the transformed loop loads a field whichever it holds.
    #[derive(Element)]
    #[repr(u8)]
    #[allow(dead_code)]
    enum Small {
        Flag(bool),
        Byte(u8),
    }
    let body = "%cell: ref SMALL = element %cells, %i
        %only: slice SMALL = from_ref %cell
        %same: ref SMALL = element %only, %zero
        %tag: i8 = read_tag %same
        %flag: bool = read_payload %cell, 0, 0
        %nothing: slice mut i8 = empty_slice
        %len: i64 = len %nothing
        %a: i32 = zero_extend %tag
        %b: i32 = zero_extend %flag
        %c: i32 = narrow %len
        %ab: i32 = add %a, %b
        %x: i32 = add %ab, %c";
    let small = Small::layout().unwrap().to_string();
    let module = counted(&format!("%cells: slice {small}"), "", &body.replace("SMALL", &small));
    assert_gets(&module, RemarkKind::Vectorised);
    let cells =
        (0..50).map(|at| if at % 3 == 0 { Small::Byte(at) } else { Small::Flag(at % 3 == 1) });
    let cells: Vec<_> = cells.collect();
    for f in on_each_engine::<(&[Small], usize), u32>(&module) {
        for n in 0..=50 {
            assert_eq!(
                f.call(&cells, n).unwrap() as usize,
                (0..n).filter(|at| at % 3 != 2).count()
            );
        }
        assert_eq!(f.call(&cells, 51).unwrap_err().kind(), TrapKind::OutOfBounds);
    }
}

#[test]
fn writing_variants_leaves_a_loop_with_only_the_check_of_each_value() {
    let body = "%from: ref i32 = element %codes, %i
        %x: i32 = read %from
        %cell: ref mut CELL = element %cells, %i
        write_variant %cell, 3(%x)";
    let module = counted("%cells: slice mut CELL, %codes: slice i32", "", body);
    assert_gets(&module, RemarkKind::Vectorised);
    for f in on_each_engine::<(&mut [Cell], &[u32], usize), u32>(&module) {
        for bad in 0..40 {
            let old = |at: usize| [Cell::Empty, Cell::Flag(true), Cell::Byte(9)][at % 3];
            let (mut cells, mut codes): ([Cell; 40], _) = (std::array::from_fn(old), [97; 40]);
            codes[bad] = 0xdabc;
            assert_eq!(f.call(&mut cells, &codes, 40).unwrap_err().kind(), TrapKind::InvalidValue);
            assert_eq!(
                cells,
                std::array::from_fn(|at| if at < bad { Cell::Letter('a') } else { old(at) })
            );
        }
    }
}

#[test]
fn a_loop_that_writes_chars_is_vectorised_with_its_check() {
    let body = "%from: ref i32 = element %codes, %i
        %x: i32 = read %from
        %to: ref mut char = element %letters, %i
        write %to, %x";
    let module = counted("%letters: slice mut char, %codes: slice i32", "", body);
    assert_gets(&module, RemarkKind::Vectorised);
    for f in on_each_engine::<(&mut [char], &[u32], usize), u32>(&module) {
        for bad in 0..70 {
            let (mut letters, mut codes) = (['-'; 70], [97; 70]);
            codes[bad] = [0xd800, 0xdfff, 0x11_0000, 1 << 31][bad % 4];
            assert_eq!(
                f.call(&mut letters, &codes, 70).unwrap_err().kind(),
                TrapKind::InvalidValue
            );
            assert_eq!(letters, std::array::from_fn(|at| if at < bad { 'a' } else { '-' }));
        }
    }
}

#[test]
fn a_loop_over_chunks_is_treated_as_one_over_arrays() {
    let body = "%chunk: ref [i32; 3] = element %chunks, %i
        %three: slice i32 = as_slice %chunk
        %place: ref i32 = element %three, %one
        %x: i32 = read %place";
    let split = "%chunks: slice [i32; 3] = as_chunks %ints";
    let arrays = counted("%chunks: slice [i32; 3]", "", body);
    assert_gets(&arrays, RemarkKind::Vectorised);
    let ints: Vec<u32> = (0..62).collect();
    for (before, inside) in [(split, ""), ("", split)] {
        let module = counted("%ints: slice i32", before, &format!("{inside}\n{body}"));
        assert_eq!(kinds(&module), kinds(&arrays));
        for f in on_each_engine::<(&[u32], usize), u32>(&module) {
            assert_eq!(f.call(&ints, 20).unwrap(), ints.chunks_exact(3).map(|it| it[1]).sum());
            assert_eq!(f.call(&ints, 21).unwrap_err().kind(), TrapKind::OutOfBounds);
        }
    }
}

#[test]
fn fields_of_different_variants_are_known_to_share_their_bytes() {
    let writes = ["0()", "1(%low)", "2(%byte)", "3(%code)"];
    let reads = ["%y: bool = read_payload %other, 1, 0", "%y: i8 = read_payload %other, 2, 0"];
    // Each trip writes one element and reads another, which may be the same in every iteration.
    let places = [("%zero", "%zero"), ("%i", "%i"), ("%after", "%i"), ("%i", "%zero")];
    let mut codes: Vec<u32> = (0..40).map(|at| at * 37 % 256).collect();
    codes[35] = 0xd800;
    let mut random = fastrand::Rng::with_seed(18);
    for _ in 0..120 {
        let [first, second] = [(); 2].map(|()| random.choice(writes).unwrap());
        let (read, (written, seen)) =
            (random.choice(reads).unwrap(), random.choice(places).unwrap());
        let (before, after) = if random.bool() { (read, "") } else { ("", read) };
        let exit = random.choice(["branch %low, again, join", "jump again", "jump join"]).unwrap();
        let body = format!(
            "%from: ref i32 = element %codes, %i
            %code: i32 = read %from
            %byte: i8 = narrow %code
            %limit: i32 = const 100
            %low: bool = ult %code, %limit
            %after: i64 = add %i, %one
            %cell: ref mut CELL = element %cells, {written}
            %other: ref mut CELL = element %cells, {seen}
            {before}
            write_variant %cell, {first}
            {exit}
        again:
            write_variant %cell, {second}
            jump join
        join:
            {after}
            %x: i32 = zero_extend %y"
        );
        let module = counted("%cells: slice mut CELL, %codes: slice i32", "", &body);
        let outcomes = on_each_engine::<(&mut [Cell], &[u32], usize), u32>(&module).into_iter();
        let outcomes = outcomes.map(|f| {
            [1, 17, 35, 41].map(|n| {
                let mut cells = [Cell::Byte(7); 40];
                (f.call(&mut cells, &codes, n).map_err(|trap| trap.kind()), cells)
            })
        });
        let outcomes: Vec<_> = outcomes.collect();
        assert!(outcomes.iter().all(|it| *it == outcomes[0]), "{body}\n{outcomes:?}");
    }
}
