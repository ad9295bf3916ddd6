//! What a running launch consists of: registers, warps and blocks.

pub mod block;
pub mod registers;
pub mod warp;
