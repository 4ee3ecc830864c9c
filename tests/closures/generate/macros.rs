//! The `macro_rules!` that a closure passes through.
//!
//! A call of the first macro calls the second, and so on, and the last one holds the closure. Each
//! hands on what it was given, and adds names, labels and fragments that it wrote itself. So the
//! closure has tokens of every level, and two names with one text differ if their levels do.

use fastrand::Rng;

/// Who wrote a token: 0 is the caller of the first macro.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Level(usize);

/// A variable, a function or, with its `'`, a label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name {
    pub text: &'static str,
    pub level: Level,
}

/// Source that one level passes to those after it, where it is `$x` and its index.
struct Fragment {
    level: Level,
    specifier: &'static str,
    text: String,
}

pub struct Macros {
    count: usize,
    /// The level whose source is being written.
    pub writer: Level,
    /// Whether a procedural macro writes the names that the caller passes.
    respans: bool,
    fragments: Vec<Fragment>,
}

impl Macros {
    pub fn new(random: &mut Rng) -> Macros {
        let (count, respans) = (random.usize(..=3), random.bool());
        Macros { count, writer: Level(count), respans, fragments: Vec::new() }
    }

    /// The writer's level and those before it, whose names it can spell.
    pub fn levels(&self) -> Vec<Level> {
        (0..=self.writer.0).map(Level).collect()
    }

    /// Has `level` pass `text`, and gives what stands for it.
    pub fn pass(&mut self, level: Level, specifier: &'static str, text: String) -> String {
        self.fragments.push(Fragment { level, specifier, text });
        format!("$x{}", self.fragments.len() - 1)
    }

    /// Has the level before the writer pass `text`, if there is one.
    pub fn fragment(&mut self, specifier: &'static str, text: String) -> Option<String> {
        Some(self.pass(Level(self.writer.0.checked_sub(1)?), specifier, text))
    }

    pub fn spell(&mut self, Name { text, level }: Name) -> String {
        if level == self.writer {
            return text.to_owned();
        }
        let specifier = if text.starts_with('\'') { "lifetime" } else { "ident" };
        // Rust takes both spellings for one name, so they take turns.
        let is_marked = self.respans && level == Level(0) && self.fragments.len().is_multiple_of(2);
        let text = format!("{}{text}", if is_marked { "~" } else { "" });
        let is_same =
            |old: &Fragment| (old.level, old.specifier, &old.text) == (level, specifier, &text);
        match self.fragments.iter().position(is_same) {
            Some(index) => format!("$x{index}"),
            None => self.pass(level, specifier, text),
        }
    }

    /// The macros, and the call that leads through them to `both!(closure)`.
    pub fn around(&self, closure: &str) -> String {
        let (mut definitions, mut call) = (String::new(), format!("both!({closure})"));
        for number in (1..=self.count).rev() {
            let (mut matchers, mut arguments) = (Vec::new(), Vec::new());
            for (index, Fragment { level, specifier, text }) in self.fragments.iter().enumerate() {
                if level.0 < number {
                    matchers.push(format!("$x{index}:{specifier}"));
                    let is_new = level.0 + 1 == number;
                    arguments.push(if is_new { text.clone() } else { format!("$x{index}") });
                }
            }
            let (matchers, arguments) = (matchers.join(", "), arguments.join(", "));
            definitions += &format!("macro_rules! m{number} {{ ({matchers}) => {{ {call} }} }} ");
            call = format!("m{number}!({arguments})");
        }
        if self.respans {
            call = format!("rewrite::call_site!({call})");
        }
        format!("{definitions}{call};")
    }
}
