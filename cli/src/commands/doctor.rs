//! `trefoil doctor`.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use trefoil::nir::Target;
use trefoil::{Argument, Buffer, Device, Engine, Format, NdRange, Settings, Source, Unit};

use super::exec::find_driver;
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
    findings.push(("ICD loader", loader()));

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

/// Where the dynamic linker would find the library that OpenCL programs link to.
fn loader() -> Result<String> {
    const NAME: &str = "libOpenCL.so.1";
    let folders = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let on_path = env::split_paths(&folders).map(|folder| folder.join(NAME));
    let listing = Command::new("/sbin/ldconfig").arg("-p").output().map(|output| output.stdout);
    let listing = String::from_utf8_lossy(&listing.unwrap_or_default()).into_owned();
    let cached = listing.lines().filter_map(|line| Some(PathBuf::from(line.split_once("=> ")?.1)));

    let found = |path: &Path| path.ends_with(NAME) && fs::exists(path).unwrap_or(false);
    let path = on_path.chain(cached).find(|path| found(path)).with_context(|| {
        format!("OpenCL programs need {NAME}: on Debian, `apt-get install ocl-icd-libopencl1`")
    })?;
    Ok(path.display().to_string())
}
