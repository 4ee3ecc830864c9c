// Iterator chains, each with the loop that one would write by hand. The benchmarks include this too.
pairs! {
    |xs, ys, out|

    sum_below: { xs.iter().filter(|&&x| x < 100).sum() } {
        let mut sum = 0;
        for i in 0..xs.len() {
            if xs[i] < 100 { sum += xs[i]; }
        }
        sum
    }

    sum_of_squares: { xs.iter().map(|x| x * x).sum() } {
        let mut sum = 0;
        for i in 0..xs.len() { sum += xs[i] * xs[i]; }
        sum
    }

    dot: { xs.iter().zip(ys).map(|(x, y)| x * y).sum() } {
        let mut sum = 0;
        for i in 0..xs.len().min(ys.len()) { sum += xs[i] * ys[i]; }
        sum
    }

    count: { xs.iter().filter(|&x| x & 3 == 0).count() as i32 } {
        let mut count = 0usize;
        for i in 0..xs.len() {
            if xs[i] & 3 == 0 { count += 1; }
        }
        count as i32
    }

    greatest: { xs.iter().copied().max().unwrap_or(i32::MIN) } {
        let mut most = i32::MIN;
        for i in 0..xs.len() { most = most.max(xs[i]); }
        most
    }

    position: { xs.iter().position(|&x| x == 5000).map_or(-1, |i| i as i32) } {
        for i in 0..xs.len() {
            if xs[i] == 5000 { return i as i32; }
        }
        -1
    }

    all: { xs.iter().zip(ys).all(|(x, y)| x + y < 5000) as i32 } {
        for i in 0..xs.len().min(ys.len()) {
            if xs[i] + ys[i] >= 5000 { return 0; }
        }
        1
    }

    rises: { xs.windows(2).filter(|pair| pair[0] < pair[1]).count() as i32 } {
        let mut count = 0usize;
        for i in 1..xs.len() {
            if xs[i - 1] < xs[i] { count += 1; }
        }
        count as i32
    }

    middle: { xs.iter().skip(3).take(3000).fold(0, |bits, x| bits ^ x) } {
        let mut bits = 0;
        for i in 3..xs.len().min(3003) { bits ^= xs[i]; }
        bits
    }

    weighted: { xs.iter().enumerate().map(|(i, x)| i as i32 * x).sum() } {
        let mut sum = 0;
        for i in 0..xs.len() { sum += i as i32 * xs[i]; }
        sum
    }

    horner: { xs.iter().rev().fold(0, |value, x| value * 31 + x) } {
        let mut value = 0;
        for i in (0..xs.len()).rev() { value = value * 31 + xs[i]; }
        value
    }

    areas: { xs.chunks_exact(2).map(|sides| sides[0] * sides[1]).sum() } {
        let mut sum = 0;
        for i in 0..xs.len() / 2 { sum += xs[2 * i] * xs[2 * i + 1]; }
        sum
    }

    indices: { (0..xs.len()).map(|i| xs[i] - ys[i]).map(i32::abs).sum() } {
        let mut sum = 0;
        for i in 0..xs.len() { sum += (xs[i] - ys[i]).abs(); }
        sum
    }

    scale: { out.iter_mut().zip(xs).zip(ys).for_each(|((o, x), y)| *o = x * 3 + y); 0 } {
        for i in 0..out.len().min(xs.len()).min(ys.len()) { out[i] = xs[i] * 3 + ys[i]; }
        0
    }

    prefix: { xs.iter().take_while(|&&x| x != 5000).map(|x| x >> 2).sum() } {
        let mut sum = 0;
        for i in 0..xs.len() {
            if xs[i] == 5000 { break; }
            sum += xs[i] >> 2;
        }
        sum
    }
}
