//! Completes a launch: chooses its kernel, settles its shape, and matches arguments to parameters.

use std::collections::HashMap;

use super::buffer::Buffer;
use super::guess::{self, Habits};
use super::host::{self, HostLaunch};
use super::notation::{Data, Spec, Written};
use super::{Guessable, Launch, Request, dim_from_flag, shape};
use crate::arch::{Arch, Dim, Shape};
use crate::lang::token::{Name, span_of, spell, synthesize};
use crate::lang::tree::{Function, FunctionId, Variable, VariableId};
use crate::lang::types::Space;
use crate::lang::{FragmentKind, Input, Unit};
use crate::source::{Diagnostic, Result, Span, closest, count, grouped, list};

/// A host's launch with more threads than this is scaled down, since nobody asked to wait for it.
const MAX_HOST_THREADS: u64 = 1 << 21;
pub const MAX_HOST_BYTES: u64 = 64 << 20;

pub type Bound<T> = Result<T, Diagnostic>;

pub struct Binder<'a> {
    pub unit: &'a mut Unit,
    pub input: &'a Input,
    pub request: &'a Request,
    arch: &'a Arch,
    pub notes: &'a mut Vec<String>,
    pub buffers: Vec<Buffer>,
    /// The latest buffer made for a parameter of each name.
    pub named: HashMap<Name, usize>,
    pub launches: usize,
    /// Those of the request's settings that no launch has taken yet.
    unused: Vec<&'a String>,
}

/// What guesses are made from.
pub struct Clues {
    pub habits: Habits,
    pub shape: Shape,
    /// The elements that a buffer is likely to need.
    pub elements: u64,
}

impl<'a> Binder<'a> {
    pub fn new(
        unit: &'a mut Unit,
        input: &'a Input,
        request: &'a Request,
        arch: &'a Arch,
        notes: &'a mut Vec<String>,
    ) -> Self {
        Binder {
            unit,
            input,
            request,
            arch,
            notes,
            buffers: Vec::new(),
            named: HashMap::new(),
            launches: 0,
            unused: request.settings.iter().collect(),
        }
    }

    pub fn finish(self) -> Result<Vec<Buffer>> {
        match self.unused.first() {
            Some(setting) => Err(crate::source::Error::new(
                format!("`{setting}` names no parameter of the kernel"),
                "write a parameter's name and its value, as in `n=1000`",
            )),
            None => Ok(self.buffers),
        }
    }

    /// The request's settings for this kernel's parameters.
    fn settings(&mut self, kernel: FunctionId) -> Bound<Vec<(usize, Written)>> {
        let mut settings = Vec::new();
        for setting in &self.request.settings {
            let (program, name) = (
                self.unit.program(),
                setting.split('=').next().unwrap_or("").trim(),
            );
            if let Some(index) = program.functions[kernel]
                .parameters
                .iter()
                .position(|&id| program.variables[id].name == name)
            {
                let tokens = self.unit.add_text("--set", &format!("kernel({setting})"));
                settings.extend(
                    super::notation::parse(&tokens, self.unit)?
                        .arguments
                        .into_iter()
                        .take(1)
                        .map(|written| (index, written)),
                );
                self.unused.retain(|unused| *unused != setting);
            }
        }
        Ok(settings)
    }

    pub fn launch(&mut self, mut spec: Spec) -> Result<Launch> {
        let span = span_of(&spec.kernel).unwrap_or_default();
        let kernel = self.kernel(&mut spec, span)?;
        spec.grid = dim_from_flag(self.unit, "--grid", &self.request.grid)?.or(spec.grid);
        spec.block = dim_from_flag(self.unit, "--block", &self.request.block)?.or(spec.block);
        let global = dim_from_flag(self.unit, "--global", &self.request.global)?;
        let launch = self
            .complete(spec, global, kernel, span)
            .map_err(|error| self.unit.fail(error));
        self.launches += 1;
        launch
    }

    /// A template that was named without arguments gets the host's, or guessed ones.
    fn kernel(&mut self, spec: &mut Spec, span: Span) -> Result<FunctionId> {
        let template = self
            .unit
            .kernels()
            .iter()
            .find(|kernel| spec.kernel.len() == 1 && kernel.name == spec.kernel[0].text);
        let guessed = synthesize(
            &template.map_or(String::new(), guess::template_arguments),
            span,
        );
        if !guessed.is_empty() {
            let hosts = host::read_launch(self.unit, &spec.kernel[0].text, 0, false)
                .map(|host| [spec.kernel.clone(), host.template_arguments].concat());
            if let Some((Ok(kernel), hosts)) =
                hosts.map(|hosts| (self.unit.kernel(&hosts, span), hosts))
            {
                spec.kernel = hosts;
                return Ok(kernel);
            }
            spec.kernel.extend(guessed);
        }
        self.unit.kernel(&spec.kernel, span)
    }

    fn complete(
        &mut self,
        mut spec: Spec,
        mut global: Option<(Dim, Span)>,
        kernel: FunctionId,
        span: Span,
    ) -> Bound<Launch> {
        let program = self.unit.program();
        if let Some(sim) = self
            .request
            .sim_file
            .as_ref()
            .filter(|_| self.request.launches.is_empty())
        {
            spec.arguments = sim.arguments(program, kernel)?;
            spec.block = spec.block.or(Some((sim.local, span)));
            global = global.or(Some((sim.global, span)).filter(|_| self.request.grid.is_none()));
        }
        let (function, habits) = (
            program.functions[kernel].clone(),
            Habits::of(program, kernel),
        );
        let overrides = self.settings(kernel)?;
        let (mut given, mut settings) = self.match_arguments(&spec.arguments, kernel)?;
        overrides
            .iter()
            .for_each(|(index, written)| given[*index] = Some(written));
        let sizes = self.given_sizes(&given, kernel);
        let is_open = spec.grid.is_none() && global.is_none();
        let mut host = if is_open && sizes.is_empty() {
            self.host_launch(&function, &habits)
        } else {
            HostLaunch::default()
        };
        let wish = function
            .block_size
            .map(Dim)
            .or(host.block)
            .unwrap_or_else(|| habits.block(function.most_threads));
        let (block, block_span) = spec.block.unwrap_or((
            global
                .filter(|_| function.block_size.is_none())
                .map_or(wish, |(global, _)| shape::block_dividing(global, wish)),
            span,
        ));
        if host.block != Some(block) {
            host = HostLaunch::default();
        }
        let (grid, grid_span) = match (global, spec.grid) {
            (Some((global, span)), _) => (shape::grid_for(global, block, span)?, span),
            (_, grid) => grid.unwrap_or_else(|| {
                (
                    host.grid.unwrap_or_else(|| habits.grid(block, &sizes)),
                    span,
                )
            }),
        };
        let shape = Shape { grid, block };
        shape::check_shape(shape, &function, grid_span, block_span)?;

        let mut words = Vec::new();
        let mut arguments = Vec::new();
        let mut guessed_iota = false;
        let clues = Clues {
            habits,
            shape,
            elements: sizes
                .iter()
                .map(|(_, size)| *size)
                .fold(shape.threads(), u64::max)
                .min(MAX_HOST_BYTES),
        };
        for (index, &id) in function.parameters.iter().enumerate() {
            let hint = host.arguments.get(index).copied().unwrap_or_default();
            let (argument, data) = self.argument(id, index, given[index], hint, &clues)?;
            guessed_iota |= given[index].is_none() && data.contains_iota();
            let name = &self.unit.program().variables[id].name;
            words.push(if name.is_empty() {
                data.to_string()
            } else {
                format!("{name} = {data}")
            });
            arguments.push(argument);
        }
        let constants = if spec.arguments.is_empty() && is_open {
            self.guess_constants(kernel, &clues)
        } else {
            Vec::new()
        };
        settings.extend(constants.iter().map(|(id, written)| (*id, written)));
        words.extend(settings.iter().map(|(id, written)| {
            format!(
                "{} = {}",
                self.unit.program().variables[*id].name,
                written.data
            )
        }));
        self.device_variables(kernel, &settings)?;

        let program = self.unit.program();
        let dynamic = program
            .variables_used(kernel, Space::Shared)
            .into_iter()
            .map(|id| &program.variables[id])
            .find(|variable| variable.dynamic);
        let guessed_shared =
            spec.shared.is_none() && dynamic.is_some() && (is_open || spec.block.is_none());
        let least = self
            .request
            .least_sizes
            .get(&Guessable::DynamicShared {
                launch: self.launches,
            })
            .copied()
            .unwrap_or(0);
        let element_bytes = dynamic.map_or(0, |array| {
            Buffer::of(Name::default(), &array.ty, &program.layouts).element_bytes
        });
        let dynamic_shared = spec.shared.unwrap_or(if guessed_shared {
            host.shared
                .filter(|&bytes| bytes > 0)
                .unwrap_or(block.count() * element_bytes)
                .max(least * element_bytes)
        } else {
            0
        });
        if guessed_shared
            && host.block.is_some()
            && host.shared.is_some_and(|given| given < dynamic_shared)
        {
            self.notes.push("The host's launch gives too few bytes for the `extern __shared__` array, so it has more here. They go third in `<<< >>>`.".into());
        }
        let shared = if dynamic_shared > 0 {
            format!(", {dynamic_shared}")
        } else {
            String::new()
        };
        let name = spell(&spec.kernel)
            .replace(" <", "<")
            .replace("< ", "<")
            .replace(" >", ">");
        let text = format!("{name}<<<{grid}, {block}{shared}>>>({})", words.join(", "));
        let guessed = is_open || spec.block.is_none() || given.iter().any(Option::is_none);
        let launch = Launch {
            kernel,
            shape,
            dynamic_shared: dynamic_shared.min(1 << 40),
            guessed_shared,
            guessed_arguments: (0..given.len())
                .filter(|&index| given[index].is_none())
                .collect(),
            arguments,
            text,
            guessed,
            guessed_iota,
        };
        shape::check_fit(&launch, program, self.arch, block_span).map(|()| launch)
    }

    fn host_launch(&mut self, kernel: &Function, habits: &Habits) -> HostLaunch {
        let names: Vec<Name> = kernel
            .parameters
            .iter()
            .map(|&id| self.unit.program().variables[id].name.clone())
            .collect();
        let is_alone = self
            .unit
            .fragment
            .as_ref()
            .is_some_and(|fragment| fragment.kind == FragmentKind::Launch);
        let Some(host) = host::read_launch(
            self.unit,
            &kernel.name,
            if habits.rank() == 1 { 1000 } else { 64 },
            is_alone,
        ) else {
            return HostLaunch::default();
        };
        let threads = host
            .grid
            .zip(host.block)
            .map(|(grid, block)| Shape { grid, block }.threads());
        if let Some(threads) = threads.filter(|&threads| threads > MAX_HOST_THREADS && !is_alone) {
            self.notes.push(format!(
                "The host launches {} threads, which would take long. This grid is smaller.",
                grouped(threads)
            ));
        } else if !is_alone && host.is_huge(&names) {
            self.notes.push(
                "The host passes far more data than a picture needs. These buffers are smaller."
                    .into(),
            );
        } else if threads.is_some() {
            self.notes.extend((!host.assumed.is_empty()).then(|| {
                format!(
                    "No constant gives it, so warpscope took {}.",
                    list(&host.assumed)
                )
            }));
            return host;
        }
        if host.is_empty {
            self.notes.push("The host's launch has a size of 0, and would run nothing. To round a division up, write `(n + 255) / 256`.".into());
        }
        // The host's numbers belong to a grid that is not being used.
        HostLaunch {
            block: host.block,
            shared: host.shared,
            ..HostLaunch::default()
        }
    }

    /// The argument for each parameter, and those that set a variable on the device.
    #[allow(clippy::type_complexity)]
    fn match_arguments<'w>(
        &mut self,
        written: &'w [Written],
        kernel: FunctionId,
    ) -> Bound<(Vec<Option<&'w Written>>, Vec<(VariableId, &'w Written)>)> {
        let program = self.unit.program();
        let function = program.functions[kernel].clone();
        let names: Vec<Name> = function
            .parameters
            .iter()
            .map(|&id| program.variables[id].name.clone())
            .collect();
        let takes = format!("`{}` takes ({})", function.name, names.join(", "));
        let (mut given, mut settings, mut next) = (vec![None; names.len()], Vec::new(), 0);
        for argument in written {
            let index = match &argument.name {
                None => next,
                Some(name) => match (
                    names.iter().position(|each| *each == name.text),
                    self.unit.device_variable(name),
                ) {
                    (Some(index), _) => index,
                    (_, Some(id)) => {
                        settings.push((id, argument));
                        continue;
                    }
                    _ => {
                        let help = closest(&name.text, names.iter().map(Name::as_str))
                            .map_or(takes, |near| format!("did you mean `{near}`?"));
                        return Err(Diagnostic::at(
                            name.span,
                            format!("`{}` has no parameter named `{}`", function.name, name.text),
                        )
                        .help(help));
                    }
                },
            };
            let slot = given.get_mut(index).ok_or_else(|| {
                Diagnostic::at(
                    argument.span,
                    format!(
                        "`{}` takes only {}",
                        function.name,
                        count(names.len() as u64, "argument")
                    ),
                )
                .help(&takes)
            })?;
            if slot.replace(argument).is_some() {
                return Err(Diagnostic::at(
                    argument.span,
                    format!("`{}` is given twice", names[index]),
                )
                .help(takes));
            }
            next = index + 1;
        }
        Ok((given, settings))
    }

    /// The sizes that the user gave, each with the axis that it probably measures.
    fn given_sizes(&self, given: &[Option<&Written>], kernel: FunctionId) -> Vec<(usize, u64)> {
        let program = self.unit.program();
        let parameters = program.functions[kernel]
            .parameters
            .iter()
            .map(|&id| &program.variables[id]);
        let size =
            |(parameter, written): (&Variable, &Option<&Written>)| match written.as_ref()?.data {
                Data::Number(value) if parameter.ty.is_integer() => Some((
                    guess::size_axis(&parameter.name)?,
                    value.as_integer().try_into().ok()?,
                )),
                _ => None,
            };
        parameters.zip(given).filter_map(size).collect()
    }
}
