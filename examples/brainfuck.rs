//! A Brainfuck compiler. The program arrives at run time, and becomes loops over a checked tape.
//!
//! `cargo run --release --example brainfuck -- program.b`, with the program's input on stdin.

use idom::{Block, Compiled, Func, Module, Trap, Value, Var, emit};
use std::io::{self, Read, Write};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const TAPE_CELLS: usize = 1 << 16;
/// The generator recurses on brackets, so their depth has a limit.
const MAX_DEPTH: usize = 256;
const GREETING: &str = "++++++++[>+++++++++++++<-]>+.-----.+++++++++++.--.[-]++++++++++.";

enum Command {
    Add(u8),
    Move(isize),
    Read,
    Write,
    Loop(Vec<Command>),
}

/// Merges each run of `+` and `-`, and of `<` and `>`, into one command.
fn parse(source: &[u8]) -> Result<Vec<Command>> {
    let (mut commands, mut outer) = (Vec::new(), Vec::new());
    for &byte in source {
        let sign: i8 = if matches!(byte, b'+' | b'>') { 1 } else { -1 };
        match (byte, commands.last_mut()) {
            (b'+' | b'-', Some(Command::Add(sum))) => *sum = sum.wrapping_add_signed(sign),
            (b'+' | b'-', _) => commands.push(Command::Add(sign as u8)),
            (b'>' | b'<', Some(Command::Move(sum))) => *sum += isize::from(sign),
            (b'>' | b'<', _) => commands.push(Command::Move(sign.into())),
            (b',', _) => commands.push(Command::Read),
            (b'.', _) => commands.push(Command::Write),
            (b'[', _) if outer.len() == MAX_DEPTH => {
                return Err(format!("loops nest more than {MAX_DEPTH} deep").into());
            }
            (b'[', _) => outer.push(std::mem::take(&mut commands)),
            (b']', _) => {
                let body = std::mem::replace(&mut commands, outer.pop().ok_or("a `]` has no `[`")?);
                commands.push(Command::Loop(body));
            }
            _ => {}
        }
    }
    if outer.is_empty() { Ok(commands) } else { Err("a `[` has no `]`".into()) }
}

struct Machine<'f> {
    tape: Value<'f, 'f, &'static mut [u8]>,
    head: Var<'f, 'f, usize>,
    read: Func<(), u8>,
    write: Func<u8, ()>,
}

impl<'f> Machine<'f> {
    fn run(&self, b: &mut Block<'f, '_>, commands: &[Command]) {
        let &Machine { tape, head, read, write } = self;
        emit!(b, {
            #[host]
            for command in commands {
                #[host]
                match command {
                    Command::Add(amount) => tape[head] += amount,
                    Command::Move(cells) => head += cells as usize,
                    Command::Read => tape[head] = read(),
                    Command::Write => write(tape[head]),
                    // An odd step reaches zero from any value.
                    Command::Loop(body) if matches!(body[..], [Command::Add(1 | 255)]) => {
                        tape[head] = 0
                    }
                    Command::Loop(body) => {
                        while tape[head] != 0 {
                            host!(|b| self.run(b, body));
                        }
                    }
                }
            }
        });
    }
}

fn compile(
    source: &[u8],
    read: impl Fn() -> io::Result<u8> + Send + Sync + 'static,
    write: impl Fn(u8) -> io::Result<()> + Send + Sync + 'static,
) -> Result<Compiled<&'static mut [u8], ()>> {
    let (commands, module) = (parse(source)?, Module::new());
    let read = module.import("read", move || read().map_err(Trap::host));
    let write = module.import("write", move |byte: u8| write(byte).map_err(Trap::host));
    let program = module.declare("program");
    module.define(program, |mut b, tape, ret| {
        Machine { tape, head: b.var(0), read, write }.run(&mut b, &commands);
        b.jump(ret, ());
    })?;
    Ok(idom::compile(&module)?.get(program)?)
}

fn command() -> Result<()> {
    let source = match std::env::args_os().nth(1) {
        Some(file) => {
            std::fs::read(&file).map_err(|error| format!("{}: {error}", file.display()))?
        }
        None => GREETING.into(),
    };
    // The end of the input reads as 0.
    let read = || io::stdin().lock().bytes().next().unwrap_or(Ok(0));
    compile(&source, read, |byte| io::stdout().write_all(&[byte]))?
        .call(&mut vec![0; TAPE_CELLS])?;
    Ok(io::stdout().flush()?)
}

fn main() {
    if let Err(error) = command() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

#[test]
fn programs_read_write_and_stay_on_the_tape() -> Result<()> {
    let output = |source: &str| -> Result<Vec<u8>> {
        let (sender, bytes) = std::sync::mpsc::channel();
        let write = move |byte| sender.send(byte).map_err(io::Error::other);
        compile(source.as_bytes(), || Ok(6), write)?.call(&mut [0; 8])?;
        Ok(bytes.try_iter().collect())
    };
    assert_eq!(output(GREETING)?, b"idom\n");
    assert_eq!(output("square: ,[>,[>+<-]<-]>>.")?, [36]);
    assert!(output("<+").unwrap_err().to_string().contains("out of bounds"));
    assert_eq!(output("[[]").unwrap_err().to_string(), "a `[` has no `]`");
    Ok(())
}
