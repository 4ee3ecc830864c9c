//! Shows a function between the stages, for people who work on the backend.
//!
//! In a debug build, `IDOM_DUMP=name` prints the function of that name to standard error.

use crate::repr::flow::{Flow, NONE};
use crate::repr::lir::{Exit, Lir, Op, Value};
use crate::repr::machine::{FIRST, INDEX, Inst, Machine, Move, Place, RESULT, SECOND, Second};

/// Whether the function called `name` is to be shown.
pub(crate) fn is_wanted(name: &str) -> bool {
    cfg!(debug_assertions) && std::env::var_os("IDOM_DUMP").is_some_and(|wanted| wanted == name)
}

/// The nodes that the optimiser made, dead ones included.
pub(crate) fn nodes(flow: &Flow, lir: &Lir) -> String {
    blocks(flow, lir, |block, lines| {
        let start = lines.len();
        let mut at = lir.blocks[block as usize].last;
        while at.is_some() {
            let node = &lir[at];
            let args = node.args.into_iter().filter(|arg| arg.is_some());
            let offset =
                if node.offset() == 0 { String::new() } else { format!(" {:+}", node.offset()) };
            lines.push(format!(
                "  v{} = {:?}.{:?} {}{offset}",
                at.0,
                node.op,
                node.width,
                list(lir, args)
            ));
            at = node.previous;
        }
        lines[start..].reverse();
        let exit = lir.blocks[block as usize].exit;
        lines.push(format!("  {exit:?}"));
        for edge in flow.block(block).edges.range() {
            let to = flow.edges[edge].to;
            lines.push(format!(
                "  -> b{to}({})",
                list(lir, lir.bindings(edge, to).map(|binding| binding.1))
            ));
        }
    })
}

/// The selected instructions, with their registers and the allocator's moves.
pub(crate) fn allocation(flow: &Flow, lir: &Lir, machine: &Machine) -> String {
    let mut moves = machine.moves.iter().peekable();
    blocks(flow, lir, |block, lines| {
        let span = machine.blocks[block as usize];
        for position in span.start..span.end {
            while let Some((_, change)) = moves.next_if(|entry| entry.0 == position) {
                lines.push(format!("  {}", step(lir, *change)));
            }
            lines.push(format!("  {}", inst(&machine.insts[position as usize])));
        }
        for edge in flow.block(block).edges.range() {
            lines.push(format!("  -> b{}", flow.edges[edge].to));
            let changes = &machine.edge_moves[machine.edges[edge].range()];
            lines.extend(changes.iter().map(|&change| format!("       {}", step(lir, change))));
        }
    })
}

fn blocks(flow: &Flow, lir: &Lir, mut body: impl FnMut(u32, &mut Vec<String>)) -> String {
    let mut lines = Vec::new();
    for (info, block) in flow.blocks.iter().zip(0..) {
        if matches!(lir.blocks[block as usize].exit, Exit::Unreached) {
            continue;
        }
        let place = match info.in_loop {
            _ if info.is_cold => "cold",
            NONE => "once",
            _ => "loop",
        };
        lines.push(format!(
            "b{block}({}): {place} {:.2}",
            list(lir, lir.params(block)),
            info.frequency
        ));
        body(block, &mut lines);
    }
    lines.join("\n")
}

fn value(lir: &Lir, value: Value) -> String {
    match lir[value].op {
        Op::Const => format!("{:#x}", lir[value].imm),
        Op::Symbol => format!("{:?}", lir.symbols[lir[value].imm as usize]),
        Op::Area(area) => format!("{area:?}+{}", lir[value].imm),
        _ => format!("v{}", value.0),
    }
}

fn list(lir: &Lir, values: impl Iterator<Item = Value>) -> String {
    values.map(|each| value(lir, each)).collect::<Vec<_>>().join(", ")
}

fn step(lir: &Lir, step: Move) -> String {
    match (step.from, step.to) {
        (Place::Reg(from), Place::Reg(to)) => format!("copy {to:?}, {from:?}"),
        (Place::Home(from), Place::Reg(to)) if lir[from].op.is_constant() => {
            format!("make {to:?}, {}", value(lir, from))
        }
        (Place::Home(from), Place::Reg(to)) => format!("reload {to:?}, v{}", from.0),
        (Place::Reg(from), Place::Home(to)) => format!("spill v{}, {from:?}", to.0),
        (Place::Home(from), Place::Home(to)) => format!("spill v{}, {}", to.0, value(lir, from)),
    }
}

fn inst(inst: &Inst) -> String {
    let operand = |place: usize| {
        let value = inst.values[place];
        value.is_some().then(|| format!("v{}:{:?}", value.0, inst.regs[place]))
    };
    let address = |base: Option<String>| {
        let index = operand(INDEX).map(|index| format!("{index}*{}", 1 << inst.scale));
        let terms: Vec<String> = [base, index].into_iter().flatten().collect();
        Some(format!("[{}{:+}]", terms.join("+"), inst.displacement))
    };
    let second = match inst.second {
        Second::Absent | Second::Register => operand(SECOND),
        Second::Slot => Some(format!("slot v{}", inst.values[SECOND].0)),
        Second::Literal => Some(format!("literal v{}", inst.displacement)),
        Second::Memory => address(operand(SECOND)),
        Second::Area(area) => address(Some(format!("{area:?}"))),
    };
    let operands =
        [operand(RESULT), operand(FIRST), second, inst.immediate.map(|number| number.to_string())];
    format!("{:?} {}", inst.op, operands.into_iter().flatten().collect::<Vec<_>>().join(", "))
}
