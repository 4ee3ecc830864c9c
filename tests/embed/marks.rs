//! Functions that are marked as cold or pure.

use crate::support::{Outcome, parse};
use idom::{Cold, Module, Pure, compile};

#[test]
fn marks_are_printed_and_parsed() -> Outcome {
    let items = "
import pure cold @a(i64) -> i64
import unsafe pure @b(ptr) -> i64
import c cold @abort()
declare cold @d()
replaceable cold @e() = @f
export cold @g() = @f

fn cold @f() {
entry:
    return
}
";
    let printed = parse(items).to_string();
    assert_eq!(printed, format!("idom 1\n{items}"));

    let module = parse("import @a(i64) -> i64");
    module.bind(module.find("a").unwrap(), Pure(|x: i64| x))?;
    module.mark_cold(module.import("b", |x: i64| x))?;
    let twice = Cold(Pure(|x: i64| 2 * x));
    let f = idom::define!(module, {
        fn f(x: i64) -> i64 {
            twice(x)
        }
    })?;
    assert_eq!(compile(&module)?.get(f)?.call(4)?, 8);
    for line in ["import pure @a(", "import cold @b(", "import pure cold @twice("] {
        assert!(module.to_string().contains(line), "{module}");
    }
    assert!(Module::new().mark_cold(f).is_err());
    Ok(())
}

#[test]
fn a_cold_function_is_not_inlined() -> Outcome {
    let module = Module::new();
    let (_, rare) = idom::define!(module, {
        fn sum(xs: &[i64]) -> i64 {
            let mut total = 0;
            for &x in xs {
                total += if x < 0 { rare(x) } else { x };
            }
            total
        }
        fn rare(x: i64) -> i64 {
            if x < -100 { 100 } else { -x }
        }
    })?;
    let inlines = || {
        let remarks = idom::Compiler::new().remarks(&module).unwrap();
        remarks.iter().any(|remark| remark.kind() == idom::RemarkKind::Inlined)
    };
    assert!(inlines());
    module.mark_cold(rare)?;
    assert!(!inlines());
    Ok(())
}
