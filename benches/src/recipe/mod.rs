//! Functions that belong to no library, so that each builder gets the same work.
//!
//! A recipe is code for a stack machine, which is what many frontends start from. Its function
//! takes the address of [`WORDS`] words and a seed, and returns a word. Every value that it
//! computes reaches that result, a store or a branch, so no optimiser can drop any.

mod chains;
mod mixed;
mod shapes;

pub use chains::{ladder, preset_nest, shared_exit};
pub use mixed::mixed;
pub use shapes::{Shape, checksum_loop, formula};

/// The words of memory that a recipe may touch.
pub const WORDS: usize = 256;

/// The second argument of every call.
pub const SEED: u64 = 1024;

/// Runs a function on fresh memory, and gives a hash of its result and of what it left there.
pub fn outcome(function: impl FnOnce(*mut u64, u64) -> anyhow::Result<u64>) -> anyhow::Result<u64> {
    let mut memory: [u64; WORDS] = std::array::from_fn(|index| scramble(index as u64 + 1));
    let result = function(memory.as_mut_ptr(), SEED)?;
    Ok(memory.iter().fold(result, |hash, &word| scramble(hash) ^ word))
}

/// The host function behind [`Step::Call`].
pub extern "C" fn scramble(word: u64) -> u64 {
    word.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub u32);

/// Block 0 is the entry, and is open from the start.
#[derive(Clone, Copy, Debug)]
pub struct Block(pub u32);

#[derive(Clone, Copy, Debug)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Rotate,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Below,
    Less,
    Differs,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Pushes the first parameter.
    Memory,
    /// Pushes the second parameter.
    Seed,
    Get(Var),
    Set(Var),
    Const(i64),
    Binary(Binary),
    /// Moves an address by a number of bytes.
    Offset,
    Load(i32),
    /// Takes an address and then a value.
    Store(i32),
    Call,
    Open(Block),
    /// Every edge to the block has been made. Cranelift is fastest when it hears this early.
    Complete(Block),
    Jump(Block),
    Branch(Test, Block, Block),
    /// Key `k` leads to the `k`th block from `first`, and any other to the block after those.
    Switch {
        first: Block,
        cases: u32,
    },
    Return,
}

impl Step {
    /// The instructions that it stands for. Parameters and variable accesses are none.
    fn insts(self) -> usize {
        match self {
            Step::Memory | Step::Seed | Step::Get(_) | Step::Set(_) => 0,
            Step::Open(_) | Step::Complete(_) => 0,
            Step::Branch(..) => 2,
            _ => 1,
        }
    }
}

#[derive(Debug, Default)]
pub struct Recipe {
    pub steps: Vec<Step>,
    pub insts: usize,
    pub variables: u32,
    /// The blocks besides the entry.
    pub blocks: u32,
    pub calls: bool,
}

impl Recipe {
    fn push<const N: usize>(&mut self, steps: [Step; N]) {
        self.insts += steps.iter().map(|step| step.insts()).sum::<usize>();
        self.calls |= steps.iter().any(|step| matches!(step, Step::Call));
        self.steps.extend(steps);
    }

    /// A new variable, which takes the value on the stack.
    fn declare(&mut self) -> Var {
        let var = Var(self.variables);
        self.variables += 1;
        self.push([Step::Set(var)]);
        var
    }

    fn block(&mut self) -> Block {
        self.blocks += 1;
        Block(self.blocks)
    }

    /// Opens a block that no later edge leads to.
    fn enter(&mut self, block: Block) {
        self.push([Step::Complete(block), Step::Open(block)]);
    }

    /// Starts a loop, in two instructions.
    fn open_loop(&mut self) -> Loop {
        self.push([Step::Const(0)]);
        let (counter, head) = (self.declare(), self.block());
        self.push([Step::Jump(head), Step::Open(head)]);
        Loop { counter, head }
    }

    /// Adds `stride` to the counter and repeats while it is below `limit`, in four instructions
    /// besides the limit.
    fn close_loop(&mut self, Loop { counter, head }: Loop, stride: i64, limit: Step) {
        let exit = self.block();
        self.push([Step::Get(counter), Step::Const(stride), Step::Binary(Binary::Add)]);
        self.push([Step::Set(counter), Step::Get(counter), limit]);
        self.push([Step::Branch(Test::Below, head, exit), Step::Complete(head)]);
        self.enter(exit);
    }
}

#[derive(Clone, Copy, Debug)]
struct Loop {
    counter: Var,
    head: Block,
}

/// The operand stack of a builder that follows a recipe.
#[derive(Debug)]
pub struct Stack<T>(Vec<T>);

impl<T> Stack<T> {
    pub fn new() -> Stack<T> {
        Stack(Vec::with_capacity(16))
    }

    pub fn push(&mut self, value: T) {
        self.0.push(value);
    }

    pub fn pop(&mut self) -> T {
        self.0.pop().expect("a recipe pushes what it pops")
    }

    /// The top two values, the deeper one first.
    pub fn pair(&mut self) -> [T; 2] {
        let second = self.pop();
        [self.pop(), second]
    }
}
