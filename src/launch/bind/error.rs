//! The reasons why a launch does not suit its kernel, and the words for each.

use crate::gpu::LimitViolation;
use crate::lang::token::Name;
use crate::lang::types::Type;
use crate::launch::data::FillError;
use crate::launch::notation::{ArgumentValue, NotationError};
use crate::launch::oclgrind::SimFileError;
use crate::source::{Diagnostic, Span, closest, count};

#[derive(Debug)]
pub enum BindError {
    /// The text of a flag is wrong.
    Notation(NotationError),
    SimFile(SimFileError),
    /// This `--set` is for a parameter that no launch has.
    UnusedSetting(String),
    /// A mistake in one part of the launch, or of the kernel.
    At(Span, Box<LaunchMismatch>),
}

/// A way in which a launch does not suit its kernel or its machine.
#[derive(Debug)]
pub enum LaunchMismatch {
    Limit(LimitViolation),
    Fill(FillError),
    UnknownParameter {
        kernel: KernelSignature,
        name: Name,
    },
    TooManyArguments {
        kernel: KernelSignature,
    },
    RepeatedArgument {
        kernel: KernelSignature,
        name: Name,
    },
    /// A pointer to local memory was given something other than `local(n)`.
    ExpectedLocal {
        parameter: Name,
    },
    /// A texture was given a buffer whose elements or shape no texture has.
    ExpectedTexture {
        parameter: String,
    },
    /// A scalar was given a buffer, a list or an unknown name.
    ExpectedNumber {
        parameter: String,
        value: ArgumentValue,
    },
    /// A struct, array or vector was given too few or too many numbers.
    ExpectedNumbers {
        parameter: String,
        ty: Type,
        numbers: usize,
    },
    UnknownBuffer {
        name: Name,
        known: Vec<Name>,
    },
    OffsetPastEnd {
        elements: u64,
    },
    /// A launch sets a device variable that an earlier launch has used.
    VariableInUse {
        variable: Name,
    },
    /// A device variable was given more elements than it holds.
    VariableOverfilled {
        variable: Name,
        capacity: u64,
    },
    /// A device variable does not fit in what the buffers leave.
    VariableTooLarge,
}

/// The names that an error about matching arguments to parameters shows.
#[derive(Clone, Debug)]
pub struct KernelSignature {
    pub name: Name,
    pub parameters: Vec<Name>,
}

impl LaunchMismatch {
    pub fn at(self, span: Span) -> BindError {
        BindError::At(span, Box::new(self))
    }
}

impl From<NotationError> for BindError {
    fn from(error: NotationError) -> BindError {
        BindError::Notation(error)
    }
}

impl From<SimFileError> for BindError {
    fn from(error: SimFileError) -> BindError {
        BindError::SimFile(error)
    }
}

impl BindError {
    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            BindError::Notation(error) => error.into_diagnostic(),
            BindError::SimFile(error) => error.into_diagnostic(),
            BindError::UnusedSetting(setting) => Diagnostic::new(format!(
                "`{setting}` names no parameter of the kernel"
            ))
            .help("write the name of a parameter or of a `// let:`, and its value, as in `n=1000`"),
            BindError::At(span, mismatch) => Diagnostic {
                span: Some(span),
                ..describe(*mismatch)
            },
        }
    }
}

fn describe(mismatch: LaunchMismatch) -> Diagnostic {
    match mismatch {
        LaunchMismatch::Limit(violation) => violation.into_diagnostic(),
        LaunchMismatch::Fill(error) => error.into_diagnostic(),
        LaunchMismatch::UnknownParameter { kernel, name } => {
            let help = suggest(&name, &kernel.parameters).unwrap_or_else(|| parameters(&kernel));
            let message = format!("`{}` has no parameter named `{name}`", kernel.name);
            Diagnostic::new(message).help(help)
        }
        LaunchMismatch::TooManyArguments { kernel } => {
            let arguments = count(kernel.parameters.len() as u64, "argument");
            Diagnostic::new(format!("`{}` takes only {arguments}", kernel.name))
                .help(parameters(&kernel))
        }
        LaunchMismatch::RepeatedArgument { kernel, name } => {
            Diagnostic::new(format!("`{name}` is given twice")).help(parameters(&kernel))
        }
        LaunchMismatch::ExpectedLocal { parameter } => {
            let message =
                format!("`{parameter}` points to local memory, which starts out undefined");
            Diagnostic::new(message).help("give only its size, as `local(n)`")
        }
        LaunchMismatch::ExpectedTexture { parameter } => {
            Diagnostic::new(format!("this buffer cannot be the texture `{parameter}`")).help(
                "give a whole buffer of up to three axes, as `iota((rows, columns))`, whose \
                 elements are 1 to 4 numbers of up to 32 bits",
            )
        }
        LaunchMismatch::ExpectedNumber { parameter, value } => {
            let help = format!("write `{parameter} = 1`, or use a constant that the file defines");
            Diagnostic::new(format!("`{parameter}` takes one number, not `{value}`")).help(help)
        }
        LaunchMismatch::ExpectedNumbers {
            parameter,
            ty,
            numbers,
        } => {
            let numbers = count(numbers as u64, "number");
            Diagnostic::new(format!("`{parameter}` is a `{ty}`, which takes {numbers}"))
                .help("list them in order, as `[1, 2, 3]`")
        }
        LaunchMismatch::UnknownBuffer { name, known } => {
            let help = suggest(&name, &known)
                .unwrap_or_else(|| "make one with `zeros(n)`, `iota(n)` or `[1, 2, 3]`".into());
            Diagnostic::new(format!("there is no buffer named `{name}` yet")).help(help)
        }
        LaunchMismatch::OffsetPastEnd { elements } => {
            Diagnostic::new(format!("`+ {elements}` points past the end of the buffer"))
                .help("make the buffer longer, or the offset smaller")
        }
        LaunchMismatch::VariableInUse { variable } => {
            Diagnostic::new(format!("an earlier launch already uses `{variable}`"))
                .help("set it in the first launch that does")
        }
        LaunchMismatch::VariableOverfilled { variable, capacity } => {
            let elements = count(capacity, "element");
            Diagnostic::new(format!("`{variable}` holds only {elements}"))
                .help("give it no more than that")
        }
        LaunchMismatch::VariableTooLarge => {
            Diagnostic::new("all buffers and variables together may take 2 GiB")
                .help("make this one smaller")
        }
    }
}

fn parameters(kernel: &KernelSignature) -> String {
    format!("`{}` takes ({})", kernel.name, kernel.parameters.join(", "))
}

fn suggest(misspelt: &str, known: &[Name]) -> Option<String> {
    let near = closest(misspelt, known.iter().map(Name::as_str))?;
    Some(format!("did you mean `{near}`?"))
}
