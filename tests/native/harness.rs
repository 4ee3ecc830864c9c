//! Builds small functions and runs them on every engine.

use crate::generate::engines::Engine;
use crate::generate::operations::{argument, constant, lane_count, width};
use crate::system::{self, GuardedPage};
use idom::{Block, Compiled, Const, Func, Graph, Module, Signature, TrapKind, Ty};

pub use crate::system::on_stack_of;

pub type Value<'f> = idom::Value<'f, 'f>;

/// The low bits of `number`, as a `ty`.
pub fn int(ty: Ty, number: i64) -> Const {
    Const::from_bits(ty, number as u128).unwrap()
}

pub fn min_of(ty: Ty) -> i64 {
    -1 << (width(ty) - 1)
}

/// `number` as an integer or a float of type `ty`.
pub fn number(ty: Ty, number: f64) -> Const {
    match ty {
        Ty::F32 => Const::F32(number as f32),
        Ty::F64 => Const::F64(number),
        _ => int(ty, number as i64),
    }
}

pub fn is_quiet_nan(ty: Ty, bits: u64) -> bool {
    let quiet = if ty == Ty::F32 { 0x7fc0_0000 } else { 0x7ff8 << 48 };
    bits & quiet == quiet
}

/// The bytes of these lanes, as they lie in memory.
pub fn bytes_of(lanes: &[Const]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for lane in lanes {
        let size = lane.ty().size().unwrap() as usize;
        bytes.extend_from_slice(&lane.to_bits().to_le_bytes()[..size]);
    }
    bytes
}

/// The lanes of type `lane` that `bytes` hold.
pub fn lanes_of(lane: Ty, bytes: &[u8]) -> Vec<Const> {
    let from_bytes = |bytes: &[u8]| {
        let mut all = [0; 16];
        all[..bytes.len()].copy_from_slice(bytes);
        Const::from_bits(lane, u128::from_le_bytes(all)).unwrap()
    };
    bytes.chunks(lane.size().unwrap() as usize).map(from_bytes).collect()
}

/// The function on each of `engines`, even if it uses raw memory.
pub fn handles<P, R>(engines: &[Engine], module: &Module, func: Func<P, R>) -> Vec<Compiled<P, R>> {
    // SAFETY: each test passes addresses that are valid for the accesses that it builds.
    let handle = |engine: &Engine| unsafe { engine.load(module).get_unchecked(func) }.unwrap();
    engines.iter().map(handle).collect()
}

/// Checks that `build` gives `expected` from `inputs` on every engine. The inputs are all arguments,
/// then all constants, and then each in turn is the only constant.
#[track_caller]
pub fn assert_gives(
    inputs: &[Const],
    expected: &[Const],
    build: impl for<'f> Fn(Graph<'f>, &mut Block<'f, 'f>, &[Value<'f>]) -> Vec<Value<'f>>,
) {
    let results: Vec<Ty> = expected.iter().map(|value| value.ty()).collect();
    assert_outcome(inputs, &results, Ok(expected), build);
}

#[track_caller]
pub fn assert_outcome(
    inputs: &[Const],
    results: &[Ty],
    expected: Result<&[Const], TrapKind>,
    build: impl for<'f> Fn(Graph<'f>, &mut Block<'f, 'f>, &[Value<'f>]) -> Vec<Value<'f>>,
) {
    assert_with_lanes(&Vec::from_iter(inputs.iter().map(|&it| vec![it])), results, expected, build);
}

/// As [`assert_gives`], where each value is the lanes of a vector, or one scalar.
#[track_caller]
pub fn assert_lanes(
    inputs: &[Vec<Const>],
    expected: &[Vec<Const>],
    build: impl for<'f> Fn(Graph<'f>, &mut Block<'f, 'f>, &[Value<'f>]) -> Vec<Value<'f>>,
) {
    assert_with_lanes(inputs, &types_of(expected), Ok(&expected.concat()), build);
}

#[track_caller]
pub fn assert_with_lanes(
    inputs: &[Vec<Const>],
    results: &[Ty],
    expected: Result<&[Const], TrapKind>,
    build: impl for<'f> Fn(Graph<'f>, &mut Block<'f, 'f>, &[Value<'f>]) -> Vec<Value<'f>>,
) {
    let (module, params) = (Module::new(), types_of(inputs));
    for constants in [0, u64::MAX].into_iter().chain((0..inputs.len().min(3)).map(|at| 1 << at)) {
        let func = module.declare_dyn("case", Signature::new(&params, results));
        let sealed = module.define_graph(func, |graph, mut b, mut values, ret| {
            for index in (0..inputs.len()).filter(|index| constants >> index & 1 == 1) {
                values[index] = constant(&b, &inputs[index]);
            }
            let results = build(graph, &mut b, &values);
            b.jump(ret, results);
        });
        sealed.unwrap();
    }
    // As text, -0 differs from 0, and all NaNs are alike.
    let expected = format!("{expected:?}");
    for engine in Engine::ALL {
        let code = engine.load(&module);
        for func in module.funcs() {
            let args = inputs.iter().map(|lanes| argument(lanes));
            // SAFETY: as in `handles`.
            let found = unsafe { code.get_unchecked(func) }.unwrap().call(args);
            let found = format!("{:?}", found.map_err(|trap| trap.kind()));
            assert_eq!(found, expected, "{engine:?}, {func:?} of {inputs:?}\n{module}");
        }
    }
}

pub fn types_of(values: &[Vec<Const>]) -> Vec<Ty> {
    let ty = |lanes: &Vec<Const>| Ty::vector(lanes[0].ty(), lanes.len()).unwrap_or(lanes[0].ty());
    values.iter().map(ty).collect()
}

/// A value of type `ty` for each seed, with random bits but no NaN.
pub fn sample(ty: Ty, seed: u64) -> Vec<Const> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let lane = |_| match ty.lane() {
        Ty::F32 | Ty::F64 => number(ty.lane(), rng.f64() - 0.5),
        lane => Const::from_bits(lane, rng.u128(..)).unwrap(),
    };
    (0..lane_count(ty)).map(lane).collect()
}

/// `condition` as a value, through a branch and through a select.
pub fn used_each_way<'f>(
    graph: Graph<'f>,
    b: &mut Block<'f, 'f>,
    condition: impl Fn(&Block<'f, 'f>) -> Value<'f>,
) -> Vec<Value<'f>> {
    let (value, [yes, no]) = (condition(b), [true, false].map(|it| b.value(it).into_dyn()));
    let selected = b.select(condition(b).typed().unwrap(), 5i32, 9);
    let (join, after, branched) = graph.block(&[Ty::Bool]);
    let taken = condition(b).typed().unwrap();
    std::mem::replace(b, after).branch(taken, (join, [yes]), (join, [no]));
    vec![value, branched[0], b.eq(selected, 5).into_dyn()]
}

/// A page between two that cannot be read, so that an access which is too wide faults.
pub struct PageEnd(*mut u8, GuardedPage);

impl PageEnd {
    pub const PAGE: usize = system::PAGE;

    pub fn new() -> PageEnd {
        let page = GuardedPage::new();
        PageEnd(page.0.wrapping_add(Self::PAGE), page)
    }

    pub fn last_byte(&self) -> *mut u8 {
        self.0.wrapping_sub(1)
    }

    /// Whether anything has read or written the memory.
    pub fn is_touched(&self) -> bool {
        self.1.is_touched()
    }

    /// Puts `value` in the last bytes, and gives its address.
    pub fn place(&self, value: Const) -> *mut u8 {
        self.place_bytes(&value.to_bits().to_le_bytes()[..value.ty().size().unwrap() as usize])
    }

    pub fn place_bytes(&self, bytes: &[u8]) -> *mut u8 {
        assert!(bytes.len() <= Self::PAGE);
        let at = self.0.wrapping_sub(bytes.len());
        // SAFETY: these are the last bytes of the writable page.
        unsafe { at.copy_from(bytes.as_ptr(), bytes.len()) };
        at
    }

    /// The last `len` bytes.
    pub fn tail(&mut self, len: usize) -> &mut [u8] {
        assert!(len <= Self::PAGE);
        // SAFETY: they lie in the writable page, which this value owns.
        unsafe { std::slice::from_raw_parts_mut(self.0.sub(len), len) }
    }
}
