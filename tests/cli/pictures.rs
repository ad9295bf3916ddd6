//! The data picture.
