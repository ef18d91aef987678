//! `trefoil doctor`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use trefoil::nir::Target;
use trefoil::{Argument, Buffer, Device, Engine, Format, NdRange, Settings, Source, Unit};

use super::exec::find_driver;
use super::loaders::Api;
use super::success_if;
use crate::output;

pub fn execute() -> Result<ExitCode> {
    output::print(format_args!("trefoil {}\n", env!("CARGO_PKG_VERSION")))?;
    let mut findings = vec![("settings", settings()), ("clang", clang())];
    if findings[1].1.is_ok() {
        findings.push(("simulator", try_engine(Engine::Sim)));
        findings.push(("JIT", try_engine(Engine::Jit)));
    }
    if cfg!(feature = "glsl") {
        findings.push(("GLSL", try_glsl()));
    }
    findings.push(("driver", find_driver().map(|path| path.display().to_string())));
    findings.push(("ICD loader", opencl_loader()));
    findings.push(("Vulkan", vulkan_loader()));

    for (subject, finding) in &findings {
        output::print(match finding {
            Ok(detail) => format!("ok       {subject:<12}{detail}\n"),
            Err(error) => format!("PROBLEM  {subject:<12}{error:#}\n"),
        })?;
    }
    Ok(success_if(findings.iter().all(|(_, finding)| finding.is_ok())))
}

fn settings() -> Result<String> {
    let Settings { engine, checks, target: Target { name, .. }, threads, device_type, .. } =
        Settings::from_environment()?;
    Ok(format!("engine {engine}, check {checks}, target {name}, {threads} threads, {device_type}"))
}

#[cfg(feature = "llvm")]
fn clang() -> Result<String> {
    Ok(trefoil_llvm::Clang::built_in_or_installed()?.path().display().to_string())
}

#[cfg(not(feature = "llvm"))]
fn clang() -> Result<String> {
    anyhow::bail!("OpenCL C and the JIT need a Trefoil that was built with `llvm-22` or `llvm-19`")
}

fn try_engine(engine: Engine) -> Result<String> {
    let text = b"kernel void square(global uchar *x) { x[get_global_id(0)] *= get_global_id(0); }";
    let unit = Unit::compile(&Source::new("doctor.cl", Format::OpenClC, text))?;
    let mut settings = Settings::default();
    settings.engine = engine;
    let device = Device::new(settings);
    let kernel = device.build(&unit)?.kernel("square")?;

    let (queue, buffer) = (device.queue(), Buffer::from_bytes(&[0, 1, 2, 3])?);
    let launch = kernel.launch(&[Argument::Buffer(buffer.clone())], &NdRange::new(&[4])?)?;
    queue.submit(launch, &[]).wait()?;
    ensure!(queue.read(&buffer)? == [0, 1, 4, 9], "a kernel gave a wrong result");
    Ok("compiled and ran a kernel".to_owned())
}

fn try_glsl() -> Result<String> {
    Unit::compile(&Source::new("doctor.comp", Format::Glsl, b"void main() {}"))?;
    Ok("compiled a shader".to_owned())
}

/// Where the dynamic linker would find the library that an API's programs link to.
fn find_loader(api: Api) -> Option<PathBuf> {
    let folders = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let on_path = env::split_paths(&folders).map(|folder| folder.join(api.loader()));
    let listing = Command::new("/sbin/ldconfig").arg("-p").output().map(|output| output.stdout);
    let listing = String::from_utf8_lossy(&listing.unwrap_or_default()).into_owned();
    let cached = listing.lines().filter_map(|line| Some(PathBuf::from(line.split_once("=> ")?.1)));
    on_path.chain(cached).find(|path| path.ends_with(api.loader()) && path.exists())
}

/// Has the loader look for the driver, in a process that `trefoil exec` has set up.
fn try_loader(loader: &Path, api: &str) -> Result<String> {
    let (loader, command) = (loader.display(), env::current_exe()?);
    if find_driver().is_err() {
        return Ok(loader.to_string());
    }
    let tried = Command::new(&command)
        .args(["exec", "--"])
        .arg(&command)
        .args(["try-loader", api])
        .output()?;
    let [found, complaint] =
        [&tried.stdout, &tried.stderr].map(|text| String::from_utf8_lossy(text));
    ensure!(tried.status.success(), "{loader}: {}", complaint.trim_end());
    Ok(format!("{loader} finds {found}"))
}

/// PyOpenCL brings its own loader, so a missing one is no problem.
fn opencl_loader() -> Result<String> {
    let advice =
        "none; programs but PyOpenCL need one: on Debian, `apt-get install ocl-icd-libopencl1`";
    find_loader(Api::Opencl).map_or(Ok(advice.to_owned()), |loader| try_loader(&loader, "opencl"))
}

fn vulkan_loader() -> Result<String> {
    let advice = "no loader; Vulkan programs need one: on Debian, `apt-get install libvulkan1`";
    find_loader(Api::Vulkan).map_or(Ok(advice.to_owned()), |loader| try_loader(&loader, "vulkan"))
}
