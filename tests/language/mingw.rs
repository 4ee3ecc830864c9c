//! These tests take Rust's results as right, and Rust takes some from the C library. MinGW rounds twice
//! in `fma`, and takes the float just below a half up in `round`. So this program has its own.

macro_rules! replace {
    ($($name:ident($($arg:ident),*): $float:ty;)*) => {$(
        // SAFETY: it does what the C standard says of the function with this name.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($arg: $float),*) -> $float {
            libm::$name($($arg),*)
        }
    )*};
}

replace! {
    fma(a, b, c): f64;
    fmaf(a, b, c): f32;
    round(x): f64;
    roundf(x): f32;
}
