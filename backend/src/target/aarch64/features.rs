//! The optional instruction sets that the backend uses.

/// What may be used beyond Armv8.0-A, and what must be avoided. The default is neither.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Features {
    /// Atomic updates in one instruction.
    pub lse: bool,
    /// Whether a function may be beyond the reach of `bl`.
    pub far_calls: bool,
}

impl Features {
    /// Those of this CPU, or `None` if it is not AArch64.
    pub fn of_host() -> Option<Features> {
        cfg_select! {
            target_arch = "aarch64" => {
                use std::arch::is_aarch64_feature_detected as has;
                has!("neon").then_some(Features { lse: has!("lse"), far_calls: false })
            }
            _ => None,
        }
    }
}
