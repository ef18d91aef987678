//! Execution modes. Each is honoured, known to change nothing here, or refused by name.

use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, Op};
use trefoil_nir::Kernel;

use crate::binary::{Id, Instruction};
use crate::error::{Error, Result, invalid, unsupported};
use crate::module::Unit;

/// The most lanes that the engines give a sub-group.
const MAX_SUB_GROUP_SIZE: u64 = 64;

#[derive(Clone, Copy)]
pub(crate) struct Mode<'a> {
    pub kind: ExecutionMode,
    /// The words after the mode's number.
    pub operands: &'a [u32],
    pub inst: Instruction<'a>,
}

/// The modes of each entry point, by its function.
#[derive(Default)]
pub(crate) struct Modes<'a>(FxHashMap<Id, Vec<Mode<'a>>>);

impl<'a> Modes<'a> {
    pub fn collect(declarations: &[Instruction<'a>]) -> Result<Self, Error> {
        let mut modes = Self::default();
        for inst in declarations {
            if matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId) {
                modes.add(inst).map_err(|fault| fault.at(inst))?;
            }
        }
        Ok(modes)
    }

    fn add(&mut self, inst: &Instruction<'a>) -> Result<()> {
        let [function, number] = inst.words()?;
        let kind = ExecutionMode::from_u32(number)
            .ok_or_else(|| unsupported!("the execution mode {number}"))?;
        if !is_honoured(kind) && !changes_nothing(kind) {
            return Err(unsupported!("the execution mode {kind:?}"));
        }
        let mode = Mode { kind, operands: inst.words_from(2), inst: *inst };
        self.0.entry(function).or_default().push(mode);
        Ok(())
    }

    pub fn of(&self, function: Id) -> &[Mode<'a>] {
        self.0.get(&function).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, function: Id, kind: ExecutionMode) -> bool {
        self.of(function).iter().any(|mode| mode.kind == kind)
    }
}

fn is_honoured(mode: ExecutionMode) -> bool {
    use ExecutionMode as M;
    matches!(
        mode,
        M::LocalSize
            | M::LocalSizeId
            | M::Initializer
            | M::SubgroupSize
            | M::SubgroupsPerWorkgroup
            | M::SubgroupsPerWorkgroupId
            | M::PixelCenterInteger
            | M::RequireFullQuadsKHR
            | M::DerivativeGroupLinearKHR
            | M::DerivativeGroupQuadsKHR
            | M::RoundingModeRTE
            | M::RoundingModeRTZ
            | M::RoundingModeRTPINTEL
            | M::RoundingModeRTNINTEL
            | M::DenormPreserve
            | M::DenormFlushToZero
            | M::SignedZeroInfNanPreserve
            | M::ContractionOff
            | M::FPFastMathDefault
    )
}

fn changes_nothing(mode: ExecutionMode) -> bool {
    use ExecutionMode as M;
    match mode {
        // These ask for what is always done.
        M::MaximallyReconvergesKHR | M::SubgroupUniformControlFlowKHR | M::QuadDerivativesKHR => {
            true
        }
        M::Shader64BitIndexingEXT | M::FloatingPointModeIEEEINTEL => true,
        // No two fragments of a launch share a pixel.
        M::PixelInterlockOrderedEXT
        | M::PixelInterlockUnorderedEXT
        | M::SampleInterlockOrderedEXT
        | M::SampleInterlockUnorderedEXT
        | M::ShadingRateInterlockOrderedEXT
        | M::ShadingRateInterlockUnorderedEXT
        | M::NonCoherentColorAttachmentReadEXT
        | M::NonCoherentDepthAttachmentReadEXT
        | M::NonCoherentStencilAttachmentReadEXT => true,
        // These speak to the rasteriser and its tests, which are not there.
        M::OriginUpperLeft
        | M::OriginLowerLeft
        | M::Xfb
        | M::EarlyFragmentTests
        | M::EarlyAndLateFragmentTestsAMD
        | M::PostDepthCoverage
        | M::DepthReplacing
        | M::DepthGreater
        | M::DepthLess
        | M::DepthUnchanged
        | M::StencilRefReplacingEXT
        | M::StencilRefUnchangedFrontAMD
        | M::StencilRefGreaterFrontAMD
        | M::StencilRefLessFrontAMD
        | M::StencilRefUnchangedBackAMD
        | M::StencilRefGreaterBackAMD
        | M::StencilRefLessBackAMD => true,
        // Promises, and advice on speed.
        M::LocalSizeHint
        | M::LocalSizeHintId
        | M::VecTypeHint
        | M::MaxWorkgroupSizeINTEL
        | M::MaxWorkDimINTEL
        | M::NoGlobalOffsetINTEL
        | M::NumSIMDWorkitemsINTEL
        | M::SchedulerTargetFmaxMhzINTEL
        | M::StreamingInterfaceINTEL
        | M::RegisterMapInterfaceINTEL
        | M::MaximumRegistersINTEL
        | M::MaximumRegistersIdINTEL
        | M::NamedMaximumRegistersINTEL => true,
        _ => false,
    }
}

impl Unit<'_> {
    /// The first `N` operands of a mode, which are literals or the ids of constants.
    pub fn mode_numbers<const N: usize>(&self, mode: &Mode) -> Result<[u64; N]> {
        let words: &[u32; N] =
            mode.operands.first_chunk().ok_or_else(|| invalid!("an operand is missing"))?;
        let mut numbers = words.map(u64::from);
        if mode.inst.op == Op::ExecutionModeId {
            for (number, &id) in numbers.iter_mut().zip(words) {
                *number = self.required_bits(id)?;
            }
        }
        Ok(numbers)
    }

    /// Notes in `kernel` what a mode requires of its sub-groups, if anything.
    pub fn apply_sub_group_mode(&self, kernel: &mut Kernel, mode: &Mode) -> Result<()> {
        match mode.kind {
            ExecutionMode::SubgroupSize => {
                let [size] = self.mode_numbers(mode)?;
                if !size.is_power_of_two() || size > MAX_SUB_GROUP_SIZE {
                    return Err(unsupported!(
                        "a SubgroupSize of {size}, which is no power of two up to \
                         {MAX_SUB_GROUP_SIZE},"
                    ));
                }
                kernel.required_sub_group_size = Some(size as u32);
            }
            ExecutionMode::SubgroupsPerWorkgroup | ExecutionMode::SubgroupsPerWorkgroupId => {
                let [count] = self.mode_numbers(mode)?;
                if !(1..=Kernel::MAX_GROUP_SIZE.into()).contains(&count) {
                    return Err(unsupported!("a work-group of {count} sub-groups"));
                }
                kernel.required_sub_group_count = Some(count as u32);
            }
            _ => {}
        }
        Ok(())
    }
}
