use super::{Aarch64, Features, MAX_NEAR_CODE};
use crate::Compiler;
use crate::disassemble::disassemble;
use crate::pipeline::{Pipeline, Settings};
use crate::repr::Image;
use std::io::Write;
use std::process::{Command, Stdio};

#[test]
fn each_file_gives_its_expected_code() {
    crate::target::filetests::check_folder::<Aarch64>("filetests/aarch64", |cpu| match cpu {
        "lse" => Some(Features { lse: true, far_calls: false }),
        "far calls" => Some(Features { lse: false, far_calls: true }),
        _ => None,
    });
}

#[test]
fn an_image_is_filled_again_with_far_calls_only_if_it_is_very_large() {
    for (bytes, expected) in [(MAX_NEAR_CODE, &[false][..]), (MAX_NEAR_CODE + 4, &[false, true])] {
        let (mut image, mut passes) = (Image::default(), Vec::new());
        let write = |settings: &Settings<Aarch64>, image: &mut Image| {
            assert!(image.code.is_empty());
            image.code = vec![0; bytes];
            passes.push(settings.features.far_calls);
            Ok(())
        };
        Compiler::new().checked_settings().fill(&mut image, write).unwrap();
        assert_eq!(passes, expected);
    }
}

/// What `command` prints for this input.
pub(super) fn through(command: &str, input: &str) -> String {
    let mut words = command.split(' ');
    let mut command = Command::new(words.next().unwrap());
    let mut child =
        command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()).unwrap());
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success(), "{command:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The instructions of `assembly` that touch memory or order it, without their operands.
fn accesses(assembly: &str) -> Vec<String> {
    let access = |line: &str| {
        let mut words = line.split_whitespace().skip_while(|word| word.starts_with("0x"));
        match words.next()? {
            "dmb" => Some(format!("dmb {}", words.next()?)),
            name => ["ld", "st", "swp", "cas"]
                .iter()
                .any(|it| name.starts_with(it))
                .then(|| name.into()),
        }
    };
    assembly.lines().filter_map(access).collect()
}

#[test]
#[ignore = "needs clang"]
fn each_atomic_operation_has_the_accesses_and_the_fences_that_clang_gives_it() {
    let orderings =
        [("relaxed", 0), ("acquire", 2), ("release", 3), ("acq_rel", 4), ("seq_cst", 5)];
    let updates = ["add", "and", "or", "xor", "nand", "smin", "smax", "umin", "umax", "swap"];
    let (mut cases, mut c) = (Vec::new(), String::new());
    for (bits, (ordering, number)) in
        [8, 16, 32, 64].into_iter().flat_map(|bits| orderings.map(|it| (bits, it)))
    {
        let mut add = |sign, ours: String, theirs: String| {
            let ty = format!(
                "{sign} {}",
                ["char", "short", "int", "long"][(bits / 8u32).ilog2() as usize]
            );
            c += &format!("{ty} f{}({ty} *p, {ty} x, {ty} y) {{ {theirs}; }}\n", cases.len());
            cases.push((bits, ours));
        };
        let result = format!("%old: i{bits} =");
        for update in updates {
            let (sign, name) = match update {
                "swap" => ("unsigned", "exchange_n".to_owned()),
                "smin" | "smax" => ("signed", format!("fetch_{}", &update[1..])),
                "umin" | "umax" => ("unsigned", format!("fetch_{}", &update[1..])),
                _ => ("unsigned", format!("fetch_{update}")),
            };
            let family = if update == "swap" { "atomic" } else { "fetch" };
            let ours = format!("{result} {family}_{update} %p, %x, {ordering}\nreturn %old");
            add(sign, ours, format!("return __atomic_{name}(p, x, {number})"));
        }
        let ours =
            format!("{result} compare_exchange %p, %x, %y, {ordering}, relaxed\nreturn %old");
        add(
            "unsigned",
            ours,
            format!("__atomic_compare_exchange_n(p, &x, y, 0, {number}, 0); return x"),
        );
        if !ordering.contains("rel") || ordering == "relaxed" {
            let ours = format!("{result} atomic_load %p, {ordering}\nreturn %old");
            add("unsigned", ours, format!("return __atomic_load_n(p, {number})"));
        }
        if !ordering.contains("acq") {
            let ours = format!("atomic_store %p, %x, {ordering}\nreturn %y");
            add("unsigned", ours, format!("__atomic_store_n(p, x, {number}); return y"));
        }
        if ordering != "relaxed" {
            let ours = format!("fence {ordering}\nreturn %y");
            add("unsigned", ours, format!("__atomic_thread_fence({number}); return y"));
        }
    }

    for (lse, machine) in [(false, "armv8-a"), (true, "armv8.1-a")] {
        let clang = format!(
            "clang --target=aarch64-linux-gnu -march={machine} -mno-outline-atomics -O2 -S -xc - -o -"
        );
        let (assembly, mut settings) =
            (through(&clang, &c), Compiler::new().checked_settings::<Aarch64>());
        settings.features.lse = lse;
        let functions = Vec::from_iter(assembly.split("-- Begin function").skip(1));
        assert_eq!(functions.len(), cases.len());
        // For a `nand` with LSE, clang has a loop around `cas`, and we keep the exclusive one.
        for ((bits, body), theirs) in
            cases.iter().zip(functions).filter(|it| !(lse && it.0.1.contains("nand")))
        {
            let text = format!(
                "idom 1\nfn @f(%p: ref atomic i{bits}, %x: i{bits}, %y: i{bits}) -> i{bits} {{\n{body}\n}}"
            );
            let (program, image) = Pipeline::default().compile_text(&text, &settings);
            let ours = accesses(&disassemble::<super::decode::Decoder>(&program, &image));
            assert!(!ours.is_empty() && ours == accesses(theirs), "{body}: {ours:?}\n{theirs}");
        }
    }
}

/// A function calls another, takes its address and traps, across 130 MiB.
#[cfg(all(native, target_arch = "aarch64"))]
#[test]
fn far_calls_reach_past_128_mebibytes() {
    use idom_builder::{Module, TrapKind, engine::snapshot};
    let text = "idom 1
        fn @first(%x: i64) -> i64 {
            %address: ptr = func_address @last
            %y: i64 = call_indirect %address(%x) as (i64) -> i64
            %z: i64 = call @last(%y)
            %quotient: i64 = udiv %z, %x
            tail_call @last(%quotient)
        }
        fn @divide(%x: i64) -> i64 {
            %y: i64 = call @first(%x)
            return %y
        }
        fn @last(%x: i64) -> i64 {
            %y: i64 = add %x, %x
            return %y
        }";
    let module = Module::parse(text, "test.idom").unwrap();
    let (program, mut image) = (snapshot(&module), Image::default());
    let mut settings = Compiler::new().checked_settings::<Aarch64>();
    (settings.features.far_calls, settings.inlines, settings.transforms) = (true, false, false);
    for (func, _) in program.funcs() {
        Pipeline::default().compile(&program, func, &settings, &mut image).unwrap();
        image.code.resize(image.code.len().max(130 << 20), 0);
    }
    let code = crate::jit::Linker::default().link(program, &mut image, Default::default()).unwrap();
    let divide = module.typed::<i64, i64>(module.find("divide").unwrap()).unwrap();
    // SAFETY: the indirect call has the signature of its callee.
    let divide = unsafe { code.get_unchecked(divide) }.unwrap();
    assert_eq!(divide.call(5).unwrap(), 8);
    assert_eq!(divide.call(0).unwrap_err().kind(), TrapKind::DivisionByZero);
}
