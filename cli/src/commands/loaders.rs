//! Reaching the drivers as a program does, through the system's loaders. `trefoil doctor` runs this
//! under `trefoil exec`.

#![allow(unsafe_code, reason = "the loaders are C libraries")]

use std::ffi::c_void;
use std::process::ExitCode;
use std::ptr;

use anyhow::{Context, Result, ensure};
use ash::vk;
use clap::ValueEnum;

use crate::output;

#[derive(Clone, Copy, ValueEnum)]
pub enum Api {
    Opencl,
    Vulkan,
}

impl Api {
    /// The library that its programs link to.
    pub fn loader(self) -> &'static str {
        match self {
            Self::Opencl => "libOpenCL.so.1",
            Self::Vulkan => "libvulkan.so.1",
        }
    }

    /// Prints what the loader finds.
    pub fn try_loader(self) -> Result<ExitCode> {
        output::print(match self {
            Self::Opencl => opencl_platform(self.loader())?,
            Self::Vulkan => vulkan_device()?,
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn opencl_platform(loader: &str) -> Result<String> {
    type GetPlatformIds = unsafe extern "C" fn(u32, *mut c_void, *mut u32) -> i32;
    let mut count = 0;
    // SAFETY: the function has this type in every OpenCL loader, and the library is never unloaded.
    let code = unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(loader)?));
        library.get::<GetPlatformIds>(b"clGetPlatformIDs")?(0, ptr::null_mut(), &raw mut count)
    };
    ensure!(code == 0 && count > 0, "it finds no platform (error {code})");
    Ok("the platform".to_owned())
}

fn vulkan_device() -> Result<String> {
    // SAFETY: the calls follow Vulkan's rules, and the instance is destroyed after its last use.
    let properties = unsafe {
        let loader = Box::leak(Box::new(ash::Entry::load()?));
        let instance = loader.create_instance(&vk::InstanceCreateInfo::default(), None)?;
        let first = instance.enumerate_physical_devices()?.first().copied();
        let properties = first.map(|device| instance.get_physical_device_properties(device));
        instance.destroy_instance(None);
        properties.context("it finds no device")?
    };
    Ok(format!("the device `{}`", properties.device_name_as_c_str()?.to_string_lossy()))
}
