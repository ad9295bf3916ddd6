//! Marks, and the problems.
