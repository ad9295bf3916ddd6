//! Opens whatever the user names: a kernel, an Oclgrind `.sim` file, or a saved trace.

use std::path::{Path, PathBuf};

use super::error::EngineError;
use super::job::Job;
use crate::lang::{Input, Unit};
use crate::launch::{SimFile, choose_arch, code_of};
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
    // Only a plain file may be as large as a trace, so that an endless pipe is refused quickly.
    let max_bytes = if path.is_file() {
        MAX_TRACE_BYTES
    } else {
        MAX_FILE_BYTES
    };
    let bytes = read_limited(path, max_bytes)?;
    if is_trace(&bytes) || name.ends_with(".wstrace") {
        return Ok(Opened::Trace(Box::new(Trace::load(&name, &bytes)?)));
    }
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(EngineError::SourceTooLarge { name }.into());
    }
    let text = decode(&name, &bytes)?;
    job.path = path.display().to_string();
    let extension = path.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("sim") {
        use_sim_file(&mut job, path, SimFile::parse(&name, &text)?)?;
    } else {
        set_source(&mut job.input, path, name, text);
    }
    Ok(Opened::Kernel(Box::new(job)))
}

/// Reads the kernel for `--against`, with the same macros and header folders as `judged`.
pub fn open_reference(path: &Path, judged: &Input) -> Result<Input> {
    let mut input = judged.clone();
    set_source(
        &mut input,
        path,
        path.display().to_string(),
        read_text(path)?,
    );
    Ok(input)
}

impl Job {
    /// The front end's warnings about the file and its headers. A file that does not compile has its errors instead.
    pub fn warnings(&self) -> Option<Error> {
        // Most files have nothing that could lead to one, and need not be compiled for this.
        const SIGNS: [&str; 4] = ["\\\n", "include \"", "__device__", "std::"];
        let text = &self.input.text;
        if !SIGNS.iter().any(|sign| text.contains(sign)) {
            return None;
        }
        let (input, _) = code_of(&self.input).ok()?;
        let arch = choose_arch(&input, &self.request).ok()?;
        let mut unit = Unit::new(&input, arch.cuda_arch()).ok()?;
        if text.contains("std::") {
            unit.type_plain_kernels();
        }
        Some(Error::of(unit.warnings(), unit.sources()))
    }
}

/// A `.sim` file names its program, which is looked for beside it and then from the working directory.
fn use_sim_file(job: &mut Job, path: &Path, sim: SimFile) -> Result<()> {
    let beside = path.with_file_name(&sim.program);
    let program = if beside.exists() {
        beside
    } else {
        PathBuf::from(&sim.program)
    };
    let name = program.display().to_string();
    set_source(&mut job.input, &program, name, read_text(&program)?);
    job.request.kernel.get_or_insert(sim.kernel.clone());
    job.request.sim_file = Some(sim);
    Ok(())
}

fn set_source(input: &mut Input, path: &Path, name: String, text: String) {
    input.name = name;
    input.text = text;
    input.folder = Some(path.parent().unwrap_or(Path::new("")).to_path_buf());
}
