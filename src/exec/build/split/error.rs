//! The mistakes in host code that splitting finds before the compiler can.

use std::path::PathBuf;

use crate::lang::token::Name;

#[derive(Debug, PartialEq)]
pub struct SplitError {
    pub cause: SplitCause,
    pub file: PathBuf,
    pub line: u32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SplitCause {
    #[error("this `<<<` is not a whole launch")]
    MalformedLaunch,
    #[error("`{0}` is launched, but it is not a kernel")]
    NotAKernel(Name),
}

impl SplitCause {
    pub fn remedy(&self) -> &'static str {
        match self {
            SplitCause::MalformedLaunch => "write `kernel<<<blocks, threads>>>(arguments)`",
            SplitCause::NotAKernel(_) => {
                "start it with `__global__`, which has two underscores on each side"
            }
        }
    }
}
