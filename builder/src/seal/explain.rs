//! Puts a fault into words: the user's names and lines, a path that shows it, a help line that
//! fits its cause, and the function's text. It runs once, in time linear in the draft.

use super::Flow;
use super::fault::{Fault, Flaw, Receiver, Wanted};
use crate::draft::{Access, Draft};
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{BlockId, FuncId, InstId, Op, Site, Ty, atomic_behind};
use crate::print::{Line, Listing, Mark, Symbols};
use crate::program::Program;

/// Graphviz takes minutes over more blocks than this, so a larger function's error has no diagram.
const MAX_DIAGRAM_BLOCKS: usize = 2000;

#[cold]
pub(super) fn explain(
    fault: Fault,
    draft: &Draft,
    flow: &Flow,
    program: &Program,
    func: FuncId,
) -> Error {
    let name = &program.func(func).name;
    if let Fault::Reported(mut report) = fault {
        if report.notes.is_empty() {
            report = report.note("declared", program.func(func).location.clone());
        }
        return report.function(name).into();
    }
    let symbols = Symbols::new(program);
    let listing = Listing::of_draft(&symbols, func, draft, flow.tree.order());
    let mut explainer = Explainer {
        draft,
        flow,
        symbols: &symbols,
        listing: &listing,
        report: Report::new(ErrorKind::Internal, "").function(name),
        marks: Vec::new(),
        path: Vec::new(),
    };
    match fault {
        Fault::Reported(_) => {}
        Fault::Unterminated(block) => explainer.unterminated(block),
        Fault::NotDominated { value, user } => explainer.not_dominated(value, user),
        Fault::Unset { get } => explainer.unset(get),
        Fault::Invalid { user, flaw } => explainer.invalid(user, flaw),
    }
    explainer.finish().into()
}

/// Builds the report for one fault.
struct Explainer<'a> {
    draft: &'a Draft,
    flow: &'a Flow,
    symbols: &'a Symbols<'a>,
    listing: &'a Listing<'a>,
    report: Report,
    marks: Vec<Mark>,
    path: Vec<BlockId>,
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The ordinal for an index, such as `1st` for 0. A bare number could be mistaken for the index
/// itself.
fn nth(index: usize) -> String {
    let suffix = match ((index + 1) % 100, (index + 1) % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{}{suffix}", index + 1)
}

impl Explainer<'_> {
    fn finish(self) -> Report {
        let idom = |block: BlockId| self.flow.tree.idom(block.0).map(BlockId);
        let is_drawable = self.draft.blocks.len() <= MAX_DIAGRAM_BLOCKS;
        Report {
            path: self.path.iter().map(|&block| self.block(block)).collect(),
            listing: Some(self.listing.excerpt(&self.marks)),
            diagram: is_drawable
                .then(|| self.listing.diagram(idom, &self.marks, &self.path).into()),
            ..self.report
        }
    }

    fn block(&self, block: BlockId) -> String {
        self.listing.block(block).in_prose()
    }

    fn say(&mut self, kind: ErrorKind, message: String) {
        (self.report.kind, self.report.message) = (kind, message);
    }

    fn help(&mut self, help: impl Into<String>) {
        self.report.help = Some(help.into());
    }

    fn note(&mut self, role: &'static str, site: Site, block: Option<BlockId>) {
        let block = block.map(|block| self.block(block));
        self.report = self.report.clone().note_site(role, &self.draft.body, site, block);
    }

    /// Points at an instruction or a parameter, and gives its block.
    fn point_at(&mut self, role: &'static str, inst: InstId) -> Option<BlockId> {
        let (block, line) = self.listing.find(inst).unzip();
        self.note(role, self.draft.site(inst), block);
        self.marks.extend(line.map(|line| (line, if role == "at" { "here" } else { role })));
        block
    }

    /// Points at the definition of `value`, and gives its name and its block.
    fn introduce(&mut self, value: InstId) -> (String, Option<BlockId>) {
        let name = self.listing.value(value).in_prose();
        self.report.values.push(name.clone());
        (name, self.point_at("defined", value))
    }

    /// Points at the declaration of the variable that `access` reads or sets, and gives its name.
    fn introduce_variable(&mut self, access: InstId) -> String {
        let index = self.draft.body.insts[access.index()].immediate() as usize;
        let name = self.listing.variable(index).in_prose();
        self.report.values.push(name.clone());
        self.note("declared", self.draft.variables[index].site, None);
        self.marks.push((Line::Variable(index), "declared"));
        name
    }

    /// Shows a shortest path from the entry to `to` that passes through no block that is `barred`.
    fn show_path(&mut self, to: BlockId, barred: impl Fn(BlockId) -> bool, remark: String) {
        let path = self.flow.path(BlockId::ENTRY, to, |from, _| !barred(from));
        (self.path, self.report.path_remark) = (path.unwrap_or_default(), remark);
    }

    fn unterminated(&mut self, block: BlockId) {
        let (data, name) = (&self.draft.blocks[block.index()], self.block(block));
        self.say(ErrorKind::Unterminated, format!("block `{name}` can run, but has no terminator"));
        self.note("made", data.site, None);
        self.marks.push((Line::Label(block), "made"));
        let last = data.listed.last();
        if let Some(last) = last {
            self.point_at("stops", last);
        }
        self.show_path(block, |_| false, "reaches it".to_owned());
        self.help(match data.site.caller {
            None => "end it with `jump`, `branch`, `switch`, `return` or `trap`",
            _ if last.is_none() => {
                "it is empty: open it and end its `Block` with `jump` or `trap`, or if it is an arm \
                 with nothing to do, call its guard's `end`"
            }
            _ => "end its `Block` with `jump` or `trap`; a jump to the function's label returns",
        });
    }

    fn not_dominated(&mut self, value: InstId, user: InstId) {
        let (name, home) = self.introduce(value);
        let place = self.point_at("used", user).unwrap_or(BlockId::ENTRY);
        if home == Some(place) {
            self.say(ErrorKind::NotDominated, format!("`{name}` is used before it is computed"));
            let mut next = self.flow.successors.of(place.0).iter();
            let is_loop = next.any(|&next| next == place.0);
            let fix = match self.listing.find(value) == self.listing.find(user) {
                true => "an instruction cannot use its own result",
                false => "move the use below the definition",
            };
            let carry = "; to use the previous iteration's value, pass it as a block argument";
            return self.help(format!("{fix}{}", if is_loop { carry } else { "" }));
        }
        let message = format!("`{name}` is used where it may not have been computed");
        self.say(ErrorKind::NotDominated, message);
        let Some(home) = home else {
            return self
                .help("its block was replaced; use the parameters that `end` or `open` gives");
        };
        let remark = format!("reaches the use without passing `{}`", self.block(home));
        self.show_path(place, |block| block == home, remark);
        self.help(self.dominance_help(home, place));
    }

    /// What to do about a value of block `home` that block `place` uses.
    fn dominance_help(&self, home: BlockId, place: BlockId) -> String {
        let (flow, home_name, place_name) = (self.flow, self.block(home), self.block(place));
        if !flow.tree.is_reachable(home.0) {
            return format!(
                "nothing leads to `{home_name}`: jump to it, or compute the value elsewhere"
            );
        }
        // Where a path from the definition meets the paths that miss it.
        let meeting = |path: Vec<BlockId>| {
            let met = path.into_iter().find(|block| !flow.tree.dominates(home.0, block.0));
            self.block(met.unwrap_or(place))
        };
        let goes_back = flow.back_edges();
        if let Some(join) = flow.path(home, place, |from, to| !goes_back(from, to)).map(meeting) {
            return format!("pass it to `{join}` as a block argument, or keep it in a variable");
        }
        let above = self.block(flow.common_dominator(home, place));
        match (flow.path(home, place, |_, _| true).map(meeting), flow.leads(place, home)) {
            (Some(head), true) => format!(
                "the first iteration of the loop has no earlier value: pass one to `{head}` as a block \
                 argument, or keep it in a variable"
            ),
            (Some(head), false) => format!(
                "the loop may end before `{home_name}` runs: pass the value to `{head}` as a block \
                 argument, or keep it in a variable"
            ),
            (None, true) => format!(
                "`{home_name}` runs only after `{place_name}`: compute the value before the use"
            ),
            (None, false) => format!(
                "`{home_name}` and `{place_name}` are on different branches: compute the value in \
                 `{above}`, before they part"
            ),
        }
    }

    fn unset(&mut self, get: InstId) {
        let name = self.introduce_variable(get);
        self.say(ErrorKind::Unset, format!("`{name}` is read where it may not have been set"));
        let var = self.draft.body.insts[get.index()].immediate();
        let is_live_set = |access: &&Access| {
            access.is_set && access.var.0 == var && self.flow.tree.is_reachable(access.block.0)
        };
        let sets: Vec<_> = self.draft.accesses.iter().filter(is_live_set).collect();
        let mut is_setter = vec![false; self.draft.blocks.len()];
        sets.iter().for_each(|set| is_setter[set.block.index()] = true);
        if let Some(set) = sets.first() {
            self.point_at("set", set.inst);
        }
        let place = self.point_at("read", get).unwrap_or(BlockId::ENTRY);
        let remark = "reaches the read without setting it".to_owned();
        self.show_path(place, |block| is_setter[block.index()], remark);
        self.help(match sets.is_empty() {
            true => "no code that can run sets it; give it a value before the read",
            false => "set it on that path too, or give it a starting value",
        });
    }

    fn invalid(&mut self, user: InstId, flaw: Flaw) {
        let op = self.draft.body.insts[user.index()].op;
        match flaw {
            Flaw::Operand { index, found, wanted } => {
                let is_kind = matches!(wanted, Wanted::Kind(_));
                let wanted = match wanted {
                    Wanted::Exactly(ty) => format!("`{ty}`"),
                    Wanted::Kind(kind) => kind.to_owned(),
                };
                let demand = match op {
                    Op::SetRoot => format!("the root holds {wanted}"),
                    Op::Set => format!("`{}` holds {wanted}", self.introduce_variable(user)),
                    _ => format!("`{op}` needs {wanted} as its {} operand", nth(index)),
                };
                self.mismatch(demand, self.draft.body.operands(user)[index], found, user);
                if let Some(advice) = operand_advice(op, found, is_kind) {
                    self.help(advice);
                }
            }
            Flaw::Argument { to, index, value, found, wanted } => {
                let (receiver, noun) = self.receiver(to, user);
                let demand = format!("{receiver} `{wanted}` as its {} {noun}", nth(index));
                self.mismatch(demand, value, found, user);
                if wanted == Ty::Never && found != Ty::Never {
                    self.help(
                        "a `Dyn` parameter takes its type from a jump that is made before its \
                         block is opened; jump first, or state the type with `label_dyn`",
                    );
                }
            }
            Flaw::ArgumentCount { to, found, wanted } => {
                let (receiver, noun) = self.receiver(to, user);
                let message = format!("{receiver} {}, but is given {found}", count(wanted, noun));
                self.say(ErrorKind::ArgumentCount, message);
                let from = self.point_at("given", user);
                if let Some(arm) = from.filter(|from| self.draft.blocks[from.index()].unopened) {
                    self.help(format!(
                        "the `{}` arm was never opened, so it passes nothing; open it, and jump \
                         with a value for each parameter",
                        self.block(arm)
                    ));
                }
            }
            Flaw::Dangling { index, array } => self.dangling(user, index, array),
            Flaw::KeptCopy => {
                let message = "a reference to a value that has no address, such as a field of an enum, \
                               is kept for a later iteration of a loop";
                self.say(ErrorKind::Dangling, message.to_owned());
                self.point_at("borrowed", user);
                self.help("keep the value itself, with `*` or `copied`");
            }
            Flaw::TailResults { found, wanted } => self.tail_results(user, &found, &wanted),
            Flaw::TailReplaceable(callee) => {
                let name = self.introduce_func(callee);
                let message = format!(
                    "`{name}` is replaceable, so it cannot be tail-called: each call of a \
                     replacement is counted until it returns"
                );
                self.say(ErrorKind::Unsupported, message);
                self.point_at("called", user);
                self.help("make an ordinary call, or make the tail call through an `idom::Table`");
            }
            Flaw::Other(kind, message) => {
                self.say(kind, message);
                self.point_at("at", user);
            }
        }
    }

    fn dangling(&mut self, call: InstId, index: usize, array: InstId) {
        let name = self.listing.value(self.draft.body.operands(call)[index]).in_prose();
        self.report.values.push(name.clone());
        let message =
            format!("`{name}` may point into this function's frame, which the tail call frees");
        self.say(ErrorKind::Dangling, message);
        self.point_at("allocated", array);
        self.point_at("passed", call);
        self.help("make an ordinary call, or take the memory from the caller as a parameter");
    }

    fn tail_results(&mut self, call: InstId, found: &[Ty], wanted: &[Ty]) {
        let spell = |types: &[Ty]| match types {
            [] => "nothing".to_owned(),
            [ty] => format!("`{ty}`"),
            _ => format!("`({})`", Vec::from_iter(types.iter().map(Ty::to_string)).join(", ")),
        };
        let callee = match self.draft.body.insts[call.index()].func() {
            Some(callee) => format!("`{}`", self.introduce_func(callee)),
            None => "a function".to_owned(),
        };
        let (own, found, wanted) = (self.listing.name().in_prose(), spell(found), spell(wanted));
        let message =
            format!("`{own}` returns {wanted}, but tail-calls {callee}, which returns {found}");
        self.say(ErrorKind::TypeMismatch, message);
        self.point_at("called", call);
        self.help("give both the same results, or make an ordinary call and return what is needed");
    }

    /// Points at the declaration of `func`, and gives its name.
    fn introduce_func(&mut self, func: FuncId) -> String {
        let at = self.symbols.program.func(func).location.clone();
        self.report = self.report.clone().note("declared", at);
        self.symbols.func(func).in_prose()
    }

    /// Points at what takes a list of values. Gives how a sentence about it starts, and what it
    /// calls one of the values.
    fn receiver(&mut self, to: Receiver, user: InstId) -> (String, &'static str) {
        match (to, self.draft.body.insts[user.index()].func()) {
            (Receiver::Block(block), _) => {
                self.note("made", self.draft.blocks[block.index()].site, None);
                self.marks.push((Line::Label(block), "made"));
                (format!("block `{}` takes", self.block(block)), "argument")
            }
            (Receiver::Callee, Some(callee)) => {
                (format!("`{}` takes", self.introduce_func(callee)), "argument")
            }
            (Receiver::Callee, None) => ("the call's signature takes".to_owned(), "argument"),
            (Receiver::Pointer, _) => ("an indirect call needs".to_owned(), "operand"),
            (Receiver::Return, _) => {
                (format!("`{}` returns", self.listing.name().in_prose()), "result")
            }
        }
    }

    /// `user` has a `demand` that `value`, which is a `found`, does not meet.
    fn mismatch(&mut self, demand: String, value: InstId, found: Ty, user: InstId) {
        let (name, _) = self.introduce(value);
        self.point_at("used", user);
        if found != Ty::Never {
            return self
                .say(ErrorKind::TypeMismatch, format!("{demand}, but `{name}` is `{found}`"));
        }
        let message = format!("`{name}` has no value, but is used in code that can run");
        self.say(ErrorKind::TypeMismatch, message);
        self.help(
            "it comes from `never`, or from a construct that no jump had left; use it only where \
             `is_reachable` is false",
        );
    }
}

/// What to do about a mask or an atomic that `op` refuses. `is_kind` says that it refuses them all.
fn operand_advice(op: Op, found: Ty, is_kind: bool) -> Option<&'static str> {
    let holds_enum = found.referent().is_some_and(|layout| layout.variant(0).is_some());
    match op {
        Op::Read | Op::Write if atomic_behind(found).is_some() => {
            Some("only atomic operations reach an atomic; use `atomic_load` or `atomic_store`")
        }
        Op::Read | Op::Write | Op::Field if is_kind && holds_enum => Some(
            "an enum is reached by `read_tag`, `read_payload`, `copy_payload` and `write_variant`",
        )
        .filter(|_| found.is_mutable() || op != Op::Write),
        Op::ReadPayload if holds_enum => {
            Some("variants and fields count from 0; `copy_payload` reaches a field of any layout")
        }
        Op::Branch | Op::TrapIf if found.is_mask() => {
            Some("`reduce_or` tells whether any lane holds, and `reduce_and` whether all do")
        }
        _ if found.is_mask() && is_kind => {
            Some("a mask is not a number; convert it with `select`, `zero_extend` or `to_bitmask`")
        }
        _ => None,
    }
}
