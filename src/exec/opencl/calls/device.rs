//! The platform and its one device, which is the machine that `--arch` names.

use super::CallTable;
use super::Handler::{Describes, Does, Finds};
use super::info::Info::{self, Text, Uint, Word, Words};
use super::info::unknown;
use crate::arch::{Arch, MAX_BLOCK_SIZE, MAX_BLOCK_THREADS};
use crate::exec::channel::Request;
use crate::exec::context::AddressSpace;
use crate::exec::opencl::cl::*;
use crate::exec::opencl::image::{MOST_2D_TEXELS, MOST_3D_TEXELS, MOST_BUFFER_TEXELS};
use crate::exec::opencl::objects::{Handle, Kind};
use crate::exec::opencl::refusal::{ClRefusal, SUB_BUFFER_ALIGNMENT};
use crate::exec::opencl::state::{Answer, Failure, OpenCl};

pub const CALLS: CallTable = &[
    ("clGetPlatformIDs", Finds(Kind::Platform, list_platforms)),
    ("clGetPlatformInfo", Describes(describe_platform)),
    ("clGetDeviceIDs", Finds(Kind::Device, list_devices)),
    ("clGetDeviceInfo", Describes(describe_device)),
    // These two are hints.
    ("clUnloadCompiler", Does(|_, _| Ok(()))),
    (
        "clUnloadPlatformCompiler",
        Does(|cl, request| check_platform(cl, request.words::<1>()[0])),
    ),
];

const NAME: &str = "warpscope";
const VERSION: &str = "OpenCL 1.2 warpscope";
const PROFILE: &str = "FULL_PROFILE";
const EXTENSIONS: &str = "cl_khr_icd cl_khr_fp16 cl_khr_fp64 cl_khr_subgroups \
                          cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics \
                          cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
                          cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics \
                          cl_khr_int64_extended_atomics";
const ICD_SUFFIX: u32 = 0x920;
const KIB: u64 = 1024;

pub const QUEUE_PROPERTIES: u64 =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

/// The local memory of one work-group.
pub fn local_memory_bytes(arch: &Arch) -> u64 {
    arch.static_shared_kib * KIB
}

/// Drivers take a null platform for their own.
pub fn check_platform(cl: &OpenCl, platform: Handle) -> Answer {
    if platform != 0 {
        cl.objects.check(platform, Kind::Platform)?;
    }
    Ok(())
}

pub fn check_device_type(wanted: u64) -> Result<(), ClRefusal> {
    let others = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    if wanted & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT) != 0 {
        Ok(())
    } else if wanted & others != 0 {
        Err(ClRefusal::NoSuchDevice)
    } else {
        Err(ClRefusal::UnknownDeviceType)
    }
}

fn list_platforms(cl: &mut OpenCl, request: &Request) -> Answer {
    give_only(cl, cl.objects.platform(), request.words())
}

fn list_devices(cl: &mut OpenCl, request: &Request) -> Answer {
    let [platform, wanted, room, list, count] = request.words();
    check_platform(cl, platform)?;
    if let Err(refusal) = check_device_type(wanted) {
        cl.give_count(count, 0)?;
        // The count tells the program as much as the error does.
        if count != 0 && request.site.is_result_discarded {
            return Err(Failure::Follows(refusal.error(), None));
        }
        return Err(refusal.into());
    }
    give_only(cl, cl.objects.device(), [room, list, count])
}

fn give_only(cl: &mut OpenCl, handle: Handle, [room, list, count]: [u64; 3]) -> Answer {
    if (list != 0 && room == 0) || (list == 0 && count == 0) {
        return Err(ClRefusal::BadParameter("num_entries").into());
    }
    cl.give_word(list, handle)?;
    Ok(cl.give_count(count, 1)?)
}

fn describe_platform(cl: &mut OpenCl, platform: Handle, query: u32) -> Answer<Info> {
    check_platform(cl, platform)?;
    let text = match query {
        CL_PLATFORM_PROFILE => PROFILE,
        CL_PLATFORM_VERSION => VERSION,
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => NAME,
        CL_PLATFORM_EXTENSIONS => EXTENSIONS,
        ICD_SUFFIX => "WS",
        _ => return Err(unknown(query)),
    };
    Ok(Text(text.into()))
}

fn describe_device(cl: &mut OpenCl, device: Handle, query: u32) -> Answer<Info> {
    cl.objects.check(device, Kind::Device)?;
    let arch = &cl.gpu.options.arch;
    let floats = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    Ok(match query {
        CL_DEVICE_NAME => Text(format!("{NAME} {}", arch.name)),
        CL_DEVICE_VENDOR => Text(NAME.into()),
        CL_DEVICE_VERSION => Text(VERSION.into()),
        CL_DRIVER_VERSION => Text(env!("CARGO_PKG_VERSION").into()),
        CL_DEVICE_OPENCL_C_VERSION => Text("OpenCL C 1.2 ".into()),
        CL_DEVICE_PROFILE => Text(PROFILE.into()),
        CL_DEVICE_EXTENSIONS => Text(EXTENSIONS.into()),
        CL_DEVICE_BUILT_IN_KERNELS => Text(String::new()),
        CL_DEVICE_TYPE => Word(CL_DEVICE_TYPE_GPU),
        CL_DEVICE_PLATFORM => Word(cl.objects.platform()),

        CL_DEVICE_MAX_COMPUTE_UNITS => Uint(arch.multiprocessors),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Uint(arch.chip.clock_mhz as u32),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Words(MAX_BLOCK_SIZE.map(u64::from).into()),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Word(MAX_BLOCK_THREADS),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => Uint(MAX_BLOCK_THREADS as u32 / arch.warp_size),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Uint(arch.warps_take_turns.into()),
        CL_DEVICE_EXECUTION_CAPABILITIES => Word(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_PROPERTIES => Word(QUEUE_PROPERTIES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Word(1),
        CL_DEVICE_HALF_FP_CONFIG | CL_DEVICE_SINGLE_FP_CONFIG | CL_DEVICE_DOUBLE_FP_CONFIG => {
            Word(floats)
        }

        CL_DEVICE_ADDRESS_BITS => Uint(u64::BITS),
        CL_DEVICE_GLOBAL_MEM_SIZE | CL_DEVICE_MAX_MEM_ALLOC_SIZE => {
            Word(AddressSpace::DEVICE_BYTES)
        }
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Word(arch.chip.l2_kib * KIB),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE | CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Uint(128),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Uint(SUB_BUFFER_ALIGNMENT as u32 * u8::BITS),
        CL_DEVICE_LOCAL_MEM_TYPE => Uint(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => Word(local_memory_bytes(arch)),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => Word(64 * KIB),
        CL_DEVICE_MAX_CONSTANT_ARGS => Uint(8),
        CL_DEVICE_MAX_PARAMETER_SIZE => Word(4 * KIB),
        CL_DEVICE_PRINTF_BUFFER_SIZE => Word(16 * KIB * KIB),

        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_REFERENCE_COUNT => Uint(1),
        CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Uint(CL_TRUE),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_HOST_UNIFIED_MEMORY => Uint(CL_FALSE),

        CL_DEVICE_IMAGE_SUPPORT => Uint(CL_TRUE),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_SAMPLERS => {
            Uint(128)
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => Word(MOST_2D_TEXELS),
        CL_DEVICE_IMAGE3D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Word(MOST_3D_TEXELS),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => Word(MOST_BUFFER_TEXELS),

        CL_DEVICE_VENDOR_ID | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => Uint(0),
        CL_DEVICE_SVM_CAPABILITIES
        | CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARTITION_PROPERTIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_PARTITION_TYPE => Word(0),
        _ => return Err(unknown(query)),
    })
}
