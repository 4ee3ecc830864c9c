//! The methods that the language has. They are found by name, so they work on generic values too.

use crate::ast::{Effect, Expected, Gives, Group, OwnMethod};
use proc_macro2::Ident;

pub const INTEGERS: [&str; 12] =
    ["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];
const FLOATS: [&str; 2] = ["f32", "f64"];

/// How a method's receiver is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// It is a value, behind any references. Only one type of the expansion's has the method.
    Value,
    /// The same, and so is its argument.
    Values,
    Atomic,
    /// Its type decides, and numbers, iterators or neither have the method.
    Chosen(Group),
}

use Group::{Iterating, Lanewise, Numeric, Other};
use Route::{Atomic, Chosen, Value, Values};

/// A route, an effect, the arguments, and the names.
///
/// An argument is `v` for a value, `m` for a message, `c` for a value or a closure that is written out, or
/// for a closure or a path that stands for one, the number of its parameters.
/// A name that differs in the expansion is written `rust=own`.
type Row = (Route, Effect, &'static str, &'static str);

const PURE: Effect = Effect::None;
const WRITES: Effect = Effect::Writes;

#[rustfmt::skip]
const METHODS: &[Row] = &[
    // Numbers.
    (Value, PURE, "",
        "swap_bytes wrapping_neg wrapping_abs=abs is_power_of_two unsigned_abs next_power_of_two reverse_bits \
         isqrt ilog2 ilog10 to_le to_be=swap_bytes cast_signed cast_unsigned overflowing_neg checked_neg \
         checked_abs checked_ilog2 checked_next_power_of_two trunc round_ties_even to_degrees to_radians sin \
         cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp_m1 ln ln_1p log2 log10 cbrt into"),
    (Value, PURE, "v",
        "wrapping_shl=shl wrapping_shr=shr wrapping_add=add wrapping_sub=sub wrapping_mul=mul wrapping_div \
         wrapping_rem wrapping_pow=pow wrapping_add_signed overflowing_add overflowing_sub overflowing_mul \
         saturating_mul saturating_add_signed checked_add checked_sub checked_mul checked_div checked_rem \
         checked_shl checked_shr checked_pow checked_add_signed widening_mul rem_euclid div_euclid div_ceil \
         next_multiple_of is_multiple_of ilog copysign powf powi atan2 hypot then_some"),
    (Value, PURE, "vv", "carrying_add borrowing_sub carrying_mul mul_add"),
    (Value, PURE, "vvv", "carrying_mul_add"),
    (Values, PURE, "v", "cmp partial_cmp total_cmp"),
    (Chosen(Lanewise), PURE, "",
        "count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones is_negative is_positive \
         signum to_bits is_nan is_finite is_infinite fract recip round is_sign_negative is_sign_positive \
         to_le_bytes to_ne_bytes=to_le_bytes"),
    (Chosen(Lanewise), PURE, "v", "abs_diff saturating_add saturating_sub"),
    (Chosen(Numeric), PURE, "",
        "abs sqrt floor ceil to_be_bytes try_into clone is_ascii is_ascii_digit is_ascii_lowercase \
         is_ascii_uppercase is_ascii_alphabetic is_ascii_alphanumeric is_ascii_hexdigit is_ascii_whitespace \
         is_ascii_graphic is_ascii_control is_ascii_punctuation to_ascii_lowercase to_ascii_uppercase"),
    (Chosen(Numeric), PURE, "v", "min max pow log"),
    (Chosen(Numeric), PURE, "vv", "clamp"),
    (Chosen(Numeric), WRITES, "", "reverse"),
    (Chosen(Numeric), WRITES, "v", "rotate_left rotate_right"),
    (Chosen(Numeric), WRITES, "c", "then"),

    // Raw pointers.
    (Value, PURE, "", "is_null"),
    (Value, PURE, "v", "wrapping_offset=offset"),
    (Value, WRITES, "", "read_unaligned=read"),
    (Value, WRITES, "v", "write_unaligned=write"),
    (Chosen(Numeric), WRITES, "", "read"),
    (Chosen(Numeric), WRITES, "v", "add=add_elements sub=sub_elements offset=offset_elements write"),

    // Vectors and masks.
    (Value, PURE, "",
        "reduce_sum reduce_product reduce_min reduce_max reduce_and reduce_or reduce_xor any all first_set \
         to_bitmask to_simd to_int=to_simd to_array cast=cast_lanes extract rotate_elements_left \
         rotate_elements_right"),
    (Chosen(Lanewise), PURE, "", "saturating_neg saturating_abs"),
    (Value, PURE, "v",
        "simd_eq simd_ne simd_lt simd_le simd_gt simd_ge simd_min simd_max swizzle_dyn interleave deinterleave \
         test resize shift_elements_left shift_elements_right"),
    (Value, WRITES, "v", "copy_to_slice"),
    (Value, PURE, "vv", "simd_clamp select"),

    // Atomics.
    (Atomic, WRITES, "v", "load=atomic_load fetch_not"),
    (Atomic, WRITES, "vv",
        "store=atomic_store fetch_add fetch_sub fetch_and fetch_nand fetch_or fetch_xor fetch_min fetch_max"),
    (Atomic, WRITES, "vvvv", "compare_exchange compare_exchange_weak=compare_exchange"),

    // Iterators, and what else has these names.
    (Value, PURE, "", "into_iter sum product"),
    (Chosen(Iterating), PURE, "", "len enumerate rev copied cloned=copied flatten cycle fuse peekable"),
    (Chosen(Iterating), WRITES, "", "by_ref next next_back peek count last min max"),
    (Chosen(Iterating), WRITES, "v", "zip chain skip take step_by nth nth_back eq ne next_if_eq"),
    (Chosen(Iterating), WRITES, "1",
        "map inspect filter filter_map flat_map map_while take_while skip_while for_each try_for_each any all \
         find rfind find_map position rposition min_by_key max_by_key next_if"),
    (Chosen(Iterating), WRITES, "2", "reduce min_by max_by"),
    (Chosen(Iterating), WRITES, "v2", "fold rfold try_fold try_rfold scan"),

    // Slices, arrays and strings.
    (Chosen(Other), PURE, "",
        "is_empty first first_mut last_mut iter iter_mut as_ptr as_mut_ptr as_slice as_mut_slice remainder \
         into_remainder=remainder split_first split_first_mut split_last split_last_mut first_chunk \
         first_chunk_mut last_chunk last_chunk_mut split_first_chunk split_first_chunk_mut split_last_chunk \
         split_last_chunk_mut as_chunks as_chunks_mut as_flattened as_flattened_mut trim_ascii trim_ascii_start \
         trim_ascii_end as_bytes bytes chars char_indices split_ascii_whitespace split_whitespace lines trim \
         trim_start trim_end parse"),
    (Chosen(Other), PURE, "v",
        "get get_mut contains starts_with ends_with strip_prefix strip_suffix split_at split_at_mut \
         split_at_checked split_at_mut_checked windows chunks chunks_mut chunks_exact chunks_exact_mut rchunks \
         binary_search is_char_boundary split_once rsplit_once trim_matches trim_start_matches trim_end_matches"),
    (Chosen(Other), WRITES, "v", "fill copy_from_slice clone_from_slice=copy_from_slice"),
    (Chosen(Other), WRITES, "vv", "swap copy_within"),
    (Chosen(Other), WRITES, "0", "fill_with"),
    (Chosen(Other), WRITES, "1", "split split_inclusive binary_search_by partition_point"),
    (Chosen(Other), WRITES, "2", "chunk_by"),
    (Chosen(Other), WRITES, "v1", "splitn binary_search_by_key"),
    // A string is searched for a value or by a closure. These are the forms that no other type has.
    (Chosen(Other), PURE, "v", "find=find_pattern rfind=rfind_pattern split=split_pattern"),
    (Chosen(Other), PURE, "vv", "splitn=splitn_pattern"),
    (Chosen(Other), WRITES, "1",
        "contains=contains_where starts_with=starts_with_where ends_with=ends_with_where \
         strip_prefix=strip_prefix_where strip_suffix=strip_suffix_where split_once=split_once_where \
         rsplit_once=rsplit_once_where trim_matches=trim_where trim_start_matches=trim_start_where \
         trim_end_matches=trim_end_where"),

    // `Option`, `Result`, `Ordering`, ranges and `char`.
    (Chosen(Other), PURE, "",
        "is_some is_none is_ok is_err ok err unwrap unwrap_err unwrap_or_default as_ref as_mut is_eq is_ne is_lt \
         is_le is_gt is_ge start end len_utf8"),
    (Chosen(Other), PURE, "v", "unwrap_or ok_or and or xor to_digit is_digit"),
    (Chosen(Other), PURE, "m", "expect"),
    (Chosen(Other), WRITES, "", "take"),
    (Chosen(Other), WRITES, "v", "replace insert get_or_insert"),
    (Chosen(Other), WRITES, "0", "ok_or_else then_with get_or_insert_with"),
    (Chosen(Other), WRITES, "1", "and_then map_err is_some_and is_none_or is_ok_and is_err_and"),
    (Chosen(Other), WRITES, "v1", "map_or"),
    // An `Option` gives these closures nothing, and a `Result` its error.
    (Chosen(Other), WRITES, "0", "unwrap_or_else or_else"),
    (Chosen(Other), WRITES, "01", "map_or_else"),
];

/// The names that users' own types often have too, by the number of their arguments.
const COMMON: [&str; 3] = [
    "abs sqrt floor ceil round recip signum reverse len is_empty first last next peek count min max start end \
     take read clone bytes is_positive is_negative is_finite to_bits",
    "min max add sub pow log offset write rotate_left rotate_right get contains fill insert replace skip take \
     and or xor starts_with",
    "clamp",
];

/// Those that take `&mut self` on a slice, an array or an `Option`, besides all that have `_mut` in their name.
const MUTATING: &str = "fill fill_with swap reverse rotate_left rotate_right copy_from_slice clone_from_slice \
    copy_within take replace insert get_or_insert get_or_insert_with";
/// Those whose receiver is most likely a slice.
const OF_SLICES: &str = "len is_empty swap fill as_ptr as_mut_ptr iter iter_mut";
const OF_RAW_POINTERS: &str = "read write add sub offset";
/// Those that give an iterator, and those that do if their receiver is one.
const ITERATORS: [(Gives, &str); 2] = [
    (
        Gives::Iterator,
        "iter iter_mut chars char_indices lines windows chunks chunks_mut chunks_exact chunks_exact_mut rchunks \
         chunk_by split splitn split_inclusive split_whitespace split_ascii_whitespace enumerate rev step_by chain \
         skip_while take_while map_while filter_map flat_map scan cycle fuse peekable",
    ),
    (Gives::Alike, "map filter inspect zip skip take copied cloned flatten"),
];

/// The methods that take type or constant arguments, and how many more the expansion's have.
const GENERIC: [(usize, &str); 2] = [
    (
        1,
        "cast extract resize rotate_elements_left rotate_elements_right shift_elements_left shift_elements_right",
    ),
    (
        2,
        "first_chunk first_chunk_mut last_chunk last_chunk_mut split_first_chunk split_first_chunk_mut \
         split_last_chunk split_last_chunk_mut as_chunks as_chunks_mut",
    ),
];

/// The methods of integers and floats that a path names too, as in `u32::min(x, y)`. Any other path is
/// a call of Rust, since a trait of the user's may give a type a name that only other types have.
const BY_PATH: [(&[&str], &str); 5] = [
    (
        &INTEGERS,
        "abs min max clamp swap_bytes rotate_left rotate_right count_ones count_zeros leading_zeros leading_ones \
         trailing_zeros trailing_ones is_negative is_positive signum is_power_of_two unsigned_abs abs_diff pow \
         rem_euclid div_euclid wrapping_neg wrapping_abs wrapping_shl wrapping_shr wrapping_add wrapping_sub \
         wrapping_mul wrapping_div wrapping_rem wrapping_pow saturating_add saturating_sub saturating_mul \
         overflowing_add overflowing_sub overflowing_mul checked_add checked_sub checked_mul checked_div \
         checked_rem reverse_bits to_le_bytes to_be_bytes to_ne_bytes cmp",
    ),
    (
        &["u8", "u16", "u32", "u64", "u128", "usize"],
        "carrying_add borrowing_sub carrying_mul carrying_mul_add",
    ),
    (
        &FLOATS,
        "abs min max clamp sqrt floor ceil trunc round_ties_even to_bits is_nan is_finite is_infinite fract \
         recip round copysign mul_add to_le_bytes to_be_bytes to_ne_bytes total_cmp",
    ),
    (
        &["u8", "char"],
        "is_ascii is_ascii_digit is_ascii_lowercase is_ascii_uppercase is_ascii_alphabetic is_ascii_alphanumeric \
         is_ascii_hexdigit is_ascii_whitespace is_ascii_graphic is_ascii_control is_ascii_punctuation \
         to_ascii_lowercase to_ascii_uppercase",
    ),
    (&["char"], "to_digit is_digit len_utf8"),
];

/// One method.
#[derive(Clone, Copy)]
pub struct Entry {
    pub route: Route,
    pub effect: Effect,
    pub arguments: &'static str,
    /// In the expansion.
    pub name: &'static str,
}

impl Entry {
    /// Whether its last argument is a closure.
    pub fn takes_closure(self) -> bool {
        self.arguments.ends_with(|letter: char| letter.is_ascii_digit())
    }

    /// What the later stages need to know of it. The source calls it `name`.
    pub fn own(self, name: &Ident, group: Group) -> OwnMethod {
        let expected = [(Expected::Slice, OF_SLICES), (Expected::RawPointer, OF_RAW_POINTERS)];
        let found = |(_, names): &(_, &str)| lists(names, name);
        OwnMethod {
            name: self.name,
            group,
            effect: self.effect,
            is_common: is_common(name, self.arguments.len()) && !self.takes_closure(),
            mutates: lists(MUTATING, name) || self.name.contains("_mut"),
            receiver: expected.into_iter().find(found).map_or(Expected::Number, |it| it.0),
            gives: ITERATORS.iter().find(|it| lists(it.1, name)).map_or(Gives::Other, |it| it.0),
        }
    }
}

fn lists(names: &str, name: &Ident) -> bool {
    names.split(' ').any(|listed| name == listed)
}

/// The methods called `name`, which differ in the number of their arguments.
pub fn entries(name: &Ident) -> impl Iterator<Item = Entry> {
    let name = name.to_string();
    METHODS.iter().filter_map(move |&(route, effect, arguments, names)| {
        let mut names =
            names.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, entry)));
        names.find(|&(rust, _)| rust == name).map(|(_, name)| Entry {
            route,
            effect,
            arguments,
            name,
        })
    })
}

/// Those names with their numbers of arguments, each with its name in the expansion.
pub fn common_methods() -> impl Iterator<Item = (usize, Ident, Ident)> {
    let ident = |name| Ident::new(name, proc_macro2::Span::call_site());
    let names = COMMON
        .iter()
        .enumerate()
        .flat_map(move |(arity, names)| names.split(' ').map(move |name| (arity, ident(name))));
    names.filter_map(move |(arity, name)| {
        let own = entries(&name).find(|entry| entry.arguments.len() == arity)?.name;
        Some((arity, name, ident(own)))
    })
}

pub fn is_common(name: &Ident, arity: usize) -> bool {
    COMMON.get(arity).is_some_and(|names| lists(names, name))
}

pub fn hidden_generics(name: &Ident) -> Option<usize> {
    GENERIC.iter().find(|(_, names)| lists(names, name)).map(|&(count, _)| count)
}

pub fn is_number(ty: &Ident) -> bool {
    INTEGERS.iter().chain(&FLOATS).any(|primitive| ty == primitive)
}

pub fn is_method_of(ty: &Ident, name: &Ident) -> bool {
    BY_PATH.iter().any(|(types, names)| types.iter().any(|own| ty == own) && lists(names, name))
}

/// Whether a value of generated code could have this method, and no handle does.
pub fn is_of_numbers_or_len(name: &Ident) -> bool {
    name == "len" || BY_PATH.iter().any(|(_, names)| lists(names, name))
}

/// What to write in place of a method that the language lacks, and that Rust cannot run for it.
pub fn instead_of(name: &Ident) -> Option<&'static str> {
    const LACKING: [(&str, &str); 7] = [
        (
            "collect to_vec to_owned to_string into_vec concat unzip",
            "generated code does not allocate: fill an array or a `&mut` slice in a loop",
        ),
        (
            "sort_by sort_by_key sort_unstable_by sort_unstable_by_key sort_by_cached_key select_nth_unstable_by \
          select_nth_unstable_by_key is_sorted_by is_sorted_by_key",
            "call a Rust function that takes the slice, and does this",
        ),
        ("fetch_update try_update", "write a loop with `compare_exchange`"),
        ("cast_mut cast_const", "convert with `as`"),
        ("size_hint", "use `len` or `count`"),
        (
            "rsplit rsplitn split_mut splitn_mut split_inclusive_mut split_terminator",
            "use `position` or `rposition`, and `split_at`",
        ),
        (
            "get_unchecked get_unchecked_mut unwrap_unchecked",
            "index it or unwrap it; a check that always passes is mostly removed",
        ),
    ];
    LACKING.iter().find(|(names, _)| lists(names, name)).map(|&(_, instead)| instead)
}
