//! Expressions that stay in one block, and the dispatch to those that do not.

use super::Expander;
use super::places::{Intent, array_length};
use super::tokens::{blamed, build, call, call_with, code, hygienic, is_name, local};
use crate::ast::{Evidence, Header, Host, Kind, Mode, Node, Op, Operator, Role};
use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote};

/// The Rust of a `host!`, in place, so that `?` and `return` cross it.
pub(super) fn host(host: &Host, span: Span) -> TokenStream {
    let code = &host.code;
    match &host.block {
        Some(block) => code!(span => { let #block = &mut *__b; #code }),
        None => code!(span => (#code)),
    }
}

fn number(digits: &str, span: Span) -> TokenStream {
    let (minus, digits) =
        digits.strip_prefix('-').map_or((None, digits), |rest| (Some(code!(span => -)), rest));
    let literal = digits.parse().ok().map(|mut literal: Literal| {
        literal.set_span(hygienic(span));
        literal
    });
    quote!(#minus #literal)
}

/// Whether `expr` may have its type from a Rust value among its operands.
fn is_typed_by_rust(expr: Node) -> bool {
    let is_of_first = |name| matches!(name, "shl" | "shr" | "rotate_left" | "rotate_right" | "pow");
    match &expr.kind {
        Kind::Name(..) | Kind::Host(_) => expr.is_rust(),
        Kind::Cast(..) => false,
        // What follows the first operand of these is a count or an index.
        Kind::Index(first, _) => is_typed_by_rust(first),
        Kind::Binary(Operator::Arithmetic(name), first, _) if is_of_first(name) => {
            is_typed_by_rust(first)
        }
        Kind::Op(op) if is_of_first(op.name) => is_typed_by_rust(op.args[0]),
        Kind::Method(call) if call.own.is_some_and(|own| is_of_first(own.name)) => {
            is_typed_by_rust(call.receiver)
        }
        Kind::Field(tuple, syn::Member::Unnamed(member))
            if let Kind::Tuple(members) = &tuple.kind =>
        {
            members.get(member.index as usize).is_some_and(|member| is_typed_by_rust(member))
        }
        _ => expr.operands().into_iter().flatten().any(is_typed_by_rust),
    }
}

/// Whether its form alone makes its type `()`. Its expansion then gives Rust's `()`, and no handle.
pub(super) fn is_statement(expr: Node) -> bool {
    let gives_nothing = |arm: Node| arm.diverges.get() || is_statement(arm);
    match &expr.kind {
        Kind::Assign(..) | Kind::Update(..) | Kind::Block(_, None) | Kind::If(_, None) => true,
        Kind::Tuple(members) => members.is_empty(),
        Kind::Loop(_, header, _) => !matches!(header, Header::Forever),
        Kind::Block(_, Some(inner)) | Kind::Unsafe(inner) => is_statement(inner),
        Kind::If(clauses, Some(last)) => {
            gives_nothing(last) && clauses.iter().all(|(_, body)| gives_nothing(body))
        }
        Kind::Match(_, arms) => arms.iter().all(|arm| gives_nothing(arm.body)),
        Kind::HostIf(arms) | Kind::HostMatch(_, arms) => {
            arms.iter().all(|arm| gives_nothing(arm.body))
        }
        _ => false,
    }
}

impl<'a> Expander<'a, '_> {
    /// Statements that emit `expr` and drop its value.
    pub(super) fn effect(&mut self, expr: Node<'a>) -> TokenStream {
        let tokens = match &expr.kind {
            // What it gives need not be anything that generated code could use.
            Kind::Host(rust) => {
                let rust = host(rust, expr.span);
                return code!(expr.span => #rust;);
            }
            _ => self.emit(expr),
        };
        code!(expr.span => let _ = #tokens;)
    }

    /// A Rust expression that emits `expr` and gives its handle.
    pub(super) fn value(&mut self, expr: Node<'a>) -> TokenStream {
        let span = expr.span;
        if expr.diverges.get() || is_statement(expr) {
            let stand_in =
                self.ops(if expr.diverges.get() { "never" } else { "unit" }, quote!(), span);
            let effect = self.effect(expr);
            return code!(span => { #effect #stand_in });
        }
        let value = self.emit(expr);
        match expr.coercion.borrow().as_ref() {
            Some(ty) => self.ascribed(value, ty, span),
            None => value,
        }
    }

    /// What `emit!` gives.
    pub(super) fn fragment(&mut self, body: Node<'a>) -> TokenStream {
        if body.diverges.get() || is_statement(body) {
            return self.effect(body);
        }
        let (span, value) = (body.span, self.value(body));
        if body.evidence.get() == Evidence::Number {
            return value;
        }
        let export =
            self.pick(code!(span => &__value), "export", code!(span => __b, &__value), span);
        code!(span => let __value = #value; #export)
    }

    /// What `then` makes of `value`, which it is given as an argument that rustc blames at `span`.
    pub(super) fn with(
        &self,
        value: TokenStream,
        span: Span,
        then: impl FnOnce(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let then = then(blamed(code!(span => __value), span));
        code!(span => { let __value = #value; #then })
    }

    pub(super) fn ascribed(
        &self,
        value: TokenStream,
        ty: impl ToTokens,
        span: Span,
    ) -> TokenStream {
        self.with(value, span, |value| self.ops_with("ascribe", quote!(::<#ty>), value, span))
    }

    /// The `let`s that emit `exprs` in order, and what holds the results. A closure stays in its place,
    /// where rustc can tell its signature.
    pub(super) fn operands(&mut self, exprs: &[Node<'a>]) -> (TokenStream, Vec<TokenStream>) {
        self.operands_by(exprs, Self::value)
    }

    pub(super) fn operands_by(
        &mut self,
        exprs: &[Node<'a>],
        mut emit: impl FnMut(&mut Self, Node<'a>) -> TokenStream,
    ) -> (TokenStream, Vec<TokenStream>) {
        let mut lets = TokenStream::new();
        let names = exprs.iter().enumerate().map(|(at, &expr)| {
            let value = emit(self, expr);
            if let Kind::Closure(closure) = expr.kind {
                let (copies, closure) = self.with_copies(closure, value);
                lets.extend(copies);
                return closure;
            } else if is_name(&value) {
                return value;
            }
            let name = local("operand", at, expr.span);
            lets.extend(code!(expr.span => let #name = #value;));
            name.into_token_stream()
        });
        let names = names.collect();
        (lets, names)
    }

    /// If `expr` diverges, the result has any type.
    fn emit(&mut self, expr: Node<'a>) -> TokenStream {
        let span = expr.span;
        match &expr.kind {
            Kind::Int(value) => {
                let (zero, value) =
                    (blamed(number("0", span), span), number(&value.to_string(), span));
                self.ops("integer", quote!(#zero, #value), span)
            }
            Kind::Float(digits) => {
                let number = number(digits, span);
                let narrow = blamed(&number, span);
                build("float_lit", quote!(#number, #narrow), span)
            }
            Kind::Name(name, binding) if let Some(binding) = binding.get() => {
                match binding.role.get() {
                    Role::Array(_) => self.read(expr, "load"),
                    _ if binding.is_variable() => self.ops("current", code!(span => &#name), span),
                    _ => self.name_of(binding, name),
                }
            }
            Kind::Name(..) | Kind::Host(_) => self.capture(expr, expr.is_owned.get()),
            Kind::HostExit(rust) => {
                let rust = host(rust, span);
                code!(span => if true { #rust; })
            }
            Kind::Tuple(members) if members.is_empty() => code!(span => {}),
            Kind::Tuple(members) => self.tuple(members, span),
            Kind::Array(elements) => self.array(elements, span),
            Kind::Repeat(element, length) => self.repeated(element, length, span),
            Kind::Struct(path, fields, base) => self.structure(path, fields, *base, span),
            Kind::Field(..) | Kind::Index(..) | Kind::Deref(_) => self.read(expr, "load"),
            // A slice is no value, but where Rust compares one, it stands for its reference.
            Kind::Slice(..) => self.place(expr, Intent::Read),
            Kind::Borrow(borrow, place) => self.borrow(*borrow, place, span),
            Kind::As(mode, inner) => self.taken_as(mode, inner),
            Kind::Op(op) => self.op(op, span),
            Kind::Method(call) => self.method_call(call),
            Kind::Unary(name, operand) => {
                self.operator(Operator::Arithmetic(name), &[operand], span)
            }
            Kind::Binary(operator, left, right) => self.operator(*operator, &[left, right], span),
            Kind::Cast(value, ty) => self.cast(value, ty, span),
            Kind::Logic(..) | Kind::Let(..) => self.logic(expr),
            Kind::Assign(target, value) => self.assignment(target, value, span),
            Kind::Update(target, operator, value) => self.update(target, *operator, value, span),
            Kind::Call { .. } => self.call(expr, "call", quote!()),
            Kind::Closure(closure) => self.closure(closure, span),
            Kind::Block(stmts, tail) => {
                let stmts: TokenStream = stmts.iter().map(|stmt| self.stmt(stmt)).collect();
                let gives_nothing = expr.diverges.get() || is_statement(expr);
                let tail = tail
                    .map(|tail| if gives_nothing { self.effect(tail) } else { self.value(tail) });
                code!(span => { #stmts #tail })
            }
            Kind::Unsafe(body) => {
                let outer = std::mem::replace(&mut self.in_unsafe, true);
                let body = if body.diverges.get() || is_statement(body) {
                    self.emit(body)
                } else {
                    self.value(body)
                };
                self.in_unsafe = outer;
                if outer || !self.vouches {
                    return body;
                }
                let vouch = self.private("Vouch", span);
                code!(span => { let __vouch = #vouch::new(__b); #body })
            }
            Kind::Graph(blocks) => self.graph(blocks, span),
            Kind::Region(exits, body) => self.labelled_region(exits, body, expr),
            Kind::If(clauses, otherwise) => self.if_chain(clauses, *otherwise, expr),
            Kind::Match(scrutinee, arms) if let Kind::Catch(call) = scrutinee.kind => {
                self.catch(call, arms, expr)
            }
            Kind::Catch(_) => unreachable!("the checker lets only `match` have one"),
            Kind::Throw(op) => self.emit(op),
            Kind::Match(scrutinee, arms) => self.match_(scrutinee, arms, expr),
            Kind::HostIf(arms) => self.host_arms(arms, &quote!(), expr),
            Kind::HostMatch(head, arms) => {
                let arms = self.host_arms(arms, &quote!(=>), expr);
                code!(span => #head { #arms })
            }
            Kind::Loop(exits, header, body) => self.looping(exits, header, body, expr),
            Kind::Break(jump, value) => self.break_(jump, value, span),
            Kind::Continue(jump) => {
                self.skip_to(&local("continue", jump.target.get().0, span), span)
            }
            Kind::Return(value, region) => self.return_(value, region.get(), span),
            Kind::Try(value, region) => self.try_(value, region.get(), span),
            Kind::Become(callee, knows_results) => {
                let (tail_call, at) = (self.call(callee, "tail_call", quote!()), callee.span);
                if !knows_results.get() {
                    return code!(span => { #tail_call; });
                }
                let (same, results) =
                    (self.private("same_results", at), blamed(code!(at => __results), at));
                let check = code!(at => #same(__return, #results));
                code!(span => { let __results = #tail_call; #check; })
            }
            Kind::Goto(jump, args) => {
                let args = self.tuple(args, span);
                self.leave("jump", local("block", jump.target.get().0, span), args, span, span)
            }
            Kind::GotoHost(label, args) => {
                let value = self.value(args);
                self.leave("jump", label, value, args.span, span)
            }
            Kind::Trap(kind, message) => {
                let (method, args) = match message {
                    Some(message) => ("trap_with_message", quote!(#kind, #message)),
                    None => ("trap", kind.clone()),
                };
                call(build("take", quote!(), span), method, args, span)
            }
        }
    }

    fn taken_as(&mut self, mode: &Mode, inner: Node<'a>) -> TokenStream {
        let (span, target) = (inner.span, self.private("Target", inner.span));
        let hint = |ty, method| {
            call(
                code!(span => #target::<#ty>(::core::marker::PhantomData)),
                method,
                code!(span => __hinted),
                span,
            )
        };
        let hinted = match mode {
            Mode::Operand => return self.operand(inner),
            Mode::Place => return self.base(inner, Intent::Read),
            Mode::Argument => return self.argument(inner),
            Mode::Owned => return self.value(inner),
            Mode::Viewed => return self.view(inner),
            Mode::Borrowed => return self.borrowed(inner),
            Mode::Numbers => {
                let (value, items) = (
                    self.value(inner),
                    self.ops("into_iter", blamed(code!(span => __value), span), span),
                );
                let numbers =
                    self.pick(code!(span => &__items), "numbers", code!(span => __items), span);
                return code!(span => { let __value = #value; let __items = #items; #numbers });
            }
            Mode::CastInteger(ty) => hint(ty, "integer"),
            Mode::CastFloat(ty) => hint(ty, "float"),
            // Rust that runs later may yet give that value another type.
            Mode::Count if is_typed_by_rust(inner) => return self.value(inner),
            Mode::Count => {
                let (count, any) = (self.private("Count", span), self.private("AnyCount", span));
                code!(span => #count(#any(__hinted)).get())
            }
        };
        let value = self.value(inner);
        code!(span => { let __hinted = #value; #hinted })
    }

    /// The Rust value that `expr` names, as it is. Any other expression is emitted.
    pub(super) fn rust(&mut self, expr: Node<'a>) -> TokenStream {
        match &expr.kind {
            Kind::Name(name, _) if expr.is_rust() => name.to_token_stream(),
            Kind::Host(rust) => host(rust, expr.span),
            _ => self.value(expr),
        }
    }

    fn borrowed(&mut self, expr: Node<'a>) -> TokenStream {
        let rust = match &expr.kind {
            Kind::Array(elements) => {
                let (lets, names) = self.operands(elements);
                code!(expr.span => { #lets [#(#names),*] })
            }
            Kind::Name(name, _) if array_length(expr).is_some() => name.to_token_stream(),
            _ => self.rust(expr),
        };
        code!(expr.span => &#rust)
    }

    /// What generated code sees of a Rust value. `is_owned` makes an array a value and not a slice.
    pub(super) fn capture(&mut self, expr: Node<'a>, is_owned: bool) -> TokenStream {
        let (rust, span) = (self.rust(expr), expr.span);
        let chooser = match &expr.kind {
            _ if expr.evidence.get() == Evidence::Number => None,
            Kind::Name(name, _) if name == "None" => Some("none"),
            _ => Some(if is_owned { "owned" } else { "rust" }),
        };
        let capture = call(
            self.choose(code!(span => __rust), chooser, span),
            "capture",
            blamed(code!(span => __rust), span),
            span,
        );
        code!(span => { let __rust = &#rust; #capture })
    }

    fn op(&mut self, op: &Op<'a>, span: Span) -> TokenStream {
        let ((mut lets, mut args), rest) = (self.operands(&op.args), &op.rest);
        let is_plain = op.args.first().is_none_or(|first| first.evidence.get() == Evidence::Number);
        let first = args.first();
        let mut ops =
            self.choose(code!(span => &(#first, #first)), op.chooser.filter(|_| !is_plain), span);
        if let Some(path) = &op.path {
            let chosen =
                self.pick(code!(span => __callee), op.name, code!(span => #ops, __callee), span);
            lets.extend(code!(span => let __callee = &#path;));
            ops = chosen;
        }
        // In a later operand the mistake is a mismatch, which rustc places well by itself.
        if let ([first, ..], [arg, ..]) = (&op.args[..], &mut args[..])
            && !matches!(first.kind, Kind::Closure(_))
        {
            *arg = blamed(&*arg, first.span);
        }
        let call = call_with(ops, op.name, &op.turbofish, quote!(#(#args,)* #rest), span);
        code!(span => { #lets #call })
    }

    fn operator(&mut self, operator: Operator, operands: &[Node<'a>], span: Span) -> TokenStream {
        let is_number = |operand: &Node| operand.evidence.get() == Evidence::Number;
        let (name, chooser) = match operator {
            Operator::Arithmetic(name) => {
                (name, Some("arithmetic").filter(|_| !operands.iter().all(is_number)))
            }
            Operator::Comparison(name) => {
                (name, Some("comparison").filter(|_| !operands.iter().any(is_number)))
            }
        };
        let (lets, mut args) = self.operands(operands);
        let (first, last) = (args.first(), args.last());
        let ops = self.choose(code!(span => &(#first, #last)), chooser, span);
        if let [only] = &mut args[..] {
            *only = blamed(&*only, span);
        }
        let call = call(ops, name, quote!(#(#args),*), span);
        code!(span => { #lets #call })
    }

    fn cast(&mut self, value: Node<'a>, ty: &TokenStream, span: Span) -> TokenStream {
        let op = match ty.to_string().as_str() {
            "char" => Op::new("cast_to_char", [value]),
            _ => Op {
                chooser: Some("conversion"),
                turbofish: quote::quote_spanned!(span=> ::<#ty, _>),
                ..Op::new("cast", [value])
            },
        };
        self.op(&op, span)
    }
}
