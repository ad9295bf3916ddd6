//! The recordings from a real GPU that ship with the lessons.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::Course;
use crate::engine::{DeviceJob, Job, Selection};
use crate::source::{Error, Result};
use crate::trace::Trace;

static RECORDINGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/recordings");

/// `None` for a job on a machine that only the simulator has.
fn file_name(job: &Job) -> Option<String> {
    let mut launches = flate2::Crc::new();
    launches.update(job.request.launches.concat().as_bytes());
    let is_real = job.request.warp_size.is_none_or(|size| size == 32) && job.request.arch.is_none();
    is_real.then(|| format!("{}-{:08x}.wstrace", job.input.name.replace('.', "-"), launches.sum()))
}

/// The recording of exactly this text and launch, if there is one.
pub fn recording_of(job: &Job) -> Option<Trace> {
    let name = file_name(job)?;
    Trace::load(&name, RECORDINGS.get_file(&name)?.contents())
        .ok()
        .filter(|trace| trace.files[0].text == job.input.text)
}

impl Course {
    /// Each launch that a GPU can run, by the name of its recording.
    fn recordable(&self) -> Result<BTreeMap<String, Job>> {
        let jobs = self.lessons.iter().flat_map(|lesson| (0..lesson.steps.len()).map(|step| lesson.job(step)));
        Ok(jobs.collect::<Result<Vec<_>>>()?.into_iter().filter_map(|(job, _)| Some((file_name(&job)?, job))).collect())
    }

    pub fn record(&self, device: &DeviceJob, folder: &Path) -> Result<Vec<PathBuf>> {
        std::fs::create_dir_all(folder).map_err(|cause| {
            Error::new(format!("cannot make `{}`: {cause}", folder.display()), "choose a folder that you may write to")
        })?;
        let record = |(name, job): (String, Job)| {
            let trace = Job { device: Some(device.clone()), ..job }.record(&Selection::default())?;
            trace.save(&folder.join(&name)).map(|()| folder.join(name))
        };
        self.recordable()?.into_iter().map(record).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Origin;

    #[test]
    fn every_launch_has_a_recording_of_its_present_text_from_a_gpu() {
        let jobs = Course::built_in().unwrap().recordable().unwrap();
        assert_eq!(jobs.len(), RECORDINGS.files().count(), "a recording is missing or left over");
        for (name, job) in jobs {
            let trace = recording_of(&job).unwrap_or_else(|| panic!("{name} is stale: run `warpscope lessons record`"));
            assert!(
                matches!(trace.origin, Origin::Device { inferred: false, ref device, .. } if device.contains("NVIDIA"))
            );
        }
    }
}
