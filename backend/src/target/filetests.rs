//! Runs the file tests. Each file in `backend/filetests`, or in a target's folder there, is IR text
//! that ends with its machine code, in comments. `IDOM_BLESS=1` rewrites that part.

use super::Target;
use crate::disassemble::disassemble;
use crate::pipeline::Pipeline;
use crate::{Compiler, Triple};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

/// The line between a file's IR and its machine code.
const DIVIDER: &str = "// ---- expected code ----\n";

/// `features` gives those of the CPU that a file names, if there is such a one.
pub(super) fn check_folder<T: Target>(folder: &str, features: fn(&str) -> Option<T::Features>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "idom"));
    paths.sort();
    assert!(!paths.is_empty());
    let mut diffs = String::new();
    for path in paths {
        println!("compiling {}", path.display());
        let old = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        let source = old.split(DIVIDER).next().unwrap().trim_end();
        let new = format!("{source}\n\n{DIVIDER}{}", expectation::<T>(source, features));
        if new == old {
            continue;
        }
        if std::env::var_os("IDOM_BLESS").is_some_and(|value| value == "1") {
            std::fs::write(&path, new).unwrap();
        } else {
            let (diff, name) = (similar::TextDiff::from_lines(&old, &new), path.to_string_lossy());
            write!(diffs, "{}", diff.unified_diff().header(&name, "the code now")).unwrap();
        }
    }
    assert!(diffs.is_empty(), "\n{diffs}\nIf this code is as good, run again with IDOM_BLESS=1.");
}

/// The machine code of `source`, as comments.
fn expectation<T: Target>(source: &str, features: fn(&str) -> Option<T::Features>) -> String {
    let option = |prefix| source.lines().find_map(|line| line.strip_prefix(prefix));
    let convention = match option("// convention: ") {
        None => Triple::X64Linux,
        Some("windows") => Triple::X64Windows,
        Some("apple") => Triple::Aarch64MacOs,
        Some(other) => panic!("there is no convention `{other}`"),
    };
    let mut settings = Compiler::new().target(convention).checked_settings::<T>();
    if let Some(cpu) = option("// cpu: ").filter(|&cpu| cpu != "baseline") {
        settings.features = features(cpu).unwrap_or_else(|| panic!("there is no CPU `{cpu}`"));
    }
    settings.transforms = option("// stage: ") == Some("transform");
    let (program, image) = Pipeline::default().compile_text(source, &settings);
    let text = disassemble::<T::Printer>(&program, &image);
    let functions = text.split("\n\n").flat_map(|text| Listing::parse(text).lines(&image.code));
    functions.map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect()
}

/// One function of a disassembly.
struct Listing<'a> {
    name: &'a str,
    /// Each instruction and its offset.
    insts: Vec<(usize, String)>,
    /// The blocks of the IR, by their offsets.
    blocks: Vec<(usize, &'a str)>,
    /// Its constants and tables.
    data: std::ops::Range<usize>,
}

fn hex(word: &str) -> Option<usize> {
    usize::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

/// The offset that a jump or a relative operand names, and its text.
fn target(inst: &str) -> Option<(usize, &str)> {
    let word = match inst.split_once("[0x") {
        Some((before, rest)) => &inst[before.len() + 1..][..2 + rest.find(']')?],
        None => {
            let has_target = ["j", "b ", "b.", "cb", "tbz", "tbnz", "adr ", "ldr "];
            has_target.iter().find(|start| inst.starts_with(**start))?;
            inst.rsplit_once(' ')?.1
        }
    };
    // An offset of one digit has no prefix.
    Some((hex(word).or(word.parse().ok())?, word))
}

impl<'a> Listing<'a> {
    fn parse(text: &'a str) -> Listing<'a> {
        let first_word = |line: &'a str| line.split(['(', ' ', ':']).next().unwrap();
        let name = first_word(&text[text.find('@').unwrap()..]);
        let mut listing = Listing { name, insts: Vec::new(), blocks: Vec::new(), data: 0..0 };
        let mut labels = Vec::new();
        for line in text.lines().skip(1).map(str::trim) {
            let Some(offset) = hex(first_word(line)) else {
                labels.push(first_word(line));
                continue;
            };
            let rest = line.split_once(' ').unwrap().1;
            let (inst, beside) = rest.split_once(" ; ").unwrap_or((rest, ""));
            let inst = match inst.trim() {
                "" => {
                    listing.data = offset..offset + first_word(beside).parse::<usize>().unwrap();
                    continue;
                }
                call @ ("call TrapExit" | "bl TrapExit") => format!("{call} ; {beside}"),
                inst => inst.to_owned(),
            };
            listing.blocks.extend(labels.drain(..).map(|label| (offset, label)));
            listing.insts.push((offset, inst));
        }
        listing
    }

    /// Its text, with a label in place of each offset.
    fn lines(&self, code: &[u8]) -> Vec<String> {
        // Each constant and table, and whether it is a table: only those have their address taken.
        let (mut data, mut targets) = (BTreeMap::new(), Vec::new());
        for (_, inst) in &self.insts {
            match target(inst) {
                Some((at, _)) if self.data.contains(&at) => {
                    _ = data.insert(at, inst.starts_with("lea") || inst.starts_with("adr"))
                }
                other => targets.extend(other.map(|target| target.0)),
            }
        }
        let entries = |table: usize| {
            let end = data.range(table + 1..).next().map_or(self.data.end, |next| *next.0);
            let distances = code[table..end].as_chunks().0.iter().copied().map(i32::from_le_bytes);
            distances.map(move |distance| table.wrapping_add_signed(distance as isize))
        };
        targets.extend(data.iter().filter(|item| *item.1).flat_map(|item| entries(*item.0)));
        targets.sort_unstable();
        targets.dedup();
        let mut labels: BTreeMap<_, _> =
            self.blocks.iter().map(|&(at, name)| (at, name.to_owned())).collect();
        targets.retain(|at| !labels.contains_key(at));
        labels.extend(targets.iter().zip(1..).map(|(&at, n)| (at, format!(".L{n}"))));
        labels.extend(data.keys().zip(1..).map(|(&at, n)| (at, format!(".data{n}"))));

        let mut lines = vec![String::new(), format!("{}:", self.name)];
        for (at, inst) in &self.insts {
            lines.extend(labels.get(at).map(|label| format!("  {label}:")));
            // How much padding there is depends on the offsets.
            if !inst.starts_with("nop") && inst != "xchg ax, ax" {
                let named = target(inst).map(|(to, word)| inst.replace(word, &labels[&to]));
                lines.push(format!("    {}", named.as_ref().unwrap_or(inst)));
            }
        }
        for (&at, &is_table) in &data {
            let contents = if is_table {
                entries(at).map(|to| &*labels[&to]).collect::<Vec<_>>().join(", ")
            } else {
                format!("{:#x}", u128::from_le_bytes(*code[at..].first_chunk().unwrap()))
            };
            lines.push(format!("  {}: {contents}", labels[&at]));
        }
        lines
    }
}
