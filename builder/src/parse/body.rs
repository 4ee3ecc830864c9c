//! One function's parameters and blocks, as a draft.
//!
//! Until the closing brace, an operand or an edge holds the slot of a name, not what it names.

use super::cursor::{Cursor, Parsed, Whole};
use super::lexer::{Position, Token};
use super::scope::Scope;
use super::types::PARENS;
use crate::draft::{Draft, VarId};
use crate::error::{ErrorKind, Report};
use crate::ir::{BlockId, Form, Inst, InstId, Name, Op, Signature, Site, Ty};
use crate::print::{Ident, Space};
use crate::program::Item;

/// `%name: type`, where a value is defined.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    slot: u32,
    at: Position,
    pub ty: Ty,
}

/// A key of a switch, whose range is checked once the operand's type is known.
pub(super) struct Key {
    pub operand: InstId,
    pub value: Whole,
    pub at: Position,
}

pub(super) struct BodyParser<'p, 't> {
    pub cursor: &'p mut Cursor<'t>,
    pub symbols: &'p mut Scope<'t, Item>,
    pub draft: Draft,
    pub values: Scope<'t, InstId>,
    pub blocks: Scope<'t, BlockId>,
    pub variables: Scope<'t, VarId>,
    pub keys: Vec<Key>,
    /// Each `try_call`, and the slots of its two blocks.
    pub try_calls: Vec<(InstId, [u32; 2])>,
}

fn owned_name(ident: &Ident) -> Option<Name> {
    ident.name.as_ref().map(|name| name.to_string().into())
}

impl<'p, 't> BodyParser<'p, 't> {
    pub fn new(cursor: &'p mut Cursor<'t>, symbols: &'p mut Scope<'t, Item>) -> Self {
        BodyParser {
            cursor,
            symbols,
            draft: Draft::default(),
            values: Scope::new(Space::Value),
            blocks: Scope::new(Space::Block),
            variables: Scope::new(Space::Variable),
            keys: Vec::new(),
            try_calls: Vec::new(),
        }
    }

    /// Everything after the name of a function that starts at `at`.
    pub fn function(mut self, at: Position) -> Parsed<(Signature, Draft)> {
        let site = self.site(at);
        let entry = self.draft.block(Some("entry".into()), site);
        self.draft.written.blocks.push(1);
        let params = self.params(entry)?;
        let signature = Signature::new(&params, &self.cursor.results()?);
        self.cursor.expect("{")?;
        self.cursor.end_line()?;
        // The entry's label may be left out, so there is no block until the first line of code.
        let mut block = None;
        while !self.cursor.eat("}") {
            let start = self.cursor.clone();
            if let Err(error) = self.line(&mut block) {
                return Err(self.typo(&start, block).map_or(error, Into::into));
            }
        }
        self.resolve()?;
        Ok((signature, self.draft))
    }

    /// One line of the body. `block` is the one that it continues.
    fn line(&mut self, block: &mut Option<BlockId>) -> Parsed<()> {
        if self.is_at_label() {
            *block = Some(self.label(block.is_none())?);
        } else if self.cursor.eat("var") {
            self.variable()?;
        } else if self.cursor.eat("root") {
            let var = self.variable()?;
            self.draft.make_root(var);
        } else {
            self.instruction(*block.get_or_insert(BlockId::ENTRY))?;
        }
        self.cursor.end_line()
    }

    /// A better report for the line at `start`, which has failed, if it has a common typo.
    #[cold]
    fn typo(&self, start: &Cursor<'t>, block: Option<BlockId>) -> Option<Report> {
        let has_ended =
            |block: BlockId| self.draft.blocks[block.index()].terminator != InstId::NONE;
        // A lone word may be a misspelt operation. It counts as a label only if an edge names it,
        // or if the block before it has ended.
        start.typo_in_line(|word| {
            self.blocks.has_name(word)
                || Op::named(word).is_none()
                    && !matches!(word, "var" | "root")
                    && block.is_some_and(has_ended)
        })
    }

    pub fn site(&mut self, at: Position) -> Site {
        self.draft.body.positions.push(self.cursor.location(at));
        Site { caller: None, position: self.draft.body.positions.len() as u32 }
    }

    pub fn binding(&mut self) -> Parsed<Binding> {
        let (at, slot) = (self.cursor.at, self.values.mention(self.cursor)?);
        if !self.cursor.eat(":") {
            let help = "a definition states its type, as in `%sum: i64 = add %a, %b`";
            return Err(self.cursor.unexpected("`:` and a type").help(help).into());
        }
        Ok(Binding { slot, at, ty: self.cursor.ty()? })
    }

    pub fn bind(&mut self, binding: Binding, value: InstId) -> Parsed<()> {
        self.values.define(self.cursor, binding.slot, binding.at, value)?;
        let ident = self.values.ident(binding.slot);
        self.draft.body.names.extend(owned_name(ident).map(|name| (value, name)));
        self.draft.written.values.resize(self.draft.body.insts.len(), 0);
        self.draft.written.values[value.index()] = ident.number;
        Ok(())
    }

    fn params(&mut self, block: BlockId) -> Parsed<Vec<Ty>> {
        let (start, mut types) = (self.draft.body.pool.len(), Vec::new());
        self.cursor.open(PARENS[0])?;
        while !self.cursor.eat(PARENS[1]) {
            let binding = self.binding()?;
            let site = self.site(binding.at);
            let param = self.draft.unlisted(Inst::new(Op::Param, binding.ty, &[]), site);
            self.bind(binding, param)?;
            self.draft.body.pool.push(InstId(binding.slot));
            types.push(binding.ty);
            self.cursor.separator(PARENS[1])?;
        }
        self.draft.blocks[block.index()].params = self.draft.body.list_from(start);
        Ok(types)
    }

    /// No operation is followed by any of these, so a label may be spelled like one.
    fn is_at_label(&self) -> bool {
        match self.cursor.token {
            Token::Text(_) => true,
            Token::Word(_) => {
                matches!(
                    self.cursor.ahead(),
                    [Token::Mark(":" | "(" | "#"), _] | [Token::Word("cold"), Token::Mark(":")]
                )
            }
            _ => false,
        }
    }

    fn label(&mut self, is_entry: bool) -> Parsed<BlockId> {
        let (at, slot) = (self.cursor.at, self.blocks.mention(self.cursor)?);
        let site = self.site(at);
        let block = if is_entry { BlockId::ENTRY } else { self.draft.block(None, site) };
        self.blocks.define(self.cursor, slot, at, block)?;
        if self.cursor.is("(") {
            if is_entry {
                let message = "the first block has no parameters but the function's";
                return self.cursor.fail(ErrorKind::Syntax, self.cursor.at, message);
            }
            self.params(block)?;
        }
        let (ident, data) = (self.blocks.ident(slot), &mut self.draft.blocks[block.index()]);
        (data.name, data.site, data.cold) = (owned_name(ident), site, self.cursor.eat("cold"));
        self.draft.written.blocks.truncate(block.index());
        self.draft.written.blocks.push(ident.number);
        self.cursor.expect(":").map(|()| block)
    }

    fn variable(&mut self) -> Parsed<VarId> {
        let (at, slot) = (self.cursor.at, self.variables.mention(self.cursor)?);
        self.variables.define(self.cursor, slot, at, VarId(self.draft.variables.len() as u32))?;
        self.cursor.expect(":")?;
        let (ty, site, ident) = (self.cursor.ty()?, self.site(at), self.variables.ident(slot));
        self.draft.written.variables.push(ident.number);
        Ok(self.draft.variable(ty, owned_name(ident), site))
    }

    /// Puts values and blocks in place of their slots.
    fn resolve(&mut self) -> Parsed<()> {
        let (values, blocks) = (self.values.finish(self.cursor)?, self.blocks.finish(self.cursor)?);
        let body = &mut self.draft.body;
        let fixed = body.insts.iter_mut().filter(|inst| inst.op != Op::Result).flat_map(|inst| {
            let arity = Form::of(inst.op).arity().unwrap_or(0);
            &mut inst.words[..arity]
        });
        for operand in fixed.chain(&mut body.pool) {
            *operand = values[operand.index()];
        }
        let cases = body.switches.iter_mut().flat_map(|switch| &mut switch.edges);
        for edge in cases.chain(&mut body.edges) {
            edge.target = blocks[edge.target.index()];
        }
        for &(call, slots) in &self.try_calls {
            let targets = slots.map(|slot| blocks[slot as usize]);
            body.insts[call.index()] = body.with_targets(body.insts[call.index()], targets);
        }
        for key in &self.keys {
            let ty = self.draft.ty(values[key.operand.index()]);
            if ty.is_int() {
                self.cursor.fit(key.value, ty, key.at)?;
            }
        }
        Ok(())
    }
}
