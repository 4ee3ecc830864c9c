//! A minimal user of idom, whose cold build is timed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let add = idom::jit!(|a: i64, b: i64| -> i64 { a + b })?;
    println!("{}", add.call(40, 2)?);
    Ok(())
}
