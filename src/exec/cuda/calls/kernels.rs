//! The calls that ask about a kernel or set its attributes.

use super::CallTable;
use super::Handler::UsesDevice;
use crate::arch::{Arch, MAX_BLOCK_THREADS};
use crate::exec::channel::Request;
use crate::exec::cuda::kernels::CudaKernel;
use crate::exec::cuda::refusal::CudaRefusal;
use crate::exec::cuda::state::{Answer, Cuda};
use crate::lang::types::Space;

const MAX_DYNAMIC_SHARED: u64 = 8;
const PREFERRED_CARVEOUT: u64 = 9;
const KIB: u64 = 1024;

pub const CALLS: CallTable = &[
    ("cudaFuncSetAttribute", UsesDevice(set_attribute)),
    ("cudaFuncGetAttributes", UsesDevice(get_attributes)),
    ("cudaFuncSetCacheConfig", UsesDevice(take_preference)),
    ("cudaFuncSetSharedMemConfig", UsesDevice(take_preference)),
    (
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor",
        UsesDevice(resident_blocks),
    ),
];

impl CudaKernel {
    /// The dynamic shared memory that a launch may ask for. Past 48 KiB in all, a program has to opt in.
    pub fn allowed_dynamic_shared(&self, arch: &Arch) -> u64 {
        let without_opting_in = (arch.static_shared_kib * KIB).saturating_sub(self.static_shared);
        self.dynamic_shared_limit.unwrap_or(without_opting_in)
    }

    pub fn most_dynamic_shared(&self, arch: &Arch) -> u64 {
        (arch.block_shared_kib * KIB).saturating_sub(self.static_shared)
    }
}

fn set_attribute(cuda: &mut Cuda, request: &Request) -> Answer {
    let [kernel, attribute, value] = request.words();
    let options = cuda.gpu.options.clone();
    let kernel = cuda.kernel(kernel)?;
    match attribute {
        MAX_DYNAMIC_SHARED if value <= kernel.most_dynamic_shared(&options.arch) => {
            kernel.dynamic_shared_limit = Some(value);
        }
        MAX_DYNAMIC_SHARED => {
            return Err(CudaRefusal::BadArgument("size, which is past the device's limit,").into());
        }
        PREFERRED_CARVEOUT if (-1..=100).contains(&(value as i32)) => {
            kernel.preferred_carveout = value as i32
        }
        _ => return Err(CudaRefusal::BadArgument("attribute or value").into()),
    }
    Ok(())
}

fn get_attributes(cuda: &mut Cuda, request: &Request) -> Answer {
    let [kernel, result] = request.words();
    let options = cuda.gpu.options.clone();
    let arch = &options.arch;
    let kernel = cuda.kernel(kernel)?;
    let program = &kernel.module.program;
    let variables = kernel.variables.iter().map(|&id| &program.variables[id]);
    let constants = variables.filter(|variable| variable.space == Space::Constant);
    let constant_bytes: u64 = constants
        .map(|variable| program.layouts.size(&variable.ty))
        .sum();
    let most_threads = program.functions[kernel.function].most_threads;
    let version = arch.cuda_arch() as i32 / 10;

    // The fields of a `cudaFuncAttributes`, in order. Only a real compiler knows what spills to local memory.
    let sizes = [kernel.static_shared, constant_bytes, 0];
    let numbers = [
        most_threads
            .map_or(MAX_BLOCK_THREADS, u64::from)
            .min(MAX_BLOCK_THREADS) as i32,
        arch.registers as i32,
        version,
        version,
        0,
        kernel.allowed_dynamic_shared(arch) as i32,
        kernel.preferred_carveout,
    ];
    cuda.give(result, sizes.map(u64::to_le_bytes).as_flattened())?;
    cuda.give(
        result + size_of_val(&sizes) as u64,
        numbers.map(i32::to_le_bytes).as_flattened(),
    )
}

/// A GPU is free to ignore these, and the simulator does.
fn take_preference(_: &mut Cuda, request: &Request) -> Answer {
    let [kernel] = request.words();
    if kernel == 0 {
        return Err(CudaRefusal::NotAKernel.into());
    }
    Ok(())
}

fn resident_blocks(cuda: &mut Cuda, request: &Request) -> Answer {
    let [kernel, result, threads, dynamic_shared] = request.words();
    if threads as i32 <= 0 {
        return Err(CudaRefusal::BadArgument("block size").into());
    }
    let options = cuda.gpu.options.clone();
    let kernel = cuda.kernel(kernel)?;
    let mut blocks = 0;
    if dynamic_shared <= kernel.allowed_dynamic_shared(&options.arch) {
        (blocks, _) = options
            .arch
            .occupancy(threads, kernel.static_shared + dynamic_shared);
    }
    cuda.give_int(result, blocks as i32)
}
