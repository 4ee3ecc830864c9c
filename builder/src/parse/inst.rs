//! One instruction. Most are an operation and its operands, as the opcode table says.

use super::body::{Binding, BodyParser, Key};
use super::cursor::Parsed;
use super::lexer::{Position, Token};
use super::types::PARENS;
use crate::error::ErrorKind;
use crate::ir::{
    AliasClass, BlockId, Edge, Effect, Form, Inst, InstId, List, MemFlags, Member, Op, Switch, Ty,
};
use std::sync::atomic::Ordering;

impl BodyParser<'_, '_> {
    pub fn instruction(&mut self, block: BlockId) -> Parsed<()> {
        let at = self.cursor.at;
        let mut bindings = Vec::new();
        if self.cursor.is("%") {
            bindings.push(self.binding()?);
            while self.cursor.eat_comma() {
                bindings.push(self.binding()?);
            }
            self.cursor.expect("=")?;
        }
        let op = self.op(at, &bindings)?;
        if self.draft.blocks[block.index()].terminator != InstId::NONE {
            let message = "an instruction follows the end of its block";
            let help = "remove it, or start another block with a label";
            return Err(self.cursor.report(ErrorKind::Syntax, at, message).help(help).into());
        }
        let site = self.site(at);
        let ty = bindings.first().filter(|_| op.gives_value()).map_or(Ty::Never, |first| first.ty);
        let first = if let Op::Get | Op::Set | Op::GetRoot | Op::SetRoot = op {
            let slot = self.variables.mention(self.cursor)?;
            let var = self.variables.meaning(self.cursor, slot)?;
            if matches!(op, Op::GetRoot | Op::SetRoot)
                && self.draft.variables[var.0 as usize].root.is_none()
            {
                let message = format!("`{op}` needs a root, and this is a `var`");
                return self.cursor.fail(ErrorKind::TypeMismatch, at, message);
            }
            let value = (!op.gives_value()).then(|| self.next_value()).transpose()?;
            let access = self.draft.access(block, var, value, site);
            self.draft.body.insts[access.index()].ty = ty;
            access
        } else {
            let inst = self.operands(op, ty)?;
            if op.effect() == Effect::Terminates {
                self.draft.terminate(block, inst, site)
            } else if op.is_call() {
                let types: Vec<Ty> = bindings.iter().map(|binding| binding.ty).collect();
                InstId(self.draft.append_call(block, inst, &types, site).0 + 1)
            } else {
                self.draft.append(block, inst, site)
            }
        };
        if op.is_try_call() {
            let targets = [self.try_target()?, self.try_target()?];
            self.try_calls.push((first, targets));
        }
        if matches!(op, Op::Trap | Op::TrapIf | Op::TrapWith) && self.cursor.eat_comma() {
            let Token::Text(message) = &self.cursor.token else {
                return Err(self.cursor.unexpected("a message, in quotes").into());
            };
            self.draft.body.names.push((first, message.clone().into_owned().into()));
            self.cursor.advance();
        }
        bindings.into_iter().zip(first.0..).try_for_each(|(name, id)| self.bind(name, InstId(id)))
    }

    /// An operation that gives as many values as `bindings` name.
    fn op(&mut self, at: Position, bindings: &[Binding]) -> Parsed<Op> {
        let known = if let Token::Word(word) = self.cursor.token { Op::named(word) } else { None };
        // Parameters and results are written where they are defined, not as instructions.
        let Some(op) = known.filter(|op| !matches!(op, Op::Param | Op::Result)) else {
            let wanted =
                if bindings.is_empty() { "an instruction, a label or `}`" } else { "an operation" };
            return Err(self.cursor.unexpected(wanted).into());
        };
        self.cursor.advance();
        let message = match (op.gives_value(), bindings.len()) {
            _ if op.is_call() => return Ok(op),
            (true, 1) | (false, 0) => return Ok(op),
            (true, _) => format!("`{op}` gives one value, as in `%name: type = {op} …`"),
            _ if op.is_try_call() => {
                format!("the results of `{op}` are the parameters of its first block")
            }
            (false, _) => format!("`{op}` gives no value"),
        };
        self.cursor.fail(ErrorKind::ArgumentCount, at, message)
    }

    /// What follows the name of an operation whose stated type is `ty`.
    fn operands(&mut self, op: Op, ty: Ty) -> Parsed<Inst> {
        let Some(arity) = Form::of(op).arity() else { return self.listing(op) };
        match op {
            Op::Const if ty != Ty::Never => {
                let words = match ty {
                    Ty::Vector(vector) => &self.cursor.vector(vector)?[..],
                    _ => &self.cursor.constant(ty)?.to_words(),
                };
                return Ok(self.draft.body.constant(ty, words));
            }
            Op::Load | Op::Store => return self.access(op, ty),
            _ => {}
        }
        let mut inst = Inst::new(op, ty, &[]);
        for index in 0..arity {
            inst.words[index] = if index == 0 { self.value()? } else { self.next_value()? };
        }
        if op.is_atomic() {
            inst.flags = self.orderings(op)?;
        }
        if matches!(op, Op::Field | Op::TrapIf | Op::TrapWith | Op::Branch | Op::Switch) {
            self.cursor.comma()?;
        }
        Ok(inst.with_immediate(match op {
            Op::Array => self.cursor.bounded("a length")?,
            Op::Field => self.cursor.bounded("a field's number")?,
            Op::ReadPayload | Op::CopyPayload => {
                let variant = self.next_number("a variant's number")?;
                Member { variant, field: self.next_number("a field's number")? }.immediate()
            }
            Op::Data | Op::DataAddress | Op::FuncAddress => self.symbols.mention(self.cursor)?,
            Op::Trap | Op::TrapIf | Op::TrapWith => self.cursor.trap_kind()?.code(),
            Op::Jump | Op::Branch => {
                let mut edges = vec![self.edge()?];
                if op == Op::Branch {
                    self.cursor.comma()?;
                    edges.push(self.edge()?);
                }
                append(&mut self.draft.body.edges, edges)
            }
            Op::Switch => {
                let switch = self.switch(inst.words[0])?;
                append(&mut self.draft.body.switches, [switch])
            }
            _ => return Ok(inst),
        }))
    }

    /// Any kind of call, a `return` or a `write_variant`.
    fn listing(&mut self, op: Op) -> Parsed<Inst> {
        let (start, mut immediate) = (self.draft.body.pool.len(), 0);
        if op.as_plain_call() == Op::Call {
            immediate = self.symbols.mention(self.cursor)?;
        } else if op != Op::Return || !self.cursor.is_at_line_end() {
            let first = self.value()?;
            self.draft.body.pool.push(first);
        }
        if op == Op::WriteVariant {
            let variant = self.next_number("a variant's number")?;
            immediate = Member { variant, field: 0 }.immediate();
        }
        if op == Op::Return {
            while self.cursor.is(",") {
                let next = self.next_value()?;
                self.draft.body.pool.push(next);
            }
        } else {
            self.args()?;
        }
        if let Op::CallIndirect | Op::CallC = op.as_plain_call() {
            self.cursor.expect("as")?;
            let body = &mut self.draft.body;
            immediate = match op {
                Op::CallC => append(&mut body.c_signatures, [self.cursor.c_signature()?]),
                _ => append(&mut body.signatures, [self.cursor.signature()?]),
            };
        }
        Ok(Inst::listing(op, self.draft.body.list_from(start)).with_immediate(immediate))
    }

    /// A `load` or a `store`.
    fn access(&mut self, op: Op, ty: Ty) -> Parsed<Inst> {
        let mut inst = Inst::new(op, ty, &[self.value()?]);
        if self.cursor.eat("+") || self.cursor.is("-") {
            inst = inst.with_immediate(self.cursor.bounded::<i32>("an offset")?.cast_unsigned());
        }
        if op == Op::Store {
            inst.words[1] = self.next_value()?;
        }
        while self.cursor.eat_comma() {
            inst.flags = self.flag(inst.flags)?;
        }
        Ok(inst)
    }

    fn flag(&mut self, flags: MemFlags) -> Parsed<MemFlags> {
        let cursor = &mut *self.cursor;
        if cursor.eat("volatile") {
            Ok(flags.volatile())
        } else if cursor.eat("read_only") {
            Ok(flags.read_only())
        } else if cursor.eat("always_valid") {
            Ok(flags.always_valid())
        } else if cursor.eat("class") {
            let class = cursor.in_parens(|cursor| cursor.bounded("an alias class"))?;
            Ok(flags.in_class(AliasClass::new(class)))
        } else {
            Err(cursor.unexpected("`volatile`, `read_only`, `always_valid` or `class`").into())
        }
    }

    /// What follows the operands of an atomic operation. The seal checks that `op` allows it.
    fn orderings(&mut self, op: Op) -> Parsed<MemFlags> {
        let mut next = |wanted: &str| {
            if op != Op::Fence && !self.cursor.eat_comma() {
                return Err(self.cursor.missing_ordering(&format!("`,` and {wanted}")));
            }
            Ok((self.cursor.at, self.cursor.ordering()?))
        };
        let (at, ordering) = next("an ordering")?;
        let (at, failure) = match op {
            Op::CompareExchange => next("a second ordering, for failure")?,
            _ => (at, Ordering::Relaxed),
        };
        MemFlags::ordered(ordering, failure).ok_or_else(|| {
            let message = format!("`{op}` cannot have the ordering `{failure:?}` for failure");
            let help = "a failure only loads, so use `relaxed`, `acquire` or `seq_cst`";
            self.cursor.report(ErrorKind::TypeMismatch, at, message).help(help).into()
        })
    }

    fn switch(&mut self, operand: InstId) -> Parsed<Switch> {
        let mut switch = Switch { edges: vec![self.edge()?], cases: Vec::new() };
        while self.cursor.eat_comma() {
            let keys = self.cursor.list(["[", "]"], |cursor| {
                Ok(Key { operand, at: cursor.at, value: cursor.whole()? })
            })?;
            let edge = switch.edges.len() as u32;
            switch.cases.extend(keys.iter().map(|key| (key.value.bits(), edge)));
            self.keys.extend(keys);
            self.cursor.expect("=>")?;
            switch.edges.push(self.edge()?);
        }
        Ok(switch)
    }

    fn edge(&mut self) -> Parsed<Edge> {
        let target = BlockId(self.blocks.mention(self.cursor)?);
        let args = if self.cursor.is("(") { self.args()? } else { List::default() };
        Ok(Edge { target, args })
    }

    /// The slot of one of the blocks of a `try_call`.
    fn try_target(&mut self) -> Parsed<u32> {
        if !self.cursor.eat_comma() {
            let help = "name a block for the results and one for a trap, as in `try_call f(%x), returned, caught`";
            return Err(self.cursor.unexpected("`,` and a block").help(help).into());
        }
        let slot = self.blocks.mention(self.cursor)?;
        if self.cursor.is("(") {
            let message = "the edges of a call have no arguments: the call gives the parameters";
            return self.cursor.fail(ErrorKind::ArgumentCount, self.cursor.at, message);
        }
        Ok(slot)
    }

    fn args(&mut self) -> Parsed<List> {
        let args = self.cursor.list(PARENS, |cursor| self.values.mention(cursor).map(InstId))?;
        let start = append(&mut self.draft.body.pool, args);
        Ok(self.draft.body.list_from(start as usize))
    }

    fn value(&mut self) -> Parsed<InstId> {
        self.values.mention(self.cursor).map(InstId)
    }

    fn next_number(&mut self, what: &str) -> Parsed<u16> {
        self.cursor.comma()?;
        self.cursor.bounded(what)
    }

    fn next_value(&mut self) -> Parsed<InstId> {
        self.cursor.comma()?;
        self.value()
    }
}

/// Adds `entries` to `table`, and gives the index of the first.
fn append<T>(table: &mut Vec<T>, entries: impl IntoIterator<Item = T>) -> u32 {
    let first = table.len() as u32;
    table.extend(entries);
    first
}
