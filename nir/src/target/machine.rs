//! What a target's driver allows, and the figures of its hardware.

use serde::{Deserialize, Serialize};

/// What the driver reports and enforces. The defaults are the most that Trefoil has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DeviceLimits {
    /// The work-items in a work-group.
    pub work_group_size: u32,
    /// The bytes of one constant buffer or variable, if that is enforced.
    pub constant_bytes: Option<u32>,
    /// The bytes of a kernel's arguments, likewise.
    pub parameter_bytes: Option<u32>,
    /// Whether it has `double`.
    pub double: bool,
    /// Whether it has arithmetic on `half`.
    pub half: bool,
    /// Whether it has images.
    pub images: bool,
    /// Whether kernels may have generic pointers.
    pub generic_pointers: bool,
    /// Whether kernels may use sub-groups.
    pub sub_groups: bool,
}

impl Default for DeviceLimits {
    fn default() -> Self {
        Self {
            work_group_size: crate::Kernel::MAX_GROUP_SIZE,
            constant_bytes: None,
            parameter_bytes: None,
            double: true,
            half: true,
            images: true,
            generic_pointers: true,
            sub_groups: true,
        }
    }
}

/// The hardware, for allocating registers and estimating time. A register is a 32-bit word, and a
/// *unit* is a compute unit. The defaults are those of no real GPU, but of a middling one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Machine {
    /// Unless this is given, the driver reports its threads, and estimates are for 16.
    pub compute_units: Option<u32>,
    /// The most registers of a work-item, if there is a limit. A kernel that needs more spills.
    pub registers: Option<u32>,
    /// The most that a sub-group has for values that its lanes share.
    pub uniform_registers: u32,
    /// The registers of a unit.
    pub register_file: u32,
    /// The most sub-groups that are resident on a unit.
    pub resident_sub_groups: u32,
    /// The most work-groups that are.
    pub resident_groups: u32,
    /// The bytes of a unit's local memory.
    pub local_bytes: u32,
    /// The sub-groups that a unit can issue an instruction of at once.
    pub schedulers: u32,
    /// The cycles that a scheduler spends on a simple instruction.
    pub simple_cycles: u32,
    /// Those that it spends on a product of 32-bit integers.
    pub multiply_cycles: u32,
    /// Those on arithmetic with `double`.
    pub double_cycles: u32,
    /// Those on a reciprocal, a root or a `native_` function.
    pub special_cycles: u32,
    /// The bytes of a unit's first-level cache.
    pub l1_bytes: u32,
    /// Those of the second-level cache, which all units share.
    pub l2_bytes: u32,
    /// The bytes that it delivers in a cycle.
    pub l2_bandwidth: u32,
    /// Those that memory does.
    pub memory_bandwidth: u32,
    /// The cycles until a load from local memory or the first-level cache has its value.
    pub l1_latency: u32,
    /// Those from the second-level cache.
    pub l2_latency: u32,
    /// Those from memory.
    pub memory_latency: u32,
}

impl Machine {
    /// The fewest registers that an instruction can do with, once all its values are spilled.
    pub const LEAST_REGISTERS: u32 = 8;

    /// The compute units that estimates are for.
    pub fn units(&self) -> u32 {
        self.compute_units.unwrap_or(16)
    }

    /// Each field with its value, its least and its most.
    pub(super) fn ranges(&self) -> Vec<(&'static str, u32, [u32; 2])> {
        const COUNT: [u32; 2] = [1, 1 << 10];
        const SIZE: [u32; 2] = [1, 1 << 28];
        const CYCLES: [u32; 2] = [1, 1 << 16];
        vec![
            ("compute_units", self.units(), COUNT),
            (
                "registers",
                self.registers.unwrap_or(Self::LEAST_REGISTERS),
                [Self::LEAST_REGISTERS, 1 << 16],
            ),
            ("uniform_registers", self.uniform_registers, [0, 1 << 16]),
            ("register_file", self.register_file, SIZE),
            ("resident_sub_groups", self.resident_sub_groups, COUNT),
            ("resident_groups", self.resident_groups, COUNT),
            ("local_bytes", self.local_bytes, SIZE),
            ("schedulers", self.schedulers, COUNT),
            ("simple_cycles", self.simple_cycles, CYCLES),
            ("multiply_cycles", self.multiply_cycles, CYCLES),
            ("double_cycles", self.double_cycles, CYCLES),
            ("special_cycles", self.special_cycles, CYCLES),
            ("l1_bytes", self.l1_bytes, SIZE),
            ("l2_bytes", self.l2_bytes, SIZE),
            ("l2_bandwidth", self.l2_bandwidth, SIZE),
            ("memory_bandwidth", self.memory_bandwidth, SIZE),
            ("l1_latency", self.l1_latency, CYCLES),
            ("l2_latency", self.l2_latency, CYCLES),
            ("memory_latency", self.memory_latency, CYCLES),
        ]
    }
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            compute_units: None,
            registers: None,
            uniform_registers: 64,
            register_file: 1 << 16,
            resident_sub_groups: 64,
            resident_groups: 32,
            local_bytes: 256 << 10,
            schedulers: 4,
            simple_cycles: 1,
            multiply_cycles: 2,
            double_cycles: 16,
            special_cycles: 8,
            l1_bytes: 64 << 10,
            l2_bytes: 4 << 20,
            l2_bandwidth: 512,
            memory_bandwidth: 192,
            l1_latency: 30,
            l2_latency: 200,
            memory_latency: 500,
        }
    }
}
