//! `mul_add`, which rounds once. Native code calls these too, on a CPU that has no such instruction.
//!
//! Rust leaves it to the C library, and MinGW's rounds twice.

/// `a * b + c`.
pub extern "C" fn mul_add_32(a: f32, b: f32, c: f32) -> f32 {
    cfg_select! {
        all(windows, target_env = "gnu") => libm::fmaf(a, b, c),
        _ => a.mul_add(b, c),
    }
}

/// `a * b + c`.
pub extern "C" fn mul_add_64(a: f64, b: f64, c: f64) -> f64 {
    cfg_select! {
        all(windows, target_env = "gnu") => libm::fma(a, b, c),
        _ => a.mul_add(b, c),
    }
}
