//! The operations that the simulator and the device printer implement themselves.

use strum::{EnumString, IntoStaticStr, VariantNames};

use crate::lang::math::MathFunction;
use crate::lang::scalar::BinaryOp;

/// The fence flag that orders a block's shared memory.
pub const LOCAL_FENCE: u32 = 1;
/// The fence flag that orders global memory.
pub const GLOBAL_FENCE: u32 = 2;

/// Each variant's comment starts with the arguments that it has in the typed tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intrinsic {
    /// `(x...)`, all of one type.
    Math(&'static MathFunction),
    /// `(dimension)` if it has several, and otherwise `()`. Gives a `uint`.
    Query(Query),
    /// `(pointer, operand)`, or `(pointer, expected, operand)`. Gives the old value.
    Atomic(AtomicOp, FenceScope),
    /// `(flags)`, or `(predicate)` where it counts the threads for which that holds.
    Barrier { counts: bool },
    /// `(id, threads)`: PTX's `bar.sync`, or where it does not wait `bar.arrive`.
    NamedBarrier { waits: bool },
    /// `(flags)`
    Fence(FenceScope),
    /// `(mask, value, lane)`. The mask is there only for [`Party::Masked`], and the lane only for a shuffle.
    Warp(WarpOp, Party),
    /// `(value)`: `convert_T_sat_rte`, where that differs from a cast.
    Convert { saturate: bool, rounding: Rounding },
    /// `(if_false, if_true, condition)`. For vectors, each component's top bit chooses.
    Select,
    /// `(pointer)`: loads a vector that need only be aligned like its components.
    VectorLoad,
    /// `(vector, pointer)`
    VectorStore,
    /// `(format, values...)`
    Printf,
    /// `(condition)`
    Assert,
    /// `(condition)`: an assertion that the user did not write.
    Require(Requirement),
    /// `(value)`: every thread of the block must come here equally often, with the same value.
    Agree,
}

/// What must hold for a call to go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Requirement {
    /// The function has a body.
    Body,
    /// The rows of a matrix that `wmma` loads or stores are aligned.
    AlignedMatrix,
    /// A texture object is not null.
    Texture,
}

/// What a thread can ask about its place in the launch, with the OpenCL function that asks it.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, VariantNames)]
pub enum Query {
    #[strum(serialize = "get_local_id")]
    ThreadIndex,
    #[strum(serialize = "get_group_id")]
    BlockIndex,
    #[strum(serialize = "get_local_size")]
    BlockSize,
    #[strum(serialize = "get_num_groups")]
    GridSize,
    #[strum(serialize = "get_global_id")]
    GlobalIndex,
    #[strum(serialize = "get_global_size")]
    GlobalSize,
    #[strum(serialize = "get_work_dim")]
    Dimensions,
    #[strum(serialize = "get_sub_group_local_id")]
    Lane,
    #[strum(serialize = "get_sub_group_id")]
    WarpIndex,
    #[strum(serialize = "get_max_sub_group_size")]
    WarpSize,
    /// Fewer than the warp size in a block's last warp.
    #[strum(serialize = "get_sub_group_size")]
    LanesInWarp,
    #[strum(serialize = "get_num_sub_groups")]
    WarpCount,
    /// The cycles that the thread's block has run, which OpenCL cannot ask.
    #[strum(serialize = "__clock")]
    Clock,
    /// The multiprocessor that the block is on, which OpenCL cannot ask.
    #[strum(serialize = "__smid")]
    Multiprocessor,
}

impl Query {
    pub fn opencl_name(self) -> &'static str {
        self.into()
    }

    /// Whether it has an answer for each of x, y and z.
    pub fn has_dimension(self) -> bool {
        !matches!(
            self,
            Query::Dimensions | Query::Clock | Query::Multiprocessor
        ) && !self.concerns_warps()
    }

    pub fn concerns_warps(self) -> bool {
        matches!(
            self,
            Query::Lane
                | Query::WarpIndex
                | Query::WarpSize
                | Query::LanesInWarp
                | Query::WarpCount
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtomicOp {
    Combine(BinaryOp),
    Exchange,
    CompareExchange,
    /// CUDA's `atomicInc`, which goes back to 0 after the operand.
    WrappingIncrement,
    /// CUDA's `atomicDec`, which goes back to the operand after 0.
    WrappingDecrement,
}

/// Which threads a fence or an atomic operation orders memory for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FenceScope {
    Block,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WarpOp {
    /// Waits for the other lanes. Its value is the fence flags.
    Sync,
    /// Gives the lanes whose value is not 0, as a `ulong`.
    Ballot,
    /// Gives the lanes that hold the same value as this one, as a `ulong`.
    Match,
    /// Gives the value of the lane that the last argument names.
    Shuffle,
    Reduce(BinaryOp),
    Scan {
        op: BinaryOp,
        inclusive: bool,
    },
}

/// Which lanes take part in a warp operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Party {
    /// Those that the mask names, which wait for each other.
    Masked,
    /// Every lane of the warp, which must all be there.
    Whole,
    /// Those that happen to be active.
    Active,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    /// To the nearest value, and on a tie to the even one.
    Nearest,
    Zero,
    Up,
    Down,
}

impl Rounding {
    /// Each mode with its suffix in OpenCL, in the order of the variants.
    pub const ALL: [(Rounding, &str); 4] = [
        (Rounding::Nearest, "rte"),
        (Rounding::Zero, "rtz"),
        (Rounding::Up, "rtp"),
        (Rounding::Down, "rtn"),
    ];
}
