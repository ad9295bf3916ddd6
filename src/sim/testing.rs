//! Compiles a kernel from a string and runs it, for unit tests of the simulator and its observers.

use std::sync::Arc;

use super::scheduling::RunOutcome;
use super::{GlobalMemory, LaunchContext, Limits, Observer, PrintfBuffer, Schedule, Stop};
use crate::arch::{Arch, DEFAULT_ARCH, Dim, Shape};
use crate::gpu::{Argument, BufferId, BufferInfo, DeviceAddress, Launch, Module};
use crate::lang::{Input, Unit};

/// An architecture whose warps run in lockstep. The default one has independent threads.
pub const LOCKSTEP: &str = "sm_61";

/// A launch of the first kernel in a source text. Unless told otherwise, it is one block of 32 threads.
///
/// Give the arguments in the order of the kernel's parameters. Buffers are numbered from 0 in that order.
#[derive(Clone)]
pub struct TestLaunch {
    launch: Launch,
    buffers: Vec<Vec<u8>>,
    arch: Arch,
    schedule: Schedule,
    limits: Limits,
}

/// What a [`TestLaunch`] left behind.
pub struct TestRun {
    pub outcome: RunOutcome,
    pub output: PrintfBuffer,
    pub memory: GlobalMemory,
}

impl TestLaunch {
    pub fn cuda(source: &str) -> TestLaunch {
        TestLaunch::new("test.cu", source)
    }

    pub fn opencl(source: &str) -> TestLaunch {
        TestLaunch::new("test.cl", source)
    }

    fn new(file_name: &str, source: &str) -> TestLaunch {
        let arch = Arch::named(DEFAULT_ARCH).unwrap();
        let input = Input {
            name: file_name.into(),
            text: source.into(),
            ..Input::default()
        };
        let mut unit = Unit::new(&input, arch.cuda_arch()).expect("the source should parse");
        let name = unit.kernels()[0].name.clone();
        let tokens = unit.add_text("the kernel's name", &name);
        let kernel = unit.kernel(&tokens, tokens[0].span);
        let kernel = kernel.expect("the kernel should compile");
        let (program, sources) = unit.finish();
        let launch = Launch {
            module: Arc::new(Module::new(Arc::new(program), sources)),
            kernel,
            shape: one_dimensional(1, 32),
            dynamic_shared: 0,
            arguments: Vec::new(),
            variables: Vec::new(),
        };
        TestLaunch {
            launch,
            buffers: Vec::new(),
            arch,
            schedule: Schedule::default(),
            limits: Limits::default(),
        }
    }

    pub fn blocks_of(self, blocks: u32, threads: u32) -> TestLaunch {
        self.shape(one_dimensional(blocks, threads))
    }

    pub fn shape(mut self, shape: Shape) -> TestLaunch {
        self.launch.shape = shape;
        self
    }

    pub fn dynamic_shared(mut self, bytes: u64) -> TestLaunch {
        self.launch.dynamic_shared = bytes;
        self
    }

    pub fn arch(mut self, name: &str) -> TestLaunch {
        self.arch = Arch::named(name).expect("the architecture should be known");
        self
    }

    /// Takes what `--schedule` takes.
    pub fn schedule(mut self, text: &str) -> TestLaunch {
        self.schedule = text.parse().expect("the schedule should parse");
        self
    }

    pub fn limits(mut self, limits: Limits) -> TestLaunch {
        self.limits = limits;
        self
    }

    pub fn without_fast_paths(mut self) -> TestLaunch {
        self.limits.plain = true;
        self
    }

    /// Passes a pointer to a new buffer that holds `values`.
    pub fn ints(mut self, values: impl IntoIterator<Item = i32>) -> TestLaunch {
        self.launch.arguments.push(Argument::Value {
            bytes: vec![0; size_of::<u64>()],
            pointers: vec![(0, self.buffers.len())],
        });
        let bytes = values.into_iter().flat_map(i32::to_le_bytes);
        self.buffers.push(bytes.collect());
        self
    }

    /// Passes a pointer to a new buffer of `count` four-byte zeros.
    pub fn zeros(self, count: usize) -> TestLaunch {
        self.ints(vec![0; count])
    }

    pub fn int(mut self, value: i32) -> TestLaunch {
        self.launch.arguments.push(Argument::Value {
            bytes: value.to_le_bytes().to_vec(),
            pointers: Vec::new(),
        });
        self
    }

    /// Global memory as it is before the launch.
    pub fn memory(&self) -> GlobalMemory {
        let mut memory = GlobalMemory::default();
        for (index, bytes) in self.buffers.iter().enumerate() {
            let info = BufferInfo {
                name: format!("buffer{index}").into(),
                element_bytes: size_of::<i32>() as u64,
                is_constant: false,
                placement: None,
            };
            memory.allocate(info, bytes.clone());
        }
        memory
    }

    /// What an observer of this launch is made from.
    pub fn context(&self) -> LaunchContext {
        let arch = Arc::new(self.arch.clone());
        LaunchContext::new(0, self.launch.clone(), arch, &self.memory())
            .expect("the kernel should lower")
    }

    pub fn run(&self) -> TestRun {
        self.run_with(None)
    }

    pub fn run_observed(&self, observer: &mut dyn Observer) -> TestRun {
        self.run_with(Some(observer))
    }

    fn run_with(&self, observer: Option<&mut dyn Observer>) -> TestRun {
        let mut memory = self.memory();
        let mut output = PrintfBuffer::default();
        let outcome = super::run(
            &self.context(),
            &mut memory,
            &mut output,
            self.limits.clone(),
            observer,
            &self.schedule,
        );
        TestRun {
            outcome,
            output,
            memory,
        }
    }
}

impl TestRun {
    /// What a buffer holds. The launch must have run to its end.
    pub fn ints(&self, buffer: BufferId) -> Vec<i32> {
        if let Some(stop) = &self.outcome.stop {
            panic!("the launch stopped: {stop:?}");
        }
        let (_, length) = self.memory.buffers().nth(buffer).unwrap();
        let start = DeviceAddress { buffer, offset: 0 };
        let (words, _) = self.memory.bytes(start, length as usize).as_chunks();
        words.iter().map(|&word| i32::from_le_bytes(word)).collect()
    }

    /// Why the launch stopped, which it must have done.
    pub fn stop(&self) -> &Stop {
        self.outcome.stop.as_ref().expect("the launch should stop")
    }
}

fn one_dimensional(blocks: u32, threads: u32) -> Shape {
    Shape {
        grid: Dim([blocks, 1, 1]),
        block: Dim([threads, 1, 1]),
    }
}
