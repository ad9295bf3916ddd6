//! The block-wide engine, which runs a well-behaved launch many times faster than the interpreter.
//!
//! It runs the optimised IR for all the threads of a block at once, and blocks on every core. That is not the order
//! of the default schedule, so it proves as it goes that the order cannot matter: no two accesses race, and no atomic's
//! result is used. It makes sure too that the checks would find nothing else. At the first [`Doubt`] it undoes its
//! writes, and the caller runs the launch on the interpreter. So it never reports a fault, and may doubt too much.
//!
//! | Part | Holds |
//! |---|---|
//! | [`threads`], [`registers`] | Sets of a block's threads, and its registers |
//! | [`predicates`] | Registers that only decide branches, as masks |
//! | [`steps`], [`program`] | The optimised IR as steps, kept for later launches of the kernel |
//! | [`usage`] | How one launch uses each allocation |
//! | [`memory`] | The bytes, and the stamps that find races within a block and between blocks |
//! | [`locate`], [`patterns`] | Where each thread of an access points, and what that costs |
//! | [`repeated_stores`], [`touched`] | What the checks need to know to hear of only a part of a launch |
//! | [`worker`], [`rows`], [`access`], [`collective`] | One core, which runs one block after another |
//! | [`stall`] | The proof that a loop never ends |
//! | [`launch`] | Shares the blocks among cores, and sums up |

mod access;
mod collective;
mod doubt;
mod launch;
mod locate;
mod memory;
mod patterns;
mod predicates;
mod program;
mod registers;
mod repeated_stores;
mod rows;
mod stall;
mod steps;
mod threads;
mod touched;
mod usage;
mod worker;

pub use doubt::{Doubt, DoubtedBlock};
pub use launch::{BlockwideEngine, CleanRun, Marks, Wanted};
pub use touched::TouchedBytes;
