//! What a module's metadata requires of its kernels and instructions.
//!
//! clang attaches a kernel's attributes to its function. SPIR 1.2 lists them in `!opencl.kernels`,
//! and IR that is meant to become SPIR-V has `!spirv.ExecutionMode` and `!spirv.Decorations`.

use trefoil_nir::{Kernel, Rounding};

use crate::error::{Cause, Result};
use crate::llvm;

/// SPIR-V's numbers for execution modes.
mod mode {
    pub const LOCAL_SIZE: u32 = 17;
    pub const LOCAL_SIZE_HINT: u32 = 18;
    pub const VEC_TYPE_HINT: u32 = 30;
    pub const CONTRACTION_OFF: u32 = 31;
    pub const INITIALIZER: u32 = 33;
    pub const SUBGROUP_SIZE: u32 = 35;
    pub const SUBGROUPS_PER_WORKGROUP: u32 = 36;
    pub const DENORM_PRESERVE: u32 = 4459;
    pub const SIGNED_ZERO_INF_NAN_PRESERVE: u32 = 4461;
    pub const ROUNDING_MODE_RTE: u32 = 4462;
    pub const MAXIMALLY_RECONVERGES: u32 = 6023;

    /// The names of some that are refused.
    pub const NAMES: &[(u32, &str)] =
        &[(34, "Finalizer"), (4460, "DenormFlushToZero"), (4463, "RoundingModeRTZ")];
}

/// SPIR-V's numbers for the decorations that change a result.
const SATURATED_CONVERSION: u32 = 28;
const FP_ROUNDING_MODE: u32 = 39;

/// The lists of a module that speak of its kernels. Each entry starts with a function.
pub(crate) struct Requirements<'m> {
    attributes: Vec<Vec<llvm::Value<'m>>>,
    modes: Vec<Vec<llvm::Value<'m>>>,
}

impl<'m> Requirements<'m> {
    pub fn new(source: &'m llvm::Module) -> Self {
        let entries = |name| {
            source.named_metadata(name).into_iter().map(|node| node.operands().collect()).collect()
        };
        Self { attributes: entries(c"opencl.kernels"), modes: entries(c"spirv.ExecutionMode") }
    }

    /// The operands of a kernel's attribute, or none if it lacks that.
    pub fn attribute(&self, kernel: llvm::Value<'m>, name: &str) -> Vec<llvm::Value<'m>> {
        let nodes = entries_of(&self.attributes, kernel).flatten();
        for node in nodes.filter(|node| node.is_metadata_node()) {
            let mut operands = node.operands();
            if operands.next().and_then(llvm::Value::metadata_string).as_deref() == Some(name) {
                return operands.collect();
            }
        }
        kernel.metadata(name)
    }

    /// Whether `a * b + c` may be fused. A function can be reached from any kernel.
    pub fn allows_contraction(&self) -> bool {
        let mut modes = self.modes.iter().filter_map(|entry| number(*entry.get(1)?));
        !modes.any(|mode| mode == mode::CONTRACTION_OFF)
    }

    pub fn is_initializer(&self, kernel: llvm::Value<'m>) -> bool {
        let mut modes = entries_of(&self.modes, kernel).filter_map(|entry| number(*entry.first()?));
        modes.any(|mode| mode == mode::INITIALIZER)
    }

    /// Gives `kernel` the sizes that its function `source` requires.
    pub fn apply(&self, source: llvm::Value<'m>, kernel: &mut Kernel) -> Result<()> {
        let sizes = |name| {
            let invalid = || Cause(format!("the operands of `{name}` are not sizes"));
            numbers(&self.attribute(source, name)).ok_or_else(invalid)
        };
        kernel.required_group_size = group_size(&sizes("reqd_work_group_size")?)?;
        kernel.required_sub_group_size = sizes("intel_reqd_sub_group_size")?.first().copied();

        for entry in entries_of(&self.modes, source) {
            let malformed = || Cause("an entry of `spirv.ExecutionMode` is malformed".into());
            let which = entry.first().copied().and_then(number).ok_or_else(malformed)?;
            match (which, &numbers(&entry[1..]).unwrap_or_default()[..]) {
                (mode::LOCAL_SIZE, sizes @ [_, ..]) => {
                    kernel.required_group_size = group_size(sizes)?
                }
                (mode::SUBGROUP_SIZE, &[size]) => kernel.required_sub_group_size = Some(size),
                (mode::SUBGROUPS_PER_WORKGROUP, &[count]) => {
                    kernel.required_sub_group_count = Some(count)
                }
                // The methods above answer for these.
                (mode::CONTRACTION_OFF | mode::INITIALIZER, _) => {}
                // Hints, and what always holds.
                (
                    mode::LOCAL_SIZE_HINT
                    | mode::VEC_TYPE_HINT
                    | mode::DENORM_PRESERVE
                    | mode::SIGNED_ZERO_INF_NAN_PRESERVE
                    | mode::ROUNDING_MODE_RTE
                    | mode::MAXIMALLY_RECONVERGES,
                    _,
                ) => {}
                _ => {
                    let name = mode::NAMES.iter().find(|(known, _)| *known == which);
                    let name = name.map_or(which.to_string(), |(_, name)| name.to_string());
                    return Err(Cause::unsupported(format!("SPIR-V's execution mode {name}")));
                }
            }
        }
        Ok(())
    }
}

/// What follows `function` in each entry that is about it.
fn entries_of<'a, 'm>(
    list: &'a [Vec<llvm::Value<'m>>],
    function: llvm::Value<'m>,
) -> impl Iterator<Item = &'a [llvm::Value<'m>]> {
    list.iter().filter_map(move |entry| entry.strip_prefix(&[function]))
}

fn number(value: llvm::Value) -> Option<u32> {
    value.constant_bits()?.try_into().ok()
}

pub(crate) fn numbers(values: &[llvm::Value]) -> Option<Vec<u32>> {
    values.iter().copied().map(number).collect()
}

fn group_size(sizes: &[u32]) -> Result<Option<[u32; 3]>> {
    Ok(Some(match *sizes {
        [] => return Ok(None),
        [x] => [x, 1, 1],
        [x, y] => [x, y, 1],
        [x, y, z] => [x, y, z],
        _ => return Err(Cause("a work-group has at most three dimensions".into())),
    }))
}

/// What `!spirv.Decorations` says of an instruction's result.
#[derive(Default)]
pub(crate) struct Decorations {
    pub rounding: Option<Rounding>,
    pub saturates: bool,
}

impl Decorations {
    pub fn of(inst: llvm::Value) -> Self {
        let mut decorations = Self::default();
        for node in inst.metadata("spirv.Decorations") {
            match numbers(&Vec::from_iter(node.operands())).as_deref() {
                Some([SATURATED_CONVERSION]) => decorations.saturates = true,
                Some(&[FP_ROUNDING_MODE, which]) => {
                    use Rounding::{Down, NearestEven, TowardZero, Up};
                    let modes = [NearestEven, TowardZero, Up, Down];
                    decorations.rounding = modes.get(which as usize).copied();
                }
                _ => {}
            }
        }
        decorations
    }
}
