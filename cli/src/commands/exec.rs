//! `trefoil exec`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;
use trefoil::Setting;
use trefoil::nir::Target;

use crate::debugger::{Recipe, console};
use crate::profile::ProfileFlags;
use crate::settings::DeviceFlags;
use crate::{child, output};

/// Variables that add drivers, or choose a platform from a list that the program will not see.
const PLATFORM_CHOICES: [&str; 9] = [
    "OCL_ICD_DEFAULT_PLATFORM",
    "OCL_ICD_FILENAMES",
    "ONEAPI_DEVICE_SELECTOR",
    "OPENCL_VENDOR_PATH",
    "PYOPENCL_CTX",
    "PYOPENCL_TEST",
    "VK_ADD_DRIVER_FILES",
    "VK_LOADER_DRIVERS_DISABLE",
    "VK_LOADER_DRIVERS_SELECT",
];

#[derive(Args)]
pub struct Exec {
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    /// Run it in the debugger, which reads gdb's commands
    #[arg(long)]
    debug: bool,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    profile: ProfileFlags,
}

/// The driver that `TREFOIL_DRIVER` names, or the one that was built or installed with this command.
pub fn find_driver() -> Result<PathBuf> {
    if let Some(path) = env::var_os("TREFOIL_DRIVER").filter(|path| !path.is_empty()) {
        let path = path::absolute(path)?;
        ensure!(path.is_file(), "TREFOIL_DRIVER names {}, which is not a file", path.display());
        return Ok(path);
    }
    let name = format!("{DLL_PREFIX}trefoil_opencl{DLL_SUFFIX}");
    let command = env::current_exe()?;
    let folder = command.parent().unwrap_or(Path::new("/"));
    let places = ["", "../lib", "../lib/trefoil"].map(|place| folder.join(place).join(&name));
    places.into_iter().find(|path| path.is_file()).with_context(|| {
        format!(
            "{name} is not in {} or its ../lib: `cargo install` brings no libraries, so run \
             `make build` in Trefoil's source, and copy target/release/{name} there or name it in \
             TREFOIL_DRIVER",
            folder.display()
        )
    })
}

/// Writes the file that leads Vulkan's loader to the driver. One library is both drivers.
fn write_vulkan_manifest(driver: &Path, folder: &Path) -> Result<PathBuf> {
    let manifest = serde_json::json!({
        "file_format_version": "1.0.1",
        "ICD": { "library_path": driver.to_string_lossy(), "api_version": "1.3.0" },
    });
    let path = folder.join("trefoil_icd.json");
    fs::write(&path, manifest.to_string())?;
    Ok(path)
}

impl Exec {
    pub fn execute(self) -> Result<ExitCode> {
        self.device.settings()?;
        if self.debug {
            // The debugger starts this command again, without the flag.
            let mut arguments: Vec<_> = env::args_os().skip(1).collect();
            arguments.iter().position(|word| word == "--debug").map(|flag| arguments.remove(flag));
            return console::run(Recipe { arguments, ..Recipe::default() }, false);
        }
        let vendors = tempfile::Builder::new().prefix("trefoil-exec").tempdir()?;
        let driver = find_driver()?;
        let entry = [driver.as_os_str().as_encoded_bytes(), b"\n"].concat();
        fs::write(vendors.path().join("trefoil.icd"), entry)?;

        // The driver lives in the program's process, so a file is how its reports are noticed.
        let mark = vendors.path().join("reported");

        let program = &self.command[0];
        let mut command = Command::new(program);
        command.args(&self.command[1..]);
        // Some loaders need the folder's name to end in a slash.
        command.env("OCL_ICD_VENDORS", vendors.path().join(""));
        // The older name is for loaders before 1.3.207.
        let manifest = write_vulkan_manifest(&driver, vendors.path())?;
        command.env("VK_DRIVER_FILES", &manifest).env("VK_ICD_FILENAMES", &manifest);
        // Otherwise oneAPI's SYCL runtime hides every device but Intel's.
        command.env("SYCL_DEVICE_ALLOWLIST", "");
        for variable in PLATFORM_CHOICES {
            command.env_remove(variable);
        }
        for (_, setting, value) in self.device.given() {
            // The program may change its working folder before the driver reads the file.
            let is_file =
                matches!(setting, Setting::Suppress | Setting::ReportLog | Setting::KeepSources)
                    || (setting == Setting::Cache && value != "off")
                    || (setting == Setting::Target && Target::builtin(value).is_none());
            let value = if is_file { path::absolute(value)? } else { value.into() };
            command.env(setting.variable(), value);
        }
        command.env("TREFOIL_REPORT_MARK", &mark);
        let profile = self.profile.log()?;
        command.envs(profile.iter().map(|log| (Setting::ProfileLog.variable(), log.path())));

        let status =
            child::run(command).with_context(|| format!("cannot run {}", program.display()))?;
        if let Some(log) = profile {
            output::note(self.profile.show(log.path())?);
        }
        let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
        Ok(ExitCode::from(if code == 0 && mark.exists() { 1 } else { code as u8 }))
    }
}
