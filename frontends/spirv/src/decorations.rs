//! Which decorations are understood. Any other is refused where what it decorates is used.

use spirv::{Decoration, FunctionParameterAttribute};

use crate::error::{Result, invalid, unsupported};
use crate::function::rounding_mode;

/// DPC++ writes the decorations of `device_global` with the numbers of a draft.
pub(crate) fn registered_number(number: u32) -> u32 {
    match number {
        6147 => Decoration::HostAccessINTEL as u32,
        6148 => Decoration::InitModeALTERA as u32,
        6149 => Decoration::ImplementInRegisterMapALTERA as u32,
        _ => number,
    }
}

pub(crate) fn check(number: u32, operands: &[u32]) -> Result<()> {
    let kind =
        Decoration::from_u32(number).ok_or_else(|| unsupported!("the decoration {number}"))?;
    let first = || operands.first().copied().ok_or_else(|| invalid!("{kind:?} lacks its operand"));
    match kind {
        Decoration::FPRoundingMode => rounding_mode(first()?).map(drop),
        // `ByVal` is honoured. The other attributes are promises, or concern a calling convention.
        Decoration::FuncParamAttr => match FunctionParameterAttribute::from_u32(first()?) {
            Some(_) => Ok(()),
            None => Err(unsupported!("the parameter attribute {}", first()?)),
        },
        _ if is_honoured(kind) || changes_nothing(kind) => Ok(()),
        _ => Err(unsupported!("the decoration {kind:?}")),
    }
}

fn is_honoured(kind: Decoration) -> bool {
    use Decoration as D;
    matches!(
        kind,
        D::SpecId
            | D::BuiltIn
            | D::LinkageAttributes
            | D::Volatile
            | D::NonWritable
            | D::Block
            | D::BufferBlock
            | D::Binding
            | D::DescriptorSet
            | D::Location
            | D::Flat
            | D::Offset
            | D::ArrayStride
            | D::MatrixStride
            | D::RowMajor
            | D::ColMajor
            | D::CPacked
            | D::Alignment
            | D::AlignmentId
            | D::SaturatedConversion
            | D::NoContraction
            | D::FPFastMathMode
            | D::Invariant
            | D::HostAccessINTEL
            | D::FPMaxErrorDecorationINTEL
    )
}

fn changes_nothing(kind: Decoration) -> bool {
    use Decoration as D;
    match kind {
        // These ask for what is always done.
        D::Aliased | D::AliasedPointer | D::Coherent | D::NonUniform => true,
        // Promises and permissions.
        D::RelaxedPrecision
        | D::Restrict
        | D::RestrictPointer
        | D::Constant
        | D::NonReadable
        | D::Uniform
        | D::UniformId
        | D::MaxByteOffset
        | D::MaxByteOffsetId
        | D::NoSignedWrap
        | D::NoUnsignedWrap
        | D::AliasScopeINTEL
        | D::NoAliasINTEL => true,
        // These speak to the stages around a shader. Here each variable is an array of its own.
        D::NoPerspective
        | D::Centroid
        | D::Sample
        | D::Patch
        | D::Component
        | D::Index
        | D::InputAttachmentIndex
        | D::Stream
        | D::XfbBuffer
        | D::XfbStride
        | D::PerPrimitiveEXT
        | D::PerVertexKHR
        | D::PerViewNV
        | D::OverrideCoverageNV
        | D::ViewportRelativeNV
        | D::SecondaryViewportRelativeNV => true,
        // Notes for the host. A block's offsets are stated whatever its layout is called.
        D::GLSLShared | D::GLSLPacked | D::CounterBuffer | D::UserSemantic | D::UserTypeGOOGLE => {
            true
        }
        // Advice on speed.
        D::CacheControlLoadINTEL
        | D::CacheControlStoreINTEL
        | D::ReferencedIndirectlyINTEL
        | D::StackCallINTEL => true,
        // Altera's say how to lay out an FPGA, but for the one that makes a pipe.
        _ => kind != D::IOPipeStorageALTERA && format!("{kind:?}").ends_with("ALTERA"),
    }
}
