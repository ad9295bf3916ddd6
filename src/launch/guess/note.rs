//! The guesses that the user is told about, and the sentence for each.

use std::fmt;

use crate::lang::fragment::Container;
use crate::lang::token::Name;
use crate::launch::data::DataNote;
use crate::launch::host::AssumedVariable;
use crate::source::{Span, grouped, list};

/// A choice of warpscope's that the completed launch does not explain by itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Guess {
    /// The file is a fragment. The front end says, a clause for each, what it took the undeclared names to mean.
    Fragment {
        meanings: Vec<String>,
    },
    /// The kernel uses names that the file does not declare. There is a clause for what each was taken to mean.
    Undeclared {
        meanings: Vec<String>,
    },
    /// The file is not C, and its code was taken out of this.
    Extracted(Container),
    /// The file has several kernels, and nothing says which to run.
    Kernel {
        chosen: Name,
        others: Vec<Name>,
    },
    /// The host's launch is used, with made-up values for these of its variables.
    HostVariables(Vec<AssumedVariable>),
    /// The host's grid is not used, since it would take long.
    SmallerGrid {
        host_threads: u64,
    },
    /// The host's grid and arguments are not used, since its buffers are large.
    SmallerBuffers,
    /// The host's grid is not used, since it would run no threads.
    NonEmptyGrid(Span),
    /// Nothing sets this variable in constant memory, so it holds zeros.
    ZeroedConstant {
        variable: Name,
    },
    Data(DataNote),
}

impl Guess {
    /// Whether it adds to the file's code, so that a launch line alone does not bring the same run about.
    pub fn changes_code(&self) -> bool {
        matches!(self, Guess::Undeclared { .. })
    }
}

impl fmt::Display for Guess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Guess::Fragment { meanings } => {
                let meanings = list(meanings);
                write!(
                    f,
                    "This is a fragment, so warpscope guessed that {meanings}."
                )
            }
            Guess::Undeclared { meanings } => write!(
                f,
                "The file does not declare all that it uses, so warpscope guessed that {}. \
                 Declare them, or give a macro with `-D NAME=VALUE`.",
                list(meanings)
            ),
            Guess::Extracted(container) => container.fmt(f),
            Guess::Kernel { chosen, others } => {
                let others = list(others.iter().map(|name| format!("`{name}`")));
                write!(
                    f,
                    "This runs `{chosen}`. The file also has {others}: choose with `--kernel`."
                )
            }
            Guess::HostVariables(variables) => {
                let mut clauses: Vec<String> = variables
                    .iter()
                    .map(|variable| format!("`{}` to be {}", variable.name, variable.value))
                    .collect();
                clauses.sort();
                let clauses = list(clauses);
                write!(f, "No constant gives it, so warpscope took {clauses}.")
            }
            Guess::SmallerGrid { host_threads } => write!(
                f,
                "The host launches {} threads, which would take long. This grid is smaller.",
                grouped(*host_threads)
            ),
            Guess::SmallerBuffers => f.write_str(
                "The host passes far more data than a picture needs. These buffers are smaller.",
            ),
            Guess::NonEmptyGrid(_) => f.write_str(
                "The host's launch has a size of 0, and would run nothing. To round a division \
                 up, write `(n + 255) / 256`.",
            ),
            Guess::Data(note) => note.fmt(f),
            Guess::ZeroedConstant { variable } => write!(
                f,
                "`{variable}` is all zeros: set it in the launch, as `{variable} = [1, 2, 3]`."
            ),
        }
    }
}
