//! Generated code can pass an opaque field on, and can never read, write, copy or make one.
//!
//! `tests/ui/macros/derive_opaque.rs` has the cases that rustc refuses.

use crate::support::{engines, find, parse};
use idom::{Arg, CSignature, CType, Element, ErrorKind, Layout, Module, TrapKind, jit};

#[derive(Default, Element)]
#[repr(C)]
struct Log {
    count: u8,
    #[idom(opaque)]
    text: String,
    #[idom(opaque)]
    next: Option<Box<Self>>,
}

fn note(log: &mut Log, byte: u8) {
    log.text.push(byte.into());
}

fn layout() -> Layout {
    Log::layout().unwrap()
}

#[test]
fn text_that_is_printed_and_parsed_reaches_the_same_type() {
    let log = layout();
    let text = format!(
        "import @note(ref mut {log}, i8)
        fn @f(%log: ref mut {log}) {{
            %count: ref mut i8 = field %log, 0
            %byte: i8 = read %count
            call @note(%log, %byte)
            return
        }}"
    );
    let module = Module::parse(&parse(&text).unwrap().to_string(), "again.idom").unwrap();
    module.bind(module.find("note").unwrap(), note).unwrap();
    let mut log = Log { count: b'a', ..Log::default() };
    for code in engines(&module) {
        code.get(find::<&mut Log, ()>(&module, "f")).unwrap().call(&mut log).unwrap();
    }
    assert_eq!((&*log.text, log.next.is_none()), ("aa", true));
}

#[test]
fn no_operation_reaches_the_field() {
    let (log, text) = (layout(), layout().field(1).unwrap().1);
    for misuse in [
        "%v: i64 = read %text".to_owned(),
        "write %text, %n".to_owned(),
        "%v: ref mut i64 = field %text, 0".to_owned(),
        "%v: slice mut i8 = as_slice %text".to_owned(),
        "%v: i64 = atomic_load %text, relaxed".to_owned(),
        "%v: ptr = bitcast %text".to_owned(),
        format!("%v: slice mut {text} = array 1"),
        format!("%v: slice mut [{log}; 1] = array 1"),
    ] {
        let head = format!(
            "fn @f(%log: ref mut {log}, %n: i64) {{\n%text: ref mut {text} = field %log, 1"
        );
        parse(&format!("{head}\nreturn\n}}")).unwrap();
        let kind = parse(&format!("{head}\n{misuse}\nreturn\n}}")).unwrap_err().kind();
        assert!(
            matches!(kind, ErrorKind::TypeMismatch | ErrorKind::BadLayout),
            "{misuse}: {kind:?}"
        );
    }
}

#[test]
fn nothing_but_rust_makes_one() {
    let (module, logs, mut bytes) = (Module::new(), [Log::default()], [0; 256]);
    let refusals = [
        module.data("copy", &logs).map(drop),
        module.mutable_data::<Log>("zeros", &[], 1).map(drop),
        parse(&format!("data mut @d: [{}; 1]", layout())).map(drop),
        parse(&format!("data @d: [{}; 1] = [{{0, 0, 0}}]", layout())).map(drop),
        Arg::slice_dyn(layout(), &[]).map(drop),
        Arg::slice_mut_dyn(layout(), &mut bytes).map(drop),
        module.define(module.declare::<(), ()>("f"), |b, (), ret| {
            let _ = b.array::<Log>(1);
            b.jump(ret, ())
        }),
        jit!(|| -> u8 { logs[0].count }).map(drop),
    ];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().kind()), [ErrorKind::BadLayout; 8]);

    let by_value = module.import_c("abs", CSignature::new(&[], Some(CType::Struct(layout()))));
    let refusal = idom::interpret(&module).unwrap().get(by_value).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::BadSignature);
}

#[test]
fn types_of_one_name_and_size_stay_apart() {
    macro_rules! a_new_type {
        () => {{
            #[derive(Default)]
            struct Secret(#[allow(dead_code)] u64);
            #[derive(Default, Element)]
            #[repr(C)]
            struct Holder {
                #[idom(opaque)]
                secret: Secret,
            }
            (Holder::default(), Holder::layout().unwrap(), |_: &mut Holder| {})
        }};
    }
    let ((_, first, take_first), (mut other, second, take_second)) = (a_new_type!(), a_new_type!());
    assert_eq!(second.to_string(), first.to_string().replace("Secret", "Secret#2"));

    let module = parse(&format!("import @take(ref mut {first})")).unwrap();
    let take = module.find("take").unwrap();
    assert_eq!(module.bind(take, take_second).unwrap_err().kind(), ErrorKind::TypeMismatch);
    module.bind(take, take_first).unwrap();
    for code in engines(&module) {
        let trap = code.get(take).unwrap().call([Arg::from(&mut other)]).unwrap_err();
        assert_eq!(trap.kind(), TrapKind::Signature);
    }
}

#[test]
fn text_cannot_give_a_type_another_size() {
    let lie = layout().to_string().replacen(&format!("({}, ", size_of::<String>()), "(0, ", 1);
    let module = parse(&format!("import @note(ref mut {lie}, i8)")).unwrap();
    let refusal = module.bind(module.find("note").unwrap(), note).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::TypeMismatch);
    for bad in ["\"a\"(3, 2)", "\"a\"(0, 0)", "\"a\"(8192, 8192)", "\"a\"(2147483648, 1)"] {
        assert_eq!(
            parse(&format!("import @f(ref opaque {bad})")).unwrap_err().kind(),
            ErrorKind::BadLayout
        );
    }
}

#[test]
fn a_generic_struct_may_have_an_opaque_field_of_a_fixed_type() {
    #[derive(Element)]
    #[repr(C)]
    struct Tagged<T, const N: usize> {
        values: [T; N],
        #[idom(opaque)]
        seen: std::rc::Rc<std::cell::Cell<u32>>,
    }
    let see = |tagged: &Tagged<u32, 2>, value: u32| tagged.seen.set(value);
    let f = jit!(|tagged: &Tagged<u32, 2>| { see(tagged, tagged.values[1]) }).unwrap();
    let tagged = Tagged { values: [1, 2], seen: Default::default() };
    f.call(&tagged).unwrap();
    assert_eq!(tagged.seen.get(), 2);
}
