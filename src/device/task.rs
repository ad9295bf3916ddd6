//! Runs a plan on a device: once as it is written for its results, and once with probes for its trace.

use super::print::{self, Extra, Target};
use super::protocol::{Enqueue, Failure, Finished, Parameter, Task};
use super::support::{calls_warp_functions, uses_warps};
use super::{Abilities, Device, Patience, Recording, Warps, logs};
use crate::lang::{Dialect, Input};
use crate::launch::{Argument, Plan};
use crate::source::{Diagnostic, Error, Result, printable_lines};
use crate::trace::Timetable;

const FIRST_ROOM: u32 = 256;
const MAX_LOG_BYTES: u64 = 256 << 20;

pub struct Session<'a> {
    pub device: &'a Device,
    pub abilities: Abilities,
    pub plan: &'a Plan,
    pub patience: &'a Patience,
}

pub struct Results {
    pub buffers: Vec<Vec<u8>>,
    pub output: String,
    pub notes: Vec<String>,
}

pub struct Timed {
    pub nanoseconds: Vec<u64>,
    pub ptx: Option<String>,
    pub registers: Option<u32>,
}

fn target(abilities: Abilities, plan: &Plan, probes: bool) -> Target {
    let is_needed = probes || uses_warps(plan) || abilities.warps == Warps::Ptx;
    let (abilities, warp_size) = (
        if is_needed {
            abilities
        } else {
            Abilities::NONE
        },
        plan.arch.warp_size,
    );
    Target {
        prelude: abilities.prelude(warp_size),
        attribute: abilities.attribute(warp_size),
        options: abilities.options(),
        probes,
        warps: abilities.warps,
    }
}

/// A plan as OpenCL C, for a device with sub-groups if it needs them.
pub fn portable_source(plan: &Plan, probes: bool) -> Result<String> {
    let target = target(
        Abilities {
            warps: Warps::Ballot,
            ..Abilities::NONE
        },
        plan,
        probes,
    );
    print::print(plan, &target)
        .map(|printed| printed.source)
        .map_err(|error| plan.error(error))
}

impl Session<'_> {
    fn name(&self) -> &str {
        &self.device.description.name
    }

    /// An OpenCL kernel is built from its own text, so that the device checks our compiler too.
    fn takes_own_text(&self) -> bool {
        let sets_variables = self
            .plan
            .buffers
            .iter()
            .any(|buffer| buffer.variable.is_some() && buffer.shown);
        let mut targets = self
            .plan
            .launches
            .iter()
            .flat_map(|launch| &launch.arguments)
            .flat_map(Argument::targets);
        let has_offsets = targets.any(|(_, _, skipped)| skipped > 0);
        let needs_our_warps = uses_warps(self.plan)
            && !self.abilities.true_masks()
            && (self.abilities.warps == Warps::Emulated || !calls_warp_functions(self.plan));
        self.plan.program.dialect == Dialect::OpenCl
            && self.plan.fragment.is_none()
            && !sets_variables
            && !has_offsets
            && !needs_our_warps
    }

    pub fn source(&self, input: &Input, probes: bool) -> Result<String> {
        if self.takes_own_text() && !probes {
            return Ok(self.own_text(input).source);
        }
        print::print(self.plan, &target(self.abilities, self.plan, probes))
            .map(|printed| printed.source)
            .map_err(|error| self.plan.error(error))
    }

    /// Runs the kernel with no probes. Gives what it printed, and a note if the driver would not take its own text.
    fn unprobed(
        &self,
        input: &Input,
        adjust: impl Fn(Task) -> Task,
    ) -> Result<(Finished, String, Option<String>)> {
        let (own, note) = match self
            .takes_own_text()
            .then(|| self.execute(adjust(self.own_text(input))))
            .transpose()?
        {
            Some(Err(Failure::Build(log))) => {
                let first = log
                    .lines()
                    .find(|line| line.contains("error"))
                    .unwrap_or("no reason given")
                    .trim();
                (
                    None,
                    Some(format!(
                        "{} would not build the file as it is written ({first}), so it ran warpscope's own rendering of it.",
                        self.name()
                    )),
                )
            }
            own => (own, None),
        };
        let outcome = own.map_or_else(|| self.execute(adjust(self.printed(None)?)), Ok)?;
        outcome
            .map(|(finished, output)| (finished, output, note))
            .map_err(|failure| self.failure(failure))
    }

    pub fn results(&self, input: &Input) -> Result<Results> {
        let (finished, output, note) = self.unprobed(input, |task| task)?;
        Ok(Results {
            buffers: finished.buffers,
            output,
            notes: note.into_iter().collect(),
        })
    }

    /// Without `runs` it only builds.
    pub fn time(&self, input: &Input, runs: bool) -> Result<Timed> {
        let inspected = self.device.is_nvidia();
        let adjust = |task: Task| Task {
            options: task.options + if inspected { " -cl-nv-verbose" } else { "" },
            launches: if runs { task.launches } else { Vec::new() },
            timed: runs,
            inspected,
            ..task
        };
        let (
            Finished {
                nanoseconds,
                ptx,
                log,
                ..
            },
            ..,
        ) = self.unprobed(input, adjust)?;
        // The log has a part for each kernel in the file.
        let names: Vec<&str> = self
            .plan
            .launches
            .iter()
            .map(|launch| self.plan.program.functions[launch.kernel].name.as_str())
            .collect();
        let is_ours = |part: &&str| {
            part.split('\'')
                .next()
                .is_some_and(|name| !self.takes_own_text() || names.contains(&name))
        };
        let used = |part: &str| part.split("Used ").nth(1)?.split(' ').next()?.parse().ok();
        Ok(Timed {
            nanoseconds,
            ptx,
            registers: log
                .split("Compiling entry function '")
                .filter(is_ours)
                .filter_map(used)
                .max(),
        })
    }

    /// For each launch, the logs of those of `blocks` that it has. A log that was too short is made longer once.
    pub fn record(&self, blocks: &[Vec<u64>]) -> Result<Vec<(Vec<Recording>, Option<Timetable>)>> {
        let threads: u64 = self
            .plan
            .launches
            .iter()
            .zip(blocks)
            .map(|(launch, blocks)| launch.shape.block.count() * blocks.len() as u64)
            .sum();
        let most =
            (MAX_LOG_BYTES / logs::log_bytes(threads, 0) * 2).clamp(3, u32::MAX.into()) as u32 - 2;
        let mut room = FIRST_ROOM.min(most);
        loop {
            let (finished, _) = self
                .execute(self.printed(Some((blocks, room)))?)?
                .map_err(|failure| self.failure(failure))?;
            let logs = finished.buffers[self.plan.buffers.len()..]
                .iter()
                .step_by(2);
            let read =
                |((bytes, blocks), launch): ((&Vec<u8>, &Vec<u64>), &crate::launch::Launch)| {
                    logs::read(bytes, blocks, launch.shape.block.count() as usize, room)
                };
            let recordings: Vec<Vec<Recording>> = logs
                .zip(blocks)
                .zip(&self.plan.launches)
                .map(read)
                .collect();
            let wanted = recordings
                .iter()
                .flatten()
                .map(|recording| recording.wanted)
                .max()
                .unwrap_or(0);
            if wanted <= room || room == most {
                let lists = finished.buffers[self.plan.buffers.len() + 1..]
                    .iter()
                    .step_by(2)
                    .zip(blocks);
                let timetables = lists.map(|(list, blocks)| {
                    logs::timetable(list, blocks.len(), self.device.description.compute_units)
                });
                return Ok(recordings.into_iter().zip(timetables).collect());
            }
            // A spin may take more laps the next time.
            room = wanted.saturating_add(wanted / 2).max(2 * room).min(most);
        }
    }

    fn execute(&self, task: Task) -> Result<Result<(Finished, String), Failure>> {
        let (mut outcomes, output) = self.device.run(vec![task], self.patience)?;
        Ok(outcomes
            .pop()
            .unwrap_or(Err(Failure::Run("the worker gave no answer".into())))
            .map(|finished| (finished, output)))
    }

    fn failure(&self, failure: Failure) -> Error {
        match failure {
            Failure::Run(cause) => Error::new(
                format!("{} could not run the kernel: {cause}", self.name()),
                "try smaller blocks or buffers, or run it on the simulator",
            ),
            Failure::Build(log) => {
                let errors: Vec<&str> = log
                    .lines()
                    .filter(|line| line.contains("error"))
                    .take(5)
                    .collect();
                let said = printable_lines(
                    &if errors.is_empty() {
                        log.lines().take(10).collect::<Vec<_>>()
                    } else {
                        errors
                    }
                    .join("\n"),
                );
                self.plan.error(
                    Diagnostic::new(format!("{} cannot build this kernel", self.name()))
                        .help(format!("its compiler says:\n{said}"))
                        .help("run it on the simulator, or on another device"),
                )
            }
        }
    }

    fn enqueue(&self, launch: usize, kernel: String, arguments: Vec<Parameter>) -> Enqueue {
        let shape = self.plan.launches[launch].shape;
        Enqueue {
            kernel,
            rank: shape.rank() as u32,
            global: std::array::from_fn(|axis| shape.extent(axis)),
            local: shape.block.0.map(u64::from),
            arguments,
        }
    }

    fn arguments(&self, launch: usize) -> Vec<Parameter> {
        let parameter = |(index, argument): (usize, &Argument)| match argument {
            Argument::Local {
                count,
                element_bytes,
                ..
            } => Parameter::Local(count * element_bytes),
            Argument::Value { pointers, .. }
                if self.plan.parameter(launch, index).ty.pointee().is_some() =>
            {
                pointers
                    .first()
                    .map_or(Parameter::Null, |(_, buffer)| Parameter::Buffer(*buffer))
            }
            Argument::Value { bytes, .. } => Parameter::Bytes(bytes.clone()),
        };
        self.plan.launches[launch]
            .arguments
            .iter()
            .enumerate()
            .map(parameter)
            .collect()
    }

    fn buffers(&self) -> Vec<Vec<u8>> {
        self.plan
            .buffers
            .iter()
            .map(|buffer| buffer.bytes.clone())
            .collect()
    }

    fn own_text(&self, input: &Input) -> Task {
        let (mut source, mut options) = (String::new(), String::new());
        if uses_warps(self.plan) {
            options = self.abilities.options();
            source = match self.abilities.attribute(self.plan.arch.warp_size) {
                _ if self.abilities.warps == Warps::Ptx => [
                    print::EXTENSIONS,
                    &self.abilities.prelude(32),
                    include_str!("../../cl/device/nvidia_names.cl"),
                ]
                .concat(),
                attribute => {
                    format!("#define __kernel {attribute}__kernel\n#define kernel __kernel\n")
                }
            };
        }
        source.extend(
            input
                .defines
                .iter()
                .map(|define| define.split_once('=').unwrap_or((define, "1")))
                .map(|(name, value)| format!("#define {name} {value}\n")),
        );
        // The decoded text, less the spaces from web pages that a driver would not take.
        let text = input.text.replace(
            |c: char| !c.is_ascii() && c.is_whitespace() || "\u{200B}\u{FEFF}".contains(c),
            " ",
        );
        source += &format!("#line 1 {:?}\n{text}\n", input.name);
        let folders = input
            .folder
            .iter()
            .filter(|_| text.contains("include"))
            .chain(&input.include_folders);
        for folder in folders
            .filter_map(|folder| std::path::absolute(folder.join(".")).ok())
            .map(|folder| folder.display().to_string())
        {
            options += &if folder.contains(' ') {
                format!(" -I \"{folder}\"")
            } else {
                format!(" -I {folder}")
            };
        }
        let launch = |index: usize| {
            self.enqueue(
                index,
                self.plan.program.functions[self.plan.launches[index].kernel]
                    .name
                    .to_string(),
                self.arguments(index),
            )
        };
        Task {
            source,
            options,
            buffers: self.buffers(),
            launches: (0..self.plan.launches.len()).map(launch).collect(),
            ..Task::default()
        }
    }

    /// With `probes`, the blocks to record of each launch and the room in each log.
    fn printed(&self, probes: Option<(&[Vec<u64>], u32)>) -> Result<Task> {
        let target = target(self.abilities, self.plan, probes.is_some());
        let printed = print::print(self.plan, &target).map_err(|error| self.plan.error(error))?;
        let mut task = Task {
            source: printed.source,
            options: target.options,
            buffers: self.buffers(),
            ..Task::default()
        };
        for (index, (kernel, extras)) in printed.kernels.into_iter().enumerate() {
            let mut arguments = self.arguments(index);
            arguments.extend(extras.into_iter().map(|extra| match extra {
                Extra::Buffer(buffer) => Parameter::Buffer(buffer),
                Extra::DynamicShared => Parameter::Local(self.plan.launches[index].dynamic_shared),
            }));
            if let Some((blocks, room)) = probes.map(|(blocks, room)| (&blocks[index], room)) {
                let [count, room_bytes] = [blocks.len() as u32, room]
                    .map(|number| Parameter::Bytes(number.to_le_bytes().into()));
                arguments.extend([
                    Parameter::Buffer(task.buffers.len()),
                    Parameter::Buffer(task.buffers.len() + 1),
                    count,
                    room_bytes,
                ]);
                task.buffers.push(vec![
                    0;
                    logs::log_bytes(
                        self.plan.launches[index].shape.block.count() * blocks.len() as u64,
                        room
                    ) as usize
                ]);
                task.buffers.push(logs::block_list(blocks));
            }
            task.launches.push(self.enqueue(index, kernel, arguments));
        }
        Ok(task)
    }
}
