//! The calls that allocate, pin, describe and free memory.

use super::CallTable;
use super::Handler::{OnlyAsks, UsesDevice};
use super::devices::check_device;
use crate::exec::allocation::{MemoryKind, Pitch};
use crate::exec::channel::Request;
use crate::exec::context::{AddressSpace, NewAllocation};
use crate::exec::cuda::attributes::PITCH_ALIGNMENT;
use crate::exec::cuda::refusal::{CudaRefusal, Side};
use crate::exec::cuda::state::{Answer, Cuda, Failure, RegisteredMemory};
use crate::exec::cuda::variables::DeviceVariable;
use crate::source::Error;

const CPU_DEVICE: i32 = -1;
const INVALID_DEVICE: i32 = -2;

pub const CALLS: CallTable = &[
    (
        "cudaMalloc",
        UsesDevice(|cuda, request| linear(cuda, request, MemoryKind::Device)),
    ),
    (
        "cudaMallocManaged",
        UsesDevice(|cuda, request| linear(cuda, request, MemoryKind::Managed)),
    ),
    (
        "cudaMallocHost",
        UsesDevice(|cuda, request| linear(cuda, request, MemoryKind::Pinned)),
    ),
    (
        "cudaHostAlloc",
        UsesDevice(|cuda, request| linear(cuda, request, MemoryKind::Pinned)),
    ),
    ("cudaMallocAsync", UsesDevice(in_stream)),
    ("cudaMallocPitch", UsesDevice(pitched)),
    ("cudaMalloc3D", UsesDevice(volume)),
    (
        "cudaFree",
        UsesDevice(|cuda, request| free(cuda, request, false)),
    ),
    (
        "cudaFreeHost",
        UsesDevice(|cuda, request| free(cuda, request, true)),
    ),
    ("cudaFreeAsync", UsesDevice(free_in_stream)),
    ("cudaHostRegister", UsesDevice(register)),
    ("cudaHostUnregister", UsesDevice(unregister)),
    ("cudaHostGetDevicePointer", UsesDevice(device_pointer)),
    ("cudaPointerGetAttributes", OnlyAsks(pointer_attributes)),
    ("cudaMemGetInfo", UsesDevice(memory_left)),
    // Managed memory is in one place here, so advice about where to keep it is only checked.
    ("cudaMemPrefetchAsync", UsesDevice(prefetch)),
    ("cudaMemAdvise", UsesDevice(advise)),
    ("cudaStreamAttachMemAsync", UsesDevice(attach)),
    ("registerVariable", OnlyAsks(register_variable)),
];

/// Gives the new address through `result`, or null if it fails or is of no size.
fn allocate(cuda: &mut Cuda, request: &Request, result: u64, new: NewAllocation) -> Answer {
    if result == 0 {
        return Err(CudaRefusal::NullPointer(Side::Pointer).into());
    }
    if new.bytes == 0 {
        return cuda.give_word(result, 0);
    }
    let address = cuda.allocate(&request.site, new);
    cuda.give_word(result, *address.as_ref().unwrap_or(&0))?;
    address.map(drop)
}

fn linear(cuda: &mut Cuda, request: &Request, kind: MemoryKind) -> Answer {
    let [result, bytes] = request.words();
    allocate(cuda, request, result, NewAllocation::of(bytes, kind))
}

fn in_stream(cuda: &mut Cuda, request: &Request) -> Answer {
    let [_, _, stream] = request.words();
    cuda.handles.stream(stream)?;
    linear(cuda, request, MemoryKind::Device)
}

/// Gives the pitch.
fn allocate_rows(
    cuda: &mut Cuda,
    request: &Request,
    result: u64,
    width: u64,
    rows: u64,
) -> Result<u64, Failure> {
    let pitch = width
        .checked_next_multiple_of(PITCH_ALIGNMENT)
        .unwrap_or(u64::MAX);
    let new = NewAllocation {
        pitch: Some(Pitch { width, pitch }),
        ..NewAllocation::of(pitch.saturating_mul(rows), MemoryKind::Device)
    };
    allocate(cuda, request, result, new)?;
    Ok(pitch)
}

fn pitched(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, pitch_result, width, rows] = request.words();
    let pitch = allocate_rows(cuda, request, result, width, rows)?;
    cuda.give_word(pitch_result, pitch)
}

fn volume(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, width, rows, slices] = request.words();
    let pitch = allocate_rows(cuda, request, result, width, rows.saturating_mul(slices))?;
    // The rest of a `cudaPitchedPtr` follows its pointer.
    cuda.give(
        result + 8,
        [pitch, width, rows].map(u64::to_le_bytes).as_flattened(),
    )
}

fn check_free(cuda: &Cuda, address: u64, is_pinned: bool) -> Answer {
    let allocation = cuda
        .gpu
        .memory
        .near(address)
        .filter(|allocation| !allocation.is_variable);
    let allocation = Box::new(allocation.ok_or(CudaRefusal::NotAllocated)?.clone());
    let refusal = if let Some(freed_at) = &allocation.freed_at {
        let refusal = CudaRefusal::FreedTwice(allocation.clone());
        // Destructors often run after the reset at the end of `main`. That fails, and does no harm.
        if matches!(&*freed_at.name, "cudaDeviceReset" | "cudaThreadExit") {
            return Err(Failure::Follows(refusal.error()));
        }
        refusal
    } else if allocation.address != address {
        CudaRefusal::FreedFromInside(allocation)
    } else if (allocation.kind == MemoryKind::Pinned) != is_pinned {
        CudaRefusal::FreedByWrongCall(allocation)
    } else {
        return Ok(());
    };
    Err(refusal.into())
}

fn free(cuda: &mut Cuda, request: &Request, is_pinned: bool) -> Answer {
    let [address] = request.words();
    if address == 0 {
        return Ok(());
    }
    check_free(cuda, address, is_pinned)?;
    cuda.wait_for_device()?;
    Ok(cuda.gpu.free(&request.site, address)?)
}

fn free_in_stream(cuda: &mut Cuda, request: &Request) -> Answer {
    let [address, stream] = request.words();
    let stream = cuda.handles.stream(stream)?.id;
    if address == 0 {
        return Ok(());
    }
    check_free(cuda, address, false)?;
    Ok(cuda.gpu.free_in_stream(&request.site, stream, address)?)
}

/// The start of the registered memory that holds `address`.
fn registered_at(cuda: &Cuda, address: u64) -> Option<u64> {
    let holds =
        |(start, memory): &(&u64, &RegisteredMemory)| address.wrapping_sub(**start) < memory.bytes;
    cuda.registered.iter().find(holds).map(|(&start, _)| start)
}

fn register(cuda: &mut Cuda, request: &Request) -> Answer {
    let [address, bytes] = request.words();
    if address == 0 || bytes == 0 {
        return Err(CudaRefusal::BadArgument("range").into());
    }
    if registered_at(cuda, address).is_some() || cuda.gpu.memory.live_near(address).is_some() {
        return Err(CudaRefusal::AlreadyRegistered.into());
    }
    cuda.registered.insert(
        address,
        RegisteredMemory {
            bytes,
            mirror: None,
        },
    );
    Ok(())
}

fn unregister(cuda: &mut Cuda, request: &Request) -> Answer {
    let [address] = request.words();
    let memory = cuda
        .registered
        .remove(&address)
        .ok_or(CudaRefusal::NotRegistered)?;
    if let Some(mirror) = memory.mirror {
        cuda.gpu.free(&request.site, mirror)?;
    }
    Ok(())
}

fn device_pointer(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, host] = request.words();
    if cuda
        .gpu
        .memory
        .live_near(host)
        .is_some_and(|allocation| allocation.kind.is_host_visible())
    {
        return cuda.give_word(result, host);
    }
    let start = registered_at(cuda, host).ok_or(CudaRefusal::BadArgument(
        "host pointer, which is not pinned,",
    ))?;
    let Some(&RegisteredMemory { bytes, mirror }) = cuda.registered.get(&start) else {
        return Ok(());
    };
    let mirror = match mirror {
        Some(mirror) => mirror,
        None => cuda.allocate(&request.site, NewAllocation::of(bytes, MemoryKind::Device))?,
    };
    let mirrored = RegisteredMemory {
        bytes,
        mirror: Some(mirror),
    };
    cuda.registered.insert(start, mirrored);
    cuda.give_word(result, mirror + (host - start))
}

fn pointer_attributes(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, address] = request.words();
    let allocation = cuda
        .gpu
        .memory
        .live_near(address)
        .filter(|each| each.addresses().contains(&address));
    let registered = registered_at(cuda, address).map(|_| MemoryKind::Pinned);
    // The fields of a `cudaPointerAttributes`, in order.
    let (memory_type, device, on_device, on_host): (i32, i32, u64, u64) =
        match allocation.map(|allocation| allocation.kind).or(registered) {
            None => (0, INVALID_DEVICE, 0, address),
            Some(MemoryKind::Pinned) => (1, 0, address, address),
            Some(MemoryKind::Device) => (2, 0, address, 0),
            Some(MemoryKind::Managed) => (3, 0, address, address),
        };
    cuda.give(
        result,
        [memory_type, device].map(i32::to_le_bytes).as_flattened(),
    )?;
    cuda.give(
        result + 8,
        [on_device, on_host].map(u64::to_le_bytes).as_flattened(),
    )
}

fn memory_left(cuda: &mut Cuda, request: &Request) -> Answer {
    let [available, total] = request.words();
    cuda.give_word(available, cuda.gpu.memory.available(MemoryKind::Device))?;
    cuda.give_word(total, AddressSpace::DEVICE_BYTES)
}

fn check_managed(cuda: &Cuda, address: u64, bytes: u64) -> Answer {
    let allocation = cuda
        .gpu
        .memory
        .live_near(address)
        .filter(|each| each.kind == MemoryKind::Managed);
    let allocation = allocation.ok_or(CudaRefusal::BadArgument(
        "pointer, which is not to managed memory,",
    ))?;
    Ok(super::copies::check_inside(allocation, address, bytes)?)
}

fn advise(cuda: &mut Cuda, request: &Request) -> Answer {
    let [address, bytes, device] = request.words();
    if device as i32 != CPU_DEVICE {
        check_device(device)?;
    }
    check_managed(cuda, address, bytes)
}

fn prefetch(cuda: &mut Cuda, request: &Request) -> Answer {
    let [_, _, _, stream] = request.words();
    cuda.handles.stream(stream)?;
    advise(cuda, request)
}

fn attach(cuda: &mut Cuda, request: &Request) -> Answer {
    let [address, bytes, stream] = request.words();
    cuda.handles.stream(stream)?;
    check_managed(cuda, address, bytes)
}

/// The host's twin has the variable's initialiser too, so the first value is copied from it.
fn register_variable(cuda: &mut Cuda, request: &Request) -> Answer {
    let [
        result,
        module_address,
        name,
        shadow,
        bytes,
        has_initializer,
        is_managed,
    ] = request.words();
    let name = cuda.gpu.channel.read_text(name)?;
    let kind = if is_managed != 0 {
        MemoryKind::Managed
    } else {
        MemoryKind::Device
    };
    let new = NewAllocation {
        variable: Some(name.as_str().into()),
        ..NewAllocation::of(bytes.max(1), kind)
    };
    let Some(address) = cuda.gpu.allocate(&request.site, new)? else {
        let message = format!("the device has no room for the variable `{name}`");
        return Err(Failure::Ended(
            Error::new(message, "make it smaller").into(),
        ));
    };
    let mut initial = Vec::new();
    if has_initializer != 0 {
        initial.resize(bytes as usize, 0);
        cuda.gpu.channel.read(shadow, &mut initial)?;
        cuda.gpu.initialize(address, &initial)?;
    }
    cuda.variables.registered.push(DeviceVariable {
        module_address,
        name: name.into(),
        line: request.site.line().map_or(0, |line| line.line),
        shadow: shadow..shadow + bytes,
        address,
        initial,
    });
    cuda.give_word(result, address)
}
