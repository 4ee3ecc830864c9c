//! What linked code keeps of its sites: enough to walk its frames and name them, without the IR.

use crate::repr::{self, FrameShape, SiteKind};
use idom_builder::engine::{FuncKind, Program, TrapPlace};

/// What a trap does when it gets to a site.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unwinding {
    Passes,
    /// It passes too, and that ends a call of a replacement.
    EndsCountedCall,
    /// It goes to the handler at this offset.
    Lands(u32),
}

#[derive(Debug)]
pub(super) struct Site {
    return_offset: u32,
    pub kind: SiteKind,
    pub frame: FrameShape,
    pub place: TrapPlace,
    pub unwinding: Unwinding,
}

/// In the order of the code.
#[derive(Debug)]
pub(super) struct Sites(Box<[Site]>);

impl Sites {
    pub fn new(sites: &[repr::Site], program: &Program) -> Sites {
        let keep = |&repr::Site { return_offset, kind, origin, frame, handler }| Site {
            return_offset,
            kind,
            frame,
            place: origin.place(program),
            unwinding: match (handler, kind, &program.func(origin.func).kind) {
                (Some(offset), ..) => Unwinding::Lands(offset.get()),
                // No trap comes out of the wrapper's other calls.
                (_, SiteKind::Call, FuncKind::Replaceable { .. }) => Unwinding::EndsCountedCall,
                _ => Unwinding::Passes,
            },
        };
        Sites(sites.iter().map(keep).collect())
    }

    /// The call or the stub that returns to `offset`, if any, and then the calls that it was inlined at.
    pub fn at(&self, offset: u32) -> &[Site] {
        let rest = &self.0[self.0.partition_point(|site| site.return_offset < offset)..];
        &rest[..rest.iter().take_while(|site| site.return_offset == offset).count()]
    }
}
