//! Hashes and checksums.

mod fnv1a {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;

    const PRIME: u64 = 0x0000_0100_0000_01b3;

    both! {
        call fnv1a(data: &[u8]) -> u64;

        functions {
            /// The 64-bit FNV-1a hash.
            pub fn fnv1a(data: &[u8]) -> u64 {
                data.iter().fold(OFFSET_BASIS, |hash, &byte| {
                    (hash ^ u64::from(byte)).wrapping_mul(PRIME)
                })
            }
        }

        test {
            assert_eq!(fnv1a(b""), OFFSET_BASIS);
            assert_eq!(fnv1a(b"a"), 0xaf63_dc4c_8601_ec8c);
            assert_eq!(fnv1a(b"foobar"), 0x8594_4171_f739_67e8);
        }
    }
}

mod crc32 {
    const POLYNOMIAL: u32 = 0xedb8_8320;

    static TABLE: [u32; 256] = {
        let mut table = [0; 256];
        let mut i = 0;
        while i < table.len() {
            let mut crc = i as u32;
            let mut bit = 0;
            while bit < 8 {
                crc = if crc & 1 == 1 { (crc >> 1) ^ POLYNOMIAL } else { crc >> 1 };
                bit += 1;
            }
            table[i] = crc;
            i += 1;
        }
        table
    };

    both! {
        call crc32(data: &[u8]) -> u32;

        functions {
            /// The CRC-32 used by zlib and PNG.
            pub fn crc32(data: &[u8]) -> u32 {
                let mut crc = u32::MAX;
                for &byte in data {
                    crc = TABLE[usize::from(crc as u8 ^ byte)] ^ (crc >> 8);
                }
                !crc
            }
        }

        test {
            assert_eq!(crc32(b""), 0);
            assert_eq!(crc32(b"a"), 0xe8b7_be43);
            assert_eq!(crc32(b"123456789"), 0xcbf4_3926);
        }
    }
}

mod crc16 {
    both! {
        call crc16(data: &[u8]) -> u16;

        functions {
            /// CRC-16/CCITT-FALSE, computed without a table.
            pub fn crc16(data: &[u8]) -> u16 {
                let mut crc = 0xffff;
                for &byte in data {
                    crc ^= u16::from(byte) << 8;
                    for _ in 0..8 {
                        crc = if crc & 0x8000 != 0 {
                            (crc << 1) ^ 0x1021
                        } else {
                            crc << 1
                        };
                    }
                }
                crc
            }
        }

        test {
            assert_eq!(crc16(b""), 0xffff);
            assert_eq!(crc16(b"123456789"), 0x29b1);
            assert_eq!(crc16(b"123456789\x29\xb1"), 0);
        }
    }
}

mod adler32 {
    const MODULUS: u32 = 65_521;

    /// The most bytes that can be summed before a `u32` could overflow.
    const MAX_RUN: usize = 5552;

    both! {
        call adler32(data: &[u8]) -> u32;

        functions {
            /// The Adler-32 checksum.
            pub fn adler32(data: &[u8]) -> u32 {
                let (mut a, mut b) = (1, 0);
                for chunk in data.chunks(MAX_RUN) {
                    for &byte in chunk {
                        a += u32::from(byte);
                        b += a;
                    }
                    a %= MODULUS;
                    b %= MODULUS;
                }
                (b << 16) | a
            }
        }

        test {
            assert_eq!(adler32(b""), 1);
            assert_eq!(adler32(b"Wikipedia"), 0x11e6_0398);
            assert_eq!(adler32(&[0; 6000]), (6000 << 16) | 1);
        }
    }
}

mod internet_checksum {
    both! {
        call internet_checksum(data: &[u8]) -> u16;

        functions {
            /// The ones' complement checksum of RFC 1071.
            pub fn internet_checksum(data: &[u8]) -> u16 {
                let words = data.chunks_exact(2);
                let tail = words.remainder().first().map_or(0, |&b| u64::from(b) << 8);
                let mut sum = tail
                    + words
                        .map(|w| u64::from(u16::from_be_bytes([w[0], w[1]])))
                        .sum::<u64>();
                while sum > 0xffff {
                    sum = (sum & 0xffff) + (sum >> 16);
                }
                !(sum as u16)
            }
        }

        test {
            assert_eq!(internet_checksum(&[]), 0xffff);
            assert_eq!(internet_checksum(&[0x12]), 0xedff);
            assert_eq!(
                internet_checksum(&[0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7]),
                0x220d
            );
        }
    }
}

mod murmur3 {
    both! {
        call murmur3(data: &[u8], seed: u32) -> u32;

        functions {
            fn scramble(k: u32) -> u32 {
                k.wrapping_mul(0xcc9e_2d51)
                    .rotate_left(15)
                    .wrapping_mul(0x1b87_3593)
            }

            /// The 32-bit MurmurHash3.
            pub fn murmur3(data: &[u8], seed: u32) -> u32 {
                let mut hash = seed;
                let mut blocks = data.chunks_exact(4);
                for block in &mut blocks {
                    hash ^= scramble(u32::from_le_bytes(block.try_into().unwrap()));
                    hash = hash
                        .rotate_left(13)
                        .wrapping_mul(5)
                        .wrapping_add(0xe654_6b64);
                }
                let rest = blocks.remainder();
                let mut tail = [0; 4];
                tail[..rest.len()].copy_from_slice(rest);
                hash ^= scramble(u32::from_le_bytes(tail));

                hash ^= data.len() as u32;
                hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
                hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
                hash ^ (hash >> 16)
            }
        }

        test {
            assert_eq!(murmur3(b"", 0), 0);
            assert_eq!(murmur3(b"", 1), 0x514e_28b7);
            assert_eq!(murmur3(b"test", 0), 0xba6b_d213);
            assert_eq!(murmur3(b"Hello, world!", 0), 0xc036_3e43);
        }
    }
}

mod luhn {
    both! {
        call luhn(number: &str) -> bool;

        functions {
            /// Checks a number against its Luhn check digit, ignoring spaces.
            pub fn luhn(number: &str) -> bool {
                let mut sum = 0;
                let mut count = 0;
                for c in number.chars().rev().filter(|&c| c != ' ') {
                    let Some(digit) = c.to_digit(10) else {
                        return false;
                    };
                    sum += match (count % 2, digit) {
                        (0, _) => digit,
                        (_, 0..=4) => digit * 2,
                        _ => digit * 2 - 9,
                    };
                    count += 1;
                }
                count > 1 && sum % 10 == 0
            }
        }

        test {
            assert!(luhn("79927398713"));
            assert!(luhn("0 59"));
            for bad in ["", "0", "79927398710", "05a9"] {
                assert!(!luhn(bad));
            }
        }
    }
}
