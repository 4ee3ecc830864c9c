//! Compiles the kernels with rustc, twice. Each is a crate of its own, since the target CPU and the
//! vectoriser can be chosen only for a whole crate.

use std::env::var;
use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let out = var("OUT_DIR")?;
    println!("cargo::rerun-if-changed=src/kernels");
    println!("cargo::rustc-link-search={out}");
    let scalar = ["-Cno-vectorize-loops", "-Cno-vectorize-slp"];
    for (name, flags) in [("rustc_kernels", &[][..]), ("rustc_scalar_kernels", &scalar)] {
        let status = Command::new(var("RUSTC")?)
            .args(["src/kernels/with_rustc.rs", "--crate-name", name, "--crate-type=rlib"])
            .args(["--edition=2024", "--out-dir", &out, "-O", "-Ccodegen-units=1"])
            .arg("-Ctarget-cpu=native")
            .args(flags)
            .status()?;
        if !status.success() {
            return Err("rustc refused the kernels".into());
        }
    }
    Ok(())
}
