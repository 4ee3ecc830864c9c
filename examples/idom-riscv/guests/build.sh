#!/bin/bash
# Builds real C programs as static RV64IM Linux executables, NAME.elf. Each takes no input and prints
# a checksum. Files that are newer than their sources are kept.
#
#   build.sh [DIRECTORY]      (default: target/guests)
#
# Needs Debian's gcc-riscv64-unknown-elf and picolibc-riscv64-unknown-elf.
set -euo pipefail
shopt -s extglob
here=$(cd "$(dirname "$0")" && pwd)
corpus=$here/../../idom-wasm/corpus
out=${1:-$here/../../../target/guests}
source "$corpus/fetch.sh" "$out"

picolibc=/usr/lib/picolibc/riscv64-unknown-elf

# Picolibc's own specs would link for a microcontroller, so its folders are named here instead.
guest() {
    local driver=$1 elf
    shift
    elf=$(basename "$driver" .c).elf
    [ "$elf" -nt "$driver" ] && [ "$elf" -nt "$corpus/driver.h" ] && [ "$elf" -nt "$here/linux.c" ] && return
    echo "building $elf"
    riscv64-unknown-elf-gcc -march=rv64im -mabi=lp64 -static -nostdlib -w -ftls-model=local-exec \
        -isystem $picolibc/include -L$picolibc/lib/rv64im/lp64 -ffunction-sections -Wl,--gc-sections \
        "$here/linux.c" "$driver" "$@" -lc -lgcc -o "$elf"
}

# SQLite takes as long to build as the rest together.
guest "$corpus/sqlite.c" -O1 -DSHRINK=10 -I$sqlite -DSQLITE_OS_OTHER -DSQLITE_THREADSAFE=0 \
    -DSQLITE_TEMP_STORE=3 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_OMIT_LOCALTIME $sqlite/sqlite3.c &
guest "$corpus/zlib.c" -O3 -DSHRINK=2 -I$zlib $zlib/!(gz*).c
guest "$corpus/lz4.c" -O2 -DSHRINK=5 -I$lz4 $lz4/lz4{,hc}.c
guest "$corpus/bzip2.c" -O2 -DSHRINK=2 -I$bzip2 -DBZ_NO_STDIO \
    $bzip2/{blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c
guest "$corpus/lua.c" -O2 -DSHRINK=10 -I$lua '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0' \
    $lua/!(lua|luac|linit|liolib|loadlib|loslib).c
guest "$corpus/zstd.c" -Os -DSHRINK=10 -I$zstd -DZSTD_DISABLE_ASM -DZSTD_NO_INTRINSICS \
    -DZSTD_NO_INLINE -DZSTD_TRACE=0 $zstd/{common,compress,decompress}/*.c
guest "$here/puzzles.c" -O0 -I"$corpus"
wait $!
