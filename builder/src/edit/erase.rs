//! Erasing instructions and block parameters. What stays never refers to what has gone.

use super::editor::Editor;
use super::handles::InstRef;
use super::layout::marked_block;
use super::uses::Slot;
use crate::draft::Draft;
use crate::error::{Error, ErrorKind};
use crate::ir::{BlockId, Body, InstId, List};
use std::collections::HashSet;

/// A refusal points at this many users, and counts the rest.
const LISTED_USERS: usize = 16;

impl<'f> Editor<'f> {
    /// Erases an instruction, or a block parameter with what each edge passes to it.
    ///
    /// # Errors
    /// If its value is still used; the error lists the users. Also if it is a terminator, one
    /// result of a call, or a parameter that the function's caller or a `try_call` gives.
    #[track_caller]
    pub fn erase(&mut self, inst: InstRef<'f>) -> Result<(), Error> {
        self.erase_all([inst])
    }

    /// Erases all of `insts` or none. They may use each other, as a loop's counter and its
    /// increment do. The edges to a block are rewritten once, however many parameters it loses.
    ///
    /// # Errors
    /// As for [`erase`](Self::erase), where only the users that would stay count.
    #[track_caller]
    pub fn erase_all(&mut self, insts: impl IntoIterator<Item = InstRef<'f>>) -> Result<(), Error> {
        let (mut doomed, mut blocks) = (Vec::new(), Vec::new());
        for inst in insts.into_iter().map(|inst| inst.0) {
            let anchor = self.live(inst)?;
            let block = marked_block(&self.state().draft, anchor);
            match block {
                Some(block) => self.check_own_params(block)?,
                None => self.check_ordinary(inst, "erased")?,
            }
            blocks.extend(block);
            doomed.push(inst);
            doomed.extend(self.state().draft.results(inst));
        }
        let set: HashSet<_> = doomed.iter().copied().collect();
        for &value in &doomed {
            self.check_unused(value, &set)?;
        }
        blocks.sort_unstable();
        blocks.dedup();
        blocks.into_iter().for_each(|block| self.drop_params(block, &set));
        doomed.into_iter().for_each(|inst| self.layout.erase(inst));
        Ok(())
    }

    #[track_caller]
    fn check_unused(&mut self, value: InstId, doomed: &HashSet<InstId>) -> Result<(), Error> {
        if self.definitions.contains_key(&value) {
            let help = "erase it in a later edit, when `repair` has found its uses";
            let complaint = "is a definition that was given to `repair`";
            return Err(self.refuse_inst(ErrorKind::StillUsed, value, complaint, help));
        }
        let staying: Vec<_> = {
            let draft = &self.context.state.borrow().draft;
            let slots = self.uses.of(&draft.body, &self.layout, value).iter();
            slots.filter(|&&slot| !doomed.contains(&receiver(draft, slot))).copied().collect()
        };
        if staying.is_empty() {
            return Ok(());
        }
        let count = staying.len();
        let complaint = format!("still has {count} use{}", if count == 1 { "" } else { "s" });
        let mut report = self.refusal_of(ErrorKind::StillUsed, value, &complaint);
        for slot in staying.into_iter().take(LISTED_USERS) {
            let role = if slot.edge.is_some() { "passed" } else { "used" };
            report = self.pointing(report, role, slot.user);
        }
        let help = "give the users another value with `replace_uses`, or erase them with it in one `erase_all`";
        Err(report.help(help).into())
    }

    fn drop_params(&mut self, block: BlockId, doomed: &HashSet<InstId>) {
        let draft = &mut self.context.state.borrow_mut().draft;
        let params = draft.params(block).to_vec();
        let kept = |values: &[InstId]| -> Vec<InstId> {
            let stays = |index| params.get(index).is_none_or(|param| !doomed.contains(param));
            (0..values.len()).filter(|&index| stays(index)).map(|index| values[index]).collect()
        };
        let body = &mut draft.body;
        let shrink = |body: &mut Body, list: List| {
            let values = kept(&body.pool[list.range()]);
            body.pool[list.range()][..values.len()].copy_from_slice(&values);
            List { len: values.len() as u32, ..list }
        };
        for edge in self.uses.incoming(body, &self.layout, block).to_vec() {
            edge.get_mut(body).args = shrink(body, edge.get(body).args);
            self.uses.note_edge(body, edge);
        }
        let own = &mut draft.blocks[block.index()].params;
        *own = shrink(body, *own);
    }
}

/// What takes the value in `slot`: an instruction, or at the end of an edge a parameter.
fn receiver(draft: &Draft, slot: Slot) -> InstId {
    let params = slot.edge_id().map(|edge| draft.params(edge.get(&draft.body).target));
    params.and_then(|params| params.get(slot.index).copied()).unwrap_or(slot.user)
}
