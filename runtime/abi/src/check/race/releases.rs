//! The releases of a launch, as a graph in which each node knows all that its parents do.
//!
//! Vector clocks would make each acquire cost as much as there are work-items. Here it costs one
//! node, and the graph is only searched for two accesses that would otherwise race.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::Space;

use super::cell::Moment;
use super::order::Horizon;

/// Past these, a work-item that has acquired anything is taken to be ordered with everything.
const MOST_NODES: usize = 1 << 20;
const MOST_SEARCHED: u64 = 1 << 25;

/// Newer nodes are greater.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

impl Node {
    /// Knows nothing.
    pub const NONE: Self = Self(0);
    /// Knows everything.
    const ALL: Self = Self(u32::MAX);
}

/// An atomic object, as the work-items of one group see it or as all do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    pub space: Space,
    pub address: u64,
    pub group: Option<u64>,
}

#[derive(Default)]
pub struct Releases {
    /// The parents of each node, and for a release what it adds to them.
    nodes: Vec<([Node; 2], Option<Box<Horizon>>)>,
    published: FxHashMap<Location, Node>,
    /// The groups that have made a release.
    releasers: FxHashSet<u64>,
    searched: u64,
    /// The latest join and its parents, which the next lane often asks for again.
    last_join: ([Node; 2], Node),
}

impl Releases {
    fn add(&mut self, parents: [Node; 2], horizon: Option<Horizon>) -> Node {
        if self.nodes.len() == MOST_NODES || parents.contains(&Node::ALL) {
            return Node::ALL;
        }
        self.nodes.push((parents, horizon.map(Box::new)));
        Node(self.nodes.len() as u32)
    }

    fn get(&self, node: Node) -> Option<&([Node; 2], Option<Box<Horizon>>)> {
        self.nodes.get((node.0 as usize).checked_sub(1)?)
    }

    pub fn release(&mut self, known: Node, horizon: Horizon) -> Node {
        self.releasers.insert(horizon.group);
        self.add([known, Node::NONE], Some(horizon))
    }

    /// A node that knows what both do. A loop that spins on one atomic adds none.
    pub fn join(&mut self, a: Node, b: Node) -> Node {
        let (older, newer) = (a.min(b), a.max(b));
        let is_known = older == Node::NONE
            || older == newer
            || self.get(newer).is_some_and(|(parents, _)| parents.contains(&older));
        if is_known {
            return newer;
        }
        if self.last_join.0 != [older, newer] {
            self.last_join = ([older, newer], self.add([older, newer], None));
        }
        self.last_join.1
    }

    pub fn publish(&mut self, location: Location, node: Node) {
        if node != Node::NONE {
            let joined = self.join(self.published(location), node);
            self.published.insert(location, joined);
        }
    }

    pub fn published(&self, location: Location) -> Node {
        self.published.get(&location).copied().unwrap_or_default()
    }
}

/// A search back from one node, newest first, which later questions about that node carry on.
#[derive(Default)]
pub struct Ancestry {
    start: Node,
    frontier: BinaryHeap<Node>,
    found: FxHashMap<u64, Vec<Horizon>>,
}

impl Ancestry {
    /// Whether `known` knows of the access `old`.
    pub fn includes(
        &mut self,
        releases: &mut Releases,
        known: Node,
        old: Moment,
        space: Space,
    ) -> bool {
        if !releases.releasers.contains(&old.group) {
            return false;
        }
        if known == Node::ALL || releases.searched >= MOST_SEARCHED {
            return true;
        }
        if self.start != known {
            *self = Self { start: known, frontier: [known].into(), found: FxHashMap::default() };
        }
        let found = self.found.get(&old.group).map_or(&[][..], Vec::as_slice);
        releases.searched += 1 + found.len() as u64 / 16;
        if found.iter().any(|horizon| horizon.includes(old, space)) {
            return true;
        }
        while let Some(node) = self.frontier.pop() {
            releases.searched += 1;
            // All the ways to a node are found before it is the newest.
            let Some((parents, horizon)) =
                releases.get(node).filter(|_| self.frontier.peek() != Some(&node))
            else {
                continue;
            };
            self.frontier.extend(parents);
            if let Some(horizon) = horizon.as_deref() {
                self.found.entry(horizon.group).or_default().push(*horizon);
                if horizon.group == old.group && horizon.includes(old, space) {
                    return true;
                }
            }
        }
        false
    }
}
