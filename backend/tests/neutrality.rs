//! Nothing in `repr` or `pipeline` names a target, a register or an encoding, even in a comment.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

/// A word counts with any number after it, so `xmm` stands for `xmm15` too.
const STEMS: &str = "xmm ymm zmm sse avx bmi neon sve riscv aarch amd sysv";
const WORDS: &str = "x64 x86 i386 intel arm64 win64 linux systemv \
    rax rbx rcx rdx rsi rdi rbp rsp rip eax ebx ecx edx esi edi ebp esp al cl eflags rflags \
    r8 r9 r10 r11 r12 r13 r14 r15 \
    modrm rel8 rel32 sib rex vex evex lea cmov jcc setcc movzx movsx movaps movups imul idiv lzcnt tzcnt popcnt";

/// The words of `line`, in lower case, with names split at underscores and capitals.
fn words(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    for name in line.split(|c: char| !c.is_ascii_alphanumeric()) {
        let parts =
            name.as_bytes().chunk_by(|a, b| a.is_ascii_uppercase() || !b.is_ascii_uppercase());
        words.extend(parts.map(|part| String::from_utf8_lossy(part).to_lowercase()));
        words.push(name.to_lowercase());
    }
    words
}

fn names_a_target(line: &str) -> bool {
    static BANNED: LazyLock<[HashSet<&str>; 2]> =
        LazyLock::new(|| [WORDS, STEMS].map(|list| list.split_whitespace().collect()));
    let [whole, stems] = &*BANNED;
    let is_banned = |word: &String| {
        whole.contains(&**word) || stems.contains(word.trim_end_matches(char::is_numeric))
    };
    words(line).iter().any(is_banned)
}

#[test]
fn the_search_finds_words_inside_names_but_not_inside_other_words() {
    for line in ["use crate::target::x64;", "X64", "// in `xmm15`", "ModRM", "has_avx2", "SseOp"] {
        assert!(names_a_target(line), "{line}");
    }
    assert!(!names_a_target("// The assembler passes a clean class, at least 0x64 bytes."));
}

#[test]
fn the_shared_stages_name_no_target() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut pending = vec![source.join("repr"), source.join("pipeline")];
    let (mut files, mut found) = (0, String::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if !path.ends_with("tests.rs") {
            files += 1;
            let text = std::fs::read_to_string(&path).unwrap();
            for (line, number) in text.lines().zip(1..).filter(|line| names_a_target(line.0)) {
                found += &format!("{}:{number}: {line}\n", path.display());
            }
        }
    }
    assert!(files > 20, "only {files} files were read");
    assert!(found.is_empty(), "\n{found}");
}
