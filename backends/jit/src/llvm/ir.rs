//! A module being built: its types, constants, functions and blocks.
#![allow(clippy::undocumented_unsafe_blocks, reason = "every call rests on the rule in `llvm`")]

use std::ffi::{CStr, CString};
use std::ptr;

use inkwell::llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use inkwell::llvm_sys::bit_reader::LLVMParseBitcodeInContext2;
use inkwell::llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use inkwell::llvm_sys::prelude::{
    LLVMBasicBlockRef, LLVMBuilderRef, LLVMContextRef, LLVMModuleRef, LLVMTypeRef, LLVMValueRef,
};
use inkwell::llvm_sys::{
    LLVMAttributeFunctionIndex, LLVMCallConv, LLVMLinkage, LLVMTypeKind, core as c,
};

use super::{take_buffer, take_message};
use crate::Error;

/// A type.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ty(pub(super) LLVMTypeRef);

/// A value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Val(pub(super) LLVMValueRef);

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Label(pub(super) LLVMBasicBlockRef);

impl Ty {
    fn kind(self) -> LLVMTypeKind {
        unsafe { c::LLVMGetTypeKind(self.0) }
    }

    /// The number of lanes, for a vector.
    pub fn lanes(self) -> Option<u32> {
        (self.kind() == LLVMTypeKind::LLVMVectorTypeKind)
            .then(|| unsafe { c::LLVMGetVectorSize(self.0) })
    }

    pub fn element(self) -> Self {
        self.lanes().map_or(self, |_| Self(unsafe { c::LLVMGetElementType(self.0) }))
    }

    pub fn vector(self, lanes: u32) -> Self {
        Self(unsafe { c::LLVMVectorType(self.element().0, lanes) })
    }

    pub fn array(self, length: usize) -> Self {
        Self(unsafe { c::LLVMArrayType2(self.0, length as u64) })
    }

    /// The type with as many lanes as this one, of another element.
    pub fn of(self, element: Self) -> Self {
        self.lanes().map_or(element, |lanes| element.vector(lanes))
    }

    pub fn is_integer(self) -> bool {
        self.element().kind() == LLVMTypeKind::LLVMIntegerTypeKind
    }

    /// The size of an element.
    pub fn bits(self) -> u32 {
        match self.element().kind() {
            LLVMTypeKind::LLVMIntegerTypeKind => unsafe {
                c::LLVMGetIntTypeWidth(self.element().0)
            },
            LLVMTypeKind::LLVMHalfTypeKind => 16,
            LLVMTypeKind::LLVMFloatTypeKind => 32,
            _ => 64,
        }
    }

    pub fn zero(self) -> Val {
        Val(unsafe { c::LLVMConstNull(self.0) })
    }

    /// The integer `bits` in every lane, cut to size.
    pub fn int(self, bits: u64) -> Val {
        let cut = bits & (u64::MAX >> (64 - self.bits().min(64)));
        self.repeat(Val(unsafe { c::LLVMConstInt(self.element().0, cut, 0) }))
    }

    pub fn float(self, value: f64) -> Val {
        self.repeat(Val(unsafe { c::LLVMConstReal(self.element().0, value) }))
    }

    /// A vector of these integers.
    pub fn ints(self, lanes: impl IntoIterator<Item = u64>) -> Val {
        constant_vector(lanes.into_iter().map(|bits| self.element().int(bits)).collect())
    }

    fn repeat(self, scalar: Val) -> Val {
        self.lanes().map_or(scalar, |lanes| constant_vector(vec![scalar; lanes as usize]))
    }

    pub(super) fn poison(self) -> Val {
        Val(unsafe { c::LLVMGetPoison(self.0) })
    }
}

fn constant_vector(mut lanes: Vec<Val>) -> Val {
    Val(unsafe { c::LLVMConstVector(lanes.as_mut_ptr().cast(), lanes.len() as u32) })
}

impl Val {
    pub fn ty(self) -> Ty {
        Ty(unsafe { c::LLVMTypeOf(self.0) })
    }

    pub fn is_vector(self) -> bool {
        self.ty().lanes().is_some()
    }

    /// The bits of a scalar integer constant.
    pub fn as_const(self) -> Option<u64> {
        let is_constant = !self.is_vector() && unsafe { !c::LLVMIsAConstantInt(self.0).is_null() };
        is_constant.then(|| unsafe { c::LLVMConstIntGetZExtValue(self.0) })
    }

    /// What this was extended from with zeros, if it was, and from whole bytes.
    pub fn without_zero_extension(self) -> Option<Self> {
        let narrow = unsafe {
            (!c::LLVMIsAZExtInst(self.0).is_null()).then(|| Val(c::LLVMGetOperand(self.0, 0)))
        };
        narrow.filter(|narrow| narrow.ty().bits() >= 8)
    }

    /// What a function returns.
    pub fn result_type(self) -> Ty {
        Ty(unsafe { c::LLVMGetReturnType(c::LLVMGlobalGetValueType(self.0)) })
    }

    /// A function's parameters.
    pub fn params(self) -> Vec<Val> {
        unsafe {
            (0..c::LLVMCountParams(self.0))
                .map(|index| Val(c::LLVMGetParam(self.0, index)))
                .collect()
        }
    }
}

/// A module, with a position at which instructions are added.
pub struct Ir {
    pub(super) context: LLVMContextRef,
    pub(super) module: LLVMModuleRef,
    pub(super) builder: LLVMBuilderRef,
}

impl Drop for Ir {
    fn drop(&mut self) {
        unsafe {
            c::LLVMDisposeBuilder(self.builder);
            c::LLVMDisposeModule(self.module);
            c::LLVMContextDispose(self.context);
        }
    }
}

impl Ir {
    pub fn new() -> Self {
        unsafe {
            let context = c::LLVMContextCreate();
            c::LLVMContextSetDiscardValueNames(context, 1);
            let module = c::LLVMModuleCreateWithNameInContext(c"kernel".as_ptr(), context);
            Self { context, module, builder: c::LLVMCreateBuilderInContext(context) }
        }
    }

    /// A copy of the module that [`Self::to_bitcode`] wrote.
    pub fn from_bitcode(bitcode: &[u8]) -> Result<Self, Error> {
        let (mut ir, mut module) = (Self::new(), ptr::null_mut());
        unsafe {
            let (start, name) = (bitcode.as_ptr().cast(), c"kernel".as_ptr());
            let buffer = c::LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), name, 0);
            let has_failed = LLVMParseBitcodeInContext2(ir.context, buffer, &mut module) != 0;
            c::LLVMDisposeMemoryBuffer(buffer);
            if has_failed {
                return Err(Error::Llvm("its own bitcode cannot be read".into()));
            }
            c::LLVMDisposeModule(std::mem::replace(&mut ir.module, module));
        }
        Ok(ir)
    }

    pub fn int(&self, bits: u32) -> Ty {
        Ty(unsafe { c::LLVMIntTypeInContext(self.context, bits) })
    }

    pub fn float(&self, bits: u32) -> Ty {
        Ty(match bits {
            16 => unsafe { c::LLVMHalfTypeInContext(self.context) },
            32 => unsafe { c::LLVMFloatTypeInContext(self.context) },
            _ => unsafe { c::LLVMDoubleTypeInContext(self.context) },
        })
    }

    pub fn pointer(&self) -> Ty {
        Ty(unsafe { c::LLVMPointerTypeInContext(self.context, 0) })
    }

    pub fn void(&self) -> Ty {
        Ty(unsafe { c::LLVMVoidTypeInContext(self.context) })
    }

    pub fn tuple(&self, members: &[Ty]) -> Ty {
        let (start, count) = (members.as_ptr().cast_mut().cast(), members.len() as u32);
        Ty(unsafe { c::LLVMStructTypeInContext(self.context, start, count, 0) })
    }

    /// The function of this name, which is declared if it is new.
    pub fn function(&self, name: &CStr, params: &[Ty], result: Ty) -> Val {
        let known = unsafe { c::LLVMGetNamedFunction(self.module, name.as_ptr()) };
        if known.is_null() { self.add_function(name, params, result) } else { Val(known) }
    }

    /// A new function that only this module calls.
    pub fn internal_function(&self, name: &CStr, params: &[Ty], result: Ty) -> Val {
        let function = self.add_function(name, params, result);
        unsafe {
            c::LLVMSetLinkage(function.0, LLVMLinkage::LLVMInternalLinkage);
            c::LLVMSetFunctionCallConv(function.0, LLVMCallConv::LLVMFastCallConv as u32);
        }
        function
    }

    /// For x86, calls `function` but keeps the caller's registers. Code around a rare call is then
    /// both quicker to compile and free of spills.
    ///
    /// Integers go in and out as 64 bits. The registers that carry them are not kept, and of one that
    /// carries fewer bits, LLVM would take the whole to be.
    pub fn call_preserving(&self, function: Val, name: &CStr, features: &str, args: &[Val]) -> Val {
        let widen = |value: Val| {
            if value.ty().is_integer() { self.resize(value, 64, false) } else { value }
        };
        let narrow = |value: Val, ty: Ty| {
            if ty.is_integer() { self.resize(value, ty.bits(), false) } else { value }
        };
        let result_type = function.result_type();
        let wide_args: Vec<_> = args.iter().map(|&arg| widen(arg)).collect();

        let name = CString::new([name.to_bytes(), b".preserving"].concat()).unwrap_or_default();
        let mut wrapper = Val(unsafe { c::LLVMGetNamedFunction(self.module, name.as_ptr()) });
        if wrapper.0.is_null() {
            let params: Vec<_> = wide_args.iter().map(|arg| arg.ty()).collect();
            let wide_result = if result_type.is_integer() { self.int(64) } else { result_type };
            wrapper = self.internal_function(&name, &params, wide_result);
            self.set_attribute(wrapper, "no_caller_saved_registers", "");
            // LLVM would clear the upper halves of the registers just after restoring them.
            self.set_attribute(wrapper, "target-features", &format!("{features},-vzeroupper"));
            self.at(self.here(), || {
                self.begin(wrapper);
                let given = wrapper.params().into_iter().zip(args);
                let own: Vec<_> = given.map(|(wide, arg)| narrow(wide, arg.ty())).collect();
                let result = widen(self.call(function, &own));
                self.ret(Some(result).filter(|_| result_type != self.void()));
            });
        }
        narrow(self.call(wrapper, &wide_args), result_type)
    }

    fn add_function(&self, name: &CStr, params: &[Ty], result: Ty) -> Val {
        unsafe {
            let ty = c::LLVMFunctionType(
                result.0,
                params.as_ptr().cast_mut().cast(),
                params.len() as u32,
                0,
            );
            let function = c::LLVMAddFunction(self.module, name.as_ptr(), ty);
            self.set_flag(Val(function), LLVMAttributeFunctionIndex, c"nounwind");
            self.set_attribute(Val(function), "prefer-vector-width", "512");
            self.set_attribute(Val(function), "probe-stack", "inline-asm");
            Val(function)
        }
    }

    pub(super) fn set_parameter_attribute(&self, function: Val, parameter: u32, name: &CStr) {
        self.set_flag(function, parameter + 1, name);
    }

    fn set_flag(&self, function: Val, position: u32, name: &CStr) {
        unsafe {
            let kind = c::LLVMGetEnumAttributeKindForName(name.as_ptr(), name.count_bytes());
            let attribute = c::LLVMCreateEnumAttribute(self.context, kind, 0);
            c::LLVMAddAttributeAtIndex(function.0, position, attribute);
        }
    }

    fn set_attribute(&self, function: Val, key: &str, value: &str) {
        let [key, value] = [key, value].map(|text| (text.as_ptr().cast(), text.len() as u32));
        unsafe {
            let attribute =
                c::LLVMCreateStringAttribute(self.context, key.0, key.1, value.0, value.1);
            c::LLVMAddAttributeAtIndex(function.0, LLVMAttributeFunctionIndex, attribute);
        }
    }

    /// Gives `function` its first block, and goes on there.
    pub fn begin(&self, function: Val) {
        self.go_to(Label(unsafe {
            c::LLVMAppendBasicBlockInContext(self.context, function.0, c"".as_ptr())
        }));
    }

    /// A new block of the current function.
    pub fn label(&self) -> Label {
        unsafe {
            let function = c::LLVMGetBasicBlockParent(self.here().0);
            Label(c::LLVMAppendBasicBlockInContext(self.context, function, c"".as_ptr()))
        }
    }

    pub fn here(&self) -> Label {
        Label(unsafe { c::LLVMGetInsertBlock(self.builder) })
    }

    /// Goes on at the end of a block, but before its terminator if it has one.
    pub fn go_to(&self, label: Label) {
        unsafe {
            c::LLVMPositionBuilder(self.builder, label.0, c::LLVMGetBasicBlockTerminator(label.0))
        }
    }

    /// Builds something in another block, and comes back.
    pub fn at<R>(&self, label: Label, build: impl FnOnce() -> R) -> R {
        let back = self.here();
        self.go_to(label);
        let result = build();
        self.go_to(back);
        result
    }

    pub fn verify(&self) -> Result<(), Error> {
        let mut message = ptr::null_mut();
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let failed = unsafe { LLVMVerifyModule(self.module, action, &mut message) } != 0;
        let message = unsafe { take_message(message) };
        if failed { Err(Error::Llvm(message)) } else { Ok(()) }
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        unsafe { take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.module)) }
    }

    pub fn to_text(&self) -> String {
        unsafe { take_message(c::LLVMPrintModuleToString(self.module)) }
    }
}
