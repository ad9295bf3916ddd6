//! Learns what it can from the `<<< >>>` in a file's own host code.
//!
//! Host code may be any C++, so it is neither parsed nor run. Its tokens are searched for the few patterns that give a
//! variable its value, and each variable is followed back to constants.

mod code;
mod evaluate;
mod read;
mod templates;

pub use code::{HostAllocation, HostContents};
pub use evaluate::AssumedVariable;
pub use read::{
    HostArgument, HostLaunch, Unknowns, find_launch, has_main, read_launch, read_template_arguments,
};
