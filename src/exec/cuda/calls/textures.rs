//! The calls that make texture and surface objects, and that bind the older references.

use super::CallTable;
use super::Handler::UsesDevice;
use super::copies::{check_inside, check_pitch};
use crate::exec::allocation::{Allocation, MemoryKind};
use crate::exec::channel::Request;
use crate::exec::context::NewAllocation;
use crate::exec::cuda::attributes::TEXTURE_PITCH_ALIGNMENT;
use crate::exec::cuda::refusal::{CudaRefusal, Side, TextureMisuse};
use crate::exec::cuda::state::{Answer, Cuda, Failure};
use crate::exec::cuda::textures::{ChannelFormat, ReadMode, Resource};

const ARRAY: u32 = 0;
const LINEAR: u32 = 2;
const PITCHED: u32 = 3;
/// Where a `cudaResourceDesc` has the format of linear or pitched memory.
const FORMAT_OFFSET: u64 = 16;
/// The size that a reference is bound with when the program gives none.
const TO_THE_END: u64 = u32::MAX as u64;

pub const CALLS: CallTable = &[
    ("cudaCreateTextureObject", UsesDevice(create_texture)),
    ("cudaCreateSurfaceObject", UsesDevice(create_surface)),
    ("cudaDestroyTextureObject", UsesDevice(destroy)),
    ("cudaDestroySurfaceObject", UsesDevice(destroy)),
    ("cudaBindTexture", UsesDevice(bind_linear)),
    ("cudaBindTexture2D", UsesDevice(bind_pitched)),
    ("cudaBindTextureToArray", UsesDevice(bind_array)),
    ("cudaBindSurfaceToArray", UsesDevice(bind_array)),
    ("cudaUnbindTexture", UsesDevice(unbind)),
];

fn allocation_at(cuda: &Cuda, address: u64) -> Result<&Allocation, CudaRefusal> {
    let allocation = cuda.gpu.memory.live_near(address);
    allocation.ok_or(CudaRefusal::NotOnDevice(Side::Pointer))
}

fn linear(cuda: &mut Cuda, address: u64, format: u64, bytes: u64) -> Result<Resource, Failure> {
    let format = ChannelFormat::read(&mut cuda.gpu.channel, format)?;
    let end = allocation_at(cuda, address)?.addresses().end;
    // CUDA does not hold the size against the allocation, so a kernel's read past it is what is found.
    let bytes = match bytes {
        TO_THE_END => end.saturating_sub(address),
        given => given,
    };
    let width = u32::try_from(bytes / format.texel_bytes());
    let width = width.map_err(|_| CudaRefusal::from(TextureMisuse::BadSize))?;
    Ok(Resource {
        address,
        texels: format.packed([width, 1, 1]),
    })
}

fn pitched(
    cuda: &mut Cuda,
    address: u64,
    format: u64,
    [width, rows, pitch]: [u64; 3],
) -> Result<Resource, Failure> {
    let format = ChannelFormat::read(&mut cuda.gpu.channel, format)?;
    let row_bytes = width.saturating_mul(format.texel_bytes());
    check_pitch(pitch, row_bytes, false)?;
    if !pitch.is_multiple_of(TEXTURE_PITCH_ALIGNMENT) {
        return Err(CudaRefusal::from(TextureMisuse::PitchNotAligned).into());
    }
    let before_last_row = pitch.saturating_mul(rows.saturating_sub(1));
    let bytes = before_last_row.saturating_add(row_bytes);
    check_inside(allocation_at(cuda, address)?, address, bytes)?;
    let mut texels = format.packed([width as u32, rows as u32, 1]);
    texels.row_bytes = pitch as u32;
    Ok(Resource { address, texels })
}

/// From a `cudaResourceDesc`.
fn read_resource(cuda: &mut Cuda, description: u64) -> Result<Resource, Failure> {
    if description == 0 {
        return Err(CudaRefusal::NullPointer(Side::Pointer).into());
    }
    let [kind, memory, _, _, _, size @ ..] = cuda.gpu.channel.read_words::<8>(description)?;
    let format = description + FORMAT_OFFSET;
    match kind as u32 {
        ARRAY => Ok(cuda.textures.array(memory)?.resource()),
        LINEAR => linear(cuda, memory, format, size[0]),
        PITCHED => pitched(cuda, memory, format, size),
        _ => Err(CudaRefusal::from(TextureMisuse::NotCleared).into()),
    }
}

fn create_texture(cuda: &mut Cuda, request: &Request) -> Answer {
    let [_, _, sampling] = request.words();
    if sampling == 0 {
        return Err(CudaRefusal::NullPointer(Side::Pointer).into());
    }
    let mode = ReadMode::of_object(&mut cuda.gpu.channel, sampling)?;
    create(cuda, request, mode)
}

fn create_surface(cuda: &mut Cuda, request: &Request) -> Answer {
    create(cuda, request, ReadMode::default())
}

fn create(cuda: &mut Cuda, request: &Request, mode: ReadMode) -> Answer {
    let [result, resource] = request.words();
    let descriptor = read_resource(cuda, resource)?.descriptor(mode)?;
    let new = NewAllocation::of(descriptor.len() as u64, MemoryKind::Device);
    let object = cuda.allocate(&request.site, new)?;
    cuda.gpu.initialize_constant(object, &descriptor)?;
    cuda.textures.objects.insert(object);
    cuda.give_word(result, object)
}

fn destroy(cuda: &mut Cuda, request: &Request) -> Answer {
    let [object] = request.words();
    if cuda.textures.objects.remove(&object) {
        cuda.gpu.free(&request.site, object)?;
    }
    Ok(())
}

fn bind_linear(cuda: &mut Cuda, request: &Request) -> Answer {
    let [reference, offset, memory, format, bytes] = request.words();
    let resource = linear(cuda, memory, format, bytes)?;
    bind(cuda, reference, resource, offset)
}

fn bind_pitched(cuda: &mut Cuda, request: &Request) -> Answer {
    let [reference, offset, memory, format, size @ ..] = request.words::<7>();
    let resource = pitched(cuda, memory, format, size)?;
    bind(cuda, reference, resource, offset)
}

fn bind_array(cuda: &mut Cuda, request: &Request) -> Answer {
    let [reference, array] = request.words();
    let resource = cuda.textures.array(array)?.resource();
    bind(cuda, reference, resource, 0)
}

fn bind(cuda: &mut Cuda, reference: u64, resource: Resource, offset_result: u64) -> Answer {
    describe_reference(cuda, reference, resource)?;
    cuda.textures.bindings.insert(reference, resource);
    // Any address will do here, so a kernel never has to add an offset.
    if offset_result != 0 {
        cuda.give_word(offset_result, 0)?;
    }
    Ok(())
}

fn unbind(cuda: &mut Cuda, request: &Request) -> Answer {
    let [reference] = request.words();
    cuda.textures.bindings.remove(&reference);
    Ok(())
}

fn describe_reference(cuda: &mut Cuda, reference: u64, resource: Resource) -> Answer {
    let variable = cuda.variables.by_symbol(reference);
    let address = variable.ok_or(CudaRefusal::NotASymbol)?.address;
    let mode = ReadMode::of_reference(&mut cuda.gpu.channel, reference)?;
    Ok(cuda.gpu.initialize(address, &resource.descriptor(mode)?)?)
}

/// A program may change how a reference is sampled after it has bound it, so each launch reads that again.
pub fn refresh_references(cuda: &mut Cuda) -> Answer {
    for (reference, resource) in cuda.textures.bindings.clone() {
        describe_reference(cuda, reference, resource)?;
    }
    Ok(())
}
