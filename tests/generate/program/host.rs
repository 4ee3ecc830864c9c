//! What a random program can reach outside itself: memory, module data and imports.

use super::super::operations::argument;
use super::Call;
use super::handlers::risky_functions;
use idom::{
    Arg, Code, Cold, Const, Data, Element, Func, Layout, LayoutError, Module, Pure, Roots,
    Signature, Trap, TrapKind, Ty,
};
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

/// Raw memory comes in zones of this many bytes.
pub const ZONE: usize = 96;
/// The arena has this many zones that may be written, and then one that may not.
pub const WRITABLE_ZONES: usize = 2;

/// Each handler passes this to the first import.
pub const CAUGHT: u64 = 0xca7c_4ed0_0000_0001;

/// A struct with padding and an array. It holds its floats as bits, so that NaNs compare.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Record(u8, u32, [u16; 3], bool, u64, u32, [u64; 1]);

// SAFETY: these are the fields of the struct in order, but for floats in place of integers.
unsafe impl Element for Record {
    fn layout() -> Result<Layout, LayoutError> {
        let (halves, words) = (<[u16; 3]>::layout()?, <[u64; 1]>::layout()?);
        let (byte, int, flag) = (u8::layout()?, u32::layout()?, bool::layout()?);
        Layout::structure(&[byte, int, halves, flag, f64::layout()?, f32::layout()?, words])
    }
}

/// What the main function takes between the arena and its scalars.
pub fn slice_params() -> [Ty; 4] {
    let [bytes, ints, words, records] =
        [u8::layout(), i32::layout(), u64::layout(), Record::layout()].map(Result::unwrap);
    [Ty::SliceMut(bytes), Ty::Slice(ints), Ty::SliceMut(words), Ty::SliceMut(records)]
}

/// All that one call did.
#[derive(Debug)]
pub struct Outcome {
    pub result: Result<Vec<u128>, (TrapKind, Vec<idom::Frame>, i64)>,
    pub fuel: u64,
    log: Vec<u64>,
    /// The arena, and then the mutable data.
    raw: Vec<u64>,
    slices: (Vec<u8>, Vec<u64>, Vec<Record>),
}

impl Outcome {
    /// How many traps handlers took.
    pub fn caught(&self) -> usize {
        self.log.iter().filter(|&&word| word == CAUGHT).count()
    }

    pub fn difference(&self, expected: &Outcome) -> Option<String> {
        fn of<T: Debug + PartialEq>(part: &str, found: &T, expected: &T) -> Option<String> {
            (found != expected)
                .then(|| format!("{part}\n   found {found:x?}\nexpected {expected:x?}"))
        }
        of("import arguments", &self.log, &expected.log)
            .or_else(|| of("result", &self.result, &expected.result))
            .or_else(|| of("fuel", &self.fuel, &expected.fuel))
            .or_else(|| of("raw memory", &self.raw, &expected.raw))
            .or_else(|| of("slices", &self.slices, &expected.slices))
    }
}

/// Each argument that an import has been given.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u64>>>);

impl Log {
    /// Records `words`, and gives a hash of them.
    fn note(&self, words: impl IntoIterator<Item = u64>) -> u64 {
        let mut log = self.0.lock().unwrap();
        words.into_iter().inspect(|&word| log.push(word)).fold(1, |hash: u64, word| {
            (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
        })
    }
}

pub struct Host {
    log: Log,
    pub imports: Vec<Func>,
    /// It moves everything: each root gets a new value, so the old one is wrong from then on.
    pub collect: Func,
    pub table: Data<i16>,
    pub global: Data<u8>,
    pub risky: [Func; 2],
    copy_global: Func<*mut u8, ()>,
}

impl Host {
    /// One import takes and gives values of the types `echoed`.
    pub fn import(module: &Module, echoed: &[Ty], collects: bool) -> Host {
        let log = Log::default();
        let [first, second, third, fourth, fifth, sixth] = std::array::from_fn(|_| log.clone());
        let mixed = move |a: i8, b: f32, c: u16, d: bool, e: f64| {
            let hash = second.note([a as u64, b.to_bits().into(), c.into(), d.into(), e.to_bits()]);
            (hash as i8, e * 0.0 == 0.0, hash as f64)
        };
        let reverse = move |words: &mut [u64], by: u64| {
            third.note(words.iter().copied().chain([by]));
            words.reverse();
            words.iter_mut().for_each(|word| *word ^= by);
        };
        let fallible = move |ints: &[i32], key: u8| {
            let hash = fourth.note(ints.iter().map(|&int| int as u64).chain([key.into()]));
            if hash % 8 == 0 {
                Err(Trap::new(TrapKind::User(7)).with_payload(hash as i64))
            } else {
                Ok(hash as i32)
            }
        };
        let total = |ints: &[i32]| ints.iter().fold(0, |sum: i32, &int| sum.rotate_left(1) ^ int);
        let many = [Ty::I64, Ty::F64, Ty::I8, Ty::F32].repeat(5);
        let rotate = move |args: &[Const]| {
            fifth.note(args.iter().map(|arg| arg.to_bits() as u64));
            Ok([&args[4..], &args[..4]].concat())
        };
        let echo = move |args: &[Const]| {
            sixth.note(args.iter().flat_map(|arg| [0, 64].map(|at| (arg.to_bits() >> at) as u64)));
            Ok(args.to_vec())
        };
        let seen = log.clone();
        let collect = move |roots: Roots<'_>, key: u64| {
            roots.visit(|root| *root = seen.note([*root, key]) | 1);
            seen.note([key])
        };
        let collect = module.import("collect", idom::WithRoots(collect)).into_dyn();
        let mut imports = vec![
            module.import("hash", move |word: u64| first.note([word])).into_dyn(),
            module.import("mixed", mixed).into_dyn(),
            module.import("reverse", reverse).into_dyn(),
            module.import("fallible", fallible).into_dyn(),
            module.import("spread", Pure(|word: u32| word.wrapping_mul(0x9e37_79b9))).into_dyn(),
            module.import("total", Cold(Pure(total))).into_dyn(),
            module.import_dyn("rotate", Signature::new(&many, &many), rotate).unwrap(),
            module.import_dyn("echo", Signature::new(echoed, echoed), echo).unwrap(),
        ];
        imports.extend(collects.then_some(collect));

        let table = module.data("table", &[3, -1, 0, i16::MIN, 255, 7]).unwrap();
        let global = module.mutable_data("global", &[1, 2, 0xff, 0x80], ZONE).unwrap();
        let copy_global = module.declare::<*mut u8, ()>("copy_global");
        let copied = module.define(copy_global, |b, to, ret| {
            b.copy(to, b.data_address(global), ZONE);
            b.jump(ret, ());
        });
        copied.unwrap();
        Host { log, imports, collect, table, global, copy_global, risky: risky_functions(module) }
    }

    pub(super) fn call(&self, code: &Code, main: Func, call: &Call) -> Outcome {
        let mut random = fastrand::Rng::with_seed(call.memory_seed);
        let [bytes, ints, words, records] = [40, 20, 8, 8].map(|most| random.usize(1..=most));
        // Small numbers make likelier indices and equal operands.
        let mut word = || random.u64(..) >> random.choice([0, 0, 32, 61]).unwrap();
        let arena_len = (WRITABLE_ZONES + 1) * ZONE;
        // As words, it is aligned for any atomic.
        let mut raw: Vec<u64> = (0..(arena_len + ZONE) / 8).map(|_| word()).collect();
        let mut bytes: Vec<u8> = (0..bytes).map(|_| word() as u8).collect();
        let ints: Vec<i32> = (0..ints).map(|_| word() as i32).collect();
        let mut words: Vec<u64> = (0..words).map(|_| word()).collect();
        let record =
            |w: u64| Record(w as u8, w as u32, [w as u16, 1, 2], w & 1 == 0, w, !w as u32, [w]);
        let mut records: Vec<Record> = (0..records).map(|_| record(word())).collect();

        let memory: [Arg; 5] = [
            raw.as_mut_ptr().into(),
            bytes.as_mut_slice().into(),
            ints.as_slice().into(),
            words.as_mut_slice().into(),
            records.as_mut_slice().into(),
        ];
        let args = memory.into_iter().chain(call.values.iter().map(|lanes| argument(lanes)));
        let mut fuel = call.fuel;
        // SAFETY: the generator keeps raw accesses inside the arena, and true to their flags.
        let result = unsafe { code.get_unchecked(main) }.unwrap().call_with_fuel(&mut fuel, args);
        // SAFETY: it writes one zone, and `raw` has one to spare.
        let copy_global = unsafe { code.get_unchecked(self.copy_global) }.unwrap();
        copy_global.call(raw[arena_len / 8..].as_mut_ptr().cast()).unwrap();
        let result = result
            .map(|results| results.into_iter().map(|result| result.to_bits()).collect())
            .map_err(|trap| (trap.kind(), trap.frames().cloned().collect(), trap.payload()));
        let log = std::mem::take(&mut *self.log.0.lock().unwrap());
        Outcome { result, fuel, log, raw, slices: (bytes, words, records) }
    }
}
