//! The map for `perf`.

use crate::support::{AWKWARD, Outcome};
use idom::{CSignature, Compiler, Module};

#[test]
fn the_map_has_one_line_for_each_function_whatever_its_name() -> Outcome {
    let (module, path) = (Module::new(), format!("/tmp/perf-{}.map", std::process::id()));
    let func = module.declare::<(), ()>(AWKWARD);
    module.define(func, |b, (), ret| b.jump(ret, ()))?;
    let export = module.export_c("plain name", CSignature::new(&[], None), func)?;
    let code = Compiler::new().perf_map(true).threads(2).compile(&module)?;
    let map = std::fs::read_to_string(&path)?;
    std::fs::remove_file(path)?;
    let line = |name: &str| map.lines().rfind(|line| line.splitn(3, ' ').nth(2) == Some(name));
    assert_eq!(line(&format!("{AWKWARD:?}")).unwrap().split(' ').nth(1), Some("1"), "{map}");
    let start = format!("{:x} ", code.export_address(export)?.addr());
    assert!(line("plain name").unwrap().starts_with(&start), "{map}");
    Ok(())
}
