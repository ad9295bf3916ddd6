//! What warpscope leaves out of the languages, so that each is refused by name, with what to write instead.

use super::cause::{ErrorCause, explain};
use super::token::Name;
use crate::source::Diagnostic;

/// A use of something that is left out. Parsing and typing both meet these.
#[derive(Clone, Debug, PartialEq)]
pub enum Unsupported {
    /// An identifier that gives away one of the [`FEATURES`].
    Identifier(&'static Feature, Name),
    BitFields,
    DeclarationInCondition,
    Destructors,
    DeviceSideLaunch,
    /// The name of a function, where it is not called.
    FunctionAsValue(Name),
    FunctionPointers,
    KernelCallingKernel,
    Lambdas,
    LaterUnionMemberInBraces,
    NestedCaseLabel,
    Recursion,
    ReferenceFields,
    StructuredBindings,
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
    identifiers: "enqueue_kernel queue_t get_default_queue ndrange_* cudaDeviceSynchronize cudaLaunchDevice",
};

static FEATURES: &[Feature] = &[
    Feature {
        name: "images and textures",
        instead: "pass the data as a plain buffer and index it",
        identifiers: "image1d* image2d* image3d* sampler_t read_image* write_image* get_image_* \
            texture surface tex1D* tex2D* tex3D* texCubemap* surf1D* surf2D* surf3D* \
            cudaTextureObject_t cudaSurfaceObject_t",
    },
    Feature {
        name: "inline assembly",
        instead: "use the built-in function that does the same",
        identifiers: "asm __asm __asm__",
    },
    Feature {
        name: "`goto`",
        instead: "use `break`, `continue`, `return` or a flag",
        identifiers: "goto",
    },
    Feature {
        name: "libraries such as CUB, Thrust and cuRAND",
        instead: "write the operation out in the kernel, where its lanes can be seen",
        identifiers: "cub thrust cute cutlass curand* cublas* cufft* cuComplex cuFloatComplex \
            cuDoubleComplex cuda",
    },
    Feature {
        name: "PyTorch's C++ library",
        instead: "take plain pointers and sizes",
        identifiers: "torch at c10",
    },
    Feature {
        name: "tensor-core operations",
        instead: "multiply with plain loops",
        identifiers: "nvcuda wmma",
    },
    Feature {
        name: "16-bit floating point",
        instead: "use `float`",
        identifiers: "half half2 half3 half4 half8 half16 __half* __nv_bfloat16* nv_bfloat16* \
            __float2half* __float2bfloat16* __bfloat16* vload_half* vstore_half* \
            vloada_half* vstorea_half*",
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
        name: "cooperative groups other than blocks and tiles",
        instead: "use `this_thread_block()` and `tiled_partition<N>()`; to sync the grid, launch twice",
        identifiers: "this_grid grid_group coalesced_threads coalesced_group this_cluster \
            cluster_group labeled_partition binary_partition memcpy_async",
    },
    Feature {
        name: "OpenCL 2.0's work-group functions",
        instead: "use local memory and `barrier`",
        identifiers: "work_group_*",
    },
    Feature {
        name: "`#pragma pack` of 2 or 4",
        instead: "pack to 1, and write the padding as fields",
        identifiers: "__pack__",
    },
    Feature {
        name: "OpenCL 2.0's atomic types",
        instead: "use a plain `int` with `atomic_add`, `atomic_xchg` or `atomic_cmpxchg`",
        identifiers: "atomic_int atomic_uint atomic_long atomic_ulong atomic_float atomic_flag* \
            atomic_fetch_* atomic_load* atomic_store* atomic_exchange* atomic_compare_* \
            atomic_init atomic_work_item_fence",
    },
    Feature {
        name: "the host's library in a kernel",
        instead: "print with `printf`, and pass random numbers in a buffer",
        identifiers: "cout cerr endl rand srand",
    },
    Feature {
        name: "reading the clock",
        instead: "time the kernel from outside it",
        identifiers: "clock clock64",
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
            Self::DeclarationInCondition => refusal(
                "a declaration inside a condition",
                "declare the variable on the line before",
            ),
            Self::Destructors => refusal("destructors", "call a method at the end of the scope"),
            Self::DeviceSideLaunch => refusal(DEVICE_SIDE_LAUNCH.name, DEVICE_SIDE_LAUNCH.instead),
            Self::FunctionAsValue(name) => refusal(
                "functions as values",
                &format!("to call it, write `{name}(...)`"),
            ),
            Self::FunctionPointers => refusal(
                "pointers to functions",
                "call the function by name, or choose with `switch`",
            ),
            Self::KernelCallingKernel => refusal(
                "calling a kernel from a kernel",
                "move the shared code into a `__device__` function",
            ),
            Self::Lambdas => refusal(
                "lambdas",
                "write a `__device__` function, or a struct with `operator()`",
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
            Self::ReferenceFields => refusal("references as fields", "hold a pointer"),
            Self::StructuredBindings => {
                refusal("structured bindings", "name the struct, and use its fields")
            }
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
        let textures = "warpscope does not support images and textures (`tex2DLod`)";
        assert_eq!(message("tex2DLod").unwrap(), textures);
        assert_eq!(message("textures"), None);
    }

    #[test]
    fn an_identifier_is_not_quoted_twice() {
        assert_eq!(
            message("goto").unwrap(),
            "warpscope does not support `goto`"
        );
    }
}
