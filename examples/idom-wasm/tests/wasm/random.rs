//! A short, seeded run of the comparison in `smith`.

use arbitrary::Unstructured;

#[test]
fn random_modules_agree_with_wasmi() {
    let seeds = std::env::var("IDOM_SEEDS").map_or(300, |count| count.parse().unwrap());
    let mut returns = 0;
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut bytes = vec![0; 8_000];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        returns += crate::smith::compare(&mut Unstructured::new(&bytes)).unwrap();
    }
    assert!(returns > seeds as usize / 2, "only {returns} calls returned");
}
