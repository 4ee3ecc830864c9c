//! Expressions that stay in one block, and the dispatch to those that do not.

use super::Expander;
use super::tokens::{blamed, build, call, code, hygienic, local};
use crate::ast::{Expr, Hint, Host, Kind, Method, Op};
use proc_macro2::{Ident, Literal, Span, TokenStream};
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
fn is_typed_by_rust(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Name(..) | Kind::Host(_) => true,
        Kind::Op(Op { method: Method::Block("cast"), .. }) => false,
        // What follows the first operand of these is a count or an index.
        Kind::Op(Op {
            method: Method::Block(_) | Method::Ops("pow" | "element"), args, ..
        }) => args.first().is_some_and(is_typed_by_rust),
        Kind::Member(tuple, member) if let Kind::Tuple(members) = &tuple.kind => {
            members.get(member.index as usize).is_some_and(is_typed_by_rust)
        }
        _ => expr.operands().into_iter().flatten().any(is_typed_by_rust),
    }
}

impl Expander<'_> {
    /// Statements that emit `expr` and drop its value.
    pub(super) fn effect(&mut self, expr: &Expr) -> TokenStream {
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

    /// A Rust expression that emits `expr` and gives its handles.
    pub(super) fn value(&mut self, expr: &Expr) -> TokenStream {
        if !expr.diverges {
            return self.emit(expr);
        }
        let (effect, never) = (self.effect(expr), self.ops("never", quote!(), expr.span));
        code!(expr.span => { #effect #never })
    }

    /// As `value`, where one value is wanted. That tells rustc the type of one that diverges.
    pub(super) fn single(&mut self, expr: &Expr) -> TokenStream {
        if !expr.diverges {
            return self.emit(expr);
        }
        let effect = self.effect(expr);
        code!(expr.span => { #effect __b.never() })
    }

    /// The `let`s that emit `exprs` in order, and the names that hold the results.
    pub(super) fn operands(&mut self, exprs: &[Expr]) -> (TokenStream, Vec<Ident>) {
        let mut lets = TokenStream::new();
        let names = exprs.iter().enumerate().map(|(at, expr)| {
            if let Kind::Local(name) = &expr.kind {
                return name.clone();
            }
            let (name, value) = (local("operand", at, expr.span), self.single(expr));
            lets.extend(code!(expr.span => let #name = #value;));
            name
        });
        let names = names.collect();
        (lets, names)
    }

    /// If `expr` diverges, the result has any type.
    fn emit(&mut self, expr: &Expr) -> TokenStream {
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
            Kind::Local(name) => name.to_token_stream(),
            Kind::Variable(name) => build("value", name.to_token_stream(), span),
            Kind::Name(..) | Kind::Host(_) => self.on_rust("capture", expr),
            Kind::HostExit(rust) => {
                let rust = host(rust, span);
                code!(span => if true { #rust; })
            }
            Kind::Tuple(members) if members.is_empty() => code!(span => {}),
            Kind::Tuple(members) => {
                let members: Vec<_> = members.iter().map(|member| self.single(member)).collect();
                code!(span => (#(#members),*))
            }
            Kind::Member(tuple, index) => {
                let tuple = self.value(tuple);
                code!(span => { let __tuple = #tuple; __tuple.#index })
            }
            Kind::List(elements) => self.list(elements, span),
            Kind::Borrowed(inner) => self.borrowed(inner),
            Kind::Op(op) => self.op(op, span),
            Kind::Hinted(hint, inner) => self.hinted(hint, inner, span),
            Kind::Not(inner) => {
                let (lets, names) = self.operands(std::slice::from_ref(inner));
                let not = build("not", blamed(&names[0], span), span);
                code!(span => { #lets #not })
            }
            Kind::Logic(..) => self.logic(expr),
            Kind::Assign(target, value) => self.assignment(target, value, span),
            Kind::Update(target, method, value) => self.update(target, *method, value, span),
            Kind::Call { .. } => self.call(expr, "call", quote!()),
            Kind::Block(stmts, tail) => {
                let stmts: TokenStream = stmts.iter().map(|stmt| self.stmt(stmt)).collect();
                let tail = tail
                    .as_ref()
                    .map(|tail| if expr.diverges { self.effect(tail) } else { self.value(tail) });
                code!(span => { #stmts #tail })
            }
            Kind::Unsafe(body) => {
                let outer = std::mem::replace(&mut self.in_unsafe, true);
                let body = self.emit(body);
                self.in_unsafe = outer;
                if outer || !self.vouches {
                    return body;
                }
                let krate = self.krate;
                code!(span => { let __vouch = #krate::__private::Vouch::new(__b); #body })
            }
            Kind::Graph(blocks) => self.graph(blocks, span),
            Kind::Region(exits, body) => self.labelled_region(exits, body, expr),
            Kind::If(clauses, otherwise) => self.if_chain(clauses, otherwise.as_deref(), expr),
            Kind::Match(scrutinee, arms) if let Kind::Catch(call) = &scrutinee.kind => {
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
            Kind::Continue(jump) => self.leave(local("continue", jump.target.0, span), &[], span),
            Kind::Return(value) => {
                self.leave(code!(span => __return), std::slice::from_ref(value), span)
            }
            Kind::Become { call: callee, knows_results } => {
                let (tail_call, at) = (self.call(callee, "tail_call", quote!()), callee.span);
                if !knows_results {
                    return code!(span => { #tail_call; });
                }
                let (krate, results) = (self.krate, blamed(code!(at => __results), at));
                let check = code!(at => #krate::__private::same_results(__return, #results));
                code!(span => { let __results = #tail_call; #check; })
            }
            Kind::Goto(jump, args) => self.goto(jump, args, span),
            Kind::GotoHost(label, args) => self.leave(label, args, span),
            Kind::Trap(kind, message) => {
                let (method, args) = match message {
                    Some(message) => ("trap_with_message", quote!(#kind, #message)),
                    None => ("trap", kind.clone()),
                };
                call(build("take", quote!(), span), method, args, span)
            }
        }
    }

    fn hinted(&mut self, hint: &Hint, inner: &Expr, span: Span) -> TokenStream {
        let (value, krate) = (self.single(inner), self.krate);
        let target =
            |ty| code!(span => #krate::__private::Target::<#ty>(::core::marker::PhantomData));
        let hinted = match hint {
            Hint::CastInteger(ty) => call(target(ty), "integer", code!(span => __hinted), span),
            Hint::CastFloat(ty) => call(target(ty), "float", code!(span => __hinted), span),
            // Rust that runs later may yet give that value another type.
            Hint::Count if is_typed_by_rust(inner) => return value,
            Hint::Count => {
                code!(span => #krate::__private::Count(#krate::__private::AnyCount(__hinted)).get())
            }
        };
        code!(span => { let __hinted = #value; #hinted })
    }

    /// The Rust value that `expr` names, as it is. Any other expression is emitted.
    fn rust(&mut self, expr: &Expr) -> TokenStream {
        match &expr.kind {
            Kind::Name(name, _) => name.to_token_stream(),
            Kind::Host(rust) => host(rust, expr.span),
            _ => self.single(expr),
        }
    }

    fn borrowed(&mut self, expr: &Expr) -> TokenStream {
        let rust = match &expr.kind {
            Kind::List(elements) => {
                let (lets, names) = self.operands(elements);
                code!(expr.span => { #lets [#(#names),*] })
            }
            _ => self.rust(expr),
        };
        code!(expr.span => &#rust)
    }

    /// Calls `method` on a borrow of the Rust value that `expr` names.
    pub(super) fn on_rust(&mut self, method: &'static str, expr: &Expr) -> TokenStream {
        let (rust, span) = (self.rust(expr), expr.span);
        if let Kind::Name(..) = expr.kind {
            return self.ops(method, blamed(code!(span => &#rust), span), span);
        }
        let call = self.ops(method, blamed(code!(span => __rust), span), span);
        code!(span => { let __rust = &#rust; #call })
    }

    /// Makes the call `expr` by `method`, which takes any `more` after the arguments.
    pub(super) fn call(&mut self, expr: &Expr, method: &str, more: TokenStream) -> TokenStream {
        let (Kind::Call { callee, name, chooser, args, parens }, span) = (&expr.kind, expr.span)
        else {
            unreachable!("the parser lets `become` and `catch!` have only a call")
        };
        let (function, at) = (self.rust(callee), callee.span);
        let (lets, names) = self.operands(args);
        let (pointer, args) =
            (blamed(code!(at => __callee), at), blamed(quote!((#(#names,)*)), *parens));
        let ops = chooser.map_or(self.operations(span), |chooser| {
            // It takes the function itself too, as nothing else reveals an `unsafe fn`'s signature.
            let itself = (chooser == "from_ptr").then(|| code!(at => *__callee));
            self.choose(chooser, code!(at => __callee), itself.unwrap_or_default(), span)
        });
        let call = call(ops, method, quote!(#pointer, #name, #args #more), span);
        // A Rust callee is borrowed last, since the arguments may need what it borrows.
        match callee.kind {
            Kind::Name(..) | Kind::Host(_) => {
                code!(at => { #lets let __callee = &#function; #call })
            }
            _ => code!(at => { let __callee = &#function; #lets #call }),
        }
    }

    fn op(&mut self, op: &Op, span: Span) -> TokenStream {
        let ((lets, names), rest) = (self.operands(&op.args), &op.rest);
        // Between several operands the mistake is a mismatch, which rustc places well by itself.
        let args = match &op.args[..] {
            [only] => [blamed(&names[0], only.span)].to_vec(),
            _ => names.iter().map(ToTokens::to_token_stream).collect(),
        };
        let call = self.method(op.method, &op.turbofish, quote!(#(#args,)* #rest), span);
        let receiver =
            names.first().filter(|_| matches!(op.method, Method::Chosen(..))).into_iter();
        code!(span => { #lets #(let __receiver = #receiver;)* #call })
    }

    fn list(&mut self, elements: &[Expr], span: Span) -> TokenStream {
        let (lets, names) = self.operands(elements);
        let array = build("array", elements.len().to_token_stream(), span);
        let stores = names.iter().enumerate().map(|(index, name)| {
            let store = self.ops("initialise", code!(span => __array, #index, #name), span);
            code!(span => #store;)
        });
        code!(span => { #lets let __array = #array; #(#stores)* __array })
    }
}
