fn main() {
    let _ = idom::jit!(|xs: &[i64]| {
        #[host]
        let mut kept = Vec::new();
        xs.iter().for_each(|&x| {
            host!(kept.push(x));
        });
        host!(kept[0])
    });
}
