//! Loops, regions, and the jumps that lead out of them.

use super::Checker;
use super::coerce::coerce;
use super::flow::Point;
use crate::ast::{Exits, Expr, Goto, Header, Items, Jump, Kind};
use crate::hygiene::Name;
use proc_macro2::Span;
use syn::{Error, Lifetime, Result};

const PASS_THE_LABEL: &str = "help: pass the label to that macro, as a `$label:lifetime`";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Construct {
    Region,
    /// A `loop`, whose `break` may have a value.
    Loop,
    ForOrWhile,
}

/// A loop or a region around the code that is being checked.
pub struct Enclosing {
    exits: Exits,
    construct: Construct,
    head: Point,
    after: Point,
}

impl Checker<'_> {
    fn open(&mut self, exits: &mut Exits, construct: Construct) -> (Point, Point) {
        let (head, after) = (self.flow.point(), self.flow.point());
        let exits = Exits { id: self.label_id(), ..std::mem::take(exits) };
        self.enclosing.push(Enclosing { exits, construct, head, after });
        self.flow.enter(head);
        (head, after)
    }

    fn close(&mut self, exits: &mut Exits) {
        if let Some(closed) = self.enclosing.pop() {
            *exits = closed.exits;
            self.flow.enter(closed.after);
        }
    }

    /// Says whether it diverges.
    pub(super) fn region(&mut self, exits: &mut Exits, body: &mut Expr) -> Result<bool> {
        self.open(exits, Construct::Region);
        self.expr(body)?;
        self.close(exits);
        Ok(body.diverges && !exits.has_break)
    }

    /// Says whether it diverges.
    pub(super) fn looping(
        &mut self,
        exits: &mut Exits,
        header: &mut Header,
        body: &mut Expr,
    ) -> Result<bool> {
        let outer = self.names.len();
        match header {
            Header::Forever | Header::While(_) => {}
            Header::Range(pattern, range) => {
                self.exprs(
                    [&mut range.start].into_iter().chain(&mut range.end).chain(&mut range.step),
                )?;
                self.bind(pattern);
            }
            Header::Items(pattern, items) => {
                self.items(items)?;
                self.bind_item(pattern, items);
            }
            Header::Host(_, names) => self.bind_host(names),
        }
        let is_endless = matches!(header, Header::Forever);
        let (head, after) =
            self.open(exits, if is_endless { Construct::Loop } else { Construct::ForOrWhile });
        match header {
            Header::Forever => {}
            Header::While(condition) => self.condition(condition, false, after)?,
            _ => self.flow.fork(after),
        }
        self.expr(body)?;
        self.flow.jump(head);
        self.close(exits);
        self.names.truncate(outer);
        Ok(is_endless && !exits.has_break)
    }

    fn items(&mut self, items: &mut Items) -> Result<()> {
        match items {
            Items::Slice(slice) => self.expr(slice),
            Items::Copied(inner) | Items::Enumerate(inner) | Items::Rev(inner) => self.items(inner),
            Items::Zip(first, second) => self.items(first).and_then(|()| self.items(second)),
        }
    }

    /// The labels of the loops and regions around this, innermost last.
    fn labels_around(&self) -> impl DoubleEndedIterator<Item = Option<Name>> + ExactSizeIterator {
        self.enclosing.iter().map(|around| Some(Name::of(&around.exits.label.as_ref()?.ident)))
    }

    fn is_spelt_around(&self, label: &Name) -> bool {
        self.labels_around().flatten().any(|own| own.text == label.text)
    }

    /// The construct that a `break` or a `continue` means.
    fn target(&mut self, jump: &mut Jump, keyword: &str, span: Span) -> Result<&mut Enclosing> {
        let found = match jump.label.as_ref().map(|label| Name::of(&label.ident)) {
            Some(label) => self
                .labels_around()
                .rposition(|own| own.is_some_and(|own| self.hygiene.same(&own, &label))),
            None => self.enclosing.iter().rposition(|around| around.construct != Construct::Region),
        };
        let Some(at) = found else {
            return Err(match &jump.label {
                Some(label) => Error::new_spanned(label, self.unknown_label(label, keyword)),
                None => Error::new(
                    span,
                    format!(
                        "`{keyword}` outside a loop of this macro\n\
                         help: to jump to a `Label` of the builder, write `goto!(label)`"
                    ),
                ),
            });
        };
        jump.target = self.enclosing[at].exits.id;
        Ok(&mut self.enclosing[at])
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

    pub(super) fn break_(&mut self, jump: &mut Jump, value: &mut Expr, span: Span) -> Result<()> {
        self.expr(value)?;
        let target = self.target(jump, "break", span)?;
        let has_value = !matches!(&value.kind, Kind::Tuple(members) if members.is_empty());
        if has_value && target.construct == Construct::ForOrWhile {
            let message = "`break` with a value cannot leave `for` or `while`\n\
                help: use `loop`, or put `'found: { ... }` around the loop and break from that";
            return Err(Error::new(span, message));
        }
        target.exits.has_break = true;
        let after = target.after;
        self.flow.jump(after);
        Ok(())
    }

    pub(super) fn continue_(&mut self, jump: &mut Jump, span: Span) -> Result<()> {
        let target = self.target(jump, "continue", span)?;
        if target.construct == Construct::Region {
            return Err(Error::new(span, "`continue` needs a loop, and this label is on a block"));
        }
        target.exits.has_continue = true;
        let head = target.head;
        self.flow.jump(head);
        Ok(())
    }

    pub(super) fn return_(&mut self, value: &mut Expr, span: Span) -> Result<()> {
        let Some(coercions) = self.result.clone() else {
            let message = "`emit!` does not know the function that it is in, so it cannot `return`\n\
                help: jump to the function's return label, as in `goto!(ret, value)`";
            return Err(Error::new(span, message));
        };
        self.has_return = true;
        self.expr(value)?;
        coerce(value, &coercions.0);
        Ok(())
    }

    pub(super) fn goto(&mut self, jump: &mut Jump, args: &mut [Expr]) -> Result<()> {
        self.exprs(args.iter_mut())?;
        let Some(label) = &jump.label else { return Ok(()) };
        let Some(to) =
            self.destination(&Goto { label: Name::of(&label.ident), has_namesake: false })
        else {
            return Err(Error::new_spanned(label, self.unknown_block(label)));
        };
        let entrance = &self.graphs[to.depth].entrances[to.entrance];
        let (wanted, given) = (entrance.params, args.len());
        if wanted != given {
            let plural = if wanted == 1 { "" } else { "s" };
            let message =
                format!("the block `{label}` takes {wanted} argument{plural}, not {given}");
            return Err(Error::new_spanned(label, message));
        }
        jump.target = entrance.id;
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
