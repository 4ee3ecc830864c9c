//! The sites of the sealed instructions.

use super::Copier;
use crate::ir::{InstId, Op, SitePacker, Sites};

impl Copier<'_> {
    /// Each copied instruction still has its index into a page of the draft's sites. With one page,
    /// those indices stay valid. Several pages are divided by the draft's order of instructions, so
    /// the sites are then packed again.
    pub(super) fn pack_sites(&mut self) -> Sites {
        if self.draft.sites.is_one_page() { self.draft.sites.finish() } else { self.repack_sites() }
    }

    #[inline(never)]
    fn repack_sites(&mut self) -> Sites {
        let (draft, merges) = (self.draft, &self.variables.merges);
        let mut origins = vec![InstId::NONE; self.insts.len()];
        for (old, placed) in self.placed.iter().enumerate() {
            let op = draft.body.insts.get(old).map(|inst| inst.op);
            if placed.new != InstId::NONE && !matches!(op, Some(Op::Get | Op::Set)) {
                origins[placed.new.index()] = InstId::new(old);
            }
        }
        let mut sites = SitePacker::default();
        for (new, (inst, old)) in self.insts.iter_mut().zip(origins).enumerate() {
            let site = match old.index().checked_sub(draft.body.insts.len()) {
                Some(merge) => draft.variables[merges[merge].var.0 as usize].site,
                None => draft.site(old),
            };
            inst.site_place = sites.place(InstId::new(new), site);
        }
        sites.finish()
    }
}
