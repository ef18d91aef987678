//! What is particular to the shader dialect.
//!
//! A shader's variables belong to its module, and the IR's to a function. So the entry point makes
//! them, and each function has a further parameter for the address of each that it uses.

mod bindings;
mod entry_points;
mod fragment;
mod geometry;
mod glsl_std;
mod images;
mod inputs;
mod instructions;
mod layout;
mod matrices;
mod packing;
mod reflection;
mod sampling;
mod stage_io;
mod sub_groups;
mod usage;
mod variables;

use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, Op, StorageClass};
use trefoil_nir::{GlobalId, Spaces};

use crate::annotations::Annotations;
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result, invalid};
use crate::function::GLOBAL_MEMORY;
use crate::interface::{ImageType, Stage};
use crate::module::Unit;
pub(crate) use entry_points::{add_entry_points, zero_local_memory};
pub(crate) use fragment::derivative;
use usage::Usage;

/// Stands for a fragment's [state](fragment::State) among the variables. No result has this id.
const STATE: Id = 0;

/// What a module of shaders has beyond one of kernels.
#[derive(Default)]
pub(crate) struct Shader {
    usage: Usage,
    /// Those that an entry point makes, in order.
    variables: Vec<Variable>,
    /// The pointer type of each of them.
    variable_types: FxHashMap<Id, Id>,
    /// For each image type and sampled image type.
    images: FxHashMap<Id, ImageType>,
    /// An array of blocks is an array of addresses. For the type of such an address, its block.
    block_addresses: FxHashMap<Id, (Id, Spaces)>,
    /// The shared memory that all blocks in it overlay.
    shared_blocks: Option<GlobalId>,
    /// The format of `debugPrintfEXT` for each string that is one.
    formats: FxHashMap<Id, GlobalId>,
    has_integer_pixel_centres: bool,
}

#[derive(Clone)]
struct Variable {
    id: Id,
    class: StorageClass,
    /// The type that the module declares it to have.
    ty: Id,
    initializer: Option<Id>,
}

impl Shader {
    /// Refuses the stages that are not implemented, and finds what the code uses.
    pub fn survey(
        declarations: &[Instruction],
        code: &[Instruction],
        annotations: &Annotations,
    ) -> Result<Self, Error> {
        let mut fragments = Vec::new();
        for entry in declarations.iter().filter(|inst| inst.op == Op::EntryPoint) {
            let stage = entry_points::stage(entry).map_err(|fault| fault.at(entry))?;
            fragments.extend(entry.operands.get(1).filter(|_| stage == Stage::Fragment));
        }
        let usage = Usage::new(declarations, code, annotations, &fragments);
        let has_integer_pixel_centres = declarations.iter().any(|inst| {
            inst.op == Op::ExecutionMode
                && inst.words_from(1) == [ExecutionMode::PixelCenterInteger as u32]
        });
        Ok(Self { usage, has_integer_pixel_centres, ..Self::default() })
    }
}

impl Unit<'_> {
    fn dialect(&self) -> Result<&Shader> {
        self.shader.as_ref().ok_or_else(|| invalid!("only a shader can have it"))
    }

    fn dialect_mut(&mut self) -> &mut Shader {
        self.shader.get_or_insert_default()
    }

    /// The variables whose addresses a function takes after its own parameters.
    pub fn captures(&self, function: Id) -> &[Id] {
        self.shader
            .as_ref()
            .and_then(|it| it.usage.captures.get(&function))
            .map_or(&[], Vec::as_slice)
    }

    /// The pointer type of a captured variable, or zero if it has none.
    pub fn variable_type(&self, variable: Id) -> Id {
        self.shader.as_ref().and_then(|it| it.variable_types.get(&variable).copied()).unwrap_or(0)
    }

    /// Whether `inst` gives a constant table its contents, which it has from the start.
    pub fn fills_table(&self, inst: &Instruction) -> bool {
        let variable = match (inst.op, inst.operands) {
            (Op::Variable, _) => inst.result,
            (Op::Store, &[pointer, ..]) => pointer,
            _ => return false,
        };
        self.shader.as_ref().is_some_and(|shader| shader.usage.tables.contains_key(&variable))
    }

    /// The block and its space, if `ty` is an element of an array of blocks.
    pub fn block_behind(&self, ty: Id) -> Option<(Id, Spaces)> {
        self.shader.as_ref()?.block_addresses.get(&ty).copied()
    }

    /// Whether a shader has a memory barrier for buffers or images.
    pub fn fences_global_memory(&self) -> bool {
        let mut fences = self.shader.iter().flat_map(|shader| &shader.usage.fence_semantics);
        fences.any(|&id| {
            self.known_bits(id).is_none_or(|bits| bits as u32 & GLOBAL_MEMORY.bits() != 0)
        })
    }
}
