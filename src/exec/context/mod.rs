//! One process's GPU: its memory, its streams, and the checks that span its calls. CUDA and OpenCL both build on it.
//!
//! Work is done at once, in the order of the calls. The order that the program has asked for is tracked apart from
//! that, so a missing wait is found whatever the timing.

mod address_space;
mod arguments;
mod capture;
mod device;
mod estimates;
mod launch;
mod memory;
mod profile;
mod protection;
mod streams;
mod timeline;
mod transfer;
mod warm_up;

use std::io;
use std::sync::Arc;

pub use address_space::AddressSpace;
pub use launch::KernelFailure;
pub use memory::NewAllocation;
pub use streams::{Clock, StreamId, Streams};
pub use timeline::Timeline;
pub use transfer::{Extent, Region};

use super::channel::{BAD_HOST_ADDRESS, Channel, Greeting, HOST_FAULT, Request};
use super::log::Log;
use super::options::ExecOptions;
use super::site::Site;
use crate::engine::Simulator;
use crate::source::Error;
use capture::Captures;
use device::RealDevice;
use estimates::Estimates;
use protection::ProtectedPages;
use warm_up::UnreadResult;

/// Why a process can be served no longer.
pub enum Ended {
    /// It has exited, or is being stopped.
    Gone,
    /// warpscope cannot do what it asks.
    Failed(Error),
}

impl From<io::Error> for Ended {
    fn from(_: io::Error) -> Ended {
        Ended::Gone
    }
}

impl From<Error> for Ended {
    fn from(error: Error) -> Ended {
        Ended::Failed(error)
    }
}

/// What to advise, in one API's own words.
pub struct Advice {
    pub order_streams: &'static str,
    pub wait_on_host: &'static str,
}

pub struct GpuContext {
    pub channel: Channel,
    pub options: Arc<ExecOptions>,
    pub memory: AddressSpace,
    pub streams: Streams,
    pub timeline: Timeline,
    pub log: Log,
    simulator: Simulator,
    /// With `--device`, it is opened at the first launch.
    device: Option<RealDevice>,
    protected: ProtectedPages,
    captures: Captures,
    estimates: Estimates,
    unread_results: Vec<UnreadResult>,
    advice: &'static Advice,
    page_bytes: u64,
    /// The call in hand or, between calls, the latest.
    latest_call: Option<Site>,
}

impl GpuContext {
    pub fn new(
        channel: Channel,
        greeting: &Greeting,
        options: Arc<ExecOptions>,
        advice: &'static Advice,
    ) -> Self {
        let mut log = Log::default();
        log.calls.is_wanted = options.lists_calls();
        let mut timeline = Timeline::default();
        timeline.is_wanted = options.lists_calls();
        GpuContext {
            channel,
            memory: AddressSpace::new(greeting.reserved.clone()),
            streams: Streams::default(),
            log,
            simulator: Simulator::new(options.arch.clone(), options.simulator.clone()),
            protected: ProtectedPages::default(),
            captures: Captures::default(),
            estimates: Estimates::default(),
            unread_results: Vec::new(),
            timeline,
            device: None,
            options,
            advice,
            page_bytes: greeting.page_bytes,
            latest_call: None,
        }
    }

    /// Waits for the process's next call. What it says of its own faults is dealt with on the way.
    pub fn next_call(&mut self) -> Result<Request, Ended> {
        loop {
            let request = self.channel.request()?;
            self.timeline
                .host_works(request.host_time.as_secs_f64() * 1e6);
            let [first, second] = request.words();
            let may_go_on = match &*request.site.name {
                HOST_FAULT => self.host_faulted(&request.site, first as i32, second)?,
                BAD_HOST_ADDRESS => {
                    let site = self.latest_call.clone().unwrap_or(request.site);
                    self.report_bad_access(&site, first, true);
                    false
                }
                _ => {
                    self.latest_call = Some(request.site.clone());
                    return Ok(request);
                }
            };
            self.channel.finish(may_go_on.into())?;
        }
    }
}
