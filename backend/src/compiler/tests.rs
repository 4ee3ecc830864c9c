use super::*;

impl Compiler {
    /// Its settings for the baseline CPU of `T`, on Linux unless it has a target, with the
    /// allocation checker on.
    pub(crate) fn checked_settings<T: Target>(self) -> Settings<T> {
        let triple = self.target.unwrap_or(Triple::X64Linux);
        self.check_allocation(true).choices.settings(triple, None)
    }
}

#[test]
fn any_number_of_threads_gives_the_same_image() {
    let module = Module::new();
    let mut callee = module.import("first", |x: i64| x + 1);
    for size in 0..60 {
        let func = module.declare::<i64, i64>(format!("f{size}"));
        let defined = module.define(func, |mut b, x, ret| {
            let value = b.var(x);
            for step in 0..size {
                b.set(value, b.div(b.call(callee, value), x));
                b.jump_if(b.lt(value, step), ret, value);
            }
            b.jump(ret, value)
        });
        defined.unwrap();
        callee = func;
    }
    let image = |threads| {
        let mut compiler = Compiler::new().threads(threads);
        compiler.make_image(&snapshot(&module), &compiler.settings(None)).unwrap();
        let Image { code, references, sites, funcs, .. } = compiler.image;
        assert_eq!(funcs.len(), 60);
        (code, format!("{references:?} {sites:?} {funcs:?}"))
    };
    assert_eq!(image(1), image(2));
    assert_eq!(image(1), image(7));
}

#[test]
#[cfg(native)]
fn only_code_for_the_host_can_run() {
    use Triple::*;
    for triple in [X64Linux, X64Windows, X64MacOs, Aarch64Linux, Aarch64MacOs] {
        let outcome = Compiler::new().target(triple).compile(&Module::new());
        let refusal = format!("code for {triple} cannot run on {}", Triple::HOST);
        let message = outcome.err().map(|error| (error.kind(), error.message().to_owned()));
        assert_eq!(message, (triple != Triple::HOST).then_some((ErrorKind::Unsupported, refusal)));
    }
}

#[test]
fn a_target_that_is_not_built_names_its_feature() {
    for (triple, is_built, feature) in [
        (Triple::X64Linux, cfg!(x64), "`x86-64`"),
        (Triple::Aarch64MacOs, cfg!(aarch64), "`aarch64`"),
    ] {
        let error = Compiler::new().target(triple).remarks(&Module::new()).err();
        assert_eq!(error.map(|it| it.to_string().contains(feature)), (!is_built).then_some(true));
    }
}
