//! The description of a simulated GPU.

mod machine;

use serde::{Deserialize, Serialize};
use strum::Display;
use thiserror::Error;

pub use machine::{DeviceLimits, Machine};

/// What passes and engines need to know of the GPU that code is lowered for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Target {
    /// The name that the device shows. Passes never look at it.
    pub name: String,
    /// The work-items that run in lockstep: a power of two up to 64.
    pub subgroup_size: u32,
    /// The most components in an ALU operation: 1, 2, 4, 8 or 16.
    pub alu_width: usize,
    /// The most components in a memory access: 1, 2, 4, 8 or 16.
    pub memory_width: usize,
    /// Whether conversions can round in any mode and saturate. If not, they are lowered to C's.
    pub native_rounding: bool,
    /// Whether its drivers have generic pointers. If not, the SPIR-V written for it has none.
    pub generic_pointers: bool,
    /// The most elements of a private array whose indirect indexing becomes selects.
    pub select_arrays: u32,
    /// The bytes of local memory that a work-group may use.
    pub local_memory: u32,
    /// The bytes of private memory that a work-item may use.
    pub private_memory: u32,
    /// The bytes that one aligned transaction of global memory moves: a power of two up to 4096.
    pub transaction_bytes: u32,
    /// The banks of local memory, each 4 bytes wide: a power of two up to 64.
    pub local_banks: u32,
    /// What one pass may use. A kernel that needs more is split into several.
    pub pass: PassLimits,
    /// What its driver allows.
    pub device: DeviceLimits,
    /// Its hardware.
    pub machine: Machine,
}

/// Something that a pass has a limited amount of. The checks use none of any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Resource {
    /// Arithmetic, branches, atomics, and stores to local and private memory.
    Instructions,
    /// The 32-bit words that the values computed in the pass take at one time.
    Registers,
    /// Loads and atomics, in any space. Images are read with loads.
    Reads,
    /// Vectors of four words read: intermediate buffers, and the kernel's arguments.
    Inputs,
    /// Vectors of four words written: intermediate buffers, and stores to global memory.
    Outputs,
}

impl Resource {
    /// Every resource.
    pub const ALL: &[Self] =
        &[Self::Instructions, Self::Registers, Self::Reads, Self::Inputs, Self::Outputs];
}

/// The most of each [`Resource`] that one pass may use, where there is a limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct PassLimits {
    pub instructions: Option<u32>,
    pub registers: Option<u32>,
    pub reads: Option<u32>,
    pub inputs: Option<u32>,
    pub outputs: Option<u32>,
}

impl PassLimits {
    /// The limit on one resource.
    pub fn of(&self, resource: Resource) -> Option<u32> {
        match resource {
            Resource::Instructions => self.instructions,
            Resource::Registers => self.registers,
            Resource::Reads => self.reads,
            Resource::Inputs => self.inputs,
            Resource::Outputs => self.outputs,
        }
    }

    /// Whether every kernel fits one pass.
    pub fn are_none(&self) -> bool {
        *self == Self::default()
    }
}

/// Why a target file was refused.
#[derive(Clone, Debug, Error)]
#[error("{0}")]
pub struct TargetError(String);

impl Default for Target {
    fn default() -> Self {
        Self {
            name: "scalar32".to_owned(),
            subgroup_size: 32,
            alu_width: 1,
            memory_width: 4,
            native_rounding: true,
            generic_pointers: true,
            select_arrays: 0,
            local_memory: 256 << 10,
            private_memory: 1 << 20,
            transaction_bytes: 128,
            local_banks: 32,
            pass: PassLimits::default(),
            device: DeviceLimits::default(),
            machine: Machine::default(),
        }
    }
}

impl Target {
    /// The names of the built-in targets that run any kernel, the default first.
    pub const BUILTIN_NAMES: &[&str] = &["scalar32", "vec4", "wave64", "tiny"];

    /// The names of those that stand for real devices, and have their limits.
    pub const DEVICE_NAMES: &[&str] = &["nvidia", "amd", "intel", "mobile", "minimal"];

    /// The version of the file format.
    const FILE_VERSION: i64 = 1;

    /// The built-in target of this name.
    pub fn builtin(name: &str) -> Option<Self> {
        let base = Self { name: name.to_owned(), ..Self::default() };
        Some(match name {
            "scalar32" => base,
            "vec4" => Self { alu_width: 4, ..base },
            "wave64" => Self { subgroup_size: 64, transaction_bytes: 64, ..base },
            "tiny" => Self {
                subgroup_size: 8,
                transaction_bytes: 32,
                local_banks: 8,
                alu_width: 4,
                native_rounding: false,
                generic_pointers: false,
                pass: PassLimits { instructions: Some(16), outputs: Some(4), ..base.pass },
                select_arrays: 16,
                ..base
            },
            "nvidia" => Self::from_toml(include_str!("nvidia.toml")).ok()?,
            "amd" => Self::from_toml(include_str!("amd.toml")).ok()?,
            "intel" => Self::from_toml(include_str!("intel.toml")).ok()?,
            "mobile" => Self::from_toml(include_str!("mobile.toml")).ok()?,
            "minimal" => Self::from_toml(include_str!("minimal.toml")).ok()?,
            _ => return None,
        })
    }

    /// Reads a target file: `version = 1`, and the fields that differ from the default target's.
    pub fn from_toml(text: &str) -> Result<Self, TargetError> {
        let refuse = |error: toml::de::Error| TargetError(error.to_string().trim_end().to_owned());
        let mut table: toml::Table = text.parse().map_err(refuse)?;
        match table.remove("version") {
            None | Some(toml::Value::Integer(Self::FILE_VERSION)) => {}
            Some(other) => {
                let known = Self::FILE_VERSION;
                return Err(TargetError(format!(
                    "`version` is {other}, but only {known} is known"
                )));
            }
        }
        table.entry("name").or_insert_with(|| "custom".into());
        let target: Self = table.try_into().map_err(refuse)?;
        target.check()?;
        Ok(target)
    }

    /// Checks that each field is in its range.
    pub fn check(&self) -> Result<(), TargetError> {
        let powers_of_two = [
            ("subgroup_size", self.subgroup_size as usize, 64),
            ("alu_width", self.alu_width, 16),
            ("memory_width", self.memory_width, 16),
            ("transaction_bytes", self.transaction_bytes as usize, 4096),
            ("local_banks", self.local_banks as usize, 64),
        ];
        for (field, value, most) in powers_of_two {
            if !value.is_power_of_two() || value > most {
                let rule = format!("must be a power of two up to {most}");
                return Err(TargetError(format!("`{field}` is {value}, but {rule}")));
            }
        }
        let group_size =
            ("work_group_size", self.device.work_group_size, [1, crate::Kernel::MAX_GROUP_SIZE]);
        for (field, value, [least, most]) in self.machine.ranges().into_iter().chain([group_size]) {
            if !(least..=most).contains(&value) {
                return Err(TargetError(format!(
                    "`{field}` is {value}, but must be from {least} to {most}"
                )));
            }
        }
        let sizes = [
            ("select_arrays", self.select_arrays, 256),
            ("local_memory", self.local_memory, 1 << 30),
            ("private_memory", self.private_memory, 16 << 20),
        ];
        match sizes.into_iter().find(|(_, value, most)| value > most) {
            Some((field, value, most)) => {
                Err(TargetError(format!("`{field}` is {value}, but must be at most {most}")))
            }
            None => Ok(()),
        }
    }
}
