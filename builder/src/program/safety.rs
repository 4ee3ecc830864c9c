//! Which functions safe Rust may call.
//!
//! It is decided from the instructions alone, so it holds equally for built, parsed and edited
//! code. A function needs `unsafe` if it, or any function that it reaches by calls, trusts a raw
//! pointer or is an import that is not safe to call. The cost is linear in the program.

use super::{FuncDecl, FuncKind, Program};
use crate::error::{ErrorKind, Report};
use crate::graphs::Adjacency;
use crate::ir::{FuncId, Function, Inst, InstId, Location, Op};
use std::collections::VecDeque;

#[derive(Clone, Debug)]
enum Verdict {
    Safe,
    /// What the function itself does, and where.
    Unsafe(&'static str, Location),
    /// A callee that is one step closer to such a function, and where it is called.
    Through(FuncId, Option<Location>),
}

/// Whether the raw operations and calls inside a `jit!`'s `unsafe` blocks count as safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vouches {
    Ignored,
    Trusted,
}

impl Vouches {
    fn cover(self, inst: &Inst) -> bool {
        self == Vouches::Trusted && inst.flags.is_vouched()
    }

    /// The direct calls and tail calls in `function` that are not covered, and their callees.
    fn calls(self, function: &Function) -> impl Iterator<Item = (InstId, FuncId)> {
        function.references.iter().filter_map(move |&id| {
            let inst = function.inst(id);
            Some((id, inst.callee().filter(|_| !self.cover(inst))?))
        })
    }
}

/// The verdict on each function of a program. It can explain them without the functions' bodies.
#[derive(Debug)]
pub(crate) struct Safety {
    /// Empty when all are safe.
    verdicts: Box<[Verdict]>,
}

impl Safety {
    pub fn of(program: &Program, vouches: Vouches) -> Safety {
        let own_verdict = |decl| own_verdict(decl, vouches);
        if program.funcs.iter().all(|decl| matches!(own_verdict(decl), Verdict::Safe)) {
            return Safety { verdicts: Box::default() };
        }
        let mut verdicts: Box<[Verdict]> = program.funcs.iter().map(own_verdict).collect();
        let is_safe = |verdict: &Verdict| matches!(verdict, Verdict::Safe);
        let callers = program.funcs().filter(|(id, _)| is_safe(&verdicts[id.index()]));
        let most_calls = |decl: &FuncDecl| match &decl.kind {
            FuncKind::Defined(function) => function.references.len(),
            kind => kind.target().iter().len(),
        };
        let mut calls = Vec::with_capacity(callers.clone().map(|it| most_calls(it.1)).sum());
        for (caller, decl) in callers {
            calls.extend(decl.kind.target().map(|target| (target, caller, None)));
            let FuncKind::Defined(function) = &decl.kind else { continue };
            calls
                .extend(vouches.calls(function).map(|(at, to)| (to, caller, Some((function, at)))));
        }
        if calls.is_empty() {
            return Safety { verdicts };
        }
        let mut calls_of = Adjacency::default();
        calls_of
            .group(verdicts.len(), calls.iter().zip(0..).map(|(call, index)| (call.0.0, index)));
        let mut queue = VecDeque::with_capacity(verdicts.len());
        queue
            .extend(program.funcs().map(|(id, _)| id).filter(|id| !is_safe(&verdicts[id.index()])));
        while let Some(callee) = queue.pop_front() {
            for &index in calls_of.of(callee.0) {
                let (_, caller, place) = calls[index as usize];
                if is_safe(&verdicts[caller.index()]) {
                    let location = place.map(|(function, at)| function.location(at));
                    verdicts[caller.index()] = Verdict::Through(callee, location);
                    queue.push_back(caller);
                }
            }
        }
        Safety { verdicts }
    }

    pub fn is_safe(&self, func: FuncId) -> bool {
        matches!(self.verdicts.get(func.index()), None | Some(Verdict::Safe))
    }

    /// Why `func` needs [`Code::get_unchecked`](crate::Code::get_unchecked), if it does.
    pub fn objection(&self, program: &Program, func: FuncId) -> Option<Report> {
        let name = |func| &program.func(func).name;
        let (mut call, mut culprit) = (None, func);
        let (action, location) = loop {
            match self.verdicts.get(culprit.index())? {
                Verdict::Safe => return None,
                Verdict::Through(callee, at) => (call, culprit) = (at.clone(), *callee),
                Verdict::Unsafe(action, location) => break (action, location.clone()),
            }
        };
        let subject = if culprit == func {
            "it".to_owned()
        } else {
            format!("it reaches `{}`, which", name(culprit))
        };
        let message = format!("`{}` is not safe to call: {subject} {action}", name(func));
        let help = "use slices and references, or vouch for the code with `unsafe { code.get_unchecked(f) }`";
        let report = Report::new(ErrorKind::NeedsUnsafe, message).note("at", location).help(help);
        Some(call.into_iter().fold(report, |report, at| report.note("called", at)))
    }
}

fn own_verdict(decl: &FuncDecl, vouches: Vouches) -> Verdict {
    let action = match &decl.kind {
        FuncKind::Compiled => "has lost its instructions",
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
            let action = match function.inst(inst).op {
                Op::Load => "reads through a raw pointer",
                Op::Store | Op::Copy | Op::Fill => "writes through a raw pointer",
                Op::AsAtomic => "makes an atomic of a raw pointer",
                _ => "calls through a raw pointer",
            };
            return Verdict::Unsafe(action, function.location(inst));
        }
        FuncKind::C { .. } => "is a C function",
        FuncKind::Rust { is_unsafe: true, .. } => "was imported as unsafe",
        // Its own shim refuses references that overlap.
        FuncKind::Rust { .. } => return Verdict::Safe,
    };
    Verdict::Unsafe(action, decl.location.clone())
}
