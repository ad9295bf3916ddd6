//! Where a launch's bytes are, and how a pointer finds them.
//!
//! A [`pointer`] names an [`allocation`]. The [`layout`] of a launch lists its allocations, and [`points_to`] works out
//! which of them each instruction can reach. [`global`] memory outlives launches, and [`placements`] find the buffer
//! at one of a whole program's own addresses. A running warp sees all memory
//! through a [`view`], which sends writes to a [`journal`] when other cores run the same launch.

pub mod allocation;
pub mod global;
pub mod journal;
pub mod layout;
pub mod placements;
pub mod pointer;
pub mod points_to;
pub mod view;
