//! The methods of `core` on numbers, `char` and slices, and arithmetic on references.
//!
//! Rust leaves open the bits of a NaN, and which zero is the lesser. So what would show those gets
//! floats that were integers.

use super::Generator;
use super::expressions::Wanted;
use super::scope::Access;
use super::templates::{self, Bindings};

pub const NUMBERS: &str = "
    Option<I> = `I`.`?checked_add checked_sub checked_mul checked_div checked_rem`(`=I`)
    Option<I> = `#I`::`?checked_add checked_sub checked_mul checked_div checked_rem`(`=I`, `=I`)
    Option<I> = `I`.`?checked_shl checked_shr checked_pow`(`u32` % 140)
    Option<I> = `I`.checked_neg()
    Option<S> = `S`.checked_abs()
    Option<W> = `W`.checked_next_power_of_two()
    Option<u32> = `I`.checked_ilog2()
    Option<u64> = `u64`.checked_add_signed(`=i64`)
    Option<I> = `#I`::try_from(`J`).ok()
    I = `I`.`?reverse_bits to_le to_be`()
    I = `I`.pow(`u32` % 9)
    I = `I`.clamp(`I` & 3, `I` & 63 | 3)
    I = `#I`::from_`?le be ne`_bytes(`I`.to_`?le be ne`_bytes())
    S = `S`.abs()
    W = `W`.`?isqrt next_power_of_two`()
    W = `W`.`?div_ceil next_multiple_of`(`W` % 16 + 1)
    u8 = `I`.to_`?le be`_bytes()[0]
    u16 = `u16`.`?wrapping_add_signed saturating_add_signed`(`=i16`)
    u32 = (`W` | 1).`?ilog2() ilog10() ilog(3)`
    u64 = `i64`.`?unsigned_abs cast_unsigned`()
    i32 = `u32`.cast_signed()
    bool = `W`.is_multiple_of(`=W`)
    bool = `I`.`?overflowing_add overflowing_sub overflowing_mul`(`=I`).1
    bool = (`I`..`I`).contains(&`I`)
    F = `F`.`?sin cos tan atan tanh exp exp2 exp_m1 ln ln_1p log2 log10 cbrt`()
    F = `F`.`?signum to_degrees to_radians`()
    F = `F`.`?powf atan2 hypot rem_euclid div_euclid`(`=F`)
    F = `F`.mul_add(`=F`, `=F`)
    F = `F`.clamp(-1.5, 8.0)
    F = `F`.`?copysign min max`((`i16` | 1) as `#F`)
    F = (`i8` as `#F`).powi(`i32` & 3)
    Ordering = ({ `I` }).cmp(&`I`)
    Ordering = (`i16` as `#F`).total_cmp(&(`i16` as `#F`))
    Ordering = ({ `N` }).partial_cmp(&`N`).unwrap_or(`=Ordering`)
    Ordering = `Ordering`.then(`=Ordering`).reverse()
    Ordering = `Ordering`.then_with(`||Ordering`)
    bool = `Ordering`.`?is_eq is_ne is_lt is_le is_gt is_ge`()
    I = std::cmp::`?min max`(`I`, `=I`)
    N = { let (p, q) = (&{ `N` }, `N`); p `?+ - *` q }
    N = { let (p, q) = (`N`, &{ `N` }); p `?+ - *` q }
    I = { let (p, q) = (&{ `I` }, &{ `I` }); p `?& | ^ + << >>` q }
    I = { let (mut p, q) = (`I`, &{ `I` }); p `?+= ^= *=` q; p }
    S = { let p = &{ `S` }; `?-p !p p.abs() p.signum() p.wrapping_mul(3)` }
    bool = { let (p, q) = (&{ `N` }, &{ `N` }); p `?== < >=` q }
";

pub const CHARACTERS: &str = "
    I = `char` as `#I`
    u32 = u32::from(`char`)
    usize = `char`.len_utf8()
    char = char::from(`u8`)
    char = `char`.`?to_ascii_lowercase to_ascii_uppercase`()
    u8 = `u8`.`?to_ascii_lowercase to_ascii_uppercase`()
    bool = `char`.is_ascii`?() _digit() _alphabetic() _hexdigit() _whitespace() _uppercase()`
    bool = `u8`.is_ascii_`?alphanumeric graphic control punctuation whitespace lowercase`()
    bool = `char`.is_digit(`?2 10 16 36`)
    Option<u32> = `char`.to_digit(`?2 10 16 36`)
    Option<char> = char::from_u32(`=u32`)
    Option<char> = char::from_digit(`u32` % 40, `?10 16 36`)
";

pub const SLICES: &str = "
    usize = `&[E]`.len()
    usize = TABLE.partition_point(|&p| p < 300)
    usize = match TABLE.binary_search(&`u16`) { Ok(p) => p, Err(p) => p + 100 }
    bool = `&[E]`.is_empty()
    bool = `&[E]`.contains(&`E`)
    bool = `&[E]`.`?starts_with ends_with`(`&[E]`)
    bool = `&[E]`.`?starts_with ends_with`(&[`E`])
    bool = `&[E]` `?== != < >=` `&[E]`
    Ordering = `&[E]`.cmp(`&[E]`)
    Option<E> = `&[E]`.`?first last`().copied()
    Option<E> = `&[E]`.get(`%9`).copied()
    Option<E> = `&[E]`.`?split_first split_last`().map(|(p, q)| p ^ q.len() as `#E`)
    Option<T> = `[T; 3]`.`?first() last() get(1) get(3)`.copied()
    N = `&[E]`.get(`%9`).map_or(`N`, |&p| p as `#N`)
    N = `&[E]`[`%2`] as `#N`
    N = match `&[E]` { [] => `N`, [p] => *p as `#N`, [p, .., q] => (p ^ q) as `#N` }
    N = match `&[E]` { [0..=5, p @ ..] | [p @ .., 1] => p.len() as `#N`, _ => `N` }
    I = { let (mut p, mut q) = (`&[E]`, `I`); while let [r, _, s @ ..] = p { q ^= *r as `#I`; p = s; } q }
    I = `&[u8]`.`?first_chunk last_chunk`::<2>().map_or(`I`, |p| u16::from_le_bytes(*p) as `#I`)
    I = u32::from_be_bytes(BYTES[`%4`..][..4].try_into().unwrap()) as `#I`
    &[E] = `&[E]`.get(`%4`..`%9`).unwrap_or(`&[E]`)
    &[E] = &`&[E]`[`?..1 1.. ..=0 ..`]
    &[E] = { let p = `&[E]`; p.split_at(p.len() / 2).`?0 1` }
    &[E] = `&[E]`.split_at_checked(`%6`).map_or(`&[E]`, |p| p.`?0 1`)
    &[E] = `&[E]`.`?strip_prefix strip_suffix`(&[`E`]).unwrap_or(`&[E]`)
    &[E] = `&[E]`.chunks_exact(`%3` + 1).remainder()
    &[u8] = `&[u8]`.`?trim_ascii trim_ascii_start trim_ascii_end`()
";

/// Statements on the closure's array.
const WRITES: &str = "
    () = array.`?reverse() rotate_left(1) rotate_right(3)`;
    () = array.swap(`%4`, `%4`);
    () = array[`%5`..].fill(`=u16`);
    () = array.fill_with(`||u16`);
    () = array.copy_within(`%2`..2, `%3`);
    () = array[1..].copy_from_slice(&`[u16; 3]`);
    () = { let p = `&[u16]`; let q = p.len().min(4); array[..q].copy_from_slice(&p[..q]); }
    () = { let (p, q) = array.split_at_mut(`%3` + 1); p[0] ^= q[0]; q[0] += `=u16`; }
    () = if let Some(p) = array.`?first_mut() last_mut() get_mut(2) get_mut(4)` { *p ^= `=u16`; }
    () = if let [p, .., q] = &mut array[`%4`..] { std::mem::swap(p, q); }
    () = for (p, q) in array.iter_mut()`?.rev() .skip(1) .step_by(2)`.zip(`&[u16]`) { *p += q; }
    () = for p in array.`?chunks_mut chunks_exact_mut`(`%3` + 1) { p[0] -= `=u16`; }
    () = array.iter_mut().filter(|p| **p & 1 == 0).for_each(|p| *p /= 2);
    () = { let p = *array; *array = [p[3], `=u16`, p[0], p[1]]; }
";

pub fn number(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    templates::expression(g, NUMBERS, ty)
}

pub fn character(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    templates::expression(g, CHARACTERS, ty)
}

pub fn slice(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    templates::expression(g, SLICES, ty)
}

pub fn write(g: &mut Generator, (): ()) -> Option<String> {
    (g.scope.array == Access::Write).then(|| {
        let (_, text) = g.pick(&Vec::from_iter(templates::rules(WRITES)));
        let mut bindings = Bindings::default();
        bindings.names.push(("array", g.parameter("array")));
        g.scoped(|g| {
            // The statement borrows the array.
            g.scope.array = Access::None;
            templates::filled(g, bindings, text)
        })
    })
}
