//! Constants, and the first contents of variables.

use spirv::{BuiltIn, Decoration, Op};
use trefoil_nir::{Builder, Global, GlobalId, Relocation, Space, Type, Value, Values};

use crate::binary::{Id, Instruction, number};
use crate::error::{Result, invalid, unsupported};
use crate::kernel::constant_sampler;
use crate::module::Unit;
use crate::types::{Kind, Part, TypeInfo, stored_type};

pub(crate) struct Constant<'a> {
    pub ty: Id,
    pub contents: Contents<'a>,
}

pub(crate) enum Contents<'a> {
    Zero,
    /// The components of every part, in order. A pointer is one lane.
    Lanes(Vec<Lane>),
    /// The constants of a struct or array, which may be too large to flatten.
    Members(&'a [Id]),
}

/// A number, or the address of a variable plus a number.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lane {
    pub base: Option<GlobalId>,
    pub bits: u64,
}

impl From<u64> for Lane {
    fn from(bits: u64) -> Self {
        Self { base: None, bits }
    }
}

impl Part {
    pub fn lane_count(self) -> usize {
        if self.spaces.is_some() { 1 } else { self.ty.components() }
    }
}

impl<'a> Unit<'a> {
    pub fn add_constant(&mut self, inst: &Instruction<'a>) -> Result<()> {
        let contents = match inst.op {
            Op::ConstantTrue | Op::SpecConstantTrue => self.scalar_contents(inst, 1)?,
            Op::ConstantFalse | Op::SpecConstantFalse => self.scalar_contents(inst, 0)?,
            Op::Constant | Op::SpecConstant => {
                // A type that is not supported may have longer literals.
                self.types.get(inst.result_type)?;
                self.scalar_contents(inst, number(inst.operands)?)?
            }
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite_contents(inst)?,
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let lane = self.scalar_lane(inst.words::<1>()?[0]);
                let vector = self.types.number(inst.result_type).ok().zip(lane);
                let (ty, lane) =
                    vector.ok_or_else(|| unsupported!("a replicated array or struct"))?;
                Contents::Lanes(vec![lane; ty.components()])
            }
            Op::SpecConstantOp => Contents::Lanes(self.fold(inst)?),
            Op::ConstantSampler => Contents::Lanes(vec![constant_sampler(inst)?.into()]),
            Op::ConstantNull => Contents::Zero,
            Op::Undef => {
                self.undefined.insert(inst.result);
                Contents::Zero
            }
            op => return Err(unsupported!("Op{op:?}")),
        };
        if self.built_in(inst.result) == Some(BuiltIn::WorkgroupSize)
            && let Contents::Lanes(lanes) = &contents
            && let [x, y, z] = lanes[..]
        {
            self.overriding_group_size = Some([x.bits, y.bits, z.bits]);
        }
        self.constants.insert(inst.result, Constant { ty: inst.result_type, contents });
        Ok(())
    }

    fn scalar_contents(&self, inst: &Instruction, default: u64) -> Result<Contents<'a>> {
        let ty = self.types.number(inst.result_type)?;
        let spec_id = self.annotations.operand(inst.result, Decoration::SpecId);
        let bits = spec_id.and_then(|id| self.options.specializations.get(&id)).unwrap_or(&default);
        let bits = if ty.bits() == 1 { (*bits != 0).into() } else { bits & ty.mask() };
        Ok(Contents::Lanes(vec![bits.into(); ty.components()]))
    }

    fn composite_contents(&self, inst: &Instruction<'a>) -> Result<Contents<'a>> {
        let (ty, members) = (inst.result_type, inst.operands);
        members.iter().try_for_each(|&member| self.check_usable(member))?;
        let mismatch = || invalid!("the constituents do not match the type");
        if let Kind::Number(vector) = self.types.get(ty)?.kind {
            let lanes = members.iter().map(|&id| self.scalar_lane(id).ok_or_else(mismatch));
            let lanes = lanes.collect::<Result<Vec<_>>>()?;
            return (lanes.len() == vector.ty.components())
                .then_some(Contents::Lanes(lanes))
                .ok_or_else(mismatch);
        }
        if members.is_empty() && self.types.get(ty)?.part_count != 0
            || members.len() as u64 != self.types.member_count(ty)?
        {
            return Err(mismatch());
        }
        // Producers are lax about what a pointer points to, so only the shapes have to agree.
        // A matrix takes its size from the struct that it is in.
        let size = |info: &TypeInfo| if self.shader.is_some() { 0 } else { info.size };
        let shape = |ty| self.types.get(ty).map(|info| (size(info), info.part_count, info.depth));
        for (index, &member) in (0..).zip(members) {
            if shape(self.constant(member)?.ty)? != shape(self.types.member(ty, index)?.ty)? {
                return Err(mismatch());
            }
        }
        Ok(Contents::Members(members))
    }

    pub fn constant(&self, id: Id) -> Result<&Constant<'a>> {
        self.check_usable(id)?;
        self.constants.get(&id).ok_or_else(|| invalid!("%{id} is used where it is not defined"))
    }

    /// Whether an operand is a null or undefined constant.
    pub fn is_zero(&self, id: Id) -> bool {
        self.constants.get(&id).is_some_and(|constant| matches!(constant.contents, Contents::Zero))
    }

    /// Puts in memory each large constant that `inst` may use as a value.
    pub fn add_large_constants(&mut self, inst: &Instruction) -> Result<()> {
        if inst.op.is_constant() || inst.op.is_annotation() || inst.op.is_debug() {
            return Ok(());
        }
        if self.fills_table(inst) {
            return Ok(());
        }
        // A literal that looks like such an id only adds a variable, which the linker drops.
        for &id in inst.operands {
            if let Some(&Constant { ty, contents: Contents::Members(_) }) = self.constants.get(&id)
                && self.types.is_large(ty)
                && !self.large_constants.contains_key(&id)
            {
                let &TypeInfo { size, align, .. } = self.types.get(ty)?;
                let global = Global::new("constant", Space::Constant, size.into(), align);
                let global = self.module.globals.push(global);
                self.large_constants.insert(id, global);
                let outcome = self.initialize(global, id);
                self.refuse_if_used(id, outcome)?;
            }
        }
        Ok(())
    }

    /// The value of a constant scalar or pointer.
    pub fn scalar_lane(&self, id: Id) -> Option<Lane> {
        match &self.constants.get(&id)?.contents {
            Contents::Zero => Some(Lane::default()),
            Contents::Lanes(lanes) if lanes.len() == 1 => Some(lanes[0]),
            _ => None,
        }
    }

    /// The bits of an operand, if it is a constant scalar.
    pub fn known_bits(&self, id: Id) -> Option<u64> {
        self.scalar_lane(id).filter(|lane| lane.base.is_none()).map(|lane| lane.bits)
    }

    /// The bits of an operand that has to be a constant scalar.
    pub fn required_bits(&self, id: Id) -> Result<u64> {
        self.check_usable(id)?;
        self.known_bits(id).ok_or_else(|| invalid!("%{id} is not a constant scalar"))
    }

    /// Each part of a constant that is not made of members, with its lanes.
    fn lanes_by_part<'l>(&self, ty: Id, mut lanes: &'l [Lane]) -> Result<Vec<(Part, &'l [Lane])>> {
        let parts = self.types.parts(ty)?.into_iter();
        let pairs = parts.map(|part| Some((part, lanes.split_off(..part.lane_count())?)));
        pairs.collect::<Option<_>>().ok_or_else(|| invalid!("a constant does not match its type"))
    }

    /// Builds the parts of a constant.
    pub fn build_constant(&self, b: &Builder, id: Id) -> Result<Values> {
        let Constant { ty, ref contents } = *self.constant(id)?;
        let types: Vec<_> = self.types.parts(ty)?.iter().map(|part| part.ty).collect();
        match contents {
            Contents::Lanes(lanes) => {
                let parts = self.lanes_by_part(ty, lanes)?;
                Ok(parts.into_iter().map(|(part, lanes)| build_part(b, part, lanes)).collect())
            }
            Contents::Members(members) if !types.is_empty() => {
                let members = members.iter().map(|&member| self.build_constant(b, member));
                Ok(members.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            }
            _ => Ok(types.iter().map(|&ty| b.constant(ty, 0)).collect()),
        }
    }

    /// Makes a constant the first contents of a variable.
    pub fn initialize(&mut self, variable: GlobalId, id: Id) -> Result<()> {
        let mut global = self.module.globals[variable].clone();
        self.write_constant(&mut global, 0, self.constant(id)?.ty, id)?;
        self.module.globals[variable] = global;
        Ok(())
    }

    /// A constant as it lies in memory.
    pub fn constant_bytes(&self, id: Id) -> Result<Vec<u8>> {
        let (ty, mut global) = (self.constant(id)?.ty, Global::new("", Space::Constant, 0, 1));
        self.write_constant(&mut global, 0, ty, id)?;
        extend_initializer(&mut global, self.types.get(ty)?.size as usize)?;
        Ok(global.initializer)
    }

    /// Writes a constant into a variable, `offset` bytes in. A shader's is laid out as `ty`.
    fn write_constant(&self, global: &mut Global, offset: u32, ty: Id, id: Id) -> Result<()> {
        let constant = self.constant(id)?;
        let ty = if self.shader.is_some() { ty } else { constant.ty };
        match constant.contents {
            Contents::Members(members) if self.types.get(ty)?.size != 0 => {
                for (index, &member) in (0..).zip(members) {
                    let place = self.types.member(ty, index)?;
                    let offset = offset.saturating_add(place.offset);
                    self.write_constant(global, offset, place.ty, member)?;
                }
            }
            Contents::Lanes(ref lanes) => {
                for (part, lanes) in self.lanes_by_part(ty, lanes)? {
                    let size = stored_type(part.ty).element().bytes();
                    for (index, &lane) in (0..).zip(lanes) {
                        let within = part.offset.saturating_add(index * part.stride.max(size));
                        write_lane(global, offset.saturating_add(within), size, lane)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn write_lane(global: &mut Global, offset: u32, size: u32, lane: Lane) -> Result<()> {
    match lane.base {
        Some(target) if size == 8 => {
            let addend = lane.bits as i64;
            global.relocations.push(Relocation { offset: offset.into(), target, addend });
        }
        Some(_) => return Err(unsupported!("part of an address in an initializer")),
        None if lane.bits == 0 => {}
        None => {
            let range = offset as usize..offset as usize + size as usize;
            extend_initializer(global, range.end)?;
            global.initializer[range].copy_from_slice(&lane.bits.to_le_bytes()[..size as usize]);
        }
    }
    Ok(())
}

fn extend_initializer(global: &mut Global, end: usize) -> Result<()> {
    if end > Global::MAX_INITIALIZER {
        return Err(unsupported!("an initializer of over {} bytes", Global::MAX_INITIALIZER));
    }
    global.initializer.resize(global.initializer.len().max(end), 0);
    Ok(())
}

fn build_part(b: &Builder, part: Part, lanes: &[Lane]) -> Value {
    let address = |base, offset: u64| {
        let start = b.deref_global(base);
        b.address_from_deref(if offset == 0 { start } else { b.deref_array(start, offset, 1) })
    };
    match (part.spaces, lanes[0]) {
        (Some(_), Lane { base: Some(base), bits }) => address(base, bits),
        (Some(_), Lane { bits: 0, .. }) => b.null(),
        (Some(spaces), Lane { bits, .. }) => b.unpack_pointer(spaces, b.constant(Type::B64, bits)),
        (None, _) => {
            let component = |lane: &Lane| match lane.base {
                Some(base) => b.u2u(part.ty.bits(), b.pack_pointer(address(base, lane.bits))),
                None => b.constant(part.ty.element(), lane.bits),
            };
            b.vec(&lanes.iter().map(component).collect::<Values>())
        }
    }
}
