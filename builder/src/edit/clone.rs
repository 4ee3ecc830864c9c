//! Copying an instruction to another place, with what it needs there.
//!
//! The whole chain is planned before anything is copied, so a refusal changes nothing. The cost is
//! in proportion to the copies and their operands, and nothing recurses.

use super::editor::Editor;
use super::handles::{At, InstRef};
use crate::error::{Error, ErrorKind};
use crate::ir::{Effect, InstId, Op, name_of};
use std::collections::HashMap;

/// What [`Editor::clone_to`] may repeat besides pure computation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Repeat {
    loads: bool,
    traps: bool,
}

impl Repeat {
    /// Nothing else: each copy gives what its original gives.
    pub const PURE: Repeat = Repeat { loads: false, traps: false };

    /// Loads too. At the new place, memory may hold another value.
    #[must_use]
    pub const fn loads(self) -> Repeat {
        Repeat { loads: true, ..self }
    }

    /// Operations that can trap, too. At the new place, the test that guarded one may not have run.
    #[must_use]
    pub const fn traps(self) -> Repeat {
        Repeat { traps: true, ..self }
    }
}

impl<'f> Editor<'f> {
    /// Copies an instruction to `to`, and gives the copy. Each operand that is not available there
    /// is copied first, and so on, each once. The copies use each other.
    ///
    /// `inst` itself may have any effect, since you name it. `repeat` is about its operands.
    ///
    /// # Errors
    /// Names the instruction in the way, if the chain needs a block parameter that is not
    /// available, a side effect, or something that `repeat` does not allow.
    #[track_caller]
    pub fn clone_to(
        &mut self,
        inst: InstRef<'f>,
        to: At<'f>,
        repeat: Repeat,
    ) -> Result<InstRef<'f>, Error> {
        self.check_ordinary(inst.0, "copied")?;
        let (plan, original) = (self.plan(inst.0, self.place(to)?, repeat)?, self.original());
        self.at(to, |b| {
            let draft = &mut b.state().draft;
            let mut copies = HashMap::with_capacity(plan.len());
            for old in plan {
                let operands = draft.body.operands(old).iter();
                let operands: Vec<_> =
                    operands.map(|old| *copies.get(old).unwrap_or(old)).collect();
                let results: Vec<_> = draft.results(old).map(|result| draft.ty(result)).collect();
                let (model, site) = (draft.body.insts[old.index()], draft.site(old));
                let copy = draft.body.with_operands(model, &operands);
                let new = draft.append_call(b.id, copy, &results, site);
                copies.insert(old, new);
                if model.op == Op::TrapIf {
                    let message = if old.index() < original.inst_count() {
                        original.trap_message(old).map(name_of)
                    } else {
                        let added = &draft.body.names[original.body.names.len()..];
                        added.iter().rfind(|entry| entry.0 == old).map(|entry| entry.1.clone())
                    };
                    draft.body.names.extend(message.map(|message| (new, message)));
                }
            }
            InstRef::new(copies[&inst.0])
        })
    }

    /// What must be copied to have `root` after `place`, operands first.
    #[track_caller]
    fn plan(&mut self, root: InstId, place: InstId, repeat: Repeat) -> Result<Vec<InstId>, Error> {
        let mut is_planned = HashMap::from([(root, false)]);
        let (mut plan, mut path) = (Vec::new(), vec![(root, 0)]);
        while let Some((user, next)) = path.last_mut() {
            let user = *user;
            let Some(operand) = self.state().draft.body.operands(user).get(*next).copied() else {
                is_planned.insert(user, true);
                plan.push(user);
                path.pop();
                continue;
            };
            *next += 1;
            let known = is_planned.get(&operand).copied();
            if known == Some(true) || self.reaches(operand, place) {
                continue;
            }
            let cycle = ("depends on itself", "finish replacing its operands first");
            if let Some((fault, help)) = known.map(|_| cycle).or(self.obstacle(operand, repeat)) {
                let is_result = self.op_of(operand) == Op::Result;
                let culprit = if is_result { self.live(operand)? } else { operand };
                let complaint = format!("is not available there, and {fault}");
                let report = self.refusal_of(ErrorKind::NotRepeatable, culprit, &complaint);
                return Err(self.pointing(report, "needed", user).help(help).into());
            }
            is_planned.insert(operand, false);
            path.push((operand, 0));
        }
        Ok(plan)
    }

    /// Why `value` cannot be computed a second time, and what to do.
    fn obstacle(&self, value: InstId, repeat: Repeat) -> Option<(&'static str, &'static str)> {
        const LATER: &str = "choose a place where it is available, or carry it there with `repair`";
        let inst = self.state().draft.body.insts[value.index()];
        let effect = match inst.op {
            Op::Param | Op::Get => return Some(("its value depends on the path taken", LATER)),
            Op::Result => Effect::Writes,
            _ if inst.flags.is_volatile() => Effect::Writes,
            op => op.effect(),
        };
        match effect {
            Effect::Pure => None,
            Effect::Reads => (!repeat.loads).then_some((
                "a copy may read another value",
                "if that is what you want, allow it with `Repeat::loads`",
            )),
            Effect::Traps => (!repeat.traps).then_some((
                "a copy may trap",
                "if that is what you want, allow it with `Repeat::traps`",
            )),
            Effect::Writes | Effect::Terminates => Some(("it has a side effect", LATER)),
        }
    }
}
