// One bytecode loop with 60 live variables, spelt in two ways. Included twice, under two meanings
// of `kernels!`. Each opcode changes one variable, and the program is short enough to be predicted.
macro_rules! dispatch {
    ($($op:literal $var:ident $other:ident,)*) => {
        kernels! {
            data;

            1 times arms_meet(&data.opcodes[..], &data.integers[..], 2_000_000) {
                fn arms_meet(code: &[u8], seeds: &[i64], steps: usize) -> i64 {
                    $(let mut $var = seeds[$op];)*
                    let mut pc = 0;
                    while pc < steps {
                        match code[pc % 64] {
                            $($op => $var += $other ^ $op,)*
                            _ => break,
                        }
                        pc += 1;
                    }
                    0 $(^ $var)*
                }
            }

            1 times arms_continue(&data.opcodes[..], &data.integers[..], 2_000_000) {
                fn arms_continue(code: &[u8], seeds: &[i64], steps: usize) -> i64 {
                    $(let mut $var = seeds[$op];)*
                    let mut pc = 0;
                    while pc < steps {
                        match code[pc % 64] {
                            $($op => {
                                $var += $other ^ $op;
                                pc += 1;
                                continue;
                            })*
                            _ => break,
                        }
                    }
                    0 $(^ $var)*
                }
            }
        }
    };
}

dispatch! {
    0 v0 v11, 1 v1 v18, 2 v2 v25, 3 v3 v32, 4 v4 v39, 5 v5 v46,
    6 v6 v53, 7 v7 v0, 8 v8 v7, 9 v9 v14, 10 v10 v21, 11 v11 v28,
    12 v12 v35, 13 v13 v42, 14 v14 v49, 15 v15 v56, 16 v16 v3, 17 v17 v10,
    18 v18 v17, 19 v19 v24, 20 v20 v31, 21 v21 v38, 22 v22 v45, 23 v23 v52,
    24 v24 v59, 25 v25 v6, 26 v26 v13, 27 v27 v20, 28 v28 v27, 29 v29 v34,
    30 v30 v41, 31 v31 v48, 32 v32 v55, 33 v33 v2, 34 v34 v9, 35 v35 v16,
    36 v36 v23, 37 v37 v30, 38 v38 v37, 39 v39 v44, 40 v40 v51, 41 v41 v58,
    42 v42 v5, 43 v43 v12, 44 v44 v19, 45 v45 v26, 46 v46 v33, 47 v47 v40,
    48 v48 v47, 49 v49 v54, 50 v50 v1, 51 v51 v8, 52 v52 v15, 53 v53 v22,
    54 v54 v29, 55 v55 v36, 56 v56 v43, 57 v57 v50, 58 v58 v57, 59 v59 v4,
}
