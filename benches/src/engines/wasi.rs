//! As much of WASI as the corpus calls, the same for every engine. A program can print, and has no
//! clock and no files.

use std::sync::{Arc, Mutex, PoisonError};

const SUCCESS: i32 = 0;
const BAD_DESCRIPTOR: i32 = 8;
const BAD_ADDRESS: i32 = 21;

/// Keeps what a program prints.
#[derive(Clone, Debug, Default)]
pub struct Wasi(Arc<Mutex<Vec<u8>>>);

impl Wasi {
    /// Serves a call with these integer arguments, and gives its error number.
    pub fn call(&self, name: &str, memory: &mut [u8], args: &[u64]) -> i32 {
        match (name, args) {
            ("fd_write", &[_, vectors, count, written]) => {
                self.write(memory, [vectors, count, written]).map_or(BAD_ADDRESS, |()| SUCCESS)
            }
            _ => BAD_DESCRIPTOR,
        }
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().unwrap_or_else(PoisonError::into_inner)).into_owned()
    }

    fn write(&self, memory: &mut [u8], args: [u64; 3]) -> Option<()> {
        let [vectors, count, written] = args.map(|arg| arg as u32 as usize);
        let mut output = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let before = output.len();
        for &vector in memory.get(vectors..)?.as_chunks().0.get(..count)? {
            let vector = u64::from_le_bytes(vector);
            output.extend(memory.get(vector as u32 as usize..)?.get(..(vector >> 32) as usize)?);
        }
        let total = (output.len() - before) as u32;
        *memory.get_mut(written..)?.first_chunk_mut()? = total.to_le_bytes();
        Some(())
    }
}
