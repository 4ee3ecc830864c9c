//! Runs a check on seeded bytes, and shrinks the first input that fails.

use std::ops::Range;
use std::panic::{self, RefUnwindSafe};

/// Runs `check` on `count` inputs of up to `max_len` bytes. `IDOM_SEEDS=1000..9000` picks others.
pub fn check_seeds(count: u64, max_len: usize, check: impl Fn(&[u8]) + RefUnwindSafe) {
    let fails = |bytes: &[u8]| panic::catch_unwind(|| check(bytes)).is_err();
    for seed in chosen_seeds().unwrap_or(0..count) {
        // A crash leaves no other trace of its seed. `--nocapture` shows this.
        println!("seed {seed}");
        let bytes = seeded_bytes(seed, max_len);
        if fails(&bytes) {
            let hook = panic::take_hook();
            panic::set_hook(Box::new(|_| {}));
            let smallest = shrink(bytes, fails);
            panic::set_hook(hook);
            println!("seed {seed} shrinks to {smallest:?}");
            check(&smallest);
            panic!("seed {seed} fails, but not every time");
        }
    }
}

pub fn seeded_bytes(seed: u64, max_len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let len = random.usize(..=max_len) >> random.u32(..3);
    (0..len).map(|_| random.u8(..)).collect()
}

/// The seeds that `IDOM_SEEDS` names, if it is set.
pub fn chosen_seeds() -> Option<Range<u64>> {
    let text = std::env::var("IDOM_SEEDS").ok()?;
    let bounds = text.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    Some(bounds.expect("IDOM_SEEDS is a range, such as 0..1000"))
}

/// Drops or zeroes ever shorter runs of bytes, as long as the input still fails.
fn shrink(mut bytes: Vec<u8>, fails: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    const MOST_TRIES: usize = 1500;
    let (mut run, mut tries) = (bytes.len() / 2, 0);
    while run > 0 {
        for start in (0..bytes.len()).step_by(run).rev() {
            for zeroes in [0, run] {
                let end = bytes.len().min(start + run);
                let Some(head) = bytes.get(..start) else { continue };
                let smaller = [head, &vec![0; zeroes.min(end - start)], &bytes[end..]].concat();
                tries += 1;
                if smaller != bytes && tries < MOST_TRIES && fails(&smaller) {
                    bytes = smaller;
                }
            }
        }
        run /= 2;
    }
    bytes
}
