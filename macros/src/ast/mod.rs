//! The tree that the stages share.
//!
//! It is smaller than Rust's: most methods and macros are an [`Op`], and whatever runs while generating
//! stays as tokens. Its nodes live in arenas, because some have several parents. Each use of a name
//! shares its [`Binding`], each call of a closure or an inlined `fn` shares that, and the alternatives of
//! an or-pattern share their other parts and their guard. `check` fills in the cells.

mod pattern;

pub use pattern::{Constant, Elements, Fields, Known, Pattern, PatternKind};

use crate::hygiene::Name;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use syn::{Lifetime, Member};
use typed_arena::Arena;

/// Owns the nodes of one use of a macro.
#[derive(Default)]
pub struct Tree<'a> {
    exprs: Arena<Expr<'a>>,
    patterns: Arena<Pattern<'a>>,
    bindings: Arena<Binding<'a>>,
    closures: Arena<Closure<'a>>,
}

pub type Node<'a> = &'a Expr<'a>;

impl<'a> Tree<'a> {
    pub fn expr(&'a self, kind: Kind<'a>, span: Span) -> Node<'a> {
        let (diverges, evidence, is_owned, coercion) = Default::default();
        self.exprs.alloc(Expr { kind, span, diverges, evidence, is_owned, coercion })
    }

    pub fn pattern(&'a self, kind: PatternKind<'a>, span: Span) -> &'a Pattern<'a> {
        self.patterns.alloc(Pattern { kind, span })
    }

    pub fn binding(&'a self, name: Ident, mutable: bool) -> &'a Binding<'a> {
        let (role, evidence, uses) = Default::default();
        self.bindings.alloc(Binding { name, mutable, role, evidence, uses })
    }

    pub fn closure(&'a self, closure: Closure<'a>) -> &'a Closure<'a> {
        self.closures.alloc(closure)
    }
}

/// One use of a macro.
pub struct Input<'a> {
    /// The path of the `idom` crate.
    pub krate: TokenTree,
    pub form: Form<'a>,
    /// Every word in the Rust that runs while generating, and so every name that it may use.
    pub host_words: HashSet<String>,
}

pub enum Form<'a> {
    Jit {
        function: Function<'a>,
        unsafety: Option<Unsafety>,
    },
    Define {
        module: TokenStream,
        functions: Vec<Function<'a>>,
    },
    /// A body for a function that is declared already.
    Complete {
        module: TokenStream,
        func: TokenStream,
        function: Function<'a>,
    },
    Emit {
        block: TokenStream,
        body: Node<'a>,
    },
}

/// The first `unsafe` block of a `jit!`. The look-up borrows its keyword, so that lints see it.
#[derive(Clone, Copy)]
pub struct Unsafety {
    pub keyword: Span,
    pub braces: Span,
}

pub struct Function<'a> {
    pub name: Ident,
    /// Checked: `name` as other macros spell it. An item is visible to all of them.
    pub aliases: RefCell<Vec<Ident>>,
    pub is_unsafe: bool,
    pub params: Vec<Param<'a>>,
    /// `None` leaves it to inference.
    pub result: RefCell<Option<TokenStream>>,
    pub coercions: Coercions,
    /// The `fn` items at the top of the body, and the other items there, which they can see.
    pub helpers: Vec<Function<'a>>,
    /// Those of the `fn` items whose signatures the IR cannot have.
    pub inlined: Vec<&'a Closure<'a>>,
    pub items: TokenStream,
    pub body: Node<'a>,
    /// Checked: the inlined `fn`s that it needs, each after those that it calls.
    pub needs: RefCell<Vec<&'a Closure<'a>>>,
}

pub struct Param<'a> {
    pub pattern: &'a Pattern<'a>,
    /// `None` leaves it to inference.
    pub ty: Option<Type>,
}

/// A closure, or a `fn` that is emitted at each call.
pub struct Closure<'a> {
    /// That of a `fn`, and whether it is `unsafe`.
    pub function: Option<(Ident, bool)>,
    pub captures: Captures,
    pub params: Vec<Param<'a>>,
    pub result: Option<Type>,
    pub body: Node<'a>,
    /// Checked: the region that `return` and `?` leave.
    pub exits: Exits,
    /// Checked: the variables around it that it uses.
    pub variables: RefCell<Vec<&'a Binding<'a>>>,
    /// Checked: the inlined `fn`s that it calls.
    pub calls: RefCell<Vec<&'a Closure<'a>>>,
    /// Checked: whether it has `move`, and may change its copies of those variables.
    pub has_state: Cell<bool>,
    /// Checked: the closure that such a one has been moved into.
    pub owner: Cell<Option<&'a Closure<'a>>>,
}

/// How a closure takes what it uses from around it.
#[derive(Clone, Copy)]
pub enum Captures {
    ByReference,
    /// It has this `move`.
    ByValue(Span),
    /// It stands for a path that a method is given, and only calls that.
    Callee,
}

impl<'a> Closure<'a> {
    pub fn new(
        captures: Captures,
        params: Vec<Param<'a>>,
        result: Option<Type>,
        body: Node<'a>,
    ) -> Self {
        let (function, exits, variables, calls, has_state, owner) = Default::default();
        Closure {
            function,
            captures,
            params,
            result,
            body,
            exits,
            variables,
            calls,
            has_state,
            owner,
        }
    }
}

/// For each member of a function's result, its type if that is a `*const`. Of all that a function
/// can return, only those can be had from another type.
#[derive(Clone, Default)]
pub struct Coercions(pub Vec<Option<TokenStream>>);

/// One name that the source binds.
pub struct Binding<'a> {
    pub name: Ident,
    pub mutable: bool,
    pub role: Cell<Role<'a>>,
    /// Checked.
    pub evidence: Cell<Evidence>,
    /// Checked.
    pub uses: Cell<Uses>,
}

#[derive(Clone, Copy, Default)]
pub enum Role<'a> {
    #[default]
    Plain,
    /// Its `let` has `#[root]`.
    Root,
    /// Its `let` has no value.
    Deferred(Deferred),
    /// It stands for a slice of a local array, whose length is this Rust.
    Array(Node<'a>),
    /// It holds a Rust value, which if that is an array is a slice of all of it.
    Captured,
    /// It holds what a call gives, which may be a `Vec` of values.
    Results,
    /// A `for` binds it. `true` says that this runs over a Rust value.
    Item(bool),
    /// It is a parameter of a closure that has no type.
    Parameter,
    Closure(&'a Closure<'a>),
}

/// A variable that was declared with no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Deferred(pub usize);

/// What is done with a name anywhere in its scope.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    /// It is indexed by more than a literal, or borrowed.
    pub as_place: bool,
    /// A `&mut` to it is taken, other than for a call.
    pub addressed: bool,
    /// It is written through, or stands where an array would be a value.
    pub as_array: bool,
    /// `*` is applied to it.
    pub dereferenced: bool,
    /// How often it has been named so far.
    pub count: usize,
}

impl Binding<'_> {
    pub fn note(&self, used: impl FnOnce(&mut Uses)) {
        let mut uses = self.uses.get();
        used(&mut uses);
        self.uses.set(uses);
    }

    /// Whether it is bound to a variable of the builder.
    pub fn is_variable(&self) -> bool {
        match self.role.get() {
            Role::Deferred(_) => true,
            Role::Array(_) | Role::Closure(_) => false,
            _ => self.mutable,
        }
    }
}

/// What the source alone shows of a type. It saves asking rustc, which takes time.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Evidence {
    #[default]
    Nothing,
    /// A `bool` or a number.
    Number,
    NoReference,
    /// One reference, to what is no reference.
    Reference,
    /// A reference to a slice or an array of numbers.
    Numbers,
}

pub struct Expr<'a> {
    pub kind: Kind<'a>,
    /// The token that errors and traps point at.
    pub span: Span,
    /// Checked: its type is `!`, so it has no value.
    pub diverges: Cell<bool>,
    /// Checked.
    pub evidence: Cell<Evidence>,
    /// Checked: if it is a Rust array, it is wanted as a value and not as a slice.
    pub is_owned: Cell<bool>,
    /// Checked: the type that it is converted to, as the function's result.
    pub coercion: RefCell<Option<TokenStream>>,
}

impl<'a> Expr<'a> {
    /// What it is computed from, or `None` if it is more than a name, a constant or an operation.
    pub fn operands(&self) -> Option<Vec<Node<'a>>> {
        use Kind::*;
        Some(match &self.kind {
            Int(_) | Float(_) | Name(..) => Vec::new(),
            Host(host) if host.block.is_none() => Vec::new(),
            Tuple(parts) | Array(parts) | Op(self::Op { args: parts, .. }) => parts.clone(),
            Method(call) => [call.receiver].into_iter().chain(call.args.iter().copied()).collect(),
            Field(inner, _) | Deref(inner) | Borrow(_, inner) | Unary(_, inner) | As(_, inner) => {
                vec![inner]
            }
            Cast(inner, _) | Repeat(inner, _) => vec![inner],
            Logic(_, left, right) | Binary(_, left, right) | Index(left, right) => {
                vec![left, right]
            }
            Slice(base, start, end, _) => [*base, *start].into_iter().chain(*end).collect(),
            _ => return None,
        })
    }

    /// The binding that it names, once it is checked.
    pub fn binding(&self) -> Option<&'a Binding<'a>> {
        if let Kind::Name(_, binding) = &self.kind { binding.get() } else { None }
    }

    /// Whether it is a Rust value, once it is checked.
    pub fn is_rust(&self) -> bool {
        matches!(self.kind, Kind::Host(_) | Kind::Name(..)) && self.binding().is_none()
    }

    /// What it is the `!` of, if that is sure to be a `bool`.
    pub fn negated_logic(&self) -> Option<Node<'a>> {
        let Kind::Unary("not", &Expr { kind: Kind::As(_, inner), .. }) = self.kind else {
            return None;
        };
        let is_bool =
            matches!(inner.kind, Kind::Logic(..) | Kind::Binary(Operator::Comparison(_), ..));
        (is_bool || inner.negated_logic().is_some()).then_some(inner)
    }

    /// The call that makes its value, if that is sure to be an iterator.
    pub fn iterator(&'a self) -> Option<Node<'a>> {
        let (mut part, mut last) = (self, None);
        loop {
            part = match &part.kind {
                Kind::Block(_, Some(inner)) | Kind::As(_, inner) => inner,
                Kind::Method(call) => match (call.own?.gives, *last.get_or_insert(part)) {
                    (Gives::Iterator, last) => return Some(last),
                    (Gives::Alike, _) => call.receiver,
                    (Gives::Other, _) => return None,
                },
                _ => return None,
            }
        }
    }

    pub fn is_place(&self) -> bool {
        matches!(self.kind, Kind::Field(..) | Kind::Index(..) | Kind::Slice(..) | Kind::Deref(_))
    }
}

pub enum Kind<'a> {
    /// An unsuffixed integer.
    Int(i128),
    /// The digits of an unsuffixed float.
    Float(String),
    /// Checked: its binding, unless it is Rust's.
    Name(Ident, Cell<Option<&'a Binding<'a>>>),
    /// A path, a typed literal or a `host!`.
    Host(Host),
    /// A `host!` that leaves the generator, by `return` or a panic.
    HostExit(Host),
    Tuple(Vec<Node<'a>>),
    Array(Vec<Node<'a>>),
    Repeat(Node<'a>, Length),
    Struct(syn::Path, Vec<(Member, Node<'a>)>, Option<Node<'a>>),
    Field(Node<'a>, Member),
    Index(Node<'a>, Node<'a>),
    /// `base[start..end]`, and whether that has `=`.
    Slice(Node<'a>, Node<'a>, Option<Node<'a>>, bool),
    Deref(Node<'a>),
    Borrow(Borrow, Node<'a>),
    /// How an operation takes one of its operands.
    As(Mode, Node<'a>),
    Op(Op<'a>),
    Method(MethodCall<'a>),
    /// `-` or `!`, by the name of its method.
    Unary(&'static str, Node<'a>),
    Binary(Operator, Node<'a>, Node<'a>),
    Logic(Logic, Node<'a>, Node<'a>),
    Cast(Node<'a>, TokenStream),
    Assign(Target<'a>, Node<'a>),
    /// A compound assignment.
    Update(Node<'a>, Operator, Node<'a>),
    Call {
        callee: Node<'a>,
        name: String,
        /// The method of `Pick` that decides whether the callee is emitted as instructions.
        chooser: Cell<Option<&'static str>>,
        args: Vec<Node<'a>>,
        parens: Span,
        /// Checked.
        target: Cell<Callee<'a>>,
    },
    /// It is an argument of a method, or the value of a `let`.
    Closure(&'a Closure<'a>),
    Block(Vec<Stmt<'a>>, Option<Node<'a>>),
    /// Labelled blocks. The first has no label, and is where control enters.
    Graph(Vec<Labelled<'a>>),
    Unsafe(Node<'a>),
    /// `'a: { ... }`.
    Region(Exits, Node<'a>),
    /// A whole chain of `else if`, and its `else`.
    If(Vec<(Node<'a>, Node<'a>)>, Option<Node<'a>>),
    /// `let` in a condition.
    Let(&'a Pattern<'a>, Node<'a>),
    Match(Node<'a>, Vec<Arm<'a>>),
    /// `#[host] if`, where each head ends before the braces, and the last is `else`.
    HostIf(Vec<HostArm<'a>>),
    HostMatch(TokenStream, Vec<HostArm<'a>>),
    Loop(Exits, Header<'a>, Node<'a>),
    Break(Jump, Node<'a>),
    Continue(Jump),
    /// Checked: the closure's region, if it is in one.
    Return(Node<'a>, Cell<Option<LabelId>>),
    /// `?`, with the same.
    Try(Node<'a>, Cell<Option<LabelId>>),
    /// `become`, with its `Call`. Checked: whether the macro knows the results of its function.
    Become(Node<'a>, Cell<bool>),
    /// `catch!`, with its `Call`. It may only be what a `Match` tests.
    Catch(Node<'a>),
    /// `trap_with!` or `rethrow!`, as an `Op` that ends the block.
    Throw(Node<'a>),
    Goto(Jump, Vec<Node<'a>>),
    /// A `goto!` to a `Label` from outside the macro.
    GotoHost(TokenStream, Node<'a>),
    /// A trap of this `TrapKind`, with any message.
    Trap(TokenStream, Option<String>),
}

/// The length of `[value; length]`.
pub struct Length {
    pub tokens: TokenStream,
    pub span: Span,
    /// The names that it is computed from.
    pub names: Vec<Ident>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Borrow {
    Shared,
    Unique,
    RawConst,
    RawMut,
}

pub enum Mode {
    /// What any references lead to, as Rust's operators take it.
    Operand,
    /// The place of an atomic, behind any references.
    Place,
    /// What a parameter or a field takes, which Rust may coerce.
    Argument,
    /// An array is a value, and never a slice.
    Owned,
    /// The same, which is used at once, and so need not be copied.
    Viewed,
    /// A Rust reference to the handle or the Rust value, for a method that decides whether to
    /// capture it. An `Array` in it is a Rust array of handles.
    Borrowed,
    /// An integer literal that is cast to this type.
    CastInteger(TokenStream),
    CastFloat(TokenStream),
    /// The count of a method that shifts or rotates.
    Count,
    /// The iterator that `sum` and `product` take.
    Numbers,
}

/// A binary operator, by the name of its method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Arithmetic(&'static str),
    Comparison(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
}

/// What a call's callee is.
#[derive(Clone, Copy, Default)]
pub enum Callee<'a> {
    /// Only rustc can tell.
    #[default]
    Unknown,
    /// A `fn` of the macro.
    Function,
    Closure(&'a Closure<'a>),
}

/// Rust that runs while generating.
pub struct Host {
    /// The pattern that names the open block.
    pub block: Option<TokenStream>,
    pub code: TokenStream,
}

/// A method of `idom::__private::Ops`.
pub struct Op<'a> {
    pub name: &'static str,
    pub effect: Effect,
    /// The method of `Pick` that looks at the first argument, and may choose other operations.
    pub chooser: Option<&'static str>,
    /// The path that the source calls, if a function of the user's may have it too.
    pub path: Option<TokenStream>,
    pub turbofish: TokenStream,
    pub args: Vec<Node<'a>>,
    /// Rust arguments that follow the others.
    pub rest: TokenStream,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    /// It writes memory or a variable, or synchronises with another thread.
    Writes,
}

impl<'a> Op<'a> {
    pub fn new(name: &'static str, args: impl Into<Vec<Node<'a>>>) -> Op<'a> {
        let (turbofish, rest) = (TokenStream::new(), TokenStream::new());
        Op {
            name,
            effect: Effect::None,
            chooser: None,
            path: None,
            turbofish,
            args: args.into(),
            rest,
        }
    }
}

/// A call of a method that the type of its receiver decides.
pub struct MethodCall<'a> {
    pub receiver: Node<'a>,
    /// As the source has it.
    pub method: Ident,
    /// `None` for one that only Rust has.
    pub own: Option<OwnMethod>,
    pub turbofish: TokenStream,
    pub args: Vec<Node<'a>>,
    pub rest: TokenStream,
    /// Checked: whether its arguments may change its receiver.
    pub may_change: Cell<bool>,
}

/// A method that the language has for some types.
#[derive(Clone, Copy)]
pub struct OwnMethod {
    pub name: &'static str,
    pub group: Group,
    pub effect: Effect,
    /// Whether it is Rust's to run if the receiver has a type of the user's.
    pub is_common: bool,
    /// Whether it takes `&mut self` on a slice, an array or an `Option`.
    pub mutates: bool,
    pub receiver: Expected,
    pub gives: Gives,
}

/// What the receiver of a method is taken for, until rustc knows better.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    Number,
    Slice,
    RawPointer,
}

/// Whether a method gives an iterator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gives {
    Iterator,
    /// It does if its receiver is one.
    Alike,
    Other,
}

/// The first of these that has a method of some name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    /// Numbers, and in a form of their own vectors.
    Lanewise,
    Numeric,
    Iterating,
    Other,
}

/// The left side of an assignment.
pub enum Target<'a> {
    /// A name, a place, or Rust that gives a `Var`.
    One(Node<'a>),
    Tuple(Vec<Target<'a>>),
    Ignore,
}

pub enum Stmt<'a> {
    /// The last is its `else`.
    Let(&'a Pattern<'a>, Node<'a>, Option<Node<'a>>),
    /// `let name = [...]`, and the type of an element if that is stated.
    ///
    /// The last tokens make rustc compare its length with that of its stated type.
    Array(&'a Binding<'a>, Node<'a>, Option<TokenStream>, TokenStream),
    /// `let name = |...| ...`.
    Closure(&'a Binding<'a>, &'a Closure<'a>),
    /// `let name: Type;`.
    Declare(&'a Binding<'a>, Option<Type>),
    /// `#[host] let`: the pattern with its type, the names in it, and the value.
    HostLet(TokenStream, Vec<Ident>, Host),
    /// A `const` or a `use`.
    Item(TokenStream),
    Expr(Node<'a>),
}

pub struct Labelled<'a> {
    pub label: Option<Lifetime>,
    pub params: Vec<Param<'a>>,
    pub steps: Vec<Step<'a>>,
    /// The closing brace.
    pub end: Span,
    /// Checked.
    pub id: Cell<LabelId>,
}

/// A statement directly inside a labelled block: one node of the dominator tree.
pub struct Step<'a> {
    pub stmt: Stmt<'a>,
    pub gotos: Vec<Goto>,
    /// Checked: the blocks that it immediately dominates, in reverse postorder.
    pub dominated: RefCell<Vec<usize>>,
}

/// A `goto!` that may leave the statement that holds it.
#[derive(Clone)]
pub struct Goto {
    pub label: Name,
    /// It stands among blocks of which one has its label's text, from another macro.
    pub has_namesake: bool,
}

/// Tells apart the loops, regions, closures and labelled blocks of one use of a macro.
#[derive(Clone, Copy, Default)]
pub struct LabelId(pub usize);

/// The ways out of a loop, a region or a closure. All but `label` are checked.
#[derive(Default)]
pub struct Exits {
    pub label: Option<Lifetime>,
    pub id: Cell<LabelId>,
    pub has_break: Cell<bool>,
    pub has_continue: Cell<bool>,
}

pub struct Jump {
    pub label: Option<Lifetime>,
    /// Checked.
    pub target: Cell<LabelId>,
    /// Checked: whether that takes a value, as a `for` and a `while` do not.
    pub passes_value: Cell<bool>,
}

impl Jump {
    pub fn new(label: Option<Lifetime>) -> Jump {
        Jump { label, target: Cell::default(), passes_value: Cell::default() }
    }
}

pub enum Header<'a> {
    Forever,
    While(Node<'a>),
    Range(&'a Pattern<'a>, Range<'a>),
    Items(&'a Pattern<'a>, Node<'a>),
    /// `#[host] for`: the tokens before the body, and the names that they bind.
    Host(TokenStream, Vec<Ident>),
}

/// A range that a `for` spells out, with any `rev` and then any `step_by`.
pub struct Range<'a> {
    pub start: Node<'a>,
    pub end: Option<Node<'a>>,
    pub inclusive: bool,
    pub reversed: bool,
    pub step: Option<Node<'a>>,
}

pub struct Arm<'a> {
    pub pattern: &'a Pattern<'a>,
    pub guard: Option<Node<'a>>,
    pub body: Node<'a>,
}

impl<'a> Arm<'a> {
    /// What the pattern has inside `Ok` if `is_ok`, or else inside `Err`.
    pub fn inside(&self, is_ok: bool) -> Option<&'a Pattern<'a>> {
        match &self.pattern.kind {
            PatternKind::Fields(fields)
                if fields.path.is_ident(if is_ok { "Ok" } else { "Err" }) =>
            {
                if let [only] = fields.parts[..] { Some(only) } else { None }
            }
            _ => None,
        }
    }

    pub fn catches_all(&self) -> bool {
        self.guard.is_none() && !self.pattern.is_refutable()
    }
}

pub struct HostArm<'a> {
    pub head: TokenStream,
    pub names: Vec<Ident>,
    pub body: Node<'a>,
}

#[derive(Clone)]
pub struct Type {
    pub tokens: TokenStream,
    pub evidence: Evidence,
    /// Whether it is written as a shared reference.
    pub is_shared: bool,
    /// Those of a tuple, each of which is coerced by itself.
    pub members: Option<Vec<Type>>,
}

impl ToTokens for Type {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tokens.to_tokens(tokens);
    }
}

/// A list as a function's signature has it: one member alone, and any other number in a tuple.
pub fn signature(members: Vec<TokenStream>) -> TokenStream {
    match <[_; 1]>::try_from(members) {
        Ok([only]) => only,
        Err(members) => quote!((#(#members),*)),
    }
}
