//! Builds small functions and runs them on every engine.

use crate::generate::engines::Engine;
use crate::generate::operations::width;
use idom::{Block, Compiled, Const, Func, Graph, Module, Signature, TrapKind, Ty};
use std::{ptr, thread};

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
    let module = Module::new();
    let params: Vec<Ty> = inputs.iter().map(|value| value.ty()).collect();
    for constants in [0, u64::MAX].into_iter().chain((0..inputs.len().min(3)).map(|at| 1 << at)) {
        let func = module.declare_dyn("case", Signature::new(&params, results));
        let sealed = module.define_graph(func, |graph, mut b, mut values, ret| {
            for index in (0..inputs.len()).filter(|index| constants >> index & 1 == 1) {
                values[index] = b.constant(inputs[index]);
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
            // SAFETY: as in `handles`.
            let found = unsafe { code.get_unchecked(func) }.unwrap().call(inputs.iter().copied());
            let found = format!("{:?}", found.map_err(|trap| trap.kind()));
            assert_eq!(found, expected, "{engine:?}, {func:?} of {inputs:?}\n{module}");
        }
    }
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

pub fn on_stack_of<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    let thread = thread::Builder::new().stack_size(bytes);
    thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

/// Memory that ends at a page which cannot be read, so that an access which is too wide faults.
pub struct PageEnd(*mut u8);

impl PageEnd {
    const PAGE: usize = 4096;

    pub fn new() -> PageEnd {
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
        // SAFETY: the mapping is new, and its second page is this value's own to protect.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), 2 * Self::PAGE, access, kind, -1, 0);
            assert_ne!(start, libc::MAP_FAILED);
            assert_eq!(libc::mprotect(start.add(Self::PAGE), Self::PAGE, libc::PROT_NONE), 0);
            PageEnd(start.add(Self::PAGE).cast())
        }
    }

    pub fn last_byte(&self) -> *mut u8 {
        self.0.wrapping_sub(1)
    }

    /// Whether anything has read or written the memory.
    pub fn is_touched(&self) -> bool {
        let mut state = 0;
        // SAFETY: the page is mapped, and there is one byte for its state.
        assert_eq!(unsafe { libc::mincore(self.0.sub(Self::PAGE).cast(), 1, &raw mut state) }, 0);
        state & 1 == 1
    }

    /// Puts `value` in the last bytes, and gives its address.
    pub fn place(&self, value: Const) -> *mut u8 {
        let size = value.ty().size().unwrap() as usize;
        let at = self.0.wrapping_sub(size);
        // SAFETY: these are the last bytes of the writable page.
        unsafe { at.copy_from(value.to_bits().to_le_bytes().as_ptr(), size) };
        at
    }
}

impl Drop for PageEnd {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made.
        unsafe { libc::munmap(self.0.sub(Self::PAGE).cast(), 2 * Self::PAGE) };
    }
}
