//! What linked code keeps of its sites: enough to say where a trap happened, without the IR.

use crate::repr::{Site, SiteKind};
use idom_builder::engine::Program;
use idom_builder::ir::FuncId;
use idom_builder::{Location, TrapKind};

#[derive(Debug)]
pub(super) struct TrapSite {
    return_offset: u32,
    pub kind: TrapKind,
    pub func: FuncId,
    pub location: Location,
}

/// In the order of the code.
#[derive(Debug)]
pub(super) struct TrapSites(Box<[TrapSite]>);

impl TrapSites {
    pub fn new(sites: &[Site], program: &Program) -> TrapSites {
        let traps = sites.iter().filter_map(|site| match site.kind {
            SiteKind::Trap(kind) => Some((site, kind)),
            SiteKind::Call => None,
        });
        let mut all = Vec::with_capacity(traps.clone().count());
        all.extend(traps.map(|(&Site { return_offset, origin, .. }, kind)| TrapSite {
            return_offset,
            kind,
            func: origin.func,
            location: origin.location(program),
        }));
        TrapSites(all.into())
    }

    /// The one whose stub returns to `offset`.
    pub fn at(&self, offset: u32) -> Option<&TrapSite> {
        self.0.binary_search_by_key(&offset, |site| site.return_offset).ok().map(|at| &self.0[at])
    }
}
