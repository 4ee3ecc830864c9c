//! Names and control flow, in one walk over each function.
//!
//! It finds the mistakes that rustc would miss or would describe in the expansion's terms, and
//! tells the tree where each jump goes and which expressions diverge. After it, the tree
//! can be expanded without fail.

mod catch;
mod coerce;
mod ends;
mod flow;
mod graph;
mod jumps;
mod names;

use crate::ast::{
    Arm, Coercions, Expr, Form, Function, HostArm, Input, Kind, LabelId, Logic, Method, Stmt,
};
use crate::hygiene::{Hygiene, Name};
use coerce::coerce;
use ends::ends;
use flow::{Flow, Point};
use names::Binding;
use std::collections::HashSet;
use syn::{Error, Result};

struct Checker<'h> {
    hygiene: &'h Hygiene,
    /// Innermost last, as are the next two.
    names: Vec<(Name, Binding)>,
    enclosing: Vec<jumps::Enclosing>,
    graphs: Vec<graph::Graph>,
    flow: Flow,
    labels: usize,
    /// Those of the function, or `None` in an `emit!`, which knows of none.
    result: Option<Coercions>,
    in_unsafe: bool,
    /// The functions in scope, innermost last, and whether each is an `unsafe fn`.
    functions: Vec<(String, bool)>,
    has_return: bool,
}

pub fn input(input: &mut Input, hygiene: &Hygiene) -> Result<()> {
    match &mut input.form {
        Form::Jit { function, .. } | Form::Complete { function, .. } => {
            functions(std::slice::from_mut(function), &[], hygiene)
        }
        Form::Define { functions: all, .. } => {
            find_aliases(all, hygiene);
            let visible = in_scope(&[], all);
            functions(all, &visible, hygiene)
        }
        Form::Emit { body, .. } => Checker::new(hygiene).body(body),
    }
}

fn in_scope(outer: &[(String, bool)], own: &[Function]) -> Vec<(String, bool)> {
    let own = own.iter().map(|function| (Name::of(&function.name).text, function.is_unsafe));
    outer.iter().cloned().chain(own).collect()
}

fn find_aliases(items: &mut [Function], hygiene: &Hygiene) {
    items.iter_mut().for_each(|item| item.aliases = hygiene.other_spellings(&item.name));
}

fn functions(all: &mut [Function], outer: &[(String, bool)], hygiene: &Hygiene) -> Result<()> {
    let mut seen = HashSet::new();
    for function in all {
        let name = &function.name;
        if !seen.insert(Name::of(name).text) {
            return Err(Error::new(name.span(), format!("two functions are named `{name}`")));
        }
        let visible = in_scope(outer, &function.helpers);
        find_aliases(&mut function.helpers, hygiene);
        functions(&mut function.helpers, &visible, hygiene)?;
        for helper in &function.helpers {
            let hidden = Name::of(&helper.name);
            function.params.iter_mut().for_each(|(pattern, _)| names::unbind(pattern, &hidden));
        }
        let mut checker = Checker {
            result: Some(function.coercions.clone()),
            functions: visible,
            ..Checker::new(hygiene)
        };
        function.params.iter().for_each(|(pattern, _)| checker.bind(pattern));
        checker.body(&mut function.body)?;
        coerce(&mut function.body, &function.coercions.0);
        // Nothing would tell rustc the result of a closure that never returns.
        if function.body.diverges && !checker.has_return {
            function.result.get_or_insert(quote::quote!(()));
        }
    }
    Ok(())
}

impl<'h> Checker<'h> {
    fn new(hygiene: &'h Hygiene) -> Checker<'h> {
        Checker {
            hygiene,
            names: Vec::new(),
            enclosing: Vec::new(),
            graphs: Vec::new(),
            flow: Flow::default(),
            labels: 0,
            result: None,
            in_unsafe: false,
            functions: Vec::new(),
            has_return: false,
        }
    }

    fn body(&mut self, body: &mut Expr) -> Result<()> {
        self.expr(body)?;
        self.flow.check()
    }

    fn label_id(&mut self) -> LabelId {
        self.labels += 1;
        LabelId(self.labels)
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>) -> Result<()> {
        exprs.into_iter().try_for_each(|expr| self.expr(expr))
    }

    fn expr(&mut self, expr: &mut Expr) -> Result<()> {
        let span = expr.span;
        let goes_on = |checked: Result<()>| checked.map(|()| false);
        let leaves = |checked: Result<()>| checked.map(|()| true);
        expr.diverges = match &mut expr.kind {
            Kind::Int(_) | Kind::Float(_) | Kind::Host(_) | Kind::Local(_) | Kind::Variable(_) => {
                false
            }
            Kind::Name(..) => goes_on(self.name(expr))?,
            Kind::Tuple(parts) | Kind::List(parts) => goes_on(self.exprs(parts))?,
            Kind::Member(inner, _)
            | Kind::Not(inner)
            | Kind::Hinted(_, inner)
            | Kind::Borrowed(inner) => goes_on(self.expr(inner))?,
            Kind::Op(op) if matches!(op.method, Method::Unsafe(_)) && !self.in_unsafe => {
                return Err(Error::new(
                    span,
                    "this method of raw pointers needs an `unsafe` block",
                ));
            }
            Kind::Op(op) => {
                op.lengths.iter().try_for_each(|name| self.check_length(name))?;
                goes_on(self.exprs(&mut op.args))?
            }
            Kind::Logic(..) => {
                let after = self.flow.point();
                self.condition(expr, false, after)?;
                self.flow.enter(after);
                false
            }
            Kind::Assign(target, value) => {
                goes_on(self.expr(value).and_then(|()| self.assign(target, false)))?
            }
            Kind::Update(target, _, value) => {
                goes_on(self.expr(value).and_then(|()| self.assign(target, true)))?
            }
            Kind::Call { callee, args, chooser, .. } => {
                // Outside `unsafe`, only a safe function of that name can be meant.
                chooser.take_if(|&mut name| name == "from_ptr" && !self.in_unsafe);
                self.check_safe_callee(callee)?;
                goes_on(self.exprs([&mut **callee].into_iter().chain(args)))?
            }
            Kind::Block(stmts, tail) => self.block(stmts, tail.as_deref_mut())?,
            Kind::Graph(blocks) => leaves(self.graph(blocks))?,
            Kind::Unsafe(body) => {
                let outer = std::mem::replace(&mut self.in_unsafe, true);
                self.expr(body)?;
                self.in_unsafe = outer;
                body.diverges
            }
            Kind::Region(exits, body) => self.region(exits, body)?,
            Kind::If(clauses, otherwise) => self.if_chain(clauses, otherwise.as_deref_mut())?,
            Kind::Catch(_) => return Err(catch::misplaced(span)),
            Kind::Throw(op) => leaves(self.expr(op))?,
            Kind::Match(scrutinee, arms) => {
                match &mut scrutinee.kind {
                    Kind::Catch(call) => {
                        catch::check_arms(arms, span).and_then(|()| self.expr(call))?
                    }
                    _ => self.expr(scrutinee)?,
                }
                self.arms(arms)?
            }
            Kind::HostIf(arms) | Kind::HostMatch(_, arms) => self.host_arms(arms)?,
            Kind::Loop(exits, header, body) => self.looping(exits, header, body)?,
            Kind::Break(jump, value) => leaves(self.break_(jump, value, span))?,
            Kind::Continue(jump) => leaves(self.continue_(jump, span))?,
            Kind::Return(value) => leaves(self.return_(value, span))?,
            Kind::Become { call, knows_results } => {
                (*knows_results, self.has_return) = (self.result.is_some(), true);
                leaves(self.expr(call))?
            }
            Kind::Goto(jump, args) => leaves(self.goto(jump, args))?,
            Kind::GotoHost(_, args) => leaves(self.exprs(args))?,
            Kind::Trap(..) | Kind::HostExit(_) => true,
        };
        if expr.diverges {
            self.flow.stop();
        }
        Ok(())
    }

    /// Checks a condition that leads to `to` if it equals `when`, and otherwise carries on.
    fn condition(&mut self, condition: &mut Expr, when: bool, to: Point) -> Result<()> {
        match &mut condition.kind {
            Kind::Not(inner) => self.condition(inner, !when, to),
            Kind::Logic(logic, left, right) => {
                let (decides, skip) = (*logic == Logic::Or, self.flow.point());
                self.condition(left, decides, if decides == when { to } else { skip })?;
                self.condition(right, when, to)?;
                self.flow.enter(skip);
                Ok(())
            }
            _ => self.expr(condition).map(|()| self.flow.fork(to)),
        }
    }

    fn stmt(&mut self, stmt: &mut Stmt) -> Result<()> {
        match stmt {
            Stmt::Expr(expr) => self.expr(expr)?,
            Stmt::Let(pattern, value) => {
                self.expr(value)?;
                self.bind_let(pattern, value);
            }
            Stmt::Array(name, slice, _) => {
                self.expr(slice)?;
                self.declare(name, Binding::Array);
            }
            Stmt::Declare { name, mutable, .. } => {
                let variable = self.flow.declare(*mutable);
                self.declare(name, Binding::Deferred(variable));
            }
            Stmt::HostLet(_, names, _) => self.bind_host(names),
            Stmt::Item(_) => {}
        }
        Ok(())
    }

    /// This and the functions after it that give a `bool` say whether the code diverges.
    fn block(&mut self, stmts: &mut [Stmt], mut tail: Option<&mut Expr>) -> Result<bool> {
        let outer = self.names.len();
        stmts.iter_mut().try_for_each(|stmt| self.stmt(stmt))?;
        self.exprs(tail.as_deref_mut())?;
        self.names.truncate(outer);
        Ok(tail.map_or_else(|| stmts.iter().any(ends), |tail| tail.diverges))
    }

    /// Checks the body of one alternative, and goes on with the one at `next`.
    fn alternative(
        &mut self,
        body: &mut Expr,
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
        clauses: &mut [(Expr, Expr)],
        mut otherwise: Option<&mut Expr>,
    ) -> Result<bool> {
        let join = self.flow.point();
        for (condition, body) in clauses.iter_mut() {
            let next = self.flow.point();
            self.condition(condition, false, next)?;
            self.alternative(body, self.names.len(), join, next)?;
        }
        self.exprs(otherwise.as_deref_mut())?;
        self.flow.enter(join);
        Ok(otherwise.is_some_and(|last| last.diverges)
            && clauses.iter().all(|(_, body)| body.diverges))
    }

    fn arms(&mut self, arms: &mut [Arm]) -> Result<bool> {
        if let Some([first, _]) = arms.array_windows().find(|[arm, _]| arm.catches_all()) {
            let message = "this pattern matches everything, so the arms after it never run\n\
                help: to compare with a Rust variable, use a guard, as in `n if n == limit`";
            return Err(Error::new(first.pattern.span, message));
        }
        let join = self.flow.point();
        for arm in arms.iter_mut() {
            let (outer, next) = (self.names.len(), self.flow.point());
            self.flow.fork(next);
            self.bind(&arm.pattern);
            if let Some(guard) = &mut arm.guard {
                self.condition(guard, false, next)?;
            }
            self.alternative(&mut arm.body, outer, join, next)?;
        }
        self.flow.stop();
        self.flow.enter(join);
        Ok(arms.iter().all(|arm| arm.body.diverges))
    }

    /// The generator takes one arm, and it could be any.
    fn host_arms(&mut self, arms: &mut [HostArm]) -> Result<bool> {
        let join = self.flow.point();
        for arm in arms.iter_mut() {
            let (outer, next) = (self.names.len(), self.flow.point());
            self.flow.fork(next);
            self.bind_host(&arm.names);
            self.alternative(&mut arm.body, outer, join, next)?;
        }
        self.flow.stop();
        self.flow.enter(join);
        Ok(arms.iter().all(|arm| arm.body.diverges))
    }
}
