//! Changing recorded launches.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::{
    self as cl, cl_command_buffer_khr, cl_command_buffer_update_type_khr, cl_int,
    cl_mutable_dispatch_config_khr as Config, cl_uint,
};

use super::CommandBuffer;
use super::dispatch::{Dispatch, MutableCommand};
use crate::error::{ClResult, refusal, require};
use crate::ffi::{optional_array, status};
use crate::kernel::launch::Sizes;
use crate::object::Kind;

pub unsafe extern "C" fn update_mutable_commands(
    buffer: cl_command_buffer_khr,
    count: cl_uint,
    types: *const cl_command_buffer_update_type_khr,
    configs: *const *const c_void,
) -> cl_int {
    status("clUpdateMutableCommandsKHR", || {
        let buffer = CommandBuffer::get(buffer)?;
        let mut contents = buffer.contents.lock();
        require!(contents.is_finalized, InvalidOperation, "the command-buffer is not finalised")?;
        require!(
            buffer.is_mutable,
            InvalidOperation,
            "the command-buffer was not made with CL_COMMAND_BUFFER_MUTABLE_KHR"
        )?;
        let types = optional_array(types, count, "the list of types")?;
        let configs = optional_array(configs, count, "the list of configurations")?;

        // Nothing is kept unless all of it is right.
        let mut changed = BTreeMap::new();
        for (&ty, &config) in types.iter().zip(configs) {
            require!(
                ty == cl::CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
                InvalidValue,
                "{ty} is not a type of configuration"
            )?;
            let config = config
                .cast::<Config>()
                .as_ref()
                .ok_or_else(|| refusal!(InvalidValue, "a configuration is null"))?;
            let (at, recorded) = contents.dispatch(&MutableCommand::get(config.command)?)?;
            let dispatch = match changed.entry(at) {
                Entry::Occupied(earlier) => earlier.into_mut(),
                Entry::Vacant(place) => place.insert(recorded.clone()),
            };
            dispatch.update(config)?;
        }
        let remade =
            changed.into_iter().map(|(at, dispatch)| Ok((at, dispatch.recorded(&buffer.queue)?)));
        let mut replaced = Vec::new();
        for (at, (command, uses)) in remade.collect::<ClResult<Vec<_>>>()? {
            contents.commands[at] = command;
            replaced.push(std::mem::replace(&mut Arc::make_mut(&mut contents.uses)[at], uses));
        }
        // Letting go of memory may call the application.
        drop(contents);
        drop(replaced);
        Ok(())
    })
}

impl Dispatch {
    unsafe fn update(&mut self, config: &Config) -> ClResult {
        let values = optional_array(config.arg_list, config.num_args, "the list of arguments")?;
        let pointers =
            optional_array(config.arg_svm_list, config.num_svm_args, "the list of SVM arguments")?;
        let infos = optional_array(
            config.exec_info_list,
            config.num_exec_infos,
            "the list of execution information",
        )?;
        let dimensions = self.sizes.dimensions as cl_uint;
        require!(
            [0, dimensions].contains(&config.work_dim),
            InvalidOperation,
            "the launch has {dimensions} dimension(s), not {}",
            config.work_dim
        )?;
        let new = Sizes::read(
            dimensions,
            config.global_work_offset,
            config.global_work_size,
            config.local_work_size,
        )?;
        for (is_changed, field, what) in [
            (new.offset.is_some(), cl::CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "offset"),
            (new.global.is_some(), cl::CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"),
            (new.local.is_some(), cl::CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size"),
            (values.len() + pointers.len() > 0, cl::CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments"),
            (!infos.is_empty(), cl::CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution information"),
        ] {
            require!(
                !is_changed || self.handle.updatable & field != 0,
                InvalidOperation,
                "the launch was recorded with its {what} fixed"
            )?;
        }

        let was_uniform = is_uniform(&self.sizes);
        self.sizes.offset = new.offset.or(self.sizes.offset);
        self.sizes.global = new.global.or(self.sizes.global);
        self.sizes.local = new.local.or(self.sizes.local);
        require!(
            is_uniform(&self.sizes) == was_uniform,
            InvalidOperation,
            "an update cannot change whether the local size divides the global size"
        )?;

        let kernel = &self.handle.kernel;
        for value in values {
            let binding = kernel.binding(value.arg_index, value.arg_size, value.arg_value)?;
            self.bindings.arguments[value.arg_index as usize] = Some(binding);
        }
        for pointer in pointers {
            let binding = kernel.shared_binding(pointer.arg_index, pointer.arg_value)?;
            self.bindings.arguments[pointer.arg_index as usize] = Some(binding);
        }
        for info in infos {
            self.bindings.set_exec_info(
                info.param_name,
                info.param_value_size,
                info.param_value,
            )?;
        }
        Ok(())
    }
}

fn is_uniform(sizes: &Sizes) -> bool {
    let (Some(global), Some(local)) = (sizes.global, sizes.local) else { return true };
    global.into_iter().zip(local).all(|(all, each)| each == 0 || all.is_multiple_of(each))
}
