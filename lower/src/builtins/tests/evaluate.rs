//! Runs an expansion on many inputs at once, with the ALU table as its only arithmetic.

use std::cell::Cell;
use std::collections::HashMap;

use trefoil_nir::{Block, Builder, Builtin, Function, Module, Op, Terminator, Type, Value};

use crate::builtins::expand_builtins;

/// A function that only calls `builtin`, expanded and validated.
pub fn expanded(builtin: Builtin, operands: &[Type], result: Type) -> Function {
    let returned = usize::from(result != Type::VOID);
    let mut func = Function::new(builtin.to_string(), operands, &[result][..returned]);
    let params = func.params().to_vec();
    let b = Builder::new(&mut func);
    b.ret(&[b.builtin(builtin, result, &params)][..returned]);
    assert!(expand_builtins(&mut func));
    assert!(func.insts().all(|inst| !matches!(func.op(inst), Op::Builtin(_))));
    func.sort_blocks();

    let mut module = Module::default();
    let id = module.functions.push(func);
    module.validate().unwrap_or_else(|error| panic!("{builtin} of {operands:?}: {error}"));
    module.functions[id].clone()
}

/// The bits of one value for every input: input after input, each with all its components.
pub type Column = Vec<u64>;

pub struct Outcome {
    pub result: Column,
    /// What was stored through the pointer operand.
    pub stored: Column,
}

/// `operands` leaves out a pointer at the end of `types`.
pub fn evaluate(builtin: Builtin, types: &[Type], result: Type, operands: &[Column]) -> Outcome {
    let func = &expanded(builtin, types, result);
    let count = operands[0].len() / types[0].components();
    let columns = func.params().iter().copied().zip(operands.iter().cloned()).collect();
    let mut run = Run { func, count, columns, stored: Vec::new() };

    // With no loops each block runs once, and its edges count for the inputs that reach it.
    let mut arrivals = HashMap::from([(Block::ENTRY, (0..count).collect::<Vec<_>>())]);
    for (block, data) in &func.blocks {
        data.insts.iter().for_each(|&inst| run.execute(inst));
        if let Terminator::Return(results) = &data.terminator {
            return Outcome { result: run.column(results[0]), stored: run.stored };
        }
        let selector = data.terminator.selector().map_or(vec![0; count], |value| run.column(value));
        let here = arrivals.remove(&block).unwrap_or_default();
        for (index, edge) in data.terminator.edges().iter().enumerate() {
            let takes = |&input: &usize| data.terminator.edge_taken(selector[input]) == index;
            let inputs: Vec<_> = here.iter().copied().filter(takes).collect();
            for (&phi, &arg) in func.blocks[edge.target].phis.iter().zip(&edge.args) {
                run.assign(phi, arg, &inputs);
            }
            arrivals.entry(edge.target).or_default().extend(inputs);
        }
    }
    panic!("{builtin} does not return");
}

struct Run<'f> {
    func: &'f Function,
    count: usize,
    columns: HashMap<Value, Column>,
    stored: Column,
}

impl Run<'_> {
    fn column(&self, value: Value) -> Column {
        match self.func.as_const(value) {
            Some(bits) => vec![bits; self.count * self.func.ty(value).components()],
            None => self.columns[&value].clone(),
        }
    }

    fn assign(&mut self, phi: Value, arg: Value, inputs: &[usize]) {
        let (source, width) = (self.column(arg), self.func.ty(phi).components());
        let target = self.columns.entry(phi).or_insert_with(|| vec![0; source.len()]);
        for lanes in inputs.iter().map(|input| input * width..(input + 1) * width) {
            target[lanes.clone()].copy_from_slice(&source[lanes]);
        }
    }

    fn execute(&mut self, inst: Value) {
        let (func, args) = (self.func, self.func.args(inst));
        let column = match func.op(inst) {
            Op::Alu(op) => {
                let mut operands: Vec<_> = args.iter().map(|&arg| self.column(arg)).collect();
                let mut result = vec![0; operands[0].len()];
                let lanes: Vec<_> = operands.iter_mut().map(|column| cells(column)).collect();
                let apply = op.lane_fn(func.ty(args[op.sizing_operand()]).bits()).unwrap();
                apply(cells(&mut result), [0, 1, 2].map(|index| lanes[index % lanes.len()]));
                result
            }
            Op::Convert(how) => {
                let (from, to) = (func.ty(args[0]).bits(), func.ty(inst).bits());
                self.column(args[0]).into_iter().map(|bits| how.eval(from, to, bits)).collect()
            }
            Op::Extract(index) => {
                let width = func.ty(args[0]).components();
                self.column(args[0]).into_iter().skip(index.into()).step_by(width).collect()
            }
            Op::Vec => {
                let scalars: Vec<_> = args.iter().map(|&arg| self.column(arg)).collect();
                (0..self.count).flat_map(|input| scalars.iter().map(move |s| s[input])).collect()
            }
            Op::StoreDeref(_) => return self.stored = self.column(args[0]),
            Op::DerefPtrAsArray(_) => return,
            other => panic!("cannot evaluate {other:?}"),
        };
        self.columns.insert(inst, column);
    }
}

fn cells(column: &mut [u64]) -> &[Cell<u64>] {
    Cell::from_mut(column).as_slice_of_cells()
}
