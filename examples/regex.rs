//! A regular expression as machine code: one block for each state of its automaton.
//!
//! The state is the program counter, so there is no table of transitions to load from. The blocks
//! are known only at run time and jump to each other freely, which is what the graph builder is for.
//!
//! Patterns have bytes, `.`, `[a-z]`, `\`, `|`, `(...)`, `*`, `+` and `?`, and match a whole text.
//!
//! `cargo run --release --example regex -- '(a|b)*abb' babb abab`

use idom::{Compiled, Module, emit};
use std::collections::{BTreeMap, HashMap};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A set of positions, where a position is one byte or class in the pattern. Bit 0 is the start.
type Positions = u128;

const MAX_PATTERN: usize = Positions::BITS as usize - 1;
const MAX_STATES: usize = 10_000;

/// What the rest of the pattern needs to know about one part.
#[derive(Clone, Copy)]
struct Part {
    first: Positions,
    last: Positions,
    may_be_empty: bool,
}

/// Glushkov's automaton: the bytes that each position takes, and the positions that may follow it.
struct Automaton<'a> {
    rest: &'a [u8],
    takes: Vec<Vec<u8>>,
    follows: Vec<Positions>,
}

fn members(set: Positions) -> impl Iterator<Item = usize> {
    (0..=MAX_PATTERN).filter(move |position| set >> position & 1 == 1)
}

impl Automaton<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<u8> {
        Ok(*self.rest.split_off_first().ok_or("the pattern ends too early")?)
    }

    fn link(&mut self, from: Positions, to: Positions) {
        members(from).for_each(|position| self.follows[position] |= to);
    }

    /// `before`, and then `after`.
    fn concatenate(&mut self, before: Part, after: Part) -> Part {
        self.link(before.last, after.first);
        Part {
            first: before.first | if before.may_be_empty { after.first } else { 0 },
            last: after.last | if after.may_be_empty { before.last } else { 0 },
            may_be_empty: before.may_be_empty && after.may_be_empty,
        }
    }

    fn alternatives(&mut self) -> Result<Part> {
        let mut part = Part { first: 0, last: 0, may_be_empty: true };
        while !matches!(self.rest, [] | [b'|' | b')', ..]) {
            let next = self.repetition()?;
            part = self.concatenate(part, next);
        }
        if self.eat(b'|') {
            let other = self.alternatives()?;
            part.first |= other.first;
            part.last |= other.last;
            part.may_be_empty |= other.may_be_empty;
        }
        Ok(part)
    }

    fn repetition(&mut self) -> Result<Part> {
        let mut part = self.atom()?;
        while let [sign @ (b'*' | b'+' | b'?'), rest @ ..] = self.rest {
            self.rest = rest;
            self.link(part.last, if *sign == b'?' { 0 } else { part.first });
            part.may_be_empty |= *sign != b'+';
        }
        Ok(part)
    }

    fn atom(&mut self) -> Result<Part> {
        let mut bytes = Vec::new();
        match self.next()? {
            b'(' => {
                let group = self.alternatives()?;
                return self.next().map(|_| group);
            }
            b'[' if self.eat(b'^') => return Err("`[^...]` is not supported".into()),
            b'[' => {
                while !self.eat(b']') {
                    let low = self.next()?;
                    if !self.eat(b'-') {
                        bytes.push(low);
                    } else if self.eat(b']') {
                        bytes.extend([low, b'-']);
                        break;
                    } else {
                        let range = low..=self.next()?;
                        if range.is_empty() {
                            return Err("a range in `[...]` runs backwards".into());
                        }
                        bytes.extend(range);
                    }
                }
            }
            b'*' | b'+' | b'?' => return Err("there is nothing to repeat".into()),
            b'.' => bytes.extend(0..=u8::MAX),
            b'\\' => bytes.push(self.next()?),
            byte => bytes.push(byte),
        }
        let position = 1 << self.takes.len();
        self.takes.push(bytes);
        self.follows.push(0);
        Ok(Part { first: position, last: position, may_be_empty: false })
    }

    /// The states that follow `state`, each with the bytes that lead there.
    fn transitions(&self, state: Positions) -> BTreeMap<Positions, Vec<u8>> {
        let mut after = [0; 256];
        for position in members(members(state).fold(0, |all, at| all | self.follows[at])) {
            self.takes[position].iter().for_each(|&byte| after[usize::from(byte)] |= 1 << position);
        }
        let mut transitions = BTreeMap::<_, Vec<_>>::new();
        for (byte, next) in (0..=u8::MAX).zip(after).filter(|&(_, next)| next != 0) {
            transitions.entry(next).or_default().push(byte);
        }
        transitions
    }
}

fn compile(pattern: &str) -> Result<Compiled<&'static [u8], bool>> {
    if pattern.len() > MAX_PATTERN {
        return Err(format!("a pattern may have at most {MAX_PATTERN} bytes").into());
    }
    let mut automaton =
        Automaton { rest: pattern.as_bytes(), takes: vec![vec![]], follows: vec![0] };
    let whole = automaton.alternatives()?;
    if !automaton.rest.is_empty() {
        return Err("a `)` has no `(`".into());
    }
    let accepting =
        automaton.concatenate(Part { first: 1, last: 1, may_be_empty: false }, whole).last;

    let module = Module::new();
    let matches = module.declare::<&[u8], bool>("matches");
    module.try_define_graph(matches, |graph, entry, text, ret| -> Result<()> {
        let at = entry.var(0);
        let (start, block, _) = graph.block(&[]);
        entry.jump(start, []);
        let (mut labels, mut unfilled) = (HashMap::from([(1, start)]), vec![(1, block)]);
        while let Some((state, mut b)) = unfilled.pop() {
            if labels.len() > MAX_STATES {
                return Err(format!("the pattern needs more than {MAX_STATES} states").into());
            }
            let byte = emit!(b, {
                if at == text.len() {
                    goto!(ret, host!(state & accepting != 0));
                }
                let byte = text[at];
                at += 1;
                byte
            });
            let mut cases = b.switch_to(byte, ret, false);
            for (next, bytes) in automaton.transitions(state) {
                let label = labels.entry(next).or_insert_with(|| {
                    let (label, block, _) = graph.block(&[]);
                    unfilled.push((next, block));
                    label
                });
                cases.case(bytes, *label, []);
            }
        }
        Ok(())
    })?;
    Ok(idom::compile(&module)?.get(matches)?)
}

fn command() -> Result<()> {
    let args = std::env::args_os().skip(1).map(|arg| arg.into_string().ok());
    let mut args: Vec<String> = args.collect::<Option<_>>().ok_or("an argument is not UTF-8")?;
    if args.is_empty() {
        args = [r"-?[0-9]+(\.[0-9]+)?", "-12.5", "7", "1.", "x"].map(String::from).into();
    }
    let matches = compile(&args[0])?;
    for text in &args[1..] {
        println!("{text}: {}", if matches.call(text.as_bytes())? { "matches" } else { "no match" });
    }
    Ok(())
}

fn main() {
    if let Err(error) = command() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

#[test]
fn patterns_match_exactly_their_languages() -> Result<()> {
    type Oracle = fn(&str) -> bool;
    let languages: [(&str, Oracle); 4] = [
        ("(a|b)*abb", |text| text.ends_with("abb")),
        ("(b*ab*a)*b*", |text| text.matches('a').count() % 2 == 0),
        (".*a[a-b].", |text| text.len() >= 3 && text.as_bytes()[text.len() - 3] == b'a'),
        (r"\a+b?|", |text| text != "b" && matches!(text.trim_start_matches('a'), "" | "b")),
    ];
    for (pattern, is_member) in languages {
        let matches = compile(pattern)?;
        // Every text of up to 7 letters: a number's bits after its leading one.
        for number in 1..256 {
            let text = format!("{number:b}")[1..].replace('0', "a").replace('1', "b");
            assert_eq!(matches.call(text.as_bytes())?, is_member(&text), "{pattern} on {text}");
        }
    }
    let signed = compile("[+-]?[0-9]+")?;
    assert!(signed.call(b"-1")? && signed.call(b"+1")? && !signed.call(b"A1")?);
    assert!(
        ["(a", "a)", "*", "[a", "[^a]", "[z-a]"].iter().all(|pattern| compile(pattern).is_err())
    );
    Ok(())
}
