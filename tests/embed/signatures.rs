//! Random signatures against the system's C compiler, in both directions and under both conventions.
//!
//! Each argument and result is a tree whose leaves hold known values. One side writes the leaves and
//! the other checks them, each by its own idea of the layout and the convention.

use crate::support::{Outcome, parse, run, scratch, vouched};
use fastrand::Rng;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

/// A scalar's name in C, in a C signature of ours, and in the IR.
type Scalar = [&'static str; 3];

const WORD: Scalar = ["int64_t", "i64", "i64"];
const WIDE: Scalar = ["__int128", "i128", "i128"];
const INTEGERS: [Scalar; 9] = [
    ["_Bool", "bool", "bool"],
    ["int8_t", "i8", "i8"],
    ["uint8_t", "u8", "i8"],
    ["int16_t", "i16", "i16"],
    ["uint16_t", "u16", "i16"],
    ["int32_t", "i32", "i32"],
    WORD,
    WIDE,
    ["uintptr_t", "ptr", "ptr"],
];
const FLOATS: [Scalar; 2] = [["float", "f32", "f32"], ["double", "f64", "f64"]];

#[derive(Clone)]
enum Tree {
    Leaf(Scalar, String),
    Array(Vec<Tree>),
    Struct { fields: Vec<Tree>, is_aligned: bool },
}

fn leaf(rng: &mut Rng, scalar: Scalar) -> Tree {
    let value = match scalar[1] {
        "bool" => rng.bool().to_string(),
        "i8" => rng.i8(..).to_string(),
        "u8" => rng.u8(..).to_string(),
        "i16" => rng.i16(..).to_string(),
        "u16" => rng.u16(..).to_string(),
        "i32" => rng.i32(..).to_string(),
        "i64" => rng.i64(-i64::MAX..).to_string(),
        "i128" => rng.i128(..).to_string(),
        "ptr" => rng.i64(0..).to_string(),
        _ => format!("{}.25", rng.i16(..)),
    };
    Tree::Leaf(scalar, value)
}

fn scalar(rng: &mut Rng) -> Scalar {
    if rng.u8(..5) < 2 { rng.choice(FLOATS) } else { rng.choice(INTEGERS) }.unwrap()
}

fn tree(rng: &mut Rng, depth: u32) -> Tree {
    let scalar = scalar(rng);
    match rng.u32(..10) {
        0 | 1 if depth > 0 => {
            let most = if rng.u8(..20) == 0 { 40 } else { 5 };
            Tree::Array((0..rng.u32(1..most)).map(|_| leaf(rng, scalar)).collect())
        }
        roll if roll + 2 * depth < 6 => Tree::Struct {
            fields: (0..rng.u32(1..4)).map(|_| tree(rng, depth + 1)).collect(),
            is_aligned: rng.u8(..16) == 0,
        },
        _ => leaf(rng, scalar),
    }
}

fn commas(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

impl Tree {
    fn children(&self) -> &[Tree] {
        match self {
            Tree::Leaf(..) => &[],
            Tree::Array(children) | Tree::Struct { fields: children, .. } => children,
        }
    }

    fn c_declaration(&self, name: &str) -> String {
        match self {
            Tree::Leaf([c, ..], _) => format!("{c} {name}"),
            Tree::Array(items) => items[0].c_declaration(&format!("{name}[{}]", items.len())),
            Tree::Struct { fields, is_aligned } => {
                let field = |(at, field): (_, &Tree)| field.c_declaration(&format!("f{at}")) + ";";
                let fields: String = fields.iter().enumerate().map(field).collect();
                let attribute = if *is_aligned { "__attribute__((aligned(16)))" } else { "" };
                format!("struct {attribute} {{ {fields} }} {name}")
            }
        }
    }

    fn c_value(&self) -> String {
        match self {
            // C has no literal that wide.
            Tree::Leaf(WIDE, value) => {
                let value: i128 = value.parse().unwrap();
                let (high, low) = ((value >> 64) as u64, value as u64);
                format!("(__int128)((unsigned __int128){high}ul << 64 | {low}ul)")
            }
            Tree::Leaf(_, value) => value.clone(),
            _ => format!("{{{}}}", commas(self.children().iter().map(Tree::c_value))),
        }
    }

    /// Statements that count the wrong leaves of `place`.
    fn c_check(&self, place: &str) -> String {
        let children = self.children().iter().enumerate();
        match self {
            Tree::Leaf(..) => format!("wrong += {place} != {};", self.c_value()),
            Tree::Array(_) => {
                children.map(|(at, t)| t.c_check(&format!("{place}[{at}]"))).collect()
            }
            _ => children.map(|(at, t)| t.c_check(&format!("{place}.f{at}"))).collect(),
        }
    }

    fn layout(&self) -> String {
        match self {
            Tree::Leaf([.., ty], _) => ty.to_string(),
            Tree::Array(items) => format!("[{}; {}]", items[0].layout(), items.len()),
            Tree::Struct { fields, is_aligned } => {
                let align = if *is_aligned { "align(16) " } else { "" };
                format!("{align}{{{}}}", commas(fields.iter().map(Tree::layout)))
            }
        }
    }

    fn c_type(&self) -> String {
        match self {
            Tree::Leaf([_, name, _], _) => name.to_string(),
            _ => format!("struct {}", self.layout()),
        }
    }

    fn is_leaf(&self) -> bool {
        matches!(self, Tree::Leaf(..))
    }
}

/// The text of a function's body.
#[derive(Default)]
struct Body(String);

impl Body {
    fn line(&mut self, line: String) {
        writeln!(self.0, "{line}").unwrap();
    }

    fn value(&mut self, ty: &str, operation: String) -> String {
        let name = format!("%{}", self.0.len());
        self.line(format!("{name}: {ty} = {operation}"));
        name
    }

    /// Gives `visit` a reference to each leaf behind `place`, which is a `kind` of reference.
    fn leaves(&mut self, tree: &Tree, place: &str, kind: &str, visit: fn(&mut Body, &Tree, &str)) {
        if tree.is_leaf() {
            return visit(self, tree, place);
        }
        for (at, child) in tree.children().iter().enumerate() {
            let step = if matches!(tree, Tree::Array(_)) {
                let ty = format!("slice {kind} {}", child.layout());
                let slice = self.value(&ty, format!("as_slice {place}"));
                format!("element {slice}, {}", self.value("i64", format!("const {at}")))
            } else {
                format!("field {place}, {at}")
            };
            let place = self.value(&format!("ref {kind} {}", child.layout()), step);
            self.leaves(child, &place, kind, visit);
        }
    }

    fn room(&mut self, tree: &Tree) -> String {
        let slice = self.value(&format!("slice mut {}", tree.layout()), "array 1".into());
        let first = self.value("i64", "const 0".into());
        self.value(&format!("ref mut {}", tree.layout()), format!("element {slice}, {first}"))
    }

    fn fill(&mut self, tree: &Tree, place: &str) {
        self.leaves(tree, place, "mut", |body, leaf, place| {
            let value = body.make(leaf);
            body.line(format!("write {place}, {value}"));
        });
    }

    fn make(&mut self, tree: &Tree) -> String {
        if let Tree::Leaf([.., ty], value) = tree {
            return self.value(ty, format!("const {value}"));
        }
        let place = self.room(tree);
        self.fill(tree, &place);
        self.value(&format!("ref {}", tree.layout()), format!("as_shared {place}"))
    }

    fn check(&mut self, tree: &Tree, operand: &str, kind: &str) {
        if let Tree::Leaf([.., ty], _) = tree {
            let (wanted, op) = (self.make(tree), if ty.starts_with('f') { "fne" } else { "ne" });
            let differs = self.value("bool", format!("{op} {operand}, {wanted}"));
            return self.line(format!("trap_if {differs}, assertion"));
        }
        self.leaves(tree, operand, kind, |body, leaf, place| {
            let value = body.value(&leaf.layout(), format!("read {place}"));
            body.check(leaf, &value, "");
        });
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Convention {
    Host,
    Windows,
    Apple,
}

impl Convention {
    /// The host's, and any other of the same machine that a C compiler here can follow.
    const ALL: &[Convention] = if cfg!(all(target_arch = "x86_64", not(windows))) {
        &[Convention::Host, Convention::Windows]
    } else if cfg!(all(target_arch = "aarch64", target_os = "linux")) {
        &[Convention::Host, Convention::Apple]
    } else {
        &[Convention::Host]
    };

    fn compiler(self) -> idom::Compiler {
        match self {
            Convention::Host => idom::Compiler::new(),
            Convention::Windows => idom::Compiler::new().c_convention(idom::Triple::X64Windows),
            Convention::Apple => idom::Compiler::new().c_convention(idom::Triple::Aarch64MacOs),
        }
    }

    /// Gives the file in `directory` that `cc` should take for `theirs.c`. For Apple's convention that
    /// is clang's assembly, with the halves of addresses spelled as Linux's assembler wants them.
    fn input(self, directory: &Path) -> std::io::Result<&'static str> {
        if self != Convention::Apple {
            return Ok("theirs.c");
        }
        let flags =
            "--target=arm64-apple-macos-elf -ffreestanding -fno-stack-protector -fno-addrsig -w -S";
        let mut clang = Command::new("clang");
        let assembly =
            run(clang.args(flags.split(' ')).args(["theirs.c", "-o-"]).current_dir(directory));
        let respell = |word: &str| {
            let Some((name, rest)) = word.split_once('@') else { return word.to_owned() };
            let kinds = [
                ("GOTPAGEOFF", ":got_lo12:"),
                ("GOTPAGE", ":got:"),
                ("PAGEOFF", ":lo12:"),
                ("PAGE", ""),
            ];
            let respelled = |(old, new)| Some(format!("{new}{name}{}", rest.strip_prefix(old)?));
            kinds.into_iter().find_map(respelled).unwrap_or(word.to_owned())
        };
        let linux: String = assembly.split_inclusive([' ', '\t', '\n']).map(respell).collect();
        std::fs::write(directory.join("theirs.s"), linux).map(|()| "theirs.s")
    }

    /// The macros through which the C source follows it.
    fn prelude(self) -> &'static str {
        match self {
            Convention::Host | Convention::Apple => {
                "#define ABI
                #define START(last) va_list rest; va_start(rest, last)
                #define NEXT(T) va_arg(rest, T)\n"
            }
            // On Linux, gcc's `va_arg` does not know which structs come by their address.
            Convention::Windows => {
                "#define ABI __attribute__((ms_abi))
                #define START(last) __builtin_ms_va_list rest; __builtin_ms_va_start(rest, last)
                #define IS_WORD(size) (size == 1 || size == 2 || size == 4 || size == 8)
                #define NEXT(T) (IS_WORD(sizeof(T)) ? va_arg(rest, T) : *va_arg(rest, T *))\n"
            }
        }
    }
}

struct Case {
    seed: u64,
    /// Ends the names of its functions, which are global to the process.
    id: String,
    params: Vec<Tree>,
    /// Where the `...` comes when we call C.
    fixed: Option<usize>,
    result: Option<Tree>,
}

impl Case {
    fn new(seed: u64, convention: Convention) -> Case {
        let (rng, id) = (&mut Rng::with_seed(seed), format!("{seed}{convention:?}"));
        let params: Vec<_> = (0..rng.usize(..18)).map(|_| tree(rng, 0)).collect();
        let fixed = (params.len() > 1 && rng.u8(..4) == 0).then(|| rng.usize(1..params.len()));
        Case { seed, id, params, fixed, result: (rng.u8(..8) > 0).then(|| tree(rng, 0)) }
    }

    /// Up to 8 words, and then an `i128` or a struct with one. It so finds two registers free, one
    /// or none, and the stack aligned or not. A register that it leaves goes to the next word.
    fn with_i128(seed: u64, convention: Convention) -> Case {
        let (rng, id) = (&mut Rng::with_seed(seed), format!("{seed}{convention:?}Wide"));
        let (words, shape) = (seed as usize % 9, seed / 9);
        let wide = |rng: &mut Rng| match shape {
            0 | 1 => leaf(rng, WIDE),
            2 => Tree::Struct { fields: vec![leaf(rng, WIDE)], is_aligned: false },
            _ => Tree::Struct { fields: vec![leaf(rng, WORD), leaf(rng, WIDE)], is_aligned: false },
        };
        let mut params = Vec::from_iter((0..words).map(|_| leaf(rng, WORD)));
        params.extend([wide(rng), leaf(rng, WORD), wide(rng), leaf(rng, WORD)]);
        Case { seed, id, params, fixed: (shape == 1).then_some(1), result: Some(wide(rng)) }
    }

    /// `callee` checks its arguments, and `caller` calls a pointer and checks the result. It
    /// gives how many leaves have been wrong. `address` gives that of `callee`.
    fn c(&self) -> String {
        let Case { id, params, fixed, result, .. } = self;
        let (count, ty) = (params.len(), |at| format!("P{id}_{at}"));
        let mut out = String::new();
        for (at, param) in params.iter().enumerate() {
            out += &format!("typedef {};\n", param.c_declaration(&ty(at)));
        }
        let returned = format!("R{id}");
        let declared = result.as_ref().map(|result| result.c_declaration(&returned));
        out += &format!("typedef {};\n", declared.unwrap_or(format!("void {returned}")));

        let named = fixed.unwrap_or(count);
        let list = commas((0..named).map(|at| format!("{} p{at}", ty(at))));
        out += &format!("ABI {returned} callee{id}({list}{}) {{", fixed.map_or("", |_| ", ..."));
        out.extend(fixed.map(|fixed| format!("START(p{});", fixed - 1)));
        for (at, param) in params.iter().enumerate() {
            let passed = match param.layout().as_str() {
                "bool" | "i8" | "i16" => "int".to_owned(),
                "f32" => "double".to_owned(),
                _ => ty(at),
            };
            out.extend((at >= named).then(|| format!("{passed} p{at} = NEXT({passed});")));
            out += &param.c_check(&format!("p{at}"));
        }
        out.extend(result.iter().map(|r| format!("{returned} r = {}; return r;", r.c_value())));

        out += &format!("}}\nABI void *address{id}(void) {{ return callee{id}; }}\n");
        out +=
            &format!("ABI int caller{id}({returned} (ABI *f)({})) {{", commas((0..count).map(ty)));
        for (at, param) in params.iter().enumerate() {
            out += &format!("{} p{at} = {};", ty(at), param.c_value());
        }
        let call = format!("f({});", commas((0..count).map(|at| format!("p{at}"))));
        let checked = |result: &Tree| format!("{returned} r = {call} {}", result.c_check("r"));
        out + &result.as_ref().map_or(call.clone(), checked) + "return wrong; }\n"
    }

    fn signature(&self, fixed: Option<usize>) -> String {
        let mut params: Vec<_> = self.params.iter().map(Tree::c_type).collect();
        fixed.inspect(|&at| params.insert(at, "...".into()));
        let result = self.result.as_ref().map(|result| format!(" -> {}", result.c_type()));
        format!("({}){}", commas(params), result.unwrap_or_default())
    }

    /// What C calls through the export.
    fn ir_callee(&self) -> String {
        let (mut body, mut params, mut arrow) = (Body::default(), Vec::new(), String::new());
        for (at, param) in self.params.iter().enumerate() {
            let kind = if param.is_leaf() { "" } else { "ref " };
            params.push(format!("%p{at}: {kind}{}", param.layout()));
            body.check(param, &format!("%p{at}"), "");
        }
        let mut returned = String::new();
        match &self.result {
            Some(leaf) if leaf.is_leaf() => {
                (arrow, returned) = (format!("-> {}", leaf.layout()), body.make(leaf))
            }
            Some(tree) => {
                params.push(format!("%out: ref mut {}", tree.layout()));
                body.fill(tree, "%out");
            }
            None => {}
        }
        format!(
            "fn @ours{}({}) {arrow} {{\n{}return {returned}\n}}\n",
            self.id,
            commas(params),
            body.0
        )
    }

    /// Calls C, then has C call back, and gives how many leaves C found wrong.
    fn ir(&self) -> String {
        let (id, mut body) = (&self.id, Body::default());
        let mut args: Vec<_> = self.params.iter().map(|param| body.make(param)).collect();
        let room = self.result.as_ref().filter(|tree| !tree.is_leaf()).map(|tree| body.room(tree));
        args.extend(room.clone());
        let call = if self.seed.is_multiple_of(3) {
            let address = body.value("ptr", format!("call @address{id}()"));
            format!("call_c {address}({}) as {}", commas(args), self.signature(self.fixed))
        } else {
            format!("call @callee{id}({})", commas(args))
        };
        let returned = match &self.result {
            Some(leaf) if leaf.is_leaf() => Some(body.value(&leaf.layout(), call)),
            _ => {
                body.line(call);
                room
            }
        };
        if let (Some(tree), Some(returned)) = (&self.result, returned) {
            body.check(tree, &returned, "mut");
        }
        format!(
            "import c @callee{id}{}
            import c @caller{id}(ptr) -> i32
            import c @address{id}() -> ptr
            export @back{} = @ours{id}
            {}
            fn @test() -> i32 {{
                {}
                %back: ptr = func_address @back
                %wrong: i32 = call @caller{id}(%back)
                return %wrong
            }}",
            self.signature(self.fixed),
            self.signature(None),
            self.ir_callee(),
            body.0
        )
    }
}

#[test]
fn random_signatures_agree_with_c_in_both_directions() -> Outcome {
    Convention::ALL.iter().try_for_each(|&it| agree("random", 0..60, Case::new, it))
}

#[test]
fn an_i128_agrees_with_c_in_every_position() -> Outcome {
    Convention::ALL.iter().try_for_each(|&it| agree("wide", 0..36, Case::with_i128, it))
}

#[test]
#[ignore = "needs a minute"]
fn a_thousand_more_signatures_agree() -> Outcome {
    Convention::ALL.iter().try_for_each(|&it| agree("more", 1000..2000, Case::new, it))
}

fn agree(
    name: &str,
    seeds: std::ops::Range<u64>,
    case: fn(u64, Convention) -> Case,
    convention: Convention,
) -> Outcome {
    let directory = scratch(&format!("signatures-{name}-{convention:?}"));
    let cases: Vec<_> = seeds.map(|seed| case(seed, convention)).collect();
    let mut source = "#include <stdarg.h>\n#include <stdbool.h>\n#include <stdint.h>\n".to_owned();
    source += convention.prelude();
    source += "static int wrong;\n";
    source.extend(cases.iter().map(Case::c));
    std::fs::write(directory.join("theirs.c"), source)?;
    let flags =
        ["-shared", "-fPIC", "-w", "-Wno-psabi", convention.input(&directory)?, "-o", "theirs.so"];
    run(crate::system::cross::tool("cc").args(flags).current_dir(&directory));
    crate::system::load_library(&directory.join("theirs.so"));
    for case in &cases {
        let module = parse(&case.ir());
        let mut compiler =
            convention.compiler().few_registers(case.seed % 4 == 1).check_allocation(true);
        let test = vouched::<(), i32>(&module, &compiler.compile(&module)?, "test");
        assert!(matches!(test.call(), Ok(0)), "{}\n{}", case.c(), case.ir());
    }
    Ok(())
}
