//! Builds a function for each pass, and the sequencer that calls them.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::Scalar;
use trefoil_nir::{
    Block, Builder, FuncId, Function, Inlining, Intermediate, Op, Type, Value, Values,
};

use super::buffers::Buffers;
use super::constructs::Construct;
use super::graph::Graph;
use super::node::{Work, components, is_scheduled};
use super::schedule::Schedule;
use crate::form::to_engine_form;
use crate::resources::counted::{is_given, scalars};

pub struct Emitter<'a> {
    pub source: &'a Function,
    pub graph: &'a Graph,
    pub schedule: &'a Schedule,
    pub buffers: &'a Buffers,
}

impl Emitter<'_> {
    pub fn pass(&self, number: usize) -> Function {
        let pass = &self.schedule.passes[number];
        let mut func = Function::new(format!("{}.pass{}", self.source.name, number + 1), &[], &[]);
        func.inlining = Inlining::Never;
        let mut writer = Writer::new(self, &mut func);
        writer.gathered = &pass.gathered;
        for &(scalar, place) in &pass.gathers {
            writer.b.set_loc(self.source.loc(scalar.0));
            writer.save(self.buffers.place(place), scalar);
        }
        for node in pass.nodes.iter().map(|&id| &self.graph.nodes[id]) {
            writer.b.set_loc(node.loc);
            match node.work {
                Work::Instruction(inst) => writer.instruction(inst),
                Work::Construct(construct) => writer.construct(construct),
                Work::Assign { phi, arg } => {
                    let pairs = components(self.source, phi).zip(scalars(self.source, arg));
                    pairs.for_each(|(to, from)| writer.save(self.place(to), from));
                }
            }
        }
        for &scalar in &pass.saves {
            writer.b.set_loc(self.source.loc(scalar.0));
            writer.save(self.place(scalar), scalar);
        }
        writer.b.ret(&[]);
        let inputs = writer.inputs;
        func.blocks[Block::ENTRY].insts.splice(..0, inputs);
        to_engine_form(&mut func);
        func
    }

    /// `functions` has those of the passes, in order.
    pub fn sequencer(&self, functions: &[FuncId]) -> Function {
        let (source, runs) = (self.source, &self.graph.runs);
        let mut func = Function::new(source.name.clone(), &[], &[]);
        let block = |first| if first == Block::ENTRY { first } else { func.add_block() };
        let blocks: FxHashMap<_, _> = runs
            .iter()
            .map(|run| run.first)
            .zip(runs.iter().map(|run| run.first).map(block))
            .collect();
        let mut passes = self.schedule.passes.iter().zip(functions).peekable();
        for (index, run) in runs.iter().enumerate() {
            let mut writer = Writer::new(self, &mut func);
            writer.b.switch_to(blocks[&run.first]);
            for (stretch, data) in run.stretches.iter().enumerate() {
                while let Some((pass, &function)) =
                    passes.next_if(|(pass, _)| (pass.run, pass.stretch) == (index, stretch))
                {
                    if let Some(&first) = pass.nodes.first() {
                        writer.b.set_loc(self.graph.nodes[first].loc);
                    }
                    writer.b.call(function, &[], &[]);
                }
                data.barrier_after.into_iter().for_each(|barrier| writer.instruction(barrier));
            }
            let end = writer.b.func().blocks[blocks[&run.first]].insts.len();
            let mut terminator = source.blocks[run.last].terminator.clone();
            terminator.edges_mut().iter_mut().for_each(|edge| *edge = blocks[&edge.target].into());
            writer.b.set_loc(source.blocks[run.last].loc);
            terminator.values_mut().for_each(|selector| *selector = writer.value(*selector));
            writer.b.terminate(terminator);
            let inputs = writer.inputs;
            func.blocks[blocks[&run.first]].insts.splice(end..end, inputs);
        }
        to_engine_form(&mut func);
        func
    }

    fn place(&self, scalar: Scalar) -> Intermediate {
        self.buffers.place(self.schedule.scalars[scalar].home.expect("it crosses passes"))
    }
}

/// Copies code from the source into one function.
struct Writer<'a> {
    emitter: &'a Emitter<'a>,
    b: Builder<'a>,
    copies: FxHashMap<Value, Value>,
    /// The restores, ids and arguments. They are in no block yet, and must run before all saves.
    inputs: Vec<Value>,
    known_inputs: FxHashMap<(Op, Type), Value>,
    /// The scalars that are not restored from their homes.
    gathered: &'a [(Scalar, Intermediate)],
}

impl<'a> Writer<'a> {
    fn new(emitter: &'a Emitter<'a>, func: &'a mut Function) -> Self {
        let (copies, inputs, known_inputs) = Default::default();
        Self { emitter, b: Builder::new(func), copies, inputs, known_inputs, gathered: &[] }
    }

    fn input(&mut self, op: Op, ty: Type) -> Value {
        *self.known_inputs.entry((op, ty)).or_insert_with(|| {
            *self.inputs.push_mut(self.b.edit(|func| func.create(op, ty, &[], self.b.loc())))
        })
    }

    /// What stands for a value of the source, unless that has to be restored.
    fn at_hand(&mut self, value: Value) -> Option<Value> {
        let source = self.emitter.source;
        let (op, ty) = (source.op(value), source.ty(value));
        match source.as_const(value) {
            Some(bits) => Some(self.b.constant(ty, bits)),
            None if is_given(op) => Some(self.input(op, ty)),
            None => self.copies.get(&value).copied(),
        }
    }

    fn scalar(&mut self, scalar @ (value, component): Scalar) -> Value {
        match self.at_hand(value) {
            Some(whole) => self.b.extract(whole, component),
            None => {
                let ty = self.emitter.source.ty(value).element();
                let place = match self.gathered.iter().find(|copy| copy.0 == scalar) {
                    Some(&(_, copy)) => self.emitter.buffers.place(copy),
                    None => self.emitter.place(scalar),
                };
                self.input(Op::RestoreIntermediate(place), ty)
            }
        }
    }

    fn value(&mut self, value: Value) -> Value {
        self.at_hand(value).unwrap_or_else(|| {
            let parts: Values =
                scalars(self.emitter.source, value).map(|it| self.scalar(it)).collect();
            self.b.vec(&parts)
        })
    }

    fn save(&mut self, to: Intermediate, from: Scalar) {
        let value = self.scalar(from);
        self.b.emit(Op::SaveIntermediate(to), Type::VOID, &[value]);
    }

    fn instruction(&mut self, inst: Value) {
        let source = self.emitter.source;
        self.b.set_loc(source.loc(inst));
        let args: Values = source.args(inst).iter().map(|&arg| self.value(arg)).collect();
        self.copies.insert(inst, self.b.emit(source.op(inst), source.ty(inst), &args));
    }

    fn construct(&mut self, construct: Construct) {
        let source = self.emitter.source;
        let new_blocks = || construct.inner().chain([construct.exit]);
        let blocks: FxHashMap<_, _> =
            new_blocks().map(|block| (block, self.b.add_block())).collect();
        let mut previous = construct.start;
        for block in new_blocks() {
            let mut terminator = source.blocks[previous].terminator.clone();
            self.b.set_loc(source.blocks[previous].loc);
            terminator.values_mut().for_each(|value| *value = self.value(*value));
            terminator.edges_mut().iter_mut().for_each(|edge| edge.target = blocks[&edge.target]);
            self.b.terminate(terminator);

            self.b.switch_to(blocks[&block]);
            for &phi in &source.blocks[block].phis {
                self.copies.insert(phi, self.b.add_phi(blocks[&block], source.ty(phi)));
            }
            if block != construct.exit {
                let insts = source.blocks[block].insts.iter().copied();
                insts
                    .filter(|&inst| is_scheduled(source.op(inst)))
                    .for_each(|inst| self.instruction(inst));
            }
            previous = block;
        }
    }
}
