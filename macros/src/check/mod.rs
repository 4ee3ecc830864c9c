//! Names and control flow, in one walk over each function.
//!
//! It finds the mistakes that rustc would miss or would describe in the expansion's terms, and
//! tells the tree what each name is, where each jump goes and which expressions diverge. After it, the
//! tree can be expanded without fail.

mod catch;
mod changes;
mod closure_state;
mod coerce;
mod ends;
pub mod evidence;
mod flow;
mod functions;
mod graph;
mod jumps;
mod names;

pub use changes::may_write;

use crate::ast::{
    Arm, Binding, Borrow, Closure, Evidence, Form, HostArm, Input, Kind, LabelId, Logic, Mode,
    Node, Pattern, Role, Stmt,
};
use crate::hygiene::{Hygiene, Name};
use crate::mistake::{Mistake, Result};
use coerce::own;
use ends::ends;
use flow::{Flow, Point};
use functions::{Inside, Visible};
use std::cell::Cell;

/// What is true of one whole use of a macro.
#[derive(Default)]
pub struct Facts {
    labels: Cell<usize>,
    /// Whether `*` is applied to a name whose value a `let` gives.
    pub dereferences_a_let: Cell<bool>,
}

struct Checker<'a, 'h> {
    hygiene: &'h Hygiene,
    facts: &'h Facts,
    /// Innermost last, as are the next three. A name with no binding is Rust's, from `#[host]`.
    names: Vec<(Name, Option<&'a Binding<'a>>)>,
    enclosing: Vec<jumps::Enclosing<'a>>,
    graphs: Vec<graph::Graph>,
    /// The closures around, each with the number of names outside it.
    closures: Vec<(&'a Closure<'a>, usize)>,
    flow: Flow,
    inside: Inside,
    in_unsafe: bool,
    /// The `fn`s in scope, innermost last.
    functions: Vec<Visible<'a>>,
    /// The inlined ones that are called.
    calls: Vec<&'a Closure<'a>>,
    has_return: bool,
    changes: changes::Changes<'a>,
    /// The code around that may run many times, innermost last.
    repeats: Vec<closure_state::Repeat>,
}

pub fn input<'a>(input: &'a Input<'a>, hygiene: &Hygiene) -> Result<Facts> {
    let facts = Facts::default();
    let checker = Checker::new(hygiene, &facts, Vec::new(), Inside::Fragment);
    match &input.form {
        Form::Jit { function, .. } | Form::Complete { function, .. } => {
            checker.function(function)?
        }
        Form::Define { functions, .. } => _ = checker.items(functions, &[])?,
        Form::Emit { body, .. } => { checker }.body(body)?,
    }
    Ok(facts)
}

/// Refuses an iterator as the value of an arm or an assignment. rustc would report each arm and each use.
fn not_chosen(value: Node) -> Result<()> {
    let message = "an iterator cannot be chosen or assigned at run time\n\
        help: consume it here, or choose the slice or the range first and iterate over that";
    value.iterator().map_or(Ok(()), |call| Err(Mistake::at(call.span, message)))
}

impl<'a, 'h> Checker<'a, 'h> {
    fn new(
        hygiene: &'h Hygiene,
        facts: &'h Facts,
        functions: Vec<Visible<'a>>,
        inside: Inside,
    ) -> Self {
        let (names, enclosing, graphs, closures, flow, calls, in_unsafe, has_return, changes) =
            Default::default();
        Checker {
            hygiene,
            facts,
            names,
            enclosing,
            graphs,
            closures,
            flow,
            inside,
            in_unsafe,
            functions,
            calls,
            has_return,
            changes,
            repeats: Vec::new(),
        }
    }

    fn body(&mut self, body: Node<'a>) -> Result<()> {
        self.expr(body)?;
        Ok(self.flow.check()?)
    }

    fn label_id(&mut self) -> LabelId {
        self.facts.labels.update(|count| count + 1);
        LabelId(self.facts.labels.get())
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = Node<'a>>) -> Result<()> {
        exprs.into_iter().try_for_each(|expr| self.expr(expr))
    }

    /// Checks operands that are used at once. So a `&mut` among them needs no address.
    fn arguments(&mut self, args: &[Node<'a>]) -> Result<()> {
        args.iter().try_for_each(|&arg| match arg.kind {
            Kind::Borrow(Borrow::Unique, place) => self.borrow(place, Borrow::Unique, false),
            _ => self.expr(arg),
        })
    }

    /// Operators and methods nest deeply, so they keep clear of the large frame of [`Self::diverges`].
    fn expr(&mut self, expr: Node<'a>) -> Result<()> {
        let diverges = match &expr.kind {
            Kind::As(mode, inner) => {
                self.expr(inner)?;
                if matches!(mode, Mode::Owned | Mode::Viewed) {
                    own(inner);
                }
                false
            }
            Kind::Op(op) => self.arguments(&op.args).map(|()| false)?,
            Kind::Method(call) => self.method_call(call).map(|()| false)?,
            Kind::Binary(_, left, right) => self.exprs([*left, *right]).map(|()| false)?,
            _ => self.diverges(expr)?,
        };
        expr.diverges.set(diverges);
        self.changes.note(expr);
        if expr.evidence.get() == Evidence::Nothing {
            expr.evidence.set(evidence::of(expr));
        }
        if diverges {
            self.flow.stop();
        }
        Ok(())
    }

    /// Checks any other expression.
    fn diverges(&mut self, expr: Node<'a>) -> Result<bool> {
        let span = expr.span;
        let goes_on = |checked: Result<()>| checked.map(|()| false);
        let leaves = |checked: Result<()>| checked.map(|()| true);
        let diverges = match &expr.kind {
            Kind::Int(_) | Kind::Float(_) | Kind::Host(_) => false,
            Kind::Name(..) => goes_on(self.name(expr))?,
            Kind::Tuple(parts) => goes_on(self.exprs(parts.iter().copied()))?,
            Kind::Array(parts) => {
                goes_on(parts.iter().try_for_each(|part| self.expr(part).map(|()| own(part))))?
            }
            Kind::Repeat(element, length) => {
                length.names.iter().try_for_each(|name| self.check_length(name))?;
                goes_on(self.expr(element))?
            }
            Kind::Struct(_, fields, base) => {
                goes_on(self.exprs(fields.iter().map(|field| field.1).chain(*base)))?
            }
            Kind::Field(inner, _) | Kind::Unary(_, inner) | Kind::Cast(inner, _) => {
                goes_on(self.expr(inner))?
            }
            Kind::Index(base, index) if matches!(index.kind, Kind::Int(_)) => {
                goes_on(self.exprs([*base, *index]))?
            }
            Kind::Index(base, index) => goes_on(self.place(base).and_then(|()| self.expr(index)))?,
            Kind::Slice(base, start, end, _) => goes_on(
                self.place(base).and_then(|()| self.exprs([*start].into_iter().chain(*end))),
            )?,
            Kind::Deref(reference) => goes_on(self.dereference(reference))?,
            Kind::Borrow(borrow, place) => goes_on(self.borrow(place, *borrow, true))?,
            Kind::As(..) | Kind::Op(_) | Kind::Method(_) | Kind::Binary(..) => {
                unreachable!("`expr` has checked it")
            }
            Kind::Logic(..) | Kind::Let(..) => {
                let after = self.flow.point();
                self.condition(expr, false, after)?;
                self.flow.enter(after);
                false
            }
            Kind::Assign(target, value) => {
                not_chosen(value)?;
                goes_on(self.expr(value).and_then(|()| self.assign(target, value)))?
            }
            Kind::Update(target, _, value) => {
                goes_on(self.expr(value).and_then(|()| self.write(target, true)))?
            }
            Kind::Call { .. } => goes_on(self.call(expr))?,
            Kind::Closure(closure) => goes_on(self.closure(closure))?,
            Kind::Block(stmts, tail) => self.block(stmts, *tail)?,
            Kind::Graph(blocks) => leaves(self.graph(blocks))?,
            Kind::Unsafe(body) => {
                let outer = std::mem::replace(&mut self.in_unsafe, true);
                self.expr(body)?;
                self.in_unsafe = outer;
                body.diverges.get()
            }
            Kind::Region(exits, body) => self.region(exits, body)?,
            Kind::If(clauses, otherwise) => self.if_chain(clauses, *otherwise)?,
            Kind::Catch(_) => return Err(catch::misplaced(span).into()),
            Kind::Throw(op) => leaves(self.expr(op))?,
            Kind::Match(scrutinee, arms) => {
                match scrutinee.kind {
                    Kind::Catch(call) => {
                        catch::check_arms(arms, span)?;
                        self.real_call(call, "`catch!`")?
                    }
                    _ => self.scrutinee(scrutinee, arms.iter().map(|arm| arm.pattern))?,
                }
                self.arms(arms)?
            }
            Kind::HostIf(arms) | Kind::HostMatch(_, arms) => self.host_arms(arms)?,
            Kind::Loop(exits, header, body) => self.looping(exits, header, body)?,
            Kind::Break(jump, value) => leaves(self.break_(jump, value, span))?,
            Kind::Continue(jump) => leaves(self.continue_(jump, span))?,
            Kind::Return(value, region) => leaves(self.return_(value, region, span))?,
            Kind::Try(value, region) => goes_on(self.try_(value, region, span))?,
            Kind::Become(call, knows_results) => leaves(self.become_(call, knows_results, span))?,
            Kind::Goto(jump, args) => leaves(self.goto(jump, args))?,
            Kind::GotoHost(_, args) => leaves(self.expr(args))?,
            Kind::Trap(..) | Kind::HostExit(_) => true,
        };
        Ok(diverges)
    }

    /// Checks what `patterns` take apart.
    fn scrutinee(
        &mut self,
        value: Node<'a>,
        mut patterns: impl Iterator<Item = &'a Pattern<'a>>,
    ) -> Result<()> {
        self.arguments(&[value])?;
        if patterns.any(coerce::wants_array) {
            own(value);
        }
        Ok(())
    }

    /// Checks a condition that leads to `to` if it equals `when`, and otherwise carries on.
    fn condition(&mut self, condition: Node<'a>, when: bool, to: Point) -> Result<()> {
        match condition.kind {
            _ if let Some(inner) = condition.negated_logic() => self.condition(inner, !when, to),
            Kind::Logic(logic, left, right) => {
                let (decides, skip) = (logic == Logic::Or, self.flow.point());
                self.condition(left, decides, if decides == when { to } else { skip })?;
                self.condition(right, when, to)?;
                self.flow.enter(skip);
                Ok(())
            }
            Kind::Let(pattern, value) => {
                self.scrutinee(value, [pattern].into_iter())?;
                self.flow.fork(to);
                self.bind(pattern)
            }
            _ => self.expr(condition).map(|()| self.flow.fork(to)),
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt<'a>) -> Result<()> {
        match *stmt {
            Stmt::Expr(expr) => self.expr(expr)?,
            Stmt::Let(pattern, value, None) if pattern.name().is_some() => {
                self.expr(value)?;
                self.bind_let(pattern, value)?;
            }
            Stmt::Let(pattern, value, otherwise) => {
                self.scrutinee(value, [pattern].into_iter())?;
                if let Some(otherwise) = otherwise {
                    self.let_else(otherwise)?;
                }
                self.bind(pattern)?;
            }
            Stmt::Array(binding, value, ..) => {
                self.expr(value)?;
                binding.evidence.set(evidence::of_local_array(value));
                self.declare(binding);
            }
            Stmt::Closure(binding, closure) => {
                self.closure(closure)?;
                self.declare(binding);
            }
            Stmt::Declare(binding, ref ty) => {
                binding.role.set(Role::Deferred(self.flow.declare(binding.mutable)));
                binding.evidence.set(ty.as_ref().map_or(Evidence::Nothing, |ty| ty.evidence));
                self.declare(binding);
            }
            Stmt::HostLet(_, ref names, _) => self.bind_host(names),
            Stmt::Item(_) => {}
        }
        Ok(())
    }

    fn let_else(&mut self, otherwise: Node<'a>) -> Result<()> {
        let matched = self.flow.point();
        self.flow.fork(matched);
        self.expr(otherwise)?;
        if !ends(&Stmt::Expr(otherwise)) {
            let message = "the `else` of a `let` must diverge\nhelp: end it with `return`, `break`, `continue` or a trap";
            return Err(Mistake::at(otherwise.span, message));
        }
        self.flow.stop();
        self.flow.enter(matched);
        Ok(())
    }

    /// This and the functions after it that give a `bool` say whether the code diverges.
    fn block(&mut self, stmts: &'a [Stmt<'a>], tail: Option<Node<'a>>) -> Result<bool> {
        let outer = self.names.len();
        stmts.iter().try_for_each(|stmt| self.stmt(stmt))?;
        self.exprs(tail)?;
        self.names.truncate(outer);
        Ok(tail.map_or_else(|| stmts.iter().any(ends), |tail| tail.diverges.get()))
    }

    /// Checks the body of one alternative, and goes on with the one at `next`.
    fn alternative(
        &mut self,
        body: Node<'a>,
        outer: usize,
        join: Point,
        next: Point,
    ) -> Result<()> {
        self.expr(body)?;
        self.names.truncate(outer);
        self.flow.jump(join);
        self.flow.enter(next);
        Ok(())
    }

    fn if_chain(
        &mut self,
        clauses: &[(Node<'a>, Node<'a>)],
        otherwise: Option<Node<'a>>,
    ) -> Result<bool> {
        let join = self.flow.point();
        for (condition, body) in clauses {
            let (outer, next) = (self.names.len(), self.flow.point());
            self.condition(condition, false, next)?;
            not_chosen(body)?;
            self.alternative(body, outer, join, next)?;
        }
        otherwise.map(not_chosen).transpose()?;
        self.exprs(otherwise)?;
        self.flow.enter(join);
        Ok(otherwise.is_some_and(|last| last.diverges.get())
            && clauses.iter().all(|(_, body)| body.diverges.get()))
    }

    fn arms(&mut self, arms: &[Arm<'a>]) -> Result<bool> {
        if let Some([first, _]) = arms.array_windows().find(|[arm, _]| arm.catches_all()) {
            let message = "this pattern matches everything, so the arms after it never run\n\
                help: to compare with a Rust variable, use a guard, as in `n if n == limit`";
            return Err(Mistake::at(first.pattern.span, message));
        }
        let join = self.flow.point();
        for arm in arms {
            let (outer, next) = (self.names.len(), self.flow.point());
            self.flow.fork(next);
            self.bind(arm.pattern)?;
            match arm.guard {
                // Rust runs it once for each alternative that matches.
                Some(guard) if arm.pattern.has_alternatives() => {
                    self.repeated(|checker| checker.condition(guard, false, next))?;
                }
                Some(guard) => self.condition(guard, false, next)?,
                None => {}
            }
            not_chosen(arm.body)?;
            self.alternative(arm.body, outer, join, next)?;
        }
        self.flow.stop();
        self.flow.enter(join);
        Ok(arms.iter().all(|arm| arm.body.diverges.get()))
    }

    /// The generator takes one arm, and it could be any.
    fn host_arms(&mut self, arms: &[HostArm<'a>]) -> Result<bool> {
        let join = self.flow.point();
        for arm in arms {
            let (outer, next) = (self.names.len(), self.flow.point());
            self.flow.fork(next);
            self.bind_host(&arm.names);
            self.alternative(arm.body, outer, join, next)?;
        }
        self.flow.stop();
        self.flow.enter(join);
        Ok(arms.iter().all(|arm| arm.body.diverges.get()))
    }
}
