//! Names the file that holds a job's recording, and loads it.

use include_dir::{Dir, include_dir};

use super::timings::Measurement;
use crate::engine::{Job, Schedule};
use crate::lesson::ChosenMachine;
use crate::trace::Trace;

pub static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/recordings");

/// The folder, beside its kernels, that holds the recordings of an author's own course.
pub const RECORDINGS_FOLDER: &str = "recordings";
/// The hexadecimal digits of the checksum in a file's name.
const CHECKSUM_DIGITS: usize = 8;

/// The recording of exactly this text and launch, if there is one.
pub fn recording_of(job: &Job, on_cpu: bool) -> Option<Trace> {
    let name = trace_file_name(job, on_cpu)?;
    Trace::load(&name, &read(job, &name)?).ok()
}

/// What `exec` recorded of a whole program, on the simulator.
pub fn recorded_program(job: &Job) -> Option<Trace> {
    let name = program_file_name(job)?;
    Trace::load(&name, &read(job, &name)?).ok()
}

pub fn program_file_name(job: &Job) -> Option<String> {
    file_name(job, "exec.wstrace")
}

pub fn recorded_measurement(job: &Job) -> Option<Measurement> {
    let name = timing_file_name(job)?;
    serde_json::from_slice(&read(job, &name)?).ok()
}

pub fn trace_file_name(job: &Job, on_cpu: bool) -> Option<String> {
    file_name(job, if on_cpu { "cpu.wstrace" } else { "wstrace" })
}

pub fn timing_file_name(job: &Job) -> Option<String> {
    file_name(job, "json")
}

/// Such as `diverge-cl-0a1b2c3d.wstrace`. The checksum is of the text and the launch, so an edit finds no recording.
///
/// `None` for a job that only the simulator can run.
fn file_name(job: &Job, ending: &str) -> Option<String> {
    if !ChosenMachine::of(job).is_real() || job.schedule != Schedule::InOrder {
        return None;
    }
    let mut crc = flate2::Crc::new();
    crc.update(job.input.text.as_bytes());
    crc.update(job.command("").as_bytes());
    let checksum = crc.sum();
    let kernel = job.input.name.replace(['.', '/', '\\'], "-");
    Some(format!("{kernel}-{checksum:0CHECKSUM_DIGITS$x}.{ending}"))
}

/// Whether a name has the form that [`file_name`] gives.
pub fn is_recording_name(name: &str) -> bool {
    let (stem, _) = name.split_once('.').unwrap_or((name, ""));
    let Some((kernel, checksum)) = stem.rsplit_once('-') else {
        return false;
    };
    checksum.len() == CHECKSUM_DIGITS && (kernel.ends_with("-cl") || kernel.ends_with("-cu"))
}

/// Reads a file from the folder beside the job's kernel, or else from those that are built in.
fn read(job: &Job, name: &str) -> Option<Vec<u8>> {
    if let Some(folder) = &job.input.folder
        && let Ok(bytes) = std::fs::read(folder.join(RECORDINGS_FOLDER).join(name))
    {
        return Some(bytes);
    }
    Some(BUILT_IN.get_file(name)?.contents().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(text: &str) -> Job {
        let mut job = Job::default();
        job.input.name = "odd.cl".into();
        job.input.text = text.into();
        job
    }

    #[test]
    fn an_edit_changes_the_name() {
        assert_ne!(timing_file_name(&job("a")), timing_file_name(&job("b")));
    }

    #[test]
    fn only_our_own_names_are_taken_for_recordings() {
        assert!(is_recording_name(&trace_file_name(&job(""), true).unwrap()));
        assert!(!is_recording_name("notes-20260101.json"));
    }

    #[test]
    fn a_schedule_that_no_device_obeys_has_no_recording() {
        let mut job = job("");
        job.schedule = Schedule::Lanes;
        assert_eq!(trace_file_name(&job, false), None);
    }
}
