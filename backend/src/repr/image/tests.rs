//! Compares the table of sites with the calls that a decoder finds in the code.

#![cfg(x64)]

use crate::Compiler;
use crate::pipeline::Pipeline;
use crate::repr::{SiteKind, Symbol};
use iced_x86::{Decoder, DecoderOptions, Mnemonic};

/// The loop has padding, and jumps both short and long, which move the sites after them.
const TEXT: &str = "idom 1
    import @host(i64) -> i64
    import c @take(struct {[i64; 20]})
    fn @inlined(%a: i64, %b: i64) -> i64 {
        %quotient: i64 = udiv %a, %b
        return %quotient
    }
    fn @called(%a: i64) -> i64 {
        %again: i64 = call @called(%a)
        return %again
    }
    fn @main(%p: ptr, %q: ptr, %n: i64, %big: ref {[i64; 20]}) {
    entry:
        jump loop(%n)
    loop(%i: i64):
        charge %n
        %a: i64 = call @inlined(%n, %i)
        %b: i64 = call @called(%a)
        %c: i64 = call @host(%b)
        %d: i64 = call_indirect %p(%c) as (i64) -> i64
        %e: i64 = call_c %q(%d) as (i64) -> i64
        copy %p, %q, %e
        call @take(%big)
        %is_rare: bool = eq %e, %n
        branch %is_rare, rare, latch
    rare cold:
        %f: i64 = call @called(%e)
        trap user(1)
    latch:
        %more: bool = ult %e, %n
        branch %more, loop(%e), done
    done:
        %g: i64 = call @called(%i)
        return
    }";

/// For each site: the function that holds it, what it is, and its origin.
const SITES: &str = "\
inlined: DivisionByZero in inlined at %quotient: i64 = udiv %a, %b
called: call in called at %again: i64 = call @called(%a)
called: StackOverflow in called
main: call in main at %b: i64 = call @called(%a)
main: call in main at %c: i64 = call @host(%b)
main: call in main at %d: i64 = call_indirect %p(%c) as (i64) -> i64
main: call in main at %e: i64 = call_c %q(%d) as (i64) -> i64
main: call in main at copy %p, %q, %e
main: call in main at call @take(%big)
main: call in main at call @take(%big)
main: call in main at %g: i64 = call @called(%i)
main: call in main at %f: i64 = call @called(%e)
main: StackOverflow in main
main: OutOfFuel in main at charge %n
main: DivisionByZero in inlined at %quotient: i64 = udiv %a, %b
main: inlined in main at %a: i64 = call @inlined(%n, %i)
main: Host in main at %c: i64 = call @host(%b)
main: User(1) in main at trap user(1)
";

#[test]
fn the_sites_are_every_call_and_trap_stub_in_order_with_their_origins() {
    for few_registers in [false, true] {
        let settings = Compiler::new()
            .few_registers(few_registers)
            .checked_settings::<crate::target::x64::X64>();
        let (program, image) = Pipeline::default().compile_text(TEXT, &settings);
        let decoder = Decoder::new(64, &image.code, DecoderOptions::NONE).into_iter();
        let calls: Vec<_> = decoder.filter(|inst| inst.mnemonic() == Mnemonic::Call).collect();
        let returns: Vec<_> = calls.iter().map(|call| call.next_ip32()).collect();
        let groups = image.sites.chunk_by(|a, b| a.return_offset == b.return_offset);
        assert_eq!(Vec::from_iter(groups.map(|sites| sites[0].return_offset)), returns);

        let mut found = String::new();
        for (index, site) in image.sites.iter().enumerate() {
            let call = calls[returns.binary_search(&site.return_offset).unwrap()];
            let holder =
                image.funcs.iter().find(|func| func.code.contains(&(call.ip() as usize))).unwrap();
            assert!(holder.sites.contains(&index));
            let is_stub = image.references.iter().any(|to| {
                to.symbol == Symbol::TrapExit
                    && (call.ip32()..call.next_ip32()).contains(&to.offset)
            });
            assert_eq!(is_stub, site.kind != SiteKind::Call);
            let what = match site.kind {
                SiteKind::Call => "call".to_owned(),
                SiteKind::Inlined => "inlined".to_owned(),
                SiteKind::Trap(kind) => format!("{kind:?}"),
            };
            let name = |func| &program.func(func).name;
            let line = TEXT
                .lines()
                .nth(site.origin.place(&program).location().line() as usize - 1)
                .unwrap();
            let at = site.origin.inst.map_or(String::new(), |_| format!(" at {}", line.trim()));
            found += &format!("{}: {what} in {}{at}\n", name(holder.func), name(site.origin.func));
        }
        assert!(found == SITES, "{}", similar::TextDiff::from_lines(SITES, &found).unified_diff());
    }
}
