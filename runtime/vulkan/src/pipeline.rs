//! Shader modules, compute pipelines and pipeline caches.

use std::ffi::c_void;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use ash::vk;
use trefoil::{ComputeShader, ComputeSource};

use crate::descriptors::layout::PipelineLayout;
use crate::device::Device;
use crate::error::{Error, Result, status};
use crate::ffi::{Allocator, array, find, text};
use crate::object::{Kind, Object, Ref, created};
use crate::physical::{UUID, VENDOR_ID};

/// Nothing is read until a pipeline says which entry point and which constants it wants.
pub struct ShaderModule(Vec<u8>);

impl Kind for ShaderModule {
    type Handle = vk::ShaderModule;
}

impl ShaderModule {
    unsafe fn new(info: &vk::ShaderModuleCreateInfo) -> Self {
        Self(array(info.p_code.cast(), info.code_size).to_vec())
    }
}

pub unsafe extern "system" fn create_shader_module(
    _: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    _: Allocator,
    out: *mut vk::ShaderModule,
) -> vk::Result {
    created(out, || Ok(ShaderModule::new(&*info)))
}

/// Creating one translates and checks its shader. The rest waits for the first dispatch.
pub struct Pipeline {
    shader: ComputeShader,
    /// The debug name that its module had.
    module_name: String,
    /// The shader under the debug name that the pipeline had when it was first used.
    in_use: OnceLock<Result<Arc<ComputeShader>>>,
}

impl Kind for Pipeline {
    type Handle = vk::Pipeline;
}

impl Object<Pipeline> {
    pub fn shader(&self) -> Result<Arc<ComputeShader>> {
        let rename = || {
            let own = self.header.name.lock().clone();
            let name = if own.is_empty() { &self.module_name } else { &own };
            Ok(Arc::new(if name.is_empty() {
                self.shader.clone()
            } else {
                self.shader.named(name)?
            }))
        };
        self.in_use.get_or_init(rename).clone()
    }
}

impl Pipeline {
    unsafe fn new(device: &Device, info: &vk::ComputePipelineCreateInfo) -> Result<Self> {
        let (start, stage) = (Instant::now(), &info.stage);
        let module = module_of(stage)?;
        let (entry, constants) = (text(stage.p_name), specialization(stage.p_specialization_info)?);
        let layout = PipelineLayout::keep_unless_null(info.layout);
        let counts = layout.map(|layout| layout.array_lengths()).unwrap_or_default();
        let mut source = ComputeSource::new(&module.0, &entry);
        source.descriptor_counts = &counts;
        source.specialization = &constants;
        source.has_base = info.flags.contains(vk::PipelineCreateFlags::DISPATCH_BASE);
        source.sub_group_size =
            find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(stage.p_next)
                .map(|required| required.required_subgroup_size);
        let shader = device.gpu.build_compute(&source)?;

        if let Some(wanted) = find::<vk::PipelineCreationFeedbackCreateInfo>(info.p_next) {
            let feedback = vk::PipelineCreationFeedback {
                flags: vk::PipelineCreationFeedbackFlags::VALID,
                duration: start.elapsed().as_nanos() as u64,
            };
            wanted.p_pipeline_creation_feedback.write(feedback);
            if wanted.pipeline_stage_creation_feedback_count > 0 {
                wanted.p_pipeline_stage_creation_feedbacks.write(feedback);
            }
        }
        let module_name = module.header.name.lock().clone();
        Ok(Self { shader, module_name, in_use: OnceLock::new() })
    }
}

unsafe fn module_of(stage: &vk::PipelineShaderStageCreateInfo) -> Result<Ref<ShaderModule>> {
    let chained = || find(stage.p_next).map(|info| ShaderModule::new(info).into_ref());
    let module = ShaderModule::keep_unless_null(stage.module).or_else(chained);
    module.ok_or_else(|| Error::refused("a pipeline's stage has no shader module"))
}

unsafe fn specialization(info: *const vk::SpecializationInfo) -> Result<Vec<(u32, Vec<u8>)>> {
    let Some(info) = info.as_ref() else { return Ok(Vec::new()) };
    let data: &[u8] = array(info.p_data.cast(), info.data_size);
    let constant = |entry: &vk::SpecializationMapEntry| {
        let (id, bytes) = (entry.constant_id, data.get(entry.offset as usize..));
        let value = bytes.and_then(|bytes| bytes.get(..entry.size));
        let outside =
            || Error::refused(format!("specialisation constant {id} lies outside its data"));
        Ok((id, value.ok_or_else(outside)?.to_vec()))
    };
    array(info.p_map_entries, info.map_entry_count).iter().map(constant).collect()
}

pub unsafe extern "system" fn create_compute_pipelines(
    device: vk::Device,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> vk::Result {
    let (mut outcome, mut has_given_up) = (vk::Result::SUCCESS, false);
    for (index, info) in array(infos, count).iter().enumerate() {
        let code = created(out.add(index), || match has_given_up {
            true => Err(outcome.into()),
            false => Pipeline::new(Device::get(device), info),
        });
        if code != vk::Result::SUCCESS {
            outcome = code;
            has_given_up |= info.flags.contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE);
        }
    }
    outcome
}

/// It holds nothing. Machine code is made at dispatch, and the device's own cache keeps that on disk.
pub struct PipelineCache;

impl Kind for PipelineCache {
    type Handle = vk::PipelineCache;
}

pub unsafe extern "system" fn create_pipeline_cache(
    _: vk::Device,
    _: *const vk::PipelineCacheCreateInfo,
    _: Allocator,
    out: *mut vk::PipelineCache,
) -> vk::Result {
    created(out, || Ok(PipelineCache))
}

pub unsafe extern "system" fn get_pipeline_cache_data(
    _: vk::Device,
    _: vk::PipelineCache,
    size: *mut usize,
    data: *mut c_void,
) -> vk::Result {
    status(|| {
        let header = vk::PipelineCacheHeaderVersionOne {
            header_size: size_of::<vk::PipelineCacheHeaderVersionOne>() as u32,
            header_version: vk::PipelineCacheHeaderVersion::ONE,
            vendor_id: VENDOR_ID,
            device_id: 0,
            pipeline_cache_uuid: UUID,
        };
        if !data.is_null() {
            if *size < size_of_val(&header) {
                *size = 0;
                return Err(vk::Result::INCOMPLETE.into());
            }
            data.cast::<vk::PipelineCacheHeaderVersionOne>().write_unaligned(header);
        }
        *size = size_of_val(&header);
        Ok(())
    })
}

pub unsafe extern "system" fn merge_pipeline_caches(
    _: vk::Device,
    _: vk::PipelineCache,
    _: u32,
    _: *const vk::PipelineCache,
) -> vk::Result {
    vk::Result::SUCCESS
}
