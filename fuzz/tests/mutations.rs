//! Seeded mutations of valid inputs. The seeds are left in `target/tmp`, as a corpus for the fuzzer.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use fastrand::Rng;

/// Set in the process that does the work.
const IS_CHILD: &str = "TREFOIL_FUZZ_CHILD";

/// Changes bytes, digits, whole words or whole lines, so that some mutants get past the parser.
fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    const EDGES: [u32; 6] = [0, 1, 3, 0xffff, 1 << 31, u32::MAX];
    if bytes.len() < 4 {
        return;
    }
    let (at, from) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
    let word = |rng: &mut Rng| 4 * rng.usize(..bytes.len() / 4);
    let (word, other_word) = (word(rng), word(rng));
    let line = |at: usize| {
        let is_break = |&byte: &u8| byte == b'\n';
        let start = bytes[..at].iter().rposition(is_break).unwrap_or(0);
        start..bytes[at..].iter().position(is_break).map_or(bytes.len(), |length| at + length)
    };
    let (line, other_line) = (line(at), line(from));
    let digit = bytes[at..].iter().position(u8::is_ascii_digit).map_or(at, |ahead| at + ahead);
    match rng.u8(..9) {
        0 => bytes[at] ^= 1 << rng.u8(..8),
        1 => bytes.truncate(at),
        2 => bytes[word..][..4].copy_from_slice(&EDGES[rng.usize(..EDGES.len())].to_le_bytes()),
        3 => bytes.copy_within(other_word..other_word + 4, word),
        4 => bytes[word] = bytes[word].wrapping_add_signed(rng.i8(-2..=2)),
        5 => _ = bytes.drain(line),
        6 => _ = bytes.splice(line, bytes[other_line].to_vec()),
        7 => _ = bytes.splice(digit..digit, rng.u32(..).to_string().into_bytes()),
        _ => bytes[digit] = rng.digit(10) as u8,
    }
}

/// The test starts itself again, so that a crash names its input, and what kernels print is dropped.
fn survives(target: &str, rounds: u64, read: fn(&[u8]) -> bool) {
    let latest = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("latest-{target}"));
    if env::var_os(IS_CHILD).is_some() {
        return read_mutants(target, rounds, read, &latest);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", target, "--nocapture"]).env(IS_CHILD, "1").stdout(Stdio::null());
    let output = child.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{} on {}\n{errors}", output.status, latest.display());
    fs::remove_file(latest).expect("the child has tried some input");
}

fn read_mutants(target: &str, rounds: u64, read: fn(&[u8]) -> bool, latest: &Path) {
    let seeds = trefoil_fuzz::seeds::of(target);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(folder.join(index.to_string()), seed).unwrap();
    }
    let mut accepted = 0;
    for round in 0..rounds {
        let mut rng = Rng::with_seed(round);
        let mut bytes = seeds[rng.usize(..seeds.len())].clone();
        (0..rng.u8(1..=2)).for_each(|_| mutate(&mut bytes, &mut rng));
        fs::write(latest, &bytes).unwrap();
        accepted += u64::from(read(&bytes));
    }
    assert!((1..rounds).contains(&accepted), "{accepted} of {rounds} mutants were accepted");
}

macro_rules! targets {
    ($rounds:literal: $($name:ident)*) => {$(
        #[test]
        fn $name() {
            survives(stringify!($name), $rounds, trefoil_fuzz::$name);
        }
    )*};
}

// These run what they accept, which costs more than to read it.
targets!(600: spirv text_ir program_binary target_file);
targets!(2000: cache_entry test_file array_file);
