//! Safe, read-only handles on a parsed module.
//!
//! inkwell owns the module, but its accessors panic on OpenCL's opaque types and leave out
//! constant expressions, so reading goes through the C interface. Two facts make that sound: a
//! handle borrows the module that its pointer belongs to, and a function that LLVM defines for
//! only one class of object is called after a test for that class.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::{fmt, iter, ptr, slice};

use inkwell::context::Context;
use inkwell::llvm_sys::core as c;
use inkwell::llvm_sys::ir_reader;
use inkwell::llvm_sys::prelude::{LLVMAttributeRef, LLVMTypeRef, LLVMValueRef};
use inkwell::llvm_sys::target::{
    LLVMABIAlignmentOfType, LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement,
    LLVMTargetDataRef,
};
pub(crate) use inkwell::llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as RmwOp, LLVMIntPredicate as IntPredicate,
    LLVMLinkage as Linkage, LLVMOpcode as Opcode, LLVMRealPredicate as FloatPredicate,
};
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMTypeKind, LLVMUnnamedAddr};
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::targets::TargetData;
use inkwell::values::AsValueRef;
use trefoil_nir::ImageType;

/// Calls the C interface with handles of a live module whose classes the caller has tested.
macro_rules! ffi {
    ($call:expr) => {
        // SAFETY: the handles borrow their module, and have the class that the callee expects.
        unsafe { $call }
    };
}

/// Methods that test a value's class.
macro_rules! class_tests {
    ($($name:ident = $test:ident;)*) => {$(
        pub fn $name(self) -> bool {
            !ffi!(c::$test(self.raw)).is_null()
        }
    )*};
}

/// Methods that read a property which only some values have, and panic for the others.
macro_rules! properties {
    ($($name:ident: $ty:ty = $getter:ident if $($test:ident)|+;)*) => {$(
        pub fn $name(self) -> $ty {
            let applies = $(!ffi!(c::$test(self.raw)).is_null())||+;
            assert!(applies, "{self} has no {}", stringify!($name));
            ffi!(c::$getter(self.raw))
        }
    )*};
}

// After the macros, which it uses.
mod debug;
mod notes;

pub(crate) use debug::{Node, Record};

const SPIR64_LAYOUT: &str =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

/// A module that has passed LLVM's verifier.
pub(crate) struct Module<'c>(inkwell::module::Module<'c>);

impl<'c> Module<'c> {
    /// Reads text or bitcode.
    pub fn parse(context: &'c Context, bytes: &[u8]) -> Result<Self, String> {
        // inkwell's own way to parse leaks the buffer.
        let buffer = MemoryBuffer::create_from_memory_range_copy(bytes, "module");
        let (mut raw, mut message) = (ptr::null_mut(), ptr::null_mut());
        let (context, text) = (context.raw(), buffer.as_mut_ptr());
        #[cfg(feature = "llvm-22")]
        let failed = ffi!(ir_reader::LLVMParseIRInContext2(context, text, &mut raw, &mut message));
        #[cfg(feature = "llvm-19")]
        let failed = {
            // This older call takes the buffer over.
            std::mem::forget(buffer);
            ffi!(ir_reader::LLVMParseIRInContext(context, text, &mut raw, &mut message))
        };
        if failed != 0 {
            return Err(take_message(message));
        }
        // SAFETY: the module is new, so nothing else owns it, and its context outlives `'c`.
        let module = unsafe { inkwell::module::Module::new(raw) };
        if module.get_data_layout().as_str().is_empty() {
            module.set_data_layout(&TargetData::create(SPIR64_LAYOUT).get_data_layout());
        }
        module.verify().map_err(|error| error.to_string_lossy().into_owned())?;
        Ok(Self(module))
    }

    pub fn triple(&self) -> String {
        self.0.get_triple().as_str().to_string_lossy().into_owned()
    }

    pub fn layout(&self) -> Layout<'_> {
        Layout { raw: ffi!(LLVMGetModuleDataLayout(self.0.as_mut_ptr())), module: PhantomData }
    }

    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        self.0.get_functions().filter_map(|function| Value::new(function.as_value_ref()))
    }

    pub fn variables(&self) -> impl Iterator<Item = Value<'_>> {
        self.0.get_globals().filter_map(|variable| Value::new(variable.as_value_ref()))
    }
}

/// The module's data layout.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'m> {
    raw: LLVMTargetDataRef,
    module: PhantomData<&'m ()>,
}

impl Layout<'_> {
    /// The distance between array elements of type `ty`.
    pub fn size(self, ty: Type) -> u64 {
        assert!(ty.is_sized());
        ffi!(LLVMABISizeOfType(self.raw, ty.raw))
    }

    pub fn align(self, ty: Type) -> u32 {
        assert!(ty.is_sized());
        ffi!(LLVMABIAlignmentOfType(self.raw, ty.raw))
    }

    pub fn field_offset(self, ty: Type, index: u32) -> u64 {
        assert!(ty.is_sized() && matches!(ty.kind(), Kind::Struct(count) if index < count));
        ffi!(LLVMOffsetOfElement(self.raw, ty.raw, index))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Type<'m> {
    raw: LLVMTypeRef,
    module: PhantomData<&'m ()>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind<'m> {
    Void,
    /// With its width.
    Int(u32),
    /// With its width.
    Float(u32),
    /// With its address space.
    Pointer(u32),
    Vector(Type<'m>, u32),
    Array(Type<'m>, u64),
    /// With its number of fields.
    Struct(u32),
    /// OpenCL's `event_t`.
    Event,
    /// An image, with its type if the IR has that.
    Image(Option<ImageType>),
    Sampler,
    /// A mark for the optimiser, with no contents.
    Token,
    Other,
}

impl<'m> Type<'m> {
    fn new(raw: LLVMTypeRef) -> Self {
        Self { raw, module: PhantomData }
    }

    pub fn kind(self) -> Kind<'m> {
        use LLVMTypeKind as K;
        let raw = self.raw;
        let element = || Self::new(ffi!(c::LLVMGetElementType(raw)));
        match ffi!(c::LLVMGetTypeKind(raw)) {
            K::LLVMVoidTypeKind => Kind::Void,
            K::LLVMTokenTypeKind => Kind::Token,
            K::LLVMIntegerTypeKind => Kind::Int(ffi!(c::LLVMGetIntTypeWidth(raw))),
            K::LLVMHalfTypeKind => Kind::Float(16),
            K::LLVMFloatTypeKind => Kind::Float(32),
            K::LLVMDoubleTypeKind => Kind::Float(64),
            K::LLVMPointerTypeKind => Kind::Pointer(ffi!(c::LLVMGetPointerAddressSpace(raw))),
            K::LLVMVectorTypeKind => Kind::Vector(element(), ffi!(c::LLVMGetVectorSize(raw))),
            K::LLVMArrayTypeKind => Kind::Array(element(), ffi!(c::LLVMGetArrayLength2(raw))),
            K::LLVMStructTypeKind => Kind::Struct(ffi!(c::LLVMCountStructElementTypes(raw))),
            K::LLVMTargetExtTypeKind => {
                match ffi!(CStr::from_ptr(c::LLVMGetTargetExtTypeName(raw))).to_bytes() {
                    b"spirv.Event" => Kind::Event,
                    b"spirv.Image" => {
                        let operands: Vec<_> = (0..ffi!(c::LLVMGetTargetExtTypeNumIntParams(raw)))
                            .map(|index| ffi!(c::LLVMGetTargetExtTypeIntParam(raw, index)))
                            .collect();
                        Kind::Image(ImageType::from_spirv_operands(&operands))
                    }
                    b"spirv.Sampler" => Kind::Sampler,
                    _ => Kind::Other,
                }
            }
            _ => Kind::Other,
        }
    }

    /// The element type of a vector, and any other type itself.
    pub fn scalar(self) -> Self {
        if let Kind::Vector(element, _) = self.kind() { element } else { self }
    }

    pub fn is_sized(self) -> bool {
        ffi!(c::LLVMTypeIsSized(self.raw)) != 0
    }

    pub fn field(self, index: u32) -> Self {
        assert!(matches!(self.kind(), Kind::Struct(count) if index < count));
        Self::new(ffi!(c::LLVMStructGetTypeAtIndex(self.raw, index)))
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&take_message(ffi!(c::LLVMPrintTypeToString(self.raw))))
    }
}

/// An instruction, constant, parameter, block, function, variable or piece of metadata.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Value<'m> {
    raw: LLVMValueRef,
    module: PhantomData<&'m ()>,
}

/// Where an instruction or function is in the source.
#[derive(Clone, Copy)]
pub(crate) struct DebugLocation<'m> {
    pub file: &'m [u8],
    pub line: u32,
    pub column: u32,
}

impl<'m> Value<'m> {
    fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, module: PhantomData })
    }

    fn present(raw: LLVMValueRef) -> Self {
        Self::new(raw).expect("LLVM gave no value")
    }

    class_tests! {
        is_alias = LLVMIsAGlobalAlias;
        is_constant = LLVMIsAConstant;
        is_function = LLVMIsAFunction;
        is_undefined = LLVMIsAUndefValue;
        is_variable = LLVMIsAGlobalVariable;
        is_block = LLVMIsABasicBlock;
        is_constant_expression = LLVMIsAConstantExpr;
        is_constant_float = LLVMIsAConstantFP;
        is_constant_int = LLVMIsAConstantInt;
        is_instruction = LLVMIsAInstruction;
        is_metadata_node = LLVMIsAMDNode;
        is_user = LLVMIsAUser;
    }

    properties! {
        alignment: u32 = LLVMGetAlignment
            if LLVMIsAGlobalVariable | LLVMIsAAllocaInst | LLVMIsALoadInst | LLVMIsAStoreInst;
        compare_exchange_ordering: Ordering = LLVMGetCmpXchgSuccessOrdering
            if LLVMIsAAtomicCmpXchgInst;
        float_predicate: FloatPredicate = LLVMGetFCmpPredicate if LLVMIsAFCmpInst;
        int_predicate: IntPredicate = LLVMGetICmpPredicate if LLVMIsAICmpInst;
        linkage: Linkage = LLVMGetLinkage if LLVMIsAGlobalValue;
        ordering: Ordering = LLVMGetOrdering
            if LLVMIsALoadInst | LLVMIsAStoreInst | LLVMIsAAtomicRMWInst | LLVMIsAFenceInst;
        rmw_op: RmwOp = LLVMGetAtomicRMWBinOp if LLVMIsAAtomicRMWInst;
        argument_count: u32 = LLVMGetNumArgOperands if LLVMIsACallInst;
        calling_convention: u32 = LLVMGetFunctionCallConv if LLVMIsAFunction;
        declaration_flag: i32 = LLVMIsDeclaration if LLVMIsAGlobalValue;
        incoming_count: u32 = LLVMCountIncoming if LLVMIsAPHINode;
        index_count: u32 = LLVMGetNumIndices if LLVMIsAExtractValueInst | LLVMIsAInsertValueInst;
        mask_length: u32 = LLVMGetNumMaskElements if LLVMIsAShuffleVectorInst;
        parameter_count: u32 = LLVMCountParams if LLVMIsAFunction;
        raw_aliasee: LLVMValueRef = LLVMAliasGetAliasee if LLVMIsAGlobalAlias;
        raw_allocated_type: LLVMTypeRef = LLVMGetAllocatedType if LLVMIsAAllocaInst;
        raw_callee: LLVMValueRef = LLVMGetCalledValue if LLVMIsACallInst;
        raw_called_type: LLVMTypeRef = LLVMGetCalledFunctionType if LLVMIsACallInst;
        raw_content_type: LLVMTypeRef = LLVMGlobalGetValueType if LLVMIsAGlobalValue;
        raw_initializer: LLVMValueRef = LLVMGetInitializer if LLVMIsAGlobalVariable;
        successor_count: u32 = LLVMGetNumSuccessors if LLVMIsATerminatorInst;
        volatile_flag: i32 = LLVMGetVolatile if LLVMIsALoadInst | LLVMIsAStoreInst;
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(ffi!(c::LLVMTypeOf(self.raw)))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = ffi!(c::LLVMGetValueName2(self.raw, &mut length));
        String::from_utf8_lossy(self.borrowed(start, length)).into_owned()
    }

    /// A string that LLVM keeps for as long as the module.
    fn borrowed(self, start: *const c_char, length: usize) -> &'m [u8] {
        if start.is_null() { &[] } else { ffi!(slice::from_raw_parts(start.cast(), length)) }
    }

    /// What an instruction or a constant expression does.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            Some(ffi!(c::LLVMGetInstructionOpcode(self.raw)))
        } else {
            self.is_constant_expression().then(|| ffi!(c::LLVMGetConstOpcode(self.raw)))
        }
    }

    pub fn operand_count(self) -> u32 {
        let has_operands = self.is_user() || self.is_metadata_node();
        if has_operands { ffi!(c::LLVMGetNumOperands(self.raw)) as u32 } else { 0 }
    }

    pub fn operand(self, index: u32) -> Self {
        assert!(index < self.operand_count());
        Self::present(ffi!(c::LLVMGetOperand(self.raw, index)))
    }

    /// Leaves out the empty operands that metadata can have.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count())
            .filter_map(move |index| Self::new(ffi!(c::LLVMGetOperand(self.raw, index))))
    }

    pub fn debug_location(self) -> Option<DebugLocation<'m>> {
        assert!(self.is_instruction() || self.is_function());
        let line = ffi!(c::LLVMGetDebugLocLine(self.raw));
        let column = if self.is_function() { 0 } else { ffi!(c::LLVMGetDebugLocColumn(self.raw)) };
        let mut length = 0;
        let start = ffi!(c::LLVMGetDebugLocFilename(self.raw, &mut length));
        let file = self.borrowed(start, length as usize);
        (line != 0).then_some(DebugLocation { file, line, column })
    }
}

/// Constants and metadata.
impl<'m> Value<'m> {
    /// Whether this is a constant whose bits are all zero, or may be taken to be.
    pub fn is_zero_or_undefined(self) -> bool {
        self.is_undefined() || ffi!(c::LLVMIsNull(self.raw)) != 0
    }

    /// The bits of a scalar constant of up to 128 bits.
    pub fn constant_bits(self) -> Option<u128> {
        match self.ty().kind() {
            Kind::Int(..=64) if self.is_constant_int() => {
                Some(ffi!(c::LLVMConstIntGetZExtValue(self.raw)).into())
            }
            // The C interface reaches the upper bits only through the printed form.
            Kind::Int(bits @ ..=128) if self.is_constant_int() => {
                let signed: i128 = self.to_string().rsplit(' ').next()?.parse().ok()?;
                Some(signed as u128 & u128::MAX >> (128 - bits))
            }
            Kind::Float(bits) if self.is_constant_float() => {
                let context = ffi!(c::LLVMGetTypeContext(self.ty().raw));
                let integer = ffi!(c::LLVMIntTypeInContext(context, bits));
                Self::new(ffi!(c::LLVMConstBitCast(self.raw, integer)))?.constant_bits()
            }
            _ => None,
        }
    }

    /// One element of a constant vector, array or struct.
    pub fn element(self, index: u32) -> Option<Self> {
        assert!(self.is_constant());
        Self::new(ffi!(c::LLVMGetAggregateElement(self.raw, index)))
    }
}

/// Functions and variables.
impl<'m> Value<'m> {
    pub fn is_declaration(self) -> bool {
        self.declaration_flag() != 0
    }

    pub fn is_kernel(self) -> bool {
        self.calling_convention() == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    pub fn aliasee(self) -> Self {
        Self::present(self.raw_aliasee())
    }

    /// What a constant pointer names, behind any aliases and casts.
    pub fn without_casts(mut self) -> Self {
        loop {
            self = match self.opcode() {
                None if self.is_alias() => self.aliasee(),
                Some(Opcode::LLVMAddrSpaceCast) if self.is_constant() => self.operand(0),
                _ => return self,
            };
        }
    }

    /// Whether LLVM knows this function, and so has verified the types of its calls.
    pub fn is_known_intrinsic(self) -> bool {
        assert!(self.is_function());
        ffi!(c::LLVMGetIntrinsicID(self.raw)) != 0
    }

    /// The type of what a variable holds.
    pub fn content_type(self) -> Type<'m> {
        Type::new(self.raw_content_type())
    }

    pub fn initializer(self) -> Option<Self> {
        Self::new(self.raw_initializer())
    }

    pub fn return_type(self) -> Type<'m> {
        assert!(self.is_function());
        Type::new(ffi!(c::LLVMGetReturnType(self.raw_content_type())))
    }

    pub fn parameters(self) -> impl Iterator<Item = Self> {
        (0..self.parameter_count())
            .map(move |index| Self::present(ffi!(c::LLVMGetParam(self.raw, index))))
    }

    pub fn entry_block(self) -> Self {
        assert!(self.is_function() && !self.is_declaration());
        Self::present(ffi!(c::LLVMBasicBlockAsValue(c::LLVMGetEntryBasicBlock(self.raw))))
    }

    /// A function's blocks, in the module's order.
    pub fn blocks(self) -> impl Iterator<Item = Self> {
        iter::successors(Some(self.entry_block()), |block| {
            let next = ffi!(c::LLVMGetNextBasicBlock(c::LLVMValueAsBasicBlock(block.raw)));
            (!next.is_null()).then(|| Self::present(ffi!(c::LLVMBasicBlockAsValue(next))))
        })
    }

    /// Whether a function is `unnamed_addr` or `local_unnamed_addr`, as LLVM's optimiser leaves it.
    pub fn has_unnamed_address(self) -> bool {
        assert!(self.is_function());
        ffi!(c::LLVMGetUnnamedAddress(self.raw)) != LLVMUnnamedAddr::LLVMNoUnnamedAddr
    }

    fn attribute(self, index: u32, name: &str) -> Option<LLVMAttributeRef> {
        assert!(self.is_function());
        let kind = attribute_kind(name);
        Some(ffi!(c::LLVMGetEnumAttributeAtIndex(self.raw, index, kind))).filter(|a| !a.is_null())
    }

    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(LLVMAttributeFunctionIndex, name).is_some()
    }

    /// The type of the object that a pointer parameter passes by value.
    pub fn by_value_type(self, parameter: u32) -> Option<Type<'m>> {
        let attribute = self.attribute(parameter + 1, "byval")?;
        Some(Type::new(ffi!(c::LLVMGetTypeAttributeValue(attribute))))
    }

    pub fn parameter_has_attribute(self, parameter: u32, name: &str) -> bool {
        self.attribute(parameter + 1, name).is_some()
    }

    pub fn parameter_alignment(self, parameter: u32) -> Option<u64> {
        let attribute = self.attribute(parameter + 1, "align")?;
        Some(ffi!(c::LLVMGetEnumAttributeValue(attribute)))
    }
}

/// Blocks and instructions.
impl<'m> Value<'m> {
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        assert!(self.is_block());
        let first = Self::new(ffi!(c::LLVMGetFirstInstruction(c::LLVMValueAsBasicBlock(self.raw))));
        iter::successors(first, |inst| inst.next())
    }

    /// The instruction that follows this one in its block.
    pub fn next(self) -> Option<Self> {
        assert!(self.is_instruction());
        Self::new(ffi!(c::LLVMGetNextInstruction(self.raw)))
    }

    /// The block that an instruction is in.
    pub fn block(self) -> Option<Self> {
        let parent = || ffi!(c::LLVMBasicBlockAsValue(c::LLVMGetInstructionParent(self.raw)));
        self.is_instruction().then(parent).map(Self::present)
    }

    /// What uses an instruction's result, if that has exactly one use.
    pub fn only_user(self) -> Option<Self> {
        let first = self.is_instruction().then(|| ffi!(c::LLVMGetFirstUse(self.raw)))?;
        let is_only = !first.is_null() && ffi!(c::LLVMGetNextUse(first)).is_null();
        is_only.then(|| Self::present(ffi!(c::LLVMGetUser(first))))
    }

    pub fn terminator(self) -> Self {
        assert!(self.is_block());
        Self::present(ffi!(c::LLVMGetBasicBlockTerminator(c::LLVMValueAsBasicBlock(self.raw))))
    }

    /// The blocks that a terminator leads to. A switch's default comes first.
    pub fn successors(self) -> impl DoubleEndedIterator<Item = Self> {
        (0..self.successor_count()).map(move |index| {
            Self::present(ffi!(c::LLVMBasicBlockAsValue(c::LLVMGetSuccessor(self.raw, index))))
        })
    }

    /// The value of each case of a switch, in the order of its successors after the default.
    pub fn cases(self) -> impl Iterator<Item = Self> {
        assert!(self.opcode() == Some(Opcode::LLVMSwitch));
        #[cfg(feature = "llvm-22")]
        let case = move |index| Self::present(ffi!(c::LLVMGetSwitchCaseValue(self.raw, index)));
        #[cfg(feature = "llvm-19")]
        let case = move |index: u32| self.operand(2 * index);
        (1..self.successor_count()).map(case)
    }

    /// Each block that a phi names, with the value that it takes from there.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Self)> {
        (0..self.incoming_count()).map(move |index| {
            let source = ffi!(c::LLVMBasicBlockAsValue(c::LLVMGetIncomingBlock(self.raw, index)));
            (Self::new(source).expect("a phi names its blocks"), self.operand(index))
        })
    }

    pub fn allocated_type(self) -> Type<'m> {
        Type::new(self.raw_allocated_type())
    }

    /// The type that the first index of a `getelementptr` steps over.
    pub fn indexed_type(self) -> Type<'m> {
        assert!(self.opcode() == Some(Opcode::LLVMGetElementPtr));
        Type::new(ffi!(c::LLVMGetGEPSourceElementType(self.raw)))
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> &'m [u32] {
        let count = self.index_count() as usize;
        ffi!(slice::from_raw_parts(c::LLVMGetIndices(self.raw), count))
    }

    /// The lanes that a `shufflevector` picks; `None` where it does not care.
    pub fn shuffle_mask(self) -> impl Iterator<Item = Option<usize>> {
        (0..self.mask_length())
            .map(move |index| ffi!(c::LLVMGetMaskValue(self.raw, index)).try_into().ok())
    }

    pub fn is_volatile(self) -> bool {
        self.volatile_flag() != 0
    }

    /// The function that a call names, if it names one and passes what that function takes.
    pub fn callee(self) -> Option<Self> {
        self.named_callee().filter(|callee| callee.raw_content_type() == self.raw_called_type())
    }

    /// The function that a call names, whatever it passes.
    pub fn named_callee(self) -> Option<Self> {
        Some(Self::present(self.raw_callee()).without_casts()).filter(|callee| callee.is_function())
    }

    pub fn argument_alignment(self, argument: u32) -> Option<u64> {
        assert!(argument < self.argument_count());
        let kind = attribute_kind("align");
        let attribute = ffi!(c::LLVMGetCallSiteEnumAttribute(self.raw, argument + 1, kind));
        (!attribute.is_null()).then(|| ffi!(c::LLVMGetEnumAttributeValue(attribute)))
    }

    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.operands().take(self.argument_count() as usize)
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = take_message(ffi!(c::LLVMPrintValueToString(self.raw)));
        f.write_str(text.split(", !").next().unwrap_or_default().trim())
    }
}

fn attribute_kind(name: &str) -> u32 {
    ffi!(c::LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// Copies and frees a string that LLVM allocated.
fn take_message(message: *mut c_char) -> String {
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(c::LLVMDisposeMessage(message));
    text
}
