//! Functions of one shape each. The large ones are those that make compilers quadratic, so what
//! is hard about each grows with its size.

use super::mixed::Writer;
use super::{Binary, Recipe, Step};

/// Ten instructions: a loop that hashes as many bytes of memory as the seed says.
pub fn checksum_loop() -> Recipe {
    let mut recipe = Recipe::default();
    recipe.push([Step::Seed]);
    let (hash, words) = (recipe.declare(), recipe.open_loop());
    recipe.push([Step::Memory, Step::Get(words.counter), Step::Offset, Step::Load(0)]);
    recipe.push([Step::Get(hash), Step::Binary(Binary::Add), Step::Set(hash)]);
    recipe.close_loop(words, 8, Step::Seed);
    recipe.push([Step::Get(hash), Step::Return]);
    recipe
}

/// Ten instructions in one block, which is where Cranelift is quickest.
pub fn formula() -> Recipe {
    let mut recipe = Recipe::default();
    recipe.push([Step::Memory, Step::Load(0), Step::Seed, Step::Binary(Binary::Mul)]);
    recipe.push([Step::Memory, Step::Load(8), Step::Binary(Binary::Add)]);
    recipe.push([Step::Const(7), Step::Binary(Binary::ShiftRight)]);
    recipe.push([
        Step::Seed,
        Step::Binary(Binary::Xor),
        Step::Const(100),
        Step::Binary(Binary::Sub),
    ]);
    recipe.push([Step::Return]);
    recipe
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Shape {
    /// One block of arithmetic, loads and stores.
    Straight,
    /// A chain of two-armed branches that assign to 1,000 variables.
    Diamonds,
    /// One nest of loops, each with its own counter.
    Loops,
    /// A row of small counted loops, which sum an array or write one from another.
    SmallLoops,
    /// One switch, with eight instructions in each case.
    Switch,
    /// Calls whose results all stay live until the last has returned.
    Calls,
}

impl Shape {
    /// A function of about `insts` instructions.
    pub fn recipe(self, insts: usize) -> Recipe {
        let lasting = match self {
            Shape::Straight => 12,
            Shape::Diamonds => 1000,
            Shape::Loops | Shape::SmallLoops | Shape::Switch | Shape::Calls => 4,
        };
        let mut writer = Writer::new(lasting, 1);
        let room = writer.room(insts);
        match self {
            Shape::Straight => (0..room / 20).for_each(|_| {
                [3, 5, 8].into_iter().for_each(|insts| writer.assignment(insts));
                writer.store(4);
            }),
            Shape::Diamonds => (0..room / 12).for_each(|_| writer.diamond(12, Writer::assignment)),
            Shape::Loops => nest(&mut writer, room / 12),
            Shape::SmallLoops => small_loops(&mut writer, room / 28),
            Shape::Switch => writer.switch((room as u32 / 8).max(1), 8, Writer::assignment),
            Shape::Calls => calls(&mut writer, room / 8),
        }
        writer.finish()
    }
}

/// Each loop runs once, which the compiler cannot know.
fn nest(writer: &mut Writer, depth: usize) {
    writer.recipe.push([Step::Seed, Step::Const(1), Step::Binary(Binary::And)]);
    let limit = writer.recipe.declare();
    let open = |_| {
        let counted = writer.recipe.open_loop();
        writer.assignment(5);
        counted
    };
    let loops: Vec<_> = (0..depth).map(open).collect();
    for counted in loops.into_iter().rev() {
        writer.consume(counted.counter);
        writer.recipe.close_loop(counted, 1, Step::Get(limit));
    }
}

/// A pair of loops takes 28 instructions. Each runs 32 times, which the compiler cannot know.
fn small_loops(writer: &mut Writer, pairs: usize) {
    let recipe = &mut writer.recipe;
    recipe.push([Step::Seed, Step::Const(5), Step::Binary(Binary::ShiftRight)]);
    let limit = Step::Get(recipe.declare());
    let element = |recipe: &mut Recipe, counter| {
        recipe.push([Step::Memory, Step::Get(counter), Step::Const(3)]);
        recipe.push([Step::Binary(Binary::ShiftLeft), Step::Offset]);
    };
    for pair in 0..pairs as i32 {
        let [from, to] = [pair, pair + 1].map(|array| array % 8 * 256);
        let recipe = &mut writer.recipe;
        recipe.push([Step::Const(pair.into())]);
        let (sum, summing) = (recipe.declare(), recipe.open_loop());
        element(recipe, summing.counter);
        recipe.push([Step::Load(from), Step::Get(sum), Step::Binary(Binary::Add), Step::Set(sum)]);
        recipe.close_loop(summing, 1, limit);
        let writing = recipe.open_loop();
        element(recipe, writing.counter);
        element(recipe, writing.counter);
        recipe.push([Step::Load(from), Step::Get(sum), Step::Binary(Binary::Xor), Step::Store(to)]);
        recipe.close_loop(writing, 1, limit);
        writer.consume(sum);
    }
}

fn calls(writer: &mut Writer, count: usize) {
    let call = |_| {
        writer.assignment(3);
        writer.expression(3);
        writer.recipe.push([Step::Call]);
        writer.recipe.declare()
    };
    let results: Vec<_> = (0..count).map(call).collect();
    results.into_iter().for_each(|result| writer.consume(result));
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::ValueEnum;

    #[test]
    fn each_shape_is_close_to_its_size() {
        assert_eq!([checksum_loop().insts, formula().insts], [10, 10]);
        for shape in Shape::value_variants() {
            assert!(shape.recipe(10_000).insts.abs_diff(10_000) < 25, "{shape:?}");
        }
    }
}
