//! A file for each finding, which holds its facts, how they are detected, and its words.
//!
//! The table in [`super::fault`] registers them. `race` is a folder, because its detector is large.

pub mod assertion;
pub mod barrier_divergence;
pub mod copy_event;
pub mod deadlock;
pub mod divide_by_zero;
pub mod legacy_warp_call;
pub mod member_overrun;
pub mod misaligned;
pub mod out_of_bounds;
pub mod race;
pub mod restricted_buffer;
pub mod step_limit;
pub mod undefined_value;
pub mod warp_call;
