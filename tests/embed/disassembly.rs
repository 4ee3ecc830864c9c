//! Assembly with the IR beside it.

use crate::support::{Outcome, parse};
use idom::Compiler;

#[test]
fn instructions_stand_beside_their_ir_and_name_their_symbols() -> Outcome {
    let module = parse(
        r#"import c @"a <\"b\">\n"(f64)
        fn @shrink(%x: f64) -> f64 {
            %tenth: f64 = const 0.1
            %product: f64 = fmul %x, %tenth
            return %product
        }
        fn @main(%x: f64, %go: bool) {
            branch %go, work, done
        work:
            %small: f64 = call @shrink(%x)
            call @"a <\"b\">\n"(%small)
            jump done
        done:
            return
        }"#,
    );
    let text = Compiler::new().baseline_cpu(true).disassemble(&module)?;
    let has =
        |parts: &[&str]| text.lines().any(|line| parts.iter().all(|part| line.contains(part)));
    assert!(has(&["fn @shrink(%x: f64) -> f64 {"]) && has(&["work:"]), "{text}");
    let (multiply, call) = match cfg!(target_arch = "aarch64") {
        true => ("fmul d", r#"adrp x16, @"a <\"b\">\n""#),
        false => ("mulsd xmm", r#"call qword ptr [@"a <\"b\">\n"]"#),
    };
    assert!(has(&[multiply, "; %product: f64 = fmul %x, %tenth  (in @shrink)"]), "{text}");
    assert!(has(&[call]), "{text}");
    assert!(has(&["bytes of constants"]) && !has(&["(bad)"]), "{text}");
    Ok(())
}
