//! As much of the Itanium name mangling as tells OpenCL C's overloads apart.
//!
//! A call's own operands give every width. The symbol adds only what they lack, signedness and
//! pointee types, and but for a mixed dot product the first parameter settles both.

use super::type_names::SCALARS;
use crate::{NumberType, Type};

/// A demangled function symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Symbol<'a> {
    pub name: &'a str,
    /// The parameters' types, still mangled.
    pub parameters: &'a str,
    /// The type of the first parameter, or of what it points to, if that is numeric.
    pub overload: Option<NumberType>,
    /// Whether the first parameter is a pointer to local memory.
    pub points_to_local: bool,
}

/// Gives `None` for a symbol that is not a mangled free function.
pub(super) fn demangle(symbol: &str) -> Option<Symbol<'_>> {
    let (name, parameters) = identifier(symbol.strip_prefix("_Z")?)?;
    let points_to_local = parameters.starts_with("PU3AS3") || parameters.starts_with("PU7CLlocal");
    Some(Symbol { name, parameters, overload: innermost_numeric(parameters), points_to_local })
}

fn innermost_numeric(mut text: &str) -> Option<NumberType> {
    loop {
        if let Some(rest) = text.strip_prefix(['P', 'K', 'V', 'r']) {
            text = rest;
        } else if let Some(rest) = text.strip_prefix('U') {
            // A vendor's qualifier: an address space, or `_Atomic`.
            text = identifier(rest)?.1;
        } else {
            break;
        }
    }
    let (components, text) = match text.strip_prefix("Dv") {
        Some(vector) => {
            let (count, element) = vector.split_once('_')?;
            (count.parse().ok()?, element)
        }
        None => (1, text),
    };
    let &(_, _, kind, bits) = SCALARS.iter().find(|row| text.starts_with(row.1))?;
    Some(NumberType { kind, ty: Type::new(bits, components)? })
}

/// Splits off a name that is prefixed by its length.
pub(super) fn identifier(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_of_clang_give_name_and_overload() {
        for (symbol, name, overload) in [
            ("_Z12get_work_dimv", "get_work_dim", "void"),
            ("_Z5clampDv3_fff", "clamp", "float3"),
            ("_Z3maxDv16_tS_", "max", "ushort16"),
            ("_Z4sqrtDh", "sqrt", "half"),
            ("_Z10atomic_maxPU3AS3Vii", "atomic_max", "int"),
            ("_Z16atomic_fetch_minPU3AS4VU7_Atomicmm", "atomic_fetch_min", "ulong"),
            ("_Z8prefetchPU3AS1KDv2_dm", "prefetch", "double2"),
        ] {
            let overload = NumberType::from_opencl_name(overload);
            let points_to_local = name == "atomic_max";
            let (_, parameters) = symbol.split_once(name).unwrap();
            assert_eq!(
                demangle(symbol),
                Some(Symbol { name, parameters, overload, points_to_local })
            );
        }
    }

    #[test]
    fn other_symbols_are_not_demangled() {
        for symbol in ["main", "_Z", "_Z9short", "_ZN3foo3barEv", "_Z1é"] {
            assert_eq!(demangle(symbol), None);
        }
    }
}
