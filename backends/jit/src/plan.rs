//! How a work-group is laid over the lanes of vectors.

use trefoil_nir::{
    AluOp, Axis, Block, BlockData, Function, Kernel, Module, Op, Space, SubGroupOp, SystemValue,
    Type, Value,
};

use crate::Options;
use crate::analysis::{
    IrregularAccesses, Stepped, Strides, has_long_chain, is_bound_by_accesses,
    is_faster_unvectorized, register_pressure, weight,
};
use crate::host::Host;

/// The most lanes in a step, so that a mask fits a word.
pub const MAX_WIDTH: usize = 64;

/// The most lanes in a step of a function that is large, and so slow to compile, or that diverges.
const USUAL_WIDTH: u32 = 32;

/// Sizes in instructions.
const SMALL_FUNCTION: usize = 80;
const MEDIUM_FUNCTION: usize = 1000;

/// Lanes this many bytes apart fall in no more than two sets of a usual first-level cache.
const COLLIDING_STEP: i64 = 2048;

/// A kernel with more accesses than this gets lean code.
const MOST_GENEROUS_ACCESSES: usize = 150;
/// And one with more than this that go lane by lane, and only once: each of those is much code.
const MOST_IRREGULAR_ACCESSES: usize = 24;

/// Rows shorter than this are packed several to a step.
const SHORTEST_ROW: u32 = 4;

/// Which work-items share a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Layout {
    /// Neighbours along one axis, the first that is longer than one. A row's last step may be short.
    Rows(Axis),
    /// Neighbours in the order of linear ids, whatever their rows.
    Packed,
}

/// Much of LLVM is quadratic in a function's branches, of which each access adds some. So the larger
/// a kernel is, the less LLVM sees at once.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Size {
    /// The whole kernel is one function.
    Usual,
    /// A step of each region is a function of its own, with no loop around it to hoist things from.
    /// One that is still large is cut into [parts](crate::analysis::cuts).
    Large,
}

impl Size {
    /// The most [`weight`] of a usual kernel.
    const MOST_USUAL: usize = 4000;

    fn of(module: &Module) -> Self {
        let total: usize = module.functions.values().map(weight).sum();
        if total <= Self::MOST_USUAL { Self::Usual } else { Self::Large }
    }
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Plan {
    pub size: Size,
    /// Whether the kernel has so many accesses that each had better be little code: one vector, and
    /// one way besides the runtime's. That halves the time to compile, and spares the caches.
    /// Accesses in small loops keep all their ways.
    pub is_lean: bool,
    /// The lanes in a step: a power of two.
    pub width: u32,
    /// Whether steps run two at a time, taking turns at each instruction. Only for one lane and one block.
    pub are_steps_paired: bool,
    pub layout: Layout,
    pub local_size: Option<[u32; 3]>,
    /// Whether loops look at the time.
    pub is_stoppable: bool,
    pub are_buffers_disjoint: bool,
    pub has_huge_buffers: bool,
    /// The components of a vector that the bounds check judges as one.
    pub memory_width: usize,
}

impl Plan {
    pub fn new(module: &Module, kernel: &Kernel, options: &Options, host: &Host) -> Self {
        let Options { local_size, is_stoppable, are_buffers_disjoint, .. } = *options;
        let mut plan = Self {
            size: Size::of(module),
            is_lean: access_count(module) > MOST_GENEROUS_ACCESSES,
            width: host.lanes,
            are_steps_paired: false,
            layout: Layout::Rows(Axis::X),
            local_size,
            is_stoppable,
            are_buffers_disjoint,
            has_huge_buffers: options.has_huge_buffers,
            memory_width: options.target.memory_width,
        };
        let uses_sub_groups =
            |func: &Function| func.insts().any(|inst| func.op(inst).concerns_sub_group());
        if module.functions.values().any(uses_sub_groups) {
            return plan.by_sub_groups(kernel.sub_group_size(&options.target));
        }
        let Some(size) = local_size else { return plan };
        let axis = Axis::ALL.into_iter().find(|&axis| size[axis as usize] > 1).unwrap_or(Axis::X);
        let (row, items) = (size[axis as usize], size.iter().product());
        plan.layout =
            if row < SHORTEST_ROW && row < items { Layout::Packed } else { Layout::Rows(axis) };

        let count = |func| IrregularAccesses::of(&Stepped::new(func, &plan, &[]));
        let irregular: Vec<_> = module.functions.values().map(count).collect();
        if let [only] = &irregular[..] {
            plan.is_lean |= only.of_scalars_outside_loops > MOST_IRREGULAR_ACCESSES;
        }
        // Several vectors a step hide latency and share the scalar work, while registers last.
        let most = kernel
            .functions()
            .map(|id| plan.most_vectors(&module.functions[id], host))
            .min()
            .unwrap_or(1);
        let run = plan.extents(size)[0];
        let fills = |width: &u32| run.is_multiple_of(*width) || run >= 4 * width;
        // Only bytes need eight to fill a cache line.
        let has_bytes = |func: &Function| {
            func.insts().filter_map(|inst| func.memory_access(inst)).any(|at| at.ty == Type::B8)
        };
        let most = if module.functions.values().any(has_bytes) { most } else { most.min(4) };
        // What goes lane by lane is no quicker in a wider step, but is twice the code.
        let is_by_lane =
            irregular.iter().map(|counts| counts.all).sum::<usize>() > MOST_IRREGULAR_ACCESSES;
        // A sequencer's own code says nothing of the registers that its passes need.
        let most = if kernel.is_multipass || plan.is_lean || is_by_lane { 1 } else { most };
        let wider = [8, 4, 2]
            .into_iter()
            .filter(|&vectors| vectors <= most)
            .map(|vectors| vectors * host.lanes)
            .find(fills);
        plan.width = wider.unwrap_or(host.lanes.min(run.next_power_of_two()));
        if let [only] = module.functions.values().as_slice()
            && only.inst_count() <= MEDIUM_FUNCTION
            && !only.insts().any(|inst| matches!(only.op(inst), Op::Probe(_)))
            && is_faster_unvectorized(&Stepped::new(only, &plan, &[]), host.lanes)
        {
            plan.width = 1;
            // Steps share one private memory.
            let can_pair = kernel.memory.size(Space::Private) == 0
                && only.blocks.len() == 1
                && plan.size == Size::Usual
                && run.is_multiple_of(2);
            plan.are_steps_paired = can_pair && has_long_chain(only);
        }
        plan
    }

    /// A step is a sub-group, which takes work-items in the order of their linear ids.
    fn by_sub_groups(self, width: u32) -> Self {
        let stays_in_row = |[x, y, z]: [u32; 3]| x.is_multiple_of(width) || y * z == 1;
        let layout = if self.local_size.is_some_and(stays_in_row) {
            Layout::Rows(Axis::X)
        } else {
            Layout::Packed
        };
        Self { width, layout, ..self }
    }

    /// How many host vectors wide a step of `func` may be.
    fn most_vectors(&self, func: &Function, host: &Host) -> u32 {
        let code = Stepped::new(func, self, &[]);
        // A second vector hides more latency than a few spills cost, but doubles the code.
        let registers = host.vector_registers;
        let pressure = register_pressure(&code).max(1);
        let may_spill = 4 * pressure <= 3 * registers && func.inst_count() <= MEDIUM_FUNCTION;
        let least = match () {
            () if may_spill && 8 * pressure <= 5 * registers && is_bound_by_accesses(&code) => 4,
            () if may_spill => 2,
            () => 1,
        };
        let fitting = (registers / pressure).max(least);
        // In a loop that lanes leave one by one, more of them idle in a wider step.
        let idles = |(block, data): (Block, &BlockData)| {
            code.divergence.may_be_empty(block)
                && data.terminator.successors().any(|target| target <= block)
        };
        let widest = if func.blocks.iter().any(idles) || func.inst_count() > SMALL_FUNCTION {
            USUAL_WIDTH
        } else {
            MAX_WIDTH as u32
        };
        // Lanes that are a multiple of a page apart compete for the few ways of one cache set.
        let strides = Strides::new(&code);
        let collides = |inst| {
            let stride = func.memory_access(inst).and_then(|at| strides.of(&code, at.offset));
            stride.is_some_and(|stride| stride.step != 0 && stride.step % COLLIDING_STEP == 0)
        };
        // What is uniform or counts up in some lanes may not in more.
        let is_plain = |vectors: u32, inst| {
            let wider = Self { width: vectors * host.lanes, ..*self };
            let [now, then] = [self, &wider].map(|plan| {
                let kept = plan.lane_bits_kept(func, inst);
                kept == Some(0) || kept == Some(u64::from(plan.width - 1))
            });
            then || !now
        };
        let stays_plain = |&vectors: &u32| func.insts().all(|inst| is_plain(vectors, inst));
        let widest = [8, 4, 2].into_iter().find(stays_plain).unwrap_or(1).min(widest / host.lanes);
        if func.insts().any(collides) { 1 } else { fitting.min(widest) }
    }

    /// Whether an operation that may differ between work-items can do so within one step.
    pub fn varies(&self, op: Op) -> bool {
        match (op, self.layout) {
            _ if self.width == 1 => false,
            (Op::System(SystemValue::LocalId(axis)), Layout::Rows(along)) => axis == along,
            (Op::System(SystemValue::SubGroupId), _) => false,
            (Op::SubGroup(SubGroupOp::Ballot | SubGroupOp::Shuffle | SubGroupOp::Reduce(_)), _) => {
                false
            }
            _ => true,
        }
    }

    /// If `inst` masks the local id along a row: which bits of a lane's number it keeps. A step
    /// starts at a multiple of its width, so those are all that differ between its lanes.
    pub fn lane_bits_kept(&self, func: &Function, inst: Value) -> Option<u64> {
        let ([id, mask], Layout::Rows(axis)) = (func.as_alu(inst, AluOp::IAnd)?, self.layout)
        else {
            return None;
        };
        let is_along_row = func.op(id) == Op::System(SystemValue::LocalId(axis));
        func.as_const(mask).filter(|_| is_along_row).map(|mask| mask & u64::from(self.width - 1))
    }

    /// The lengths of the three nested loops over a group, innermost first, in work-items.
    pub fn extents(&self, size: [u32; 3]) -> [u32; 3] {
        match self.layout {
            Layout::Rows(axis) => {
                std::array::from_fn(|depth| size.get(axis as usize + depth).copied().unwrap_or(1))
            }
            Layout::Packed => [size.iter().product(), 1, 1],
        }
    }

    /// The number of steps for a group of this size.
    pub fn step_count(&self, size: [u32; 3]) -> u32 {
        let [run, rows, layers] = self.extents(size);
        run.div_ceil(self.width) * rows * layers
    }

    /// Whether every lane of every step has a work-item.
    pub fn fills_every_step(&self) -> bool {
        self.local_size.is_some_and(|size| self.extents(size)[0].is_multiple_of(self.width))
    }
}

fn access_count(module: &Module) -> usize {
    let count = |func: &Function| func.insts().filter_map(|inst| func.memory_access(inst)).count();
    module.functions.values().map(count).sum()
}
