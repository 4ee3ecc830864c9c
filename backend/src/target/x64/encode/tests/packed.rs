//! Asks iced-x86 for the name of every entry in the table of vector instructions.

use super::{ALL, BASELINE, decoded_inst};
use crate::repr::Sign::{Signed, Unsigned};
use crate::repr::*;
use crate::target::x64::packed::{Form, instruction};
use crate::target::x64::registers::{RDX, xmm};
use crate::target::x64::{self, Second};

/// For each operation, its name at `i8`, `i16`, `i32`, `i64`, `f32` and `f64`. A dash, or a list that
/// ends early, means none. Only AVX2 has those with a `v`.
const NAMES: &[(Op, &str)] = &[
    (Op::And, "pand pand pand pand andps andpd"),
    (Op::AndNot, "pandn pandn pandn pandn andnps andnpd"),
    (Op::Or, "por por por por orps orpd"),
    (Op::Xor, "pxor pxor pxor pxor xorps xorpd"),
    (Op::Add, "paddb paddw paddd paddq"),
    (Op::Sub, "psubb psubw psubd psubq"),
    (Op::Mul, "- pmullw pmulld"),
    (Op::MulHigh(Signed), "- pmulhw"),
    (Op::MulHigh(Unsigned), "- pmulhuw"),
    (Op::MulHalves(Signed), "- - - pmuldq"),
    (Op::MulHalves(Unsigned), "- - - pmuludq"),
    (Op::DotHalves, "- - pmaddwd"),
    (Op::DotBytes, "- pmaddubsw"),
    (Op::AddSaturating(Signed), "paddsb paddsw"),
    (Op::AddSaturating(Unsigned), "paddusb paddusw"),
    (Op::SubSaturating(Signed), "psubsb psubsw"),
    (Op::SubSaturating(Unsigned), "psubusb psubusw"),
    (Op::Average, "pavgb pavgw"),
    (Op::Min(Signed), "pminsb pminsw pminsd"),
    (Op::Min(Unsigned), "pminub pminuw pminud"),
    (Op::Max(Signed), "pmaxsb pmaxsw pmaxsd"),
    (Op::Max(Unsigned), "pmaxub pmaxuw pmaxud"),
    (Op::Abs, "pabsb pabsw pabsd"),
    (Op::Mask(Cond::Equal), "pcmpeqb pcmpeqw pcmpeqd pcmpeqq"),
    (Op::Mask(Cond::SignedGreater), "pcmpgtb pcmpgtw pcmpgtd pcmpgtq"),
    (Op::Mask(Cond::UnsignedGreater), "-"),
    (Op::Shift(Shift::Left), "- psllw pslld psllq"),
    (Op::Shift(Shift::Right), "- psrlw psrld psrlq"),
    (Op::Shift(Shift::RightSigned), "- psraw psrad"),
    (Op::ShiftLanes(Shift::Left), "- - vpsllvd vpsllvq"),
    (Op::ShiftLanes(Shift::Right), "- - vpsrlvd vpsrlvq"),
    (Op::ShiftLanes(Shift::RightSigned), "- - vpsravd"),
    (Op::FloatAdd, "- - - - addps addpd"),
    (Op::FloatSub, "- - - - subps subpd"),
    (Op::FloatMul, "- - - - mulps mulpd"),
    (Op::FloatDiv, "- - - - divps divpd"),
    (Op::Lesser, "- - - - minps minpd"),
    (Op::Greater, "- - - - maxps maxpd"),
    (Op::Sqrt, "- - - - sqrtps sqrtpd"),
    (Op::Round(Rounding::Down), "- - - - roundps roundpd"),
    (Op::FloatMask(FloatCond::Equal), "- - - - cmpps cmppd"),
    (Op::MulAdd, "- - - - vfmadd231ps vfmadd231pd"),
    (Op::ZeroExtend(Size::B8), "- pmovzxbw pmovzxbd pmovzxbq"),
    (Op::ZeroExtend(Size::B16), "- - pmovzxwd pmovzxwq"),
    (Op::ZeroExtend(Size::B32), "- - - pmovzxdq"),
    (Op::SignExtend(Size::B8), "- pmovsxbw pmovsxbd pmovsxbq"),
    (Op::SignExtend(Size::B16), "- - pmovsxwd pmovsxwq"),
    (Op::SignExtend(Size::B32), "- - - pmovsxdq"),
    (Op::Pack(Signed), "packsswb packssdw"),
    (Op::Pack(Unsigned), "packuswb packusdw"),
    (Op::IntToFloat, "- - - - cvtdq2ps cvtdq2pd"),
    (Op::Truncate(Lane::F32), "- - cvttps2dq"),
    (Op::Truncate(Lane::F64), "- - cvttpd2dq"),
    (Op::ResizeFloat, "- - - - cvtpd2ps cvtps2pd"),
    (Op::Blend, "vpblendvb vpblendvb vblendvps vblendvpd vblendvps vblendvpd"),
    (Op::Splat, "vpbroadcastb vpbroadcastw vpbroadcastd vpbroadcastq vpbroadcastd vpbroadcastq"),
    (Op::Insert, "pinsrb pinsrw pinsrd pinsrq"),
    (Op::Lookup, "pshufb pshufb pshufb pshufb pshufb pshufb"),
    (Op::PermuteLanes, "- - vpermd - vpermps"),
];

/// The name and the numbers of the registers in the code for `op`, or `None` if there is none.
fn encoded(op: Op, width: Width, features: x64::Features) -> Option<(Form, Vec<String>)> {
    let packed = instruction(op, width, features)?;
    let immediate = matches!(op, Op::Round(_) | Op::FloatMask(_) | Op::Insert).then_some(0);
    let inst = x64::Inst::new(x64::Op::Packed(packed), width);
    let first = if features.avx2 && packed.form != Form::Fused { xmm(3) } else { xmm(9) };
    let regs = [xmm(9), first, if op == Op::Insert { RDX } else { xmm(12) }, xmm(5)];
    let inst = x64::Inst { second: Second::Value, immediate, ..inst };
    let text = decoded_inst(features, inst, regs, [Value::NONE; 4]);
    let words = text.split(' ').filter(|&word| word != "0");
    let plain = |word: &str| {
        word.replace("xmm", "").replace("ymm", "").replace("edx", "12").replace("rdx", "12")
    };
    assert_eq!(text.contains("ymm"), width.bytes() > BLOCK_BYTES, "{text}");
    Some((packed.form, words.map(plain).collect()))
}

#[test]
fn each_entry_is_the_instruction_that_it_should_be() {
    for (features, bytes) in [(BASELINE, 16), (ALL, 16), (ALL, 32)] {
        for &(op, names) in NAMES.iter().filter(|row| row.0 != Op::Insert || bytes == 16) {
            for (lane, name) in Lane::ALL.into_iter().zip(names.split(' ').chain(["-"; 6])) {
                let exists = name != "-"
                    && (features.avx2 || !name.starts_with('v'))
                    && (op != Op::PermuteLanes || bytes == 32);
                let found = encoded(op, Width::vector(lane, bytes), features);
                assert_eq!(found.is_some(), exists, "{op:?} on {bytes} bytes of {lane:?}");
                let Some((form, words)) = found else { continue };
                let operands = match form {
                    Form::Fused => "9 5 12",
                    Form::Blend => "9 3 12 5",
                    _ if form == Form::Unary || !features.avx2 => "9 12",
                    _ => "9 3 12",
                };
                let prefix = if features.avx2 && !name.starts_with('v') { "v" } else { "" };
                assert_eq!(words.join(" "), format!("{prefix}{name} {operands}"));
            }
        }
    }
}
