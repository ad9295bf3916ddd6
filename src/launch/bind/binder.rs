//! Completes a plan's launches one after another, taking each through the steps of this folder.

use super::arguments::{ArgumentBinder, BoundArguments};
use super::buffers::BufferTable;
use super::error::BindError;
use super::kernel::{ResolvedKernel, resolve_kernel};
use super::matching::{GivenArguments, match_arguments, takes_setting};
use super::shape::GivenShape;
use super::shared::{DynamicSharedArray, check_block_fits};
use super::variables::VariableBinder;
use crate::arch::{Arch, Shape};
use crate::lang::tree::FunctionId;
use crate::lang::{Input, Unit};
use crate::launch::buffer::Buffer;
use crate::launch::guess::{Guess, KernelUsage, ProblemSize, ValueGuesser, usable_host_launch};
use crate::launch::host::HostLaunch;
use crate::launch::notation::{
    ArgumentSyntax, ArgumentValue, LaunchSyntax, write_argument, write_kernel, write_launch,
};
use crate::launch::plan::Launch;
use crate::launch::request::{Guessable, Request};
use crate::source::Result;

/// No machine has room for more, and the limit keeps sums of sizes from overflowing.
const MAX_DYNAMIC_SHARED_BYTES: u64 = 1 << 40;

pub struct Binder<'a> {
    unit: &'a mut Unit,
    request: &'a Request,
    arch: &'a Arch,
    guesses: &'a mut Vec<Guess>,
    buffers: BufferTable<'a>,
    /// The kernel of each launch that has been completed.
    bound_kernels: Vec<FunctionId>,
}

/// All that the user says about one launch, in the launch itself, in flags, and in a `.sim` file.
struct GivenLaunch {
    kernel: ResolvedKernel,
    shape: GivenShape,
    dynamic_shared: Option<u64>,
    arguments: GivenArguments,
    /// Whether the launch has neither a grid nor any argument of its own.
    is_bare: bool,
}

/// A launch's shape, and what its other guesses go by.
struct SettledShape {
    shape: Shape,
    usage: KernelUsage,
    sizes: Vec<ProblemSize>,
    /// As much of the host's launch as agrees with `shape`.
    host: HostLaunch,
}

impl<'a> Binder<'a> {
    pub fn new(
        unit: &'a mut Unit,
        input: &'a Input,
        request: &'a Request,
        arch: &'a Arch,
        guesses: &'a mut Vec<Guess>,
    ) -> Self {
        Binder {
            unit,
            request,
            arch,
            guesses,
            buffers: BufferTable::new(input, request),
            bound_kernels: Vec::new(),
        }
    }

    /// Completes the plan's next launch.
    pub fn bind(&mut self, syntax: LaunchSyntax) -> Result<Launch> {
        let kernel = resolve_kernel(self.unit, &syntax.kernel)?;
        let launch = self
            .complete(kernel, syntax)
            .map_err(|error| self.unit.fail(error.into_diagnostic()))?;
        self.bound_kernels.push(launch.kernel);
        Ok(launch)
    }

    /// Gives the buffers of all the launches, unless the request has a setting that none of them took.
    pub fn finish(mut self) -> Result<Vec<Buffer>> {
        let program = self.unit.program();
        for setting in &self.request.settings {
            let mut kernels = self.bound_kernels.iter();
            if !kernels.any(|&kernel| takes_setting(program, kernel, setting)) {
                let error = BindError::UnusedSetting(setting.clone());
                return Err(self.unit.fail(error.into_diagnostic()));
            }
        }
        self.guesses
            .extend(self.buffers.notes.drain(..).map(Guess::Data));
        Ok(self.buffers.into_buffers())
    }

    fn complete(
        &mut self,
        kernel: ResolvedKernel,
        syntax: LaunchSyntax,
    ) -> Result<Launch, BindError> {
        let mut given = self.gather(kernel, syntax)?;
        let settled = self.settle_shape(&given)?;
        let guesser = ValueGuesser {
            usage: &settled.usage,
            shape: settled.shape,
            sizes: &settled.sizes,
            small_data: self.request.small_data,
        };
        let bound = self.bind_arguments(&given, &settled.host, &guesser)?;
        let variable_texts = self.bind_variables(&mut given, &guesser)?;
        let guessed_shared = self.guess_dynamic_shared(&given, &settled);
        let dynamic_shared = given.dynamic_shared.or(guessed_shared).unwrap_or(0);

        let texts = [bound.texts, variable_texts].concat();
        let guessed_arguments = given.arguments.left_out();
        let kernel_text = write_kernel(&given.kernel.name);
        let launch = Launch {
            kernel: given.kernel.id,
            shape: settled.shape,
            dynamic_shared: dynamic_shared.min(MAX_DYNAMIC_SHARED_BYTES),
            arguments: bound.arguments,
            values: bound.values,
            text: write_launch(&kernel_text, settled.shape, dynamic_shared, &texts),
            kernel_text,
            guessed: !given.shape.is_complete() || !guessed_arguments.is_empty(),
            guessed_shared: guessed_shared.is_some(),
            guessed_arguments,
            guessed_iota: bound.has_guessed_iota,
        };
        check_block_fits(&launch, &given.shape, self.unit.program(), self.arch)?;
        Ok(launch)
    }

    /// Joins the launch with what the request says about it.
    fn gather(
        &mut self,
        kernel: ResolvedKernel,
        syntax: LaunchSyntax,
    ) -> Result<GivenLaunch, BindError> {
        let request = self.request;
        let mut shape = GivenShape::new(self.unit, request, &syntax, kernel.span)?;
        let mut written = syntax.arguments;
        if let Some(sim_file) = &request.sim_file
            && request.launches.is_empty()
        {
            written = sim_file.arguments(self.unit.program(), kernel.id)?;
            shape.add_sim_file(sim_file, request);
        }
        let is_bare = written.is_empty() && !shape.has_grid();
        let mut arguments = match_arguments(self.unit, kernel.id, written, &request.settings)?;
        self.pass_request_values(&kernel, &mut arguments);
        Ok(GivenLaunch {
            kernel,
            shape,
            dynamic_shared: syntax.dynamic_shared,
            arguments,
            is_bare,
        })
    }

    /// A buffer is made by the first launch that takes it, and later ones get it by its name.
    fn pass_request_values(&self, kernel: &ResolvedKernel, arguments: &mut GivenArguments) {
        let program = self.unit.program();
        let parameters = &program.functions[kernel.id].parameters;
        for (&id, slot) in parameters.iter().zip(&mut arguments.parameters) {
            let name = &program.variables[id].name;
            let Some(value) = self.request.values.get(name) else {
                continue;
            };
            let names_a_buffer = slot.as_ref().is_some_and(|given| {
                matches!(&given.value, ArgumentValue::Named { name, .. } if self.buffers.find(name).is_some())
            });
            if names_a_buffer {
                continue;
            }
            let value = match self.buffers.find(name) {
                Some(_) => ArgumentValue::Named {
                    name: name.clone(),
                    constant: None,
                },
                None => value.clone(),
            };
            *slot = Some(ArgumentSyntax {
                name: None,
                label: None,
                value,
                span: kernel.span,
            });
        }
    }

    fn settle_shape(&mut self, given: &GivenLaunch) -> Result<SettledShape, BindError> {
        let kernel = given.kernel.id;
        let usage = KernelUsage::of(self.unit.program(), kernel);
        let sizes = given.arguments.problem_sizes(self.unit.program(), kernel);
        // The host's launch is for the host's sizes, so it is of no use once the user gives others.
        let mut host = HostLaunch::default();
        if !given.shape.has_grid() && sizes.is_empty() {
            host = usable_host_launch(self.unit, kernel, &usage, self.guesses);
        }

        let function = &self.unit.program().functions[kernel];
        let block = given.shape.settle_block(function, &host, &usage);
        // The host worked out its grid and its shared memory for its own block.
        if host.block != Some(block) {
            host = HostLaunch::default();
        }
        let grid = given.shape.settle_grid(block, &host, &usage, &sizes)?;
        let shape = Shape { grid, block };
        given.shape.check(shape, function)?;
        Ok(SettledShape {
            shape,
            usage,
            sizes,
            host,
        })
    }

    fn bind_arguments(
        &mut self,
        given: &GivenLaunch,
        host: &HostLaunch,
        guesser: &ValueGuesser,
    ) -> Result<BoundArguments, BindError> {
        let mut binder = ArgumentBinder {
            program: self.unit.program(),
            request: self.request,
            launch_index: self.launch_index(),
            host,
            guesser,
            buffers: &mut self.buffers,
            guesses: self.guesses,
        };
        binder.bind_all(given.kernel.id, &given.arguments.parameters)
    }

    /// Gives the text, in the launch notation, of each value that the launch gives to a device variable.
    fn bind_variables(
        &mut self,
        given: &mut GivenLaunch,
        guesser: &ValueGuesser,
    ) -> Result<Vec<String>, BindError> {
        let program = self.unit.program();
        let mut binder = VariableBinder {
            program,
            buffers: &mut self.buffers,
            guesses: self.guesses,
        };
        let values = &mut given.arguments.variables;
        if given.is_bare {
            values.extend(binder.guess_constants(given.kernel.id, guesser));
        }
        binder.bind_all(given.kernel.id, values)?;
        let texts = values
            .iter()
            .map(|each| write_argument(&program.variables[each.variable].name, &each.value));
        Ok(texts.collect())
    }

    /// A launch that gives both its grid and its block gets no bytes that it does not ask for, as in CUDA.
    fn guess_dynamic_shared(&mut self, given: &GivenLaunch, settled: &SettledShape) -> Option<u64> {
        if given.dynamic_shared.is_some() || given.shape.is_complete() {
            return None;
        }
        let array = DynamicSharedArray::of(self.unit.program(), given.kernel.id)?;
        let launch = self.launch_index();
        let least = self.request.least_size(Guessable::DynamicShared { launch });
        let block = settled.shape.block;
        Some(array.guess_bytes(block, &settled.host, least.unwrap_or(0), self.guesses))
    }

    /// The index in the plan of the launch that is being completed.
    fn launch_index(&self) -> usize {
        self.bound_kernels.len()
    }
}
