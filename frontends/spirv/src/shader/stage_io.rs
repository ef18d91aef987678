//! The inputs and outputs of vertex and fragment shaders: arrays with an element an invocation.

use spirv::{BuiltIn, Decoration};
use trefoil_nir::{Access, ArgKind, Builder, Builtin, Space, Type, Value, Values};

use super::Variable;
use super::bindings::{Binder, Leaf};
use super::fragment::State;
use super::inputs::along;
use crate::binary::Id;
use crate::error::Result;
use crate::function::{load_parts, store_parts};
use crate::interface::{BindingKind, DataType, Stage};
use crate::types::{Kind, Part};

/// Where an invocation is in the launch, and what it has to write at its end.
pub struct Invocation {
    stage: Stage,
    /// Its element of each output, or for a helper beyond the grid, the nearest one.
    element: Value,
    /// Its element of each input.
    source: Value,
    /// In quads: the element that mirrors a helper beyond the grid, about the nearest one.
    mirrored: Option<Value>,
    pub state: State,
    outputs: Vec<Output>,
}

struct Output {
    parts: Vec<Part>,
    access: Access,
    from: Value,
    to: Value,
}

impl Invocation {
    /// `grid` is the size of the picture, if the launch has been rounded up for the sake of quads.
    pub fn start(b: &Builder, stage: Stage, grid: Option<Value>) -> Self {
        let place = [0, 1].map(|axis| {
            b.isub(along(b, Builtin::GetGlobalId, axis), along(b, Builtin::GetGlobalOffset, axis))
        });
        let state = State::add(b);
        let width = grid.map_or_else(|| along(b, Builtin::GetGlobalSize, 0), |it| b.extract(it, 0));
        let element_at = |[x, y]: [Value; 2]| b.iadd(b.imul(y, width), x);
        let (mut element, mut mirrored) = (element_at(place), None);
        if let Some(grid) = grid {
            let (run, idle) = (b.add_block(), b.add_block());
            b.branch(b.ult(b.iand(place[1], !1), b.extract(grid, 1)), run, idle);
            b.switch_to(idle);
            b.ret(&[]);
            b.switch_to(run);

            let nearest = [0, 1].map(|axis| b.umin(place[axis], b.isub(b.extract(grid, axis), 1)));
            let beyond = [0, 1].map(|axis| b.isub(place[axis], nearest[axis]));
            state.set_helper(b, b.ine(b.ior(beyond[0], beyond[1]), 0));
            element = element_at(nearest);
            mirrored = Some(element_at([0, 1].map(|axis| b.usub_sat(nearest[axis], beyond[axis]))));
        }
        // Every instance has the same vertices.
        let source = if stage == Stage::Vertex { place[0] } else { element };
        Self { stage, element, source, mirrored, state, outputs: Vec::new() }
    }

    pub fn finish(&self, b: &Builder) {
        let write = || {
            for &Output { ref parts, access, from, to } in &self.outputs {
                store_parts(b, parts, to, &load_parts(b, parts, from, access), access);
            }
        };
        match self.stage {
            Stage::Fragment => b.if_then(b.inot(self.state.is_helper(b)), write),
            _ => write(),
        }
    }
}

impl Binder<'_, '_, '_> {
    pub fn bind_input(&mut self, variable: &Variable, at: &Invocation) -> Result<Option<Value>> {
        let (b, types) = (self.b, &self.unit.types);
        if self.unit.built_in(variable.id) == Some(BuiltIn::HelperInvocation) {
            return Ok(Some(at.state.address));
        }
        let leaf = Leaf::new(self.name(variable), variable.ty, 0);
        let Some(array) = self.add_array(variable, &leaf, BindingKind::Input)? else {
            return Ok(None);
        };
        let (info, parts) = (types.get(variable.ty)?, types.parts(variable.ty)?);
        let access = Access::aligned(info.align);
        let read =
            |index| load_parts(b, &parts, b.deref_ptr_as_array(array, index, info.size), access);
        let mut values = read(at.source);
        // A helper beyond the grid continues a float input in a straight line.
        let is_smooth = !self.unit.annotations.has(variable.id, Decoration::Flat);
        if let Some(mirrored) = at.mirrored.filter(|_| is_smooth && self.holds_floats(variable.ty))
        {
            let continued = || {
                let pairs = values.iter().zip(read(mirrored));
                pairs.map(|(&edge, inner)| b.fadd(edge, b.fsub(edge, inner))).collect::<Values>()
            };
            values = b.if_else(b.ine(mirrored, at.source), continued, || values.clone());
        }
        let place = self.private(variable, variable.ty)?;
        store_parts(b, &parts, place, &values, access);
        Ok(Some(b.address_from_deref(place)))
    }

    fn holds_floats(&self, ty: Id) -> bool {
        match self.unit.types.get(ty).map(|info| &info.kind) {
            Ok(Kind::Number(number)) => number.kind == trefoil_nir::NumberKind::Float,
            Ok(&Kind::Array { element, length }) => length > 0 && self.holds_floats(element),
            Ok(Kind::Struct(members)) => members.iter().all(|member| self.holds_floats(member.ty)),
            _ => false,
        }
    }

    pub fn bind_output(&mut self, variable: &Variable, at: &mut Invocation) -> Result<Value> {
        let (b, types) = (self.b, &self.unit.types);
        // Bounds the members that are searched below.
        types.parts(variable.ty)?;
        let place = self.private(variable, variable.ty)?;
        // All of an output is handed on, so what the shader leaves out must be no use of a bad value.
        if variable.initializer.is_none() {
            let (size, align) = self.unit.object_layout(variable.id, variable.ty)?;
            b.fill_deref(place, b.constant(Type::B8, 0), size, Access::aligned(align));
        }
        for leaf in self.output_leaves(variable)? {
            let Some(array) = self.add_array(variable, &leaf, BindingKind::Output)? else {
                continue;
            };
            let info = types.get(leaf.ty)?;
            at.outputs.push(Output {
                parts: types.parts(leaf.ty)?,
                access: Access::aligned(info.align),
                from: b.deref_struct(place, leaf.offset),
                to: b.deref_ptr_as_array(array, at.element, info.size),
            });
        }
        Ok(b.address_from_deref(place))
    }

    /// Of `gl_PerVertex`, each member that is used is an output of its own.
    fn output_leaves(&self, variable: &Variable) -> Result<Vec<Leaf>> {
        let (annotations, ty) = (&self.unit.annotations, variable.ty);
        let built_in = |index| {
            annotations.member_operand(ty, index, Decoration::BuiltIn).and_then(BuiltIn::from_u32)
        };
        Ok(match &self.unit.types.get(ty)?.kind {
            Kind::Struct(members) if built_in(0).is_some() => (0..)
                .zip(members)
                .filter(|&(index, _)| self.uses_member(variable, index.into()))
                .filter_map(|(index, it)| {
                    Some(Leaf::new(format!("gl_{:?}", built_in(index)?), it.ty, it.offset))
                })
                .collect(),
            _ => vec![Leaf::new(self.name(variable), ty, 0)],
        })
    }

    /// Gives the array's address, if the shader uses it.
    fn add_array(
        &mut self,
        variable: &Variable,
        leaf: &Leaf,
        kind: BindingKind,
    ) -> Result<Option<Value>> {
        let mut binding = self.binding(variable, leaf, kind)?;
        let stride = self.unit.types.get(leaf.ty)?.size;
        binding.ty = DataType::Array { element: binding.ty.into(), length: None, stride };
        binding.location = self.unit.annotations.operand(variable.id, Decoration::Location);
        binding.is_writable = kind == BindingKind::Output;
        let arg = self.argument(&binding, leaf.ty, ArgKind::Pointer(Space::Global));
        Ok(self.add_binding(binding, 0, vec![arg])?.pop())
    }
}
