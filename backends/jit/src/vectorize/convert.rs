//! C's conversions. Specialisation has lowered all others to these.

use trefoil_nir::Conversion;
use trefoil_nir::NumberKind::{self, Float, Int};

use crate::llvm::{FloatTest, Ir, Opcode, Val};

pub fn convert(ir: &Ir, conversion: Conversion, value: Val, bits: u32) -> Val {
    let from_bits = value.ty().bits();
    match (conversion.from, conversion.to) {
        (Float, Float) if bits == from_bits => value,
        (Float, Float) => {
            let opcode = if bits > from_bits { Opcode::LLVMFPExt } else { Opcode::LLVMFPTrunc };
            ir.cast(opcode, ir.as_float(value), ir.float(bits))
        }
        (Float, to) => float_to_integer(ir, ir.as_float(value), to, bits),
        (from, Float) => {
            let opcode = if from == Int { Opcode::LLVMSIToFP } else { Opcode::LLVMUIToFP };
            ir.cast(opcode, ir.as_int(value), ir.float(bits))
        }
        (from, _) => ir.resize(ir.as_int(value), bits, from == Int),
    }
}

/// Saturates with operations that vector units have, as LLVM's own intrinsic goes lane by lane.
fn float_to_integer(ir: &Ir, x: Val, kind: NumberKind, bits: u32) -> Val {
    let (least, greatest) = kind.integer_range(bits);
    let is_above = |x, limit: i128| ir.compare_floats(FloatTest::LLVMRealOGT, x, limit as f64);
    let is_below = |x, limit: i128| ir.compare_floats(FloatTest::LLVMRealOLT, x, limit as f64);
    // This also turns a NaN into the least integer, which for an unsigned one is right.
    let raised = ir.select(is_above(x, least), x, least as f64);
    let saturated = if bits < 32 {
        let clamped = ir.select(is_below(raised, greatest), raised, greatest as f64);
        ir.resize(ir.cast(Opcode::LLVMFPToSI, clamped, ir.int(32)), bits, false)
    } else {
        let opcode = if kind == Int { Opcode::LLVMFPToSI } else { Opcode::LLVMFPToUI };
        ir.select(
            is_below(raised, greatest + 1),
            ir.cast(opcode, raised, ir.int(bits)),
            greatest as u64,
        )
    };
    if kind == Int {
        ir.select(ir.compare_floats(FloatTest::LLVMRealORD, x, x), saturated, 0)
    } else {
        saturated
    }
}
