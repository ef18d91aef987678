//! The functions and variables by which IR that is meant to become SPIR-V names its built-ins.
//!
//! One built-in has several spellings: the variable `__spirv_BuiltInWorkgroupId`, a function of that
//! name that takes the dimension, and `__spirv_WorkgroupId_x()`.

use trefoil_nir::{
    Access, Builder, Builtin, Fence, MemoryOrder, Scope, Spaces, SubGroupFunction, SystemValue,
    Type, Value, Values,
};

use super::{Body, Width, one};
use crate::error::{Cause, Result};
use crate::llvm::{self, Kind};

/// Something that a work-item can ask about its launch.
#[derive(Clone, Copy)]
pub(super) enum Query {
    ByDimension(Builtin),
    Linear(Builtin),
    SubGroup(SubGroupFunction),
    WorkDim,
}

impl Query {
    /// From the name of a `BuiltIn` of SPIR-V.
    pub fn named(name: &str) -> Option<Self> {
        use SubGroupFunction as F;
        Some(match name.trim_end_matches("KHR") {
            "GlobalInvocationId" => Self::ByDimension(Builtin::GetGlobalId),
            "LocalInvocationId" => Self::ByDimension(Builtin::GetLocalId),
            "WorkgroupId" => Self::ByDimension(Builtin::GetGroupId),
            "GlobalOffset" => Self::ByDimension(Builtin::GetGlobalOffset),
            "GlobalSize" => Self::ByDimension(Builtin::GetGlobalSize),
            "WorkgroupSize" => Self::ByDimension(Builtin::GetLocalSize),
            "EnqueuedWorkgroupSize" => Self::ByDimension(Builtin::GetEnqueuedLocalSize),
            "NumWorkgroups" => Self::ByDimension(Builtin::GetNumGroups),
            "GlobalLinearId" => Self::Linear(Builtin::GetGlobalLinearId),
            "LocalInvocationIndex" => Self::Linear(Builtin::GetLocalLinearId),
            "WorkDim" => Self::WorkDim,
            "SubgroupSize" => Self::SubGroup(F::GetSize),
            "SubgroupMaxSize" => Self::SubGroup(F::GetMaxSize),
            "NumSubgroups" => Self::SubGroup(F::GetCount),
            "NumEnqueuedSubgroups" => Self::SubGroup(F::GetEnqueuedCount),
            "SubgroupId" => Self::SubGroup(F::GetId),
            "SubgroupLocalInvocationId" => Self::SubGroup(F::GetLocalId),
            "SubgroupEqMask" => Self::SubGroup(F::GetEqMask),
            "SubgroupGeMask" => Self::SubGroup(F::GetGeMask),
            "SubgroupGtMask" => Self::SubGroup(F::GetGtMask),
            "SubgroupLeMask" => Self::SubGroup(F::GetLeMask),
            "SubgroupLtMask" => Self::SubGroup(F::GetLtMask),
            _ => return None,
        })
    }

    /// The components of the answer: of `dimension` if that is given, and otherwise all.
    fn answer(self, b: &Builder, dimension: Option<Value>) -> Option<Values> {
        let along = |builtin, dimension| b.builtin(builtin, Type::B64, &[b.u2u(32, dimension)]);
        Some(match (self, dimension) {
            (Self::ByDimension(builtin), Some(dimension)) => one(along(builtin, dimension)),
            (Self::ByDimension(builtin), None) => {
                (0..3).map(|axis| along(builtin, b.constant(Type::B32, axis))).collect()
            }
            (Self::Linear(builtin), None) => one(b.builtin(builtin, Type::B64, &[])),
            (Self::WorkDim, None) => one(b.system(SystemValue::WorkDim)),
            (Self::SubGroup(function), None) => b.components(b.sub_group(function, &[])?),
            (Self::SubGroup(function), Some(index)) => {
                one(b.extract_dynamic(b.sub_group(function, &[])?, index))
            }
            (Self::Linear(_) | Self::WorkDim, Some(_)) => return None,
        })
    }
}

/// What follows `__spirv_` in the name of a built-in variable, if `value` is one.
pub(crate) fn spirv_variable_name(value: llvm::Value) -> Option<String> {
    let symbol = (value.is_variable() && value.is_declaration()).then(|| value.name())?;
    symbol.strip_prefix("__spirv_").map(str::to_owned)
}

impl<'m> Body<'_, '_, 'm> {
    /// The pointer to a private copy of the built-in variable `name`.
    pub(super) fn spirv_variable(
        &mut self,
        variable: llvm::Value<'m>,
        name: &str,
    ) -> Result<Value> {
        let (b, ty) = (self.b, variable.content_type());
        let unknown =
            || Cause::unsupported(format!("the variable `__spirv_{name}` of type `{ty}`"));
        let query = name.strip_prefix("BuiltIn").and_then(Query::named);
        let answer = query.and_then(|query| query.answer(b, None)).ok_or_else(unknown)?;
        let (element, count) = match ty.kind() {
            Kind::Vector(element, count) => (element, count.into()),
            Kind::Array(element, count) => (element, count),
            _ => (ty, 1),
        };
        let Kind::Int(bits @ (32 | 64)) = element.kind() else { return Err(unknown()) };
        if count != answer.len() as u64 {
            return Err(unknown());
        }
        let (size, align) = (self.unit.types.size(ty)?, self.unit.types.align(ty)?);
        let copy = b.deref_var(b.add_variable(name, size, align.max(variable.alignment())));
        for (index, component) in (0..).zip(answer) {
            let place = b.deref_struct(copy, index * bits / 8);
            b.store_deref(place, b.u2u(bits, component), Access::aligned(bits / 8));
        }
        Ok(b.address_from_deref(copy))
    }

    /// Translates a call of `__spirv_` and `name`. Another module may define one that is not known.
    pub(super) fn call_spirv(
        &mut self,
        inst: llvm::Value<'m>,
        name: &str,
    ) -> Result<Option<Values>> {
        let b = self.b;
        let built_in = name.strip_prefix("BuiltIn").unwrap_or(name);
        let (built_in, axis) = built_in.split_once('_').unwrap_or((built_in, ""));
        if let Some(query) = Query::named(built_in) {
            let axis = (0..).zip(["x", "y", "z"]).find(|(_, letter)| *letter == axis);
            let dimension = axis.map(|(number, _)| b.constant(Type::B32, number));
            return self.query(inst, query, dimension).map(Some);
        }

        let args = self.flatten(inst.arguments())?;
        let result = self.unit.types.part_types(inst.ty())?;
        let builtin = match name.split_once('_') {
            Some(("ocl", function)) => Builtin::from_std_name(function),
            Some(("GenericCastToPtrExplicit", "ToGlobal")) => Some(Builtin::ToGlobal),
            Some(("GenericCastToPtrExplicit", "ToLocal")) => Some(Builtin::ToLocal),
            Some(("GenericCastToPtrExplicit", "ToPrivate")) => Some(Builtin::ToPrivate),
            _ => None,
        };
        match (name, builtin, &args[..], &result[..]) {
            ("ControlBarrier", _, &[waiting, scope, semantics], []) => {
                let waiting = read_scope(b, waiting).clamp(Scope::SubGroup, Scope::WorkGroup);
                b.barrier(waiting, read_fence(b, scope, semantics));
            }
            ("MemoryBarrier", _, &[scope, semantics], []) => {
                b.fence(read_fence(b, scope, semantics))
            }
            (_, Some(Builtin::Printf), ..) => return Ok(None),
            (_, Some(builtin), all, &[ty]) => {
                // A cast's second operand repeats the space that its name has.
                let used = if name.starts_with("ocl_") { all } else { &all[..all.len().min(1)] };
                return Ok(Some(one(b.checked_builtin(builtin, ty, used)?)));
            }
            _ => return Ok(None),
        }
        Ok(Some(Values::new()))
    }

    /// Answers a call. Its argument, if it has one, is the dimension.
    pub(super) fn query(
        &mut self,
        inst: llvm::Value<'m>,
        query: Query,
        mut dimension: Option<Value>,
    ) -> Result<Values> {
        let (b, ty) = (self.b, inst.ty());
        let misfit = || Cause(format!("`{inst}` has the wrong types for its built-in"));
        if let Some(argument) = inst.arguments().next() {
            let Kind::Int(8..=64) = argument.ty().kind() else { return Err(misfit()) };
            dimension = Some(self.single(argument)?);
        }
        let count = if let Kind::Vector(_, count) = ty.kind() { count as usize } else { 1 };
        let answer = query.answer(b, dimension).filter(|answer| answer.len() == count);
        let (Some(answer), Kind::Int(..=64)) = (answer, ty.scalar().kind()) else {
            return Err(misfit());
        };
        Ok(self.assemble(ty, answer.iter().map(|&one| Width::of(inst).fit(b, one)).collect()))
    }
}

/// Reads a `Scope` of SPIR-V. One that is not constant becomes the widest.
fn read_scope(b: &Builder, scope: Value) -> Scope {
    match b.as_const(scope) {
        Some(1) => Scope::Device,
        Some(2) => Scope::WorkGroup,
        Some(3) => Scope::SubGroup,
        Some(4) => Scope::WorkItem,
        _ => Scope::AllDevices,
    }
}

/// Reads a `Scope` and `Memory Semantics` of SPIR-V. What is not constant becomes the strongest.
fn read_fence(b: &Builder, scope: Value, semantics: Value) -> Fence {
    const ORDERS: [(u64, MemoryOrder); 4] = [
        (0x10, MemoryOrder::SeqCst),
        (0x8, MemoryOrder::AcqRel),
        (0x4, MemoryOrder::Release),
        (0x2, MemoryOrder::Acquire),
    ];
    const WORKGROUP: u64 = 0x100;
    const CROSS_WORKGROUP_OR_IMAGE: u64 = 0x200 | 0x800;
    let bits = b.as_const(semantics).unwrap_or(u64::MAX);
    let order = ORDERS.iter().find(|(bit, _)| bits & bit != 0);
    let order = order.map_or(MemoryOrder::Relaxed, |&(_, order)| order);
    let mut spaces = Spaces::empty();
    spaces.set(Spaces::LOCAL, bits & WORKGROUP != 0);
    spaces.set(Spaces::GLOBAL, bits & CROSS_WORKGROUP_OR_IMAGE != 0);
    Fence { spaces, order, scope: read_scope(b, scope) }
}
