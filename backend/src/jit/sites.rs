//! What linked code keeps of its sites: enough to walk its frames and name them, without the IR.

use crate::repr::{self, FrameShape, SiteKind};
use idom_builder::engine::{Program, TrapPlace};

#[derive(Debug)]
pub(super) struct Site {
    return_offset: u32,
    pub kind: SiteKind,
    pub frame: FrameShape,
    pub place: TrapPlace,
}

/// In the order of the code.
#[derive(Debug)]
pub(super) struct Sites(Box<[Site]>);

impl Sites {
    pub fn new(sites: &[repr::Site], program: &Program) -> Sites {
        let keep = |&repr::Site { return_offset, kind, origin, frame }| Site {
            return_offset,
            kind,
            frame,
            place: origin.place(program),
        };
        Sites(sites.iter().map(keep).collect())
    }

    /// The call or the stub that returns to `offset`, if any, and then the calls that it was inlined at.
    pub fn at(&self, offset: u32) -> &[Site] {
        let rest = &self.0[self.0.partition_point(|site| site.return_offset < offset)..];
        &rest[..rest.iter().take_while(|site| site.return_offset == offset).count()]
    }
}
