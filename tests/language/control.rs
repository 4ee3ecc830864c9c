//! Branches, loops, jumps and traps.

const ADD: u8 = 1;
const MUL: u8 = 2;
const ALSO_ADD: u8 = 1;

agree! {
    if_as_a_value: |x: i32, y: i32| -> i32 { 1 + if x < y { y - x } else { x - y } }
    else_if_chain: |x: i8| -> u8 { if x < -5 { 1 } else if x < 0 { 2 } else if x == 0 { 3 } else { 4 } }
    if_without_else: |mut x: i32| -> i32 {
        if x < 0 { x = -x } else if x > 5 { x -= 5; }
        if x == 1 { x = 100; }
        x
    }
    if_gives_a_tuple: |x: i64, y: i64| -> (i64, i64) { if x < y { (x, y) } else { (y, x) } }
    short_circuits_guard_a_trap: |x: i32, y: i32| -> (bool, bool) { (y != 0 && x / y > 1, y == 0 || x % y == 0) }
    nested_conditions: |p: bool, q: bool, r: bool| -> u32 {
        let mut seen = 0;
        if !(p && { seen += 1; q }) && (r || { seen += 10; !q }) || { seen += 100; p } { seen += 1000; }
        seen
    }
    arms_that_diverge: |x: i32| -> i32 {
        let y = if x < 0 { return -1 } else if x == 3 { unreachable!() } else { x * 2 };
        if y > 10 { return y; } else { return 0; }
    }
    unit_function: |x: i32, out: &mut i32| -> () {
        if x < 0 { return; }
        *out = x;
    }
    shadowing: |x: i32| -> f64 {
        let x = x as i64 * 2;
        let y = { let x = x + 1; x * x };
        let x = (x + y) as f64;
        x
    }
    let_assigned_later: |x: i32| -> i64 {
        let sign;
        let size: i64;
        sign = 1;
        size = x as i64;
        let kind;
        if x < 0 { kind = -sign; } else if x == 0 { return 7; } else { kind = sign; }
        kind * size
    }
    let_assigned_in_a_condition_or_a_loop: |x: u8| -> u8 {
        let half;
        let found: u8;
        let mut n = x;
        loop {
            if n % 7 == 0 { found = n; break; }
            n += 1;
        }
        if x > 2 && { half = x / 2; half < 100 } { half + found } else { found }
    }
    assertions: |x: i32, y: i32| -> i32 {
        assert!(x != 3, "three");
        assert_ne!(x, y);
        assert_eq!(x < -60, false);
        if y == 5 { panic!("five") }
        if y == 6 { todo!() }
        x
    }

    dense_match: |x: u8| -> i32 { match x { 0 => 5, 1 | 2 => 6, 3..=5 => 7, 6..9 => 8, 255 => 9, _ => -1 } }
    sparse_match: |x: i64| -> i32 { match x { -1 => 1, 0 => 2, i64::MIN => 3, 9_223_372_036_854_775_807 => 4, _ => 5 } }
    match_with_guards: |x: i32, y: i32| -> i32 {
        match x { 0 if y > 0 => 1, 0 | 1 | 2 => 2, n if n == y || n < -30 => 3, 3 | 4 | 5 => 4, n @ 6..=9 => n, mut n => { n += 1; n } }
    }
    match_on_wide_ranges: |x: i32| -> u8 { match x { ..-10 => 0, -10..=-1 => 1, 0 => 2, 1..1000 => 3, 1000.. => 4 } }
    match_where_cases_overlap: |x: u8| -> u8 { match x { 2..=4 => 0, 0..=6 => 1, 5..=9 => 2, 8..=255 => 3 } }
    match_on_constants: |op: u8, x: i32| -> i32 {
        #[allow(unreachable_patterns)]
        match op { ADD => x + x, MUL => x * x, ALSO_ADD => 0, u8::MAX => -x, _ => x }
    }
    match_on_bytes: |x: u8| -> u8 { match x + b'0' { digit @ b'0'..=b'9' => digit - b'0', b':' | b';' => 50, _ => 99 } }
    match_on_tuples: |x: u8, p: bool| -> (u8, bool) {
        match (x % 3, p) { (0, true) | (1, false) => (0, p), (0, _) => (1, !p), (n, true) => (n, false), (_, false) => (9, true) }
    }
    match_on_floats: |x: f64| -> i32 { match x { 0.0 => 0, -2.5..=2.5 => 1, _ => 2 } }
    match_arms_that_diverge: |x: u8| -> u8 {
        let y = match x { 0 => return 1, 1 => unreachable!(), 2 | 3 => x, _ => 7 };
        match y > 2 { true => return y, false => return 0 }
    }
    a_guard_runs_for_each_alternative_that_matches: |x: u8, y: u8| -> (u32, bool) {
        let mut runs = 0;
        match x { 1 | 0..=5 if { runs += 1; false } => {} ADD | MUL | ALSO_ADD if { runs += 10; runs > 20 } => runs += 100, _ => {} }
        match (x % 4, y % 4) { (1 | 0..=2, 2 | _) | (_, 3) if { runs += 1000; y > 5 } => runs += 7, _ => {} }
        for _ in 0..2 { match y { n @ (3 | 3 | 3..) if { runs *= 3; if runs > 9000 { continue } n == 4 } => break, _ => runs += 1 } }
        let found = matches!(x, 2 | 2..4 if { runs += 1; runs % 2 == 0 });
        (runs, found)
    }
    matches_macro: |x: i32, y: i32| -> (bool, bool) { (matches!(x, 1..=4 | 9), matches!(x, n if n > y)) }

    loop_with_a_value: |x: u16| -> (u32, u64) {
        let (mut n, mut steps) = (x as u64 + 1, 0);
        loop {
            if n < 3 { break (steps, n); }
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
    }
    loop_that_only_returns: |mut x: u8| -> u8 { loop { x += 3; if x % 16 == 0 { return x; } } }
    while_loop: |mut x: u64, mut y: u64| -> u64 {
        while y != 0 && x != 1 { (x, y) = (y, x % y); }
        x
    }
    while_with_continue: |mut x: u8| -> u32 {
        let mut sum = 0;
        while x > 0 { x -= 1; if x % 3 == 0 { continue; } if x == 200 { break; } sum += x as u32; }
        sum
    }
    for_over_ranges: |low: i8, high: i8| -> i64 {
        let mut hash = 0;
        for i in low..high { hash = hash * 31 + i as i64; }
        for i in low..=high { hash = hash * 33 + i as i64; }
        hash
    }
    for_in_reverse: |low: u8, high: u8| -> u64 {
        let mut hash = 0;
        for i in (low..high).rev() { hash = hash * 31 + i as u64; }
        for i in (low..=high).rev() { if i % 2 == 0 { continue; } hash = hash * 33 + i as u64; }
        hash
    }
    for_with_a_step: |low: i8, high: i8, step: usize| -> i64 {
        let mut hash = 0;
        for i in (low..high).step_by(step) { hash = hash * 31 + i as i64; }
        for i in (low..=high).rev().step_by(step) { hash = hash * 33 + i as i64; }
        for i in (i8::MIN..=i8::MAX).step_by(200) { hash = hash * 35 + i as i64; }
        hash
    }
    for_without_an_end: |x: u8| -> u32 {
        for i in 1.. { if i * i > x as u32 { return i; } }
        unreachable!()
    }
    for_reads_its_bounds_once: |x: u8| -> u8 {
        let (mut end, mut trips) = (x, 0);
        for mut i in 0..end { end /= 2; i += end; trips += i; }
        trips
    }
    labelled_loops: |n: u8| -> u32 {
        let mut count = 0;
        'outer: for i in 0..n % 20 {
            'inner: for j in 0..=i {
                if j == 5 { continue 'outer; }
                if i + j == 17 { break 'outer; }
                loop { count += 1; if count % 4 == 0 { continue 'inner; } break; }
                count += 100;
            }
        }
        count
    }
    labelled_block: |x: i32| -> i32 {
        'found: {
            for i in 0..10 { if i * i == x { break 'found i; } }
            if x < 0 { break 'found -1; }
            100
        }
    }
}

#[test]
fn a_closure_that_never_returns_needs_no_result_type() -> crate::Outcome {
    assert_eq!(
        idom::jit!(|| unreachable!())?.call().unwrap_err().kind(),
        idom::TrapKind::Unreachable
    );
    Ok(())
}

agree! {
    match_on_float_constants: |x: f64| -> i32 {
        const ZERO: f64 = 0.0;
        match x { f64::MAX | f64::INFINITY => 1, ZERO => 2, f64::MIN_POSITIVE => 3, _ => 4 }
    }
    match_on_bool_constants: |p: bool| -> i32 {
        const YES: bool = true;
        const NO: bool = false;
        #[allow(unreachable_patterns)]
        match p { YES => 1, NO | YES => 2, _ => 3 }
    }
}
