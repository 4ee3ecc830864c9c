//! Shows a function between the stages, for people who work on the backend.
//!
//! In a debug build, `IDOM_DUMP=name` prints the function of that name to standard error.

use crate::repr::*;
use idom_builder::engine::FuncDecl;
use std::fmt::Debug;

/// Prints `text` if `decl` is the function that is wanted.
pub(super) fn show(decl: &FuncDecl, stage: super::Stage, text: impl FnOnce() -> String) {
    if cfg!(debug_assertions) && std::env::var("IDOM_DUMP").is_ok_and(|name| name == *decl.name) {
        eprintln!("{}, after {stage:?}:\n{}", decl.name, text());
    }
}

/// The nodes of the low-level IR, dead ones included.
pub(super) fn nodes(forms: &Forms) -> String {
    let Forms { flow, lir, .. } = forms;
    blocks(forms, |block, lines| {
        let start = lines.len();
        for at in lir.back_from(lir.blocks[block].last) {
            let (Node { op, width, imm, .. }, args) = (lir[at], list(lir, lir[at].operands()));
            lines.push(format!("  {at:?} = {op:?}.{width:?} {args} {:+}", imm as i32));
        }
        lines[start..].reverse();
        lines.push(format!("  {:?}", lir.blocks[block].exit));
        for edge in flow.blocks[block].edges.iter() {
            let args = lir.bindings(edge, flow.edges[edge].to).map(|binding| binding.1);
            lines.push(format!("  -> {:?}({})", flow.edges[edge].to, list(lir, args)));
        }
    })
}

/// The selected instructions, with their registers and the allocator's moves.
pub(super) fn allocation(forms: &Forms, insts: &[impl Debug], registers: &Registers) -> String {
    let Forms { flow, lir, machine } = forms;
    let place = |place| match place {
        Place::Reg(reg) => (registers.name)(reg).to_owned(),
        Place::Home(home) => format!("home of {}", value(lir, home)),
    };
    let step = |step: Move| format!("  {} = {}", place(step.to), place(step.from));
    let mut moves = machine.moves.iter().peekable();
    blocks(forms, |block, lines| {
        for position in machine.blocks[block].iter() {
            while let Some(entry) = moves.next_if(|entry| entry.0 == position) {
                lines.push(step(entry.1));
            }
            let inst = machine.inst(position);
            let operands = inst.values.iter().zip(inst.regs).filter(|operand| operand.0.is_some());
            let operands: Vec<_> =
                operands.map(|(each, reg)| (each, (registers.name)(reg))).collect();
            lines.push(format!("  {:?} {operands:?}", insts[position.backward_index()]));
        }
        for edge in flow.blocks[block].edges.iter() {
            lines.push(format!("  -> {:?}", flow.edges[edge].to));
            lines.extend(machine.edge_moves[machine.edges[edge]].iter().map(|&each| step(each)));
        }
    })
}

fn blocks(forms: &Forms, mut body: impl FnMut(BlockId, &mut Vec<String>)) -> String {
    let (Forms { flow, lir, .. }, mut lines) = (forms, Vec::new());
    for block in lir.reached_blocks() {
        let (info, params) = (&flow.blocks[block], list(lir, lir.params(block)));
        let cold = if info.is_cold { " cold" } else { "" };
        lines.push(format!("{block:?}({params}): {:?} {:.2}{cold}", info.in_loop, info.frequency));
        body(block, &mut lines);
    }
    lines.join("\n")
}

fn value(lir: &Lir, value: Value) -> String {
    match lir[value].op {
        Op::Const => format!("{:#x}", lir[value].imm),
        Op::Literal => format!(
            "{:02x?}",
            &lir.literals[lir[value].id::<LiteralId>()][..lir[value].width.bytes()]
        ),
        Op::Symbol => format!("{:?}", lir.symbols[lir[value].id::<SymbolId>()]),
        Op::Area(area) => format!("{area:?}+{}", lir[value].imm),
        _ => format!("{value:?}"),
    }
}

fn list(lir: &Lir, values: impl Iterator<Item = Value>) -> String {
    values.map(|each| value(lir, each)).collect::<Vec<_>>().join(", ")
}
