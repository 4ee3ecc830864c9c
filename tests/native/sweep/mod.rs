//! Every operation on vectors, masks and `i128`, or with three operands, against the interpreter.
//!
//! Each operation is tried in several small functions, which differ in where the operands come from
//! and in what uses the result. `IDOM_CASES='add i8x16,shl'` keeps the operations whose descriptions
//! hold one of those texts, and names each case as it runs. `IDOM_SEEDS` makes other random choices.

mod case;
mod forms;
mod inputs;
mod run;

use crate::generate::engines::Engine;
use crate::generate::operations::{OPERATIONS, Operation, VECTOR_OPERATIONS};
use crate::generate::seeds::chosen_seeds;
use fastrand::Rng;
use idom::{Op, Ty};
use idom_builder::ir::Form;
use run::Runner;

const CASES_IN_A_MODULE: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Scalars,
    Integers,
    Floats,
    Tests,
    Masks,
    Conversions,
    Lanes,
    Shuffles,
}

impl Family {
    fn of(operation: &Operation) -> Family {
        let lane = operation.operands[0].lane();
        match Form::of(operation.op) {
            _ if !operation.types().any(Ty::is_vector) => Family::Scalars,
            _ if matches!(operation.op, Op::Swizzle | Op::Shuffle) => Family::Shuffles,
            _ if lane == Ty::Bool => Family::Masks,
            Form::Test(_) => Family::Tests,
            Form::Convert => Family::Conversions,
            Form::Reduce(_) | Form::Fixed(_) => Family::Lanes,
            _ if lane.is_float() => Family::Floats,
            _ => Family::Integers,
        }
    }
}

/// Checks one in `one_in` of the family's cases.
fn check(family: Family, one_in: usize) {
    let wanted = std::env::var("IDOM_CASES").ok();
    let is_wanted = |operation: &Operation| {
        wanted
            .as_ref()
            .is_none_or(|all| all.split(',').any(|it| operation.to_string().contains(it)))
    };
    let mut runner = Runner::new(wanted.is_some());
    for seed in chosen_seeds().unwrap_or(0..1) {
        let mut cases = Vec::new();
        for (number, operation) in (0..).zip(OPERATIONS.iter().chain(&*VECTOR_OPERATIONS)) {
            if Family::of(operation) == family && !operation.is_on_words() && is_wanted(operation) {
                // An operation has the same cases whichever others are checked.
                let rng = &mut Rng::with_seed(seed << 32 | number);
                let all = forms::cases(operation, rng);
                cases.extend(all.into_iter().filter(|_| rng.usize(..one_in) == 0));
            }
        }
        cases.chunks(CASES_IN_A_MODULE).for_each(|cases| runner.run(cases, &Engine::EVERY_NATIVE));
    }
    runner.finish();
}

macro_rules! families {
    ($($name:ident: $family:ident,)*) => {$(
        mod $name {
            #[test]
            fn a_sample_agrees_with_the_interpreter() {
                super::check(super::Family::$family, 40);
            }

            #[test]
            #[ignore = "takes minutes, with the other families"]
            fn all_agree_with_the_interpreter() {
                super::check(super::Family::$family, 1);
            }
        }
    )*};
}

families! {
    scalars: Scalars,
    integers: Integers,
    floats: Floats,
    tests: Tests,
    masks: Masks,
    conversions: Conversions,
    lanes: Lanes,
    shuffles: Shuffles,
}
