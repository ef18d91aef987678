//! One launch of a test, with all that is expected of it.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use super::expect::{Allowance, Expectation};
use super::header::{Header, LaunchEntry};
use super::program::Program;
use super::reference::Reference;
use super::verdict::Mismatch;
use crate::launch::{self, Buffers, Launch, Request, SharedBuffer};

pub const IDLE_REFERENCE: &str =
    "the reference checks nothing: it has to assign to a buffer's name, or to `expect[NAME]`";

pub struct Step<'a> {
    /// Names it in messages.
    pub title: String,
    /// The index of its program.
    pub program: usize,
    pub launch: Launch<'a>,
    /// Each shared buffer that it is the first to use, with the argument that takes it.
    introduced: Vec<(&'a str, &'a str)>,
    entry: &'a LaunchEntry,
    expectations: Vec<Expectation>,
    reference: Option<Reference<'a>>,
}

/// `program_of` has the index of each launch's program.
pub fn prepare<'a>(
    header: &'a Header,
    programs: &'a [Program],
    program_of: &[usize],
    folder: &'a Path,
) -> Result<Vec<Step<'a>>> {
    let mut chain = Chain { header, folder, declared: BTreeMap::new(), made: BTreeMap::new() };
    for (key, text) in &header.buffers.0 {
        let (name, path) = key.split_at(key.find(['.', '[']).unwrap_or(key.len()));
        chain.declared.entry(name).or_default().push((path, text));
    }
    let mut steps = Vec::new();
    for ((entry, &index), number) in header.launches.iter().zip(program_of).zip(1..) {
        let title = match &entry.kernel {
            Some(kernel) => format!("launch {number} (`{kernel}`)"),
            None => format!("launch {number}"),
        };
        steps.push(chain.step(title.clone(), entry, (index, &programs[index])).context(title)?);
    }
    if let Some(name) = chain.declared.keys().find(|name| !chain.made.contains_key(*name)) {
        bail!("no launch uses the buffer `{name}`: an argument takes it as \"@{name}\"");
    }
    Ok(steps)
}

/// Prepares the launches in order, since a shared buffer gets its type from its first use.
struct Chain<'a> {
    header: &'a Header,
    folder: &'a Path,
    /// For each shared buffer, the paths into it and their values.
    declared: BTreeMap<&'a str, Vec<(&'a str, &'a str)>>,
    made: BTreeMap<&'a str, SharedBuffer>,
}

impl<'a> Chain<'a> {
    fn step(
        &mut self,
        title: String,
        entry: &'a LaunchEntry,
        (index, program): (usize, &'a Program),
    ) -> Result<Step<'a>> {
        let (unit, is_first_version) = (&program.direct, self.header.version == 1);
        let kernel = launch::choose_kernel(unit.module(), entry.kernel.as_deref())?;
        let range = launch::range(&entry.global, entry.local.as_deref(), entry.offset.as_deref())?;
        let mut request = Request::new(range, self.folder, &program.declarations);
        request.sees_bin_files_as_bytes = is_first_version;

        let (mut uses, mut introduced) = (Vec::new(), Vec::new());
        for (argument, text) in &entry.args.0 {
            match text.strip_prefix('@').filter(|_| !is_first_version) {
                Some(name) => uses.push((&**argument, name)),
                None => request.values.push((argument, text)),
            }
        }
        for &(argument, name) in &uses {
            if !self.made.contains_key(name) {
                let buffer =
                    SharedBuffer::new(name, self.parts(name)?, (unit, kernel, argument), &request);
                self.made.insert(name, buffer.with_context(|| format!("buffer `{name}`"))?);
                introduced.push((name, argument));
            }
        }
        request.shared =
            uses.iter().map(|&(argument, name)| (argument, &self.made[name])).collect();
        let launch = Launch::new(unit, kernel, &request)?;

        let allowance = Allowance {
            ulps: entry.ulps,
            tolerance: entry.tolerance,
            for_levels: !is_first_version,
        };
        let expect = |(name, text): (&String, &String)| {
            Expectation::read(&launch, name, text, self.folder, allowance)
        };
        let expectations = entry.expect.0.iter().map(expect).collect::<Result<_>>()?;
        let code = self.header.reference_of(entry);
        let reference =
            code.map(|code| Reference::new(code, entry, program, self.folder, allowance));
        Ok(Step { title, program: index, launch, introduced, entry, expectations, reference })
    }

    fn parts(&self, name: &str) -> Result<&[(&'a str, &'a str)]> {
        let parts = self.declared.get(name).with_context(|| {
            let names: Vec<_> = self.declared.keys().copied().collect();
            let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            format!("`[buffers]` has no `{name}`; it has {names}")
        });
        parts.map(Vec::as_slice)
    }
}

impl Step<'_> {
    pub fn has_reference(&self) -> bool {
        self.reference.is_some()
    }

    /// What the reference expects, given what `buffers` hold before the launch.
    pub fn calculate(&self, buffers: &Buffers, chain: &[Step]) -> Result<Rc<[Expectation]>> {
        let Some(reference) = &self.reference else { return Ok(Rc::default()) };
        let mut shared = Vec::new();
        for step in chain {
            for &(name, argument) in &step.introduced {
                shared.push((name, step.launch.output(argument)?));
            }
        }
        let calculated = reference.evaluate(&self.launch, buffers, &shared)?;
        // The header's own reference may have nothing to say of some launches.
        ensure!(!calculated.is_empty() || self.entry.reference.is_none(), IDLE_REFERENCE);
        Ok(calculated)
    }

    /// Returns the buffer of each expectation. `earlier` has another engine's.
    pub fn check_values(
        &self,
        buffers: &Buffers,
        earlier: Option<&Vec<Vec<u8>>>,
    ) -> Result<Vec<Vec<u8>>> {
        let mut results = Vec::new();
        for (index, expectation) in self.expectations.iter().enumerate() {
            let other = earlier.map(|earlier| &earlier[index][..]);
            results.push(expectation.check(&self.launch, buffers, other)?);
        }
        Ok(results)
    }

    /// Work-items print in no certain order, so that of the lines only counts if there is one.
    pub fn check_printed(&self, printed: &[u8]) -> Result<()> {
        let Some(expected) = &self.entry.prints else { return Ok(()) };
        let printed = String::from_utf8_lossy(printed);
        let [mut got, mut wanted] =
            [&*printed, expected].map(|text| text.lines().collect::<Vec<_>>());
        if self.launch.range.global() != [1; 3] {
            got.sort_unstable();
            wanted.sort_unstable();
        }
        let Some(at) = (0..got.len().max(wanted.len())).find(|&at| got.get(at) != wanted.get(at))
        else {
            return Ok(());
        };
        let counts = format!("{} line(s) for {} expected", got.len(), wanted.len());
        let message = match (got.get(at), wanted.get(at)) {
            (Some(got), Some(wanted)) => {
                format!("it printed {got:?}, expected {wanted:?} ({counts})")
            }
            (Some(got), None) => format!("it printed {got:?} too ({counts})"),
            (None, wanted) => format!("it did not print {:?} ({counts})", wanted.unwrap_or(&"")),
        };
        bail!(Mismatch { subject: "printf".into(), message })
    }
}
