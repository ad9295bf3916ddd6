//! Tests of the built program, through its command line and its screen. One binary, so that it links once.

mod costs;
mod course;
mod devices;
mod errors;
mod fast_paths;
mod files;
mod findings;
mod guessing;
mod language;
mod random_kernels;
mod reference;
mod schedules;
mod scope;
mod support;
mod teaching;
mod traces;
