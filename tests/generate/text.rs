//! IR text that is nearly right. The parser must refuse it with a place, or give a sound module.

use super::dice::Dice;
use super::sealed::check_sealed;
use idom::Module;

const SAMPLES: [&str; 6] = [
    include_str!("../text/v1/control.idom"),
    include_str!("../text/v1/floats.idom"),
    include_str!("../text/v1/integers.idom"),
    include_str!("../text/v1/memory.idom"),
    include_str!("../text/v1/wide.idom"),
    include_str!("../text/v1/enums.idom"),
];

const ODD_WORDS: &str = "0 -1 255 256 4294967295 4294967296 -2147483649 18446744073709551616 1e999 \
    0x never bool i8 i64 f32 ptr ref mut slice cold var \" \\ % $ @ # #0 { } [ ] ( ) , : ; => ... \
    \r \t \n \0 \u{feff} é \"\\u{d800}\" // {} [i8;0] [i64;134217728] i128 i8x16 f32x4 boolx8 i64x64 i32x3 \
    i128x2 char enum at atomic relaxed release seq_cst 340282366920938463463374607431768211456";

/// Bytes that start with `idom` are the text itself. Others describe changes to a sample.
pub fn parser_never_panics(bytes: &[u8]) {
    let dice = &mut Dice::new(bytes);
    let text = match str::from_utf8(bytes) {
        Ok(text) if text.starts_with("idom") => text.to_owned(),
        _ => damaged_sample(dice),
    };
    match Module::parse(&text, "damaged") {
        Ok(module) => check_sealed(&module, dice),
        Err(error) => {
            assert!(error.to_string().contains("damaged:"), "no place in {error}\n{text}")
        }
    }
}

fn damaged_sample(dice: &mut Dice<'_>) -> String {
    let mut lines: Vec<String> = dice.pick(&SAMPLES).lines().map(str::to_owned).collect();
    for _ in 0..=dice.count(1, 8) {
        let (at, other) = (dice.below(lines.len()), dice.below(lines.len()));
        match dice.below(8) {
            0 => lines.swap(at, other.clamp(at.saturating_sub(3), at + 3)),
            1 => lines.insert(at, lines[other].clone()),
            2 => lines[at].clear(),
            3 if dice.one_in(4) => lines.truncate(at + 1),
            _ => {
                let new = match dice.below(4) {
                    0 => dice.pick(idom_builder::ir::OPS).name(),
                    1 => dice.pick(&ODD_WORDS.split(' ').collect::<Vec<_>>()),
                    _ => dice.pick(&words(&lines[other])),
                };
                let mut line = words(&lines[at]);
                let index = dice.below(line.len());
                line.splice(index..index + usize::from(!dice.one_in(4)), [new]);
                lines[at] = line.concat();
            }
        }
    }
    lines.join("\n")
}

/// The line in pieces: each name or number, each other character, and an empty piece at the end.
fn words(mut line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = line.chars().next() {
        let end = line.find(|c: char| !c.is_alphanumeric() && !"_%$@-".contains(c));
        let (word, rest) = line.split_at(end.unwrap_or(line.len()).max(first.len_utf8()));
        words.push(word);
        line = rest;
    }
    words.push("");
    words
}
