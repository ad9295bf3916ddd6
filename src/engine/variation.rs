//! Changes one setting of a job by its name, for sweeps, lessons and the scope's controls.

use super::error::{EngineError, ValueProblem};
use super::job::Job;
use crate::arch::Shape;
use crate::launch::Plan;
use crate::source::Result;

impl Job {
    /// The same job with another value for `block`, `grid`, `arch`, `warp-size`, `schedule`, an argument or a macro.
    pub fn with_value(&self, name: &str, value: &str) -> Result<Job> {
        let bad_value = |problem| EngineError::BadValue {
            name: name.into(),
            value: value.into(),
            problem,
        };
        let mut job = self.clone();
        match name {
            "block" => job.request.block = Some(value.into()),
            "grid" => job.request.grid = Some(value.into()),
            "arch" => job.request.arch = Some(value.into()),
            "warp-size" => {
                let lanes = value.parse().map_err(|_| ValueProblem::NotAWarpSize);
                job.request.warp_size = Some(lanes.map_err(bad_value)?);
            }
            "schedule" => {
                let schedule = value.parse().map_err(ValueProblem::NotASchedule);
                job.schedule = schedule.map_err(bad_value)?;
            }
            _ => job.set_argument_or_macro(name, value)?,
        }
        Ok(job)
    }

    fn set_argument_or_macro(&mut self, name: &str, value: &str) -> Result<()> {
        if self.has_parameter(name) {
            self.request.settings.push(format!("{name}={value}"));
            return Ok(());
        }
        if always_defines(&self.input.text, name) {
            let error = EngineError::BadValue {
                name: name.into(),
                value: value.into(),
                problem: ValueProblem::MacroIsFixed,
            };
            return Err(error.into());
        }
        let mut texts = std::iter::once(&self.input.text).chain(&self.request.launches);
        if !texts.any(|text| has_word(text, name)) {
            return Err(EngineError::UnknownSetting { name: name.into() }.into());
        }
        let defines = &mut self.input.defines;
        defines.retain(|define| define.split('=').next() != Some(name));
        defines.push(format!("{name}={value}"));
        Ok(())
    }

    /// Whether a kernel that the job launches has a parameter of this name.
    fn has_parameter(&self, name: &str) -> bool {
        let Ok(plan) = Plan::new(&self.input, &self.request) else {
            return false;
        };
        plan.launches.iter().enumerate().any(|(launch, planned)| {
            (0..planned.arguments.len()).any(|index| plan.parameter(launch, index).name == name)
        })
    }

    /// The same work in blocks of another size: the grid changes so that it still has as many threads.
    pub fn with_block_over_same_threads(&self, block: &str) -> Result<Job> {
        let mut job = self.with_value("block", block)?;
        let old = self.first_shape()?;
        let new = job.first_shape()?;
        let blocks_along = |axis: usize| old.extent(axis).div_ceil(new.block.0[axis].into());
        let [x, y, z] = [0, 1, 2].map(blocks_along);
        job.request.grid = match job.request.global {
            // A global size keeps the number of threads by itself.
            Some(_) => None,
            None => Some(format!("{x},{y},{z}")),
        };
        Ok(job)
    }

    fn first_shape(&self) -> Result<Shape> {
        Ok(Plan::new(&self.input, &self.request)?.launches[0].shape)
    }
}

/// Whether a source defines a macro with no test of whether the command line has done so.
fn always_defines(text: &str, name: &str) -> bool {
    let may_test = text.contains(&format!("ifndef {name}")) || text.contains("defined");
    text.contains(&format!("#define {name} ")) && !may_test
}

fn has_word(text: &str, word: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.any(|each| each == word)
}
