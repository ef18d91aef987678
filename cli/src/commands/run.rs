//! `trefoil run`.

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{ArgAction, ArgGroup, Args};
use trefoil::nir::Kernel;
use trefoil::{Device, Event};

use super::success_if;
use crate::data::FileKind;
use crate::input::{Input, name_and_value};
use crate::launch::{self, Declarations, Launch, Memory, Request};
use crate::profile::ProfileFlags;
use crate::settings::{DeviceFlags, WrongUsage};
use crate::{output, progress};

const SIZES: &str = "X[,Y[,Z]]";

#[derive(Args)]
#[command(group = ArgGroup::new("size").required(true))]
pub struct Run {
    #[command(flatten)]
    input: Input,
    /// The kernel, if the program has more than one
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The number of work-items
    #[arg(long, group = "size", value_name = SIZES, value_delimiter = ',', action = ArgAction::Set)]
    global: Option<Vec<usize>>,
    /// The number of work-groups
    #[arg(long, group = "size", value_name = SIZES, value_delimiter = ',', action = ArgAction::Set)]
    groups: Option<Vec<usize>>,
    /// The size of a work-group
    #[arg(long, value_name = SIZES, value_delimiter = ',', action = ArgAction::Set)]
    local: Option<Vec<usize>>,
    /// The first global id
    #[arg(long, value_name = SIZES, value_delimiter = ',', action = ArgAction::Set)]
    offset: Option<Vec<usize>>,
    /// An argument by name or position, a shader's binding, or a member of either: 3.5, 1,2,3, zeros:N, iota:N,
    /// random:N, local:BYTES, null, or a .npy, .png or .bin file
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = name_and_value)]
    arguments: Vec<(String, String)>,
    /// Print a buffer after the launch
    #[arg(long, value_name = "NAME")]
    print: Vec<String>,
    /// Save a buffer as a .npy, .png or .bin file after the launch
    #[arg(long, value_name = "NAME=FILE", value_parser = name_and_file)]
    save: Vec<(String, String, FileKind)>,
    /// Say how long compiling and running took
    #[arg(long)]
    time: bool,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    profile: ProfileFlags,
}

fn name_and_file(text: &str) -> Result<(String, String, FileKind)> {
    let (name, file) = name_and_value(text)?;
    let kind = FileKind::of(Path::new(&file)).context("the file must end in .npy, .png or .bin")?;
    Ok((name, file, kind))
}

impl Run {
    pub fn execute(self) -> Result<ExitCode> {
        let (mut settings, log) = (self.device.settings()?, self.profile.log()?);
        settings.profile_log = log.as_ref().map(|log| log.path().into()).or(settings.profile_log);
        let device = Device::new(settings);
        let start = Instant::now();
        let unit = self.input.compile(&device)?;
        let program = device.build(&unit)?;
        let building = start.elapsed();

        let kernel = launch::choose_kernel(unit.module(), self.kernel.as_deref())?;
        let global = self.global_size(kernel)?;
        let range = launch::range(&global, self.local.as_deref(), self.offset.as_deref())?;
        self.check_traced(&device, &global)?;
        let declarations = match unit.interface(&kernel.name) {
            Some(_) => Declarations::default(),
            None => self.input.declarations(&device, kernel),
        };
        let mut request = Request::new(range, Path::new(""), &declarations);
        request.values = self.arguments.iter().map(|(name, value)| (&**name, &**value)).collect();
        let launch = Launch::new(&unit, kernel, &request)?;
        // A misspelt output should not cost a long run.
        for name in self.print.iter().chain(self.save.iter().map(|(name, ..)| name)) {
            launch.output(name)?;
        }

        let queue = device.queue();
        // A line of progress would overwrite the debugger's prompt.
        let is_watched = device.settings().debugger.is_some() || device.settings().trace.is_some();
        let wait = |event: &Event| {
            if is_watched { event.wait() } else { progress::wait(event, &kernel.name) }
        };
        let buffers = launch.allocate(&device, &queue, &mut Memory::default())?;
        let times = launch.run(&program, &buffers, wait)?;
        if self.time {
            let compiling = milliseconds(building + times.preparing);
            let running = milliseconds(times.running);
            output::note(format_args!(
                "{}: compiled in {compiling}, ran in {running}\n",
                kernel.name
            ));
        }
        for name in &self.print {
            let part = launch.output(name)?;
            let text =
                part.view.text(&buffers.read(&part)?).with_context(|| format!("`{name}`"))?;
            output::print(format_args!("{name} = {text}\n"))?;
        }
        for (name, file, kind) in &self.save {
            let part = launch.output(name)?;
            let bytes = part.view.encode(&buffers.read(&part)?, *kind, &global);
            output::save(Path::new(file), &bytes.with_context(|| format!("cannot write {file}"))?)?;
        }
        if let Some(log) = log {
            output::print(self.profile.show(log.path())?)?;
        }
        Ok(success_if(device.report_count() == 0))
    }

    fn check_traced(&self, device: &Device, global: &[usize]) -> Result<(), WrongUsage> {
        let offset = self.offset.as_deref().unwrap_or_default();
        for (axis, id) in device.settings().trace.into_iter().flatten().enumerate() {
            let first = offset.get(axis).map_or(0, |&first| first as u64);
            let last = first
                .saturating_add(global.get(axis).map_or(0, |size| size.saturating_sub(1) as u64));
            if !(first..=last).contains(&id) {
                return Err(WrongUsage(format!(
                    "--trace: the ids of dimension {axis} are {first} to {last}, not {id}"
                )));
            }
        }
        Ok(())
    }

    fn global_size(&self, kernel: &Kernel) -> Result<Vec<usize>> {
        let Some(groups) = &self.groups else { return Ok(self.global.clone().unwrap_or_default()) };
        let required =
            kernel.required_group_size.map(|size| size.map(|side| side as usize).to_vec());
        let local = self.local.clone().or(required).ok_or_else(|| {
            WrongUsage("--groups needs --local, unless the kernel requires a size".into())
        })?;
        let sides = local.into_iter().chain(std::iter::repeat(1));
        let global = groups.iter().zip(sides).map(|(count, side)| count.checked_mul(side.max(1)));
        Ok(global.collect::<Option<_>>().ok_or(trefoil::RangeError::GlobalSize)?)
    }
}

fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1e3)
}
