//! Recipes through Cranelift at `opt_level=speed`, with all that makes it faster: no verifier,
//! no unwind tables, no names, blocks sealed early, and its target and contexts made only once.

use crate::recipe::{self, Binary, Recipe, Stack, Step, Test};
use anyhow::{Result, anyhow};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{
    AbiParam, FuncRef, Function, InstBuilder, JumpTableData, MemFlagsData, Signature,
};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module};

pub struct Cranelift {
    isa: OwnedTargetIsa,
    context: cranelift_codegen::Context,
    builder: FunctionBuilderContext,
    /// Those of a recipe's function and of `scramble`.
    signatures: [Signature; 2],
}

/// Callable code. Dropping it frees the code.
pub struct Code {
    module: Option<JITModule>,
    funcs: Vec<FuncId>,
}

impl Cranelift {
    pub fn new() -> Result<Cranelift> {
        let mut flags = settings::builder();
        flags.set("opt_level", "speed")?;
        flags.set("enable_verifier", "false")?;
        flags.set("unwind_info", "false")?;
        let isa = cranelift_native::builder().map_err(|message| anyhow!(message))?;
        let isa = isa.finish(settings::Flags::new(flags))?;
        let signatures = [2, 1].map(|params| Signature {
            params: vec![AbiParam::new(I64); params],
            returns: vec![AbiParam::new(I64)],
            call_conv: isa.default_call_conv(),
        });
        let (context, builder) = (cranelift_codegen::Context::new(), FunctionBuilderContext::new());
        Ok(Cranelift { isa, context, builder, signatures })
    }

    /// Makes one callable function for each recipe.
    pub fn compile(&mut self, recipes: &[Recipe]) -> Result<Code> {
        let [signature, scramble] = &self.signatures;
        let calls = recipes.iter().any(|recipe| recipe.calls);
        let mut jit =
            JITBuilder::with_isa(self.isa.clone(), cranelift_module::default_libcall_names());
        if calls {
            jit.symbol("scramble", recipe::scramble as *const u8);
        }
        let mut module = JITModule::new(jit);
        let scramble = calls.then(|| {
            module.declare_function("scramble", Linkage::Import, scramble).map_err(Box::new)
        });
        let scramble = scramble.transpose()?;
        let mut funcs = Vec::with_capacity(recipes.len());
        for recipe in recipes {
            let id = module.declare_anonymous_function(signature)?;
            let function = reset(&mut self.context, signature);
            let callee = scramble.filter(|_| recipe.calls);
            let callee = callee.map(|callee| module.declare_func_in_func(callee, function));
            let mut builder = FunctionBuilder::new(function, &mut self.builder);
            follow(recipe, &mut builder, callee);
            builder.finalize(self.isa.frontend_config());
            module.define_function(id, &mut self.context)?;
            funcs.push(id);
        }
        module.finalize_definitions()?;
        Ok(Code { module: Some(module), funcs })
    }

    /// Makes `count` callable functions that each take `params` words and give one.
    pub fn compile_each(
        &mut self,
        count: usize,
        params: usize,
        build: impl Fn(usize, &mut FunctionBuilder),
    ) -> Result<Code> {
        let signature =
            Signature { params: vec![AbiParam::new(I64); params], ..self.signatures[0].clone() };
        let jit = JITBuilder::with_isa(self.isa.clone(), cranelift_module::default_libcall_names());
        let (mut module, mut funcs) = (JITModule::new(jit), Vec::with_capacity(count));
        for index in 0..count {
            let id = module.declare_anonymous_function(&signature)?;
            let function = reset(&mut self.context, &signature);
            let mut builder = FunctionBuilder::new(function, &mut self.builder);
            build(index, &mut builder);
            builder.finalize(self.isa.frontend_config());
            module.define_function(id, &mut self.context)?;
            funcs.push(id);
        }
        module.finalize_definitions()?;
        Ok(Code { module: Some(module), funcs })
    }
}

/// Empties the context's function and gives it a signature, without allocating.
fn reset<'a>(
    context: &'a mut cranelift_codegen::Context,
    signature: &Signature,
) -> &'a mut Function {
    context.clear();
    let function = &mut context.func;
    function.signature.call_conv = signature.call_conv;
    function.signature.params.extend(&signature.params);
    function.signature.returns.extend(&signature.returns);
    function
}

impl Code {
    /// Where function number `index` starts, for as long as this code lives.
    pub fn address(&self, index: usize) -> *const u8 {
        let module = self.module.as_ref().expect("only `drop` takes the module");
        module.get_finalized_function(self.funcs[index])
    }

    /// Calls the function of recipe number `index`, on the memory that `recipe::outcome` lends.
    pub fn call(&self, index: usize, memory: *mut u64, seed: u64) -> u64 {
        let address = self.address(index);
        // SAFETY: the function was compiled with this signature, and its module is alive.
        let function: extern "C" fn(*mut u64, u64) -> u64 = unsafe { std::mem::transmute(address) };
        function(memory, seed)
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: no address is used after the code is dropped.
            unsafe { module.free_memory() }
        }
    }
}

fn follow(recipe: &Recipe, b: &mut FunctionBuilder, scramble: Option<FuncRef>) {
    let vars: Vec<_> = (0..recipe.variables).map(|_| b.declare_var(I64)).collect();
    let blocks: Vec<_> = (0..=recipe.blocks).map(|_| b.create_block()).collect();
    let label = |block: recipe::Block| blocks[block.0 as usize];
    b.append_block_params_for_function_params(blocks[0]);
    b.switch_to_block(blocks[0]);
    b.seal_block(blocks[0]);
    let (memory, seed) = (b.block_params(blocks[0])[0], b.block_params(blocks[0])[1]);
    let mut stack = Stack::new();
    for &step in &recipe.steps {
        match step {
            Step::Memory => stack.push(memory),
            Step::Seed => stack.push(seed),
            Step::Get(var) => stack.push(b.use_var(vars[var.0 as usize])),
            Step::Set(var) => b.def_var(vars[var.0 as usize], stack.pop()),
            Step::Const(value) => stack.push(b.ins().iconst(I64, value)),
            Step::Binary(op) => {
                let [x, y] = stack.pair();
                stack.push(match op {
                    Binary::Add => b.ins().iadd(x, y),
                    Binary::Sub => b.ins().isub(x, y),
                    Binary::Mul => b.ins().imul(x, y),
                    Binary::And => b.ins().band(x, y),
                    Binary::Or => b.ins().bor(x, y),
                    Binary::Xor => b.ins().bxor(x, y),
                    Binary::ShiftLeft => b.ins().ishl(x, y),
                    Binary::ShiftRight => b.ins().ushr(x, y),
                    Binary::Rotate => b.ins().rotl(x, y),
                });
            }
            Step::Offset => {
                let [address, bytes] = stack.pair();
                stack.push(b.ins().iadd(address, bytes));
            }
            Step::Load(offset) => {
                let address = stack.pop();
                stack.push(b.ins().load(I64, MemFlagsData::trusted(), address, offset));
            }
            Step::Store(offset) => {
                let [address, value] = stack.pair();
                b.ins().store(MemFlagsData::trusted(), value, address, offset);
            }
            Step::Call => {
                let scramble = scramble.expect("a recipe that calls says so");
                let call = b.ins().call(scramble, &[stack.pop()]);
                stack.push(b.inst_results(call)[0]);
            }
            Step::Open(block) => b.switch_to_block(label(block)),
            Step::Complete(block) => b.seal_block(label(block)),
            Step::Jump(to) => _ = b.ins().jump(label(to), &[]),
            Step::Branch(test, yes, no) => {
                let code = match test {
                    Test::Below => IntCC::UnsignedLessThan,
                    Test::Less => IntCC::SignedLessThan,
                    Test::Differs => IntCC::NotEqual,
                };
                let [x, y] = stack.pair();
                let condition = b.ins().icmp(code, x, y);
                b.ins().brif(condition, label(yes), &[], label(no), &[]);
            }
            Step::Switch { first, cases } => {
                let arms = &blocks[first.0 as usize..][..=cases as usize];
                let mut arms: Vec<_> =
                    arms.iter().map(|&arm| b.func.dfg.block_call(arm, &[])).collect();
                let default = arms.pop().expect("a switch has a default");
                let table = b.create_jump_table(JumpTableData::new(default, &arms));
                let key = b.ins().ireduce(I32, stack.pop());
                b.ins().br_table(key, table);
            }
            Step::Return => _ = b.ins().return_(&[stack.pop()]),
        }
    }
}
