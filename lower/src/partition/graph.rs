//! The dependence graph of each straight run of a kernel.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use trefoil_nir::analysis::ControlFlow;
use trefoil_nir::{Block, EntityRef, PassLimits, SecondaryMap, Terminator, Value};

use super::constructs::Finder;
use super::node::{Node, States, is_scheduled};
use crate::resources::counted::{Counted, Operand};

/// An index into [`Graph::nodes`]. A node depends only on lower ones.
pub type NodeId = usize;

/// Why a node waits for another, in the order in which it is best to see to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// The other changes a state that this one touches.
    AfterWrite,
    Operand,
    /// The other reads what this one changes.
    AfterRead,
}

/// Blocks that a work-item always goes through together, with the constructs between them.
pub struct Run {
    pub first: Block,
    /// The block whose terminator is the sequencer's.
    pub last: Block,
    /// Its nodes, up to each barrier and then up to the end.
    pub stretches: Vec<Stretch>,
    /// What that terminator reads.
    pub selector: Option<Operand>,
}

/// Nodes that may share passes.
pub struct Stretch {
    pub nodes: Range<NodeId>,
    pub barrier_after: Option<Value>,
}

#[derive(Default)]
pub struct Graph {
    pub runs: Vec<Run>,
    pub nodes: Vec<Node>,
    /// For each node, those of its stretch that it waits for, each once.
    pub dependences: Vec<SmallVec<[(NodeId, Reason); 3]>>,
}

impl Graph {
    /// The function must have been [shaped](super::prepare::shape_control_flow).
    pub fn new(counted: &Counted<'_>, flow: &ControlFlow, limits: &PassLimits) -> Self {
        let finder = Finder::new(counted, flow, limits);
        let mut builder = GraphBuilder {
            counted,
            graph: Self::default(),
            producers: SecondaryMap::new(),
            stretch: OpenStretch::default(),
        };
        let mut next = 0;
        while next < counted.func.blocks.len() {
            let run = builder.run(Block::new(next), &finder, flow);
            next = run.last.index() + 1;
            builder.graph.runs.push(run);
        }
        builder.graph
    }

    /// Renumbers the nodes of each stretch by rank. No node may rank before one that it waits for.
    pub fn sort_by_rank(&mut self, ranks: &[usize]) {
        let mut order: Vec<NodeId> = (0..self.nodes.len()).collect();
        for stretch in self.runs.iter().flat_map(|run| &run.stretches) {
            order[stretch.nodes.clone()].sort_by_cached_key(|&id| ranks[id]);
        }
        let mut renamed = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, &old)| renamed[old] = new);
        self.dependences.iter_mut().flatten().for_each(|(other, _)| *other = renamed[*other]);
        self.nodes = in_order(std::mem::take(&mut self.nodes), &order);
        self.dependences = in_order(std::mem::take(&mut self.dependences), &order);
    }
}

fn in_order<T>(items: Vec<T>, order: &[usize]) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    order.iter().map(|&index| items[index].take().expect("each comes once")).collect()
}

struct GraphBuilder<'a> {
    counted: &'a Counted<'a>,
    graph: Graph,
    producers: SecondaryMap<Value, Option<NodeId>>,
    stretch: OpenStretch,
}

#[derive(Default)]
struct OpenStretch {
    start: NodeId,
    /// For each of [`States`], the last node to write it and those that have read it since.
    history: [(Option<NodeId>, Vec<NodeId>); 4],
    /// The nodes that read each phi of the sequencer.
    phi_readers: FxHashMap<Value, Vec<NodeId>>,
}

impl GraphBuilder<'_> {
    fn run(&mut self, first: Block, finder: &Finder<'_>, flow: &ControlFlow) -> Run {
        let (counted, func) = (self.counted, self.counted.func);
        let (mut last, mut stretches) = (first, Vec::new());
        loop {
            for &inst in &func.blocks[last].insts {
                if func.op(inst).is_group_barrier() {
                    stretches.push(self.end_stretch(Some(inst)));
                } else if is_scheduled(func.op(inst)) {
                    self.add(Node::of_instruction(counted, inst), &[]);
                }
            }
            if let Some(construct) = finder.fitting_at(last).filter(|it| it.is_closed) {
                self.add(Node::of_construct(counted, construct), &[]);
                last = construct.exit;
            } else if let Terminator::Jump(edge) = &func.blocks[last].terminator
                && edge.target.index() == last.index() + 1
                && flow.cfg.predecessors(edge.target).len() == 1
            {
                last = edge.target;
            } else {
                break;
            }
        }
        self.assign_phis(last);
        stretches.push(self.end_stretch(None));
        Run { first, last, stretches, selector: counted.steering(last).next() }
    }

    /// The phis of all successors are assigned before the branch. That harms nothing, since a phi is
    /// only live before an edge that goes back, and such an edge is the only one of its block.
    fn assign_phis(&mut self, block: Block) {
        let blocks = &self.counted.func.blocks;
        let mut seen = FxHashSet::default();
        for edge in blocks[block].terminator.edges().iter().filter(|edge| seen.insert(edge.target))
        {
            for (&phi, &arg) in blocks[edge.target].phis.iter().zip(&edge.args) {
                if phi != arg {
                    let readers = self.stretch.phi_readers.remove(&phi).unwrap_or_default();
                    self.add(
                        Node::of_assignment(self.counted, phi, arg, blocks[block].loc),
                        &readers,
                    );
                }
            }
        }
    }

    fn add(&mut self, node: Node, readers: &[NodeId]) {
        let (id, stretch) = (self.graph.nodes.len(), &mut self.stretch);
        let mut waits: SmallVec<_> =
            readers.iter().map(|&other| (other, Reason::AfterRead)).collect();
        for &Operand { scalar: (value, _), .. } in &node.operands {
            match self.producers[value] {
                Some(producer) if producer >= stretch.start => {
                    waits.push((producer, Reason::Operand))
                }
                Some(_) => {}
                None => stretch.phi_readers.entry(value).or_default().push(id),
            }
        }
        for (state, (writer, readers)) in States::all().iter().zip(&mut stretch.history) {
            if (node.reads | node.writes).contains(state) {
                waits.extend(writer.map(|other| (other, Reason::AfterWrite)));
            }
            if node.writes.contains(state) {
                waits.extend(readers.drain(..).map(|other| (other, Reason::AfterRead)));
                *writer = Some(id);
            } else if node.reads.contains(state) {
                readers.push(id);
            }
        }
        waits.sort_unstable();
        waits.dedup_by_key(|wait: &mut (NodeId, Reason)| wait.0);
        node.results.iter().for_each(|&value| self.producers[value] = Some(id));
        self.graph.nodes.push(node);
        self.graph.dependences.push(waits);
    }

    fn end_stretch(&mut self, barrier_after: Option<Value>) -> Stretch {
        let end = self.graph.nodes.len();
        let next = OpenStretch { start: end, ..OpenStretch::default() };
        Stretch { nodes: std::mem::replace(&mut self.stretch, next).start..end, barrier_after }
    }
}
