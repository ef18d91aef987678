//! The rows of the ALU table in LLVM's terms, for scalars and vectors alike.

use trefoil_nir::{AluOp, Class, float_bits};

use super::function::{Parts, Translator};
use crate::llvm::{FloatTest, Ir, Opcode, Val};
use crate::runtime;

impl Translator<'_> {
    /// A row with no instructions of its own is run by its definition in the table.
    pub fn alu(&self, op: AluOp, operands: &[Val]) -> Val {
        let ir = self.ir;
        if let (AluOp::Select, &[condition, then, otherwise]) = (op, operands) {
            // Floats stay floats, so that they stay in their registers.
            let element = if then.ty().is_integer() { otherwise.ty() } else { then.ty() }.element();
            return ir.select(condition, ir.reinterpret(then, element), otherwise);
        }
        let read = |(class, &operand): (&Class, &Val)| {
            if *class == Class::Float { ir.as_float(operand) } else { ir.as_int(operand) }
        };
        let operands: Parts = op.operands().iter().zip(operands).map(read).collect();
        integer(ir, op, &operands).or_else(|| float(ir, op, &operands)).unwrap_or_else(|| {
            let bits = operands[op.sizing_operand()].ty().bits();
            let number = self.unit.register(|tables| &mut tables.operations, (op, bits));
            let result = self.exchange_lanes(runtime::APPLY_OPERATION, &[number], &operands, 1)[0];
            ir.resize(result, op.result().resolve(trefoil_nir::Type::scalar(bits)).bits(), false)
        })
    }
}

fn integer(ir: &Ir, op: AluOp, operands: &[Val]) -> Option<Val> {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let count = || ir.and(b, u64::from(a.ty().bits()) - 1);
    Some(match op {
        AluOp::IAdd => ir.add(a, b),
        AluOp::ISub => ir.sub(a, b),
        AluOp::IMul => ir.mul(a, b),
        AluOp::IMulHigh | AluOp::UMulHigh => {
            let bits = a.ty().bits();
            let [a, b] = [a, b].map(|factor| ir.resize(factor, 2 * bits, op == AluOp::IMulHigh));
            ir.resize(ir.lshr(ir.mul(a, b), u64::from(bits)), bits, false)
        }
        AluOp::IDiv | AluOp::UDiv | AluOp::IRem | AluOp::URem => divide(ir, op, a, b),
        AluOp::IAddSat => ir.lanewise("llvm.sadd.sat", [a, b]),
        AluOp::UAddSat => ir.lanewise("llvm.uadd.sat", [a, b]),
        AluOp::ISubSat => ir.lanewise("llvm.ssub.sat", [a, b]),
        AluOp::USubSat => ir.saturating_sub(a, b),
        AluOp::IAbs => ir.total("llvm.abs", a),
        AluOp::IMin => ir.lanewise("llvm.smin", [a, b]),
        AluOp::IMax => ir.lanewise("llvm.smax", [a, b]),
        AluOp::UMin => ir.umin(a, b),
        AluOp::UMax => ir.lanewise("llvm.umax", [a, b]),
        AluOp::IAnd => ir.and(a, b),
        AluOp::IOr => ir.or(a, b),
        AluOp::IXor => ir.xor(a, b),
        AluOp::IShl => ir.shl(a, count()),
        AluOp::IShr => ir.ashr(a, count()),
        AluOp::UShr => ir.lshr(a, count()),
        AluOp::Rotl => ir.lanewise("llvm.fshl", [a, a, b]),
        AluOp::Clz => ir.total("llvm.ctlz", a),
        AluOp::Ctz => ir.total("llvm.cttz", a),
        AluOp::Popcount => ir.lanewise("llvm.ctpop", [a]),
        AluOp::BitReverse => ir.lanewise("llvm.bitreverse", [a]),
        AluOp::IEq => ir.eq(a, b),
        AluOp::INe => ir.ne(a, b),
        AluOp::ILt => ir.slt(a, b),
        AluOp::ILe => ir.sle(a, b),
        AluOp::ULt => ir.ult(a, b),
        AluOp::ULe => ir.ule(a, b),
        _ => return None,
    })
}

/// Divides by one where the processor would trap, which gives the table's results.
fn divide(ir: &Ir, op: AluOp, a: Val, b: Val) -> Val {
    let (signed, bits) = (matches!(op, AluOp::IDiv | AluOp::IRem), a.ty().bits());
    let mut is_fine = ir.ne(b, 0);
    if signed && b.as_const().is_none_or(|divisor| divisor == u64::MAX >> (64 - bits)) {
        is_fine = ir.and(is_fine, ir.or(ir.ne(a, 1 << (bits - 1)), ir.ne(b, u64::MAX)));
    }
    let b = ir.select(is_fine, b, 1);
    let wants_quotient = matches!(op, AluOp::IDiv | AluOp::UDiv);
    if bits == 64 || b.as_const().is_some() || !(a.is_vector() || b.is_vector()) {
        let opcode = match (wants_quotient, signed) {
            (true, true) => Opcode::LLVMSDiv,
            (true, false) => Opcode::LLVMUDiv,
            (false, true) => Opcode::LLVMSRem,
            (false, false) => Opcode::LLVMURem,
        };
        return ir.binary(opcode, a, b);
    }
    // Vector units only divide floats. One with twice the digits never rounds up to the next integer.
    let (into, back) = if signed {
        (Opcode::LLVMSIToFP, Opcode::LLVMFPToSI)
    } else {
        (Opcode::LLVMUIToFP, Opcode::LLVMFPToUI)
    };
    let [x, y] =
        [a, b].map(|operand| ir.cast(into, operand, ir.float(if bits == 32 { 64 } else { 32 })));
    let quotient = ir.cast(back, ir.binary(Opcode::LLVMFDiv, x, y), ir.int(bits));
    if wants_quotient { quotient } else { ir.sub(a, ir.mul(quotient, b)) }
}

fn float(ir: &Ir, op: AluOp, operands: &[Val]) -> Option<Val> {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let unless_nan =
        |extremum| ir.select(ir.compare_floats(FloatTest::LLVMRealUNO, a, a), b, extremum);
    Some(match op {
        AluOp::FAdd => ir.binary(Opcode::LLVMFAdd, a, b),
        AluOp::FSub => ir.binary(Opcode::LLVMFSub, a, b),
        AluOp::FMul => ir.binary(Opcode::LLVMFMul, a, b),
        AluOp::FDiv => ir.binary(Opcode::LLVMFDiv, a, b),
        AluOp::FFma => ir.lanewise("llvm.fma", [a, operands[1], b]),
        AluOp::FSqrt => ir.lanewise("llvm.sqrt", [a]),
        AluOp::FNeg => ir.negate_float(a),
        AluOp::FAbs => ir.lanewise("llvm.fabs", [a]),
        AluOp::FCopySign => ir.lanewise("llvm.copysign", [a, b]),
        AluOp::FMin => unless_nan(ir.select(ir.compare_floats(FloatTest::LLVMRealOLT, b, a), b, a)),
        AluOp::FMax => unless_nan(ir.select(ir.compare_floats(FloatTest::LLVMRealOGT, b, a), b, a)),
        AluOp::FSat => {
            let constant =
                |value| ir.as_float(ir.int(a.ty().bits()).int(float_bits(a.ty().bits(), value)));
            let (zero, one) = (constant(0.0), constant(1.0));
            let raised = ir.select(ir.compare_floats(FloatTest::LLVMRealOGT, a, zero), a, zero);
            ir.select(ir.compare_floats(FloatTest::LLVMRealOLT, raised, one), raised, one)
        }
        AluOp::FLrp => {
            let rest = ir.lanewise("llvm.fma", [ir.negate_float(a), b, a]);
            ir.lanewise("llvm.fma", [operands[1], b, rest])
        }
        AluOp::FFloor => ir.lanewise("llvm.floor", [a]),
        AluOp::FCeil => ir.lanewise("llvm.ceil", [a]),
        AluOp::FTrunc => ir.lanewise("llvm.trunc", [a]),
        AluOp::FRoundEven => ir.lanewise("llvm.roundeven", [a]),
        AluOp::FEq => ir.compare_floats(FloatTest::LLVMRealOEQ, a, b),
        AluOp::FNe => ir.compare_floats(FloatTest::LLVMRealUNE, a, b),
        AluOp::FLt => ir.compare_floats(FloatTest::LLVMRealOLT, a, b),
        AluOp::FLe => ir.compare_floats(FloatTest::LLVMRealOLE, a, b),
        _ => return None,
    })
}
