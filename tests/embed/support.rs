//! Parsing, other programs, and running one test again in a process of its own.

use idom::{Code, Compiled, Module, types::Params, types::Results};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Output};

pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// A name that breaks whatever does not treat it as text.
pub const AWKWARD: &str = "a \"<größe>\"\n@b\0";

const CHILD: &str = "IDOM_TEST_CHILD";

#[track_caller]
pub fn parse(items: &str) -> Module {
    Module::parse(&format!("idom 1\n{items}"), "test.idom")
        .unwrap_or_else(|error| panic!("{error}"))
}

/// The function `name`, which the test vouches for.
pub fn vouched<P: Params, R: Results>(module: &Module, code: &Code, name: &str) -> Compiled<P, R> {
    let func = module.typed(module.find(name).unwrap()).unwrap();
    // SAFETY: each test's own code makes only valid accesses and calls.
    unsafe { code.get_unchecked(func) }.unwrap()
}

/// A directory for one test's files.
pub fn scratch(test: &str) -> PathBuf {
    let directory = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(test);
    std::fs::create_dir_all(&directory).unwrap();
    directory
}

/// Runs `command`, which must succeed with no warning, and gives what it printed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().expect("the program should start");
    assert_eq!((status.code(), &*String::from_utf8_lossy(&stderr)), (Some(0), ""), "{command:?}");
    String::from_utf8(stdout).unwrap()
}

pub fn is_child() -> bool {
    std::env::var_os(CHILD).is_some()
}

/// Runs the current test again, where [`is_child`] holds, as the last arguments of `launcher`.
pub fn run_as_child(launcher: &[&str]) -> Output {
    as_child(launcher).output().unwrap()
}

/// The command that [`run_as_child`] runs.
pub fn as_child(launcher: &[&str]) -> Command {
    let test = std::thread::current().name().expect("a test names its thread").to_owned();
    let program = crate::system::cross::program(std::env::current_exe().unwrap());
    let launcher = launcher.iter().map(OsStr::new);
    let mut words = launcher.chain([program.get_program()]).chain(program.get_args());
    let mut command = Command::new(words.next().unwrap());
    command.args(words).env(CHILD, "1");
    command.args([&test, "--exact", "--include-ignored", "--nocapture"]);
    command
}

/// Asserts that the current test passes when [`run_as_child`] runs it.
#[track_caller]
pub fn passes_as_child(launcher: &[&str]) {
    let Output { status, stdout, stderr } = run_as_child(launcher);
    let said = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    assert!(status.success() && said.contains("1 passed"), "{status}: {said}");
}

/// Runs `test` where no other test disturbs it, or is disturbed by it.
#[track_caller]
pub fn in_own_process(test: impl FnOnce()) {
    if is_child() { test() } else { passes_as_child(&[]) }
}

/// [`in_own_process`], for a test that uses `?`.
#[track_caller]
pub fn try_in_own_process(test: impl FnOnce() -> Outcome) -> Outcome {
    in_own_process(|| test().unwrap());
    Ok(())
}

#[track_caller]
pub fn assert_aborted(output: &Output, message: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(crate::system::has_aborted(output.status), "{}: {said}", output.status);
    assert!(said.contains(message), "{said}");
}
