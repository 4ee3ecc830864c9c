//! Loops, regions, and the jumps that lead out of them.

use super::Checker;
use super::flow::Point;
use crate::ast::{Evidence, Exits, Goto, Header, Jump, Kind, Node};
use crate::hygiene::Name;
use crate::mistake::{Mistake, Result, count_of};
use proc_macro2::Span;
use syn::{Error, Lifetime};

const PASS_THE_LABEL: &str = "help: pass the label to that macro, as a `$label:lifetime`";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Construct {
    Region,
    /// A `loop`, whose `break` may have a value.
    Loop,
    ForOrWhile,
}

/// A loop or a region around the code that is being checked.
#[derive(Clone, Copy)]
pub struct Enclosing<'a> {
    exits: &'a Exits,
    construct: Construct,
    head: Point,
    after: Point,
}

impl<'a> Checker<'a, '_> {
    fn open(&mut self, exits: &'a Exits, construct: Construct) -> (Point, Point) {
        let (head, after) = (self.flow.point(), self.flow.point());
        exits.id.set(self.label_id());
        self.enclosing.push(Enclosing { exits, construct, head, after });
        self.flow.enter(head);
        (head, after)
    }

    fn close(&mut self) {
        if let Some(closed) = self.enclosing.pop() {
            self.flow.enter(closed.after);
        }
    }

    /// Says whether it diverges.
    pub(super) fn region(&mut self, exits: &'a Exits, body: Node<'a>) -> Result<bool> {
        self.open(exits, Construct::Region);
        self.expr(body)?;
        self.close();
        Ok(body.diverges.get() && !exits.has_break.get())
    }

    /// Says whether it diverges.
    pub(super) fn looping(
        &mut self,
        exits: &'a Exits,
        header: &'a Header<'a>,
        body: Node<'a>,
    ) -> Result<bool> {
        let outer = self.names.len();
        match header {
            Header::Forever | Header::While(_) => {}
            Header::Range(pattern, range) => {
                self.exprs([range.start].into_iter().chain(range.end).chain(range.step))?;
                pattern.name().inspect(|counter| counter.evidence.set(Evidence::Number));
                self.bind(pattern)?;
            }
            Header::Items(pattern, source) => {
                self.arguments(&[source])?;
                self.bind_item(pattern, source)?;
            }
            Header::Host(_, names) => self.bind_host(names),
        }
        let is_endless = matches!(header, Header::Forever);
        let (head, after) =
            self.open(exits, if is_endless { Construct::Loop } else { Construct::ForOrWhile });
        self.repeated(|checker| {
            match header {
                Header::Forever => {}
                Header::While(condition) => checker.condition(condition, false, after)?,
                _ => checker.flow.fork(after),
            }
            checker.expr(body)
        })?;
        self.flow.jump(head);
        self.close();
        self.names.truncate(outer);
        Ok(is_endless && !exits.has_break.get())
    }

    /// The labels of the loops and regions around this, innermost last.
    fn labels_around(&self) -> impl DoubleEndedIterator<Item = Option<Name>> + ExactSizeIterator {
        self.enclosing.iter().map(|around| Some(Name::of(&around.exits.label.as_ref()?.ident)))
    }

    fn is_spelt_around(&self, label: &Name) -> bool {
        self.labels_around().flatten().any(|own| own.text == label.text)
    }

    /// The construct that a `break` or a `continue` means.
    fn target(&self, jump: &Jump, keyword: &str, span: Span) -> Result<Enclosing<'a>> {
        let found = match jump.label.as_ref().map(|label| Name::of(&label.ident)) {
            Some(label) => self
                .labels_around()
                .rposition(|own| own.is_some_and(|own| self.hygiene.same(&own, &label))),
            None => self.enclosing.iter().rposition(|around| around.construct != Construct::Region),
        };
        let Some(at) = found else {
            return Err(Mistake::from(match &jump.label {
                Some(label) => Error::new_spanned(label, self.unknown_label(label, keyword)),
                None => Error::new(
                    span,
                    format!(
                        "`{keyword}` outside a loop of this macro or closure\n\
                         help: to jump to a `Label` of the builder, write `goto!(label)`"
                    ),
                ),
            }));
        };
        jump.target.set(self.enclosing[at].exits.id.get());
        Ok(self.enclosing[at])
    }

    fn unknown_label(&self, label: &Lifetime, keyword: &str) -> String {
        let name = Name::of(&label.ident);
        if self.namesakes(&name).next().is_some() {
            format!("`{keyword}` cannot go to the block `{label}`\nhelp: write `goto!({label})`")
        } else if self.is_spelt_around(&name) {
            format!("the label `{label}` around this belongs to another macro\n{PASS_THE_LABEL}")
        } else {
            format!("no loop or block around this is labelled `{label}`")
        }
    }

    pub(super) fn break_(&mut self, jump: &Jump, value: Node<'a>, span: Span) -> Result<()> {
        self.expr(value)?;
        let target = self.target(jump, "break", span)?;
        let has_value = !matches!(&value.kind, Kind::Tuple(members) if members.is_empty());
        if has_value && target.construct == Construct::ForOrWhile {
            let message = "`break` with a value cannot leave `for` or `while`\n\
                help: use `loop`, or put `'found: { ... }` around the loop and break from that";
            return Err(Mistake::at(span, message));
        }
        target.exits.has_break.set(true);
        jump.passes_value.set(target.construct != Construct::ForOrWhile);
        self.flow.jump(target.after);
        Ok(())
    }

    pub(super) fn continue_(&mut self, jump: &Jump, span: Span) -> Result<()> {
        let target = self.target(jump, "continue", span)?;
        if target.construct == Construct::Region {
            return Err(Mistake::at(span, "`continue` needs a loop, and this label is on a block"));
        }
        target.exits.has_continue.set(true);
        self.flow.jump(target.head);
        Ok(())
    }

    pub(super) fn goto(&mut self, jump: &Jump, args: &[Node<'a>]) -> Result<()> {
        self.exprs(args.iter().copied())?;
        let Some(label) = &jump.label else { return Ok(()) };
        let Some(to) =
            self.destination(&Goto { label: Name::of(&label.ident), has_namesake: false })
        else {
            return Err(Error::new_spanned(label, self.unknown_block(label)).into());
        };
        let entrance = &self.graphs[to.depth].entrances[to.entrance];
        let (wanted, given) = (entrance.params, args.len());
        if wanted != given {
            let wanted = count_of(wanted, "argument");
            let message = format!("the block `{label}` takes {wanted}, not {given}");
            return Err(Error::new_spanned(label, message).into());
        }
        jump.target.set(entrance.id);
        self.flow.jump(entrance.point);
        Ok(())
    }

    fn unknown_block(&self, label: &Lifetime) -> String {
        let name = Name::of(&label.ident);
        if self.namesakes(&name).next().is_some() {
            return format!("several other macros have a block `{label}`\n{PASS_THE_LABEL}");
        }
        let entrances = self.graphs.iter().flat_map(|graph| &graph.entrances);
        let mut known: Vec<_> = entrances.map(|own| format!("`'{}`", own.label.text)).collect();
        known.sort();
        let help = if self.is_spelt_around(&name) {
            format!("that label is not on a `#[block]`; use `break {label}` or `continue {label}`")
        } else if known.is_empty() {
            format!("write one as `#[block] {label}: {{ ... }}`")
        } else {
            format!("the blocks here are {}", known.join(", "))
        };
        format!("there is no block `{label}`\nhelp: {help}")
    }
}
