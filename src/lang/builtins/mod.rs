//! The built-in functions that cannot be written in C.
//!
//! [`Intrinsic`]s are the few operations that the simulator and the device printer implement, and the table gives
//! them their names in each dialect. Every other built-in is a function in `cl/library/`, which reaches these through
//! names that start with `__ws_`.

mod intrinsic;
mod table;

pub use intrinsic::{
    AtomicOp, FenceScope, GLOBAL_FENCE, Intrinsic, LOCAL_FENCE, Party, Query, Requirement,
    Rounding, WarpOp,
};
pub use table::combiner_name;
pub(super) use table::{
    Builtin, Generic, LIBRARY_PREFIX, common_names, cuda_variable, least_arch, lookup,
};
