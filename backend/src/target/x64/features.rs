//! The optional instruction sets that the backend uses.

/// What may be used beyond x86-64-v2. The default is nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Features {
    /// BMI1, BMI2 and LZCNT, which came together.
    pub bmi: bool,
    pub avx: bool,
    /// AVX2 and FMA, which came together.
    pub avx2: bool,
}

impl Features {
    /// Those of this CPU, or `None` if it is not x86-64-v2. The standard library caches `cpuid`.
    pub fn of_host() -> Option<Features> {
        #[cfg(target_arch = "x86_64")]
        {
            use std::is_x86_feature_detected as has;
            let bmi = has!("bmi1") && has!("bmi2") && has!("lzcnt");
            let (avx, avx2) = (has!("avx"), has!("avx2") && has!("fma"));
            (has!("sse4.2") && has!("popcnt")).then_some(Features { bmi, avx, avx2 })
        }
        #[cfg(not(target_arch = "x86_64"))]
        None
    }
}
