# Rewrites each line of 0.1.0's `tests/api.txt` whose bounds have changed into the line of today.
# Every old bound implies its new one, which `programs.rs` shows for generic code.

# Arithmetic also takes vectors. A scalar is its own lane.
/^Block: pub fn (shl|shr|rotate_left|rotate_right)</ s/U: Int,/U: ShiftCount<T>,/
/^Block: pub fn (abs|add|and|ceil|copysign|div|floor|max|maximum|min|minimum|mul|mul_high|neg|not|or|rem|rotate_left|rotate_right|round_ties_even|shl|shr|sqrt|sub|swap_bytes|trunc|xor)</ s/where T: /where T: Lanewise, <T as Lanewise>::Lane: /
/^Block: pub fn (cast_dyn|convert)</ s/T: Comparable/T: Lanewise/

# Memory and constants also hold vectors.
/^Block: pub fn (bitcast|store_at)</ s/T: Comparable/T: Storable/
/^(Block: pub fn (bitcast|load|load_at|store)<|types::Scalar(Mut|Ref): impl)/ s/: Scalar,/: Plain + Element,/
/^types::Operand: impl/ s/T: Scalar,/T: Plain,/

# A parameter may also be a tuple. For a `Static` type, `Argument` is `Host`.
/^(Compiled|types::HostFn):/ s/as Static>::Host/as Parameter>::Argument/g
/^types::Params: impl<A/ s/: Static,/: Parameter,/g
/^types::HostFn: impl<Function, Output, A> / s/where A: Static, (.*) Output: HostResult/where \1 A: Parameter + Static, Output: HostResult/
/^types::HostFn: impl<Function, Output, A, / {
    s/: Static,/: Parameter,/g
    s/where (.*Parameter,) (Function: .*'static,)/where \2 \1/
}

# A member of a tuple may also be a tuple. Every `Type` is `Flat`.
/^types::(Args|Shape): impl.*\(A,/ s/: Type,/: Flat,/g

# A function may also return an aggregate. One implementation of `Results` now covers every type.
/^Module: pub fn (declare|typed)</ s/R: Results/R: Returns/
s/^types::Results: impl.*/types::Results: impl<T> Results for T where T: Params + Copy + NotResult,/

# Only `idom` implements these traits, so a new supertrait asks nothing of a user. `Builtin` was private.
s/pub trait Borrowed: Type$/& + Borrows/
s/pub trait Results: Params \+ Copy \+ Builtin$/pub trait Results: Params + Returns + Copy + NotResult/
s/(pub trait Scalar: .*) Copy$/\1 NotResult + Copy/
s/pub trait Type: Sealed$/& + Flat/
