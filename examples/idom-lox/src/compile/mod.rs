//! Compiles each function when it is first called.
//!
//! There is one [`Table`] for each number of arguments, and its fallback is the compiler. Every entry
//! takes the [`Vm`], the [`Memory`], a *first* value and then the arguments. The first value is `this`
//! for a method, and otherwise the object that was called.
//!
//! Any call that may collect garbage moves every object. So a value that is needed after such a call
//! waits in a root, and is read from there again. `variables` looks after that.

mod calls;
mod expressions;
mod operand;
mod properties;
mod statements;
mod stubs;
mod variables;

use crate::layout::*;
use crate::parse::MAX_ARITY;
use crate::runtime::{Imports, Vm};
use crate::syntax::{Program, SCRIPT, with_stack};
use hashbrown::HashMap;
use idom::{Compiled, Error, Func, Graph, Label, Module, Row, Signature, Table, Trap, Ty, emit};
use std::sync::OnceLock;
use variables::Frame;

/// The file name in the location of any code that comes from Lox.
pub const SOURCE: &str = "lox";

// These are the graph form's handles, so the seal checks dominance.
type Block<'f> = idom::Block<'f, 'f>;
type Value<'f, T = Word> = idom::Value<'f, 'f, T>;
type Var<'f, T = Word> = idom::Var<'f, 'f, T>;

pub type Script = Compiled<(&'static mut Vm, &'static mut Memory, Word), Word>;

pub struct Jit {
    program: &'static Program,
    area: &'static StaticArea,
    tables: [OnceLock<Table>; MAX_ARITY + 1],
}

impl Jit {
    pub fn new(program: &'static Program, area: &'static StaticArea) -> Jit {
        Jit { program, area, tables: [const { OnceLock::new() }; _] }
    }

    pub fn script(&'static self) -> Result<Script, Error> {
        let (module, func) = self.build(Entry::Function(SCRIPT), 0)?;
        idom::compile(&module)?.get(module.typed(func)?)
    }

    fn table(&'static self, arity: usize) -> Result<&'static Table, Error> {
        if let Some(table) = self.tables[arity].get() {
            return Ok(table);
        }
        let compile = move |index| {
            let (module, func) = self.build(Entry::at(index), arity)?;
            idom::compile(&module)?.get(func)
        };
        // The first call of a function may come when the stack is nearly full.
        let fallback = move |_: &Table, index| with_stack(|| compile(index)).map_err(Trap::host);
        let table =
            Table::with_fallback_dyn(Entry::count(self.program), signature(arity), fallback)?;
        Ok(self.tables[arity].get_or_init(|| table))
    }

    /// Makes a module that holds the code of `entry`.
    fn build(&'static self, entry: Entry, arity: usize) -> Result<(Module, Func), Error> {
        let name = match entry {
            Entry::Stub(stub) => format!("{stub:?}"),
            Entry::Function(SCRIPT) => "script".to_owned(),
            Entry::Function(id) => format!("{}()", self.program[self.program[id].name].text),
        };
        let module = Module::new();
        let (imports, func) = (Imports::new(&module)?, module.declare_dyn(name, signature(arity)));
        module.try_define_graph(func, |graph, mut b, params, ret| -> Result<(), Error> {
            let mut generator = Generator {
                jit: self,
                program: self.program,
                imports,
                tables: HashMap::new(),
                graph,
                ret,
                vm: params[0].typed()?,
                memory: params[1].typed()?,
                frame: Frame::default(),
            };
            let values: Vec<Value> = params[2..].iter().map(|&value| b.typed(value)).collect();
            match entry {
                Entry::Stub(stub) => generator.stub(b, stub, values),
                Entry::Function(id) => generator.function(&mut b, &self.program[id], &values),
            }
        })?;
        Ok((module, func))
    }
}

fn signature(arity: usize) -> Signature {
    let mut params = vec![Ty::of::<&mut Vm>(), Ty::of::<&mut Memory>()];
    params.extend((0..=arity).map(|_| Ty::of::<Word>()));
    Signature::new(&params, &[Ty::of::<Word>()])
}

/// Writes one function.
struct Generator<'f> {
    jit: &'static Jit,
    program: &'static Program,
    imports: Imports,
    /// The tables that this module has imported, by arity.
    tables: HashMap<usize, Func>,
    graph: Graph<'f>,
    ret: Label<'f, 'f, Row>,
    vm: Value<'f, &'static mut Vm>,
    memory: Value<'f, &'static mut Memory>,
    frame: Frame<'f>,
}

impl<'f> Generator<'f> {
    fn block(&self) -> (Label<'f, 'f>, Block<'f>) {
        let (label, block, ()) = self.graph.typed_block::<()>();
        (label, block)
    }

    /// Goes on in a new block, which both `b` and `other` lead to.
    fn join(&self, b: &mut Block<'f>, other: Block<'f>) {
        let (label, next) = self.block();
        other.jump(label, ());
        std::mem::replace(b, next).jump(label, ());
    }

    /// Gives the address of `words` new words, which are zero. This may collect garbage.
    fn allocate(&self, b: &mut Block<'f>, header: Header, words: usize) -> Value<'f, usize> {
        let (vm, memory, make_room) = (self.vm, self.memory, self.imports.make_room);
        emit!(b, {
            if vm.top + words > vm.limit {
                make_room(vm, memory, words);
            }
            let object = vm.top;
            vm.top = object + words;
            memory[object] = host!(header.0);
            object
        })
    }
}
