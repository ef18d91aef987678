//! Samplers.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_addressing_mode, cl_bool, cl_context, cl_filter_mode, cl_int, cl_sampler,
    cl_sampler_info, cl_sampler_properties, cl_uint,
};
use trefoil::nir::{self, Addressing};

use crate::context::Context;
use crate::error::{ClError, ClResult, refusal, require, unknown_query};
use crate::ffi::{created, properties, property_list};
use crate::info::{Info, answer};
use crate::object::{Kind, Object, Ref};

pub struct Sampler {
    pub context: Ref<Context>,
    pub state: nir::Sampler,
    modes: Modes,
    properties: Vec<cl_sampler_properties>,
}

impl Kind for Sampler {
    const INVALID: ClError = ClError::InvalidSampler;
    const NAME: &str = "Sampler";
    const NOUN: &str = "sampler";

    fn context_of(object: &Object<Self>) -> cl_context {
        object.context.handle()
    }
}

/// A sampler as the application describes it.
struct Modes {
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
}

fn create(
    context: Ref<Context>,
    modes: Modes,
    properties: Vec<cl_sampler_properties>,
) -> ClResult<cl_sampler> {
    context.require_images()?;
    let addressing = match modes.addressing {
        cl::CL_ADDRESS_NONE => Addressing::None,
        cl::CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
        cl::CL_ADDRESS_CLAMP => Addressing::Clamp,
        cl::CL_ADDRESS_REPEAT => Addressing::Repeat,
        cl::CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
        _ => {
            return Err(refusal!(
                InvalidValue,
                "{:#x} is not an addressing mode",
                modes.addressing
            ));
        }
    };
    let linear = modes.filter == cl::CL_FILTER_LINEAR;
    require!(
        linear || modes.filter == cl::CL_FILTER_NEAREST,
        InvalidValue,
        "{:#x} is not a filter mode",
        modes.filter
    )?;
    require!(
        modes.normalized <= cl::CL_TRUE,
        InvalidValue,
        "{} is neither CL_TRUE nor CL_FALSE",
        modes.normalized
    )?;
    let state = nir::Sampler { normalized: modes.normalized == cl::CL_TRUE, addressing, linear };
    Ok(Sampler { context, state, modes, properties }.create())
}

pub unsafe extern "C" fn create_sampler(
    context: cl_context,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    errcode: *mut cl_int,
) -> cl_sampler {
    let modes = Modes { normalized, addressing, filter };
    created("clCreateSampler", errcode, || create(Context::get(context)?, modes, Vec::new()))
}

pub unsafe extern "C" fn create_sampler_with_properties(
    context: cl_context,
    list: *const cl_sampler_properties,
    errcode: *mut cl_int,
) -> cl_sampler {
    created("clCreateSamplerWithProperties", errcode, || {
        let (context, list) = (Context::get(context)?, property_list(list));
        let narrow = |word| {
            cl_uint::try_from(word).map_err(|_| {
                refusal!(InvalidValue, "{word:#x} is too large for a property of a sampler")
            })
        };
        let mut modes = Modes {
            normalized: cl::CL_TRUE,
            addressing: cl::CL_ADDRESS_CLAMP,
            filter: cl::CL_FILTER_NEAREST,
        };
        for &[name, value] in
            properties(&list).ok_or_else(|| refusal!(InvalidValue, "a property is given twice"))?
        {
            match narrow(name)? {
                cl::CL_SAMPLER_NORMALIZED_COORDS => modes.normalized = narrow(value)?,
                cl::CL_SAMPLER_ADDRESSING_MODE => modes.addressing = narrow(value)?,
                cl::CL_SAMPLER_FILTER_MODE => modes.filter = narrow(value)?,
                _ => {
                    return Err(refusal!(InvalidValue, "{name:#x} is not a property of a sampler"));
                }
            }
        }
        create(context, modes, list)
    })
}

pub unsafe extern "C" fn get_sampler_info(
    sampler: cl_sampler,
    name: cl_sampler_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetSamplerInfo", capacity, output, size, || {
        let sampler = Sampler::get(sampler)?;
        Ok(match name {
            cl::CL_SAMPLER_REFERENCE_COUNT => Info::of(sampler.references()),
            cl::CL_SAMPLER_CONTEXT => Info::pointer(sampler.context.handle()),
            cl::CL_SAMPLER_NORMALIZED_COORDS => Info::of(sampler.modes.normalized),
            cl::CL_SAMPLER_ADDRESSING_MODE => Info::of(sampler.modes.addressing),
            cl::CL_SAMPLER_FILTER_MODE => Info::of(sampler.modes.filter),
            cl::CL_SAMPLER_PROPERTIES => Info::list(&sampler.properties),
            _ => return Err(unknown_query(name)),
        })
    })
}
