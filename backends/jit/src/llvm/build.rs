//! Adding instructions. Where a scalar meets a vector it is repeated, and numbers take the type of
//! the other operand.
#![allow(clippy::undocumented_unsafe_blocks, reason = "every call rests on the rule in `llvm`")]

use std::ffi::c_char;

use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMAttributeIndex, LLVMInlineAsmDialect, core as c};

use super::{AtomicUpdate, FloatTest, IntTest, Ir, Label, Opcode, Ty, Val};

const NO_NAME: *const c_char = c"".as_ptr();
const SEQ_CST: LLVMAtomicOrdering = LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent;

/// A value, or a number.
pub trait Operand: Copy {
    fn to_val(self, ty: Ty) -> Val;
}

impl Operand for Val {
    fn to_val(self, _: Ty) -> Val {
        self
    }
}

impl Operand for u64 {
    fn to_val(self, ty: Ty) -> Val {
        ty.int(self)
    }
}

impl Operand for f64 {
    fn to_val(self, ty: Ty) -> Val {
        ty.float(self)
    }
}

/// How often a condition holds, against once that it does not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Odds {
    Unknown = 1,
    Likely = 4,
    AlmostSure = 4000,
}

macro_rules! binary {
    ($($name:ident => $opcode:ident,)*) => {$(
        pub fn $name(&self, a: Val, b: impl Operand) -> Val {
            self.binary(Opcode::$opcode, a, b)
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident => $test:ident,)*) => {$(
        pub fn $name(&self, a: Val, b: impl Operand) -> Val {
            self.compare(IntTest::$test, a, b)
        }
    )*};
}

impl Ir {
    binary! {
        add => LLVMAdd,
        sub => LLVMSub,
        mul => LLVMMul,
        udiv => LLVMUDiv,
        urem => LLVMURem,
        and => LLVMAnd,
        or => LLVMOr,
        xor => LLVMXor,
        shl => LLVMShl,
        lshr => LLVMLShr,
        ashr => LLVMAShr,
    }

    comparisons! {
        eq => LLVMIntEQ,
        ne => LLVMIntNE,
        ult => LLVMIntULT,
        ule => LLVMIntULE,
        slt => LLVMIntSLT,
        sle => LLVMIntSLE,
    }

    /// The values, all as vectors if any is one.
    fn alike<const N: usize>(&self, values: [Val; N]) -> [Val; N] {
        let lanes = values.iter().find_map(|value| value.ty().lanes());
        lanes.map_or(values, |lanes| values.map(|value| self.splat(value, lanes)))
    }

    pub fn binary(&self, opcode: Opcode, a: Val, b: impl Operand) -> Val {
        let [a, b] = self.alike([a, b.to_val(a.ty())]);
        Val(unsafe { c::LLVMBuildBinOp(self.builder, opcode, a.0, b.0, NO_NAME) })
    }

    pub fn compare(&self, test: IntTest, a: Val, b: impl Operand) -> Val {
        let [a, b] = self.alike([a, b.to_val(a.ty())]);
        Val(unsafe { c::LLVMBuildICmp(self.builder, test, a.0, b.0, NO_NAME) })
    }

    pub fn compare_floats(&self, test: FloatTest, a: Val, b: impl Operand) -> Val {
        let [a, b] = self.alike([a, b.to_val(a.ty())]);
        Val(unsafe { c::LLVMBuildFCmp(self.builder, test, a.0, b.0, NO_NAME) })
    }

    pub fn not(&self, value: Val) -> Val {
        self.xor(value, u64::MAX)
    }

    pub fn negate_float(&self, value: Val) -> Val {
        Val(unsafe { c::LLVMBuildFNeg(self.builder, value.0, NO_NAME) })
    }

    /// `otherwise` takes the element type of `then`.
    pub fn select(&self, condition: Val, then: Val, otherwise: impl Operand) -> Val {
        let otherwise = self.reinterpret(otherwise.to_val(then.ty()), then.ty().element());
        let [_, then, otherwise] = self.alike([condition, then, otherwise]);
        Val(unsafe { c::LLVMBuildSelect(self.builder, condition.0, then.0, otherwise.0, NO_NAME) })
    }

    /// Converts each lane to `element`.
    pub fn cast(&self, opcode: Opcode, value: Val, element: Ty) -> Val {
        Val(unsafe {
            c::LLVMBuildCast(self.builder, opcode, value.0, value.ty().of(element).0, NO_NAME)
        })
    }

    pub fn bitcast(&self, value: Val, ty: Ty) -> Val {
        Val(unsafe { c::LLVMBuildBitCast(self.builder, value.0, ty.0, NO_NAME) })
    }

    /// The same bits in each lane, as another element of the same size.
    pub fn reinterpret(&self, value: Val, element: Ty) -> Val {
        self.bitcast(value, value.ty().of(element))
    }

    pub fn as_int(&self, value: Val) -> Val {
        self.reinterpret(value, self.int(value.ty().bits()))
    }

    pub fn as_float(&self, value: Val) -> Val {
        self.reinterpret(value, self.float(value.ty().bits()))
    }

    /// Extends or cuts an integer.
    pub fn resize(&self, value: Val, bits: u32, signed: bool) -> Val {
        let ty = value.ty().of(self.int(bits));
        Val(unsafe { c::LLVMBuildIntCast2(self.builder, value.0, ty.0, signed.into(), NO_NAME) })
    }

    /// A scalar in every lane. A vector stays as it is.
    pub fn splat(&self, value: Val, lanes: u32) -> Val {
        if value.is_vector() {
            return value;
        }
        let (empty, zero) = (value.ty().vector(lanes).poison(), self.int(32).zero());
        let first =
            unsafe { c::LLVMBuildInsertElement(self.builder, empty.0, value.0, zero.0, NO_NAME) };
        self.shuffle(Val(first), empty, (0..lanes).map(|_| 0))
    }

    /// One lane. A scalar stays as it is.
    pub fn lane(&self, value: Val, index: impl Operand) -> Val {
        if !value.is_vector() {
            return value;
        }
        Val(unsafe {
            c::LLVMBuildExtractElement(self.builder, value.0, index.to_val(self.int(32)).0, NO_NAME)
        })
    }

    /// The chosen lanes of `a` followed by `b`.
    pub fn shuffle(&self, a: Val, b: Val, lanes: impl IntoIterator<Item = u32>) -> Val {
        let lanes = self.int(32).ints(lanes.into_iter().map(u64::from));
        Val(unsafe { c::LLVMBuildShuffleVector(self.builder, a.0, b.0, lanes.0, NO_NAME) })
    }

    /// A power of two of vectors, end to end.
    pub fn concatenate(&self, vectors: &[Val]) -> Val {
        if let [only] = *vectors {
            return only;
        }
        let (low, high) = vectors.split_at(vectors.len() / 2);
        let [low, high] = [low, high].map(|half| self.concatenate(half));
        self.shuffle(low, high, 0..2 * low.ty().lanes().unwrap_or(1))
    }

    /// The vector of these scalars.
    pub fn make_vector(&self, lanes: &[Val]) -> Val {
        (0..).zip(lanes).fold(
            lanes[0].ty().vector(lanes.len() as u32).poison(),
            |vector, (index, lane)| {
                let index = self.int(32).int(index);
                Val(unsafe {
                    c::LLVMBuildInsertElement(self.builder, vector.0, lane.0, index.0, NO_NAME)
                })
            },
        )
    }

    pub fn make_tuple(&self, members: &[Val]) -> Val {
        let ty = self.tuple(&members.iter().map(|member| member.ty()).collect::<Vec<_>>());
        (0..).zip(members).fold(ty.poison(), |tuple, (index, member)| {
            Val(unsafe { c::LLVMBuildInsertValue(self.builder, tuple.0, member.0, index, NO_NAME) })
        })
    }

    pub fn member(&self, tuple: Val, index: u32) -> Val {
        Val(unsafe { c::LLVMBuildExtractValue(self.builder, tuple.0, index, NO_NAME) })
    }

    /// `pointer + index * scale`, for a scale of 1, 2, 4 or 8. The index is signed.
    pub fn index(&self, pointer: Val, index: impl Operand, scale: u32) -> Val {
        let (unit, mut index) = (self.int(8 * scale), index.to_val(self.int(64)).0);
        Val(unsafe { c::LLVMBuildGEP2(self.builder, unit.0, pointer.0, &mut index, 1, NO_NAME) })
    }

    pub fn offset(&self, pointer: Val, bytes: impl Operand) -> Val {
        self.index(pointer, bytes, 1)
    }

    /// A variable on the stack. Made in a function's first block, it becomes SSA values.
    pub fn variable(&self, ty: Ty) -> Val {
        Val(unsafe { c::LLVMBuildAlloca(self.builder, ty.0, NO_NAME) })
    }

    pub fn read(&self, variable: Val) -> Val {
        Val(unsafe {
            c::LLVMBuildLoad2(
                self.builder,
                c::LLVMGetAllocatedType(variable.0),
                variable.0,
                NO_NAME,
            )
        })
    }

    /// The value is repeated or reinterpreted to fit the variable.
    pub fn write(&self, variable: Val, value: impl Operand) {
        let ty = Ty(unsafe { c::LLVMGetAllocatedType(variable.0) });
        let value = self.reinterpret(value.to_val(ty), ty.element());
        let value = ty.lanes().map_or(value, |lanes| self.splat(value, lanes));
        unsafe { c::LLVMBuildStore(self.builder, value.0, variable.0) };
    }

    /// Promises no alignment.
    pub fn load(&self, ty: Ty, pointer: Val) -> Val {
        unsafe {
            let load = c::LLVMBuildLoad2(self.builder, ty.0, pointer.0, NO_NAME);
            c::LLVMSetAlignment(load, 1);
            Val(load)
        }
    }

    /// Promises no alignment.
    pub fn store(&self, value: Val, pointer: Val) {
        unsafe { c::LLVMSetAlignment(c::LLVMBuildStore(self.builder, value.0, pointer.0), 1) }
    }

    /// A store that LLVM keeps, and does not look through.
    pub fn store_volatile(&self, value: Val, pointer: Val) {
        unsafe {
            let store = c::LLVMBuildStore(self.builder, value.0, pointer.0);
            c::LLVMSetAlignment(store, 1);
            c::LLVMSetVolatile(store, 1);
        }
    }

    /// Reads the lanes of `mask`, from one pointer on or from a pointer each. The rest are zero.
    pub fn masked_load(&self, ty: Ty, pointer: Val, mask: Val) -> Val {
        let name = if pointer.is_vector() { "llvm.masked.gather" } else { "llvm.masked.load" };
        self.masked_access(name, ty, vec![pointer, mask, ty.zero()], 0)
    }

    /// Writes the lanes of `mask`, from one pointer on or to a pointer each, in order.
    pub fn masked_store(&self, value: Val, pointer: Val, mask: Val) {
        let name = if pointer.is_vector() { "llvm.masked.scatter" } else { "llvm.masked.store" };
        self.masked_access(name, value.ty(), vec![value, pointer, mask], 1);
    }

    /// States the alignment of an element for the argument at `pointer`, without which masked
    /// accesses are split up. Hosts that have them do not mind if it is untrue.
    fn masked_access(&self, name: &str, ty: Ty, mut arguments: Vec<Val>, pointer: usize) -> Val {
        let (overloads, alignment) = ([ty, arguments[pointer].ty()], u64::from(ty.bits() / 8));
        if cfg!(feature = "llvm-19") {
            arguments.insert(pointer + 1, self.int(32).int(alignment));
            return self.intrinsic(name, &overloads, &arguments);
        }
        let call = self.intrinsic(name, &overloads, &arguments);
        unsafe {
            let kind = c::LLVMGetEnumAttributeKindForName(c"align".as_ptr(), "align".len());
            let attribute = c::LLVMCreateEnumAttribute(self.context, kind, alignment);
            c::LLVMAddCallSiteAttribute(call.0, pointer as LLVMAttributeIndex + 1, attribute);
        }
        call
    }

    pub fn atomic_load(&self, ty: Ty, pointer: Val) -> Val {
        let load = self.load(ty, pointer);
        unsafe {
            c::LLVMSetAlignment(load.0, ty.bits() / 8);
            c::LLVMSetOrdering(load.0, SEQ_CST);
        }
        load
    }

    /// Gives the old value.
    pub fn atomic_update(&self, update: AtomicUpdate, pointer: Val, value: Val) -> Val {
        Val(unsafe { c::LLVMBuildAtomicRMW(self.builder, update, pointer.0, value.0, SEQ_CST, 0) })
    }

    /// Gives the old value.
    pub fn compare_exchange(&self, pointer: Val, expected: Val, new: Val) -> Val {
        let both = unsafe {
            c::LLVMBuildAtomicCmpXchg(
                self.builder,
                pointer.0,
                expected.0,
                new.0,
                SEQ_CST,
                SEQ_CST,
                0,
            )
        };
        self.member(Val(both), 0)
    }

    /// Stops LLVM moving accesses across this point, and if `across_threads`, the processor too.
    pub fn fence(&self, across_threads: bool) {
        unsafe { c::LLVMBuildFence(self.builder, SEQ_CST, (!across_threads).into(), NO_NAME) };
    }

    pub fn call(&self, function: Val, args: &[Val]) -> Val {
        unsafe {
            let (ty, start) =
                (c::LLVMGlobalGetValueType(function.0), args.as_ptr().cast_mut().cast());
            let call =
                c::LLVMBuildCall2(self.builder, ty, function.0, start, args.len() as u32, NO_NAME);
            c::LLVMSetInstructionCallConv(call, c::LLVMGetFunctionCallConv(function.0));
            Val(call)
        }
    }

    pub fn intrinsic(&self, name: &str, overloads: &[Ty], args: &[Val]) -> Val {
        let function = unsafe {
            let id = c::LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(id != 0, "LLVM has no intrinsic {name}");
            c::LLVMGetIntrinsicDeclaration(
                self.module,
                id,
                overloads.as_ptr().cast_mut().cast(),
                overloads.len(),
            )
        };
        self.call(Val(function), args)
    }

    /// Asks for the cache line at `pointer`, to be kept in the second level.
    pub fn prefetch(&self, pointer: Val) {
        let [for_reading, locality, of_data] = [0, 2, 1].map(|choice| self.int(32).int(choice));
        self.intrinsic(
            "llvm.prefetch",
            &[pointer.ty()],
            &[pointer, for_reading, locality, of_data],
        );
    }

    /// The same vector, of which LLVM then knows nothing. For x86.
    pub fn opaque(&self, vector: Val) -> Val {
        let (mut param, mut arg, constraints) = (vector.ty().0, vector.0, "=v,0");
        unsafe {
            let ty = c::LLVMFunctionType(param, &mut param, 1, 0);
            let (start, length) = (constraints.as_ptr().cast(), constraints.len());
            let dialect = LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
            let nothing = c::LLVMGetInlineAsm(ty, NO_NAME, 0, start, length, 0, 0, dialect, 0);
            Val(c::LLVMBuildCall2(self.builder, ty, nothing, &mut arg, 1, NO_NAME))
        }
    }

    /// An intrinsic whose operands and result all have one type.
    pub fn lanewise<const N: usize>(&self, name: &str, args: [Val; N]) -> Val {
        let args = self.alike(args);
        self.intrinsic(name, &[args[0].ty()], &args)
    }

    pub fn saturating_sub(&self, a: Val, b: impl Operand) -> Val {
        self.lanewise("llvm.usub.sat", [a, b.to_val(a.ty())])
    }

    pub fn umin(&self, a: Val, b: impl Operand) -> Val {
        self.lanewise("llvm.umin", [a, b.to_val(a.ty())])
    }

    /// `llvm.ctlz`, `llvm.cttz` or `llvm.abs`, defined for every operand.
    pub fn total(&self, name: &str, value: Val) -> Val {
        self.intrinsic(name, &[value.ty()], &[value, self.int(1).zero()])
    }

    pub fn empty_phi(&self, ty: Ty) -> Val {
        Val(unsafe { c::LLVMBuildPhi(self.builder, ty.0, NO_NAME) })
    }

    pub fn phi(&self, incoming: &[(Label, Val)]) -> Val {
        let phi = self.empty_phi(incoming[0].1.ty());
        incoming.iter().for_each(|&(from, value)| self.add_incoming(phi, from, value));
        phi
    }

    pub fn add_incoming(&self, phi: Val, mut from: Label, mut value: Val) {
        unsafe { c::LLVMAddIncoming(phi.0, &mut value.0, &mut from.0, 1) }
    }

    pub fn jump(&self, target: Label) {
        unsafe { c::LLVMBuildBr(self.builder, target.0) };
    }

    pub fn branch(&self, condition: Val, odds: Odds, then: Label, otherwise: Label) {
        let branch = unsafe { c::LLVMBuildCondBr(self.builder, condition.0, then.0, otherwise.0) };
        if odds == Odds::Unknown {
            return;
        }
        unsafe {
            let name = c::LLVMMDStringInContext2(
                self.context,
                c"branch_weights".as_ptr(),
                "branch_weights".len(),
            );
            let weight = |count: u64| c::LLVMValueAsMetadata(self.int(32).int(count).0);
            let mut parts = [name, weight(odds as u64), weight(1)];
            let node = c::LLVMMDNodeInContext2(self.context, parts.as_mut_ptr(), parts.len());
            let kind =
                c::LLVMGetMDKindIDInContext(self.context, c"prof".as_ptr(), "prof".len() as u32);
            c::LLVMSetMetadata(branch, kind, c::LLVMMetadataAsValue(self.context, node));
        }
    }

    pub fn switch(
        &self,
        selector: Val,
        cases: impl IntoIterator<Item = (u64, Label)>,
        default: Label,
    ) {
        unsafe {
            let switch = c::LLVMBuildSwitch(self.builder, selector.0, default.0, 2);
            cases.into_iter().for_each(|(case, target)| {
                c::LLVMAddCase(switch, selector.ty().int(case).0, target.0)
            });
        }
    }

    pub fn ret(&self, result: Option<Val>) {
        match result {
            Some(result) => unsafe { c::LLVMBuildRet(self.builder, result.0) },
            None => unsafe { c::LLVMBuildRetVoid(self.builder) },
        };
    }

    /// Goes on in a new block.
    pub fn next_block(&self) -> Label {
        let next = self.label();
        self.jump(next);
        self.go_to(next);
        next
    }

    /// Keeps LLVM from joining a block to the one before it. It must stay in its function then.
    pub fn pin(&self, label: Label) {
        let address = Val(unsafe { c::LLVMBlockAddress(label.function().0, label.0) });
        self.at(label, || self.intrinsic("llvm.fake.use", &[], &[address]));
    }

    /// Builds code that runs unless `condition` holds.
    pub fn unless(&self, condition: Val, odds: Odds, build: impl FnOnce()) {
        let (body, after) = (self.label(), self.label());
        self.branch(condition, odds, after, body);
        self.go_to(body);
        build();
        self.jump(after);
        self.go_to(after);
    }

    /// Builds a loop that runs at least once. `body` gives the next state, and whether to go on.
    pub fn repeat<R>(&self, initial: Val, body: impl FnOnce(Val) -> (Val, Val, R)) -> R {
        let (before, top, after) = (self.here(), self.label(), self.label());
        self.jump(top);
        self.go_to(top);
        let state = self.phi(&[(before, initial)]);
        let (next, again, result) = body(state);
        self.add_incoming(state, self.here(), next);
        self.branch(again, Odds::Unknown, top, after);
        self.go_to(after);
        result
    }
}
