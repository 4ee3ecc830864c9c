//! Fills the kernels' data, and hashes what they write.

use super::data::{Data, Frame, LONG, Node, Order, Output, ROWS};
use fastrand::Rng;
use std::array::from_fn;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::thread::Builder;

impl Data {
    pub fn new() -> Box<Data> {
        // The value passes through the stack, perhaps more than once, and a test's stack is small.
        let filler = Builder::new().stack_size(8 * size_of::<Data>()).spawn(Data::random);
        filler.expect("a thread starts").join().expect("filling does not panic")
    }

    fn random() -> Box<Data> {
        let random = &mut Rng::with_seed(1);
        let mut time = 1_700_000_000_000;
        Box::new(Data {
            integers: from_fn(|_| random.i64(0..200)),
            times: from_fn(|_| {
                time += random.i64(0..5000);
                time
            }),
            prices: from_fn(|_| 999.0 * random.f64()),
            discounts: from_fn(|_| 0.1 * random.f64()),
            days: from_fn(|_| random.i32(0..1000)),
            amounts: from_fn(|_| random.i32(-1000..1000)),
            codes: from_fn(|_| random.u32(0..256)),
            signal: from_fn(|_| from_fn(|_| 4.0 * random.f32() - 2.0)),
            pcm: from_fn(|_| from_fn(|_| random.i16(..))),
            planes: from_fn(|_| from_fn(|_| random.u8(..))),
            valid: from_fn(|_| random.u8(0..2)),
            opcodes: from_fn(|_| random.u8(0..60)),
            orders: from_fn(|_| Order {
                price: random.i64(0..100_000),
                quantity: random.i32(1..50),
                day: random.i32(0..1000),
            }),
            frames: from_fn(|_| Frame { left: random.f32(), right: random.f32() }),
            words: from_fn(|_| random.u32(..)),
            bytes: from_fn(|_| random.u8(..)),
            text: text(random),
            sorted: from_fn(|_| rising(random)),
            tree: tree(random),
            out: Output::new(),
        })
    }
}

impl Output {
    pub fn new() -> Output {
        let mut random = Rng::with_seed(2);
        Output {
            longs: from_fn(|_| random.i64(..)),
            doubles: from_fn(|_| random.f64()),
            ints: from_fn(|_| random.i32(..)),
            floats: from_fn(|_| random.f32()),
            shorts: from_fn(|_| random.i16(..)),
            words: from_fn(|_| random.u32(..)),
            bytes: from_fn(|_| random.u8(..)),
        }
    }

    pub fn digest(&self) -> u64 {
        let Output { longs, doubles, ints, floats, shorts, words, bytes } = self;
        let (doubles, floats) = (doubles.map(f64::to_bits), floats.map(f32::to_bits));
        let mut hasher = DefaultHasher::new();
        (longs, doubles, ints, floats, shorts, words, bytes).hash(&mut hasher);
        hasher.finish()
    }
}

fn text(random: &mut Rng) -> [u8; LONG] {
    let word = |random: &mut Rng| -> String {
        let letter = |_| match random.u32(0..40) {
            0 => 'é',
            1 => '語',
            2..6 => random.uppercase(),
            _ => random.lowercase(),
        };
        [(); 12].map(letter)[..random.usize(2..12)].iter().collect()
    };
    let mut text = String::new();
    while text.len() < LONG {
        text += &match random.u32(0..8) {
            0 => format!("\"{}, {}\"", word(random), word(random)),
            1..4 => word(random),
            _ => (random.i32(..) >> random.u32(8..30)).to_string(),
        };
        text.push(if random.u32(0..6) == 0 { '\n' } else { ',' });
    }
    from_fn(|at| text.as_bytes()[at])
}

fn rising(random: &mut Rng) -> [u32; LONG] {
    let mut value = 0;
    from_fn(|_| {
        value += random.u32(1..6);
        value
    })
}

fn tree(random: &mut Rng) -> [Node; ROWS] {
    let mut nodes: [Node; ROWS] = from_fn(|_| Node { key: random.u32(..), left: 0, right: 0 });
    for new in 1..ROWS {
        let (key, mut at) = (nodes[new].key, 0);
        while at != new {
            let node = &mut nodes[at];
            let child = if key < node.key { &mut node.left } else { &mut node.right };
            if *child == 0 {
                *child = new as u32;
            }
            at = *child as usize;
        }
    }
    nodes
}
