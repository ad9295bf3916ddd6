//! What warpscope leaves out, so that each is refused by name.

use crate::source::{Diagnostic, Span};

struct Feature {
    name: &'static str,
    instead: &'static str,
    /// The identifiers that give it away. A trailing `*` matches any ending.
    words: &'static str,
}

const FEATURES: &[Feature] = &[
    Feature {
        name: "images and textures",
        instead: "pass the data as a plain buffer and index it",
        words: "image1d* image2d* image3d* sampler_t read_image* write_image* get_image_* texture surface tex1D* tex2D* \
                tex3D* texCubemap* surf1D* surf2D* surf3D* cudaTextureObject_t cudaSurfaceObject_t",
    },
    Feature {
        name: "inline assembly",
        instead: "use the built-in function that does the same",
        words: "asm __asm __asm__",
    },
    Feature {
        name: "`goto`",
        instead: "use `break`, `continue`, `return` or a flag",
        words: "goto",
    },
    Feature {
        name: "libraries such as CUB, Thrust and cuRAND",
        instead: "write the operation out in the kernel, where its lanes can be seen",
        words: "cub thrust cute cutlass curand* cublas* cufft* cuComplex cuFloatComplex cuDoubleComplex cuda",
    },
    Feature {
        name: "PyTorch's C++ library",
        instead: "take plain pointers and sizes",
        words: "torch at c10",
    },
    Feature {
        name: "tensor-core operations",
        instead: "multiply with plain loops",
        words: "nvcuda wmma",
    },
    Feature {
        name: "16-bit floating point",
        instead: "use `float`",
        words: "half half2 half3 half4 half8 half16 __half* __nv_bfloat16* nv_bfloat16* __float2half* __float2bfloat16* \
                __bfloat16* vload_half* vstore_half* vloada_half* vstorea_half*",
    },
    Feature {
        name: "device-side launch",
        instead: "give each kernel a `// launch:` line of its own",
        words: "enqueue_kernel queue_t get_default_queue ndrange_* cudaDeviceSynchronize cudaLaunchDevice",
    },
    Feature {
        name: "allocation inside a kernel",
        instead: "pass a buffer from the launch, or use an array of fixed size",
        words: "malloc free new delete alloca",
    },
    Feature {
        name: "exceptions",
        instead: "return an error code",
        words: "throw try",
    },
    Feature {
        name: "cooperative groups other than blocks and tiles",
        instead: "use `this_thread_block()` and `tiled_partition<N>()`; to sync the grid, launch twice",
        words: "this_grid grid_group coalesced_threads coalesced_group this_cluster cluster_group labeled_partition \
                binary_partition memcpy_async",
    },
    Feature {
        name: "OpenCL 2.0's work-group functions",
        instead: "use local memory and `barrier`",
        words: "work_group_*",
    },
    Feature {
        name: "`#pragma pack` of 2 or 4",
        instead: "pack to 1, and write the padding as fields",
        words: "__pack__",
    },
    Feature {
        name: "OpenCL 2.0's atomic types",
        instead: "use a plain `int` with `atomic_add`, `atomic_xchg` or `atomic_cmpxchg`",
        words: "atomic_int atomic_uint atomic_long atomic_ulong atomic_float atomic_flag* atomic_fetch_* atomic_load* atomic_store* \
 atomic_exchange* atomic_compare_* atomic_init atomic_work_item_fence",
    },
    Feature {
        name: "the host's library in a kernel",
        instead: "print with `printf`, and pass random numbers in a buffer",
        words: "cout cerr endl rand srand",
    },
    Feature {
        name: "reading the clock",
        instead: "time the kernel from outside it",
        words: "clock clock64",
    },
];

pub fn refuse(span: Span, feature: &str, instead: &str) -> Diagnostic {
    Diagnostic::at(span, format!("warpscope does not support {feature}")).help(instead)
}

/// The refusal for `word`, which nothing in the file declares.
pub fn by_word(word: &str, span: Span) -> Option<Diagnostic> {
    let matches = |pattern: &str| {
        pattern
            .strip_suffix('*')
            .map_or(pattern == word, |prefix| word.starts_with(prefix))
    };
    let feature = FEATURES
        .iter()
        .find(|feature| feature.words.split_whitespace().any(matches))?;
    let quoted = if feature.name.contains(word) {
        String::new()
    } else {
        format!(" (`{word}`)")
    };
    Some(refuse(
        span,
        &format!("{}{quoted}", feature.name),
        feature.instead,
    ))
}
