//! Assembly with the IR beside it.

use crate::support::{Outcome, parse};
use idom::Compiler;

#[test]
fn instructions_stand_beside_their_ir_and_name_their_symbols() -> Outcome {
    let module = parse(
        r#"import c @"a <\"b\">\n"(f64)
        fn @halve(%x: f64) -> f64 {
            %half: f64 = const 0.5
            %product: f64 = fmul %x, %half
            return %product
        }
        fn @main(%x: f64, %go: bool) {
            branch %go, work, done
        work:
            %small: f64 = call @halve(%x)
            call @"a <\"b\">\n"(%small)
            jump done
        done:
            return
        }"#,
    );
    let text = Compiler::new().baseline_cpu(true).disassemble(&module)?;
    let has =
        |parts: &[&str]| text.lines().any(|line| parts.iter().all(|part| line.contains(part)));
    assert!(has(&["fn @halve(%x: f64) -> f64 {"]) && has(&["work:"]), "{text}");
    let (first, call) = match cfg!(target_arch = "aarch64") {
        true => ("fmov d", r#"adrp x16, @"a <\"b\">\n""#),
        false => ("mulsd xmm", r#"call qword ptr [@"a <\"b\">\n"]"#),
    };
    assert!(has(&[first, "; %product: f64 = fmul %x, %half  (in @halve)"]), "{text}");
    assert!(has(&[call]), "{text}");
    // On AArch64 an instruction can hold this constant.
    assert_eq!(has(&["bytes of constants"]), cfg!(target_arch = "x86_64"), "{text}");
    assert!(!has(&["(bad)"]), "{text}");
    Ok(())
}
