//! The `print` statement.

use super::{Vm, strings};
use crate::layout::*;
use idom::Trap;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

pub struct Output {
    writer: BufWriter<Stdout>,
    is_terminal: bool,
}

impl Output {
    pub fn new() -> Output {
        Output {
            writer: BufWriter::with_capacity(1 << 16, io::stdout()),
            is_terminal: io::stdout().is_terminal(),
        }
    }
}

pub fn print(vm: &mut Vm, memory: &mut Memory, value: Word) -> Result<(), Trap> {
    vm.print(memory, value).map_err(Trap::host)
}

impl Vm {
    pub fn flush(&mut self) -> io::Result<()> {
        self.output.writer.flush()
    }

    fn print(&mut self, memory: &Memory, value: Word) -> io::Result<()> {
        let (program, header) = (self.program, Header::of(memory, value));
        let function =
            |closure| &program[program[Header::of(memory, closure).function()].name].text;
        let class = || &program[self.shapes[header.shape()].name].text;
        let out = &mut self.output.writer;
        match (as_number(value), header.kind()) {
            (Some(number), _) => write_number(out, number),
            (_, Kind::String) => out.write_all(strings::text(memory, value as usize)),
            (_, Kind::Closure) => write!(out, "<fn {}>", function(value)),
            (_, Kind::BoundMethod) => {
                write!(out, "<fn {}>", function(memory[value as usize + METHOD]))
            }
            (_, Kind::Class) => write!(out, "{}", class()),
            (_, Kind::Instance) => write!(out, "{} instance", class()),
            _ => match value {
                NIL => write!(out, "nil"),
                FALSE => write!(out, "false"),
                TRUE => write!(out, "true"),
                NATIVE_CLOCK => write!(out, "<native fn>"),
                _ => unreachable!("a program never sees the word {value}"),
            },
        }?;
        out.write_all(b"\n")?;
        if self.output.is_terminal { self.flush() } else { Ok(()) }
    }
}

/// Writes what C's `%g` does: six significant digits, without trailing zeros.
fn write_number(out: &mut impl Write, number: f64) -> io::Result<()> {
    let (sign, size) = (if number.is_sign_negative() { "-" } else { "" }, number.abs());
    if size < 1e6 && f64::from(size as u32) == size {
        return write!(out, "{sign}{}", size as u32);
    }
    if !size.is_finite() {
        return write!(out, "{sign}{}", if size.is_nan() { "nan" } else { "inf" });
    }
    let scientific = format!("{size:.5e}");
    let (first, rest) = (&scientific[..1], &scientific[2..7]);
    let exponent: i32 = scientific[8..].parse().expect("the form is `1.23456e7`");
    match exponent {
        -4..0 => {
            let zeros = &"000"[..(-1 - exponent) as usize];
            write!(out, "{sign}0.{zeros}{first}{}", rest.trim_end_matches('0'))
        }
        0..=5 => {
            let (whole, fraction) = rest.split_at(exponent as usize);
            write!(out, "{sign}{first}{whole}")?;
            write_fraction(out, fraction)
        }
        _ => {
            write!(out, "{sign}{first}")?;
            write_fraction(out, rest)?;
            write!(out, "e{exponent:+03}")
        }
    }
}

fn write_fraction(out: &mut impl Write, digits: &str) -> io::Result<()> {
    match digits.trim_end_matches('0') {
        "" => Ok(()),
        digits => write!(out, ".{digits}"),
    }
}
