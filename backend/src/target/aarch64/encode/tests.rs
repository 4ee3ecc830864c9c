//! Compares each opcode and each way of filling in its fields with what LLVM assembles.

use super::Assembler;
use crate::repr::{Cond as Relation, *};
use crate::target::Jumps;
use crate::target::aarch64::registers::{v, x};
use crate::target::aarch64::tests::through;
use crate::target::aarch64::word::*;
use crate::target::aarch64::{Aarch64, Cond, Short, immediates, neon};
use std::collections::BTreeSet;

const WIDTHS: [(Width, char); 2] = [(Width::I32, 'w'), (Width::I64, 'x')];
const SIZES: [(Size, char, &str); 4] = [
    (Size::B8, 'b', "16b"),
    (Size::B16, 'h', "8h"),
    (Size::B32, 's', "4s"),
    (Size::B64, 'd', "2d"),
];
const SIGNS: [(Sign, char); 2] = [(Sign::Signed, 's'), (Sign::Unsigned, 'u')];

/// Words, and the assembly that each should be.
#[derive(Default)]
struct Cases(Vec<(Word, String)>);

macro_rules! expect {
    ($cases:ident, $word:expr, $($text:tt)*) => { $cases.0.push(($word, format!($($text)*))) };
}

impl Cases {
    /// Each of `code` in turn, and the instructions of `text`, which has a `;` between them.
    fn sequence(&mut self, code: &[u8], text: &str) {
        let words = code.as_chunks().0.iter().map(|&bytes| Word(u32::from_le_bytes(bytes)));
        assert_eq!(words.len(), text.split(';').count(), "{text}");
        self.0.extend(words.zip(text.split(';').map(str::to_owned)));
    }

    fn written(&mut self, write: impl Fn(&mut Assembler), text: &str) {
        let mut image = Image::default();
        Assembler::default().routine(Routine::TRAP, &mut image, write);
        self.sequence(&image.code, text);
    }

    fn check(self) {
        let text: String = self.0.iter().map(|case| format!("{}\n", case.1)).collect();
        let listing = through("llvm-mc -triple=aarch64 -mattr=+lse -show-encoding", &text);
        let encodings =
            listing.lines().filter_map(|line| line.split_once("encoding: [")?.1.strip_suffix(']'));
        let word = |bytes: &str| {
            let bytes = bytes.rsplit(',').map(|byte| u32::from_str_radix(&byte[2..], 16).unwrap());
            Word(bytes.fold(0, |word, byte| word << 8 | byte))
        };
        let theirs = Vec::from_iter(encodings.map(word));
        assert_eq!(theirs.len(), self.0.len());
        let wrong =
            Vec::from_iter(self.0.iter().zip(theirs).filter(|(ours, theirs)| ours.0 != *theirs));
        assert!(wrong.is_empty(), "{} differ: {:#?}", wrong.len(), &wrong[..wrong.len().min(20)]);
    }
}

fn three(word: Word) -> Word {
    word.d(x(1)).n(x(22)).m(x(13))
}

/// Every mask of 64 bits that repeats one run of ones.
fn masks() -> BTreeSet<u64> {
    let mut masks = BTreeSet::new();
    for period in [2, 4, 8, 16, 32, 64] {
        for (ones, turn) in (1..period).flat_map(|ones| (0..period).map(move |turn| (ones, turn))) {
            masks.insert(
                (0..64).fold(0, |mask, bit| mask | u64::from((bit + turn) % period < ones) << bit),
            );
        }
    }
    masks
}

#[test]
fn a_mask_has_an_immediate_exactly_if_it_repeats_one_run() {
    let masks = masks();
    assert_eq!(masks.len(), 5334);
    let near =
        masks.iter().flat_map(|mask| [0, 1, 1 << 17, 1 << 63, 0x1_0000_0001].map(|it| mask ^ it));
    for mask in near.chain([0, u64::MAX]) {
        assert_eq!(AND.with_mask(Width::I64, mask).is_some(), masks.contains(&mask), "{mask:#x}");
    }
}

#[test]
fn each_condition_holds_with_its_true_flags() {
    let all = [Cond::EQ, Cond::HS, Cond::VS, Cond::HI, Cond::GE, Cond::GT];
    for cond in all.into_iter().flat_map(|cond| [cond, cond.negated()]) {
        let [n, z, c, v] = [8, 4, 2, 1].map(|flag| cond.true_flags() & flag != 0);
        let even = [z, c, n, v, c && !z, n == v, n == v && !z][cond.number() as usize / 2];
        assert_eq!(even, cond.number() % 2 == 0, "{cond:?}");
    }
}

#[test]
#[ignore = "needs llvm-mc"]
fn each_opcode_is_its_assembly() {
    let all = ALL_OPCODES.iter().chain(neon::ALL_OPCODES);
    Cases(all.map(|&(word, text)| (word, text.to_owned())).collect()).check();
}

#[test]
#[ignore = "needs llvm-mc"]
fn integer_operands_are_encoded_as_llvm_does() {
    let mut cases = Cases::default();
    let shifts = [
        (Shift::Left, "lsl"),
        (Shift::Right, "lsr"),
        (Shift::RightSigned, "asr"),
        (Shift::RotateRight, "ror"),
    ];
    for (width, r) in WIDTHS {
        let (regs, last) = (format!("{r}1, {r}22, {r}13"), u32::from(width.bits()) - 1);
        for (word, name, opposite) in [
            (ADD, "add", "sub"),
            (ADDS, "adds", "subs"),
            (SUB, "sub", "add"),
            (SUBS, "subs", "adds"),
        ] {
            let word = word.sized(width);
            for value in [0i64, 1, 4095, 4096, 0xff_f000, -1, -4095, -0x5000] {
                let name = if value < 0 { opposite } else { name };
                let ours = word.with_addend(value).unwrap().d(x(1)).n(x(31));
                let stack = if r == 'w' { "wsp" } else { "sp" };
                expect!(cases, ours, "{name} {r}1, {stack}, #{}", value.abs());
            }
            assert!(
                [4097, 1 << 24, i64::MIN].iter().all(|&value| word.with_addend(value).is_none())
            );
            for (shift, how) in &shifts[..3] {
                expect!(cases, three(word.shifted(*shift, last)), "{name} {regs}, {how} #{last}");
            }
            for ((sign, s), (size, part)) in SIGNS.into_iter().flat_map(|sign| {
                [(Size::B8, 'b'), (Size::B16, 'h'), (Size::B32, 'w')].map(|size| (sign, size))
            }) {
                expect!(
                    cases,
                    three(word.extended(sign, size, 3)),
                    "{name} {r}1, {r}22, w13, {s}xt{part} #3"
                );
            }
        }
        for (word, name, inverted) in
            [(AND, "and", "bic"), (ANDS, "ands", "bics"), (ORR, "orr", "orn"), (EOR, "eor", "eon")]
        {
            for (shift, how) in shifts {
                let word = three(word.sized(width).shifted(shift, 5));
                expect!(cases, word, "{name} {regs}, {how} #5");
                expect!(cases, word.inverting(), "{inverted} {regs}, {how} #5");
            }
            for mask in masks().into_iter().filter(|mask| r == 'x' || mask.rotate_left(32) == *mask)
            {
                let mask = mask & width.size().mask();
                expect!(
                    cases,
                    word.with_mask(width, mask).unwrap(),
                    "{name} {r}0, {r}0, #{mask:#x}"
                );
            }
        }
        for (shift, how) in shifts {
            expect!(cases, three(LSLV.sized(width).shifting(shift)), "{how} {regs}");
        }
        use Relation::*;
        for (relation, name) in [
            (Equal, "eq"),
            (NotEqual, "ne"),
            (UnsignedLess, "lo"),
            (UnsignedGreaterEq, "hs"),
            (UnsignedGreater, "hi"),
            (UnsignedLessEq, "ls"),
            (SignedLess, "lt"),
            (SignedGreaterEq, "ge"),
            (SignedGreater, "gt"),
            (SignedLessEq, "le"),
        ] {
            expect!(cases, three(CSEL.sized(width).on(Cond::of(relation))), "csel {regs}, {name}");
        }
        expect!(cases, three(MADD.sized(width).subtracting()).a(x(7)), "msub {regs}, {r}7");
        expect!(cases, UBFM.bitfield(width, 3u32.wrapping_neg(), 6), "ubfiz {r}0, {r}0, #3, #7");
        expect!(cases, SBFM.bitfield(width, 3, last), "asr {r}0, {r}0, #3");
        expect!(cases, TBZ.testing(last).opposite(), "tbnz {r}0, #{last}, #0");
    }
    for (bits, text) in [
        (0, "movz w3, #0"),
        (0xffff_fffe, "movn w3, #1"),
        (u64::MAX, "movn x3, #0"),
        (0x1234_0000_0000, "movz x3, #0x1234, lsl 32"),
        (0x5555_5555, "orr w3, wzr, #0x55555555"),
        (0x1_2345, "movz w3, #0x2345; movk w3, #1, lsl 16"),
        (0x1234_ffff_ffff_5678, "movn x3, #0xa987; movk x3, #0x1234, lsl 48"),
    ] {
        cases.written(|asm| asm.constant(x(3), bits), text);
    }
    cases.check();
}

#[test]
#[ignore = "needs llvm-mc"]
fn accesses_are_encoded_as_llvm_does() {
    use {AccessKind::*, Class::*, Size::*};
    let mut cases = Cases::default();
    let ints =
        [(B8, "b", 'w'), (B16, "h", 'w'), (B32, "", 'w'), (B64, "", 'x')].map(|it| (Int, it));
    let floats = [(B8, 'b'), (B16, 'h'), (B32, 's'), (B64, 'd'), (B128, 'q')]
        .map(|(size, r)| (Float, (size, "", r)));
    let plain = ints.into_iter().chain(floats).flat_map(|(class, (size, end, r))| {
        [(Load, "ld"), (Store, "st")]
            .map(|(kind, start)| (Access { kind, class, size }, start, end, r))
    });
    let signed = [
        (LoadSigned64, B8, "sb", 'x'),
        (LoadSigned64, B16, "sh", 'x'),
        (LoadSigned64, B32, "sw", 'x'),
        (LoadSigned32, B8, "sb", 'w'),
        (LoadSigned32, B16, "sh", 'w'),
    ];
    for (access, start, end, r) in
        plain.chain(signed.map(|(kind, size, end, r)| (Access::int(kind, size), "ld", end, r)))
    {
        let (bytes, log) = (i64::from(access.size.bytes()), access.size as u32);
        for offset in [0, bytes, 4095 * bytes] {
            expect!(cases, access.at(offset).unwrap(), "{start}r{end} {r}0, [x0, #{offset}]");
        }
        expect!(cases, access.at(-256).unwrap(), "{start}ur{end} {r}0, [x0, #-256]");
        assert!(access.at(-257).or(access.at(4096 * bytes)).is_none());
        expect!(
            cases,
            three(access.indexed(Sign::Unsigned, B64, false)),
            "{start}r{end} {r}1, [x22, x13]"
        );
        for (sign, s) in SIGNS {
            expect!(
                cases,
                three(access.indexed(sign, B32, true)),
                "{start}r{end} {r}1, [x22, w13, {s}xtw #{log}]"
            );
        }
        if access.size >= B32 && end.is_empty() {
            let (low, high) = (-64 * bytes, 63 * bytes);
            let pair =
                |offset, indexing| access.pair(offset, indexing).unwrap().d(x(1)).a(x(2)).n(x(3));
            expect!(cases, pair(high, Indexing::Never), "{start}p {r}1, {r}2, [x3, #{high}]");
            expect!(cases, pair(low, Indexing::Before), "{start}p {r}1, {r}2, [x3, #{low}]!");
            expect!(cases, pair(high, Indexing::After), "{start}p {r}1, {r}2, [x3], #{high}");
            assert!(
                [low - bytes, high + bytes, 2]
                    .iter()
                    .all(|&it| access.pair(it, Indexing::Never).is_none())
            );
        }
    }
    cases.written(
        |asm| asm.load(x(1), (x(31), 0x12_3458)),
        "add x16, sp, #0x123000; ldr x1, [x16, #0x458]",
    );
    cases.written(|asm| asm.store((x(2), 4099 + 512), v(1)), "movz w16, #4611; str d1, [x2, x16]");
    // A load that changes its base or its predecessor's result joins no pair.
    let two_loads = |first, second| {
        move |asm: &mut Assembler| {
            asm.load(x(first), (x(3), 8));
            asm.load(x(second), (x(3), 0));
        }
    };
    cases.written(two_loads(1, 3), "ldp x3, x1, [x3]");
    cases.written(two_loads(3, 1), "ldr x3, [x3, #8]; ldr x1, [x3]");
    cases.written(two_loads(1, 1), "ldr x1, [x3, #8]; ldr x1, [x3]");
    cases.check();
}

#[test]
#[ignore = "needs llvm-mc"]
fn floats_and_vectors_are_encoded_as_llvm_does() {
    let mut cases = Cases::default();
    let magnitudes =
        (16..32).flat_map(|top| (-7..=0).map(move |power| f64::from(top) * 2f64.powi(power)));
    for value in magnitudes.flat_map(|value| [value, -value]) {
        let single = (value as f32).to_bits().into();
        expect!(cases, immediates::float(Width::F32, single).unwrap(), "fmov s0, #{value:?}");
        expect!(
            cases,
            immediates::float(Width::F64, value.to_bits()).unwrap(),
            "fmov d0, #{value:?}"
        );
    }
    assert!(
        [0.0, 0.1, 32.0, 0.0625, f64::NAN].iter().all(|it| immediates::float(
            Width::F64,
            it.to_bits()
        )
        .is_none())
    );
    for (bits, text) in [
        (0xff00_0000_00ff_ff00, "movi v0.2d, #0xff00000000ffff00"),
        (0xa5a5_a5a5_a5a5_a5a5, "movi v0.16b, #0xa5"),
        (0xa500_a500_a500_a500, "movi v0.8h, #0xa5, lsl 8"),
        (0x00a5_0000_00a5_0000, "movi v0.4s, #0xa5, lsl 16"),
        (0x7fff_ffff_7fff_ffff, "mvni v0.4s, #0x80, lsl 24"),
        (0xfffe_fffe_fffe_fffe, "mvni v0.8h, #1"),
    ] {
        expect!(cases, immediates::vector(bits).unwrap(), "{text}");
    }
    expect!(cases, three(FMADD.float(Width::F64)).a(v(7)), "fmadd d1, d22, d13, d7");
    expect!(cases, FCVTZU.wide().float(Width::F32), "fcvtzu x0, s0");

    let mut table = vec![
        (Op::Add, 2, "add".to_owned()),
        (Op::Sub, 2, "sub".into()),
        (Op::Mul, 2, "mul".into()),
        (Op::Average, 2, "urhadd".into()),
        (Op::Abs, 1, "abs".into()),
        (Op::Count(Count::Ones), 1, "cnt".into()),
        (Op::Count(Count::LeadingZeros), 1, "clz".into()),
        (Op::Mask(Relation::Equal), 2, "cmeq".into()),
        (Op::Mask(Relation::SignedGreater), 2, "cmgt".into()),
        (Op::Mask(Relation::UnsignedGreater), 2, "cmhi".into()),
        (Op::FloatAdd, 2, "fadd".into()),
        (Op::FloatSub, 2, "fsub".into()),
        (Op::FloatMul, 2, "fmul".into()),
        (Op::FloatDiv, 2, "fdiv".into()),
        (Op::FloatNeg, 1, "fneg".into()),
        (Op::FloatAbs, 1, "fabs".into()),
        (Op::Sqrt, 1, "fsqrt".into()),
        (Op::Round(Rounding::Nearest), 1, "frintn".into()),
        (Op::Round(Rounding::Down), 1, "frintm".into()),
        (Op::Round(Rounding::Up), 1, "frintp".into()),
        (Op::Round(Rounding::TowardsZero), 1, "frintz".into()),
        (Op::Extremum(Extremum::Min), 2, "fminnm".into()),
        (Op::Extremum(Extremum::Max), 2, "fmaxnm".into()),
        (Op::Extremum(Extremum::Minimum), 2, "fmin".into()),
        (Op::Extremum(Extremum::Maximum), 2, "fmax".into()),
        (Op::FloatMask(FloatCond::Equal), 2, "fcmeq".into()),
        (Op::FloatMask(FloatCond::Greater), 2, "fcmgt".into()),
        (Op::FloatMask(FloatCond::GreaterEq), 2, "fcmge".into()),
    ];
    for (sign, s) in SIGNS {
        table
            .extend([(Op::Min(sign), 2, format!("{s}min")), (Op::Max(sign), 2, format!("{s}max"))]);
        table.extend([
            (Op::AddSaturating(sign), 2, format!("{s}qadd")),
            (Op::SubSaturating(sign), 2, format!("{s}qsub")),
        ]);
        table.extend([
            (Op::LanesToFloats(sign), 1, format!("{s}cvtf")),
            (Op::LanesToInts(sign), 1, format!("fcvtz{s}")),
        ]);
    }
    for (op, inputs, name) in table {
        let before = cases.0.len();
        for lane in Lane::ALL {
            let Some(word) = neon::instruction(op, Width::vector(lane, BLOCK_BYTES)) else {
                continue;
            };
            let operands = vec![format!("v0.{}", SIZES[lane.size() as usize].2); 1 + inputs];
            expect!(cases, word, "{name} {}", operands.join(", "));
        }
        assert!(cases.0.len() > before, "{op:?}");
    }
    for (size, one, all) in SIZES {
        let (most, last) = (i32::from(size.bits()) - 1, 16 / size.bytes() - 1);
        let r = if size == Size::B64 { 'x' } else { 'w' };
        expect!(cases, neon::SHL.by(size, most), "shl v0.{all}, v0.{all}, #{most}");
        expect!(
            cases,
            neon::SSHR.signed(Sign::Unsigned).by(size, -most),
            "ushr v0.{all}, v0.{all}, #{most}"
        );
        expect!(cases, neon::DUP_LANE.lane(size, last), "dup v0.{all}, v0.{one}[{last}]");
        expect!(cases, neon::INS_INT.lane(size, last), "ins v0.{one}[{last}], {r}0");
        if let Some((.., wider)) = SIZES.get(size as usize + 1) {
            expect!(cases, neon::SSHLL.by(size, 0).upper(), "sxtl2 v0.{wider}, v0.{all}");
            expect!(cases, neon::SQXTUN.lanes(size).upper(), "sqxtun2 v0.{all}, v0.{wider}");
        }
    }
    cases.check();
}

#[test]
#[ignore = "needs llvm-mc"]
fn jumps_and_references_are_encoded_as_llvm_does_at_every_distance() {
    let mut cases = Cases::default();
    let (bit, zero) = (Some(Short::Test(TBZ.testing(40).d(x(3)))), Some(Short::Test(CBNZ.d(x(3)))));
    let vector = Access { kind: AccessKind::Load, class: Class::Float, size: Size::B128 };
    let (less, address, load) =
        (Short::If(Cond::LT), Short::Address(x(3)), Short::Load(vector, v(3)));
    let sum = |to: &str, distance: i32| {
        let (low, high) = (distance as u16, (distance >> 16) as u16);
        format!(
            "adr {to}, #0; movz w17, #{low}; movk w17, #{high}, lsl 16; add {to}, {to}, w17, sxtw"
        )
    };
    for sign in [1, -1] {
        let [near, kibs, mibs, far] = [32_000, 33_000, 1 << 20, 1 << 27].map(|it| sign * it);
        for (short, distance, text) in [
            (bit, near, format!("tbz x3, #40, #{near}")),
            (bit, kibs, format!("tbnz x3, #40, #8; b #{}", kibs - 4)),
            (zero, kibs, format!("cbnz w3, #{kibs}")),
            (zero, mibs, format!("cbz w3, #8; b #{}", mibs - 4)),
            (Some(less), kibs, format!("b.lt #{kibs}")),
            (Some(less), far, format!("b.ge #24; {}; br x16", sum("x16", far - 4))),
            (None, mibs, format!("b #{mibs}")),
            (None, far, format!("{}; br x16", sum("x16", far))),
            (Some(address), kibs + 3, format!("adr x3, #{}", kibs + 3)),
            (Some(address), mibs, sum("x3", mibs)),
            (Some(load), kibs, format!("ldr q3, #{kibs}")),
            (Some(load), mibs, format!("{}; ldr q3, [x16]", sum("x16", mibs))),
        ] {
            let mut code = Vec::new();
            Aarch64::write_jump(short, Aarch64::jump_size(short, distance), distance, &mut code);
            cases.sequence(&code, &text);
        }
    }

    let (near, far) = (Symbol::TrapExit, Symbol::Memset);
    for (symbol, target, text) in [
        (near, 0xf_fff0, "adr x16, #0xffff0; nop; blr x16"),
        (near, 0x3fff_fff0, "adrp x16, #0x3ffff000; add x16, x16, #0xff0; blr x16"),
        (far, 0xf_fff0, "ldr x16, #0xffff0; nop; blr x16"),
        (far, 0x10_0ff8, "adrp x16, #0x100000; ldr x16, [x16, #0xff8]; blr x16"),
    ] {
        let mut image = Image::default();
        Assembler::default().routine(Routine::TRAP, &mut image, |asm| asm.call(symbol));
        Aarch64::resolve(&mut image.code, 0, target);
        cases.sequence(&image.code, text);
        #[cfg(native)]
        if symbol == far {
            for (to, text) in [(1 << 27, "nop; nop; bl #0x7fffff8"), (8 + (1 << 27), text)] {
                Aarch64::relax(&mut image.code, 0, target, to);
                cases.sequence(&image.code, text);
            }
        }
    }
    cases.check();
}
