//! Zero data takes no memory until it is touched.

use crate::support::{Outcome, parse, try_in_own_process, vouched};
use idom::Module;

const BYTES: usize = 256 << 20;

/// Runs `work` in a process of its own, which must never hold a quarter of `BYTES` in memory.
fn assert_stays_small(work: impl FnOnce() -> Outcome) -> Outcome {
    try_in_own_process(|| {
        work()?;
        let peak = crate::system::peak_resident();
        assert!(peak < BYTES / 4, "{peak} bytes were resident");
        Ok(())
    })
}

#[test]
fn untouched_data_is_not_resident_at_any_alignment() -> Outcome {
    assert_stays_small(|| {
        for align in [8, 16, 32, 64, 4096] {
            let (len, last) = (BYTES / align, BYTES - 8);
            let module = parse(&format!(
                "data mut @zeros: [align({align}) {{i64}}; {len}] = [{{7}}]
                fn @ends() -> (ptr, i64, i64) {{
                    %start: ptr = data_address @zeros
                    %first: i64 = load %start
                    %last: i64 = load %start + {last}
                    store %start + {last}, %first
                    return %start, %first, %last
                }}"
            ));
            for code in [idom::compile(&module)?, idom::interpret(&module)?] {
                let ends = vouched::<(), (*const u8, i64, i64)>(&module, &code, "ends");
                let (start, first, last) = ends.call()?;
                assert_eq!((start.addr() % align, first, last), (0, 7, 0));
                assert_eq!(ends.call()?, (start, 7, 7));
            }
        }
        Ok(())
    })
}

#[test]
fn zeros_that_the_host_passes_are_not_copied() -> Outcome {
    assert_stays_small(|| {
        let (module, mut values) = (Module::new(), vec![0_u64; BYTES / 16]);
        (values[0], values[2_000]) = (1, 2 << 56);
        let data = module.data("values", &values)?;
        let get = module.declare::<usize, u64>("get");
        module.define(get, |b, index, ret| {
            let value = b.index(b.data(data), index);
            b.jump(ret, value)
        })?;
        let get = idom::compile(&module)?.get(get)?;
        for index in [0, 1, 1_999, 2_000, 2_001, values.len() - 1] {
            assert_eq!(get.call(index)?, values[index]);
        }
        Ok(())
    })
}
