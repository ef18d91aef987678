//! Compute shaders as an API with descriptors runs them.

use std::ops::Range;
use std::sync::Arc;

use trefoil_abi::Extent;
use trefoil_nir::{Builtin, Module, Op, rewrite};

use crate::interface::Interface;
use crate::{Argument, Command, Device, Error, Format, Kernel, NdRange, Source, Unit};

/// Which shader of a SPIR-V module to build, and how.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ComputeSource<'a> {
    /// The module.
    pub spirv: &'a [u8],
    /// The name of the entry point.
    pub entry: &'a str,
    /// Ids of specialisation constants, and the bytes of their values.
    pub specialization: &'a [(u32, Vec<u8>)],
    /// Sets and bindings, and how many descriptors each has. Arrays that state no length get these.
    pub descriptor_counts: &'a [((u32, u32), u32)],
    /// The size of its sub-groups, if that is not left to the target.
    pub sub_group_size: Option<u32>,
    /// Whether a dispatch may start at another work-group than the first.
    pub has_base: bool,
}

impl<'a> ComputeSource<'a> {
    /// The shader as the module has it.
    pub fn new(spirv: &'a [u8], entry: &'a str) -> Self {
        Self {
            spirv,
            entry,
            specialization: &[],
            descriptor_counts: &[],
            sub_group_size: None,
            has_base: false,
        }
    }
}

/// What a driver knows of the objects of a dispatch.
///
/// A buffer argument of such a dispatch is an object of its own, even inside a shared block.
pub trait Descriptors: Send + Sync {
    /// Whether an access outside a buffer argument is allowed. It is dropped either way.
    fn is_robust(&self) -> bool;
    /// What a report says of the object at these addresses, such as `set 0, binding 1`.
    fn describe(&self, addresses: Range<usize>) -> Option<String>;
}

/// [`Descriptors`], as the engines ask for them.
pub(crate) struct Described(pub(crate) Arc<dyn Descriptors>);

impl trefoil_abi::Descriptors for Described {
    fn is_robust(&self) -> bool {
        self.0.is_robust()
    }

    fn describe(&self, Extent { address, size }: Extent) -> Option<String> {
        self.0.describe(address as usize..address.saturating_add(size) as usize)
    }
}

/// The work-groups of one run of a [`ComputeShader`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Groups {
    /// The id of the first.
    pub first: [u32; 3],
    /// How many there are along each axis.
    pub count: [u32; 3],
    /// Whether the program has submitted few other dispatches with it, as a test does. Such a
    /// shader may never run again, so it is compiled less readily.
    pub is_lone: bool,
}

/// A compute shader that has been checked. It is lowered when it is first dispatched.
#[derive(Clone)]
pub struct ComputeShader {
    unit: Unit,
    kernel: Kernel,
}

impl Device {
    /// Translates and checks one compute shader.
    pub fn build_compute(&self, source: &ComputeSource) -> Result<ComputeShader, Error> {
        let invalid = |error: trefoil_spirv::Error| Error::Build(error.diagnostic().to_string());
        let spirv = trefoil_spirv::only_compute_shader(source.spirv, source.entry);
        let spirv = spirv.map_err(invalid)?.ok_or_else(|| {
            Error::Build(format!("the module has no compute shader named `{}`", source.entry))
        })?;
        let mut whole = Source::new("<shader>", Format::SpirV, &spirv);
        whole.specialization = source.specialization;
        whole.descriptor_counts = source.descriptor_counts;
        let mut unit = self.compile(&whole)?;
        let texts = trefoil_spirv::embedded_sources(&spirv).map_err(invalid)?;
        unit.texts = texts.into_iter().map(|(name, text)| (name, text.into())).collect();

        let module = Arc::make_mut(&mut unit.module);
        for kernel in &mut module.kernels {
            kernel.required_sub_group_size =
                source.sub_group_size.or(kernel.required_sub_group_size);
        }
        if source.has_base {
            count_groups_from_the_offset(module);
        }
        ComputeShader::new(self, unit)
    }
}

impl ComputeShader {
    fn new(device: &Device, unit: Unit) -> Result<Self, Error> {
        let kernel = device.build(&unit)?.kernels().next().filter(|_| unit.interfaces.len() == 1);
        let kernel =
            kernel.ok_or_else(|| Error::Build("the module is not one of shaders".into()))?;
        Ok(Self { unit, kernel })
    }

    /// The same shader under the name that reports, the log and profiles then give it.
    pub fn named(&self, name: &str) -> Result<Self, Error> {
        let mut unit = self.unit.clone();
        for kernel in &mut Arc::make_mut(&mut unit.module).kernels {
            kernel.name = name.into();
        }
        Self::new(&self.kernel.program.0.device, unit)
    }

    /// Its bindings, each with its position among the arguments of [`Self::dispatch`].
    pub fn interface(&self) -> &Interface {
        &self.unit.interfaces[0]
    }

    /// How many arguments a dispatch takes.
    pub fn argument_count(&self) -> usize {
        self.kernel.declaration().args.len()
    }

    /// A command that runs some work-groups.
    pub fn dispatch(
        &self,
        arguments: &[Argument],
        Groups { first, count, is_lone }: Groups,
        descriptors: Arc<dyn Descriptors>,
    ) -> Result<Command, Error> {
        if count.contains(&0) {
            return Ok(Command::nothing());
        }
        let local = self.interface().local_size.unwrap_or([1; 3]);
        // Reports then give a plain number for an invocation of a row.
        let is_in_use = |&axis: &usize| local[axis] > 1 || count[axis] > 1 || first[axis] > 0;
        let axes = (0..3).rfind(is_in_use).map_or(1, |axis| axis + 1);
        let [offset, global] = [first, count]
            .map(|groups| [0, 1, 2].map(|axis| groups[axis] as usize * local[axis] as usize));
        let range = NdRange::new(&global[..axes])?.with_offset(&offset[..axes])?;
        Ok(Command::new(self.kernel.prepare_run_with(
            arguments,
            &range,
            Some(descriptors),
            is_lone,
        )?))
    }
}

/// A kernel's first work-group is number zero whatever the offset. A dispatch's need not be.
fn count_groups_from_the_offset(module: &mut Module) {
    for func in module.functions.values_mut().filter(|func| func.inst_count() > 0) {
        rewrite(func, |b, inst| {
            if b.func().op(inst) != Op::Builtin(Builtin::GetGroupId) {
                return None;
            }
            let axis = b.func().args(inst).to_vec();
            let along = |function| b.builtin(function, b.ty(inst), &axis);
            let first = b.udiv(along(Builtin::GetGlobalOffset), along(Builtin::GetLocalSize));
            Some(b.iadd(along(Builtin::GetGroupId), first))
        });
    }
}
