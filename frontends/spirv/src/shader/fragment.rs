//! Derivatives, helpers and `discard`.
//!
//! A quad is four neighbouring lanes: left and right of an even row, then of the row after it.

use spirv::{Op, StorageClass};
use trefoil_nir::{
    Access, AluOp, Builder, SubGroupFunction, SystemValue, Terminator, Type, Value, Values,
};

use super::STATE;
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid};
use crate::function::{Body, rounded};

/// With rows of two, the order of linear ids puts each quad's lanes together.
pub const QUAD_GROUP: [u32; 3] = [2, 32, 1];

/// The bit of a lane's number that tells its column, and the one that tells its row.
pub const ACROSS: u32 = 1;
pub const DOWN: u32 = 2;

pub fn needs_quads(op: Op) -> bool {
    derivative(op).is_some()
        || matches!(
            op,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageQueryLod
                | Op::GroupNonUniformQuadBroadcast
                | Op::GroupNonUniformQuadSwap
                | Op::GroupNonUniformQuadAllKHR
                | Op::GroupNonUniformQuadAnyKHR
        )
}

/// The directions that an instruction differentiates in, and whether it does so coarsely.
pub fn derivative(op: Op) -> Option<(&'static [u32], bool)> {
    Some(match op {
        Op::DPdx | Op::DPdxFine => (&[ACROSS], false),
        Op::DPdy | Op::DPdyFine => (&[DOWN], false),
        Op::Fwidth | Op::FwidthFine => (&[ACROSS, DOWN], false),
        Op::DPdxCoarse => (&[ACROSS], true),
        Op::DPdyCoarse => (&[DOWN], true),
        Op::FwidthCoarse => (&[ACROSS, DOWN], true),
        _ => return None,
    })
}

/// A fragment's two private bytes: whether it is a helper, and whether it has been discarded.
#[derive(Clone, Copy)]
pub struct State {
    pub address: Value,
}

const IS_HELPER: u32 = 0;
const IS_DISCARDED: u32 = 1;

impl State {
    pub fn add(b: &Builder) -> Self {
        let place = b.deref_var(b.add_variable("state", 2, 1));
        let state = Self { address: b.address_from_deref(place) };
        for flag in [IS_HELPER, IS_DISCARDED] {
            state.set(b, flag, b.constant(Type::BOOL, 0));
        }
        state
    }

    pub fn is_helper(self, b: &Builder) -> Value {
        self.get(b, IS_HELPER)
    }

    pub fn set_helper(self, b: &Builder, truth: Value) {
        self.set(b, IS_HELPER, truth);
    }

    fn get(self, b: &Builder, flag: u32) -> Value {
        let place = b.deref_struct(b.deref(self.address), flag);
        b.ine(b.load_deref(Type::B8, place, Access::aligned(1)), 0)
    }

    fn set(self, b: &Builder, flag: u32, truth: Value) {
        b.store_deref(
            b.deref_struct(b.deref(self.address), flag),
            b.u2u(8, truth),
            Access::aligned(1),
        );
    }
}

impl Body<'_, '_, '_> {
    fn state(&self) -> Result<State> {
        let address =
            self.single(STATE).map_err(|_| invalid!("only a fragment shader can have it"))?;
        Ok(State { address })
    }

    pub(super) fn is_helper(&self) -> Value {
        self.state()
            .map_or_else(|_| self.b.constant(Type::BOOL, 0), |state| state.is_helper(self.b))
    }

    pub(super) fn demote(&self) -> Result<()> {
        self.state().map(|state| state.set_helper(self.b, self.b.constant(Type::BOOL, 1)))
    }

    /// Marks the fragment as discarded, and gives the way out of this function.
    pub fn discard(&self) -> Result<Terminator> {
        self.demote()?;
        self.state()?.set(self.b, IS_DISCARDED, self.b.constant(Type::BOOL, 1));
        Ok(self.early_return())
    }

    /// After a call of a function that may discard, leaves this one too if it did.
    pub(super) fn return_if_discarded(&self, callee: Id) -> Result<()> {
        if self.unit.dialect()?.usage.functions.get(&callee).is_some_and(|reach| reach.discards) {
            let (b, leave, stay) = (self.b, self.b.add_block(), self.b.add_block());
            b.branch(self.state()?.get(b, IS_DISCARDED), leave, stay);
            b.switch_to(leave);
            b.terminate(self.early_return());
            b.switch_to(stay);
        }
        Ok(())
    }

    fn early_return(&self) -> Terminator {
        let results = self.b.func().results.clone();
        Terminator::Return(results.into_iter().map(|ty| self.b.constant(ty, 0)).collect())
    }

    /// Whether a helper must leave out a write through this pointer.
    pub(super) fn is_hidden_from_helpers(&self, pointer: Id) -> Result<bool> {
        use StorageClass as C;
        let (class, _) = self.unit.types.pointer(self.type_of(pointer)?)?;
        Ok(self.unit.dialect()?.usage.has_helpers
            && !matches!(class, C::Function | C::Private | C::Output | C::Workgroup))
    }

    /// Builds `effect` for all but helpers, which get zeros of the types `results`.
    pub(super) fn unless_helper(
        &self,
        results: &[Type],
        effect: impl FnOnce() -> Result<Values>,
    ) -> Result<Values> {
        if !self.unit.dialect()?.usage.has_helpers {
            return effect();
        }
        let zeros = || results.iter().map(|&ty| self.b.constant(ty, 0)).collect::<Values>();
        let mut outcome = Ok(());
        let act = || {
            effect().unwrap_or_else(|fault| {
                outcome = Err(fault);
                zeros()
            })
        };
        let values = self.b.if_else(self.b.inot(self.is_helper()), act, zeros);
        outcome.map(|()| values)
    }

    pub(super) fn differentiate(
        &self,
        inst: &Instruction,
        (directions, is_coarse): (&[u32], bool),
    ) -> Result<Value> {
        let (b, [value]) = (self.b, self.floats(inst.operands)?);
        Ok(match *directions {
            [direction] => self.slope(value, direction, is_coarse)?,
            _ => b.fadd(
                b.fabs(self.slope(value, ACROSS, is_coarse)?),
                b.fabs(self.slope(value, DOWN, is_coarse)?),
            ),
        })
    }

    /// Where a neighbour is not running, the quad's other row or column stands in, or else zero.
    pub(super) fn slope(&self, value: Value, direction: u32, is_coarse: bool) -> Result<Value> {
        let b = self.b;
        let rounding = self.unit.controls.of(b.ty(value).bits()).rounding;
        let from = |value, lane| self.across_lanes(SubGroupFunction::Shuffle, &[value, lane]);
        let is_running = |lane| from(b.constant(Type::B32, 1), lane).map(|one| b.ine(one, 0));
        let difference = |first| -> Result<_> {
            let second = b.ior(first, direction);
            let ends = [from(value, second)?.into(), from(value, first)?.into()];
            let step = rounded(b, rounding, AluOp::FSub, &ends);
            Ok((b.iand(is_running(first)?, is_running(second)?), step))
        };
        let cleared = if is_coarse { ACROSS | DOWN } else { direction };
        let first = b.iand(b.system(SystemValue::SubGroupLane), !cleared);
        let (is_whole, own) = difference(first)?;
        let (is_other_whole, other) = difference(b.ixor(first, (ACROSS | DOWN) ^ direction))?;
        Ok(b.select(is_whole, own, b.select(is_other_whole, other, 0)))
    }
}
