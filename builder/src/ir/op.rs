//! The opcode table. The seal, the printer, the parser and the optimiser all read it.

use super::Ty;

/// The types that an arithmetic operation accepts, alone or as the lanes of a vector.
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
        let ty = ty.lane();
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
    /// `T, T, T -> T`.
    Ternary(Class),
    /// `T, U -> T`, where `T` has integers, and `U` is `T` or any one integer.
    Shift,
    /// `T, T -> bool`, or a mask if `T` is a vector.
    Test(Class),
    /// From a vector to the type of its lanes.
    Reduce(Class),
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
    /// It may write memory, call, use fuel, or synchronise with another thread.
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
    Const "const" Fixed(0), Pure, "a constant.";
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
    SAddSat "sadd_sat" Binary(Int), Pure, "signed `a + b`, saturating.";
    UAddSat "uadd_sat" Binary(Int), Pure, "unsigned `a + b`, saturating.";
    SSubSat "ssub_sat" Binary(Int), Pure, "signed `a - b`, saturating.";
    USubSat "usub_sat" Binary(Int), Pure, "unsigned `a - b`, saturating.";
    UAverage "uaverage" Binary(Int), Pure, "unsigned `(a + b) / 2`, rounded up, without wrapping.";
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
    MulAdd "mul_add" Ternary(Float), Pure, "`a * b + c`, rounded once.";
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
    Bitcast "bitcast" Convert, Pure, "the same bits, as another type of the same size.";
    SNarrowSat "snarrow_sat" Convert, Pure, "a signed integer, clamped to a narrower signed type.";
    UNarrowSat "unarrow_sat" Convert, Pure, "an unsigned integer, clamped to a narrower unsigned type.";
    SUNarrowSat "sunarrow_sat" Convert, Pure, "a signed integer, clamped to a narrower unsigned type.";
    Select "select" Fixed(3), Pure, "`b` if `a` holds, and `c` otherwise; by lanes if `a` is a mask.";

    Splat "splat" Convert, Pure, "a vector with `a` in every lane.";
    ToBitmask "to_bitmask" Convert, Pure, "an `i64` with lane `i` of mask `a` in bit `i`.";
    FromBitmask "from_bitmask" Convert, Pure, "a mask with bit `i` of the `i64` `a` in lane `i`.";
    ExtractLane "extract_lane" Fixed(2), Traps, "lane `b` of vector `a`, checked.";
    InsertLane "insert_lane" Fixed(3), Traps, "vector `a` with `c` in lane `b`, checked.";
    Swizzle "swizzle" Fixed(2), Pure, "for each index in `b`, that lane of `a`, or zero past the end.";
    Shuffle "shuffle" Fixed(3), Pure, "as `swizzle`, from the lanes of `a` and then `b`, by `c`.";
    SDotPairs "sdot_pairs" Fixed(2), Pure, "the sums of neighbouring signed products, at twice the width.";
    ReduceSum "reduce_sum" Reduce(Int), Pure, "the wrapping sum of the lanes.";
    ReduceProduct "reduce_product" Reduce(Int), Pure, "the wrapping product of the lanes.";
    ReduceSMin "reduce_smin" Reduce(Int), Pure, "the least lane, signed.";
    ReduceSMax "reduce_smax" Reduce(Int), Pure, "the greatest lane, signed.";
    ReduceUMin "reduce_umin" Reduce(Int), Pure, "the least lane, unsigned.";
    ReduceUMax "reduce_umax" Reduce(Int), Pure, "the greatest lane, unsigned.";
    ReduceAnd "reduce_and" Reduce(Bits), Pure, "the `and` of the lanes.";
    ReduceOr "reduce_or" Reduce(Bits), Pure, "the `or` of the lanes.";
    ReduceXor "reduce_xor" Reduce(Bits), Pure, "the `xor` of the lanes.";
    ReduceFSum "reduce_fsum" Reduce(Float), Pure, "the sum of the lanes, in order from lane 0.";
    ReduceFProduct "reduce_fproduct" Reduce(Float), Pure, "the product of the lanes, in order from lane 0.";
    ReduceFMin "reduce_fmin" Reduce(Float), Pure, "the `fmin` of the lanes.";
    ReduceFMax "reduce_fmax" Reduce(Float), Pure, "the `fmax` of the lanes.";

    Array "array" Fixed(0), Writes, "a slice in the stack frame, zeroed each time this runs.";
    Data "data" Fixed(0), Pure, "the slice of some read-only module data.";
    Len "len" Fixed(1), Pure, "the length of slice `a`, as an `i64`.";
    Element "element" Fixed(2), Traps, "a reference to element `b` of slice `a`, checked.";
    Subslice "subslice" Fixed(3), Traps, "elements `b..c` of slice `a`, checked.";
    Field "field" Fixed(1), Pure, "a reference to a field of the struct behind `a`.";
    AsSlice "as_slice" Fixed(1), Pure, "the array behind reference `a`, as a slice.";
    AsShared "as_shared" Fixed(1), Pure, "the reference or slice `a`, as a shared one.";
    AsPtr "as_ptr" Fixed(1), Pure, "the address that the reference or slice `a` points at.";
    Read "read" Fixed(1), Reads, "the scalar, vector, `char` or enum without fields behind reference `a`.";
    Write "write" Fixed(2), Writes, "stores `b` behind mutable reference `a`; traps if it is no valid `char` or enum.";
    AsVector "as_vector" Fixed(1), Traps, "a reference to the first elements of slice `a` as a vector, checked.";
    Gather "gather" Fixed(3), Reads, "for each index in `b`, that element of slice `a`, or past the end that lane of `c`.";
    FromRef "from_ref" Fixed(1), Pure, "a slice whose one element is behind reference `a`.";
    EmptySlice "empty_slice" Fixed(0), Pure, "a mutable slice with no elements.";
    AsChunks "as_chunks" Fixed(1), Pure, "the whole chunks of slice `a`, as a slice of arrays.";
    AsFlattened "as_flattened" Fixed(1), Traps, "the elements of the arrays in slice `a`; traps if they have no size and their number overflows.";
    CopySlice "copy_slice" Fixed(2), Writes, "copies slice `b` to mutable slice `a`, which it may overlap; traps unless their lengths are equal.";

    ReadTag "read_tag" Fixed(1), Reads, "the tag of the enum behind reference `a`.";
    ReadPayload "read_payload" Fixed(1), Reads, "a field of a variant of the enum behind `a`, or zero if it holds another variant.";
    CopyPayload "copy_payload" Fixed(2), Writes, "copies a field of a variant of the enum behind `b` to mutable reference `a`, if it holds that variant.";
    WriteVariant "write_variant" List, Writes, "stores a variant behind mutable reference `a`, with the other operands as its fields; traps as `write` does.";

    AsAtomic "as_atomic" Fixed(1), Pure, "raw: the aligned pointer `a`, as a reference to an atomic.";
    AtomicLoad "atomic_load" Fixed(1), Writes, "the value of the atomic behind `a`.";
    AtomicStore "atomic_store" Fixed(2), Writes, "sets the atomic behind `a` to `b`.";
    AtomicSwap "atomic_swap" Fixed(2), Writes, "sets the atomic behind `a` to `b`, and gives its old value.";
    FetchAdd "fetch_add" Fixed(2), Writes, "adds `b` to the atomic behind `a`, wrapping, and gives its old value.";
    FetchSub "fetch_sub" Fixed(2), Writes, "subtracts `b` from the atomic behind `a`, wrapping, and gives its old value.";
    FetchAnd "fetch_and" Fixed(2), Writes, "sets the atomic behind `a` to `old & b`, and gives `old`.";
    FetchNand "fetch_nand" Fixed(2), Writes, "sets the atomic behind `a` to `!(old & b)`, and gives `old`.";
    FetchOr "fetch_or" Fixed(2), Writes, "sets the atomic behind `a` to `old | b`, and gives `old`.";
    FetchXor "fetch_xor" Fixed(2), Writes, "sets the atomic behind `a` to `old ^ b`, and gives `old`.";
    FetchSMin "fetch_smin" Fixed(2), Writes, "sets the atomic behind `a` to the signed minimum of `old` and `b`, and gives `old`.";
    FetchSMax "fetch_smax" Fixed(2), Writes, "sets the atomic behind `a` to the signed maximum of `old` and `b`, and gives `old`.";
    FetchUMin "fetch_umin" Fixed(2), Writes, "sets the atomic behind `a` to the unsigned minimum of `old` and `b`, and gives `old`.";
    FetchUMax "fetch_umax" Fixed(2), Writes, "sets the atomic behind `a` to the unsigned maximum of `old` and `b`, and gives `old`.";
    CompareExchange "compare_exchange" Fixed(3), Writes, "sets the atomic behind `a` to `c` if it is `b`, and gives its old value.";
    Fence "fence" Fixed(0), Writes, "orders the accesses around it, as Rust's `fence` does.";

    DataAddress "data_address" Fixed(0), Pure, "the address of some module data.";
    FuncAddress "func_address" Fixed(0), Pure, "the address of a function, for an indirect call or tail call.";
    ByteOffset "byte_offset" Fixed(2), Pure, "pointer `a` moved by the `i64` `b` bytes, wrapping.";
    Load "load" Fixed(1), Reads, "raw: the scalar or vector at pointer `a` plus an offset.";
    Store "store" Fixed(2), Writes, "raw: stores `b` at pointer `a` plus an offset.";
    Copy "copy" Fixed(3), Writes, "raw: copies `c` bytes to `a` from `b`; they may overlap.";
    Fill "fill" Fixed(3), Writes, "raw: sets `c` bytes at `a` to the `i8` `b`.";

    Call "call" List, Writes, "calls a function of the module.";
    CallIndirect "call_indirect" List, Writes, "raw: calls `a`, which came from `func_address`.";
    CallC "call_c" List, Writes, "raw: calls the C function at `a`.";
    TrapIf "trap_if" Fixed(1), Traps, "traps if `a` holds.";
    Charge "charge" Fixed(1), Writes, "takes the `i64` `a` from the fuel; traps if there is less.";
    GetRoot "get_root" Fixed(0), Reads, "reads a root, which a collector may have changed in any call.";
    SetRoot "set_root" Fixed(1), Writes, "sets a root to `a`.";
    CheckInterrupt "check_interrupt" Fixed(0), Traps, "traps if another thread has asked to end the call.";
    Get "get" Fixed(0), Reads, "reads a variable. The seal leaves none.";
    Set "set" Fixed(1), Writes, "sets a variable to `a`. The seal leaves none.";

    Jump "jump" Fixed(0), Terminates, "takes its one edge.";
    Branch "branch" Fixed(1), Terminates, "takes its first edge if `a` holds, or else its second.";
    Switch "switch" Fixed(1), Terminates, "takes the edge of the case `a`, or else its first edge.";
    Return "return" List, Terminates, "returns its operands.";
    Trap "trap" Fixed(0), Terminates, "traps.";
    TailCall "tail_call" List, Terminates, "frees the frame, and calls a function of the module in its place.";
    TailCallIndirect "tail_call_indirect" List, Terminates, "raw: a `tail_call` of `a`, which came from `func_address`.";
    TryCall "try_call" List, Terminates, "calls a function of the module. The block of its first edge takes the results, and that of its second the code and the payload of a trap.";
    TryCallIndirect "try_call_indirect" List, Terminates, "raw: a `try_call` of `a`, which came from `func_address`.";
    TrapWith "trap_with" Fixed(1), Terminates, "traps with the `i64` `a` as the payload.";
    Rethrow "rethrow" Fixed(2), Terminates, "raises again the trap whose code is the `i32` `a`, and whose payload is `b`.";
}

impl Op {
    /// Whether the operation trusts a raw pointer, so that running it needs `unsafe`.
    #[inline]
    pub fn is_raw(self) -> bool {
        matches!(
            self,
            Op::Load
                | Op::Store
                | Op::Copy
                | Op::Fill
                | Op::CallIndirect
                | Op::TailCallIndirect
                | Op::TryCallIndirect
                | Op::CallC
                | Op::AsAtomic
        )
    }

    /// Whether an instruction of this operation is itself a value. A call is not.
    pub(crate) fn gives_value(self) -> bool {
        match self.effect() {
            Effect::Pure | Effect::Reads => true,
            Effect::Traps => !matches!(self, Op::TrapIf | Op::CheckInterrupt),
            Effect::Writes if self.is_atomic() => !matches!(self, Op::AtomicStore | Op::Fence),
            Effect::Writes => self == Op::Array,
            Effect::Terminates => false,
        }
    }

    /// Whether the operation is an atomic access or a fence, which has an ordering.
    #[inline]
    pub fn is_atomic(self) -> bool {
        (Op::AtomicLoad as u8..=Op::Fence as u8).contains(&(self as u8))
    }

    /// Whether the operation is a call, whose results are the [`Op::Result`]s that follow it.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::CallIndirect | Op::CallC)
    }

    /// Whether the operation is a tail call, which ends its block. Its callee's results are those of
    /// the function, so [`is_call`](Self::is_call) is false for it.
    #[inline]
    pub fn is_tail_call(self) -> bool {
        matches!(self, Op::TailCall | Op::TailCallIndirect)
    }

    /// Whether the operation is a call with a handler, which ends its block. Its results are the
    /// parameters of a block, so [`is_call`](Self::is_call) is false for it.
    #[inline]
    pub fn is_try_call(self) -> bool {
        matches!(self, Op::TryCall | Op::TryCallIndirect)
    }

    /// The ordinary call that has the operands and the immediate of this tail call or `try_call`.
    /// Any other operation stays as it is.
    #[inline]
    pub(crate) fn as_plain_call(self) -> Op {
        match self {
            Op::TailCall | Op::TryCall => Op::Call,
            Op::TailCallIndirect | Op::TryCallIndirect => Op::CallIndirect,
            op => op,
        }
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
            Form::Unary(_) | Form::Reduce(_) | Form::Convert => Some(1),
            Form::Ternary(_) => Some(3),
            Form::Binary(_) | Form::Shift | Form::Test(_) => Some(2),
            Form::Fixed(count) => Some(count as usize),
            Form::List => None,
        }
    }
}
