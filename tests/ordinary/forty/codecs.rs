//! Codecs.

mod hex_encode {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";

    both! {
        call hex_encode(input: &[u8], out: &mut [u8]) -> Option<usize>;

        functions {
            /// Writes `input` as lowercase hex, or returns `None` if `out` is too small.
            pub fn hex_encode(input: &[u8], out: &mut [u8]) -> Option<usize> {
                let out = out.get_mut(..input.len() * 2)?;
                for (pair, &byte) in out.chunks_exact_mut(2).zip(input) {
                    pair[0] = DIGITS[usize::from(byte >> 4)];
                    pair[1] = DIGITS[usize::from(byte & 0x0f)];
                }
                Some(out.len())
            }
        }

        test {
            let mut out = [0; 6];
            assert_eq!(hex_encode(&[0x00, 0xab, 0xff], &mut out), Some(6));
            assert_eq!(&out, b"00abff");
            assert_eq!(hex_encode(&[], &mut out), Some(0));
            assert_eq!(hex_encode(&[0; 4], &mut out), None);
        }
    }
}

mod base64_encode {
    const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    #[derive(Debug, PartialEq, Eq, idom::Aggregate)]
    pub struct BufferTooSmall {
        pub needed: usize,
    }

    both! {
        call base64_encode(input: &[u8], out: &mut [u8]) -> Result<usize, BufferTooSmall>;

        functions {
            /// Writes `input` as padded Base64 and returns the encoded length.
            pub fn base64_encode(input: &[u8], out: &mut [u8]) -> Result<usize, BufferTooSmall> {
                let needed = input.len().div_ceil(3) * 4;
                if out.len() < needed {
                    return Err(BufferTooSmall { needed });
                }
                for (src, dst) in input.chunks(3).zip(out.chunks_exact_mut(4)) {
                    let mut group = [0; 4];
                    group[1..=src.len()].copy_from_slice(src);
                    let bits = u32::from_be_bytes(group);
                    for (i, symbol) in dst.iter_mut().enumerate() {
                        *symbol = ALPHABET[(bits >> (18 - 6 * i)) as usize & 0x3f];
                    }
                    dst[src.len() + 1..].fill(b'=');
                }
                Ok(needed)
            }
        }

        test {
            let mut out = [0; 8];
            for (plain, coded) in [
                ("", ""),
                ("f", "Zg=="),
                ("fo", "Zm8="),
                ("foobar", "Zm9vYmFy"),
            ] {
                let len = base64_encode(plain.as_bytes(), &mut out).unwrap();
                assert_eq!(&out[..len], coded.as_bytes());
            }
            assert_eq!(
                base64_encode(b"foobar!", &mut out),
                Err(BufferTooSmall { needed: 12 })
            );
        }
    }
}

mod varint_encode {
    pub const MAX_LEN: usize = 10;

    both! {
        call varint_encode(value: i64) -> ([u8; MAX_LEN], usize);

        functions {
            /// Encodes a signed integer as a zigzag varint, returning the bytes and their count.
            pub fn varint_encode(value: i64) -> ([u8; MAX_LEN], usize) {
                let mut rest = ((value << 1) ^ (value >> 63)) as u64;
                let mut bytes = [0; MAX_LEN];
                let mut len = 0;
                while rest >= 0x80 {
                    bytes[len] = rest as u8 | 0x80;
                    rest >>= 7;
                    len += 1;
                }
                bytes[len] = rest as u8;
                (bytes, len + 1)
            }
        }

        test {
            let check = |value, expected: &[u8]| {
                let (bytes, len) = varint_encode(value);
                assert_eq!(&bytes[..len], expected);
            };
            check(0, &[0]);
            check(-1, &[1]);
            check(150, &[0xac, 0x02]);
            check(i64::MIN, &[255, 255, 255, 255, 255, 255, 255, 255, 255, 1]);
        }
    }
}

mod leb128_decode {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, idom::Aggregate)]
    pub enum Error {
        Truncated,
        Overflow,
    }

    both! {
        call leb128_decode(input: &[u8]) -> Result<(u64, usize), Error>;

        functions {
            /// Decodes an unsigned LEB128 integer, returning it and the bytes consumed.
            pub fn leb128_decode(input: &[u8]) -> Result<(u64, usize), Error> {
                let mut value = 0;
                for (i, &byte) in input.iter().enumerate() {
                    if i == 9 && byte > 1 {
                        return Err(Error::Overflow);
                    }
                    value |= u64::from(byte & 0x7f) << (7 * i);
                    if byte & 0x80 == 0 {
                        return Ok((value, i + 1));
                    }
                }
                Err(Error::Truncated)
            }
        }

        test {
            assert_eq!(leb128_decode(&[0]), Ok((0, 1)));
            assert_eq!(leb128_decode(&[0xe5, 0x8e, 0x26, 0xff]), Ok((624_485, 3)));
            assert_eq!(leb128_decode(&[0x80]), Err(Error::Truncated));
            assert_eq!(leb128_decode(&[0xff; 10]), Err(Error::Overflow));
        }
    }
}

mod rle_encode {
    both! {
        call rle_encode(input: &[u8], out: &mut [u8]) -> Option<usize>;

        functions {
            /// Run-length encodes `input` as `(count, byte)` pairs and returns the encoded length.
            pub fn rle_encode(input: &[u8], out: &mut [u8]) -> Option<usize> {
                let mut len = 0;
                for run in input
                    .chunk_by(|a, b| a == b)
                    .flat_map(|run| run.chunks(255))
                {
                    out.get_mut(len..len + 2)?
                        .copy_from_slice(&[run.len() as u8, run[0]]);
                    len += 2;
                }
                Some(len)
            }
        }

        test {
            let mut out = [0; 4];
            assert_eq!(rle_encode(b"aaab", &mut out), Some(4));
            assert_eq!(out, [3, b'a', 1, b'b']);
            assert_eq!(rle_encode(&[7; 300], &mut out), Some(4));
            assert_eq!(out, [255, 7, 45, 7]);
            assert_eq!(rle_encode(b"", &mut out), Some(0));
            assert_eq!(rle_encode(b"abc", &mut out), None);
        }
    }
}

mod utf8_decode {
    both! {
        call utf8_decode(input: &[u8]) -> Option<(char, usize)>;

        functions {
            /// Decodes the first UTF-8 sequence, returning the character and its length.
            pub fn utf8_decode(input: &[u8]) -> Option<(char, usize)> {
                let &lead = input.first()?;
                let (len, mask, min) = match lead {
                    0x00..=0x7f => return Some((char::from(lead), 1)),
                    0xc0..=0xdf => (2, 0x1f, 0x80),
                    0xe0..=0xef => (3, 0x0f, 0x800),
                    0xf0..=0xf7 => (4, 0x07, 0x1_0000),
                    _ => return None,
                };
                let mut code = u32::from(lead & mask);
                for &byte in input.get(1..len)? {
                    if byte & 0xc0 != 0x80 {
                        return None;
                    }
                    code = (code << 6) | u32::from(byte & 0x3f);
                }
                if code < min {
                    return None;
                }
                char::from_u32(code).map(|c| (c, len))
            }
        }

        test {
            assert_eq!(utf8_decode(b"ab"), Some(('a', 1)));
            assert_eq!(utf8_decode("€".as_bytes()), Some(('€', 3)));
            assert_eq!(utf8_decode("🦀".as_bytes()), Some(('🦀', 4)));
            assert_eq!(utf8_decode(&[]), None);
            assert_eq!(utf8_decode(&[0xe2, 0x82]), None);
            assert_eq!(utf8_decode(&[0xc0, 0x80]), None);
            assert_eq!(utf8_decode(&[0xed, 0xa0, 0x80]), None);
        }
    }
}

mod percent_decode {
    use crate::forty::within;

    both! {
        call percent_decode(buf: &mut [u8]) -> Option<&[u8]>;
        as Option<(usize, usize)>: |found| found.map(|part| (part.as_ptr() as usize, part.len()));
        back |found| found.map(|part| &buf[within(buf, part)]);

        functions {
            fn hex_value(byte: u8) -> Option<u8> {
                match byte {
                    b'0'..=b'9' => Some(byte - b'0'),
                    b'a'..=b'f' => Some(byte - b'a' + 10),
                    b'A'..=b'F' => Some(byte - b'A' + 10),
                    _ => None,
                }
            }

            /// Decodes form-encoded text in place and returns the decoded prefix.
            pub fn percent_decode(buf: &mut [u8]) -> Option<&[u8]> {
                let (mut read, mut write) = (0, 0);
                loop {
                    let (byte, width) = match buf[read..] {
                        [] => return Some(&buf[..write]),
                        [b'%', hi, lo, ..] => ((hex_value(hi)? << 4) | hex_value(lo)?, 3),
                        [b'%', ..] => return None,
                        [b'+', ..] => (b' ', 1),
                        [other, ..] => (other, 1),
                    };
                    buf[write] = byte;
                    read += width;
                    write += 1;
                }
            }
        }

        test {
            let mut text = *b"a+b%2Fc%3d";
            assert_eq!(percent_decode(&mut text), Some(&b"a b/c="[..]));
            assert_eq!(percent_decode(&mut []), Some(&b""[..]));
            assert_eq!(percent_decode(&mut [b'%', b'4']), None);
            assert_eq!(percent_decode(&mut [b'%', b'z', b'z']), None);
        }
    }
}

mod delta_encode {
    both! {
        call delta_encode(samples: &mut [i16]);

        functions {
            /// Replaces each sample with its wrapping difference from the one before.
            pub fn delta_encode(samples: &mut [i16]) {
                let mut previous = 0;
                for sample in samples {
                    (*sample, previous) = (sample.wrapping_sub(previous), *sample);
                }
            }
        }

        test {
            let mut samples = [10, 12, 12, 7];
            delta_encode(&mut samples);
            assert_eq!(samples, [10, 2, 0, -5]);
            let mut extremes = [i16::MAX, i16::MIN];
            delta_encode(&mut extremes);
            assert_eq!(extremes, [i16::MAX, 1]);
            delta_encode(&mut []);
        }
    }
}
