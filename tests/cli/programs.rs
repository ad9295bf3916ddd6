//! Whole CUDA programs, under `exec` and `nvcc`.
