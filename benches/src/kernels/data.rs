//! What the kernels read and write. Both crates compile this file, and every type is `repr(C)`.

/// The length of a column. The columns of one kernel fit the first- or second-level cache.
pub const ROWS: usize = 4000;

/// The length of a branchy kernel's input, which is too long for the processor to learn by heart.
pub const LONG: usize = 1 << 17;

/// The side of a square matrix or image that fits a column.
pub const SIDE: usize = 60;

#[cfg_attr(not(without_idom), derive(idom::Element))]
#[repr(C)]
pub struct Order {
    pub price: i64,
    pub quantity: i32,
    pub day: i32,
}

#[cfg_attr(not(without_idom), derive(idom::Element))]
#[repr(C)]
pub struct Frame {
    pub left: f32,
    pub right: f32,
}

/// A node of a search tree. The root is node 0, so 0 also stands for no child.
#[cfg_attr(not(without_idom), derive(idom::Element))]
#[repr(C)]
pub struct Node {
    pub key: u32,
    pub left: u32,
    pub right: u32,
}

/// Values are random unless their comment says otherwise.
#[repr(C, align(64))]
pub struct Data {
    /// From 0 to 199.
    pub integers: [i64; ROWS],
    /// Rising.
    pub times: [i64; ROWS],
    /// From 0 to 999.
    pub prices: [f64; ROWS],
    /// From 0 to 0.1.
    pub discounts: [f64; ROWS],
    /// From 0 to 999.
    pub days: [i32; ROWS],
    /// From -1,000 to 999.
    pub amounts: [i32; ROWS],
    /// Below 256.
    pub codes: [u32; ROWS],
    /// Two channels, from -2 to 2.
    pub signal: [[f32; ROWS]; 2],
    pub pcm: [[i16; ROWS]; 2],
    /// Red, green, blue and alpha.
    pub planes: [[u8; ROWS]; 4],
    /// 0 or 1.
    pub valid: [u8; ROWS],
    /// Below 60.
    pub opcodes: [u8; 64],
    pub orders: [Order; ROWS],
    pub frames: [Frame; ROWS],
    pub words: [u32; LONG],
    pub bytes: [u8; LONG],
    /// Lines of CSV in UTF-8, with words, numbers and quoted fields.
    pub text: [u8; LONG],
    /// Two rising lists, which share about a third of their values.
    pub sorted: [[u32; LONG]; 2],
    pub tree: [Node; ROWS],
    pub out: Output,
}

/// Each sample starts with the same random values here.
#[repr(C, align(64))]
pub struct Output {
    pub longs: [i64; ROWS],
    pub doubles: [f64; ROWS],
    pub ints: [i32; ROWS],
    pub floats: [f32; ROWS],
    pub shorts: [i16; ROWS],
    pub words: [u32; LONG],
    pub bytes: [u8; LONG],
}

/// The bytecode for the interpreter: it sums the lengths of the Collatz sequences of `n` down to 1.
/// Register 0 starts as `n`.
#[rustfmt::skip]
pub const BYTECODE: &[u8] = {
    let [halt, push, get, set, add, sub, mul, and, shr, jump, jump_if_zero] =
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
    let (n, x, steps) = (0, 1, 2);
    let (start, step, even, next, end) = (0, 8, 41, 50, 59);
    &[
        /* start */ get, n, jump_if_zero, end, get, n, set, x,
        /* step */ get, x, push, 1, sub, jump_if_zero, next,
        get, steps, push, 1, add, set, steps,
        get, x, push, 1, and, jump_if_zero, even,
        get, x, push, 3, mul, push, 1, add, set, x, jump, step,
        /* even */ get, x, push, 1, shr, set, x, jump, step,
        /* next */ get, n, push, 1, sub, set, n, jump, start,
        /* end */ get, steps, halt,
    ]
};
