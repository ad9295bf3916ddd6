//! Asks the driver for its devices, and what each is like.

use ocl::core::{self, DeviceId, DeviceInfo, DeviceInfoResult, PlatformId, PlatformInfo};

use crate::device::protocol::Description;

/// Queries of `cl_nv_device_attribute_query`.
const COMPUTE_CAPABILITY_MAJOR: u32 = 0x4000;
const COMPUTE_CAPABILITY_MINOR: u32 = 0x4001;

#[derive(Clone, Copy)]
pub struct DeviceHandle {
    pub platform: PlatformId,
    pub device: DeviceId,
}

pub fn all() -> Vec<DeviceHandle> {
    // With no platform, `ocl` would wait ten seconds for one to appear.
    if !has_platform() {
        return Vec::new();
    }
    let mut handles = Vec::new();
    for platform in core::get_platform_ids().unwrap_or_default() {
        for device in core::get_device_ids(platform, None, None).unwrap_or_default() {
            handles.push(DeviceHandle { platform, device });
        }
    }
    handles
}

fn has_platform() -> bool {
    let mut count = 0;
    // SAFETY: asks only for the count, into a variable that outlives the call.
    let status = unsafe { ocl::ffi::clGetPlatformIDs(0, std::ptr::null_mut(), &mut count) };
    status == 0 && count > 0
}

pub fn describe(&DeviceHandle { platform, device }: &DeviceHandle) -> Description {
    let text = |query: DeviceInfo| match core::get_device_info(device, query) {
        Ok(answer) => answer.to_string().trim().to_string(),
        Err(_) => String::new(),
    };
    let small_number = |query: u32| {
        let bytes = core::get_device_info_raw(device, query).unwrap_or_default();
        bytes.first().copied().map_or(0, u32::from)
    };
    let is_gpu = match core::get_device_info(device, DeviceInfo::Type) {
        Ok(DeviceInfoResult::Type(kind)) => kind.contains(core::DeviceType::GPU),
        _ => false,
    };
    let platform_name = core::get_platform_info(platform, PlatformInfo::Name);
    let major = small_number(COMPUTE_CAPABILITY_MAJOR);
    let minor = small_number(COMPUTE_CAPABILITY_MINOR);
    Description {
        name: text(DeviceInfo::Name),
        platform: platform_name.map_or(String::new(), |name| name.to_string()),
        driver: text(DeviceInfo::DriverVersion),
        is_gpu,
        compute_units: text(DeviceInfo::MaxComputeUnits).parse().unwrap_or(1),
        max_block_threads: text(DeviceInfo::MaxWorkGroupSize).parse().unwrap_or(1),
        local_bytes: text(DeviceInfo::LocalMemSize).parse().unwrap_or(0),
        compute_capability: 10 * major + minor,
        extensions: text(DeviceInfo::Extensions),
    }
}
