//! The tree that the stages share.
//!
//! It is much smaller than Rust's: operators, methods and places are all an [`Op`], and whatever
//! runs while generating stays as tokens. Fields marked *checked* are filled in by `check`.

use crate::hygiene::Name;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Lifetime;

/// One use of a macro.
pub struct Input {
    /// The path of the `idom` crate.
    pub krate: TokenTree,
    pub form: Form,
}

pub enum Form {
    Jit {
        function: Function,
        unsafety: Option<Unsafety>,
    },
    Define {
        module: TokenStream,
        functions: Vec<Function>,
    },
    /// A body for a function that is declared already.
    Complete {
        module: TokenStream,
        func: TokenStream,
        function: Function,
    },
    Emit {
        block: TokenStream,
        body: Expr,
    },
}

/// The first `unsafe` block of a `jit!`. The look-up borrows its keyword, so that lints see it.
#[derive(Clone, Copy)]
pub struct Unsafety {
    pub keyword: Span,
    pub braces: Span,
}

pub struct Function {
    pub name: Ident,
    /// Checked: `name` as other macros spell it. An item is visible to all of them.
    pub aliases: Vec<Ident>,
    pub is_unsafe: bool,
    pub params: Vec<(Pattern, TokenStream)>,
    /// `None` leaves it to inference.
    pub result: Option<TokenStream>,
    pub coercions: Coercions,
    /// The `fn` items at the top of the body, and the other items there, which they can see.
    pub helpers: Vec<Function>,
    pub items: TokenStream,
    pub body: Expr,
}

/// For each member of a function's result, its type if that is a `*const`. Of all that a function
/// can return, only those can be had from another type.
#[derive(Clone, Default)]
pub struct Coercions(pub Vec<Option<TokenStream>>);

pub struct Expr {
    pub kind: Kind,
    /// The token that errors and traps point at.
    pub span: Span,
    /// Checked: its type is `!`, so it has no value.
    pub diverges: bool,
}

impl Expr {
    pub fn new(kind: Kind, span: Span) -> Expr {
        Expr { kind, span, diverges: false }
    }

    pub fn unit(span: Span) -> Expr {
        Expr::new(Kind::Tuple(Vec::new()), span)
    }

    /// A Rust expression that becomes a constant or gives a handle.
    pub fn captured(code: impl ToTokens, span: Span) -> Expr {
        Expr::new(Kind::Host(Host { block: None, code: code.into_token_stream() }), span)
    }

    /// The same, as an operand of an operator.
    pub fn into_operand(mut self) -> Expr {
        if let Kind::Name(_, usage) = &mut self.kind {
            *usage = Usage::Operand;
        }
        self
    }

    /// The same, where the source says that it is a `ty`.
    pub fn ascribed(self, ty: impl ToTokens) -> Expr {
        let span = self.span;
        Op { turbofish: quote!(::<#ty>), ..Op::new(Method::Ops("ascribe"), [self]) }.at(span)
    }

    pub fn borrowed(self) -> Expr {
        let span = self.span;
        Expr::new(Kind::Borrowed(Box::new(self)), span)
    }

    pub fn hinted(self, hint: Hint) -> Expr {
        let span = self.span;
        Expr::new(Kind::Hinted(hint, Box::new(self)), span)
    }

    /// What it is computed from, or `None` if it is more than a name, a constant or an operation.
    pub fn operands(&self) -> Option<Vec<&Expr>> {
        use Kind::*;
        Some(match &self.kind {
            Int(_) | Float(_) | Name(..) | Local(_) | Variable(_) => Vec::new(),
            Host(host) if host.block.is_none() => Vec::new(),
            Tuple(parts) | Op(self::Op { args: parts, .. }) => parts.iter().collect(),
            Member(inner, _) | Not(inner) | Hinted(_, inner) | Borrowed(inner) => vec![inner],
            Logic(_, left, right) => vec![left, right],
            _ => return None,
        })
    }

    /// A call of `method` on this alone, at the same token.
    pub fn through(self, method: Method) -> Expr {
        let span = self.span;
        Op::new(method, [self]).at(span)
    }
}

pub enum Kind {
    /// An unsuffixed integer.
    Int(i128),
    /// The digits of an unsuffixed float.
    Float(String),
    Name(Ident, Usage),
    /// Checked: a name that the macro itself binds to handles.
    Local(Ident),
    /// Checked: a name that the macro itself binds to a `Var`.
    Variable(Ident),
    /// A path, a typed literal or a `host!`.
    Host(Host),
    /// A `host!` that leaves the generator, by `return` or a panic.
    HostExit(Host),
    Tuple(Vec<Expr>),
    Member(Box<Expr>, syn::Index),
    /// The elements of a local array.
    List(Vec<Expr>),
    /// A Rust reference to the handles or the Rust value, for a method that decides whether to
    /// capture it. A `List` in it is a Rust array of handles.
    Borrowed(Box<Expr>),
    Op(Op),
    Hinted(Hint, Box<Expr>),
    Not(Box<Expr>),
    Logic(Logic, Box<Expr>, Box<Expr>),
    Assign(Target, Box<Expr>),
    /// A compound assignment.
    Update(Target, Method, Box<Expr>),
    Call {
        callee: Box<Expr>,
        name: String,
        /// The method of `Pick` that decides whether the callee is emitted as instructions.
        chooser: Option<&'static str>,
        args: Vec<Expr>,
        parens: Span,
    },
    Block(Vec<Stmt>, Option<Box<Expr>>),
    /// Labelled blocks. The first has no label, and is where control enters.
    Graph(Vec<Labelled>),
    Unsafe(Box<Expr>),
    /// `'a: { ... }`.
    Region(Exits, Box<Expr>),
    /// A whole chain of `else if`, and its `else`.
    If(Vec<(Expr, Expr)>, Option<Box<Expr>>),
    Match(Box<Expr>, Vec<Arm>),
    /// `#[host] if`, where each head ends before the braces, and the last is `else`.
    HostIf(Vec<HostArm>),
    HostMatch(TokenStream, Vec<HostArm>),
    Loop(Exits, Box<Header>, Box<Expr>),
    Break(Jump, Box<Expr>),
    Continue(Jump),
    Return(Box<Expr>),
    /// `become`, with its `Call`.
    Become {
        call: Box<Expr>,
        /// Checked: whether the macro knows the results of its function, which `emit!` does not.
        knows_results: bool,
    },
    /// `catch!`, with its `Call`. It may only be what a `Match` tests.
    Catch(Box<Expr>),
    /// `trap_with!` or `rethrow!`, as an `Op` that ends the block.
    Throw(Box<Expr>),
    Goto(Jump, Vec<Expr>),
    /// A `goto!` to a `Label` from outside the macro.
    GotoHost(TokenStream, Vec<Expr>),
    /// A trap of this `TrapKind`, with any message.
    Trap(TokenStream, Option<String>),
}

/// A place where Rust suggests a type for a literal.
pub enum Hint {
    /// An integer literal that is cast to this type.
    CastInteger(TokenStream),
    CastFloat(TokenStream),
    /// The count of a method that shifts or rotates.
    Count,
}

/// What is done with a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Value,
    /// It is indexed or borrowed, which a local array allows.
    Place,
    /// It is an operand of an operator, which Rust also defines on references to numbers.
    Operand,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
}

/// Rust that runs while generating.
pub struct Host {
    /// The pattern that names the open block.
    pub block: Option<TokenStream>,
    pub code: TokenStream,
}

/// A method of the builder.
#[derive(Clone, Copy)]
pub enum Method {
    /// One of `idom::Block`.
    Block(&'static str),
    /// One of `idom::__private::Ops`.
    Ops(&'static str),
    /// One of `Ops` that Rust allows only inside `unsafe`.
    Unsafe(&'static str),
    /// One of `Ops` that writes memory, or synchronises with another thread.
    Writes(&'static str),
    /// One that depends on the type of its receiver.
    Chosen(Choice, &'static str),
}

/// What the receiver of a method decides between.
#[derive(Clone, Copy)]
pub enum Choice {
    /// A scalar and a vector.
    Number,
    /// A slice and an atomic.
    Place,
}

pub struct Op {
    pub method: Method,
    pub turbofish: TokenStream,
    pub args: Vec<Expr>,
    /// Rust arguments that follow the others.
    pub rest: TokenStream,
    /// The names that an array's length in `rest` is computed from.
    pub lengths: Vec<Ident>,
}

impl Op {
    pub fn new(method: Method, args: impl Into<Vec<Expr>>) -> Op {
        let (turbofish, rest) = (TokenStream::new(), TokenStream::new());
        Op { method, turbofish, args: args.into(), rest, lengths: Vec::new() }
    }

    pub fn at(self, span: Span) -> Expr {
        Expr::new(Kind::Op(self), span)
    }
}

/// The left side of an assignment.
pub enum Target {
    /// A name, or Rust that gives a `Var`.
    Var(Box<Expr>),
    /// The reference or pointer to write through.
    Place(Box<Expr>),
    Tuple(Vec<Target>),
    Ignore,
}

pub enum Stmt {
    Let(Pattern, Expr),
    /// `let name = [...]`. The name stands for a slice of the array.
    ///
    /// The tokens make rustc compare its length with that of its stated type.
    Array(Ident, Expr, TokenStream),
    /// `let name;`.
    Declare {
        name: Ident,
        mutable: bool,
        ty: TokenStream,
    },
    /// `#[host] let`: the pattern with its type, the names in it, and the value.
    HostLet(TokenStream, Vec<Ident>, Host),
    /// A `const` or a `use`.
    Item(TokenStream),
    Expr(Expr),
}

pub struct Labelled {
    pub label: Option<Lifetime>,
    pub params: Vec<(Pattern, TokenStream)>,
    pub steps: Vec<Step>,
    /// The closing brace.
    pub end: Span,
    /// Checked.
    pub id: LabelId,
}

/// A statement directly inside a labelled block: one node of the dominator tree.
pub struct Step {
    pub stmt: Stmt,
    pub gotos: Vec<Goto>,
    /// Checked: the blocks that it immediately dominates, in reverse postorder.
    pub dominated: Vec<usize>,
}

/// A `goto!` that may leave the statement that holds it.
#[derive(Clone)]
pub struct Goto {
    pub label: Name,
    /// It stands among blocks of which one has its label's text, from another macro.
    pub has_namesake: bool,
}

/// Tells apart the loops, regions and labelled blocks of one function.
#[derive(Clone, Copy, Default)]
pub struct LabelId(pub usize);

/// The ways out of a loop or a region. All but `label` are checked.
#[derive(Default)]
pub struct Exits {
    pub label: Option<Lifetime>,
    pub id: LabelId,
    pub has_break: bool,
    pub has_continue: bool,
}

pub struct Jump {
    pub label: Option<Lifetime>,
    /// Checked.
    pub target: LabelId,
}

impl Jump {
    pub fn new(label: Option<Lifetime>) -> Jump {
        Jump { label, target: LabelId::default() }
    }
}

pub enum Header {
    Forever,
    While(Expr),
    Range(Pattern, Box<Range>),
    Items(Pattern, Items),
    /// `#[host] for`: the tokens before the body, and the names that they bind.
    Host(TokenStream, Vec<Ident>),
}

pub struct Range {
    pub start: Expr,
    pub end: Option<Expr>,
    pub inclusive: bool,
    pub reversed: bool,
    pub step: Option<Expr>,
}

/// An iterator whose length is known first, and whose items are found by index.
pub enum Items {
    Slice(Expr),
    Copied(Box<Items>),
    Enumerate(Box<Items>),
    Rev(Box<Items>),
    Zip(Box<Items>, Box<Items>),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

impl Arm {
    /// What the pattern has inside `Ok` if `is_ok`, or else inside `Err`.
    pub fn inside(&self, is_ok: bool) -> Option<&Pattern> {
        match (&self.pattern.kind, is_ok) {
            (PatternKind::Variant(Variant::Ok, inner), true)
            | (PatternKind::Variant(Variant::Err, inner), false) => inner.as_deref(),
            _ => None,
        }
    }

    pub fn catches_all(&self) -> bool {
        self.guard.is_none() && !self.pattern.is_refutable()
    }
}

pub struct HostArm {
    pub head: TokenStream,
    pub names: Vec<Ident>,
    pub body: Expr,
}

pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

pub enum PatternKind {
    Wild,
    Bind {
        name: Ident,
        mutable: bool,
        /// Whether its `let` has `#[root]`.
        is_root: bool,
        inner: Option<Box<Pattern>>,
    },
    Deref(Box<Pattern>),
    Typed(Box<Pattern>, Type),
    Tuple(Vec<Pattern>),
    /// `[a, b]`, for the results of a call whose signature is known only while generating.
    Row(Vec<Pattern>),
    /// `Ok(x)`, `Err(x)`, `Some(x)` or `None`.
    Variant(Variant, Option<Box<Pattern>>),
    Equal(Box<Constant>),
    Range {
        low: Option<Box<Constant>>,
        high: Option<Box<Constant>>,
        inclusive: bool,
    },
    Or(Vec<Pattern>),
}

/// A variant of `Result` or of `Option`.
#[derive(Clone, Copy)]
pub enum Variant {
    Ok,
    Err,
    Some,
    None,
}

impl Pattern {
    pub fn parts(&self) -> &[Pattern] {
        use PatternKind::*;
        match &self.kind {
            Bind { inner: Some(inner), .. }
            | Deref(inner)
            | Typed(inner, _)
            | Variant(_, Some(inner)) => std::slice::from_ref(inner),
            Tuple(parts) | Row(parts) | Or(parts) => parts,
            Wild | Bind { .. } | Variant(_, None) | Equal(_) | Range { .. } => &[],
        }
    }

    pub fn is_refutable(&self) -> bool {
        match &self.kind {
            PatternKind::Equal(_) | PatternKind::Range { .. } | PatternKind::Variant(..) => true,
            PatternKind::Or(cases) => cases.iter().all(Pattern::is_refutable),
            _ => self.parts().iter().any(Pattern::is_refutable),
        }
    }

    /// Whether the alternatives of some `|` in it are `such`.
    pub fn has_alternatives(&self, such: &impl Fn(&[Pattern]) -> bool) -> bool {
        matches!(&self.kind, PatternKind::Or(cases) if such(cases))
            || self.parts().iter().any(|part| part.has_alternatives(such))
    }

    /// Each name that it binds, and whether that is `mut`.
    pub fn names(&self) -> Vec<(&Ident, bool)> {
        let own = match &self.kind {
            PatternKind::Bind { name, mutable, .. } => Some((name, *mutable)),
            _ => None,
        };
        own.into_iter().chain(self.parts().iter().flat_map(Pattern::names)).collect()
    }
}

/// A literal or a path in a pattern.
pub struct Constant {
    pub expr: Expr,
    pub tokens: TokenStream,
    pub value: Known,
}

/// What the macro knows of a constant's value.
#[derive(Clone, Copy)]
pub enum Known {
    Int(i128),
    /// A path, which may name a scalar of any type, or a `u128` that no `i128` holds.
    Nothing,
    NotInt,
}

pub enum Type {
    One(TokenStream),
    Tuple(Vec<Type>),
}

/// A list as a function's signature has it: one member alone, and any other number in a tuple.
pub fn signature(members: Vec<TokenStream>) -> TokenStream {
    match <[_; 1]>::try_from(members) {
        Ok([only]) => only,
        Err(members) => quote!((#(#members),*)),
    }
}
