//! Compiles one program, and takes its figures.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use trefoil::nir::{AccessFlags, Function, Module, Op};
use trefoil::{Device, Unit};
use trefoil_lower::{Options, Order, Partition, lower_observed, partition, peak_live_scalars};

use super::figures::{Figures, Intermediates};
use crate::commands::test::Header;
use crate::heap;
use crate::input::{self, Input};
use crate::passes::{BUFFER_BYTES, before_partitioning};

pub fn measure(
    input: &Input,
    device: &Device,
    file: &Path,
    keeps_accesses: bool,
) -> Result<Figures> {
    // A kernel test names the options that it needs.
    let header = Header::parse(&String::from_utf8_lossy(&input::read(file)?));
    let own_options = header.map(|header| header.options).unwrap_or_default();
    let mut microseconds = BTreeMap::new();
    let (built, peak_heap_bytes) = heap::peak_during(|| -> Result<_> {
        let mut start = Instant::now();
        let mut lap = |name: &str| {
            microseconds.insert(name.to_owned(), start.elapsed().as_micros() as u64);
            start = Instant::now();
        };
        let unit = input.compile_alone(device, file, &own_options)?;
        lap("frontend");
        let (mut module, mut options) = (unit.module().clone(), unit.lowering(device.settings()));
        options.keeps_accesses = keeps_accesses;
        lower_observed(&mut module, &options, |pass, _| {
            lap(pass.name());
            ControlFlow::Continue(())
        })?;
        Ok((unit, module, options))
    });
    let (unit, module, options) = built?;

    let kernels = module.kernels.len() as u64;
    let mut figures = Figures {
        kernels,
        instructions: instructions_by_kind(&module),
        passes: kernels,
        ir: module.footprint(),
        peak_heap_bytes,
        microseconds,
        ..Figures::default()
    };
    if options.target.pass.are_none() {
        add_shape(&mut figures, &module);
    } else {
        add_partitions(&mut figures, &unit, &options)?;
    }
    Ok(figures)
}

/// The figures that are those of whole kernels, before any is cut.
fn add_shape(figures: &mut Figures, module: &Module) {
    figures.ladders = module.functions.values().map(ladders).sum();
    figures.peak_live_values =
        module.functions.values().map(peak_live_scalars).max().unwrap_or(0).into();
}

/// Lowers again, so that comparing the orders adds nothing to the time and the heap.
fn add_partitions(figures: &mut Figures, unit: &Unit, options: &Options) -> Result<()> {
    let mut whole = unit.module().clone();
    lower_observed(&mut whole, options, |pass, _| before_partitioning(pass))?;
    add_shape(figures, &whole);
    let chosen = partition(&mut whole.clone(), &options.target.pass, Order::Priority)?;
    let plain = partition(&mut whole, &options.target.pass, Order::Source)?;
    let sum = |all: &[Partition], of: fn(&Partition) -> u64| all.iter().map(of).sum();
    figures.passes = sum(&chosen, |it| it.passes.len() as u64);
    figures.intermediates = Intermediates {
        saved: sum(&chosen, |it| it.saved as u64),
        saved_in_source_order: sum(&plain, |it| it.saved as u64),
        bytes: sum(&chosen, |it| u64::from(it.buffers) * u64::from(BUFFER_BYTES)),
        bytes_without_reuse: sum(&chosen, |it| {
            u64::from(it.buffers_without_reuse) * u64::from(BUFFER_BYTES)
        }),
    };
    Ok(())
}

fn instructions_by_kind(module: &Module) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for func in module.functions.values() {
        let values = func.blocks.keys().flat_map(|block| func.definitions_in(block));
        let ends = func.blocks.values().map(|block| match block.terminator.selector() {
            Some(_) => "branch",
            None => "jump",
        });
        values
            .map(|value| kind(func.op(value)))
            .chain(ends)
            .for_each(|kind| *counts.entry(kind).or_default() += 1);
    }
    counts.into_iter().map(|(kind, count)| (kind.to_owned(), count)).collect()
}

fn kind(op: Op) -> &'static str {
    match op {
        Op::Alu(_) => "alu",
        Op::Convert(_) => "conversion",
        Op::Vec | Op::Extract(_) => "shuffle",
        _ if op.access().is_some_and(|access| access.is_shadow()) => "check",
        Op::Load(..) => "load",
        Op::Store(..) => "store",
        Op::Atomic(..) => "atomic",
        Op::LoadArg(_) | Op::System(_) | Op::GlobalAddress(_) => "input",
        Op::SubGroup(_) => "sub_group",
        Op::Barrier(..) | Op::Fence(_) => "barrier",
        Op::Call(_) | Op::CallResult(_) => "call",
        Op::Probe(_) | Op::FindObject | Op::FindShadow | Op::ReportUnreachable => "check",
        Op::SaveIntermediate(_) | Op::RestoreIntermediate(_) => "intermediate",
        Op::Phi => "phi",
        _ => "other",
    }
}

/// The arms of a ladder are accesses from one place in the source that differ only in their space.
fn ladders(func: &Function) -> u64 {
    let mut arms: HashMap<_, [u64; 4]> = HashMap::new();
    for inst in func.insts() {
        if let Some(at) =
            func.memory_access(inst).filter(|at| at.access.flags.contains(AccessFlags::GENERIC))
        {
            arms.entry((func.loc(inst), at.ty, at.data.len())).or_default()[at.space as usize] += 1;
        }
    }
    // Copies of one access count once each, if at least two arms of theirs are left.
    let second_most = |mut by_space: [u64; 4]| *by_space.select_nth_unstable(2).1;
    arms.into_values().map(second_most).sum()
}
