//! `#[block]` and `goto!`.

use crate::Outcome;
use idom::{Module, emit, jit};

#[test]
fn a_loop_with_two_entries() -> Outcome {
    let f = jit!(|x: i64| -> i64 {
        let limit = 3;
        if x == 0 {
            goto!('ones, 0, 1);
        }
        goto!('tens, 0, 1);
        #[block(sum, n: u8)]
        'ones: {
            if n == limit {
                return sum + 1;
            }
            goto!('tens, sum + 1, n + 1)
        }
        #[block(mut sum, n)]
        'tens: {
            sum += 10;
            if n == limit { return sum } else { goto!('ones, sum, n + 1) }
        }
    })?;
    assert_eq!((f.call(0)?, f.call(1)?), (12, 21));
    Ok(())
}

#[test]
fn a_value_is_visible_in_every_block_that_it_dominates() -> Outcome {
    let f = jit!(|x: i32| -> i32 {
        goto!('head, x + 1);
        // It stands before the block that defines `start` and `doubled`.
        #[block(extra)]
        'join: {
            return start + doubled + extra;
        }
        #[block(start)]
        'head: {
            if start < 0 {
                goto!('early);
            }
            let doubled = start * 2;
            match doubled {
                2 => goto!('left),
                _ => goto!('join, 1000),
            }
        }
        #[block]
        'left: {
            goto!('join, doubled * 50)
        }
        #[block]
        'early: {
            return start;
        }
    })?;
    assert_eq!((f.call(0)?, f.call(1)?, f.call(-5)?), (103, 1006, -4));
    Ok(())
}

#[test]
fn blocks_nest_share_variables_and_give_a_value() -> Outcome {
    let module = Module::new();
    let words = module.declare::<&[u8], (u32, bool)>("words");
    module.define(words, |mut b, text, ret| {
        let result = emit!(b, {
            let (mut at, mut count) = (0, 0);
            let ends_in_word;
            'done: {
                goto!('gap);
                #[block]
                'gap: {
                    if at == text.len() {
                        ends_in_word = false;
                        break 'done;
                    }
                    at += 1;
                    if text[at - 1] == b' ' {
                        goto!('gap);
                    }
                    count += 1;
                    {
                        goto!('word);
                        #[block]
                        'word: {
                            while at < text.len() {
                                if text[at] == b' ' {
                                    goto!('gap);
                                }
                                at += 1;
                            }
                            ends_in_word = true;
                            break 'done;
                        }
                    }
                }
            }
            (count, ends_in_word)
        });
        b.jump(ret, result);
    })?;
    let words = idom::compile(&module)?.get(words)?;
    assert_eq!((words.call(b" a bc  d")?, words.call(b"ab ")?), ((3, true), (1, false)));
    Ok(())
}
