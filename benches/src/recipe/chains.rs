//! Functions that make the placing of block parameters quadratic. Each has as many variables as
//! blocks, and all get their first value in the entry, as WebAssembly's locals do.

use super::{Binary, Block, Loop, Recipe, Step, Test, Var};

/// A chain of blocks that each set a variable and may exit to one shared block. The end of the chain
/// reads them all.
pub fn shared_exit(length: usize) -> Recipe {
    let (mut recipe, sum, variables) = start(length);
    let exit = recipe.block();
    variables.iter().for_each(|&variable| link(&mut recipe, variable, exit));
    variables.iter().for_each(|&variable| add(&mut recipe, sum, variable));
    recipe.push([Step::Get(sum), Step::Return]);
    recipe.enter(exit);
    recipe.push([Step::Seed, Step::Return]);
    recipe
}

/// The same chain, where each exit has a block of its own that falls into the next, as clean-up
/// code does in C. Each variable is read in the block after its write.
pub fn ladder(length: usize) -> Recipe {
    let (mut recipe, sum, variables) = start(length);
    let rungs: Vec<_> = (0..=length).map(|_| recipe.block()).collect();
    for (&variable, &rung) in variables.iter().zip(&rungs) {
        link(&mut recipe, variable, rung);
        add(&mut recipe, sum, variable);
    }
    recipe.push([Step::Get(sum), Step::Return]);
    for pair in rungs.windows(2) {
        recipe.enter(pair[0]);
        recipe.push([Step::Jump(pair[1])]);
    }
    recipe.enter(rungs[length]);
    recipe.push([Step::Seed, Step::Return]);
    recipe
}

/// A nest of loops that each run once, and each set their counter again before they start.
pub fn preset_nest(depth: usize) -> Recipe {
    let (mut recipe, sum, counters) = start(depth);
    let open = |counter| {
        let head = recipe.block();
        recipe.push([Step::Seed, Step::Set(counter), Step::Jump(head), Step::Open(head)]);
        Loop { counter, head }
    };
    let loops: Vec<_> = counters.into_iter().map(open).collect();
    for counted in loops.into_iter().rev() {
        recipe.close_loop(counted, 1, Step::Seed);
        add(&mut recipe, sum, counted.counter);
    }
    recipe.push([Step::Get(sum), Step::Return]);
    recipe
}

/// A function with a sum and `count` more variables.
fn start(count: usize) -> (Recipe, Var, Vec<Var>) {
    let mut recipe = Recipe::default();
    let mut declare = || {
        recipe.push([Step::Seed]);
        recipe.declare()
    };
    let (sum, variables) = (declare(), (0..count).map(|_| declare()).collect());
    (recipe, sum, variables)
}

/// Sets `variable` to a word of memory, and exits if that is below the seed, which none is.
fn link(recipe: &mut Recipe, variable: Var, exit: Block) {
    let next = recipe.block();
    recipe.push([Step::Memory, Step::Load(0), Step::Set(variable)]);
    recipe.push([Step::Get(variable), Step::Seed, Step::Branch(Test::Below, exit, next)]);
    recipe.enter(next);
}

fn add(recipe: &mut Recipe, sum: Var, variable: Var) {
    recipe.push([Step::Get(sum), Step::Get(variable), Step::Binary(Binary::Add), Step::Set(sum)]);
}
