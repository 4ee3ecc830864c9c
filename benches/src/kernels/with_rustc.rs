//! The kernels as plain Rust. The build script compiles this with the vectoriser and without.

macro_rules! kernels {
    ($params:tt $($name:ident $args:tt where n = $size:literal { $($items:tt)* })*) => {$(
        pub mod $name {
            // Inlined into its caller, it would be compiled with the caller's flags.
            #[inline(never)]
            #[allow(unused_variables)]
            pub fn entry $params -> u64 {
                $name $args
            }

            $($items)*
        }
    )*};
}

include!("source.rs");

macro_rules! products {
    ($(fn $name:ident $params:tt -> i128 $body:block)*) => {$(
        #[inline(never)]
        pub fn $name $params -> i128 $body
    )*};
}

include!("products.rs");
