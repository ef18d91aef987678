//! Linking an object file into this process, with LLVM's ORC.

use std::ffi::CStr;
use std::ptr;

use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::orc2::{self as orc, lljit};

use super::check;
use crate::Error;

/// Machine code that can be called until this is dropped.
pub struct LoadedCode {
    jit: lljit::LLVMOrcLLJITRef,
    entry: u64,
}

// SAFETY: after `new`, the JIT is only disposed of, which any thread may do.
unsafe impl Send for LoadedCode {}
// SAFETY: shared references only read the entry's address.
unsafe impl Sync for LoadedCode {}

impl Drop for LoadedCode {
    fn drop(&mut self) {
        // SAFETY: we own it. If it cannot free its memory, nothing can be done about that.
        _ = unsafe { check(lljit::LLVMOrcDisposeLLJIT(self.jit)) };
    }
}

impl LoadedCode {
    /// Links `object` against `symbols`, and finds the function named `entry`.
    pub fn new(object: &[u8], entry: &CStr, symbols: &[(&CStr, *const ())]) -> Result<Self, Error> {
        super::machine::initialize();
        let mut jit = ptr::null_mut();
        // SAFETY: a null builder asks for the defaults. Each call takes over the names, the unit
        // or the buffer that it is given, and the JIT is disposed of by `loaded` on any path.
        unsafe {
            check(lljit::LLVMOrcCreateLLJIT(&mut jit, ptr::null_mut()))?;
            let mut loaded = Self { jit, entry: 0 };
            let library = lljit::LLVMOrcLLJITGetMainJITDylib(jit);
            let define = |&(name, address): &(&CStr, *const ())| orc::LLVMOrcCSymbolMapPair {
                Name: lljit::LLVMOrcLLJITMangleAndIntern(jit, name.as_ptr()),
                Sym: orc::LLVMJITEvaluatedSymbol {
                    Address: address.expose_provenance() as u64,
                    Flags: orc::LLVMJITSymbolFlags {
                        GenericFlags: EXPORTED_FUNCTION,
                        TargetFlags: 0,
                    },
                },
            };
            let mut pairs: Vec<_> = symbols.iter().map(define).collect();
            check(orc::LLVMOrcJITDylibDefine(
                library,
                orc::LLVMOrcAbsoluteSymbols(pairs.as_mut_ptr(), pairs.len()),
            ))?;
            let (start, name) = (object.as_ptr().cast(), c"kernel".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, object.len(), name);
            check(lljit::LLVMOrcLLJITAddObjectFile(jit, library, buffer))?;
            check(lljit::LLVMOrcLLJITLookup(jit, &mut loaded.entry, entry.as_ptr()))?;
            Ok(loaded)
        }
    }

    pub fn entry(&self) -> *const () {
        ptr::with_exposed_provenance(self.entry as usize)
    }
}

const EXPORTED_FUNCTION: u8 = orc::LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported
    as u8
    | orc::LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsCallable as u8;
