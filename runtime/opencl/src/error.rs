//! OpenCL's error codes.

use opencl_sys::{self as cl, cl_int};
use trefoil::{Error, RangeError};

pub type ClResult<T = ()> = Result<T, ClError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum ClError {
    DeviceNotFound = cl::CL_DEVICE_NOT_FOUND,
    CompilerNotAvailable = cl::CL_COMPILER_NOT_AVAILABLE,
    MemObjectAllocationFailure = cl::CL_MEM_OBJECT_ALLOCATION_FAILURE,
    OutOfResources = cl::CL_OUT_OF_RESOURCES,
    ProfilingInfoNotAvailable = cl::CL_PROFILING_INFO_NOT_AVAILABLE,
    MemCopyOverlap = cl::CL_MEM_COPY_OVERLAP,
    ImageFormatMismatch = cl::CL_IMAGE_FORMAT_MISMATCH,
    ImageFormatNotSupported = cl::CL_IMAGE_FORMAT_NOT_SUPPORTED,
    BuildProgramFailure = cl::CL_BUILD_PROGRAM_FAILURE,
    MisalignedSubBufferOffset = cl::CL_MISALIGNED_SUB_BUFFER_OFFSET,
    ExecStatusErrorForEventsInWaitList = cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
    CompileProgramFailure = cl::CL_COMPILE_PROGRAM_FAILURE,
    LinkProgramFailure = cl::CL_LINK_PROGRAM_FAILURE,
    KernelArgInfoNotAvailable = cl::CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    InvalidValue = cl::CL_INVALID_VALUE,
    InvalidDeviceType = cl::CL_INVALID_DEVICE_TYPE,
    InvalidPlatform = cl::CL_INVALID_PLATFORM,
    InvalidDevice = cl::CL_INVALID_DEVICE,
    InvalidContext = cl::CL_INVALID_CONTEXT,
    InvalidQueueProperties = cl::CL_INVALID_QUEUE_PROPERTIES,
    InvalidCommandQueue = cl::CL_INVALID_COMMAND_QUEUE,
    InvalidHostPtr = cl::CL_INVALID_HOST_PTR,
    InvalidMemObject = cl::CL_INVALID_MEM_OBJECT,
    InvalidImageFormatDescriptor = cl::CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
    InvalidImageSize = cl::CL_INVALID_IMAGE_SIZE,
    InvalidSampler = cl::CL_INVALID_SAMPLER,
    InvalidBinary = cl::CL_INVALID_BINARY,
    InvalidBuildOptions = cl::CL_INVALID_BUILD_OPTIONS,
    InvalidProgram = cl::CL_INVALID_PROGRAM,
    InvalidProgramExecutable = cl::CL_INVALID_PROGRAM_EXECUTABLE,
    InvalidKernelName = cl::CL_INVALID_KERNEL_NAME,
    InvalidKernel = cl::CL_INVALID_KERNEL,
    InvalidArgIndex = cl::CL_INVALID_ARG_INDEX,
    InvalidArgValue = cl::CL_INVALID_ARG_VALUE,
    InvalidArgSize = cl::CL_INVALID_ARG_SIZE,
    InvalidKernelArgs = cl::CL_INVALID_KERNEL_ARGS,
    InvalidWorkDimension = cl::CL_INVALID_WORK_DIMENSION,
    InvalidWorkGroupSize = cl::CL_INVALID_WORK_GROUP_SIZE,
    InvalidWorkItemSize = cl::CL_INVALID_WORK_ITEM_SIZE,
    InvalidGlobalOffset = cl::CL_INVALID_GLOBAL_OFFSET,
    InvalidEventWaitList = cl::CL_INVALID_EVENT_WAIT_LIST,
    InvalidEvent = cl::CL_INVALID_EVENT,
    InvalidOperation = cl::CL_INVALID_OPERATION,
    InvalidBufferSize = cl::CL_INVALID_BUFFER_SIZE,
    InvalidGlobalWorkSize = cl::CL_INVALID_GLOBAL_WORK_SIZE,
    InvalidProperty = cl::CL_INVALID_PROPERTY,
    InvalidImageDescriptor = cl::CL_INVALID_IMAGE_DESCRIPTOR,
    InvalidCompilerOptions = cl::CL_INVALID_COMPILER_OPTIONS,
    InvalidLinkerOptions = cl::CL_INVALID_LINKER_OPTIONS,
    InvalidSpecId = cl::CL_INVALID_SPEC_ID,
}

/// Fails with `error` unless `condition` holds.
pub fn require(condition: bool, error: ClError) -> ClResult {
    if condition { Ok(()) } else { Err(error) }
}

/// The code that a call returns for `result`.
pub fn code<T>(result: &ClResult<T>) -> cl_int {
    result.as_ref().map_or_else(|&error| error as cl_int, |_| cl::CL_SUCCESS)
}

impl From<RangeError> for ClError {
    fn from(error: RangeError) -> Self {
        match error {
            RangeError::Dimensions(_) => Self::InvalidWorkDimension,
            RangeError::GlobalSize => Self::InvalidGlobalWorkSize,
            RangeError::Offset => Self::InvalidGlobalOffset,
            RangeError::LocalSide(_) => Self::InvalidWorkItemSize,
            _ => Self::InvalidWorkGroupSize,
        }
    }
}

impl From<Error> for ClError {
    fn from(error: Error) -> Self {
        match error {
            Error::BuildOptions(_) => Self::InvalidBuildOptions,
            Error::NoCompiler(_) => Self::CompilerNotAvailable,
            Error::Binary(_) => Self::InvalidBinary,
            Error::NoSuchKernel(_) => Self::InvalidKernelName,
            Error::Argument(_) => Self::InvalidKernelArgs,
            Error::Range(error) => error.into(),
            Error::OutOfMemory(_) => Self::MemObjectAllocationFailure,
            Error::OutOfBounds => Self::InvalidValue,
            Error::ImageSize { .. } => Self::InvalidImageSize,
            Error::ImagePitch(_) => Self::InvalidImageDescriptor,
            Error::Overlap => Self::MemCopyOverlap,
            Error::Dependency | Error::Cancelled(_) => Self::ExecStatusErrorForEventsInWaitList,
            _ => Self::OutOfResources,
        }
    }
}
