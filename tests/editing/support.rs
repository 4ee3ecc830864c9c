//! Small functions to edit, and ways to look at the result.

use idom::edit::{BlockRef, Editor, InstRef};
use idom::ir::Function;
use idom::{Code, Compiled, Error, ErrorKind, Func, Module, Op};
use std::sync::{Arc, Mutex};

pub type Unary = Func<i64, i64>;

/// `func` on each engine.
pub fn on_each_engine<P, R>(module: &Module, func: Func<P, R>) -> Vec<Compiled<P, R>> {
    engines(module).iter().map(|code| code.get(func).unwrap()).collect()
}

pub fn engines(module: &Module) -> Vec<Code> {
    let mut engines = vec![idom::interpret(module).unwrap()];
    if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
        engines.push(idom::Compiler::new().check_allocation(true).compile(module).unwrap());
    }
    engines
}

#[track_caller]
pub fn assert_gives(module: &Module, func: Unary, cases: &[(i64, i64)]) {
    for compiled in on_each_engine(module, func) {
        for &(arg, expected) in cases {
            assert_eq!(compiled.call(arg).unwrap(), expected, "for {arg}");
        }
    }
}

/// The error, which must be of `kind` and say `words`.
#[track_caller]
pub fn refused<T>(outcome: Result<T, Error>, kind: ErrorKind, words: &str) -> Error {
    let Err(error) = outcome else { panic!("it was accepted") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
    error
}

/// `if x < 0 { x * x } else { x + 1 }`, in the blocks `entry`, `then`, `else` and `join`.
pub fn diamond(module: &Module) -> Unary {
    let func = module.declare::<i64, i64>("diamond");
    let defined = module.define(func, |mut b, x, ret| {
        let (mut cond, join) = b.if_(b.lt(x, 0));
        let then = cond.then();
        let square = then.name_value(then.mul(x, x), "square");
        then.jump(join, square);
        let other = cond.else_();
        let next = other.add(x, 1);
        other.jump(join, next);
        let result = cond.end();
        b.jump(ret, result);
    });
    defined.map(|()| func).unwrap()
}

/// `1 + 2 + … + n`, with the loop's head in the block `loop`.
pub fn triangle(module: &Module) -> Unary {
    let func = module.declare::<i64, i64>("triangle");
    let defined = module.define(func, |mut b, n, ret| {
        let (mut trips, again, exit) = b.loop_::<(i64, i64), i64>((n, 0));
        let (mut body, (left, sum)) = trips.body();
        body.jump_if(body.le(left, 0), exit, sum);
        let next = (body.sub(left, 1), body.add(sum, left));
        body.jump(again, next);
        let sum = trips.end();
        b.jump(ret, sum);
    });
    defined.map(|()| func).unwrap()
}

pub fn block<'f>(e: &Editor<'f>, name: &str) -> BlockRef<'f> {
    let function = e.original();
    e.blocks().find(|block| function.block_name(block.id()) == Some(name)).unwrap()
}

/// The first original instruction that is an `op`.
pub fn first<'f>(e: &Editor<'f>, op: Op) -> InstRef<'f> {
    e.all_insts().find(|&inst| e.inst(inst).is_ok_and(|inst| inst.op() == op)).unwrap()
}

/// The operations of `function` in order, parameters included.
pub fn ops(function: &Function) -> Vec<Op> {
    let all = function.blocks().flat_map(|at| function.params(at).chain(function.insts(at)));
    all.map(|inst| function.inst(inst).op()).collect()
}

pub fn count<P, R>(module: &Module, func: Func<P, R>, op: Op) -> usize {
    ops(&module.body(func).unwrap()).into_iter().filter(|&found| found == op).count()
}

/// What generated code has handed to Rust.
#[derive(Clone)]
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn new() -> Log<T> {
        Log(Arc::default())
    }

    pub fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// An import that logs its argument.
pub fn logger(module: &Module) -> (Func<i64, ()>, Log<i64>) {
    let log = Log::new();
    let writer = log.clone();
    (module.import("log", move |value: i64| writer.push(value)), log)
}

#[track_caller]
pub fn assert_logs(module: &Module, func: Unary, log: &Log<i64>, arg: i64, expected: &[i64]) {
    for compiled in on_each_engine(module, func) {
        compiled.call(arg).unwrap();
        assert_eq!(log.take(), expected, "for {arg}");
    }
}
