//! The builder, the seal and the interpreter, as a frontend uses them.

mod interpreter;
