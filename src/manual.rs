//! The manual. Start with the [tutorial].
//!
//! These modules hold only documentation, and cannot be imported. The same pages are the Markdown files in
//! the package's folder `docs`.
//!
#![cfg_attr(not(doctest), doc = idom_macros::manual!("README.md" "Manual"))]

/// Makes a module for each file. Rustdoc's search reads only names, so each lists its topics as aliases.
/// Doctests take the file as it is, so that a failure names the right line, and run where `cfg` holds.
macro_rules! pages {
    ($($name:ident $file:literal [$($topic:literal),*] $(if $cfg:meta)?;)*) => {$(
        #[cfg_attr(not(doctest), doc = idom_macros::manual!($file))]
        #[cfg_attr(all(doctest $(, $cfg)?), doc = include_str!(concat!("../", $file)))]
        $(#[doc(alias = $topic)])*
        pub mod $name {}
    )*};
}

pages! {
    architecture "docs/architecture.md" ["backend", "register allocation"];
    builder "docs/builder.md" ["graph form", "scoped form", "seal", "phi", "block parameter"];
    changelog "CHANGELOG.md" ["release notes", "upgrading"];
    cli "docs/cli.md" ["command line"];
    contributing "docs/contributing.md" ["porting", "new operation"];
    debugging "docs/debugging.md" ["gdb", "perf", "disassembly", "DWARF"]
        if all(feature = "debug-info", feature = "disassemble");
    dominance "docs/dominance.md" ["does not dominate all uses", "SSA"];
    editing "docs/editing.md" ["analysis", "inlining", "dominator tree"];
    embedding "docs/embedding.md" ["fuel", "interruption", "host function", "stack overflow"];
    emulators "docs/emulators.md" ["tiering", "binary translation", "RISC-V"];
    errors "docs/errors.md" ["borrow checker", "rust-analyzer", "E0277", "E0499", "E0505", "E0597"];
    explain "docs/explain.md" ["ssa.html", "HTML", "compiler explorer"] if feature = "explain";
    ffi "docs/ffi.md" ["calling C", "C ABI", "variadic"];
    hosts "docs/hosts.md" ["platforms", "Linux", "Windows", "macOS", "AArch64"];
    ir "docs/ir.md" ["instructions", "opcodes", "limits"];
    linking "docs/linking.md" ["function tables", "lazy compilation", "hot swapping", "REPL"];
    loops "docs/loops.md" ["vectorisation", "vectorization", "unrolling", "bounds checks"];
    macros "docs/macros.md" ["macro language", "staging", "closures", "goto"];
    methods "docs/methods.md" ["iterators", "slices", "strings"];
    migrating "docs/migrating.md" ["LLVM", "Cranelift", "inkwell"];
    objects "docs/objects.md" ["AOT", "ELF", "cross-compilation"] if feature = "object";
    performance "docs/performance.md" ["benchmarks"];
    runtimes "docs/runtimes.md" ["garbage collection", "GC", "exceptions", "Lox"];
    safety "docs/safety.md" ["undefined behaviour", "sandbox", "soundness"];
    stability "docs/stability.md" ["semver", "MSRV", "features"];
    testing "docs/testing.md" ["fuzzing"];
    text "docs/text.md" ["IR text", "parsing", "printing"];
    tutorial "docs/tutorial.md" ["getting started"];
    vectors "docs/vectors.md" ["atomics", "i128", "AVX2", "NEON"];
    wasm "docs/wasm.md" ["WebAssembly", "WASI"];
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

/// The source of the programs in the package's folder `examples`.
#[cfg(not(doctest))]
pub mod examples {
    macro_rules! listings {
        ($($name:ident)*) => {$(
            #[doc = concat!("`cargo run --example ", stringify!($name), "`\n\n````")]
            #[doc = include_str!(concat!("../examples/", stringify!($name), ".rs"))]
            #[doc = "````"]
            pub mod $name {}
        )*};
    }

    listings!(brainfuck not_dominated power query regex sum_below tiny_language);
}
