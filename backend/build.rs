//! Sets `cfg(native)` where generated code can run: 64-bit Linux on x86-64.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(native)");
    let is =
        |key, value| std::env::var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|v| v == value);
    if is("ARCH", "x86_64") && is("OS", "linux") && is("POINTER_WIDTH", "64") {
        println!("cargo::rustc-cfg=native");
    }
}
