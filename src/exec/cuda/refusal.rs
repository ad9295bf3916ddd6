//! Why CUDA refuses a call, and the error that it gives for each reason.

use crate::exec::allocation::{Allocation, MemoryKind};
use crate::exec::context::AddressSpace;
use crate::exec::findings::{Refusal, RefusalWords};
use crate::gpu::LimitViolation;
use crate::lang::token::Name;
use crate::source::{count, grouped};

/// The errors that warpscope gives. `runtime/include/warpscope/cuda_errors.h` has them all.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::Display)]
#[strum(prefix = "cudaError")]
pub enum CudaError {
    InvalidValue = 1,
    MemoryAllocation = 2,
    InvalidPitchValue = 12,
    InvalidSymbol = 13,
    InvalidChannelDescriptor = 20,
    InvalidMemcpyDirection = 21,
    InvalidFilterSetting = 26,
    InvalidNormSetting = 27,
    InvalidDevice = 101,
    InvalidResourceHandle = 400,
    IllegalAddress = 700,
    LaunchOutOfResources = 701,
    LaunchTimeout = 702,
    Assert = 710,
    HostMemoryAlreadyRegistered = 712,
    HostMemoryNotRegistered = 713,
    MisalignedAddress = 716,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
    NotSupported = 801,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Side {
    Destination,
    Source,
    Pointer,
}

pub enum CudaRefusal {
    /// An argument that no other reason covers, by what it is.
    BadArgument(&'static str),
    NullPointer(Side),
    OutOfMemory {
        bytes: u64,
        available: u64,
    },
    TooManyAllocations,
    NoSuchDevice(i32),
    NoPeer,
    /// The direction that was named is the reverse of the right one.
    Backwards {
        named: &'static str,
        right: &'static str,
    },
    NotOnDevice(Side),
    /// The pointer is the host's address of a `__device__` or `__constant__` variable.
    VariableByAddress(Name),
    Freed(Side, Box<Allocation>),
    OutsideAllocation {
        allocation: Box<Allocation>,
        offset: i64,
        bytes: u64,
    },
    BadDirection,
    PitchBelowWidth {
        pitch: u64,
        width: u64,
        is_copy: bool,
    },
    NotASymbol,
    NotAllocated,
    FreedTwice(Box<Allocation>),
    FreedByWrongCall(Box<Allocation>),
    FreedFromInside(Box<Allocation>),
    AlreadyRegistered,
    NotRegistered,
    NoSuchStream,
    NoSuchEvent,
    EventNotRecorded,
    EventNotTimed,
    NotAKernel,
    Launch(LimitViolation),
    SharedMemoryNotAllowed {
        bytes: u64,
        allowed: u64,
        most: u64,
    },
    /// A kernel that syncs its grid is launched in the plain way.
    NotCooperative,
    Texture(TextureMisuse),
}

#[derive(Clone, Copy)]
pub enum TextureMisuse {
    NoSuchArray,
    BadFormat,
    BadSize,
    RowTooLong,
    PitchNotAligned,
    /// A description holds a number that means nothing, as it does when it was never cleared.
    NotCleared,
    CannotFilter,
    CannotNormalize,
    Unsupported,
}

impl From<TextureMisuse> for CudaRefusal {
    fn from(misuse: TextureMisuse) -> CudaRefusal {
        CudaRefusal::Texture(misuse)
    }
}

impl TextureMisuse {
    fn error(self) -> CudaError {
        match self {
            TextureMisuse::NoSuchArray => CudaError::InvalidResourceHandle,
            TextureMisuse::BadFormat => CudaError::InvalidChannelDescriptor,
            TextureMisuse::CannotFilter => CudaError::InvalidFilterSetting,
            TextureMisuse::CannotNormalize => CudaError::InvalidNormSetting,
            TextureMisuse::Unsupported => CudaError::NotSupported,
            _ => CudaError::InvalidValue,
        }
    }

    fn reason_and_fix(self) -> (&'static str, &'static str) {
        match self {
            TextureMisuse::NoSuchArray => (
                "its array does not exist",
                "make it with `cudaMallocArray` first, and free it only after its last use",
            ),
            TextureMisuse::BadFormat => (
                "no texture has its format",
                "use 1, 2 or 4 equal channels of 8, 16 or 32 bits, as \
                 `cudaCreateChannelDesc<float4>()` gives",
            ),
            TextureMisuse::BadSize => (
                "no texture has its size",
                "an array's size counts texels and not bytes, and may be 131,072 by 65,536 at most",
            ),
            TextureMisuse::RowTooLong => (
                "its rows run past the array's",
                "give the width in bytes, and no more than the array has",
            ),
            TextureMisuse::PitchNotAligned => (
                "its pitch is not a multiple of 32 bytes",
                "allocate the rows with `cudaMallocPitch`, and pass the pitch that it gives",
            ),
            TextureMisuse::NotCleared => (
                "a field of its description has no meaning",
                "clear the description with `= {}` before setting its fields",
            ),
            TextureMisuse::CannotFilter => (
                "only floats can be filtered, and this texture gives integers",
                "use `cudaFilterModePoint`, or read it with `cudaReadModeNormalizedFloat`",
            ),
            TextureMisuse::CannotNormalize => (
                "only integers of 8 or 16 bits can be read as fractions",
                "use `cudaReadModeElementType`",
            ),
            TextureMisuse::Unsupported => (
                "warpscope has no sRGB textures, and no border colour but zero",
                "convert the colour, or test for the edge, in the kernel",
            ),
        }
    }
}

impl CudaRefusal {
    pub fn error(&self) -> CudaError {
        use CudaRefusal::*;
        match self {
            OutOfMemory { .. } | TooManyAllocations => CudaError::MemoryAllocation,
            NoSuchDevice(_) | NoPeer => CudaError::InvalidDevice,
            BadDirection => CudaError::InvalidMemcpyDirection,
            PitchBelowWidth { is_copy: true, .. } => CudaError::InvalidPitchValue,
            NotASymbol => CudaError::InvalidSymbol,
            AlreadyRegistered => CudaError::HostMemoryAlreadyRegistered,
            NotRegistered => CudaError::HostMemoryNotRegistered,
            NoSuchStream | NoSuchEvent | EventNotRecorded | EventNotTimed | NotAKernel => {
                CudaError::InvalidResourceHandle
            }
            Launch(LimitViolation::OutOfResources { .. }) => CudaError::LaunchOutOfResources,
            Launch(LimitViolation::GridNotResident { .. }) => CudaError::CooperativeLaunchTooLarge,
            NotCooperative => CudaError::LaunchFailure,
            Texture(misuse) => misuse.error(),
            _ => CudaError::InvalidValue,
        }
    }

    fn allocation(&self) -> Option<&Allocation> {
        use CudaRefusal::*;
        match self {
            Freed(_, allocation)
            | OutsideAllocation { allocation, .. }
            | FreedTwice(allocation)
            | FreedByWrongCall(allocation)
            | FreedFromInside(allocation) => Some(allocation),
            _ => None,
        }
    }

    fn reason_and_fix(&self) -> (String, String) {
        use CudaRefusal::*;
        let words = |reason: &str, fix: &str| (reason.to_string(), fix.to_string());
        match self {
            BadArgument(what) => words(
                &format!("its {what} is not valid"),
                "give it one that CUDA's manual lists",
            ),
            NullPointer(side) => words(
                &format!("its {side} is null"),
                "allocate it first; a call that fills a pointer takes that pointer's address, as \
                 in `&x`",
            ),
            OutOfMemory { bytes, available } if bytes <= available => words(
                &format!(
                    "this computer cannot spare the {} that it asks for",
                    count(*bytes, "byte")
                ),
                "use a smaller size, or close other programs",
            ),
            OutOfMemory { bytes, available } => words(
                &format!(
                    "it asks for {}, and there is room for {}",
                    count(*bytes, "byte"),
                    grouped(*available)
                ),
                "use a smaller size, or free what is no longer needed; a negative size becomes a \
                 huge one",
            ),
            TooManyAllocations => words(
                &format!(
                    "warpscope allows {} live allocations, and the program has them all",
                    grouped(AddressSpace::MOST_LIVE_ALLOCATIONS)
                ),
                "free what is no longer needed, or make one large allocation and divide it",
            ),
            NoSuchDevice(device) => words(
                &format!("there is no device {device}"),
                "warpscope has one GPU, device 0",
            ),
            NoPeer => words(
                "there is no other device",
                "warpscope has one GPU, device 0",
            ),
            Backwards { named, right } => words(
                &format!("it says `{named}`, but its pointers go the other way"),
                &format!("the destination comes first: swap the pointers, or write `{right}`"),
            ),
            NotOnDevice(side) => words(
                &format!("its {side} should be device memory, but is not"),
                "pass the pointer that `cudaMalloc` gave, and not the host's array or that \
                 pointer's own address",
            ),
            VariableByAddress(name) => words(
                &format!("it is given the host's address of the device variable `{name}`"),
                "copy with `cudaMemcpyToSymbol` or `cudaMemcpyFromSymbol`, or ask \
                 `cudaGetSymbolAddress`",
            ),
            Freed(side, allocation) => words(
                &format!("its {side}, `{}`, has been freed", allocation.host_name()),
                "free it only after its last use",
            ),
            OutsideAllocation {
                allocation,
                offset,
                bytes,
            } => {
                let start = if *offset == 0 {
                    String::new()
                } else {
                    format!(" from byte {offset}")
                };
                let name = allocation.host_name();
                let size = grouped(allocation.bytes);
                words(
                    &format!(
                        "it covers {}{start} of `{name}`, which has {size}",
                        count(*bytes, "byte")
                    ),
                    "make the two sizes agree: both are in bytes, as in `n * sizeof(float)`",
                )
            }
            BadDirection => words(
                "its direction is not one that this call takes",
                "leave the direction out, or write `cudaMemcpyDefault`",
            ),
            PitchBelowWidth { pitch, width, .. } => words(
                &format!(
                    "a row of {} does not fit in a pitch of {pitch}",
                    count(*width, "byte")
                ),
                "both are in bytes; the pitch of a plain host array is its width",
            ),
            NotASymbol => words(
                "its symbol is not a `__device__` or `__constant__` variable",
                "write the variable's own name, with no `&` and no quotes; for memory from \
                 `cudaMalloc`, use `cudaMemcpy`",
            ),
            NotAllocated => words(
                "that pointer did not come from CUDA",
                "release the host's memory with `free` or `delete`",
            ),
            FreedTwice(allocation) => words(
                &format!("`{}` has been freed already", allocation.host_name()),
                "free it once; if two objects hold the pointer, let only one of them free it",
            ),
            FreedByWrongCall(allocation) => {
                let right = if allocation.kind == MemoryKind::Pinned {
                    "cudaFreeHost"
                } else {
                    "cudaFree"
                };
                words(
                    &format!("`{}` is another kind of memory", allocation.host_name()),
                    &format!("free it with `{right}`"),
                )
            }
            FreedFromInside(allocation) => words(
                &format!(
                    "that pointer is not the start of `{}`",
                    allocation.host_name()
                ),
                "free the very pointer that the allocation gave",
            ),
            AlreadyRegistered => words("that memory is pinned already", "register it once"),
            NotRegistered => words(
                "that memory was not registered",
                "pass the pointer given to `cudaHostRegister`",
            ),
            NoSuchStream => words(
                "its stream does not exist",
                "make it with `cudaStreamCreate` first, and destroy it only after its last use",
            ),
            NoSuchEvent => words(
                "its event does not exist",
                "make it with `cudaEventCreate` first, and destroy it only after its last use",
            ),
            EventNotRecorded => words(
                "one of its events was never recorded",
                "call `cudaEventRecord` on both first",
            ),
            EventNotTimed => words(
                "one of its events keeps no time",
                "make it without `cudaEventDisableTiming`",
            ),
            NotAKernel => words(
                "its function is not a kernel",
                "give it a `__global__` function",
            ),
            NotCooperative => words(
                "its kernel calls `grid.sync()`, which needs a cooperative launch",
                "launch it with `cudaLaunchCooperativeKernel`",
            ),
            Texture(misuse) => {
                let (reason, fix) = misuse.reason_and_fix();
                words(reason, fix)
            }
            Launch(violation) => {
                let diagnostic = violation.clone().into_diagnostic();
                (diagnostic.message, diagnostic.help.join("; "))
            }
            SharedMemoryNotAllowed {
                bytes,
                allowed,
                most,
            } => words(
                &format!(
                    "it asks for {} of dynamic shared memory, and this kernel may have {}",
                    count(*bytes, "byte"),
                    grouped(*allowed)
                ),
                &format!(
                    "use less, or raise that as far as {} with `cudaFuncSetAttribute(kernel, \
                     cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)`",
                    grouped(*most)
                ),
            ),
        }
    }
}

impl Refusal for CudaRefusal {
    fn error_name(&self) -> &'static str {
        self.error().into()
    }

    fn is_about_wrong_memory(&self) -> bool {
        use CudaRefusal::*;
        matches!(
            self,
            Backwards { .. } | NotOnDevice(_) | VariableByAddress(_) | Freed(..)
        )
    }

    fn words(&self) -> RefusalWords {
        let (reason, fix) = self.reason_and_fix();
        let mut labels = Vec::new();
        if let Some(allocation) = self.allocation() {
            labels.push((allocation.allocated_at.clone(), allocation.origin_label()));
            if let Some(freed_at) = &allocation.freed_at {
                labels.push((freed_at.clone(), "freed here".into()));
            }
        }
        RefusalWords {
            reason,
            fix,
            labels,
        }
    }
}
