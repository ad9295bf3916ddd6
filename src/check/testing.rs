//! Lets a unit test compile the body of a kernel, launch it on the simulator, and look at its typed faults.

use super::fault::Fault;
use crate::engine::{Job, LaunchReport, Simulator, SimulatorOptions, Watch};
use crate::launch::Plan;
use crate::trace::Kind;

/// A kernel with two buffers of 256 zeros, `x` and `y`, in which `t` is the thread's index and `b` its block's.
///
/// Its body starts on line 1. It runs as one block of 32 threads, unless [`TestKernel::shape`] says otherwise.
pub struct TestKernel {
    pub job: Job,
    has_unwritten_x: bool,
}

impl TestKernel {
    pub fn cuda(body: &str) -> TestKernel {
        let head = "__global__ void k(int* x, int* y) { int t = threadIdx.x, b = blockIdx.x;";
        TestKernel::new("k.cu", head, body)
    }

    pub fn opencl(body: &str) -> TestKernel {
        let head = "kernel void k(global int* x, global int* y) { int t = get_local_id(0), b = get_group_id(0);";
        TestKernel::new("k.cl", head, body)
    }

    fn new(name: &str, head: &str, body: &str) -> TestKernel {
        let mut job = Job::default();
        job.input.name = name.into();
        job.input.text = format!("{head} {body}\n}}");
        let kernel = TestKernel {
            job,
            has_unwritten_x: false,
        };
        kernel.shape(1, 32)
    }

    pub fn shape(mut self, blocks: u32, threads: u32) -> TestKernel {
        let launch = format!("k<<<{blocks}, {threads}>>>(x = zeros(256), y = zeros(256))");
        self.job.request.launches = vec![launch];
        self
    }

    /// Runs on a machine whose warps have one program counter each.
    pub fn in_lockstep(mut self) -> TestKernel {
        self.job.request.arch = Some("sm_61".into());
        self
    }

    /// Starts `x` undefined, as `cudaMalloc` leaves a buffer.
    pub fn with_unwritten_x(mut self) -> TestKernel {
        self.has_unwritten_x = true;
        self
    }

    /// Launches it with every check.
    pub fn report(&self) -> LaunchReport {
        let planned = Plan::new(&self.job.input, &self.job.request);
        let mut plan = planned.unwrap_or_else(|error| panic!("{error}"));
        plan.buffers[0].undefined = self.has_unwritten_x;
        let options = SimulatorOptions {
            limits: self.job.limits.clone(),
            watch: Watch::CHECKS,
            ..SimulatorOptions::default()
        };
        let mut simulator = Simulator::new(plan.arch.clone(), options);
        if let Err(error) = plan.run_on(&mut simulator) {
            panic!("{error}");
        }
        simulator.take_reports().remove(0)
    }

    /// The one fault that is reported.
    #[track_caller]
    pub fn fault(&self) -> Fault {
        let mut faults = self.report().faults;
        assert_eq!(faults.len(), 1, "{faults:?}");
        faults.remove(0)
    }

    /// The kind and the lines of each fault that is reported.
    pub fn kinds_and_lines(&self) -> Vec<(Kind, Vec<u32>)> {
        let report = self.report();
        let fingerprints = report
            .faults
            .iter()
            .map(|fault| fault.fingerprint(&report.context));
        fingerprints.map(|each| (each.kind, each.lines)).collect()
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!(self.kinds_and_lines(), []);
    }
}

/// The facts of a kernel's one fault, which must be of this variant.
macro_rules! facts {
    ($variant:ident, $kernel:expr) => {
        match $kernel.fault() {
            $crate::check::Fault::$variant(facts) => facts,
            other => panic!("the fault is {other:?}"),
        }
    };
}
pub(crate) use facts;
