//! Stack frames, and what C code finds when it is called.

use crate::generate::engines::Engine;
use crate::harness::{assert_gives, handles, number, on_stack_of};
use idom::{
    CSignature, CType, Const, Error, ErrorKind, Func, Layout, Module, Op, Signature, TrapKind, Ty,
};
use std::arch::naked_asm;

const WORD: CType = CType::Scalar(Ty::I64);

#[test]
fn a_large_frame_leaves_the_arguments_intact() {
    let types = [Ty::I64, Ty::F64].repeat(10);
    let inputs: Vec<Const> = (1..).zip(types).map(|(at, ty)| number(ty, at.into())).collect();
    on_stack_of(8 << 20, || {
        assert_gives(&inputs, &[&inputs[..], &[Const::I8(0)]].concat(), |_, b, x| {
            let (array, index) = (b.array::<u8>(1 << 20), x[2].typed().unwrap());
            b.set_index(array, x[0].typed().unwrap(), 1);
            [x, &[b.index(array, index).into_dyn()]].concat()
        })
    });
}

/// Defines a function with `count` arrays of `bytes` each, none of which can be optimised away.
fn with_arrays(module: &Module, count: usize, bytes: usize) -> Result<Func<(), ()>, Error> {
    let keep = module.import("keep", |_: &mut [u8]| ());
    let func = module.declare::<(), ()>("large");
    module.define(func, |b, (), ret| {
        (0..count).for_each(|_| b.call(keep, b.array::<u8>(bytes)));
        b.jump(ret, ());
    })?;
    Ok(func)
}

#[test]
fn a_frame_that_would_skip_the_guard_page_is_a_stack_overflow() {
    for bytes in [1 << 20, 1 << 26] {
        let module = Module::new();
        let func = with_arrays(&module, 1, bytes).unwrap();
        for handle in handles(&Engine::NATIVE, &module, func) {
            // glibc may reuse a finished thread's stack, of up to four times the size asked for.
            let trap = on_stack_of(192 << 10, || handle.call()).unwrap_err();
            assert_eq!(trap.kind(), TrapKind::StackOverflow);
        }
    }
}

#[test]
fn a_large_frame_writes_nothing_past_its_end() {
    for bytes in [4_000, 4_088, 4_096, 4_104, 8_200, 65_700] {
        // `main` copies what lies below the frame of `large`, apart from the room for its one call.
        let text = format!(
            "idom 1
            fn @paint() {{
                %array: slice mut i8 = array 100000
                %start: ptr = as_ptr %array
                %ones: i8 = const -1
                %len: i64 = len %array
                fill %start, %ones, %len
                return
            }}
            fn @large() -> ptr {{
                %array: slice mut i8 = array {bytes}
                %start: ptr = as_ptr %array
                return %start
            }}
            fn @main(%to: ptr, %len: i64) {{
                call @paint()
                %start: ptr = call @large()
                %back: i64 = const -8256
                %from: ptr = byte_offset %start, %back
                copy %to, %from, %len
                return
            }}"
        );
        let module = Module::parse(&text, "test.idom").unwrap();
        let main = module.typed::<(*mut u8, usize), ()>(module.find("main").unwrap()).unwrap();
        for handle in handles(&Engine::NATIVE, &module, main) {
            let mut below = [0; 8192];
            handle.call(below.as_mut_ptr(), below.len()).unwrap();
            assert_eq!(below.iter().position(|&byte| byte != 0xff), None, "{bytes} bytes");
        }
    }
}

#[test]
fn a_frame_of_six_gibibytes_is_an_error() {
    let module = Module::new();
    let error = with_arrays(&module, 6, 1 << 30).and_then(|_| idom::compile(&module)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn the_largest_arrays_and_arguments_fit_one_frame() {
    let text = "idom 1
        import @host(i64, ptr) -> i64
        fn @main(%c: ptr, %s: ref {[i8; 16777216]}, %0: i64, %1: i64, %2: i64, %3: i64, %4: i64) {
            %array: slice mut i8 = array 1073741824
            %start: ptr = as_ptr %array
            %x: i64 = call @host(%4, %start)
            store %start + 1074790400, %x
            store %start + 2147483647, %x
            call_c %c(%s, %x) as (struct {[i8; 16777216]}, i64)
            return
        }
        fn @outer(%c: ptr, %x: i64) {
            %room: slice mut {[i8; 16777216]} = array 1
            %zero: i64 = const 0
            %mutable: ref mut {[i8; 16777216]} = element %room, %zero
            %s: ref {[i8; 16777216]} = as_shared %mutable
            call @main(%c, %s, %x, %x, %x, %x, %x)
            return
        }";
    let module = Module::parse(text, "test.idom").unwrap_or_else(|error| panic!("{error}"));
    module.bind(module.find("host").unwrap(), |x: i64, _: *mut u8| x).unwrap();
    let outer = module.typed::<(*mut u8, i64), ()>(module.find("outer").unwrap()).unwrap();
    for handle in handles(&Engine::NATIVE, &module, outer) {
        let trap = on_stack_of(32 << 20, || handle.call(std::ptr::null_mut(), 0)).unwrap_err();
        assert_eq!(trap.kind(), TrapKind::StackOverflow);
        assert!(trap.to_string().contains("main"), "{trap}");
    }
}

/// The stack pointer as it was just before the call.
#[unsafe(naked)]
extern "C" fn stack_pointer() -> u64 {
    cfg_select! {
        target_arch = "aarch64" => naked_asm!("mov x0, sp", "ret"),
        _ => naked_asm!("lea rax, [rsp + 8]", "ret"),
    }
}

#[test]
fn slots_and_calls_are_aligned() {
    let byte = Layout::scalar(Ty::I8).unwrap();
    for (stack_args, aligns) in
        (0..=5).flat_map(|count| [(count, [1, 16, 64]), (count, [1, 2, 4096]), (count, [1; 3])])
    {
        let module = Module::new();
        let signature = CSignature::new(&vec![WORD; 6 + stack_args], Some(WORD));
        let probe = module.import_c_at("probe", signature, stack_pointer as *const _);
        let func =
            module.declare_dyn("f", Signature::new(&[], &[Ty::Ptr, Ty::Ptr, Ty::Ptr, Ty::I64]));
        let sealed = module.define(func, |b, _, ret| {
            let slot = |align| {
                b.as_ptr(b.array_dyn(Layout::aligned_structure(&[byte], align).unwrap(), 1))
            };
            let results =
                [aligns.map(slot).into(), b.call(probe, vec![b.int(Ty::I64, 1); 6 + stack_args])];
            b.jump(ret, results.concat());
        });
        sealed.unwrap();
        for handle in handles(&Engine::NATIVE, &module, func) {
            let addresses = handle.call([0u8; 0]).unwrap();
            for (address, align) in addresses.iter().zip(aligns.into_iter().chain([16])) {
                assert_eq!(address.to_bits() % u128::from(align), 0, "{addresses:?}");
            }
        }
    }
}

#[test]
fn narrow_arguments_reach_c_extended_to_32_bits() {
    extern "C" fn ends(first: u32, _: u32, _: u32, _: u32, _: u32, _: u32, last: u32) -> u64 {
        u64::from(first) << 32 | u64::from(last)
    }
    for (c_type, expected) in [
        (CType::Scalar(Ty::Bool), 0),
        (CType::Scalar(Ty::I8), 0xffff_ffff),
        (CType::Scalar(Ty::I16), 0xffff_80ff),
        (CType::U8, 0xff),
        (CType::U16, 0x80ff),
    ] {
        let module = Module::new();
        let callee =
            module.import_c_at("ends", CSignature::new(&[c_type; 7], Some(WORD)), ends as *const _);
        let dirty = 0x1234_5678_1abc_80ff_i64;
        for is_constant in [false, true] {
            let func = module.declare::<i64, u64>("f");
            let sealed = module.try_define(func, |b, word, ret| {
                let word = if is_constant { b.value(dirty) } else { word };
                let narrow = match c_type.ty() {
                    Ty::Bool => b.lt(word, 0).into_dyn(),
                    ty => b.convert(Op::Narrow, word, ty),
                };
                let seen = b.call(callee, [narrow; 7])[0].typed()?;
                b.jump(ret, seen);
                Ok::<(), Error>(())
            });
            sealed.unwrap();
            for handle in handles(&Engine::NATIVE, &module, func) {
                assert_eq!(handle.call(dirty).unwrap(), expected << 32 | expected, "{c_type:?}");
            }
        }
    }
}

#[test]
fn a_late_prologue_keeps_every_register() {
    let each = |line: &dyn Fn(usize) -> String| (0..7).map(line).collect::<String>();
    let loads = each(&|at| format!("%v{at}: i64 = load %from + {}, volatile\n", 8 * at));
    let stores = each(&|at| format!("store %start + {}, %v{at}, volatile\n", 9000 * at));
    let text = format!(
        "idom 1
        fn @main(%from: ptr, %x: i64) -> i64 {{
        entry:
            {loads}
            %five: i64 = const 5
            %is_small: bool = slt %x, %five
            branch %is_small, early, late
        early:
            return %x
        late:
            %is_five: bool = eq %x, %five
            %count: i64 = select %is_five, %x, %v0
            %array: slice mut i8 = array 65536
            %start: ptr = as_ptr %array
            {stores}
            {}
            return %count
        }}",
        each(&|at| {
            let (there, back) = (9000 * at, 48 - 8 * at);
            format!("%w{at}: i64 = load %start + {there}, volatile\nstore %from + {back}, %w{at}\n")
        })
    );
    let module = Module::parse(&text, "test.idom").unwrap_or_else(|error| panic!("{error}"));
    let main = module.typed::<(*mut u8, i64), i64>(module.find("main").unwrap()).unwrap();
    for handle in handles(&Engine::NATIVE, &module, main) {
        for (x, result) in [(4, 4), (5, 5), (6, 11)] {
            let mut words = [11i64, 12, 13, 14, 15, 16, 17];
            assert_eq!(handle.call(words.as_mut_ptr().cast(), x).unwrap(), result);
            let reversed = [17, 16, 15, 14, 13, 12, 11];
            assert_eq!(words == reversed, x >= 5, "{words:?}");
        }
    }
}

#[test]
fn only_the_path_that_needs_a_frame_can_overflow_the_stack() {
    let text = "idom 1
        fn @main(%x: i64, %y: i64) -> i64 {
        entry:
            %quotient: i64 = udiv %x, %y
            %is_whole: bool = eq %quotient, %x
            branch %is_whole, early, late
        early:
            return %y
        late:
            %array: slice mut i64 = array 1000000
            %place: ref mut i64 = element %array, %quotient
            %found: i64 = read %place
            return %found
        }";
    let module = Module::parse(text, "test.idom").unwrap_or_else(|error| panic!("{error}"));
    let main = module.typed::<(i64, i64), i64>(module.find("main").unwrap()).unwrap();
    let handle = idom::compile(&module).unwrap().get(main).unwrap();
    let outcome = |y| on_stack_of(512 << 10, || handle.call(8, y).map_err(|trap| trap.kind()));
    assert_eq!(
        [1, 0, 2].map(outcome),
        [Ok(1), Err(TrapKind::DivisionByZero), Err(TrapKind::StackOverflow)]
    );
}

/// Callees pop their arguments, and these tail calls pass an odd number more, and then fewer.
#[test]
fn the_stack_pointer_stays_a_multiple_of_16_through_tail_calls() {
    let list = |count: usize, item: &dyn Fn(usize) -> String| {
        Vec::from_iter((0..count).map(item)).join(", ")
    };
    let counts = [1, 9, 12, 11, 7, 10, 2];
    let mut text = "idom 1\n".to_owned();
    let address = (stack_pointer as *const ()).expose_provenance();
    let probe = format!("%to: ptr = const {address}\n%sp: i64 = call_c %to() as () -> i64");
    for (at, &count) in counts.iter().enumerate() {
        let end = match counts.get(at + 1) {
            Some(&next) => format!("tail_call @f{}({})", at + 1, list(next, &|_| "%seen".into())),
            None => "return %seen".to_owned(),
        };
        text += &format!(
            "fn @f{at}({}) -> i64 {{\n{probe}\n%seen: i64 = or %sp, %p{}\n{end}\n}}\n",
            list(count, &|param| format!("%p{param}: i64")),
            count - 1,
        )
    }
    let module = Module::parse(&text, "test.idom").unwrap_or_else(|error| panic!("{error}"));
    let first = module.typed::<u64, u64>(module.find("f0").unwrap()).unwrap();
    for handle in handles(&Engine::NATIVE, &module, first) {
        assert_eq!(handle.call(0).unwrap().trailing_zeros().min(4), 4);
    }
}
