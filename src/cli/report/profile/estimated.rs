//! The part of a profile that comes from the estimate: hit rates, DRAM's bytes, and each line's time.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::cli::report::header_name;
use crate::estimate::{Count, Estimate, GpuModel, Work};
use crate::trace::Trace;

pub struct Estimated {
    pub gpu: String,
    pub microseconds: f64,
    pub work: Work,
    /// The blocks that were sampled, and all that there are.
    pub blocks: (u64, u64),
    /// The time of each file and line, the longest first.
    pub lines: Vec<((u32, u32), f64)>,
}

impl Estimated {
    /// The sum over the launches of `trace`.
    pub fn of(gpu: &GpuModel, estimate: &Estimate, trace: &Trace) -> Estimated {
        let mut work = Work::default();
        let mut sampled = 0;
        let mut all = 0;
        let mut times: BTreeMap<(u32, u32), f64> = BTreeMap::new();
        for launch in &estimate.launches {
            work.add(&launch.work, 1.0);
            sampled += launch.sampled_blocks;
            all += launch.residency.blocks;
            for line in &launch.lines {
                let file = trace.files.iter().position(|file| file.name == line.file);
                *times
                    .entry((file.unwrap_or(0) as u32, line.line))
                    .or_default() += line.microseconds;
            }
        }
        let mut lines = Vec::from_iter(times);
        lines.sort_by(|a, b| b.1.total_cmp(&a.1));
        Estimated {
            gpu: gpu.name.clone(),
            microseconds: estimate.microseconds,
            work,
            blocks: (sampled, all),
            lines,
        }
    }

    /// The metrics have Nsight Compute's names.
    pub fn to_json(&self, trace: &Trace) -> Value {
        let mut lines = Vec::new();
        for &((file, line), microseconds) in &self.lines {
            let mut fields = json!({"line": line, "microseconds": microseconds});
            if let Some(name) = header_name(trace, file) {
                fields["file"] = json!(name);
            }
            lines.push(fields);
        }
        let percent = |rate: Option<f64>| rate.map(|rate| 100.0 * rate);
        json!({
            "gpu": self.gpu,
            "microseconds": self.microseconds,
            "blocks_sampled": self.blocks.0,
            "l1tex__t_sector_hit_rate.pct": percent(self.work.l1_hit_rate()),
            "lts__t_sector_hit_rate.pct": percent(self.work.l2_hit_rate()),
            "dram__bytes_read.sum": self.work[Count::DramReadBytes].round() as u64,
            "dram__bytes_write.sum": self.work[Count::DramWriteBytes].round() as u64,
            "lines": lines,
        })
    }
}
