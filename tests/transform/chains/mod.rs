//! An iterator chain is vectorised wherever its loop is.

use crate::{Outcome, engines, remarks_on};
use idom::{Module, RemarkKind};

macro_rules! pairs {
    (|$xs:ident, $ys:ident, $out:ident| $($name:ident: $chain:block $by_hand:block)*) => {$(
        #[test]
        #[allow(unused_variables)]
        fn $name() -> Outcome {
            let module = Module::new();
            let functions = idom::define!(module, {
                fn chain($xs: &[i32], $ys: &[i32], $out: &mut [i32]) -> i32 $chain
                fn by_hand($xs: &[i32], $ys: &[i32], $out: &mut [i32]) -> i32 $by_hand
            })?;
            let remarks = remarks_on(&module);
            let has = |name, kind| remarks.iter().any(|it| (it.function(), it.kind()) == (name, kind));
            let is_vectorised = |name| has(name, RemarkKind::Vectorised);
            assert!(is_vectorised("chain") || !is_vectorised("by_hand"), "{remarks:#?}\n{module}");

            let [xs, ys] = [37, 91].map(|step| Vec::from_iter((0..203).map(|i| i * step % 401 - 200)));
            let mut outcomes = Vec::new();
            for function in [functions.0, functions.1].into_iter().flat_map(|f| engines(&module, f)) {
                let mut out = [0; 150];
                outcomes.push((function.call(&xs, &ys, &mut out)?, out));
            }
            assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
            Ok(())
        }
    )*};
}

include!("pairs.rs");
