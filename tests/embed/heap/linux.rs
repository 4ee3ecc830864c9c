//! Code memory on Linux: its files, `fork`, and programs that limit or disturb it.

use super::{Churn, Probe, churn_beside_running_code};
use crate::support::{in_own_process, is_child, passes_as_child};
use idom::Compiler;
use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering};

fn mappings() -> Vec<String> {
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().map(str::to_owned).collect()
}

pub fn chunks() -> usize {
    mappings().iter().filter(|line| line.contains("memfd:idom")).count()
}

pub fn own_mappings() -> usize {
    mappings().iter().filter(|line| line.trim_end().ends_with("xp 00000000 00:00 0")).count()
}

pub fn writable_code() -> Option<String> {
    mappings().into_iter().find(|line| {
        let access = line.split(' ').nth(1).unwrap();
        access.contains('w') && (access.contains('x') || line.contains("memfd:idom"))
    })
}

fn descriptors() -> Vec<RawFd> {
    let is_ours = |number: &RawFd| {
        let target = std::fs::read_link(format!("/proc/self/fd/{number}"));
        target.is_ok_and(|target| target.to_string_lossy().contains("memfd:idom"))
    };
    (0..64).filter(is_ours).collect()
}

fn set_limit(resource: libc::__rlimit_resource_t, soft: u64) -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are to a live local.
    unsafe {
        assert_eq!(libc::getrlimit(resource, &raw mut limit), 0);
        let before = std::mem::replace(&mut limit.rlim_cur, soft);
        assert_eq!(libc::setrlimit(resource, &raw const limit), 0);
        before
    }
}

/// Runs `work` in the child that `fork` makes, and gives what waits for its success. An alarm ends a
/// child that hangs.
fn in_child(fork: unsafe extern "C" fn() -> i32, work: impl FnOnce()) -> impl FnOnce() + 'static {
    // SAFETY: glibc's allocator works in the child, which never returns from here.
    let child = unsafe {
        let child = fork();
        if child == 0 {
            libc::alarm(60);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            libc::_exit(outcome.is_err().into());
        }
        child
    };
    move || {
        let mut status = -1;
        // SAFETY: the pointer is to a live local.
        assert_eq!((unsafe { libc::waitpid(child, &raw mut status, 0) }, status), (child, 0));
    }
}

#[test]
fn only_the_open_chunk_has_a_descriptor() {
    in_own_process(|| {
        let mut churn = Churn::new(1);
        churn.add(1500);
        assert!(chunks() > 1 && descriptors().len() == 1);
    });
}

/// Makes `call` fail in this thread and its new ones, where its fourth argument has all of `flags`.
fn refuse(call: libc::c_long, flags: i32) {
    use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, call as u32, 4),
        step(BPF_LD | BPF_W | BPF_ABS, 16 + 3 * 8, 0),
        step(BPF_ALU | BPF_AND, flags as u32, 0),
        step(BPF_JMP | BPF_JEQ, flags as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the kernel copies the filter.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        let mode = libc::SECCOMP_MODE_FILTER;
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program), 0);
    }
}

#[test]
#[cfg_attr(target_arch = "aarch64", ignore = "needs seccomp, which qemu-user lacks")]
fn without_memfd_code_is_still_packed_and_never_writable() {
    in_own_process(|| {
        refuse(libc::SYS_memfd_create, 0);
        let (mut churn, before) = (Churn::new(3), mappings().len());
        churn.add(1000).swap(500).check();
        assert!(chunks() == 0 && mappings().len() < before + 40);
        churn_beside_running_code(500);
    });
}

#[test]
#[cfg_attr(target_arch = "aarch64", ignore = "needs seccomp, which qemu-user lacks")]
fn a_refusal_to_map_the_file_leaves_earlier_code_alone() {
    in_own_process(|| {
        let mut churn = Churn::new(4);
        churn.add(100);
        refuse(libc::SYS_mmap, libc::MAP_FIXED);
        churn.add(600).check();
        assert_eq!((chunks(), descriptors().len()), (1, 0));
        refuse(libc::SYS_mremap, libc::MREMAP_FIXED);
        churn.swap(100).check();
    });
}

#[test]
fn limits_on_files_raise_no_signal_and_no_error() {
    in_own_process(|| {
        let mut churn = Churn::new(5);
        for (resource, limit) in [(libc::RLIMIT_FSIZE, 0), (libc::RLIMIT_NOFILE, 0)] {
            churn.add(10);
            let before = set_limit(resource, limit);
            churn.add(600);
            set_limit(resource, before);
            assert_eq!(descriptors().len(), 0);
            churn.add(1).check();
            assert_eq!(descriptors().len(), 1);
        }
    });
}

#[test]
fn a_file_that_takes_over_the_descriptor_is_neither_written_nor_closed() {
    in_own_process(|| {
        let mut churn = Churn::new(6);
        churn.add(10);
        let path = crate::support::scratch("heap").join("stranger");
        let (stranger, number) = (File::create(path).unwrap(), descriptors()[0]);
        // SAFETY: these calls touch no memory, and the heap is meant to bear them.
        unsafe {
            assert_eq!(libc::fcntl(number, libc::F_GETFD), libc::FD_CLOEXEC);
            assert_eq!(libc::dup2(stranger.as_raw_fd(), number), number);
            churn.add(10);
            assert_eq!(libc::close(number), 0);
            assert_eq!([descriptors()[0], 0].map(|number| libc::close(number)), [0, 0]);
        }
        churn.add(10).check();
        assert_eq!(stranger.metadata().unwrap().len(), 0);
        assert!(matches!(descriptors()[..], [number] if number > 2) && chunks() == 1);
    });
}

#[test]
fn a_page_that_has_had_a_breakpoint_still_takes_new_code() {
    use std::os::unix::fs::FileExt;
    in_own_process(|| {
        let mut churn = Churn::new(7);
        let address = churn.add(1).live[0].address as u64;
        // This is how a debugger sets a breakpoint.
        let memory = File::options().read(true).write(true).open("/proc/self/mem").unwrap();
        memory.write_all_at(&[0xcc], address).unwrap();
        churn.add(10).check();
        let mut byte = [0];
        memory.read_exact_at(&mut byte, address).unwrap();
        assert_eq!(byte, [0xcc]);
    });
}

/// Parent and child each drop what the other runs, and fill the room with other code.
fn both_sides_go_on(fork: unsafe extern "C" fn() -> i32, inherited_descriptors: usize) {
    use std::io::{Read, Write};
    let mut churn = Churn::new(8);
    churn.add(400);
    let (mut hears, mut tells) = std::io::pipe().unwrap();
    let wait = in_child(fork, || {
        assert_eq!(descriptors().len(), inherited_descriptors);
        hears.read_exact(&mut [0]).unwrap();
        churn.check();
        churn.rng.seed(9);
        churn.swap(1000).check();
    });
    churn.swap(20);
    let early = churn.live.split_off(380);
    churn.swap(1000);
    tells.write_all(&[0]).unwrap();
    wait();
    churn.check();
    early.iter().for_each(Probe::check);
}

#[test]
fn parent_and_child_both_go_on_after_a_fork() {
    in_own_process(|| both_sides_go_on(libc::fork, 0));
}

#[test]
fn parent_and_child_both_go_on_after_a_fork_that_runs_no_handlers() {
    unsafe extern "C" fn bare_fork() -> i32 {
        // SAFETY: the only other thread waits for the test, and holds no lock.
        unsafe { libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) as i32 }
    }
    in_own_process(|| both_sides_go_on(bare_fork, 1));
}

#[test]
fn forks_cost_no_chunk_and_no_descriptor() {
    fn descend(churn: &mut Churn, generations: usize) {
        churn.add(1).check();
        assert_eq!((chunks(), descriptors().len()), (1, 1));
        if generations > 0 {
            in_child(libc::fork, || descend(churn, generations - 1))();
        }
    }
    in_own_process(|| {
        let mut churn = Churn::new(10);
        (0..100).for_each(|_| descend(&mut churn, 1));
        descend(&mut churn, 20);
    });
}

#[test]
fn a_child_forked_while_another_thread_compiles_can_compile() {
    let churn = |seed| {
        let compiler = Compiler::new();
        #[cfg(feature = "debug-info")]
        let compiler = compiler.debug_info(true);
        Churn { compiler, ..Churn::new(seed) }
    };
    in_own_process(|| {
        let (mut busy, done) = (churn(11), AtomicBool::new(false));
        busy.add(10);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    busy.swap(1);
                }
            });
            let fork = |seed| in_child(libc::fork, move || churn(seed).add(2).swap(1).check());
            let children: Vec<_> = (0..100).map(fork).collect();
            done.store(true, Ordering::Relaxed);
            children.into_iter().for_each(|wait| wait());
        });
    });
}

/// These tools translate code once, and see no write that comes through a file.
fn reused_addresses_run_their_new_code(launcher: &[&str]) {
    if !is_child() {
        return passes_as_child(launcher);
    }
    let mut compiler = Compiler::new();
    let _kept = Probe::with(&mut compiler, 0, 1);
    for file_size in [1 << 30, 0] {
        set_limit(libc::RLIMIT_FSIZE, file_size);
        let (mut seen, mut reused) = (std::collections::HashSet::new(), 0);
        while reused < 10 {
            let probe = Probe::with(&mut compiler, (1 << 40) + seen.len() as u64 + reused, 1);
            reused += u64::from(!seen.insert(probe.address));
        }
    }
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_runs_the_new_code_at_a_reused_address() {
    let output = format!("--callgrind-out-file={}/callgrind.out", env!("CARGO_TARGET_TMPDIR"));
    reused_addresses_run_their_new_code(&["valgrind", "--tool=callgrind", &output]);
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "needs qemu-user"]
fn qemu_runs_the_new_code_at_a_reused_address() {
    reused_addresses_run_their_new_code(&["qemu-x86_64", "-cpu", "max"]);
}

/// The tests themselves run under qemu there, unless the machine is a real one.
#[test]
#[cfg(target_arch = "aarch64")]
fn a_reused_address_runs_its_new_code() {
    reused_addresses_run_their_new_code(&[]);
}
