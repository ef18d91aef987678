//! Cleaning up a module, and turning it into machine code.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::{LazyLock, Once};

use inkwell::llvm_sys::target_machine::{
    self as tm, LLVMCodeGenFileType, LLVMCodeGenOptLevel, LLVMCodeModel, LLVMRelocMode,
};
use inkwell::llvm_sys::transforms::pass_builder as passes;
use inkwell::llvm_sys::{core as c, target};
use inkwell::targets::{InitializationConfig, Target};

use super::blends::keep_blended_stores;
use super::masks::widen_masks;
use super::{Ir, check, take_buffer, take_message};
use crate::Error;
use crate::host::Host;

/// The IR is already optimised. These remove what translating it added: variables for phis and
/// masks, repeated address arithmetic, and work that is the same in every step.
const PASSES: &CStr = c"function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),early-cse,adce)";

/// The name and features of the processor that this runs on.
pub fn host_cpu() -> (String, String) {
    // Asking is slow in a virtual machine, where each `cpuid` traps.
    // SAFETY: both calls return strings for us to dispose of.
    static HOST: LazyLock<(String, String)> = LazyLock::new(|| unsafe {
        (take_message(tm::LLVMGetHostCPUName()), take_message(tm::LLVMGetHostCPUFeatures()))
    });
    HOST.clone()
}

/// Registers the host's target with LLVM. If that fails, so does its first use, with a better message.
pub(super) fn initialize() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| _ = Target::initialize_native(&InitializationConfig::default()));
}

/// LLVM's code generator for one processor.
pub struct Machine(tm::LLVMTargetMachineRef);

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { tm::LLVMDisposeTargetMachine(self.0) }
    }
}

impl Machine {
    pub fn new(host: &Host) -> Result<Self, Error> {
        initialize();
        let [name, features] =
            [&host.name, &host.features].map(|text| CString::new(&**text).unwrap_or_default());
        // SAFETY: the strings outlive the calls, and the out-parameters are valid.
        unsafe {
            let triple =
                CString::new(take_message(tm::LLVMGetDefaultTargetTriple())).unwrap_or_default();
            let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
            if tm::LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(Error::Llvm(take_message(message)));
            }
            Ok(Self(tm::LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                name.as_ptr(),
                features.as_ptr(),
                LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelSmall,
            )))
        }
    }

    /// Says in the module that it is for this processor.
    pub fn adopt(&self, ir: &Ir) {
        // SAFETY: the module is valid, and what is created here is disposed of here.
        unsafe {
            let (triple, layout) =
                (tm::LLVMGetTargetMachineTriple(self.0), tm::LLVMCreateTargetDataLayout(self.0));
            c::LLVMSetTarget(ir.module, triple);
            target::LLVMSetModuleDataLayout(ir.module, layout);
            c::LLVMDisposeMessage(triple);
            target::LLVMDisposeTargetData(layout);
        }
    }

    /// For a verified module. With `packs_scalars`, like operations are joined into vectors again.
    pub fn optimize(&self, ir: &Ir, host: &Host, packs_scalars: bool) -> Result<(), Error> {
        self.run_passes(ir, PASSES)?;
        if packs_scalars {
            self.run_passes(ir, c"slp-vectorizer")?;
        }
        if host.has_mask_registers {
            return Ok(());
        }
        keep_blended_stores(ir);
        widen_masks(ir);
        self.run_passes(ir, c"adce")
    }

    fn run_passes(&self, ir: &Ir, names: &CStr) -> Result<(), Error> {
        // SAFETY: the module is valid, and the options are disposed of here.
        unsafe {
            let options = passes::LLVMCreatePassBuilderOptions();
            let error = passes::LLVMRunPasses(ir.module, names.as_ptr(), self.0, options);
            passes::LLVMDisposePassBuilderOptions(options);
            check(error)
        }
    }

    pub fn object(&self, ir: &Ir) -> Result<Vec<u8>, Error> {
        self.emit(ir, LLVMCodeGenFileType::LLVMObjectFile)
    }

    pub fn assembly(&self, ir: &Ir) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.emit(ir, LLVMCodeGenFileType::LLVMAssemblyFile)?)
            .into_owned())
    }

    fn emit(&self, ir: &Ir, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, Error> {
        let (mut message, mut buffer) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the module is valid, and one of the out-parameters becomes ours.
        unsafe {
            match tm::LLVMTargetMachineEmitToMemoryBuffer(
                self.0,
                ir.module,
                kind,
                &mut message,
                &mut buffer,
            ) {
                0 => Ok(take_buffer(buffer)),
                _ => Err(Error::Llvm(take_message(message))),
            }
        }
    }
}
