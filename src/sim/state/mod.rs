//! What a running launch consists of, and the rules by which its lanes wait for each other.
//!
//! From the smallest part up: [`registers`], a [`path`], the loops that paths are [`polling`] in, a [`warp`] with
//! its [`scoreboard`], and a [`block`] with its [`named_barrier`]s.
//! Nothing here runs an instruction or follows a pointer.

pub mod block;
pub mod hash;
pub mod named_barrier;
pub mod path;
pub mod polling;
pub mod registers;
pub mod scoreboard;
pub mod warp;
