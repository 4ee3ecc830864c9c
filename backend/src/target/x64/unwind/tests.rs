use super::*;
use crate::pipeline::Pipeline;
use crate::repr::RegSet;
use crate::target::x64::X64;
use crate::target::x64::registers::{RBP, RBX, xmm};
use crate::{Compiler, Triple};
use iced_x86::{Decoder, DecoderOptions, FlowControl, Mnemonic, Register};

/// The expected bytes are what LLVM's assembler makes of the same `.seh_` directives.
#[test]
fn the_codes_are_those_of_an_assembler() {
    let bytes = |state, offsets: &[u32]| {
        let mut code = Vec::new();
        write_info(state, offsets.iter().copied(), &mut code);
        code.iter().map(|byte| format!("{byte:02x}")).collect::<String>()
    };
    let (pushed, stored) =
        (RegSet::of(&[RBX, RBP]) | RegSet(3 << 12), RegSet::of(&[xmm(6), xmm(15)]));
    assert_eq!(
        bytes(
            FrameState { pushed, room: 40, pointer: Some(RBP), stored },
            &[1, 2, 4, 6, 10, 13, 17, 23]
        ),
        "01170a0517f80100116800000d030a4206d004c002500130"
    );
    for (room, expected) in [
        (128, "0107010007f20000"),
        (136, "0107020007011100"),
        (524_280, "010702000701ffff"),
        (524_288, "010703000711000008000000"),
    ] {
        assert_eq!(bytes(FrameState { room, ..FrameState::default() }, &[7]), expected);
    }
}

/// Compiles every file test for Windows, and reads the table beside the decoded code.
#[test]
fn tables_keep_the_rules_that_wine_does_not_check() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests");
    let settings = Compiler::new().target(Triple::X64Windows).checked_settings::<X64>();
    let (mut jumps, mut steps) = (0, 0);
    for path in
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|it| it.is_file())
    {
        println!("compiling {}", path.display());
        let (_, mut image) =
            Pipeline::default().compile_text(&std::fs::read_to_string(&path).unwrap(), &settings);
        let table = describe(&mut image);
        if table.is_empty() {
            continue;
        }
        assert!(table.iter().all(|entry| entry.start < entry.end && entry.info % 4 == 0));
        assert!(table.windows(2).all(|pair| pair[0].end <= pair[1].start));
        let entry_at = |at: u64| table.iter().find(|it| (it.start..it.end).contains(&(at as u32)));
        let info = |entry: &RuntimeFunction| &image.code[entry.info as usize..];
        let primary = |at| {
            let entry = entry_at(at)?;
            let linked = || u32::from_le_bytes(*info(entry)[4..].first_chunk().unwrap());
            Some(if info(entry)[0] & IS_CHAINED == 0 { entry.start } else { linked() })
        };
        for &(start, note) in image.notes() {
            if !matches!(note, crate::repr::Note::Start(_)) {
                continue;
            }
            let is_end = |it: &&(u32, _)| it.0 >= start && it.1 == crate::repr::Note::Data;
            let code =
                &image.code[start as usize..image.notes().iter().find(is_end).unwrap().0 as usize];
            for inst in Decoder::with_ip(64, code, start.into(), DecoderOptions::NONE) {
                let entry = entry_at(inst.ip()).expect("all code has an entry");
                let [flags, prologue, slots, ..] = *info(entry) else { unreachable!() };
                let offset = inst.next_ip() as u32 - entry.start;
                let has_frame = flags & IS_CHAINED != 0 || (slots > 0 && offset > prologue.into());
                match inst.flow_control() {
                    // A return address is in the entry of its call.
                    FlowControl::Call | FlowControl::IndirectCall => {
                        assert_eq!(entry_at(inst.next_ip()), Some(entry))
                    }
                    // No jump with a frame looks like a tail call.
                    FlowControl::UnconditionalBranch if has_frame => {
                        let target = inst.near_branch_target();
                        assert_eq!(primary(target), primary(inst.ip()));
                        assert_ne!(primary(target), Some(target as u32));
                        jumps += 1;
                    }
                    _ => {}
                }
                // Each change of a prologue to the stack has a code, at the offset of its end.
                let changes =
                    inst.mnemonic() == Mnemonic::Push || inst.op0_register() == Register::RSP;
                if changes && inst.mnemonic() != Mnemonic::Cmp && offset <= prologue.into() {
                    let codes = info(entry)[4..][..2 * usize::from(slots)].as_chunks::<2>().0;
                    let code = codes.iter().find(|code| u32::from(code[0]) == offset).unwrap();
                    let is_push = inst.mnemonic() == Mnemonic::Push;
                    assert_eq!(
                        is_push,
                        code[1] == (inst.op0_register().number() as u8) << 4 | PUSH
                    );
                    steps += 1;
                }
            }
        }
    }
    assert!(jumps > 10 && steps > 30, "{jumps} jumps and {steps} steps");
}
