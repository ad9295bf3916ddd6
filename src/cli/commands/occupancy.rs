//! `warpscope occupancy`: says how many blocks a multiprocessor holds, and what limits them.

use std::path::{Path, PathBuf};

use super::Command;
use crate::cli::options::KernelOptions;
use crate::cli::report::occupancy::{BlockDemand, OccupancyReport};
use crate::cli::{Status, output};
use crate::engine::Job;
use crate::launch::{Plan, Request, choose_arch};
use crate::source::{Error, Result};

const EXAMPLES: &str = "Example:
  warpscope occupancy --block 256 --registers 64 --shared 16384";

/// Say how many blocks a multiprocessor holds, and what limits them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A kernel, whose launch gives the block, the grid and the shared memory
    file: Option<PathBuf>,

    /// Bytes of shared memory for each block
    #[arg(long, value_name = "BYTES")]
    shared: Option<u64>,

    /// Print the figures as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    kernel: KernelOptions,
}

impl Command for Arguments {
    const NAME: &str = "occupancy";

    fn run(self) -> Result<Status> {
        let (job, mut demand) = match &self.file {
            Some(file) => self.demand_of_kernel(file)?,
            None => {
                let job = self.kernel.job();
                let demand = demand_of_flags(&job.request)?;
                (job, demand)
            }
        };
        if let Some(bytes) = self.shared {
            demand.shared_bytes = bytes;
        }
        let arch = choose_arch(&job.input, &job.request)?;
        let report = OccupancyReport::new(&arch, demand);
        if self.json {
            output::json(&report.to_json())?;
            return Ok(Status::Success);
        }
        let assumes_registers = job.request.registers.is_none();
        output::data(|out| {
            report.write_summary(out, assumes_registers)?;
            report.write_chart(out)?;
            if job.request.arch.is_none() {
                report.write_other_archs(out)?;
            }
            Ok(())
        })?;
        Ok(Status::Success)
    }
}

impl Arguments {
    /// The job of a kernel file, and what the blocks of its first launch need.
    fn demand_of_kernel(&self, file: &Path) -> Result<(Job, BlockDemand)> {
        let mut job = self.kernel.open_kernel(file)?;
        let plan = Plan::new(&job.input, &job.request)?;
        let shape = plan.launches[0].shape;
        let demand = BlockDemand {
            threads: shape.block.count(),
            shared_bytes: plan.shared_bytes(0),
            grid_blocks: Some(shape.grid.count()),
        };
        // Only a device's own compiler knows how many registers the kernel takes.
        if let Some(device) = &job.device
            && job.request.registers.is_none()
        {
            let (_ptx, registers) = job.compiled(device)?;
            job.request.registers = registers;
        }
        Ok((job, demand))
    }
}

fn demand_of_flags(request: &Request) -> Result<BlockDemand> {
    let Some(threads) = size_of_flag("--block", request.block.as_deref())? else {
        return Err(Error::new(
            "occupancy depends on the size of a block",
            "pass `--block 256`, or a kernel file",
        ));
    };
    let grid_blocks = size_of_flag("--grid", request.grid.as_deref())?;
    let grid_threads = size_of_flag("--global", request.global.as_deref())?;
    Ok(BlockDemand {
        threads,
        shared_bytes: 0,
        grid_blocks: grid_blocks.or(grid_threads.map(|all| all.div_ceil(threads))),
    })
}

/// The number of threads or blocks that `flag` gives, if it was passed.
fn size_of_flag(flag: &str, text: Option<&str>) -> Result<Option<u64>> {
    let Some(text) = text else {
        return Ok(None);
    };
    match product_of_extents(text) {
        Some(size) => Ok(Some(size)),
        None => Err(Error::new(
            format!("`{text}` is no size for `{flag}`"),
            "give it one such as `256` or `16,16`",
        )),
    }
}

fn product_of_extents(text: &str) -> Option<u64> {
    let mut product: u64 = 1;
    for extent in text.trim_matches(['(', ')']).split([',', 'x', 'X']) {
        product = product.checked_mul(extent.trim().parse().ok()?)?;
    }
    (product > 0).then_some(product)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_the_product_of_its_extents() {
        for text in ["256", "16,16", "16x16", "(8, 8, 4)"] {
            assert_eq!(product_of_extents(text), Some(256), "{text}");
        }
        for text in ["0", "16,0", "16,", "n", "4294967296x4294967296"] {
            assert_eq!(product_of_extents(text), None, "{text}");
        }
    }
}
