//! Operations in which every work-item of a group takes part.

use crate::{AluOp, Builder, Op, Type, Value, float_bits};

/// What the work-items of a group compute together, component by component. Values are combined
/// one after another, in the order of their work-items' linear ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Collective {
    /// `[value, x, y, z]`: the value of the work-item with this 64-bit local id.
    Broadcast,
    /// `[value]`: combines the values of all.
    Reduce(AluOp),
    /// `[value]`: combines the values up to the work-item's own.
    InclusiveScan(AluOp),
    /// `[value]`: combines the values before its own. The first gets [`Self::identity`].
    ExclusiveScan(AluOp),
}

impl Collective {
    /// The operation that combines two values.
    pub fn combiner(self) -> Option<AluOp> {
        match self {
            Self::Broadcast => None,
            Self::Reduce(op) | Self::InclusiveScan(op) | Self::ExclusiveScan(op) => Some(op),
        }
    }

    /// What no values combine to, if `op` may combine values of this type.
    pub fn identity(op: AluOp, ty: Type) -> Option<u64> {
        Some(match op {
            _ if !op.supports(ty.bits()) => return None,
            AluOp::IAdd | AluOp::FAdd | AluOp::IOr | AluOp::IXor | AluOp::UMax => 0,
            AluOp::IMul => 1,
            AluOp::FMul => float_bits(ty.bits(), 1.0),
            AluOp::IAnd | AluOp::UMin => ty.mask(),
            AluOp::IMin => ty.mask() >> 1,
            AluOp::IMax => ty.sign_bit(),
            AluOp::FMin => float_bits(ty.bits(), f64::INFINITY),
            AluOp::FMax => float_bits(ty.bits(), f64::NEG_INFINITY),
            _ => return None,
        })
    }

    /// The types of the operands for a value of type `ty`, if it may have that type.
    pub(crate) fn operands(self, ty: Type) -> Option<Vec<Type>> {
        match self.combiner() {
            Some(op) => Self::identity(op, ty).map(|_| vec![ty]),
            None => Some(vec![ty, Type::B64, Type::B64, Type::B64]),
        }
    }
}

impl Builder<'_> {
    /// A collective of a work-group, or `None` if the operands do not fit it. A broadcast's id may
    /// be narrower and have fewer axes.
    pub fn collective(&self, which: Collective, value: Value, id: &[Value]) -> Option<Value> {
        let ty = self.ty(value);
        let operands = which.operands(ty)?;
        let mut args = vec![value];
        args.extend(id.iter().map(|&along| self.u2u(64, along)));
        args.resize(args.len().max(operands.len()), self.constant(Type::B64, 0));
        let fits = self.func().types_of(&args) == operands;
        fits.then(|| self.emit(Op::Collective(which), ty, &args))
    }
}
