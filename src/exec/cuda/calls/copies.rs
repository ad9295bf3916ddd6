//! The calls that copy and fill memory.

use super::CallTable;
use super::Handler::UsesDevice;
use crate::exec::allocation::{Allocation, MemoryKind};
use crate::exec::channel::Request;
use crate::exec::context::{Extent, Region};
use crate::exec::cuda::refusal::{CudaRefusal, Side};
use crate::exec::cuda::state::{Answer, Cuda, Failure};

pub const CALLS: CallTable = &[
    ("cudaMemcpy", UsesDevice(linear)),
    ("cudaMemcpyAsync", UsesDevice(linear)),
    ("cudaMemcpy2D", UsesDevice(rows)),
    ("cudaMemcpy2DAsync", UsesDevice(rows)),
    ("cudaMemcpy3D", UsesDevice(volume)),
    ("cudaMemcpy3DAsync", UsesDevice(volume)),
    ("cudaMemcpyToSymbol", UsesDevice(to_symbol)),
    ("cudaMemcpyToSymbolAsync", UsesDevice(to_symbol)),
    ("cudaMemcpyFromSymbol", UsesDevice(from_symbol)),
    ("cudaMemcpyFromSymbolAsync", UsesDevice(from_symbol)),
    ("cudaGetSymbolAddress", UsesDevice(symbol_address)),
    ("cudaGetSymbolSize", UsesDevice(symbol_size)),
    ("cudaMemset", UsesDevice(fill_rows)),
    ("cudaMemsetAsync", UsesDevice(fill_rows)),
    ("cudaMemset2D", UsesDevice(fill_rows)),
    ("cudaMemset2DAsync", UsesDevice(fill_rows)),
    ("cudaMemset3D", UsesDevice(fill_volume)),
];

#[derive(Clone, Copy, PartialEq, strum::FromRepr, strum::IntoStaticStr)]
#[strum(prefix = "cudaMemcpy")]
pub enum Direction {
    HostToHost,
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    Default,
}

impl Direction {
    pub fn of(kind: u64) -> Result<Direction, CudaRefusal> {
        Direction::from_repr(kind as u32 as usize).ok_or(CudaRefusal::BadDirection)
    }

    /// CUDA insists only that the device's side is memory which it knows. It takes device memory for the host's side.
    fn needs_device(self, side: Side) -> bool {
        match self {
            Direction::DeviceToDevice => true,
            Direction::HostToDevice => side == Side::Destination,
            Direction::DeviceToHost => side == Side::Source,
            Direction::HostToHost | Direction::Default => false,
        }
    }

    fn reversed(self) -> Option<Direction> {
        match self {
            Direction::HostToDevice => Some(Direction::DeviceToHost),
            Direction::DeviceToHost => Some(Direction::HostToDevice),
            _ => None,
        }
    }
}

pub struct CopyCall {
    pub to: Region,
    pub from: Region,
    pub extent: Extent,
    pub direction: Direction,
    pub stream: u64,
}

fn is_async(request: &Request) -> bool {
    request.site.name.ends_with("Async")
}

pub fn check_inside(allocation: &Allocation, address: u64, bytes: u64) -> Result<(), CudaRefusal> {
    let inside = allocation.addresses();
    if address >= inside.start && address.saturating_add(bytes) <= inside.end {
        return Ok(());
    }
    Err(CudaRefusal::OutsideAllocation {
        allocation: allocation.clone().into(),
        offset: address.wrapping_sub(inside.start) as i64,
        bytes,
    })
}

/// The kind of memory that one side is, or `None` for the host's ordinary memory.
fn check_side(
    cuda: &Cuda,
    side: Side,
    region: Region,
    extent: Extent,
) -> Result<Option<MemoryKind>, CudaRefusal> {
    if region.address == 0 {
        return Err(CudaRefusal::NullPointer(side));
    }
    let Some(allocation) = cuda.gpu.memory.near(region.address) else {
        return Ok(None);
    };
    if allocation.freed_at.is_some() {
        return Err(CudaRefusal::Freed(side, allocation.clone().into()));
    }
    check_inside(allocation, region.address, region.span(extent))?;
    Ok(Some(allocation.kind))
}

fn not_on_device(cuda: &Cuda, side: Side, address: u64) -> CudaRefusal {
    let variable = cuda.variables.shadow_at(address);
    variable.map_or(
        CudaRefusal::NotOnDevice(side),
        CudaRefusal::VariableByAddress,
    )
}

/// The kinds of its destination and its source.
fn check_copy(cuda: &Cuda, copy: &CopyCall) -> Result<[Option<MemoryKind>; 2], CudaRefusal> {
    let to = check_side(cuda, Side::Destination, copy.to, copy.extent)?;
    let from = check_side(cuda, Side::Source, copy.from, copy.extent)?;
    let sides = [
        (Side::Destination, to, from, copy.to),
        (Side::Source, from, to, copy.from),
    ];
    for (side, kind, other_kind, region) in sides {
        if kind.is_some() || !copy.direction.needs_device(side) {
            continue;
        }
        return Err(match copy.direction.reversed() {
            Some(right) if other_kind == Some(MemoryKind::Device) => CudaRefusal::Backwards {
                named: copy.direction.into(),
                right: right.into(),
            },
            _ => not_on_device(cuda, side, region.address),
        });
    }
    Ok([to, from])
}

pub fn run(cuda: &mut Cuda, request: &Request, copy: CopyCall) -> Answer {
    let stream = cuda.handles.stream(copy.stream)?.id;
    if copy.extent.is_empty() {
        return Ok(());
    }
    let [to, from] = check_copy(cuda, &copy).map_err(|refusal| {
        cuda.gpu.excuse(copy.to.address);
        cuda.gpu.excuse(copy.from.address);
        Failure::from(refusal)
    })?;
    if cuda.sticky.is_none() {
        cuda.gpu
            .copy(&request.site, stream, copy.to, copy.from, copy.extent)?;
    }
    // A copy within the device never holds up the host, and one into ordinary host memory always does.
    let is_within_device = to == Some(MemoryKind::Device) && from == Some(MemoryKind::Device);
    let returns_early = if is_async(request) {
        to.is_some()
    } else {
        is_within_device
    };
    if returns_early {
        Ok(())
    } else {
        cuda.wait_for_stream(stream)
    }
}

fn linear(cuda: &mut Cuda, request: &Request) -> Answer {
    let [to, from, bytes, kind, stream] = request.words();
    run(
        cuda,
        request,
        CopyCall::linear(to, from, bytes, Direction::of(kind)?, stream),
    )
}

impl CopyCall {
    pub fn linear(to: u64, from: u64, bytes: u64, direction: Direction, stream: u64) -> CopyCall {
        CopyCall {
            to: Region::linear(to),
            from: Region::linear(from),
            extent: Extent::linear(bytes),
            direction,
            stream,
        }
    }
}

pub fn check_pitch(pitch: u64, width: u64, is_copy: bool) -> Result<(), CudaRefusal> {
    if pitch < width {
        return Err(CudaRefusal::PitchBelowWidth {
            pitch,
            width,
            is_copy,
        });
    }
    Ok(())
}

fn rows(cuda: &mut Cuda, request: &Request) -> Answer {
    let [to, to_pitch, from, from_pitch, width, rows, kind, stream] = request.words();
    check_pitch(to_pitch.min(from_pitch), width, true)?;
    let copy = CopyCall {
        to: Region::rows(to, to_pitch),
        from: Region::rows(from, from_pitch),
        extent: Extent {
            width,
            rows,
            slices: 1,
        },
        direction: Direction::of(kind)?,
        stream,
    };
    run(cuda, request, copy)
}

/// One side of a `cudaMemcpy3DParms`, which is an array, a position and a `cudaPitchedPtr`. An array also gives the
/// size of its texels, since a copy to or from one counts those and not bytes.
fn volume_side(cuda: &mut Cuda, address: u64) -> Result<(Region, u64), Failure> {
    let [handle, x, y, z, start, row_pitch, _, rows] = cuda.gpu.channel.read_words(address)?;
    if handle == 0 {
        return Ok((Region::inside(start, row_pitch, rows, [x, y, z]), 1));
    }
    let array = cuda.textures.array(handle)?;
    let texel_bytes = array.format.texel_bytes();
    let region = array.region_from([x.wrapping_mul(texel_bytes), y, z]);
    Ok((region, texel_bytes))
}

fn volume(cuda: &mut Cuda, request: &Request) -> Answer {
    let [parameters, stream] = request.words();
    let (from, from_unit) = volume_side(cuda, parameters)?;
    let (to, to_unit) = volume_side(cuda, parameters + 64)?;
    let [width, rows, slices, kind] = cuda.gpu.channel.read_words(parameters + 128)?;
    let width = width.saturating_mul(from_unit.max(to_unit));
    check_pitch(to.row_pitch.min(from.row_pitch), width, true)?;
    let copy = CopyCall {
        to,
        from,
        extent: Extent {
            width,
            rows,
            slices,
        },
        direction: Direction::of(kind)?,
        stream,
    };
    run(cuda, request, copy)
}

fn variable_address(cuda: &Cuda, symbol: u64) -> Result<u64, CudaRefusal> {
    Ok(cuda
        .variables
        .by_symbol(symbol)
        .ok_or(CudaRefusal::NotASymbol)?
        .address)
}

/// The direction of a copy whose `side` is a variable.
fn symbol_direction(kind: u64, side: Side) -> Result<Direction, CudaRefusal> {
    let direction = Direction::of(kind)?;
    if direction != Direction::Default && !direction.needs_device(side) {
        return Err(CudaRefusal::BadDirection);
    }
    Ok(direction)
}

fn to_symbol(cuda: &mut Cuda, request: &Request) -> Answer {
    let [symbol, from, bytes, offset, kind, stream] = request.words();
    let to = variable_address(cuda, symbol)?.wrapping_add(offset);
    let direction = symbol_direction(kind, Side::Destination)?;
    run(
        cuda,
        request,
        CopyCall::linear(to, from, bytes, direction, stream),
    )
}

fn from_symbol(cuda: &mut Cuda, request: &Request) -> Answer {
    let [symbol, to, bytes, offset, kind, stream] = request.words();
    let from = variable_address(cuda, symbol)?.wrapping_add(offset);
    let direction = symbol_direction(kind, Side::Source)?;
    run(
        cuda,
        request,
        CopyCall::linear(to, from, bytes, direction, stream),
    )
}

fn symbol_address(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, symbol] = request.words();
    cuda.give_word(result, variable_address(cuda, symbol)?)
}

fn symbol_size(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, symbol] = request.words();
    let shadow = &cuda
        .variables
        .by_symbol(symbol)
        .ok_or(CudaRefusal::NotASymbol)?
        .shadow;
    cuda.give_word(result, shadow.end - shadow.start)
}

fn fill(
    cuda: &mut Cuda,
    request: &Request,
    to: Region,
    extent: Extent,
    value: u64,
    stream: u64,
) -> Answer {
    let stream = cuda.handles.stream(stream)?.id;
    if extent.is_empty() {
        return Ok(());
    }
    check_pitch(to.row_pitch, extent.width, false)?;
    let kind = match check_side(cuda, Side::Pointer, to, extent) {
        Ok(kind) => kind.ok_or_else(|| not_on_device(cuda, Side::Pointer, to.address))?,
        Err(refusal) => {
            cuda.gpu.excuse(to.address);
            return Err(refusal.into());
        }
    };
    cuda.gpu
        .fill(&request.site, stream, to, extent, &[value as u8])?;
    if kind.is_host_visible() && !is_async(request) {
        return cuda.wait_for_stream(stream);
    }
    Ok(())
}

fn fill_rows(cuda: &mut Cuda, request: &Request) -> Answer {
    let [to, pitch, value, width, rows, stream] = request.words();
    fill(
        cuda,
        request,
        Region::rows(to, pitch),
        Extent {
            width,
            rows,
            slices: 1,
        },
        value,
        stream,
    )
}

fn fill_volume(cuda: &mut Cuda, request: &Request) -> Answer {
    let [
        address,
        row_pitch,
        allocated_rows,
        value,
        width,
        rows,
        slices,
    ] = request.words();
    let to = Region {
        address,
        row_pitch,
        slice_pitch: row_pitch.wrapping_mul(allocated_rows),
    };
    fill(
        cuda,
        request,
        to,
        Extent {
            width,
            rows,
            slices,
        },
        value,
        0,
    )
}
