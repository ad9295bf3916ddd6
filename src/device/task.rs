//! Runs a plan on a device: once as it is written for its results, and once with probes for its trace.

use super::print::{self, Extra, Target};
use super::protocol::{Enqueue, Failure, Finished, Parameter, Reply, Request, Task};
use super::{Abilities, Device, Patience, Recording, Warps, logs};
use crate::lang::builtins::{Intrinsic, Party};
use crate::lang::tree::ExprKind;
use crate::lang::{Dialect, Input};
use crate::launch::{Argument, Plan};
use crate::source::{Diagnostic, Error, Result, grouped, printable_lines};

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

fn any_intrinsic(plan: &Plan, test: impl Fn(Intrinsic) -> bool) -> bool {
    let mut found = false;
    for launch in &plan.launches {
        plan.program.walk_reachable(launch.kernel, &mut |expr| {
            found |= matches!(expr.kind, ExprKind::Intrinsic(intrinsic, _) if test(intrinsic))
        });
    }
    found
}

/// Whether the results depend on how threads are cut into warps.
pub fn uses_warps(plan: &Plan) -> bool {
    any_intrinsic(plan, |intrinsic| {
        matches!(intrinsic, Intrinsic::Warp(..))
            || matches!(intrinsic, Intrinsic::Query(query) if query.concerns_warps())
    })
}

impl Session<'_> {
    fn name(&self) -> &str {
        &self.device.description.name
    }

    /// Refuses what the device would run differently, or not at all.
    pub fn check_support(&self) -> Result<()> {
        let (about, warp_size) = (&self.device.description, self.plan.arch.warp_size);
        let elsewhere = "run it on the simulator, on an NVIDIA GPU, or on Intel's CPU runtime";
        for (index, launch) in self.plan.launches.iter().enumerate() {
            let (block, shared) = (launch.shape.block, self.plan.shared_bytes(index));
            if block.count() > about.max_block_threads {
                return Err(Error::new(
                    format!(
                        "{} allows {} threads in a block, not {}",
                        self.name(),
                        about.max_block_threads,
                        block.count()
                    ),
                    "launch smaller blocks",
                ));
            }
            if shared > about.local_bytes {
                return Err(Error::new(
                    format!(
                        "{} has {} bytes of local memory, and a block needs {}",
                        self.name(),
                        grouped(about.local_bytes),
                        grouped(shared)
                    ),
                    "use smaller tiles",
                ));
            }
            if !any_intrinsic(self.plan, |intrinsic| matches!(intrinsic, Intrinsic::Warp(..)))
                && !(uses_warps(self.plan) && self.abilities.true_masks())
            {
                continue;
            }
            let width = self.abilities.width.map_or(warp_size, |width| if width == 0 { block.0[0] } else { width });
            let needs_masks = self.plan.program.dialect == Dialect::Cuda
                || any_intrinsic(
                    self.plan,
                    |intrinsic| matches!(intrinsic, Intrinsic::Warp(_, party) if party != Party::Whole),
                );
            let (cause, remedy) = match self.abilities.warps {
                Warps::None => ("has no sub-groups, which this kernel's warp functions need".into(), elsewhere.into()),
                Warps::Basic if needs_masks => (
                    "has no working ballot or shuffle, which this kernel's warp functions need".into(),
                    elsewhere.into(),
                ),
                _ if width != warp_size => (
                    format!("would run this kernel with warps of {width} lanes, not {warp_size}"),
                    format!("if that is what you want, pass `--warp-size {width}`"),
                ),
                warps if warps != Warps::Ptx && block.rank() > 1 && block.0[0] % width != 0 => (
                    format!("forms sub-groups along x only, so a block of {block} is not cut as a GPU cuts it"),
                    format!("make the block's x a multiple of {width}"),
                ),
                _ => continue,
            };
            return Err(Error::new(format!("{} {cause}", self.name()), remedy));
        }
        Ok(())
    }

    /// An OpenCL kernel is built from its own text, so that the device checks our compiler too.
    pub fn results(&self, input: &Input) -> Result<Results> {
        let mut notes = Vec::new();
        let sets_variables = self.plan.buffers.iter().any(|buffer| buffer.variable.is_some() && buffer.shown);
        let needs_our_warps = uses_warps(self.plan)
            && !self.abilities.true_masks()
            && !any_intrinsic(self.plan, |intrinsic| matches!(intrinsic, Intrinsic::Warp(..)));
        let is_own = self.plan.program.dialect == Dialect::OpenCl
            && self.plan.fragment.is_none()
            && !sets_variables
            && !needs_our_warps;
        let own = match is_own.then(|| self.execute(self.own_text(input))).transpose()? {
            Some(Err(Failure::Build(log))) => {
                let first = log.lines().find(|line| line.contains("error")).unwrap_or("no reason given").trim();
                notes.push(format!("{} would not build the file as it is written ({first}), so it ran warpscope's own rendering of it.", self.name()));
                None
            }
            own => own,
        };
        let outcome = own.map_or_else(|| self.execute(self.printed(None)?), Ok)?;
        let (finished, output) = outcome.map_err(|failure| self.failure(failure))?;
        Ok(Results { buffers: finished.buffers, output, notes })
    }

    /// For each launch, the logs of those of `blocks` that it has. A log that was too short is made longer once.
    pub fn record(&self, blocks: &[Vec<u64>]) -> Result<Vec<Vec<Recording>>> {
        let threads: u64 = self
            .plan
            .launches
            .iter()
            .zip(blocks)
            .map(|(launch, blocks)| launch.shape.block.count() * blocks.len() as u64)
            .sum();
        let most = (MAX_LOG_BYTES / logs::log_bytes(threads, 0) * 2).clamp(3, u32::MAX.into()) as u32 - 2;
        let mut room = FIRST_ROOM.min(most);
        loop {
            let (finished, _) =
                self.execute(self.printed(Some((blocks, room)))?)?.map_err(|failure| self.failure(failure))?;
            let logs = finished.buffers[self.plan.buffers.len()..].iter().step_by(2);
            let read = |((bytes, blocks), launch): ((&Vec<u8>, &Vec<u64>), &crate::launch::Launch)| {
                logs::read(bytes, blocks, launch.shape.block.count() as usize, room)
            };
            let recordings: Vec<Vec<Recording>> = logs.zip(blocks).zip(&self.plan.launches).map(read).collect();
            let wanted = recordings.iter().flatten().map(|recording| recording.wanted).max().unwrap_or(0);
            if wanted <= room || room == most {
                return Ok(recordings);
            }
            // A spin may take more laps the next time.
            room = wanted.saturating_add(wanted / 2).max(2 * room).min(most);
        }
    }

    fn execute(&self, task: Task) -> Result<Result<(Finished, String), Failure>> {
        match self.device.driver.ask(&Request::Run(self.device.index, vec![task]), self.patience)? {
            (Reply::Ran(mut outcomes), output) if outcomes.len() == 1 => {
                Ok(outcomes.remove(0).map(|finished| (finished, output)))
            }
            _ => Ok(Err(Failure::Run("the worker gave no answer".into()))),
        }
    }

    fn failure(&self, failure: Failure) -> Error {
        match failure {
            Failure::Run(cause) => Error::new(
                format!("{} could not run the kernel: {cause}", self.name()),
                "try smaller blocks or buffers, or run it on the simulator",
            ),
            Failure::Build(log) => {
                let errors: Vec<&str> = log.lines().filter(|line| line.contains("error")).take(5).collect();
                let said = printable_lines(
                    &if errors.is_empty() { log.lines().take(10).collect::<Vec<_>>() } else { errors }.join("\n"),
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
            Argument::Local { count, element_bytes, .. } => Parameter::Local(count * element_bytes),
            Argument::Value { pointers, .. } if self.plan.parameter(launch, index).ty.pointee().is_some() => {
                pointers.first().map_or(Parameter::Null, |(_, buffer)| Parameter::Buffer(*buffer))
            }
            Argument::Value { bytes, .. } => Parameter::Bytes(bytes.clone()),
        };
        self.plan.launches[launch].arguments.iter().enumerate().map(parameter).collect()
    }

    fn buffers(&self) -> Vec<Vec<u8>> {
        self.plan.buffers.iter().map(|buffer| buffer.bytes.clone()).collect()
    }

    fn own_text(&self, input: &Input) -> Task {
        let (mut source, mut options) = (String::new(), String::new());
        if uses_warps(self.plan) {
            options = self.abilities.options();
            source = match self.abilities.attribute(self.plan.arch.warp_size) {
                _ if self.abilities.warps == Warps::Ptx => {
                    [print::EXTENSIONS, &self.abilities.prelude(32), include_str!("../../cl/device/nvidia_names.cl")]
                        .concat()
                }
                attribute => format!("#define __kernel {attribute}__kernel\n#define kernel __kernel\n"),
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
        let text =
            input.text.replace(|c: char| !c.is_ascii() && c.is_whitespace() || "\u{200B}\u{FEFF}".contains(c), " ");
        source += &format!("#line 1 {:?}\n{text}\n", input.name);
        let folders = input.folder.iter().filter(|_| text.contains("include")).chain(&input.include_folders);
        for folder in folders
            .filter_map(|folder| std::path::absolute(folder.join(".")).ok())
            .map(|folder| folder.display().to_string())
        {
            options += &if folder.contains(' ') { format!(" -I \"{folder}\"") } else { format!(" -I {folder}") };
        }
        let launch = |index: usize| {
            self.enqueue(
                index,
                self.plan.program.functions[self.plan.launches[index].kernel].name.to_string(),
                self.arguments(index),
            )
        };
        Task { source, options, buffers: self.buffers(), launches: (0..self.plan.launches.len()).map(launch).collect() }
    }

    /// With `probes`, the blocks to record of each launch and the room in each log.
    fn printed(&self, probes: Option<(&[Vec<u64>], u32)>) -> Result<Task> {
        let warp_size = self.plan.arch.warp_size;
        let needs_warps = probes.is_some() || uses_warps(self.plan);
        let abilities = if needs_warps || self.abilities.warps == Warps::Ptx {
            self.abilities
        } else {
            Abilities { warps: Warps::None, standard: None, ..self.abilities }
        };
        let target = Target {
            prelude: abilities.prelude(warp_size),
            attribute: abilities.attribute(warp_size),
            probes: probes.is_some(),
            native_whole: abilities.warps == Warps::Basic,
        };
        let printed = print::print(self.plan, &target).map_err(|error| self.plan.error(error))?;
        let mut task = Task {
            source: printed.source,
            options: abilities.options(),
            buffers: self.buffers(),
            launches: Vec::new(),
        };
        for (index, (kernel, extras)) in printed.kernels.into_iter().enumerate() {
            let mut arguments = self.arguments(index);
            arguments.extend(extras.into_iter().map(|extra| match extra {
                Extra::Buffer(buffer) => Parameter::Buffer(buffer),
                Extra::DynamicShared => Parameter::Local(self.plan.launches[index].dynamic_shared),
            }));
            if let Some((blocks, room)) = probes.map(|(blocks, room)| (&blocks[index], room)) {
                let [count, room_bytes] =
                    [blocks.len() as u32, room].map(|number| Parameter::Bytes(number.to_le_bytes().into()));
                arguments.extend([
                    Parameter::Buffer(task.buffers.len()),
                    Parameter::Buffer(task.buffers.len() + 1),
                    count,
                    room_bytes,
                ]);
                task.buffers.push(vec![
                    0;
                    logs::log_bytes(self.plan.launches[index].shape.block.count() * blocks.len() as u64, room)
                        as usize
                ]);
                task.buffers.push(blocks.iter().flat_map(|block| block.to_le_bytes()).collect());
            }
            task.launches.push(self.enqueue(index, kernel, arguments));
        }
        Ok(task)
    }
}
