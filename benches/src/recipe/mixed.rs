//! Seeded functions that mix arithmetic, memory, variables, branches, loops, switches and calls.
//!
//! Each method writes exactly the number of instructions that it is asked for. An assignment
//! always folds in the variable's old value, so none is dead, and only a right operand is ever
//! a constant, so little can be folded.

use super::{Binary, Block, Recipe, Step, Test, Var, WORDS};

/// How deep statements nest. It bounds the recursion here, and the run time of nested loops.
const DEPTH: u32 = 4;

/// The most instructions in a statement that holds others.
const COMPOUND: usize = 120;

/// A function of exactly `insts` instructions, which must be at least 4.
pub fn mixed(insts: usize, seed: u64) -> Recipe {
    let mut writer = Writer::new(2 + (insts / 25).min(10), seed);
    writer.statements(writer.room(insts), DEPTH);
    writer.finish()
}

#[derive(Debug)]
pub(super) struct Writer {
    pub recipe: Recipe,
    random: fastrand::Rng,
    /// The variables in scope. The first `lasting` live through the whole function.
    scope: Vec<Var>,
    lasting: usize,
    /// The variable that was named last. The next one differs, or `x ^ x` would fold.
    last: Var,
}

impl Writer {
    /// Starts a function with at least two lasting variables.
    pub fn new(lasting: usize, seed: u64) -> Writer {
        let mut recipe = Recipe::default();
        recipe.push([Step::Seed]);
        let mut scope = vec![recipe.declare()];
        for index in 1..lasting {
            recipe.push([Step::Memory, Step::Load((index % WORDS * 8) as i32)]);
            if index >= WORDS {
                recipe.push([Step::Const(index as i64), Step::Binary(Binary::Mul)]);
            }
            scope.push(recipe.declare());
        }
        Writer { recipe, random: fastrand::Rng::with_seed(seed), scope, lasting, last: Var(0) }
    }

    /// How many more instructions may come before the end, for a total of `insts`.
    pub fn room(&self, insts: usize) -> usize {
        insts.saturating_sub(self.recipe.insts + self.lasting)
    }

    /// Returns all the lasting variables, folded together.
    pub fn finish(mut self) -> Recipe {
        self.recipe.push([Step::Get(self.scope[0])]);
        for index in 1..self.lasting {
            let fold = self.fold();
            self.recipe.push([Step::Get(self.scope[index]), fold]);
        }
        self.recipe.push([Step::Return]);
        self.recipe
    }

    fn statements(&mut self, mut insts: usize, depth: u32) {
        while insts > 0 {
            let before = self.recipe.insts;
            let simple = self.random.usize(2..10).min(insts);
            let compound = self.random.usize(10..COMPOUND >> ((DEPTH - depth) / 2)).min(insts);
            let body = |writer: &mut Writer, insts| writer.statements(insts, depth - 1);
            match self.random.u32(0..if depth == 0 { 60 } else { 100 }) {
                0..12 => self.store(simple),
                12..15 if simple >= 2 => self.assign(simple - 1, [Step::Call]),
                60..69 if compound >= 4 => self.conditional(compound, body),
                69..78 if compound >= 6 => self.diamond(compound, body),
                78..86 if compound >= 8 => self.counted_loop(compound, body),
                86..88 if compound >= 20 => self.switch(4, compound / 4 - 1, body),
                88..100 if compound >= 4 => self.local(compound, body),
                _ => self.assignment(simple),
            }
            insts -= self.recipe.insts - before;
        }
    }

    pub fn assignment(&mut self, insts: usize) {
        self.assign(insts, []);
    }

    /// Folds an expression, passed through `wrapper`, into a lasting variable. The instructions
    /// of `wrapper` come on top of `insts`.
    pub fn assign<const N: usize>(&mut self, insts: usize, wrapper: [Step; N]) {
        let (var, fold) = (self.scope[self.random.usize(..self.lasting)], self.fold());
        self.last = var;
        self.recipe.push([Step::Get(var)]);
        self.expression(insts - 1);
        self.recipe.push(wrapper);
        self.recipe.push([fold, Step::Set(var)]);
    }

    pub fn store(&mut self, insts: usize) {
        self.recipe.push([Step::Memory]);
        self.expression(insts - 1);
        let field = self.field();
        self.recipe.push([Step::Store(field)]);
    }

    /// Folds a value that is not lasting into one that is, in one instruction.
    pub fn consume(&mut self, var: Var) {
        let (into, fold) = (self.scope[self.random.usize(..self.lasting)], self.fold());
        self.recipe.push([Step::Get(into), Step::Get(var), fold, Step::Set(into)]);
    }

    fn local(&mut self, insts: usize, body: impl Fn(&mut Writer, usize)) {
        let init = self.random.usize(1..6).min(insts - 2);
        self.expression(init);
        let local = self.recipe.declare();
        self.scope.push(local);
        body(self, insts - init - 1);
        self.scope.pop();
        self.consume(local);
    }

    fn conditional(&mut self, insts: usize, body: impl Fn(&mut Writer, usize)) {
        let (then, join) = (self.recipe.block(), self.recipe.block());
        let left = insts - 1 - self.branch(insts - 4, then, join);
        self.recipe.enter(then);
        body(self, left);
        self.recipe.push([Step::Jump(join)]);
        self.recipe.enter(join);
    }

    pub fn diamond(&mut self, insts: usize, body: impl Fn(&mut Writer, usize)) {
        let [then, otherwise, join] = [(); 3].map(|()| self.recipe.block());
        let left = insts - 2 - self.branch(insts - 6, then, otherwise);
        for (arm, insts) in [(then, left / 2), (otherwise, left - left / 2)] {
            self.recipe.enter(arm);
            body(self, insts);
            self.recipe.push([Step::Jump(join)]);
        }
        self.recipe.enter(join);
    }

    /// Ends the block with a comparison of up to `spare` instructions. Gives all that it wrote.
    fn branch(&mut self, spare: usize, yes: Block, no: Block) -> usize {
        let operand = self.random.usize(0..4).min(spare);
        self.expression(operand);
        self.expression(0);
        let test = self.pick([Test::Below, Test::Less, Test::Less, Test::Differs]);
        self.recipe.push([Step::Branch(test, yes, no)]);
        operand + 2
    }

    fn counted_loop(&mut self, insts: usize, body: impl Fn(&mut Writer, usize)) {
        let counted = self.recipe.open_loop();
        self.scope.push(counted.counter);
        body(self, insts - 7);
        self.scope.pop();
        self.recipe.close_loop(counted, 1, Step::Const(self.random.i64(3..9)));
    }

    /// A switch with `arms` ways out of `each` instructions, and three instructions before them.
    pub fn switch(&mut self, arms: u32, each: usize, body: impl Fn(&mut Writer, usize)) {
        let arms: Vec<Block> = (0..arms).map(|_| self.recipe.block()).collect();
        let (join, mask) = (self.recipe.block(), arms.len().next_power_of_two() as i64 - 1);
        self.expression(0);
        self.recipe.push([Step::Const(mask), Step::Binary(Binary::And)]);
        self.recipe.push([Step::Switch { first: arms[0], cases: arms.len() as u32 - 1 }]);
        for arm in arms {
            self.recipe.enter(arm);
            body(self, each - 1);
            self.recipe.push([Step::Jump(join)]);
        }
        self.recipe.enter(join);
    }

    pub fn expression(&mut self, insts: usize) {
        match (insts, self.random.u32(0..10)) {
            (0, _) => {
                let at = self.random.usize(..self.scope.len());
                let at = (at + usize::from(self.scope[at] == self.last)) % self.scope.len();
                self.last = self.scope[at];
                self.recipe.push([Step::Get(self.last)]);
            }
            (1, 0..5) => {
                let field = self.field();
                self.recipe.push([Step::Memory, Step::Load(field)]);
            }
            (4.., 0..2) => {
                self.recipe.push([Step::Memory]);
                self.expression(insts - 4);
                self.recipe.push([Step::Const((WORDS as i64 - 1) * 8), Step::Binary(Binary::And)]);
                self.recipe.push([Step::Offset, Step::Load(0)]);
            }
            (2.., 2..4) => {
                self.expression(insts - 2);
                let shift = self.pick([Binary::ShiftLeft, Binary::ShiftRight, Binary::Rotate]);
                self.recipe.push([Step::Const(self.random.i64(1..32)), Step::Binary(shift)]);
            }
            (2.., 4..6) => {
                self.expression(insts - 2);
                let op = self.pick([Binary::Add, Binary::Add, Binary::Mul, Binary::Xor]);
                self.recipe.push([Step::Const(self.random.i64(3..5000)), Step::Binary(op)]);
            }
            _ => {
                let left = self.random.usize(..insts);
                self.expression(left);
                self.expression(insts - 1 - left);
                use Binary::{Add, And, Mul, Or, Sub, Xor};
                let op = self.pick([Add, Add, Add, Sub, Mul, And, Or, Xor]);
                self.recipe.push([Step::Binary(op)]);
            }
        }
    }

    /// An operation that loses nothing of either operand.
    pub fn fold(&mut self) -> Step {
        Step::Binary(self.pick([Binary::Add, Binary::Sub, Binary::Xor]))
    }

    fn field(&mut self) -> i32 {
        self.random.i32(0..WORDS as i32) * 8
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.random.usize(..N)]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_function_has_exactly_the_size_asked_for() {
        for insts in (4..300).chain([10_000]) {
            assert_eq!(super::mixed(insts, insts as u64).insts, insts);
        }
    }
}
