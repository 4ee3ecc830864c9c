//! Checks the low-level IR between the stages, in debug builds. In the blocks that are reached:
//!
//! - each edge leads forward, or back to the header of a loop around it, or to a reentered block,
//!   and only its preheader leads into a loop;
//! - each node is in the list of its own block, once, and no constant or parameter is in any;
//! - each node has as many operands as its operation takes, of the right classes, and claims no
//!   more bits than it can have;
//! - each use comes after its definition, in the same block or in one that the definition dominates;
//! - each exit has as many edges as it needs, and each edge passes what its target takes;
//! - after the `abi` stage, no two words of a transfer share a register.

use super::Stage;
use crate::repr::*;

type Verdict = Result<(), String>;

macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(format!($($message)*));
        }
    };
}

struct Verifier<'a> {
    stage: Stage,
    flow: &'a Flow,
    lir: &'a Lir,
    block: BlockId,
    is_defined: &'a mut Table<Value, bool>,
}

/// Whether each value's definition has been passed, and the nodes of a block that are still to come.
pub(super) type Tables = (Table<Value, bool>, Vec<Value>);

pub(super) fn verify(stage: Stage, forms: &Forms, (is_defined, list): &mut Tables) -> Verdict {
    let (block, Forms { flow, lir, .. }) = (BlockId::FIRST, forms);
    list.clear();
    is_defined.clear();
    is_defined.extend(lir.nodes.iter().map(|node| node.op.is_constant() || node.op == Op::Param));
    let mut verifier = Verifier { stage, flow, lir, block, is_defined };
    verifier.transfer(TransferId::FIRST).map_err(|fault| format!("the entry {fault}"))?;

    for block in lir.reached_blocks() {
        verifier.block = block;
        list.extend(lir.back_from(lir.blocks[block].last).take(lir.nodes.len() + 1));
        while let Some(value) = list.pop() {
            verifier.node(value).map_err(|fault| format!("{value:?} {fault}: {:?}", lir[value]))?;
        }
        verifier.exit().map_err(|fault| format!("the exit of {block:?} {fault}"))?;
    }
    Ok(())
}

/// The classes of the operands of `node`, or `None` if its operation does not have its width.
fn operand_classes(node: &Node) -> Option<&'static [Class]> {
    use Class::{Float, Int};
    use Op::*;
    let class = node.width.class();
    let (width, operands): (Class, &[Class]) = match node.op {
        Received | Call | Fence | CheckInterrupt => (class, &[]),
        Load(_) | VolatileLoad(_) => (class, &[Int]),
        Store(_) | VolatileStore(_) if class == Float => (Float, &[Int, Float]),
        Select if class == Float => (Float, &[Int, Float, Float]),
        MulAdd | Blend => (Float, &[Float; 3]),
        _ if node.width.is_vector() => return vector_operands(node),
        Extract(_) => (class, &[Float, Int]),
        SignBits(_) => (Int, &[Float]),
        Atomic(ops::Atomic::Load) => (Int, &[Int]),
        Atomic(ops::Atomic::CompareExchange) => (Int, &[Int; 3]),
        Atomic(_) => (Int, &[Int; 2]),
        Select | AddCarry | SubBorrow | FillEntry => (Int, &[Int; 3]),
        Neg | Not | Count(_) | SwapBytes | ZeroExtend(_) | SignExtend(_) => (Int, &[Int]),
        Carry | TrapIf | Charge => (Int, &[Int]),
        Add | Sub | Mul | And | Or | Xor | Shift(_) | MulHigh(_) => (Int, &[Int; 2]),
        Div(_) | Rem(_) | Compare(_) | Overflows(_) | Store(_) | VolatileStore(_) => {
            (Int, &[Int; 2])
        }
        IntToFloat | UnsignedToFloat | BitsToFloat => (Float, &[Int]),
        FloatNeg | FloatAbs | Sqrt | Round(_) => (Float, &[Float]),
        FloatToInt(_) | FloatToUnsigned(_) | ResizeFloat | FloatToBits => (Float, &[Float]),
        FloatAdd | FloatSub | FloatMul | FloatDiv => (Float, &[Float; 2]),
        FloatMask(_) | Lesser | Greater => (Float, &[Float; 2]),
        Copysign | Extremum(_) | FloatCompare(_) => (Float, &[Float; 2]),
        _ => return None,
    };
    (width == class).then_some(operands)
}

/// The same for a node whose result is a vector.
fn vector_operands(node: &Node) -> Option<&'static [Class]> {
    use Class::{Float, Int};
    use Op::*;
    Some(match node.op {
        ZeroExtend(_) | SignExtend(_) | IntToFloat | ResizeFloat | Truncate(_) => &[Float],
        Abs | Sqrt | Round(_) | Splat | Count(_) | FloatNeg | FloatAbs => &[Float],
        LanesToFloats(_) | LanesToInts(_) => &[Float],
        Extremum(_) | LookupOrZero => &[Float; 2],
        Add | Sub | Mul | And | Or | Xor | AndNot | MulHigh(_) | MulHalves(_) => &[Float; 2],
        AddSaturating(_) | SubSaturating(_) | Average | Min(_) | Max(_) | DotHalves => &[Float; 2],
        FloatAdd | FloatSub | FloatMul | FloatDiv | Lesser | Greater | DotBytes => &[Float; 2],
        Mask(_) | FloatMask(_) | ShiftLanes(_) | Pack(_) | Lookup | PermuteLanes => &[Float; 2],
        Permute if !node.args[2].is_some() => &[Float; 2],
        Permute | Blend => &[Float; 3],
        Block => &[Float, Int],
        Blocks => &[Float, Float, Int],
        Insert => &[Float, Int, Int],
        _ => return None,
    })
}

impl Verifier<'_> {
    fn node(&mut self, value: Value) -> Verdict {
        let node = &self.lir[value];
        ensure!(node.block == self.block && !self.is_defined[value], "is in the wrong list");
        let class =
            |place: usize| self.lir.nodes.get(node.args[place]).map_or(Class::Int, Node::class);
        let classes = match node.op {
            Op::FromScalar if node.width.is_vector() => &[class(0)][..],
            Op::Shift(_) if node.width.is_vector() => &[Class::Float, class(1)],
            _ => operand_classes(node).ok_or("has the wrong width")?,
        };
        ensure!(node.operands().count() == classes.len(), "has the wrong number of operands");
        for (operand, &class) in node.operands().zip(classes) {
            self.use_of(operand, Some(class))?;
        }
        let width = if let Op::FloatToInt(_) | Op::FloatToUnsigned(_) = node.op {
            Width::I64
        } else {
            node.width
        };
        ensure!(node.bits <= width.bits(), "claims too many bits");
        if node.op == Op::Call {
            self.transfer(node.id())?;
        }
        self.is_defined[value] = true;
        Ok(())
    }

    fn use_of(&self, value: Value, class: Option<Class>) -> Verdict {
        let node = self.lir.nodes.get(value).ok_or("uses nothing")?;
        let is_visible = self.is_defined[value] && self.flow.dominates(node.block, self.block);
        ensure!(is_visible, "uses {value:?}, whose definition does not dominate it");
        ensure!(class.is_none_or(|class| class == node.class()), "uses {value:?} as another class");
        Ok(())
    }

    fn transfer(&self, id: TransferId) -> Verdict {
        let &Transfer { kind, sent, uses, defs, .. } =
            self.lir.transfers.get(id).ok_or("has no transfer")?;
        if let Some(Callee::At(address)) = kind.callee() {
            self.use_of(address, Some(Class::Int))?;
        }
        self.lir.lists[sent].iter().try_for_each(|&word| self.use_of(word, None))?;
        self.lir.pins[uses].iter().try_for_each(|pin| self.use_of(pin.value, None))?;
        for pins in [uses, defs].map(|pins| &self.lir.pins[pins]) {
            let regs = pins.iter().fold(RegSet::EMPTY, |regs, pin| regs | RegSet::of(&[pin.reg]));
            ensure!(regs.len() == pins.len(), "pins two words to one register");
            ensure!(self.stage >= Stage::Abi || pins.is_empty(), "has pins too early");
        }
        Ok(())
    }

    fn exit(&self) -> Verdict {
        let (flow, lir, edges) = (self.flow, self.lir, self.flow.blocks[self.block].edges);
        let has_its_edges = match lir.blocks[self.block].exit {
            Exit::Jump => edges.len() == 1,
            Exit::Try(handler) => edges.len() == 2 && handler == edges.start.next(),
            Exit::Branch(on) => self.use_of(on, Some(Class::Int)).map(|()| edges.len() == 2)?,
            Exit::Switch([on, high], cases) => {
                self.use_of(on, Some(Class::Int))?;
                high.some().map_or(Ok(()), |high| self.use_of(high, Some(Class::Int)))?;
                let cases = &lir.cases[cases];
                let rises = |a: &Case, b: &Case| (a.high, a.key) < (b.high, b.key);
                ensure!(cases.is_sorted_by(rises), "has keys out of order");
                !edges.is_empty() && cases.iter().all(|case| edges.contains(case.edge))
            }
            Exit::Return(transfer) => self.transfer(transfer).map(|()| edges.is_empty())?,
            Exit::Trap(_) | Exit::Unreached => edges.is_empty(),
        };
        ensure!(has_its_edges, "has the wrong edges");
        for edge in edges.iter() {
            let to = flow.edges[edge].to;
            let target = &flow.blocks[to];
            let is_inside = flow.loop_of(to).is_none_or(|it| it.blocks.contains(self.block));
            let is_orderly = match target.role {
                Role::Header => is_inside || self.block.next() == to,
                _ => is_inside && (to > self.block || target.is_reentered),
            };
            let is_reached = !matches!(lir.blocks[to].exit, Exit::Unreached);
            ensure!(is_orderly && is_reached, "cannot lead to {to:?}");
            for (param, arg) in lir.bindings(edge, to) {
                let Node { op, block, .. } = lir[param];
                ensure!((op, block) == (Op::Param, to), "passes to {param:?}");
                self.use_of(arg, Some(lir[param].class()))?;
                ensure!(lir[arg].slot_size() == lir[param].slot_size(), "passes another size");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
