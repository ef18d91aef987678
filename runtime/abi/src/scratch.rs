//! A worker's memory for the work-group that it is running.

use thiserror::Error;

/// The host could not give a work-group the memory that it needs.
#[derive(Clone, Copy, Debug, Error)]
#[error("a work-group needs {0} bytes of local and private memory, which the host refused")]
pub struct OutOfMemory(usize);

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; Scratch::ALIGN]);

/// Memory that a worker keeps from launch to launch, for engines to divide up.
#[derive(Default)]
pub struct Scratch {
    lines: Vec<Line>,
}

impl Scratch {
    /// The alignment of each part.
    pub const ALIGN: usize = 128;

    /// The starts of separate parts of these sizes, valid until the next call.
    /// They hold whatever was left there.
    pub fn parts<const N: usize>(
        &mut self,
        sizes: [usize; N],
    ) -> Result<[*mut u8; N], OutOfMemory> {
        let counts = sizes.map(|size| size.div_ceil(Self::ALIGN));
        let total: usize = counts.iter().sum();
        if total > self.lines.len() {
            self.lines = Vec::new();
            let refused = |_| OutOfMemory(total.saturating_mul(Self::ALIGN));
            self.lines.try_reserve_exact(total).map_err(refused)?;
            self.lines.resize(total, Line([0; Self::ALIGN]));
        }
        let mut next = self.lines.as_mut_ptr();
        Ok(counts.map(|count| {
            let start = next;
            next = next.wrapping_add(count);
            start.cast()
        }))
    }
}
