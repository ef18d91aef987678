//! List scheduling: fills one pass after another from the nodes that are ready.
//!
//! Most resources only grow as nodes are placed. Outputs also shrink, when a value meets its last
//! use. So a pass is filled past that limit, and then taken back to the last point where it held.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use trefoil_nir::analysis::Scalar;
use trefoil_nir::{Function, Intermediate, PassLimits};

use super::graph::{Graph, NodeId};
use super::node::{Node, Work, components};
use super::scalar_map::ScalarMap;
use super::{Misfit, Order};
use crate::resources::counted::{Cost, Counted, words};
use crate::resources::{Usage, vectors};

/// How many ready nodes are tried before a pass counts as full.
const WINDOW: usize = 16;
/// How many nodes may be placed while there are too many outputs. It bounds the work that is undone.
const LOOKAHEAD: usize = 64;

#[derive(Default)]
pub struct Pass {
    /// Its run, and its stretch within that.
    pub run: usize,
    pub stretch: usize,
    pub nodes: Vec<NodeId>,
    /// Its results that later passes read.
    pub saves: Vec<Scalar>,
    /// Earlier results that it copies, and where to. Such a pass has no nodes.
    pub gathers: Vec<(Scalar, Intermediate)>,
    /// The operands that it reads from such copies.
    pub gathered: Vec<(Scalar, Intermediate)>,
}

pub struct Schedule {
    pub passes: Vec<Pass>,
    pub scalars: ScalarMap<ScalarState>,
    /// For each buffer, whether it is the checks'. None is used twice yet.
    pub buffers: Vec<bool>,
    /// How many scalars the kernel's own work saves.
    pub saved: usize,
}

#[derive(Clone, Copy, Default)]
pub struct ScalarState {
    /// Where it is saved, from the end of the pass that computes it. A phi always has a place.
    pub home: Option<Intermediate>,
    /// Kept here since a large function's own tables are not in the processor's cache.
    words: u8,
    /// Its readers that are still to be placed.
    readers: u32,
    /// Those of them that are counted, and the exclusive or of their ids, which names the last.
    counted_readers: u32,
    reader_ids: u32,
}

/// Stands for the sequencer among the readers of a scalar.
const SEQUENCER: NodeId = u32::MAX as NodeId;

/// What decides among ready nodes, before their numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// It takes no instruction and makes no counted value.
    Free,
    /// It lessens what has to be kept.
    Relieving,
    Usual,
}

/// Something that a pass is charged for once, however many nodes use it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Port {
    Input(u32),
    Argument((u32, u32)),
    PhiOutput(u32),
}

type Ports = SmallVec<[Port; 4]>;

/// What the open pass takes.
#[derive(Clone, Copy, Default)]
struct Tally {
    cost: Cost,
    input_buffers: u32,
    argument_words: u32,
    phi_buffers: u32,
    /// The words of its results that are still needed.
    live_words: u32,
    /// The most registers in use during its last node.
    registers: u32,
}

impl Tally {
    /// If the pass went on until none of its results were needed.
    fn committed(&self) -> Usage {
        Usage {
            instructions: self.cost.instructions,
            registers: self.registers,
            reads: self.cost.reads,
            inputs: self.input_buffers + vectors(self.argument_words),
            outputs: self.cost.stores + self.phi_buffers,
        }
    }

    /// If the pass ended here.
    fn closed(&self) -> Usage {
        let usage = self.committed();
        Usage { outputs: usage.outputs + vectors(self.live_words), ..usage }
    }
}

pub fn schedule(
    counted: &Counted<'_>,
    graph: &Graph,
    limits: &PassLimits,
    order: Order,
) -> Result<Schedule, Misfit> {
    let mut scheduler = Scheduler::new(counted, graph, limits, order);
    for (run, data) in graph.runs.iter().enumerate() {
        for (stretch, nodes) in data.stretches.iter().map(|it| it.nodes.clone()).enumerate() {
            nodes.for_each(|id| scheduler.update(id));
            while !scheduler.ready.is_empty() {
                let (mut nodes, mut gathered) = (scheduler.fill_pass(), Vec::new());
                if nodes.is_empty() {
                    let id = scheduler.ready.first().expect("a node is ready").1;
                    gathered = scheduler.gather_operands(id, run, stretch)?;
                    scheduler.set_placed(id, true);
                    nodes.push(id);
                }
                let saves = scheduler.save_results(&nodes);
                let pass = Pass { run, stretch, nodes, saves, gathered, ..Pass::default() };
                scheduler.result.passes.push(pass);
            }
        }
    }
    Ok(scheduler.result)
}

struct Scheduler<'a> {
    func: &'a Function,
    graph: &'a Graph,
    limits: &'a PassLimits,
    order: Order,
    dependents: Vec<SmallVec<[NodeId; 2]>>,
    /// How many nodes each still waits for. A placed one waits for itself.
    awaited: Vec<u32>,
    ready: BTreeSet<(Urgency, NodeId)>,
    /// What each node is listed as in `ready`.
    listed: Vec<Option<Urgency>>,
    /// Of the open pass.
    ports: FxHashSet<Port>,
    result: Schedule,
}

impl<'a> Scheduler<'a> {
    fn new(counted: &Counted<'a>, graph: &'a Graph, limits: &'a PassLimits, order: Order) -> Self {
        let (func, count) = (counted.func, graph.nodes.len());
        let mut dependents = vec![SmallVec::new(); count];
        for (id, waits) in graph.dependences.iter().enumerate() {
            waits.iter().for_each(|&(other, _)| dependents[other].push(id));
        }
        let mut scalars: ScalarMap<ScalarState> = ScalarMap::new(func);
        let of_nodes = graph.nodes.iter().enumerate();
        let of_nodes =
            of_nodes.flat_map(|(id, node)| node.operands.iter().map(move |&it| (id, it)));
        let selectors = graph.runs.iter().filter_map(|run| Some((SEQUENCER, run.selector?)));
        for (id, operand) in of_nodes.chain(selectors) {
            scalars[operand.scalar].words = words(func, operand.scalar) as u8;
            scalars[operand.scalar].note_reader(id, operand.is_counted, 1);
        }
        let mut result = Schedule { passes: Vec::new(), scalars, buffers: Vec::new(), saved: 0 };
        for run in &graph.runs {
            let phis = func.blocks[run.first].phis.iter().flat_map(|&phi| components(func, phi));
            let (own, of_checks): (Vec<_>, _) = phis.partition(|phi| counted.contains(phi.0));
            result.pack(func, own, false);
            result.pack(func, of_checks, true);
        }
        Self {
            func,
            graph,
            limits,
            order,
            dependents,
            awaited: graph.dependences.iter().map(|waits| waits.len() as u32).collect(),
            ready: BTreeSet::new(),
            listed: vec![None; count],
            ports: FxHashSet::default(),
            result,
        }
    }

    /// Gives no nodes if not even the first fits.
    fn fill_pass(&mut self) -> Vec<NodeId> {
        let (mut nodes, mut tally) = (Vec::new(), Tally::default());
        let (mut fitting, mut overshoot) = (0, 0);
        while overshoot < LOOKAHEAD
            && let Some((id, after, ports)) = self.choose(tally)
        {
            self.ports.extend(ports);
            self.set_placed(id, true);
            nodes.push(id);
            tally = after;
            overshoot += usize::from(self.graph.nodes[id].is_counted);
            if tally.closed().excess(self.limits).is_none() {
                (fitting, overshoot) = (nodes.len(), 0);
            }
        }
        nodes.split_off(fitting).into_iter().rev().for_each(|id| self.set_placed(id, false));
        self.ports.clear();
        nodes
    }

    /// For a node that is too much for a pass. That may only be since its operands lie in too many
    /// buffers, so this adds passes that copy them together, and gives their new places.
    fn gather_operands(
        &mut self,
        id: NodeId,
        run: usize,
        stretch: usize,
    ) -> Result<Vec<(Scalar, Intermediate)>, Misfit> {
        let node = &self.graph.nodes[id];
        let own = node.operands.iter().filter(|operand| operand.is_counted);
        let operands: Vec<_> = own.map(|operand| operand.scalar).collect();
        let input_buffers = vectors(operands.iter().map(|&it| words(self.func, it)).sum());
        let alone = Tally { input_buffers, ..self.tally_with(Tally::default(), id).0 };
        if let Some(excess) = alone.closed().excess(self.limits) {
            return Err(Misfit::Operation(node.loc, excess));
        }
        let places = self.result.new_places(self.func, operands, false);
        let most = self.limits.inputs.map_or(usize::MAX, |inputs| inputs.max(1) as usize);
        for filling in places.chunk_by(|a, b| a.1.buffer() == b.1.buffer()) {
            let pass =
                |gathers: &[_]| Pass { run, stretch, gathers: gathers.into(), ..Pass::default() };
            self.result.passes.extend(filling.chunks(most).map(pass));
        }
        self.result.saved += places.len();
        Ok(places)
    }

    /// The best ready node that the open pass has room for.
    fn choose(&self, tally: Tally) -> Option<(NodeId, Tally, Ports)> {
        let is_spent = tally.cost.instructions > 0
            && self.limits.instructions == Some(tally.cost.instructions);
        let window = if self.order == Order::Source { 1 } else { WINDOW };
        self.ready.iter().take(window).enumerate().find_map(|(skipped, &(urgency, id))| {
            let cost = self.graph.nodes[id].cost;
            // A load that is made before its time would only have to be saved.
            let is_early = urgency == Urgency::Usual
                && cost.instructions + cost.stores == 0
                && (is_spent || skipped > 0);
            let (after, ports) = (!is_early).then(|| self.tally_with(tally, id))?;
            after.committed().excess(self.limits).is_none().then_some((id, after, ports))
        })
    }

    /// The tally after a node, and the ports that it adds.
    fn tally_with(&self, mut tally: Tally, id: NodeId) -> (Tally, Ports) {
        let (node, scalars) = (&self.graph.nodes[id], &self.result.scalars);
        let buffer = |scalar: Scalar| scalars[scalar].home.map(Intermediate::buffer);
        let read = node.operands.iter().filter(|operand| operand.is_counted);
        let mut ports: Ports = read.filter_map(|it| buffer(it.scalar)).map(Port::Input).collect();
        ports.extend(node.arguments.iter().copied().map(Port::Argument));
        if let (Work::Assign { phi, .. }, true) = (node.work, node.is_counted) {
            ports.extend(components(self.func, phi).filter_map(buffer).map(Port::PhiOutput));
        }
        ports.sort_unstable();
        ports.dedup();
        ports.retain(|port| !self.ports.contains(port));
        for port in &ports {
            match port {
                Port::Input(_) => tally.input_buffers += 1,
                Port::Argument((_, words)) => tally.argument_words += words,
                Port::PhiOutput(_) => tally.phi_buffers += 1,
            }
        }
        let during = match node.work {
            Work::Construct(construct) => tally.live_words + construct.registers,
            _ => 0,
        };
        tally.cost += node.cost;
        tally.live_words += self.words_made(node);
        tally.live_words -= self.words_ended(node, |state| state.home.is_none());
        tally.registers = tally.live_words.max(during);
        (tally, ports)
    }

    fn words_made(&self, node: &Node) -> u32 {
        let results = node.result_scalars(self.func).map(|scalar| &self.result.scalars[scalar]);
        results.filter(|state| state.counted_readers > 0).map(|state| u32::from(state.words)).sum()
    }

    /// The words of those chosen operands that no other node is still to read.
    fn words_ended(&self, node: &Node, is_chosen: impl Fn(&ScalarState) -> bool) -> u32 {
        let own = node.operands.iter().filter(|operand| operand.is_counted);
        let states = own.map(|operand| &self.result.scalars[operand.scalar]);
        let ended = states.filter(|state| state.counted_readers == 1 && is_chosen(state));
        ended.map(|state| u32::from(state.words)).sum()
    }

    fn urgency(&self, node: &Node) -> Urgency {
        if !node.is_counted || matches!(node.work, Work::Assign { .. }) {
            return Urgency::Free;
        }
        let (made, ended) = (self.words_made(node), self.words_ended(node, |_| true));
        let relieves = made < ended
            || made == ended && self.words_ended(node, |state| state.home.is_none()) > 0;
        if relieves && self.order == Order::Priority { Urgency::Relieving } else { Urgency::Usual }
    }

    /// Brings a node's entry in `ready` up to date.
    fn update(&mut self, id: NodeId) {
        let urgency = (self.awaited[id] == 0).then(|| self.urgency(&self.graph.nodes[id]));
        let old = std::mem::replace(&mut self.listed[id], urgency);
        if old != urgency {
            if let Some(old) = old {
                self.ready.remove(&(old, id));
            }
            self.ready.extend(urgency.map(|new| (new, id)));
        }
    }

    /// Places a node, or takes back the last that was placed.
    fn set_placed(&mut self, id: NodeId, is_placed: bool) {
        let change = if is_placed { -1 } else { 1 };
        self.awaited[id] = is_placed.into();
        for operand in &self.graph.nodes[id].operands {
            let state = &mut self.result.scalars[operand.scalar];
            let before = state.last_reader();
            state.note_reader(id, operand.is_counted, change);
            for reader in [before, state.last_reader()].into_iter().flatten() {
                // One of a later stretch is not listed yet.
                if self.listed.get(reader).is_some_and(Option::is_some) {
                    self.update(reader);
                }
            }
        }
        self.update(id);
        for index in 0..self.dependents[id].len() {
            let other = self.dependents[id][index];
            self.awaited[other] = self.awaited[other].wrapping_add_signed(change);
            self.update(other);
        }
    }

    fn save_results(&mut self, nodes: &[NodeId]) -> Vec<Scalar> {
        let (func, result) = (self.func, &mut self.result);
        let nodes = nodes.iter().map(|&id| &self.graph.nodes[id]);
        let made = nodes.clone().flat_map(|node| node.result_scalars(func));
        let saves: Vec<_> = made.filter(|&scalar| result.scalars[scalar].readers > 0).collect();
        let (own, of_checks): (Vec<_>, _) =
            saves.iter().partition(|&&scalar| result.scalars[scalar].counted_readers > 0);
        let assigned = nodes.map(|node| match node.work {
            Work::Assign { phi, .. } if node.is_counted => func.ty(phi).components(),
            _ => 0,
        });
        result.saved += own.len() + assigned.sum::<usize>();
        result.pack(func, own, false);
        result.pack(func, of_checks, true);
        saves
    }
}

impl ScalarState {
    fn note_reader(&mut self, id: NodeId, is_counted: bool, change: i32) {
        self.readers = self.readers.wrapping_add_signed(change);
        if is_counted {
            self.counted_readers = self.counted_readers.wrapping_add_signed(change);
            self.reader_ids ^= id as u32;
        }
    }

    fn last_reader(&self) -> Option<NodeId> {
        (self.counted_readers == 1).then_some(self.reader_ids as NodeId)
    }
}

impl Schedule {
    fn pack(&mut self, func: &Function, scalars: Vec<Scalar>, is_for_checks: bool) {
        for (scalar, place) in self.new_places(func, scalars, is_for_checks) {
            self.scalars[scalar].home = Some(place);
        }
    }

    /// Places in new buffers, with no gaps. What fills whole buffers goes first, and 64-bit scalars
    /// before the rest, so that none straddles two.
    fn new_places(
        &mut self,
        func: &Function,
        mut scalars: Vec<Scalar>,
        is_for_checks: bool,
    ) -> Vec<(Scalar, Intermediate)> {
        scalars.sort_unstable();
        let mut values: Vec<_> = scalars.chunk_by(|a, b| a.0 == b.0).collect();
        values.sort_by_key(|parts| {
            let size = words(func, parts[0]);
            (!(size * parts.len() as u32).is_multiple_of(Intermediate::BUFFER_WORDS), size == 1)
        });
        let mut word = self.buffers.len() as u32 * Intermediate::BUFFER_WORDS;
        let mut places = Vec::new();
        for &scalar in values.into_iter().flatten() {
            places.push((scalar, Intermediate { word, is_for_checks }));
            word += words(func, scalar);
        }
        self.buffers.resize(vectors(word) as usize, is_for_checks);
        places
    }
}
