//! Observes one function on its way through the pipeline, and makes a column after each step.

use super::column::{Column, Key, MAX_KEYS, Syntax, clipped};
use super::ir::{self, Holdings, body_of};
use super::lir::Lister;
use super::notation::{Notation, lower_case};
use super::source::Sources;
use super::{Explained, MAX_REMARKS, Observer, assembly, timing};
use crate::pipeline::{Pipeline, Settings, Stage, Step};
use crate::repr::*;
use crate::target::Target;
use idom_builder::engine::{FuncKind, Listing, Program, Symbols};
use idom_builder::ir::FuncId;
use idom_builder::transform::{Pass, Remark, Transformed};
use idom_builder::{Error, Location};
use std::collections::{BTreeSet, HashMap};

fn about_pass(pass: Pass) -> &'static str {
    match pass {
        Pass::TailCalls => "Turns a function's tail calls of itself into a loop.",
        Pass::Inline => "Replaces hot calls by the bodies of their callees.",
        Pass::Pure => "Drops unused calls of pure imports, and hoists invariant ones.",
        Pass::Unroll => "Unrolls short loops that have a constant count.",
        Pass::Arrays => "Turns small arrays with constant indices into values.",
        Pass::Interrupts => "Drops redundant tests for an interruption.",
        Pass::Loops => "Vectorises loops, removes their checks, and flattens and threads branches.",
    }
}

fn about_stage(stage: Stage) -> &'static str {
    match stage {
        Stage::Transform => "Inlines, unrolls and vectorises. No pass ran on this function.",
        Stage::Analyse => "Finds the loops, orders the blocks and estimates their frequencies.",
        Stage::Optimise => "Lowers to machine words, folds and hoists. Dead code stays for now.",
        Stage::Abi => "Gives each argument and result its register or its place on the stack.",
        Stage::Select => "Drops dead code, and chooses the target's instructions.",
        Stage::Allocate => "Gives each value a register or a stack slot, and adds moves.",
        Stage::Layout => "Drops empty blocks, puts unlikely ones last, and rotates loops.",
        Stage::Emit => "The machine code, with offsets from the start of the function.",
    }
}

struct Recorder<'a, T: Target> {
    program: &'a Program,
    func: FuncId,
    settings: &'a Settings<T>,
    columns: Vec<Column>,
    /// For each step, the column that its time counts for.
    steps: Vec<usize>,
    /// The latest pass, and how many columns it has.
    pass: Option<(Pass, usize)>,
    /// By the values of the latest form.
    holdings: Holdings,
    /// How many nodes the low-level IR had after the latest stage.
    nodes: usize,
    new_column: fn(String, &'static str, Syntax) -> Column,
}

impl<'a, T: Target> Recorder<'a, T> {
    fn new(program: &'a Program, func: FuncId, settings: &'a Settings<T>) -> Self {
        let holdings = match &program.func(func).kind {
            FuncKind::Defined(function) => Holdings::of_own(func, function),
            _ => Holdings::default(),
        };
        let (columns, steps, pass, nodes) = Default::default();
        let new_column = Column::new;
        Recorder { program, func, settings, columns, steps, pass, holdings, nodes, new_column }
    }

    fn observe(&mut self, step: Step<'_, T>) {
        let column = match step {
            Step::Pass(pass, made) => self.after_pass(pass, made),
            Step::Stage(Stage::Transform, ..) if self.pass.is_some() => None,
            Step::Stage(stage, pipeline, body) => Some(self.after_stage(stage, pipeline, body)),
        };
        self.columns.extend(column);
        self.steps.push(self.columns.len() - 1);
    }

    /// A pass that is repeated gets another column only if it changes the function again.
    fn after_pass(&mut self, pass: Pass, made: Option<&Transformed>) -> Option<Column> {
        let round = self.pass.filter(|latest| latest.0 == pass).map_or(1, |latest| latest.1 + 1);
        if round > 1 && made.is_none() {
            return None;
        }
        self.pass = Some((pass, round));
        let name = lower_case(pass).replace('_', " ");
        let title = if round > 1 { format!("{name} {round}") } else { name };
        let mut column = (self.new_column)(title, about_pass(pass), Syntax::Ir);
        column.is_changed = made.is_some();
        if let Some(made) = made {
            self.holdings = Holdings::of_transformed(self.program, self.func, made);
            ir::list_transformed(&mut column, self.program, self.func, made, &self.holdings);
        }
        Some(column)
    }

    fn after_stage(&mut self, stage: Stage, pipeline: &Pipeline<T>, body: Body<'_>) -> Column {
        let (forms, about) = (&pipeline.forms, about_stage(stage));
        let mut column = match stage {
            // The image is complete only when the pipeline has returned.
            Stage::Emit => return (self.new_column)("assembly".into(), about, Syntax::Assembly),
            _ => (self.new_column)(lower_case(stage), about, Syntax::Lir),
        };
        column.is_changed = match stage {
            Stage::Transform | Stage::Analyse => false,
            Stage::Abi => forms.lir.nodes.len() > self.nodes,
            Stage::Layout => !pipeline.layout.order.is_sorted(),
            _ => true,
        };
        self.nodes = forms.lir.nodes.len();
        if stage == Stage::Optimise {
            self.holdings = self.lowered_holdings(pipeline, body);
        }
        if stage != Stage::Transform {
            let Settings { features, ref registers, .. } = *self.settings;
            let has_pins = stage >= Stage::Abi;
            let notation = Notation { program: self.program, forms, registers, has_pins };
            let holdings = &self.holdings;
            Lister { stage, pipeline, features, notation, body, holdings }.list(&mut column);
        }
        column
    }

    /// A node holds what the values do that the optimiser has turned into it.
    fn lowered_holdings(&self, pipeline: &Pipeline<T>, body: Body<'_>) -> Holdings {
        let (Forms { flow, lir, .. }, mut holdings) = (&pipeline.forms, Holdings::default());
        let Some(function) = body.function else { return holdings };
        let blocks = lir.reached_blocks().map(|block| &flow.blocks[block]);
        for block in blocks.filter(|block| block.role != Role::Preheader) {
            let contents = ir::contents(function, block.source);
            for value in contents.filter(|&it| function.ty(it) != idom_builder::Ty::Never) {
                for node in pipeline.optimiser.nodes_of(value) {
                    let keys = self.holdings.of(value.index());
                    keys.into_iter().for_each(|key| holdings.add(node.index(), key));
                }
            }
        }
        holdings
    }
}

pub(super) fn explain<T: Target>(
    pipeline: &mut Pipeline<T>,
    program: &Program,
    func: FuncId,
    settings: &Settings<T>,
    sources: &mut Sources<'_>,
) -> Result<Explained, Error> {
    let mut recorder = Recorder::new(program, func, settings);
    let mut image = Image { notes: Some(Vec::new()), ..Image::default() };
    pipeline.transformer.remarks = Some(Vec::new());
    let observe: &mut Observer<'_, T> = &mut |step| recorder.observe(step);
    let outcome = pipeline.compile_observed(program, func, settings, &mut image, observe);
    let remarks = pipeline.transformer.remarks.take().unwrap_or_default();
    outcome?;

    let (Recorder { mut columns, steps, .. }, symbols) = (recorder, Symbols::new(program));
    let [.., layout, last] = &mut columns[..] else { unreachable!("each stage has a column") };
    assembly::list::<T::Printer>(last, program, &image, layout, &pipeline.forms.lir.inlined);
    for (column, time) in steps.into_iter().zip(timing::measure(pipeline, program, func, settings)?)
    {
        *columns[column].time.get_or_insert_default() += time;
    }

    let mut keys: BTreeSet<Key> = columns.iter().flat_map(Column::keys).collect();
    let mut inlined: Vec<_> = keys.iter().map(|key| key.func).filter(|&it| it != func).collect();
    inlined.dedup();
    let mut own = Column::new("IR", "The function as it was sealed.", Syntax::Ir);
    ir::list_own(&mut own, program, func, &inlined);
    keys.extend(own.keys());

    let locate = |key: Key| (body_of(program, key.func).location(key.inst), key);
    let mut located: Vec<_> = keys.into_iter().map(locate).collect();
    located.sort_by_key(|(_, key)| key.func != func);
    let mut source = Column::new("source", "The lines that made the IR.", Syntax::Source);
    sources.list(&mut source, &located);
    columns.splice(..0, [source, own]);

    Ok(Explained {
        name: clipped(Listing::new(&symbols, func, body_of(program, func)).spell_name()),
        columns,
        remarks_left_out: remarks.len().saturating_sub(MAX_REMARKS),
        remarks: with_keys(remarks, &located),
        code_bytes: image.code.len(),
    })
}

/// The first of `remarks`, each with the instructions that have its location.
fn with_keys(remarks: Vec<Remark>, located: &[(Location, Key)]) -> Vec<(Remark, Vec<Key>)> {
    let mut by_location = HashMap::<_, Vec<_>>::new();
    located.iter().for_each(|(at, key)| by_location.entry(at).or_default().push(*key));
    let keys =
        |at: &Location| by_location.get(at).into_iter().flatten().copied().take(MAX_KEYS).collect();
    let with_keys = |remark: Remark| {
        let keys = keys(remark.location());
        (remark, keys)
    };
    remarks.into_iter().take(MAX_REMARKS).map(with_keys).collect()
}

/// If `IDOM_DUMP` holds the name of `func`, an observer that prints each column to standard error at
/// once. That helps where a fault stops the pipeline before there is a page.
#[cfg(debug_assertions)]
pub(crate) fn dump<'a, T: Target>(
    program: &'a Program,
    func: FuncId,
    settings: &'a Settings<T>,
) -> Option<Box<Observer<'a, T>>> {
    let name = std::env::var("IDOM_DUMP").ok().filter(|name| **name == *program.func(func).name)?;
    let mut recorder = Recorder::new(program, func, settings);
    recorder.new_column = |title, about, syntax| Column::new(title, about, syntax).unbounded();
    Some(Box::new(move |step| {
        let shown = recorder.columns.len();
        recorder.observe(step);
        for column in recorder.columns[shown..].iter().filter(|column| !column.rows.is_empty()) {
            eprintln!("{name}, after {}:", column.title);
            column.rows.iter().for_each(|row| eprintln!("{}", row.text));
        }
    }))
}
