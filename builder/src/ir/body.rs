//! The arrays that a draft and a sealed function have in common.

use super::{
    BlockId, CSignature, Const, Edge, Inst, InstId, List, Location, Name, Op, Signature, Site, Ty,
};

/// The edges and cases of one `switch`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Switch {
    /// The first is the default.
    pub edges: Vec<Edge>,
    /// Each key, extended with zeros, and its index in `edges`. The seal sorts them.
    pub cases: Vec<(u128, u32)>,
}

/// Instructions and what their immediates refer to, in no particular order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub insts: Vec<Inst>,
    pub pool: Vec<InstId>,
    /// The edges of jumps, branches and calls with a handler.
    pub edges: Vec<Edge>,
    pub switches: Vec<Switch>,
    /// The bits of the constants of wide types, each as the words of `Ty::words`.
    pub wide: Vec<u64>,
    pub signatures: Vec<Signature>,
    pub c_signatures: Vec<CSignature>,
    pub positions: Vec<Location>,
    /// The names of values, and the messages of traps. In a draft, a later entry wins. The seal sorts them and keeps one for each value.
    pub names: Vec<(InstId, Name)>,
}

impl Body {
    #[inline(always)]
    pub fn push(&mut self, inst: Inst) -> InstId {
        let id = InstId::new(self.insts.len());
        self.insts.push(inst);
        id
    }

    pub fn clear(&mut self) {
        self.insts.clear();
        self.pool.clear();
        self.edges.clear();
        self.switches.clear();
        self.wide.clear();
        self.signatures.clear();
        self.c_signatures.clear();
        self.positions.clear();
        self.names.clear();
    }

    /// Makes this a copy of `other`, reusing its allocations.
    pub fn copy_from(&mut self, other: &Body) {
        let Body { insts, pool, edges, switches, wide, signatures, c_signatures, positions, names } =
            self;
        insts.clone_from(&other.insts);
        pool.clone_from(&other.pool);
        edges.clone_from(&other.edges);
        switches.clone_from(&other.switches);
        wide.clone_from(&other.wide);
        signatures.clone_from(&other.signatures);
        c_signatures.clone_from(&other.c_signatures);
        positions.clone_from(&other.positions);
        names.clone_from(&other.names);
    }

    /// A `const` with these words, which for a wide type go into this body.
    pub fn constant(&mut self, ty: Ty, words: &[u64]) -> Inst {
        if !ty.is_wide() {
            return Inst::of_bits(ty, ty.wrap(words[0]));
        }
        let start = self.wide.len() as u32;
        self.wide.extend(&words[..ty.words()]);
        Inst::new(Op::Const, ty, &[]).with_immediate(start)
    }

    /// The words of a `const` of a wide type.
    #[inline]
    pub fn wide_constant(&self, inst: &Inst) -> &[u64] {
        &self.wide[inst.immediate() as usize..][..inst.ty.words()]
    }

    /// What a `const` holds: one scalar, or each lane of a vector or a mask. Any other
    /// instruction has none.
    pub fn constants(&self, inst: &Inst) -> Vec<Const> {
        if inst.op == Op::Const && inst.ty.is_wide() {
            Const::unpack(&[inst.ty], self.wide_constant(inst))
        } else {
            inst.constant().into_iter().collect()
        }
    }

    /// The value of a `const` that is a scalar of any width.
    #[inline]
    pub fn scalar_constant(&self, inst: &Inst) -> Option<Const> {
        if inst.ty == Ty::I128 { self.constants(inst).pop() } else { inst.constant() }
    }

    /// The lanes of a `const` that is a vector or a mask.
    pub fn constant_lanes(&self, inst: &Inst) -> Option<Vec<Const>> {
        (inst.op == Op::Const && inst.ty.is_vector()).then(|| self.constants(inst))
    }

    /// The part of the pool from `start` on.
    #[inline]
    pub fn list_from(&self, start: usize) -> List {
        List::from(start..self.pool.len())
    }

    /// Adds `values` to the pool.
    pub fn list_of(&mut self, values: impl IntoIterator<Item = InstId>) -> List {
        let start = self.pool.len();
        self.pool.extend(values);
        self.list_from(start)
    }

    /// `inst` with other operands, as many as it had. A list of them goes into this body's pool.
    pub fn with_operands(&mut self, mut inst: Inst, operands: &[InstId]) -> Inst {
        if inst.op.arity().is_none() {
            let list = self.list_of(operands.iter().copied());
            return Inst::listing(inst.op, list).with_immediate(inst.immediate());
        }
        inst.words[..operands.len()].copy_from_slice(operands);
        inst
    }

    /// `inst`, which is one of `source`, with any signature that it names added to this body.
    pub fn with_signature_from(&mut self, inst: Inst, source: &Body) -> Inst {
        fn copy<T: Clone>(to: &mut Vec<T>, from: &[T], inst: Inst) -> Inst {
            to.push(from[inst.immediate() as usize].clone());
            inst.with_immediate(to.len() as u32 - 1)
        }
        match inst.op.as_plain_call() {
            Op::CallIndirect => copy(&mut self.signatures, &source.signatures, inst),
            Op::CallC => copy(&mut self.c_signatures, &source.c_signatures, inst),
            _ => inst,
        }
    }

    /// The operands, without the arguments of a terminator's edges.
    #[inline]
    pub fn operands(&self, id: InstId) -> &[InstId] {
        let inst = &self.insts[id.index()];
        match inst.op.arity() {
            Some(count) => &inst.words[..count],
            None => &self.pool[inst.list().range()],
        }
    }

    /// The results of a call. Any other instruction has none.
    #[inline]
    pub fn results(
        &self,
        call: InstId,
    ) -> impl DoubleEndedIterator<Item = InstId> + ExactSizeIterator + Clone + use<> {
        let after = self.insts[call.index() + 1..].iter();
        let count = after.take_while(|inst| inst.op == Op::Result && inst.words[0] == call).count();
        (call.0 + 1..call.0 + 1 + count as u32).map(InstId)
    }

    #[inline(always)]
    pub fn edges(&self, terminator: InstId) -> &[Edge] {
        let inst = &self.insts[terminator.index()];
        let at = inst.immediate() as usize;
        match inst.op {
            Op::Jump => &self.edges[at..at + 1],
            Op::Branch => &self.edges[at..at + 2],
            Op::Switch => &self.switches[at].edges,
            Op::TryCall | Op::TryCallIndirect => &self.edges[self.first_try_edge(inst)..][..2],
            _ => &[],
        }
    }

    #[inline]
    pub fn first_try_edge(&self, call: &Inst) -> usize {
        self.pool[call.list().range().end].index()
    }

    /// Completes a `try_call` with the blocks that take its results and its trap.
    pub fn with_targets(&mut self, mut call: Inst, targets: [BlockId; 2]) -> Inst {
        let operands = call.list().range();
        call.words[0] = InstId::new(self.pool.len());
        self.pool.extend_from_within(operands);
        self.pool.push(InstId::new(self.edges.len()));
        self.edges.extend(targets.map(|target| Edge { target, args: List::default() }));
        call
    }

    /// The frontend's own position if it gave one, and otherwise the builder call.
    #[inline]
    pub fn position(&self, site: Site) -> Location {
        match (site.caller, site.position) {
            (Some(caller), 0) => caller.into(),
            (_, position) => self.positions[position as usize - 1].clone(),
        }
    }

    /// The code to blame for a malformed instruction: the builder call, or else the text.
    pub fn author(&self, site: Site) -> Location {
        let caller = site.caller;
        caller.map_or_else(|| self.position(site), Location::from)
    }
}
