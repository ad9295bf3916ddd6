//! Tests of the built program, through its command line and its screen. They are one binary, so that it links once.
//!
//! A test that needs more than Rust is `#[ignore = "needs ..."]`, and fails if it is run without what it needs. One
//! that needs an NVIDIA GPU has `nvidia` in its name, by which `.ci/run` leaves it out.

mod advice;
mod costs;
mod course;
mod course_language;
mod devices;
mod errors;
mod estimates;
mod expectations;
mod fast_paths;
mod files;
mod findings;
mod found_code;
mod grading;
mod guessing;
mod language;
mod opencl_programs;
mod pictures;
mod program_advice;
mod programs;
mod races;
mod random_kernels;
mod readme;
mod reference;
mod schedules;
mod scope;
mod stored;
mod strain;
mod support;
mod teaching;
mod terminals;
mod traces;
mod verdicts;
