//! The extensions' versions, and their functions, which have no slot in the dispatch table.

use std::ffi::c_void;

use opencl_sys::{cl_version, make_version};

use crate::command_buffer::{self, CommandBuffer, dispatch, record, update};
use crate::info::Info;
use crate::kernel::{arguments, launch, sub_groups};
use crate::memory::host::{ReadInto, WriteFrom};
use crate::memory::usm;
use crate::object::{release, retain};
use crate::program::variables;
use crate::{platform, program, queue};

pub fn names(extensions: impl Iterator<Item = &'static str>) -> Info {
    Info::text(extensions.collect::<Vec<_>>().join(" "))
}

pub fn with_versions(extensions: impl Iterator<Item = &'static str>) -> Info {
    Info::versioned(extensions.map(|name| (name, version_of(name))))
}

fn version_of(extension: &str) -> cl_version {
    match extension {
        "cl_ext_buffer_device_address" => make_version(1, 0, 2),
        "cl_intel_unified_shared_memory" => make_version(1, 1, 0),
        "cl_khr_command_buffer" => make_version(0, 9, 8),
        "cl_khr_command_buffer_mutable_dispatch" => make_version(0, 9, 5),
        "cl_khr_integer_dot_product" => make_version(2, 0, 0),
        _ => make_version(1, 0, 0),
    }
}

pub fn function(name: &str) -> Option<*mut c_void> {
    Some(match name {
        "clIcdGetPlatformIDsKHR" => platform::get_platform_ids as _,
        "clGetPlatformInfo" => platform::get_platform_info as _,
        "clCreateProgramWithILKHR" => program::create_program_with_il as _,
        "clGetKernelSuggestedLocalWorkSizeKHR" => launch::get_kernel_suggested_local_work_size as _,
        "clGetKernelSubGroupInfoKHR" => sub_groups::get_kernel_sub_group_info as _,
        "clCreateCommandQueueWithPropertiesKHR" => queue::create_command_queue_with_properties as _,
        "clSetKernelArgDevicePointerEXT" => arguments::set_kernel_arg_device_pointer as _,
        "clSetKernelArgMemPointerINTEL" => arguments::set_kernel_arg_mem_pointer as _,
        "clHostMemAllocINTEL" => usm::host_mem_alloc as _,
        "clDeviceMemAllocINTEL" => usm::device_mem_alloc as _,
        "clSharedMemAllocINTEL" => usm::shared_mem_alloc as _,
        "clMemFreeINTEL" => usm::mem_free as _,
        "clMemBlockingFreeINTEL" => usm::mem_blocking_free as _,
        "clGetMemAllocInfoINTEL" => usm::get_mem_alloc_info as _,
        "clEnqueueMemFillINTEL" => usm::enqueue_mem_fill as _,
        "clEnqueueMemsetINTEL" => usm::enqueue_memset as _,
        "clEnqueueMemcpyINTEL" => usm::enqueue_memcpy as _,
        "clEnqueueMigrateMemINTEL" => usm::enqueue_migrate_mem as _,
        "clEnqueueMemAdviseINTEL" => usm::enqueue_mem_advise as _,
        "clEnqueueReadGlobalVariableINTEL" => {
            variables::enqueue_read_or_write_variable::<ReadInto> as _
        }
        "clEnqueueWriteGlobalVariableINTEL" => {
            variables::enqueue_read_or_write_variable::<WriteFrom> as _
        }
        "clCreateCommandBufferKHR" => command_buffer::create_command_buffer as _,
        "clRetainCommandBufferKHR" => retain::<CommandBuffer> as _,
        "clReleaseCommandBufferKHR" => release::<CommandBuffer> as _,
        "clFinalizeCommandBufferKHR" => command_buffer::finalize_command_buffer as _,
        "clEnqueueCommandBufferKHR" => command_buffer::enqueue_command_buffer as _,
        "clGetCommandBufferInfoKHR" => command_buffer::get_command_buffer_info as _,
        "clCommandNDRangeKernelKHR" => dispatch::command_nd_range_kernel as _,
        "clUpdateMutableCommandsKHR" => update::update_mutable_commands as _,
        "clGetMutableCommandInfoKHR" => dispatch::get_mutable_command_info as _,
        "clCommandBarrierWithWaitListKHR" => record::command_barrier_with_wait_list as _,
        "clCommandCopyBufferKHR" => record::command_copy_buffer as _,
        "clCommandCopyBufferRectKHR" => record::command_copy_buffer_rect as _,
        "clCommandCopyBufferToImageKHR" => record::command_copy_buffer_to_image as _,
        "clCommandCopyImageKHR" => record::command_copy_image as _,
        "clCommandCopyImageToBufferKHR" => record::command_copy_image_to_buffer as _,
        "clCommandFillBufferKHR" => record::command_fill_buffer as _,
        "clCommandFillImageKHR" => record::command_fill_image as _,
        "clCommandSVMMemcpyKHR" => record::command_svm_memcpy as _,
        "clCommandSVMMemFillKHR" => record::command_svm_mem_fill as _,
        _ => return None,
    })
}
