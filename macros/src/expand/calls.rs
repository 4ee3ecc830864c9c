//! Calls of functions, closures and methods.

use super::Expander;
use super::places::{Guess, Intent, array_length};
use super::tokens::{self, blamed, call, call_with, code, list, local, name_text};
use crate::ast::{
    Borrow, Callee, Closure, Effect, Evidence, Expected, Group, Kind, MethodCall, Node, OwnMethod,
    Role,
};
use proc_macro2::{Span, TokenStream};
use quote::quote;

/// Whether `expr` gives a slice if it is an array, though Rust would pass that array whole.
fn may_be_whole(expr: Node) -> bool {
    let is_captured = |expr: Node| {
        expr.is_rust() && expr.evidence.get() == Evidence::Nothing
            || expr.binding().is_some_and(|binding| matches!(binding.role.get(), Role::Captured))
    };
    match expr.kind {
        Kind::Borrow(Borrow::Shared | Borrow::Unique, array) => {
            is_captured(array)
                || array_length(array).is_some()
                || matches!(array.kind, Kind::Array(_) | Kind::Repeat(..))
        }
        _ => is_captured(expr),
    }
}

impl<'a> Expander<'a, '_> {
    /// `expr`, in a form that coerces to whatever Rust would take it for.
    pub(super) fn argument(&mut self, expr: Node<'a>) -> TokenStream {
        let (span, value) = (expr.span, self.value(expr));
        let pick = |chooser, args| self.pick(code!(span => &__given), chooser, args, span);
        let adapted = match expr.binding().map(|binding| binding.role.get()) {
            _ if may_be_whole(expr) => pick("whole", code!(span => __given)),
            Some(Role::Parameter) => pick("collapse", code!(span => __b, __given)),
            Some(Role::Item(true)) => self.ops("item", code!(span => __given), span),
            _ => return value,
        };
        code!(span => { let __given = #value; #adapted })
    }

    /// Makes the call `expr` by `method`, which takes any `more` after the arguments.
    pub(super) fn call(&mut self, expr: Node<'a>, method: &str, more: TokenStream) -> TokenStream {
        let (Kind::Call { callee, name, chooser, args, parens, target }, span) =
            (&expr.kind, expr.span)
        else {
            unreachable!("the parser lets `become` and `catch!` have only a call")
        };
        let at = callee.span;
        let (function, chooser) = match target.get() {
            Callee::Closure(closure) => return self.inline(callee, closure, args, span),
            Callee::Function => (self.rust(callee), None),
            Callee::Unknown => (self.rust(callee), chooser.get()),
        };
        let (lets, names) = self.operands_by(args, Self::argument);
        let ops = match chooser {
            // It takes the function itself too, as nothing else reveals an `unsafe fn`'s signature.
            Some("from_ptr") => {
                let ops = self.operations(span);
                self.pick(code!(at => __callee), "from_ptr", code!(at => #ops, *__callee), span)
            }
            _ => self.choose(code!(at => __callee), chooser, span),
        };
        let is_import =
            chooser.is_none() && callee.is_rust() && matches!(target.get(), Callee::Unknown);
        let adapt = is_import.then(|| {
            let adapted = self.pick(code!(at => __callee), "callee", code!(at => __callee), at);
            code!(at => let __callee = #adapted; let __callee = &*__callee;)
        });
        let (pointer, args) =
            (blamed(code!(at => __callee), at), blamed(quote!((#(#names,)*)), *parens));
        let call = call(ops, method, quote!(#pointer, #name, #args #more), span);
        // A Rust callee is borrowed last, since the arguments may need what it borrows.
        match callee.is_rust() {
            true => code!(at => { #lets let __callee = &#function; #adapt #call }),
            false => code!(at => { let __callee = &#function; #lets #call }),
        }
    }

    fn inline(
        &mut self,
        callee: Node<'a>,
        closure: &Closure<'a>,
        args: &[Node<'a>],
        span: Span,
    ) -> TokenStream {
        let mut types = closure.params.iter().map(|param| param.ty.as_ref());
        let (lets, names) = self.operands_by(args, |expander, arg| match types.next().flatten() {
            Some(ty) => {
                let value = expander.argument(arg);
                expander.coerced(value, ty, arg.span)
            }
            None => expander.value(arg),
        });
        let body = match (&closure.function, &callee.kind) {
            (None, Kind::Name(name, _)) => name.clone(),
            _ => local("inlined", closure.exits.id.get().0, span),
        };
        let args = list(names, span);
        let call = self.ops("inline", code!(span => &#body, #args), span);
        code!(span => { #lets #call })
    }

    pub(super) fn method_call(&mut self, call: &MethodCall<'a>) -> TokenStream {
        let (span, receiver) = (call.method.span(), call.receiver);
        let (lets, args) = self.operands(&call.args);
        let (turbofish, rest) = (&call.turbofish, &call.rest);
        let this = blamed(code!(span => __receiver), span);
        let given = code!(span => #this, #(#args,)* #rest);
        let (found, result) = match call.own {
            None => {
                let handle = self.handle(receiver, Intent::Write);
                let mut found = self.follow(handle, "foreign", span);
                if call.method == "set" && args.len() == 2 {
                    let chosen =
                        self.pick(code!(span => &__found), "or_mask", code!(span => __found), span);
                    found = code!(span => { let __found = #found; #chosen });
                }
                (found, self.in_rust(call, code!(span => (#given))))
            }
            Some(OwnMethod { name, group: Group::Numeric | Group::Lanewise, .. })
                if receiver.evidence.get() == Evidence::Number =>
            {
                let (value, result) =
                    (self.value(receiver), self.ops_with(name, turbofish.clone(), given, span));
                return code!(span => { let __receiver = #value; #lets #result });
            }
            Some(own) => {
                let guess =
                    if own.receiver == Expected::Slice { Guess::Slice } else { Guess::Number };
                let handle = self.receiver(receiver, own, span);
                (self.follow_as(guess, handle, "receiver", span), self.own_method(call, own, given))
            }
        };
        if !call.may_change.get() {
            return code!(span => { let (__family, __receiver) = #found; #lets #result });
        }
        let mutates = call.own.is_some_and(|own| own.mutates);
        let saved = self.pick(
            code!(span => &__found),
            "save",
            code!(span => __b, &__found.1, #mutates),
            span,
        );
        let rewound =
            tokens::call(code!(span => __saved), "rewind", code!(span => __b, __receiver), span);
        let restore = tokens::call(code!(span => __rewound), "restore", code!(span => __b), span);
        code!(span => {
            let __found = #found;
            let __saved = #saved;
            let (__family, __receiver) = __found;
            #lets
            let (__receiver, __rewound) = #rewound;
            let __result = { #result };
            #restore;
            __result
        })
    }

    /// Calls the method of `__family` on the receiver and the arguments that are `given`.
    fn own_method(&self, call: &MethodCall<'a>, own: OwnMethod, given: TokenStream) -> TokenStream {
        let (span, arity) = (call.method.span(), call.args.len());
        let group = match own.group {
            Group::Lanewise => "lanewise",
            Group::Numeric => "numeric",
            Group::Iterating => "iterating",
            Group::Other => "other",
        };
        let (family, operations) = (code!(span => __family), self.operations(span));
        let methods = call_with(family, group, &quote!(::<#arity, _>), operations, span);
        // The methods of raw pointers have a bound on these operations.
        let methods =
            if own.receiver == Expected::RawPointer { blamed(methods, span) } else { methods };
        let result = call_with(methods, own.name, &call.turbofish, given, span);
        if !own.is_common {
            return result;
        }
        let in_rust = self.in_rust(call, code!(span => __result));
        code!(span => let __result = #result; #in_rust)
    }

    fn receiver(&mut self, receiver: Node<'a>, own: OwnMethod, span: Span) -> TokenStream {
        let intent =
            if own.effect == Effect::Writes || own.mutates { Intent::Write } else { Intent::Read };
        let handle = self.handle(receiver, intent);
        if !receiver.is_place()
            || matches!(receiver.kind, Kind::Slice(..))
            || !matches!(own.group, Group::Numeric | Group::Lanewise)
        {
            return handle;
        }
        let at = receiver.span;
        let settled = call(
            self.choose(code!(span => &__place), Some("settle"), span),
            "load",
            blamed(code!(at => __place), at),
            at,
        );
        code!(span => { let __place = #handle; #settled })
    }

    /// Has `__family` finish a method that Rust may have to run, from what `so_far` gives.
    fn in_rust(&self, call: &MethodCall<'a>, so_far: TokenStream) -> TokenStream {
        let (span, method) = (call.method.span(), &call.method);
        let marks = call.args.iter().map(|arg| {
            self.private(
                if arg.evidence.get() == Evidence::Number { "Number" } else { "Unknown" },
                span,
            )
        });
        let names = Vec::from_iter(
            call.args.iter().enumerate().map(|(at, arg)| local("argument", at, arg.span)),
        );
        let (name, turbofish) =
            (name_text(method), Some(&call.turbofish).filter(|_| call.own.is_none()));
        let args = code!(span => __b, #so_far, (#(#marks,)*), #name, |__this, #(#names),*| (*__this).#method #turbofish(#(#names),*));
        let family = blamed(code!(span => &__family), span);
        tokens::call(family, &format!("call{}", names.len()), args, span)
    }
}
