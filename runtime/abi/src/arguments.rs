//! The argument block that a lowered kernel reads.

use std::sync::OnceLock;

use smallvec::SmallVec;
use thiserror::Error;
use trefoil_nir::{ArgKind, Kernel, MemoryLayout, Object, Space};

use crate::Extent;

/// The alignment of the widest type, which `local` arguments and struct copies get.
const MAX_ALIGN: u32 = 128;

/// The value of one argument.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum ArgValue<'a> {
    /// A scalar, a vector or a struct. Bytes past the argument's size are padding.
    Bytes(&'a [u8]),
    /// A global or constant pointer, and the bytes from there to the end of its object.
    Pointer(Extent),
    /// The bytes of an image's [descriptor](trefoil_nir::ImageDescriptor).
    Image(Extent),
    /// The [bits](trefoil_nir::Sampler::bits) of a sampler.
    Sampler(u64),
    /// This many bytes of local memory.
    Local(u64),
}

/// Why some values cannot be a kernel's arguments.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
pub enum ArgumentError {
    /// The value at this position is missing, surplus, too short or of the wrong kind.
    #[error("argument {0} does not match the kernel's")]
    Mismatch(usize),
    /// The local memory would not fit 32-bit addresses.
    #[error("argument {0} asks for too much local memory")]
    TooMuchLocalMemory(usize),
}

/// A kernel's arguments, laid out as [`Kernel::arg_offsets`] says.
#[derive(Debug)]
pub struct Arguments {
    block: SmallVec<[u8; 64]>,
    /// The copies that the block's struct arguments point to.
    structs: Vec<Box<[u8]>>,
    /// What the pointers and structs point to, with each one's position.
    pub(crate) host_objects: SmallVec<[(usize, Extent); 4]>,
    /// The texels of the images, once an engine has read their descriptors.
    pub(crate) texels: OnceLock<Box<[Extent]>>,
    pub(crate) memory: MemoryLayout,
}

impl Arguments {
    /// Lays out `values` for a lowered kernel.
    pub fn new(kernel: &Kernel, values: &[ArgValue<'_>]) -> Result<Self, ArgumentError> {
        if values.len() != kernel.args.len() {
            return Err(ArgumentError::Mismatch(values.len().min(kernel.args.len())));
        }
        let offsets = kernel.arg_offsets();
        let mut this = Self {
            block: SmallVec::with_capacity(offsets[values.len()] as usize),
            structs: Vec::new(),
            host_objects: SmallVec::new(),
            texels: OnceLock::new(),
            memory: kernel.memory.clone(),
        };
        for (position, (arg, &value)) in kernel.args.iter().zip(values).enumerate() {
            let mismatch = ArgumentError::Mismatch(position);
            match (arg.kind, value) {
                (ArgKind::Value(ty), ArgValue::Bytes(bytes)) => {
                    this.block.extend_from_slice(bytes.get(..ty.bytes() as usize).ok_or(mismatch)?);
                }
                (ArgKind::Struct { size, .. }, ArgValue::Bytes(bytes)) => {
                    let bytes = bytes.get(..size as usize).ok_or(mismatch)?;
                    let mut copy = vec![0; bytes.len() + MAX_ALIGN as usize].into_boxed_slice();
                    let start = copy.as_ptr().align_offset(MAX_ALIGN as usize);
                    copy[start..][..bytes.len()].copy_from_slice(bytes);
                    let address = copy[start..].as_ptr().expose_provenance() as u64;
                    this.push_host_object(position, Extent { address, size: size.into() });
                    this.structs.push(copy);
                }
                (ArgKind::Pointer(Space::Local), ArgValue::Local(size)) => {
                    this.push_local(&arg.name, size)
                        .ok_or(ArgumentError::TooMuchLocalMemory(position))?;
                }
                (ArgKind::Pointer(space), ArgValue::Pointer(to)) if space.has_host_addresses() => {
                    this.push_host_object(position, to);
                }
                (ArgKind::Image(_), ArgValue::Image(descriptor)) => {
                    this.push_host_object(position, descriptor);
                }
                (ArgKind::Sampler, ArgValue::Sampler(bits)) => {
                    this.block.extend(bits.to_ne_bytes())
                }
                _ => return Err(mismatch),
            }
            this.block.resize(offsets[position + 1] as usize, 0);
        }
        Ok(this)
    }

    /// Adds an extent to the end of the block, for code that was specialised to read one there.
    pub fn push_extent(&mut self, extent: Extent) {
        self.block
            .extend_from_slice([extent.address, extent.size].map(u64::to_ne_bytes).as_flattened());
    }

    fn push_host_object(&mut self, position: usize, extent: Extent) {
        self.push_extent(extent);
        self.host_objects.push((position, extent));
    }

    fn push_local(&mut self, name: &str, size: u64) -> Option<()> {
        let address = self.memory.end(Space::Local).checked_next_multiple_of(MAX_ALIGN)?;
        let size = u32::try_from(size).ok().filter(|size| size.checked_add(address).is_some())?;
        let shadows = self.memory.shadow(Space::Local);
        if !shadows.is_empty() && (address + size) as usize > shadows.start {
            return None;
        }
        self.push_extent(Extent { address: address.into(), size: size.into() });
        let name = name.into();
        self.memory.objects.push(Object { name, space: Space::Local, address, size });
        Some(())
    }

    /// The argument block, which has no particular alignment.
    pub fn block(&self) -> &[u8] {
        &self.block
    }

    /// The kernel's local and private variables, with its `local` arguments.
    pub fn memory(&self) -> &MemoryLayout {
        &self.memory
    }
}
