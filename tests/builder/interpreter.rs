//! What the reference interpreter does with each construct, and at each of its limits.

use crate::Outcome;
use crate::allocator::with_memory;
use idom::{CSignature, Compiled, Func, Interpreter, Module, Trap, TrapKind, interpret};
use std::sync::{Arc, OnceLock};

/// `n`, counted by recursing `n` times.
pub fn depth(module: &Module) -> Func<i64, i64> {
    let depth = module.declare::<i64, i64>("depth");
    let defined = module.define(depth, |mut b, n, ret| {
        b.jump_if(b.eq(n, 0), ret, 0);
        let deeper = b.add(b.call(depth, b.sub(n, 1)), 1);
        b.jump(ret, deeper);
    });
    defined.unwrap();
    depth
}

#[test]
fn variables_loops_and_branches_over_a_slice() -> Outcome {
    let module = Module::new();
    let sum_below = module.declare::<(&[i64], i64), i64>("sum_below");
    module.define(sum_below, |mut b, (xs, limit), ret| {
        let sum = b.var::<i64>(0);
        let (mut trips, again, done) = b.loop_::<usize, ()>(0);
        let (mut body, i) = trips.body();
        body.jump_unless(body.lt(i, body.len(xs)), done, ());
        let x = body.index(xs, i);
        let (mut small, join) = body.if_::<()>(body.lt(x, limit));
        let then = small.then();
        then.set(sum, then.add(sum, x));
        then.jump(join, ());
        small.end();
        let next = body.add(i, 1);
        body.jump(again, next);
        trips.end();
        b.jump(ret, sum);
    })?;
    assert_eq!(interpret(&module)?.get(sum_below)?.call(&[1, 2, 300, 4], 100)?, 7);
    Ok(())
}

#[test]
fn a_switch_picks_its_case_or_its_default() -> Outcome {
    let module = Module::new();
    let classify = module.declare::<i8, i32>("classify");
    module.define(classify, |mut b, x, ret| {
        let (mut switch, join) = b.switch::<i32, i8>(x);
        switch.case([5, -1]).jump(join, 10);
        switch.case([0]).jump(join, 20);
        switch.default().jump(join, 30);
        let class = switch.end();
        b.jump(ret, class);
    })?;
    let classify = interpret(&module)?.get(classify)?;
    assert_eq!([5, -1, 0, 1].map(|x| classify.call(x).unwrap()), [10, 10, 20, 30]);
    Ok(())
}

#[test]
fn arrays_data_and_imports_share_real_memory() -> Outcome {
    let module = Module::new();
    let table = module.data("table", &[3u16, 5, 7])?;
    let total = module.import("total", |xs: &[u16]| xs.iter().sum::<u16>());
    let f = module.declare::<usize, u16>("f");
    module.define(f, |b, i, ret| {
        let local = b.array::<u16>(4);
        b.set_index(local, i, b.index(b.data(table), i));
        let sum = b.call(total, b.as_shared(b.subslice(local, 1, 4)));
        b.jump(ret, sum);
    })?;
    let f = interpret(&module)?.get(f)?;
    assert_eq!([0, 1, 2].map(|i| f.call(i).unwrap()), [0, 5, 7]);
    let trap = f.call(3).unwrap_err();
    assert_eq!((trap.kind(), trap.function()), (TrapKind::OutOfBounds, Some("f")));
    assert_eq!(trap.location().unwrap().file(), file!());
    Ok(())
}

#[test]
fn deep_recursion_works_and_endless_recursion_traps() -> Outcome {
    let module = Module::new();
    let depth = depth(&module);
    let depth = interpret(&module)?.get(depth)?;
    assert_eq!(depth.call(100_000)?, 100_000);
    assert_eq!(depth.call(-1).unwrap_err().kind(), TrapKind::StackOverflow);
    Ok(())
}

#[test]
fn recursion_traps_whichever_allocation_finds_no_memory() -> Outcome {
    for (arrays, len) in [(0, 0), (1, 1), (9, 40), (2, 5000)] {
        let module = Module::new();
        let (f, pass) = (module.declare::<i64, ()>("f"), module.import("pass", |n: i64| n));
        module.define(f, |b, n, ret| {
            (0..arrays).for_each(|_| _ = b.array::<u8>(len));
            b.call(f, b.call(pass, n));
            b.jump(ret, ());
        })?;
        let f = interpret(&module)?.get(f)?;
        for bytes in (4000..40_000).step_by(333) {
            let trap = with_memory(bytes, || f.call(0)).unwrap_err();
            assert_eq!((trap.kind(), trap.function()), (TrapKind::StackOverflow, Some("f")));
        }
    }
    Ok(())
}

#[test]
fn endless_recursion_through_an_import_traps() -> Outcome {
    let module = Module::new();
    let handle = Arc::new(OnceLock::<Compiled<i64, i64>>::new());
    let inner = Arc::downgrade(&handle);
    let back = module.import("back", move |n: i64| -> Result<i64, Trap> {
        inner.upgrade().unwrap().get().unwrap().call(n)
    });
    let f = module.declare::<i64, i64>("f");
    module.define(f, |b, n, ret| {
        let result = b.call(back, n);
        b.jump(ret, result);
    })?;
    let f = interpret(&module)?.get(f)?;
    assert_eq!(handle.get_or_init(|| f).call(0).unwrap_err().kind(), TrapKind::StackOverflow);
    Ok(())
}

#[test]
fn the_step_limit_is_for_each_call() -> Outcome {
    let module = Module::new();
    let depth = depth(&module);
    let depth = Interpreter::new().step_limit(1000).interpret(&module)?.get(depth)?;
    assert_eq!(depth.call(1000).unwrap_err().kind(), TrapKind::StepLimit);
    assert_eq!(depth.call(50)?, 50);
    Ok(())
}

#[test]
fn running_out_of_fuel_leaves_none() -> Outcome {
    let module = Module::new();
    let spend = module.declare::<u64, ()>("spend");
    module.define(spend, |b, amount, ret| {
        b.charge(amount);
        b.jump(ret, ());
    })?;
    let (spend, mut fuel) = (interpret(&module)?.get(spend)?, 10);
    spend.call_with_fuel(&mut fuel, 7)?;
    assert_eq!(fuel, 3);
    assert_eq!(spend.call_with_fuel(&mut fuel, 4).unwrap_err().kind(), TrapKind::OutOfFuel);
    assert_eq!(fuel, 0);
    Ok(())
}

#[test]
fn an_indirect_call_reaches_its_function() -> Outcome {
    let module = Module::new();
    let (depth, f) = (depth(&module), module.declare::<i64, i64>("f"));
    module.define(f, |b, n, ret| {
        let result = b.call_indirect(b.func_address(depth), n);
        b.jump(ret, result);
    })?;
    // SAFETY: the address is that of `depth`, which has the stated signature.
    assert_eq!(unsafe { interpret(&module)?.get_unchecked(f) }?.call(3)?, 3);
    Ok(())
}

#[test]
fn a_call_to_c_is_a_trap_that_says_why() -> Outcome {
    extern "C" fn nothing() {}
    let module = Module::new();
    let nothing = module.import_c_at("nothing", CSignature::new(&[], None), nothing as *const _);
    let nothing = module.typed::<(), ()>(nothing)?;
    // SAFETY: the C function does nothing.
    let trap = unsafe { interpret(&module)?.get_unchecked(nothing) }?.call().unwrap_err();
    assert!(trap.to_string().contains("cannot call a C function"), "{trap}");
    Ok(())
}
