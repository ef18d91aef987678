//! The modules of `spirv-samples`, whole and damaged.

use trefoil_nir::{ArgKind, Conversion, Global, Inlining, Module, NumberKind, Op, Rounding, Space};
use trefoil_spirv::{Error, Options, read, specialization_constants};

const PARTICLES: [&str; 3] = ["particles.O0", "particles.O2", "particles.debug"];

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../spirv-samples/{name}.spv", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn all_samples() -> impl Iterator<Item = Vec<u8>> {
    PARTICLES.into_iter().chain(["specialized", "operations", "shade"]).map(sample)
}

fn load(bytes: &[u8]) -> Result<Module, Error> {
    read(bytes, &Options::default())
}

fn global<'m>(module: &'m Module, name: &str) -> &'m Global {
    module.globals.values().find(|global| global.name == name).unwrap()
}

/// Each conversion of a module, with its place in the source.
fn conversions(module: &Module) -> Vec<(Conversion, Option<String>)> {
    let insts =
        module.functions.values().flat_map(|func| func.insts().map(move |inst| (func, inst)));
    let conversions = insts.filter_map(|(func, inst)| match func.op(inst) {
        Op::Convert(conversion) => Some((conversion, module.describe(func.loc(inst)))),
        _ => None,
    });
    conversions.collect()
}

/// A sample with one operand of the first instruction of some opcode replaced.
fn patched(name: &str, opcode: spirv::Op, word: usize, value: u32) -> Vec<u8> {
    let bytes = sample(name);
    let mut words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let mut start = 5;
    while words[start] & 0xffff != opcode as u32 {
        start += words[start] as usize >> 16;
    }
    words[start + word] = value;
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn every_producer_gives_the_same_interface() {
    let drag = [1.0f32, 0.5, 0.25].map(f32::to_le_bytes).concat();
    let upwards = Conversion::new(NumberKind::Float, NumberKind::Uint).rounded(Rounding::Up);
    for name in PARTICLES {
        let module = load(&sample(name)).unwrap();
        let kinds: Vec<_> =
            module.kernel("particles").unwrap().args.iter().map(|arg| arg.kind).collect();
        let buffer = ArgKind::Pointer(Space::Global);
        assert_eq!(kinds, [buffer, buffer, ArgKind::Struct { size: 32, align: 16 }], "{name}");
        assert_eq!(global(&module, "drag").initializer, drag, "{name}");
        assert!(conversions(&module).iter().any(|found| found.0 == upwards), "{name}");
        assert!(module.functions.values().all(|func| func.inlining == Inlining::Auto), "{name}");
    }
}

#[test]
fn debug_information_gives_lines_and_source_types() {
    let module = load(&sample("particles.debug")).unwrap();
    let args = &module.kernel("particles").unwrap().args;
    assert_eq!(args[1].type_name, "uint*");
    assert_eq!(args[1].element.unwrap().kind, NumberKind::Uint);
    let rounded = conversions(&module).into_iter().find(|found| found.0.rounding == Rounding::Up);
    assert!(rounded.unwrap().1.unwrap().ends_with("particles.cl:26:9"));
}

#[test]
fn a_shader_has_the_lines_of_its_extended_debug_information() {
    let text = load(&sample("shade")).unwrap().to_string();
    let atomic = text.lines().find(|line| line.contains("atomic_deref")).unwrap();
    assert!(text.contains("file shade.frag") && atomic.contains("!12:"), "{text}");
}

#[test]
fn specialization_constants_are_listed() {
    let constants = specialization_constants(&sample("specialized")).unwrap();
    let constants: Vec<_> = constants.iter().map(|constant| (constant.id, constant.size)).collect();
    assert_eq!(constants, [(1, 4), (7, 1)]);
}

#[test]
fn specialization_reaches_types_initializers_and_modes() {
    let mut specialized = Options::default();
    specialized.specialize(1, &5u32.to_le_bytes());
    specialized.specialize(7, &[2]);
    for (options, count, chosen) in [(Options::default(), 3u32, 1u32), (specialized, 5, 10)] {
        let module = read(&sample("specialized"), &options).unwrap();
        let length = count * count;
        assert_eq!(global(&module, "table").size, u64::from(4 * length));
        assert_eq!(global(&module, "last").relocations[0].addend, i64::from(4 * (length - 1)));
        let swapped = [length, chosen].map(u32::to_le_bytes).concat();
        assert_eq!(global(&module, "swapped").initializer, swapped);
        assert_eq!(module.kernels[0].required_group_size, Some([count, 1, 1]));
    }
}

#[test]
fn decorations_and_lines_reach_conversions() {
    let module = load(&sample("specialized")).unwrap();
    let upwards = Conversion::new(NumberKind::Float, NumberKind::Uint).rounded(Rounding::Up);
    let expected = [
        (upwards, Some("specialized.src:12:5".into())),
        (Conversion::UNSIGNED.saturated(), Some("specialized.src:13:9".into())),
    ];
    assert_eq!(conversions(&module), expected);
    assert_eq!(module.kernels[0].args[1].kind, ArgKind::Struct { size: 8, align: 4 });
}

#[test]
fn rare_operations_give_the_values_in_their_names() {
    let module = load(&sample("operations")).unwrap();
    assert_eq!(module.globals.len(), 10);
    for global in module.globals.values() {
        let expected: i32 = global.name.split(' ').next().unwrap().parse().unwrap();
        assert_eq!(global.initializer, expected.to_le_bytes(), "{}", global.name);
    }
}

#[test]
fn byte_order_makes_no_difference() {
    for bytes in all_samples() {
        let swapped: Vec<u8> =
            bytes.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
        assert_eq!(load(&swapped).unwrap().to_string(), load(&bytes).unwrap().to_string());
    }
}

#[test]
fn errors_name_cause_and_place() {
    let message = |opcode, word, value| {
        load(&patched("specialized", opcode, word, value)).unwrap_err().to_string()
    };
    assert_eq!(
        message(spirv::Op::MemoryModel, 1, spirv::AddressingModel::Physical32 as u32),
        "OpMemoryModel at word 15: 32-bit modules (Physical32) are not supported"
    );
    let undefined = message(spirv::Op::UConvert, 3, 999);
    assert!(undefined.starts_with("specialized.src:13:9: function `"), "{undefined}");
    assert!(undefined.contains("OpUConvert at word"), "{undefined}");
    assert!(undefined.ends_with("%999 is used where it is not defined"), "{undefined}");
}

#[test]
fn an_error_has_its_line_as_data_on_request() {
    let module = patched("specialized", spirv::Op::UConvert, 3, 999);
    let mut options = Options::default();
    options.locate_errors();
    let (plain, located) = (load(&module).unwrap_err(), read(&module, &options).unwrap_err());
    assert!(matches!(plain, Error::Invalid { .. }));
    assert_eq!(located.to_string(), plain.to_string());
    let found = located.diagnostic();
    assert_eq!((found.file.as_str(), found.line, found.column), ("specialized.src", 13, 9));
    assert!(found.context.starts_with("function `"), "{found}");
    assert_eq!(found.message, "invalid SPIR-V: %999 is used where it is not defined");
}

#[test]
fn no_truncation_gives_a_kernel() {
    for bytes in [sample("specialized"), sample("particles.O2")] {
        for length in (0..bytes.len()).step_by(2) {
            let kernels = load(&bytes[..length]).map_or(0, |module| module.kernels.len());
            // The last function of a module can be one that no kernel needs.
            let between_functions = bytes[..length].ends_with(&[56, 0, 1, 0]);
            assert!(kernels == 0 || between_functions, "cut at byte {length}");
        }
    }
}

#[test]
fn mutations_give_a_valid_module_or_an_error() {
    let mut state = 0x9e37_79b9_7f4a_7c15u64;
    let mut random = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let (mut accepted, mut refused) = (0, 0);
    for original in all_samples() {
        for _ in 0..600 {
            let mut bytes = original.clone();
            let (words, _) = bytes.as_chunks_mut::<4>();
            let at = random(words.len());
            match random(3) {
                0 => words[at][random(4)] ^= 1 << random(8),
                // Small numbers are other ids and opcodes, so they get past the first checks.
                1 => words[at][0] = random(256) as u8,
                _ => words[at] = words[random(words.len())],
            }
            match load(&bytes) {
                Ok(module) => accepted += module.validate().map(|()| 1).unwrap(),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}
