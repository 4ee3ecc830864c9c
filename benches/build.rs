//! Compiles the kernels with rustc. They are a crate of their own, since the target CPU can be
//! chosen only for a whole crate.

use std::env::var;
use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let out = var("OUT_DIR")?;
    println!("cargo::rerun-if-changed=src/kernels");
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-check-cfg=cfg(without_idom)");
    let status = Command::new(var("RUSTC")?)
        .args(["src/kernels/with_rustc.rs", "--crate-name=rustc_kernels", "--crate-type=rlib"])
        .args(["--edition=2024", "--cfg=without_idom", "--out-dir", &out])
        .args(["-O", "-Ccodegen-units=1", "-Ctarget-cpu=x86-64-v3"])
        .status()?;
    if !status.success() {
        return Err("rustc refused the kernels".into());
    }
    Ok(())
}
