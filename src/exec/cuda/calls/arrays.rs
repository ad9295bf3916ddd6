//! The calls that make, describe, fill and free the arrays that textures read.

use super::CallTable;
use super::Handler::UsesDevice;
use super::copies::{self, CopyCall, Direction};
use crate::exec::allocation::MemoryKind;
use crate::exec::channel::Request;
use crate::exec::context::{Extent, NewAllocation, Region};
use crate::exec::cuda::refusal::{CudaRefusal, TextureMisuse};
use crate::exec::cuda::state::{Answer, Cuda};
use crate::exec::cuda::textures::{ChannelFormat, CudaArray};

const MOST_TEXELS: [u64; 3] = [131_072, 65_536, 16_384];

pub const CALLS: CallTable = &[
    ("cudaMallocArray", UsesDevice(allocate)),
    ("cudaMalloc3DArray", UsesDevice(allocate)),
    ("cudaFreeArray", UsesDevice(free)),
    ("cudaGetChannelDesc", UsesDevice(describe)),
    ("cudaArrayGetInfo", UsesDevice(describe)),
    (
        "cudaMemcpyToArray",
        UsesDevice(|cuda, request| copy_bytes(cuda, request, ArrayIs::Destination)),
    ),
    (
        "cudaMemcpyToArrayAsync",
        UsesDevice(|cuda, request| copy_bytes(cuda, request, ArrayIs::Destination)),
    ),
    (
        "cudaMemcpyFromArray",
        UsesDevice(|cuda, request| copy_bytes(cuda, request, ArrayIs::Source)),
    ),
    (
        "cudaMemcpyFromArrayAsync",
        UsesDevice(|cuda, request| copy_bytes(cuda, request, ArrayIs::Source)),
    ),
    (
        "cudaMemcpy2DToArray",
        UsesDevice(|cuda, request| copy_rows(cuda, request, ArrayIs::Destination)),
    ),
    (
        "cudaMemcpy2DToArrayAsync",
        UsesDevice(|cuda, request| copy_rows(cuda, request, ArrayIs::Destination)),
    ),
    (
        "cudaMemcpy2DFromArray",
        UsesDevice(|cuda, request| copy_rows(cuda, request, ArrayIs::Source)),
    ),
    (
        "cudaMemcpy2DFromArrayAsync",
        UsesDevice(|cuda, request| copy_rows(cuda, request, ArrayIs::Source)),
    ),
];

/// Which end of a copy the array is.
#[derive(Clone, Copy)]
enum ArrayIs {
    Destination,
    Source,
}

impl ArrayIs {
    /// The destination and the source.
    fn in_order(self, array: Region, other: Region) -> [Region; 2] {
        match self {
            ArrayIs::Destination => [array, other],
            ArrayIs::Source => [other, array],
        }
    }
}

fn allocate(cuda: &mut Cuda, request: &Request) -> Answer {
    let [result, format, size @ .., flags] = request.words::<6>();
    let format = ChannelFormat::read(&mut cuda.gpu.channel, format)?;
    let is_too_large = size.iter().zip(MOST_TEXELS).any(|(&own, most)| own > most);
    if size[0] == 0 || is_too_large {
        return Err(CudaRefusal::from(TextureMisuse::BadSize).into());
    }
    let mut array = CudaArray {
        address: 0,
        format,
        size: size.map(|length| length as u32),
        flags: flags as u32,
    };
    let new = NewAllocation::of(array.bytes(), MemoryKind::Device);
    array.address = cuda.allocate(&request.site, new)?;
    let handle = cuda.handles.next();
    cuda.textures.arrays.insert(handle, array);
    cuda.give_word(result, handle)
}

fn free(cuda: &mut Cuda, request: &Request) -> Answer {
    let [handle] = request.words();
    if handle == 0 {
        return Ok(());
    }
    let array = cuda.textures.array(handle)?;
    cuda.wait_for_device()?;
    cuda.textures.arrays.remove(&handle);
    Ok(cuda.gpu.free(&request.site, array.address)?)
}

/// The program passes null for what it does not want to know.
fn describe(cuda: &mut Cuda, request: &Request) -> Answer {
    let [handle, format, extent, flags] = request.words();
    let array = cuda.textures.array(handle)?;
    if format != 0 {
        let fields = array.format.fields.map(u32::to_le_bytes);
        cuda.give(format, fields.as_flattened())?;
    }
    if extent != 0 {
        let size = array.size.map(|length| u64::from(length).to_le_bytes());
        cuda.give(extent, size.as_flattened())?;
    }
    if flags != 0 {
        cuda.give_int(flags, array.flags as i32)?;
    }
    Ok(())
}

/// The bytes run on from one row of the array into the next.
fn copy_bytes(cuda: &mut Cuda, request: &Request, array_is: ArrayIs) -> Answer {
    let [handle, x, y, other, bytes, kind, stream] = request.words();
    let in_array = cuda.textures.array(handle)?.region_from([x, y, 0]);
    let [to, from] = array_is.in_order(in_array, Region::linear(other));
    let copy = CopyCall::linear(
        to.address,
        from.address,
        bytes,
        Direction::of(kind)?,
        stream,
    );
    copies::run(cuda, request, copy)
}

fn copy_rows(cuda: &mut Cuda, request: &Request, array_is: ArrayIs) -> Answer {
    let [handle, x, y, other, pitch, width, rows, kind, stream] = request.words();
    let array = cuda.textures.array(handle)?;
    copies::check_pitch(pitch, width, true)?;
    if x.saturating_add(width) > array.row_bytes() {
        return Err(CudaRefusal::from(TextureMisuse::RowTooLong).into());
    }
    let in_array = array.region_from([x, y, 0]);
    let [to, from] = array_is.in_order(in_array, Region::rows(other, pitch));
    let copy = CopyCall {
        to,
        from,
        extent: Extent {
            width,
            rows,
            slices: 1,
        },
        direction: Direction::of(kind)?,
        stream,
    };
    copies::run(cuda, request, copy)
}
