//! A warm compiler allocates a few times for each module, and never for a function, unless the
//! transform stage has an array or a counted loop of it to examine.
#![cfg(native)]

use idom_backend::Compiler;
use idom_builder::Module;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static COUNT: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each request goes to the system's allocator unchanged. Growing a block calls `alloc`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        // SAFETY: the caller's promises are the ones that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: every block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

fn allocations(work: impl FnOnce()) -> usize {
    COUNT.set(0);
    work();
    COUNT.get()
}

/// Each is a step of a function, from `%x#` to `%y#`, where `#` is the number of the step.
const STEPS: [&str; 10] = [
    "%y#: i64 = sdiv %x#, %n",
    "%y#: i64 = call @small(%x#)",
    "%y#: i64 = call @f0(%p, %x#, %xs, %pair)",
    "%y#: i64 = call @host(%x#)",
    "%y#: i64 = call_c %p(%pair, %x#) as (struct {i64, f64}, i64) -> i64",
    "%r#: ref i64 = element %xs, %x#
    %y#: i64 = read %r#",
    "%f#: f64 = signed_to_float %x#
    %c#: f64 = const #.5
    %g#: f64 = fmul %f#, %c#
    %y#: i64 = float_to_signed %g#",
    "%to#: ptr = byte_offset %p, %n
    copy %to#, %p, %x#
    %y#: i64 = load %to#",
    "jump loop#(%x#)
    loop#(%i#: i64):
    charge %n
    %y#: i64 = sub %i#, %n
    store %p, %y#, volatile
    %more#: bool = sgt %y#, %n
    branch %more#, loop#(%y#), done#
    done#:",
    "switch %x#, merge#(%n), [1, 2, 4, 5] => merge#(%x#), [900] => rare#
    rare# cold:
    trap user(#)
    merge#(%y#: i64):",
];

/// `count` functions of one to seven steps, each of which lives to the end, and an export of each
/// tenth. From 20 on, every kind of step is there.
fn module(count: usize) -> Module {
    let mut text = "idom 1
        import @host(i64) -> i64
        fn @small(%x: i64) -> i64 {
            %square: i64 = mul %x, %x
            return %square
        }\n"
    .to_owned();
    for func in 0..count {
        text += &format!(
            "fn @f{func}(%p: ptr, %n: i64, %xs: slice i64, %pair: ref {{i64, f64}}) -> i64 {{\n"
        );
        let (steps, mut latest) = (0..=func % 7, "%n".to_owned());
        for step in steps.clone() {
            let kind = STEPS[(func + step * (1 + func / 10)) % STEPS.len()];
            text += &(kind.replace("%x#", &latest).replace('#', &step.to_string()) + "\n");
            latest = format!("%y{step}");
        }
        text.extend(steps.map(|step| format!("store %p + {}, %y{step}\n", 8 * step)));
        text += &format!("return {latest}\n}}\n");
        if func % 10 == 0 {
            text += &format!("export @way_in{func}(i64) -> i64 = @small\n");
        }
    }
    let module = Module::parse(&text, "many.idom").unwrap_or_else(|error| panic!("{error}"));
    module.bind(module.find("host").unwrap(), |x: i64| x).unwrap();
    module
}

#[test]
fn a_warm_compiler_allocates_as_little_for_200_functions_as_for_20() {
    let (modules, mut compiler) = ([20, 200].map(module), Compiler::new());
    let mut compile = |module| drop(compiler.compile(module).unwrap());
    modules.iter().for_each(&mut compile);
    let [few, many] = modules.each_ref().map(|module| allocations(|| compile(module)));
    assert_eq!((few, many), (12, 12));
}
