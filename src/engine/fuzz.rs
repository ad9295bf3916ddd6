//! The entry point of the fuzz target.

use std::time::{Duration, Instant};

use super::job::Job;
use super::simulator::Watch;
use super::thread::spawn;
use crate::sim::Selection;
use crate::source::decode;

const NAME: &str = "fuzz";
const TIME: Duration = Duration::from_millis(20);
const MAX_BUFFER_BYTES: u64 = 1 << 20;
const MAX_STEPS: u64 = 2000;
const MAX_RECORDED_STEPS: usize = 1000;

/// Compiles and briefly runs whatever `bytes` hold, as a file with no access to others. It must never panic.
#[doc(hidden)]
pub fn fuzz(bytes: &[u8]) {
    let Ok(text) = decode(NAME, bytes) else {
        return;
    };
    let mut job = Job::default();
    job.input.name = NAME.into();
    job.input.text = text;
    job.request.max_bytes = Some(MAX_BUFFER_BYTES);
    job.limits.max_steps = MAX_STEPS;
    job.limits.deadline = Some(Instant::now() + TIME);
    job.watch = Watch::CHECKS_AND_COSTS;
    let selection = Selection {
        blocks: Some([0].into()),
        max_steps: MAX_RECORDED_STEPS,
        values: true,
    };
    // Rendering an error is part of what is tested.
    let work = move || job.record(&selection).map_err(|error| error.render(false));
    if let Ok(thread) = spawn(work)
        && let Err(panic) = thread.join()
    {
        std::panic::resume_unwind(panic);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::mutants::{assert_survives, samples};

    #[test]
    fn no_damaged_kernel_or_program_panics() {
        let mut sources = Vec::new();
        for folder in ["results", "findings", "programs"] {
            sources.extend(samples(&format!("tests/cases/{folder}"), &["cl", "cu"]));
        }
        assert_survives(&sources, 150, fuzz);
    }

    #[test]
    fn no_damaged_launch_expectation_or_notebook_panics() {
        let kernel = "__global__ void k(float* x, int n) { x[threadIdx.x] = n; }";
        let sources = [
            format!("// launch: k<<<(1, 2), 4, 16>>>(x = random((2, 4), -1, 1), n = 3)\n// expect: x = fill((2, 4), 3)\n{kernel}"),
            format!("// launch: k<<<1, 2>>>([[1, 2], [3, 4]], 1 << 2)\n// expect: x = [4, 4, 3, 4]\n{kernel}"),
            format!(r#"{{"cells": [{{"cell_type": "code", "source": ["%%writefile k.cu\n", "{kernel}\n"]}}], "nbformat": 4}}"#),
            format!("import cupy\nk = cupy.RawKernel(r'''\nextern \"C\" {kernel}\n''', 'k')\nk((1,), (4,), (x, 3))\n"),
            format!("Why is this slow?\n\n```cuda\n{kernel}\n```\nI call `k<<<1, 4>>>(x, 3);`\n"),
            r#"__global__ void k(int* x) { asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, 4; selp.b32 %0, 1, 0, p; }" : "=r"(x[0]) : "r"(x[1])); }"#.into(),
        ];
        assert_survives(&sources, 150, fuzz);
    }
}
