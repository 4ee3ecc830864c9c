//! Opening a sealed function as a draft, and putting the sealed result in its place.

use super::editor::Editor;
use super::layout::marked_block;
use crate::build::{Context, State, spare_state};
use crate::draft::{Access, Draft, Listed, VarId};
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{BlockId, Effect, FuncId, Function, InstId, Op};
use crate::module::{Func, Module};
use crate::program::FuncKind;
use std::cell::RefCell;
use std::sync::PoisonError;

impl Module {
    /// Changes `func`, and seals it again. Gives what `change` gives.
    ///
    /// The function is replaced only if all of that succeeds. Code that was compiled earlier keeps
    /// running the function as it was then.
    ///
    /// ```
    /// # use idom_builder::{Module, edit::At};
    /// # let module = Module::new();
    /// # let f = module.declare::<i64, i64>("f");
    /// # module.define(f, |b, x, ret| b.jump(ret, x))?;
    /// module.edit(f, |e| {
    ///     for block in e.blocks() {
    ///         e.at(At::Start(block), |b| b.charge(1))?;
    ///     }
    ///     Ok(())
    /// })?;
    /// # Ok::<(), idom_builder::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `change` fails or the seal refuses the result. Also if `func` has no body, belongs to
    /// another module, or is being edited already.
    #[track_caller]
    pub fn edit<P, R, T>(
        &self,
        func: Func<P, R>,
        change: impl for<'f> FnOnce(&mut Editor<'f>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.try_edit(func, change)
    }

    /// As [`edit`](Self::edit), for a change with an error type of its own.
    ///
    /// # Errors
    /// If `change` fails, this gives its error and leaves the function as it was. It also fails in
    /// the same cases as [`edit`](Self::edit).
    #[track_caller]
    pub fn try_edit<P, R, T, E: From<Error>>(
        &self,
        func: Func<P, R>,
        change: impl for<'f> FnOnce(&mut Editor<'f>) -> Result<T, E>,
    ) -> Result<T, E> {
        let claim = Claim::new(self, self.own(func)?)?;
        let original = self.body(func)?;
        let context = Context { module: self, state: open(&original) };
        let mut editor = Editor::new(&context, claim.func, original);
        let outcome = change(&mut editor)?;
        editor.commit()?;
        Ok(outcome)
    }
}

/// The sole right to replace a function. It ends when dropped, so a panic gives it up too.
struct Claim<'m> {
    module: &'m Module,
    func: FuncId,
}

impl<'m> Claim<'m> {
    #[track_caller]
    fn new(module: &'m Module, func: FuncId) -> Result<Claim<'m>, Error> {
        if module.being_edited.lock().unwrap_or_else(PoisonError::into_inner).insert(func) {
            return Ok(Claim { module, func });
        }
        let message = format!("`{}` is being edited already", module.read().func(func).name);
        let report = Report::new(ErrorKind::EditInProgress, message);
        let help = "make the change in the edit that is open, or after it has ended";
        Err(report.note("again", std::panic::Location::caller()).help(help).into())
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.module.being_edited.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.func);
    }
}

/// A draft with the instructions, blocks and parameters of `function`, under the same numbers.
fn open(function: &Function) -> Box<RefCell<State>> {
    let mut cell = spare_state();
    let state = cell.get_mut();
    state.results.extend(function.signature.results());
    state.draft.body.copy_from(&function.body);
    state.draft.sites.copy_from(&function.sites);
    for root in &function.roots {
        state.root(root.ty, root.name.clone(), root.site);
    }
    for block in function.blocks() {
        state.block_like(&function.blocks[block.index()]);
        let body = &mut state.draft.body;
        let start = body.pool.len();
        body.pool.extend(function.params(block));
        state.draft.blocks[block.index()].params = body.list_from(start);
    }
    cell
}

impl Editor<'_> {
    #[track_caller]
    fn commit(self) -> Result<(), Error> {
        let mut state = self.context.state.take();
        self.thread(&mut state.draft);
        let module = self.context.module;
        let sealed = module
            .seal(self.func, Box::new(RefCell::new(state)))
            .map_err(|error| self.advise(error))?;
        let kind = FuncKind::Defined(sealed);
        module.write(|program| program.funcs[self.func.index()].kind = kind);
        self.layout.recycle();
        Ok(())
    }

    /// Writes the draft's own lists from the layout, with a `set` for each definition of a repair.
    fn thread(&self, draft: &mut Draft) {
        draft.order.clear();
        draft.accesses.clear();
        for block in &mut draft.blocks {
            block.listed = Listed::EMPTY;
            block.terminator = InstId::NONE;
        }
        for &(var, default) in &self.repairs {
            let Some(default) = default else { continue };
            let site = draft.variables[var.0 as usize].site;
            let constant = draft.body.constant(default.ty(), &default.to_words());
            let constant = draft.append(BlockId::ENTRY, constant, site);
            draft.access(BlockId::ENTRY, var, Some(constant), site);
        }
        let mut block = BlockId::ENTRY;
        for member in self.layout.order.iter() {
            match marked_block(draft, member) {
                Some(started) => block = started,
                None => link(draft, block, member),
            }
            if self.definitions.is_empty() {
                continue;
            }
            let values: Vec<_> = match marked_block(draft, member) {
                Some(_) => draft.params(block).to_vec(),
                None => [member].into_iter().chain(draft.results(member)).collect(),
            };
            for value in values {
                for &var in self.definitions.get(&value).into_iter().flatten() {
                    draft.access(block, var, Some(value), draft.site(value));
                }
            }
        }
    }

    /// Adds what an editor can do about it to the seal's advice.
    #[cold]
    fn advise(&self, error: Error) -> Error {
        let lacks_default = self.repairs.iter().any(|repair| repair.1.is_none());
        let advice = match error.kind() {
            ErrorKind::NotDominated => {
                "insert after the definition, or bring the value there with `repair` or `clone_to`"
            }
            ErrorKind::Unset if lacks_default => {
                "give `repair` a default, or a definition on that path"
            }
            _ => return error,
        };
        let help = match error.help() {
            Some(help) => format!("{help}; in an edit, {advice}"),
            None => advice.to_owned(),
        };
        error.into_report().help(help).into()
    }
}

fn link(draft: &mut Draft, block: BlockId, member: InstId) {
    let inst = &mut draft.body.insts[member.index()];
    if inst.op.effect() == Effect::Terminates {
        draft.blocks[block.index()].terminator = member;
        return draft.order.push(block);
    }
    if matches!(inst.op, Op::Get | Op::Set) {
        inst.words[1] = InstId::new(draft.accesses.len());
        let (var, is_set) = (VarId(inst.immediate()), inst.op == Op::Set);
        draft.accesses.push(Access { var, inst: member, block, is_set });
    }
    draft.link(block, member);
}
