// Branchy and recursive kernels. Included twice, under two meanings of `kernels!`.
kernels! {
    data;

    1 times interpreter(BYTECODE, 2000) {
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
    1 times hash_rounds(&data.words[..], 30_000) {
        fn hash_rounds(words: &[u32], n: usize) -> u64 {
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

    1 times fibonacci(32) {
        fn fibonacci(n: usize) -> u64 {
            if n < 2 { n as u64 } else { fibonacci(n - 1) + fibonacci(n - 2) }
        }
    }

    1 times sort(&mut data.out.words[..], 100_000) {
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

    1 times sieve(&mut data.out.words[..], 2_000_000) {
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

    1 times mandelbrot(200) {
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
    1 times edit_distance(&mut data.out.words[..], 2000) {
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

    6 times merge_join(&data.sorted[0][..], &data.sorted[1][..], &mut data.out.words[..]) {
        fn merge_join(left: &[u32], right: &[u32], matches: &mut [u32]) -> usize {
            let (mut i, mut j, mut found) = (0, 0, 0);
            while i < left.len() && j < right.len() {
                if left[i] < right[j] {
                    i += 1;
                } else if left[i] > right[j] {
                    j += 1;
                } else {
                    matches[found] = i as u32;
                    found += 1;
                    i += 1;
                    j += 1;
                }
            }
            found
        }
    }

    1 times binary_search(&data.sorted[0][..ROWS], &data.words[..]) {
        fn binary_search(sorted: &[u32], probes: &[u32]) -> usize {
            let mut total = 0;
            for &probe in probes {
                total += lower_bound(sorted, probe % 8192);
            }
            total
        }

        fn lower_bound(sorted: &[u32], key: u32) -> usize {
            let (mut low, mut high) = (0, sorted.len());
            while low < high {
                let middle = low + (high - low) / 2;
                if sorted[middle] < key {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            low
        }
    }

    // Counts the rows of each of 3,000 keys, in a table with linear probing.
    6 times group_by(&data.words[..], &mut data.out.words[..4096], &mut data.out.ints[..]) {
        fn group_by(rows: &[u32], keys: &mut [u32], counts: &mut [i32]) -> u32 {
            keys.fill(0);
            let mut groups = 0;
            for &row in rows {
                let key = row % 3000 * 7919 + 1;
                let mut slot = hash(key) as usize % counts.len();
                while keys[slot] != key {
                    if keys[slot] == 0 {
                        keys[slot] = key;
                        counts[slot] = 0;
                        groups += 1;
                        break;
                    }
                    slot = if slot + 1 == counts.len() { 0 } else { slot + 1 };
                }
                counts[slot] += 1;
            }
            groups
        }

        fn hash(key: u32) -> u32 {
            let mixed = (key ^ key >> 15).wrapping_mul(0x2c1b_3c6d);
            mixed ^ mixed >> 13
        }
    }

    1 times tree_search(&data.tree[..], &data.words[..]) {
        fn tree_search(tree: &[Node], keys: &[u32]) -> u64 {
            let mut total = 0;
            for &key in keys {
                total += depth_of(tree, 0, key, 1) as u64;
            }
            total
        }

        fn depth_of(tree: &[Node], at: usize, key: u32, depth: u32) -> u32 {
            let node = &tree[at];
            if node.key == key {
                return depth;
            }
            let child = if key < node.key { node.left } else { node.right };
            if child == 0 { depth } else { depth_of(tree, child as usize, key, depth + 1) }
        }
    }

    // SQL's `LIKE`, on each line.
    10 times like(&data.text[..], &b"%a_e%1%"[..]) {
        fn like(text: &[u8], pattern: &[u8]) -> u32 {
            let (mut start, mut found) = (0, 0);
            for (i, &byte) in text.iter().enumerate() {
                if byte == b'\n' {
                    if is_match(&text[start..i], pattern) {
                        found += 1;
                    }
                    start = i + 1;
                }
            }
            found
        }

        fn is_match(text: &[u8], pattern: &[u8]) -> bool {
            if pattern.is_empty() {
                return text.is_empty();
            }
            if pattern[0] == b'%' {
                return is_match(text, &pattern[1..])
                    || !text.is_empty() && is_match(&text[1..], pattern);
            }
            !text.is_empty()
                && (pattern[0] == b'_' || pattern[0] == text[0])
                && is_match(&text[1..], &pattern[1..])
        }
    }

    20 times csv_fields(&data.text[..], &mut data.out.words[..]) {
        fn csv_fields(text: &[u8], ends: &mut [u32]) -> (usize, u32, i64) {
            let (mut fields, mut lines, mut total) = (0, 0, 0);
            let (mut number, mut negative, mut quoted) = (0i64, false, false);
            for i in 0..text.len() {
                match text[i] {
                    b'"' => quoted = !quoted,
                    _ if quoted => {}
                    b'-' => negative = true,
                    digit @ b'0'..=b'9' => number = number * 10 + (digit - b'0') as i64,
                    b',' | b'\n' => {
                        total += if negative { -number } else { number };
                        ends[fields] = i as u32;
                        fields += 1;
                        lines += (text[i] == b'\n') as u32;
                        number = 0;
                        negative = false;
                    }
                    _ => {}
                }
            }
            (fields, lines, total)
        }
    }

    20 times utf8_decode(&data.text[..], &mut data.out.words[..]) {
        fn utf8_decode(text: &[u8], points: &mut [u32]) -> usize {
            let (mut at, mut count) = (0, 0);
            while at < text.len() {
                let first = text[at] as u32;
                let (length, mut point) = if first < 0x80 {
                    (1, first)
                } else if first < 0xe0 {
                    (2, first & 0x1f)
                } else if first < 0xf0 {
                    (3, first & 0x0f)
                } else {
                    (4, first & 0x07)
                };
                if at + length > text.len() {
                    break;
                }
                for k in 1..length {
                    point = point << 6 | (text[at + k] & 0x3f) as u32;
                }
                points[count] = point;
                count += 1;
                at += length;
            }
            count
        }
    }

    8 times varints(&data.bytes[..]) {
        fn varints(bytes: &[u8]) -> i64 {
            let (mut at, mut total) = (0, 0);
            while at + 10 <= bytes.len() {
                let (value, next) = read_varint(bytes, at);
                total += (value >> 1) as i64 ^ -((value & 1) as i64);
                at = next;
            }
            total
        }

        fn read_varint(bytes: &[u8], start: usize) -> (u64, usize) {
            let (mut value, mut shift, mut at) = (0, 0, start);
            loop {
                let byte = bytes[at];
                at += 1;
                value |= ((byte & 0x7f) as u64) << shift;
                shift += 7;
                if byte < 0x80 || shift > 63 {
                    return (value, at);
                }
            }
        }
    }

    // Codes each sample in four bits, with a step that adapts.
    100 times adpcm(&data.pcm[0][..], &mut data.out.bytes[..]) {
        fn adpcm(samples: &[i16], codes: &mut [u8]) -> i32 {
            let (mut predicted, mut step) = (0i32, 16i32);
            for (i, &sample) in samples.iter().enumerate() {
                let mut error = sample as i32 - predicted;
                let mut code = 0u8;
                if error < 0 {
                    code = 8;
                    error = -error;
                }
                let mut change = step >> 3;
                for bit in 0..3 {
                    if error >= step >> bit {
                        code |= 4 >> bit;
                        error -= step >> bit;
                        change += step >> bit;
                    }
                }
                predicted += if code & 8 != 0 { -change } else { change };
                predicted = predicted.clamp(-32768, 32767);
                step = if code & 4 != 0 { step * 3 / 2 } else { step * 7 / 8 };
                step = step.clamp(16, 32767);
                codes[i] = code;
            }
            predicted
        }
    }

    // Undoes PNG's Paeth filter, in place.
    8 times paeth(&mut data.out.bytes[..], 512) {
        fn paeth(pixels: &mut [u8], width: usize) {
            for y in 1..pixels.len() / width {
                for x in 1..width {
                    let at = y * width + x;
                    let guess = predict(pixels[at - 1], pixels[at - width], pixels[at - width - 1]);
                    pixels[at] = pixels[at].wrapping_add(guess);
                }
            }
        }

        fn predict(left: u8, above: u8, corner: u8) -> u8 {
            let estimate = left as i32 + above as i32 - corner as i32;
            let to_left = (estimate - left as i32).abs();
            let to_above = (estimate - above as i32).abs();
            let to_corner = (estimate - corner as i32).abs();
            if to_left <= to_above && to_left <= to_corner {
                left
            } else if to_above <= to_corner {
                above
            } else {
                corner
            }
        }
    }

    4 times crc32(&data.bytes[..]) {
        fn crc32(bytes: &[u8]) -> u32 {
            let mut crc = !0u32;
            for &byte in bytes {
                crc ^= byte as u32;
                for _ in 0..8 {
                    if crc & 1 == 1 {
                        crc = crc >> 1 ^ 0xedb8_8320;
                    } else {
                        crc >>= 1;
                    }
                }
            }
            !crc
        }
    }
}
