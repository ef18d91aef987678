//! Draws a kernel's dependence graph for Graphviz.

use std::collections::BTreeSet;
use std::fmt::Write;

use trefoil_nir::{EntityRef, Function, Op, SecondaryMap, Value};

use super::graph::Graph;
use super::node::is_scheduled;
use super::schedule::Schedule;
use crate::resources::counted::Counted;

/// Steps of this much in hue keep neighbouring passes far apart, and never come back to one.
const HUE_STEP: f64 = 0.381_966;

#[derive(Clone, Debug)]
pub struct Drawing {
    /// The kernel before it was cut.
    func: Function,
    /// The phis of the sequencer are in no pass.
    pass_of: SecondaryMap<Value, Option<usize>>,
}

impl Drawing {
    pub fn of_one_pass(func: Function) -> Self {
        Self { func, pass_of: SecondaryMap::with_default(Some(0)) }
    }

    pub fn of_passes(func: Function, graph: &Graph, schedule: &Schedule) -> Self {
        let mut pass_of = SecondaryMap::new();
        for (number, pass) in schedule.passes.iter().enumerate() {
            let values = pass.nodes.iter().flat_map(|&id| &graph.nodes[id].results);
            values.for_each(|&value| pass_of[value] = Some(number));
        }
        Self { func, pass_of }
    }

    /// Shows the kernel's own operations and phis. A dashed edge is a value that is saved.
    pub fn to_dot(&self, kernel: &str) -> String {
        let (func, counted) = (&self.func, Counted::new(&self.func));
        let is_shown = |value: Value| counted.contains(value) && is_scheduled(func.op(value));
        let name = kernel.replace('\\', "\\\\").replace('"', "\\\"");
        let mut text = format!("digraph \"{name}\" {{\n    node [shape=box, style=filled];\n");
        let mut edges = BTreeSet::new();
        for (block, data) in &func.blocks {
            for value in func.definitions_in(block).filter(|&value| is_shown(value)) {
                self.write_node(&mut text, value);
                edges.extend(counted.operands(value).map(|operand| (operand.scalar.0, value)));
            }
            for edge in data.terminator.edges() {
                for (&phi, &arg) in func.blocks[edge.target].phis.iter().zip(&edge.args) {
                    edges.extend(counted.read(arg, true).map(|operand| (operand.scalar.0, phi)));
                }
            }
        }
        for (from, to) in edges.into_iter().filter(|&(from, to)| is_shown(from) && is_shown(to)) {
            let is_saved = self.pass_of[from].is_none() || self.pass_of[from] != self.pass_of[to];
            let style = if is_saved { " [style=dashed]" } else { "" };
            let _ = writeln!(text, "    v{} -> v{}{style};", from.index(), to.index());
        }
        text + "}\n"
    }

    fn write_node(&self, text: &mut String, value: Value) {
        let (op, loc) = (self.func.op(value), self.func.loc(value));
        let mut label = op.name();
        let mut colour = "white".to_owned();
        if let Some(pass) = self.pass_of[value] {
            label += &format!("\\npass {}", pass + 1);
            colour = format!("{:.3} 0.4 1", (pass as f64 * HUE_STEP).fract());
        }
        if loc.is_known() {
            label += &format!("\\nline {}", loc.line);
        }
        let shape = if op == Op::Phi { ", shape=ellipse" } else { "" };
        let id = value.index();
        let _ = writeln!(text, "    v{id} [label=\"{label}\", fillcolor=\"{colour}\"{shape}];");
    }
}
