//! How the page writes the values, nodes, calls and moves of the backend's own forms.

use crate::disassemble::symbol_name;
use crate::repr::*;
use idom_builder::TrapKind;
use idom_builder::engine::Program;
use std::fmt::{self, Debug, Display, from_fn};

/// The text of each operand that a machine instruction has, by its place.
pub(crate) type Operands = [Option<String>; 4];

/// The name of a variant as an operation's: `Compare(SignedLess)` gives `compare.signed_less`.
pub(crate) fn lower_case(variant: impl Debug) -> String {
    let (mut name, mut follows_word) = (String::new(), false);
    for c in format!("{variant:?}").chars() {
        match c {
            '(' | ',' => name.push('.'),
            ')' | ' ' => {}
            _ if c.is_ascii_uppercase() && follows_word => name.extend(['_', c]),
            _ => name.push(c),
        }
        follows_word = c.is_ascii_lowercase();
    }
    name.to_ascii_lowercase()
}

/// `items`, with commas between them.
pub(super) fn commas<I: Iterator<Item: Display>>(items: impl Fn() -> I) -> impl Display {
    from_fn(move |f| {
        let mut items = items().enumerate();
        items.try_for_each(|(at, item)| write!(f, "{}{item}", if at == 0 { "" } else { ", " }))
    })
}

/// A small word is a signed decimal, and any other is hexadecimal.
fn integer(word: u64) -> impl Display {
    from_fn(move |f| match i16::try_from(word.cast_signed()) {
        Ok(small) => write!(f, "{small}"),
        Err(_) => write!(f, "{word:#x}"),
    })
}

#[derive(Clone, Copy)]
pub(super) struct Notation<'a> {
    pub program: &'a Program,
    pub forms: &'a Forms,
    pub registers: &'a Registers,
    /// Whether the `abi` stage has run.
    pub has_pins: bool,
}

impl Notation<'_> {
    /// A constant is written out, since no block defines it.
    pub fn value(self, value: Value) -> impl Display {
        let lir = &self.forms.lir;
        from_fn(move |f| match lir[value] {
            Node { op: Op::Const, width: Width::F32, imm, .. } => {
                write!(f, "{:?}", f32::from_bits(imm as u32))
            }
            Node { op: Op::Const, width: Width::F64, imm, .. } => {
                write!(f, "{:?}", f64::from_bits(imm))
            }
            Node { op: Op::Const, imm, .. } => integer(imm).fmt(f),
            node @ Node { op: Op::Literal, .. } => {
                let bytes = &lir.literals[node.id::<LiteralId>()][..node.width.bytes()];
                let (words, _) = bytes.as_chunks();
                let word = |&word| integer(u64::from_le_bytes(word));
                match words {
                    [first, rest @ ..] if rest.iter().all(|it| it == first) => {
                        write!(f, "<{} ×{}>", word(first), words.len())
                    }
                    _ => write!(f, "<{}>", commas(|| words.iter().map(word))),
                }
            }
            node @ Node { op: Op::Symbol, .. } => {
                f.write_str(&symbol_name(self.program, lir.symbols[node.id::<SymbolId>()]))
            }
            Node { op: Op::Area(area), imm: 0, .. } => f.write_str(&lower_case(area)),
            Node { op: Op::Area(area), imm, .. } => write!(f, "{}+{imm}", lower_case(area)),
            _ => write!(f, "{value:?}"),
        })
    }

    pub fn register(self, reg: Reg) -> impl Display {
        from_fn(move |f| write!(f, "${}", (self.registers.name)(reg)))
    }

    /// `value` in its stack slot.
    pub fn spilled(self, value: Value) -> impl Display {
        let slot = self.forms.machine.slots.get(value).and_then(|slot| slot.some());
        from_fn(move |f| {
            self.value(value).fmt(f)?;
            slot.map_or(Ok(()), |slot| write!(f, ":${slot:?}"))
        })
    }

    /// The values that the node `at` defines.
    pub fn results(self, at: Value) -> Vec<Value> {
        let node = &self.forms.lir[at];
        match node.op {
            Op::Call => self.received(node.id()),
            Op::Store(_) | Op::VolatileStore(_) | Op::Atomic(Atomic::Store) | Op::Fence => vec![],
            Op::TrapIf | Op::Charge | Op::CheckInterrupt => vec![],
            _ => vec![at],
        }
    }

    /// The words that an entry or a call defines.
    pub fn received(self, transfer: TransferId) -> Vec<Value> {
        let (lir, transfer) = (&self.forms.lir, &self.forms.lir.transfers[transfer]);
        match self.has_pins {
            true => lir.pins[transfer.defs].iter().map(|pin| pin.value).collect(),
            false => transfer.received.iter().collect(),
        }
    }

    /// The trap that the node `at` may raise.
    pub fn trap(self, at: Value) -> Option<TrapKind> {
        let node = self.forms.lir.nodes.get(at)?;
        let raises =
            matches!(node.op, Op::TrapIf | Op::Charge | Op::CheckInterrupt | Op::FillEntry);
        raises.then(|| self.forms.lir.traps[node.id::<TrapId>()].kind)
    }

    pub fn node(self, at: Value) -> impl Display {
        let node = self.forms.lir[at];
        from_fn(move |f| {
            if node.op == Op::Call {
                return self.transfer(node.id()).fmt(f);
            }
            if !self.results(at).is_empty() {
                write!(f, "{at:?} = ")?;
            }
            f.write_str(&lower_case(node.op))?;
            let operands = |skipped| {
                commas(move || node.operands().skip(skipped).map(move |it| self.value(it)))
            };
            match node.op {
                Op::Load(_) | Op::VolatileLoad(_) | Op::Store(_) | Op::VolatileStore(_) => {
                    write!(f, " [{}", self.value(node.args[0]))?;
                    match node.offset() {
                        0 => f.write_str("]")?,
                        offset @ 1.. => write!(f, " + {offset}]")?,
                        offset => write!(f, " - {}]", offset.unsigned_abs())?,
                    }
                    node.args[1].some().map_or(Ok(()), |_| write!(f, ", {}", operands(1)))
                }
                Op::Atomic(_) | Op::Fence => {
                    write!(f, "{} {}", lower_case(node.atomicity()), operands(0))
                }
                _ if node.op.has_effect() => write!(f, " {}", operands(0)),
                _ => write!(f, ".{} {}", lower_case(node.width), operands(0)),
            }
        })
    }

    /// An entry, a call or a return.
    pub fn transfer(self, id: TransferId) -> impl Display {
        let (lir, transfer) = (&self.forms.lir, self.forms.lir.transfers[id]);
        let pinned = move |pins: Span<PinId>| {
            let pin =
                move |pin: &Pin| format!("{}:{}", self.value(pin.value), self.register(pin.reg));
            commas(move || lir.pins[pins].iter().map(pin))
        };
        let sent = from_fn(move |f| match self.has_pins {
            true => pinned(transfer.uses).fmt(f),
            false => commas(|| lir.lists[transfer.sent].iter().map(|&it| self.value(it))).fmt(f),
        });
        from_fn(move |f| {
            if !transfer.defs.is_empty() {
                write!(f, "{} = ", pinned(transfer.defs))?;
            } else if !self.has_pins && !transfer.received.is_empty() {
                write!(f, "{} = ", commas(|| transfer.received.iter().map(|it| self.value(it))))?;
            }
            let (name, callee) = match transfer.kind {
                TransferKind::Entry => return f.write_str("entry"),
                TransferKind::Return(_) => return write!(f, "return {sent}"),
                TransferKind::Call(_, callee, _) => ("call", callee),
                TransferKind::TailCall(_, callee) => ("tail_call", callee),
            };
            match callee {
                Callee::Named(to) => write!(f, "{name} {}({sent})", symbol_name(self.program, to)),
                Callee::At(address) => write!(f, "{name} {}({sent})", self.value(address)),
            }
        })
    }

    /// A move of the allocator's.
    pub fn step(self, Move { from, to }: Move) -> impl Display {
        let place = move |place| {
            from_fn(move |f: &mut fmt::Formatter<'_>| match place {
                Place::Reg(reg) => self.register(reg).fmt(f),
                Place::Home(value) => self.spilled(value).fmt(f),
            })
        };
        let name = match (from, to) {
            (Place::Home(value), _) if self.forms.lir[value].op.is_constant() => "const",
            (Place::Reg(_), Place::Home(_)) => "spill",
            (Place::Home(_), Place::Reg(_)) => "reload",
            _ => "move",
        };
        from_fn(move |f| write!(f, "{} = {name} {}", place(to), place(from)))
    }
}
