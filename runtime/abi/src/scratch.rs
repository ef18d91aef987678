//! A worker's memory for the work-group that it is running.

use memmap2::MmapMut;
use thiserror::Error;

/// The host could not give a work-group the memory that it needs.
#[derive(Clone, Copy, Debug, Error)]
#[error("a work-group needs {0} bytes of local and private memory, which the host refused")]
pub struct OutOfMemory(usize);

/// Memory that a worker keeps from launch to launch, for engines to divide up.
#[derive(Default)]
pub struct Scratch {
    /// Fresh pages cost nothing until they are touched, and a kernel may touch few of its bytes.
    bytes: Option<MmapMut>,
}

impl Scratch {
    /// The alignment of each part.
    pub const ALIGN: usize = 128;

    /// Enough for most kernels, so that it is seldom mapped again.
    const LEAST: usize = 1 << 20;

    /// The starts of separate parts of these sizes, valid until the next call.
    /// They hold whatever was left there.
    pub fn parts<const N: usize>(
        &mut self,
        sizes: [usize; N],
    ) -> Result<[*mut u8; N], OutOfMemory> {
        let counts = sizes.map(|size| size.div_ceil(Self::ALIGN));
        let total: usize = counts.iter().sum();
        let needed = total.saturating_mul(Self::ALIGN).max(Self::LEAST);
        self.bytes.take_if(|bytes| bytes.len() < needed);
        let bytes = match &mut self.bytes {
            Some(bytes) => bytes,
            none => none.insert(MmapMut::map_anon(needed).map_err(|_| OutOfMemory(needed))?),
        };
        let mut next = bytes.as_mut_ptr();
        Ok(counts.map(|count| {
            let start = next;
            next = next.wrapping_add(count * Self::ALIGN);
            start
        }))
    }
}
