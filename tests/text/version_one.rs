//! The files in `v1/` hold every item and instruction of format 1. They must work in every release,
//! so they are never rewritten: what a release adds to the format goes in a new file.

use crate::reparsed;
use idom::{Module, Op, TrapKind, compile, interpret};
use std::collections::HashSet;

pub const FILES: [(&str, &str); 13] = [
    ("control.idom", include_str!("v1/control.idom")),
    ("floats.idom", include_str!("v1/floats.idom")),
    ("integers.idom", include_str!("v1/integers.idom")),
    ("memory.idom", include_str!("v1/memory.idom")),
    ("declarations.idom", include_str!("v1/declarations.idom")),
    ("items.idom", include_str!("v1/items.idom")),
    ("wide.idom", include_str!("v1/wide.idom")),
    ("tail_calls.idom", include_str!("v1/tail_calls.idom")),
    ("roots.idom", include_str!("v1/roots.idom")),
    ("handlers.idom", include_str!("v1/handlers.idom")),
    ("marks.idom", include_str!("v1/marks.idom")),
    ("enums.idom", include_str!("v1/enums.idom")),
    ("words.idom", include_str!("v1/words.idom")),
];

fn modules() -> impl Iterator<Item = Module> {
    FILES.iter().map(|(name, text)| Module::parse(text, name).unwrap())
}

#[test]
fn the_files_hold_every_operation() {
    let mut seen = HashSet::new();
    for module in modules() {
        for function in module.funcs().filter_map(|func| module.body(func).ok()) {
            for block in function.blocks() {
                let insts = function.params(block).chain(function.insts(block));
                seen.extend(insts.map(|inst| function.inst(inst).op()));
            }
        }
    }
    // The seal leaves neither of these, so look for them in the text.
    seen.extend([Op::Get, Op::Set].iter().filter(|op| FILES[0].1.contains(&format!(" {op} $"))));
    let missing: Vec<_> = idom_builder::ir::OPS.iter().filter(|op| !seen.contains(op)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn the_files_hold_every_kind_of_trap_that_has_a_name() {
    let mut seen = HashSet::new();
    for module in modules() {
        for function in module.funcs().filter_map(|func| module.body(func).ok()) {
            let insts = function.blocks().flat_map(|block| function.insts(block));
            seen.extend(insts.filter_map(|inst| function.inst(inst).trap_kind()));
        }
    }
    let kinds = (0..).map_while(TrapKind::from_code);
    assert_eq!(Vec::from_iter(kinds.filter(|kind| !seen.contains(kind))), []);
}

#[test]
fn the_files_are_as_they_were_released() {
    let hash = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let releases =
        [("0.1.0", 0..6, 14_968_074_289_170_142_505), ("0.2.0", 6..13, 7_398_365_312_518_479_152)];
    for (release, files, released) in releases {
        let bytes = FILES[files].iter().flat_map(|file| file.1.bytes());
        let found = bytes.filter(|&byte| byte != b'\r').fold(0, hash);
        assert_eq!(found, released, "mend the parser, not the files of {release}");
    }
}

#[test]
fn an_operation_has_one_name_in_rust_and_in_text() {
    for op in idom_builder::ir::OPS {
        assert_eq!(format!("{op:?}").to_lowercase(), op.name().replace('_', ""));
    }
}

#[test]
fn their_tests_pass_as_written_and_as_printed() {
    let mut passed = 0;
    for module in modules().flat_map(|module| [reparsed(&module), module]) {
        if let Some(twice) = module.find("twice") {
            module.bind(twice, |x: i64| 2 * x).unwrap();
        }
        for test in module.funcs().filter(|&f| module.name(f).unwrap().starts_with("test")) {
            let test = module.typed::<(), ()>(test).unwrap();
            for code in [interpret(&module).unwrap(), compile(&module).unwrap()] {
                // SAFETY: the files' raw accesses stay inside their own data.
                unsafe { code.get_unchecked(test) }.unwrap().call().unwrap();
            }
            passed += 1;
        }
    }
    assert_eq!(passed, 2 * 25);
}

#[test]
fn parsed_code_calls_c() {
    extern "C" fn widen(byte: u32) -> u32 {
        byte
    }
    let module = modules().next().unwrap();
    module.bind(module.find("twice").unwrap(), |x: i64| 2 * x).unwrap();
    let caller = module.typed::<(*const u8, u8), u32>(module.find("call <C>").unwrap()).unwrap();
    // SAFETY: `widen` reads the 32 bits to which C extends a `uint8_t`.
    let caller = unsafe { compile(&module).unwrap().get_unchecked(caller) }.unwrap();
    assert_eq!(caller.call(widen as *const u8, 200).unwrap(), 200);
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let variants: [fn(&str) -> String; 7] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.replace("    ", "\t"),
        |text| text.replace('\n', " \t\n"),
        |text| format!("\n{}", text.replace('\n', "\n\n  \n")),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
        |text| format!("// ünïcode\n{text}// no line break follows"),
    ];
    for ((name, text), clean) in FILES.iter().zip(modules()) {
        for variant in variants {
            assert_eq!(Module::parse(&variant(text), name).unwrap().to_string(), clean.to_string());
        }
    }
}

#[test]
fn the_printed_form_is_stable() {
    for (name, text) in FILES {
        insta::assert_snapshot!(name, Module::parse(text, name).unwrap());
    }
}
