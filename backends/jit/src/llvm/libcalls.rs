//! The functions that LLVM calls for operations that the processor lacks.

use std::ffi::CStr;

use trefoil_nir::Conversion;

macro_rules! wrap {
    ($name:literal, |$($arg:ident),*| -> $ty:ty $body:block) => {{
        extern "C" fn call($($arg: $ty),*) -> $ty $body
        ($name, call as *const ())
    }};
}

/// The host's C library may not be visible to the JIT, so they are supplied by name.
pub fn library_calls() -> [(&'static CStr, *const ()); 12] {
    [
        wrap!(c"fmaf", |a, b, c| -> f32 { a.mul_add(b, c) }),
        wrap!(c"fma", |a, b, c| -> f64 { a.mul_add(b, c) }),
        wrap!(c"floorf", |x| -> f32 { x.floor() }),
        wrap!(c"floor", |x| -> f64 { x.floor() }),
        wrap!(c"ceilf", |x| -> f32 { x.ceil() }),
        wrap!(c"ceil", |x| -> f64 { x.ceil() }),
        wrap!(c"truncf", |x| -> f32 { x.trunc() }),
        wrap!(c"trunc", |x| -> f64 { x.trunc() }),
        wrap!(c"roundevenf", |x| -> f32 { x.round_ties_even() }),
        wrap!(c"roundeven", |x| -> f64 { x.round_ties_even() }),
        // A half is passed in the low bits of the register that a float would be in.
        wrap!(c"__extendhfsf2", |x| -> f32 { resize(x, 16, 32) }),
        wrap!(c"__truncsfhf2", |x| -> f32 { resize(x, 32, 16) }),
    ]
}

fn resize(register: f32, from_bits: u32, to_bits: u32) -> f32 {
    let operand = register.to_bits() & (u32::MAX >> (32 - from_bits));
    f32::from_bits(Conversion::FLOAT.eval(from_bits, to_bits, operand.into()) as u32)
}
