//! The recordings and timings from real devices that ship with the lessons.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use include_dir::{Dir, include_dir};

use super::{ChosenMachine, Course, Lesson, Pane, Scene};
use crate::engine::{DeviceJob, Job, Schedule, Selection, Timing};
use crate::source::{Error, Result, make_folder, write_whole};
use crate::trace::Trace;

static RECORDINGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/recordings");

const TRACES_AT_ONCE: usize = 6;

/// One bar of the `timing` pane.
#[derive(Clone)]
pub struct Timed {
    /// The knob's value.
    pub value: String,
    pub timing: Timing,
    pub is_live: bool,
}

/// What to make, for one file of `assets/recordings`.
enum Take {
    Trace {
        job: Job,
        blocks: BTreeSet<u64>,
        forced: bool,
        on_cpu: bool,
    },
    Time {
        job: Job,
        with_ptx: bool,
    },
}

/// The name holds a checksum of the text and the launch, so an edit finds no recording. `None` for a job that only the
/// simulator can run.
fn file_name(job: &Job, ending: &str) -> Option<String> {
    let mut sum = flate2::Crc::new();
    sum.update(format!("{}{}", job.input.text, job.command("")).as_bytes());
    let can_be_recorded = ChosenMachine::of(job).is_real() && job.schedule == Schedule::InOrder;
    can_be_recorded.then(|| {
        format!(
            "{}-{:08x}.{ending}",
            job.input.name.replace(['.', '/', '\\'], "-"),
            sum.sum()
        )
    })
}

fn trace_ending(on_cpu: bool) -> &'static str {
    if on_cpu { "cpu.wstrace" } else { "wstrace" }
}

/// From the `recordings` folder beside the kernel, or else from those that are built in.
fn contents(job: &Job, name: &str) -> Option<Vec<u8>> {
    let beside = job
        .input
        .folder
        .as_ref()
        .and_then(|folder| std::fs::read(folder.join("recordings").join(name)).ok());
    beside.or_else(|| Some(RECORDINGS.get_file(name)?.contents().into()))
}

/// The recording of exactly this text and launch, if there is one.
pub fn recording_of(job: &Job, on_cpu: bool) -> Option<Trace> {
    let name = file_name(job, trace_ending(on_cpu))?;
    Trace::load(&name, &contents(job, &name)?).ok()
}

fn knob_positions(scene: &Scene) -> Vec<Option<usize>> {
    scene.knob.as_ref().map_or(vec![None], |knob| {
        (0..knob.values.len()).map(Some).collect()
    })
}

impl Lesson {
    /// The OpenCL kernel at the size that is timed, for each value of the knob.
    fn timed_jobs(&self, step: usize) -> Result<Vec<(String, Job)>> {
        let scene = &self.steps[step].scene;
        let job = |position: Option<usize>| {
            let large = Scene {
                set: scene
                    .set
                    .clone()
                    .into_iter()
                    .chain(scene.timed_set.clone())
                    .collect(),
                ..scene.clone()
            };
            let (mut job, _) = self.job(
                step,
                &large,
                false,
                scene.knob_at(position),
                scene.timed.as_ref(),
            )?;
            (
                job.request.arch,
                job.request.warp_size,
                job.request.multiprocessors,
            ) = (None, None, None);
            Ok((
                scene
                    .knob_at(position)
                    .map_or(String::new(), |(_, value)| value.into()),
                job,
            ))
        };
        knob_positions(scene)
            .into_iter()
            .filter(|_| scene.shows(&Pane::TIMED))
            .map(job)
            .collect()
    }

    /// Measured now on `device`, or else as they were recorded.
    pub fn timings(&self, step: usize, device: Option<&DeviceJob>) -> Result<Vec<Timed>> {
        let timed = |(value, job): (String, Job)| {
            let recorded =
                || serde_json::from_slice(&contents(&job, &file_name(&job, "json")?)?).ok();
            let timing = match device {
                Some(device) => job.time(device)?.0,
                None => recorded().ok_or_else(|| {
                    self.mistake(
                        step,
                        "no recorded timing matches this kernel and launch: run `warpscope lessons record`",
                    )
                })?,
            };
            Ok(Timed {
                value,
                timing,
                is_live: device.is_some(),
            })
        };
        self.timed_jobs(step)?.into_iter().map(timed).collect()
    }

    fn add_takes(&self, step: usize, takes: &mut BTreeMap<String, Take>) -> Result<()> {
        let own = &self.steps[step].scene;
        for (_, job) in self.timed_jobs(step)? {
            let take = takes
                .entry(file_name(&job, "json").unwrap_or_default())
                .or_insert(Take::Time {
                    job,
                    with_ptx: false,
                });
            if let Take::Time { with_ptx, .. } = take {
                *with_ptx |= own.shows(&[Pane::Ptx]);
            }
        }
        if own
            .show
            .iter()
            .chain(&own.reveal_show)
            .all(|pane| Pane::TIMED.contains(pane))
        {
            return Ok(());
        }
        let scenes = [own]
            .into_iter()
            .chain(own.versus.as_deref())
            .filter(|scene| !scene.simulated_only || scene.recorded);
        for (scene, cuda) in scenes.flat_map(|scene| [(scene, false), (scene, true)]) {
            for position in knob_positions(own) {
                let knob = own
                    .knob_at(position)
                    .filter(|(name, _)| *name != "kernel" || std::ptr::eq(scene, own));
                let (job, _) = self.job(step, scene, cuda, knob, None)?;
                let Some(name) = file_name(&job, trace_ending(scene.on_cpu)) else {
                    continue;
                };
                let take = takes.entry(name).or_insert(Take::Trace {
                    job,
                    blocks: BTreeSet::new(),
                    forced: scene.forced,
                    on_cpu: scene.on_cpu,
                });
                if let Take::Trace { blocks, .. } = take {
                    blocks.extend([0, scene.block]);
                }
            }
        }
        Ok(())
    }
}

impl Course {
    fn takes(&self) -> Result<BTreeMap<String, Take>> {
        let mut takes = BTreeMap::new();
        for lesson in &self.lessons {
            (0..lesson.steps.len())
                .filter(|&step| lesson.steps[step].exercise.is_none())
                .try_for_each(|step| lesson.add_takes(step, &mut takes))?;
        }
        Ok(takes)
    }

    /// Makes the recordings that `folder` lacks, or with `afresh` all, and removes those that no step needs.
    pub fn record(
        &self,
        gpu: &DeviceJob,
        cpu: &DeviceJob,
        folder: &Path,
        afresh: bool,
        tell: impl Fn(&str) + Sync,
    ) -> Result<()> {
        make_folder(folder)?;
        let takes = self.takes()?;
        let make = |(name, take): (&String, &Take)| {
            tell(name);
            match take {
                Take::Time { job, with_ptx } => {
                    let (timing, _) = job.time(gpu)?;
                    let timing = Timing {
                        ptx: timing.ptx.filter(|_| *with_ptx),
                        ..timing
                    };
                    write_whole(
                        &folder.join(name),
                        &serde_json::to_vec_pretty(&timing).map_err(|_| Error::own_bug())?,
                    )
                }
                Take::Trace {
                    job,
                    blocks,
                    forced,
                    on_cpu,
                } => {
                    let device = Some(DeviceJob {
                        force: *forced,
                        ..if *on_cpu { cpu } else { gpu }.clone()
                    });
                    let selection = Selection {
                        blocks: Some(blocks.clone()),
                        ..Selection::default()
                    };
                    Job {
                        device,
                        ..job.clone()
                    }
                    .run(Some(&selection))?
                    .trace
                    .save(&folder.join(name))
                }
            }
        };
        let wanted = takes
            .iter()
            .filter(|(name, _)| afresh || !folder.join(name).exists());
        let (timed, traced): (Vec<_>, Vec<_>) =
            wanted.partition(|(_, take)| matches!(take, Take::Time { .. }));
        // A timing has the device to itself. A trace is mostly the driver's compiling, so several go at once.
        timed.into_iter().try_for_each(make)?;
        std::thread::scope(|scope| {
            let shares = traced.chunks(traced.len().div_ceil(TRACES_AT_ONCE).max(1));
            let threads: Vec<_> = shares
                .map(|share| scope.spawn(move || share.iter().copied().try_for_each(make)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|_| Err(Error::own_bug())))
        })?;
        let is_ours = |name: &str| {
            name.split('.')
                .next()
                .and_then(|stem| stem.rsplit_once('-'))
                .is_some_and(|(kernel, sum)| {
                    sum.len() == 8 && (kernel.ends_with("-cl") || kernel.ends_with("-cu"))
                })
        };
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry
                .file_name()
                .to_str()
                .is_some_and(|name| is_ours(name) && !takes.contains_key(name))
            {
                // One that stays does no harm.
                let _ = std::fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Origin;

    #[test]
    fn every_step_has_recordings_of_its_present_kernel_from_a_real_device() {
        let takes = Course::built_in().unwrap().takes().unwrap();
        for (name, take) in &takes {
            assert!(
                RECORDINGS.contains(name),
                "{name} is missing or stale: run `warpscope lessons record`"
            );
            if let Take::Trace { job, on_cpu, .. } = take {
                let trace = recording_of(job, *on_cpu).unwrap();
                assert_eq!(trace.files[0].text, job.input.text);
                assert!(
                    matches!(trace.origin, Origin::Device { inferred: false, ref device, .. } if device.contains("NVIDIA") != *on_cpu)
                );
            }
        }
        assert_eq!(
            takes.len(),
            RECORDINGS.files().count(),
            "a recording is left over"
        );
    }
}
