//! Whole OpenCL programs, under `exec`.
