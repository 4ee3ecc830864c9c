//! How values and objects lie in memory. Generated code and the runtime both follow it.
//!
//! Memory is one array of words, and an *address* is an index into it. So generated code needs no
//! raw pointer, and a mistake in the compiler cannot reach any other memory.
//!
//! A value is one word. Below [`NUMBERS`] it is the address of an object, and otherwise it is the
//! bits of an `f64` plus `NUMBERS`. This is NaN boxing: the floats that would wrap round to an
//! address are NaNs that no arithmetic makes. One comparison then tests the type and the bounds.

use crate::syntax::{FunctionId, LiteralId, Program, SiteId};

/// A Lox value, or an object's header.
pub type Word = u64;

/// It takes 1 GiB of address space. Only the pages that are used take memory.
pub type Memory = [Word; 1 << 27];

pub const NUMBERS: Word = 1 << 27;

/// What a global or a field holds before it is first assigned. Fresh memory and roots hold it.
pub const UNDEFINED: Word = 0;
pub const NIL: Word = 1;
/// Every value above this is truthy.
pub const FALSE: Word = 2;
pub const TRUE: Word = 3;
pub const NATIVE_CLOCK: Word = 4;
/// The address of the first static variable.
pub const STATICS: usize = 5;

pub fn as_number(value: Word) -> Option<f64> {
    value.checked_sub(NUMBERS).map(f64::from_bits)
}

/// An object is a header and the words that follow it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The collector has copied it, and the payload is the new address. No value has this header,
    /// so an inline cache that is zero matches nothing.
    Moved,
    /// `nil`, a Boolean or the native function, which their addresses tell apart.
    Constant,
    /// The payload is the length, and the bytes follow. Equal strings are one object.
    String,
    /// The payload is its [`Entry`], and the captured variables follow.
    Closure,
    /// One value follows.
    Cell,
    /// The payload is its [`Entry`]. The size of its instances and its methods follow.
    Class,
    /// The payload is the class, and the fields follow.
    Instance,
    /// The payload is its [`Entry`]. The receiver and the closure follow.
    BoundMethod,
}

// Where things are, counting from an object's header.
pub const CELL_VALUE: usize = 1;
pub const CAPTURES: usize = 1;
pub const INSTANCE_WORDS: usize = 1;
/// The first method of any class. It is [`UNDEFINED`] if there is no initializer.
pub const INITIALIZER: usize = 2;
pub const RECEIVER: usize = 1;
pub const METHOD: usize = 2;

/// The first word of an object.
///
/// | Bits | Hold |
/// |---|---|
/// | 0 to 19 | The shape of a class or an instance |
/// | 20 to 22 | The [`Kind`] |
/// | 23 to 31 | One more than its arity if it can be called, and otherwise 0 |
/// | 32 to 63 | The payload |
///
/// An entry of an inline cache is a header too, whose payload is what the look-up found.
#[derive(Clone, Copy)]
pub struct Header(pub Word);

pub const SHAPE_MASK: Word = (1 << KIND_SHIFT) - 1;
const KIND_SHIFT: u32 = 20;
pub const ARITY_SHIFT: u32 = 23;
pub const ARITY_MASK: Word = (1 << PAYLOAD_SHIFT) - (1 << ARITY_SHIFT);
pub const PAYLOAD_SHIFT: u32 = 32;

/// Stands for the positions of the fields and methods that some classes share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShapeId(pub usize);

impl Header {
    pub fn new(kind: Kind) -> Header {
        Header((kind as Word) << KIND_SHIFT)
    }

    pub fn with_shape(self, shape: ShapeId) -> Header {
        Header(self.0 | shape.0 as Word)
    }

    pub fn with_arity(self, arity: usize) -> Header {
        Header(self.0 | (arity as Word + 1) << ARITY_SHIFT)
    }

    pub fn with_payload(self, payload: usize) -> Header {
        Header(Word::from(self.0 as u32) | (payload as Word) << PAYLOAD_SHIFT)
    }

    /// The header of `value`. A number counts as a constant.
    pub fn of(memory: &Memory, value: Word) -> Header {
        memory.get(value as usize).map_or(Header::new(Kind::Constant), |&word| Header(word))
    }

    pub fn kind(self) -> Kind {
        use Kind::*;
        let kinds = [Moved, Constant, String, Closure, Cell, Class, Instance, BoundMethod];
        kinds[(self.0 >> KIND_SHIFT) as usize % kinds.len()]
    }

    pub fn shape(self) -> ShapeId {
        ShapeId((self.0 & SHAPE_MASK) as usize)
    }

    pub fn arity(self) -> Option<usize> {
        ((self.0 as u32 >> ARITY_SHIFT) as usize).checked_sub(1)
    }

    pub fn payload(self) -> usize {
        (self.0 >> PAYLOAD_SHIFT) as usize
    }

    /// The function of a closure.
    pub fn function(self) -> FunctionId {
        FunctionId(self.payload() - STUBS.len())
    }
}

/// An entry of a function table: the code that a call runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Stub(Stub),
    Function(FunctionId),
}

/// Generated code that calls something other than a closure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stub {
    Construct,
    /// Makes room for an instance, and goes back to `Construct`.
    MakeRoom,
    BoundMethod,
    Clock,
}

const STUBS: [Stub; 4] = [Stub::Construct, Stub::MakeRoom, Stub::BoundMethod, Stub::Clock];

impl Entry {
    pub fn count(program: &Program) -> usize {
        STUBS.len() + program.functions.len()
    }

    pub fn at(index: usize) -> Entry {
        match index.checked_sub(STUBS.len()) {
            Some(function) => Entry::Function(FunctionId(function)),
            None => Entry::Stub(STUBS[index]),
        }
    }

    pub fn index(self) -> usize {
        match self {
            Entry::Stub(stub) => stub as usize,
            Entry::Function(function) => STUBS.len() + function.0,
        }
    }
}

pub fn string_words(len: usize) -> usize {
    1 + len.div_ceil(size_of::<Word>())
}

/// The most entries of one inline cache, and roughly of all together.
const MAX_WAYS: usize = 32;
const MAX_CACHE_WORDS: usize = 1 << 20;

/// The part of memory that never moves: constants, static variables, inline caches and literals.
pub struct StaticArea {
    /// The entries of each inline cache, a power of two. The low bits of a shape choose one.
    pub ways: usize,
    pub caches: std::ops::Range<usize>,
    literals: Vec<usize>,
    pub end: usize,
}

impl StaticArea {
    pub fn new(program: &Program) -> StaticArea {
        let affordable = MAX_CACHE_WORDS / program.sites.len().max(1);
        let ways = program.classes.len().min(MAX_WAYS).min(affordable).next_power_of_two();
        let start = STATICS + program.statics;
        let caches = start..start + ways * program.sites.len();
        let (mut literals, mut end) = (Vec::new(), caches.end);
        for text in &program.literals {
            literals.push(end);
            end += string_words(text.len());
        }
        StaticArea { ways, caches, literals, end }
    }

    pub fn cache(&self, site: SiteId) -> usize {
        self.caches.start + self.ways * site.0
    }

    pub fn literal(&self, literal: LiteralId) -> usize {
        self.literals[literal.0]
    }
}
