//! Parsers.

mod parse_ipv4 {
    both! {
        call parse_ipv4(text: &str) -> Option<[u8; 4]>;

        functions {
            /// Parses a dotted quad. Leading zeros are rejected, as they may mean octal.
            pub fn parse_ipv4(text: &str) -> Option<[u8; 4]> {
                let mut octets = [0; 4];
                let mut parts = text.split('.');
                for octet in &mut octets {
                    let part = parts.next()?;
                    if !matches!(part.as_bytes(), [b'0'] | [b'1'..=b'9', ..]) {
                        return None;
                    }
                    *octet = part.parse().ok()?;
                }
                parts.next().is_none().then_some(octets)
            }
        }

        test {
            assert_eq!(parse_ipv4("192.0.2.255"), Some([192, 0, 2, 255]));
            assert_eq!(parse_ipv4("0.0.0.0"), Some([0; 4]));
            for bad in [
                "",
                "1.2.3",
                "1.2.3.4.5",
                "1.2.3.256",
                "01.2.3.4",
                "+1.2.3.4",
            ] {
                assert_eq!(parse_ipv4(bad), None);
            }
        }
    }
}

mod parse_i32 {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, idom::Aggregate)]
    pub enum Error {
        Empty,
        InvalidDigit(u8),
        Overflow,
    }

    both! {
        call parse_i32(input: &[u8]) -> Result<i32, Error>;

        functions {
            /// Parses a decimal integer with an optional sign.
            pub fn parse_i32(input: &[u8]) -> Result<i32, Error> {
                let (sign, digits) = match input {
                    [b'-', rest @ ..] => (-1, rest),
                    [b'+', rest @ ..] => (1, rest),
                    _ => (1, input),
                };
                if digits.is_empty() {
                    return Err(Error::Empty);
                }
                digits.iter().try_fold(0i32, |acc, &byte| {
                    if !byte.is_ascii_digit() {
                        return Err(Error::InvalidDigit(byte));
                    }
                    acc.checked_mul(10)
                        .and_then(|n| n.checked_add(sign * i32::from(byte - b'0')))
                        .ok_or(Error::Overflow)
                })
            }
        }

        test {
            assert_eq!(parse_i32(b"+42"), Ok(42));
            assert_eq!(parse_i32(b"-2147483648"), Ok(i32::MIN));
            assert_eq!(parse_i32(b"2147483648"), Err(Error::Overflow));
            assert_eq!(parse_i32(b"-"), Err(Error::Empty));
            assert_eq!(parse_i32(b"1x"), Err(Error::InvalidDigit(b'x')));
        }
    }
}

mod parse_color {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, idom::Aggregate)]
    pub struct Rgb {
        pub r: u8,
        pub g: u8,
        pub b: u8,
    }

    both! {
        call parse_color(text: &str) -> Option<Rgb>;

        functions {
            fn nibble(byte: u8) -> Option<u8> {
                char::from(byte).to_digit(16).map(|digit| digit as u8)
            }

            /// Parses a CSS colour written as `#rgb` or `#rrggbb`.
            pub fn parse_color(text: &str) -> Option<Rgb> {
                let channel = |hi, lo| Some((nibble(hi)? << 4) | nibble(lo)?);
                let (r, g, b) = match *text.strip_prefix('#')?.as_bytes() {
                    [r, g, b] => (channel(r, r)?, channel(g, g)?, channel(b, b)?),
                    [r1, r0, g1, g0, b1, b0] => (channel(r1, r0)?, channel(g1, g0)?, channel(b1, b0)?),
                    _ => return None,
                };
                Some(Rgb { r, g, b })
            }
        }

        test {
            assert_eq!(
                parse_color("#FF8000"),
                Some(Rgb {
                    r: 255,
                    g: 128,
                    b: 0
                })
            );
            assert_eq!(
                parse_color("#1af"),
                Some(Rgb {
                    r: 17,
                    g: 170,
                    b: 255
                })
            );
            for bad in ["", "#", "fff", "#ffff", "#ggg"] {
                assert_eq!(parse_color(bad), None);
            }
        }
    }
}

mod parse_date {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, idom::Aggregate)]
    pub struct Date {
        pub year: u16,
        pub month: u8,
        pub day: u8,
    }

    both! {
        call parse_date(input: &[u8]) -> Option<Date>;

        functions {
            fn number(digits: &[u8]) -> Option<u16> {
                let mut value = 0;
                for &digit in digits {
                    if !digit.is_ascii_digit() {
                        return None;
                    }
                    value = value * 10 + u16::from(digit - b'0');
                }
                Some(value)
            }

            const fn is_leap(year: u16) -> bool {
                year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
            }

            /// Parses and validates a `YYYY-MM-DD` date.
            pub fn parse_date(input: &[u8]) -> Option<Date> {
                if input.len() != 10 || input[4] != b'-' || input[7] != b'-' {
                    return None;
                }
                let year = number(&input[..4])?;
                let month = number(&input[5..7])? as u8;
                let day = number(&input[8..])? as u8;
                let last_day = match month {
                    2 if is_leap(year) => 29,
                    2 => 28,
                    4 | 6 | 9 | 11 => 30,
                    1..=12 => 31,
                    _ => return None,
                };
                (1..=last_day)
                    .contains(&day)
                    .then_some(Date { year, month, day })
            }
        }

        test {
            assert_eq!(
                parse_date(b"2000-02-29"),
                Some(Date {
                    year: 2000,
                    month: 2,
                    day: 29
                })
            );
            for bad in [
                "",
                "1900-02-29",
                "2024-13-01",
                "2024-04-31",
                "2024-01-00",
                "20x4-01-01",
            ] {
                assert_eq!(parse_date(bad.as_bytes()), None);
            }
        }
    }
}

mod parse_duration {
    use core::time::Duration;

    both! {
        call parse_duration(text: &str) -> Option<Duration>;

        functions {
            /// Parses a duration such as `1h30m` or `45s`.
            pub fn parse_duration(text: &str) -> Option<Duration> {
                let mut seconds = 0u64;
                let mut pending: Option<u64> = None;
                for c in text.chars() {
                    if let Some(digit) = c.to_digit(10) {
                        let shifted = pending.unwrap_or(0).checked_mul(10)?;
                        pending = Some(shifted.checked_add(digit.into())?);
                        continue;
                    }
                    let unit = match c {
                        's' => 1,
                        'm' => 60,
                        'h' => 60 * 60,
                        'd' => 24 * 60 * 60,
                        _ => return None,
                    };
                    seconds = seconds.checked_add(pending.take()?.checked_mul(unit)?)?;
                }
                (!text.is_empty() && pending.is_none()).then(|| Duration::from_secs(seconds))
            }
        }

        test {
            assert_eq!(parse_duration("1h30m"), Some(Duration::from_secs(5400)));
            assert_eq!(parse_duration("0s"), Some(Duration::ZERO));
            for bad in ["", "10", "h", "3w", "99999999999999999999s"] {
                assert_eq!(parse_duration(bad), None);
            }
        }
    }
}

mod parse_setting {
    use crate::forty::within;

    both! {
        call parse_setting(line: &str) -> Option<(&str, &str)>;
        as Option<[(usize, usize); 2]>: |found| found.map(|(key, value)| {
            [key, value].map(|part| (part.as_bytes().as_ptr() as usize, part.len()))
        });
        back |found| found.map(|parts| parts.map(|part| &line[within(line.as_bytes(), part)]).into());

        functions {
            /// Splits a `key = value # comment` line into its key and value.
            pub fn parse_setting(line: &str) -> Option<(&str, &str)> {
                let line = line.split_once('#').map_or(line, |(before, _)| before);
                let (key, value) = line.split_once('=')?;
                let key = key.trim();
                if key.is_empty() || !key.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') {
                    return None;
                }
                Some((key, value.trim()))
            }
        }

        test {
            assert_eq!(
                parse_setting(" max_size = 10 # kB"),
                Some(("max_size", "10"))
            );
            assert_eq!(parse_setting("name="), Some(("name", "")));
            for bad in ["", "# a = b", "= 1", "a b = 1"] {
                assert_eq!(parse_setting(bad), None);
            }
        }
    }
}

mod parse_record {
    use crate::forty::within;

    #[derive(Debug, PartialEq, Eq, idom::Aggregate)]
    pub struct Record<'a> {
        pub tag: u8,
        pub value: &'a [u8],
    }

    both! {
        call parse_record(input: &[u8]) -> Option<(Record<'_>, &[u8])>;
        as Option<(u8, [(usize, usize); 2])>: |found| found.map(|(record, rest)| {
            (record.tag, [record.value, rest].map(|part| (part.as_ptr() as usize, part.len())))
        });
        back |found| found.map(|(tag, [value, rest])| {
            (Record { tag, value: &input[within(input, value)] }, &input[within(input, rest)])
        });

        functions {
            /// Reads one tag-length-value record and returns it with the unread input.
            pub fn parse_record(input: &[u8]) -> Option<(Record<'_>, &[u8])> {
                let (&tag, rest) = input.split_first()?;
                let (len, rest) = rest.split_first_chunk::<2>()?;
                let (value, rest) = rest.split_at_checked(usize::from(u16::from_be_bytes(*len)))?;
                Some((Record { tag, value }, rest))
            }
        }

        test {
            let (record, rest) = parse_record(&[7, 0, 2, 10, 11, 12]).unwrap();
            assert_eq!(
                record,
                Record {
                    tag: 7,
                    value: &[10, 11]
                }
            );
            assert_eq!(rest, [12]);
            assert!(parse_record(&[1, 0, 0]).unwrap().0.value.is_empty());
            assert_eq!(parse_record(&[1, 0, 2, 9]), None);
            assert_eq!(parse_record(&[]), None);
        }
    }
}

mod eval_rpn {
    const MAX_DEPTH: usize = 16;

    #[derive(Debug, Clone, Copy, PartialEq, Eq, idom::Aggregate)]
    pub enum Error {
        BadToken,
        TooDeep,
        Unbalanced,
        Arithmetic,
    }

    both! {
        call eval_rpn(expr: &str) -> Result<i64, Error>;

        functions {
            /// Evaluates a whitespace-separated expression in reverse Polish notation.
            pub fn eval_rpn(expr: &str) -> Result<i64, Error> {
                let mut stack = [0i64; MAX_DEPTH];
                let mut depth = 0;
                for token in expr.split_ascii_whitespace() {
                    if let Ok(number) = token.parse() {
                        *stack.get_mut(depth).ok_or(Error::TooDeep)? = number;
                        depth += 1;
                        continue;
                    }
                    let [.., lhs, rhs] = &mut stack[..depth] else {
                        return Err(Error::Unbalanced);
                    };
                    let result = match token {
                        "+" => lhs.checked_add(*rhs),
                        "-" => lhs.checked_sub(*rhs),
                        "*" => lhs.checked_mul(*rhs),
                        "/" => lhs.checked_div(*rhs),
                        _ => return Err(Error::BadToken),
                    };
                    *lhs = result.ok_or(Error::Arithmetic)?;
                    depth -= 1;
                }
                match stack[..depth] {
                    [result] => Ok(result),
                    _ => Err(Error::Unbalanced),
                }
            }
        }

        test {
            assert_eq!(eval_rpn("3 4 + -2 * 1 -"), Ok(-15));
            assert_eq!(eval_rpn("1 0 /"), Err(Error::Arithmetic));
            assert_eq!(eval_rpn("1 2 ^"), Err(Error::BadToken));
            assert_eq!(eval_rpn("1 +"), Err(Error::Unbalanced));
            assert_eq!(eval_rpn(""), Err(Error::Unbalanced));
            assert_eq!(
                eval_rpn("1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1"),
                Err(Error::TooDeep)
            );
        }
    }
}
