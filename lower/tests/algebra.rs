//! Runs seeded random expressions before and after the simplifier, on edge values.

use trefoil_lower::{Options, Pass};
use trefoil_nir::{
    AluFlags, AluOp, Block, Builder, Class, Conversion, Function, Module, NumberKind, Op, Operand,
    SecondaryMap, Type, Value, float_bits, float_value,
};

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn edge_value(&mut self, ty: Type, class: Class) -> u64 {
        if class == Class::Float {
            let floats = [0.0, -0.0, 1.0, -1.0, 2.0, 0.25, 3.0, 1e-40, f64::INFINITY, f64::NAN];
            return float_bits(ty.bits(), self.pick(&floats));
        }
        let (bit, size) = (1_u64 << self.below(ty.bits() as usize), u64::from(ty.bits()));
        let near = self.pick(&[0, 0, 1, 3, 8, size - 8_u64.min(size), size, bit, ty.sign_bit()]);
        near.wrapping_sub(self.pick(&[0, 0, 0, 1])) & ty.mask()
    }
}

const SIZES: [u32; 5] = [1, 8, 16, 32, 64];

/// Returns every value that it computes. Operands are mostly recent values, so that rules match.
fn random_function(random: &mut Random, operations: &[AluOp], class: Class) -> Function {
    let params: Vec<_> = SIZES.iter().flat_map(|&bits| [Type::scalar(bits); 2]).collect();
    let mut func = Function::new("f", &params, &[]);
    let mut values = func.params().to_vec();
    let b = Builder::new(&mut func);
    let mut bits = 32;
    for _ in 0..12 {
        let recent = |random: &mut Random, bits| {
            let fitting = values.iter().rev().filter(|&&value| b.ty(value).bits() == bits);
            random.pick(&fitting.take(3).copied().collect::<Vec<_>>())
        };
        let op = random.pick(operations);
        let value = if class == Class::Int && (random.below(4) == 0 || !op.supports(bits)) {
            let [from, to] = [(); 2].map(|()| random.pick(&[NumberKind::Int, NumberKind::Uint]));
            let operand = recent(random, bits);
            bits = random.pick(&SIZES);
            b.convert(Conversion::new(from, to), bits, operand)
        } else {
            let operand = |(index, kind): (usize, &Class)| {
                let ty = kind.resolve(Type::scalar(bits));
                match random.below(3) {
                    0 if index != op.sizing_operand() => {
                        Operand::from(b.constant(ty, random.edge_value(ty, *kind)))
                    }
                    _ => recent(random, ty.bits()).into(),
                }
            };
            b.alu(op, &op.operands().iter().enumerate().map(operand).collect::<Vec<_>>())
        };
        values.push(value);
    }
    let results = values.split_off(params.len());
    b.ret(&results);
    func.results = func.types_of(&results);
    func
}

fn evaluate(func: &Function, arguments: &[u64]) -> Vec<u64> {
    let mut known: SecondaryMap<Value, u64> = SecondaryMap::new();
    func.params().iter().zip(arguments).for_each(|(&param, &bits)| known[param] = bits);
    let read = |known: &SecondaryMap<_, _>, values: &[Value]| -> Vec<u64> {
        values.iter().map(|&value| func.as_const(value).unwrap_or(known[value])).collect()
    };
    for inst in func.insts() {
        let (args, size) = (func.args(inst), |value| func.ty(value).bits());
        known[inst] = match func.op(inst) {
            Op::Alu(op) => op.eval(size(args[op.sizing_operand()]), &read(&known, args)).unwrap(),
            Op::Convert(conversion) => {
                conversion.eval(size(args[0]), size(inst), read(&known, args)[0])
            }
            other => panic!("{other:?} is not arithmetic"),
        };
    }
    read(&known, func.blocks[Block::ENTRY].terminator.operands())
}

fn check(class: Class, operations: &[AluOp], functions: u64) {
    let mut simplified_count = 0;
    for seed in 0..functions {
        let random = &mut Random(seed);
        // Few operations at a time make the patterns of several of them likely.
        let few = [(); 4].map(|()| random.pick(operations));
        let mut before = Module::default();
        let id = before.functions.push(random_function(random, &few, class));
        let mut after = before.clone();
        simplified_count += u64::from(
            Pass::named("simplify").unwrap().run(&mut after, &Options::default()).unwrap(),
        );

        let func = &before.functions[id];
        for _ in 0..8 {
            let argument =
                |ty: Type| random.edge_value(ty, if ty.bits() < 16 { Class::Int } else { class });
            let arguments: Vec<_> =
                func.types_of(func.params()).into_iter().map(argument).collect();
            let [expected, got] =
                [&before, &after].map(|module| evaluate(&module.functions[id], &arguments));
            for ((expected, got), ty) in expected.into_iter().zip(got).zip(&func.results) {
                let is_nan = |bits| {
                    class == Class::Float && ty.bits() > 1 && float_value(ty.bits(), bits).is_nan()
                };
                assert!(
                    expected == got || (is_nan(expected) && is_nan(got)),
                    "{arguments:x?}\n{before}\n{after}"
                );
            }
        }
    }
    assert!(simplified_count > functions / 4);
}

fn operations_on(class: Class) -> impl Iterator<Item = AluOp> {
    AluOp::ALL.iter().copied().filter(move |op| op.operands()[op.sizing_operand()] == class)
}

#[test]
fn integer_rules_keep_every_bit() {
    let favoured = [AluOp::IAdd, AluOp::ISub, AluOp::Select, AluOp::IAnd, AluOp::IXor].repeat(3);
    check(Class::Int, &operations_on(Class::Int).chain(favoured).collect::<Vec<_>>(), 20_000);
}

#[test]
fn float_rules_keep_every_bit_but_those_of_a_nan() {
    // These would turn a NaN's sign, which may change, into a result.
    let is_plain =
        |op: &AluOp| *op != AluOp::FCopySign && !op.flags().contains(AluFlags::EXPENSIVE);
    check(Class::Float, &operations_on(Class::Float).filter(is_plain).collect::<Vec<_>>(), 3_000);
}
