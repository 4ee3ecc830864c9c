//! The everyday methods of numbers, slices, characters and strings.

use crate::Outcome;

agree! {
    bytes: |x: u32, xs: &[u8]| -> ([u8; 4], [u8; 4], u16, i64) {
        let wide = xs.first_chunk().map_or(0, |bytes| i64::from_le_bytes(*bytes));
        (x.to_le_bytes(), x.to_be_bytes(), u16::from_be_bytes(xs[..2].try_into().unwrap()), wide)
    }

    integers: |x: u32, y: u32| -> (u32, u32, u32, u32, u32, u32, bool) {
        (x.div_ceil(y), x.ilog2(), x.ilog10(), x.reverse_bits(), (x >> 1).next_power_of_two(), x.isqrt(), x.is_multiple_of(y))
    }

    floats: |x: f64, y: f32| -> (f64, f64, f32, f32, f64, Option<std::cmp::Ordering>) {
        (x.sin(), x.exp(), y.powf(1.5), y.signum(), x.to_degrees(), x.partial_cmp(&f64::from(y)))
    }

    through_references: |x: &i64, y: &i64| -> (i64, i64, bool, i64) { (x + y, -x * 2, x < y, x.abs().pow(2)) }

    parts: |xs: &[u8], n: usize| -> (usize, Option<u8>, bool, bool, bool, bool) {
        let (left, right) = xs.split_at(n % 8);
        (right.len(), left.last().copied(), left == right, right.starts_with(left), xs.contains(&3), left < right)
    }

    copies: |xs: &mut [u16], ys: &[u16], n: usize| -> () {
        let n = n % 4;
        xs[..n].copy_from_slice(&ys[..n]);
        xs.copy_within(..n, 1);
        xs.rotate_left(n);
        xs[n..].reverse();
    }

    sorted: |xs: &mut [i32], x: i32| -> (bool, usize) {
        xs.sort_unstable();
        (xs.binary_search(&x).is_ok(), xs.partition_point(|&y| y < x))
    }

    splits: |xs: &[u8]| -> (usize, usize) {
        (xs.split(|&x| x < 2).map(|part| part.len()).fold(0, |total, len| total * 13 + len), xs.chunk_by(|x, y| x <= y).count())
    }

    characters: |code: u32, byte: u8| -> (Option<char>, Option<u32>, char, usize, bool) {
        let (found, c) = (char::from_u32(code), byte as char);
        (found, c.to_digit(16), c.to_ascii_uppercase(), found.map_or(0, char::len_utf8), matches!(c, 'a'..='z' | '\u{ff}') || c.is_alphabetic())
    }
}

#[test]
fn strings() -> Outcome {
    let f = idom::jit!(|text: &str| -> (usize, Option<char>, Option<i32>, usize) {
        let number = text.split_once('=').and_then(|(_, value)| value.trim().parse().ok());
        (text.chars().count(), text.chars().next_back(), number, text.trim_start().len())
    })?;
    assert_eq!(f.call("\u{2003}größe = -12\u{a0}")?, (13, Some('\u{a0}'), Some(-12), 15));
    assert_eq!(f.call("")?, (0, None, None, 0));
    let shape = |text: &str| {
        text.lines()
            .map(|line| line.len() * 10 + line.split_whitespace().count())
            .fold(0, |all, n| all * 100 + n)
    };
    let generated = idom::jit!(|text: &str| text
        .lines()
        .map(|line| line.len() * 10 + line.split_whitespace().count())
        .fold(0, |all, n| all * 100 + n))?;
    for text in ["", "\n", "a b\r\n\r\n c\u{3000}é\r", " \ta\n\n"] {
        assert_eq!(generated.call(text)?, shape(text), "{text:?}");
    }
    let parse = idom::jit!(|text: &str| text.parse::<i8>())?;
    for text in ["", "x", "128", "-129", "-7"] {
        assert_eq!(parse.call(text)?, text.parse());
    }
    let inside_a_character = idom::jit!(|text: &str| text[1..].len())?;
    assert!(inside_a_character.call("é").is_err());
    Ok(())
}
