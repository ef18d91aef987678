//! The sizes that the device promises and enforces.

/// Alignment in bytes of every buffer that the device allocates: the size of a `long16`.
pub const BUFFER_ALIGNMENT: usize = 128;

/// The most work-items in a work-group, and along any of its sides.
pub const MAX_WORK_GROUP_SIZE: usize = trefoil_nir::Kernel::MAX_GROUP_SIZE as usize;
