//! Sets `cfg(native)` where generated code can run, and a `cfg` for each target that is built.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is =
        |key, value| std::env::var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|v| v == value);
    let has = |feature| std::env::var_os(format!("CARGO_FEATURE_{feature}")).is_some();

    let is_unix = is("OS", "linux") || is("OS", "macos");
    let has_backend = (is("ARCH", "x86_64") && (is_unix || is("OS", "windows")))
        || (is("ARCH", "aarch64") && is_unix && is("ENDIAN", "little"));
    // Miri can run neither machine code nor the system's calls, but it can run the interpreter.
    let is_miri = std::env::var_os("CARGO_CFG_MIRI").is_some();
    let native = has_backend && is("POINTER_WIDTH", "64") && !is_miri;
    // A host that has no native code makes objects and assembly for x86-64.
    let on_aarch64 = native && is("ARCH", "aarch64");
    let (x64, aarch64) = (has("X86_64") || !on_aarch64, has("AARCH64") || on_aarch64);
    for (name, holds) in [("native", native), ("x64", x64), ("aarch64", aarch64)] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
}
