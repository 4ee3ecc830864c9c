//! A whole program, with its names resolved.
//!
//! Nodes lie in arrays and name each other by index. An expression comes after its operands, so one
//! loop over the array visits them from the bottom up.

use std::ops::{Index, IndexMut};

/// Everything that is known before the program runs.
#[derive(Default)]
pub struct Program {
    pub exprs: Vec<Expr>,
    pub stmts: Vec<Stmt>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    pub names: Vec<Name>,
    pub sites: Vec<Site>,
    /// No two are equal.
    pub literals: Vec<Vec<u8>>,
    /// How many variables have [`Storage::Static`].
    pub statics: usize,
}

/// A node of a [`Program`].
pub trait Node {
    type Id;
    fn add_to(self, program: &mut Program) -> Self::Id;
}

macro_rules! ids {
    ($($id:ident: $node:ty, in $array:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $id(pub usize);

        impl Node for $node {
            type Id = $id;
            fn add_to(self, program: &mut Program) -> $id {
                program.$array.push(self);
                $id(program.$array.len() - 1)
            }
        }

        impl Index<$id> for Program {
            type Output = $node;
            fn index(&self, id: $id) -> &$node {
                &self.$array[id.0]
            }
        }

        impl IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $node {
                &mut self.$array[id.0]
            }
        }
    )*};
}

ids! {
    ExprId: Expr, in exprs;
    StmtId: Stmt, in stmts;
    VariableId: Variable, in variables;
    FunctionId: Function, in functions;
    ClassId: Class, in classes;
    NameId: Name, in names;
    SiteId: Site, in sites;
    LiteralId: Vec<u8>, in literals;
}

impl Program {
    pub fn add<N: Node>(&mut self, node: N) -> N::Id {
        node.add_to(self)
    }

    pub fn is_this(&self, expr: ExprId) -> bool {
        let ExprKind::Read(place) = self[expr].kind else { return false };
        self[self[place.variable].name].text == "this"
    }
}

/// The code outside any function.
pub const SCRIPT: FunctionId = FunctionId(0);
/// The global that starts out as the native function.
pub const CLOCK: VariableId = VariableId(0);
/// The name of an initializer.
pub const INIT: NameId = NameId(0);

/// Runs one level of a recursion over the syntax, on a new stack if this one is nearly full. A
/// function may be compiled at any depth of Lox calls, so no fixed size would be enough.
pub fn with_stack<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}

pub struct Expr {
    pub kind: ExprKind,
    /// The line of its last token, which a run-time error reports.
    pub line: u32,
    pub owner: FunctionId,
    /// Whether it gives a number whenever it gives anything.
    pub is_number: bool,
    /// Whether objects may move while it runs.
    pub may_collect: bool,
}

pub enum ExprKind {
    Nil,
    Bool(bool),
    Number(f64),
    String(LiteralId),
    Read(Place),
    Assign(Place, ExprId),
    /// A `var` declaration.
    Define(VariableId, ExprId),
    Not(ExprId),
    Negate(ExprId),
    Add(ExprId, ExprId),
    Numeric(NumericOp, ExprId, ExprId),
    Equal(ExprId, ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    /// The callee, and then the arguments.
    Call(Vec<ExprId>),
    Get(ExprId, Property),
    Set([ExprId; 2], SiteId),
    /// `object.name(..)`. The object is the first operand.
    Invoke(Vec<ExprId>, Property),
    /// `super.name`. The operands are `this` and the superclass.
    GetSuper([ExprId; 2], NameId),
    /// `super.name(..)`. The operands start with `this`, and the superclass is apart.
    InvokeSuper(Vec<ExprId>, ExprId, SiteId),
}

/// An operator that takes only numbers. As in the book, `a <= b` is `!(a > b)`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NumericOp {
    Subtract,
    Multiply,
    Divide,
    Less,
    Greater,
}

/// A mention of a name that may be a field or a method, with a site for each.
#[derive(Clone, Copy)]
pub struct Property {
    pub field: SiteId,
    pub method: SiteId,
}

/// A mention of a variable.
#[derive(Clone, Copy)]
pub struct Place {
    pub variable: VariableId,
    /// Whether it is a global that no earlier statement has declared.
    pub may_be_undefined: bool,
}

pub enum Stmt {
    Expr(ExprId),
    Print(ExprId),
    Return(ExprId),
    Block(Vec<StmtId>),
    If(ExprId, StmtId, Option<StmtId>),
    While(ExprId, StmtId),
    Function(VariableId, FunctionId),
    Class(VariableId, ClassId),
}

pub struct Variable {
    pub name: NameId,
    pub scope: Scope,
    /// Whether code can reach it from another function, or before its declaration.
    pub is_shared: bool,
    /// Whether it may change after its declaration.
    pub is_assigned: bool,
    pub is_number: bool,
    /// The function that it was declared as.
    pub function: Option<FunctionId>,
    pub storage: Storage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Global,
    /// The `super` of a global class. It is made only once, so no method needs to capture it.
    GlobalSuper,
    Local(FunctionId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// In its function's frame. It never changes if a closure captures it, so that takes a copy.
    Frame,
    /// In an object, which the frame and any closures point to.
    Cell,
    /// At a fixed address. This is its index among such variables.
    Static(usize),
}

pub struct Function {
    pub name: NameId,
    pub line: u32,
    /// It is `None` unless the function is a method.
    pub this: Option<VariableId>,
    pub params: Vec<VariableId>,
    /// The variables of enclosing functions that its closure holds.
    pub captures: Vec<VariableId>,
    /// The last statement is a `return`.
    pub body: Vec<StmtId>,
    pub may_collect: bool,
}

pub struct Class {
    pub name: NameId,
    /// The variable that `super` reads, and its value.
    pub superclass: Option<(VariableId, ExprId)>,
    pub methods: Vec<FunctionId>,
    /// The fields that its methods assign through `this`.
    pub fields: Vec<NameId>,
}

/// An identifier, and what the program uses it for.
#[derive(Default)]
pub struct Name {
    pub text: String,
    pub is_field: bool,
    pub is_method: bool,
    /// Whether some method of this name captures a variable.
    pub needs_closure: bool,
}

/// A place in the code that looks a property up, and has an inline cache.
pub struct Site {
    pub name: NameId,
}
