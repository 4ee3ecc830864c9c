//! Machine instructions, as the allocator sees them: operands, and the roles that those play.
//!
//! Selection fills in the values of an instruction, and allocation its registers. What the
//! instruction does is the target's business, and lies in a table of the target's own type.

use super::flow::{BlockId, EdgeId};
use super::lir::{TransferId, Value};
use super::{Reg, RegSet, Span, Table, ids};

ids! {
    /// The place of an instruction in its function. Selection walks backwards, so it counts down
    /// from `Position::END`.
    Position "p"
    MoveId "move"
    /// A stack slot, by its distance in words from the first. One of several words is aligned to
    /// its size.
    Slot "slot"
}

impl Position {
    /// The one after the last instruction.
    pub const END: Position = Position(1 << 31);

    /// The index in a table that holds the last instruction first.
    pub fn backward_index(self) -> usize {
        (Position::END.0 - 1 - self.0) as usize
    }
}

/// The places of an instruction's operands: one definition, and up to three uses.
pub(crate) const RESULT: usize = 0;
pub(crate) const FIRST: usize = 1;
pub(crate) const SECOND: usize = 2;
pub(crate) const THIRD: usize = 3;
pub(crate) const INPUTS: [usize; 3] = [FIRST, SECOND, THIRD];

/// Which register an instruction may define.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Def {
    /// Any, even that of an input.
    Any,
    /// Any, but the code is shorter if it is the first input's.
    PrefersFirst,
    /// The instruction works in place on a copy of its first input. So the result must not be in
    /// the register of another input, unless the first is in it too.
    ReusesFirst,
    /// This one, which must be one of the clobbers.
    Fixed(Reg),
}

/// What an instruction asks of its operands. The allocator and its checker both read this, and
/// know nothing else of the instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Roles {
    pub def: Def,
    /// The input at this place must be in this register, which is one of the clobbers.
    pub fixed_use: Option<(usize, Reg)>,
    /// No other input may be in these, and nothing in them survives. None may be callee-saved.
    pub clobbers: RegSet,
    /// The places that have no value, but need an integer register that holds no input.
    pub scratch: &'static [usize],
    /// Whether the first two inputs may be exchanged.
    pub commutes: bool,
    /// Whether the second input may be read from its stack slot.
    pub takes_slot: bool,
}

impl Roles {
    /// Every operand is in a register of the allocator's choice.
    pub const FREE: Roles = Roles {
        def: Def::Any,
        fixed_use: None,
        clobbers: RegSet::EMPTY,
        scratch: &[],
        commutes: false,
        takes_slot: false,
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    pub roles: &'static Roles,
    /// Those that are absent are `NONE`.
    pub values: [Value; 4],
    /// An entry, a call or a return has no values. Its operands are the pins of this.
    pub transfer: TransferId,
    /// For each input, where its value is used after this.
    pub next_uses: [Position; 3],

    /// The allocator fills in the rest.
    pub regs: [Reg; 4],
    pub is_swapped: bool,
    pub second_in_slot: bool,
}

impl Inst {
    /// One without operands.
    pub const BARE: Inst = Inst {
        roles: &Roles::FREE,
        values: [Value::NONE; 4],
        transfer: TransferId::NONE,
        next_uses: [Position::NONE; 3],
        regs: [Reg(0); 4],
        is_swapped: false,
        second_in_slot: false,
    };
}

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Reg(Reg),
    /// The stack slot of this value, or nowhere if it is a constant that can be made again.
    Home(Value),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub from: Place,
    pub to: Place,
}

/// A function's machine code.
#[derive(Debug, Default)]
pub(crate) struct Machine {
    /// The last comes first.
    pub insts: Vec<Inst>,
    /// For each instruction in the same order, the node that it came from, if that is wanted. A
    /// block's exit has none.
    pub nodes: Vec<Value>,
    /// The instructions of each block of the flow. One that is never reached has none.
    pub blocks: Table<BlockId, Span<Position>>,

    /// What allocation adds: each move, with the instruction that it precedes, in order.
    pub moves: Vec<(Position, Move)>,
    pub edges: Table<EdgeId, Span<MoveId>>,
    pub edge_moves: Table<MoveId, Move>,
    /// For each value, its slot or `NONE`. It is empty if there are no slots.
    pub slots: Table<Value, Slot>,
    pub slot_bytes: u32,
    /// Every register that held a value or was an operand. The frame saves the callee-saved ones.
    pub used: RegSet,
}

impl Machine {
    pub fn inst(&self, position: Position) -> &Inst {
        &self.insts[position.backward_index()]
    }

    /// The position of the instruction that was selected last, which is the first so far.
    pub fn start(&self) -> Position {
        Position(Position::END.0 - self.insts.len() as u32)
    }
}
