//! What the CUDA runtime keeps for one process, and the steps that many of its calls share.

use std::collections::HashMap;

use super::handles::Handles;
use super::kernels::{CudaKernel, Kernels};
use super::refusal::{CudaError, CudaRefusal, Side};
use super::textures::Textures;
use super::variables::Variables;
use crate::exec::channel::StandardStream;
use crate::exec::context::{Clock, Ended, GpuContext, NewAllocation, StreamId};
use crate::exec::log::FaultId;
use crate::exec::site::Site;

/// Why a call does not give `cudaSuccess`.
pub enum Failure {
    Refused(Box<CudaRefusal>),
    /// It gives an error whose cause has been reported already.
    Follows(CudaError),
    Ended(Ended),
}

pub type Answer = Result<(), Failure>;

impl From<CudaRefusal> for Failure {
    fn from(refusal: CudaRefusal) -> Failure {
        Failure::Refused(refusal.into())
    }
}

impl From<Ended> for Failure {
    fn from(ended: Ended) -> Failure {
        Failure::Ended(ended)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Failure {
        Failure::Ended(error.into())
    }
}

/// A kernel has crashed, which spoils every later use of the device.
pub struct StickyError {
    pub error: CudaError,
    /// The host has waited for that kernel. Until then a GPU's calls do not know of it.
    pub is_known: bool,
    /// What a failed assertion prints.
    pub message: String,
}

/// The error that `cudaGetLastError` will give to one thread.
pub struct LastError {
    pub error: CudaError,
    pub fault: Option<FaultId>,
}

/// The host's own memory, which `cudaHostRegister` has pinned.
pub struct RegisteredMemory {
    pub bytes: u64,
    /// A copy on the device, kept in step around each launch, once the program has asked for its device pointer.
    pub mirror: Option<u64>,
}

/// What a program may set and read back, and which changes nothing in the simulator.
#[derive(Default)]
pub struct Preferences {
    pub device_flags: u64,
    pub cache: u64,
    pub limits: HashMap<u64, u64>,
}

pub struct Cuda {
    pub gpu: GpuContext,
    pub handles: Handles,
    pub kernels: Kernels,
    pub variables: Variables,
    pub textures: Textures,
    /// By address.
    pub registered: HashMap<u64, RegisteredMemory>,
    pub preferences: Preferences,
    pub sticky: Option<StickyError>,
    /// By thread.
    pub last_errors: HashMap<u64, LastError>,
    /// An allocation has failed, so a null pointer is no new mistake.
    pub has_run_out_of_memory: bool,
    /// What kernels have printed since the last wait, and the launch that printed first.
    pub unshown_output: Option<(String, Site)>,
}

impl Cuda {
    pub fn new(gpu: GpuContext) -> Cuda {
        Cuda {
            gpu,
            handles: Handles::default(),
            kernels: Kernels::default(),
            variables: Variables::default(),
            textures: Textures::default(),
            registered: HashMap::new(),
            preferences: Preferences::default(),
            sticky: None,
            last_errors: HashMap::new(),
            has_run_out_of_memory: false,
            unshown_output: None,
        }
    }

    /// The host waits. That is when a device's output appears, and when a kernel's crash becomes known.
    pub fn wait_for(&mut self, clock: &Clock) -> Answer {
        self.gpu.wait_for(clock)?;
        if let Some((text, _)) = self.unshown_output.take() {
            self.gpu.channel.print(StandardStream::Output, &text)?;
        }
        let Some(sticky) = &mut self.sticky else {
            return Ok(());
        };
        sticky.is_known = true;
        self.gpu
            .channel
            .print(StandardStream::Error, &std::mem::take(&mut sticky.message))?;
        Err(Failure::Follows(sticky.error))
    }

    pub fn wait_for_stream(&mut self, stream: StreamId) -> Answer {
        self.wait_for(&self.gpu.streams.clock(stream))
    }

    pub fn wait_for_device(&mut self) -> Answer {
        self.wait_for(&self.gpu.streams.whole_clock())
    }

    pub fn allocate(&mut self, site: &Site, new: NewAllocation) -> Result<u64, Failure> {
        let refusal = if self.gpu.memory.has_most_allocations() {
            CudaRefusal::TooManyAllocations
        } else {
            CudaRefusal::OutOfMemory {
                bytes: new.bytes,
                available: self.gpu.memory.available(new.kind),
            }
        };
        Ok(self.gpu.allocate(site, new)?.ok_or(refusal)?)
    }

    /// `description` is 0 for a function that is no kernel.
    pub fn kernel(&mut self, description: u64) -> Result<&mut CudaKernel, Failure> {
        if description == 0 {
            return Err(CudaRefusal::NotAKernel.into());
        }
        let cuda_arch = self.gpu.options.arch.cuda_arch();
        Ok(self
            .kernels
            .get(&mut self.gpu.channel, description, cuda_arch)?)
    }

    /// Writes a result through one of the call's pointers.
    pub fn give(&mut self, pointer: u64, bytes: &[u8]) -> Answer {
        if pointer == 0 {
            return Err(CudaRefusal::NullPointer(Side::Pointer).into());
        }
        Ok(self.gpu.put(pointer, bytes)?)
    }

    pub fn give_int(&mut self, pointer: u64, number: i32) -> Answer {
        self.give(pointer, &number.to_le_bytes())
    }

    pub fn give_word(&mut self, pointer: u64, word: u64) -> Answer {
        self.give(pointer, &word.to_le_bytes())
    }
}
