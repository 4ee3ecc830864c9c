// Included twice, under two meanings of `kernels!`. Each kernel picks its arguments from a size,
// the interpreter's bytecode, a million random words, a million random floats, and 4,096 random
// integers from 0 to 199.
kernels! {
    (n: usize, code: &[u8], words: &mut [u32], floats: &mut [f64], integers: &[i64])

    // The README's example, `n` times. Each sum moves the next slice's start, so none is skipped.
    sum_below(integers, n) where n = 20_000 {
        fn sum_below(integers: &[i64], n: usize) -> u64 {
            let mut total = 0u64;
            for _ in 0..n {
                total += sum(&integers[total as usize % 8..]) as u64 + 1;
            }
            total
        }

        fn sum(xs: &[i64]) -> i64 {
            let mut sum = 0;
            for i in 0..xs.len() {
                if xs[i] < 100 { sum += xs[i]; }
            }
            sum
        }
    }

    interpreter(code, n) where n = 10_000 {
        fn interpreter(code: &[u8], n: usize) -> u64 {
            let mut stack = [0u64; 16];
            let mut registers = [0u64; 8];
            registers[0] = n as u64;
            let mut pc = 0;
            let mut top = 0;
            loop {
                let op = code[pc];
                pc += 1;
                match op {
                    1 => {
                        top += 1;
                        stack[top] = code[pc] as u64;
                        pc += 1;
                    }
                    2 => {
                        top += 1;
                        stack[top] = registers[code[pc] as usize];
                        pc += 1;
                    }
                    3 => {
                        registers[code[pc] as usize] = stack[top];
                        top -= 1;
                        pc += 1;
                    }
                    4 => {
                        top -= 1;
                        stack[top] += stack[top + 1];
                    }
                    5 => {
                        top -= 1;
                        stack[top] -= stack[top + 1];
                    }
                    6 => {
                        top -= 1;
                        stack[top] *= stack[top + 1];
                    }
                    7 => {
                        top -= 1;
                        stack[top] &= stack[top + 1];
                    }
                    8 => {
                        top -= 1;
                        stack[top] >>= stack[top + 1];
                    }
                    9 => pc = code[pc] as usize,
                    10 => {
                        if stack[top] == 0 {
                            pc = code[pc] as usize;
                        } else {
                            pc += 1;
                        }
                        top -= 1;
                    }
                    _ => return stack[top],
                }
            }
        }
    }

    // SHA-256's compression of `n` blocks, with the first 64 words for its round constants.
    hash_rounds(words, n) where n = 200_000 {
        fn hash_rounds(words: &mut [u32], n: usize) -> u64 {
            let mut state = [1u32, 2, 3, 4, 5, 6, 7, 8];
            let mut w = [0u32; 64];
            for block in 0..n {
                for i in 0..16 {
                    w[i] = words[block % 4096 * 16 + i];
                }
                for i in 16..64 {
                    let (x, y) = (w[i - 15], w[i - 2]);
                    let s0 = x.rotate_right(7) ^ x.rotate_right(18) ^ (x >> 3);
                    let s1 = y.rotate_right(17) ^ y.rotate_right(19) ^ (y >> 10);
                    w[i] = w[i - 16] + s0 + w[i - 7] + s1;
                }
                let (mut a, mut b, mut c, mut d) = (state[0], state[1], state[2], state[3]);
                let (mut e, mut f, mut g, mut h) = (state[4], state[5], state[6], state[7]);
                for i in 0..64 {
                    let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
                    let t1 = h + s1 + ((e & f) ^ (!e & g)) + words[i] + w[i];
                    let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
                    let t2 = s0 + ((a & b) ^ (a & c) ^ (b & c));
                    h = g;
                    g = f;
                    f = e;
                    e = d + t1;
                    d = c;
                    c = b;
                    b = a;
                    a = t1 + t2;
                }
                state[0] += a;
                state[1] += b;
                state[2] += c;
                state[3] += d;
                state[4] += e;
                state[5] += f;
                state[6] += g;
                state[7] += h;
            }
            (state[0] as u64) << 32 | state[7] as u64
        }
    }

    matrix_product(floats, n) where n = 360 {
        fn matrix_product(cells: &mut [f64], n: usize) -> u64 {
            let (b, c) = (n * n, 2 * n * n);
            for i in 0..n {
                for k in 0..n {
                    let factor = cells[i * n + k];
                    for j in 0..n {
                        cells[c + i * n + j] += factor * cells[b + k * n + j];
                    }
                }
            }
            cells[c].to_bits()
        }
    }

    fibonacci(n) where n = 36 {
        fn fibonacci(n: usize) -> u64 {
            if n < 2 { n as u64 } else { fibonacci(n - 1) + fibonacci(n - 2) }
        }
    }

    sort(words, n) where n = 500_000 {
        fn sort(words: &mut [u32], n: usize) -> u64 {
            quicksort(&mut words[..n]);
            words[n / 2] as u64
        }

        fn quicksort(xs: &mut [u32]) {
            if xs.len() < 16 {
                for i in 1..xs.len() {
                    let mut j = i;
                    while j > 0 && xs[j - 1] > xs[j] {
                        xs.swap(j - 1, j);
                        j -= 1;
                    }
                }
                return;
            }
            let last = xs.len() - 1;
            let pivot = xs[last];
            let mut below = 0;
            for i in 0..last {
                if xs[i] < pivot {
                    xs.swap(i, below);
                    below += 1;
                }
            }
            xs.swap(below, last);
            quicksort(&mut xs[..below]);
            quicksort(&mut xs[below + 1..]);
        }
    }

    sieve(words, n) where n = 8_000_000 {
        fn sieve(bits: &mut [u32], n: usize) -> u64 {
            for i in 0..n / 32 + 1 {
                bits[i] = 0;
            }
            let mut primes = 0;
            for i in 2..n {
                if bits[i / 32] >> (i % 32) & 1 == 0 {
                    primes += 1;
                    let mut multiple = i * i;
                    while multiple < n {
                        bits[multiple / 32] |= 1 << (multiple % 32);
                        multiple += i;
                    }
                }
            }
            primes
        }
    }

    mandelbrot(n) where n = 500 {
        fn mandelbrot(n: usize) -> u64 {
            let mut steps = 0;
            for row in 0..n {
                for column in 0..n {
                    let cx = column as f64 * 3.0 / n as f64 - 2.0;
                    let cy = row as f64 * 2.0 / n as f64 - 1.0;
                    let (mut x, mut y) = (0.0, 0.0);
                    let mut step = 0;
                    while step < 200 && x * x + y * y <= 4.0 {
                        let next = x * x - y * y + cx;
                        y = 2.0 * x * y + cy;
                        x = next;
                        step += 1;
                    }
                    steps += step;
                }
            }
            steps
        }
    }

    // Between the first `n` words and the next `n`, as four letters. The row comes after them.
    edit_distance(words, n) where n = 4000 {
        fn edit_distance(words: &mut [u32], n: usize) -> u64 {
            let row = 2 * n;
            for j in 0..n + 1 {
                words[row + j] = j as u32;
            }
            for i in 0..n {
                let letter = words[i] % 4;
                let mut diagonal = words[row];
                let mut left = i as u32 + 1;
                words[row] = left;
                for j in 0..n {
                    let above = words[row + j + 1];
                    let changed = diagonal + (letter != words[n + j] % 4) as u32;
                    left = changed.min(above + 1).min(left + 1);
                    words[row + j + 1] = left;
                    diagonal = above;
                }
            }
            words[row + n] as u64
        }
    }
}
