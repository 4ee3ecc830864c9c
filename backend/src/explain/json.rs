//! The page's data as JSON, which `assets/model.js` reads.
//!
//! It stands inside a `script` element, which only a `<` can end. So no string has one.

use super::Explained;
use super::column::{Column, GraphBlock, Key, Row, clipped};
use super::notation::{commas, lower_case};
use crate::target::Triple;
use std::fmt::{Display, Write, from_fn};

fn string(text: impl AsRef<str>) -> impl Display {
    from_fn(move |f| {
        f.write_char('"')?;
        text.as_ref().chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            '<' | '\0'..' ' => write!(f, "\\u{:04x}", u32::from(c)),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    })
}

fn array<'a, T, D: Display>(items: &'a [T], each: impl Fn(&'a T) -> D) -> impl Display {
    from_fn(move |f| write!(f, "[{}]", commas(|| items.iter().map(&each))))
}

/// Writes an object, whose values are already JSON.
macro_rules! object {
    ($first:ident: $head:expr $(, $name:ident: $value:expr)* $(,)?) => {
        from_fn(move |f| {
            write!(f, "{{\"{}\":{}", stringify!($first), $head)?;
            $(write!(f, ",\"{}\":{}", stringify!($name), $value)?;)*
            f.write_char('}')
        })
    };
}

/// Each of `functions` is JSON.
pub(super) fn page(triple: Triple, functions: &[String], left_out: usize) -> impl Display {
    object! {
        target: string(triple.to_string()),
        isDebugBuild: cfg!(debug_assertions),
        functionsLeftOut: left_out,
        functions: array(functions, |function| function),
    }
}

pub(super) fn function(function: &Explained) -> impl Display {
    object! {
        name: string(&function.name),
        codeBytes: function.code_bytes,
        columns: array(&function.columns, column),
        remarksLeftOut: function.remarks_left_out,
        remarks: array(&function.remarks, |(remark, about)| object! {
            kind: string(lower_case(remark.kind())),
            location: string(clipped(remark.location())),
            message: string(clipped(remark.message())),
            keys: keys(about),
        }),
    }
}

fn column(column: &Column) -> impl Display {
    object! {
        title: string(&column.title),
        about: string(column.about),
        syntax: string(lower_case(column.syntax)),
        isChanged: column.is_changed,
        nanoseconds: column.time.map_or("null".into(), |time| time.as_nanos().to_string()),
        rowsLeftOut: column.rows_left_out,
        rows: array(&column.rows, row),
        blocksLeftOut: column.blocks_left_out,
        blocks: array(&column.blocks, block),
    }
}

/// Rows are most of the page, so each is an array without names.
fn row(row: &Row) -> impl Display {
    let (kind, margin, text) = (row.kind as u8, string(&row.margin), string(&row.text));
    let values = array(&row.values, |(name, held)| {
        from_fn(move |f| write!(f, "[{},{}]", string(name), keys(held)))
    });
    from_fn(move |f| write!(f, "[{kind},{margin},{text},{},{values}]", keys(&row.keys)))
}

fn block(block: &GraphBlock) -> impl Display {
    object! {
        id: block.id,
        name: string(&block.name),
        isCold: block.is_cold,
        branches: block.branches,
        targets: array(&block.targets, |target| target),
    }
}

fn keys(keys: &[Key]) -> impl Display {
    array(keys, |key| from_fn(|f| write!(f, "\"{}.{}\"", key.func.index(), key.inst.index())))
}
