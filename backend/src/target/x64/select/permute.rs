//! Finds one instruction for a permutation within blocks, or else falls back on `pshufb`.

use super::vectors::packed;
use super::{Draft, Selector};
use crate::repr::*;
use crate::target::x64::Second;
use crate::target::x64::packed::{Form, PLAIN, X3A, X38};

const PSHUFB: u16 = X38;
const POR: u16 = 0xeb;

/// What every block does. The second source's bytes count from 16.
#[derive(Clone, Copy)]
struct Pattern([u8; BLOCK_BYTES]);

impl Pattern {
    fn of(control: &[u8]) -> Option<Pattern> {
        let mut pattern = [ANY_BYTE; BLOCK_BYTES];
        for (at, &byte) in control.iter().enumerate().filter(|byte| *byte.1 != ANY_BYTE) {
            let known = std::mem::replace(&mut pattern[at % BLOCK_BYTES], byte);
            (byte != ZERO_BYTE && [ANY_BYTE, byte].contains(&known)).then_some(())?;
        }
        Some(Pattern(pattern))
    }

    fn with_sources_exchanged(self) -> Pattern {
        Pattern(self.0.map(|byte| if byte == ANY_BYTE { byte } else { byte ^ BLOCK_BYTES as u8 }))
    }

    fn is(self, expected: impl Fn(usize) -> usize) -> bool {
        self.0
            .iter()
            .enumerate()
            .all(|(at, &byte)| byte == ANY_BYTE || usize::from(byte) == expected(at))
    }

    /// The immediate that picks each 32-bit lane, if the upper two start from the byte `upper`.
    fn by_lanes(self, upper: usize) -> Option<i32> {
        let lane = |at: usize| usize::from(self.0[at / 4 * 4]) / 4 % 4;
        let choice = (0..4).map(|index| lane(4 * index) << (2 * index)).sum::<usize>();
        self.is(|at| at / 8 * upper + 4 * lane(at) + at % 4).then_some(choice as i32)
    }

    /// The immediate of `insertps`, if one 32-bit lane comes from the second source and the rest stay.
    fn insertion(self) -> Option<i32> {
        let (to, from) = (0..16).map(|choice| (choice % 4, choice / 4)).find(|&(to, from)| {
            self.is(|at| if at / 4 == to { BLOCK_BYTES + 4 * from + at % 4 } else { at })
        })?;
        Some((from << 6 | to << 4) as i32)
    }

    /// An instruction that does it with two sources.
    fn binary(self, width: Width) -> Option<Draft> {
        let new = |code| packed(Form::Binary, code, width);
        let unpacks = [[0x60, 0x68], [0x61, 0x69], [0x62, 0x6a], [0x6c, 0x6d]];
        for (size, codes) in [1, 2, 4, 8].into_iter().zip(unpacks) {
            let from = |at: usize| at / size % 2 * BLOCK_BYTES + at / (2 * size) * size + at % size;
            if let Some(half) = (0..2).find(|half| self.is(|at| 8 * half + from(at))) {
                return Some(new(codes[half]));
            }
        }
        let blend =
            (0..8).map(|word| usize::from(self.0[2 * word] >> 4 & 1) << word).sum::<usize>();
        if self.is(|at| at + (blend >> (at / 2) & 1) * BLOCK_BYTES) {
            return Some(new(X3A | 0x0e).with(blend as i32));
        }
        let skip = (1..BLOCK_BYTES).find(|skip| self.is(|at| (at + skip) ^ BLOCK_BYTES));
        let aligned = skip.map(|skip| new(X3A | 0x0f).with(skip as i32));
        aligned.or_else(|| self.by_lanes(BLOCK_BYTES).map(|choice| new(PLAIN | 0xc6).with(choice)))
    }
}

impl Selector<'_> {
    pub(super) fn permute(&mut self, value: Value, node: &Node) {
        let Node { args: [control, a, b], width, .. } = *node;
        let bytes = self.lir.literal(control).expect("a permutation is constant");
        let (pattern, size) = (Pattern::of(&bytes[..width.bytes()]), width.size());
        let pshufb = packed(Form::Binary, PSHUFB, width);
        if !b.is_some() {
            let draft = match pattern.and_then(|pattern| pattern.by_lanes(0)) {
                Some(choice) => {
                    self.source_vector(packed(Form::Unary, 0x70, width).with(choice), size, a)
                }
                None => self.source_vector(pshufb.first(a), size, control),
            };
            return self.add(&draft.giving(value));
        }
        for (pattern, a, b) in
            [(pattern, a, b), (pattern.map(Pattern::with_sources_exchanged), b, a)]
        {
            if let Some(draft) = pattern.and_then(|pattern| pattern.binary(width)) {
                return self.add(&self.source_vector(draft.first(a), size, b).giving(value));
            } else if let Some(choice) =
                pattern.filter(|_| size == Size::B128).and_then(Pattern::insertion)
            {
                let insertps = packed(Form::Registers, X3A | 0x21, width).with(choice);
                return self.add(&insertps.giving(value).first(a).second(b));
            }
        }
        let shares = [self.temporary(width), self.temporary(width)];
        self.add(
            &packed(Form::Commuting, POR, width).giving(value).first(shares[0]).second(shares[1]),
        );
        for ((source, share), number) in [a, b].into_iter().zip(shares).zip(0..) {
            let own = self
                .literal(bytes.map(|byte| if byte >> 4 == number { byte & 15 } else { ZERO_BYTE }));
            self.add(&pshufb.giving(share).first(source).at(Second::Vector, own.0 as i32));
        }
    }
}
