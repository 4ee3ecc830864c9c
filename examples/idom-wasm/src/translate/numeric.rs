//! Constants, arithmetic, comparisons and conversions. Nearly all are one IR instruction.

use super::function::{Function, Slot, typed};
use crate::error::Fault;
use idom::{Op, TrapKind, Ty};
use wasmparser::{Ieee32, Ieee64};

macro_rules! operators {
    ($($($name:ident)+ => $method:ident $args:tt,)*) => {$($(
        pub fn $name(&mut self) {
            self.$method $args;
        }
    )+)*};
}

pub(super) use operators;

impl Function<'_, '_> {
    operators! {
        visit_i32_add visit_i64_add => binary(Op::Add),
        visit_i32_sub visit_i64_sub => binary(Op::Sub),
        visit_i32_mul visit_i64_mul => binary(Op::Mul),
        visit_i32_div_s visit_i64_div_s => binary(Op::SDiv),
        visit_i32_div_u visit_i64_div_u => binary(Op::UDiv),
        visit_i32_rem_s visit_i64_rem_s => binary(Op::SRem),
        visit_i32_rem_u visit_i64_rem_u => binary(Op::URem),
        visit_i32_shl visit_i64_shl => binary(Op::Shl),
        visit_i32_shr_s visit_i64_shr_s => binary(Op::SShr),
        visit_i32_shr_u visit_i64_shr_u => binary(Op::UShr),
        visit_i32_rotl visit_i64_rotl => binary(Op::RotateLeft),
        visit_i32_rotr visit_i64_rotr => binary(Op::RotateRight),
        visit_i32_eq visit_i64_eq => binary(Op::Eq),
        visit_i32_ne visit_i64_ne => binary(Op::Ne),
        visit_i32_lt_s visit_i64_lt_s => binary(Op::SLt),
        visit_i32_lt_u visit_i64_lt_u => binary(Op::ULt),
        visit_i32_gt_s visit_i64_gt_s => binary(Op::SGt),
        visit_i32_gt_u visit_i64_gt_u => binary(Op::UGt),
        visit_i32_le_s visit_i64_le_s => binary(Op::SLe),
        visit_i32_le_u visit_i64_le_u => binary(Op::ULe),
        visit_i32_ge_s visit_i64_ge_s => binary(Op::SGe),
        visit_i32_ge_u visit_i64_ge_u => binary(Op::UGe),
        visit_i32_and visit_i64_and => logic(Op::And),
        visit_i32_or visit_i64_or => logic(Op::Or),
        visit_i32_xor visit_i64_xor => logic(Op::Xor),
        visit_i32_clz visit_i64_clz => unary(Op::LeadingZeros),
        visit_i32_ctz visit_i64_ctz => unary(Op::TrailingZeros),
        visit_i32_popcnt visit_i64_popcnt => unary(Op::CountOnes),
        visit_i32_eqz visit_i64_eqz => is_zero(),

        visit_f32_add visit_f64_add => binary(Op::FAdd),
        visit_f32_sub visit_f64_sub => binary(Op::FSub),
        visit_f32_mul visit_f64_mul => binary(Op::FMul),
        visit_f32_div visit_f64_div => binary(Op::FDiv),
        visit_f32_min visit_f64_min => binary(Op::FMinimum),
        visit_f32_max visit_f64_max => binary(Op::FMaximum),
        visit_f32_copysign visit_f64_copysign => binary(Op::Copysign),
        visit_f32_eq visit_f64_eq => binary(Op::FEq),
        visit_f32_ne visit_f64_ne => binary(Op::FNe),
        visit_f32_lt visit_f64_lt => binary(Op::FLt),
        visit_f32_gt visit_f64_gt => binary(Op::FGt),
        visit_f32_le visit_f64_le => binary(Op::FLe),
        visit_f32_ge visit_f64_ge => binary(Op::FGe),
        visit_f32_abs visit_f64_abs => unary(Op::FAbs),
        visit_f32_neg visit_f64_neg => unary(Op::FNeg),
        visit_f32_ceil visit_f64_ceil => unary(Op::Ceil),
        visit_f32_floor visit_f64_floor => unary(Op::Floor),
        visit_f32_trunc visit_f64_trunc => unary(Op::Trunc),
        visit_f32_nearest visit_f64_nearest => unary(Op::RoundTiesEven),
        visit_f32_sqrt visit_f64_sqrt => unary(Op::Sqrt),

        visit_i32_wrap_i64 => convert(Op::Narrow, Ty::I32),
        visit_i64_extend_i32_s => convert(Op::SignExtend, Ty::I64),
        visit_i64_extend_i32_u => convert(Op::ZeroExtend, Ty::I64),
        visit_i32_extend8_s visit_i64_extend8_s => extend_from(Ty::I8),
        visit_i32_extend16_s visit_i64_extend16_s => extend_from(Ty::I16),
        visit_i64_extend32_s => extend_from(Ty::I32),
        visit_f32_demote_f64 => convert(Op::Demote, Ty::F32),
        visit_f64_promote_f32 => convert(Op::Promote, Ty::F64),
        visit_i32_reinterpret_f32 => convert(Op::Bitcast, Ty::I32),
        visit_i64_reinterpret_f64 => convert(Op::Bitcast, Ty::I64),
        visit_f32_reinterpret_i32 => convert(Op::Bitcast, Ty::F32),
        visit_f64_reinterpret_i64 => convert(Op::Bitcast, Ty::F64),
        visit_f32_convert_i32_s visit_f32_convert_i64_s => convert(Op::SignedToFloat, Ty::F32),
        visit_f32_convert_i32_u visit_f32_convert_i64_u => convert(Op::UnsignedToFloat, Ty::F32),
        visit_f64_convert_i32_s visit_f64_convert_i64_s => convert(Op::SignedToFloat, Ty::F64),
        visit_f64_convert_i32_u visit_f64_convert_i64_u => convert(Op::UnsignedToFloat, Ty::F64),
        visit_i32_trunc_sat_f32_s visit_i32_trunc_sat_f64_s => convert(Op::FloatToSigned, Ty::I32),
        visit_i32_trunc_sat_f32_u visit_i32_trunc_sat_f64_u => convert(Op::FloatToUnsigned, Ty::I32),
        visit_i64_trunc_sat_f32_s visit_i64_trunc_sat_f64_s => convert(Op::FloatToSigned, Ty::I64),
        visit_i64_trunc_sat_f32_u visit_i64_trunc_sat_f64_u => convert(Op::FloatToUnsigned, Ty::I64),
        visit_i32_trunc_f32_s visit_i32_trunc_f64_s => truncate(Op::FloatToSigned, Ty::I32),
        visit_i32_trunc_f32_u visit_i32_trunc_f64_u => truncate(Op::FloatToUnsigned, Ty::I32),
        visit_i64_trunc_f32_s visit_i64_trunc_f64_s => truncate(Op::FloatToSigned, Ty::I64),
        visit_i64_trunc_f32_u visit_i64_trunc_f64_u => truncate(Op::FloatToUnsigned, Ty::I64),
    }

    pub fn visit_i32_const(&mut self, value: i32) {
        self.stack.push(Slot::Known(value.cast_unsigned()));
    }

    pub fn visit_i64_const(&mut self, value: i64) {
        self.push(self.constant(Ty::I64, value.cast_unsigned()));
    }

    pub fn visit_f32_const(&mut self, value: Ieee32) {
        self.push(self.constant(Ty::F32, value.bits().into()));
    }

    pub fn visit_f64_const(&mut self, value: Ieee64) {
        self.push(self.constant(Ty::F64, value.bits()));
    }

    pub fn is_zero(&mut self) {
        let test = match self.pop_slot() {
            Slot::Test(test) => self.b().not(test),
            slot => {
                let value = self.value(slot);
                self.b().apply(Op::Eq, [value, self.constant(value.ty(), 0)])
            }
        };
        self.push(test);
    }

    fn unary(&mut self, op: Op) {
        let a = self.pop();
        self.push(self.b().apply(op, [a]));
    }

    fn binary(&mut self, op: Op) {
        let (b, a) = (self.pop(), self.pop());
        self.push(self.b().apply(op, [a, b]));
    }

    /// Two tests combine into a test.
    fn logic(&mut self, op: Op) {
        let [.., Slot::Test(a), Slot::Test(b)] = self.stack[..] else { return self.binary(op) };
        self.stack.truncate(self.stack.len() - 2);
        self.push(self.b().apply(op, [a, b]));
    }

    fn convert(&mut self, op: Op, to: Ty) {
        let a = self.pop();
        self.push(self.b().convert(op, a, to));
    }

    fn extend_from(&mut self, narrow: Ty) {
        let a = self.pop();
        let low = self.b().convert(Op::Narrow, a, narrow);
        self.push(self.b().convert(Op::SignExtend, low, a.ty()));
    }

    /// A float as an integer, trapping where idom's conversion would saturate.
    fn truncate(&mut self, op: Op, to: Ty) {
        let (a, b) = (self.pop(), self.b());
        let trap_if = |op, other, kind| b.trap_if(typed(b.apply(op, [a, other])), kind);
        let float = |bound: f64| match a.ty() {
            Ty::F32 => b.value(bound as f32).into_dyn(),
            _ => b.value(bound).into_dyn(),
        };
        let half = -if to == Ty::I32 { i32::MIN.into() } else { i64::MIN as f64 };
        let (least, past) = if op == Op::FloatToSigned { (-half, half) } else { (0.0, 2.0 * half) };
        // A fraction below `least` rounds up to it, if the float's type has such a fraction.
        let has_fractions = least == 0.0 || (a.ty(), to) == (Ty::F64, Ty::I32);
        let (below, bound) = if has_fractions { (Op::FLe, least - 1.0) } else { (Op::FLt, least) };
        trap_if(Op::FNe, a, Fault::NanToInteger.kind());
        trap_if(below, float(bound), TrapKind::Overflow);
        trap_if(Op::FGe, float(past), TrapKind::Overflow);
        self.push(b.convert(op, a, to));
    }
}
