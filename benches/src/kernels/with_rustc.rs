//! The kernels as plain Rust. The build script compiles this as a crate of its own.

pub mod data;

macro_rules! kernels {
    ($data:ident; $($calls:literal times $name:ident($($arg:expr),*) {
        fn $entry:ident $params:tt $(-> $result:tt)? { $($body:tt)* }
        $(fn $helper:ident $helper_params:tt $(-> $helper_result:tt)? { $($helper_body:tt)* })*
    })*) => {$(
        pub mod $name {
            #[allow(unused_imports)]
            use super::*;
            use crate::data::*;
            use std::hint::black_box;

            /// The kernel is called through a hidden pointer, so rustc compiles it for any arguments.
            #[inline(never)]
            #[allow(unused_variables)]
            pub fn run($data: &mut Data) -> String {
                let kernel = black_box::<fn $params $(-> $result)?>($entry);
                let mut result = Default::default();
                for _ in 0..$calls {
                    result = kernel($($arg),*);
                }
                format!("{result:?}")
            }

            fn $entry $params $(-> $result)? { $($body)* }

            $(fn $helper $helper_params $(-> $helper_result)? { $($helper_body)* })*
        }
    )*};
}

pub mod columns {
    include!("columns.rs");
}

pub mod branchy {
    include!("branchy.rs");
}

pub mod dispatch {
    include!("dispatch.rs");
}

macro_rules! products {
    ($(fn $name:ident $params:tt -> i128 $body:block)*) => {$(
        #[inline(never)]
        pub fn $name $params -> i128 $body
    )*};
}

include!("products.rs");
