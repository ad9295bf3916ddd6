//! Opens whatever the user names: a kernel, an Oclgrind `.sim` file, or a saved trace.

use std::path::{Path, PathBuf};

use super::Job;
use crate::launch::SimFile;
use crate::source::{Error, MAX_FILE_BYTES, Result, decode, read_limited, read_text};
use crate::trace::{Trace, is_trace};

const MAX_TRACE_BYTES: u64 = 512 << 20;

pub enum Opened {
    Kernel(Box<Job>),
    Trace(Box<Trace>),
}

/// `job` holds everything but the file.
pub fn open(path: &Path, mut job: Job) -> Result<Opened> {
    let name = if path == Path::new("-") {
        "standard input".into()
    } else {
        path.display().to_string()
    };
    let bytes = read_limited(
        path,
        if path.is_file() {
            MAX_TRACE_BYTES
        } else {
            MAX_FILE_BYTES
        },
    )?;
    if is_trace(&bytes) || name.ends_with(".wstrace") {
        return Trace::load(&name, &bytes).map(|trace| Opened::Trace(trace.into()));
    }
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::new(
            format!(
                "`{name}` is larger than the limit of {} MiB for source",
                MAX_FILE_BYTES >> 20
            ),
            "move its data into a `.npy` or CSV file",
        ));
    }
    job.path = path.display().to_string();
    let folder = |path: &Path| Some(path.parent().map_or(PathBuf::new(), Path::to_path_buf));
    (job.input.text, job.input.folder, job.input.name) =
        (decode(&name, &bytes)?, folder(path), name);
    if path
        .extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("sim"))
    {
        let sim = SimFile::parse(&job.input.name, &job.input.text)?;
        let kernel = Some(path.with_file_name(&sim.program))
            .filter(|beside| beside.exists())
            .unwrap_or(sim.program.clone().into());
        (job.input.text, job.input.folder, job.input.name) = (
            read_text(&kernel)?,
            folder(&kernel),
            kernel.display().to_string(),
        );
        job.request.kernel.get_or_insert(sim.kernel.clone());
        job.request.sim_file = Some(sim);
    }
    Ok(Opened::Kernel(job.into()))
}
