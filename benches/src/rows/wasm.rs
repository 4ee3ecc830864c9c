//! The rows on the WebAssembly corpus.

use super::{Effort, name_of, print_sample, sample_of, this_program};
use crate::engines::wasi::Wasi;
use crate::engines::wasmtime::{Setup, Wasmtime};
use crate::engines::{Times, idom_wasm as ours};
use crate::measure::{Contender, Sample, interleave};
use crate::report::{Bound, Case, Over, Table, Target};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;

pub const COMPILE: &str = "wasm-compile";
pub const RUN: &str = "wasm-run";

pub const PROGRAMS: [&str; 7] = ["bzip2", "floats", "lua", "lz4", "sqlite", "zlib", "zstd"];
const SIMD_PROGRAMS: [&str; 3] = ["audio", "image", "records"];

pub const CHECKED: &str = "Cranelift, bounds checks";
const GUARDED: &str = "Cranelift, guard pages";
const WINCH: &str = "Winch, guard pages";

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| {
        format!(
            "cannot read {} (examples/idom-wasm/corpus/build.sh makes the corpus)",
            path.display()
        )
    })
}

/// Both times are judged against Wasmtime as it comes, which is Cranelift with guard pages.
pub fn compile_and_run(corpus: &Path, effort: Effort) -> Result<[Table; 2]> {
    let programs =
        measure(corpus, &PROGRAMS, &[Setup::Guarded, Setup::Checked, Setup::Winch], effort)?;
    let columns = &["idom", GUARDED, CHECKED, WINCH];
    Ok([
        Table {
            name: COMPILE,
            title: "WebAssembly, bytes to callable code",
            unit: "ms",
            columns,
            cases: milliseconds(&programs, |times| times.compile),
            targets: vec![
                Target::new(Over::Mean, Bound::Faster(5.0)).beside(2),
                Target::new(Over::Mean, Bound::AtMost(1.1)).against(3),
            ],
        },
        Table {
            name: RUN,
            title: "WebAssembly, run time",
            unit: "ms",
            columns,
            cases: milliseconds(&programs, |times| times.run),
            targets: vec![
                Target::new(Over::Mean, Bound::AtMost(0.92)).beside(2),
                Target::new(Over::Case("floats"), Bound::AtMost(1.0)).beside(2),
            ],
        },
    ])
}

pub fn simd(corpus: &Path, effort: Effort) -> Result<Table> {
    let programs = measure(corpus, &SIMD_PROGRAMS, &[Setup::Guarded, Setup::Checked], effort)?;
    Ok(Table {
        name: "wasm-simd",
        title: "WebAssembly with SIMD, run time",
        unit: "ms",
        columns: &["idom", GUARDED, CHECKED],
        cases: milliseconds(&programs, |times| times.run),
        targets: [Over::Mean, Over::Worst]
            .map(|over| Target::new(over, Bound::AtMost(1.0)).beside(2))
            .into(),
    })
}

fn measure(
    corpus: &Path,
    names: &[&str],
    setups: &[Setup],
    effort: Effort,
) -> Result<Vec<Case<Times>>> {
    let peers = setups.iter().map(|&setup| Wasmtime::new(setup)).collect::<Result<Vec<_>>>()?;
    names.iter().map(|name| program(corpus, name, &peers, effort)).collect()
}

fn milliseconds(programs: &[Case<Times>], seconds: fn(&Times) -> f64) -> Vec<Case> {
    let case = |Case { name, samples }: &Case<Times>| {
        let column = |all: &Vec<Times>| all.iter().map(|times| seconds(times) * 1e3).collect();
        Case { name: name.clone(), samples: samples.iter().map(column).collect() }
    };
    programs.iter().map(case).collect()
}

fn program(corpus: &Path, name: &str, peers: &[Wasmtime], effort: Effort) -> Result<Case<Times>> {
    let bytes = read(&corpus.join(format!("{name}.wasm")))?;
    let expected = String::from_utf8(read(&corpus.join(format!("{name}.expected")))?)?;
    let sample = |execute: &dyn Fn(&[u8], &Wasi) -> Result<Times>| {
        let wasi = Wasi::default();
        let (figure, output) = (execute(&bytes, &wasi)?, wasi.output());
        ensure!(output == expected, "it printed {output:?}, and the native build {expected:?}");
        Ok(Sample { figure, outcome: () })
    };
    let mut ours = || sample(&ours::execute);
    let theirs = peers.iter().map(|peer| || sample(&|bytes, wasi| peer.execute(bytes, wasi)));
    let mut theirs: Vec<_> = theirs.collect();
    let mut contenders: Vec<Contender<(), Times>> = vec![&mut ours];
    contenders.extend(theirs.iter_mut().map(|peer| peer as Contender<(), Times>));
    interleave(name, effort.rounds(5), &mut contenders)
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Peer {
    Idom,
    Cranelift,
    Winch,
}

/// Each sample is a new process of this same program, so all have the same base.
pub fn memory(corpus: &Path, effort: Effort) -> Result<Table> {
    let file = &corpus.join("sqlite.wasm");
    read(file)?;
    let [mut ours, mut cranelift, mut winch] =
        [Peer::Idom, Peer::Cranelift, Peer::Winch].map(|peer| {
            move || sample_of::<usize>(this_program()?.args(["peak", &name_of(peer)]).arg(file))
        });
    Ok(Table {
        name: "memory",
        title: "Peak memory compiling SQLite",
        unit: "MiB",
        columns: &["idom", GUARDED, WINCH],
        cases: vec![interleave(
            "sqlite",
            effort.rounds(3),
            &mut [&mut ours, &mut cranelift, &mut winch],
        )?],
        targets: vec![Target::new(Over::Worst, Bound::AtMost(0.8))],
    })
}

/// Compiles `file`, and prints the most memory that this process has had resident.
pub fn print_peak(peer: Peer, file: &Path) -> Result<()> {
    let bytes = read(file)?;
    match peer {
        Peer::Idom => drop(ours::compile(&mut Default::default(), &bytes, &Wasi::default())?),
        Peer::Cranelift => drop(Wasmtime::new(Setup::Guarded)?.compile(&bytes)?),
        Peer::Winch => drop(Wasmtime::new(Setup::Winch)?.compile(&bytes)?),
    }
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let kibibytes: f64 = peak.context("the kernel reports no peak")?.trim().parse()?;
    print_sample(Sample { figure: kibibytes / 1024.0, outcome: bytes.len() }, "MiB");
    Ok(())
}
