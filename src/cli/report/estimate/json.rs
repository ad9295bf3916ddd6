//! An estimate as JSON.

use serde_json::{Value, json};

use super::{Named, compared};
use crate::estimate::{Count, GpuModel, LaunchEstimate, Verdict};

/// The first estimate's fields stand at the top, and a second one's under `versus`.
pub fn to_json(gpu: &GpuModel, sides: &[Named]) -> Value {
    let mut report = side_json(gpu, &sides[0]);
    if let [first, second] = sides {
        let (verdict, words) = compared([first, second]);
        report["versus"] = side_json(gpu, second);
        report["verdict"] = json!(words);
        report["faster"] = match verdict {
            Verdict::Faster { winner, .. } => json!(["first", "second"][winner]),
            Verdict::TooClose => Value::Null,
        };
    }
    report
}

fn side_json(gpu: &GpuModel, side: &Named) -> Value {
    json!({
        "origin": "estimated",
        "file": side.file,
        "gpu": gpu.name,
        "gpu_basis": gpu.basis,
        "microseconds": side.estimate.microseconds,
        "launches": Vec::from_iter(side.estimate.launches.iter().map(launch_json)),
    })
}

fn launch_json(launch: &LaunchEstimate) -> Value {
    let mut lines = Vec::new();
    for line in &launch.lines {
        lines.push(json!({
            "file": line.file,
        "line": line.line,
            "text": line.text,
            "microseconds": line.microseconds,
            "bound_by": line.bound,
        }));
    }
    let work = &launch.work;
    json!({
        "kernel": launch.kernel,
        "grid": launch.shape.grid,
        "block": launch.shape.block,
        "microseconds": launch.microseconds,
        "range": launch.range,
        "bound_by": launch.bound_by,
        "limits": launch.limits,
        "lines": lines,
        "advice": Vec::from_iter(launch.advice.iter().map(ToString::to_string)),
        "doubts": Vec::from_iter(launch.doubts.iter().map(ToString::to_string)),
        "registers": launch.registers,
        "occupancy": launch.residency.occupancy,
        "waves": launch.residency.waves(),
        "sampled_blocks": launch.sampled_blocks,
        "instructions": work[Count::Issued].round(),
        "flops": work[Count::Flops].round(),
        "gflops": launch.gflops(),
        "shared_wavefronts": work[Count::SharedWavefronts].round(),
        "sectors": work[Count::Sectors].round(),
        "l1_hit_rate": work.l1_hit_rate(),
        "l2_hit_rate": work.l2_hit_rate(),
        "dram_read_bytes": work[Count::DramReadBytes].round(),
        "dram_write_bytes": work[Count::DramWriteBytes].round(),
        "dram_gb_per_second": launch.dram_gb_per_second(),
    })
}
