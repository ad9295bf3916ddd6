//! warpscope shows what a GPU does with a kernel: which threads run, which wait, where each one is, and why.
//!
//! This is a program, not a library: `docs/architecture.md` describes its parts. Only what `main`, a benchmark and
//! the fuzz target need is public.

#![deny(unsafe_code)]

mod analysis;
mod arch;
mod check;
mod cli;
mod device;
mod engine;
mod estimate;
mod exec;
mod export;
mod gpu;
mod ir;
mod lang;
mod launch;
mod lesson;
mod picture;
mod sim;
mod source;
mod trace;
mod tui;

pub use cli::main;
pub use engine::fuzz;
pub use tui::time_the_scope;
