//! The opcode table. The seal, the printer, the parser and the optimiser all read it.

use super::Ty;

/// The types that an arithmetic operation accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Any integer.
    Int,
    /// Any integer, or `bool`.
    Bits,
    /// Any integer, `bool` or `ptr`.
    Word,
    /// `f32` or `f64`.
    Float,
}

impl Class {
    /// Whether `ty` is in the class.
    #[inline]
    pub fn contains(self, ty: Ty) -> bool {
        match self {
            Class::Int => ty.is_int(),
            Class::Bits => ty.is_int() || ty == Ty::Bool,
            Class::Word => ty.is_int() || matches!(ty, Ty::Bool | Ty::Ptr),
            Class::Float => ty.is_float(),
        }
    }
}

/// How an operation is typed and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `T -> T`.
    Unary(Class),
    /// `T, T -> T`.
    Binary(Class),
    /// `T, U -> T`, for any two integer types.
    Shift,
    /// `T, T -> bool`.
    Test(Class),
    /// `T -> U`, where the instruction states `U`.
    Convert,
    /// This many operands, under a rule of the operation's own.
    Fixed(u8),
    /// Any number of operands.
    List,
}

/// What an operation does besides giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effect {
    /// Nothing: the result depends on the operands alone.
    Pure,
    /// It may trap.
    Traps,
    /// It reads memory.
    Reads,
    /// It may write memory, call or use fuel.
    Writes,
    /// It ends its block.
    Terminates,
}

macro_rules! opcodes {
    ($($name:ident $text:literal $form:expr, $effect:ident, $doc:literal;)*) => {
        /// An operation. In the descriptions, `a`, `b` and `c` are its operands in order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`", $text, "`: ", $doc)] $name,)*
        }

        /// Every operation.
        pub const OPS: &[Op] = &[$(Op::$name),*];

        impl Op {
            /// As [`Form::arity`], from a table, so that it takes no branch.
            #[inline]
            pub(crate) fn arity(self) -> Option<usize> {
                use {Class::*, Form::*};
                const ARITIES: &[Option<usize>] = &[$($form.arity()),*];
                ARITIES[self as usize]
            }

            /// How many of an instruction's words are operands. None of a list's are.
            #[inline]
            pub(crate) fn operand_words(self) -> u8 {
                use {Class::*, Form::*};
                const COUNTS: &[u8] =
                    &[$(match $form.arity() { Some(count) => count as u8, None => 0 }),*];
                COUNTS[self as usize]
            }

            /// The operation's name in IR text.
            pub fn name(self) -> &'static str {
                match self { $(Op::$name => $text,)* }
            }

            /// The operation with this name in IR text.
            pub(crate) fn named(name: &str) -> Option<Op> {
                match name { $($text => Some(Op::$name),)* _ => None }
            }

            /// What the operation does besides giving its result.
            #[inline]
            pub fn effect(self) -> Effect {
                match self { $(Op::$name => Effect::$effect,)* }
            }
        }

        impl Form {
            /// The form of `op`.
            #[inline]
            pub fn of(op: Op) -> Form {
                use {Class::*, Form::*};
                const FORMS: &[Form] = &[$($form),*];
                FORMS[op as usize]
            }
        }
    };
}

opcodes! {
    Const "const" Fixed(0), Pure, "a scalar constant.";
    Param "param" Fixed(0), Pure, "a parameter of its block.";
    Result "result" Fixed(1), Pure, "one result of the call `a`, which it follows directly.";

    Add "add" Binary(Int), Pure, "`a + b`, wrapping.";
    Sub "sub" Binary(Int), Pure, "`a - b`, wrapping.";
    Mul "mul" Binary(Int), Pure, "`a * b`, wrapping.";
    Neg "neg" Unary(Int), Pure, "`-a`, wrapping.";
    Abs "abs" Unary(Int), Pure, "the magnitude of signed `a`; `MIN` stays `MIN`.";
    SDiv "sdiv" Binary(Int), Traps, "signed `a / b`; traps on zero and on `MIN / -1`.";
    UDiv "udiv" Binary(Int), Traps, "unsigned `a / b`; traps on zero.";
    SRem "srem" Binary(Int), Traps, "signed `a % b`; traps on zero; `MIN % -1` is 0.";
    URem "urem" Binary(Int), Traps, "unsigned `a % b`; traps on zero.";
    SMulHigh "smul_high" Binary(Int), Pure, "the upper half of the signed product.";
    UMulHigh "umul_high" Binary(Int), Pure, "the upper half of the unsigned product.";
    SMin "smin" Binary(Int), Pure, "the signed minimum.";
    SMax "smax" Binary(Int), Pure, "the signed maximum.";
    UMin "umin" Binary(Int), Pure, "the unsigned minimum.";
    UMax "umax" Binary(Int), Pure, "the unsigned maximum.";
    SAddOverflows "sadd_overflows" Test(Int), Pure, "whether signed `a + b` wraps.";
    UAddOverflows "uadd_overflows" Test(Int), Pure, "whether unsigned `a + b` wraps.";
    SSubOverflows "ssub_overflows" Test(Int), Pure, "whether signed `a - b` wraps.";
    USubOverflows "usub_overflows" Test(Int), Pure, "whether unsigned `a - b` wraps.";
    SMulOverflows "smul_overflows" Test(Int), Pure, "whether signed `a * b` wraps.";
    UMulOverflows "umul_overflows" Test(Int), Pure, "whether unsigned `a * b` wraps.";

    And "and" Binary(Bits), Pure, "`a & b`.";
    Or "or" Binary(Bits), Pure, "`a | b`.";
    Xor "xor" Binary(Bits), Pure, "`a ^ b`.";
    Not "not" Unary(Bits), Pure, "`!a`.";
    Shl "shl" Shift, Pure, "`a << b`, with `b` taken modulo the width of `a`.";
    UShr "ushr" Shift, Pure, "logical `a >> b`, with `b` taken modulo the width of `a`.";
    SShr "sshr" Shift, Pure, "arithmetic `a >> b`, with `b` taken modulo the width of `a`.";
    RotateLeft "rotate_left" Shift, Pure, "`a` rotated left by `b` bits.";
    RotateRight "rotate_right" Shift, Pure, "`a` rotated right by `b` bits.";
    LeadingZeros "leading_zeros" Unary(Int), Pure, "the zero bits above the highest one bit.";
    TrailingZeros "trailing_zeros" Unary(Int), Pure, "the zero bits below the lowest one bit.";
    CountOnes "count_ones" Unary(Int), Pure, "the number of one bits.";
    SwapBytes "swap_bytes" Unary(Int), Pure, "the bytes of `a` in reverse order.";

    Eq "eq" Test(Word), Pure, "`a == b`.";
    Ne "ne" Test(Word), Pure, "`a != b`.";
    SLt "slt" Test(Int), Pure, "signed `a < b`.";
    SLe "sle" Test(Int), Pure, "signed `a <= b`.";
    SGt "sgt" Test(Int), Pure, "signed `a > b`.";
    SGe "sge" Test(Int), Pure, "signed `a >= b`.";
    ULt "ult" Test(Word), Pure, "unsigned `a < b`.";
    ULe "ule" Test(Word), Pure, "unsigned `a <= b`.";
    UGt "ugt" Test(Word), Pure, "unsigned `a > b`.";
    UGe "uge" Test(Word), Pure, "unsigned `a >= b`.";

    FAdd "fadd" Binary(Float), Pure, "`a + b`.";
    FSub "fsub" Binary(Float), Pure, "`a - b`.";
    FMul "fmul" Binary(Float), Pure, "`a * b`.";
    FDiv "fdiv" Binary(Float), Pure, "`a / b`.";
    FNeg "fneg" Unary(Float), Pure, "`a` with its sign bit flipped.";
    FAbs "fabs" Unary(Float), Pure, "`a` with its sign bit cleared.";
    Copysign "copysign" Binary(Float), Pure, "`a` with the sign bit of `b`.";
    Sqrt "sqrt" Unary(Float), Pure, "the square root.";
    Floor "floor" Unary(Float), Pure, "`a` rounded down to a whole number.";
    Ceil "ceil" Unary(Float), Pure, "`a` rounded up to a whole number.";
    Trunc "trunc" Unary(Float), Pure, "`a` rounded towards zero to a whole number.";
    RoundTiesEven "round_ties_even" Unary(Float), Pure, "the nearest whole number, ties to even.";
    FMin "fmin" Binary(Float), Pure, "the minimum, where NaN loses, as in Rust; -0 is below +0.";
    FMax "fmax" Binary(Float), Pure, "the maximum, where NaN loses, as in Rust; -0 is below +0.";
    FMinimum "fminimum" Binary(Float), Pure, "the minimum, where NaN wins, as in WebAssembly.";
    FMaximum "fmaximum" Binary(Float), Pure, "the maximum, where NaN wins, as in WebAssembly.";
    FEq "feq" Test(Float), Pure, "`a == b`; false with a NaN.";
    FNe "fne" Test(Float), Pure, "`a != b`; true with a NaN.";
    FLt "flt" Test(Float), Pure, "`a < b`; false with a NaN.";
    FLe "fle" Test(Float), Pure, "`a <= b`; false with a NaN.";
    FGt "fgt" Test(Float), Pure, "`a > b`; false with a NaN.";
    FGe "fge" Test(Float), Pure, "`a >= b`; false with a NaN.";

    ZeroExtend "zero_extend" Convert, Pure, "a `bool` or integer, widened with zeros.";
    SignExtend "sign_extend" Convert, Pure, "an integer, widened with its sign.";
    Narrow "narrow" Convert, Pure, "the low bits of an integer.";
    SignedToFloat "signed_to_float" Convert, Pure, "the float nearest to a signed integer.";
    UnsignedToFloat "unsigned_to_float" Convert, Pure, "the float nearest to an unsigned integer.";
    FloatToSigned "float_to_signed" Convert, Pure, "a float as a signed integer, saturating; NaN is 0.";
    FloatToUnsigned "float_to_unsigned" Convert, Pure, "a float as an unsigned integer, saturating; NaN is 0.";
    Promote "promote" Convert, Pure, "an `f32` as an `f64`.";
    Demote "demote" Convert, Pure, "the `f32` nearest to an `f64`.";
    Bitcast "bitcast" Convert, Pure, "the same bits: `i32` and `f32`, `i64` and `f64` or `ptr`.";
    Select "select" Fixed(3), Pure, "`b` if `a` holds, and `c` otherwise.";

    Array "array" Fixed(0), Writes, "a slice in the stack frame, zeroed each time this runs.";
    Data "data" Fixed(0), Pure, "the slice of some read-only module data.";
    Len "len" Fixed(1), Pure, "the length of slice `a`, as an `i64`.";
    Element "element" Fixed(2), Traps, "a reference to element `b` of slice `a`, checked.";
    Subslice "subslice" Fixed(3), Traps, "elements `b..c` of slice `a`, checked.";
    Field "field" Fixed(1), Pure, "a reference to a field of the struct behind `a`.";
    AsSlice "as_slice" Fixed(1), Pure, "the array behind reference `a`, as a slice.";
    AsShared "as_shared" Fixed(1), Pure, "the reference or slice `a`, without leave to write.";
    AsPtr "as_ptr" Fixed(1), Pure, "the address that the reference or slice `a` points at.";
    Read "read" Fixed(1), Reads, "the scalar behind reference `a`.";
    Write "write" Fixed(2), Writes, "stores scalar `b` behind mutable reference `a`.";

    DataAddress "data_address" Fixed(0), Pure, "the address of some module data.";
    FuncAddress "func_address" Fixed(0), Pure, "the address of a function, for `call_indirect`.";
    ByteOffset "byte_offset" Fixed(2), Pure, "pointer `a` moved by the `i64` `b` bytes, wrapping.";
    Load "load" Fixed(1), Reads, "raw: the scalar at pointer `a` plus an offset.";
    Store "store" Fixed(2), Writes, "raw: stores scalar `b` at pointer `a` plus an offset.";
    Copy "copy" Fixed(3), Writes, "raw: copies `c` bytes to `a` from `b`; they may overlap.";
    Fill "fill" Fixed(3), Writes, "raw: sets `c` bytes at `a` to the `i8` `b`.";

    Call "call" List, Writes, "calls a function of the module.";
    CallIndirect "call_indirect" List, Writes, "raw: calls `a`, which came from `func_address`.";
    CallC "call_c" List, Writes, "raw: calls the C function at `a`.";
    TrapIf "trap_if" Fixed(1), Traps, "traps if `a` holds.";
    Charge "charge" Fixed(1), Writes, "takes the `i64` `a` from the fuel; traps if there is less.";
    Get "get" Fixed(0), Reads, "reads a variable. The seal leaves none.";
    Set "set" Fixed(1), Writes, "sets a variable to `a`. The seal leaves none.";

    Jump "jump" Fixed(0), Terminates, "takes its one edge.";
    Branch "branch" Fixed(1), Terminates, "takes its first edge if `a` holds, or else its second.";
    Switch "switch" Fixed(1), Terminates, "takes the edge of the case `a`, or else its first edge.";
    Return "return" List, Terminates, "returns its operands.";
    Trap "trap" Fixed(0), Terminates, "traps.";
}

impl Op {
    /// Whether the operation trusts a raw pointer, so that running it needs `unsafe`.
    #[inline]
    pub fn is_raw(self) -> bool {
        matches!(self, Op::Load | Op::Store | Op::Copy | Op::Fill | Op::CallIndirect | Op::CallC)
    }

    /// Whether an instruction of this operation is itself a value. A call is not.
    pub(crate) fn gives_value(self) -> bool {
        match self.effect() {
            Effect::Pure | Effect::Reads => true,
            Effect::Traps => self != Op::TrapIf,
            Effect::Writes => self == Op::Array,
            Effect::Terminates => false,
        }
    }

    /// Whether the operation is a call, whose results are the [`Op::Result`]s that follow it.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::CallIndirect | Op::CallC)
    }
}

impl std::fmt::Display for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl Form {
    /// The number of operands, unless they are a list.
    #[inline]
    pub const fn arity(self) -> Option<usize> {
        match self {
            Form::Unary(_) | Form::Convert => Some(1),
            Form::Binary(_) | Form::Shift | Form::Test(_) => Some(2),
            Form::Fixed(count) => Some(count as usize),
            Form::List => None,
        }
    }
}
