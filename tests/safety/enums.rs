//! No route through memory gives Rust an invalid enum or `char`, on either engine.

use crate::support::{engines, find, parse};
use idom::{Arg, CSignature, CType, Element, ErrorKind, Layout, Module, Signature, TrapKind, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(i8)]
enum Level {
    Low = 3,
    High,
    Below = -1,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(u8)]
enum Token {
    Pair(u8, char, Level) = 7,
    Number { value: u64 },
    Flag(bool),
    Nested([Level; 3], (u8, Level)),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C, u16)]
enum Maybe<T> {
    Just(u8, T) = 1,
    Nothing = 2,
}

const TOKENS: [Token; 5] = [
    Token::Pair(1, 'é', Level::Below),
    Token::Number { value: u64::MAX },
    Token::Flag(true),
    Token::Nested([Level::High, Level::Below, Level::Low], (9, Level::High)),
    Token::End,
];

fn text<T: Element>() -> String {
    T::layout().unwrap().to_string()
}

#[test]
fn a_derived_layout_has_the_offsets_and_discriminants_of_rustc() {
    #[derive(Element)]
    #[repr(u16)]
    #[allow(dead_code)]
    enum Close<T> {
        Just(u8, T),
    }
    assert_eq!(text::<Level>(), "enum i8 {3, 4, -1}");
    assert_eq!(text::<Maybe<f64>>(), "enum i16 {1 {i8 at 8, f64}, 2}");
    assert_eq!(text::<Close<f64>>(), "enum i16 {0 {i8, f64}}");
    assert_eq!(Level::layout().unwrap().as_value(), Some(Ty::I8));
    assert_eq!(Token::layout().unwrap().as_value(), None);
    assert!(<[(u8, char); 2]>::layout().unwrap().has_enum_or_char());
    assert!(!<(u8, f64)>::layout().unwrap().has_enum_or_char());
}

#[test]
fn writing_a_char_or_a_tag_checks_it() {
    let module = Module::new();
    let func = module.declare::<(&mut [char], &mut [Level], u32, i8), ()>("fill");
    let sealed = module.define(func, |b, (letters, levels, code, tag), ret| {
        b.write(b.element(letters, 0).into_dyn(), code.into_dyn());
        b.write(b.element(levels, 0).into_dyn(), tag.into_dyn());
        b.jump(ret, ());
    });
    sealed.unwrap();
    for code in engines(&module) {
        let fill = code.get(func).unwrap();
        for bits in [0, 0xd7ff, 0xd800, 0xdfff, 0xe000, 0x10_ffff, 0x11_0000, u32::MAX] {
            let mut letters = ['x'];
            let trap = fill.call(&mut letters, &mut [Level::Low], bits, 3).err();
            assert_eq!(letters, [char::from_u32(bits).unwrap_or('x')]);
            let wanted = char::from_u32(bits).is_none().then_some(TrapKind::InvalidValue);
            assert_eq!(trap.map(|trap| trap.kind()), wanted);
        }
        for tag in i8::MIN..=i8::MAX {
            let mut levels = [Level::High];
            let is_written = fill.call(&mut ['x'], &mut levels, 0, tag).is_ok();
            assert_eq!(is_written, matches!(tag, 3 | 4 | -1));
            assert_eq!(levels[0] as i8, if is_written { tag } else { 4 });
        }
    }
}

#[test]
fn a_trap_half_way_through_a_variant_writes_nothing() {
    let module = Module::new();
    let func = module.declare::<(&mut Token, u32, i8), ()>("pair");
    let sealed = module.define(func, |b, (token, code, tag), ret| {
        b.write_variant(token, 0, [b.lit(100), code.into_dyn(), tag.into_dyn()]);
        b.jump(ret, ());
    });
    sealed.unwrap();
    for (code, old) in engines(&module).iter().flat_map(|code| TOKENS.map(|old| (code, old))) {
        let (pair, mut token) = (code.get(func).unwrap(), old);
        for (letter, tag) in [(0xd800, 3), (97, 0)] {
            let trap = pair.call(&mut token, letter, tag).unwrap_err();
            assert_eq!((trap.kind(), token), (TrapKind::InvalidValue, old));
        }
        pair.call(&mut token, 97, -1).unwrap();
        assert_eq!(token, Token::Pair(100, 'a', Level::Below));
    }
}

#[test]
fn another_variant_reads_as_zero_and_copies_nothing() {
    let module = Module::new();
    let func = module.declare::<(&Token, &mut [Level; 3]), (u8, u32, u64, bool)>("open");
    let sealed = module.define(func, |b, (token, levels), ret| {
        b.copy_payload(levels, token, 3, 0);
        let [letter, number, flag] =
            [(0, 1), (1, 0), (2, 0)].map(|at| b.read_payload(token, at.0, at.1));
        let tag = b.read_tag(token).typed::<u8>().unwrap();
        let (letter, number) = (letter.typed::<u32>().unwrap(), number.typed::<u64>().unwrap());
        b.jump(ret, (tag, letter, number, flag.typed::<bool>().unwrap()));
    });
    sealed.unwrap();
    let expected = [
        (7, 'é'.into(), 0, false),
        (8, 0, u64::MAX, false),
        (9, 0, 0, true),
        (10, 0, 0, false),
        (11, 0, 0, false),
    ];
    for code in engines(&module) {
        for (token, expected) in TOKENS.iter().zip(expected) {
            let mut levels = [Level::Low; 3];
            assert_eq!(code.get(func).unwrap().call(token, &mut levels).unwrap(), expected);
            let wanted = if let Token::Nested(own, _) = token { *own } else { [Level::Low; 3] };
            assert_eq!(levels, wanted);
        }
    }
}

/// What Rust sees of a fresh array of `len` elements.
fn fresh<T: Element + Copy + PartialEq + std::fmt::Debug>(first: T, other: T, len: usize) {
    let module = Module::new();
    let func = module.declare::<&mut [T], ()>("fresh");
    let sealed = module.define(func, |b, out, ret| {
        b.copy_slice(out, b.array::<T>(len));
        b.jump(ret, ());
    });
    sealed.unwrap();
    for code in engines(&module) {
        let mut out = vec![other; len];
        code.get(func).unwrap().call(&mut out).unwrap();
        assert_eq!(out, vec![first; len]);
    }
}

#[test]
fn a_fresh_array_holds_valid_values() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(i128)]
    enum Late {
        First = i128::MIN,
        Zero([Level; 5]) = 0,
    }
    for len in [0, 1, 2, 3, 7, 64, 1000] {
        fresh(Level::Low, Level::High, len);
        fresh(Token::Pair(0, '\0', Level::Low), Token::End, len);
        fresh(Late::Zero([Level::Low; 5]), Late::First, len);
        fresh((0u8, Maybe::Just(0, Level::Low), 0.0), (1, Maybe::Nothing, 1.0), len);
    }
}

#[test]
fn data_keeps_each_variant_through_text() {
    let module = Module::new();
    let (data, func) =
        (module.data("tokens", &TOKENS).unwrap(), module.declare::<&mut [Token], ()>("all"));
    let sealed = module.define(func, |b, out, ret| {
        b.copy_slice(out, b.data(data));
        b.jump(ret, ());
    });
    sealed.unwrap();
    let parsed = Module::parse(&module.to_string(), "printed").unwrap();
    assert_eq!(parsed.to_string(), module.to_string());
    for module in [&module, &parsed] {
        for code in engines(module) {
            let mut out = [Token::Flag(false); 5];
            code.get(find::<&mut [Token], ()>(module, "all")).unwrap().call(&mut out).unwrap();
            assert_eq!(out, TOKENS);
        }
    }
}

#[test]
fn data_that_would_be_invalid_is_refused() {
    for (item, message) in [
        ("data @d: [char; 1] = [0xd800]", "not a valid `char`"),
        ("data @d: [enum i8 {1, 2}; 1] = [3]", "not a valid `enum i8 {1, 2}`"),
        ("data @d: [enum i8 {1, 2}; 2] = [1]", "only 1 are given"),
        ("data mut @d: [{i8, [enum i8 {1}; 2]}; 1]", "only 0 are given"),
        ("data @d: [enum i8 {0 {enum i8 {1}}}; 1]", "only 0 are given"),
        ("data @d: [enum i8 {0 {enum i8 {1}}}; 1] = [0]", "takes 1 values, not 0"),
        ("data @d: [enum i8 {0, 1 {char}}; 1] = [1 {-1}]", "not a valid `char`"),
        ("data @d: [[enum i8 {1}; 2]; 1] = [[1]]", "takes 2 values, not 1"),
        ("data @d: [enum i8 {1}; 1] = \"a\"", "expected `[`"),
    ] {
        let error = parse(item).unwrap_err().to_string();
        assert!(error.contains(message), "{item}: {error}");
    }
    let module = Module::new();
    assert_eq!(
        module.mutable_data("d", &[Level::Low], 2).unwrap_err().kind(),
        ErrorKind::BadLayout
    );
    module.mutable_data("d", &['a'], 2).unwrap();
    let pointers = module.data("p", &[Maybe::<*const u8>::Nothing]).unwrap();
    assert!(module.set_data_address(pointers, 16, pointers).is_err());
}

#[test]
fn a_layout_whose_parts_could_be_confused_is_refused() {
    for (layout, message) in [
        ("enum i8 {}", "at least one variant"),
        ("enum f32 {0}", "must be an integer"),
        ("enum i8 {-1, 255}", "same discriminant"),
        ("enum i8 {256}", "does not fit"),
        ("enum i16 {0 {i8 at 1}}", "overlap the tag"),
        ("enum i8 {0 {i8, bool at 1}}", "may not overlap"),
        ("enum i8 {0 {atomic i8}}", "cannot hold an atomic"),
        ("enum i8 {0 {opaque \"T\"(1, 1)}}", "cannot hold an atomic"),
        ("enum i8 {0 {[i8; 16384]}}", "at most 16 KiB"),
        ("{i32, char at 0}", "may not overlap"),
        ("{char at 2}", "multiple of its alignment"),
        ("{i8 at 4097}", "4,096 bytes of padding"),
        ("{i8 at 4294967295, i64}", "at most 1 GiB"),
    ] {
        let error = parse(&format!("import @f(ref {layout})")).unwrap_err().to_string();
        assert!(error.contains(message), "{layout}: {error}");
    }
    let scattered: Vec<_> = (0..1025).map(|index| (2 * index, &[][..])).collect();
    assert!(Layout::enumeration(Ty::I16, &scattered[..1024]).is_ok());
    assert!(Layout::enumeration(Ty::I16, &scattered).is_err());
    assert!(Layout::enumeration(Ty::I8, &[(256, &[])]).is_err());
}

#[test]
fn no_instruction_gets_round_the_checks() {
    let params = "%e: ref mut enum i8 {0, 1 {char, [i8; 2]}}, %shared: ref enum i8 {0}, %letters: slice mut char,
        %ints: slice mut i32, %int: ref mut i32, %letter: ref mut char, %atomics: slice mut atomic i8,
        %hidden: slice mut opaque \"T\"(1, 1), %byte: i8, %word: i32, %lanes: i32x4";
    for line in [
        "write %e, %byte",
        "%x: i8 = read %e",
        "%x: ref mut i8 = field %e, 0",
        "%x: ref mut i32x4 = as_vector %letters",
        "%x: i32x4 = gather %letters, %lanes, %lanes",
        "%x: slice mut [char; 2] = as_chunks %ints",
        "%x: slice mut [i32; 2] = as_chunks %letters",
        "%x: slice mut [i32; 0] = as_chunks %ints",
        "%x: slice mut i32 = from_ref %letter",
        "%x: slice mut enum i8 {0} = from_ref %shared",
        "%x: slice mut i32 = as_flattened %ints",
        "%x: ref mut i32 = empty_slice",
        "%x: i32 = read_payload %e, 0, 0",
        "%x: i32 = read_payload %e, 2, 0",
        "%x: i8 = read_payload %e, 1, 1",
        "%x: i32 = read_tag %letter",
        "copy_slice %letters, %ints",
        "copy_slice %atomics, %atomics",
        "copy_slice %hidden, %hidden",
        "copy_payload %int, %e, 1, 0",
        "copy_payload %letters, %e, 1, 0",
        "write_variant %shared, 0()",
        "write_variant %e, 2()",
        "write_variant %e, 1(%word)",
        "write_variant %e, 0(%word)",
        "write_variant %e, 1(%word, %int)",
    ] {
        let error = parse(&format!("fn @f({params}) {{\n{line}\nreturn\n}}")).expect_err(line);
        assert!(
            matches!(error.kind(), ErrorKind::TypeMismatch | ErrorKind::ArgumentCount),
            "{error}"
        );
    }
}

#[test]
fn the_editor_cannot_swap_in_another_layout() {
    let module = Module::new();
    let func = module.declare::<(&mut [char], &[char], &[u32]), ()>("copy");
    let sealed = module.define(func, |b, (to, from, _), ret| {
        b.copy_slice(to, from);
        b.jump(ret, ());
    });
    sealed.unwrap();
    let edited = module.edit(func, |e| {
        let function = e.original();
        let params: Vec<_> = function.params(idom::ir::BlockId::ENTRY).collect();
        let (from, other) = (e.result(e.inst_ref(params[1])?)?, e.result(e.inst_ref(params[2])?)?);
        e.replace_uses(from, other)
    });
    assert_eq!(edited.unwrap_err().kind(), ErrorKind::TypeMismatch);
}

#[test]
fn a_write_through_an_overlapping_reference_is_seen_by_a_later_read() {
    let module = parse(
        "fn @race(%a: ref mut enum i8 {0 {bool}, 1 {i8}}, %b: ref mut enum i8 {0 {bool}, 1 {i8}}) -> i8 {
            %tag: i8 = read_tag %a
            switch %tag, other, [0] => flag
        flag:
            %many: i8 = const 77
            write_variant %b, 1(%many)
            %flag: bool = read_payload %a, 0, 0
            %wide: i8 = zero_extend %flag
            return %wide
        other:
            trap unreachable
        }
        fn @main() -> i8 {
            %zero: i64 = const 0
            %all: slice mut enum i8 {0 {bool}, 1 {i8}} = array 1
            %one: ref mut enum i8 {0 {bool}, 1 {i8}} = element %all, %zero
            %yes: bool = const true
            write_variant %one, 0(%yes)
            %seen: i8 = call @race(%one, %one)
            return %seen
        }",
    );
    let module = module.unwrap();
    for code in engines(&module) {
        assert_eq!(code.get(find::<(), u8>(&module, "main")).unwrap().call().unwrap(), 0);
    }
}

#[test]
fn holding_an_array_in_values_keeps_its_checks() {
    let module = Module::new();
    let func = module.declare::<i8, (i8, i8)>("through");
    let sealed = module.define(func, |b, tag, ret| {
        let slot = b.slot::<Level>().into_dyn();
        let before = b.read(slot).typed::<i8>().unwrap();
        b.write(slot, tag.into_dyn());
        let after = b.read(slot).typed::<i8>().unwrap();
        b.jump(ret, (before, after));
    });
    sealed.unwrap();
    idom::passes::promote_slots(&module, func).unwrap();
    for code in engines(&module) {
        let through = code.get(func).unwrap();
        assert_eq!(through.call(-1).unwrap(), (3, -1));
        assert_eq!(through.call(0).unwrap_err().kind(), TrapKind::InvalidValue);
    }
}

#[test]
fn a_fast_loop_stops_at_the_first_invalid_value() {
    let module = parse(
        "fn @decode(%out: slice mut char, %codes: slice i32) {
            %zero: i64 = const 0
            %len: i64 = len %codes
            jump head(%zero)
        head(%i: i64):
            %more: bool = ult %i, %len
            branch %more, body, done
        body:
            %from: ref i32 = element %codes, %i
            %code: i32 = read %from
            %to: ref mut char = element %out, %i
            write %to, %code
            %one: i64 = const 1
            %next: i64 = add %i, %one
            jump head(%next)
        done:
            return
        }",
    );
    let module = module.unwrap();
    for code in engines(&module) {
        let decode = code.get(find::<(&mut [char], &[u32]), ()>(&module, "decode")).unwrap();
        for (bad, bits) in (0..100).zip([0xd800, 0xdfff, 0x11_0000, u32::MAX].into_iter().cycle()) {
            let (mut out, mut codes) = (['-'; 100], [0xe000; 100]);
            codes[bad] = bits;
            assert_eq!(decode.call(&mut out, &codes).unwrap_err().kind(), TrapKind::InvalidValue);
            assert_eq!(out, std::array::from_fn(|at| if at < bad { '\u{e000}' } else { '-' }));
        }
    }
}

#[test]
fn bytes_are_checked_before_they_stand_for_enums() {
    #[repr(align(4))]
    struct Aligned([u8; 4]);
    let (level, flag) = (Level::layout().unwrap(), bool::layout().unwrap());
    let either = Layout::enumeration(Ty::I8, &[(1, &[flag]), (2, &[level])]).unwrap();
    for (bytes, is_valid) in
        [([1, 1], true), ([2, 4], true), ([1, 4], false), ([2, 1], false), ([0, 0], false)]
    {
        let mut bytes = [[2, 255], bytes].concat();
        assert_eq!(Arg::slice_dyn(either, &bytes).is_ok(), is_valid);
        assert_eq!(Arg::slice_mut_dyn(either, &mut bytes).is_ok(), is_valid);
    }
    for (code, is_valid) in [(0xd7ff_u32, true), (0xd800, false), (0x11_0000, false)] {
        assert_eq!(
            Arg::slice_dyn(Layout::char(), &Aligned(code.to_ne_bytes()).0).is_ok(),
            is_valid
        );
    }
    // An import that stored the short variant could leave the other byte uninitialised.
    let uneven = Layout::enumeration(Ty::I8, &[(0, &[]), (1, &[flag])]).unwrap();
    assert!(Arg::slice_dyn(uneven, &[0, 9]).is_ok());
    assert!(Arg::slice_mut_dyn(uneven, &mut [1, 1]).is_err());
}

#[test]
fn a_placed_enumeration_equals_the_derived_layout_and_may_not_overlap_its_tag() {
    let (byte, word) = (u8::layout().unwrap(), u64::layout().unwrap());
    let placed = |fields| Layout::placed_enumeration(Ty::I16, &[(1, fields), (2, &[])], 1);
    let (right, over_tag, unaligned) = ([(8, byte), (16, word)], [(1, byte)], [(4, word)]);
    assert_eq!(placed(&right).unwrap(), Maybe::<u64>::layout().unwrap());
    assert!(placed(&over_tag).is_err());
    assert!(placed(&unaligned).is_err());
}

#[test]
fn c_takes_and_gives_none_by_value() {
    let byte = u8::layout().unwrap();
    let reversed = Layout::placed_structure(&[(1, byte), (0, byte)], 1).unwrap();
    for layout in [Level::layout().unwrap(), <[char; 2]>::layout().unwrap(), reversed] {
        let module = Module::new();
        let signature = CSignature::new(&[], Some(CType::Struct(layout)));
        let func =
            module.declare_dyn("caller", Signature::new(&[Ty::Ptr, Ty::RefMut(layout)], &[]));
        let sealed = module.define(func, |b, params, ret| {
            b.call_c(&signature, params[0], [params[1]]);
            b.jump(ret, Vec::<idom::Value>::new());
        });
        assert_eq!(sealed.unwrap_err().kind(), ErrorKind::BadSignature);
    }
}

#[test]
#[allow(dead_code)]
fn a_later_attribute_changes_the_layout_of_an_enum_or_is_an_error() {
    #[derive(Element)]
    #[rewrite::replace(5 9)]
    #[rewrite::replace(u64 char)]
    #[repr(u8)]
    enum Changed {
        Only(u64) = 5,
    }
    #[derive(Element)]
    #[rewrite::replace(u8 Rust)]
    #[repr(u8)]
    enum Niche {
        Some(bool),
        None,
    }
    #[derive(Element)]
    #[rewrite::replace(u64 Rust)]
    #[repr(u64)]
    enum Short {
        Wide(i64),
        Narrow(bool),
    }
    #[derive(Element)]
    #[rewrite::replace(u16 u8)]
    #[repr(u16)]
    enum Padded {
        Only(i16),
    }
    #[derive(Element)]
    #[rewrite::replace(u8 C, u8)]
    #[repr(u8)]
    enum Moved {
        Wide(i64),
        Narrow(bool),
    }
    // It has the size and the alignment of the tag, but only its first byte is initialised.
    #[derive(Element)]
    #[rewrite::replace(u64 align(8))]
    #[repr(u64)]
    enum Aligned {
        First,
        Second,
    }
    assert_eq!(text::<Changed>(), "enum i8 {9 {char}}");
    let layouts = [Niche::layout, Short::layout, Padded::layout, Moved::layout, Aligned::layout];
    for layout in layouts.map(|layout| layout()) {
        assert!(layout.unwrap_err().to_string().contains("not laid out"));
    }
}
