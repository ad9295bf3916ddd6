//! The flags that say how to compile and launch a kernel.

use std::path::PathBuf;

use crate::engine::Job;

const HEADING: &str = "Launch";

#[derive(clap::Args)]
pub struct LaunchOptions {
    /// Replace the file's launches, as in 'scale<<<4, 256>>>(n = 1000, x = iota(1000))'; may be repeated
    #[arg(long, value_name = "TEXT", help_heading = HEADING)]
    launch: Vec<String>,

    /// The kernel to run, if the file has several
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    kernel: Option<String>,

    /// Blocks in the grid, as 4 or 4,4
    #[arg(long, value_name = "SIZE", help_heading = HEADING)]
    grid: Option<String>,

    /// Threads in a block, as 256 or 16,16
    #[arg(long, visible_alias = "local", value_name = "SIZE", help_heading = HEADING)]
    block: Option<String>,

    /// Threads in the whole grid, as OpenCL counts
    #[arg(long, value_name = "SIZE", conflicts_with = "grid", help_heading = HEADING)]
    global: Option<String>,

    /// Replace one argument or `// let:` of the launch, as in n=1000 or 'x=iota(64)'
    #[arg(long, value_name = "NAME=VALUE", help_heading = HEADING)]
    set: Vec<String>,

    /// Fill `random(...)` buffers with other numbers
    #[arg(long, value_name = "N", help_heading = HEADING)]
    #[arg(default_value_t = 0, hide_default_value = true)]
    input_seed: u64,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = HEADING)]
    define: Vec<String>,

    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "FOLDER", help_heading = HEADING)]
    include: Vec<PathBuf>,
}

impl LaunchOptions {
    pub fn apply_to(&self, job: &mut Job) {
        job.request.launches = self.launch.clone();
        job.request.kernel = self.kernel.clone();
        job.request.grid = self.grid.clone();
        job.request.block = self.block.clone();
        job.request.global = self.global.clone();
        job.request.settings = self.set.clone();
        job.request.input_seed = self.input_seed;
        job.input.defines = self.define.clone();
        job.input.include_folders = self.include.clone();
    }
}
