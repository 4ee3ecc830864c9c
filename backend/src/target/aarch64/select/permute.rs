//! Finds one instruction for a permutation, or else falls back on `tbl`.

use super::{Draft, Selector};
use crate::repr::*;
use crate::target::aarch64 as machine;
use crate::target::aarch64::neon::*;

const SIZES: [Size; 4] = [Size::B64, Size::B32, Size::B16, Size::B8];

/// The control of a permutation. The second source's bytes count from 16.
#[derive(Clone, Copy)]
struct Pattern {
    bytes: [u8; BLOCK_BYTES],
    /// With one source, it is given twice.
    sources: [Value; 2],
}

impl Pattern {
    fn with_sources_exchanged(self) -> Pattern {
        let exchange = |byte: u8| if byte < ZERO_BYTE { byte ^ BLOCK_BYTES as u8 } else { byte };
        Pattern { bytes: self.bytes.map(exchange), sources: [self.sources[1], self.sources[0]] }
    }

    /// Whether each lane of `size` comes from the one that `from` names, or is zero for `None`.
    fn is(self, size: Size, from: impl Fn(usize) -> Option<usize>) -> bool {
        let (size, [a, b]) = (size.bytes() as usize, self.sources);
        let limit = if a == b { BLOCK_BYTES } else { 2 * BLOCK_BYTES };
        self.bytes.iter().enumerate().all(|(at, &byte)| match from(at / size) {
            _ if byte == ANY_BYTE => true,
            Some(lane) => {
                byte < ZERO_BYTE && usize::from(byte) % limit == (lane * size + at % size) % limit
            }
            None => byte == ZERO_BYTE,
        })
    }

    /// An instruction that does it by moving whole lanes of `size`.
    fn by_lanes(self, size: Size) -> Option<Draft> {
        let (lanes, [a, b]) = (BLOCK_BYTES / size.bytes() as usize, self.sources);
        let is = |from: &dyn Fn(usize) -> usize| self.is(size, |lane| Some(from(lane)));
        if let Some(lane) = (0..lanes).find(|&lane| is(&|_| lane)) {
            return Some(DUP_LANE.lane(size, lane as u32).of([a]));
        }
        for (half, [zip, unzip, transpose]) in
            [[ZIP1, UZP1, TRN1], [ZIP2, UZP2, TRN2]].into_iter().enumerate()
        {
            let start = half * lanes / 2;
            let word = match () {
                () if is(&|lane| lane % 2 * lanes + start + lane / 2) => zip,
                () if is(&|lane| 2 * lane + half) => unzip,
                () if is(&|lane| lane % 2 * lanes + lane / 2 * 2 + half) => transpose,
                () if lanes > 2
                    && self.is(size, |lane| (lane % 2 == 0).then(|| start + lane / 2)) =>
                {
                    let word = SSHLL.signed(Sign::Unsigned).by(size, 0);
                    return Some((if half == 0 { word } else { word.upper() }).of([a]));
                }
                () => continue,
            };
            return Some(word.lanes(size).of([a, b]));
        }
        for (word, bytes) in [(REV16, 2), (REV32, 4), (REV64, 8)] {
            let group = bytes / size.bytes() as usize;
            if group > 1 && is(&|lane| lane ^ (group - 1)) {
                return Some(word.lanes(size).of([a]));
            }
        }
        (0..lanes).find_map(|to| {
            let from =
                (usize::from(self.bytes[to << size as usize]) % BLOCK_BYTES) >> size as usize;
            let word = INS_LANE.lane(size, to as u32).with(11, (from << size as usize) as u32);
            let inserts = is(&|lane| if lane == to { lanes + from } else { lane });
            inserts.then(|| word.doing(machine::Op::InPlace, [a, b]))
        })
    }

    fn instruction(self) -> Option<Draft> {
        let skip = (1..BLOCK_BYTES).find(|skip| self.is(Size::B8, |at| Some(at + skip)));
        let extracted = skip.map(|skip| EXT.with(11, skip as u32).of(self.sources));
        extracted.or_else(|| SIZES.into_iter().find_map(|size| self.by_lanes(size)))
    }
}

impl Selector<'_> {
    fn pattern(&self, &Node { args: [control, a, b], .. }: &Node) -> Pattern {
        let control = self.lir.literal(control).expect("a permutation is constant");
        Pattern {
            bytes: std::array::from_fn(|at| control[at]),
            sources: [a, b.some().unwrap_or(a)],
        }
    }

    pub(super) fn permute(&self, node: &Node) -> Draft {
        let (pattern, [control, a, b]) = (self.pattern(node), node.args);
        let exchanged = || b.some().and_then(|_| pattern.with_sources_exchanged().instruction());
        pattern.instruction().or_else(exchanged).unwrap_or_else(|| match b.some() {
            Some(b) => Draft::new(machine::Op::LookUpPair, [a, b, control]),
            None => TBL.of([a, control]),
        })
    }

    /// The register whose upper half is the lower half of `value`, if a permutation only moved it.
    pub(super) fn upper_half_of(&self, value: Value) -> Option<Value> {
        let node = Some(&self.lir[value]).filter(|node| node.op == Op::Permute)?;
        let bytes = self.pattern(node).bytes;
        (0..8)
            .all(|at| [ANY_BYTE, at + 8].contains(&bytes[usize::from(at)]))
            .then_some(node.args[1])
    }
}
