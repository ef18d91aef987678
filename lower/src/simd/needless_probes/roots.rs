//! Which arguments and variables each access may be to, followed through phis, selects and calls.

use trefoil_nir::{
    AluOp, ArgKind, FuncId, Function, GlobalId, Kernel, Module, Op, SecondaryMap, Space,
    Terminator, Value,
};

/// What the base of an access names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// The buffer, local memory or image's texels of the argument at this position.
    Argument(usize),
    /// The descriptor of the image argument at this position.
    Descriptor(usize),
    Variable(GlobalId),
    /// The local variable at this address.
    Placed(u64),
}

/// A set of the roots that [`Roots`] lists, a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RootSet(u128);

impl RootSet {
    /// What a pointer that was loaded from memory may point into.
    pub const ANY: Self = Self(u128::MAX);

    pub fn is_known(self) -> bool {
        self != Self::ANY
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// For a vector, the roots are those of its first component, where a pair has its base.
pub struct Roots<'a> {
    kernel: &'a Kernel,
    offsets: Vec<u32>,
    listed: Vec<Root>,
    values: SecondaryMap<FuncId, SecondaryMap<Value, RootSet>>,
    results: SecondaryMap<FuncId, Vec<RootSet>>,
    has_changed: bool,
}

impl<'a> Roots<'a> {
    pub fn new(module: &'a Module, kernel: &'a Kernel) -> Self {
        let (listed, values, results) = Default::default();
        let offsets = kernel.arg_offsets();
        let mut this = Self { kernel, offsets, listed, values, results, has_changed: true };
        for (id, func) in &module.functions {
            this.results[id] = vec![RootSet::default(); func.results.len()];
        }
        while std::mem::take(&mut this.has_changed) {
            for (id, func) in &module.functions {
                this.visit(module, id, func);
            }
        }
        this
    }

    /// Of a value that is the base of a checked access.
    pub fn of(&mut self, (id, func): (FuncId, &Function), value: Value) -> RootSet {
        let Some(address) = func.as_const(value) else { return self.values[id][value] };
        let mut objects = self.kernel.memory.objects.iter();
        if objects
            .any(|object| object.space == Space::Local && u64::from(object.address) == address)
        {
            self.set_of(Root::Placed(address))
        } else {
            RootSet::ANY
        }
    }

    /// The members of a set that [is known](RootSet::is_known).
    pub fn members(&self, set: RootSet) -> impl Iterator<Item = Root> {
        let listed = self.listed.iter().enumerate();
        listed.filter(move |(bit, _)| set.0 >> bit & 1 == 1).map(|(_, &root)| root)
    }

    fn set_of(&mut self, root: Root) -> RootSet {
        let bit = self.listed.iter().position(|&known| known == root).unwrap_or(self.listed.len());
        // The last bit is left to tell `ANY` from a full set.
        if bit + 1 >= u128::BITS as usize {
            return RootSet::ANY;
        }
        if bit == self.listed.len() {
            self.listed.push(root);
        }
        RootSet(1 << bit)
    }

    fn add(&mut self, id: FuncId, value: Value, more: RootSet) {
        let set = &mut self.values[id][value];
        self.has_changed |= more.0 & !set.0 != 0;
        set.0 |= more.0;
    }

    fn visit(&mut self, module: &Module, id: FuncId, func: &Function) {
        for data in func.blocks.values() {
            for &inst in &data.insts {
                if let Op::Call(callee) = func.op(inst) {
                    for (&arg, &param) in
                        func.args(inst).iter().zip(module.functions[callee].params())
                    {
                        let roots = self.of((id, func), arg);
                        self.add(callee, param, roots);
                    }
                }
                let roots = self.derive((id, func), inst);
                self.add(id, inst, roots);
            }
            for edge in data.terminator.edges() {
                for (&phi, &arg) in func.blocks[edge.target].phis.iter().zip(&edge.args) {
                    let roots = self.of((id, func), arg);
                    self.add(id, phi, roots);
                }
            }
            if let Terminator::Return(values) = &data.terminator {
                for (position, &value) in values.iter().enumerate() {
                    let roots = self.of((id, func), value);
                    let result = &mut self.results[id][position];
                    self.has_changed |= roots.0 & !result.0 != 0;
                    result.0 |= roots.0;
                }
            }
        }
    }

    fn derive(&mut self, place: (FuncId, &Function), inst: Value) -> RootSet {
        let (func, args) = (place.1, place.1.args(inst));
        match func.op(inst) {
            Op::LoadArg(offset) => {
                let position = self.offsets.iter().position(|&start| start == offset);
                match position.and_then(|at| Some((at, self.kernel.args.get(at)?.kind))) {
                    Some((at, ArgKind::Pointer(_))) => self.set_of(Root::Argument(at)),
                    Some((at, ArgKind::Image(_))) => self.set_of(Root::Descriptor(at)),
                    _ => RootSet::ANY,
                }
            }
            Op::GlobalAddress(global) => self.set_of(Root::Variable(global)),
            Op::Vec | Op::Extract(0) => self.of(place, args[0]),
            Op::Alu(AluOp::Select) => {
                RootSet(self.of(place, args[1]).0 | self.of(place, args[2]).0)
            }
            Op::CallResult(position) => match func.op(args[0]) {
                Op::Call(callee) => self.results[callee][position as usize],
                _ => RootSet::ANY,
            },
            // The only base that `contain` believes of a descriptor is the address of its texels.
            Op::Load(Space::Constant, _) => {
                let descriptors = self.of(place, args[0]);
                self.texels_of(descriptors)
            }
            _ => RootSet::ANY,
        }
    }

    fn texels_of(&mut self, descriptors: RootSet) -> RootSet {
        if !descriptors.is_known() {
            return RootSet::ANY;
        }
        let mut texels = RootSet::default();
        for root in self.members(descriptors).collect::<Vec<_>>() {
            let Root::Descriptor(position) = root else { return RootSet::ANY };
            texels.0 |= self.set_of(Root::Argument(position)).0;
        }
        texels
    }
}
