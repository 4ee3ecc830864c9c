//! Reads one function body. Each operator is decoded once, validated, and then translated.

use super::control::Control;
use super::environment::Environment;
use super::function::Function;
use crate::error::Error;
use idom::Module;
use wasmparser::{
    FrameKind, FrameStack, FuncValidator, FunctionBody, ValidatorResources, VisitOperator,
    VisitSimdOperator,
};

type Validator = FuncValidator<ValidatorResources>;

pub(super) fn define(
    module: &Module,
    env: &Environment<'_>,
    validator: &mut Validator,
    body: &FunctionBody<'_>,
) -> Result<(), Error> {
    let index = validator.index();
    let func = env.funcs[index as usize];
    module.try_define_graph(func, |graph, entry, params, ret| {
        let mut function = Function::new(env, graph, entry, &params);
        let mut reader = body.get_binary_reader();
        for _ in 0..reader.read_var_u32()? {
            let (offset, count, ty) = (reader.original_position(), reader.read()?, reader.read()?);
            validator.define_locals(offset, count, ty)?;
            function.add_locals(count, ty);
        }
        let control = Control::new(function, env.signature_of(index).results(), ret);
        let mut visitor = Visitor { validator, control, offset: 0, frame: Some(FrameKind::Block) };
        while !reader.eof() {
            visitor.offset = reader.original_position();
            reader.visit_operator(&mut visitor)??;
        }
        reader.finish_expression(&visitor)?;
        visitor.control.function.finish();
        Ok(())
    })
}

struct Visitor<'f, 'e, 'v> {
    validator: &'v mut Validator,
    control: Control<'f, 'e>,
    offset: usize,
    /// The validator's innermost frame, which the reader asks for before every operator.
    frame: Option<FrameKind>,
}

impl FrameStack for Visitor<'_, '_, '_> {
    #[inline]
    fn current_frame(&self) -> Option<FrameKind> {
        self.frame
    }
}

/// Whether an operator of WebAssembly 2.0 opens or closes a frame.
macro_rules! changes_frame {
    ($op:ident) => {
        matches!(stringify!($op), "Block" | "Loop" | "If" | "Else" | "End")
    };
}

/// Hands a valid operator to the method of the same name.
macro_rules! translate {
    ($to:expr, mvp Block $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp Loop $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp If $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp Else $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp End $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp Br $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp BrIf $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp BrTable $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp Return $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp Unreachable $($call:tt)*) => { $to.$($call)* };
    ($to:expr, mvp $op:ident $($call:tt)*) => {
        if $to.function.open.is_some() {
            $to.function.$($call)*
        }
    };
    ($to:expr, sign_extension $($rest:tt)*) => { translate!($to, mvp $($rest)*) };
    ($to:expr, saturating_float_to_int $($rest:tt)*) => { translate!($to, mvp $($rest)*) };
    ($to:expr, bulk_memory $($rest:tt)*) => { translate!($to, mvp $($rest)*) };
    ($to:expr, simd $($rest:tt)*) => { translate!($to, mvp $($rest)*) };
    ($to:expr, tail_call $($rest:tt)*) => { translate!($to, mvp $($rest)*) };
    ($to:expr, wide_arithmetic $($rest:tt)*) => { translate!($to, mvp $($rest)*) };
    ($to:expr, reference_types TypedSelectMulti $($rest:tt)*) => { refused() };
    ($to:expr, reference_types $($rest:tt)*) => { translate!($to, mvp $($rest)*) };
    ($to:expr, $($later_proposal:tt)*) => { refused() };
}

#[cold]
fn refused() {
    unreachable!("the validator refuses the operators of other proposals");
}

macro_rules! visit {
    ($(@$proposal:ident $op:ident $({ $($arg:ident: $ty:ty),* })? => $visit:ident $arity:tt)*) => {$(
        fn $visit(&mut self $($(, $arg: $ty)*)?) -> Self::Output {
            self.validator.simd_visitor(self.offset).$visit($($($arg.clone()),*)?)?;
            if changes_frame!($op) {
                self.frame = self.validator.get_control_frame(0).map(|frame| frame.kind);
            }
            translate!(self.control, $proposal $op $visit($($($arg),*)?));
            Ok(())
        }
    )*};
}

impl<'a> VisitOperator<'a> for Visitor<'_, '_, '_> {
    type Output = wasmparser::Result<()>;

    fn simd_visitor(&mut self) -> Option<&mut dyn VisitSimdOperator<'a, Output = Self::Output>> {
        Some(self)
    }

    wasmparser::for_each_visit_operator!(visit);
}

impl<'a> VisitSimdOperator<'a> for Visitor<'_, '_, '_> {
    wasmparser::for_each_visit_simd_operator!(visit);
}
