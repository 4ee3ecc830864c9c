use super::{Pipeline, Settings, within_limit};
use crate::repr::Image;
use crate::target::Host;
use idom_builder::engine::{FuncKind, Program, snapshot};
use idom_builder::{ErrorKind, Module};
use std::sync::Arc;

impl Pipeline<Host> {
    /// Compiles the functions and exports of some IR text, with notes. The tables keep the last.
    pub(crate) fn compile_text(
        &mut self,
        text: &str,
        settings: &Settings<Host>,
    ) -> (Arc<Program>, Image) {
        let module = Module::parse(text, "test.idom").unwrap_or_else(|error| panic!("{error}"));
        let (program, mut image) =
            (snapshot(&module), Image { notes: Some(Vec::new()), ..Image::default() });
        for (func, decl) in program.funcs() {
            if matches!(decl.kind, FuncKind::Defined(_) | FuncKind::Export { .. }) {
                self.compile(&program, func, settings, &mut image)
                    .unwrap_or_else(|error| panic!("{error}"));
            }
        }
        (program, image)
    }
}

#[test]
fn an_image_may_have_exactly_one_gibibyte_of_code() {
    // Zeroed memory that is never touched takes only address space.
    let mut image = Image { code: vec![0; (1 << 30) + 1], ..Image::default() };
    let error = within_limit(&image).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("at most 1 GiB"), "{error}");
    image.code.truncate(1 << 30);
    within_limit(&image).unwrap();
}
