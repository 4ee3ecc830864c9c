//! Searching a string for each kind of pattern.

use crate::Outcome;
use idom::jit;

const TEXTS: [&str; 9] =
    ["", ",", "a", "a,b,,c,", ",,é,€,,", "éé ab éé", "€", "aaaa", " 1é\u{1f600}2 "];

/// Makes a test of each body, which gives parts of `text` to `add`, and numbers to `note`.
macro_rules! searches {
    ($($name:ident: |$text:ident, $wanted:ident, $needle:ident, $add:ident, $note:ident| $body:block)*) => {$(
        #[test]
        #[allow(unused, clippy::all, reason = "the programs are written to cover constructs")]
        fn $name() -> Outcome {
            macro_rules! closure {
                ($run:ident) => {
                    $run!(|$text: &str, $wanted: char, $needle: &str| -> u64 {
                        let mut hash = 0u64;
                        let mut $note = |number: Option<usize>| hash = hash * 31 + number.map_or(0, |n| n as u64 + 1);
                        let $add = |part: &str| Some(part.bytes().fold(part.len(), |all, byte| all * 7 + byte as usize));
                        $body
                        hash
                    })
                };
            }
            let (rust, generated) = (closure!(itself), closure!(jit)?);
            for text in TEXTS {
                for (wanted, needle) in [(',', ","), ('é', "éé"), ('a', "aa"), ('\u{1f600}', " ")] {
                    assert_eq!(generated.call(text, wanted, needle)?, rust(text, wanted, needle), "{text:?}, {wanted:?}");
                }
            }
            Ok(())
        }
    )*};
}

macro_rules! itself {
    ($($tokens:tt)*) => { $($tokens)* };
}

searches! {
    finding: |text, wanted, needle, add, note| {
        note(text.find(needle));
        note(text.rfind(needle));
        note(text.find(wanted));
        note(text.rfind(wanted));
        note(text.rfind(""));
        note(text.find(char::is_alphabetic));
        note(text.rfind(|c: char| !c.is_ascii()));
        note(text.find([' ', '€']));
    }

    testing: |text, wanted, needle, add, note| {
        let is_wanted = |c: char| c == wanted;
        note(text.contains(is_wanted).then_some(1));
        note(text.contains(needle).then_some(1));
        note(text.starts_with(wanted).then_some(1));
        note(text.ends_with(|c| c > 'z').then_some(1));
        note(text.ends_with("").then_some(1));
    }

    stripping: |text, wanted, needle, add, note| {
        note(text.strip_prefix(char::is_alphabetic).and_then(add));
        note(text.strip_suffix(wanted).and_then(add));
        note(add(text.trim_matches(wanted)));
        let mut calls = 0;
        note(add(text.trim_matches(|_| { calls += 1; calls != 2 })));
        note(Some(calls));
        note(add(text.trim_start_matches(needle)));
        note(add(text.trim_start_matches("")));
        note(add(text.trim_end_matches(|c: char| c != 'a')));
    }

    splitting: |text, wanted, needle, add, note| {
        for part in text.split(needle).chain(text.split(wanted).rev()) { note(add(part)) }
        for part in text.split(|c: char| !c.is_ascii_alphabetic()) { note(add(part)) }
        for count in 0..4 {
            for part in text.splitn(count, ',') { note(add(part)) }
        }
        note(text.split_once(char::is_whitespace).and_then(|(_, after)| add(after)));
        note(text.rsplit_once(needle).and_then(|(before, _)| add(before)));
    }

    ranges_of_characters: |text, wanted, needle, add, note| {
        for c in ('a'..=wanted).rev().take(3) { note(Some(c as usize)) }
        for c in 'x'..'z' { note(Some(c as usize)) }
        for (x, y) in ('a'..'c').into_iter().chain('0'..='2').zip('é'..=wanted) { note(Some(x as usize * y as usize)) }
        for (x, y) in std::iter::zip('a'..'c', text.chars()) { note(Some(x as usize * y as usize)) }
        note(text.chars().eq('a'..='a').then_some(1));
        note(Some(('\u{d7fe}'..'\u{e002}').count()));
    }
}
