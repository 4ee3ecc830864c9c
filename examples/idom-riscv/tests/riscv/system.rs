//! The start of a process, and the system calls.

use crate::assembler::*;
use crate::executable::{DATA, TEXT};
use crate::{command, results, run, words};
use std::ffi::OsStr;
use std::io::Write;
use std::time::UNIX_EPOCH;

fn call(code: &mut Code, number: u64, [a0, a1, a2]: [u64; 3]) -> &mut Code {
    code.li(A0, a0).li(A1, a1).li(A2, a2).system_call(number)
}

#[test]
fn the_status_is_the_low_byte_of_the_guests() {
    for (number, value, status) in [(93, 7, 7), (94, 0x1ff, 255), (93, 256, 0)] {
        let guest = call(&mut Code::new(), number, [value, 0, 0]).finish(&[]);
        assert_eq!(run(&guest.bytes()).status.code(), Some(status));
    }
    let aborts = Code::new().system_call(172).li(A1, 6).system_call(129).finish(&[]);
    assert_eq!(run(&aborts.bytes()).status.code(), Some(134));
}

#[test]
fn the_stack_has_the_arguments_the_environment_and_the_auxiliary_vector() {
    // The guest writes its stack, and then reports where that starts.
    let mut code = Code::new();
    code.li(A0, 0).system_call(214).r(0x4000_0033, A2, A0, SP).addi(A1, SP, 0).li(A0, 1);
    let (mut command, file) = command(&code.system_call(64).report(SP).finish(&[]).bytes());
    let not_ascii: &OsStr = cfg_select! {
        unix => std::os::unix::ffi::OsStrExt::from_bytes(b"\xff\xfe"),
        _ => "größe".as_ref(),
    };
    let args = ["--help".as_ref(), "".as_ref(), not_ascii, "two words".as_ref()];
    let output = command.args(args).env_clear().env("A", "b").output().unwrap();
    let (bytes, words) = (output.stdout.clone(), words(output));

    let sp = words[words.len() - 1];
    let string =
        |address: &u64| bytes[(address - sp) as usize..].split(|&it| it == 0).next().unwrap();
    assert_eq!((sp % 16, words[0], words[6]), (0, 5, 0));
    assert_eq!(string(&words[1]), file.path().as_os_str().as_encoded_bytes());
    assert_eq!(
        words[2..6].iter().map(string).collect::<Vec<_>>(),
        args.map(OsStr::as_encoded_bytes)
    );
    assert_eq!(string(&words[7]), b"A=b");
    // Wine adds variables of its own.
    let end = words[7..].iter().position(|&word| word == 0).unwrap();
    assert!(end == 1 || cfg!(windows));
    let pairs: Vec<_> =
        words[8 + end..].as_chunks().0.iter().take_while(|[key, _]| *key != 0).collect();
    assert!(pairs.contains(&&[6, 4096]) && pairs.contains(&&[9, TEXT]), "{pairs:?}");
}

#[test]
fn the_standard_streams_are_the_emulators() {
    let mut code = Code::new();
    call(&mut code, 63, [0, DATA, 100]).report(A0);
    call(&mut code, 63, [0, DATA, 100]).report(A0);
    call(&mut code, 64, [2, DATA + 1, 4]).report(A0);
    let (mut command, _file) = command(&code.finish(&[]).bytes());
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"hello").unwrap();
    drop(writer);
    let output = command.stdin(reader).output().unwrap();
    assert_eq!(output.stderr, b"ello");
    assert_eq!(words(output), [5, 0, 4]);
}

#[test]
fn a_bad_argument_gives_an_error_number() {
    let cases = [
        (64, [1, 0, 1], -14),
        (64, [1, DATA, u64::MAX], -14),
        (64, [1, 0, 0], 0),
        (64, [3, DATA, 1], -9),
        (63, [0, TEXT, 1], -14),
        (63, [7, DATA, 1], -9),
        (57, [3, 0, 0], -9),
        (62, [1, 0, 0], -29),
        (113, [0, TEXT, 0], -14),
    ];
    let mut code = Code::new();
    cases.iter().for_each(|&(number, args, _)| _ = call(&mut code, number, args).report(A0));
    assert_eq!(results(&code.finish(&[])), cases.map(|(.., errno): (_, _, i64)| errno as u64));
}

#[test]
fn a_guest_that_writes_for_ever_ends_when_its_reader_does() {
    let mut code = Code::new();
    let top = code.pc();
    let (mut command, _file) =
        command(&call(&mut code, 64, [1, DATA, 1]).jal(ZERO, top).finish(&[]).bytes());
    let (_, writer) = std::io::pipe().unwrap();
    let output = command.stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(141), &[][..]));
}

#[test]
fn the_heap_grows_and_shrinks() {
    let mut code = Code::new();
    code.li(A0, 0).system_call(214).addi(S0, A0, 0).li(S1, 99);
    let sizes = [4096, 0, 4096, 100 << 20, 3 << 30, 5 << 30];
    for size in sizes {
        code.li(A0, size).add(A0, A0, S0).system_call(214).r(0x4000_0033, A1, A0, S0).report(A1);
        if size > 0 {
            code.load(DOUBLE, A1, A0, -8).report(A1).store(DOUBLE, S1, A0, -8);
        }
    }
    let wanted = [4096, 0, 0, 4096, 0, 100 << 20, 0, 3 << 30, 0, 3 << 30, 99];
    assert_eq!(results(&code.finish(&[])), wanted);
}

#[test]
fn the_clocks_give_the_time() {
    let mut code = Code::new();
    call(&mut code, 113, [0, DATA, 0]);
    call(&mut code, 169, [DATA + 16, 0, 0]).la(T0, DATA);
    (0..4).for_each(|index| _ = code.load(DOUBLE, A0, T0, 8 * index).report(A0));
    let now = || UNIX_EPOCH.elapsed().unwrap().as_micros() as u64;
    let (before, found, after) = (now(), results(&code.finish(&[])), now());
    let times =
        [before, found[0] * 1_000_000 + found[1] / 1000, found[2] * 1_000_000 + found[3], after];
    assert!(times.is_sorted(), "{times:?}");
}
