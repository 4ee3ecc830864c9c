//! Slices, arrays, structs and raw pointers.

use crate::Outcome;
use crate::agree::{Random, Trial};
use idom::{Element, ErrorKind, Module, define, jit};

#[derive(Clone, Copy, Debug, Element)]
#[repr(C)]
struct Point {
    tag: u8,
    x: i64,
    y: f32,
}

#[derive(Debug, Element)]
#[repr(C, align(32))]
struct Shape<T> {
    closed: bool,
    corners: [Point; 3],
    r#type: T,
}

impl Random for Point {
    fn random(trial: &Trial) -> Point {
        Point { tag: Random::random(trial), x: Random::random(trial), y: Random::random(trial) }
    }
}

impl<T: Random> Random for Shape<T> {
    fn random(trial: &Trial) -> Self {
        Shape {
            closed: bool::random(trial),
            corners: Random::random(trial),
            r#type: T::random(trial),
        }
    }
}

const SQUARES: [u16; 6] = [0, 1, 4, 9, 16, 25];

agree! {
    indexing_is_checked: |xs: &[i32], i: usize| -> i32 { xs[i] }
    writes_before_a_trap_stay: |xs: &mut [u8], i: usize, j: usize| -> () { xs[i] = 7; xs[j] += xs[i]; }
    right_side_runs_before_the_index: |xs: &mut [usize], mut i: usize| -> usize { xs[i] = { i /= 2; 9 }; i }
    subslices: |xs: &[i16], a: usize, b: usize, which: u8| -> (usize, i16) {
        let part = match which % 6 { 0 => &xs[a..b], 1 => &xs[a..], 2 => &xs[..b], 3 => &xs[a..=b], 4 => &xs[..=b], _ => &xs[..] };
        (part.len(), if part.is_empty() { 0 } else { part[0] })
    }
    slice_in_a_variable: |xs: &[u32]| -> u32 {
        let (mut rest, mut hash) = (xs, 0);
        while rest.len() >= 2 { hash = hash * 31 + (rest[0] ^ rest[1]); rest = &rest[2..]; }
        hash
    }
    for_over_slices: |xs: &[i64]| -> i64 {
        let mut hash = 0;
        for x in xs { hash = hash * 31 + x; }
        for &x in xs.iter().rev() { hash = hash * 33 + x; }
        for x in xs.iter().copied() { if x < 0 { continue; } hash ^= x; }
        for x in &xs[xs.len() / 2..] { if *x == 3 { break; } hash += x.abs(); }
        hash
    }
    references_compare_and_match: |xs: &[u8], ys: &[u8]| -> u32 {
        let mut score = 0;
        for (x, y) in xs.iter().zip(ys) { score += match x { 0 => 1, _ if x < y => 10, _ => 100 }; }
        score
    }
    for_over_mutable_slices: |xs: &mut [u16]| -> () {
        for (i, x) in xs.iter_mut().enumerate().rev() { *x += i as u16; }
        for x in xs { *x *= 3; }
    }
    zipped_slices: |xs: &[f64], ys: &mut [f64]| -> f64 {
        let mut dot = 0.0;
        for (x, y) in xs.iter().zip(ys.iter()) { dot += x * y; }
        for (y, &x) in ys.iter_mut().zip(xs).rev() { *y = x - dot; }
        dot
    }
    insertion_sort: |xs: &mut [i8]| -> () {
        for i in 1..xs.len() {
            let mut j = i;
            while j > 0 && xs[j - 1] > xs[j] { xs.swap(j - 1, j); j -= 1; }
        }
    }
    filling: |xs: &mut [bool], from: usize, value: bool| -> () { xs[from..].fill(value) }
    references_to_elements: |xs: &mut [i32], out: &mut i32| -> i32 {
        let first = &mut xs[0];
        *first += *out;
        let last: &i32 = &mut xs[xs.len() - 1];
        *out = *last;
        xs[0]
    }
    local_arrays: |xs: &[u8], i: usize| -> u32 {
        let mut counts = [0; 8];
        for x in xs { counts[(x % 8) as usize] += 1; }
        let weights: [u32; 3] = [1, counts[0] + 2, 100];
        let mut sum = counts[i];
        for weight in &weights { sum += weight * counts.len() as u32; }
        for extra in [sum, 5] { sum += extra; }
        sum
    }
    arrays_start_afresh_in_a_loop: |n: u8| -> (u8, f32) {
        let (mut sum, mut real) = (0, 0.0);
        for i in 0..n % 5 {
            let (zero, at) = (0, i as usize % 2);
            let mut zeros = [0u8; 2];
            let mut halves = [0.5; 2];
            zeros[at] += i + zero;
            halves[at] *= 3.0;
            sum += zeros[0] + zeros[1];
            real += halves[0] + halves[1];
        }
        (sum, real)
    }
    nested_arrays: |i: usize, j: usize| -> i32 {
        let mut grid = [[0; 7]; 9];
        grid[i][j] = 5;
        grid[2][3] += 1;
        let mut hash = 0;
        for row in &grid { for cell in row { hash = hash * 3 + cell; } }
        hash
    }
    constant_tables: |i: usize| -> (u16, u8, i8) { (SQUARES[i], b"abcdefgh"[i], [3, 2, 1, 0, -1][i]) }
    reference_to_an_array: |xs: &mut [u32; 4], i: usize| -> usize { xs[i] = xs[0] + xs[3]; xs.len() }
    fields: |p: &mut Point, q: &Point| -> f32 { p.x += q.x * q.tag as i64; (*p).tag = 9; p.y + q.y }
    slice_of_structs: |points: &mut [Point], i: usize| -> i64 {
        let mut sum = points[i].x;
        for point in points.iter_mut() { point.tag ^= 1; sum += point.x; }
        sum
    }
    nested_structs: |shape: &mut Shape<i16>, i: usize| -> bool {
        let corner = &mut shape.corners[i % 4];
        corner.x = 1;
        shape.r#type += shape.corners[2].tag as i16;
        shape.closed
    }
    raw_pointers: |xs: &mut [i32]| -> (i32, bool) {
        assert!(xs.len() >= 3);
        let start = xs.as_mut_ptr();
        // SAFETY: the slice has three elements.
        unsafe {
            let last = start.add(2);
            *last += *start;
            last.sub(1).write(last.offset(-2).read() + 1);
            (*(last as *const u8) as i32 + (last as usize - start as usize) as i32, start.is_null() || last < start)
        }
    }
    fields_behind_raw_pointers: |shape: *mut Shape<u64>, i: usize| -> i64 {
        // SAFETY: the pointer is to a live `Shape`.
        unsafe {
            (*shape).r#type += 1;
            let x = &raw mut (*shape).corners[i].x;
            *x -= 5;
            let tag = &raw const (*shape).corners[0].tag;
            *x + *tag as i64
        }
    }
}

#[test]
fn derived_layouts_are_rusts() -> Outcome {
    let layout = Shape::<u16>::layout()?;
    assert_eq!((layout.size() as usize, layout.align()), (size_of::<Shape<u16>>(), 32));
    let offset = layout.field(Shape::<u16>::FIELDS.r#type.index()).map(|field| field.0 as usize);
    assert_eq!(offset, Some(std::mem::offset_of!(Shape<u16>, r#type)));
    Ok(())
}

#[test]
fn the_builder_takes_derived_fields() -> Outcome {
    let module = Module::new();
    let x_of = module.declare::<&Point, i64>("x_of");
    module.define(x_of, |b, point, ret| {
        let x = b.read(b.field(point, Point::FIELDS.x));
        b.jump(ret, x);
    })?;
    assert_eq!(idom::compile(&module)?.get(x_of)?.call(&Point { tag: 1, x: 2, y: 3.0 })?, 2);
    Ok(())
}

#[test]
fn a_linked_list_is_walked_by_pointer() -> Outcome {
    #[derive(Element)]
    #[repr(C)]
    struct Node {
        value: i32,
        next: *const Node,
    }
    let sum = jit!(|mut node: *const Node| {
        let mut sum = 0;
        while node != 0 as *const Node {
            // SAFETY: the test passes a whole list.
            (sum, node) = unsafe { (sum + (*node).value, (*node).next) };
        }
        sum
    })?;
    let last = Node { value: 4, next: std::ptr::null() };
    assert_eq!(sum.call(&Node { value: 3, next: &last })?, 7);
    Ok(())
}

#[test]
fn unsafe_in_define_leaves_the_look_up_unsafe() -> Outcome {
    let module = Module::new();
    let peek = define!(module, {
        unsafe fn peek(at: *const u8) -> u8 {
            *at
        }
    })?;
    let refusal = idom::compile(&module)?.get(peek).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::NeedsUnsafe);
    Ok(())
}

#[test]
fn a_mutable_pointer_is_returned_as_a_constant_one() -> Outcome {
    let pick = jit!(|first: *mut u8, second: *const u8, which: u8| -> *const u8 {
        fn both(at: *mut u8) -> (*const u8, *mut u8) {
            (at, at.wrapping_offset(1))
        }
        if which == 0 {
            return first;
        }
        match which {
            1 => second,
            2 => both(first).1,
            3 => second.wrapping_offset(1) as _,
            _ => both(first).0,
        }
    })?;
    let (first, second) = (std::ptr::without_provenance_mut(10), std::ptr::without_provenance(20));
    for (which, expected) in (0..).zip([10, 20, 11, 21, 10]) {
        assert_eq!(pick.call(first, second, which)?.addr(), expected);
    }
    Ok(())
}

#[test]
fn a_returned_cast_is_coerced_or_inferred() -> Outcome {
    let at = std::ptr::without_provenance_mut::<u8>(8);
    assert_eq!(jit!(|p: *mut u8| -> *const u16 { p as *mut u16 })?.call(at)?.addr(), 8);
    assert_eq!(jit!(|p: *mut u8| -> *const u16 { p as *const _ })?.call(at)?.addr(), 8);
    assert_eq!(jit!(|p: *mut u8| -> *const u16 { p as _ })?.call(at)?.addr(), 8);
    Ok(())
}
