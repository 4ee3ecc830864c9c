//! Definite assignment. rustc cannot check it, since it sees every arm run.
//!
//! The walk over a function records a graph of the points where a `let x;` is declared, read or
//! assigned. Each such variable then costs two searches of that graph.

use crate::ast::Deferred;
use proc_macro2::Ident;
use syn::{Error, Result};

#[derive(Clone, Copy)]
pub struct Point(usize);

enum Event {
    Declare,
    Read(Ident),
    Assign(Ident),
}

#[derive(Default)]
pub struct Flow {
    events: Vec<Option<(Deferred, Event)>>,
    successors: Vec<Vec<usize>>,
    /// For each variable, where it is declared and whether it is `mut`.
    variables: Vec<(Point, bool)>,
    /// `None` before the first point, and in dead code.
    current: Option<Point>,
}

impl Flow {
    /// A point that nothing leads to yet.
    pub fn point(&mut self) -> Point {
        self.events.push(None);
        self.successors.push(Vec::new());
        Point(self.events.len() - 1)
    }

    /// Control may go to `to`, or carry on.
    pub fn fork(&mut self, to: Point) {
        if let Some(from) = self.current {
            self.successors[from.0].push(to.0);
        }
    }

    pub fn jump(&mut self, to: Point) {
        self.fork(to);
        self.stop();
    }

    pub fn stop(&mut self) {
        self.current = None;
    }

    /// Carries on at `point`, which control also reaches from here.
    pub fn enter(&mut self, point: Point) {
        self.fork(point);
        self.current = Some(point);
    }

    fn record(&mut self, variable: Deferred, event: Event) -> Point {
        let point = self.point();
        self.events[point.0] = Some((variable, event));
        self.enter(point);
        point
    }

    pub fn declare(&mut self, mutable: bool) -> Deferred {
        let variable = Deferred(self.variables.len());
        let point = self.record(variable, Event::Declare);
        self.variables.push((point, mutable));
        variable
    }

    pub fn read(&mut self, variable: Deferred, name: &Ident) {
        self.record(variable, Event::Read(name.clone()));
    }

    pub fn assign(&mut self, variable: Deferred, name: &Ident) {
        self.record(variable, Event::Assign(name.clone()));
    }

    /// The reads and assignments of `variable` that follow one of `starts` with no assignment or
    /// declaration between, in the order of the source.
    fn next_uses(&self, variable: Deferred, starts: &[usize]) -> Vec<(usize, &Event)> {
        let mut seen = vec![false; self.events.len()];
        let mut pending: Vec<_> = starts.iter().flat_map(|&at| &self.successors[at]).collect();
        let mut uses = Vec::new();
        while let Some(&at) = pending.pop() {
            if std::mem::replace(&mut seen[at], true) {
                continue;
            }
            let event = self.events[at].as_ref().filter(|(own, _)| *own == variable);
            uses.extend(event.map(|(_, event)| (at, event)));
            if matches!(event, None | Some((_, Event::Read(_)))) {
                pending.extend(&self.successors[at]);
            }
        }
        uses.sort_by_key(|&(at, _)| at);
        uses
    }

    pub fn check(&self) -> Result<()> {
        for (index, &(declared, mutable)) in self.variables.iter().enumerate() {
            let mut first_assignments = Vec::new();
            for (at, event) in self.next_uses(Deferred(index), &[declared.0]) {
                match event {
                    Event::Read(name) => {
                        let message = format!(
                            "`{name}` is read where it may not have been set\n\
                             help: assign it on every path that leads here, or give its `let` a value"
                        );
                        return Err(Error::new(name.span(), message));
                    }
                    Event::Assign(_) if !mutable => first_assignments.push(at),
                    _ => {}
                }
            }
            for (_, event) in self.next_uses(Deferred(index), &first_assignments) {
                if let Event::Assign(name) = event {
                    let message = format!(
                        "`{name}` may be assigned twice, but is not `mut`\nhelp: write `let mut {name}`"
                    );
                    return Err(Error::new(name.span(), message));
                }
            }
        }
        Ok(())
    }
}
