//! The page of `Compiler::explain`, which shows each function in every form that it takes.
//!
//! `stages` observes the pipeline, and makes a `column` of text after each step. Every row names the
//! instructions of the user's IR that it came from, and that is all that ties the columns together.
//! `json` writes the columns into the page as data, and the script in `assets` draws them. It adds
//! text only as text, so no name can become markup.
//!
//! | Column | Made by |
//! |---|---|
//! | The source | `source` |
//! | The IR, before and after each pass | `ir` |
//! | From `analyse` to `layout` | `lir`, in the words of `notation` |
//! | The assembly | `assembly` |
//!
//! The limits below bound the page. Time is linear in the functions that are shown.

mod assembly;
mod column;
mod ir;
mod json;
mod lir;
mod notation;
mod source;
mod stages;
mod timing;

pub(crate) use notation::{Operands, lower_case};
pub(crate) use source::read_file;
#[cfg(debug_assertions)]
pub(crate) use stages::dump;

use crate::pipeline::{Pipeline, Settings, Step};
use crate::target::{Target, Triple};
use column::{Column, Key};
use idom_builder::Error;
use idom_builder::engine::Program;
use idom_builder::ir::FuncId;
use idom_builder::transform::Remark;
use source::{ReadSource, Sources};

/// A page takes no more functions once it has this many, or this many bytes of data.
const MAX_FUNCTIONS: usize = 500;
const FULL_PAGE: usize = 8 << 20;
/// The rows of a column, and the characters of a row. A browser builds a node for each word of them.
const MAX_ROWS: usize = 3000;
const MAX_WIDTH: usize = 240;
/// A graph with more blocks than this is no help to the eye.
const MAX_GRAPH_BLOCKS: usize = 200;
/// The remarks on one function.
const MAX_REMARKS: usize = 500;

const STYLE: &str = include_str!("assets/page.css");
const SCRIPT: &str = concat!(
    include_str!("assets/dom.js"),
    include_str!("assets/model.js"),
    include_str!("assets/choice.js"),
    include_str!("assets/columns.js"),
    include_str!("assets/graph.js"),
    include_str!("assets/page.js"),
);

/// All observers have this one type, so that they share one copy of the pipeline's driver.
type Observer<'a, T> = dyn FnMut(Step<'_, T>) + 'a;

/// What a page is to show.
pub(crate) struct Request<'a> {
    /// Each has a body.
    pub funcs: &'a [FuncId],
    pub read_source: ReadSource<'a>,
}

/// All that the page shows of one function.
struct Explained {
    name: String,
    columns: Vec<Column>,
    /// Each comes with the instructions that have its location.
    remarks: Vec<(Remark, Vec<Key>)>,
    remarks_left_out: usize,
    code_bytes: usize,
}

pub(crate) fn page<T: Target>(
    pipeline: &mut Pipeline<T>,
    program: &Program,
    settings: &Settings<T>,
    triple: Triple,
    request: Request<'_>,
) -> Result<String, Error> {
    let mut sources = Sources::new(request.read_source);
    let (mut functions, mut bytes) = (Vec::new(), 0);
    for &func in request.funcs.iter().take(MAX_FUNCTIONS) {
        let explained = stages::explain(pipeline, program, func, settings, &mut sources)?;
        let function = json::function(&explained).to_string();
        bytes += function.len();
        functions.push(function);
        if bytes >= FULL_PAGE {
            break;
        }
    }
    let data = json::page(triple, &functions, request.funcs.len() - functions.len());
    Ok(format!(include_str!("assets/page.html"), style = STYLE, data = data, script = SCRIPT))
}
