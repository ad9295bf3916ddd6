//! The calls that choose, describe, wait for and reset the device.

use super::CallTable;
use super::Handler::{OnlyAsks, UsesDevice};
use crate::exec::channel::Request;
use crate::exec::context::{AddressSpace, Extent, Region, Streams};
use crate::exec::cuda::attributes::attribute;
use crate::exec::cuda::refusal::{CudaRefusal, Side};
use crate::exec::cuda::state::{Answer, Cuda, Failure, Preferences};
use crate::exec::cuda::textures::Textures;

/// `CUDART_VERSION` in the headers.
const VERSION: i32 = 12_000;
/// What each `cudaLimit` starts as.
const DEFAULT_LIMITS: [u64; 7] = [1024, 8_650_752, 8 << 20, 2, 2048, 64, 0];
const FOUR_BYTE_BANKS: i32 = 1;
pub const GREATEST_PRIORITY: i32 = -5;

pub const CALLS: CallTable = &[
    ("cudaGetDeviceCount", OnlyAsks(give::<1>)),
    ("cudaGetDevice", OnlyAsks(give::<0>)),
    ("cudaChooseDevice", OnlyAsks(give::<0>)),
    ("cudaSetDevice", OnlyAsks(set_device)),
    ("cudaGetDeviceProperties", OnlyAsks(properties)),
    ("cudaDeviceGetAttribute", OnlyAsks(one_attribute)),
    ("cudaDriverGetVersion", OnlyAsks(give::<VERSION>)),
    ("cudaRuntimeGetVersion", OnlyAsks(give::<VERSION>)),
    ("cudaSetDeviceFlags", OnlyAsks(set_flags)),
    ("cudaGetDeviceFlags", OnlyAsks(get_flags)),
    ("cudaDeviceSetLimit", UsesDevice(set_limit)),
    ("cudaThreadSetLimit", UsesDevice(set_limit)),
    ("cudaDeviceGetLimit", UsesDevice(get_limit)),
    ("cudaThreadGetLimit", UsesDevice(get_limit)),
    ("cudaDeviceSetCacheConfig", UsesDevice(set_cache)),
    ("cudaThreadSetCacheConfig", UsesDevice(set_cache)),
    ("cudaDeviceGetCacheConfig", UsesDevice(get_cache)),
    // Banks have been four bytes wide since Maxwell, whatever a program asks for.
    ("cudaDeviceSetSharedMemConfig", UsesDevice(change_nothing)),
    (
        "cudaDeviceGetSharedMemConfig",
        UsesDevice(give::<FOUR_BYTE_BANKS>),
    ),
    ("cudaDeviceCanAccessPeer", OnlyAsks(can_access_peer)),
    ("cudaDeviceEnablePeerAccess", UsesDevice(no_peer)),
    ("cudaDeviceDisablePeerAccess", UsesDevice(no_peer)),
    (
        "cudaDeviceGetStreamPriorityRange",
        UsesDevice(priority_range),
    ),
    ("cudaDeviceSynchronize", UsesDevice(synchronize)),
    ("cudaThreadSynchronize", UsesDevice(synchronize)),
    ("cudaDeviceReset", OnlyAsks(reset)),
    ("cudaThreadExit", OnlyAsks(reset)),
    // With no profiler attached these do nothing on a GPU either.
    ("cudaProfilerStart", OnlyAsks(change_nothing)),
    ("cudaProfilerStop", OnlyAsks(change_nothing)),
];

pub fn check_device(device: u64) -> Answer {
    if device != 0 {
        return Err(CudaRefusal::NoSuchDevice(device as i32).into());
    }
    Ok(())
}

fn give<const NUMBER: i32>(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result] = request.words();
    cuda.give_int(result, NUMBER)
}

fn change_nothing(_: &mut Cuda, _: &Request) -> Answer {
    Ok(())
}

fn set_device(_: &mut Cuda, request: &Request) -> Answer {
    let [device] = request.words();
    check_device(device)
}

fn properties(cuda: &mut Cuda, request: &Request) -> Answer {
    let [properties, device, name, total_bytes, attributes, count] = request.words();
    if properties == 0 {
        return Err(CudaRefusal::NullPointer(Side::Pointer).into());
    }
    check_device(device)?;
    let arch = &cuda.gpu.options.arch;
    let text = format!("warpscope's simulated {}", arch.name);
    let value = |number| attribute(arch, number).unwrap_or(0).to_le_bytes();
    let values: Vec<u8> = (0..count.min(256)).flat_map(value).collect();
    cuda.give(name, text.as_bytes())?;
    cuda.give_word(total_bytes, AddressSpace::DEVICE_BYTES)?;
    cuda.give(attributes, &values)
}

fn one_attribute(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, number, device] = request.words();
    check_device(device)?;
    let value = attribute(&cuda.gpu.options.arch, number);
    cuda.give_int(result, value.ok_or(CudaRefusal::BadArgument("attribute"))?)
}

fn set_flags(cuda: &mut Cuda, request: &Request) -> Answer {
    [cuda.preferences.device_flags] = request.words();
    Ok(())
}

fn get_flags(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result] = request.words();
    cuda.give_int(result, cuda.preferences.device_flags as i32)
}

fn default_limit(limit: u64) -> Result<u64, CudaRefusal> {
    DEFAULT_LIMITS
        .get(limit as usize)
        .copied()
        .ok_or(CudaRefusal::BadArgument("limit"))
}

fn set_limit(cuda: &mut Cuda, request: &Request) -> Answer {
    let [limit, value] = request.words();
    default_limit(limit)?;
    cuda.preferences.limits.insert(limit, value);
    Ok(())
}

fn get_limit(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, limit] = request.words();
    let value = cuda.preferences.limits.get(&limit).copied();
    cuda.give_word(result, value.unwrap_or(default_limit(limit)?))
}

fn set_cache(cuda: &mut Cuda, request: &Request) -> Answer {
    [cuda.preferences.cache] = request.words();
    Ok(())
}

fn get_cache(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result] = request.words();
    cuda.give_int(result, cuda.preferences.cache as i32)
}

fn can_access_peer(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, device, peer] = request.words();
    check_device(device)?;
    check_device(peer)?;
    cuda.give_int(result, 0)
}

fn no_peer(_: &mut Cuda, _: &Request) -> Answer {
    Err(CudaRefusal::NoPeer.into())
}

fn priority_range(cuda: &mut Cuda, request: &Request) -> Answer {
    let [least, greatest] = request.words();
    for (result, priority) in [(least, 0), (greatest, GREATEST_PRIORITY)] {
        if result != 0 {
            cuda.give_int(result, priority)?;
        }
    }
    Ok(())
}

fn synchronize(cuda: &mut Cuda, _: &Request) -> Answer {
    cuda.wait_for_device()
}

/// Frees everything, gives the variables their first values again, and forgets a crash.
fn reset(cuda: &mut Cuda, request: &Request) -> Answer {
    if let Err(ended @ Failure::Ended(_)) = cuda.wait_for_device() {
        return Err(ended);
    }
    let allocations = cuda
        .gpu
        .memory
        .live()
        .filter(|allocation| !allocation.is_variable);
    for address in allocations
        .map(|allocation| allocation.address)
        .collect::<Vec<_>>()
    {
        cuda.gpu.free(&request.site, address)?;
    }
    for variable in &cuda.variables.registered {
        let whole = Extent::linear(variable.shadow.end - variable.shadow.start);
        cuda.gpu.fill(
            &request.site,
            Streams::DEFAULT,
            Region::linear(variable.address),
            whole,
            &[0],
        )?;
        cuda.gpu.initialize(variable.address, &variable.initial)?;
    }
    for (_, stream) in cuda.handles.streams.drain() {
        cuda.gpu.streams.destroy(stream.id);
    }
    cuda.handles.events.clear();
    cuda.registered.clear();
    cuda.textures = Textures::default();
    cuda.preferences = Preferences::default();
    cuda.sticky = None;
    cuda.wait_for_device()
}
