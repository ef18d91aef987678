//! Moves runs of a large function's blocks into functions of their own.
//!
//! LLVM's code generator is quadratic in the size of a function, but linear in their number. Each
//! *part* becomes `part(frame, entry) -> exit`, and what is left of the function only calls one
//! part after another. A value or variable that two parts use lives in the frame.
//!
//! A part keeps nothing else from one call to the next, so a loop must not span parts unless its
//! parts hold nothing outside it. Nor may a phi have an edge from another part.
#![allow(clippy::undocumented_unsafe_blocks, reason = "every call rests on the rule in `llvm`")]

use inkwell::llvm_sys::core as c;
use rustc_hash::FxHashMap;

use super::{Ir, Label, Opcode, Ty, Val};

/// The number of a part, or `None` for what stays in the function.
type Owner = Option<usize>;

const FRAME_ALIGN: u64 = 64;

/// `parts` has the blocks of each. The function's variables must not have been promoted yet,
/// and it must only clear those that the parts use once, before it runs any.
pub fn split_function(ir: &Ir, function: Val, parts: &[Vec<Label>]) {
    let back = ir.here();
    let labels = function.labels();
    let mut owners: FxHashMap<Label, usize> = FxHashMap::default();
    for (number, part) in parts.iter().enumerate() {
        let returns =
            |label: &Label| label.terminator().is_some_and(|last| last.is(Opcode::LLVMRet));
        owners.extend(part.iter().filter(|label| !returns(label)).map(|&label| (label, number)));
    }
    ir.go_to(labels[0]);
    place_at_start(ir, labels[0]);
    let frame = unsafe {
        Val(c::LLVMBuildArrayAlloca(ir.builder, ir.int(8).0, ir.int(64).zero().0, c"".as_ptr()))
    };
    let parts = parts.iter().map(|_| Part::new(ir)).collect();
    let mut splitter = Splitter {
        ir,
        function,
        frame,
        owners,
        parts,
        slots: FxHashMap::default(),
        frame_bytes: 0,
    };

    splitter.move_blocks(&labels);
    splitter.share_values(&labels);
    splitter.connect(&labels);
    unsafe {
        c::LLVMSetOperand(frame.0, 0, ir.int(64).int(splitter.frame_bytes).0);
        c::LLVMSetAlignment(frame.0, FRAME_ALIGN as u32);
    }
    ir.go_to(back);
}

struct Part {
    function: Val,
    /// Its first block, which ends by going to the entry that was asked for.
    prologue: Label,
    /// The scalars and variables from elsewhere, as it has read or found them in its prologue.
    imported: FxHashMap<Val, Val>,
    /// The blocks at which it is entered, and those outside that it leaves for, by their numbers.
    entries: Vec<Label>,
    exits: Vec<Label>,
}

impl Part {
    fn new(ir: &Ir) -> Self {
        let function = ir.internal_function(c"part", &[ir.pointer(), ir.int(32)], ir.int(32));
        // The kernel's own accesses cannot reach the frame.
        ir.set_parameter_attribute(function, 0, c"noalias");
        let prologue = ir.at(ir.here(), || {
            ir.begin(function);
            ir.here()
        });
        Self {
            function,
            prologue,
            imported: FxHashMap::default(),
            entries: Vec::new(),
            exits: Vec::new(),
        }
    }
}

struct Splitter<'a> {
    ir: &'a Ir,
    function: Val,
    frame: Val,
    owners: FxHashMap<Label, usize>,
    parts: Vec<Part>,
    /// The offset in the frame of each value or variable that is shared.
    slots: FxHashMap<Val, u64>,
    frame_bytes: u64,
}

/// An operand of an instruction.
#[derive(Clone, Copy)]
struct Use {
    user: Val,
    index: u32,
    owner: Owner,
}

impl Splitter<'_> {
    fn owner(&self, label: Label) -> Owner {
        self.owners.get(&label).copied()
    }

    fn move_blocks(&self, labels: &[Label]) {
        for &label in labels {
            if let Some(number) = self.owner(label) {
                unsafe {
                    c::LLVMRemoveBasicBlockFromParent(label.0);
                    c::LLVMAppendExistingBasicBlock(self.parts[number].function.0, label.0);
                }
            }
        }
    }

    fn share_values(&mut self, labels: &[Label]) {
        let params = self.function.params();
        let mut uses: FxHashMap<Val, Vec<Use>> = FxHashMap::default();
        let mut used = Vec::new();
        for &label in labels {
            let owner = self.owner(label);
            for user in label.instructions() {
                for (index, value) in (0..).zip(user.operands()) {
                    let is_foreign = match value.home() {
                        Some(home) => self.owner(home) != owner || value.is(Opcode::LLVMAlloca),
                        None => owner.is_some() && params.contains(&value),
                    };
                    if is_foreign {
                        let all = uses.entry(value).or_default();
                        used.extend(all.is_empty().then_some(value));
                        all.push(Use { user, index, owner });
                    }
                }
            }
        }
        let (variables, values): (Vec<_>, Vec<_>) =
            used.into_iter().partition(|value| value.is(Opcode::LLVMAlloca));
        for variable in variables {
            self.share_variable(variable, &uses[&variable]);
        }
        // One call, since LLVM is quadratic in a block's stores too.
        let ir = self.ir;
        place_before(ir, next_after(self.frame));
        let (zero, bytes) = (ir.int(8).zero(), ir.int(64).int(self.frame_bytes));
        unsafe {
            c::LLVMBuildMemSet(ir.builder, self.frame.0, zero.0, bytes.0, FRAME_ALIGN as u32)
        };
        for value in values {
            self.share_value(value, &uses[&value], labels[0]);
        }
    }

    /// One that only a single part uses stays a variable, of that part. All start as zero.
    fn share_variable(&mut self, variable: Val, uses: &[Use]) {
        let ir = self.ir;
        let Some(number) = uses.iter().find_map(|one| one.owner) else { return };
        let ty = Ty(unsafe { c::LLVMGetAllocatedType(variable.0) });
        let clears = |one: &Use| {
            one.owner.is_none()
                && one.user.is(Opcode::LLVMStore)
                && one.user.operands()[0] == ty.zero()
        };
        let (clearings, uses): (Vec<Use>, Vec<Use>) = uses.iter().partition(|one| clears(one));
        for clearing in clearings {
            unsafe { c::LLVMInstructionEraseFromParent(clearing.user.0) };
        }
        if uses.iter().all(|one| one.owner == Some(number)) {
            ir.go_to(self.parts[number].prologue);
            let own = ir.variable(ty);
            ir.write(own, ty.zero());
            for one in uses {
                unsafe { c::LLVMSetOperand(one.user.0, one.index, own.0) };
            }
            return;
        }
        self.add_slot(variable, ty);
        for one in uses {
            place_before(ir, one.user);
            unsafe { c::LLVMSetOperand(one.user.0, one.index, self.slot(variable, one.owner).0) };
        }
    }

    fn share_value(&mut self, value: Val, uses: &[Use], entry: Label) {
        let ir = self.ir;
        self.add_slot(value, value.ty());
        let home = value.home().unwrap_or(entry);
        let mut next =
            if value.home().is_some() { next_after(value) } else { next_after(self.frame) };
        while next.is(Opcode::LLVMPHI) {
            next = next_after(next);
        }
        place_before(ir, next);
        ir.store(value, self.slot(value, self.owner(home)));

        for &Use { user, index, owner } in uses {
            let read = |this: &Self| ir.load(value.ty(), this.slot(value, owner));
            let copy = match owner {
                // Reading a scalar once lets LLVM see which of the sums on it are the same.
                Some(number) if !value.is_vector() => match self.parts[number].imported.get(&value)
                {
                    Some(&copy) => copy,
                    None => {
                        ir.go_to(self.parts[number].prologue);
                        let copy = read(self);
                        self.parts[number].imported.insert(value, copy);
                        copy
                    }
                },
                _ if user.is(Opcode::LLVMPHI) => {
                    ir.go_to(Label(unsafe { c::LLVMGetIncomingBlock(user.0, index) }));
                    read(self)
                }
                _ => {
                    place_before(ir, user);
                    read(self)
                }
            };
            unsafe { c::LLVMSetOperand(user.0, index, copy.0) };
        }
    }

    fn add_slot(&mut self, value: Val, ty: Ty) {
        let bits = u64::from(ty.bits()) * u64::from(ty.lanes().unwrap_or(1));
        let bytes = bits.div_ceil(8).next_power_of_two();
        let offset = self.frame_bytes.next_multiple_of(bytes.min(FRAME_ALIGN));
        self.slots.insert(value, offset);
        self.frame_bytes = offset + bytes;
    }

    /// Builds the address of a slot, in the code of `owner`.
    fn slot(&self, value: Val, owner: Owner) -> Val {
        let frame = owner.map_or(self.frame, |number| self.parts[number].function.params()[0]);
        self.ir.offset(frame, self.slots[&value])
    }

    /// Leads each edge between parts through the function: out by a return, and in by a call.
    fn connect(&mut self, labels: &[Label]) {
        let ir = self.ir;
        // For each block that is entered from elsewhere, the block of the function that leads there.
        let mut callers: FxHashMap<Label, Label> = FxHashMap::default();
        let mut returns: FxHashMap<(usize, Label), Label> = FxHashMap::default();
        for &label in labels {
            let (owner, Some(last)) = (self.owner(label), label.terminator()) else { continue };
            for index in 0..unsafe { c::LLVMGetNumSuccessors(last.0) } {
                let target = Label(unsafe { c::LLVMGetSuccessor(last.0, index) });
                if self.owner(target) == owner {
                    continue;
                }
                let caller = *callers.entry(target).or_insert_with(|| match self.owner(target) {
                    Some(number) => {
                        self.parts[number].entries.push(target);
                        ir.go_to(labels[0]);
                        ir.label()
                    }
                    None => target,
                });
                let next = owner.map_or(caller, |number| {
                    *returns
                        .entry((number, caller))
                        .or_insert_with(|| self.add_exit(number, caller))
                });
                unsafe { c::LLVMSetSuccessor(last.0, index, next.0) };
            }
        }
        for part in &self.parts {
            ir.go_to(part.prologue);
            go_to_numbered(ir, part.function.params()[1], &part.entries);
            for (number, entry) in (0..).zip(&part.entries) {
                ir.go_to(callers[entry]);
                let exit = ir.call(part.function, &[self.frame, ir.int(32).int(number)]);
                go_to_numbered(ir, exit, &part.exits);
            }
        }
    }

    /// A block of a part that returns, after which the function goes to `then`.
    fn add_exit(&mut self, number: usize, then: Label) -> Label {
        let (ir, part) = (self.ir, &mut self.parts[number]);
        ir.go_to(part.prologue);
        let label = ir.label();
        ir.go_to(label);
        ir.ret(Some(ir.int(32).int(part.exits.len() as u64)));
        part.exits.push(then);
        label
    }
}

fn go_to_numbered(ir: &Ir, number: Val, labels: &[Label]) {
    match labels.split_last() {
        Some((&last, others)) => ir.switch(number, (0..).zip(others.iter().copied()), last),
        None => _ = unsafe { c::LLVMBuildUnreachable(ir.builder) },
    }
}

/// Of an instruction that does not end its block.
fn next_after(inst: Val) -> Val {
    Val(unsafe { c::LLVMGetNextInstruction(inst.0) })
}

fn place_at_start(ir: &Ir, label: Label) {
    place_before(ir, Val(unsafe { c::LLVMGetFirstInstruction(label.0) }));
}

pub(super) fn place_before(ir: &Ir, inst: Val) {
    unsafe { c::LLVMPositionBuilderBefore(ir.builder, inst.0) };
}
