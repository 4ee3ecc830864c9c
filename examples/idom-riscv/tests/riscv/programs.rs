//! Real C programs, against QEMU.

use std::path::Path;
use std::process::Command;

#[test]
#[ignore = "needs qemu-riscv64, and the programs of guests/build.sh"]
fn each_guest_prints_what_it_does_under_qemu() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/guests");
    for name in ["bzip2", "lua", "lz4", "puzzles", "sqlite", "zlib", "zstd"] {
        let guest = folder.join(name).with_extension("elf");
        let [ours, theirs] = [env!("CARGO_BIN_EXE_idom-riscv"), "qemu-riscv64"]
            .map(|emulator| Command::new(emulator).arg(&guest).output().unwrap());
        assert!(
            theirs.status.success() && theirs.stdout.starts_with(name.as_bytes()),
            "{theirs:?}"
        );
        assert_eq!(ours, theirs);
    }
}
