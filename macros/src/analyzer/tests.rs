use super::expand;

const BODY: &str = "| mut x : u8 | { fn f < 'l > ( n : u8 ) -> P { P { n , m : 1 } } #[host] for k in ks { x += k ; } \
    let y @ 1 ..= 9 = match catch ! ( f ( x ) ) { Ok ( r ) if r > c . d => r , _ => { 0 } } ; \
    host ! ( | b | g ( b , y ) ) ; goto ! ( 'a , y ) ; #[block(n)] 'a : { trap ! ( n ) } ; kept }";

#[test]
fn a_body_with_any_words_missing_keeps_its_other_names() {
    let words = Vec::from_iter(BODY.split_whitespace());
    let (last, mut tried) = (words.len() - 2, 0);
    for (start, end) in (0..last).flat_map(|start| (start..=last).map(move |end| (start, end))) {
        let damaged = [&words[..start], &words[end..]].concat().join(" ");
        for (name, before) in [("jit", ""), ("emit", "b,"), ("define", "module, func,")] {
            // An editor passes no input whose brackets do not match.
            let Ok(input) = format!("idom {before} {damaged}").parse() else { continue };
            assert!(expand(name, input).to_string().contains("kept"), "{name}: {damaged}");
            tried += 1;
        }
    }
    assert!(tried > 1000);
}
