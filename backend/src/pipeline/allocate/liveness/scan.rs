//! Notes the instructions from the last to the first, to find next uses, intervals and hints.
//!
//! Each use takes constant time, but for a binary search of the loops around a value's last one.
//! Where one instruction uses a value twice, the use that is noted second has the instruction
//! itself as its next use. So the allocator reads an instruction's uses in the opposite order.

use super::{Life, Liveness};
use crate::repr::*;

impl Life {
    fn describe(&mut self, node: &Node) {
        (self.class, self.is_constant, self.first_block) =
            (node.class(), node.op.is_constant(), node.block);
    }
}

impl Liveness {
    /// The arguments of the block's edges count as used by its terminator.
    pub fn start_block(&mut self, forms: &Forms, block: BlockId) {
        let (flow, lir, end) = (&forms.flow, &forms.lir, forms.machine.start());
        let info = &flow.blocks[block];
        (self.block, self.block_end, self.is_cold) = (block, end, info.is_cold);
        if self.nest.last().copied().unwrap_or(LoopId::NONE) != info.in_loop {
            self.update_nest(flow, info.in_loop);
        }
        for edge in info.edges.iter() {
            for (param, item) in lir.arguments(edge, flow.edges[edge].to) {
                self.after_arg[item] = self.use_at(forms, lir.lists[item], end.previous());
                self.pair(lir.lists[item], param);
            }
        }
    }

    pub fn finish_block(&mut self, forms: &Forms) {
        forms.lir.params(self.block).for_each(|param| self.define(forms, param));
        self.hidden.drain(..).for_each(|(value, later)| self.lives[value].next_use = later);
    }

    /// Gives the next use of each input.
    #[inline(always)]
    pub fn note_inst(&mut self, forms: &Forms, roles: &Roles, values: [Value; 4]) -> [Position; 3] {
        let position = forms.machine.start().previous();
        if values[RESULT].is_some() {
            self.define(forms, values[RESULT]);
        }
        let mut next_uses = [Position::NONE; 3];
        for (next_use, &value) in next_uses.iter_mut().zip(&values[FIRST..]) {
            *next_use = self.use_at(forms, value, position);
        }
        if let Some((place, reg)) = roles.fixed_use.filter(|_| !self.is_cold) {
            self.lives[values[place]].hint = Some(reg);
        }
        let shares_first = matches!(roles.def, Def::PrefersFirst | Def::ReusesFirst);
        if shares_first && self.lives[values[FIRST]].end == position {
            self.pair(values[FIRST], values[RESULT]);
        }
        next_uses
    }

    pub fn note_transfer(&mut self, forms: &Forms, transfer: TransferId) {
        let (lir, position) = (&forms.lir, forms.machine.start().previous());
        let transfer = &lir.transfers[transfer];
        lir.pins[transfer.defs].iter().for_each(|pin| self.define(forms, pin.value));
        for id in transfer.uses.iter() {
            let pin = lir.pins[id];
            self.after_pin[id] = self.use_at(forms, pin.value, position);
            if !self.is_cold {
                self.lives[pin.value].hint = Some(pin.reg);
            }
        }
        if matches!(transfer.kind, TransferKind::Call(..)) && !self.is_cold {
            self.calls.push(position);
        }
    }

    fn update_nest(&mut self, flow: &Flow, mut inner: LoopId) {
        let (nest, loops) = (&mut self.nest, &flow.loops);
        nest.resize(loops.get(inner).map_or(0, |inner| inner.depth as usize + 1), LoopId::NONE);
        while let Some(around) = loops.get(inner).filter(|it| nest[it.depth as usize] != inner) {
            nest[around.depth as usize] = inner;
            inner = around.parent;
        }
    }

    /// Notes a use, if there is a value, and gives the one after it.
    #[inline(always)]
    fn use_at(&mut self, forms: &Forms, value: Value, position: Position) -> Position {
        let Some(life) = self.lives.get_mut(value) else { return Position::NONE };
        let later = std::mem::replace(&mut life.next_use, position);
        let (block, is_last) = (self.block, life.end == Position::FIRST);
        if is_last {
            life.describe(&forms.lir[value]);
            (life.end, life.last_block) = (position, block);
        }
        // The rest is for the last use in this block of a value from another.
        if (life.first_block == block) | (later < self.block_end) {
            return later;
        }
        if !life.is_constant {
            self.crossings.push((block, value));
        }
        if self.is_cold {
            self.hidden.push((value, later));
        }
        if is_last && (forms.flow.is_irreducible || !self.nest.is_empty()) {
            self.stretch(forms, value);
        }
        later
    }

    /// Stretches the interval of `value`, whose last use is in this block, over the cycles here.
    fn stretch(&mut self, Forms { flow, machine, .. }: &Forms, value: Value) {
        let life = &mut self.lives[value];
        let last = if flow.is_irreducible {
            self.cycle_ends[self.block]
        } else {
            let blocks = |&id: &LoopId| flow.loops[id].blocks;
            let outermost = self.nest.partition_point(|id| blocks(id).start <= life.first_block);
            self.nest.get(outermost).map_or(BlockId::NONE, |id| blocks(id).end.previous())
        };
        if let Some(span) = machine.blocks.get(last) {
            (life.last_block, life.outlasts, life.end) = (last, true, span.end.previous());
        }
    }

    #[inline(always)]
    fn define(&mut self, forms: &Forms, value: Value) {
        let life = &mut self.lives[value];
        if life.end == Position::FIRST {
            life.describe(&forms.lir[value]);
            life.last_block = life.first_block;
        } else if life.last_block != self.block {
            self.definitions.push(value);
        }
    }

    fn pair(&mut self, value: Value, partner: Value) {
        let life = &mut self.lives[value];
        if value != partner && !life.is_constant && (!self.is_cold || !life.partner.is_some()) {
            life.partner = partner;
        }
    }
}
