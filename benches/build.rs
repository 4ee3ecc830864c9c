//! Compiles the kernels with rustc, as a crate of their own: vectorising can be turned off only for
//! a whole crate, and the peers must keep it.

use std::env::var;
use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let out = var("OUT_DIR")?;
    let status = Command::new(var("RUSTC")?)
        .args(["src/kernels/with_rustc.rs", "--crate-name=rustc_kernels", "--crate-type=rlib"])
        .args(["--edition=2024", "--out-dir", &out, "-O", "-Ccodegen-units=1"])
        .args(["-Ctarget-cpu=native", "-Cno-vectorize-loops", "-Cno-vectorize-slp"])
        .status()?;
    println!("cargo::rerun-if-changed=src/kernels");
    println!("cargo::rustc-link-search={out}");
    if status.success() { Ok(()) } else { Err("rustc refused the kernels".into()) }
}
