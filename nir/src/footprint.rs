//! How much memory a module takes, and giving back what it does not need.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{BlockData, Function, Kernel, Module, Name, Terminator, ThinVec, Values};

/// What can be reached from a module, by kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Footprint(BTreeMap<String, Share>);

/// One kind's part of a [`Footprint`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Share {
    /// How many there are.
    pub nodes: usize,
    /// The bytes that they take.
    pub bytes: usize,
}

impl Footprint {
    /// Each kind's name and share.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, Share)> {
        self.0.iter().map(|(kind, &share)| (kind.as_str(), share))
    }

    /// The bytes of all kinds.
    pub fn bytes(&self) -> usize {
        self.0.values().map(|share| share.bytes).fold(0, usize::saturating_add)
    }

    pub(crate) fn add(&mut self, kind: &str, nodes: usize, bytes: usize) {
        let share = self.0.entry(kind.to_owned()).or_default();
        (share.nodes, share.bytes) = (share.nodes + nodes, share.bytes + bytes);
    }

    fn add_function(&mut self, func: &Function) {
        func.measure_instructions(self);
        let types = bytes_of(&func.results) + size_of_val(func.registers.values().as_slice());
        self.add("functions", 1, size_of::<Function>() + types);
        self.add(
            "variables",
            func.variables.len(),
            size_of_val(func.variables.values().as_slice()),
        );
        for block in func.blocks.values() {
            self.add("blocks", 1, size_of::<BlockData>() + bytes_beyond(&block.terminator));
            self.add("operations", 0, bytes_of(&block.insts));
            self.add("phis", 0, thin_bytes_of(&block.phis));
        }
    }

    fn add_kernel(&mut self, kernel: &Kernel) {
        self.add("kernels", 1, size_of::<Kernel>() + bytes_of(&kernel.regions));
        self.add("arguments", kernel.args.len(), bytes_of(&kernel.args));
        self.add("variables", kernel.memory.objects.len(), bytes_of(&kernel.memory.objects));
    }
}

pub(crate) fn bytes_of<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}

/// Unless it is empty, such a list keeps its length and its capacity before its elements.
pub(crate) fn thin_bytes_of<T>(list: &ThinVec<T>) -> usize {
    match list.capacity() {
        0 => 0,
        capacity => 2 * size_of::<usize>() + capacity * size_of::<T>(),
    }
}

/// The bytes of a terminator that are not in its block.
fn bytes_beyond(terminator: &Terminator) -> usize {
    let spilled = |list: &Values| usize::from(list.spilled()) * list.capacity() * size_of::<u32>();
    let own = match terminator {
        Terminator::Switch { cases, edges, .. } => thin_bytes_of(cases) + thin_bytes_of(edges),
        Terminator::Return(results) => spilled(results),
        _ => 0,
    };
    own + terminator.edges().iter().map(|edge| thin_bytes_of(&edge.args)).sum::<usize>()
}

impl Module {
    /// Counts all that can be reached from the module. It is exact after [`Self::shrink_to_fit`],
    /// but that a name is charged to each module that shares it.
    pub fn footprint(&self) -> Footprint {
        let mut footprint = Footprint::default();
        let tables = bytes_of(&self.files) + self.inlined.heap_bytes();
        footprint.add("modules", 1, size_of::<Self>() + tables);
        self.functions.values().for_each(|func| footprint.add_function(func));
        self.kernels.iter().for_each(|kernel| footprint.add_kernel(kernel));
        for global in self.globals.values() {
            let contents = bytes_of(&global.initializer) + bytes_of(&global.relocations);
            footprint.add("variables", 1, size_of_val(global) + contents);
        }
        let names: FxHashSet<_> = self.names().collect();
        footprint.add("names", names.len(), names.iter().map(|name| name.heap_bytes()).sum());
        footprint
    }

    fn names(&self) -> impl Iterator<Item = &Name> {
        let of_functions = self.functions.values().flat_map(|func| {
            func.variables.values().map(|variable| &variable.name).chain([&func.name])
        });
        let of_kernels = self.kernels.iter().flat_map(|kernel| {
            let args = kernel.args.iter().flat_map(|arg| [&arg.name, &arg.type_name]);
            let objects = kernel.memory.objects.iter().map(|object| &object.name);
            args.chain(objects).chain([&kernel.name, &kernel.attributes])
        });
        let of_globals = self.globals.values().map(|global| &global.name);
        of_functions.chain(of_kernels).chain(of_globals).chain(&self.files)
    }

    /// Gives back the room that is only needed while the module is being changed.
    pub fn shrink_to_fit(&mut self) {
        self.files.shrink_to_fit();
        self.kernels.shrink_to_fit();
        self.globals.shrink_to_fit();
        self.functions.shrink_to_fit();
        for kernel in &mut self.kernels {
            kernel.args.shrink_to_fit();
            kernel.memory.objects.shrink_to_fit();
        }
        for global in self.globals.values_mut() {
            global.initializer.shrink_to_fit();
        }
        for func in self.functions.values_mut() {
            func.shrink_instructions();
            func.results.shrink_to_fit();
            func.variables.shrink_to_fit();
            func.registers.shrink_to_fit();
            func.blocks.shrink_to_fit();
            for block in func.blocks.values_mut() {
                block.phis.shrink_to_fit();
                block.insts.shrink_to_fit();
                if let Terminator::Switch { cases, edges, .. } = &mut block.terminator {
                    cases.shrink_to_fit();
                    edges.shrink_to_fit();
                }
                block.terminator.edges_mut().iter_mut().for_each(|edge| edge.args.shrink_to_fit());
            }
        }
    }
}
