//! Rust's tables and structs, seen from generated code.

use crate::Outcome;

struct Config {
    table: Vec<u16>,
    scale: u16,
    name: String,
}

#[test]
fn fields_of_a_captured_struct() -> Outcome {
    let config = Config { table: vec![10, 20, 30], scale: 2, name: "abc".to_owned() };
    let f = idom::jit!(|i: usize| config.table[i] * config.scale + config.name.len() as u16)?;
    drop(config);
    assert_eq!(f.call(2)?, 63);
    assert!(f.call(3).is_err());
    Ok(())
}

#[test]
fn a_table_is_copied_once() -> Outcome {
    let (module, squares) = (idom::Module::new(), Vec::from_iter((0..100u32).map(|x| x * x)));
    let slice = &squares[..];
    let f = idom::define!(module, {
        fn f(i: usize) -> u32 {
            squares[i] + slice[i + 1] + squares.iter().sum::<u32>()
        }
    })?;
    assert_eq!(module.to_string().lines().filter(|line| line.starts_with("data ")).count(), 1);
    assert_eq!(idom::compile(&module)?.get(f)?.call(3)?, 9 + 16 + 328_350);
    Ok(())
}

#[test]
fn constants_of_any_type() -> Outcome {
    #[derive(Clone, Copy, idom::Aggregate)]
    enum Limit {
        Off,
        At(u8),
    }
    for (limit, floor, expected) in
        [(Limit::Off, None, 200), (Limit::At(9), None, 9), (Limit::At(9), Some(50), 50)]
    {
        let f = idom::jit!(|x: u8| -> u8 {
            let x = if let Limit::At(most) = limit { x.min(most) } else { x };
            x.max(floor.unwrap_or(0u8))
        })?;
        assert_eq!(f.call(200)?, expected);
    }
    Ok(())
}
