//! Pointers, the layout of a launch's allocations, and the bytes behind them.

pub mod global;
pub mod journal;
pub mod layout;
pub mod points_to;
pub mod view;
