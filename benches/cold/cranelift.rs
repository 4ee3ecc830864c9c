//! A minimal user of Cranelift's JIT, whose cold build is timed.

use cranelift_codegen::ir::{AbiParam, InstBuilder, types::I64};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = JITModule::new(JITBuilder::new(default_libcall_names())?);
    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    context.func.signature.params = vec![AbiParam::new(I64); 2];
    context.func.signature.returns = vec![AbiParam::new(I64)];
    let id = module.declare_anonymous_function(&context.func.signature)?;
    let mut b = FunctionBuilder::new(&mut context.func, &mut scratch);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    b.seal_block(entry);
    let (x, y) = (b.block_params(entry)[0], b.block_params(entry)[1]);
    let sum = b.ins().iadd(x, y);
    b.ins().return_(&[sum]);
    b.finalize(module.target_config());
    module.define_function(id, &mut context)?;
    module.finalize_definitions()?;
    // SAFETY: the function was compiled with this signature, and its module is alive.
    let add: extern "C" fn(i64, i64) -> i64 =
        unsafe { std::mem::transmute(module.get_finalized_function(id)) };
    println!("{}", add(40, 2));
    Ok(())
}
