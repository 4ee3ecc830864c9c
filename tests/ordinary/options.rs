//! `Option` and `Result`.

agree! {
    if_let_and_let_else: |xs: &[i32], i: usize| -> i32 {
        let Some(&first) = xs.first() else { return -1 };
        if let Some(x) = xs.get(i) && *x > 0 { first + x } else { first }
    }

    while_let: |xs: &[u8]| -> u32 {
        let (mut rest, mut hash) = (xs, 0u32);
        while let Some((&head, tail)) = rest.split_first() {
            hash = hash * 31 + u32::from(head);
            rest = tail;
        }
        hash
    }

    question_marks: |x: i32, y: i32| -> Option<i32> {
        let quotient = x.checked_div(y)?;
        quotient.checked_mul(y)?.checked_add(x.checked_rem(y)?)?.checked_neg()
    }

    checked: |x: u8, y: u8, n: u32| -> (Option<u8>, Option<u8>, Option<u8>, Option<u8>, Option<u32>, Option<u8>) {
        (x.checked_sub(y), x.checked_pow(n), x.checked_shl(n), x.checked_next_power_of_two(), x.checked_ilog2(), x.checked_add_signed(y as i8))
    }

    combinators: |x: i16, y: i16| -> (i16, bool, Option<i16>, Option<(i16, i16)>, i32) {
        let (sum, product) = (x.checked_add(y), x.checked_mul(y));
        (
            sum.filter(|&s| s != 0).or(product).unwrap_or_default(),
            sum.is_some_and(|s| s > 3) == product.is_none(),
            sum.xor(product).and_then(|v| v.checked_abs()).or_else(|| (x > y).then_some(x)),
            sum.zip(product),
            product.map_or_else(|| -1, |p| i32::from(p) * 2),
        )
    }

    changes_in_place: |xs: &[i64]| -> (Option<i64>, i64) {
        let (mut held, mut total) = (None, 0);
        for &x in xs {
            match x & 3 {
                0 => total += held.take().unwrap_or(7),
                1 => total += held.replace(x).unwrap_or(0),
                2 => *held.get_or_insert(1) += x,
                _ => if let Some(value) = &mut held { *value -= 1 },
            }
        }
        (held, total)
    }

    unwrap_traps: |xs: &[u16], i: usize| -> u16 { xs.get(i % 16).copied().unwrap() + xs.last().expect("not empty") }

    results: |x: i64, y: i64| -> Result<u8, i64> {
        let small = u8::try_from(x).map_err(|_| x)?;
        let other: u8 = y.try_into().ok().ok_or(y)?;
        if small > other { Err(0) } else { Ok(other - small) }
    }

    nested: |x: u8, y: u8| -> (Option<Option<u8>>, bool, u8) {
        let nested = (x > 2).then(|| y.checked_sub(x));
        let rank = match nested {
            Some(Some(0 | 1)) => 0,
            Some(Some(n)) if n > 100 => 1,
            Some(Some(_)) => 2,
            Some(None) => 3,
            None => 4,
        };
        (nested, nested.flatten() < Some(3), rank)
    }

    references_keep_their_address: |xs: &mut [i32], i: usize, j: usize| -> bool {
        let chosen = if i < j { xs.get_mut(i) } else { xs.last_mut() };
        chosen.map(|x| *x += 1).is_some()
    }
}
