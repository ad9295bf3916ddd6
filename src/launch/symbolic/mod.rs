//! Reads a kernel without running it, for what its indices and tests are in terms of the launch.
//!
//! [`interpreter`] goes through the typed tree with a [`polynomial`] for each integer, and gathers [`facts`].
//! A [`valuation`] turns those into numbers for one launch. None of it is exact: it only steers guesses, and a run
//! then shows whether they were good.

mod expression;
mod facts;
mod interpreter;
mod polynomial;
mod valuation;
mod value;

pub use facts::{Access, Comparison, Derived, Facts, Influence, Memory, SourceId, SourceKind};
pub use polynomial::{Polynomial, Symbol};
pub use valuation::Valuation;
