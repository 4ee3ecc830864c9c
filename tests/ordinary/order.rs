//! A receiver that is taken by value is read before the arguments, which may change it.

use crate::Outcome;
use crate::agree::{Random, Trial};
use idom::{Simd, TrapKind, jit};

#[derive(Clone, Copy, Debug, PartialEq, idom::Element)]
#[repr(C)]
struct Stack {
    depth: u8,
    items: [i16; 40],
}

impl Stack {
    fn plus(self, n: i16) -> i16 {
        self.items.iter().fold(n + i16::from(self.depth), |sum, item| sum * 3 + item)
    }

    fn top(&self) -> i16 {
        self.items[usize::from(self.depth) % 40]
    }

    /// It leaves `depth` alone, so only the array shows the change.
    fn clear(&mut self) -> i16 {
        std::mem::replace(&mut self.items[39], 7)
    }

    fn push(&mut self, item: i16) {
        self.depth += 1;
        self.items[usize::from(self.depth) % 40] = item;
    }

    fn set(&mut self, at: usize, item: i16) {
        self.items[at % 40] = item;
    }

    fn load(&self, at: usize) -> i16 {
        self.items[at % 40]
    }

    fn store(&mut self, at: usize, item: i16) {
        self.set(at + 1, item);
    }

    fn address(&self, _: i16) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl Random for Stack {
    fn random(trial: &Trial) -> Stack {
        Stack { depth: u8::random(trial), items: Random::random(trial) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, idom::Aggregate)]
struct Slot {
    held: Option<i32>,
    weight: f32,
}

impl Slot {
    fn max(self, floor: i32) -> i32 {
        self.held.unwrap_or(-1).max(floor)
    }

    fn peek(&self) -> i32 {
        self.held.unwrap_or(5)
    }

    /// Slices have a method of this name, which changes nothing.
    fn first(&mut self) -> bool {
        self.weight += 1.0;
        false
    }

    fn insert(&mut self, value: i32) {
        self.held = Some(value);
    }
}

#[derive(Clone, Copy, idom::Aggregate)]
struct Lanes(Simd<i32, 4>);

impl Lanes {
    fn last_plus(self, n: i32) -> i32 {
        self.0.to_array()[3] + n
    }
}

agree! {
    a_variable: |stack: &Stack| -> (i16, Stack) {
        let mut own = *stack;
        own.push(own.top());
        (own.plus(own.clear()), own)
    }

    names_that_masks_and_atomics_have: |stack: &mut Stack, at: usize| -> () {
        stack.set(0, stack.load(at + 1));
        stack.store(at, stack.load(3));
        stack.store(at + 2, -1);
        stack.store(at + 3, stack.load(1 << 4));
        stack.store(at + 4, u8::MAX as i16);
    }

    an_element: |stacks: &mut [Stack], i: usize| -> (i16, i16) {
        let mut at = i % stacks.len();
        (stacks[at].plus(stacks[at].clear()), stacks[{ at += 1; at - 1 }].plus({ stacks[0].depth ^= 1; at as i16 }))
    }

    through_a_borrow_that_has_ended: |stacks: &mut [Stack]| -> (i16, i16) {
        let first = &stacks[0];
        (first.plus(stacks[0].clear()), stacks.last_mut().unwrap().plus(stacks[stacks.len() - 1].clear()))
    }

    a_number: |xs: &mut [u8], n: u8| -> (u8, u8, u8) {
        let mut own = n;
        (own.midpoint({ own /= 3; 9 }), own, xs[0].midpoint({ xs[0] = 200; n }))
    }

    an_option: |xs: &[i32], n: i32| -> (Option<(i32, i32)>, Option<i32>, i32, usize) {
        let (mut held, mut first, mut part) = (Some(n), xs.first(), xs.get(1..));
        let longer = |part: Option<&[i32]>| if part.is_some() { xs } else { &xs[..0] };
        part.replace(longer(part));
        (held.zip(held.replace(4)), held, *first.unwrap_or({ first = xs.last(); &n }) ^ *first.unwrap_or(&0), part.unwrap().len())
    }

    a_guard_that_writes_runs_for_each_alternative: |n: u8| -> f32 {
        let mut slot = Slot { held: None, weight: 0.0 };
        match n {
            0..=5 | 3..=9 if slot.first() => -1.0,
            _ => slot.weight,
        }
    }

    a_stale_payload_is_no_change: |n: i32, weight: f32| -> (i32, Slot, Slot) {
        let mut first = Slot { held: Some(n).filter(|n| n % 2 == 0), weight };
        let mut second = first;
        second.insert(second.peek() + 1);
        (first.max({ first.held = Some(77); 3 }), first, second)
    }
}

#[test]
fn a_vector_is_read_early_too() -> Outcome {
    let f = jit!(|n: i32| {
        let mut lanes = Lanes(Simd::splat(n));
        let sum = lanes.last_plus({
            lanes.0[3] = 100;
            1
        });
        (sum, lanes.0[3])
    })?;
    assert_eq!(f.call(5)?, (6, 100));
    Ok(())
}

#[test]
fn a_receiver_that_is_left_alone_keeps_its_address() -> Outcome {
    let f = jit!(|stacks: &mut [Stack]| {
        let first = &stacks[0];
        (first.address(first.top()), stacks[0].address(stacks[0].top()))
    })?;
    let mut stacks = [Stack { depth: 0, items: [0; 40] }];
    let address = stacks[0].address(0);
    assert_eq!(f.call(&mut stacks)?, (address, address));
    Ok(())
}

#[test]
fn two_mutable_borrows_that_rustc_would_refuse_trap() -> Outcome {
    let f = jit!(|stack: &mut Stack| stack.push(stack.clear()))?;
    let trap = f.call(&mut Stack { depth: 0, items: [0; 40] }).unwrap_err();
    assert_eq!(trap.kind(), TrapKind::Assertion);
    Ok(())
}
