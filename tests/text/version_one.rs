//! The files in `v1/` hold every instruction of format 1. They must work in every release.

use crate::reparsed;
use idom::{Module, Op, interpret};
use std::collections::HashSet;

pub const FILES: [(&str, &str); 4] = [
    ("control.idom", include_str!("v1/control.idom")),
    ("floats.idom", include_str!("v1/floats.idom")),
    ("integers.idom", include_str!("v1/integers.idom")),
    ("memory.idom", include_str!("v1/memory.idom")),
];

fn modules() -> impl Iterator<Item = Module> {
    FILES.iter().map(|(name, text)| Module::parse(text, name).unwrap())
}

#[test]
fn the_files_hold_every_operation() {
    let mut seen = HashSet::new();
    for module in modules() {
        for function in module.funcs().filter_map(|func| module.function(func).ok()) {
            for block in function.blocks() {
                let insts = function.params(block).chain(function.insts(block));
                seen.extend(insts.map(|inst| function.inst(inst).op()));
            }
        }
    }
    // The seal leaves neither of these, so look for them in the text.
    seen.extend([Op::Get, Op::Set].iter().filter(|op| FILES[0].1.contains(&format!(" {op} $"))));
    let missing: Vec<_> = Op::ALL.iter().filter(|op| !seen.contains(op)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn their_tests_pass_as_written_and_as_printed() {
    let mut passed = 0;
    for module in modules().flat_map(|module| [reparsed(&module), module]) {
        if let Some(twice) = module.find("twice") {
            module.bind(twice, |x: i64| 2 * x).unwrap();
        }
        let code = interpret(&module).unwrap();
        for test in module.funcs().filter(|&f| module.name(f).unwrap().starts_with("test")) {
            let test = module.typed::<(), ()>(test).unwrap();
            // SAFETY: the files' raw accesses stay inside their own data.
            unsafe { code.get_unchecked(test) }.unwrap().call().unwrap();
            passed += 1;
        }
    }
    assert_eq!(passed, 2 * 11);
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
    for (name, text) in [FILES[0], FILES[3]] {
        insta::assert_snapshot!(name, Module::parse(text, name).unwrap());
    }
}
