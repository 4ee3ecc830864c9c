//! Iterator chains and closures.

agree! {
    map_filter_sum: |xs: &[i64], limit: i64| -> i64 { xs.iter().filter(|&&x| x < limit).map(|x| x * x).sum() }

    zip_and_enumerate: |xs: &[u32], ys: &[u32]| -> u32 {
        xs.iter().zip(ys).enumerate().fold(0, |total, (i, (x, y))| total * 3 + (x ^ y) + i as u32)
    }

    skip_take_rev: |xs: &[u8], m: usize, n: usize| -> u64 {
        xs.iter().skip(m).take(n).rev().step_by(2).fold(0, |total, &x| total << 8 | u64::from(x))
    }

    windows_and_chunks: |xs: &[i16], n: usize| -> (usize, i16, Option<usize>) {
        let n = n % 5;
        (
            xs.windows(2).filter(|pair| pair[0] < pair[1]).count(),
            xs.chunks_exact(n).map(|chunk| chunk[0] - chunk[n - 1]).sum::<i16>(),
            xs.chunks(n).map(|chunk| chunk.len()).last(),
        )
    }

    searches: |xs: &[i32], x: i32| -> (bool, bool, Option<usize>, Option<usize>, Option<i32>) {
        (
            xs.iter().any(|&y| y == x),
            xs.iter().all(|y| *y >= x),
            xs.iter().position(|&y| y > x),
            xs.iter().rposition(|&y| y > x),
            xs.iter().copied().find(|y| y % 2 != 0),
        )
    }

    extremes: |xs: &[i8]| -> (Option<i8>, Option<i8>, Option<usize>, Option<usize>) {
        (
            xs.iter().copied().min(),
            xs.iter().max().copied(),
            xs.iter().enumerate().min_by_key(|(_, x)| **x).map(|(i, _)| i),
            xs.iter().enumerate().max_by(|a, b| a.1.cmp(b.1)).map(|(i, _)| i),
        )
    }

    closures_run_when_rusts_do: |xs: &[u8], n: usize| -> (u32, u32, usize) {
        let (mut mapped, mut tested) = (0, 0);
        let count = xs.iter().map(|x| { mapped += 1; x / 2 }).skip(1).take_while(|x| { tested += 1; *x < 100 }).take(n).count();
        (mapped, tested, count)
    }

    ranges: |m: u8, n: u8| -> (u32, Option<u8>, u64) {
        ((m..=n).map(u32::from).sum(), (m..n).rev().find(|x| x % 7 == 0), (1..=u64::from(n % 20)).product())
    }

    nests: |xs: &[u8]| -> u32 {
        xs.iter().flat_map(|&x| 0..x % 4).chain(xs.iter().copied()).fold(0, |total, x| total * 5 + u32::from(x))
    }

    named_iterators_go_on: |xs: &[i32]| -> (Option<i32>, i32, usize) {
        let mut items = xs.iter().copied().peekable();
        let first = items.next();
        let mut run = 0;
        while let Some(x) = items.next_if(|&x| x >= 0) {
            run += x;
        }
        (first, run, items.count())
    }

    scans: |xs: &[i32]| -> Option<i32> {
        xs.iter().scan(0i32, |total, &x| { *total = total.checked_add(x)?; Some(*total) }).skip_while(|&x| x < 3).reduce(|x, y| x ^ y)
    }

    writes: |xs: &mut [f32], ys: &[f32]| -> f32 {
        xs.iter_mut().zip(ys.iter().rev()).for_each(|(x, y)| *x = *x * 2.0 + y);
        xs.iter().sum()
    }

    local_closures: |x: i64, y: i64| -> (i64, i64) {
        let mut calls = 0;
        let scale = |n: i64| n * y;
        let mut count = |n: i64| { calls += 1; if n > 0 { return n; } -n };
        let result = count(scale(x)) + count(scale(3));
        (result, calls)
    }

    closures_move_arrays: |x: i64, i: usize| -> (i64, i64) {
        let mut pair = [x, 2];
        let mut bump = move |i: usize| { pair[i] += 1; pair[0] };
        pair[0] = 5;
        (bump(i % 2), pair[0] + pair[1])
    }

    a_borrowed_range_goes_on: |n: u8| -> (u8, u8, u8) {
        let mut range = 0..n;
        let borrowed = &mut range;
        let first: u8 = borrowed.take(2).sum();
        let second = (&mut range).take(1).sum();
        for i in &mut range {
            if i > 4 { break; }
        }
        (first, second, range.start)
    }

    a_chain_does_not_go_back: |x: i64| -> i64 {
        let mut n = x % 5;
        let mut items = std::iter::from_fn(|| { n += 1; (n % 3 != 0).then_some(n) }).chain(0..2);
        items.by_ref().take(3).count();
        items.sum()
    }

    take_counts_a_step_that_gives_nothing: |xs: &[u8]| -> usize {
        let mut items = xs.iter().map_while(|&x| (x > 3).then_some(x)).take(3);
        items.next();
        items.next();
        items.count()
    }

    extremes_in_place: |xs: &mut [i32]| -> () { *xs.iter_mut().min().unwrap() = 0 }

    options_are_iterators: |x: i32, y: i32| -> (i32, usize) {
        let options = [x.checked_add(y), None, x.checked_mul(y)];
        (options.iter().flatten().fold(0, |all, x| all ^ x), options[0].iter().count())
    }

    literals_are_compared_with_items: |xs: &[u8]| -> usize {
        let mut items = xs.iter().copied().peekable();
        while items.next_if_eq(&0).is_some() {}
        items.count()
    }

    closures_move: |x: i64| -> (i64, i64) {
        let mut n = x;
        let mut next = move || { n += 1; n };
        next();
        (next(), n)
    }

    a_move_closure_keeps_its_copies_from_the_next_argument: |xs: &[i64], x: i64| -> (i64, i64) {
        let mut n = x;
        (xs.first().map_or_else(move || n, |first| { n += first; 0 }), n)
    }

    steps_from_the_back: |xs: &[u8], n: usize| -> (Option<u8>, Option<u8>) {
        let mut items = xs.iter().copied();
        (items.nth_back(n), items.try_rfold(0u8, |sum, x| sum.checked_add(x)))
    }

    a_closure_with_state_is_passed_once: |xs: &[i64]| -> (i64, i64) {
        let (mut n, mut total) = (0, 0);
        let mut weigh = move |x: &i64| { n += 1; x * n };
        weigh(&0);
        for weighed in xs.iter().map(weigh) { total += weighed }
        (total, n)
    }

    a_closure_with_state_is_called_through_another: |xs: &[i64]| -> (i64, i64) {
        let mut n = 0;
        let mut weigh = move |x: &i64| { n += 1; x * n };
        (xs.iter().map(|x| weigh(x)).sum(), xs.iter().cycle().take(3).map(move |x| { n += 2; x * n }).sum())
    }
}

#[test]
fn a_closure_with_state_is_not_cloned() {
    let cycled = idom::jit!(|| -> i64 {
        let mut n = 0;
        (0..2)
            .map(move |x| {
                n += 1;
                x + n
            })
            .cycle()
            .take(5)
            .sum()
    });
    let cloned = idom::jit!(|xs: &[i64]| -> i64 {
        let mut seen = Some(1);
        let items = xs.iter().map(move |x| x * seen.take().unwrap_or(2)).enumerate();
        items.clone().map(|(_, x)| x).sum()
    });
    let advanced = idom::jit!(|| -> i64 {
        let mut range = 0..3;
        (0..2).map(move |_| range.by_ref().sum::<i64>()).cycle().take(3).sum()
    });
    let named = idom::jit!(|| -> i64 {
        let mut n = 0;
        let add = move |x: i64| {
            n += 1;
            x + n
        };
        (0..2).map(add).cycle().take(5).sum()
    });
    for error in
        [named.unwrap_err(), cycled.unwrap_err(), cloned.unwrap_err(), advanced.unwrap_err()]
    {
        assert!(error.to_string().contains("cannot copy a `move` closure"), "{error}");
    }
}
