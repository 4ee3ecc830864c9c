//! The variables, functions and jumps that are valid at one place.

use super::Generator;
use super::macros::{Level, Name};
use super::types::{Ty, Typing, Wrapper};

/// `f` is also the name of a function.
const VARIABLES: [&str; 4] = ["a", "b", "c", "f"];
const LABELS: [&str; 2] = ["'a", "'b"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// One closure may take it, and nothing else may use it.
    Offered,
    /// It only hides other variables of its name.
    #[default]
    None,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub name: Name,
    pub ty: Ty,
    /// `Given` while rustc may not know its type yet.
    pub typing: Typing,
    pub access: Access,
}

/// `fn name(_: param, log: &mut u64) -> result`.
#[derive(Clone, Copy)]
pub struct Function {
    pub name: &'static str,
    pub param: Ty,
    pub result: Ty,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Construct {
    Block,
    Loop,
}

/// A loop or a labelled block around this place.
#[derive(Clone, Copy)]
pub struct Target {
    pub label: Option<Name>,
    pub construct: Construct,
    /// The type that `break` must give.
    pub value: Option<Ty>,
}

/// Each list has its innermost entry last.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub targets: Vec<Target>,
    /// The type that `return` must give.
    pub result: Option<Ty>,
    /// The closure's array, which is used only where it can be written.
    pub array: Access,
    /// The same for `log`.
    pub log: Access,
    /// Whether the variables around the closure can be named.
    pub has_captures: bool,
}

impl Scope {
    /// The access to each thing that a closure could borrow.
    pub fn accesses(&mut self) -> impl Iterator<Item = &mut Access> {
        let variables = self.variables.iter_mut().map(|variable| &mut variable.access);
        variables.chain([&mut self.array, &mut self.log])
    }
}

impl Generator {
    /// `text` at any level that the writer can spell.
    pub(super) fn name(&mut self, text: &'static str) -> Name {
        Name { text, level: self.pick(&self.macros.levels()) }
    }

    /// A parameter that nothing hides, and that every level can spell.
    pub(super) fn parameter(&mut self, text: &'static str) -> String {
        self.macros.spell(Name { text, level: self.macros.levels()[0] })
    }

    pub(super) fn variable_name(&mut self) -> Name {
        let text = self.pick(&VARIABLES);
        self.name(text)
    }

    /// Declares a variable, and gives the pattern that binds it.
    pub(super) fn declare(&mut self, name: Name, ty: Ty, typing: Typing) -> String {
        // Rust lets no index assign the slice that it indexes.
        let is_mutable = ty.wrapper != Wrapper::Slice && self.random.bool();
        let (access, keyword) =
            if is_mutable { (Access::Write, "mut ") } else { (Access::Read, "") };
        self.scope.variables.push(Variable { name, ty, typing, access });
        format!("{keyword}{}", self.macros.spell(name))
    }

    /// Declares a variable that no other form may use, and gives its spelling.
    pub(super) fn reserve(&mut self, name: Name, ty: Ty) -> String {
        self.scope.variables.push(Variable { name, ty, typing: Typing::Own, access: Access::None });
        self.macros.spell(name)
    }

    /// The variables that the writer can use.
    pub(super) fn variables(&self) -> Vec<Variable> {
        let all = &self.scope.variables;
        let is_visible = |&(at, variable): &(usize, &Variable)| {
            matches!(variable.access, Access::Read | Access::Write)
                && variable.name.level <= self.macros.writer
                && all[at + 1..].iter().all(|later| later.name != variable.name)
        };
        all.iter().enumerate().filter(is_visible).map(|(_, &variable)| variable).collect()
    }

    /// Enters a loop or a block, and gives its label with the colon, if it has one.
    pub(super) fn enter(&mut self, construct: Construct, value: Option<Ty>) -> String {
        let text = self.pick(&LABELS);
        let label = (construct == Construct::Block || !self.one_in(4)).then(|| self.name(text));
        self.scope.targets.push(Target { label, construct, value });
        label.map_or(String::new(), |label| format!("{}: ", self.macros.spell(label)))
    }

    /// Each target that a jump can name, with the label that it needs.
    pub(super) fn targets(&self) -> Vec<(Target, Option<Name>)> {
        let all = &self.scope.targets;
        let labelled = all.iter().enumerate().filter_map(|(at, &target)| {
            let label = target.label.filter(|label| label.level <= self.macros.writer)?;
            let is_visible = all[at + 1..].iter().all(|later| later.label != target.label);
            is_visible.then_some((target, Some(label)))
        });
        let innermost = all.last().filter(|target| target.construct == Construct::Loop);
        labelled.chain(innermost.map(|&target| (target, None))).collect()
    }

    /// Has an earlier level write a fragment, and gives what stands for it.
    pub(super) fn passed(
        &mut self,
        specifier: &'static str,
        write: impl FnOnce(&mut Generator) -> String,
    ) -> Option<String> {
        let levels = self.macros.levels();
        let (&writer, earlier) = levels.split_last()?;
        let level: Level = self.pick_any(earlier)?;
        self.macros.writer = level;
        let text = write(self);
        self.macros.writer = writer;
        Some(self.macros.pass(level, specifier, text))
    }
}
