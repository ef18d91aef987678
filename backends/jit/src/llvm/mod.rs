//! A thin layer over LLVM's C interface. All of this crate's calls into LLVM are here.
//!
//! The handles are plain pointers into one [`Ir`]. They never leave the crate, and nothing keeps
//! one after its `Ir` is dropped, which is what makes the safe methods here sound.

mod blends;
mod build;
mod inspect;
mod ir;
mod libcalls;
mod load;
mod machine;
mod masks;
mod shares;
mod split;

use std::ffi::{CStr, c_char};

use inkwell::llvm_sys::core as c;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::prelude::LLVMMemoryBufferRef;

pub use build::Odds;
pub use inkwell::llvm_sys::{
    LLVMAtomicRMWBinOp as AtomicUpdate, LLVMIntPredicate as IntTest, LLVMOpcode as Opcode,
    LLVMRealPredicate as FloatTest,
};
pub use ir::{Ir, Label, Ty, Val};
pub use libcalls::library_calls;
pub use load::LoadedCode;
pub use machine::{Machine, host_cpu};
pub use shares::objects;
pub use split::split_function;

use crate::Error;

/// # Safety
///
/// `message` must be null, or a string that LLVM gave us to dispose of.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: by the contract.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        c::LLVMDisposeMessage(message);
        text
    }
}

/// # Safety
///
/// `buffer` must be one that LLVM gave us to dispose of.
unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: by the contract; the buffer holds this many bytes until it is disposed of.
    unsafe {
        let start = c::LLVMGetBufferStart(buffer).cast();
        let bytes = std::slice::from_raw_parts(start, c::LLVMGetBufferSize(buffer)).to_vec();
        c::LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// # Safety
///
/// `error` must be null, or an error that has not been consumed.
unsafe fn check(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: by the contract; getting the message consumes the error.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(Error::Llvm(text))
    }
}
