//! Makes random OpenCL kernels whose results the language defines exactly, and which have no races.
//!
//! Arithmetic that could overflow is done unsigned, divisors are made safe, loops are bounded, floats stay finite and
//! use only correctly rounded operations, and barriers stand where every thread reaches them.

use fastrand::Rng;

const INTEGERS: [&str; 8] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
];
const PRELUDE: &str = "#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { char tag; int pair[2]; ushort low; long wide; } Record;
";

struct Generator {
    random: Rng,
    seed: u64,
    in_helper: bool,
    loops: usize,
    names: usize,
}

/// One file that holds a kernel and a launch for each seed. Kernel `k7` writes the buffers `out7` and `sums7`.
pub fn file(seeds: std::ops::Range<u64>) -> String {
    let kernel = |seed| {
        Generator {
            random: Rng::with_seed(seed),
            seed,
            in_helper: true,
            loops: 0,
            names: 0,
        }
        .kernel()
    };
    PRELUDE.to_string() + &seeds.map(kernel).collect::<String>()
}

fn unsigned(ty: &str) -> &'static str {
    if ty.ends_with("long") {
        "ulong"
    } else {
        "uint"
    }
}

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn kernel(&mut self) -> String {
        let (n, (blocks, block, threads)) = (
            self.seed,
            self.pick(&[
                ("2", "48", 96),
                ("1", "64", 64),
                ("(2, 2)", "(8, 3)", 96),
                ("3", "(4, 2, 5)", 120),
            ]),
        );
        let helper = format!(
            "uint helper{n}(uint id, Record* outer) {{\n{}{}outer->low ^= v_ushort;\nreturn {};\n}}\n",
            self.variables(),
            self.statements(2),
            self.integer("uint", 2)
        );
        self.in_helper = false;
        let variables = self.variables();
        let phase = |generator: &mut Generator| {
            let (statements, stored, index) = (
                generator.statements(3),
                generator.integer("uint", 2),
                generator.integer("uint", 1),
            );
            format!(
                "{statements}tile[lid] = {stored};\nbarrier(CLK_LOCAL_MEM_FENCE);\nv_uint ^= tile[{index} % size];\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
            )
        };
        let (first, second, last) = (phase(self), phase(self), self.statements(3));
        let stores: String = INTEGERS
            .iter()
            .enumerate()
            .map(|(slot, ty)| format!("mine[{slot}] = v_{ty};\n"))
            .collect();
        format!(
            "// launch: k{n}<<<{blocks}, {block}>>>(out{n} = zeros({}), sums{n} = zeros(4))\n{helper}\
            kernel void k{n}(global ulong* out{n}, global uint* sums{n}) {{\n\
            local uint tile[64];\n\
            uint id = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));\n\
            uint lid = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));\n\
            uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);\n\
            {variables}{first}{second}{last}\
            global ulong* mine = out{n} + 13 * id;\n{stores}\
            mine[8] = as_uint(v_float + 0.0f);\nmine[9] = as_ulong(v_double + 0.0);\n\
            mine[10] = as_ulong(vec.lo ^ vec.hi);\nmine[11] = array[0] ^ array[1] ^ array[2] ^ array[3];\n\
            mine[12] = rec.tag ^ rec.pair[0] ^ rec.pair[1] ^ rec.low ^ rec.wide;\n}}\n",
            13 * threads
        )
    }

    fn variables(&mut self) -> String {
        let integers: String = INTEGERS
            .iter()
            .map(|ty| {
                format!(
                    "{ty} v_{ty} = (id + {}UL) * {}UL >> {};\n",
                    self.random.u8(..),
                    self.random.u64(..),
                    self.random.u8(..60)
                )
            })
            .collect();
        integers
            + "float v_float = id * 0.375f - 9;\ndouble v_double = 1.0 / (id + 3);\nuint4 vec = (uint4)(id, 7u, (uint2)(v_uint));\nuint array[4] = {id, 5};\nRecord rec = {3, {id, -4}};\n"
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.random.usize(1..=3))
            .map(|_| self.statement(depth) + "\n")
            .collect()
    }

    fn looping(&mut self, depth: u32) -> String {
        self.loops += 1;
        let body = self.statements(depth);
        self.loops -= 1;
        body
    }

    fn statement(&mut self, depth: u32) -> String {
        let ty = self.pick(&INTEGERS);
        self.names += 1;
        let (k, inner, seed) = (
            format!("k{}", self.names),
            depth.saturating_sub(1),
            self.seed,
        );
        match self.random.u32(if depth == 0 { 0..12 } else { 6..20 }) {
            0 | 1 => format!(
                "v_{ty} {}= {};",
                self.pick(&["", "^", "|", "&"]),
                self.any_integer(3)
            ),
            2 => format!(
                "v_{} {}= {};",
                unsigned(ty),
                self.pick(&["+", "-", "*", "<<", ">>"]),
                self.integer(ty, 2)
            ),
            3 => format!(
                "v_{}{};",
                self.pick(&["uchar", "ushort", "uint", "ulong"]),
                self.pick(&["++", "--"])
            ),
            4 => format!(
                "array[{} & 3] += {};",
                self.integer("uint", 1),
                self.integer("uint", 2)
            ),
            5 => format!(
                "rec.{} = {};",
                self.pick(&["tag", "pair[id & 1]", "low", "wide"]),
                self.integer(ty, 2)
            ),
            6 => {
                let ty = self.pick(&["float", "double"]);
                format!(
                    "v_{ty} = clamp({}, ({ty})-1e4f, ({ty})1e4f);",
                    self.float(ty, 2)
                )
            }
            7 => format!(
                "vec.{0} = ({1}).{0};",
                self.pick(&["xyzw", "wx", "lo", "odd", "s2", "zyx"]),
                self.vector(2)
            ),
            8 if self.loops > 0 => format!(
                "if ({}) {};",
                self.condition(),
                self.pick(&["break", "continue"])
            ),
            9 if self.in_helper => format!(
                "if ({}) return {};",
                self.condition(),
                self.integer("uint", 1)
            ),
            9 => format!(
                "v_uint = helper{seed}({}, &rec);",
                self.pick(&["id", "v_uchar", "id / 8"])
            ),
            10 if !self.in_helper => {
                let (slot, op) = self.pick(&[(0, "add"), (1, "xor"), (2, "max"), (3, "or")]);
                format!(
                    "atomic_{op}(sums{seed} + {slot}, {});",
                    self.integer("uint", 1)
                )
            }
            8..=11 => format!("v_{ty} = {};", self.integer(ty, 3)),
            12 | 13 => format!("if ({}) {{\n{}}}", self.condition(), self.statements(inner)),
            14 | 15 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}",
                self.condition(),
                self.statements(inner),
                self.statements(inner)
            ),
            16 => format!(
                "for (uint {k} = {} & 3; {k} < 5; {k}++) {{\nv_uint += {k};\n{}}}",
                self.integer("uint", 1),
                self.looping(inner)
            ),
            17 => format!(
                "{{ int {k} = id % 4; while ({k}-- > 0) {{\n{}}} }}",
                self.looping(inner)
            ),
            18 => format!(
                "{{ int {k} = 0; do {{\n{}}} while (++{k} < 3 && {}); }}",
                self.looping(inner),
                self.condition()
            ),
            _ => {
                let mut labels = ["case 0:", "case 1: case 4:", "default:", "case 3:"];
                self.random.shuffle(&mut labels);
                let arms: String = labels[..3]
                    .iter()
                    .map(|label| {
                        format!(
                            "{label} {{\n{}}}{}\n",
                            self.statements(inner),
                            self.pick(&["", " break;"])
                        )
                    })
                    .collect();
                format!("switch ({} % 6) {{\n{arms}}}", self.integer("uint", 1))
            }
        }
    }

    fn condition(&mut self) -> String {
        let comparison = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.random.u32(..6) {
            0 => format!("id % {} {comparison} 1", self.random.u32(2..9)),
            1 => format!("({} & {})", self.any_integer(1), 1 << self.random.u32(..6)),
            2 => format!(
                "({} {} {})",
                self.condition(),
                self.pick(&["&&", "||"]),
                self.condition()
            ),
            3 => format!(
                "{} {comparison} {}",
                self.float("float", 1),
                self.float("double", 1)
            ),
            _ => format!(
                "{} {comparison} {}",
                self.any_integer(1),
                self.any_integer(1)
            ),
        }
    }

    fn any_integer(&mut self, depth: u32) -> String {
        let ty = self.pick(&INTEGERS);
        self.integer(ty, depth)
    }

    /// Has exactly the type `ty`.
    fn integer(&mut self, ty: &str, depth: u32) -> String {
        let (inner, wide) = (depth.saturating_sub(1), unsigned(ty));
        let value = match self.random.u32(if depth == 0 { 0..4 } else { 3..16 }) {
            0 => self
                .pick(&[
                    "0",
                    "1",
                    "-1",
                    "7",
                    "255",
                    "0x80000000",
                    "-32768",
                    "4294967296",
                    "0xFFFFFFFFu",
                    "'a'",
                    "sizeof(Record)",
                ])
                .into(),
            1 => self
                .pick(&[
                    "id",
                    "vec.x",
                    "vec.s3",
                    "array[id & 3]",
                    "rec.tag",
                    "rec.pair[1]",
                    "rec.wide",
                    "(&rec)->low",
                ])
                .into(),
            2 | 3 => format!("v_{}", self.pick(&INTEGERS)),
            4 | 5 => format!(
                "({wide}){} {} ({wide}){}",
                self.any_integer(inner),
                self.pick(&["+", "-", "*", "<<"]),
                self.any_integer(inner)
            ),
            6 => format!(
                "{} {} {}",
                self.any_integer(inner),
                self.pick(&["&", "|", "^", ">>", "<", ">="]),
                self.any_integer(inner)
            ),
            7 => format!(
                "{} {} (({} & 63) + 2)",
                self.any_integer(inner),
                self.pick(&["/", "%"]),
                self.any_integer(inner)
            ),
            8 => format!("{}{}", self.pick(&["~", "!"]), self.any_integer(inner)),
            9 => format!(
                "({}) ? {} : {}",
                self.condition(),
                self.any_integer(inner),
                self.any_integer(inner)
            ),
            10 | 11 => {
                let name = self.pick(&[
                    "min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate",
                    "abs_diff",
                ]);
                // PoCL 3.1 overflows in the signed one.
                let name = if name == "abs_diff" && !ty.starts_with('u') {
                    "min"
                } else {
                    name
                };
                format!(
                    "{name}({}, {})",
                    self.integer(ty, inner),
                    self.integer(ty, inner)
                )
            }
            12 => format!(
                "{}({})",
                self.pick(&["clz", "popcount"]),
                self.integer(ty, inner)
            ),
            13 => format!("convert_{ty}_sat({})", self.any_integer(inner)),
            14 => {
                format!(
                    "convert_{ty}_sat{}({})",
                    self.pick(&["", "_rte", "_rtp", "_rtn"]),
                    self.float("float", inner)
                )
            }
            _ => format!(
                "{}({}, {}, {})",
                self.pick(&["select", "bitselect"]),
                self.integer(ty, inner),
                self.integer(ty, inner),
                self.integer(ty, inner)
            ),
        };
        format!("({ty})({value})")
    }

    fn float(&mut self, ty: &str, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let value = match self.random.u32(if depth == 0 { 0..3 } else { 2..8 }) {
            0 => self
                .pick(&["0.1f", "-2.5f", "3", "1e-2", "0x1.8p3f"])
                .into(),
            1 => self.pick(&["v_char", "v_ushort", "id"]).into(),
            2 => self.pick(&["v_float", "v_double"]).into(),
            3..=5 => format!(
                "{} {} {}",
                self.float(ty, inner),
                self.pick(&["+", "-", "*"]),
                self.float(ty, inner)
            ),
            6 => format!(
                "{}({})",
                self.pick(&["fabs", "floor", "ceil", "trunc", "rint", "round", "-"]),
                self.float(ty, inner)
            ),
            _ => format!(
                "{}({}, {})",
                self.pick(&["fmin", "fmax", "step"]),
                self.float(ty, inner),
                self.float(ty, inner)
            ),
        };
        format!("({ty})({value})")
    }

    fn vector(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.random.u32(if depth == 0 { 0..3 } else { 2..8 }) {
            0 => format!("(uint4)({})", self.integer("uint", 1)),
            1 => "vload4(0, array)".into(),
            2 => format!("vec.{}", self.pick(&["xyzw", "wzyx", "xxzy", "s1230"])),
            3 | 4 => format!(
                "({} {} {})",
                self.vector(inner),
                self.pick(&["+", "-", "*", "^", "<<", ">>"]),
                self.vector(inner)
            ),
            5 => format!(
                "select({}, {}, {} < {})",
                self.vector(inner),
                self.vector(inner),
                self.vector(inner),
                self.vector(inner)
            ),
            6 => format!("convert_uint4(as_char4(({}).y))", self.vector(inner)),
            _ => format!(
                "{}({}, {})",
                self.pick(&["min", "rotate", "add_sat", "shuffle"]),
                self.vector(inner),
                self.vector(inner)
            ),
        }
    }
}
