//! Which functions safe Rust may call.
//!
//! It is decided from the instructions alone, so it holds equally for built, parsed and edited
//! code. A function needs `unsafe` if it, or any function that it reaches by calls, trusts a raw
//! pointer or is an import that is not safe to call. The cost is linear in the program.

use super::{FuncDecl, FuncKind, Program};
use crate::error::{ErrorKind, Report};
use crate::graphs::Adjacency;
use crate::ir::{FuncId, Function, Inst, InstId, Location, Op};

#[derive(Clone, Debug)]
enum Verdict {
    Safe,
    /// What the function itself does, and where.
    Unsafe(&'static str, Location),
    /// A callee that is one step closer to such a function.
    Through(FuncId),
}

/// What an `unsafe` block of a `jit!` counts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vouches {
    Ignored,
    Trusted,
}

impl Vouches {
    fn cover(self, inst: &Inst) -> bool {
        self == Vouches::Trusted && inst.flags.is_vouched()
    }

    /// The direct calls in `function` that are not covered, and their callees.
    fn calls(self, function: &Function) -> impl Iterator<Item = (InstId, FuncId)> {
        function.references.iter().filter_map(move |&id| {
            let inst = function.inst(id);
            Some((id, inst.func().filter(|_| inst.op == Op::Call && !self.cover(inst))?))
        })
    }
}

/// The verdict on each function of a program.
#[derive(Debug)]
pub(crate) struct Safety {
    /// Empty when all are safe.
    verdicts: Vec<Verdict>,
    vouches: Vouches,
}

impl Safety {
    pub fn of(program: &Program, vouches: Vouches) -> Safety {
        let own_verdict = |decl| own_verdict(decl, vouches);
        if program.funcs.iter().all(|decl| matches!(own_verdict(decl), Verdict::Safe)) {
            return Safety { verdicts: Vec::new(), vouches };
        }
        let mut verdicts: Vec<Verdict> = program.funcs.iter().map(own_verdict).collect();
        let mut calls = Vec::new();
        for (caller, decl) in program.funcs() {
            calls.extend(decl.kind.target().map(|target| (target.0, caller.0)));
            let FuncKind::Defined(function) = &decl.kind else { continue };
            calls.extend(vouches.calls(function).map(|(_, callee)| (callee.0, caller.0)));
        }
        let mut callers = Adjacency::default();
        callers.group(verdicts.len(), calls.iter().copied());
        let is_safe = |verdict: &Verdict| matches!(verdict, Verdict::Safe);
        let mut queue: std::collections::VecDeque<FuncId> = program
            .funcs()
            .map(|(id, _)| id)
            .filter(|id| !is_safe(&verdicts[id.index()]))
            .collect();
        while let Some(callee) = queue.pop_front() {
            for &caller in callers.of(callee.0) {
                if is_safe(&verdicts[caller as usize]) {
                    verdicts[caller as usize] = Verdict::Through(callee);
                    queue.push_back(FuncId(caller));
                }
            }
        }
        Safety { verdicts, vouches }
    }

    pub fn is_safe(&self, func: FuncId) -> bool {
        matches!(self.verdicts.get(func.index()), None | Some(Verdict::Safe))
    }

    /// Why `func` needs the `unsafe` look-up, if it does.
    pub fn objection(&self, program: &Program, func: FuncId) -> Option<Report> {
        let name = |func| &program.func(func).name;
        let (mut caller, mut culprit) = (None, func);
        let (deed, location) = loop {
            match self.verdicts.get(culprit.index())? {
                Verdict::Safe => return None,
                Verdict::Through(callee) => (caller, culprit) = (Some(culprit), *callee),
                Verdict::Unsafe(deed, location) => break (deed, location.clone()),
            }
        };
        let subject = if culprit == func {
            "it".to_owned()
        } else {
            format!("it reaches `{}`, which", name(culprit))
        };
        let message = format!("`{}` is not safe to call: {subject} {deed}", name(func));
        let help = "use slices and references, or vouch for the code with `unsafe { code.get_unchecked(f) }`";
        let report = Report::new(ErrorKind::NeedsUnsafe, message).note("at", location).help(help);
        let call = caller.and_then(|caller| {
            let FuncKind::Defined(function) = &program.func(caller).kind else { return None };
            let mut calls = self.vouches.calls(function);
            calls.find(|call| call.1 == culprit).map(|call| function.location(call.0))
        });
        Some(call.into_iter().fold(report, |report, at| report.note("called", at)))
    }
}

fn own_verdict(decl: &FuncDecl, vouches: Vouches) -> Verdict {
    let deed = match &decl.kind {
        FuncKind::Declared | FuncKind::Export { .. } | FuncKind::Replaceable { .. } => {
            return Verdict::Safe;
        }
        FuncKind::Defined(function) => {
            let Some(first) = function.first_raw else { return Verdict::Safe };
            let is_raw = |inst: &Inst| inst.op.is_raw() && !vouches.cover(inst);
            let mut rest = (first.index()..function.inst_count()).map(InstId::new);
            let Some(inst) = rest.find(|&inst| is_raw(function.inst(inst))) else {
                return Verdict::Safe;
            };
            let deed = match function.inst(inst).op {
                Op::Load => "reads through a raw pointer",
                Op::Store | Op::Copy | Op::Fill => "writes through a raw pointer",
                Op::AsAtomic => "makes an atomic of a raw pointer",
                _ => "calls through a raw pointer",
            };
            return Verdict::Unsafe(deed, function.location(inst));
        }
        FuncKind::C { .. } => "is a C function",
        FuncKind::Rust { is_unsafe: true, .. } => "was imported as unsafe",
        FuncKind::Rust { callable: Some(callable), .. } if callable.is_generated() => {
            return Verdict::Safe;
        }
        FuncKind::Rust { .. } => {
            let params = decl.signature.params();
            let references = params.iter().filter(|ty| ty.pointee().is_some()).count();
            if references < 2 || !params.iter().any(|ty| ty.is_mutable()) {
                return Verdict::Safe;
            }
            "takes a `&mut` and another reference, and the two could overlap"
        }
    };
    Verdict::Unsafe(deed, decl.location.clone())
}
