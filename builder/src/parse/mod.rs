//! The parser: IR text, which `docs/text.md` describes, into a module.
//!
//! It reads the text once and makes a draft of each function. Those go through the seal like any
//! other, so nothing here is trusted. Time and memory are linear in the text.

mod body;
mod cursor;
mod inst;
mod lexer;
mod link;
mod literal;
mod scope;
mod types;
mod typos;

use crate::draft::Draft;
use crate::error::{Error, ErrorKind, Report};
use crate::ir::{Const, FuncId, Ty};
use crate::module::{Module, data_len};
use crate::print::{Space, VERSION};
use crate::program::{DataDecl, FuncDecl, FuncKind, Item, Marks};
use crate::seal::Seal;
use body::BodyParser;
use cursor::{Cursor, Parsed};
use lexer::{Position, Token};
use scope::Scope;
use std::sync::Arc;

/// Keeps every line, column and index inside a `u32`.
const MAX_TEXT: usize = 1 << 31;

impl Module {
    /// Reads IR text, as `Display` prints it, and seals each function. Errors and traps name
    /// lines of `file`. Give each Rust import its function with [`bind`](Module::bind).
    ///
    /// ```
    /// # use idom_builder::{Module, Ty};
    /// let text = "idom 1
    /// fn @double(%x: i64) -> i64 {
    ///     %sum: i64 = add %x, %x
    ///     return %sum
    /// }";
    /// let module = Module::parse(text, "double.idom")?;
    /// let double = module.find("double").unwrap();
    /// assert_eq!(module.signature(double)?.results(), [Ty::I64]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the text does not follow the format, is longer than 2 GiB, or the seal refuses it.
    pub fn parse(text: &str, file: &str) -> Result<Module, Error> {
        if text.len() > MAX_TEXT {
            return Err(Report::new(ErrorKind::Limit, "IR text may be at most 2 GiB long").into());
        }
        let mut parser = Parser {
            cursor: Cursor::new(text, file),
            symbols: Scope::new(Space::Symbol),
            module: Module::new(),
            drafts: Vec::new(),
            addresses: Vec::new(),
        };
        parser.version()?;
        while parser.cursor.token != Token::End {
            parser.item()?;
            parser.cursor.end_line()?;
        }
        parser.finish()
    }
}

impl Const {
    /// Reads a constant of type `ty` as IR text writes it: `true`, `-5`, `0xff`, `1.5e3` or `nan`.
    ///
    /// # Errors
    /// If `text` is anything else, the number does not fit, or `ty` is not a scalar.
    pub fn parse(ty: Ty, text: &str) -> Result<Const, Error> {
        let mut cursor = Cursor::new(text, "constant");
        let value = cursor.constant(ty)?;
        match cursor.token {
            Token::End => Ok(value),
            _ => Err(cursor.unexpected(Token::End).into()),
        }
    }
}

struct Parser<'t> {
    cursor: Cursor<'t>,
    symbols: Scope<'t, Item>,
    module: Module,
    drafts: Vec<(FuncId, Draft)>,
    addresses: Vec<link::Address>,
}

impl Parser<'_> {
    fn version(&mut self) -> Parsed<()> {
        self.cursor.skip_line_break();
        if !self.cursor.eat("idom") {
            let report = self.cursor.unexpected("the format's version");
            return Err(report
                .help(format!("IR text starts with the line `idom {VERSION}`"))
                .into());
        }
        let (at, version) = (self.cursor.at, self.cursor.integer()?);
        if version != VERSION.into() {
            let message = format!("the text has format {version}; this release reads {VERSION}");
            return self.cursor.fail(ErrorKind::Unsupported, at, message);
        }
        self.cursor.end_line()
    }

    /// Every item is a keyword, its attributes, a name, and the rest.
    fn item(&mut self) -> Parsed<()> {
        let start = self.cursor.at;
        if self.cursor.eat("address") {
            return self.address();
        }
        let Token::Word(
            keyword @ ("data" | "declare" | "export" | "fn" | "import" | "replaceable"),
        ) = self.cursor.token
        else {
            return Err(self.cursor.unexpected("an item, such as `fn`, `data` or `import`").into());
        };
        self.cursor.advance();
        let attributes = self.attributes(match keyword {
            "data" => &["mut"],
            "import" => &["c", "unsafe", "pure", "cold"],
            _ => &["cold"],
        })?;
        let has = |attribute| attributes.contains(&attribute);
        let (at, slot) = (self.cursor.at, self.symbols.mention(&mut self.cursor)?);
        let name: Arc<str> = self.symbols.ident(slot).name.as_deref().unwrap_or("").into();
        if keyword == "data" {
            let decl = self.data(name, at, has("mut"))?;
            let data = Item::Data(self.module.add_data(decl));
            return self.symbols.define(&self.cursor, slot, at, data);
        }
        let (signature, kind, draft) = match keyword {
            "fn" => {
                let parser = BodyParser::new(&mut self.cursor, &mut self.symbols);
                let (signature, draft) = parser.function(start)?;
                (signature, FuncKind::Declared, Some(draft))
            }
            "declare" => (self.cursor.signature()?, FuncKind::Declared, None),
            "export" => {
                let signature = self.cursor.c_signature()?;
                let (operands, target) = (signature.operands().clone(), self.target()?);
                (operands, FuncKind::Export { signature, target }, None)
            }
            "replaceable" => {
                (self.cursor.signature()?, FuncKind::Replaceable { target: self.target()? }, None)
            }
            _ if has("c") => {
                let signature = self.cursor.c_signature()?;
                (signature.operands().clone(), FuncKind::C { signature, address: None }, None)
            }
            _ => {
                let kind = FuncKind::Rust { callable: None, is_unsafe: has("unsafe") };
                (self.cursor.signature()?, kind, None)
            }
        };
        let location = self.cursor.location(at);
        let marks = Marks { is_cold: has("cold"), is_pure: has("pure") };
        let decl = FuncDecl { name, signature, kind, location, marks };
        if marks.is_pure {
            decl.check_pure()?;
        }
        let func = self.module.add_decl(decl);
        self.drafts.extend(draft.map(|draft| (func, draft)));
        self.symbols.define(&self.cursor, slot, at, Item::Func(func))
    }

    fn address(&mut self) -> Parsed<()> {
        let at = self.cursor.location(self.cursor.at);
        let holder = self.symbols.mention(&mut self.cursor)?;
        let offset = if self.cursor.eat("+") { self.cursor.bounded("an offset")? } else { 0 };
        self.cursor.expect("=")?;
        let target = self.symbols.mention(&mut self.cursor)?;
        self.addresses.push(link::Address { holder, offset, target, at });
        Ok(())
    }

    /// The target of an export or a replaceable function, as a slot that linking replaces.
    fn target(&mut self) -> Parsed<FuncId> {
        self.cursor.expect("=")?;
        self.symbols.mention(&mut self.cursor).map(FuncId)
    }

    /// Any of `allowed`, each at most once.
    fn attributes(&mut self, allowed: &[&'static str]) -> Parsed<Vec<&'static str>> {
        let mut found = Vec::new();
        while let Some(&next) =
            allowed.iter().find(|&word| !found.contains(word) && self.cursor.eat(word))
        {
            found.push(next);
        }
        Ok(found)
    }

    fn data(&mut self, name: Arc<str>, at: Position, mutable: bool) -> Parsed<DataDecl> {
        self.cursor.expect(":")?;
        let (element, len) = self.cursor.array_parts(0)?;
        let at = self.cursor.location(at);
        let check = |given| {
            data_len(&name, element, given, len as usize, mutable)
                .map_err(|report| Error::from(report.note("at", at.clone())))
        };
        // The layout and the size are checked before any element is read.
        check(len as usize)?;
        let mut bytes = Vec::new();
        let given = self.cursor.eat("=").then(|| self.cursor.elements(element, len, 0, &mut bytes));
        check(given.transpose()?.unwrap_or(0))?;
        Ok(DataDecl { name, element, len, bytes: bytes.into(), mutable })
    }

    fn finish(self) -> Parsed<Module> {
        let symbols = self.symbols.finish(&self.cursor)?;
        self.module.write(|program| link::link_targets(program, &symbols))?;
        for address in self.addresses {
            self.module.write(|program| link::link_address(address, program, &symbols))?;
        }
        let mut seal = Seal::default();
        for (func, mut draft) in self.drafts {
            link::link(&mut draft, &symbols, &self.module.read())?;
            let function = seal.run(&draft, &self.module.read(), func)?;
            self.module.complete(func, FuncKind::Defined(function))?;
        }
        Ok(self.module)
    }
}
