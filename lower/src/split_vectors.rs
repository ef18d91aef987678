//! Splits vectors that are wider than the target's into chunks.
//!
//! Each wide value is rebuilt from its chunks with `vec`, and each use takes its chunks back out.
//! The two then cancel, so that no wide value is left.

use std::mem;
use std::ops::Range;

use rustc_hash::FxHashMap;
use trefoil_nir::{
    Builder, EntityRef, FuncId, Function, Module, Op, Rewrite, Type, Value, Values, rewrite,
};

use crate::opt::{remove_dead_code, simplify_shuffle};
use crate::signatures::{Convention, Receiver, apply_convention};

/// Splits arithmetic, phis, parameters and results to `alu_width` components, and memory
/// intrinsics to `memory_width`.
pub fn split_vectors(module: &mut Module, alu_width: usize, memory_width: usize) -> bool {
    let (alu, memory) = (Width(alu_width), Width(memory_width));
    let results: Vec<_> = module.functions.values().map(|func| func.results.clone()).collect();
    let mut progress = false;
    for func in module.functions.values_mut() {
        progress |= apply_convention(func, &mut Splitter { alu, memory, results: &results });
        progress |= alu.split_phis(func);
        while rewrite(func, simplify_shuffle) {}
        remove_dead_code(func);
    }
    progress
}

struct Splitter<'m> {
    alu: Width,
    memory: Width,
    /// The results of each function, before they are split.
    results: &'m [Vec<Type>],
}

impl Convention for Splitter<'_> {
    fn pass(&self, b: &Builder<'_>, values: &[Value], _: Receiver) -> Values {
        self.alu.split_values(b, values)
    }

    fn call(&mut self, b: &Builder<'_>, callee: FuncId, args: &[Value]) -> Option<Values> {
        let types = &self.results[callee.index()];
        let mut chunks = b.call(callee, args, &self.alu.split_types(types)).into_iter();
        let rejoin = |&ty| self.alu.join(b, ty, |_| chunks.next().expect("one for each"));
        Some(types.iter().map(rejoin).collect())
    }

    fn visit(&mut self, b: &Builder<'_>, inst: Value) -> Rewrite {
        match b.op(inst) {
            Op::Alu(_) | Op::Convert(_) | Op::LoadArg(_) => {
                self.alu.split_arithmetic(b, inst).into()
            }
            Op::Load(..) | Op::Store(..) => self.memory.split_access(b, inst),
            _ => Rewrite::Keep,
        }
    }
}

#[derive(Clone, Copy)]
struct Width(usize);

impl Width {
    fn fits(self, ty: Type) -> bool {
        ty.components() <= self.0
    }

    fn chunks(self, ty: Type) -> impl Iterator<Item = Range<usize>> {
        let end = ty.components();
        (0..end).step_by(self.0).map(move |start| start..end.min(start + self.0))
    }

    /// A value of type `ty`, from a value for each of its chunks.
    fn join(
        self,
        b: &Builder<'_>,
        ty: Type,
        mut chunk: impl FnMut(Range<usize>) -> Value,
    ) -> Value {
        if self.fits(ty) {
            return chunk(0..ty.components());
        }
        b.vec(&self.chunks(ty).flat_map(|range| b.components(chunk(range))).collect::<Values>())
    }

    fn split_types(self, types: &[Type]) -> Vec<Type> {
        let split = |&ty: &Type| self.chunks(ty).map(move |range| ty.with_components(range.len()));
        types.iter().flat_map(split).collect()
    }

    fn split_values(self, b: &Builder<'_>, values: &[Value]) -> Values {
        let mut chunks = Values::new();
        for &value in values {
            match b.ty(value) {
                ty if self.fits(ty) => chunks.push(value),
                ty => chunks.extend(self.chunks(ty).map(|range| b.swizzle(value, range))),
            }
        }
        chunks
    }

    fn split_arithmetic(self, b: &Builder<'_>, inst: Value) -> Option<Value> {
        let ty = Some(b.ty(inst)).filter(|&ty| !self.fits(ty))?;
        Some(self.join(b, ty, |range| {
            let op = match b.op(inst) {
                Op::LoadArg(at) => Op::LoadArg(at + ty.with_components(range.start).bytes()),
                op => op,
            };
            let args: Values =
                b.args(inst).iter().map(|&arg| b.swizzle(arg, range.clone())).collect();
            b.emit(op, ty.with_components(range.len()), &args)
        }))
    }

    fn split_access(self, b: &Builder<'_>, inst: Value) -> Rewrite {
        let Some((ty, stored)) = b.func().memory_access(inst).map(|at| (at.ty, at.data.len()))
        else {
            return Rewrite::Keep;
        };
        if self.fits(ty) {
            return Rewrite::Keep;
        }
        let access_chunk = |range: Range<usize>| {
            let skipped = ty.with_components(range.start).bytes();
            let (mut op, mut args) = (b.op(inst), b.args(inst));
            if let Some(access) = op.access_mut() {
                *access = access.at_offset(skipped);
            }
            args[stored + 1] = b.iadd(args[stored + 1], skipped);
            if stored == 0 {
                return b.emit(op, ty.with_components(range.len()), &args);
            }
            args[0] = b.swizzle(args[0], range);
            b.emit(op, Type::VOID, &args)
        };
        if stored == 0 {
            return Rewrite::Replace(self.join(b, ty, access_chunk));
        }
        for range in self.chunks(ty) {
            access_chunk(range);
        }
        Rewrite::Remove
    }

    /// Splits the phis, parameters and results that chunks are now passed to.
    fn split_phis(self, func: &mut Function) -> bool {
        func.results = self.split_types(&func.results);
        let mut rejoined = FxHashMap::default();
        let blocks = func.blocks.keys();
        let b = &Builder::new(func);
        for block in blocks {
            let data = b.edit(|func| mem::take(&mut func.blocks[block]));
            b.switch_to(block);
            b.set_loc(data.insts.first().map_or(data.loc, |&first| b.func().loc(first)));
            for phi in data.phis {
                match b.ty(phi) {
                    ty if self.fits(ty) => b.edit(|func| func.blocks[block].phis.push(phi)),
                    ty => {
                        let chunk =
                            |range: Range<_>| b.add_phi(block, ty.with_components(range.len()));
                        rejoined.insert(phi, self.join(b, ty, chunk));
                    }
                }
            }
            data.insts.into_iter().for_each(|inst| b.append(inst));
            b.set_loc(data.loc);
            b.terminate(data.terminator);
        }
        b.edit(|func| func.replace_uses(|value| rejoined.get(&value).copied().unwrap_or(value)));
        !rejoined.is_empty()
    }
}
