//! Calling conventions as data, and the one walk that gives each word of a signature its carrier.

use super::{ByClass, Class, Reg, RegSet, Width};
use idom_builder::{Signature, Ty};

/// Where the arguments and results of a call travel, and what the callee keeps.
///
/// What finds no register goes on the stack, results after arguments.
#[derive(Debug)]
pub(crate) struct Convention {
    pub args: ByClass<&'static [Reg]>,
    pub results: ByClass<&'static [Reg]>,
    pub counting: Counting,
    pub callee_saved: RegSet,
    /// How many bytes of such a register the callee keeps.
    pub saved_bytes: ByClass<u32>,
    /// Bytes below the stack arguments that the callee may overwrite.
    pub shadow_bytes: u32,
    pub pops: Pops,
    pub packing: Packing,
    pub structs: Structs,
    /// Holds the address for a struct result that gets no register. Without one, that is the first
    /// argument, and the callee returns it.
    pub result_address: Option<Reg>,
    /// Where a 128-bit integer is returned. As an argument it is a struct.
    pub wide_result: Class,
    pub variadic: Variadic,
    /// If there is one, the frames of functions under this convention have [marks](super::FrameMark),
    /// and one that calls keeps its address in this register.
    pub frame_pointer: Option<Reg>,
}

/// Who frees the arguments on the stack. The results there always stay the caller's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pops {
    Caller,
    /// The callee, so that a tail call can put more or fewer in their place. They are padded to a
    /// multiple of `alignment`, so that the stack pointer stays aligned.
    Callee {
        alignment: u32,
    },
}

/// Which of its class's registers an argument takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counting {
    /// The next that is free.
    ByClass,
    /// The third argument takes the third, whatever the classes of the first two.
    ByPosition,
}

/// How much of the stack an argument takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    /// Whole words of eight bytes.
    Words,
    /// A scalar, or a struct of floats, takes only its own size.
    Tight,
}

/// How a struct is passed by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Structs {
    /// Up to 16 bytes go in a register for each 8, which is a float one if those hold only floats.
    /// A larger struct, or one for which too few registers are left, is copied among the stack
    /// arguments.
    WordsOrStack,
    /// One of 1, 2, 4 or 8 bytes goes as an integer, and any other as the address of a copy.
    IntegerOrAddress,
    /// Up to four floats of one type each take a float register. Any other of up to 16 bytes takes an
    /// integer register for each 8, and a larger one goes as the address of a copy. If too few
    /// registers are left it goes on the stack, and no later argument takes one of that class.
    FloatsWordsOrAddress {
        /// Whether one whose fields are aligned to 16 starts in an even register.
        aligns_pairs: bool,
    },
}

/// What a variadic callee needs to find its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variadic {
    /// The number of float registers that hold arguments, in this register.
    FloatCountIn(Reg),
    /// A copy of each float in the integer register of its position.
    FloatsInIntsToo,
    /// Nothing more than any other callee.
    LikeTheRest,
    /// All those after the `...` on the stack, in whole words.
    OnStack,
}

/// The conventions in use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conventions {
    /// Between generated functions. An integer is extended with zeros to its whole word, and a
    /// reserved register points at the context of the current entry.
    pub own: &'static Convention,
    /// Of Rust's entry into generated code, and of the routines that such code relies on.
    pub runtime: &'static Convention,
    /// Of a module's C imports and exports.
    pub c: &'static Convention,
}

/// Where one word of an argument or a result travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Carrier {
    Reg(Reg),
    /// An offset from the stack pointer at the call.
    Stack(u32),
}

/// Hands out the carriers of a call in order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carriers {
    pub convention: &'static Convention,
    regs: &'static ByClass<&'static [Reg]>,
    /// How many registers of each class are taken.
    pub taken: ByClass<usize>,
    /// The bytes of stack that are taken.
    pub stack: u32,
    pub packing: Packing,
}

impl Carriers {
    pub fn for_args(convention: &'static Convention) -> Carriers {
        let (regs, stack) = (&convention.args, convention.shadow_bytes);
        Carriers { convention, regs, taken: ByClass::default(), stack, packing: convention.packing }
    }

    /// The bytes that the callee pops, once the arguments have their carriers.
    pub fn popped(self) -> u32 {
        match self.convention.pops {
            Pops::Caller => 0,
            Pops::Callee { alignment } => self.stack.next_multiple_of(alignment),
        }
    }

    /// Those of the results, once the arguments have theirs.
    pub fn for_results(self) -> Carriers {
        let (regs, stack) = (&self.convention.results, self.stack.max(self.popped()));
        Carriers { regs, taken: ByClass::default(), stack, ..self }
    }

    pub fn next(&mut self, width: Width) -> Carrier {
        let class = width.class();
        let Some(&reg) = self.regs[class].get(self.taken[class]) else {
            return Carrier::Stack(self.reserve(width.size().bytes(), 8));
        };
        match self.convention.counting {
            Counting::ByClass => self.taken[class] += 1,
            Counting::ByPosition => self.taken.0.iter_mut().for_each(|taken| *taken += 1),
        }
        Carrier::Reg(reg)
    }

    /// Takes some stack, and gives its offset.
    pub fn reserve(&mut self, size: u32, align: u32) -> u32 {
        let unit = if self.packing == Packing::Words { 8 } else { 1 };
        let offset = self.stack.next_multiple_of(align.max(unit));
        self.stack = offset + size.next_multiple_of(unit);
        offset
    }

    /// How many registers of `class` are left.
    pub fn left(&self, class: Class) -> usize {
        self.regs[class].len().saturating_sub(self.taken[class])
    }

    /// Leaves no register of `class` for what follows.
    pub fn exhaust(&mut self, class: Class) {
        self.taken[class] = self.regs[class].len();
    }

    /// The width and the next carrier of each word of `types`, and its offset where Rust holds them.
    pub fn words(&mut self, types: &[Ty]) -> impl Iterator<Item = (Width, Carrier, i32)> {
        let widths = types.iter().map(|&ty| Width::words(ty));
        widths.flat_map(|(width, count)| std::iter::repeat_n(width, count)).scan(0, |end, width| {
            let offset = std::mem::replace(end, *end + width.bytes().max(8) as i32);
            Some((width, self.next(width), offset))
        })
    }

    /// The bytes of stack that the arguments and results of `signature` take.
    pub fn stack_for(mut self, signature: &Signature) -> u32 {
        self.words(signature.params()).for_each(drop);
        self = self.for_results();
        self.words(signature.results()).for_each(drop);
        self.stack
    }
}
