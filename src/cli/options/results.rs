//! The flags that say what a kernel should give.

use std::path::PathBuf;

use crate::engine::{self, Job};
use crate::source::Result;

#[derive(clap::Args)]
pub struct ResultOptions {
    /// What a buffer should hold afterwards, as in sum=64 or 'c=file("c.npy")'; may be repeated
    #[arg(long, value_name = "NAME=VALUE", help_heading = Self::HEADING)]
    expect: Vec<String>,

    /// Expect what the kernel in this file gives for the same inputs
    #[arg(long, value_name = "FILE", help_heading = Self::HEADING)]
    against: Option<PathBuf>,

    /// The relative error that a float may have, as in 1e-3 [default: what rounding explains]
    #[arg(long, value_name = "ERROR", help_heading = Self::HEADING)]
    #[arg(value_parser = parse_tolerance)]
    tolerance: Option<f64>,
}

impl ResultOptions {
    pub const HEADING: &str = "Results";

    pub fn apply_to(&self, job: &mut Job) {
        job.request.expectations = self.expect.clone();
        job.tolerance = self.tolerance;
    }

    pub fn open_reference(&self, job: &mut Job) -> Result<()> {
        if let Some(path) = &self.against {
            job.against = Some(engine::open_reference(path, &job.input)?);
        }
        Ok(())
    }
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    let error = text.parse().ok().filter(|error| (0.0..1.0).contains(error));
    error.ok_or("write a number from 0 up to 1, such as 1e-3")
}
