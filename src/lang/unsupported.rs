//! What warpscope leaves out of the languages, so that each is refused by name, with what to write instead.

use super::cause::{ErrorCause, explain};
use super::ptx::PtxLack;
use super::token::Name;
use crate::source::Diagnostic;

/// A use of something that is left out. Parsing and typing both meet these.
#[derive(Clone, Debug, PartialEq)]
pub enum Unsupported {
    /// An identifier that gives away one of the [`FEATURES`].
    Identifier(&'static Feature, Name),
    AssemblyInOpenCl,
    BitFields,
    /// `[*this]`
    CaptureOfObject,
    Destructors,
    DeviceSideLaunch,
    /// The name of a function, where it is not called.
    FunctionAsValue(Name),
    FunctionPointers,
    /// A `goto` whose label is in no block that holds it.
    GotoIntoBlock(Name),
    KernelCallingKernel,
    LaterUnionMemberInBraces,
    NestedCaseLabel,
    Ptx(PtxLack),
    Recursion,
    ReferenceFields,
    /// A `return` in GNU's `({ ... })`.
    ReturnInExpression,
    /// A type of `std` or `cuda` that the library lacks.
    StandardType(Name),
    VariadicFunctions,
    VariadicTemplates,
    VirtualFunctions,
    VirtualInheritance,
}

/// A feature that is recognised by its identifiers.
#[derive(Debug, PartialEq)]
pub struct Feature {
    name: &'static str,
    instead: &'static str,
    /// Separated by spaces. A trailing `*` matches any ending.
    identifiers: &'static str,
}

const DEVICE_SIDE_LAUNCH: Feature = Feature {
    name: "device-side launch",
    instead: "give each kernel a `// launch:` line of its own",
    identifiers: "enqueue_kernel enqueue_marker queue_t clk_event_t get_default_queue \
                  get_kernel_* ndrange_* create_user_event retain_event release_event \
                  is_valid_event set_user_event_status capture_event_profiling_info \
                  cudaDeviceSynchronize cudaLaunchDevice",
};

static FEATURES: &[Feature] = &[
    Feature {
        name: "this kind of texture or image",
        instead: "sample a plain or layered one of 1 to 3 dimensions, or a cube, with no mipmaps",
        identifiers: "tex1D* tex2D* tex3D* texCubemap* surf1D* surf2D* surf3D* surfCubemap* \
                      image2d_depth_t image2d_array_depth_t image2d_msaa* get_image_*",
    },
    Feature {
        name: "libraries such as CUB, Thrust and cuBLAS",
        instead: "write the operation out in the kernel, where its lanes can be seen",
        identifiers: "cub thrust cute cutlass cublas* cufft*",
    },
    Feature {
        name: "this part of cuRAND",
        instead: "use `curandState` or `curandStatePhilox4_32_10_t`, with a uniform, normal or \
                  log-normal distribution",
        identifiers: "curand*",
    },
    Feature {
        name: "PyTorch's C++ library",
        instead: "take plain pointers and sizes",
        identifiers: "torch at c10",
    },
    Feature {
        name: "floats of 8 bits or fewer",
        instead: "use `half` or `__nv_bfloat16`",
        identifiers: "__nv_fp8* __nv_fp6* __nv_fp4*",
    },
    Feature {
        name: "integers of 128 bits",
        instead: "use two `unsigned long long`s, with `__umul64hi` for a product's top half",
        identifiers: "__int128* __uint128_t",
    },
    DEVICE_SIDE_LAUNCH,
    Feature {
        name: "allocation inside a kernel",
        instead: "pass a buffer from the launch, or use an array of fixed size",
        identifiers: "malloc free new delete alloca",
    },
    Feature {
        name: "exceptions",
        instead: "return an error code",
        identifiers: "throw try",
    },
    Feature {
        name: "clusters and groups of several grids",
        instead: "use `this_thread_block()`, or `this_grid()` with a cooperative launch",
        identifiers: "this_cluster cluster_group __cluster* __threadfence_cluster this_multi_grid \
                      multi_grid_group",
    },
    Feature {
        name: "tiles of more than 32 threads",
        instead: "use tiles of 32, and combine their results through shared memory",
        identifiers: "block_tile_memory",
    },
    Feature {
        name: "asking which memory a pointer is in, and addresses within one memory",
        instead: "keep a plain pointer for each memory",
        identifiers: "__isGlobal __isShared __isConstant __isLocal __isGridConstant __cvta_* \
                      to_global to_local to_private get_fence",
    },
    Feature {
        name: "the `__nv_atomic_` functions",
        instead: "use `cuda::atomic_ref`, or `atomicAdd` and its kin",
        identifiers: "__nv_atomic_*",
    },
    Feature {
        name: "reading the clock in OpenCL",
        instead: "time the kernel from outside it",
        identifiers: "clock_read_*",
    },
    Feature {
        name: "pipes",
        instead: "pass a buffer, with an atomic counter for its end",
        identifiers: "pipe read_pipe write_pipe reserve_id_t reserve_read_pipe reserve_write_pipe \
                      commit_read_pipe commit_write_pipe get_pipe_* is_valid_reserve_id",
    },
    Feature {
        name: "stopping in a debugger or a profiler",
        instead: "open the kernel in the scope, and step to that line",
        identifiers: "__brkpt __prof_trigger",
    },
    Feature {
        name: "`#pragma pack` of 2 or 4",
        instead: "pack to 1, and write the padding as fields",
        identifiers: "__pack__",
    },
    Feature {
        name: "the host's library in a kernel",
        instead: "print with `printf`, and pass random numbers in a buffer",
        identifiers: "cout cerr endl rand srand",
    },
];

impl Unsupported {
    /// The feature that `name` gives away. Ask only about a name that the file does not declare.
    pub fn from_identifier(name: &str) -> Option<Unsupported> {
        let feature = FEATURES.iter().find(|feature| feature.is_named_by(name))?;
        Some(Unsupported::Identifier(feature, name.into()))
    }
}

impl Feature {
    fn is_named_by(&self, name: &str) -> bool {
        let mut patterns = self.identifiers.split_whitespace();
        patterns.any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == pattern,
        })
    }
}

impl ErrorCause for Unsupported {
    fn describe(&self) -> Diagnostic {
        match self {
            Self::Identifier(feature, name) if feature.name.contains(name.as_str()) => {
                refusal(feature.name, feature.instead)
            }
            Self::Identifier(feature, name) => {
                refusal(&format!("{} (`{name}`)", feature.name), feature.instead)
            }
            Self::BitFields => refusal("bit-fields", "use a whole integer, with shifts and masks"),
            Self::AssemblyInOpenCl => refusal(
                "inline assembly in OpenCL",
                "use the built-in function that does the same",
            ),
            Self::CaptureOfObject => refusal(
                "capturing `*this`",
                "copy the members that the lambda needs to variables",
            ),
            Self::Destructors => refusal("destructors", "call a method at the end of the scope"),
            Self::DeviceSideLaunch => refusal(DEVICE_SIDE_LAUNCH.name, DEVICE_SIDE_LAUNCH.instead),
            Self::FunctionAsValue(name) => refusal(
                "functions as values",
                &format!(
                    "to call it, write `{name}(...)`; to pass it, make the parameter's type a \
                     template's"
                ),
            ),
            Self::FunctionPointers => refusal(
                "pointers to functions",
                "call the function by name, or choose with `switch`",
            ),
            Self::KernelCallingKernel => refusal(
                "calling a kernel from a kernel",
                "move the shared code into a `__device__` function",
            ),
            Self::GotoIntoBlock(label) => explain(
                format!("there is no label `{label}` in a block that holds this `goto`"),
                "check its spelling; warpscope does not support a jump into an inner block, so \
                 use a flag for that",
            ),
            Self::Ptx(PtxLack::Instruction(opcode)) => refusal(
                &format!("the PTX instruction `{opcode}` with these operands"),
                "use the built-in function that does the same",
            ),
            Self::Ptx(PtxLack::Operand(operand)) => refusal(
                &format!("the PTX operand `{operand}`"),
                "use the built-in function or variable that gives the same",
            ),
            Self::ReturnInExpression => refusal(
                "`return` inside `({ ... })`",
                "make the macro a statement, or a function",
            ),
            Self::LaterUnionMemberInBraces => refusal(
                "naming a union's later member in braces",
                "assign the member on the next line",
            ),
            Self::NestedCaseLabel => refusal(
                "a `case` that is not directly inside its `switch`",
                "move the label out of the inner braces",
            ),
            Self::Recursion => refusal(
                "recursion",
                "write it as a loop, with an array for a stack if it needs one",
            ),
            Self::ReferenceFields => refusal(
                "a field that is a reference by a typedef",
                "write its `&` in the field's own declaration",
            ),
            Self::StandardType(name) => refusal(
                &format!("the standard library's `{name}` in a kernel"),
                "use a struct or an array of your own",
            ),
            Self::VariadicFunctions => refusal(
                "a variable number of arguments",
                "write an overload for each number",
            ),
            Self::VariadicTemplates => refusal(
                "variadic templates",
                "write an overload for each number of arguments",
            ),
            Self::VirtualFunctions => refusal("virtual functions", "call a plain method"),
            Self::VirtualInheritance => refusal("virtual inheritance", "leave out `virtual`"),
        }
    }
}

fn refusal(feature: &str, instead: &str) -> Diagnostic {
    explain(format!("warpscope does not support {feature}"), instead)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(name: &str) -> Option<String> {
        Some(Unsupported::from_identifier(name)?.describe().message)
    }

    #[test]
    fn only_a_starred_identifier_matches_longer_names() {
        let textures = "warpscope does not support this kind of texture or image (`tex3DGrad`)";
        assert_eq!(message("tex3DGrad").unwrap(), textures);
        assert_eq!(message("textures"), None);
    }

    #[test]
    fn an_identifier_is_not_quoted_twice() {
        assert_eq!(message("pipe").unwrap(), "warpscope does not support pipes");
    }
}
