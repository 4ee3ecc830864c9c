//! Arithmetic, logic and comparison. The Rust type picks the signed, unsigned or float operation.
//!
//! Arithmetic and logic also take vectors, lane by lane.

use super::{Block, Operand};
use crate::error::ErrorKind;
use crate::ir::{Form, Op, Ty};
use crate::types::{
    Bits, Comparable, Dyn, Float, Int, Lanewise, Num, Raw, ShiftCount, Signed, Type, Value,
};

/// The signed, unsigned and float forms of one operation.
type Forms = [Op; 3];

#[inline]
fn pick([signed, unsigned, float]: Forms, is_signed: bool, ty: Ty) -> Op {
    let ty = ty.lane();
    match ty {
        Ty::F32 | Ty::F64 => float,
        _ if is_signed && ty.is_int() => signed,
        _ => unsigned,
    }
}

macro_rules! forms {
    ($only:ident) => {
        [Op::$only; 3]
    };
    ($signed:ident $unsigned:ident) => {
        [Op::$signed, Op::$unsigned, Op::$signed]
    };
    ($signed:ident $unsigned:ident $float:ident) => {
        [Op::$signed, Op::$unsigned, Op::$float]
    };
}
pub(super) use forms;

macro_rules! binary {
    ($($name:ident: $family:path => $result:ty = $($op:ident)+, $doc:literal;)*) => {$(
        #[doc = $doc]
        #[inline]
        #[must_use]
        #[track_caller]
        pub fn $name<T: $family>(&self, a: impl Operand<'f, T>, b: impl Operand<'f, T>) -> Value<'f, 's, $result> {
            Value::new(self.binary(forms!($($op)+), T::SIGNED, self.operand(a), self.operand(b)))
        }
    )*};
}

macro_rules! unary {
    ($($name:ident: $family:ident = $($op:ident)+, $doc:literal;)*) => {$(
        #[doc = $doc]
        #[inline]
        #[must_use]
        #[track_caller]
        pub fn $name<T: Lanewise<Lane: $family>>(&self, a: impl Operand<'f, T>) -> Value<'f, 's, T> {
            Value::new(self.on_first(forms!($($op)+), T::SIGNED, [self.operand(a)]))
        }
    )*};
}

macro_rules! shifts {
    ($($name:ident = $($op:ident)+, $doc:literal;)*) => {$(
        #[doc = $doc]
        #[inline]
        #[must_use]
        #[track_caller]
        pub fn $name<T: Lanewise<Lane: Int>, U: ShiftCount<T>>(&self, a: impl Operand<'f, T>, count: impl Operand<'f, U>) -> Value<'f, 's, T> {
            Value::new(self.on_first(forms!($($op)+), T::SIGNED, [self.operand(a), self.operand(count)]))
        }
    )*};
}

macro_rules! counts {
    ($($name:ident = $op:ident, $doc:literal;)*) => {$(
        #[doc = $doc]
        #[must_use]
        #[track_caller]
        pub fn $name<T: Int>(&self, a: impl Operand<'f, T>) -> Value<'f, 's, u32> {
            let count = self.emit::<T>(Op::$op, &[self.operand(a)]);
            Value::new(self.cast_raw(count.0, false, Ty::I32, false))
        }
    )*};
}

macro_rules! overflowing {
    ($($name:ident = $op:ident $signed:ident $unsigned:ident, $doc:literal;)*) => {$(
        #[doc = $doc]
        #[must_use]
        #[track_caller]
        pub fn $name<T: Int>(
            &self,
            a: impl Operand<'f, T>,
            b: impl Operand<'f, T>,
        ) -> (Value<'f, 's, T>, Value<'f, 's, bool>) {
            let (a, b) = (self.operand(a), self.operand(b));
            let (a, b) = self.state().settle_pair(self.id, a, b);
            let wrapped = self.binary(forms!($op), T::SIGNED, a, b);
            (Value::new(wrapped), Value::new(self.binary(forms!($signed $unsigned), T::SIGNED, a, b)))
        }
    )*};
}

impl<'f, 's> Block<'f, 's> {
    binary! {
        add: Lanewise<Lane: Num> => T = Add Add FAdd, "`a + b`. Integers wrap.";
        sub: Lanewise<Lane: Num> => T = Sub Sub FSub, "`a - b`. Integers wrap.";
        mul: Lanewise<Lane: Num> => T = Mul Mul FMul, "`a * b`. Integers wrap.";
        div: Lanewise<Lane: Num> => T = SDiv UDiv FDiv, "`a / b`. Integers trap on zero and on `MIN / -1`.";
        rem: Lanewise<Lane: Int> => T = SRem URem, "`a % b`. It traps on zero, and `MIN % -1` is 0.";
        mul_high: Lanewise<Lane: Int> => T = SMulHigh UMulHigh, "The upper half of the full product.";
        saturating_add: Lanewise<Lane: Int> => T = SAddSat UAddSat, "`a + b`, clamped to the type's range.";
        saturating_sub: Lanewise<Lane: Int> => T = SSubSat USubSat, "`a - b`, clamped to the type's range.";
        min: Lanewise<Lane: Num> => T = SMin UMin FMin, "The lesser. A NaN loses, as in Rust, and -0 is below +0.";
        max: Lanewise<Lane: Num> => T = SMax UMax FMax, "The greater. A NaN loses, as in Rust, and -0 is below +0.";
        minimum: Lanewise<Lane: Float> => T = FMinimum, "The lesser. A NaN wins, as in WebAssembly.";
        maximum: Lanewise<Lane: Float> => T = FMaximum, "The greater. A NaN wins, as in WebAssembly.";
        copysign: Lanewise<Lane: Float> => T = Copysign, "`a` with the sign of `b`.";
        and: Lanewise<Lane: Bits> => T = And, "`a & b`.";
        or: Lanewise<Lane: Bits> => T = Or, "`a | b`.";
        xor: Lanewise<Lane: Bits> => T = Xor, "`a ^ b`.";
        eq: Comparable => bool = Eq Eq FEq, "`a == b`.";
        ne: Comparable => bool = Ne Ne FNe, "`a != b`.";
        lt: Comparable => bool = SLt ULt FLt, "`a < b`.";
        le: Comparable => bool = SLe ULe FLe, "`a <= b`.";
        gt: Comparable => bool = SGt UGt FGt, "`a > b`.";
        ge: Comparable => bool = SGe UGe FGe, "`a >= b`.";
    }

    unary! {
        neg: Num = Neg Neg FNeg, "`-a`. Integers wrap.";
        abs: Signed = Abs Abs FAbs, "The magnitude. `MIN` stays `MIN`.";
        not: Bits = Not, "`!a`.";
        swap_bytes: Int = SwapBytes, "The bytes in reverse order.";
        sqrt: Float = Sqrt, "The square root.";
        floor: Float = Floor, "Rounds down to a whole number.";
        ceil: Float = Ceil, "Rounds up to a whole number.";
        trunc: Float = Trunc, "Rounds towards zero to a whole number.";
        round_ties_even: Float = RoundTiesEven, "Rounds to the nearest whole number, ties to even.";
    }

    shifts! {
        shl = Shl, "`a << count`, with `count` taken modulo the width.";
        shr = SShr UShr, "`a >> count`, with `count` taken modulo the width. A signed `a` keeps its sign.";
        rotate_left = RotateLeft, "Rotates the bits left.";
        rotate_right = RotateRight, "Rotates the bits right.";
    }

    counts! {
        leading_zeros = LeadingZeros, "The number of zero bits above the highest one bit.";
        trailing_zeros = TrailingZeros, "The number of zero bits below the lowest one bit.";
        count_ones = CountOnes, "The number of one bits.";
    }

    overflowing! {
        overflowing_add = Add SAddOverflows UAddOverflows, "The wrapped sum, and whether it wrapped.";
        overflowing_sub = Sub SSubOverflows USubOverflows, "The wrapped difference, and whether it wrapped.";
        overflowing_mul = Mul SMulOverflows UMulOverflows, "The wrapped product, and whether it wrapped.";
    }

    /// `a * b + c`, rounded once on every CPU.
    #[must_use]
    #[track_caller]
    pub fn mul_add<T: Lanewise<Lane: Float>>(
        &self,
        a: impl Operand<'f, T>,
        b: impl Operand<'f, T>,
        c: impl Operand<'f, T>,
    ) -> Value<'f, 's, T> {
        let mut operands = [self.operand(a), self.operand(b), self.operand(c)];
        let ty = operands.iter().find(|raw| raw.is_settled()).map_or(Ty::Never, |raw| raw.ty);
        for operand in &mut operands {
            *operand = self.state().settle(self.id, *operand, ty);
        }
        self.emit(Op::MulAdd, &operands)
    }

    /// `(a + b) / 2`, rounded up, without wrapping.
    #[must_use]
    #[track_caller]
    pub fn average<T: Lanewise<Lane: Int>>(
        &self,
        a: impl Operand<'f, T>,
        b: impl Operand<'f, T>,
    ) -> Value<'f, 's, T> {
        let (a, b) = (self.operand(a), self.operand(b));
        if !T::SIGNED {
            return self.emit(Op::UAverage, &[a, b]);
        }
        let (a, b) = (Value::<Dyn>::new(a), Value::<Dyn>::new(b));
        Value::new(self.sub(self.or(a, b), self.shr(self.xor(a, b), 1u32)).0)
    }

    /// `yes` if `condition` holds, and `no` otherwise, without a branch.
    #[must_use]
    #[track_caller]
    pub fn select<T: Type>(
        &self,
        condition: impl Operand<'f, bool>,
        yes: impl Operand<'f, T>,
        no: impl Operand<'f, T>,
    ) -> Value<'f, 's, T> {
        let (condition, yes, no) = (self.operand(condition), self.operand(yes), self.operand(no));
        if T::IS_AGGREGATE {
            return Value::new(self.select_group(condition, yes, no));
        }
        let (yes, no) = self.state().settle_pair(self.id, yes, no);
        self.emit(Op::Select, &[condition, yes, no])
    }

    /// Emits the arithmetic, logic or comparison `op` itself, for a frontend that picks signs on
    /// its own: `b.apply(Op::UDiv, [x, y])`. Any other operation is a seal error.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn apply<const N: usize>(
        &self,
        op: Op,
        operands: [Value<'f, '_, Dyn>; N],
    ) -> Value<'f, 's, Dyn> {
        match (Form::of(op), operands.as_slice()) {
            (Form::Binary(_) | Form::Test(_) | Form::Shift, [a, b])
                if a.0.is_settled() && b.0.is_settled() =>
            {
                Value::new(self.emit_binary(op, a.0, b.0))
            }
            _ => self.apply_any(op, &operands),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn apply_any(&self, op: Op, operands: &[Value<'f, '_, Dyn>]) -> Value<'f, 's, Dyn> {
        match (Form::of(op), operands) {
            (Form::Unary(_) | Form::Reduce(_), [a]) => self.emit(op, &[a.0]),
            (Form::Fixed(2), [a, b])
                if matches!(op, Op::ExtractLane | Op::Swizzle | Op::SDotPairs) =>
            {
                self.emit(op, &[a.0, b.0])
            }
            (form, [a, b, c])
                if matches!(form, Form::Ternary(_))
                    || matches!(op, Op::Select | Op::InsertLane | Op::Shuffle | Op::Gather) =>
            {
                self.emit(op, &[a.0, b.0, c.0])
            }
            (Form::Shift, [a, b]) => self.emit(op, &[a.0, b.0]),
            (Form::Binary(_) | Form::Test(_), [a, b]) => {
                let (a, b) = self.state().settle_pair(self.id, a.0, b.0);
                Value::new(self.emit_binary(op, a, b))
            }
            (Form::Convert, _) => {
                let message = format!("`apply` cannot emit `{op}`, which is a conversion");
                self.state().mistake(ErrorKind::TypeMismatch, message, "use `convert`");
                self.never()
            }
            _ => {
                let count = operands.len();
                let message =
                    format!("`apply` cannot emit `{op}` when the number of operands is {count}");
                let help = "it takes arithmetic, logic and comparisons; other operations have methods of their own";
                self.state().mistake(ErrorKind::ArgumentCount, message, help);
                self.never()
            }
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn binary(&self, forms: Forms, is_signed: bool, a: Raw, b: Raw) -> Raw {
        if a.is_settled() && b.is_settled() {
            self.emit_binary(pick(forms, is_signed, a.ty), a, b)
        } else {
            self.binary_with_literals(forms, is_signed, a, b)
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn binary_with_literals(&self, forms: Forms, is_signed: bool, a: Raw, b: Raw) -> Raw {
        if let Some(literal) = self.state().combine(forms[0], forms[2], a, b) {
            return literal;
        }
        let (a, b) = self.state().settle_pair(self.id, a, b);
        self.emit_binary(pick(forms, is_signed, a.ty), a, b)
    }

    /// Emits an operation whose type is that of its first operand alone.
    #[inline]
    #[track_caller]
    pub(super) fn on_first<const N: usize>(
        &self,
        forms: Forms,
        is_signed: bool,
        mut operands: [Raw; N],
    ) -> Raw {
        let first = operands[0];
        if !first.is_settled() {
            let mut state = self.state();
            if let Some(literal) = state.combine(forms[0], forms[2], first, operands[N - 1]) {
                return literal;
            }
            operands[0] = state.settle(self.id, first, Ty::Never);
        }
        self.emit::<Dyn>(pick(forms, is_signed, operands[0].ty), &operands).0
    }
}
