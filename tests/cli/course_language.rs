//! The language features that courses use, with values from a GPU.
