use idom::{Mask, Simd};

type V = Simd<f32, 4>;

fn main() {
    let _ = Simd::<f32, 3>::splat(0.0);
    let _ = idom::jit!(|x: V, y: Simd<f32, 8>| x + y);
    let _ = idom::jit!(|x: Mask<i32, 4>| x + x);
    let _ = idom::jit!(|x: V| x < x);
    let _ = idom::jit!(|x: V, mask: Mask<i32, 8>| mask.select(x, x));
    let _ = idom::jit!(|x: f32| V::from_array([x, x, x]));
    let _ = idom::jit!(|x: V| simd_swizzle!(x, [0, 4]));
    let _ = idom::jit!(|x: V| x[0] = 1.0);
}
