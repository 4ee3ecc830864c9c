//! Encodes every instruction form with every register and address mode, and asks iced-x86 what it
//! is.

mod packed;

use super::format::Rm;
use super::{Emitter, Flags};
use crate::repr::{
    self, Atomic, Count, Extremum, Reg, Rounding, SECOND, Shift, Sign, Size, Value, Width,
};
use crate::target::x64::registers::{FLOATS, INTS, RAX, RSP, is_float, number, xmm};
use crate::target::x64::{Alu, Cond, Features, INDEX, Inst, Op, Second, Sse, roles};
use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

const ALL: Features = Features { bmi: true, avx: true, avx2: true };
const BASELINE: Features = Features { bmi: false, avx: false, avx2: false };
const SIZES: [Size; 4] = [Size::B8, Size::B16, Size::B32, Size::B64];

/// What iced-x86 reads in the code that `write` makes.
fn decoded(features: Features, write: impl FnOnce(&mut Emitter<'_>)) -> String {
    let code = Emitter::bytes_of(features, write);
    let insts: Vec<Instruction> =
        Decoder::new(64, &code, DecoderOptions::NONE).into_iter().collect();
    insts.iter().map(|inst| describe(inst, &insts)).collect::<Vec<_>>().join("; ").to_lowercase()
}

fn decoded_inst(features: Features, inst: Inst, regs: [Reg; 4], values: [Value; 4]) -> String {
    let operands =
        repr::Inst { roles: roles::of(&inst, features), values, regs, ..repr::Inst::BARE };
    decoded(features, |emitter| emitter.inst(&inst, &operands))
}

fn describe(inst: &Instruction, all: &[Instruction]) -> String {
    let operand = |index| match inst.op_kind(index) {
        OpKind::Register => format!(" {:?}", inst.op_register(index)),
        OpKind::Memory => {
            let (base, index) = (inst.memory_base(), inst.memory_index());
            // Without an index, the hardware ignores the scale.
            let scale = if index == Register::None { 1 } else { inst.memory_index_scale() };
            format!(
                " {}[{base:?}+{index:?}*{scale}{:+}]",
                inst.memory_size().size(),
                inst.memory_displacement64() as i64
            )
        }
        // A jump is shown by the number of the instruction that it lands on.
        OpKind::NearBranch64 => {
            let target = inst.near_branch_target();
            assert!(target == 0 || all.iter().any(|other| other.next_ip() == target));
            format!(" @{}", all.iter().filter(|other| other.ip() < target).count())
        }
        _ => format!(" {}", inst.immediate(index) as i64),
    };
    let lock = if inst.has_lock_prefix() { "lock " } else { "" };
    format!("{lock}{:?}{}", inst.mnemonic(), (0..inst.op_count()).map(operand).collect::<String>())
}

fn name(reg: Reg, bytes: u32) -> String {
    let number = i32::from(number(reg));
    let register = match bytes {
        _ if is_float(reg) => Register::XMM0 + number,
        1 if number >= 4 => Register::SPL + (number - 4),
        1 => Register::AL + number,
        2 => Register::AX + number,
        4 => Register::EAX + number,
        _ => Register::RAX + number,
    };
    format!("{register:?}")
}

/// One form, and what it should decode as.
///
/// In `text`, `R`, `A` and `B` are the result and the two operands. Each is followed by its bytes,
/// or by `x` and its bytes if it is a float. `M` is a second operand that is always in memory, and
/// `C` one that never is.
struct Form {
    op: Op,
    width: Width,
    immediate: Option<i32>,
    features: Features,
    text: String,
}

fn form(op: Op, width: Width, text: impl Into<String>) -> Form {
    Form { op, width, immediate: None, features: ALL, text: text.into() }
}

impl Form {
    fn with(self, immediate: i32) -> Form {
        Form { immediate: Some(immediate), ..self }
    }

    fn baseline(self) -> Form {
        Form { features: BASELINE, ..self }
    }

    fn check(&self) {
        let class = |letters: [&str; 2]| {
            let is_float = letters.iter().any(|letter| self.text.contains(&format!("{letter}x")));
            if is_float { FLOATS } else { INTS }
        };
        let regs = |letters| {
            class(letters).iter().filter(|&reg| reg != RSP && reg != xmm(15)).collect::<Vec<_>>()
        };
        let (results, firsts, seconds) = (regs(["R", "R"]), regs(["A", "A"]), regs(["B", "C"]));
        let blank = Inst {
            immediate: self.immediate,
            second: Second::Value,
            ..Inst::new(self.op, self.width)
        };
        // An operation in place is tried in place; its copy is an ordinary move.
        let with_regs = |turn: usize, shift: usize| {
            let (result, first) = (results[turn % 15], firsts[(turn + 7) % 15]);
            let is_in_place = !self.text.contains('A');
            [result, if is_in_place { result } else { first }, seconds[(turn + shift) % 15], RAX]
        };
        for turn in (0..15).filter(|_| !self.text.contains('M')) {
            for shift in [3, 11] {
                self.expect(blank, with_regs(turn, shift), [Value::NONE; 4]);
            }
        }
        if !self.text.contains(['B', 'M']) {
            return;
        }
        let bases = INTS.iter().map(Some).chain([None]);
        for (turn, base) in bases.enumerate() {
            for (displacement, scale) in [(0, 0), (-128, 1), (128, 2), (i32::MIN, 3)] {
                let index =
                    INTS.iter().filter(|&reg| reg != RSP).nth((turn + 4 * usize::from(scale)) % 17);
                let inst = Inst { second: Second::Memory, displacement, scale, ..blank };
                let (mut regs, mut values) = (with_regs(turn, 0), [Value::NONE; 4]);
                for (place, reg) in [(SECOND, base), (INDEX, index)] {
                    (values[place], regs[place]) =
                        reg.map_or((Value::NONE, RAX), |reg| (Value(0), reg));
                }
                self.expect(inst, regs, values);
            }
        }
    }

    fn expect(&self, inst: Inst, regs: [Reg; 4], values: [Value; 4]) {
        let part = |place: usize| {
            if values[place].is_some() { name(regs[place], 8) } else { "none".to_owned() }
        };
        let word = |word: &str| {
            let Some(place) = word
                .get(..1)
                .and_then(|letter| ["R", "A", "BMC"].iter().position(|set| set.contains(letter)))
            else {
                return word.to_owned();
            };
            let (bytes, end) = word[1..]
                .trim_start_matches('x')
                .split_at(word[1..].trim_start_matches('x').trim_end_matches(';').len());
            let bytes = bytes.parse().unwrap_or(0);
            if place == SECOND && inst.second == Second::Memory {
                let scale = if values[INDEX].is_some() { 1 << inst.scale } else { 1 };
                return format!(
                    "{bytes}[{}+{}*{scale}{:+}]{end}",
                    part(SECOND),
                    part(INDEX),
                    inst.displacement
                );
            }
            name(regs[place], bytes) + end
        };
        let wanted = self.text.split(' ').map(word).collect::<Vec<_>>().join(" ").to_lowercase();
        let found = decoded_inst(self.features, inst, regs, values);
        assert_eq!(found, wanted, "{inst:?} on {regs:?}");
    }
}

const ALUS: [(Alu, &str); 5] =
    [(Alu::Add, "add"), (Alu::Sub, "sub"), (Alu::And, "and"), (Alu::Or, "or"), (Alu::Xor, "xor")];

const CONDS: [(Cond, &str); 14] = [
    (Cond::Overflow, "o"),
    (Cond::NoOverflow, "no"),
    (Cond::Below, "b"),
    (Cond::AboveEq, "ae"),
    (Cond::Eq, "e"),
    (Cond::Ne, "ne"),
    (Cond::BelowEq, "be"),
    (Cond::Above, "a"),
    (Cond::Parity, "p"),
    (Cond::NoParity, "np"),
    (Cond::Less, "l"),
    (Cond::GreaterEq, "ge"),
    (Cond::LessEq, "le"),
    (Cond::Greater, "g"),
];

#[test]
fn integer_arithmetic() {
    for (width, n, extend) in [(Width::I32, 4, "cdq"), (Width::I64, 8, "cqo")] {
        let form = |op, text: &str| form(op, width, text.replace('#', &n.to_string()));
        for (alu, name) in ALUS.into_iter().chain([(Alu::AddCarry, "adc"), (Alu::SubBorrow, "sbb")])
        {
            form(Op::Alu(alu), &format!("{name} R# B#")).check();
            for value in [-128, 127, 128, i32::MAX] {
                form(Op::Alu(alu), &format!("{name} R# {value}")).with(value).check();
            }
        }
        for (cond, name) in CONDS {
            form(Op::Select(cond), &format!("cmov{name} R# B#")).check();
            form(Op::Set(cond), &format!("mov R4 0; set{name} R1")).check();
        }
        for (shift, name) in
            [(Shift::Left, "shl"), (Shift::Right, "shr"), (Shift::RightSigned, "sar")]
        {
            form(Op::Shift(shift), &format!("{name} R# 5")).with(5).check();
            form(Op::Shift(shift), &format!("{name} R# cl")).check();
            form(Op::FreeShift(shift), &format!("{name}x R# A# C#")).check();
        }
        let bits = 8 * n;
        for form in [
            form(Op::Add, "add R# B#"),
            form(Op::Add, "add R# 1000").with(1000),
            form(Op::Mul, "imul R# B#"),
            form(Op::Mul, "imul R# B# -7").with(-7),
            form(Op::Mul, "imul R# B# 700").with(700),
            form(Op::Lea, "lea R# M0"),
            form(Op::Neg, "neg R#"),
            form(Op::Not, "not R#"),
            form(Op::SwapBytes, "bswap R#"),
            form(Op::AndNot, "andn R# A# B#"),
            form(Op::Shift(Shift::RotateLeft), "rol R# cl"),
            form(Op::Shift(Shift::RotateRight), "ror R# 9").with(9),
            form(Op::FreeShift(Shift::RotateRight), "rorx R# A# 9").with(9),
            form(Op::MulHigh(Sign::Unsigned), "mul B#"),
            form(Op::MulHigh(Sign::Signed), "imul B#"),
            form(Op::MulWide(Sign::Unsigned), "mul B#"),
            form(Op::MulWide(Sign::Signed), "imul B#"),
            form(Op::Div(Sign::Unsigned), "xor edx edx; div B#"),
            form(Op::Rem(Sign::Signed), &format!("{extend}; idiv B#")),
            form(Op::Count(Count::Ones), "popcnt R# B#"),
            form(Op::Count(Count::LeadingZeros), "lzcnt R# B#"),
            form(Op::Count(Count::TrailingZeros), "tzcnt R# B#"),
            form(Op::Count(Count::TrailingZeros), &format!("bsf R# B#; jne @3; mov R4 {bits}"))
                .baseline(),
            form(
                Op::Count(Count::LeadingZeros),
                &format!("bsr R# B#; jne @3; mov R4 {}; xor R4 {}", 2 * bits - 1, bits - 1),
            )
            .baseline(),
            form(Op::SignExtend(Size::B8), "movsx R# B1"),
            form(Op::SignExtend(Size::B16), "movsx R# B2"),
            form(Op::SignExtend(Size::B32), "movsxd R8 B4"),
            form(Op::Cmp(width.size()), "cmp A# B#"),
            form(Op::Cmp(width.size()), "test C# C#").with(0),
            form(Op::Test(width.size()), "test B# A#"),
            form(Op::Test(width.size()), "test B# 4096").with(4096),
            form(Op::Test(width.size()), "test B1 64").with(64),
        ] {
            form.check();
        }
    }
}

#[test]
fn memory_of_every_size() {
    for (size, load) in SIZES.into_iter().zip(["movzx R4", "movzx R4", "mov R4", "mov R8"]) {
        let form =
            |op, text: &str| form(op, Width::I64, text.replace('#', &size.bytes().to_string()));
        form(Op::ZeroExtend(size), &format!("{load} B#")).check();
        form(Op::Store(size), "mov M# A#").check();
        for value in [100, if size == Size::B8 { 127 } else { 30_000 }] {
            form(Op::Store(size), &format!("mov M# {value}")).with(value).check();
            form(Op::Cmp(size), &format!("cmp B# {value}")).with(value).check();
            for (alu, name) in ALUS {
                form(Op::Update(alu, size), &format!("{name} M# A#")).check();
                form(Op::Update(alu, size), &format!("{name} M# {value}")).with(value).check();
                form(Op::Locked(alu, size), &format!("lock {name} M# A#")).check();
                form(Op::Locked(alu, size), &format!("lock {name} M# {value}")).with(value).check();
            }
        }
    }
}

#[test]
fn atomic_updates() {
    let fence = Inst::new(Op::Fence, Width::I64);
    assert_eq!(decoded_inst(ALL, fence, [RAX; 4], [Value::NONE; 4]), "mfence");
    let free: Vec<Reg> = INTS.iter().filter(|&reg| reg != RSP && reg != RAX).collect();
    for (size, turn) in SIZES.into_iter().flat_map(|size| (0..14).map(move |turn| (size, turn))) {
        let [operand, address, third] = [0, 5, 9].map(|step| free[(turn + step) % 14]);
        let (width, bytes) = (Width::of(size.int_type()), size.bytes());
        let cell = format!("{bytes}[{}+none*1+0]", name(address, 8));
        let [given, new, old] = [operand, third, RAX].map(|reg| name(reg, bytes));
        let whole = format!("{} {}", name(third, bytes.max(4)), name(RAX, bytes.max(4)));
        let retried = |change: String| {
            let load =
                format!("{} {}", if bytes < 4 { "movzx" } else { "mov" }, name(RAX, bytes.max(4)));
            let copy = format!("mov {} {}", name(third, 8), name(operand, 8));
            (RAX, format!("{load} {cell}; {copy}; {change}; lock cmpxchg {cell} {new}; jne @1"))
        };
        let kept_if = |cond| retried(format!("cmp {old} {new}; cmov{cond} {whole}"));
        for (atomic, (result, wanted)) in [
            (Atomic::Swap, (operand, format!("xchg {cell} {given}"))),
            (Atomic::Add, (operand, format!("lock xadd {cell} {given}"))),
            (Atomic::CompareExchange, (RAX, format!("lock cmpxchg {cell} {new}"))),
            (Atomic::And, retried(format!("and {whole}"))),
            (Atomic::Nand, retried(format!("and {whole}; xor {} -1", name(third, bytes.max(4))))),
            (Atomic::Or, retried(format!("or {whole}"))),
            (Atomic::Xor, retried(format!("xor {whole}"))),
            (Atomic::SignedMin, kept_if("l")),
            (Atomic::SignedMax, kept_if("g")),
            (Atomic::UnsignedMin, kept_if("b")),
            (Atomic::UnsignedMax, kept_if("a")),
        ] {
            let immediate = (atomic == Atomic::Nand).then_some(-1);
            let inst = Inst {
                second: Second::Value,
                immediate,
                ..Inst::new(Op::Atomic(atomic, size), width)
            };
            let found =
                decoded_inst(ALL, inst, [result, operand, address, third], [Value::NONE; 4]);
            assert_eq!(found, wanted.to_lowercase(), "{atomic:?}");
        }
    }
}

#[test]
fn floats() {
    for (width, n, s, other, across) in [
        (Width::F32, 4, "ss", "sd2ss Rx Bx8", "movd"),
        (Width::F64, 8, "sd", "ss2sd Rx Bx4", "movq"),
    ] {
        let form =
            |op, text: &str| form(op, width, text.replace('#', &n.to_string()).replace('$', s));
        for (op, name) in
            [(Sse::Add, "add$"), (Sse::Sub, "sub$"), (Sse::Mul, "mul$"), (Sse::Div, "div$")]
        {
            form(Op::Sse(op), &format!("v{name} Rx Ax Bx#")).check();
            form(Op::Sse(op), &format!("{name} Rx Bx#")).baseline().check();
        }
        for (op, name) in [(Sse::Min, "min$"), (Sse::Max, "max$")] {
            form(Op::Sse(op), &format!("v{name} Rx Ax Bx#")).check();
        }
        form(Op::Sse(Sse::Compare), "vcmp$ Rx Ax Bx# 2").with(2).check();
        form(Op::Sse(Sse::Compare), "cmp$ Rx Bx# 1").with(1).baseline().check();
        for (op, name) in
            [(Sse::And, "andps"), (Sse::AndNot, "andnps"), (Sse::Or, "orps"), (Sse::Xor, "xorps")]
        {
            form(Op::Sse(op), &format!("v{name} Rx Ax Bx16")).check();
            form(Op::Sse(op), &format!("{name} Rx Bx16")).baseline().check();
        }
        for (mode, code) in [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::TowardsZero]
            .into_iter()
            .zip(8..)
        {
            form(Op::Round(mode), &format!("xorps Rx Rx; round$ Rx Bx# {code}")).check();
        }
        for form in [
            form(Op::FloatLoad, "mov$ Rx M#"),
            form(Op::FloatStore, "mov$ M# Ax"),
            form(Op::Sqrt, "xorps Rx Rx; sqrt$ Rx Bx#"),
            form(Op::FloatCmp, "ucomi$ Ax Bx#"),
            form(Op::FloatEq, "movaps xmm15 Ax; cmp$ xmm15 Bx# 0; movd R4 xmm15; and R4 1"),
            form(Op::Select(Cond::Less), "jge @2; movaps Rx Cx"),
            form(Op::IntToFloat, "xorps Rx Rx; cvtsi2$ Rx B8"),
            form(Op::ResizeFloat, &format!("xorps Rx Rx; cvt{other}")),
            form(Op::BitsToFloat, &format!("{across} Rx B#")),
            form(Op::FloatToBits, &format!("{across} R# Cx")),
            form(
                Op::FloatToInt(Size::B64),
                "cvtt$2si R8 Cx; cmp R8 1; jno @9; xorps xmm15 xmm15; ucomi$ xmm15 Cx; ja @9; not R8; jnp @9; xor R4 R4",
            ),
            form(
                Op::Extremum(Extremum::Minimum),
                "ucomi$ Rx Cx; jnp @4; add$ Rx Cx; jmp @8; \
                 movaps xmm15 Cx; min$ xmm15 Rx; min$ Rx Cx; orps Rx xmm15",
            ),
            form(
                Op::Extremum(Extremum::Max),
                "ucomi$ Rx Cx; jnp @10; ucomi$ Rx Rx; jnp @14; movaps Rx Cx; \
                 ucomi$ Rx Rx; jnp @14; movaps Rx Cx; add$ Rx Cx; jmp @14; \
                 movaps xmm15 Cx; max$ xmm15 Rx; max$ Rx Cx; andps Rx xmm15",
            ),
        ] {
            form.check();
        }
    }
}

#[test]
fn moves_and_constants() {
    let all = || (INTS | FLOATS).iter();
    for (to, from) in
        all().flat_map(|to| all().map(move |from| (to, from))).filter(|pair| pair.0 != pair.1)
    {
        let mnemonic =
            ["mov", "movq", "movaps"][usize::from(is_float(to)) + usize::from(is_float(from))];
        let wanted = format!("{mnemonic} {} {}", name(to, 8), name(from, 8));
        assert_eq!(decoded(ALL, |emitter| emitter.asm.copy(to, from)), wanted.to_lowercase());
    }
    for reg in INTS.iter() {
        for (bits, bytes) in
            [(0, 4), (u32::MAX.into(), 4), (u64::MAX, 8), (1 << 32, 8), (1 << 63, 8)]
        {
            let wanted = format!("mov {} {}", name(reg, bytes), bits as i64);
            assert_eq!(
                decoded(ALL, |emitter| emitter.asm.constant(reg, bits, Flags::Keep)),
                wanted.to_lowercase()
            );
        }
        let text = decoded(ALL, |emitter| {
            emitter.asm.push(reg);
            emitter.asm.call_at(Rm::Reg(reg));
            emitter.asm.pop(reg);
            emitter.asm.ret();
        });
        assert_eq!(text, format!("push {0}; call {0}; pop {0}; ret", name(reg, 8)).to_lowercase());
    }
}

#[test]
fn jumps_land_on_their_labels_at_every_distance() {
    for ((cond, name), filler) in CONDS.into_iter().cycle().zip(110..140) {
        let text = decoded(ALL, |emitter| {
            let (top, bottom) = (emitter.asm.label(), emitter.asm.label());
            emitter.asm.bind(top);
            emitter.asm.jump(Some(cond), bottom);
            (0..filler).for_each(|_| emitter.asm.ret());
            emitter.asm.jump(None, top);
            emitter.asm.bind(bottom);
        });
        assert_eq!(text, format!("j{name} @{}; {}jmp @0", filler + 2, "ret; ".repeat(filler)));
    }
}
