//! Operands that are written as names.

use rspirv::dr::Operand;
use rspirv::grammar::{LogicalOperand, OperandKind};

/// The word for `text`, and the operands that it calls for.
pub fn read(kind: OperandKind, text: &str) -> Option<(u32, Vec<LogicalOperand>)> {
    macro_rules! by_kind {
        (masks: $($mask:ident)*; values: $($value:ident)*;) => {
            match kind {
                $(OperandKind::$mask => {
                    let mut flags = spirv::$mask::empty();
                    for name in text.split('|').filter(|&name| name != "None") {
                        let mut all = <spirv::$mask as bitflags::Flags>::FLAGS.iter();
                        flags |= *all.find(|flag| is_spelling_of(name, flag.name()))?.value();
                    }
                    // Each bit's operands come in the order of the bits.
                    let bits = (0..32).map(|bit| flags & spirv::$mask::from_bits_retain(1 << bit));
                    let following = bits.flat_map(|bit| Operand::$mask(bit).additional_operands());
                    Some((flags.bits(), following.collect()))
                })*
                $(OperandKind::$value => {
                    // A Rust name cannot start with a digit, as `2D` does.
                    let with_prefix = || format!("{}{text}", stringify!($value)).parse();
                    let value: spirv::$value = text.parse().or_else(|_| with_prefix()).ok()?;
                    Some((value as u32, Operand::$value(value).additional_operands()))
                })*
                // These only describe the source, and nothing reads them.
                OperandKind::Debuginfo(_) | OperandKind::OpenclDebuginfo100(_) => {
                    Some((0, Vec::new()))
                }
                _ => Some((text.parse().ok()?, Vec::new())),
            }
        };
    }
    by_kind! {
        masks:
            ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl
            MemorySemantics MemoryAccess KernelProfilingInfo RayFlags FragmentShadingRate
            RawAccessChainOperands CooperativeMatrixOperands;
        values:
            SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode
            StorageClass Dim SamplerAddressingMode SamplerFilterMode ImageFormat
            ImageChannelOrder ImageChannelDataType FPRoundingMode FPDenormMode
            FPOperationMode LinkageType AccessQualifier HostAccessQualifier
            FunctionParameterAttribute Decoration BuiltIn Scope GroupOperation
            KernelEnqueueFlags Capability PackedVectorFormat InitializationModeQualifier
            LoadCacheControl StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding;
    }
}

/// Whether `MinLod` is `MIN_LOD`.
fn is_spelling_of(name: &str, constant: &str) -> bool {
    let letters = |text: &str| text.replace('_', "").to_ascii_uppercase();
    letters(name) == letters(constant)
}
