#!/bin/bash
# Puts the sources of the C libraries in DIRECTORY/sources. They come inside crates, which cargo fetches.
# It leaves the shell in DIRECTORY, with the path of each library in a variable.
#
#   source fetch.sh DIRECTORY
set -euo pipefail
mkdir -p "$1/fetch"
cd "$1"

if [ ! -d sources ]; then
    touch fetch/lib.rs
    cat > fetch/Cargo.toml <<END
[workspace]
[package]
name = "sources"
edition = "2024"
[lib]
path = "lib.rs"
[dependencies]
bzip2-sys = "=0.1.13"
libsqlite3-sys = "=0.41.0"
libz-sys = "=1.1.33"
lua-src = "=551.1.1"
lz4-sys = "=1.11.1"
zstd-sys = "=2.2.1"
END
    cargo vendor --quiet --respect-source-config --manifest-path fetch/Cargo.toml fetch/sources
    mv fetch/sources sources
fi

zlib=sources/libz-sys/src/zlib
lz4=sources/lz4-sys/liblz4/lib
bzip2=sources/bzip2-sys/bzip2-1.0.8
lua=sources/lua-src/lua-5.4.9
sqlite=sources/libsqlite3-sys/sqlite3
zstd=sources/zstd-sys/zstd/lib
