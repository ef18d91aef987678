//! The nodes of debug information, and the records that tie its variables to values.

use std::ptr;

use inkwell::llvm_sys::core as c;
use inkwell::llvm_sys::debuginfo::{self as di, LLVMMetadataKind as MetadataKind};
use inkwell::llvm_sys::prelude::LLVMMetadataRef;

use super::Value;

/// A node of metadata.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Node<'m>(Value<'m>);

/// What an instruction says of a variable just before it runs.
pub(crate) struct Record<'m> {
    pub variable: Node<'m>,
    pub value: Value<'m>,
    /// Whether the value points to the variable, rather than being what it holds.
    pub is_address: bool,
}

impl<'m> Value<'m> {
    fn node_of(self, raw: LLVMMetadataRef) -> Option<Node<'m>> {
        let context = ffi!(c::LLVMGetTypeContext(self.ty().raw));
        (!raw.is_null()).then(|| Node(Self::present(ffi!(c::LLVMMetadataAsValue(context, raw)))))
    }

    fn as_node(self) -> Option<Node<'m>> {
        (!ffi!(c::LLVMIsAMDNode(self.raw)).is_null()).then_some(Node(self))
    }

    pub fn subprogram(self) -> Option<Node<'m>> {
        assert!(self.is_function());
        self.node_of(ffi!(di::LLVMGetSubprogram(self.raw)))
    }

    /// The innermost scope of an instruction.
    pub fn debug_scope(self) -> Option<Node<'m>> {
        assert!(self.is_instruction());
        let location = self.node_of(ffi!(di::LLVMInstructionGetDebugLoc(self.raw)))?;
        self.node_of(ffi!(di::LLVMDILocationGetScope(location.raw())))
    }

    /// What the source calls a variable of the module.
    pub fn debug_variable(self) -> Option<Node<'m>> {
        let variable = self.metadata("dbg").first()?.as_node()?;
        variable.is(MetadataKind::LLVMDIGlobalVariableMetadataKind).then_some(variable)
    }

    /// Those that name a whole variable plainly. LLVM 19 has no way to read any.
    #[cfg(feature = "llvm-19")]
    pub fn debug_records(self) -> Vec<Record<'m>> {
        Vec::new()
    }

    /// Those that name a whole variable plainly.
    #[cfg(not(feature = "llvm-19"))]
    pub fn debug_records(self) -> Vec<Record<'m>> {
        use inkwell::llvm_sys::LLVMDbgRecordKind as Kind;
        assert!(self.is_instruction());
        let present = |record: inkwell::llvm_sys::prelude::LLVMDbgRecordRef| {
            (!record.is_null()).then_some(record)
        };
        let first = present(ffi!(c::LLVMGetFirstDbgRecord(self.raw)));
        let read = |record| {
            let is_address = match ffi!(c::LLVMDbgRecordGetKind(record)) {
                Kind::LLVMDbgRecordDeclare => true,
                Kind::LLVMDbgRecordValue => false,
                _ => return None,
            };
            let expression = self.node_of(ffi!(c::LLVMDbgVariableRecordGetExpression(record)))?;
            // For SPIR, clang only adds the step from a number to its address space.
            let steps = expression.0.to_string();
            let is_plain = steps.ends_with("!DIExpression()")
                || (is_address && steps.ends_with("DW_OP_xderef)"));
            if !is_plain {
                return None;
            }
            let variable = self.node_of(ffi!(c::LLVMDbgVariableRecordGetVariable(record)))?;
            let value = Self::new(ffi!(c::LLVMDbgVariableRecordGetValue(record, 0)))?;
            Some(Record { variable, value, is_address })
        };
        let next = |&record: &_| present(ffi!(c::LLVMGetNextDbgRecord(record)));
        std::iter::successors(first, next).filter_map(read).collect()
    }
}

impl<'m> Node<'m> {
    fn raw(self) -> LLVMMetadataRef {
        ffi!(c::LLVMValueAsMetadata(self.0.raw))
    }

    fn is(self, kind: MetadataKind) -> bool {
        ffi!(di::LLVMGetMetadataKind(self.raw())) as u32 == kind as u32
    }

    fn operand(self, index: usize) -> Option<Value<'m>> {
        let mut operands =
            vec![ptr::null_mut(); ffi!(c::LLVMGetMDNodeNumOperands(self.0.raw)) as usize];
        ffi!(c::LLVMGetMDNodeOperands(self.0.raw, operands.as_mut_ptr()));
        Value::new(*operands.get(index)?)
    }

    fn is_variable(self) -> bool {
        self.is(MetadataKind::LLVMDILocalVariableMetadataKind)
            || self.is(MetadataKind::LLVMDIGlobalVariableMetadataKind)
    }

    fn is_type(self) -> bool {
        self.is(MetadataKind::LLVMDIBasicTypeMetadataKind)
            || self.is(MetadataKind::LLVMDIDerivedTypeMetadataKind)
            || self.is(MetadataKind::LLVMDICompositeTypeMetadataKind)
    }

    pub fn is_subprogram(self) -> bool {
        self.is(MetadataKind::LLVMDISubprogramMetadataKind)
    }

    /// Of a variable, a type or a function. Empty if it has none.
    pub fn name(self) -> String {
        let name = self.operand(if self.is_variable() { 1 } else { 2 });
        name.and_then(Value::metadata_string).unwrap_or_default()
    }

    /// The scope around a variable or a block. A function has none.
    pub fn scope(self) -> Option<Self> {
        let is_block = self.is(MetadataKind::LLVMDILexicalBlockMetadataKind)
            || self.is(MetadataKind::LLVMDILexicalBlockFileMetadataKind);
        let position = if self.is_variable() { Some(0) } else { is_block.then_some(1) };
        self.operand(position?)?.as_node()
    }

    /// Where a variable is declared.
    pub fn line(self) -> u32 {
        assert!(self.is_variable());
        ffi!(di::LLVMDIVariableGetLine(self.raw()))
    }

    /// A field that the C interface has no other way to, such as `encoding`.
    pub fn printed_field(self, name: &str) -> Option<String> {
        let text = self.0.to_string();
        let (_, rest) = text.split_once(&format!(" {name}: "))?;
        Some(rest.split([',', ')']).next()?.to_owned())
    }

    /// The operands after a type's name, whose positions differ between versions of LLVM.
    fn later_nodes(self) -> impl Iterator<Item = Self> {
        (3..8).filter_map(move |index| self.operand(index)?.as_node())
    }

    /// The type of a variable or a member, or the one that a type is made of.
    pub fn base_type(self) -> Option<Self> {
        self.later_nodes().find(|node| node.is_type())
    }

    /// The members of a struct, or the dimensions of an array.
    pub fn elements(self) -> Vec<Self> {
        let list = self.later_nodes().find(|node| node.is(MetadataKind::LLVMMDTupleMetadataKind));
        list.into_iter().flat_map(|list| list.0.operands()).filter_map(Value::as_node).collect()
    }

    /// The name and the value of an element of an enumeration.
    pub fn enumerator(self) -> Option<(String, i64)> {
        Some((self.operand(0)?.metadata_string()?, self.printed_field("value")?.parse().ok()?))
    }

    /// The length of a dimension, if it is a constant.
    pub fn count(self) -> Option<u32> {
        let count = self.operand(0).filter(|count| count.is_constant_int())?;
        count.constant_bits()?.try_into().ok()
    }

    /// The DWARF tag of a type or a member.
    pub fn type_tag(self) -> Option<u16> {
        self.is_type().then(|| ffi!(di::LLVMGetDINodeTag(self.raw())))
    }

    /// The size and the offset of a type or a member, in bytes.
    pub fn size_and_offset(self) -> [u32; 2] {
        assert!(self.is_type());
        let bits = [
            ffi!(di::LLVMDITypeGetSizeInBits(self.raw())),
            ffi!(di::LLVMDITypeGetOffsetInBits(self.raw())),
        ];
        bits.map(|bits| (bits / 8).try_into().unwrap_or(u32::MAX))
    }

    pub fn is_vector(self) -> bool {
        assert!(self.is_type());
        ffi!(di::LLVMDITypeGetFlags(self.raw())) & di::LLVMDIFlagVector != 0
    }

    pub fn is_static_member(self) -> bool {
        assert!(self.is_type());
        ffi!(di::LLVMDITypeGetFlags(self.raw())) & di::LLVMDIFlagStaticMember != 0
    }
}
