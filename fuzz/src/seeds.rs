//! Valid inputs to start from, made of the repository's own files.

use std::fs;
use std::path::Path;

use trefoil::nir::Target;
use trefoil::{Format, Settings, Source, Unit};
use trefoil_lower::Pass;

/// Larger inputs slow a fuzzer down more than they teach it.
const LARGEST: usize = 12_000;
/// Files that a release wrote: binaries, and IR of several stages.
const RELEASED: &str = "fixtures/0.1.0";

/// The seeds of the target of this name. Those that come from OpenCL C need a build with LLVM.
pub fn of(target: &str) -> Vec<Vec<u8>> {
    let mut seeds: Vec<_> = match target {
        "spirv" => {
            let written = units().filter_map(|unit| unit.to_spirv(&Target::default()).ok());
            let compiled = ["spirv-samples", "spirv-samples/shaders"].map(|at| files(at, "spv"));
            compiled.concat().into_iter().chain(written).collect()
        }
        "text_ir" => {
            let printed = units().map(|unit| unit.module().to_string().into_bytes());
            let written = ["nir/tests", "lower/tests/passes", RELEASED].map(|at| files(at, "nir"));
            let lowered = compiled(&["fuzz/seeds"]).flat_map(|unit| stages(&unit));
            written.concat().into_iter().chain(printed).chain(lowered).collect()
        }
        "program_binary" => {
            units().map(|unit| unit.to_binary()).chain(files(RELEASED, "bin")).collect()
        }
        "cache_entry" => {
            let preamble = b"{\"dependencies\":[[\"absent.h\",null]],\"warnings\":\"none\"}\n";
            units().map(|unit| [preamble, &unit.to_binary()[..]].concat()).collect()
        }
        "target_file" => vec![TARGET.into(), b"version = 1\nalu_width = 2\n".into()],
        "test_file" => files("cl-tests/checks", "cl"),
        "array_file" => {
            vec![npy("<f4", "False", "(2, 3)"), npy(">i2", "True", "(2, 2, 3)")]
        }
        _ => panic!("no target is named `{target}`"),
    };
    seeds.retain(|seed| seed.len() <= LARGEST);
    seeds
}

const TARGET: &str = "version = 1\nname = 'mine' # all fields\nsubgroup_size = 16\nalu_width = 8
memory_width = 2\nnative_rounding = false\ngeneric_pointers = false\nlocal_memory = 32768
private_memory = 4096\ntransaction_bytes = 64\nlocal_banks = 16
[pass]\ninstructions = 24\nregisters = 20\nreads = 4\ninputs = 6\noutputs = 3\n";

/// An array of 24 bytes.
fn npy(element: &str, fortran_order: &str, shape: &str) -> Vec<u8> {
    let header =
        format!("{{'descr': '{element}', 'fortran_order': {fortran_order}, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), &[7; 24]].concat()
}

/// The unit's text once its images, its bounds and its accesses are lowered, and at the end.
fn stages(unit: &Unit) -> Vec<Vec<u8>> {
    let options = unit.lowering(&Settings::default());
    let mut module = unit.module().clone();
    let mut texts = Vec::new();
    for pass in Pass::pipeline() {
        pass.run(&mut module, &options).expect("a seed is valid");
        if ["images", "bounds", "io", "engine_form"].contains(&pass.name()) {
            texts.push(module.to_string().into_bytes());
        }
    }
    texts
}

fn units() -> impl Iterator<Item = Unit> {
    let modules = files("spirv-samples", "spv").into_iter();
    let modules = modules.filter_map(|bytes| compile(Format::SpirV, &bytes));
    modules.chain(compiled(&["bench/kernels", "bench/varied/kernels", "fuzz/seeds"]))
}

/// The OpenCL C in these folders.
fn compiled(folders: &[&str]) -> impl Iterator<Item = Unit> {
    let sources = folders.iter().flat_map(|folder| files(folder, "cl"));
    sources.filter_map(|bytes| compile(Format::OpenClC, &bytes))
}

fn compile(format: Format, bytes: &[u8]) -> Option<Unit> {
    let mut source = Source::new("seed", format, bytes);
    source.options = "-cl-std=CL3.0";
    Unit::compile(&source).ok()
}

fn files(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    let entries = fs::read_dir(folder).expect("a folder of the repository");
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths.iter().map(|path| fs::read(path).expect("a file of the repository")).collect()
}
