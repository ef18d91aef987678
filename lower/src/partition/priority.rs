//! The depth-first order that keeps few values live (Sethi and Ullman, 1970).

use std::cmp::Reverse;

use trefoil_nir::Function;

use super::graph::{Graph, NodeId, Reason};

/// Each node's place in a walk that finishes one operand before it starts the next, and starts with
/// the one that needs the most registers.
pub fn depth_first_ranks(func: &Function, graph: &Graph) -> Vec<usize> {
    let count = graph.nodes.len();
    let mut visits = graph.dependences.clone();
    let mut is_awaited = vec![false; count];
    // The words that computing each node takes if nothing is shared, and those of its result.
    let mut numbers: Vec<(u32, u32)> = Vec::with_capacity(count);
    for (node, visits) in graph.nodes.iter().zip(&mut visits) {
        visits.sort_by_key(|&(other, reason)| {
            let (need, size) = numbers[other];
            (reason, Reverse(if reason == Reason::Operand { need - size } else { 0 }))
        });
        let size = node.results.last().map_or(0, |&value| func.ty(value).words());
        let (mut need, mut held) = (size, 0_u32);
        for &(other, reason) in &*visits {
            is_awaited[other] |= node.is_counted;
            if reason == Reason::Operand {
                need = need.max(held.saturating_add(numbers[other].0));
                held += numbers[other].1;
            }
        }
        numbers.push((need, size));
    }

    let mut ranks = vec![usize::MAX; count];
    let mut next_rank = 0..;
    // The checks' nodes come last, so that they do not change the order of the rest.
    let ends = (0..count).filter(|&id| graph.nodes[id].is_counted && !is_awaited[id]);
    for root in ends.chain(0..count) {
        let mut path: Vec<(NodeId, usize)> = vec![(root, 0)];
        while let Some((id, visited)) = path.pop() {
            match visits[id].get(visited) {
                _ if ranks[id] != usize::MAX => {}
                Some(&(other, _)) => path.extend([(id, visited + 1), (other, 0)]),
                None => ranks[id] = next_rank.next().expect("it is endless"),
            }
        }
    }
    ranks
}
