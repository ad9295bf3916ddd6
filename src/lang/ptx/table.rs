//! The PTX that a kernel may hold, with the C that each piece stands for. The helpers are in `cl/library/cuda/ptx.h`.

/// An opcode with the modifiers that matter, and its C.
///
/// `$1` is the first source as the instruction's type `$T`, and `#1` is the same as it is written.
pub type Row = (&'static str, &'static str);

/// The instructions whose first operand takes the result.
pub static VALUES: &[Row] = &[
    ("mov", "$1"),
    ("cvta", "$1"),
    ("cvta.to", "$1"),
    ("add", "$1 + $2"),
    ("sub", "$1 - $2"),
    ("mul", "$1 * $2"),
    ("mul.lo", "$1 * $2"),
    ("mul.hi", "__ws_mul_hi($1, $2)"),
    ("mad.lo", "$1 * $2 + $3"),
    ("mad.hi", "__ws_mad_hi($1, $2, $3)"),
    ("mul.wide", "__ws_ptx_wide($1) * $2"),
    ("mad.wide", "__ws_ptx_wide($1) * $2 + #3"),
    ("mul24.lo", "__ws_mul24($1, $2)"),
    ("add.cc", "__ws_ptx_add($1, $2, false, __carry)"),
    ("addc.cc", "__ws_ptx_add($1, $2, __carry, __carry)"),
    ("addc", "$1 + $2 + __carry"),
    ("sub.cc", "__ws_ptx_subtract($1, $2, false, __carry)"),
    ("subc.cc", "__ws_ptx_subtract($1, $2, __carry, __carry)"),
    ("subc", "$1 - $2 - __carry"),
    ("dp4a", "__dp4a($1, $2, $3)"),
    ("vabsdiff4.add", "__ws_ptx_byte_distance($1, $2) + $3"),
    ("mad", "__ws_fma($1, $2, $3)"),
    ("fma", "__ws_fma($1, $2, $3)"),
    ("div", "$1 / $2"),
    ("rem", "$1 % $2"),
    ("neg", "-$1"),
    ("abs", "__ws_ptx_abs($1)"),
    ("min", "__ws_min($1, $2)"),
    ("max", "__ws_max($1, $2)"),
    ("rcp", "($T)1 / $1"),
    ("sqrt", "__ws_sqrt($1)"),
    ("rsqrt", "__ws_rsqrt($1)"),
    ("sin", "__ws_sin($1)"),
    ("cos", "__ws_cos($1)"),
    ("tanh", "__ws_tanh($1)"),
    ("ex2", "__ws_exp2($1)"),
    ("lg2", "__ws_log2($1)"),
    // Bits
    ("and", "$1 & $2"),
    ("or", "$1 | $2"),
    ("xor", "$1 ^ $2"),
    ("not", "__ws_ptx_not($1)"),
    ("shl", "$1 << (unsigned)#2"),
    ("shr", "$1 >> (unsigned)#2"),
    ("shf.l.wrap", "__funnelshift_l($1, $2, $3)"),
    ("shf.r.wrap", "__funnelshift_r($1, $2, $3)"),
    ("shf.l.clamp", "__funnelshift_lc($1, $2, $3)"),
    ("shf.r.clamp", "__funnelshift_rc($1, $2, $3)"),
    ("popc", "__ws_popcount($1)"),
    ("clz", "__ws_clz($1)"),
    ("brev", "__brevll($1) >> (64 - 8 * sizeof($T))"),
    ("bfind", "__ws_ptx_bfind($1)"),
    ("bfe", "__ws_ptx_bfe($1, #2, #3)"),
    ("bfi", "__ws_ptx_bfi($1, $2, #3, #4)"),
    ("prmt", "__ws_ptx_prmt($1, $2, $3)"),
    ("lop3", "__ws_ptx_lop3($1, $2, $3, $4)"),
    // Predicates
    ("setp.eq", "$1 == $2"),
    ("setp.ne", "$1 < $2 || $1 > $2"),
    ("setp.lt", "$1 < $2"),
    ("setp.le", "$1 <= $2"),
    ("setp.gt", "$1 > $2"),
    ("setp.ge", "$1 >= $2"),
    ("selp", "#3 ? $1 : $2"),
    // Warps
    ("activemask", "__activemask()"),
    ("vote.ballot", "__ballot_sync(#2, #1)"),
    ("vote.any", "__any_sync(#2, #1)"),
    ("vote.all", "__all_sync(#2, #1)"),
    (
        "shfl.idx",
        "__shfl_sync(#4, $1, #2, __ws_ptx_width(#3, 31))",
    ),
    (
        "shfl.up",
        "__shfl_up_sync(#4, $1, #2, __ws_ptx_width(#3, 0))",
    ),
    (
        "shfl.down",
        "__shfl_down_sync(#4, $1, #2, __ws_ptx_width(#3, 31))",
    ),
    (
        "shfl.bfly",
        "__shfl_xor_sync(#4, $1, #2, __ws_ptx_width(#3, 31))",
    ),
    // Atomics
    ("ld.relaxed", "__ws_ptx_atomic_cas<$T>(($T*)#1, 0, 0)"),
    ("ld.acquire", "__ws_ptx_acquire(($T*)#1)"),
    ("atom.add", "__ws_ptx_atomic_add(($T*)#1, $2)"),
    ("atom.exch", "__ws_ptx_atomic_exchange(($T*)#1, $2)"),
    ("atom.cas", "__ws_ptx_atomic_cas(($T*)#1, $2, $3)"),
];

/// The instructions that give nothing. Of two rows for one, the first that has the right number of operands is taken.
pub static EFFECTS: &[Row] = &[
    ("bar", "__ws_barrier_sync(#1, #2)"),
    ("bar", "__barrier_sync(#1)"),
    ("bar.arrive", "__ws_barrier_arrive(#1, #2)"),
    ("bar.warp", "__syncwarp(#1)"),
    ("membar.cta", "__threadfence_block()"),
    ("membar.gl", "__threadfence()"),
    ("membar.sys", "__threadfence_system()"),
    ("fence.cta", "__threadfence_block()"),
    ("fence.gpu", "__threadfence()"),
    ("fence.sys", "__threadfence_system()"),
    ("red.add", "__ws_ptx_atomic_add(($T*)#1, $2)"),
    ("st.relaxed", "__ws_ptx_atomic_exchange(($T*)#1, $2)"),
    (
        "st.release",
        "__threadfence(), __ws_ptx_atomic_exchange(($T*)#1, $2)",
    ),
    ("prefetch", "(void)#1"),
    ("nanosleep", "__nanosleep(#1)"),
    ("trap", "__trap()"),
];

/// The modifiers that are hints, or that ask for what is done anyway.
pub static IDLE_MODIFIERS: &[&str] = &[
    "rn", "approx", "full", "ftz", "sync", "aligned", "sc", "acq_rel", "weak", "global", "nc",
    "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1", "L2",
];

pub static TYPES: &[Row] = &[
    ("pred", "bool"),
    ("b8", "unsigned char"),
    ("u8", "unsigned char"),
    ("s8", "signed char"),
    ("b16", "unsigned short"),
    ("u16", "unsigned short"),
    ("s16", "short"),
    ("b32", "unsigned"),
    ("u32", "unsigned"),
    ("s32", "int"),
    ("b64", "unsigned long long"),
    ("u64", "unsigned long long"),
    ("s64", "long long"),
    ("f16", "_Float16"),
    ("bf16", "__bf16"),
    ("f32", "float"),
    ("f64", "double"),
];

/// How `cvt` rounds a float to a whole number.
pub static WHOLE_ROUNDINGS: &[Row] = &[
    ("rni", "__ws_rint"),
    ("rzi", "__ws_trunc"),
    ("rmi", "__ws_floor"),
    ("rpi", "__ws_ceil"),
];

pub static SPECIAL_REGISTERS: &[Row] = &[
    ("tid.x", "threadIdx.x"),
    ("tid.y", "threadIdx.y"),
    ("tid.z", "threadIdx.z"),
    ("ntid.x", "blockDim.x"),
    ("ntid.y", "blockDim.y"),
    ("ntid.z", "blockDim.z"),
    ("ctaid.x", "blockIdx.x"),
    ("ctaid.y", "blockIdx.y"),
    ("ctaid.z", "blockIdx.z"),
    ("nctaid.x", "gridDim.x"),
    ("nctaid.y", "gridDim.y"),
    ("nctaid.z", "gridDim.z"),
    ("laneid", "__ws_lane()"),
    ("warpid", "__ws_get_sub_group_id()"),
    ("smid", "__ws_multiprocessor()"),
    ("clock", "__ws_clock()"),
    ("clock64", "__ws_clock()"),
    ("lanemask_eq", "(1u << __ws_lane())"),
    ("lanemask_lt", "((1u << __ws_lane()) - 1)"),
    ("lanemask_le", "((2u << __ws_lane()) - 1)"),
    ("lanemask_gt", "(~1u << __ws_lane())"),
    ("lanemask_ge", "(~0u << __ws_lane())"),
    ("WARP_SZ", "warpSize"),
];

pub fn find(table: &[Row], name: &str) -> Option<&'static str> {
    let (_, code) = table.iter().find(|(each, _)| *each == name)?;
    Some(code)
}
