//! The names of OpenCL C's sub-group functions, and their integer truth values.

use crate::{AluOp, Builder, Note, NumberKind, SubGroupFunction, SubGroupOp, Type, Value, Values};

#[derive(Clone, Copy, Debug)]
pub(super) struct SubGroupCall {
    function: SubGroupFunction,
    /// Whether the first argument is an `int` that stands for a truth value.
    takes_truth: bool,
    /// Whether every work-item of the sub-group has to make the call.
    needs_all: bool,
}

impl SubGroupCall {
    pub fn parse(name: &str, kind: Option<NumberKind>) -> Option<Self> {
        use SubGroupFunction as F;
        let needs_all = name.strip_prefix("sub_group_").is_some_and(|rest| {
            matches!(rest, "all" | "any" | "broadcast")
                || rest.starts_with("reduce_")
                || rest.starts_with("scan_")
        });
        let is_intel = name.starts_with("intel_");
        let name = name.trim_start_matches("intel_").replacen("sub_group_", "", 1).replacen(
            "non_uniform_",
            "",
            1,
        );
        let function = match name.parse().ok() {
            Some(F::AllEqual) if kind == Some(NumberKind::Float) => F::AllEqualFloats,
            Some(F::ShuffleUp) if is_intel => F::ShuffleUpFromPrevious,
            Some(F::ShuffleDown) if is_intel => F::ShuffleDownFromNext,
            Some(function) => function,
            None => F::Combine(combination(&name, kind?)?),
        };
        let takes_truth =
            matches!(function, F::All | F::Any | F::Ballot) || name.contains("_logical_");
        Some(Self { function, takes_truth, needs_all })
    }

    pub fn build(self, b: &Builder, result: Type, args: &[Value]) -> Option<Value> {
        let mut args = Values::from(args);
        if self.takes_truth {
            let predicate = args.first_mut().filter(|first| b.ty(**first) == Type::B32)?;
            *predicate = b.ine(*predicate, 0);
        }
        if self.needs_all {
            b.note(Note::WholeSubGroup, &[]);
        }
        let value = b.sub_group(self.function, &args)?;
        b.note_shuffle(self.function, &args, value);
        Some(if b.ty(value) == Type::BOOL && result == Type::B32 {
            b.u2u(32, value)
        } else {
            value
        })
    }
}

fn combination(name: &str, kind: NumberKind) -> Option<SubGroupOp> {
    let (which, operation) = name.rsplit_once('_')?;
    let op = combiner(operation, kind)?;
    Some(match which.trim_end_matches("_logical") {
        "reduce" => SubGroupOp::Reduce(op),
        "clustered_reduce" => SubGroupOp::ClusteredReduce(op),
        "scan_inclusive" => SubGroupOp::InclusiveScan(op),
        "scan_exclusive" => SubGroupOp::ExclusiveScan(op),
        _ => return None,
    })
}

/// The operation that the end of a reduction's or scan's name stands for.
pub(super) fn combiner(operation: &str, kind: NumberKind) -> Option<AluOp> {
    match (kind, operation) {
        (NumberKind::Uint, "add" | "mul" | "and" | "or" | "xor") => format!("i{operation}"),
        _ => format!("{kind}{operation}"),
    }
    .parse()
    .ok()
}
