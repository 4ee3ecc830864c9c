//! Bril syntax to IR, on the graph builder, checking Bril's types on the way.
//!
//! Each section becomes one block, named after its label. Checks are `trap_if`s, which do not end a
//! block. Blocks are made up front, so a jump can go to one that is filled later.

use crate::fault::{NO_RESULT, NOT_A_CHAR};
use crate::heap::Heap;
use crate::output::Output;
use crate::syntax::{BOOL, CHAR, FLOAT, Function, INT, Instruction, Result, Type, refuse};
use crate::variables::Variables;
use idom::{Block, Func, Graph, Label, Module, Op, Row, Signature, Ty, Value};
use std::collections::HashMap;

/// A Bril program in a module.
pub struct Program<'a> {
    pub functions: HashMap<&'a str, (Func, &'a Function<'a>)>,
    pub heap: Heap,
    pub output: Output,
}

/// Adds `functions` to `module`.
pub fn lower<'a>(module: &Module, functions: &'a [Function<'a>]) -> Result<Program<'a>> {
    let (heap, output) = (Heap::import(module), Output::import(module));
    let mut program = Program { functions: HashMap::new(), heap, output };
    // Every function is declared before any is defined, so that calls may go in any direction.
    for function in functions {
        let params: Vec<Ty> = function.params.iter().map(|param| param.ty.ty()).collect();
        let signature = Signature::new(&params, function.result.map(Type::ty).as_slice());
        let func = module.declare_dyn(&function.name[1..], signature);
        if program.functions.insert(function.name, (func, function)).is_some() {
            return refuse(&function.at, format!("`{}` is defined twice", function.name));
        }
    }
    for function in functions {
        module
            .try_define_graph(program.functions[function.name].0, |graph, entry, params, ret| {
                define(&program, function, graph, entry, params, ret)
            })?;
    }
    Ok(program)
}

fn define<'f>(
    program: &Program<'_>,
    function: &Function<'_>,
    graph: Graph<'f>,
    entry: Block<'f, 'f>,
    params: Vec<Value<'f, 'f>>,
    ret: Label<'f, 'f, Row>,
) -> Result<()> {
    entry.set_location(function.at.clone());
    let variables = Variables::declare(graph, &entry, function)?;
    for (param, value) in function.params.iter().zip(params) {
        variables.set(&entry, param.name, entry.name_value(value, param.name));
    }

    let (mut blocks, mut labels) = (vec![entry], HashMap::new());
    for section in &function.sections[1..] {
        let (label, block, _) = graph.block(&[]);
        block.name_block(section.label);
        blocks.push(block);
        if labels.insert(section.label, label).is_some() {
            return refuse(&section.at, format!("`{}` is defined twice", section.label));
        }
    }

    let lowering = Lowering { program, function, variables, labels, ret };
    for (index, (section, mut b)) in function.sections.iter().zip(blocks).enumerate() {
        for instruction in &section.instructions {
            // A trap then reports the line of the Bril program, and not one of this file.
            b.set_location(instruction.at.clone());
            lowering.instruction(&mut b, instruction)?;
        }
        // If the section ended in a jump, this is unreachable code, which the seal drops.
        b.set_location(function.end.clone());
        match (function.sections.get(index + 1), function.result) {
            (Some(next), _) => b.jump(lowering.labels[next.label], []),
            (None, None) => b.jump(ret, []),
            (None, Some(_)) => b.trap(NO_RESULT),
        }
    }
    Ok(())
}

/// A value, and its Bril type.
type Typed<'f> = (Value<'f, 'f>, Type);

/// What the instructions of one function can refer to.
struct Lowering<'f, 'a> {
    program: &'a Program<'a>,
    function: &'a Function<'a>,
    variables: Variables<'f, 'a>,
    labels: HashMap<&'a str, Label<'f, 'f, Row>>,
    ret: Label<'f, 'f, Row>,
}

impl<'f> Lowering<'f, '_> {
    fn instruction(&self, b: &mut Block<'f, 'f>, instruction: &Instruction<'_>) -> Result<()> {
        let Instruction { at, dest, op, .. } = instruction;
        let args = instruction.args.iter().map(|name| self.variables.get(b, name, at));
        let args = Operands { instruction, values: args.collect::<Result<_>>()? };
        let result = match (*op, &instruction.funcs[..], &instruction.labels[..]) {
            ("call", [callee], []) => self.call(b, callee, &args)?,
            ("jmp", [], [_]) | ("br", [], [_, _]) | ("ret", [], []) => {
                // A terminator consumes its block. `take` hands that over and leaves an
                // unreachable one in its place, for whatever follows before the next label.
                self.terminate(b.take(), &args)?;
                None
            }
            ("call", ..) => return refuse(at, "`call` takes one function and no label"),
            ("jmp", ..) => return refuse(at, "`jmp` takes one label"),
            ("br", ..) => return refuse(at, "`br` takes a condition and two labels"),
            (_, [], []) => self.operation(b, &args)?,
            _ => return refuse(at, format!("`{op}` takes no function or label")),
        };
        match (dest, result) {
            (None, None) => Ok(()),
            (Some(dest), Some((value, ty))) if dest.ty == ty => {
                self.variables.set(b, dest.name, value);
                Ok(())
            }
            (Some(dest), Some((_, ty))) => {
                refuse(at, format!("`{op}` gives `{ty}`, but `{}` is `{}`", dest.name, dest.ty))
            }
            (Some(dest), None) => refuse(at, format!("`{op}` gives nothing for `{}`", dest.name)),
            (None, Some(_)) => refuse(at, format!("the result of `{op}` needs a variable")),
        }
    }

    fn call(
        &self,
        b: &Block<'f, 'f>,
        name: &str,
        args: &Operands<'f, '_>,
    ) -> Result<Option<Typed<'f>>> {
        let Some(&(func, callee)) = self.program.functions.get(name) else {
            return refuse(&args.instruction.at, format!("there is no function `{name}`"));
        };
        let params: Vec<Type> = callee.params.iter().map(|param| param.ty).collect();
        Ok(b.call(func, args.list(&params)?).pop().zip(callee.result))
    }

    fn terminate(&self, b: Block<'f, '_>, args: &Operands<'f, '_>) -> Result<()> {
        let label = |name: &str| match self.labels.get(name) {
            Some(&label) => Ok(label),
            None => refuse(&args.instruction.at, format!("there is no label `{name}`")),
        };
        match args.instruction.labels[..] {
            [yes, no] => {
                let [condition] = args.of([BOOL])?;
                b.branch(condition.typed()?, (label(yes)?, []), (label(no)?, []));
            }
            [to] => b.jump(label(to)?, args.of([])?),
            _ => b.jump(self.ret, args.list(self.function.result.as_slice())?),
        }
        Ok(())
    }

    /// Emits an instruction that names only variables.
    fn operation(&self, b: &Block<'f, 'f>, args: &Operands<'f, '_>) -> Result<Option<Typed<'f>>> {
        let Instruction { at, dest, op, constant, .. } = args.instruction;
        let Program { heap, output, .. } = self.program;
        if let Some((op, operand, result)) = binary(op) {
            return Ok(Some((b.apply(op, args.of([operand; 2])?), result)));
        }
        if let Some((op, operand, result)) = conversion(op) {
            let [value] = args.of([operand])?;
            return Ok(Some((b.convert(op, value, result.ty()), result)));
        }
        Ok(match (*op, dest.map(|dest| dest.ty), *constant) {
            ("const", Some(ty), Some(constant)) => {
                args.of([])?;
                Some((b.constant(constant), ty))
            }
            ("id", Some(ty), _) => Some((args.of([ty])?[0], ty)),
            ("not", ..) => Some((b.apply(Op::Not, args.of([BOOL])?), BOOL)),
            ("div", ..) => {
                let [dividend, divisor] = args.of([INT; 2])?;
                Some((wrapping_div(b, dividend.typed()?, divisor.typed()?).into_dyn(), INT))
            }
            ("int2char", ..) => Some((to_char(b, args.of([INT])?[0].typed()?).into_dyn(), CHAR)),
            ("alloc", Some(ty), _) if ty.pointee().is_some() => {
                Some((b.call(heap.allocate, args.of([INT])?[0].typed()?).into_dyn(), ty))
            }
            ("ptradd", ..) => {
                let (ty, _) = args.pointer()?;
                let [pointer, by] = args.of([ty, INT])?;
                Some((Heap::add(b, pointer.typed()?, by.typed()?).into_dyn(), ty))
            }
            ("load", ..) => {
                let (ty, pointee) = args.pointer()?;
                Some((heap.load(b, args.of([ty])?[0].typed()?, pointee.ty()), pointee))
            }
            ("store", ..) => {
                let [pointer, value] = args.of(args.pointer()?.into())?;
                heap.store(b, pointer.typed()?, value);
                None
            }
            ("free", ..) => {
                b.call(heap.free, args.of([args.pointer()?.0])?[0].typed()?);
                None
            }
            ("print", ..) => output.print(b, &args.values).map(|()| None)?,
            ("nop", ..) => args.of([]).map(|[]| None)?,
            ("alloc", ..) => return refuse(at, "the result of `alloc` needs a pointer variable"),
            ("const" | "id", ..) => {
                return refuse(at, format!("the result of `{op}` needs a variable"));
            }
            _ => return refuse(at, format!("there is no operation `{op}`")),
        })
    }
}

/// The values of an instruction's variables.
struct Operands<'f, 'a> {
    instruction: &'a Instruction<'a>,
    values: Vec<Typed<'f>>,
}

impl<'f> Operands<'f, '_> {
    /// The values, which must have the types `wanted`.
    fn list(&self, wanted: &[Type]) -> Result<Vec<Value<'f, 'f>>> {
        let (values, found): (Vec<_>, Vec<_>) = self.values.iter().copied().unzip();
        if found == wanted {
            return Ok(values);
        }
        let text =
            |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        let Instruction { at, op, .. } = self.instruction;
        refuse(at, format!("this `{op}` takes ({}), but is given ({})", text(wanted), text(&found)))
    }

    fn of<const N: usize>(&self, wanted: [Type; N]) -> Result<[Value<'f, 'f>; N]> {
        self.list(&wanted).map(|values| std::array::from_fn(|index| values[index]))
    }

    /// The type of the first value, which must be a pointer, and the type that it points at.
    fn pointer(&self) -> Result<(Type, Type)> {
        let Instruction { at, op, .. } = self.instruction;
        match self.values.first().and_then(|&(_, ty)| Some((ty, ty.pointee()?))) {
            Some(types) => Ok(types),
            None => refuse(at, format!("`{op}` takes a pointer first")),
        }
    }
}

/// The IR operation, operand type and result type of a Bril operation on two values.
fn binary(name: &str) -> Option<(Op, Type, Type)> {
    Some(match name {
        "add" => (Op::Add, INT, INT),
        "sub" => (Op::Sub, INT, INT),
        "mul" => (Op::Mul, INT, INT),
        "eq" => (Op::Eq, INT, BOOL),
        "lt" => (Op::SLt, INT, BOOL),
        "le" => (Op::SLe, INT, BOOL),
        "gt" => (Op::SGt, INT, BOOL),
        "ge" => (Op::SGe, INT, BOOL),
        "and" => (Op::And, BOOL, BOOL),
        "or" => (Op::Or, BOOL, BOOL),
        "fadd" => (Op::FAdd, FLOAT, FLOAT),
        "fsub" => (Op::FSub, FLOAT, FLOAT),
        "fmul" => (Op::FMul, FLOAT, FLOAT),
        "fdiv" => (Op::FDiv, FLOAT, FLOAT),
        "feq" => (Op::FEq, FLOAT, BOOL),
        "flt" => (Op::FLt, FLOAT, BOOL),
        "fle" => (Op::FLe, FLOAT, BOOL),
        "fgt" => (Op::FGt, FLOAT, BOOL),
        "fge" => (Op::FGe, FLOAT, BOOL),
        "ceq" => (Op::Eq, CHAR, BOOL),
        "clt" => (Op::ULt, CHAR, BOOL),
        "cle" => (Op::ULe, CHAR, BOOL),
        "cgt" => (Op::UGt, CHAR, BOOL),
        "cge" => (Op::UGe, CHAR, BOOL),
        _ => return None,
    })
}

/// The same for a conversion that cannot fail.
fn conversion(name: &str) -> Option<(Op, Type, Type)> {
    Some(match name {
        "char2int" => (Op::ZeroExtend, CHAR, INT),
        "float2bits" => (Op::Bitcast, FLOAT, INT),
        "bits2float" => (Op::Bitcast, INT, FLOAT),
        _ => return None,
    })
}

/// Both Bril and the IR trap on a zero divisor, but `MIN / -1` traps only in the IR.
fn wrapping_div<'f>(
    b: &Block<'f, 'f>,
    dividend: Value<'f, 'f, i64>,
    divisor: Value<'f, 'f, i64>,
) -> Value<'f, 'f, i64> {
    let negates = b.eq(divisor, -1);
    b.div(b.select(negates, b.neg(dividend), dividend), b.select(negates, 1, divisor))
}

fn to_char<'f>(b: &Block<'f, 'f>, code: Value<'f, 'f, u64>) -> Value<'f, 'f, u32> {
    let is_surrogate = b.lt(b.sub(code, 0xD800), 0x800);
    b.trap_if(b.or(is_surrogate, b.gt(code, u64::from(char::MAX))), NOT_A_CHAR);
    b.cast(code)
}
