//! Conditions, `if`, regions and jumps.
//!
//! All of them are regions with side exits. So `a && b` in a condition is two branches, and never
//! a `bool` that is made only to be tested.

use super::Expander;
use super::expr::is_statement;
use super::tokens::{blamed, build, call, call_with, code, local};
use crate::ast::{Exits, HostArm, Jump, Kind, Logic, Node};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// What a construct gives.
#[derive(Clone)]
pub(super) enum Gives {
    Nothing,
    /// A value of this type, which may be `_`.
    Value(TokenStream),
}

impl Gives {
    /// Where no jump leaves a construct, nothing could tell rustc its type.
    pub(super) fn of(construct: Node) -> Gives {
        if construct.diverges.get() || is_statement(construct) {
            Gives::Nothing
        } else {
            Gives::Value(quote!(_))
        }
    }

    pub(super) fn shape(&self) -> TokenStream {
        match self {
            Gives::Nothing => quote!(()),
            Gives::Value(ty) => quote!((#ty,)),
        }
    }

    /// What `__guard` gives at its end.
    pub(super) fn end_guard(&self, span: Span) -> TokenStream {
        let end = call(code!(span => __guard), "end", quote!(), span);
        match self {
            Gives::Nothing => end,
            Gives::Value(_) => code!(span => #end.0),
        }
    }
}

/// The label at the end of a construct.
pub(super) struct Join {
    pub label: Ident,
    pub gives: Gives,
}

impl Join {
    pub(super) fn nothing(label: Ident) -> Join {
        Join { label, gives: Gives::Nothing }
    }
}

/// Ends the arm's block with a jump.
pub(super) fn end_with_jump(label: &Ident, args: TokenStream, span: Span) -> TokenStream {
    let jump = call(code!(span => __block), "jump", quote!(#label, #args), span);
    code!(span => #jump;)
}

pub(super) fn name_block(name: &str, span: Span) -> TokenStream {
    code!(span => __b.name_block(#name);)
}

impl<'a> Expander<'a, '_> {
    /// Makes `open` the block that `body` emits into. `pattern` takes it apart.
    pub(super) fn scope(
        &self,
        pattern: TokenStream,
        open: TokenStream,
        body: TokenStream,
        span: Span,
    ) -> TokenStream {
        // Only Rust code can carry a value out. If that value borrows a local rather than the guard,
        // rustc gives one error, and quotes the local's name because that has the user's span.
        let narrow = (!self.host_words.is_empty()).then(|| {
            let arm = Ident::new("this_arm_does_not_dominate_the_later_use", span);
            let within = self.ops("within", quote_spanned!(span=> &#arm), span);
            code!(span => let #arm = (); let mut __block = #within; let __b = &mut __block;)
        });
        code!(span => { let #pattern = #open; let __b = &mut __block; #narrow #body })
    }

    /// A region that a jump to `join` leaves. `body` must end its block.
    pub(super) fn region(&self, join: &Join, body: TokenStream, span: Span) -> TokenStream {
        let (label, shape) = (&join.label, join.gives.shape());
        let region = call_with(code!(span => __b), "region", &quote!(::<#shape>), quote!(), span);
        let body =
            self.scope(code!(span => mut __block), code!(span => __guard.body()), body, span);
        let end = join.gives.end_guard(span);
        code!(span => { let (mut __guard, #label) = #region; #body #end })
    }

    /// A statement that runs `body`, which may skip the rest of itself by a jump to `label`.
    pub(super) fn skippable(&self, label: &Ident, body: TokenStream, span: Span) -> TokenStream {
        let jump = end_with_jump(label, quote!(()), span);
        let region = self.region(&Join::nothing(label.clone()), quote!(#body #jump), span);
        code!(span => #region;)
    }

    /// Ends an arm with `expr`.
    pub(super) fn finish(&mut self, expr: Node<'a>, join: &Join) -> TokenStream {
        let (span, label) = (expr.span, &join.label);
        let jump = end_with_jump(label, quote!(()), span);
        if expr.diverges.get() {
            return self.effect(expr);
        } else if is_statement(expr) && matches!(join.gives, Gives::Nothing) {
            let effect = self.effect(expr);
            return quote!(#effect #jump);
        }
        let (value, given) = (self.value(expr), blamed(code!(span => __value), span));
        if matches!(join.gives, Gives::Nothing) {
            let check = self.ops("nothing", given, span);
            return code!(span => let __value = #value; #check; #jump);
        }
        let join = self.end(code!(span => __block), "join", quote!(#label, #given), span);
        code!(span => let __value = #value; #join;)
    }

    /// Statements that jump to `label` if `condition` equals `when`.
    pub(super) fn branch(&mut self, condition: Node<'a>, when: bool, label: &Ident) -> TokenStream {
        let span = condition.span;
        match condition.kind {
            _ if let Some(inner) = condition.negated_logic() => self.branch(inner, !when, label),
            Kind::Logic(logic, left, right) if (logic == Logic::Or) == when => {
                [left, right].into_iter().map(|side| self.branch(side, when, label)).collect()
            }
            Kind::Logic(_, left, right) => {
                let skip = self.fresh("skip", span);
                let (left, right) =
                    (self.branch(left, !when, &skip), self.branch(right, when, label));
                self.skippable(&skip, quote!(#left #right), span)
            }
            // The parser has it only where failing is what jumps.
            Kind::Let(pattern, value) => {
                let (on, scrutinee) = (self.fresh("on", value.span), self.view(value));
                let (tests, bindings) =
                    self.test(pattern, &on, value.evidence.get(), Some(label), None);
                code!(span => let #on = #scrutinee; #tests #bindings)
            }
            _ => {
                let value = self.value(condition);
                let jump = self.ops("branch", code!(span => __condition, #when, #label), span);
                code!(span => { let __condition = #value; #jump; })
            }
        }
    }

    /// The `bool` of `&&` or `||`.
    pub(super) fn logic(&mut self, expr: Node<'a>) -> TokenStream {
        let span = expr.span;
        let (label, fails) = (self.fresh("join", span), self.fresh("fails", span));
        let test = self.branch(expr, false, &fails);
        let [yes, no] = [true, false].map(|value| end_with_jump(&label, quote!((#value,)), span));
        let test = self.region(&Join::nothing(fails), quote!(#test #yes), span);
        self.region(
            &Join { label, gives: Gives::Value(quote!(bool)) },
            code!(span => #test; #no),
            span,
        )
    }

    pub(super) fn if_chain(
        &mut self,
        clauses: &[(Node<'a>, Node<'a>)],
        otherwise: Option<Node<'a>>,
        expr: Node<'a>,
    ) -> TokenStream {
        let (span, join) =
            (expr.span, Join { label: self.fresh("join", expr.span), gives: Gives::of(expr) });
        let mut body = TokenStream::new();
        for (index, (condition, then)) in clauses.iter().enumerate() {
            body.extend(if otherwise.is_none() && index + 1 == clauses.len() {
                self.clause(condition, then, &join.label, &join)
            } else {
                let next = self.fresh("else", span);
                let clause = self.clause(condition, then, &next, &join);
                let (region, name) =
                    (self.region(&Join::nothing(next), clause, span), name_block("else", span));
                code!(span => #region; #name)
            });
        }
        body.extend(otherwise.map(|last| self.finish(last, &join)));
        self.region(&join, body, span)
    }

    fn clause(
        &mut self,
        condition: Node<'a>,
        then: Node<'a>,
        next: &Ident,
        join: &Join,
    ) -> TokenStream {
        let (test, name) = (self.branch(condition, false, next), name_block("then", then.span));
        let then = self.finish(then, join);
        quote!(#test #name #then)
    }

    /// Each arm of a `#[host]` construct, with `separator` between its head and its body.
    pub(super) fn host_arms(
        &mut self,
        arms: &[HostArm<'a>],
        separator: &TokenStream,
        expr: Node<'a>,
    ) -> TokenStream {
        let gives_nothing = matches!(Gives::of(expr), Gives::Nothing);
        let arm = |HostArm { head, body, .. }: &HostArm<'a>| {
            let value = if gives_nothing { self.effect(body) } else { self.value(body) };
            code!(body.span => #head #separator { #value })
        };
        arms.iter().map(arm).collect()
    }

    pub(super) fn labelled_region(
        &mut self,
        exits: &Exits,
        body: Node<'a>,
        expr: Node<'a>,
    ) -> TokenStream {
        let join =
            Join { label: local("break", exits.id.get().0, expr.span), gives: Gives::of(expr) };
        let body = self.finish(body, &join);
        self.region(&join, body, expr.span)
    }

    pub(super) fn break_(&mut self, jump: &Jump, value: Node<'a>, span: Span) -> TokenStream {
        let label = local("break", jump.target.get().0, span);
        if value.diverges.get() {
            let effect = self.effect(value);
            return code!(span => { #effect });
        } else if !jump.passes_value.get() {
            return self.skip_to(&label, span);
        }
        let given = self.value(value);
        self.leave("join", label, given, value.span, span)
    }

    /// Ends the open block with a jump that passes nothing, and goes on in unreachable code.
    pub(super) fn skip_to(&self, label: &Ident, span: Span) -> TokenStream {
        call(build("take", quote!(), span), "jump", quote!(#label, ()), span)
    }

    /// The same with `value`, which stands `at` that span, by this method of `End`.
    pub(super) fn leave(
        &self,
        method: &str,
        label: impl ToTokens,
        value: TokenStream,
        at: Span,
        span: Span,
    ) -> TokenStream {
        self.with(value, at, |value| {
            self.end(build("take", quote!(), span), method, quote!(#label, #value), span)
        })
    }
}
