//! Arguments, the environment, clocks and randomness.

use super::abi::{Errno, Guest, Result};
use std::ffi::OsString;
use std::time::{Duration, Instant, UNIX_EPOCH};

#[derive(Debug)]
pub(super) struct Process {
    pub args: Vec<OsString>,
    /// Each is `NAME=value`.
    pub environment: Vec<OsString>,
    pub started: Instant,
}

impl Process {
    pub fn args_sizes_get(&self, guest: &mut Guest<'_>, count: u32, size: u32) -> Result {
        write_sizes(guest, &self.args, count, size)
    }

    pub fn args_get(&self, guest: &mut Guest<'_>, pointers: u32, text: u32) -> Result {
        write_strings(guest, &self.args, pointers, text)
    }

    pub fn environ_sizes_get(&self, guest: &mut Guest<'_>, count: u32, size: u32) -> Result {
        write_sizes(guest, &self.environment, count, size)
    }

    pub fn environ_get(&self, guest: &mut Guest<'_>, pointers: u32, text: u32) -> Result {
        write_strings(guest, &self.environment, pointers, text)
    }

    pub fn clock_res_get(&self, guest: &mut Guest<'_>, clock: u32, out: u32) -> Result {
        self.read(clock)?;
        guest.write_words(out, &[1])
    }

    pub fn clock_time_get(
        &self,
        guest: &mut Guest<'_>,
        clock: u32,
        _precision: u64,
        out: u32,
    ) -> Result {
        guest.write_words(out, &[self.read(clock)?.as_nanos() as u64])
    }

    pub fn random_get(&self, guest: &mut Guest<'_>, at: u32, len: u32) -> Result {
        getrandom::fill(guest.bytes(at, len)?).map_err(|_| Errno::Io)
    }

    /// Clock 0 is the date. The monotonic clock also stands in for the two that count CPU time.
    fn read(&self, clock: u32) -> Result<Duration> {
        match clock {
            0 => Ok(UNIX_EPOCH.elapsed().unwrap_or_default()),
            1..=3 => Ok(self.started.elapsed()),
            _ => Err(Errno::Invalid),
        }
    }
}

fn write_sizes(guest: &mut Guest<'_>, strings: &[OsString], count: u32, size: u32) -> Result {
    guest.write_size(count, strings.len())?;
    guest.write_size(size, strings.iter().map(|string| string.len() + 1).sum())
}

fn write_strings(guest: &mut Guest<'_>, strings: &[OsString], pointers: u32, text: u32) -> Result {
    let (mut addresses, mut bytes) = (Vec::new(), Vec::new());
    for string in strings {
        addresses.extend(text.wrapping_add(bytes.len() as u32).to_le_bytes());
        bytes.extend(string.as_encoded_bytes());
        bytes.push(0);
    }
    guest.write(pointers, &addresses)?;
    guest.write(text, &bytes)
}
