//! Works out which recordings a course needs, and makes them on real devices.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::native::NativeProgram;
use super::store::{is_recording_name, program_file_name, timing_file_name, trace_file_name};
use super::timings::{Measurement, TimedJob};
use crate::engine::{DeviceJob, Job, Selection};
use crate::lesson::content::Lesson;
use crate::lesson::course::Course;
use crate::lesson::pane::Pane;
use crate::lesson::program::{ProgramError, ProgramFolder};
use crate::lesson::scene::{KnobSetting, Scene};
use crate::source::{Error, Result, make_folder, write_whole};

/// Recording is mostly waiting for the safety gate and the driver's compiler, so several are made at once.
const RECORDINGS_AT_ONCE: usize = 8;

/// The recordings that a course needs, by the names of their files. Steps that run the same job share one.
#[derive(Default)]
struct NeededRecordings {
    timings: BTreeMap<String, NeededTiming>,
    traces: BTreeMap<String, NeededTrace>,
    /// Whole programs, to run under `exec`.
    simulated_programs: BTreeMap<String, Job>,
    /// Whole programs, to build with nvcc and run on the GPU.
    native_programs: BTreeMap<String, Job>,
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
        let mut needed = NeededRecordings::of(self)?;
        if !afresh {
            needed.keep_those_missing_from(folder);
        }
        for (name, job) in &needed.simulated_programs {
            announce(name);
            record_under_exec(job, &folder.join(name))?;
        }

        let pool = ThreadPoolBuilder::new()
            .num_threads(RECORDINGS_AT_ONCE)
            .build();
        let pool = pool.map_err(|_| Error::own_bug())?;
        // These take turns at the device, and nothing else is on it meanwhile.
        let record_timing = |(name, timing): (&String, &NeededTiming)| {
            announce(name);
            timing.record(gpu, &folder.join(name))
        };
        pool.install(|| needed.timings.par_iter().try_for_each(record_timing))?;
        let programs = needed.native_programs.par_iter();
        let built = programs.map(|(name, job)| Ok((name, NativeProgram::build(&job.input)?)));
        for (name, program) in built.collect::<Result<Vec<_>>>()? {
            announce(name);
            save_measurement(&program.measure()?, &folder.join(name))?;
        }
        let record_trace = |(name, trace): (&String, &NeededTrace)| {
            announce(name);
            let device = if trace.on_cpu { cpu } else { gpu };
            trace.record(device, &folder.join(name))
        };

        pool.install(|| needed.traces.par_iter().try_for_each(record_trace))?;

        NeededRecordings::of(self)?.remove_others_from(folder);
        Ok(())
    }
}

impl NeededRecordings {
    fn of(course: &Course) -> Result<NeededRecordings> {
        let mut needed = NeededRecordings::default();
        for lesson in &course.lessons {
            for (index, step) in lesson.steps.iter().enumerate() {
                if step.exercise.is_none() {
                    needed.add_timings(lesson, index, false)?;
                    needed.add_timings(lesson, index, true)?;
                    needed.add_traces(lesson, index)?;
                }
            }
        }
        Ok(needed)
    }

    fn add_timings(&mut self, lesson: &Lesson, step: usize, cuda: bool) -> Result<()> {
        for TimedJob { job, .. } in lesson.timed_jobs(step, cuda)? {
            let Some(name) = timing_file_name(&job) else {
                continue;
            };
            if lesson.steps[step].scene.program {
                self.native_programs.insert(name, job);
                continue;
            }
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
        if !scene.shows_a_trace() && !scene.program {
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
        if scene.program {
            let job = lesson.job(step, scene, false, knob)?.job;
            self.simulated_programs
                .extend(program_file_name(&job).map(|name| (name, job)));
            return Ok(());
        }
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

    fn names(&self) -> impl Iterator<Item = &String> {
        let programs = self
            .simulated_programs
            .keys()
            .chain(self.native_programs.keys());
        self.timings
            .keys()
            .chain(self.traces.keys())
            .chain(programs)
    }

    fn keep_those_missing_from(&mut self, folder: &Path) {
        let is_missing = |name: &String| !folder.join(name).exists();
        self.timings.retain(|name, _| is_missing(name));
        self.traces.retain(|name, _| is_missing(name));
        self.simulated_programs.retain(|name, _| is_missing(name));
        self.native_programs.retain(|name, _| is_missing(name));
    }

    fn remove_others_from(&self, folder: &Path) {
        let is_stale =
            |name: &str| is_recording_name(name) && self.names().all(|needed| needed != name);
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
        save_measurement(
            &Measurement {
                timing,
                printed: None,
            },
            path,
        )
    }
}

fn save_measurement(measurement: &Measurement, path: &Path) -> Result<()> {
    let json = serde_json::to_vec_pretty(measurement).map_err(|_| Error::own_bug())?;
    write_whole(path, &json)
}

fn record_under_exec(job: &Job, path: &Path) -> Result<()> {
    let outcome = ProgramFolder::of(&job.input)?.exec(&[], &job.limits.cancelled)?;
    let mut trace = outcome
        .trace
        .ok_or_else(|| ProgramError::NoLaunch.into_error())?;
    trace.output = outcome.output;
    trace.save(path)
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

    /// Its steps on the caches show estimates, and say so.
    const PARTLY_RECORDED: &str = "roofline";
    /// The twins in earlier lessons show their OpenCL kernels' times.
    const FIRST_WITH_TIMED_TWINS: usize = 19;

    #[test]
    fn every_whole_program_has_been_run_and_no_recording_is_left_over() {
        let needed = NeededRecordings::of(&Course::built_in().unwrap()).unwrap();
        for name in needed.simulated_programs.keys() {
            assert!(
                BUILT_IN.contains(name),
                "{name} is missing or stale: run `warpscope lessons record`"
            );
        }
        let present = needed.names().filter(|name| BUILT_IN.contains(name));
        assert_eq!(
            present.count(),
            BUILT_IN.files().count(),
            "a recording is left over"
        );
    }

    #[test]
    fn every_step_has_recordings_of_its_present_kernel_from_a_real_device() {
        let mut course = Course::built_in().unwrap();
        course.lessons.retain(|lesson| lesson.id != PARTLY_RECORDED);
        let mut needed = NeededRecordings::of(&course).unwrap();
        needed
            .timings
            .retain(|_, timing| timing.job.input.name.ends_with(".cl"));
        course
            .lessons
            .retain(|lesson| lesson.number >= FIRST_WITH_TIMED_TWINS);
        needed
            .timings
            .extend(NeededRecordings::of(&course).unwrap().timings);
        for name in needed.names() {
            assert!(
                BUILT_IN.contains(name),
                "{name} is missing or stale: run `warpscope lessons record`"
            );
        }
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
