//! Runs the kernels as plain C, compiled by the host's `cc`, one work-item after another.
//!
//! The program takes the target's `memory_width` as its argument. For each kernel it reads the
//! memories from standard input, and writes the compared ones and two bytes that tell of strays.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Read;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{COMMON_PRELUDE, WINDOW_NAMES};
use crate::case::{Case, Family, Outcome, Stray};
use crate::text::Text;

pub struct Host<'a> {
    cases: Vec<&'a Case>,
    folder: TempDir,
    /// By seed and `memory_width`.
    outcomes: HashMap<(u64, usize), Outcome>,
}

impl<'a> Host<'a> {
    /// Compiles those of the kernels that are plain C.
    pub fn compile(cases: &'a [Case]) -> Result<Self> {
        let is_plain_c = |case: &&Case| matches!(case.family, Family::Windows(_));
        let cases: Vec<_> = cases.iter().filter(is_plain_c).collect();
        let folder = TempDir::new()?;
        if !cases.is_empty() {
            let memories = cases.iter().flat_map(|case| &case.launch.memories);
            let input: Vec<u8> = memories.flat_map(|memory| memory.bytes.clone()).collect();
            fs::write(folder.path().join("input"), input)?;
            fs::write(folder.path().join("kernels.c"), source(&cases))?;
            let mut cc = Command::new("cc");
            output_of(cc.args(["-O0", "-w", "kernels.c", "-o", "kernels"]).current_dir(&folder))?;
        }
        Ok(Self { cases, folder, outcomes: HashMap::new() })
    }

    pub fn outcome(&mut self, case: &Case, memory_width: usize) -> Result<Outcome> {
        if !self.outcomes.contains_key(&(case.seed, memory_width)) {
            self.run_all(memory_width)?;
        }
        Ok(self.outcomes[&(case.seed, memory_width)].clone())
    }

    fn run_all(&mut self, memory_width: usize) -> Result<()> {
        let input = File::open(self.folder.path().join("input"))?;
        let mut program = Command::new(self.folder.path().join("kernels"));
        let output = output_of(program.arg(memory_width.to_string()).stdin(input))?;
        let mut output = output.as_slice();
        for case in &self.cases {
            let mut outcome = Outcome { memories: Vec::new(), strays: BTreeSet::new() };
            for memory in case.launch.compared() {
                let mut bytes = vec![0; memory.bytes.len()];
                output.read_exact(&mut bytes)?;
                outcome.memories.push(bytes);
            }
            for stray in [Stray::Read, Stray::Write] {
                let mut has_happened = [0];
                output.read_exact(&mut has_happened)?;
                if has_happened != [0] {
                    outcome.strays.insert(stray);
                }
            }
            self.outcomes.insert((case.seed, memory_width), outcome);
        }
        Ok(())
    }
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} ended with {}\n{errors}", output.status);
    Ok(output.stdout)
}

fn source(cases: &[&Case]) -> String {
    let mut text = Text::default();
    text.line(include_str!("host.h"));
    text.line(COMMON_PRELUDE);
    for case in cases {
        text.line(&case.text);
    }
    text.open("int main(int count, char **arguments)");
    text.line("memory_width = atoi(arguments[1]);");
    for case in cases {
        write_launch(&mut text, case);
    }
    text.close();
    text.finish()
}

fn write_launch(text: &mut Text, case: &Case) {
    let launch = &case.launch;
    text.open("");
    for memory in &launch.memories {
        text.line(format!("char *{} = read_memory({});", memory.name, memory.bytes.len()));
    }
    let mut arguments = String::new();
    for (position, view) in launch.views.iter().enumerate() {
        let (memory, start, end) =
            (launch.memories[view.memory].name, view.bytes.start, view.bytes.end);
        arguments += &format!("(void *)({memory} + {start}), ");
        if let Some(window) = WINDOW_NAMES.get(position) {
            text.line(format!("bounds_{window}.start = (uintptr_t){memory} + {start};"));
            text.line(format!("bounds_{window}.end = (uintptr_t){memory} + {end};"));
        }
    }
    text.line(format!("group_size = {};", launch.local[0]));
    text.open(format!("for (work_item = 0; work_item < {}; work_item++)", launch.global[0]));
    text.line(format!("{}({arguments}{});", case.name(), launch.number));
    text.close();
    for memory in launch.compared() {
        text.line(format!("fwrite({}, 1, {}, stdout);", memory.name, memory.bytes.len()));
    }
    text.line("write_strays();");
    text.close();
}
