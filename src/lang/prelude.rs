//! The texts that are read beside the user's file: the built-in library, and the macros of `-D`.
//!
//! The library's core is always read, before the file. Each of its other parts is read only for a file that mentions
//! it, and after that file, so a part defines no macro for the user.

use rustc_hash::FxHashSet;

use super::Dialect;
use super::preprocess::{MacroTable, Preprocessor};
use super::token::Token;

/// The number in `Sources` of the user's file, which is added first.
pub const USER_FILE: u32 = 0;
/// The number in `Sources` of the built-in library's core, which is added next.
pub const LIBRARY_FILE: u32 = 1;

macro_rules! library_text {
    ($path:literal) => {
        include_str!(concat!("../../cl/library/", $path))
    };
}

const COMMON: &str = library_text!("common.h");
const OPENCL: &str = library_text!("opencl.h");
const CUDA: &str = library_text!("cuda.h");

/// Kernels get Linux's sizes of types on every system. A whole program has its own system's macros instead.
const PLATFORM_MACROS: &str = "#define __linux__ 1\n#define __unix__ 1\n#define __LP64__ 1\n";

struct Part {
    text: &'static str,
    /// The words that need it, between spaces. A trailing `*` matches any ending.
    words: &'static str,
}

impl Part {
    fn is_needed_by(&self, words: &FxHashSet<&str>) -> bool {
        let mut patterns = self.words.split_whitespace();
        patterns.any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => words.iter().any(|word| word.starts_with(start)),
            None => words.contains(pattern),
        })
    }
}

const CUDA_TEXTURE_WORDS: &str = "texture* surface* tex1D* tex2D* tex3D* texCubemap* surf1D* \
                                  surf2D* surf3D* cudaTexture* cudaSurface*";
const OPENCL_IMAGE_WORDS: &str = "image1d* image2d* image3d*";

/// Each part comes after those that it builds on, whose words include its own.
static CUDA_PARTS: &[Part] = &[
    Part {
        text: library_text!("cuda/std.h"),
        words: "std cuda __pipeline_*",
    },
    Part {
        text: library_text!("cuda/half.h"),
        words: "half half2 __half* nv_half* __nv_half* nv_bfloat* __nv_bfloat* __float2half* \
                __float2bfloat* __floats2* __float22* __double2half __double2bfloat16 __int2half* \
                __uint2half* __bfloat* __ushort_as_* __short_as_* __h* wmma",
    },
    Part {
        text: library_text!("cuda/rounding.h"),
        words: "__fadd_* __fsub_* __fmul_* __fdiv_* __frcp_* __fsqrt_* __fmaf_* __fma_* __dadd_* \
                __dsub_* __dmul_* __ddiv_* __drcp_* __dsqrt_*",
    },
    Part {
        text: library_text!("cuda/simd.h"),
        words: "__v* __dp2a_* __nv_bswap* __fns",
    },
    Part {
        text: library_text!("cuda/complex.h"),
        words: "cuComplex cuFloatComplex cuDoubleComplex make_cu*",
    },
    Part {
        text: library_text!("cuda/groups.h"),
        words: "cooperative_groups",
    },
    Part {
        text: library_text!("cuda/libcu.h"),
        words: "cuda __pipeline_*",
    },
    Part {
        text: library_text!("cuda/curand.h"),
        words: "curand*",
    },
    Part {
        text: library_text!("cuda/xorwow_jumps.h"),
        words: "curand*",
    },
    Part {
        text: library_text!("texels.h"),
        words: CUDA_TEXTURE_WORDS,
    },
    Part {
        text: library_text!("cuda/texture.h"),
        words: CUDA_TEXTURE_WORDS,
    },
    Part {
        text: library_text!("cuda/wmma.h"),
        words: "wmma",
    },
    Part {
        text: library_text!("cuda/ptx.h"),
        words: "asm __asm __asm__",
    },
];

static OPENCL_PARTS: &[Part] = &[
    Part {
        text: library_text!("opencl/half.h"),
        words: "vload_half* vstore_half* vloada_half* vstorea_half*",
    },
    Part {
        text: library_text!("opencl/atomics.h"),
        words: "atomic_int* atomic_uint* atomic_long atomic_ulong atomic_float atomic_double \
                atomic_size_t atomic_ptrdiff_t atomic_flag atomic_work_item_fence memory_order*",
    },
    Part {
        text: library_text!("opencl/work_group.h"),
        words: "work_group_*",
    },
    Part {
        text: library_text!("opencl/extensions.h"),
        words: "sub_group_clustered_* sub_group_rotate sub_group_non_uniform_* bit_reverse \
                bitfield_* dot_acc_sat* dot_4x8packed_* async_work_group_copy_fence",
    },
    Part {
        text: library_text!("texels.h"),
        words: OPENCL_IMAGE_WORDS,
    },
    Part {
        text: library_text!("opencl/image.h"),
        words: OPENCL_IMAGE_WORDS,
    },
];

/// What a file is compiled for.
#[derive(Clone, Copy)]
pub struct Compilation {
    pub dialect: Dialect,
    /// The value of `__CUDA_ARCH__`.
    pub cuda_arch: u32,
    /// Whether the host's compiler builds the rest of the file, so that types must be as its headers have them.
    pub is_whole_program: bool,
}

impl Compilation {
    /// The core of the built-in library.
    pub fn core(self) -> String {
        if self.dialect == Dialect::OpenCl {
            return format!("{COMMON}{OPENCL}");
        }
        let setting = if self.is_whole_program {
            "#define __WS_WHOLE_PROGRAM 1\n"
        } else {
            PLATFORM_MACROS
        };
        format!(
            "{COMMON}{setting}#define __CUDA_ARCH__ {}\n{CUDA}",
            self.cuda_arch
        )
    }

    /// The parts of the library that `file` needs, and that the tokens read `earlier` did not.
    fn parts(self, file: &[Token], earlier: &[Token]) -> String {
        let parts = match self.dialect {
            Dialect::Cuda => CUDA_PARTS,
            Dialect::OpenCl => OPENCL_PARTS,
        };
        let words = words_of(file);
        let earlier_words = words_of(earlier);
        let needed = parts
            .iter()
            .filter(|part| part.is_needed_by(&words) && !part.is_needed_by(&earlier_words));
        needed.map(|part| part.text).collect()
    }

    /// The tokens of those parts. They see only `core_macros`.
    pub fn read_parts(
        self,
        file: &[Token],
        earlier: &[Token],
        preprocessor: &mut Preprocessor,
        core_macros: MacroTable,
    ) -> Vec<Token> {
        let text = self.parts(file, earlier);
        if text.is_empty() {
            return Vec::new();
        }
        let parts = preprocessor.sources.add("built-in library", text, true);
        preprocessor.run_apart(parts, None, core_macros)
    }
}

fn words_of(tokens: &[Token]) -> FxHashSet<&str> {
    let words = tokens.iter().filter(|token| token.is_word());
    words.map(|token| token.text.as_str()).collect()
}

/// Every text of CUDA's library.
pub fn all_cuda_texts() -> impl Iterator<Item = &'static str> {
    let parts = CUDA_PARTS.iter().map(|part| part.text);
    [COMMON, CUDA].into_iter().chain(parts)
}

/// A `#define` for each `NAME=VALUE`. A bare `NAME` is defined as 1.
pub fn define_directives(defines: &[String]) -> String {
    let mut text = String::new();
    for define in defines {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        text += &format!("#define {name} {value}\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::parse::Parser;
    use crate::lang::parse::syntax::Decl;
    use crate::lang::preprocess::HeaderSearch;
    use crate::lang::token::lex;
    use crate::source::Sources;

    fn assert_parsed(declarations: &[Decl], sources: &Sources) {
        for declaration in declarations {
            match declaration {
                Decl::Invalid(invalid) => panic!(
                    "{:?} at {}",
                    invalid.error.cause,
                    sources.line(invalid.error.span)
                ),
                Decl::Namespace(_, members) => assert_parsed(members, sources),
                Decl::Struct(definition) => assert_parsed(&definition.members, sources),
                _ => {}
            }
        }
    }

    #[test]
    fn each_part_parses_with_only_the_parts_that_its_words_bring() {
        for (dialect, parts) in [(Dialect::Cuda, CUDA_PARTS), (Dialect::OpenCl, OPENCL_PARTS)] {
            let compilation = Compilation {
                dialect,
                cuda_arch: 900,
                is_whole_program: false,
            };
            for part in parts {
                let word = part.words.split([' ', '*']).next().unwrap();
                let text = compilation.core() + &compilation.parts(&lex(word, 0, 0), &[]);
                assert!(text.contains(part.text));
                let mut sources = Sources::default();
                let file = sources.add(word, text, true);
                let mut preprocessor = Preprocessor::new(sources, HeaderSearch::default());
                let tokens = preprocessor.run(file, None);
                assert_eq!(preprocessor.errors, []);
                assert_parsed(&Parser::new(dialect).library(tokens), &preprocessor.sources);
            }
        }
    }
}
