//! How C passes a 128-bit integer. It is two words here, the low one first.

use super::structs::Passing;
use super::{Cursor, Lowering};
use crate::repr::*;
use idom_builder::{Layout, Ty};

const BYTES: u32 = 16;

impl Lowering<'_> {
    fn wide_passing(&mut self) -> Passing {
        Passing::of(Layout::scalar(Ty::I128).expect("it is a scalar"), &mut self.carriers)
    }

    pub(super) fn send_wide(&mut self, words: [Value; 2], copies: &mut u32) {
        let passing = self.wide_passing();
        let offset = match passing {
            Passing::Parts(_) => return words.into_iter().for_each(|word| self.send(word)),
            Passing::Stack(offset) => offset,
            Passing::Address => self.room_for_copy(copies, BYTES),
        };
        let copy = self.address(Area::Outgoing, offset);
        for (word, offset) in words.into_iter().zip([0, 8]) {
            self.store(Width::I64, Size::B64, copy, offset, word);
        }
        if let Passing::Address = passing {
            self.send(copy);
        }
    }

    /// Defines `low`, and the high word that follows it, from a parameter.
    pub(super) fn receive_wide(&mut self, low: Value) {
        let words = [low, low.next()];
        let address = match self.wide_passing() {
            Passing::Parts(_) => return words.into_iter().for_each(|word| self.receive(word)),
            Passing::Stack(offset) => self.address(Area::Incoming, offset),
            Passing::Address => self.receive_before(low, Width::I64),
        };
        for (word, offset) in words.into_iter().zip([0, 8]) {
            self.rewrite(word, Node::access(Op::Load(Size::B64), Width::I64, [address], offset));
        }
    }

    /// The same from a result.
    pub(super) fn receive_wide_result(&mut self, low: Value) {
        let words = [low, low.next()];
        if self.carriers.convention.wide_result == Class::Int {
            return words.into_iter().for_each(|word| self.receive(word));
        }
        let both = self.receive_before(low, Width::I64x2);
        for (word, lane) in words.into_iter().zip(0..) {
            let lane = self.int(lane);
            self.rewrite(word, Node::new(Op::Extract(Lane::I64), Width::I64, [both, lane]));
        }
    }

    pub(super) fn return_wide(&mut self, [low, high]: [Value; 2]) {
        if self.carriers.convention.wide_result == Class::Int {
            return [low, high].into_iter().for_each(|word| self.send(word));
        }
        let (first, lane) =
            (self.insert(Node::new(Op::FromScalar, Width::I64x2, [low])), self.int(1));
        let both = self.insert(Node::new(Op::Insert, Width::I64x2, [first, high, lane]));
        self.send(both);
    }

    /// A new word from the next carrier, which is defined just before the node `next`.
    fn receive_before(&mut self, next: Value, width: Width) -> Value {
        self.cursor = Cursor::Before(next);
        let word = self.insert(Node::new(Op::Received, width, []));
        self.receive(word);
        word
    }
}
