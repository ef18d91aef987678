//! What each function of a shader uses, found before anything is translated.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, ExecutionMode, GlslStd450Op, Op, StorageClass};

use super::STATE;
use super::fragment::needs_quads;
use super::inputs::is_provided;
use crate::annotations::Annotations;
use crate::binary::{Id, Instruction};
use crate::function::atomic_op;

/// What a function does, itself or through those that it calls.
#[derive(Clone, Default, PartialEq)]
pub struct Reach {
    /// The variables of the module.
    pub variables: BTreeSet<Id>,
    pub discards: bool,
    pub demotes: bool,
    pub needs_quads: bool,
}

#[derive(Default)]
pub struct Usage {
    pub functions: FxHashMap<Id, Reach>,
    /// For each function, the variables that its caller passes.
    pub captures: FxHashMap<Id, Vec<Id>>,
    /// The private variables that only ever hold one constant array or struct, with that constant.
    pub tables: FxHashMap<Id, Id>,
    /// The first index of each access chain from a variable. `None` stands for any other use.
    pub first_indices: FxHashMap<Id, FxHashSet<Option<Id>>>,
    /// The memory semantics of every memory barrier.
    pub fence_semantics: BTreeSet<Id>,
    /// Whether a fragment may run only to give others their derivatives.
    pub has_helpers: bool,
}

/// The operands that may be pointers. Others may be literals that look like ids.
fn pointer_operands<'a>(inst: &Instruction<'a>) -> &'a [Id] {
    let leading = |count: usize| &inst.operands[..count.min(inst.operands.len())];
    match inst.op {
        Op::Load | Op::CopyObject | Op::ArrayLength | Op::ImageTexelPointer => leading(1),
        op if is_access_chain(op) || atomic_op(op).is_some() => leading(1),
        Op::Store | Op::CopyMemory => leading(2),
        Op::FunctionCall | Op::Variable => inst.words_from(1),
        Op::ExtInst => inst.words_from(2),
        Op::Select | Op::Phi | Op::ReturnValue | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
            inst.operands
        }
        _ => &[],
    }
}

fn is_access_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain)
}

fn has_class(variable: &Instruction, class: StorageClass) -> bool {
    variable.operands.first() == Some(&(class as u32))
}

impl Usage {
    /// `fragments` are the functions at which fragment shaders start.
    pub fn new(
        declarations: &[Instruction],
        code: &[Instruction],
        annotations: &Annotations,
        fragments: &[Id],
    ) -> Self {
        let mut usage = Self { tables: tables(declarations, code), ..Self::default() };
        let built_in =
            |id| annotations.operand(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let is_passed = |inst: &&Instruction| {
            let is_provided = built_in(inst.result).is_some_and(is_provided);
            let is_everywhere = has_class(inst, StorageClass::Workgroup)
                || (has_class(inst, StorageClass::Input) && is_provided)
                || usage.tables.contains_key(&inst.result);
            inst.op == Op::Variable && !is_everywhere
        };
        let variables = declarations.iter().filter(is_passed).map(|inst| inst.result).collect();
        let calls = usage.scan(code, annotations, &variables);
        usage.spread(&calls);
        for inst in declarations.iter().filter(|inst| inst.op == Op::ExecutionMode) {
            if let &[entry, mode] = inst.operands
                && mode == ExecutionMode::RequireFullQuadsKHR as u32
            {
                usage.functions.entry(entry).or_default().needs_quads = true;
            }
        }

        let reaches = || fragments.iter().filter_map(|entry| usage.functions.get(entry));
        usage.has_helpers = reaches().any(|reach| reach.demotes || reach.needs_quads);
        for (&function, reach) in &usage.functions {
            let state = (usage.has_helpers || reach.discards).then_some(STATE);
            usage.captures.insert(function, reach.variables.iter().copied().chain(state).collect());
        }
        usage
    }

    /// Notes what each function does itself, and gives each caller with its callee.
    fn scan(
        &mut self,
        code: &[Instruction],
        annotations: &Annotations,
        variables: &FxHashSet<Id>,
    ) -> BTreeSet<(Id, Id)> {
        let (mut calls, mut function) = (BTreeSet::new(), 0);
        for inst in code {
            if inst.op == Op::Function {
                function = inst.result;
            }
            let reach = self.functions.entry(function).or_default();
            reach.needs_quads |= needs_quads(inst.op);
            match (inst.op, inst.operands) {
                (Op::FunctionCall, &[callee, ..]) => _ = calls.insert((function, callee)),
                (Op::Kill | Op::TerminateInvocation, _) => reach.discards = true,
                (Op::DemoteToHelperInvocation, _) => reach.demotes = true,
                (Op::MemoryBarrier, &[_, semantics]) => _ = self.fence_semantics.insert(semantics),
                (Op::ExtInst, &[set, number, ..]) => {
                    if annotations.string(set).ok() != Some(super::glsl_std::NAME) {
                        continue;
                    }
                    reach.needs_quads |= number == GlslStd450Op::InterpolateAtOffset as u32;
                }
                _ => {}
            }
            for &variable in pointer_operands(inst).iter().filter(|id| variables.contains(id)) {
                reach.variables.insert(variable);
                let index = inst.operands.get(1).copied().filter(|_| is_access_chain(inst.op));
                self.first_indices.entry(variable).or_default().insert(index);
            }
        }
        calls
    }

    /// Adds to each function what its callees do.
    fn spread(&mut self, calls: &BTreeSet<(Id, Id)>) {
        let callers: BTreeSet<_> = calls.iter().map(|&(caller, callee)| (callee, caller)).collect();
        let mut pending: BTreeSet<_> = self.functions.keys().copied().collect();
        while let Some(callee) = pending.pop_last() {
            let more = self.functions[&callee].clone();
            for &(_, caller) in callers.range((callee, 0)..=(callee, Id::MAX)) {
                let reach = self.functions.entry(caller).or_default();
                let before = reach.clone();
                reach.variables.extend(&more.variables);
                reach.discards |= more.discards;
                reach.demotes |= more.demotes;
                reach.needs_quads |= more.needs_quads;
                if *reach != before {
                    pending.insert(caller);
                }
            }
        }
    }
}

/// glslang copies a constant array into a variable wherever it is indexed. Left so, every invocation
/// would fill a table of its own.
fn tables(declarations: &[Instruction], code: &[Instruction]) -> FxHashMap<Id, Id> {
    let results_of =
        |wanted: fn(Op) -> bool| declarations.iter().filter(move |inst| wanted(inst.op));
    let arrays: FxHashSet<_> =
        results_of(|op| matches!(op, Op::TypeArray | Op::TypeStruct)).map(|it| it.result).collect();
    let constants =
        results_of(|op| matches!(op, Op::ConstantComposite | Op::SpecConstantComposite));
    let constants = constants.filter(|inst| arrays.contains(&inst.result_type));
    let constants: FxHashSet<_> = constants.map(|inst| inst.result).collect();

    // For each pointer, its variable. For each variable, what is written: `None` if it is unknown.
    let mut roots = FxHashMap::default();
    let mut writes: FxHashMap<Id, Vec<Option<Id>>> = FxHashMap::default();
    for inst in declarations.iter().chain(code) {
        let root = inst.operands.first().and_then(|pointer| roots.get(pointer)).copied();
        match (inst.op, inst.operands) {
            (Op::Variable, _) => {
                if has_class(inst, StorageClass::Function) || has_class(inst, StorageClass::Private)
                {
                    roots.insert(inst.result, inst.result);
                    writes.insert(
                        inst.result,
                        inst.words_from(1).iter().copied().map(Some).collect(),
                    );
                }
            }
            (Op::Load, _) => {}
            (op, _) if is_access_chain(op) => roots.extend(root.map(|root| (inst.result, root))),
            (Op::Store, &[pointer, value, ..]) if root == Some(pointer) => {
                writes.entry(pointer).or_default().push(Some(value));
            }
            _ => {
                let roots = pointer_operands(inst).iter().filter_map(|pointer| roots.get(pointer));
                roots.for_each(|&root| writes.entry(root).or_default().push(None));
            }
        }
    }
    let only_constant = |(variable, writes): (Id, Vec<_>)| match writes[..] {
        [Some(value)] if constants.contains(&value) => Some((variable, value)),
        _ => None,
    };
    writes.into_iter().filter_map(only_constant).collect()
}
