//! The smallest use of `idom`: a closure is compiled with a Rust value as its constant.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let limit = 100; // a Rust value, captured as a constant
    let sum_below = idom::jit!(|xs: &[i64]| -> i64 { xs.iter().filter(|&&x| x < limit).sum() })?;
    assert_eq!(sum_below.call(&[1, 2, 300])?, 3); // no `unsafe` anywhere
    println!("{}", sum_below.call(&[1, 2, 300])?);
    Ok(())
}

#[test]
fn it_sums_the_small_numbers() {
    main().unwrap();
}
