//! As much of WASI preview 1 as ordinary C and Rust commands need.

mod abi;
mod descriptor;
mod files;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod host;
mod open;
mod process;
mod status;

use crate::error::Exit;
use crate::link::{Extern, HostFunc, Import};
use abi::{Errno, Guest};
use cap_std::fs::Dir;
use files::Files;
use idom::{Const, Trap};
use process::Process;
use std::ffi::OsString;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;
use wasmparser::{FuncType, ValType};

/// What one WASI program sees of the host. Its standard streams are those of this process.
#[derive(Debug)]
pub struct Wasi(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    process: Process,
    files: Files,
}

impl Wasi {
    /// `args` starts with the program's name. The program can read under `root`, and sees it as `.`.
    pub fn new(
        args: impl IntoIterator<Item: Into<OsString>>,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
        root: Option<Dir>,
    ) -> Wasi {
        let process = Process {
            args: args.into_iter().map(Into::into).collect(),
            environment: environment
                .into_iter()
                .map(|pair| <[_; 2]>::from(pair).join("=".as_ref()))
                .collect(),
            started: Instant::now(),
        };
        Wasi(Arc::new(Mutex::new(State { process, files: Files::new(root) })))
    }

    /// The function for `import`, if it is from WASI. Those that are not provided return `ENOSYS`.
    pub fn resolve(&self, import: &Import<'_>) -> Option<Extern> {
        if import.module != "wasi_snapshot_preview1" {
            return None;
        }
        macro_rules! calls {
            ($($part:ident.$name:ident($($ty:ident),*);)*) => {
                match import.name {
                    $(stringify!($name) => self.function(&[$(calls!(@type $ty)),*], |state, guest, args| {
                        let mut words = args.iter().map(|arg| arg.to_bits());
                        state.$part.$name(guest, $(words.next().ok_or(Errno::Invalid)? as $ty),*)
                    }),)*
                    "sched_yield" => self.function(&[], |_, _, _| Ok(())),
                    "proc_exit" => HostFunc::new(FuncType::new([ValType::I32], []), |_, args| {
                        Err(Trap::host(Exit(args[0].to_bits() as u32)))
                    }),
                    _ => self.function(import.func_type?.params(), |_, _, _| Err(Errno::NotImplemented)),
                }
            };
            (@type u32) => { ValType::I32 };
            (@type u64) => { ValType::I64 };
        }
        Some(Extern::Host(calls! {
            process.args_get(u32, u32);
            process.args_sizes_get(u32, u32);
            process.environ_get(u32, u32);
            process.environ_sizes_get(u32, u32);
            process.clock_res_get(u32, u32);
            process.clock_time_get(u32, u64, u32);
            process.random_get(u32, u32);
            files.fd_close(u32);
            files.fd_fdstat_get(u32, u32);
            files.fd_filestat_get(u32, u32);
            files.fd_pread(u32, u32, u32, u64, u32);
            files.fd_prestat_dir_name(u32, u32, u32);
            files.fd_prestat_get(u32, u32);
            files.fd_read(u32, u32, u32, u32);
            files.fd_readdir(u32, u32, u32, u64, u32);
            files.fd_seek(u32, u64, u32, u32);
            files.fd_tell(u32, u32);
            files.fd_write(u32, u32, u32, u32);
            files.path_filestat_get(u32, u32, u32, u32, u32);
            files.path_open(u32, u32, u32, u32, u32, u64, u64, u32, u32);
        }))
    }

    /// A function that returns an error number.
    fn function(
        &self,
        params: &[ValType],
        call: fn(&mut State, &mut Guest<'_>, &[Const]) -> abi::Result,
    ) -> HostFunc {
        let state = self.0.clone();
        HostFunc::new(FuncType::new(params.iter().copied(), [ValType::I32]), move |memory, args| {
            let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
            let errno = call(&mut state, &mut Guest(memory), args).err();
            Ok(vec![Const::I32(errno.map_or(0, |errno| errno as i32))])
        })
    }
}
