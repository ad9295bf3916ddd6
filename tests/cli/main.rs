//! Tests of the built program, through its command line and its screen. One binary, so that it links once.

mod errors;
mod costs;
mod devices;
mod findings;
mod schedules;
mod files;
mod guessing;
mod language;
mod random_kernels;
mod reference;
mod scope;
mod support;
mod traces;
