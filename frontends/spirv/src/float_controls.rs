//! What an entry point requires of arithmetic on floats, in all the functions that it reaches.

use spirv::{Decoration, ExecutionMode, FPFastMathMode, Op};
use trefoil_nir::Rounding;

use crate::binary::Id;
use crate::error::{Error, Result, invalid};
use crate::modes::Mode;
use crate::module::Unit;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FloatControls {
    /// For 16, 32 and 64 bits.
    widths: [Controls; 3],
}

/// The controls of one width.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Controls {
    pub rounding: Rounding,
    pub flushes_denormals: bool,
    /// Whether operations may be merged, at the cost of rounding, signed zeros and NaNs.
    pub is_relaxed: bool,
}

impl Controls {
    const EXACT: Self =
        Self { rounding: Rounding::NearestEven, flushes_denormals: false, is_relaxed: false };
}

impl FloatControls {
    pub const EXACT: Self = Self { widths: [Controls::EXACT; 3] };

    pub fn of(&self, bits: u32) -> Controls {
        position(bits).map_or(Controls::EXACT, |position| self.widths[position])
    }

    pub fn flushes_any(&self) -> bool {
        self.widths.iter().any(|width| width.flushes_denormals)
    }

    /// Whether some result differs from that of IEEE 754's default environment.
    pub fn change_results(&self) -> bool {
        self.flushes_any() || self.widths.iter().any(|it| it.rounding != Rounding::NearestEven)
    }

    fn width_mut(&mut self, bits: u32) -> Result<&mut Controls> {
        let position = position(bits).ok_or_else(|| invalid!("no float has {bits} bits"))?;
        Ok(&mut self.widths[position])
    }

    fn make_exact(&mut self) {
        for width in &mut self.widths {
            width.is_relaxed = false;
        }
    }

    /// Applies a mode whose operand is a width.
    fn apply(&mut self, mode: &Mode) -> Result<()> {
        use ExecutionMode as M;
        let change: fn(&mut Controls) = match mode.kind {
            M::RoundingModeRTE => |it| it.rounding = Rounding::NearestEven,
            M::RoundingModeRTZ => |it| it.rounding = Rounding::TowardZero,
            M::RoundingModeRTPINTEL => |it| it.rounding = Rounding::Up,
            M::RoundingModeRTNINTEL => |it| it.rounding = Rounding::Down,
            M::DenormPreserve => |it| it.flushes_denormals = false,
            M::DenormFlushToZero => |it| it.flushes_denormals = true,
            M::SignedZeroInfNanPreserve => |it| it.is_relaxed = false,
            _ => return Ok(()),
        };
        let [_, _, bits] = mode.inst.words()?;
        change(self.width_mut(bits)?);
        Ok(())
    }
}

fn position(bits: u32) -> Option<usize> {
    [16, 32, 64].iter().position(|&width| width == bits)
}

/// Whether fast-math flags grant every liberty that relaxed operations take.
pub(crate) fn allows_relaxing(flags: u32) -> bool {
    use FPFastMathMode as F;
    let needed = F::NOT_NAN | F::NOT_INF | F::NSZ | F::ALLOW_CONTRACT | F::ALLOW_REASSOC;
    let flags = F::from_bits_truncate(flags);
    flags.contains(F::FAST) || flags.contains(needed)
}

impl Unit<'_> {
    /// What holds where no mode says otherwise. Only a shader's arithmetic is ever relaxed, and not
    /// if an output has to be the same as in other shaders, which might merge differently.
    pub fn usual_controls(&self) -> FloatControls {
        let is_relaxed = self.shader.is_some() && !self.annotations.has_any(Decoration::Invariant);
        FloatControls { widths: [Controls { is_relaxed, ..Controls::EXACT }; 3] }
    }

    /// The part of an entry point's controls that is known before any constant is.
    pub fn literal_controls(&self, function: Id) -> Result<FloatControls, Error> {
        let mut controls = self.usual_controls();
        for mode in self.modes.of(function).iter().filter(|it| it.inst.op == Op::ExecutionMode) {
            controls.apply(mode).map_err(|fault| fault.at(&mode.inst))?;
        }
        Ok(controls)
    }

    pub fn controls_of(&self, function: Id) -> Result<FloatControls, Error> {
        let mut controls = self.literal_controls(function)?;
        if self.modes.has(function, ExecutionMode::ContractionOff) {
            controls.make_exact();
        }
        if self.modes.has(function, ExecutionMode::FPFastMathDefault) {
            // A width that no mode names is granted nothing.
            let before = controls;
            controls.make_exact();
            for mode in self.modes.of(function) {
                let granted = self.relaxed_width(mode).map_err(|fault| fault.at(&mode.inst))?;
                if let Some(position) = granted.and_then(position) {
                    controls.widths[position] = before.widths[position];
                }
            }
        }
        Ok(controls)
    }

    /// The width whose arithmetic a mode allows to be relaxed, if it does.
    fn relaxed_width(&self, mode: &Mode) -> Result<Option<u32>> {
        if mode.kind != ExecutionMode::FPFastMathDefault {
            return Ok(None);
        }
        let [_, _, ty, flags] = mode.inst.words()?;
        let is_allowed = allows_relaxing(self.required_bits(flags)? as u32);
        Ok(self.types.float_bits(ty).filter(|_| is_allowed))
    }
}
