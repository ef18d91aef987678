//! Sub-devices. A compute unit is a thread.

use std::num::NonZeroUsize;

use opencl_sys::{
    self as cl, cl_device_id, cl_device_info, cl_device_partition_property as Property, cl_int,
    cl_uint,
};

use super::Device;
use crate::error::{ClResult, refusal, require};
use crate::ffi::{put, status};
use crate::info::Info;
use crate::object::{Kind, Ref};

/// What makes a device a sub-device.
pub struct Part {
    pub parent: Ref<Device>,
    pub units: NonZeroUsize,
    pub threads: trefoil::Partition,
    properties: Vec<Property>,
}

pub fn query(device: &Ref<Device>, name: cl_device_info) -> Option<Info> {
    let (part, units) = (device.part.as_ref(), device.compute_units());
    Some(match name {
        cl::CL_DEVICE_REFERENCE_COUNT => Info::of(device.references()),
        cl::CL_DEVICE_PARENT_DEVICE => {
            Info::pointer(part.map(|part| part.parent.handle()).unwrap_or_default())
        }
        cl::CL_DEVICE_PARTITION_TYPE => Info::list(part.map_or(&[][..], |part| &part.properties)),
        cl::CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::of::<cl::cl_bitfield>(0),
        cl::CL_DEVICE_PARTITION_MAX_SUB_DEVICES if units == 1 => Info::of::<cl_uint>(0),
        cl::CL_DEVICE_PARTITION_MAX_SUB_DEVICES => Info::of(units as cl_uint),
        cl::CL_DEVICE_PARTITION_PROPERTIES if units == 1 => Info::of::<Property>(0),
        cl::CL_DEVICE_PARTITION_PROPERTIES => {
            Info::list(&[cl::CL_DEVICE_PARTITION_EQUALLY, cl::CL_DEVICE_PARTITION_BY_COUNTS])
        }
        _ => return None,
    })
}

pub unsafe extern "C" fn create_sub_devices(
    parent: cl_device_id,
    list: *const Property,
    capacity: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    status("clCreateSubDevices", || {
        let parent = Device::get(parent)?;
        require!(!list.is_null(), InvalidValue, "the list of properties is null")?;
        require!(parent.compute_units() > 1, InvalidValue, "one compute unit cannot be split")?;
        let (properties, sizes) = read_split(list, parent.compute_units())?;
        let made = sizes.len();
        if !devices.is_null() {
            require!(
                capacity as usize >= made,
                InvalidValue,
                "there are {made} sub-devices, but room for {capacity}"
            )?;
            for (index, units) in sizes.into_iter().enumerate() {
                let threads = parent.gpu.partition(units);
                let part =
                    Part { parent: parent.clone(), units, threads, properties: properties.clone() };
                let device = Device { gpu: parent.gpu, number: parent.number, part: Some(part) };
                put(devices.add(index), device.create());
            }
        }
        put(count, made as cl_uint);
        Ok(())
    })
}

/// The list as it is reported back, and the compute units of each sub-device.
unsafe fn read_split(
    list: *const Property,
    units: usize,
) -> ClResult<(Vec<Property>, Vec<NonZeroUsize>)> {
    let positive = |number: Property| usize::try_from(number).ok().and_then(NonZeroUsize::new);
    match list.read() {
        scheme @ cl::CL_DEVICE_PARTITION_EQUALLY => {
            let asked = list.add(1).read();
            let each = positive(asked).ok_or_else(|| {
                refusal!(InvalidValue, "a sub-device cannot have {asked} compute units")
            })?;
            require!(
                each.get() <= units,
                InvalidDevicePartitionCount,
                "{each} compute units are more than the device's {units}"
            )?;
            require!(
                each.get() < units,
                DevicePartitionFailed,
                "all {units} compute units are no part of the device"
            )?;
            Ok((vec![scheme, asked, 0], vec![each; units / each]))
        }
        scheme @ cl::CL_DEVICE_PARTITION_BY_COUNTS => {
            let entries = (1..).map(|index| list.add(index).read());
            let asked: Vec<_> = entries
                .take_while(|&entry| entry != cl::CL_DEVICE_PARTITION_BY_COUNTS_LIST_END)
                .collect();
            let sizes: Vec<_> = asked.iter().filter_map(|&entry| positive(entry)).collect();
            let total = sizes.iter().map(|size| size.get()).fold(0, usize::saturating_add);
            let fits = sizes.len() == asked.len() && (1..=units).contains(&total);
            require!(
                fits,
                InvalidDevicePartitionCount,
                "{units} compute units cannot be split as {asked:?}"
            )?;
            Ok(([&[scheme], &asked[..], &[0, 0]].concat(), sizes))
        }
        scheme => {
            Err(refusal!(InvalidValue, "the way {scheme:#x} to split a device is not supported"))
        }
    }
}
