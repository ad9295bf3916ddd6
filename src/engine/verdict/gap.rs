//! What a check did not look at, and the words for each.

use std::fmt;

use crate::lang::token::Name;
use crate::launch::Condition;
use crate::source::{line_list, list};

/// A longer list of lines is cut short.
const MAX_LISTED_LINES: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub enum Gap {
    /// With the command that would check it, if the file has a `main`.
    HostCode(Option<String>),
    NotLaunched(Vec<Name>),
    DoesNotCompile(Name),
    Unreached(Vec<u32>),
    /// The kernel stopped on these lines, at a pointer that it read from memory.
    UnsetPointer(Vec<u32>),
    /// A block came to the step limit on these lines, in loops that would end.
    LongLoop(Vec<u32>),
    /// The kernel fails under this condition, but seems written on the understanding that it never holds.
    RuledOut(Condition),
    MiddleBlocks,
    /// The launch is long, and had an error early on.
    LaterBlocks,
    /// The launch was guessed, wholly or in part.
    OtherLaunches,
    /// Nothing says what the kernel should compute.
    Results,
}

/// A phrase that can follow "Not checked:".
impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Gap::HostCode(command) => {
                f.write_str(
                    "the host code, so a missing `cudaDeviceSynchronize()` or a wrong copy would \
                     not be seen",
                )?;
                match command {
                    Some(command) => write!(f, ". `{command}` runs and checks the whole program"),
                    None => Ok(()),
                }
            }
            Gap::NotLaunched(kernels) => {
                let names = list(kernels.iter().map(|name| format!("`{name}`")));
                write!(
                    f,
                    "{names}, which nothing here launches: choose with `--kernel`"
                )
            }
            Gap::DoesNotCompile(kernel) => {
                write!(f, "`{kernel}`, which cannot be run: see the error above")
            }
            Gap::Unreached(lines) if lines.len() > MAX_LISTED_LINES => {
                let (shown, rest) = lines.split_at(MAX_LISTED_LINES);
                let shown: Vec<String> = shown.iter().map(u32::to_string).collect();
                write!(
                    f,
                    "lines {} and {} more, which no launch reached",
                    shown.join(", "),
                    rest.len()
                )
            }
            Gap::Unreached(lines) => write!(f, "{}, which no launch reached", line_list(lines)),
            Gap::UnsetPointer(lines) => write!(
                f,
                "all after {}, which follows a pointer that only the host can set",
                line_list(lines)
            ),
            Gap::LongLoop(lines) => write!(
                f,
                "all after {}, whose loop is too long to finish. Give smaller sizes, or raise \
                 `--max-steps`",
                line_list(lines)
            ),
            Gap::RuledOut(condition) => write!(
                f,
                "launches in which {condition}. They fail, but a kernel with no guard is taken to \
                 be written for whole tiles"
            ),
            Gap::MiddleBlocks => f.write_str(
                "the middle blocks of a launch that is long. Paste its launch line into the file \
                 to check them all",
            ),
            Gap::LaterBlocks => f.write_str(
                "the later blocks of this long launch. Mend what was found, and check again",
            ),
            Gap::OtherLaunches => {
                f.write_str("other sizes and data. A `// launch:` line says which are yours")
            }
            Gap::Results => f.write_str(
                "whether the results are right. Say what they should be with `--expect` or \
                 `--against`",
            ),
        }
    }
}
