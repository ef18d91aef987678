//! The words for the faults that a kernel's own tests find.

use std::cell::Cell;

use trefoil_nir::{Fault, Formula};

use super::{ReportClass, Site};
use crate::{Launch, WorkItem, lanes_of};

impl Launch<'_> {
    /// Reports a fault of the lanes of `mask`, where lane zero is the work-item `first`.
    #[cold]
    pub(crate) fn report_fault(
        &self,
        (fault, formula): (Fault, Formula),
        site: Site,
        first: WorkItem,
        mask: u64,
        operands: [&[Cell<u64>]; 2],
    ) {
        for lane in lanes_of(mask) {
            let item = WorkItem { index: first.index + lane as u32, ..first };
            self.report(class_of(fault), site, || {
                self.that_item(item, predicate(fault, formula, operands.map(|row| row[lane].get())))
            });
        }
    }
}

fn class_of(fault: Fault) -> ReportClass {
    match fault {
        Fault::TexelRead => ReportClass::OobRead,
        Fault::TexelWrite => ReportClass::OobWrite,
        Fault::PartOfSubGroup | Fault::AbsentLane | Fault::AbsentItem => {
            ReportClass::SubGroupDivergence
        }
        Fault::DivideByZero => ReportClass::DivideByZero,
        Fault::Overflow => ReportClass::Overflow,
        Fault::Nan | Fault::Infinity => ReportClass::Nan,
        Fault::ToSigned | Fault::ToUnsigned => ReportClass::Conversion,
        _ => ReportClass::Index,
    }
}

fn predicate(fault: Fault, formula: Formula, [x, y]: [u64; 2]) -> String {
    let signed = x as i64;
    match fault {
        Fault::TexelRead | Fault::TexelWrite => {
            let verb = if fault == Fault::TexelRead { "reads" } else { "writes" };
            let (axis, extent) = (["x", "y", "z"][(y >> 32).min(2) as usize], y as u32);
            format!("{verb} an image at {axis} = {signed}, where its size is {extent}")
        }
        Fault::PartOfSubGroup => {
            format!("is one of only {x} of its sub-group's {y} work-items to reach this operation")
        }
        Fault::AbsentLane if x < y => {
            format!("takes a value from lane {x}, which does not reach this operation with it")
        }
        Fault::AbsentLane => format!("takes a value from lane {signed} of a sub-group of {y}"),
        Fault::AbsentItem => format!("broadcasts from local id {x}, where the local size is {y}"),
        Fault::DivideByZero => "divides an integer by zero".to_owned(),
        Fault::Overflow => {
            let terms = spell(formula, signed.to_string(), (y as i64).to_string());
            format!("overflows a signed integer{terms}")
        }
        Fault::Nan => format!("makes a NaN{}", spell(formula, float(x), float(y))),
        Fault::Infinity => format!("makes an infinity{}", spell(formula, float(x), float(y))),
        Fault::ToSigned | Fault::ToUnsigned => {
            let kind = if fault == Fault::ToSigned { "a signed" } else { "an unsigned" };
            format!("converts {} to {kind} integer of {y} bits, which cannot hold it", float(x))
        }
        _ => format!("uses index {signed} of an array of length {y}"),
    }
}

fn spell(formula: Formula, x: String, y: String) -> String {
    match formula {
        Formula::Unary => format!(" of {x}"),
        Formula::Sum => format!(" with {x} + {y}"),
        Formula::Difference => format!(" with {x} - {y}"),
        Formula::Product => format!(" with {x} * {y}"),
        Formula::Quotient => format!(" with {x} / {y}"),
        _ => String::new(),
    }
}

/// A double, with no more digits than a float needs if it is one.
fn float(bits: u64) -> String {
    let double = f64::from_bits(bits);
    let single = double as f32;
    if f64::from(single) == double { format!("{single:?}") } else { format!("{double:?}") }
}
