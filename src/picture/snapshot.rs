//! A launch and the memory that it starts with, which is all that is needed to run it again.

use std::sync::Arc;

use crate::arch::Arch;
use crate::engine::{Job, Run};
use crate::gpu::{BufferInfo, DeviceAddress, Launch};
use crate::launch::{Buffer, Plan, Request};
use crate::sim::{
    self, GlobalMemory, LaunchContext, Limits, Observer, PrintfBuffer, Schedule, Stop,
};
use crate::source::{Error, Result};
use crate::trace::{Kind, Trace};

pub struct Snapshot {
    /// How many launches came before it.
    index: usize,
    launch: Launch,
    arch: Arc<Arch>,
    pub schedule: Schedule,
    /// By id, as are the next two.
    pub buffers: Vec<Buffer>,
    infos: Vec<BufferInfo>,
    /// What each should hold after the launch.
    pub expected: Vec<Option<Vec<u8>>>,
    pub tolerance: Option<f64>,
}

impl Snapshot {
    /// Runs the launches of `job` that come before the one with this index. `trace` is of the same job.
    pub fn of_job(job: &Job, trace: &Trace, index: usize) -> Result<Snapshot> {
        let mut plan = Plan::new(&job.input, &job.request)?;
        let mut launches = plan.launches.iter().zip(&trace.launches);
        // A guessed size may have grown during the run, and the trace has what it came to.
        if launches.any(|(planned, traced)| planned.guessed && planned.text != traced.text) {
            plan = Plan::new(&job.input, &request_as_traced(job, trace))?;
        }
        let mut snapshot = Snapshot::of_plan(job, &plan, 0)?;
        for next in plan.calls().into_iter().take(index + 1).skip(1) {
            snapshot.advance(next, &job.limits)?;
        }
        let has_expectations = !plan.expectations.is_empty() || job.against.is_some();
        if has_expectations && index + 1 == plan.launches.len() {
            snapshot.add_expectations(job, &plan)?;
        }
        Ok(snapshot)
    }

    /// A run's last launch, on the buffers as that launch left them.
    pub fn of_results(job: &Job, run: &Run) -> Result<Snapshot> {
        let last = run.plan.launches.len().saturating_sub(1);
        let mut snapshot = Snapshot::of_plan(job, &run.plan, last)?;
        for (buffer, result) in snapshot.buffers.iter_mut().zip(&run.results) {
            buffer.bytes.clone_from(result);
            buffer.undefined = false;
        }
        let mut findings = run.trace.findings.iter();
        if findings.any(|finding| finding.kind == Kind::WrongResult) {
            snapshot.add_expectations(job, &run.plan)?;
        }
        Ok(snapshot)
    }

    pub fn of_plan(job: &Job, plan: &Plan, index: usize) -> Result<Snapshot> {
        let launch = plan.calls().into_iter().nth(index);
        let ids = 0..plan.buffers.len();
        Ok(Snapshot {
            index,
            launch: launch.ok_or_else(Error::own_bug)?,
            arch: Arc::new(plan.arch.clone()),
            schedule: job.schedule.clone(),
            buffers: plan.buffers.clone(),
            infos: ids.map(|id| plan.buffer_info(id)).collect(),
            expected: vec![None; plan.buffers.len()],
            tolerance: job.tolerance,
        })
    }

    fn add_expectations(&mut self, job: &Job, plan: &Plan) -> Result<()> {
        for expectation in job.expectations(plan)? {
            self.expected[expectation.buffer] = Some(expectation.bytes);
        }
        Ok(())
    }

    /// Runs the launch, and becomes the snapshot of the one after it.
    fn advance(&mut self, next: Launch, limits: &Limits) -> Result<()> {
        let mut memory = self.memory();
        let context = self.context(&memory)?;
        self.run(&context, &mut memory, limits.clone(), None);
        for id in context.buffers_written() {
            let buffer = &mut self.buffers[id];
            buffer.bytes = memory.free(id);
            buffer.undefined = false;
        }
        self.index += 1;
        self.launch = next;
        Ok(())
    }

    /// A copy of its buffers, for a run to change.
    pub fn memory(&self) -> GlobalMemory {
        let mut memory = GlobalMemory::default();
        for (buffer, info) in self.buffers.iter().zip(&self.infos) {
            memory.allocate(info.clone(), buffer.bytes.clone());
        }
        memory
    }

    pub fn context(&self, memory: &GlobalMemory) -> Result<LaunchContext> {
        LaunchContext::new(self.index, self.launch.clone(), self.arch.clone(), memory)
    }

    /// Gives why the launch stopped, if it did not come to its end.
    pub fn run(
        &self,
        context: &LaunchContext,
        memory: &mut GlobalMemory,
        limits: Limits,
        observer: Option<&mut dyn Observer>,
    ) -> Option<Stop> {
        let output = &mut PrintfBuffer::default();
        sim::run(context, memory, output, limits, observer, &self.schedule).stop
    }

    /// The whole of one buffer in a copy of its memory.
    pub fn bytes_in<'a>(&self, memory: &'a mut GlobalMemory, buffer: usize) -> &'a mut [u8] {
        let start = DeviceAddress { buffer, offset: 0 };
        memory.bytes_mut(start, self.buffers[buffer].bytes.len())
    }
}

/// The launches are written out in full, so flags that would override them must go.
fn request_as_traced(job: &Job, trace: &Trace) -> Request {
    let launches = trace.launches.iter();
    Request {
        launches: launches.map(|launch| launch.text.clone()).collect(),
        grid: None,
        block: None,
        global: None,
        settings: Vec::new(),
        ..job.request.clone()
    }
}
