//! Every row of the ALU table and every conversion, against its definition, on edge values.

use trefoil_lower::{Checks, Options};
use trefoil_nir::{
    Access, AluOp, Builder, Class, Conversion, NumberKind, Operand, Rounding, Type, Value,
    float_bits, float_value,
};

use crate::harness::{GROUP, Runner, WAYS, kernel};

const SIZES: [u32; 5] = [1, 8, 16, 32, 64];

fn edge_values(bits: u32, is_float: bool) -> Vec<u64> {
    let ty = Type::scalar(bits);
    let mut values: Vec<u64> = if is_float {
        let numbers =
            [0.0, 0.3, 0.5, 1.0, 1.5, 2.5, 127.5, 255.5, 65519.0, 1e-7, 1e-40, f64::INFINITY];
        let powers = [15, 31, 32, 63, 64].map(|power| 2_f64.powi(power));
        let magnitudes = numbers.into_iter().chain(powers).map(|number| float_bits(bits, number));
        magnitudes.flat_map(|magnitude| [magnitude, magnitude | ty.sign_bit()]).collect()
    } else {
        let powers = [0, 3, 5, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63].map(|power| 1_u64 << power);
        powers
            .into_iter()
            .flat_map(|power| [power, power.wrapping_neg(), power.wrapping_mul(0x1801)])
            .collect()
    };
    values = values
        .into_iter()
        .flat_map(|near| [near.wrapping_sub(1), near, near.wrapping_add(1)])
        .collect();
    values.iter_mut().for_each(|value| *value &= ty.mask());
    values.sort_unstable();
    values.dedup();
    values
}

type Build = dyn Fn(&Builder<'_>, [Value; 3]) -> Value;

/// One result that a kernel computes from three operands.
struct Case {
    name: String,
    build: Box<Build>,
    expected: Box<dyn Fn([u64; 3]) -> u64>,
    /// The size of the result, if it is a float.
    float_bits: Option<u32>,
}

/// Each work-item computes every case from its own operands, and from its group's first.
fn check(cases: &[Case], operands: &[[u64; 3]]) {
    let access = Access::aligned(8);
    let module = kernel(|b, input, output, id| {
        let group_start =
            b.imul(b.system(trefoil_nir::SystemValue::GroupId(trefoil_nir::Axis::X)), GROUP);
        let row = b.deref_ptr_as_array(output, id, 16 * cases.len() as u32);
        for (kind, item) in (0..).zip([id, group_start]) {
            let own = b.deref_ptr_as_array(input, item, 24);
            let operands =
                [0, 8, 16].map(|at| b.load_deref(Type::B64, b.deref_struct(own, at), access));
            for (index, case) in (0..).zip(cases) {
                let result = b.u2u(64, (case.build)(b, operands));
                b.store_deref(b.deref_struct(row, 16 * index + 8 * kind), result, access);
            }
        }
    });
    let items = operands.len().next_multiple_of(GROUP as usize);
    let operands: Vec<_> = operands.iter().copied().cycle().take(items).collect();
    let mut options = Options::default();
    options.checks = Checks::empty();
    for way in WAYS {
        let mut results = vec![[0_u64; 2]; items * cases.len()];
        Runner::new(&module, way, &options).run(items, &operands, &mut results);
        for (item, row) in results.chunks(cases.len()).enumerate() {
            for (case, &both) in cases.iter().zip(row) {
                for (got, source) in both.into_iter().zip([item, item - item % GROUP as usize]) {
                    let (name, operands) = (&case.name, operands[source]);
                    let expected = (case.expected)(operands);
                    let is_nan = |float| {
                        case.float_bits.is_some_and(|bits| float_value(bits, float).is_nan())
                    };
                    let agrees = got == expected || (is_nan(got) && is_nan(expected));
                    assert!(
                        agrees,
                        "{way:?}: {name} of {operands:x?} is {got:#x}, not {expected:#x}"
                    );
                }
            }
        }
    }
}

fn alu_case(op: AluOp, bits: u32) -> Case {
    let size = move |class: &Class| class.resolve(Type::scalar(bits));
    let build = move |b: &Builder<'_>, operands: [Value; 3]| {
        let cut = |(class, operand)| Operand::from(b.u2u(size(class).bits(), operand));
        b.alu(op, &op.operands().iter().zip(operands).map(cut).collect::<Vec<_>>())
    };
    let expected = move |operands: [u64; 3]| {
        let cut =
            op.operands().iter().zip(operands).map(|(class, operand)| operand & size(class).mask());
        op.eval(bits, &cut.collect::<Vec<_>>()).unwrap()
    };
    let float_bits = (op.result() == Class::Float).then_some(bits);
    Case {
        name: format!("{op}.{bits}"),
        build: Box::new(build),
        expected: Box::new(expected),
        float_bits,
    }
}

#[test]
fn every_operation_matches_the_table() {
    for (class, bits) in
        [Class::Int, Class::Float].into_iter().flat_map(|class| SIZES.map(|bits| (class, bits)))
    {
        let applies =
            |op: &&AluOp| op.operands()[op.sizing_operand()] == class && op.supports(bits);
        let cases: Vec<_> =
            AluOp::ALL.iter().filter(applies).map(|&op| alu_case(op, bits)).collect();
        if cases.is_empty() {
            continue;
        }
        let values = edge_values(bits, class == Class::Float);
        let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
        let operands = pairs
            .enumerate()
            .map(|(index, (a, b))| [a, b, values[index * 7 % 1009 % values.len()]]);
        check(&cases, &operands.collect::<Vec<_>>());
    }
}

fn number_types() -> impl Iterator<Item = (NumberKind, u32)> {
    let integers = [8, 16, 32, 64].map(|bits| [(NumberKind::Int, bits), (NumberKind::Uint, bits)]);
    integers.into_iter().flatten().chain([16, 32, 64].map(|bits| (NumberKind::Float, bits)))
}

fn conversion_case(conversion: Conversion, from: u32, to: u32) -> Case {
    Case {
        name: format!("{conversion:?} from {from} to {to} bits"),
        build: Box::new(move |b, [operand, ..]| b.convert(conversion, to, b.u2u(from, operand))),
        expected: Box::new(move |[operand, ..]| conversion.eval(from, to, operand)),
        float_bits: (conversion.to == NumberKind::Float).then_some(to),
    }
}

/// `Conversion::eval` is itself tested against `rustc_apfloat`.
#[test]
fn every_conversion_is_exact_on_all_short_inputs_and_on_edge_values() {
    let modes = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];
    for (from, from_bits) in number_types() {
        let variants = |(to, to_bits): (NumberKind, u32)| {
            let plain = Conversion::new(from, to);
            let all = if plain.is_resize() {
                vec![plain, plain.saturated()]
            } else {
                modes.map(|mode| plain.rounded(mode)).to_vec()
            };
            all.into_iter().map(move |conversion| conversion_case(conversion, from_bits, to_bits))
        };
        let values = if from_bits <= 16 {
            (0..1 << from_bits).collect()
        } else {
            edge_values(from_bits, from == NumberKind::Float)
        };
        let operands: Vec<_> = values.into_iter().map(|value| [value, 0, 0]).collect();
        check(&number_types().flat_map(variants).collect::<Vec<_>>(), &operands);
    }
}
