//! OpenCL's error codes, and the reasons that go with them.

use std::borrow::Cow;
use std::fmt;

use opencl_sys::{self as cl, cl_int, cl_uint};
use trefoil::{Error, RangeError};

pub type ClResult<T = ()> = Result<T, Refusal>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", prefix = "CL_")]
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
    DevicePartitionFailed = cl::CL_DEVICE_PARTITION_FAILED,
    InvalidDevicePartitionCount = cl::CL_INVALID_DEVICE_PARTITION_COUNT,
    InvalidKernelDefinition = cl::CL_INVALID_KERNEL_DEFINITION,
    InvalidCommandBufferKhr = cl::CL_INVALID_COMMAND_BUFFER_KHR,
    InvalidSyncPointWaitListKhr = cl::CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
    InvalidMutableCommandKhr = cl::CL_INVALID_MUTABLE_COMMAND_KHR,
}

/// Why a call failed.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub code: ClError,
    reason: Cow<'static, str>,
}

impl Refusal {
    #[cold]
    pub fn new(code: ClError, reason: fmt::Arguments) -> Self {
        let reason = reason.as_str().map_or_else(|| reason.to_string().into(), Cow::Borrowed);
        Self { code, reason }
    }

    /// The same reason under another code.
    pub fn coded(self, code: ClError) -> Self {
        Self { code, ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.reason.trim_end())
    }
}

/// A [`Refusal`] with this code, and a reason as `format!` takes it.
macro_rules! refusal {
    ($code:ident, $($reason:tt)+) => {
        $crate::error::Refusal::new($crate::error::ClError::$code, format_args!($($reason)+))
    };
}

/// A result that is a [`refusal`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($refusal:tt)+) => {
        if $condition { Ok(()) } else { Err($crate::error::refusal!($($refusal)+)) }
    };
}

pub(crate) use {refusal, require};

pub fn unknown_query(name: cl_uint) -> Refusal {
    refusal!(InvalidValue, "the query {name:#x} is unknown")
}

/// The code that a call returns for `result`.
pub fn code<T>(result: &ClResult<T>) -> cl_int {
    result.as_ref().map_or_else(|refusal| refusal.code as cl_int, |_| cl::CL_SUCCESS)
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { reason: error.to_string().into(), code: error.into() }
    }
}

impl From<RangeError> for Refusal {
    fn from(error: RangeError) -> Self {
        Error::Range(error).into()
    }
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
