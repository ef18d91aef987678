//! Operations across the lanes of a sub-group, and the functions that are built from them.

use strum::EnumString;

use crate::{AluOp, Axis, Builder, Collective, Op, SystemValue, Type, Value, Values};

/// What the active lanes of a sub-group compute together, on scalars of 8 bits or more.
///
/// Where values are combined, each inactive lane holds [`Collective::identity`], and the lower lane
/// is the first operand. The order is fixed, so that floats give the same bits in both engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SubGroupOp {
    /// `[condition]`: 64 bits, set for the active lanes where it holds.
    Ballot,
    /// `[value, lane]`: that lane's value, or zero if it is inactive. The 32-bit lane wraps.
    Shuffle,
    /// `[value]`: combines neighbours, then neighbouring pairs, and so on.
    Reduce(AluOp),
    /// `[value, size]`: likewise, within each aligned run of a 32-bit power of two of lanes.
    ClusteredReduce(AluOp),
    /// `[value]`: combines each lane with the one before it, then two before, four, and so on.
    InclusiveScan(AluOp),
    /// `[value]`: the inclusive scan of the lane before.
    ExclusiveScan(AluOp),
}

impl SubGroupOp {
    /// The operation that combines two values.
    pub fn combiner(self) -> Option<AluOp> {
        match self {
            Self::Ballot | Self::Shuffle => None,
            Self::Reduce(op)
            | Self::ClusteredReduce(op)
            | Self::InclusiveScan(op)
            | Self::ExclusiveScan(op) => Some(op),
        }
    }

    /// The types of the operands for a result of type `ty`, if it may have that type.
    pub(crate) fn operands(self, ty: Type) -> Option<Vec<Type>> {
        let combines = self.combiner().is_none_or(|op| Collective::identity(op, ty).is_some());
        match self {
            _ if !ty.is_data() || ty.is_vector() || ty.bits() < 8 || !combines => None,
            Self::Ballot => (ty == Type::B64).then(|| vec![Type::BOOL]),
            Self::Shuffle | Self::ClusteredReduce(_) => Some(vec![ty, Type::B32]),
            _ => Some(vec![ty]),
        }
    }
}

/// A sub-group function of OpenCL C or SPIR-V. Those without a description are named as in OpenCL C
/// without `sub_group_`, and have its operands. Truth values are single bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum SubGroupFunction {
    GetSize,
    GetMaxSize,
    #[strum(serialize = "get_num_sub_groups")]
    GetCount,
    #[strum(serialize = "get_enqueued_num_sub_groups")]
    GetEnqueuedCount,
    GetId,
    GetLocalId,
    GetEqMask,
    GetGeMask,
    GetGtMask,
    GetLeMask,
    GetLtMask,
    Elect,
    All,
    Any,
    AllEqual,
    /// `all_equal` by an ordered comparison of floats.
    #[strum(disabled)]
    AllEqualFloats,
    BroadcastFirst,
    Ballot,
    InverseBallot,
    BallotBitExtract,
    BallotBitCount,
    BallotInclusiveScan,
    BallotExclusiveScan,
    BallotFindLsb,
    BallotFindMsb,
    #[strum(serialize = "shuffle", serialize = "broadcast")]
    Shuffle,
    ShuffleXor,
    ShuffleUp,
    ShuffleDown,
    /// With or without the size of a cluster.
    #[strum(serialize = "rotate", serialize = "clustered_rotate")]
    Rotate,
    /// A reduction or scan of each component.
    #[strum(disabled)]
    Combine(SubGroupOp),
    /// `[previous, current, delta]`: as if `current` followed `previous` in twice the lanes.
    #[strum(disabled)]
    ShuffleUpFromPrevious,
    /// `[current, next, delta]`: likewise.
    #[strum(disabled)]
    ShuffleDownFromNext,
}

/// A ballot as the languages have it.
fn ballot_type() -> Type {
    Type::B32.with_components(4)
}

impl Builder<'_> {
    /// Calls a sub-group function, or gives `None` if the arguments do not fit it.
    pub fn sub_group(&self, function: SubGroupFunction, args: &[Value]) -> Option<Value> {
        if !args.iter().all(|&arg| self.ty(arg).is_data()) {
            return None;
        }
        match args {
            [] => self.sub_group_query(function),
            &[first, second, delta]
                if matches!(
                    function,
                    SubGroupFunction::ShuffleUpFromPrevious | SubGroupFunction::ShuffleDownFromNext
                ) =>
            {
                self.shuffle_across_two(function, [first, second], delta)
            }
            [value, numbers @ ..] => {
                let number = |&n: &Value| (!self.ty(n).is_vector()).then(|| self.u2u(32, n));
                let numbers: Values = numbers.iter().map(number).collect::<Option<_>>()?;
                let read = || self.read_ballot(function, *value, &numbers);
                self.exchange(function, *value, &numbers).or_else(read)
            }
        }
    }

    fn sub_group_query(&self, function: SubGroupFunction) -> Option<Value> {
        use SubGroupFunction as F;
        let size = || self.system(SystemValue::SubGroupSize);
        let items = |along: fn(Axis) -> SystemValue| {
            let [x, y, z] = Axis::ALL.map(|axis| self.system(along(axis)));
            self.imul(self.imul(x, y), z)
        };
        let count = |along| self.udiv(self.iadd(items(along), self.isub(size(), 1)), size());
        let within = |bits| self.widen_ballot(self.iand(bits, self.every_lane()));
        Some(match function {
            F::GetSize => {
                let first = self.imul(self.system(SystemValue::SubGroupId), size());
                self.umin(size(), self.isub(items(SystemValue::LocalSize), first))
            }
            F::GetMaxSize => size(),
            F::GetCount => count(SystemValue::LocalSize),
            F::GetEnqueuedCount => count(SystemValue::EnqueuedLocalSize),
            F::GetId => self.system(SystemValue::SubGroupId),
            F::GetLocalId => self.own_lane(),
            F::GetEqMask => within(self.ixor(self.lanes_to_own(), self.lanes_before_own())),
            F::GetGeMask => within(self.inot(self.lanes_before_own())),
            F::GetGtMask => within(self.inot(self.lanes_to_own())),
            F::GetLeMask => within(self.lanes_to_own()),
            F::GetLtMask => within(self.lanes_before_own()),
            F::Elect => self.ieq(self.own_lane(), self.first_active_lane()),
            _ => return None,
        })
    }

    fn exchange(&self, function: SubGroupFunction, x: Value, numbers: &[Value]) -> Option<Value> {
        use SubGroupFunction as F;
        let is_truth = self.ty(x) == Type::BOOL;
        let from = |lane| self.across_lanes(SubGroupOp::Shuffle, x, &[lane]);
        let all = |truth| self.ieq(self.ballot(self.inot(truth)), 0);
        Some(match (function, numbers) {
            (F::All, []) if is_truth => all(x),
            (F::Any, []) if is_truth => self.ine(self.ballot(x), 0),
            (F::Ballot, []) if is_truth => self.widen_ballot(self.ballot(x)),
            (F::AllEqual | F::AllEqualFloats, []) => {
                let test = if function == F::AllEqual { AluOp::IEq } else { AluOp::FEq };
                let first =
                    from(self.first_active_lane()).filter(|_| test.supports(self.ty(x).bits()))?;
                let equal = self.components(self.alu(test, &[x.into(), first.into()]));
                all(equal.into_iter().reduce(|all, one| self.iand(all, one))?)
            }
            (F::BroadcastFirst, []) => from(self.first_active_lane())?,
            (F::Shuffle, &[lane]) => from(lane)?,
            (F::ShuffleXor, &[mask]) => from(self.ixor(self.own_lane(), mask))?,
            (F::ShuffleUp, &[delta]) => from(self.isub(self.own_lane(), delta))?,
            (F::ShuffleDown | F::Rotate, &[delta]) => from(self.iadd(self.own_lane(), delta))?,
            (F::Rotate, &[delta, cluster]) => {
                let (own, inside) = (self.own_lane(), self.isub(cluster, 1));
                let moved = self.iand(self.iadd(own, delta), inside);
                from(self.ior(self.iand(own, self.inot(inside)), moved))?
            }
            (F::Combine(op), _) if op.combiner().is_some() => self.across_lanes(op, x, numbers)?,
            _ => return None,
        })
    }

    fn shuffle_across_two(
        &self,
        function: SubGroupFunction,
        [first, second]: [Value; 2],
        delta: Value,
    ) -> Option<Value> {
        if self.ty(first) != self.ty(second) || self.ty(delta) != Type::B32 {
            return None;
        }
        let size = self.system(SystemValue::SubGroupSize);
        let place = match function {
            SubGroupFunction::ShuffleDownFromNext => self.iadd(self.own_lane(), delta),
            _ => self.isub(self.iadd(size, self.own_lane()), delta),
        };
        let lane = self.iand(place, self.isub(size, 1));
        let from = |value| self.across_lanes(SubGroupOp::Shuffle, value, &[lane]);
        Some(self.select(self.ult(place, size), from(first)?, from(second)?))
    }

    fn read_ballot(
        &self,
        function: SubGroupFunction,
        x: Value,
        numbers: &[Value],
    ) -> Option<Value> {
        use SubGroupFunction as F;
        if self.ty(x) != ballot_type() {
            return None;
        }
        let bits = self.iand(self.bitcast(Type::B64, self.swizzle(x, 0..2)), self.every_lane());
        let bit = |lane| self.ine(self.iand(self.ushr(bits, self.u2u(64, lane)), 1), 0);
        let number = match (function, numbers) {
            (F::InverseBallot, []) => return Some(bit(self.own_lane())),
            (F::BallotBitExtract, &[lane]) => return Some(bit(lane)),
            (F::BallotBitCount, []) => self.popcount(bits),
            (F::BallotInclusiveScan, []) => self.popcount(self.iand(bits, self.lanes_to_own())),
            (F::BallotExclusiveScan, []) => self.popcount(self.iand(bits, self.lanes_before_own())),
            (F::BallotFindLsb, []) => self.ctz(bits),
            (F::BallotFindMsb, []) => self.isub(63, self.clz(bits)),
            _ => return None,
        };
        Some(self.u2u(32, number))
    }

    /// Applies `op` to each component. A truth value travels as a byte.
    fn across_lanes(&self, op: SubGroupOp, value: Value, numbers: &[Value]) -> Option<Value> {
        let bits = self.ty(value).bits();
        let of_scalar = |&scalar: &Value| {
            let args = [&[self.u2u(bits.max(8), scalar)], numbers].concat();
            let ty = self.ty(args[0]);
            let fits = op.operands(ty)? == self.func().types_of(&args);
            fits.then(|| self.u2u(bits, self.emit(Op::SubGroup(op), ty, &args)))
        };
        Some(self.vec(&self.components(value).iter().map(of_scalar).collect::<Option<Values>>()?))
    }

    fn ballot(&self, condition: Value) -> Value {
        self.emit(Op::SubGroup(SubGroupOp::Ballot), Type::B64, &[condition])
    }

    fn widen_ballot(&self, bits: Value) -> Value {
        self.bitcast(ballot_type(), self.vec(&[bits, self.constant(Type::B64, 0)]))
    }

    fn own_lane(&self) -> Value {
        self.system(SystemValue::SubGroupLane)
    }

    fn first_active_lane(&self) -> Value {
        self.u2u(32, self.ctz(self.ballot(self.constant(Type::BOOL, 1))))
    }

    fn every_lane(&self) -> Value {
        let size = self.u2u(64, self.system(SystemValue::SubGroupSize));
        self.ushr(u64::MAX, self.isub(64, size))
    }

    fn lanes_before_own(&self) -> Value {
        self.inot(self.ishl(u64::MAX, self.u2u(64, self.own_lane())))
    }

    fn lanes_to_own(&self) -> Value {
        self.ior(self.ishl(self.lanes_before_own(), 1), 1)
    }
}
