struct Frontend {
    names: Vec<String>,
}

impl Frontend {
    fn next_slot(&self) -> usize {
        self.names.len()
    }
}

fn main() {
    let frontend = Frontend { names: Vec::new() };
    idom::jit!(|x: usize| x + frontend.next_slot());
}
