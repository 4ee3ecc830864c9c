//! A short, seeded run of the comparison in `smith`.

use arbitrary::Unstructured;

#[test]
fn random_modules_agree_with_wasmi() {
    let seeds = crate::seeds::chosen_seeds().unwrap_or(0..300);
    let mut returns = 0;
    for seed in seeds.clone() {
        println!("seed {seed}");
        let mut bytes = vec![0; 8_000];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        returns += crate::smith::compare(&mut Unstructured::new(&bytes)).unwrap();
    }
    assert!(returns > seeds.count() / 2, "only {returns} calls returned");
}
