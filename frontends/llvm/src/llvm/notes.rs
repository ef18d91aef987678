//! What a module says beside its code: metadata, sections, scopes, bundles and assembly.

use std::ffi::CStr;
use std::ptr;

use inkwell::llvm_sys::core as c;
use inkwell::llvm_sys::debuginfo;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef};

use super::{DebugLocation, Module, Ordering, Value};

impl Module<'_> {
    pub fn layout_text(&self) -> String {
        self.0.get_data_layout().as_str().to_string_lossy().into_owned()
    }

    pub fn has_assembly(&self) -> bool {
        let mut length = 0;
        ffi!(c::LLVMGetModuleInlineAsm(self.0.as_mut_ptr(), &mut length));
        length != 0
    }

    /// The nodes in a list such as `!opencl.kernels`.
    pub fn named_metadata(&self, name: &CStr) -> Vec<Value<'_>> {
        let (module, name) = (self.0.as_mut_ptr(), name.as_ptr());
        let count = ffi!(c::LLVMGetNamedMetadataNumOperands(module, name));
        let mut nodes = vec![ptr::null_mut(); count as usize];
        ffi!(c::LLVMGetNamedMetadataOperands(module, name, nodes.as_mut_ptr()));
        nodes.into_iter().filter_map(Value::new).collect()
    }
}

impl<'m> Value<'m> {
    fn context(self) -> LLVMContextRef {
        ffi!(c::LLVMGetTypeContext(self.ty().raw))
    }

    /// The operands of the metadata of one kind on a function, variable or instruction.
    pub fn metadata(self, kind: &str) -> Vec<Self> {
        let (context, length) = (self.context(), kind.len() as u32);
        let kind = ffi!(c::LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), length));
        let node = if self.is_instruction() {
            Self::new(ffi!(c::LLVMGetMetadata(self.raw, kind)))
        } else if self.is_function() || self.is_variable() {
            let mut count = 0;
            let entries = ffi!(c::LLVMGlobalCopyAllMetadata(self.raw, &mut count));
            let node = (0..count as u32)
                .find(|&index| ffi!(c::LLVMValueMetadataEntriesGetKind(entries, index)) == kind)
                .map(|index| ffi!(c::LLVMValueMetadataEntriesGetMetadata(entries, index)));
            ffi!(c::LLVMDisposeValueMetadataEntries(entries));
            node.and_then(|node| Self::new(ffi!(c::LLVMMetadataAsValue(context, node))))
        } else {
            None
        };
        node.into_iter().flat_map(Self::operands).collect()
    }

    pub fn metadata_string(self) -> Option<String> {
        let mut length = 0;
        let start = ffi!(c::LLVMGetMDString(self.raw, &mut length));
        let text = self.borrowed(start, length as usize);
        (!start.is_null()).then(|| String::from_utf8_lossy(text).into_owned())
    }

    /// Whether a variable only holds text for annotations.
    pub fn is_in_metadata_section(self) -> bool {
        assert!(self.is_variable());
        let section = ffi!(c::LLVMGetSection(self.raw));
        !section.is_null() && ffi!(CStr::from_ptr(section)) == c"llvm.metadata"
    }

    pub fn is_thread_local(self) -> bool {
        assert!(self.is_variable());
        ffi!(c::LLVMIsThreadLocal(self.raw)) != 0
    }

    /// Whether an atomic instruction has `syncscope("name")`.
    pub fn has_sync_scope(self, name: &str) -> bool {
        assert!(self.is_instruction());
        #[cfg(feature = "llvm-19")]
        return self.to_string().contains(&format!("syncscope(\"{name}\")"));
        #[cfg(feature = "llvm-22")]
        {
            assert!(ffi!(c::LLVMIsAtomic(self.raw)) != 0);
            let id = ffi!(c::LLVMGetSyncScopeID(self.context(), name.as_ptr().cast(), name.len()));
            ffi!(c::LLVMGetAtomicSyncScopeID(self.raw)) == id
        }
    }

    /// Whether this is a sum, a difference or a product that has `nsw`.
    pub fn must_not_wrap(self) -> bool {
        use super::Opcode::{LLVMAdd, LLVMMul, LLVMSub};
        self.is_instruction()
            && matches!(self.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul))
            && ffi!(c::LLVMGetNSW(self.raw)) != 0
    }

    /// The order of a `cmpxchg` that finds another value.
    pub fn failure_ordering(self) -> Ordering {
        assert!(!ffi!(c::LLVMIsAAtomicCmpXchgInst(self.raw)).is_null());
        ffi!(c::LLVMGetCmpXchgFailureOrdering(self.raw))
    }

    /// The names of a call's operand bundles.
    pub fn bundle_tags(self) -> Vec<String> {
        assert!(!ffi!(c::LLVMIsACallInst(self.raw)).is_null());
        let tag = |index| {
            let bundle = ffi!(c::LLVMGetOperandBundleAtIndex(self.raw, index));
            let mut length = 0;
            let start = ffi!(c::LLVMGetOperandBundleTag(bundle, &mut length));
            let tag = String::from_utf8_lossy(self.borrowed(start, length)).into_owned();
            ffi!(c::LLVMDisposeOperandBundle(bundle));
            tag
        };
        (0..ffi!(c::LLVMGetNumOperandBundles(self.raw))).map(tag).collect()
    }

    /// The text and the constraints of the inline assembly that a call runs, if it does.
    pub fn assembly(self) -> Option<(&'m [u8], &'m [u8])> {
        let assembly = Self::new(ffi!(c::LLVMIsAInlineAsm(self.raw_callee())))?.raw;
        let mut length = 0;
        let start = ffi!(c::LLVMGetInlineAsmAsmString(assembly, &mut length));
        let text = self.borrowed(start, length);
        let start = ffi!(c::LLVMGetInlineAsmConstraintString(assembly, &mut length));
        Some((text, self.borrowed(start, length)))
    }
}

impl<'m> Value<'m> {
    /// The calls that LLVM inlined this instruction through, the innermost first.
    pub fn inlined_at(self) -> Vec<DebugLocation<'m>> {
        /// Damaged metadata may hold a cycle.
        const LONGEST: usize = 64;
        let known = |node: LLVMMetadataRef| (!node.is_null()).then_some(node);
        let outer =
            |&node: &LLVMMetadataRef| known(ffi!(debuginfo::LLVMDILocationGetInlinedAt(node)));
        let describe = |node| {
            let scope = known(ffi!(debuginfo::LLVMDILocationGetScope(node)))?;
            let file = known(ffi!(debuginfo::LLVMDIScopeGetFile(scope)))?;
            let mut length = 0;
            let start = ffi!(debuginfo::LLVMDIFileGetFilename(file, &mut length));
            let line = ffi!(debuginfo::LLVMDILocationGetLine(node));
            let column = ffi!(debuginfo::LLVMDILocationGetColumn(node));
            let file = self.borrowed(start, length as usize);
            (line != 0).then_some(DebugLocation { file, line, column })
        };
        if !self.is_instruction() {
            return Vec::new();
        }
        let own = known(ffi!(debuginfo::LLVMInstructionGetDebugLoc(self.raw)));
        std::iter::successors(own, outer).skip(1).take(LONGEST).filter_map(describe).collect()
    }
}

/// A line and a column.
pub(crate) type Position = (u32, u32);

impl Value<'_> {
    /// Where the statement starts and ends, if this branch closes a loop and clang has said so.
    pub fn loop_statement(self) -> Option<[Position; 2]> {
        let position = |operand: Self| {
            let node = ffi!(c::LLVMValueAsMetadata(operand.raw));
            let is_location = ffi!(debuginfo::LLVMGetMetadataKind(node)) as u32
                == debuginfo::LLVMMetadataKind::LLVMDILocationMetadataKind as u32;
            is_location.then(|| {
                let line = ffi!(debuginfo::LLVMDILocationGetLine(node));
                (line, ffi!(debuginfo::LLVMDILocationGetColumn(node)))
            })
        };
        let mut positions = self.metadata("llvm.loop").into_iter().filter_map(position);
        Some([positions.next()?, positions.next()?])
    }
}
