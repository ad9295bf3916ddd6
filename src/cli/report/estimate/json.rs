//! An estimate as JSON.

use serde_json::{Value, json};

use super::Named;
use crate::estimate::{Count, GpuModel, LaunchEstimate};

/// The first estimate's fields stand at the top, and a second one's under `other`.
pub fn to_json(gpu: &GpuModel, sides: &[Named]) -> Value {
    let mut report = side_json(gpu, &sides[0]);
    if let Some(other) = sides.get(1) {
        report["other"] = side_json(gpu, other);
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

pub fn launch_json(launch: &LaunchEstimate) -> Value {
    let mut lines = Vec::new();
    for line in &launch.lines {
        lines.push(json!({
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
        "l1_hit_rate": launch.l1_hit_rate(),
        "l2_hit_rate": launch.l2_hit_rate(),
        "dram_read_bytes": work[Count::DramReadBytes].round(),
        "dram_write_bytes": work[Count::DramWriteBytes].round(),
        "dram_gb_per_second": launch.dram_gb_per_second(),
    })
}
