//! The table through which the loader calls the driver.

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::absent::{creates_nothing, fails};
use crate::context::{self, Context};
use crate::event::{self, Event};
use crate::kernel::{self, Kernel, arguments, launch};
use crate::memory::host::{ReadInto, WriteFrom};
use crate::memory::{self, Memory, image, map, svm, transfer};
use crate::object::{release, retain, set_destructor_callback};
use crate::program::{self, Program, build};
use crate::queue::{self, Queue};
use crate::sampler::{self, Sampler};
use crate::{device, platform};

pub static DISPATCH: cl_icd_dispatch = cl_icd_dispatch {
    clGetPlatformIDs: Some(platform::get_platform_ids),
    clGetPlatformInfo: Some(platform::get_platform_info),
    clGetExtensionFunctionAddress: Some(platform::get_extension_function_address),
    clGetExtensionFunctionAddressForPlatform: Some(
        platform::get_extension_function_address_for_platform,
    ),
    clUnloadCompiler: Some(platform::unload_compiler),
    clUnloadPlatformCompiler: Some(platform::unload_platform_compiler),

    clGetDeviceIDs: Some(device::get_device_ids),
    clGetDeviceInfo: Some(device::get_device_info),
    clRetainDevice: Some(device::retain_or_release_device),
    clReleaseDevice: Some(device::retain_or_release_device),
    clGetDeviceAndHostTimer: Some(device::get_device_and_host_timer),
    clGetHostTimer: Some(device::get_host_timer),

    clCreateContext: Some(context::create_context),
    clCreateContextFromType: Some(context::create_context_from_type),
    clRetainContext: Some(retain::<Context>),
    clReleaseContext: Some(release::<Context>),
    clGetContextInfo: Some(context::get_context_info),
    clSetContextDestructorCallback: Some(set_destructor_callback::<Context>),

    clCreateCommandQueue: Some(queue::create_command_queue),
    clCreateCommandQueueWithProperties: Some(queue::create_command_queue_with_properties),
    clRetainCommandQueue: Some(retain::<Queue>),
    clReleaseCommandQueue: Some(release::<Queue>),
    clGetCommandQueueInfo: Some(queue::get_command_queue_info),
    clFlush: Some(queue::flush),
    clFinish: Some(queue::finish),
    clEnqueueMarker: Some(queue::enqueue_marker),
    clEnqueueMarkerWithWaitList: Some(queue::enqueue_marker_with_wait_list),
    clEnqueueBarrier: Some(queue::enqueue_barrier),
    clEnqueueBarrierWithWaitList: Some(queue::enqueue_barrier_with_wait_list),
    clEnqueueWaitForEvents: Some(queue::enqueue_wait_for_events),

    clCreateUserEvent: Some(event::create_user_event),
    clSetUserEventStatus: Some(event::set_user_event_status),
    clRetainEvent: Some(retain::<Event>),
    clReleaseEvent: Some(release::<Event>),
    clWaitForEvents: Some(event::wait_for_events),
    clSetEventCallback: Some(event::set_event_callback),
    clGetEventInfo: Some(event::get_event_info),
    clGetEventProfilingInfo: Some(event::get_event_profiling_info),

    clCreateBuffer: Some(memory::create_buffer),
    clCreateBufferWithProperties: Some(memory::create_buffer_with_properties),
    clCreateSubBuffer: Some(memory::create_sub_buffer),
    clRetainMemObject: Some(retain::<Memory>),
    clReleaseMemObject: Some(release::<Memory>),
    clGetMemObjectInfo: Some(memory::get_mem_object_info),
    clSetMemObjectDestructorCallback: Some(set_destructor_callback::<Memory>),

    clEnqueueReadBuffer: Some(transfer::enqueue_read_or_write_buffer::<ReadInto>),
    clEnqueueWriteBuffer: Some(transfer::enqueue_read_or_write_buffer::<WriteFrom>),
    clEnqueueCopyBuffer: Some(transfer::enqueue_copy_buffer),
    clEnqueueFillBuffer: Some(transfer::enqueue_fill_buffer),
    clEnqueueReadBufferRect: Some(transfer::enqueue_read_or_write_buffer_rect::<ReadInto>),
    clEnqueueWriteBufferRect: Some(transfer::enqueue_read_or_write_buffer_rect::<WriteFrom>),
    clEnqueueCopyBufferRect: Some(transfer::enqueue_copy_buffer_rect),

    clEnqueueMapBuffer: Some(map::enqueue_map_buffer),
    clEnqueueUnmapMemObject: Some(map::enqueue_unmap_mem_object),
    clEnqueueMigrateMemObjects: Some(map::enqueue_migrate_mem_objects),

    clSVMAlloc: Some(svm::svm_alloc),
    clSVMFree: Some(svm::svm_free),
    clEnqueueSVMFree: Some(svm::enqueue_svm_free),
    clEnqueueSVMMemcpy: Some(svm::enqueue_svm_memcpy),
    clEnqueueSVMMemFill: Some(svm::enqueue_svm_mem_fill),
    clEnqueueSVMMap: Some(svm::enqueue_svm_map),
    clEnqueueSVMUnmap: Some(svm::enqueue_svm_unmap),
    clEnqueueSVMMigrateMem: Some(svm::enqueue_svm_migrate_mem),

    clCreateProgramWithSource: Some(program::create_program_with_source),
    clCreateProgramWithIL: Some(program::create_program_with_il),
    clCreateProgramWithBinary: Some(program::create_program_with_binary),
    clRetainProgram: Some(retain::<Program>),
    clReleaseProgram: Some(release::<Program>),
    clSetProgramSpecializationConstant: Some(program::set_program_specialization_constant),
    clBuildProgram: Some(build::build_program),
    clCompileProgram: Some(build::compile_program),
    clLinkProgram: Some(build::link_program),
    clGetProgramInfo: Some(program::info::get_program_info),
    clGetProgramBuildInfo: Some(program::info::get_program_build_info),

    clCreateKernel: Some(kernel::create_kernel),
    clCreateKernelsInProgram: Some(kernel::create_kernels_in_program),
    clCloneKernel: Some(kernel::clone_kernel),
    clRetainKernel: Some(retain::<Kernel>),
    clReleaseKernel: Some(release::<Kernel>),
    clSetKernelArg: Some(arguments::set_kernel_arg),
    clSetKernelArgSVMPointer: Some(arguments::set_kernel_arg_svm_pointer),
    clSetKernelExecInfo: Some(arguments::set_kernel_exec_info),
    clGetKernelInfo: Some(kernel::info::get_kernel_info),
    clGetKernelArgInfo: Some(kernel::info::get_kernel_arg_info),
    clGetKernelSubGroupInfo: Some(kernel::sub_groups::get_kernel_sub_group_info),
    clGetKernelWorkGroupInfo: Some(kernel::info::get_kernel_work_group_info),
    clEnqueueNDRangeKernel: Some(launch::enqueue_nd_range_kernel),
    clEnqueueTask: Some(launch::enqueue_task),

    clCreateImage: Some(image::create::create_image),
    clCreateImageWithProperties: Some(image::create::create_image_with_properties),
    clCreateImage2D: Some(image::create::create_image_2d),
    clCreateImage3D: Some(image::create::create_image_3d),
    clGetSupportedImageFormats: Some(image::get_supported_image_formats),
    clGetImageInfo: Some(image::get_image_info),
    clEnqueueReadImage: Some(image::transfer::enqueue_read_or_write_image::<ReadInto>),
    clEnqueueWriteImage: Some(image::transfer::enqueue_read_or_write_image::<WriteFrom>),
    clEnqueueCopyImage: Some(image::transfer::enqueue_copy_image),
    clEnqueueCopyImageToBuffer: Some(image::transfer::enqueue_copy_image_to_buffer),
    clEnqueueCopyBufferToImage: Some(image::transfer::enqueue_copy_buffer_to_image),
    clEnqueueFillImage: Some(image::transfer::enqueue_fill_image),
    clEnqueueMapImage: Some(image::transfer::enqueue_map_image),

    clCreateSampler: Some(sampler::create_sampler),
    clCreateSamplerWithProperties: Some(sampler::create_sampler_with_properties),
    clRetainSampler: Some(retain::<Sampler>),
    clReleaseSampler: Some(release::<Sampler>),
    clGetSamplerInfo: Some(sampler::get_sampler_info),

    // Optional features that are absent.
    clSetCommandQueueProperty: fails!(InvalidOperation; A B C D),
    clEnqueueNativeKernel: fails!(InvalidOperation; A B C D E F G H I J),
    clCreateSubDevicesEXT: fails!(InvalidValue; A B C D E),
    clRetainDeviceEXT: fails!(InvalidOperation; A),
    clReleaseDeviceEXT: fails!(InvalidOperation; A),
    clCreateSubDevices: fails!(InvalidValue; A B C D E),
    clCreateProgramWithBuiltInKernels: creates_nothing!(InvalidValue; A B C D),
    clCreatePipe: creates_nothing!(InvalidOperation; A B C D E),
    clGetPipeInfo: fails!(InvalidMemObject; A B C D E),
    clGetKernelSubGroupInfoKHR: fails!(InvalidOperation; A B C D E F G H),
    clSetDefaultDeviceCommandQueue: fails!(InvalidOperation; A B C),
    clSetProgramReleaseCallback: fails!(InvalidOperation; A B C),

    // Sharing with graphics interfaces.
    clCreateFromGLBuffer: creates_nothing!(InvalidOperation; A B C),
    clCreateFromGLTexture2D: creates_nothing!(InvalidOperation; A B C D E),
    clCreateFromGLTexture3D: creates_nothing!(InvalidOperation; A B C D E),
    clCreateFromGLRenderbuffer: creates_nothing!(InvalidOperation; A B C),
    clGetGLObjectInfo: fails!(InvalidOperation; A B C),
    clGetGLTextureInfo: fails!(InvalidOperation; A B C D E),
    clEnqueueAcquireGLObjects: fails!(InvalidOperation; A B C D E F),
    clEnqueueReleaseGLObjects: fails!(InvalidOperation; A B C D E F),
    clGetGLContextInfoKHR: fails!(InvalidOperation; A B C D E),
    clGetDeviceIDsFromD3D10KHR: fails!(InvalidOperation; A B C D E F G),
    clCreateFromD3D10BufferKHR: creates_nothing!(InvalidOperation; A B C),
    clCreateFromD3D10Texture2DKHR: creates_nothing!(InvalidOperation; A B C D),
    clCreateFromD3D10Texture3DKHR: creates_nothing!(InvalidOperation; A B C D),
    clEnqueueAcquireD3D10ObjectsKHR: fails!(InvalidOperation; A B C D E F),
    clEnqueueReleaseD3D10ObjectsKHR: fails!(InvalidOperation; A B C D E F),
    clCreateEventFromGLsyncKHR: creates_nothing!(InvalidOperation; A B),
    clCreateFromGLTexture: creates_nothing!(InvalidOperation; A B C D E),
    clGetDeviceIDsFromD3D11KHR: fails!(InvalidOperation; A B C D E F G),
    clCreateFromD3D11BufferKHR: creates_nothing!(InvalidOperation; A B C),
    clCreateFromD3D11Texture2DKHR: creates_nothing!(InvalidOperation; A B C D),
    clCreateFromD3D11Texture3DKHR: creates_nothing!(InvalidOperation; A B C D),
    clCreateFromDX9MediaSurfaceKHR: creates_nothing!(InvalidOperation; A B C D E),
    clEnqueueAcquireD3D11ObjectsKHR: fails!(InvalidOperation; A B C D E F),
    clEnqueueReleaseD3D11ObjectsKHR: fails!(InvalidOperation; A B C D E F),
    clGetDeviceIDsFromDX9MediaAdapterKHR: fails!(InvalidOperation; A B C D E F G H),
    clEnqueueAcquireDX9MediaSurfacesKHR: fails!(InvalidOperation; A B C D E F),
    clEnqueueReleaseDX9MediaSurfacesKHR: fails!(InvalidOperation; A B C D E F),
    clCreateFromEGLImageKHR: creates_nothing!(InvalidOperation; A B C D E),
    clEnqueueAcquireEGLObjectsKHR: fails!(InvalidOperation; A B C D E F),
    clEnqueueReleaseEGLObjectsKHR: fails!(InvalidOperation; A B C D E F),
    clCreateEventFromEGLSyncKHR: creates_nothing!(InvalidOperation; A B C),

    // This slot is OpenCL 3.1's, but loaders call through it whatever the device's version.
    clGetKernelSuggestedLocalWorkSize: Some(launch::get_kernel_suggested_local_work_size),
};
