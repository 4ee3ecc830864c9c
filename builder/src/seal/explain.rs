//! Puts a fault into words, with the user's lines.

use super::Flow;
use super::fault::{Fault, Flaw, Receiver, Wanted};
use crate::draft::Draft;
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{FuncId, InstId};
use crate::program::Program;

#[cold]
pub(super) fn explain(
    fault: Fault,
    draft: &Draft,
    _: &Flow,
    program: &Program,
    func: FuncId,
) -> Error {
    let at = |inst: InstId| draft.body.author(draft.body.sites[inst.index()]);
    let report = match fault {
        Fault::Reported(report) => report,
        Fault::Unterminated(block) => {
            Report::new(ErrorKind::Unterminated, "a reachable block has no terminator")
                .note("made", draft.body.author(draft.blocks[block.index()].site))
        }
        Fault::NotDominated { value, user } => Report::new(
            ErrorKind::NotDominated,
            "a value is used where it may not have been computed",
        )
        .note("defined", at(value))
        .note("used", at(user)),
        Fault::Unset { get } => {
            Report::new(ErrorKind::Unset, "a variable is read where it may not have been set")
                .note("read", at(get))
        }
        Fault::Invalid { user, flaw } => {
            let op = draft.body.insts[user.index()].op;
            let receiver = |to| match to {
                Receiver::Block(block) => format!("block {}", block.index()),
                Receiver::Callee => "the callee".to_owned(),
                Receiver::Return => "`return`".to_owned(),
            };
            match flaw {
                Flaw::Operand { index, found, wanted } => {
                    let wanted = match wanted {
                        Wanted::Exactly(ty) => format!("`{ty}`"),
                        Wanted::Kind(kind) => kind.to_owned(),
                    };
                    let message =
                        format!("`{op}` needs {wanted} as operand {}, not `{found}`", index + 1);
                    Report::new(ErrorKind::TypeMismatch, message)
                }
                Flaw::Argument { to, index, value, found, wanted } => {
                    let message = format!(
                        "{} takes `{wanted}` as argument {}, not `{found}`",
                        receiver(to),
                        index + 1
                    );
                    Report::new(ErrorKind::TypeMismatch, message).note("defined", at(value))
                }
                Flaw::ArgumentCount { to, found, wanted } => {
                    let message = format!("{} takes {wanted} values, not {found}", receiver(to));
                    Report::new(ErrorKind::ArgumentCount, message)
                }
                Flaw::Other(kind, message) => Report::new(kind, message),
            }
            .note("at", at(user))
        }
    };
    report.function(&program.func(func).name).into()
}
