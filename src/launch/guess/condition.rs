//! What sets one plausible launch apart from another, and the words for it.

use std::fmt;

use crate::arch::Dim;
use crate::source::list;

/// Something that holds of some launches.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Ragged {
        size: String,
        multiple: i64,
    },
    /// The buffers are no longer than the sizes say.
    ExactLengths,
    /// The host's formulas give the grid and the buffers, from smaller sizes than its own.
    HostInSmall,
    Below {
        sizes: Vec<String>,
        side: i64,
    },
    NotSquare(Vec<String>),
    Unsorted(Vec<String>),
    /// This table of indices holds one twice.
    Repeats(String),
    Is {
        name: String,
        value: i64,
    },
    /// This size is more than a block has threads.
    BeyondOneBlock(String),
    /// The grid is too small to give each element a thread.
    SeveralLaps,
    SeveralBlocks,
    SeveralThreads,
    Block(Dim),
    /// These arguments are as they were guessed.
    AsGuessed(Vec<String>),
}

/// A clause that can follow "when".
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |names: &[String]| list(names.iter().map(|name| format!("`{name}`")));
        let verb = |names: &[String]| if names.len() == 1 { "is" } else { "are" };
        match self {
            Condition::Ragged { size, multiple } => {
                write!(f, "`{size}` is not a multiple of {multiple}")
            }
            Condition::ExactLengths => f.write_str("the buffers are no longer than the sizes say"),
            Condition::HostInSmall => f.write_str("the host's code is given smaller sizes"),
            Condition::Below { sizes, side } => {
                write!(f, "{} {} less than {side}", quoted(sizes), verb(sizes))
            }
            Condition::NotSquare(sizes) => write!(f, "{} differ", quoted(sizes)),
            Condition::Unsorted(buffers) => {
                write!(f, "{} {} not sorted", quoted(buffers), verb(buffers))
            }
            Condition::Repeats(table) => write!(f, "`{table}` holds the same number twice"),
            Condition::Is { name, value } => write!(f, "`{name}` is {value}"),
            Condition::BeyondOneBlock(size) => {
                write!(f, "`{size}` is more than one block has threads")
            }
            Condition::SeveralLaps => {
                f.write_str("the grid is so small that its loop goes round again")
            }
            Condition::SeveralBlocks => f.write_str("there is more than one block"),
            Condition::SeveralThreads => f.write_str("there is more than one thread"),
            Condition::Block(block) => write!(f, "a block has {block} threads"),
            Condition::AsGuessed(names) if names.is_empty() => {
                f.write_str("the launch is as guessed")
            }
            Condition::AsGuessed(names) => {
                write!(f, "{} {} as guessed", quoted(names), verb(names))
            }
        }
    }
}
