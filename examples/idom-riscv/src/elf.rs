//! Reads an executable, and refuses one that the emulator cannot run.

use crate::Result;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use std::ops::Range;

/// No segment ends above this, so sums of addresses and sizes cannot overflow.
const MAX_ADDRESS: u64 = 1 << 56;

pub struct Program<'a> {
    pub entry: u64,
    /// There is at least one. They are in order, and do not overlap.
    pub segments: Vec<Segment<'a>>,
    /// Where the program headers are loaded, or 0 if they are not.
    pub headers_address: u64,
    pub header_count: usize,
}

pub struct Segment<'a> {
    pub addresses: Range<u64>,
    /// Its first bytes. The rest are zero.
    pub bytes: &'a [u8],
    pub is_writable: bool,
    pub is_executable: bool,
}

pub fn parse(file: &[u8]) -> Result<Program<'_>> {
    match file.strip_prefix(&elf::ELFMAG) {
        None => return Err("not an ELF file".into()),
        Some([1, ..]) => return Err("a 32-bit ELF file; only RV64 is supported".into()),
        Some([_, 2, ..]) => return Err("a big-endian ELF file".into()),
        Some(_) => {}
    }
    let damaged = |error| format!("a damaged ELF file: {error}");
    let header = FileHeader64::<LE>::parse(file).map_err(damaged)?;
    let headers = header.program_headers(LE, file).map_err(damaged)?;
    check_kind(header, headers)?;

    let loaded = || headers.iter().filter(|it| it.p_type(LE) == elf::PT_LOAD && it.p_memsz(LE) > 0);
    let mut segments = loaded().map(|it| segment(it, file)).collect::<Result<Vec<_>>>()?;
    segments.sort_by_key(|segment| segment.addresses.start);
    if !segments.iter().any(|segment| segment.is_executable) {
        return Err("there is no executable segment".into());
    }
    for [first, second] in segments.array_windows().map(|it| it.each_ref().map(|it| &it.addresses))
    {
        if first.end > second.start {
            let (first, second) = (first.start, second.start);
            return Err(format!("the segments at {first:#x} and {second:#x} overlap").into());
        }
    }
    let headers_address = loaded().find_map(|it| {
        let offset = header.e_phoff(LE).checked_sub(it.p_offset(LE))?;
        (offset < it.p_filesz(LE)).then(|| it.p_vaddr(LE) + offset)
    });
    Ok(Program {
        entry: header.e_entry(LE),
        segments,
        headers_address: headers_address.unwrap_or(0),
        header_count: headers.len(),
    })
}

fn check_kind(header: &FileHeader64<LE>, headers: &[ProgramHeader64<LE>]) -> Result<()> {
    let has_interpreter = headers.iter().any(|it| it.p_type(LE) == elf::PT_INTERP);
    let flags = header.e_flags(LE);
    let objection = if header.e_machine(LE) != elf::EM_RISCV {
        "not a RISC-V program"
    } else if has_interpreter || header.e_type(LE) == elf::ET_DYN {
        "dynamically linked or position-independent; link it with `-static -no-pie`"
    } else if header.e_type(LE) != elf::ET_EXEC {
        "not an executable"
    } else if flags.riscv_float_abi() != elf::EF_RISCV_FLOAT_ABI_SOFT {
        "built for floating-point registers; compile it with `-march=rv64im -mabi=lp64`"
    } else if flags.contains(elf::EF_RISCV_RVC) {
        "built with compressed instructions; compile it with `-march=rv64im -mabi=lp64`"
    } else {
        return Ok(());
    };
    Err(objection.into())
}

fn segment<'a>(header: &ProgramHeader64<LE>, file: &'a [u8]) -> Result<Segment<'a>> {
    let (start, size, flags) = (header.p_vaddr(LE), header.p_memsz(LE), header.p_flags(LE));
    let refuse = |objection| Err(format!("the segment at {start:#x} {objection}").into());
    match header.data(LE, file) {
        Err(_) => refuse("runs past the end of the file"),
        Ok(bytes) if bytes.len() as u64 > size => refuse("has more bytes than its size"),
        Ok(_) if start.saturating_add(size) > MAX_ADDRESS => refuse("ends above address 2^56"),
        Ok(bytes) => Ok(Segment {
            addresses: start..start + size,
            bytes,
            is_writable: flags.contains(elf::PF_W),
            is_executable: flags.contains(elf::PF_X),
        }),
    }
}
