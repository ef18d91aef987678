//! A function for each format that Trefoil parses. Each takes any bytes, says whether they were
//! accepted, and panics only on a fault of Trefoil's. `docs/testing.md` says how to fuzz them.
//!
//! The kernels of an accepted module are run, so what they print goes to standard output.

mod launch;
pub mod seeds;

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::time::Duration;

use fastrand::Rng;
use trefoil::nir::Target;
use trefoil::{Checks, Device, Engine, Error, Format, Settings, Source, Unit};
pub use trefoil_cli::fuzzing::{array_file, test_file};

/// How long one launch may run.
const TIME_LIMIT: Duration = Duration::from_millis(10);
/// One input in this many runs on the JIT, which takes far longer than the simulator to start.
const JIT_SHARE: u32 = 12;
/// One input in this many is also lowered with no checks. That code is never run.
const UNCHECKED_SHARE: u32 = 6;

/// Reads and runs a SPIR-V module.
pub fn spirv(bytes: &[u8]) -> bool {
    run_on_any_target(Unit::compile(&Source::new("input", Format::SpirV, bytes)), bytes)
}

/// Reads and runs the text form of the IR.
pub fn text_ir(bytes: &[u8]) -> bool {
    run_on_any_target(Unit::compile(&Source::new("input", Format::Nir, bytes)), bytes)
}

/// Reads and runs a program binary, as if its checksum were right.
pub fn program_binary(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    reseal(&mut bytes);
    run_on_any_target(Unit::from_binary(&bytes), &bytes)
}

/// Reads an entry of the cache for a source, as if its checksums were right.
pub fn cache_entry(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    bytes.splitn_mut(2, |&byte| byte == b'\n').skip(1).for_each(reseal);
    trefoil::unit_if_current(&bytes).is_some()
}

/// Reads a target file, and runs a kernel for it.
pub fn target_file(bytes: &[u8]) -> bool {
    let Ok(target) = Target::from_toml(&String::from_utf8_lossy(bytes)) else { return false };
    let module = include_bytes!("../../spirv-samples/particles.O2.spv");
    run(Unit::compile(&Source::new("particles", Format::SpirV, module)), target, choices(bytes))
}

/// Puts in the checksum of a program binary, which would otherwise stop nearly every input.
fn reseal(binary: &mut [u8]) {
    if let Some((header, body)) = binary.split_first_chunk_mut::<16>() {
        header[12..].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    }
}

/// The input also picks the settings and the arguments, so that it alone repeats a failure.
fn choices(bytes: &[u8]) -> Rng {
    Rng::with_seed(crc32fast::hash(bytes).into())
}

fn run_on_any_target(unit: Result<Unit, Error>, bytes: &[u8]) -> bool {
    let mut rng = choices(bytes);
    let name = launch::pick(&mut rng, Target::BUILTIN_NAMES);
    run(unit, Target::builtin(name).expect("a built-in name"), rng)
}

/// Whether the unit builds. A launch may still be refused, stray or run out of time.
fn run(unit: Result<Unit, Error>, target: Target, mut rng: Rng) -> bool {
    let Some(unit) = unless_refused(unit) else { return false };
    let mut settings = Settings::default();
    settings.target = target;
    settings.engine = if rng.u32(..JIT_SHARE) == 0 { Engine::Jit } else { Engine::Sim };
    settings.checks = launch::pick(&mut rng, &[Checks::BOUNDS, Checks::BOUNDS, Checks::ALL]);
    settings.timeout = Some(TIME_LIMIT);
    settings.threads = NonZeroUsize::MIN;
    settings.cache = None;

    let device = Device::with_reporter(settings.clone(), drop);
    let Some(program) = unless_refused(device.build(&unit)) else { return false };
    for kernel in program.kernels() {
        // A queue of its own, since a command that fails takes the later ones with it.
        unless_refused(launch::run(&kernel, &device.queue(), &mut rng));
    }
    if rng.u32(..UNCHECKED_SHARE) == 0 {
        settings.checks = Checks::OFF;
        unless_refused(trefoil_lower::lower(&mut unit.module().clone(), &unit.lowering(&settings)));
    }
    true
}

/// Panics on an internal error. Any other is a proper answer to a damaged input.
fn unless_refused<T>(result: Result<T, impl Display>) -> Option<T> {
    if let Err(error) = &result {
        assert!(!error.to_string().contains("internal error: "), "{error}");
    }
    result.ok()
}
