//! Runs a plan on a [`Gpu`], as a host program would: allocate, launch, wait, and copy back.

use std::sync::Arc;

use super::plan::{Launch, Plan};
use crate::gpu::{self, BufferId, BufferInfo, Contents, Gpu, LaunchStatus, Module};
use crate::lang::types::Space;
use crate::source::{Error, Result};

/// What a plan's launches left behind.
pub struct PlanResults {
    /// The bytes of each of the plan's buffers.
    pub buffers: Vec<Vec<u8>>,
    /// What the kernels printed.
    pub output: String,
}

impl Plan {
    /// The plan's launches, as calls to a GPU whose buffers are numbered like the plan's own.
    pub fn calls(&self) -> Vec<gpu::Launch> {
        let module = Arc::new(Module::new(self.program.clone(), self.sources.clone()));
        let mut variables = Vec::new();
        for (index, buffer) in self.buffers.iter().enumerate() {
            if let Some(variable) = buffer.variable {
                variables.push((variable, index));
            }
        }
        let call = |launch: &Launch| gpu::Launch {
            module: module.clone(),
            kernel: launch.kernel,
            shape: launch.shape,
            dynamic_shared: launch.dynamic_shared,
            arguments: launch.arguments.clone(),
            variables: variables.clone(),
        };
        self.launches.iter().map(call).collect()
    }

    /// Runs the launches until one stops. `gpu` must have no buffers yet, and the plan's bytes move into it.
    pub fn run_on(&mut self, gpu: &mut dyn Gpu) -> Result<PlanResults> {
        if self.buffers.iter().any(|buffer| buffer.is_row_table) {
            return Err(Error::new(
                "only the simulator can pass a pointer to pointers",
                "leave out `--device`, or pass one flat buffer and index it as `x[row * width + \
                 column]`",
            ));
        }
        self.run_on_simulator(gpu)
    }

    /// Like [`Plan::run_on`], for a `gpu` that understands the pointers in a table of rows.
    pub fn run_on_simulator(&mut self, gpu: &mut dyn Gpu) -> Result<PlanResults> {
        let calls = self.calls();
        // A kernel that cannot be built is reported before any other has run.
        for call in &calls {
            call.module.lowered(call.kernel)?;
        }
        let mut buffers = Vec::new();
        for index in 0..self.buffers.len() {
            buffers.push(self.allocate(index, gpu)?);
        }
        self.restrict_buffers(gpu);
        for call in calls {
            if gpu.launch(call)? == LaunchStatus::Stopped {
                break;
            }
        }
        let output = gpu.wait()?;
        let buffers = buffers.into_iter().map(|buffer| gpu.take(buffer));
        Ok(PlanResults {
            buffers: buffers.collect::<Result<_>>()?,
            output,
        })
    }

    /// Passes on the `ro` and `wo` flags of a `.sim` file, if the launch is that file's.
    fn restrict_buffers(&self, gpu: &mut dyn Gpu) {
        let (Some(sim_file), [launch]) = (&self.request.sim_file, &self.launches[..]) else {
            return;
        };
        if !self.request.launches.is_empty() {
            return;
        }
        for (argument, restriction) in launch.arguments.iter().zip(sim_file.restrictions()) {
            if let (Some(restriction), [(_, buffer, _)]) = (restriction, &argument.targets()[..]) {
                gpu.restrict(*buffer, restriction);
            }
        }
    }

    pub fn buffer_info(&self, index: usize) -> BufferInfo {
        let buffer = &self.buffers[index];
        let space = buffer.variable.map(|id| self.program.variables[id].space);
        BufferInfo {
            name: buffer.name.clone(),
            element_bytes: buffer.element_bytes,
            is_constant: space == Some(Space::Constant),
            placement: buffer.placement,
        }
    }

    fn allocate(&mut self, index: usize, gpu: &mut dyn Gpu) -> Result<BufferId> {
        let info = self.buffer_info(index);
        let buffer = &mut self.buffers[index];
        let bytes = std::mem::take(&mut buffer.bytes);
        let contents = if buffer.undefined {
            let length = bytes.len() as u64;
            // The GPU makes its own bytes, and there may not be room for both.
            drop(bytes);
            Contents::Undefined(length)
        } else {
            Contents::Bytes(bytes)
        };
        gpu.allocate(info, contents)
    }
}
