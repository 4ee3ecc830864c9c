#[derive(idom::Element)]
#[repr(C)]
struct State {
    #[idom(opaque)]
    log: Vec<f32>,
}

fn main() {
    idom::jit!(|state: &mut State, x: f32| state.log.push(x));
}
