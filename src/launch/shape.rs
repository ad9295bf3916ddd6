//! Holds a launch's sizes against what the machine and the kernel allow.

use super::Launch;
use crate::arch::{Arch, Dim, MAX_BLOCK_SIZE, MAX_BLOCK_THREADS, MAX_GRID_SIZE, Shape};
use crate::lang::tree::{Function, Program};
use crate::lang::types::Space;
use crate::source::{Diagnostic, Span, grouped};

const AXES: [&str; 3] = ["x", "y", "z"];

/// OpenCL counts threads where CUDA counts blocks.
pub fn grid_for(global: Dim, block: Dim, span: Span) -> Result<Dim, Diagnostic> {
    if global
        .0
        .iter()
        .zip(block.0)
        .all(|(threads, size)| threads % size == 0)
    {
        return Ok(Dim(std::array::from_fn(|axis| {
            global.0[axis] / block.0[axis]
        })));
    }
    let rounded = Dim(std::array::from_fn(|axis| {
        global.0[axis]
            .div_ceil(block.0[axis])
            .saturating_mul(block.0[axis])
    }));
    let error = Diagnostic::at(
        span,
        format!("the local size {block} does not divide the global size {global}"),
    );
    Err(error.help(format!(
        "round the global size up to {rounded}, and guard the kernel with `if (i < n)`"
    )))
}

/// The largest block within `wish` that divides `global`, as an OpenCL driver would choose one.
pub fn block_dividing(global: Dim, wish: Dim) -> Dim {
    Dim(std::array::from_fn(|axis| {
        (1..=wish.0[axis])
            .rev()
            .find(|size| global.0[axis].is_multiple_of(*size))
            .unwrap_or(1)
    }))
}

pub fn check_shape(
    shape: Shape,
    kernel: &Function,
    grid_span: Span,
    block_span: Span,
) -> Result<(), Diagnostic> {
    let threads = shape.block.count();
    if threads > MAX_BLOCK_THREADS {
        let help = match shape.rank() {
            1 => format!(
                "use more blocks, as in `<<<{}, 256>>>`",
                shape.threads().div_ceil(256)
            ),
            _ => "use more blocks, each of `(16, 16)` or at most `(32, 32)`".into(),
        };
        return Err(Diagnostic::at(
            block_span,
            format!("a block of {threads} threads is over the limit of {MAX_BLOCK_THREADS}"),
        )
        .help(help));
    }
    for (what, sizes, limits, span) in [
        ("block", shape.block, MAX_BLOCK_SIZE, block_span),
        ("grid", shape.grid, MAX_GRID_SIZE, grid_span),
    ] {
        if let Some(axis) = (0..3).find(|&axis| sizes.0[axis] > limits[axis]) {
            let error = Diagnostic::at(
                span,
                format!(
                    "a {what} can be at most {} along {}, not {}",
                    limits[axis], AXES[axis], sizes.0[axis]
                ),
            );
            return Err(error.help("put the long side along x"));
        }
    }
    if (0..3).any(|axis| shape.extent(axis) > u32::MAX.into()) || shape.threads() > 1 << 40 {
        let error = Diagnostic::at(
            grid_span,
            format!(
                "{} threads are too many to simulate",
                grouped(shape.threads())
            ),
        );
        return Err(
            error.help("the limits are 2³² along an axis and 2⁴⁰ in all; use a smaller grid")
        );
    }
    match (kernel.block_size.map(Dim), kernel.most_threads) {
        (Some(required), _) if required != shape.block => {
            let error = Diagnostic::at(
                block_span,
                format!(
                    "`{}` requires a block of {required}, not {}",
                    kernel.name, shape.block
                ),
            );
            Err(error.help("launch it with that size, or change its `reqd_work_group_size`"))
        }
        (_, Some(most)) if threads > most.into() => {
            let error = Diagnostic::at(
                block_span,
                format!(
                    "`{}` allows at most {most} threads in a block, not {threads}",
                    kernel.name
                ),
            );
            Err(error.help("launch smaller blocks, or raise its `__launch_bounds__`"))
        }
        _ => Ok(()),
    }
}

pub fn check_fit(
    launch: &Launch,
    program: &Program,
    arch: &Arch,
    span: Span,
) -> Result<(), Diagnostic> {
    let (fixed, all) = (
        super::static_shared_bytes(program, launch.kernel),
        launch.shared_bytes(program),
    );
    let arrays = program
        .variables_used(launch.kernel, Space::Shared)
        .into_iter()
        .map(|id| &program.variables[id]);
    let largest = arrays
        .max_by_key(|array| program.layouts.size(&array.ty))
        .map_or(span, |array| array.span);
    let too_much = |span: Span, bytes: u64, limit: u64, which: &str| {
        Diagnostic::at(
            span,
            format!(
                "a block needs {} bytes of shared memory{which}, and {} allows {}",
                grouped(bytes),
                arch.name,
                grouped(limit * 1024)
            ),
        )
        .help("work on a smaller tile at a time, or keep the data in global memory")
    };
    if fixed > arch.static_shared_kib * 1024 {
        let error = too_much(largest, fixed, arch.static_shared_kib, " of fixed size");
        let has_more = fixed <= arch.block_shared_kib * 1024;
        return Err(if has_more {
            error.help(format!(
                "memory that the launch sizes may go up to {} KiB",
                arch.block_shared_kib
            ))
        } else {
            error
        });
    }
    if all > arch.block_shared_kib * 1024 {
        return Err(too_much(span, all, arch.block_shared_kib, ""));
    }
    match arch.occupancy(launch.shape.block.count(), all) {
        (0, resource) => {
            let error = Diagnostic::at(
                span,
                format!(
                    "a block of {} threads needs more {resource} than a multiprocessor of {} has",
                    launch.shape.block.count(),
                    arch.name
                ),
            );
            Err(error.help(
                "launch smaller blocks, or choose another machine with `--arch` or `--registers`",
            ))
        }
        _ => Ok(()),
    }
}
