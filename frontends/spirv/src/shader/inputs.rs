//! The built-in inputs that the launch provides. Any other is an input like the shader's own.

use spirv::BuiltIn;
use trefoil_nir::{Builder, Builtin, SubGroupFunction, Type, Value};

use crate::function::{Body, sub_group_input};

pub fn is_provided(which: BuiltIn) -> bool {
    use BuiltIn as B;
    let of_compute = matches!(
        which,
        B::GlobalInvocationId
            | B::LocalInvocationId
            | B::LocalInvocationIndex
            | B::WorkgroupId
            | B::WorkgroupSize
            | B::NumWorkgroups
    );
    let of_vertex =
        matches!(which, B::VertexIndex | B::VertexId | B::InstanceIndex | B::InstanceId)
            || matches!(which, B::BaseVertex | B::BaseInstance | B::DrawIndex);
    let of_fragment =
        matches!(which, B::FragCoord | B::FrontFacing | B::SampleId | B::SamplePosition);
    let of_any = matches!(which, B::DeviceIndex | B::ViewIndex) || sub_group_input(which).is_some();
    of_compute || of_vertex || of_fragment || of_any
}

/// A work-item function along one axis, in 32 bits.
pub fn along(b: &Builder, function: Builtin, axis: u64) -> Value {
    b.u2u(32, b.builtin(function, Type::B64, &[b.constant(Type::B32, axis)]))
}

impl Body<'_, '_, '_> {
    /// Gives `None` for those that mean what they do in a kernel.
    pub fn shader_input(&self, which: BuiltIn) -> Option<Value> {
        let b = self.b;
        let float = |value| b.float(Type::B32, value);
        Some(match which {
            BuiltIn::VertexIndex | BuiltIn::VertexId => along(b, Builtin::GetGlobalId, 0),
            BuiltIn::InstanceIndex | BuiltIn::InstanceId => along(b, Builtin::GetGlobalId, 1),
            BuiltIn::BaseVertex => along(b, Builtin::GetGlobalOffset, 0),
            BuiltIn::BaseInstance => along(b, Builtin::GetGlobalOffset, 1),
            BuiltIn::FragCoord => {
                let is_whole = self.unit.shader.as_ref()?.has_integer_pixel_centres;
                let centre = |axis| {
                    let corner = b.i2f(32, along(b, Builtin::GetGlobalId, axis));
                    if is_whole { corner } else { b.fadd(corner, 0.5) }
                };
                b.vec(&[centre(0), centre(1), float(0.0), float(1.0)])
            }
            BuiltIn::FrontFacing => b.constant(Type::BOOL, 1),
            BuiltIn::SamplePosition => b.splat(float(0.5), 2),
            BuiltIn::DrawIndex | BuiltIn::DeviceIndex | BuiltIn::ViewIndex | BuiltIn::SampleId => {
                b.constant(Type::B32, 0)
            }
            // A shader's sub-groups have one size, even where some lanes have no invocation.
            BuiltIn::SubgroupSize => b.sub_group(SubGroupFunction::GetMaxSize, &[])?,
            _ => return None,
        })
    }
}
