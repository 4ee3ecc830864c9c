//! `print`: Rust closures, imported so that generated code can call them.

use crate::syntax::{BOOL, CHAR, FLOAT, Result, Type};
use idom::{Block, Func, Module, Trap, Value};
use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Standard output, and the imports that write to it.
pub struct Output {
    sink: Sink,
    int: Func<i64, ()>,
    bool: Func<bool, ()>,
    float: Func<f64, ()>,
    char: Func<u32, ()>,
}

#[derive(Clone)]
struct Sink(Arc<Mutex<BufWriter<Stdout>>>);

impl Sink {
    fn lock(&self) -> MutexGuard<'_, BufWriter<Stdout>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An import that returns a trap stops the generated code, whose caller gets that trap.
    fn write(&self, value: impl Display) -> std::result::Result<(), Trap> {
        write!(self.lock(), "{value}").map_err(Trap::host)
    }
}

impl Output {
    pub fn import(module: &Module) -> Output {
        let sink = Sink(Arc::new(Mutex::new(BufWriter::new(io::stdout()))));
        let [ints, bools, floats, chars] = std::array::from_fn(|_| sink.clone());
        let to_char = |code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
        Output {
            sink,
            int: module.import("print_int", move |value: i64| ints.write(value)),
            bool: module.import("print_bool", move |value: bool| bools.write(value)),
            float: module.import("print_float", move |value: f64| floats.write(float_text(value))),
            char: module.import("print_char", move |code: u32| chars.write(to_char(code))),
        }
    }

    /// Emits code that prints `values` as one line. A pointer prints as the integer that holds it.
    pub fn print<'f>(&self, b: &Block<'f, 'f>, values: &[(Value<'f, 'f>, Type)]) -> Result<()> {
        for (index, &(value, ty)) in values.iter().enumerate() {
            if index > 0 {
                b.call(self.char, u32::from(' '));
            }
            match ty {
                BOOL => b.call(self.bool, value.typed()?),
                FLOAT => b.call(self.float, value.typed()?),
                CHAR => b.call(self.char, value.typed()?),
                _ => b.call(self.int, value.typed()?),
            }
        }
        b.call(self.char, u32::from('\n'));
        Ok(())
    }

    pub fn flush(&self) -> io::Result<()> {
        self.sink.lock().flush()
    }
}

/// Seventeen decimals, with an exponent if the number is very large or very small.
fn float_text(value: f64) -> String {
    if value.is_infinite() {
        if value < 0.0 { "-Infinity" } else { "Infinity" }.to_owned()
    } else if value == 0.0 || value.abs().log10().abs() < 10.0 {
        format!("{value:.17}")
    } else if value.abs() < 1.0 {
        format!("{value:.17e}")
    } else {
        format!("{value:.17e}").replace('e', "e+")
    }
}
