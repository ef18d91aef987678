//! A function for each format that Trefoil parses. Each takes any bytes, says whether they were
//! accepted, and panics only on a fault of Trefoil's. `docs/testing.md` says how to fuzz them.

pub mod seeds;

use trefoil::nir::Target;
use trefoil::{Checks, Device, Engine, Error, Format, Settings, Source, Unit};
pub use trefoil_cli::fuzzing::{array_file, test_file};

/// Reads and lowers a SPIR-V module.
pub fn spirv(bytes: &[u8]) -> bool {
    lower(Unit::compile(&Source::new("input", Format::SpirV, bytes)), bytes)
}

/// Reads and lowers the text form of the IR.
pub fn text_ir(bytes: &[u8]) -> bool {
    lower(Unit::compile(&Source::new("input", Format::Nir, bytes)), bytes)
}

/// Reads and lowers a program binary, as if its checksum were right.
pub fn program_binary(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    reseal(&mut bytes);
    lower(Unit::from_binary(&bytes), &bytes)
}

/// Reads an entry of the cache for a source, as if its checksums were right.
pub fn cache_entry(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    bytes.splitn_mut(2, |&byte| byte == b'\n').skip(1).for_each(reseal);
    trefoil::unit_if_current(&bytes).is_some()
}

/// Reads a target file, and lowers a kernel for it.
pub fn target_file(bytes: &[u8]) -> bool {
    let Ok(target) = Target::from_toml(&String::from_utf8_lossy(bytes)) else { return false };
    let module = include_bytes!("../../spirv-samples/particles.O2.spv");
    build(Unit::compile(&Source::new("particles", Format::SpirV, module)), target, Checks::BOUNDS)
}

/// Puts in the checksum of a program binary, which would otherwise stop nearly every input.
fn reseal(binary: &mut [u8]) {
    if let Some((header, body)) = binary.split_first_chunk_mut::<16>() {
        header[12..].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    }
}

/// The input also picks the target and the checks.
fn lower(unit: Result<Unit, Error>, bytes: &[u8]) -> bool {
    let (choice, names) = (crc32fast::hash(bytes) as usize, Target::BUILTIN_NAMES);
    let target = Target::builtin(names[choice % names.len()]).expect("a built-in name");
    build(unit, target, [Checks::BOUNDS, Checks::ALL, Checks::OFF][choice % 3])
}

fn build(unit: Result<Unit, Error>, target: Target, checks: Checks) -> bool {
    let mut settings = Settings::default();
    (settings.engine, settings.target, settings.checks) = (Engine::Sim, target, checks);
    let result = unit.and_then(|unit| Device::new(settings).build(&unit));
    if let Err(error) = &result {
        assert!(!error.to_string().contains("internal error: "), "{error}");
    }
    result.is_ok()
}
