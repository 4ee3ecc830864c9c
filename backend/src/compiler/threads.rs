//! Compiles the functions of one module on several threads.

use crate::pipeline::{Pipeline, Settings, within_limit};
use crate::repr::Image;
use crate::target::{Host, Jumps};
use idom_builder::Error;
use idom_builder::engine::Program;
use idom_builder::ir::FuncId;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The tables and the output of each thread.
#[derive(Default)]
pub(super) struct Workers(Vec<(Pipeline<Host>, Image)>);

impl Workers {
    /// Each thread takes the next function that is left. Their output is then put in order.
    pub fn share(
        &mut self,
        threads: usize,
        program: &Program,
        funcs: &[FuncId],
        how: &Settings<Host>,
        output: &mut Image,
    ) -> Result<(), Error> {
        self.0.resize_with(threads.min(funcs.len()).max(1), Default::default);
        let next = AtomicUsize::new(0);
        let work = |(pipeline, image): &mut (Pipeline<Host>, Image)| {
            let mut mine = std::iter::from_fn(|| funcs.get(next.fetch_add(1, Ordering::Relaxed)));
            mine.try_for_each(|&func| pipeline.compile(program, func, how, image))
        };
        self.0.iter_mut().for_each(|worker| worker.1.clear());
        let (own, others) = self.0.split_at_mut(1);
        std::thread::scope(|scope| {
            // If the system refuses a thread, the others take its share.
            let spawn =
                |worker| std::thread::Builder::new().spawn_scoped(scope, || work(worker)).ok();
            let threads: Vec<_> = others.iter_mut().map_while(spawn).collect();
            let own = work(&mut own[0]);
            let joined = threads.into_iter().map(|thread| thread.join());
            joined.fold(own, |all, one| all.and(one.unwrap_or_else(|panic| resume_unwind(panic))))
        })?;
        let mut parts = Vec::new();
        for (_, image) in &self.0 {
            parts.extend(image.funcs.iter().map(|extent| (image, extent.clone())));
        }
        parts.sort_unstable_by_key(|part| part.1.func);
        parts.into_iter().try_for_each(|(image, extent)| {
            output.copy(image, extent, Host::FILLER);
            within_limit(output)
        })
    }
}
