//! The limits that a machine and a kernel put on a launch's shape and shared memory.
//!
//! Every client of a [`Gpu`](super::Gpu) checks a launch here before it makes it.

use crate::arch::{Arch, Dim, MAX_BLOCK_SIZE, MAX_BLOCK_THREADS, MAX_GRID_SIZE, Shape};
use crate::lang::token::Name;
use crate::lang::tree::{Function, FunctionId, Program};
use crate::lang::types::Space;
use crate::source::{Diagnostic, grouped};

const KIB: u64 = 1024;
/// The simulator's own limits. A GPU has neither.
const MAX_AXIS_THREADS: u64 = u32::MAX as u64;
const MAX_THREADS: u64 = 1 << 40;

/// Why a launch cannot be made.
#[derive(Clone, Debug, PartialEq)]
pub enum LimitViolation {
    /// The grid or the block has a size of 0 along some axis.
    ZeroSize,
    /// OpenCL's global size is not a whole number of blocks.
    UnevenGlobalSize {
        global: Dim,
        block: Dim,
    },
    TooManyThreadsInBlock {
        shape: Shape,
    },
    BlockTooLong {
        axis: usize,
        size: u32,
    },
    GridTooLong {
        axis: usize,
        size: u32,
    },
    TooLargeToSimulate {
        threads: u64,
    },
    /// The block is not the one that the kernel's `reqd_work_group_size` names.
    NotTheRequiredBlock {
        kernel: Name,
        required: Dim,
        block: Dim,
    },
    /// The block has more threads than the kernel's `__launch_bounds__` allows.
    OverLaunchBounds {
        kernel: Name,
        limit: u32,
        threads: u64,
    },
    /// The arrays that the kernel declares with a fixed size are too large by themselves.
    TooMuchStaticShared {
        arch: String,
        bytes: u64,
        limit: u64,
        /// The limit for static and dynamic shared memory together.
        total_limit: u64,
    },
    /// Static and dynamic shared memory together are too large.
    TooMuchShared {
        arch: String,
        bytes: u64,
        limit: u64,
    },
    /// The kernel waits for its whole grid, and the machine cannot hold all the blocks at once.
    GridNotResident {
        arch: String,
        blocks: u64,
        limit: u64,
    },
    /// A multiprocessor has too little of some resource to hold even one block.
    OutOfResources {
        arch: String,
        threads: u64,
        resource: &'static str,
    },
}

/// The grid for an OpenCL launch, which counts threads where CUDA counts blocks.
pub fn grid_for_global_size(global: Dim, block: Dim) -> Result<Dim, LimitViolation> {
    if block.count() == 0 {
        return Err(LimitViolation::ZeroSize);
    }
    let mut grid = Dim::default();
    for axis in 0..3 {
        if !global.0[axis].is_multiple_of(block.0[axis]) {
            return Err(LimitViolation::UnevenGlobalSize { global, block });
        }
        grid.0[axis] = global.0[axis] / block.0[axis];
    }
    Ok(grid)
}

/// Checks a shape against the limits that all machines share, and against the kernel's attributes.
pub fn check_shape(shape: Shape, kernel: &Function) -> Result<(), LimitViolation> {
    let threads = shape.threads();
    if threads == 0 {
        return Err(LimitViolation::ZeroSize);
    }
    if shape.block.count() > MAX_BLOCK_THREADS {
        return Err(LimitViolation::TooManyThreadsInBlock { shape });
    }
    if let Some(axis) = axis_over_limit(shape.block, MAX_BLOCK_SIZE) {
        let size = shape.block.0[axis];
        return Err(LimitViolation::BlockTooLong { axis, size });
    }
    if let Some(axis) = axis_over_limit(shape.grid, MAX_GRID_SIZE) {
        let size = shape.grid.0[axis];
        return Err(LimitViolation::GridTooLong { axis, size });
    }
    let has_long_axis = (0..3).any(|axis| shape.extent(axis) > MAX_AXIS_THREADS);
    if has_long_axis || threads > MAX_THREADS {
        return Err(LimitViolation::TooLargeToSimulate { threads });
    }
    check_attributes(shape.block, kernel)
}

fn axis_over_limit(sizes: Dim, limits: [u32; 3]) -> Option<usize> {
    (0..3).find(|&axis| sizes.0[axis] > limits[axis])
}

fn check_attributes(block: Dim, kernel: &Function) -> Result<(), LimitViolation> {
    if let Some(required) = kernel.block_size.map(Dim)
        && required != block
    {
        return Err(LimitViolation::NotTheRequiredBlock {
            kernel: kernel.name.clone(),
            required,
            block,
        });
    }
    if let Some(limit) = kernel.most_threads
        && block.count() > limit.into()
    {
        return Err(LimitViolation::OverLaunchBounds {
            kernel: kernel.name.clone(),
            limit,
            threads: block.count(),
        });
    }
    Ok(())
}

/// The shared memory that one block takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SharedMemoryUse {
    /// The arrays that the kernel declares with a fixed size.
    pub static_bytes: u64,
    /// What the launch sizes: the `extern __shared__` array, and OpenCL's local arguments.
    pub dynamic_bytes: u64,
}

impl SharedMemoryUse {
    pub fn new(program: &Program, kernel: FunctionId, dynamic_bytes: u64) -> SharedMemoryUse {
        let static_bytes = program
            .variables_used(kernel, Space::Shared)
            .into_iter()
            .map(|id| program.layouts.size(&program.variables[id].ty))
            .sum();
        SharedMemoryUse {
            static_bytes,
            dynamic_bytes,
        }
    }

    pub fn total(self) -> u64 {
        self.static_bytes.saturating_add(self.dynamic_bytes)
    }
}

/// Checks that a multiprocessor of `arch` can hold one block.
pub fn check_resources(
    block: Dim,
    shared: SharedMemoryUse,
    arch: &Arch,
) -> Result<(), LimitViolation> {
    let static_limit = arch.static_shared_kib * KIB;
    let total_limit = arch.block_shared_kib * KIB;
    if shared.static_bytes > static_limit {
        return Err(LimitViolation::TooMuchStaticShared {
            arch: arch.name.clone(),
            bytes: shared.static_bytes,
            limit: static_limit,
            total_limit,
        });
    }
    if shared.total() > total_limit {
        return Err(LimitViolation::TooMuchShared {
            arch: arch.name.clone(),
            bytes: shared.total(),
            limit: total_limit,
        });
    }
    let (resident_blocks, resource) = arch.occupancy(block.count(), shared.total());
    if resident_blocks == 0 {
        return Err(LimitViolation::OutOfResources {
            arch: arch.name.clone(),
            threads: block.count(),
            resource,
        });
    }
    Ok(())
}

/// Checks that every block of a cooperative launch can be on the machine at once.
pub fn check_residency(
    shape: Shape,
    shared: SharedMemoryUse,
    arch: &Arch,
) -> Result<(), LimitViolation> {
    let (per_multiprocessor, _) = arch.occupancy(shape.block.count(), shared.total());
    let limit = per_multiprocessor * u64::from(arch.multiprocessors);
    let blocks = shape.grid.count();
    if blocks > limit {
        return Err(LimitViolation::GridNotResident {
            arch: arch.name.clone(),
            blocks,
            limit,
        });
    }
    Ok(())
}

impl LimitViolation {
    /// The diagnostic has no span, since only the client knows where the launch was written.
    pub fn into_diagnostic(self) -> Diagnostic {
        const PUT_ALONG_X: &str = "put the long side along x";
        const USE_LESS_SHARED: &str =
            "work on a smaller tile at a time, or keep the data in global memory";
        match self {
            LimitViolation::ZeroSize => Diagnostic::new("a launch cannot have a size of 0")
                .help("to round a division up, write `(n + 255) / 256`"),
            LimitViolation::UnevenGlobalSize { global, block } => {
                let message =
                    format!("the local size {block} does not divide the global size {global}");
                let rounded = round_up(global, block);
                Diagnostic::new(message).help(format!(
                    "round the global size up to {rounded}, and guard the kernel with `if (i < n)`"
                ))
            }
            LimitViolation::TooManyThreadsInBlock { shape } => {
                let threads = shape.block.count();
                let diagnostic = Diagnostic::new(format!(
                    "a block of {threads} threads is over the limit of {MAX_BLOCK_THREADS}"
                ));
                if shape.rank() == 1 {
                    let blocks = shape.threads().div_ceil(256);
                    diagnostic.help(format!("use more blocks, as in `<<<{blocks}, 256>>>`"))
                } else {
                    diagnostic.help("use more blocks, each of `(16, 16)` or at most `(32, 32)`")
                }
            }
            LimitViolation::BlockTooLong { axis, size } => {
                let limit = MAX_BLOCK_SIZE[axis];
                let axis = Dim::AXES[axis];
                let message = format!("a block can be at most {limit} along {axis}, not {size}");
                Diagnostic::new(message).help(PUT_ALONG_X)
            }
            LimitViolation::GridTooLong { axis, size } => {
                let limit = MAX_GRID_SIZE[axis];
                let axis = Dim::AXES[axis];
                let message = format!("a grid can be at most {limit} along {axis}, not {size}");
                Diagnostic::new(message).help(PUT_ALONG_X)
            }
            LimitViolation::GridNotResident {
                arch,
                blocks,
                limit,
            } => {
                let message = format!(
                    "a grid that syncs must be resident at once, and this {arch} holds {} of its \
                     {} blocks",
                    grouped(limit),
                    grouped(blocks)
                );
                Diagnostic::new(message).help(
                    "launch no more blocks than that and give each thread a grid-stride loop, or \
                     split the kernel in two at the sync",
                )
            }
            LimitViolation::TooLargeToSimulate { threads } => {
                let message = format!("{} threads are too many to simulate", grouped(threads));
                Diagnostic::new(message)
                    .help("the limits are 2³² along an axis and 2⁴⁰ in all; use a smaller grid")
            }
            LimitViolation::NotTheRequiredBlock {
                kernel,
                required,
                block,
            } => {
                let message = format!("`{kernel}` requires a block of {required}, not {block}");
                Diagnostic::new(message)
                    .help("launch it with that size, or change its `reqd_work_group_size`")
            }
            LimitViolation::OverLaunchBounds {
                kernel,
                limit,
                threads,
            } => {
                let message =
                    format!("`{kernel}` allows at most {limit} threads in a block, not {threads}");
                Diagnostic::new(message)
                    .help("launch smaller blocks, or raise its `__launch_bounds__`")
            }
            LimitViolation::TooMuchStaticShared {
                arch,
                bytes,
                limit,
                total_limit,
            } => {
                let message = format!(
                    "a block needs {} bytes of shared memory of fixed size, and {arch} allows {}",
                    grouped(bytes),
                    grouped(limit)
                );
                let diagnostic = Diagnostic::new(message).help(USE_LESS_SHARED);
                if bytes > total_limit {
                    return diagnostic;
                }
                let kib = total_limit / KIB;
                diagnostic.help(format!(
                    "memory that the launch sizes may go up to {kib} KiB, if the host first sets \
                     `cudaFuncAttributeMaxDynamicSharedMemorySize`"
                ))
            }
            LimitViolation::TooMuchShared { arch, bytes, limit } => {
                let message = format!(
                    "a block needs {} bytes of shared memory, and {arch} allows {}",
                    grouped(bytes),
                    grouped(limit)
                );
                Diagnostic::new(message).help(USE_LESS_SHARED)
            }
            LimitViolation::OutOfResources {
                arch,
                threads,
                resource,
            } => {
                let message = format!(
                    "a block of {threads} threads needs more {resource} than a multiprocessor of \
                     {arch} has"
                );
                Diagnostic::new(message).help(
                    "launch smaller blocks, or choose another machine with `--arch` or \
                     `--registers`",
                )
            }
        }
    }
}

/// The smallest global size that holds `global` and is a whole number of blocks.
fn round_up(global: Dim, block: Dim) -> Dim {
    Dim(std::array::from_fn(|axis| {
        let blocks = global.0[axis].div_ceil(block.0[axis]);
        blocks.saturating_mul(block.0[axis])
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::types::Type;

    fn kernel() -> Function {
        Function {
            name: "k".into(),
            span: Default::default(),
            parameters: Vec::new(),
            result: Type::Void,
            body: Default::default(),
            built_in: false,
            block_size: None,
            most_threads: None,
        }
    }

    fn shape(grid: [u32; 3], block: [u32; 3]) -> Shape {
        Shape {
            grid: Dim(grid),
            block: Dim(block),
        }
    }

    fn fit_shared(static_bytes: u64, dynamic_bytes: u64) -> Result<(), LimitViolation> {
        let shared = SharedMemoryUse {
            static_bytes,
            dynamic_bytes,
        };
        check_resources(Dim([32, 1, 1]), shared, &Arch::named("sm_90").unwrap())
    }

    #[test]
    fn a_shape_may_reach_each_limit_but_not_pass_it() {
        let check = |grid, block| check_shape(shape(grid, block), &kernel());
        assert_eq!(check([1, 65535, 1], [16, 1, 64]), Ok(()));
        assert_eq!(check([0, 1, 1], [32, 1, 1]), Err(LimitViolation::ZeroSize));
        assert!(matches!(
            check([1, 1, 1], [33, 32, 1]),
            Err(LimitViolation::TooManyThreadsInBlock { .. })
        ));
        assert_eq!(
            check([1, 1, 1], [1, 1, 65]),
            Err(LimitViolation::BlockTooLong { axis: 2, size: 65 })
        );
        assert!(matches!(
            check([1, 65536, 1], [1, 1, 1]),
            Err(LimitViolation::GridTooLong { axis: 1, .. })
        ));
        assert_eq!(
            check([1 << 22, 1, 1], [1024, 1, 1]),
            Err(LimitViolation::TooLargeToSimulate { threads: 1 << 32 })
        );
    }

    #[test]
    fn a_kernels_attributes_limit_its_block() {
        let mut required = kernel();
        required.block_size = Some([8, 8, 1]);
        assert_eq!(check_shape(shape([1; 3], [8, 8, 1]), &required), Ok(()));
        assert!(matches!(
            check_shape(shape([1; 3], [64, 1, 1]), &required),
            Err(LimitViolation::NotTheRequiredBlock { .. })
        ));

        let mut bounded = kernel();
        bounded.most_threads = Some(64);
        assert_eq!(check_shape(shape([1; 3], [64, 1, 1]), &bounded), Ok(()));
        assert!(matches!(
            check_shape(shape([1; 3], [65, 1, 1]), &bounded),
            Err(LimitViolation::OverLaunchBounds { limit: 64, .. })
        ));
    }

    #[test]
    fn a_global_size_is_a_whole_number_of_blocks() {
        let block = Dim([16, 4, 1]);
        let grid = grid_for_global_size(Dim([64, 8, 1]), block);
        assert_eq!(grid, Ok(Dim([4, 2, 1])));

        let uneven = grid_for_global_size(Dim([65, 8, 1]), block).unwrap_err();
        assert!(uneven.into_diagnostic().help[0].contains("up to (80, 8)"));

        let empty = grid_for_global_size(Dim([64, 1, 1]), Dim([0, 1, 1]));
        assert_eq!(empty, Err(LimitViolation::ZeroSize));
    }

    #[test]
    fn dynamic_shared_memory_may_pass_the_static_limit() {
        assert_eq!(fit_shared(48 * KIB, 100 * KIB), Ok(()));
        assert!(matches!(
            fit_shared(48 * KIB + 1, 0),
            Err(LimitViolation::TooMuchStaticShared { .. })
        ));
        assert!(matches!(
            fit_shared(4, u64::MAX),
            Err(LimitViolation::TooMuchShared { .. })
        ));
    }

    #[test]
    fn a_block_must_fit_in_the_register_file() {
        let mut arch = Arch::named("sm_90").unwrap();
        arch.registers = 128;
        let shared = SharedMemoryUse {
            static_bytes: 0,
            dynamic_bytes: 0,
        };
        assert_eq!(check_resources(Dim([512, 1, 1]), shared, &arch), Ok(()));
        assert!(matches!(
            check_resources(Dim([1024, 1, 1]), shared, &arch),
            Err(LimitViolation::OutOfResources {
                resource: "registers",
                ..
            })
        ));
    }
}
