//! `x` to a power that is known only at run time, as straight-line code.
//!
//! A general `pow` tests each bit of the exponent for every `x`. Here the generator tests the bits
//! once, and the generated loop is left with the multiplications alone.
//!
//! `cargo run --release --example power -- 13`

use idom::Compiled;

/// Raises each element of a slice to `exponent`.
fn power(exponent: u32) -> Result<Compiled<&'static mut [f64], ()>, idom::Error> {
    let bits = u32::BITS - exponent.leading_zeros();
    idom::jit!(|xs: &mut [f64]| {
        for x in xs {
            let base = *x;
            let mut result = 1.0;
            #[host]
            for bit in (0..bits).rev() {
                #[host]
                if bit + 1 == bits {
                    result = base;
                } else if exponent >> bit & 1 == 1 {
                    result = result * result * base;
                } else {
                    result *= result;
                }
            }
            *x = result;
        }
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = std::env::args_os().nth(1).unwrap_or("13".into());
    let Ok(exponent) = argument.to_string_lossy().parse() else {
        eprintln!("the exponent must be a whole number from 0 to {}", u32::MAX);
        std::process::exit(1);
    };
    let bases = [0.5, 1.1, 2.0, 3.0];
    let mut powers = bases;
    power(exponent)?.call(&mut powers)?;
    for (base, power) in bases.iter().zip(powers) {
        println!("{base}^{exponent} = {power}");
    }
    Ok(())
}

#[test]
fn every_small_exponent_is_exact() -> Result<(), Box<dyn std::error::Error>> {
    for exponent in 0..=32 {
        let mut powers = [3.0, -2.0];
        power(exponent)?.call(&mut powers)?;
        assert_eq!(powers, [3i64, -2].map(|base| base.pow(exponent) as f64));
    }
    Ok(())
}
