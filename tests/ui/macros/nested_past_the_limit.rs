macro_rules! sum {
    ($x:ident [] $($terms:tt)*) => {
        idom::jit!(|$x: i32| $x $($terms)*)
    };
    ($x:ident [twice $($more:tt)*] $($terms:tt)*) => {
        sum!($x [$($more)*] $($terms)* $($terms)*)
    };
}

fn main() {
    let _ = sum!(x [twice twice twice twice twice twice twice] + 1 + 2 + 3 + 4);
    let _ = sum!(x [twice twice twice twice twice twice twice] + 1 + 2 + 3 + 4 + 5);
}
