//! Works out which recordings a course needs, and makes them on real devices.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::store::{is_recording_name, timing_file_name, trace_file_name};
use super::timings::TimedJob;
use crate::engine::{DeviceJob, Job, Selection};
use crate::lesson::content::Lesson;
use crate::lesson::course::Course;
use crate::lesson::pane::Pane;
use crate::lesson::scene::{KnobSetting, Scene};
use crate::source::{Error, Result, make_folder, write_whole};

/// Making a trace is mostly waiting for the driver's compiler, so several are made at once.
const TRACES_AT_ONCE: usize = 6;

/// The recordings that a course needs, by the names of their files. Steps that run the same job share one.
#[derive(Default)]
struct NeededRecordings {
    timings: BTreeMap<String, NeededTiming>,
    traces: BTreeMap<String, NeededTrace>,
}

struct NeededTiming {
    job: Job,
    with_ptx: bool,
}

struct NeededTrace {
    job: Job,
    blocks: BTreeSet<u64>,
    forced: bool,
    on_cpu: bool,
}

impl Course {
    /// Makes the recordings that `folder` lacks, or with `afresh` all, and removes those that no step needs.
    /// `announce` is given the name of each as it is begun.
    pub fn record(
        &self,
        gpu: &DeviceJob,
        cpu: &DeviceJob,
        folder: &Path,
        afresh: bool,
        announce: impl Fn(&str) + Sync,
    ) -> Result<()> {
        make_folder(folder)?;
        let needed = NeededRecordings::of(self)?;
        let is_wanted = |name: &str| afresh || !folder.join(name).exists();

        // A timing has the device to itself.
        for (name, timing) in &needed.timings {
            if is_wanted(name) {
                announce(name);
                timing.record(gpu, &folder.join(name))?;
            }
        }
        let record_trace = |(name, trace): (&String, &NeededTrace)| {
            if !is_wanted(name) {
                return Ok(());
            }
            announce(name);
            let device = if trace.on_cpu { cpu } else { gpu };
            trace.record(device, &folder.join(name))
        };
        let pool = ThreadPoolBuilder::new().num_threads(TRACES_AT_ONCE).build();
        let pool = pool.map_err(|_| Error::own_bug())?;
        pool.install(|| needed.traces.par_iter().try_for_each(record_trace))?;

        needed.remove_others_from(folder);
        Ok(())
    }
}

impl NeededRecordings {
    fn of(course: &Course) -> Result<NeededRecordings> {
        let mut needed = NeededRecordings::default();
        for lesson in &course.lessons {
            for (index, step) in lesson.steps.iter().enumerate() {
                if step.exercise.is_none() {
                    needed.add_timings(lesson, index)?;
                    needed.add_traces(lesson, index)?;
                }
            }
        }
        Ok(needed)
    }

    fn add_timings(&mut self, lesson: &Lesson, step: usize) -> Result<()> {
        for TimedJob { job, .. } in lesson.timed_jobs(step)? {
            let Some(name) = timing_file_name(&job) else {
                continue;
            };
            let timing = self.timings.entry(name).or_insert(NeededTiming {
                job,
                with_ptx: false,
            });
            timing.with_ptx |= lesson.steps[step].scene.shows(&[Pane::Ptx]);
        }
        Ok(())
    }

    fn add_traces(&mut self, lesson: &Lesson, step: usize) -> Result<()> {
        let scene = &lesson.steps[step].scene;
        if !scene.shows_a_trace() {
            return Ok(());
        }
        for position in scene.knob_positions() {
            self.add_scene(lesson, step, scene, scene.knob_at(position))?;
            if let Some(versus) = &scene.versus {
                self.add_scene(lesson, step, versus, scene.versus_knob_at(position))?;
            }
        }
        Ok(())
    }

    /// Adds the scene's trace in each language.
    fn add_scene(
        &mut self,
        lesson: &Lesson,
        step: usize,
        scene: &Scene,
        knob: Option<KnobSetting>,
    ) -> Result<()> {
        if !scene.may_be_recorded() {
            return Ok(());
        }
        for cuda in [false, true] {
            let job = lesson.job(step, scene, cuda, knob)?.job;
            let Some(name) = trace_file_name(&job, scene.on_cpu) else {
                continue;
            };
            let trace = self.traces.entry(name).or_insert(NeededTrace {
                job,
                blocks: BTreeSet::from([0]),
                forced: scene.forced,
                on_cpu: scene.on_cpu,
            });
            trace.blocks.insert(scene.block);
        }
        Ok(())
    }

    fn remove_others_from(&self, folder: &Path) {
        let is_stale = |name: &str| {
            let is_needed = self.timings.contains_key(name) || self.traces.contains_key(name);
            is_recording_name(name) && !is_needed
        };
        let Ok(entries) = std::fs::read_dir(folder) else {
            return;
        };
        for entry in entries.flatten() {
            if entry.file_name().to_str().is_some_and(is_stale) {
                // One that cannot be removed does no harm.
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}

impl NeededTiming {
    fn record(&self, gpu: &DeviceJob, path: &Path) -> Result<()> {
        let (mut timing, _) = self.job.time(gpu)?;
        if !self.with_ptx {
            timing.ptx = None;
        }
        let json = serde_json::to_vec_pretty(&timing).map_err(|_| Error::own_bug())?;
        write_whole(path, &json)
    }
}

impl NeededTrace {
    fn record(&self, device: &DeviceJob, path: &Path) -> Result<()> {
        let mut job = self.job.clone();
        job.device = Some(DeviceJob {
            force: self.forced,
            ..device.clone()
        });
        let selection = Selection {
            blocks: Some(self.blocks.clone()),
            ..Selection::default()
        };
        job.run(Some(&selection))?.trace.save(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lesson::recordings::store::{BUILT_IN, recording_of};
    use crate::trace::Origin;

    #[test]
    fn every_step_has_recordings_of_its_present_kernel_from_a_real_device() {
        let needed = NeededRecordings::of(&Course::built_in().unwrap()).unwrap();
        let names: Vec<&String> = needed.timings.keys().chain(needed.traces.keys()).collect();
        for name in &names {
            assert!(
                BUILT_IN.contains(name),
                "{name} is missing or stale: run `warpscope lessons record`"
            );
        }
        assert_eq!(
            names.len(),
            BUILT_IN.files().count(),
            "a recording is left over"
        );
        for (name, NeededTrace { job, on_cpu, .. }) in &needed.traces {
            let trace = recording_of(job, *on_cpu).unwrap();
            assert_eq!(trace.files[0].text, job.input.text);
            let Origin::Device {
                device, inferred, ..
            } = trace.origin
            else {
                panic!("{name} is simulated");
            };
            assert!(!inferred, "{name} has no true masks");
            assert_ne!(
                device.contains("NVIDIA"),
                *on_cpu,
                "{name} is from {device}"
            );
        }
    }
}
