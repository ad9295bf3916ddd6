//! What the platform keeps for one process, and the steps that many of its calls share.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::error::ClError;
use super::in_flight::InFlight;
use super::memory::{Buffer, HostCopy};
use super::objects::{BadHandle, Callback, Handle, Kind, Object, Objects};
use super::program::{Program, Stage};
use super::queue::{Command, Progress, Queue};
use super::range::Numbering;
use super::refusal::ClRefusal;
use crate::exec::calls::CallRecord;
use crate::exec::channel::Request;
use crate::exec::context::{Clock, Ended, GpuContext, Streams};
use crate::exec::findings::RefusedCall;
use crate::exec::log::FaultId;
use crate::exec::site::Site;
use crate::gpu::Module;
use crate::trace::CallKind;

/// The longest list that a call may give, so that a count with no value is refused and not followed.
const MOST_LIST_ITEMS: u64 = 1 << 20;

/// Why a call does not succeed.
pub enum Failure {
    Refused(Box<ClRefusal>),
    /// It is refused, and has been reported already.
    Reported(ClError, FaultId),
    /// It gives an error because of an earlier call that was refused, or else of a kernel that crashed.
    Follows(ClError, Option<FaultId>),
    Ended(Ended),
}

pub type Answer<T = ()> = Result<T, Failure>;

impl From<ClRefusal> for Failure {
    fn from(refusal: ClRefusal) -> Failure {
        Failure::Refused(refusal.into())
    }
}

impl From<BadHandle> for Failure {
    fn from(bad: BadHandle) -> Failure {
        ClRefusal::from(bad).into()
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

/// Addresses in the process's runtime.
#[derive(Default)]
pub struct Runtime {
    /// An ICD loader expects every handle to point to a pointer to this.
    pub dispatch_table: u64,
    pub has_callbacks: u64,
}

/// A thread whose call waits for commands that wait for a user event.
pub struct Blocked {
    pub commands: Vec<Progress>,
    /// What the call gives in the end.
    pub result: u64,
}

/// A module, and its copy for a range with an offset.
pub struct Renumbered {
    pub original: Arc<Module>,
    pub numbering: Numbering,
    pub copy: Arc<Module>,
}

pub struct OpenCl {
    pub gpu: GpuContext,
    pub runtime: Runtime,
    pub objects: Objects,
    /// The commands that wait for a user event, in the order in which they were enqueued.
    pub held: Vec<Command>,
    /// By thread.
    pub blocked: HashMap<u64, Blocked>,
    pub callbacks: VecDeque<Callback>,
    pub in_flight: InFlight,
    /// All the work that the host has waited for.
    pub waited: Clock,
    /// The latest few.
    pub renumbered: VecDeque<Renumbered>,
    /// Whether a queue has the default stream, in which work is checked at the least cost.
    pub is_default_stream_taken: bool,
    /// The latest refusal that left the program with a null handle of each kind.
    pub failed_to_make: HashMap<Kind, (ClError, FaultId)>,
    /// A kernel has crashed, which spoils every later wait, as it does on a GPU.
    pub has_crashed: bool,
    /// What kernels have printed since the last wait.
    pub unshown_output: String,
}

impl OpenCl {
    pub fn new(gpu: GpuContext) -> OpenCl {
        OpenCl {
            gpu,
            runtime: Runtime::default(),
            objects: Objects::default(),
            held: Vec::new(),
            blocked: HashMap::new(),
            callbacks: VecDeque::new(),
            in_flight: InFlight::default(),
            waited: Clock::default(),
            renumbered: VecDeque::new(),
            is_default_stream_taken: false,
            failed_to_make: HashMap::new(),
            has_crashed: false,
            unshown_output: String::new(),
        }
    }

    pub fn add<T: Object>(&mut self, object: T, parent: Option<Handle>) -> Answer<Handle> {
        let handle = self
            .objects
            .add(object, parent)
            .ok_or(ClRefusal::TooManyObjects)?;
        self.give_word(handle, self.runtime.dispatch_table)?;
        Ok(handle)
    }

    pub fn release(&mut self, handle: Handle, site: &Site) -> Result<(), Ended> {
        let Some(entry) = self.objects.release(handle, site) else {
            return Ok(());
        };
        if let Some(buffer) = entry.object.downcast_ref::<Buffer>() {
            self.free_buffer(buffer, site)?;
        } else if let Some(queue) = entry.object.downcast_ref::<Queue>() {
            for &stream in &queue.streams {
                if stream == Streams::DEFAULT {
                    self.is_default_stream_taken = false;
                } else {
                    self.gpu.streams.destroy(stream);
                }
            }
        } else if let Some(program) = entry.object.downcast_ref::<Program>()
            && let Stage::Built(executable) = &program.stage
            && Rc::strong_count(executable) == 1
        {
            for address in executable.variables.take().into_values() {
                self.gpu.free(site, address)?;
            }
        }
        for callback in entry.on_destruction.into_iter().rev() {
            self.call_back(callback)?;
        }
        entry
            .parent
            .map_or(Ok(()), |parent| self.release(parent, site))
    }

    fn free_buffer(&mut self, buffer: &Buffer, site: &Site) -> Result<(), Ended> {
        if buffer.part_of.is_some() {
            return Ok(());
        }
        if let HostCopy::Pinned(address) = buffer.on_host {
            self.gpu.free(site, address)?;
        }
        Ok(self.gpu.free(site, buffer.address)?)
    }

    /// The runtime makes the call once the one in hand has ended. A null function is no callback.
    pub fn call_back(&mut self, callback: Callback) -> Result<(), Ended> {
        if callback[0] == 0 {
            return Ok(());
        }
        self.callbacks.push_back(callback);
        self.give_word(self.runtime.has_callbacks, 1)
    }

    /// Writes a result through one of the call's pointers, unless that is null.
    pub fn give(&mut self, pointer: u64, bytes: &[u8]) -> Result<(), Ended> {
        if pointer == 0 {
            return Ok(());
        }
        self.gpu.put(pointer, bytes)
    }

    pub fn give_word(&mut self, pointer: u64, word: u64) -> Result<(), Ended> {
        self.give(pointer, &word.to_le_bytes())
    }

    pub fn give_count(&mut self, pointer: u64, count: usize) -> Result<(), Ended> {
        self.give(pointer, &(count as u32).to_le_bytes())
    }

    /// An array of handles, pointers or sizes, which is the parameter `name` of the call.
    pub fn read_list(&mut self, name: &'static str, address: u64, count: u64) -> Answer<Vec<u64>> {
        if (address == 0) != (count == 0) || count > MOST_LIST_ITEMS {
            return Err(ClRefusal::BadParameter(name).into());
        }
        let bytes = self.gpu.channel.read_bytes(address, 8 * count)?;
        Ok(bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word))
            .collect())
    }

    /// Pairs of a name and a value, up to a name of 0. Each name must be one of `known`.
    pub fn read_properties(&mut self, mut address: u64, known: &[u32]) -> Answer<Vec<[u64; 2]>> {
        let mut properties: Vec<[u64; 2]> = Vec::new();
        while address != 0 {
            let [name] = self.gpu.channel.read_words(address)?;
            if name == 0 {
                break;
            }
            let is_repeated = properties.iter().any(|&[earlier, _]| earlier == name);
            if is_repeated || !known.iter().any(|&each| u64::from(each) == name) {
                return Err(ClRefusal::UnknownProperty(name).into());
            }
            properties.push(self.gpu.channel.read_words(address)?);
            address += 16;
        }
        Ok(properties)
    }

    /// Checks that a list holds nothing but the device.
    pub fn check_devices(&mut self, address: u64, count: u64) -> Answer {
        for device in self.read_list("device_list", address, count)? {
            self.objects.check(device, Kind::Device)?;
        }
        Ok(())
    }

    /// Says whether the program has gone on as though the call of this report had succeeded.
    pub fn mark_ignored(&mut self, fault: FaultId, is_ignored: bool) {
        if let Some(call) = self.gpu.log.fault_mut::<RefusedCall>(fault) {
            call.is_read = !is_ignored;
        }
    }

    /// Reports that the call is refused. That serves where the report must be remembered; otherwise return the refusal.
    pub fn report(&mut self, site: &Site, refusal: Box<ClRefusal>) -> FaultId {
        let name = refusal.error().name();
        self.gpu
            .log
            .calls
            .add(|| CallRecord::new(site, CallKind::Refused(name.into())));
        self.gpu.log.report(RefusedCall {
            site: site.clone(),
            what: format!("`{}`", site.name),
            refusal,
            is_read: !site.is_result_discarded,
            how_to_check: "compare each call's result, or the status that it writes, with \
                           `CL_SUCCESS`",
        })
    }
}

/// The calls that need the program's current folder are sent with it.
pub fn current_folder(request: &Request) -> PathBuf {
    String::from_utf8_lossy(&request.bytes).into_owned().into()
}
