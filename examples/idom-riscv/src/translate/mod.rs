//! Builds the function for one region.
//!
//! A function gives back the address at which the guest goes on. A guest's call is a call through the
//! table, and its return is a return, so the processor predicts both. If the address that comes back
//! is not the one after the call, as with `longjmp`, the caller returns it in turn. That is always
//! right, since the loop in `run.rs` can go on from any address. Other jumps out are tail calls.

mod arithmetic;
mod memory;
mod variables;

use crate::Result;
use crate::decode::{INST_BYTES, Inst, Operand, Target};
use crate::linux::{self, Break};
use crate::liveness::{self, Facts};
use crate::memory::{AddressSpace, View};
use crate::region::{BasicBlock, Step};
use crate::register::{Cpu, Register, Registers};
use crate::stop::Cause;
use crate::text::Text;
use arithmetic::compute;
use idom::{Block, Compiled, Func, Graph, Label, Module, Row, Table, Trap, Ty, Value};
use std::sync::Arc;
use variables::{State, Variables};

/// The guest's registers and memory, and how many more calls the host's stack has room for.
pub type Params = (&'static mut Cpu, &'static mut [u8], u32);
/// The memory, the address of the `ecall`, and then `a7`, `a0`, `a1` and `a2`.
type EcallParams = (&'static mut [u8], u64, u64, u64, u64, u64);

type Builder<'f> = Block<'f, 'f>;
type Word<'f> = Value<'f, 'f, u64>;
type Bytes<'f> = Value<'f, 'f, &'static mut [u8]>;

/// What every translation assumes. If the code or the addresses change, all of them are dropped.
#[derive(Clone)]
pub struct Guest {
    pub text: Arc<Text>,
    pub space: AddressSpace,
    pub heap_end: Arc<Break>,
}

pub fn translate(
    table: &Table<Params, u64>,
    guest: &Guest,
    blocks: &[BasicBlock],
) -> Result<Compiled<Params, u64>> {
    let (pc, space, heap_end) = (blocks[0].steps[0].pc, guest.space, guest.heap_end.clone());
    let module = Module::new();
    let table = module.import_table("table", table);
    let ecall = move |bytes: &mut [u8], pc: u64, a7: u64, a0: u64, a1: u64, a2: u64| {
        let memory = &mut View { space, bytes };
        linux::system_call(memory, &heap_end, pc, [a7, a0, a1, a2]).map_err(Trap::host)
    };
    let ecall = module.import("ecall", ecall);
    let func = module.declare::<Params, u64>(&format!("guest_{pc:x}"));
    module.define_graph(func, |graph, entry, (cpu, memory, depth), ret| {
        // This slice's length is a constant, so no check needs a register for it.
        let memory = entry.subslice(memory, 0, space.index(space.end));
        let mut translator = Translator {
            text: &guest.text,
            space,
            blocks,
            facts: &liveness::analyse(blocks),
            graph,
            table,
            ecall,
            cpu,
            memory,
            depth,
            ret,
            registers: Variables::declare(&entry, cpu),
            entries: Vec::new(),
            traps: Vec::new(),
            checked: Vec::new(),
        };
        translator.region(entry);
    })?;
    Ok(idom::compile(&module)?.get(func)?)
}

struct Translator<'f, 'a> {
    text: &'a Text,
    space: AddressSpace,
    blocks: &'a [BasicBlock],
    facts: &'a [Facts],
    graph: Graph<'f>,
    table: Func<(usize, &'static mut Cpu, &'static mut [u8], u32), u64>,
    ecall: Func<EcallParams, u64>,
    cpu: Value<'f, 'f, &'static mut Cpu>,
    memory: Bytes<'f>,
    depth: Value<'f, 'f, u32>,
    ret: Label<'f, 'f, u64>,
    registers: Variables<'f>,
    /// The label of each block, and the state that it starts in, once an edge has chosen that.
    entries: Vec<(Label<'f, 'f, Row>, Option<State>)>,
    traps: Vec<(Cause, Label<'f, 'f, Row>)>,
    /// What the current block has checked, through registers that have not changed since.
    checked: Vec<memory::Checked<'f>>,
}

impl<'f> Translator<'f, '_> {
    fn region(&mut self, entry: Builder<'f>) {
        let mut builders = Vec::new();
        for _ in self.blocks {
            let (label, builder, _) = self.graph.block(&[]);
            self.entries.push((label, None));
            builders.push(builder);
        }
        entry.jump(self.edge_to(0), []);
        builders.into_iter().enumerate().for_each(|(number, b)| self.block(b, number));
    }

    fn block(&mut self, mut b: Builder<'f>, number: usize) {
        let (BasicBlock { steps, successors, .. }, facts) =
            (&self.blocks[number], self.facts[number]);
        self.registers.state = self.entries[number].1.expect("an earlier block leads here");
        self.checked.clear();

        let mut liveness = vec![facts.at_end; steps.len() + 1];
        for (index, step) in steps.iter().enumerate().rev() {
            liveness[index] = liveness[index + 1].before(step.inst);
        }
        for (index, live) in liveness.into_iter().enumerate().take(steps.len()) {
            // A value that will not be read again gives up its host register now.
            let kept = self.registers.state.keeping(facts.wanted(live));
            self.registers.move_to(&b, kept, live.needed);
            self.step(&mut b, &steps[index..]);
        }

        match (steps[steps.len() - 1].inst, &successors[..]) {
            (Inst::Branch { test, rs1, rs2, .. }, &[taken, other]) => {
                let operands = [rs1, rs2].map(|it| self.registers.get(&b, it).into_dyn());
                let holds = b.typed::<bool>(b.apply(test, operands));
                b.branch(holds, (self.edge_to(taken), []), (self.edge_to(other), []));
            }
            (_, &[next]) => b.jump(self.edge_to(next), []),
            // The last step has ended the block.
            _ => {}
        }
    }

    /// A label that leads from the current state of the registers to block `number`.
    fn edge_to(&mut self, number: usize) -> Label<'f, 'f, Row> {
        let (facts, now) = (self.facts[number], self.registers.state);
        let (wanted, needed) = (facts.wanted(facts.at_start), facts.at_start.needed);
        let (label, state) = &mut self.entries[number];
        let state = *state.get_or_insert(match facts.heads {
            Some(it) => State { held: it.used, dirty: it.written }.keeping(wanted),
            None if self.blocks[number].predecessors.len() == 1 => now,
            None => now.keeping(wanted),
        });
        if now.moves_to(state, needed) == [Registers::NONE; 2] {
            return *label;
        }
        let (edge, b, _) = self.graph.block(&[]);
        self.registers.clone().move_to(&b, state, needed);
        b.jump(*label, []);
        edge
    }

    /// Translates the first of `steps`, which are the rest of a block.
    fn step(&mut self, b: &mut Builder<'f>, steps: &[Step]) {
        let Step { pc, inst } = steps[0];
        match inst {
            Inst::Constant { rd, value } => self.registers.set(b, rd, b.value(value)),
            Inst::Compute { operation, ty, rd, rs1, second } => {
                let right = match second {
                    Operand::Register(rs2) => self.registers.get(b, rs2),
                    Operand::Immediate(value) => b.value(value as u64),
                };
                let result = compute(b, operation, ty, [self.registers.get(b, rs1), right]);
                self.registers.set(b, rd, result);
                if let (Register::SP, Operand::Immediate(..0)) = (rd, second) {
                    self.check_stack(b, result, steps);
                }
            }
            Inst::Load { rd, access, extension } => {
                let value = self.load(b, access, extension, steps);
                self.registers.set(b, rd, value);
            }
            Inst::Store { rs2, access } => self.store(b, access, rs2, steps),
            // It is the last step, and `block` knows where it leads.
            Inst::Branch { .. } => {}
            Inst::Jump { rd, target } => self.jump(b, pc, rd, target),
            Inst::Ecall => {
                let [a7, a0, a1, a2] = [Register::A7, Register::A0, Register::A1, Register::A2]
                    .map(|it| self.registers.get(b, it));
                self.registers.flush(b);
                let result = b.call(self.ecall, (self.memory, pc, a7, a0, a1, a2));
                self.registers.set(b, Register::A0, result);
            }
            Inst::FenceI => {
                self.registers.flush(b);
                self.trap(b, Cause::FenceI, pc);
            }
            Inst::Illegal => self.trap(b, Cause::Illegal, pc),
        }
        self.checked.retain(|it| !inst.leaves() && !inst.writes().has(it.first.base));
    }

    /// A call, a return, or a jump to another region.
    fn jump(&mut self, b: &mut Builder<'f>, pc: u64, rd: Register, target: Target) {
        let address = match target {
            Target::Direct(address) => b.value(address),
            Target::Indirect { rs1, offset } => {
                b.and(b.add(self.registers.get(b, rs1), offset as u64), !1)
            }
        };
        let after = pc.wrapping_add(INST_BYTES);
        self.registers.set(b, rd, b.value(after));
        self.registers.flush(b);

        let entry = match target {
            Target::Direct(address) => self.text.entry(address).map(|entry| b.value(entry)),
            Target::Indirect { rs1, .. } if rs1.is_link() && !rd.is_link() => None,
            Target::Indirect { .. } => {
                // The rotation makes a misaligned address fail the same test as a far one.
                let entry = b.rotate_right(b.sub(address, self.text.start), INST_BYTES.ilog2());
                let entry = b.cast::<usize, _>(entry);
                b.jump_if(b.ge(entry, self.text.len), self.ret, address);
                Some(entry)
            }
        };
        match entry {
            // This is a return, or there is no code at the address, which `run` will report.
            None => b.take().jump(self.ret, address),
            Some(entry) if rd.is_link() => {
                // Returning empties the host's stack, so the guest can recurse to any depth.
                b.jump_if(b.eq(self.depth, 0), self.ret, address);
                let next = b.call(self.table, (entry, self.cpu, self.memory, b.sub(self.depth, 1)));
                b.jump_if(b.ne(next, after), self.ret, next);
            }
            Some(entry) => {
                b.take().tail_call(self.table, (entry, self.cpu, self.memory, self.depth))
            }
        }
    }

    fn trap(&mut self, b: &mut Builder<'f>, cause: Cause, pc: u64) {
        b.write(b.field(self.cpu, Cpu::FIELDS.trap_pc), pc);
        b.take().trap(cause.kind());
    }

    /// The cold block that traps with `cause`. It takes a `trap_pc` and a `trap_base`.
    fn trap_label(&mut self, cause: Cause) -> Label<'f, 'f, Row> {
        if let Some(&(_, label)) = self.traps.iter().find(|it| it.0 == cause) {
            return label;
        }
        let (label, b, params) = self.graph.block(&[Ty::I64; 2]);
        b.mark_cold();
        for (field, value) in [Cpu::FIELDS.trap_pc, Cpu::FIELDS.trap_base].into_iter().zip(params) {
            b.write(b.field(self.cpu, field), b.typed::<u64>(value));
        }
        b.trap(cause.kind());
        self.traps.push((cause, label));
        label
    }
}
