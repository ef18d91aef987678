//! The built-in functions that frontends name and `lower` expands.

mod atomics;
mod bit_fields;
mod dot_products;
mod images;
mod mangling;
mod opencl_c;
mod signature;
mod sub_groups;
mod type_names;

use strum::{Display, EnumString, VariantArray};
use thiserror::Error;

use crate::{Builder, Class, Type, Value, Values};
pub use bit_fields::BitFunction;
pub use dot_products::IntegerDot;
pub use opencl_c::OpenClFunction;
use signature::Signature;

macro_rules! builtins {
    ($($signature:expr => [$($(#[$doc:meta])* $variant:ident)*];)*) => {
        /// A built-in function. Those without a description are SPIR-V's OpenCL.std instructions of
        /// the same name, or OpenCL C's functions, with their operands in the same order.
        ///
        /// Tests give single bits, as comparisons do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
        #[strum(serialize_all = "snake_case")]
        #[allow(missing_docs)]
        #[non_exhaustive]
        pub enum Builtin {
            $($($(#[$doc])* $variant,)*)*
        }

        impl Builtin {
            fn signature(self) -> Signature {
                use Signature::*;
                match self { $($(Self::$variant)|* => $signature,)* }
            }
        }
    };
}

const POINTER: Type = Type::POINTER;
const SIZE: Type = Type::B64;

builtins! {
    Floats(1) => [
        Acos Acosh Acospi Asin Asinh Asinpi Atan Atanh Atanpi Cbrt Ceil Cos Cosh Cospi Degrees Erf
        Erfc Exp Exp2 Exp10 Expm1 Fabs Floor Lgamma Log Log2 Log10 Log1p Logb Radians Rint Round
        Rsqrt Sign Sin Sinh Sinpi Sqrt Tan Tanh Tanpi Tgamma Trunc
        NativeCos NativeExp NativeExp2 NativeExp10 NativeLog NativeLog2 NativeLog10 NativeRecip
        NativeRsqrt NativeSin NativeSqrt NativeTan
        Normalize FastNormalize
    ];
    Floats(2) => [
        Atan2 Atan2pi Copysign Fdim Fmax FmaxCommon Fmin FminCommon Fmod Hypot Maxmag Minmag
        NativeDivide NativePowr Nextafter Pow Powr Remainder Step
    ];
    Floats(3) => [Fclamp Fma Mad Mix Smoothstep];
    FloatAndInt => [Ldexp Pown Rootn];
    FloatToInt => [Ilogb];
    FloatsAndPointer(1) => [Fract Frexp LgammaR Modf Sincos];
    FloatsAndPointer(2) => [Remquo];
    FloatsToScalar(1) => [Length FastLength];
    FloatsToScalar(2) => [Distance FastDistance Dot];
    CrossProduct => [Cross];
    FloatTest(1) => [Isfinite Isinf Isnan Isnormal Signbit];
    FloatTest(2) => [Islessgreater Isunordered];
    CodeToFloat => [Nan];

    Integers(1) => [Clz Ctz Popcount SAbs UAbs];
    Integers(2) => [
        Rotate SAbsDiff SAddSat SHadd SMax SMin SMul24 SMulHi SRhadd SSubSat
        UAbsDiff UAddSat UHadd UMax UMin UMul24 UMulHi URhadd USubSat
    ];
    Integers(3) => [
        Bitselect Select SClamp SMad24 SMadHi SMadSat UClamp UMad24 UMadHi UMadSat
    ];
    Widening => [SUpsample UUpsample];
    Permutation(1) => [Shuffle];
    Permutation(2) => [Shuffle2];
    Vote => [
        /// Whether all components of a vector of single bits are set.
        All
        /// Whether any component of a vector of single bits is set.
        Any
    ];

    VectorLoad => [
        Vloadn
        /// `vloadn` from an array of whole vectors, where three components take the room of four.
        Vloadan
    ];
    VectorStore => [
        Vstoren
        /// The store that matches [`Self::Vloadan`].
        Vstorean
    ];
    Fixed(&[POINTER], POINTER) => [ToGlobal ToLocal ToPrivate];
    Fixed(&[POINTER], Type::B32) => [GetFence];
    Fixed(&[POINTER, POINTER, SIZE, SIZE, SIZE, SIZE], Type::VOID) => [
        /// `[to, from, count, element size, stride of to, stride of from]`: this work-item's share
        /// of a copy by the whole work-group. Strides count elements.
        GroupCopy
    ];

    Formatted => [
        /// `[format, argument...]`. A pointer among the arguments is packed.
        Printf
    ];

    Fixed(&[Type::B32], SIZE) => [
        GetEnqueuedLocalSize GetGlobalId GetGlobalOffset GetGlobalSize GetGroupId GetLocalId
        GetLocalSize GetNumGroups
    ];
    Fixed(&[], SIZE) => [GetGlobalLinearId GetLocalLinearId];
    Fixed(&[POINTER, SIZE, Type::B32, SIZE], Type::VOID) => [
        /// `[condition, file, line, function]`: three strings, of which the last two are packed.
        AssertFail
    ];
}

impl Builtin {
    /// Every built-in.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The built-in for an instruction of OpenCL.std. A `half_` function is the full one, since a
    /// `native_` one has no bound and no special values; only the divisions have no other.
    pub fn from_std_name(name: &str) -> Option<Self> {
        match name.strip_prefix("half_") {
            Some("divide") => Some(Self::NativeDivide),
            Some("recip") => Some(Self::NativeRecip),
            Some(function) if format!("native_{function}").parse::<Self>().is_ok() => {
                function.parse().ok()
            }
            Some(_) => None,
            None => name.parse().ok(),
        }
    }

    /// Whether it reads or writes through a pointer.
    pub fn accesses_memory(self) -> bool {
        use Signature::{FloatsAndPointer, VectorLoad, VectorStore};
        matches!(self, Self::GroupCopy | Self::Printf | Self::AssertFail)
            || matches!(self.signature(), FloatsAndPointer(_) | VectorLoad | VectorStore)
    }

    /// How it reads an operand that is a number. Plain bits count as integers.
    pub fn operand(self, index: usize) -> Class {
        if index < self.signature().float_operands() { Class::Float } else { Class::Int }
    }

    /// Whether its result is a float.
    pub fn gives_float(self) -> bool {
        self.signature().gives_float()
    }

    /// Whether it has an overload with these types.
    pub fn accepts(self, operands: &[Type], result: Type) -> bool {
        self.signature().accepts(operands, result)
    }
}

/// Why a built-in function cannot be called.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
pub enum BuiltinError {
    /// It belongs to a part of OpenCL that is not implemented.
    #[error("`{name}` cannot be used: {family} are not supported")]
    Unsupported {
        /// The function.
        name: String,
        /// Its family, in the plural.
        family: &'static str,
    },
    /// It has no overload with the call's types.
    #[error("`{name}` cannot take {operands:?} and give {result}")]
    NoOverload {
        /// The function.
        name: String,
        /// The types of the arguments.
        operands: Vec<Type>,
        /// The type of the result.
        result: Type,
    },
}

impl Builder<'_> {
    /// [`Self::builtin`] for a call that comes from outside. Where OpenCL lets a scalar stand for a
    /// vector, it is repeated.
    pub fn checked_builtin(
        &self,
        builtin: Builtin,
        result: Type,
        args: &[Value],
    ) -> Result<Value, BuiltinError> {
        let repeats = builtin.signature().is_componentwise() && result.is_data();
        let widen = |&arg: &Value| if repeats { self.splat(arg, result.components()) } else { arg };
        let args: Values = args.iter().map(widen).collect();
        let operands = self.func().types_of(&args);
        if !builtin.accepts(&operands, result) {
            return Err(BuiltinError::NoOverload { name: builtin.to_string(), operands, result });
        }
        Ok(self.builtin(builtin, result, &args))
    }
}
