//! The sizes that the device promises and enforces.

use trefoil_nir::ImageShape;

/// Alignment in bytes of every buffer that the device allocates: the size of a `long16`.
pub const BUFFER_ALIGNMENT: usize = 128;

/// The most work-items in a work-group, and along any of its sides.
pub const MAX_WORK_GROUP_SIZE: usize = trefoil_nir::Kernel::MAX_GROUP_SIZE as usize;

/// The most bytes in one source or module.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;

/// The most bytes that one call of `printf` prints.
pub const MAX_PRINTED: usize = trefoil_abi::PRINTF_LIMIT;

/// The most texels, or layers, along each axis of an image.
pub fn max_image_extent(shape: ImageShape) -> [usize; 3] {
    const SIDE: usize = 16384;
    const LAYERS: usize = 2048;
    match shape {
        ImageShape::Line => [SIDE, 1, 1],
        ImageShape::Buffer => [1 << 27, 1, 1],
        ImageShape::LineArray => [SIDE, LAYERS, 1],
        ImageShape::Plane => [SIDE, SIDE, 1],
        ImageShape::PlaneArray => [SIDE, SIDE, LAYERS],
        _ => [LAYERS; 3],
    }
}
