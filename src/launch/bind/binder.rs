//! Completes a plan's launches one after another, taking each through the steps of this folder.

use std::sync::Arc;

use super::arguments::{ArgumentBinder, BoundArguments};
use super::buffers::BufferTable;
use super::error::BindError;
use super::kernel::{ResolvedKernel, resolve_kernel};
use super::matching::{GivenArguments, match_arguments, takes_setting};
use super::settle::{Settled, settle_launch};
use super::shape::GivenShape;
use super::shared::{DynamicSharedArray, check_block_fits};
use super::variables::VariableBinder;
use crate::arch::Arch;
use crate::lang::tree::FunctionId;
use crate::lang::{Input, Unit};
use crate::launch::buffer::Buffer;
use crate::launch::guess::{Guess, ValueGuesser};
use crate::launch::notation::{
    ArgumentSyntax, ArgumentValue, LaunchSyntax, Lets, write_argument, write_kernel, write_launch,
};
use crate::launch::plan::Launch;
use crate::launch::request::{Guessable, Request};
use crate::launch::select::lets_in_use;
use crate::launch::symbolic::Valuation;
use crate::launch::work_dim::asks_work_dim;
use crate::source::Result;

/// No machine has room for more, and the limit keeps sums of sizes from overflowing.
const MAX_DYNAMIC_SHARED_BYTES: u64 = 1 << 40;

pub struct Binder<'a> {
    unit: &'a mut Unit,
    request: &'a Request,
    arch: &'a Arch,
    guesses: &'a mut Vec<Guess>,
    lets: Lets,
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
            lets: lets_in_use(input, request),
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
            let is_for_parameter = kernels.any(|&kernel| takes_setting(program, kernel, setting));
            if !is_for_parameter && !self.lets.takes_setting(setting) {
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
        let assumptions = &self.request.assumptions;
        let settled = settle_launch(
            self.unit,
            given.kernel.id,
            &given.shape,
            &given.arguments,
            assumptions,
            self.guesses,
        )?;
        let inference = &settled.inference;
        let shape = inference.shape;
        let guesser = ValueGuesser {
            reading: &inference.reading,
            valuation: Valuation::new(&inference.reading.facts, shape, inference.numbers.clone()),
            assumptions,
            small_data: self.request.small_data,
        };
        let bound = self.bind_arguments(&given, &settled, &guesser)?;
        let variable_texts = self.bind_variables(&mut given, &guesser)?;
        // Bytes that the host leaves out are missing, whatever else is guessed.
        let hosts_shared = settled
            .host
            .dynamic_shared
            .filter(|&bytes| bytes == 0 || settled.is_hosts_own);
        let stated_shared = given.dynamic_shared.or(hosts_shared);
        let guessed_shared = self
            .guess_dynamic_shared(&given, &settled)
            .filter(|_| stated_shared.is_none());
        let dynamic_shared = stated_shared.or(guessed_shared).unwrap_or(0);

        let texts = [bound.texts, variable_texts].concat();
        let guessed_arguments = given.arguments.left_out();
        let kernel_text = write_kernel(&given.kernel.name);
        let work_dim = asks_work_dim(self.unit.program(), given.kernel.id)
            .then(|| given.shape.dimensions(shape));
        let launch = Launch {
            kernel: given.kernel.id,
            shape,
            work_dim,
            dynamic_shared: dynamic_shared.min(MAX_DYNAMIC_SHARED_BYTES),
            arguments: bound.arguments,
            values: bound.values,
            text: write_launch(&kernel_text, shape, work_dim, dynamic_shared, &texts),
            kernel_text,
            guessed: !given.shape.is_complete() || !guessed_arguments.is_empty(),
            guessed_shared: guessed_shared.is_some(),
            guessed_arguments,
            guessed_iota: bound.has_guessed_iota,
            has_guessed_code: given.kernel.has_guessed_numbers
                || self.guesses.iter().any(Guess::changes_code),
            host_span: settled.host.span.filter(|_| settled.host.grid.is_some()),
            inference: Some(Arc::new(settled.inference)),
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
            // A `.sim` file uses no names, so every setting is for an argument.
            self.lets = Lets::default();
        }
        let is_bare = written.is_empty() && !shape.has_grid();
        let mut arguments =
            match_arguments(self.unit, kernel.id, written, &request.settings, &self.lets)?;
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

    fn bind_arguments(
        &mut self,
        given: &GivenLaunch,
        settled: &Settled,
        guesser: &ValueGuesser,
    ) -> Result<BoundArguments, BindError> {
        let mut binder = ArgumentBinder {
            program: self.unit.program(),
            request: self.request,
            launch_index: self.launch_index(),
            host: &settled.host,
            is_hosts_own: settled.is_hosts_own,
            guesser,
            buffers: &mut self.buffers,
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
    fn guess_dynamic_shared(&self, given: &GivenLaunch, settled: &Settled) -> Option<u64> {
        if given.shape.is_complete() {
            return None;
        }
        let array = DynamicSharedArray::of(self.unit.program(), given.kernel.id)?;
        let launch = self.launch_index();
        let least = self.request.least_size(Guessable::DynamicShared { launch });
        let block = settled.inference.shape.block;
        Some(array.guess_bytes(block, &settled.host, least.unwrap_or(0)))
    }

    /// The index in the plan of the launch that is being completed.
    fn launch_index(&self) -> usize {
        self.bound_kernels.len()
    }
}
