//! Accesses of vectors and `i128` beside pages that cannot be touched.

use crate::generate::engines::Engine;
use crate::generate::operations::{argument, lane_count, vectors};
use crate::harness::{PageEnd, bytes_of, handles, sample};
use idom::{Arg, Layout, MemFlags, Module, Signature, TrapKind, Ty};

#[test]
fn an_access_at_either_end_of_a_mapping_touches_only_its_own_bytes() {
    let mut page = PageEnd::new();
    for ty in vectors().filter(|ty| !ty.is_mask()).chain([Ty::I128]) {
        let (module, element) = (Module::new(), Layout::scalar(ty.lane()).unwrap());
        let signature = Signature::new(&[Ty::SliceMut(element), ty], &[ty]);
        let [raw, checked] = [true, false].map(|is_raw| {
            let swap = module.declare_dyn("swap", signature.clone());
            let sealed = module.define(swap, |b, x, ret| {
                if is_raw {
                    let old = b.load_dyn(ty, b.as_ptr(x[0]), 0, MemFlags::new());
                    b.store_at(b.as_ptr(x[0]), 0, x[1], MemFlags::new());
                    return b.jump(ret, [old]);
                }
                let place =
                    ty.lanes().map_or_else(|| b.element(x[0], 0), |n| b.as_vector_dyn(x[0], n));
                let old = b.read(place);
                b.write(place, x[1]);
                b.jump(ret, [old]);
            });
            sealed.unwrap();
            handles(&Engine::ALL, &module, swap)
        });
        let (size, old, new) = (ty.size().unwrap() as usize, sample(ty, 1), sample(ty, 2));
        for start in [0, PageEnd::PAGE - size] {
            for swap in raw.iter().chain(&checked) {
                let mut expected = vec![0x5a; PageEnd::PAGE];
                expected[start..][..size].copy_from_slice(&bytes_of(&old));
                page.place_bytes(&expected);
                let slice =
                    Arg::slice_mut_dyn(element, &mut page.tail(PageEnd::PAGE)[start..][..size]);
                assert_eq!(swap.call([slice.unwrap(), argument(&new)]).unwrap(), old, "{module}");
                expected[start..][..size].copy_from_slice(&bytes_of(&new));
                assert!(page.tail(PageEnd::PAGE) == expected, "at {start}:\n{module}");
            }
        }
        for swap in &checked {
            let short = page.tail(size - size / lane_count(ty));
            let trap = swap.call([Arg::slice_mut_dyn(element, short).unwrap(), argument(&new)]);
            assert_eq!(trap.unwrap_err().kind(), TrapKind::OutOfBounds, "{module}");
        }
    }
}
