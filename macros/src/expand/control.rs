//! Conditions, `if`, regions and jumps.
//!
//! All of them are regions with side exits. So `a && b` in a condition is two branches, and never
//! a `bool` that is made only to be tested.

use super::Expander;
use super::tokens::{blamed, build, call, call_with, code, local};
use crate::ast::{Exits, Expr, HostArm, Jump, Kind, Logic};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

/// What a construct gives.
#[derive(Clone, Copy)]
pub(super) enum Gives {
    Nothing,
    /// What its jumps pass.
    Inferred,
}

impl Gives {
    /// Where no jump leaves a construct, nothing could tell rustc its shape.
    pub(super) fn of(construct: &Expr) -> Gives {
        if construct.diverges { Gives::Nothing } else { Gives::Inferred }
    }

    pub(super) fn shape(self) -> TokenStream {
        match self {
            Gives::Nothing => quote!(()),
            Gives::Inferred => quote!(_),
        }
    }
}

/// Makes `open` the block that `body` emits into. `pattern` takes it apart.
pub(super) fn scope(
    pattern: TokenStream,
    open: TokenStream,
    body: TokenStream,
    span: Span,
) -> TokenStream {
    code!(span => { let #pattern = #open; let __b = &mut __block; #body })
}

/// Ends the arm's block with a jump.
pub(super) fn end_with_jump(label: &Ident, args: TokenStream, span: Span) -> TokenStream {
    let jump = call(code!(span => __block), "jump", quote!(#label, #args), span);
    code!(span => #jump;)
}

pub(super) fn name_block(name: &str, span: Span) -> TokenStream {
    code!(span => __b.name_block(#name);)
}

impl Expander<'_> {
    /// What `__guard` gives at its end.
    pub(super) fn end_guard(&self, gives: Gives, span: Span) -> TokenStream {
        let (krate, end) = (self.krate, call(code!(span => __guard), "end", quote!(), span));
        match gives {
            Gives::Nothing => end,
            Gives::Inferred => code!(span => #krate::__private::unpack(#end)),
        }
    }

    /// A region that `label` leaves. `body` must end its block.
    pub(super) fn region(
        &self,
        label: &Ident,
        gives: Gives,
        body: TokenStream,
        span: Span,
    ) -> TokenStream {
        let shape = gives.shape();
        let region = call_with(code!(span => __b), "region", &quote!(::<#shape>), quote!(), span);
        let body = scope(code!(span => mut __block), code!(span => __guard.body()), body, span);
        let end = self.end_guard(gives, span);
        code!(span => { let (mut __guard, #label) = #region; #body #end })
    }

    /// A statement that runs `body`, which may skip the rest of itself by a jump to `label`.
    pub(super) fn skippable(&self, label: &Ident, body: TokenStream, span: Span) -> TokenStream {
        let jump = end_with_jump(label, quote!(()), span);
        let region = self.region(label, Gives::Nothing, quote!(#body #jump), span);
        code!(span => #region;)
    }

    /// Emits `expr`, and takes its value to `label`, ending the block that `block` gives.
    fn join(&mut self, block: TokenStream, expr: &Expr, label: &Ident) -> TokenStream {
        if expr.diverges {
            return self.effect(expr);
        }
        let (span, value) = (expr.span, self.value(expr));
        let args = blamed(code!(span => __value), span);
        let join = self.end(block, "join", quote!(#label, #args), span);
        code!(span => let __value = #value; #join;)
    }

    /// Ends an arm with `expr`.
    pub(super) fn finish(&mut self, expr: &Expr, label: &Ident) -> TokenStream {
        self.join(code!(expr.span => __block), expr, label)
    }

    /// Statements that jump to `label` if `condition` equals `when`.
    pub(super) fn branch(&mut self, condition: &Expr, when: bool, label: &Ident) -> TokenStream {
        let span = condition.span;
        match &condition.kind {
            Kind::Not(inner) => self.branch(inner, !when, label),
            Kind::Logic(logic, left, right) if (*logic == Logic::Or) == when => {
                [left, right].into_iter().map(|side| self.branch(side, when, label)).collect()
            }
            Kind::Logic(_, left, right) => {
                let skip = self.fresh("skip", span);
                let (left, right) =
                    (self.branch(left, !when, &skip), self.branch(right, when, label));
                self.skippable(&skip, quote!(#left #right), span)
            }
            _ => {
                let value = self.single(condition);
                let jump = self.ops("branch", code!(span => __condition, #when, #label), span);
                code!(span => { let __condition = #value; #jump; })
            }
        }
    }

    /// The `bool` of `&&` or `||`.
    pub(super) fn logic(&mut self, expr: &Expr) -> TokenStream {
        let span = expr.span;
        let (join, fails) = (self.fresh("join", span), self.fresh("fails", span));
        let test = self.branch(expr, false, &fails);
        let [yes, no] = [true, false].map(|value| end_with_jump(&join, quote!((#value,)), span));
        let test = self.region(&fails, Gives::Nothing, quote!(#test #yes), span);
        self.region(&join, Gives::Inferred, code!(span => #test; #no), span)
    }

    pub(super) fn if_chain(
        &mut self,
        clauses: &[(Expr, Expr)],
        otherwise: Option<&Expr>,
        expr: &Expr,
    ) -> TokenStream {
        let (span, join) = (expr.span, self.fresh("join", expr.span));
        let mut body = TokenStream::new();
        for (index, (condition, then)) in clauses.iter().enumerate() {
            let is_last = otherwise.is_none() && index + 1 == clauses.len();
            let next = if is_last { join.clone() } else { self.fresh("else", span) };
            body.extend(if is_last {
                self.clause(condition, then, &next, &join)
            } else {
                let clause = self.clause(condition, then, &next, &join);
                let (region, name) =
                    (self.region(&next, Gives::Nothing, clause, span), name_block("else", span));
                code!(span => #region; #name)
            });
        }
        body.extend(otherwise.map(|last| self.finish(last, &join)));
        self.region(&join, otherwise.map_or(Gives::Nothing, |_| Gives::of(expr)), body, span)
    }

    fn clause(&mut self, condition: &Expr, then: &Expr, next: &Ident, join: &Ident) -> TokenStream {
        let (test, name) = (self.branch(condition, false, next), name_block("then", then.span));
        let then = self.finish(then, join);
        quote!(#test #name #then)
    }

    /// Each arm of a `#[host]` construct, with `separator` between its head and its body.
    pub(super) fn host_arms(
        &mut self,
        arms: &[HostArm],
        separator: &TokenStream,
        expr: &Expr,
    ) -> TokenStream {
        let arm = |HostArm { head, body, .. }: &HostArm| {
            let value = if expr.diverges { self.effect(body) } else { self.value(body) };
            code!(body.span => #head #separator { #value })
        };
        arms.iter().map(arm).collect()
    }

    pub(super) fn labelled_region(
        &mut self,
        exits: &Exits,
        body: &Expr,
        expr: &Expr,
    ) -> TokenStream {
        let label = local("break", exits.id.0, expr.span);
        let body = self.finish(body, &label);
        self.region(&label, Gives::of(expr), body, expr.span)
    }

    pub(super) fn break_(&mut self, jump: &Jump, value: &Expr, span: Span) -> TokenStream {
        let label = local("break", jump.target.0, span);
        let join = self.join(build("take", quote!(), span), value, &label);
        code!(span => { #join })
    }

    /// A jump to a label that takes its arguments as a function does.
    pub(super) fn leave(&mut self, label: impl ToTokens, args: &[Expr], span: Span) -> TokenStream {
        let (lets, names) = self.operands(args);
        let args = match args {
            [only] => blamed(&names[0], only.span),
            _ => blamed(quote!((#(#names),*)), span),
        };
        self.jump(label, lets, args, span)
    }

    /// Evaluates `lets`, ends the open block with a jump, and goes on in unreachable code.
    pub(super) fn jump(
        &self,
        label: impl ToTokens,
        lets: TokenStream,
        args: TokenStream,
        span: Span,
    ) -> TokenStream {
        let jump = self.end(build("take", quote!(), span), "jump", quote!(#label, #args), span);
        code!(span => { #lets #jump; })
    }
}
