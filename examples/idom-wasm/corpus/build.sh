#!/bin/bash
# Builds real C programs twice: NAME.wasm with clang, and NAME.native with gcc. NAME.expected is
# the checksum that the native build prints. Files that are newer than their driver are kept.
#
#   build.sh [DIRECTORY]      (default: target/corpus)
#
# Needs Debian's gcc, clang, lld, wasi-libc and libclang-rt-dev-wasm32.
set -euo pipefail
shopt -s extglob
here=$(cd "$(dirname "$0")" && pwd)
out=${1:-$here/../../../target/corpus}
source "$here/fetch.sh" "$out"

is_fresh() { [ "$1" -nt "$here/${1%.*}.c" ] && [ "$1" -nt "$here/driver.h" ]; }

wasm() {
    local name=$1
    shift
    is_fresh "$name.wasm" && return
    echo "building $name.wasm"
    clang --target=wasm32-wasi --sysroot=/usr -O2 -w -ffp-contract=off -I"$here/stubs" \
        -D_WASI_EMULATED_SIGNAL -Wl,-z,stack-size=1048576,--strip-debug \
        "$here/$name.c" "$@" -o "$name.wasm"
}

native() {
    local name=$1
    shift
    is_fresh "$name.expected" && return
    echo "building $name.native"
    gcc -O2 -w -ffp-contract=off "$here/$name.c" "$@" -lm -o "$name.native"
    local checksum
    checksum=$("./$name.native")
    echo "$checksum" > "$name.expected"
}

for build in wasm native; do
    $build floats
    $build zlib -I$zlib $zlib/!(gz*).c
    $build lz4 -I$lz4 $lz4/lz4{,hc}.c
    $build bzip2 -I$bzip2 -DBZ_NO_STDIO \
        $bzip2/{blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c
    # Lua seeds its hashes and its sort from the clock unless told otherwise.
    $build lua -I$lua '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0' \
        $lua/!(lua|luac|linit|liolib|loadlib|loslib).c
    $build sqlite -I$sqlite -DSQLITE_OS_OTHER -DSQLITE_THREADSAFE=0 -DSQLITE_TEMP_STORE=3 \
        -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_OMIT_LOCALTIME $sqlite/sqlite3.c
    $build zstd -I$zstd -DZSTD_DISABLE_ASM -DZSTD_NO_INTRINSICS -DZSTD_TRACE=0 \
        $zstd/{common,compress,decompress}/*.c
done

# These have intrinsics for WebAssembly, and plain C for the native build.
for name in audio image records; do
    wasm $name -msimd128
    native $name
done
