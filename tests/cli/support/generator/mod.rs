//! Makes random OpenCL kernels whose results the language defines exactly, and which have no races.
//!
//! Arithmetic that could overflow is done unsigned, divisors are made safe, loops are bounded, floats stay finite and
//! use only correctly rounded operations, and barriers stand where every thread reaches them.
//!
//! The docs name kernels by their seeds. To add, drop or reorder a random draw changes the kernel of every seed.

mod expression;
mod statement;

use std::ops::Range;

use fastrand::Rng;

/// Each function has a variable of each of these types, named `v_char` and so on.
const INTEGERS: [&str; 8] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
];

const PRELUDE: &str = "\
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { char tag; int pair[2]; ushort low; long wide; } Record;
";

/// The variables that each function has besides its integers.
const OTHER_VARIABLES: &str = "\
float v_float = id * 0.375f - 9;
double v_double = 1.0 / (id + 3);
uint4 vec = (uint4)(id, 7u, (uint2)(v_uint));
uint array[4] = {id, 5};
Record rec = {3, {id, -4}};
";

const KERNEL_PROLOGUE: &str = "\
local uint tile[64];
uint id = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
uint lid = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
";

/// Each thread stores its integers, and after them these. Adding zero turns -0.0 into 0.0.
const OTHER_STORES: &str = "\
mine[8] = as_uint(v_float + 0.0f);
mine[9] = as_ulong(v_double + 0.0);
mine[10] = as_ulong(vec.lo ^ vec.hi);
mine[11] = array[0] ^ array[1] ^ array[2] ^ array[3];
mine[12] = rec.tag ^ rec.pair[0] ^ rec.pair[1] ^ rec.low ^ rec.wide;
";
const STORES_PER_THREAD: u32 = 13;

#[derive(Clone, Copy)]
struct LaunchShape {
    /// The grid and the block, in the launch notation.
    sizes: &'static str,
    threads: u32,
}

const SHAPES: [LaunchShape; 4] = [
    LaunchShape {
        sizes: "2, 48",
        threads: 96,
    },
    LaunchShape {
        sizes: "1, 64",
        threads: 64,
    },
    LaunchShape {
        sizes: "(2, 2), (8, 3)",
        threads: 96,
    },
    LaunchShape {
        sizes: "3, (4, 2, 5)",
        threads: 120,
    },
];

/// One file that holds a kernel and a launch for each seed. Kernel `k7` writes the buffers `out7` and `sums7`.
pub fn file(seeds: Range<u64>) -> String {
    let mut text = PRELUDE.to_string();
    for seed in seeds {
        text += &Generator::new(seed).program();
    }
    text
}

/// The type in which arithmetic on `ty` is done, so that it wraps and never overflows.
fn wrapping_type(ty: &str) -> &'static str {
    if ty.ends_with("long") {
        "ulong"
    } else {
        "uint"
    }
}

/// A method that takes a `depth` nests at most about that deep.
struct Generator {
    random: Rng,
    seed: u64,
    /// Only the helper may return early, and only the kernel may call it or use atomics.
    in_helper: bool,
    /// How many loops enclose the statement that is being made.
    loop_depth: usize,
    /// Gives each loop counter a name of its own.
    statement_count: usize,
}

impl Generator {
    fn new(seed: u64) -> Generator {
        Generator {
            random: Rng::with_seed(seed),
            seed,
            in_helper: false,
            loop_depth: 0,
            statement_count: 0,
        }
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    /// A launch comment, a helper function and a kernel.
    fn program(&mut self) -> String {
        let seed = self.seed;
        let LaunchShape { sizes, threads } = self.pick(&SHAPES);
        let outputs = STORES_PER_THREAD * threads;
        let arguments = format!("out{seed} = zeros({outputs}), sums{seed} = zeros(4)");
        let helper = self.helper();
        let kernel = self.kernel();
        format!("// launch: k{seed}<<<{sizes}>>>({arguments})\n{helper}{kernel}")
    }

    fn helper(&mut self) -> String {
        self.in_helper = true;
        let mut text = format!("uint helper{}(uint id, Record* outer) {{\n", self.seed);
        text += &self.variables();
        text += &self.statements(2);
        text += "outer->low ^= v_ushort;\n";
        text += &format!("return {};\n}}\n", self.integer("uint", 2));
        self.in_helper = false;
        text
    }

    fn kernel(&mut self) -> String {
        let seed = self.seed;
        let parameters = format!("global ulong* out{seed}, global uint* sums{seed}");
        let mut text = format!("kernel void k{seed}({parameters}) {{\n{KERNEL_PROLOGUE}");
        text += &self.variables();
        for _ in 0..2 {
            text += &self.statements(3);
            text += &self.exchange_through_tile();
        }
        text += &self.statements(3);
        text += &format!("global ulong* mine = out{seed} + {STORES_PER_THREAD} * id;\n");
        for (slot, ty) in INTEGERS.iter().enumerate() {
            text += &format!("mine[{slot}] = v_{ty};\n");
        }
        text + OTHER_STORES + "}\n"
    }

    fn exchange_through_tile(&mut self) -> String {
        let value = self.integer("uint", 2);
        let index = self.integer("uint", 1);
        format!(
            "tile[lid] = {value};\n\
             barrier(CLK_LOCAL_MEM_FENCE);\n\
             v_uint ^= tile[{index} % size];\n\
             barrier(CLK_LOCAL_MEM_FENCE);\n"
        )
    }

    /// Declares the variables, with values that differ from thread to thread.
    fn variables(&mut self) -> String {
        let mut text = String::new();
        for ty in INTEGERS {
            let offset = self.random.u8(..);
            let factor = self.random.u64(..);
            let shift = self.random.u8(..60);
            text += &format!("{ty} v_{ty} = (id + {offset}UL) * {factor}UL >> {shift};\n");
        }
        text + OTHER_VARIABLES
    }
}
