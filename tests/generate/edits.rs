//! Random edits of random programs, and what must hold after them.

use super::dice::Dice;
use super::engines::Engine;
use super::program::Program;
use idom::edit::{At, BlockRef, EdgeRef, Editor, InstRef, Repeat};
use idom::ir::Effect;
use idom::{Error, ErrorKind, Func, Op, TrapKind, Ty, Value, passes};
use std::sync::Arc;

/// The program that most of `bytes` describe, and dice from the rest.
fn program_and_dice(bytes: &[u8]) -> (Program, Dice<'_>) {
    let (choices, program) = bytes.split_at(bytes.len() / 3);
    (Program::generate(program), Dice::new(choices))
}

/// Any edit either gives a function that compiles, or leaves the old one. None panics.
///
/// The result is not run, since it may loop forever or follow a wild pointer. Gives how many edits
/// sealed, and how many did not.
pub fn any_edit_seals_or_changes_nothing(bytes: &[u8]) -> (usize, usize) {
    let (Program { module, .. }, mut dice) = program_and_dice(bytes);
    let (funcs, mut sealed, mut refused) = (Vec::from_iter(module.defined_funcs()), 0, 0);
    while dice.bytes_left() > 0 && sealed + refused < 12 {
        let func = dice.pick(&funcs);
        let before = module.body(func).unwrap();
        let outcome = module.edit(func, |e| {
            let mut edit = Edit::new(e, &mut dice, &funcs);
            for _ in 0..edit.dice.count(4, 16) {
                // A step that is refused leaves an edit that can go on.
                let _ = edit.any_step();
            }
            Ok(())
        });
        let is_unchanged = Arc::ptr_eq(&before, &module.body(func).unwrap());
        assert_eq!(outcome.is_err(), is_unchanged, "{outcome:?}");
        *(if is_unchanged { &mut refused } else { &mut sealed }) += 1;
    }
    Engine::Native.load(&module);
    (sealed, refused)
}

/// After any steps that keep the function valid, `is_available` foretells the seal's verdict.
pub fn availability_is_what_the_seal_accepts(bytes: &[u8]) {
    let (Program { module, .. }, mut dice) = program_and_dice(bytes);
    let funcs = Vec::from_iter(module.defined_funcs());
    for _ in 0..6 {
        let mut is_available = true;
        let outcome = module.edit(dice.pick(&funcs), |e| {
            let mut edit = Edit::new(e, &mut dice, &funcs);
            (0..edit.dice.count(6, 20)).try_for_each(|_| edit.harmless_step())?;
            let (value, at) = (edit.value(), edit.place());
            is_available = edit.e.is_available(value, at)?;
            edit.e.at(at, |b| b.select(true, value, value)).map(drop)
        });
        let expected = if is_available { Ok(()) } else { Err(ErrorKind::NotDominated) };
        assert_eq!(outcome.as_ref().map_err(Error::kind).copied(), expected, "{outcome:?}");
    }
}

/// Passes, and edits that should change no result, change none on either engine.
pub fn passes_keep_results(bytes: &[u8]) {
    let (program, mut dice) = program_and_dice(bytes);
    let (module, mut is_metered) = (&program.module, false);
    let (funcs, expected) =
        (Vec::from_iter(module.defined_funcs()), program.run(&Engine::Interpreter.load(module)));
    for _ in 0..dice.range(1..=4) {
        let pass = dice.below(6);
        is_metered |= pass == 3;
        for &func in &funcs {
            let outcome = match pass {
                0 => passes::promote_slots(module, func).map(drop),
                1 => passes::remove_dead_code(module, func).map(drop),
                2 => passes::inline(module, func, |caller, _, callee| {
                    caller.inst_count().max(callee.inst_count()) < 2000 && !dice.one_in(4)
                })
                .map(drop),
                3 => passes::meter(module, func),
                4 => passes::trace(module, func, |_, _| dice.one_in(9).then_some(()), |(), _| ()),
                _ => module.edit(func, |e| {
                    let mut edit = Edit::new(e, &mut dice, &funcs);
                    (0..edit.dice.count(8, 30)).try_for_each(|_| edit.harmless_step())
                }),
            };
            outcome.unwrap_or_else(|error| panic!("pass {pass}: {error}"));
        }
    }
    for engine in [Engine::Interpreter, Engine::Native] {
        for (mut found, expected) in program.run(&engine.load(module)).into_iter().zip(&expected) {
            if is_metered {
                // The call stopped early, so the later ones find other values in mutable data.
                if matches!(found.result, Err((TrapKind::OutOfFuel, ..))) {
                    break;
                }
                assert!(found.fuel < expected.fuel);
                found.fuel = expected.fuel;
            }
            // After inlining, a trap names the caller.
            if let (Err(found), Err(expected)) = (&mut found.result, &expected.result) {
                found.1.clone_from(&expected.1);
            }
            if let Some(difference) = found.difference(expected) {
                panic!("{module}\n{engine:?} differs after the passes:\n{difference}");
            }
        }
    }
}

/// One edit, with every handle that it has seen, erased ones included.
struct Edit<'e, 'f, 'd> {
    e: &'e mut Editor<'f>,
    dice: &'e mut Dice<'d>,
    funcs: &'e [Func],
    blocks: Vec<BlockRef<'f>>,
    edges: Vec<EdgeRef<'f>>,
    insts: Vec<InstRef<'f>>,
    values: Vec<Value<'f, 'f>>,
}

impl<'e, 'f, 'd> Edit<'e, 'f, 'd> {
    fn new(e: &'e mut Editor<'f>, dice: &'e mut Dice<'d>, funcs: &'e [Func]) -> Self {
        let (blocks, insts) = (Vec::from_iter(e.blocks()), Vec::from_iter(e.all_insts()));
        let edges = blocks.iter().flat_map(|&block| e.edges(block)).collect();
        let mut values: Vec<_> = blocks.iter().flat_map(|&block| e.params(block)).collect();
        values.extend(insts.iter().flat_map(|&inst| e.results(inst).unwrap()));
        Edit { e, dice, funcs, blocks, edges, insts, values }
    }

    /// The newest are picked more often, so that steps build on each other.
    fn recent<T: Clone>(dice: &mut Dice<'_>, all: &[T]) -> T {
        let start = if dice.one_in(3) { all.len().saturating_sub(4) } else { 0 };
        dice.pick(&all[start..])
    }

    fn value(&mut self) -> Value<'f, 'f> {
        Self::recent(self.dice, &self.values)
    }

    fn inst(&mut self) -> InstRef<'f> {
        Self::recent(self.dice, &self.insts)
    }

    /// A value for each type: of that type if there is one.
    fn values_like(&mut self, types: impl IntoIterator<Item = Ty>) -> Vec<Value<'f, 'f>> {
        let like = |ty| {
            let fitting = Vec::from_iter(self.values.iter().copied().filter(|it| it.ty() == ty));
            Self::recent(self.dice, if fitting.is_empty() { &self.values } else { &fitting })
        };
        types.into_iter().map(like).collect()
    }

    fn remember(&mut self, values: impl IntoIterator<Item = Value<'f, 'f>>) -> Result<(), Error> {
        for value in values {
            self.insts.push(self.e.definition(value)?);
            self.values.push(value);
        }
        Ok(())
    }

    /// A place for code, unless its instruction is erased.
    fn place(&mut self) -> At<'f> {
        let (block, inst) = (self.dice.pick(&self.blocks), self.inst());
        let op = self.e.inst(inst).map_or(Op::Const, |inst| inst.op());
        match self.dice.below(5) {
            0 if op != Op::Param => At::Before(inst),
            1 if op.effect() != Effect::Terminates => At::After(inst),
            2 if !self.edges.is_empty() => At::Edge(self.dice.pick(&self.edges)),
            3 => At::End(block),
            _ => At::Start(block),
        }
    }

    /// A step that keeps the function valid, and all that it does.
    fn harmless_step(&mut self) -> Result<(), Error> {
        let (value, at) = (self.value(), self.place());
        let after = At::After(self.e.definition(value)?);
        match self.dice.below(7) {
            0 => self.insert_diamonds(at),
            1 => {
                let same = self.e.at(after, |b| b.select(true, value, value))?;
                self.e.replace_later_uses(value, same)?;
                self.remember([same])
            }
            2 => self.recompute_operand(),
            3 if value.ty().is_scalar() => {
                let var = self.e.repair(&[value], Some(self.dice.scalar(value.ty())))?;
                let read = self.e.value_at(at, var)?;
                self.remember([read])
            }
            4 => self.pass_as_param(value),
            5 => {
                let ty = self.dice.plain_ty();
                let lanes = self.dice.lanes(ty);
                let constant = self.e.at(at, |b| match lanes[..] {
                    [scalar] => b.constant(scalar),
                    _ => b.vector_dyn(&lanes),
                })?;
                let to = self.place();
                self.e.move_to(self.e.definition(constant)?, to)?;
                self.remember([constant])
            }
            _ => self.e.is_available(value, at).map(drop),
        }
    }

    /// Inserts diamonds in a row, some with dead code in an arm.
    fn insert_diamonds(&mut self, at: At<'f>) -> Result<(), Error> {
        let shapes = Vec::from_iter((0..self.dice.range(1..=3)).map(|_| self.dice.one_in(4)));
        let (one, merged) = self.e.at(at, |b| {
            let one = b.value(1i64);
            let diamond = |has_dead_code| {
                let (mut cond, join) = b.if_::<i64>(b.eq(one, one));
                let mut then = cond.then();
                if has_dead_code {
                    then.take().jump(join, one);
                }
                let two = then.add(one, one);
                then.jump(join, two);
                cond.else_().jump(join, one);
                cond.end().into_dyn()
            };
            (one.into_dyn(), Vec::from_iter(shapes.into_iter().map(diamond)))
        })?;
        // Its users lead to the values inside the arms, which no closure can return.
        let users = self.e.users(one)?.into_iter();
        let inner: Vec<_> = users.filter_map(|user| self.e.result(user).ok()).collect();
        self.remember([one].into_iter().chain(merged).chain(inner))
    }

    /// Gives an instruction a fresh copy of one of its operands, if that is pure.
    fn recompute_operand(&mut self) -> Result<(), Error> {
        let user = self.inst();
        let Some(&operand) = self.e.operands(user)?.first() else { return Ok(()) };
        let source = self.e.definition(operand)?;
        let op = self.e.inst(source)?.op();
        if op.effect() != Effect::Pure || op == Op::Param {
            return Ok(());
        }
        let copy = self.e.clone_to(source, At::Before(user), Repeat::PURE)?;
        let copy = self.e.result(copy)?;
        self.e.replace_operand(user, 0, copy)?;
        self.remember([copy])
    }

    /// Routes `value` through a new parameter of a block where it is available.
    fn pass_as_param(&mut self, value: Value<'f, 'f>) -> Result<(), Error> {
        let block = self.dice.pick(&self.blocks);
        let is_own = self.e.block_of(self.e.definition(value)?)? == block;
        let function = self.e.original();
        let follows_call = function.idom(block.id()).is_some_and(|above| {
            function.inst(function.terminator(above)).op().is_try_call()
                && function.edges(above).iter().any(|edge| edge.target() == block.id())
        });
        if is_own || follows_call || !self.e.is_available(value, At::Start(block))? {
            return Ok(());
        }
        let param = self.e.add_param(block, value.ty(), |_, _, _| Ok(value))?;
        self.e.replace_later_uses(value, param)?;
        self.remember([param])
    }

    /// A step that may break anything.
    fn any_step(&mut self) -> Result<(), Error> {
        let (inst, value, block) = (self.inst(), self.value(), self.dice.pick(&self.blocks));
        let at = match self.dice.below(8) {
            6 => At::Before(inst),
            7 => At::After(inst),
            _ => self.place(),
        };
        let like = self.values_like([value.ty()])[0];
        let args = self.values_like(self.e.params(block).iter().map(|param| param.ty()));
        let edge = (!self.edges.is_empty()).then(|| self.dice.pick(&self.edges));
        match (self.dice.below(16), edge) {
            (0, _) => self.e.erase(inst),
            (1, _) => {
                self.e.replace_uses(value, like)?;
                self.e.erase(self.e.definition(value)?)
            }
            (2, _) => {
                let users = self.e.users(value)?;
                self.e.erase_all(users.into_iter().chain([self.e.definition(value)?]))
            }
            (3, _) => self.e.replace_operand(inst, self.dice.below(3), like),
            (4, _) => self.e.move_to(inst, at),
            (5, _) => {
                let repeat = self.dice.pick(&[Repeat::PURE, Repeat::PURE.loads().traps()]);
                let copy = self.e.clone_to(inst, at, repeat)?;
                self.remember(self.e.results(copy)?)
            }
            (6, Some(edge)) => self.e.redirect(edge, block, &args),
            (7, Some(edge)) => self.e.replace_arg(edge, self.dice.below(3), like),
            (8, _) => {
                let ty = if self.dice.one_in(4) { self.dice.plain_ty() } else { value.ty() };
                let param = self.e.add_param(block, ty, |e, edge, _| {
                    e.at(At::Edge(edge), |b| b.select(true, value, like))
                })?;
                self.remember([param])
            }
            (9, _) => {
                let var = self.e.repair(&[value, like], None)?;
                let read = self.e.value_at(at, var)?;
                self.remember([read])
            }
            (10, _) => {
                let func = self.dice.pick(self.funcs);
                if self.e.module().body(func)?.inst_count() > 1000 {
                    return Ok(());
                }
                let args = self.values_like(self.e.module().signature(func)?.params().to_vec());
                let results = self.e.paste(func, at, &args)?;
                self.remember(results)
            }
            (11, _) => {
                let label = self.e.label(block);
                self.e.at(at, |b| b.jump_if(true, label, args))?;
                self.edges.extend(self.e.predecessors(block));
                Ok(())
            }
            (12, _) => self.e.at(at, |b| b.take().trap(TrapKind::Unreachable)),
            _ => self.harmless_step(),
        }
    }
}
