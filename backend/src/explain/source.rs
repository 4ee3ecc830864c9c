//! The column of source lines: those that instructions name, with a few around them.

use super::column::{Column, Key, Row, RowKind};
use idom_builder::Location;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::Path;

/// The files that are read for one page, and the size of one that is read from the disk.
const MAX_FILES: usize = 64;
const MAX_FILE_BYTES: u64 = 16 << 20;
/// The lines that are shown on each side of one that an instruction names.
const CONTEXT: u32 = 2;
/// A gap of up to this many lines is shown too.
const MAX_GAP: u32 = 12;

pub(super) type ReadSource<'a> = &'a mut dyn FnMut(&str) -> io::Result<String>;

/// Reads the regular file `name`. rustc gives names from the root of the workspace, and Cargo runs a
/// test in its package, so a relative name is also tried in the parents of the current directory.
pub(crate) fn read_file(name: &str) -> io::Result<String> {
    let here = std::env::current_dir().unwrap_or_default();
    let found = here.ancestors().map(|folder| folder.join(name)).find(|path| path.exists());
    let path = found.as_deref().unwrap_or(Path::new(name));
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text"))
}

struct File {
    text: String,
    /// Where each line starts, and then where the text ends.
    starts: Vec<usize>,
}

impl File {
    fn new(text: String) -> File {
        let mut starts = vec![if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 }];
        let ends = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        starts.extend(ends);
        File { text, starts }
    }

    /// Lines count from 1.
    fn line(&self, number: u32) -> Option<&str> {
        let &[start, end] = self.starts.get((number as usize).checked_sub(1)?..)?.first_chunk()?;
        Some(self.text[start..end].trim_end())
    }
}

/// The files that have been asked for, each of which is read once.
pub(super) struct Sources<'a> {
    read: ReadSource<'a>,
    files: HashMap<String, io::Result<File>>,
}

impl<'a> Sources<'a> {
    pub fn new(read: ReadSource<'a>) -> Sources<'a> {
        Sources { read, files: HashMap::new() }
    }

    fn file(&mut self, name: &str) -> Result<&File, String> {
        if !self.files.contains_key(name) {
            if self.files.len() == MAX_FILES {
                return Err(format!("a page shows at most {MAX_FILES} files"));
            }
            self.files.insert(name.to_owned(), (self.read)(name).map(File::new));
        }
        self.files[name].as_ref().map_err(ToString::to_string)
    }

    /// Adds the lines of `located` to `column`. The files come in the order of their first mention.
    pub fn list(&mut self, column: &mut Column, located: &[(Location, Key)]) {
        let (mut names, mut files) = (Vec::new(), HashMap::<_, BTreeMap<_, Vec<_>>>::new());
        for (at, key) in located {
            let lines = files.entry(at.file()).or_insert_with(|| {
                names.push(at.file());
                BTreeMap::new()
            });
            lines.entry(at.line()).or_default().push(*key);
        }
        for name in names {
            column.add(|| Row::new(RowKind::Heading, name));
            match self.file(name) {
                Ok(file) => excerpt(column, file, &files[name]),
                Err(why) => {
                    let note = format_args!("This file cannot be shown: {why}.");
                    column.add(|| Row::new(RowKind::Note, note));
                    for (&number, keys) in &files[name] {
                        column.add(|| line(number, format_args!("// line {number}"), keys));
                    }
                }
            }
        }
    }
}

fn line(number: u32, text: impl std::fmt::Display, keys: &[Key]) -> Row {
    Row { margin: number.to_string(), ..Row::code(text, keys.to_vec()) }
}

fn excerpt(column: &mut Column, file: &File, wanted: &BTreeMap<u32, Vec<Key>>) {
    let numbers: Vec<u32> = wanted.keys().copied().collect();
    let runs = numbers.chunk_by(|&a, &b| b - a <= 2 * CONTEXT + MAX_GAP + 1);
    for (index, run) in runs.enumerate() {
        if index > 0 {
            column.add(|| Row::new(RowKind::Note, "⋯"));
        }
        // The context ends at a blank line.
        let has_text = |number: &u32| file.line(*number).is_some_and(|text| !text.is_empty());
        let (first, last) = (run[0], run[run.len() - 1]);
        let above = (first.saturating_sub(CONTEXT)..first).rev().take_while(has_text).last();
        let below = (last..=last.saturating_add(CONTEXT)).skip(1).take_while(has_text).last();
        for number in above.unwrap_or(first)..=below.unwrap_or(last) {
            let keys = wanted.get(&number).map_or(&[][..], Vec::as_slice);
            match file.line(number) {
                Some(text) => column.add(|| line(number, text, keys)),
                None if keys.is_empty() => {}
                None => column.add(|| line(number, "// The file has no such line.", keys)),
            }
        }
    }
}
