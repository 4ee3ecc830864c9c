use idom::{Block, Value};

fn fragment<'f>(b: &mut Block<'f, '_>, n: Value<'f, '_, usize>) {
    idom::emit!(b, {
        let _zeros = [0u8; n];
    });
}

fn main() {
    let _ = idom::jit!(|x: usize| [0; x].len());
    let _ = idom::jit!(|x: u8| [0; 2 * x as usize].len());
    let _ = idom::jit!(|xs: &[u8]| [[0u8; xs.len()]; 2].len());
}
