//! The kernel that stands for a shader: it makes the variables, calls the shader, and writes out.

use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, ExecutionModel, Op};
use trefoil_nir::{
    Access, ArgKind, Block, Builder, Builtin, Fence, Function, GlobalId, Kernel, KernelArg,
    Linkage, MemoryOrder, Scope, Spaces, Type, Value, Values,
};

use super::STATE;
use super::bindings::Binder;
use super::fragment::QUAD_GROUP;
use super::stage_io::Invocation;
use super::usage::Reach;
use crate::binary::{Id, Instruction, string};
use crate::error::{Error, Fault, Result, invalid, unsupported};
use crate::interface::{Constant, Interface, Stage};
use crate::module::Unit;

pub fn stage(entry: &Instruction) -> Result<Stage> {
    use ExecutionModel as M;
    let [model] = entry.words()?;
    let refused = match M::from_u32(model) {
        Some(M::GLCompute) => return Ok(Stage::Compute),
        Some(M::Vertex) => return Ok(Stage::Vertex),
        Some(M::Fragment) => return Ok(Stage::Fragment),
        Some(M::Geometry) => "geometry",
        Some(M::TessellationControl) => "tessellation control",
        Some(M::TessellationEvaluation) => "tessellation evaluation",
        Some(M::MeshEXT | M::MeshNV) => "mesh",
        Some(M::TaskEXT | M::TaskNV) => "task",
        Some(M::Kernel) | None => {
            return Err(invalid!("a module of shaders has another entry point"));
        }
        Some(_) => "ray-tracing",
    };
    Err(Fault::Unsupported(format!(
        "{refused} shaders are not supported: only compute, vertex and fragment shaders are"
    )))
}

pub(crate) fn add_entry_points(
    unit: &mut Unit,
    declarations: &[Instruction],
    mut constants: Vec<Constant>,
) -> Result<Vec<Interface>, Error> {
    for constant in &mut constants {
        constant.value = *unit.options.specializations.get(&constant.id).unwrap_or(&constant.value);
    }
    constants.sort_by_key(|constant| constant.id);
    let mut interfaces = Vec::new();
    for entry in declarations.iter().filter(|inst| inst.op == Op::EntryPoint) {
        let interface = add_entry_point(unit, entry).map_err(|fault| fault.at(entry))?;
        interfaces.push(Interface { constants: constants.clone(), ..interface });
    }
    Ok(interfaces)
}

fn add_entry_point(unit: &mut Unit, entry: &Instruction) -> Result<Interface> {
    let (stage, [_, function]) = (stage(entry)?, entry.words()?);
    let (mut name, listed) = string(entry.words_from(2))?;
    if unit.module.kernel(&name).is_some() {
        name = format!("{name}.{stage}");
    }
    if unit.module.kernel(&name).is_some() {
        return Err(invalid!("two shaders are named `{name}`"));
    }
    let reach = unit.dialect()?.usage.functions.get(&function).cloned().unwrap_or_default();
    let local_size = match stage {
        Stage::Compute => Some(local_size(unit, function, &reach)?),
        Stage::Fragment => reach.needs_quads.then_some(QUAD_GROUP),
        Stage::Vertex => None,
    };

    let mut func = Function::new(format!("{name}.entry"), &[], &[]);
    let b = Builder::new(&mut func);
    let mut binder = Binder::new(unit, &b, &reach.variables);
    let grid_argument = build_entry(&mut binder, stage, function, listed, &reach)?;
    let (bindings, args) = binder.finish();

    let mut kernel = Kernel::new(&name, unit.module.functions.push(func), args);
    kernel.required_group_size = local_size;
    for mode in unit.modes.of(function) {
        if mode.kind == ExecutionMode::Initializer {
            return Err(invalid!("only a kernel can be an Initializer"));
        }
        unit.apply_sub_group_mode(&mut kernel, mode)?;
    }
    unit.module.kernels.push(kernel);
    Ok(Interface { name, stage, local_size, bindings, constants: Vec::new(), grid_argument })
}

/// Gives the argument that takes the grid's size, if there is one.
fn build_entry(
    binder: &mut Binder,
    stage: Stage,
    function: Id,
    listed: &[Id],
    reach: &Reach,
) -> Result<Option<usize>> {
    let (unit, b) = (binder.unit, binder.b);
    let (id, parameters) = unit.entry_function(function)?;
    let main = &unit.module.functions[id];
    if !parameters.is_empty() || !main.results.is_empty() || main.linkage == Linkage::Import {
        return Err(invalid!("a shader must have a body, take nothing and return nothing"));
    }
    let locs = main.insts().map(|inst| main.loc(inst)).chain([main.blocks[Block::ENTRY].loc]);
    b.set_loc(locs.into_iter().find(|loc| loc.is_known()).unwrap_or_default());

    let grid = (stage == Stage::Fragment && reach.needs_quads).then(|| {
        binder.add_argument(KernelArg::new("grid", ArgKind::Value(Type::B32.with_components(2))))
    });
    let mut invocation = Invocation::start(b, stage, grid.map(|(_, size)| size));
    let mut addresses: FxHashMap<Id, Value> = FxHashMap::default();
    addresses.insert(STATE, invocation.state.address);
    for variable in &unit.dialect()?.variables {
        let is_own = listed.contains(&variable.id);
        let address = binder.bind(variable, is_own, &mut invocation)?;
        addresses.extend(address.map(|address| (variable.id, address)));
    }
    zero_local_memory(unit, b, &unit.zeroed);

    let address = |id| addresses.get(id).copied().ok_or_else(|| invalid!("%{id} has no address"));
    let captures = unit.captures(function).iter().map(address).collect::<Result<Values>>()?;
    // The source has no such call for a report to name.
    let start = b.loc();
    b.set_loc(trefoil_nir::Loc::NONE);
    b.call(id, &captures, &[]);
    b.set_loc(start);
    invocation.finish(b);
    b.ret(&[]);
    Ok(grid.map(|(position, _)| position))
}

pub(crate) fn zero_local_memory(unit: &Unit, b: &Builder, zeroed: &[GlobalId]) {
    if zeroed.is_empty() {
        return;
    }
    b.if_then(b.ieq(b.builtin(Builtin::GetLocalLinearId, Type::B64, &[]), 0), || {
        for &id in zeroed {
            let (global, zero) = (&unit.module.globals[id], b.constant(Type::B8, 0));
            b.fill_deref(b.deref_global(id), zero, global.size, Access::aligned(global.align));
        }
    });
    let fence =
        Fence { spaces: Spaces::LOCAL, order: MemoryOrder::AcqRel, scope: Scope::WorkGroup };
    b.barrier(Scope::WorkGroup, fence);
}

fn local_size(unit: &Unit, function: Id, reach: &Reach) -> Result<[u32; 3]> {
    let mut size = [1_u64; 3];
    for mode in unit.modes.of(function) {
        match mode.kind {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => {
                size = unit.mode_numbers(mode)?
            }
            ExecutionMode::DerivativeGroupQuadsKHR if reach.needs_quads => {
                return Err(unsupported!("a derivative in a compute shader's 2 by 2 groups"));
            }
            _ => {}
        }
    }
    let size = unit.overriding_group_size.unwrap_or(size);
    let (items, [x, y, z]) = (size.into_iter().fold(1, u64::saturating_mul), size);
    if !(1..=Kernel::MAX_GROUP_SIZE.into()).contains(&items) {
        let most = Kernel::MAX_GROUP_SIZE;
        return Err(Fault::Unsupported(format!(
            "the local size is {x},{y},{z}, but a work-group has 1 to {most} invocations"
        )));
    }
    Ok(size.map(|side| side as u32))
}
