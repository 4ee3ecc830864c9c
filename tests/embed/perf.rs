//! The map for `perf`.

use crate::support::{
    AWKWARD, Outcome, in_own_process, is_child, parse, passes_as_child, scratch, vouched,
};
use idom::{CSignature, Compiler, Module};
use std::process::Command;

#[test]
fn the_map_has_one_line_for_each_function_whatever_its_name() -> Outcome {
    let (module, path) = (Module::new(), format!("/tmp/perf-{}.map", std::process::id()));
    let func = module.declare::<(), ()>(AWKWARD);
    module.define(func, |b, (), ret| b.jump(ret, ()))?;
    let export = module.export_c("plain name", CSignature::new(&[], None), func)?;
    let code = Compiler::new().perf_map(true).threads(2).compile(&module)?;
    let map = std::fs::read_to_string(&path)?;
    std::fs::remove_file(path)?;
    let one_return = if cfg!(target_arch = "aarch64") { "4" } else { "1" };
    let line = |name: &str| map.lines().rfind(|line| line.splitn(3, ' ').nth(2) == Some(name));
    assert_eq!(line(&format!("{AWKWARD:?}")).unwrap().split(' ').nth(1), Some(one_return), "{map}");
    let start = format!("{:x} ", code.export_address(export)?.addr());
    assert!(line("plain name").unwrap().starts_with(&start), "{map}");
    Ok(())
}

/// Compiles a function of this name, runs its loop for `trips`, and drops it.
fn spin(name: &str, trips: u64) -> Outcome {
    let module = parse(&format!(
        "fn @{name}(%trips: i64) {{
            jump again(%trips)
        again(%left: i64):
            %one: i64 = const 1
            %less: i64 = sub %left, %one
            %is_last: bool = eq %left, %one
            branch %is_last, done, again(%less)
        done:
            return
        }}"
    ));
    let code = Compiler::new().perf_map(true).compile(&module)?;
    Ok(vouched::<u64, ()>(&module, &code, name).call(trips)?)
}

#[test]
fn no_address_gets_a_second_name() {
    in_own_process(|| {
        (0..1000).for_each(|_| spin("brief", 1).unwrap());
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let map = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        let start = |line: &str| u64::from_str_radix(line.split(' ').next().unwrap(), 16).unwrap();
        let starts: Vec<_> = map.lines().map(start).collect();
        assert!(starts.len() >= 1000 && starts.is_sorted_by(|a, b| a < b));
        assert!(starts[starts.len() - 1] - starts[0] < 1000 * 512, "the code is packed");
    });
}

#[test]
#[ignore = "needs perf"]
fn perf_names_code_that_has_been_dropped() -> Outcome {
    let names = ["first_loop", "second_loop"];
    if is_child() {
        return names.iter().try_for_each(|name| spin(name, 300_000_000));
    }
    let data = scratch("perf").join("perf.data").display().to_string();
    passes_as_child(&["perf", "record", "--no-buildid", "-e", "cpu-clock:u", "-o", &data]);
    let report = Command::new("perf").args(["report", "--stdio", "-i", &data]).output()?;
    let report = String::from_utf8(report.stdout)?;
    assert!(names.iter().all(|name| report.contains(name)), "{report}");
    Ok(())
}
