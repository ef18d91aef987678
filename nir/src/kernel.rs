//! Entry points, and what their callers need to know.

use std::sync::Arc;

use bitflags::bitflags;

use crate::{FuncId, ImageType, Loc, Name, NumberType, ShadowLayout, Space, Target, Type};

/// An entry point.
///
/// As a frontend makes it, its function has a parameter for each argument. Once lowered, the
/// function has none and reads the argument block, laid out as [`Self::arg_offsets`] says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The name that the host asks for.
    pub name: Name,
    /// The code.
    pub function: FuncId,
    /// The arguments.
    pub args: Vec<KernelArg>,
    /// The only work-group size that it may be launched with.
    pub required_group_size: Option<[u32; 3]>,
    /// The size of its sub-groups, if that is not left to the target.
    pub required_sub_group_size: Option<u32>,
    /// The only number of sub-groups that its work-groups may have.
    pub required_sub_group_count: Option<u32>,
    /// Makes it a constructor, which takes no arguments and which the host does not see. One
    /// work-item runs each before the program's first launch, the lowest number first.
    pub constructor_priority: Option<u32>,
    /// Whether the local size need not divide the global size.
    pub allows_short_groups: bool,
    /// Its attributes as the source wrote them, for the host to query.
    pub attributes: Name,
    /// Its local and private memory, once lowering has placed the variables.
    pub memory: MemoryLayout,
    /// Whether it has been split into passes. Its function is then a *sequencer*, which only calls
    /// the passes, branches on what they saved, and waits at barriers.
    pub is_multipass: bool,
    /// The code after each barrier, once the kernel has been cut at them.
    pub regions: Vec<Region>,
}

impl Kernel {
    /// The most work-items that a group may have.
    pub const MAX_GROUP_SIZE: u32 = 1024;

    /// A kernel with no attributes.
    pub fn new(name: impl Into<Name>, function: FuncId, args: Vec<KernelArg>) -> Self {
        Self {
            name: name.into(),
            function,
            args,
            required_group_size: None,
            required_sub_group_size: None,
            required_sub_group_count: None,
            constructor_priority: None,
            allows_short_groups: false,
            attributes: Name::default(),
            memory: MemoryLayout::default(),
            is_multipass: false,
            regions: Vec::new(),
        }
    }

    /// The size of its sub-groups on `target`.
    pub fn sub_group_size(&self, target: &Target) -> u32 {
        self.required_sub_group_size.unwrap_or(target.subgroup_size)
    }

    /// Its function, and those of its regions.
    pub fn functions(&self) -> impl Iterator<Item = FuncId> + '_ {
        std::iter::once(self.function).chain(self.regions.iter().map(|region| region.function))
    }

    /// Where each argument starts in the argument block, and then where the block ends.
    ///
    /// A value takes its bytes, padded to a multiple of eight. A pointer, struct or image takes
    /// sixteen: an address, and the number of bytes from there to the end of the object.
    pub fn arg_offsets(&self) -> Vec<u32> {
        let mut offsets = vec![0];
        for arg in &self.args {
            let bytes = match arg.kind {
                ArgKind::Value(ty) => ty.bytes().next_multiple_of(8),
                ArgKind::Sampler => 8,
                ArgKind::Pointer(_) | ArgKind::Struct { .. } | ArgKind::Image(_) => 16,
            };
            offsets.push(offsets[offsets.len() - 1] + bytes);
        }
        offsets
    }
}

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelArg {
    /// Its name, or empty if the module does not say.
    pub name: Name,
    /// Its type as OpenCL C spells it, or empty.
    pub type_name: Name,
    /// How it is passed.
    pub kind: ArgKind,
    /// The type of the value, or of what the pointer points to, if that is a scalar or vector.
    pub element: Option<NumberType>,
    /// The qualifiers of a pointer.
    pub qualifiers: Qualifiers,
}

impl KernelArg {
    /// An argument of which only the name and kind are known.
    pub fn new(name: impl Into<Name>, kind: ArgKind) -> Self {
        let (name, type_name) = (name.into(), Name::default());
        Self { name, type_name, kind, element: None, qualifiers: Qualifiers::empty() }
    }
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgKind {
    /// A scalar or a vector.
    Value(Type),
    /// A pointer into global, constant or local memory.
    Pointer(Space),
    /// An aggregate by value. The function receives a pointer to a private copy.
    Struct {
        /// Its size in bytes.
        size: u32,
        /// Its alignment in bytes.
        align: u32,
    },
    /// An image. The function receives a pointer to its [descriptor](crate::ImageDescriptor).
    Image(ImageType),
    /// A sampler. The function receives its [bits](crate::Sampler::bits).
    Sampler,
}

impl ArgKind {
    /// The type of the function's parameter.
    pub fn param_type(self) -> Type {
        match self {
            Self::Value(ty) => ty,
            Self::Sampler => Type::B64,
            Self::Pointer(_) | Self::Struct { .. } | Self::Image(_) => Type::POINTER,
        }
    }
}

bitflags! {
    /// The qualifiers of a pointer argument.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Qualifiers: u8 {
        /// `const`.
        const CONST = 1;
        /// `restrict`.
        const RESTRICT = 2;
        /// `volatile`.
        const VOLATILE = 4;
    }
}

/// Where a kernel's variables lie in local and private memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryLayout {
    /// The variables, in no particular order.
    pub objects: Vec<Object>,
    /// Under the `uninit` check, where their shadows are.
    pub shadows: Option<Arc<ShadowLayout>>,
}

impl MemoryLayout {
    /// The variables of one space.
    pub fn objects_in(&self, space: Space) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(move |object| object.space == space)
    }

    /// The first address that is free for another object of a space.
    pub fn end(&self, space: Space) -> u32 {
        self.objects_in(space).map(Object::next_free).fold(Space::FIRST_OFFSET, u32::max)
    }

    /// The bytes that the variables of a space hold, not counting the gaps between them.
    pub fn size(&self, space: Space) -> u64 {
        self.objects_in(space).map(|object| u64::from(object.size)).sum()
    }
}

/// A variable that has been given its place in local or private memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// Its name in the source, if known.
    pub name: Name,
    /// Local or private.
    pub space: Space,
    /// Where it starts.
    pub address: u32,
    /// Its size in bytes.
    pub size: u32,
}

impl Object {
    /// The first address where another object may start. The gap keeps a pointer just past this
    /// object from also pointing into that one.
    pub fn next_free(&self) -> u32 {
        self.address.saturating_add(self.size).saturating_add(1)
    }
}

/// The code from one work-group barrier up to the next ones.
///
/// In a kernel that has been cut at its barriers, the kernel's function and each region's return
/// a 32-bit number: zero when the work-item is done, and otherwise one more than the index of the
/// region that runs next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The code.
    pub function: FuncId,
    /// The barrier that it follows.
    pub loc: Loc,
}
