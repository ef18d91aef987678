//! Blocks, phis and branches.

use rustc_hash::FxHashMap;
use spirv::Op;
use trefoil_nir::{Block, Builder, Edge, Function, Loc, Terminator, Value, Values};

use super::large::{ResultHome, passing_values};
use super::symbols::Survey;
use super::{Body, structure};
use crate::binary::{Id, Instruction, number};
use crate::error::{Error, Fault, Result, invalid};
use crate::module::Unit;

/// Fills `func`, which has its signature already. `code` ends with `OpFunctionEnd`.
pub(crate) fn translate_body(
    unit: &Unit,
    code: &[Instruction],
    func: &mut Function,
) -> Result<(), Error> {
    let mut runs = code.chunk_by(|_, next| next.op != Op::Label);
    let header = runs.next().unwrap_or_default();
    let runs: Vec<_> = runs.collect();
    let b = Builder::new(func);
    let mut graph = Graph {
        body: Body::new(unit, &b),
        code: runs.iter().map(|run| (run[0].result, &run[1..])).collect(),
        blocks: FxHashMap::default(),
        pending: Vec::new(),
        inlined_at: None,
        survey: Survey::of(unit, code, &b.func().name),
    };

    let mut params = b.func().params().to_vec().into_iter();
    for inst in header {
        graph.header_instruction(inst, &mut params).map_err(|fault| graph.locate(fault, inst))?;
    }
    let function = header.iter().find(|inst| inst.op == Op::Function);
    let (function, result_type) = function.map_or((0, 0), |inst| (inst.result, inst.result_type));
    for (&variable, address) in unit.captures(function).iter().zip(&mut params) {
        graph.body.capture(variable, address);
    }
    graph.body.result_home = params.next().map(|address| ResultHome { address, ty: result_type });
    graph.body.passing = passing_values(unit, code);
    let start = b.loc();
    graph.blocks.insert(runs[0][0].result, Block::ENTRY);
    graph.pending.push(runs[0][0].result);
    while let Some(label) = graph.pending.pop() {
        b.set_loc(start);
        graph.inlined_at = None;
        graph.block(label)?;
    }
    // In a kernel, `OpLoopMerge` only carries hints, and its loop may have other exits.
    if unit.shader.is_some() {
        b.edit(|func| structure::mark_source_loops(func, &graph.code, &graph.blocks));
    }
    func.sort_blocks();
    Ok(())
}

/// Translates a block once a branch to it has been seen. All that dominate it are done by then,
/// whatever order the module has them in, and unreachable blocks are never looked at.
struct Graph<'u, 'f, 'a, 'c> {
    body: Body<'u, 'f, 'a>,
    /// The instructions after each label.
    code: FxHashMap<Id, &'c [Instruction<'c>]>,
    blocks: FxHashMap<Id, Block>,
    pending: Vec<Id>,
    /// The `DebugInlinedAt` of the current scope.
    inlined_at: Option<Id>,
    /// If a debugger is told of the function.
    survey: Option<Survey>,
}

impl Graph<'_, '_, '_, '_> {
    fn locate(&self, fault: Fault, inst: &Instruction) -> Error {
        let Body { unit, b, .. } = self.body;
        let error = fault.within(&format!("function `{}`, ", b.func().name), inst);
        let loc = b.loc();
        match unit.module.file_of(loc) {
            Some(file) => Error::Located {
                file: file.to_string(),
                line: loc.line,
                column: loc.column.into(),
                error: error.into(),
            },
            None => error,
        }
    }

    fn header_instruction(
        &mut self,
        inst: &Instruction,
        params: &mut impl Iterator<Item = Value>,
    ) -> Result<()> {
        match inst.op {
            Op::Line => self.set_line(inst)?,
            Op::FunctionParameter => {
                let count = self.body.unit.types.part_types(inst.result_type)?.len();
                self.body.define(inst, params.take(count).collect());
            }
            _ => {}
        }
        Ok(())
    }

    fn set_line(&self, inst: &Instruction) -> Result<()> {
        let [file, line, column] = inst.words()?;
        let file = self.body.unit.files[&file];
        self.set_loc(Loc { file, line, column: column.try_into().unwrap_or(0) });
        Ok(())
    }

    /// Puts what follows at `loc`, in the current scope.
    fn set_loc(&self, loc: Loc) {
        let Body { unit, b, .. } = self.body;
        let loc = unit.module.inlined.in_file(loc);
        let copy = self.inlined_at.and_then(|call| unit.inlined_files.get(&(call, loc.file)));
        b.set_loc(Loc { file: copy.copied().unwrap_or(loc.file), ..loc });
    }

    fn debug_line(&self, inst: &Instruction) -> Option<Loc> {
        let unit = self.body.unit;
        let &[source, line, _, column, ..] = unit.as_debug(inst, crate::module::DEBUG_LINE)? else {
            return None;
        };
        let (line, column) = (unit.known_bits(line)?, unit.known_bits(column)?);
        let file = *unit.files.get(&source).filter(|_| line > 0)?;
        Some(Loc { file, line: line.try_into().ok()?, column: column.try_into().unwrap_or(0) })
    }

    fn block(&mut self, label: Id) -> Result<(), Error> {
        self.body.b.switch_to(self.blocks[&label]);
        let code = self.code[&label];
        self.body.settle_phis(code).map_err(|fault| self.locate(fault, &code[0]))?;
        for inst in code {
            if self.step(label, inst).map_err(|fault| self.locate(fault, inst))? {
                return Ok(());
            }
        }
        let place = format!("function `{}`", self.body.b.func().name);
        Err(invalid!("the block %{label} has no terminator").at_place(place))
    }

    /// Translates one instruction, and says whether it ended the block.
    fn step(&mut self, label: Id, inst: &Instruction) -> Result<bool> {
        if let Some(survey) = &mut self.survey {
            self.body.describe_before(survey, inst);
        }
        let terminator = match inst.op {
            Op::Branch => Terminator::Jump(self.edge(label, inst.words::<1>()?[0])?),
            Op::BranchConditional => {
                let [condition, then, otherwise] = inst.words()?;
                let edges = [self.edge(label, then)?, self.edge(label, otherwise)?];
                Terminator::Branch(self.body.single(condition)?, edges)
            }
            Op::Switch => self.switch(label, inst)?,
            Op::Return => Terminator::Return(Values::new()),
            Op::ReturnValue => self.body.return_value(inst.words::<1>()?[0])?,
            Op::Unreachable => Terminator::Unreachable,
            Op::Kill | Op::TerminateInvocation => self.body.discard()?,
            Op::FunctionEnd => return Err(invalid!("the block %{label} has no terminator")),
            // Code with no line of its own keeps the previous one.
            Op::Phi | Op::NoLine => return Ok(false),
            Op::Line => return self.set_line(inst).map(|()| false),
            _ if let Some(loc) = self.debug_line(inst) => {
                self.set_loc(loc);
                return Ok(false);
            }
            _ if let Some(inlined_at) = self.body.unit.begins_scope(inst) => {
                self.inlined_at = inlined_at;
                self.set_loc(self.body.b.loc());
                return Ok(false);
            }
            _ => return self.body.instruction(inst).map(|()| false),
        };
        self.body.b.terminate(terminator);
        Ok(true)
    }

    fn switch(&mut self, label: Id, inst: &Instruction) -> Result<Terminator> {
        let [selector, default] = inst.words()?;
        let selector = self.body.single(selector)?;
        let ty = self.body.b.ty(selector);
        let (mut cases, mut edges) = (Vec::new(), Vec::new());
        for case in inst.words_from(2).chunks(ty.bits().div_ceil(32) as usize + 1) {
            let (literal, target) = case.split_at(case.len() - 1);
            cases.push(number(literal)? & ty.mask());
            edges.push(self.edge(label, target[0])?);
        }
        edges.push(self.edge(label, default)?);
        Ok(Terminator::Switch { selector, cases: cases.into(), edges: edges.into() })
    }

    fn edge(&mut self, from: Id, to: Id) -> Result<Edge> {
        let code =
            *self.code.get(&to).ok_or_else(|| invalid!("%{to} is not a block of this function"))?;
        let unit = self.body.unit;
        let leading =
            code.iter().filter(|inst| !inst.op.is_debug() && !unit.is_debug_information(inst));
        let phis = leading.take_while(|inst| inst.op == Op::Phi);

        let mut args = Values::new();
        for phi in phis.clone() {
            let (pairs, _) = phi.operands.as_chunks();
            let &[value, _] = (pairs.iter().find(|[_, parent]| *parent == from))
                .ok_or_else(|| invalid!("the phi %{} has no value for %{from}", phi.result))?;
            args.extend(self.body.parts(value)?);
        }
        if !self.blocks.contains_key(&to) {
            let b = self.body.b;
            let block = b.add_block();
            for phi in phis {
                unit.annotations.check(phi)?;
                let types = unit.types.part_types(phi.result_type)?;
                self.body.define(phi, types.iter().map(|&ty| b.add_phi(block, ty)).collect());
            }
            self.blocks.insert(to, block);
            self.pending.push(to);
        }
        Ok(Edge::new(self.blocks[&to], &args))
    }
}
