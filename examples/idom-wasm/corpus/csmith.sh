#!/bin/bash
# Builds random C programs to SEED-O0.wasm and SEED-O2.wasm, and writes what Node.js prints for each
# to a .expected file. A native build would not do: `long` has another size there. Seeds whose
# programs run for more than a second are passed over, since csmith does not promise that they end.
#
#   csmith.sh [COUNT [DIRECTORY]]      (default: 300 target/csmith)
#
# Needs Debian's csmith, libcsmith-dev, nodejs, clang, lld, wasi-libc and libclang-rt-dev-wasm32.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
count=${1:-300}
out=${2:-$here/../../../target/csmith}
mkdir -p "$out"
cd "$out"

run_in_node='
const wasi = new (require("wasi").WASI)({ version: "preview1", args: ["program"] });
const code = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
process.exitCode = wasi.start(new WebAssembly.Instance(code, { wasi_snapshot_preview1: wasi.wasiImport }));'

# Succeeds unless the program takes too long. Any other failure ends the script.
build() {
    local seed=$1 level name
    csmith --seed "$seed" > "$seed.c" || exit
    for level in O0 O2; do
        name=$seed-$level
        clang --target=wasm32-wasi --sysroot=/usr -$level -w -I/usr/include/csmith \
            -Wl,-z,stack-size=1048576,--strip-debug "$seed.c" -o "$name.wasm" || exit
        { (ulimit -t 1 && exec node --no-warnings -e "$run_in_node" "$name.wasm") > printed; } 2> errors
        case $? in
            0) mv printed "$name.expected" ;;
            137) rm -f "$seed"-O?.*; return 1 ;;
            *) echo "Node.js could not run $name.wasm: $(cat errors)" >&2; exit 1 ;;
        esac
    done
}

for ((seed = 1, kept = 0; kept < count; seed++)); do
    if [ -e "$seed-O2.expected" ] || { [ ! -e "$seed.slow" ] && build $seed; }; then
        kept=$((kept + 1))
    else
        touch "$seed.slow"
    fi
done
echo "$count programs in $PWD, from seeds 1 to $((seed - 1))"
