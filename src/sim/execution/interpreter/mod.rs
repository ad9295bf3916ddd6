//! The interpreter.

pub mod collective;
pub mod dispatch;
pub mod fast_path;
pub mod load_store;
