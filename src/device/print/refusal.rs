//! What a kernel may do on the simulator, but OpenCL C cannot say.

use crate::lang::types::Space;
use crate::source::{Diagnostic, Span};

pub type PrintResult<T> = Result<T, Unprintable>;

#[derive(Debug, PartialEq)]
pub enum Unprintable {
    /// One pointer is given addresses in two spaces.
    TwoAddressSpaces {
        span: Span,
        first: Space,
        second: Space,
    },
    /// An atomic works on fewer than 32 bits, or on private memory.
    UnsupportedAtomic(Span),
    /// The format of a `printf` is not a string literal.
    FormatNotLiteral(Span),
    /// A math function that only CUDA has.
    LacksFunction(&'static str, Span),
    /// The kernel may call the function that is declared here.
    MissingBody(Span),
    /// Only inline PTX can say it.
    NeedsNvidia(NvidiaFeature, Span),
}

#[derive(Debug, PartialEq, strum::Display)]
pub enum NvidiaFeature {
    #[strum(serialize = "the clock")]
    Clock,
    #[strum(serialize = "a multiprocessor's number")]
    MultiprocessorNumber,
    #[strum(serialize = "named barriers")]
    NamedBarriers,
}

impl Unprintable {
    pub fn span_mut(&mut self) -> &mut Span {
        match self {
            Unprintable::TwoAddressSpaces { span, .. }
            | Unprintable::UnsupportedAtomic(span)
            | Unprintable::FormatNotLiteral(span)
            | Unprintable::LacksFunction(_, span)
            | Unprintable::MissingBody(span)
            | Unprintable::NeedsNvidia(_, span) => span,
        }
    }

    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            Unprintable::TwoAddressSpaces {
                span,
                first,
                second,
            } => {
                let first = first.opencl_name();
                let second = second.opencl_name();
                let cause = format!(
                    "this pointer points to {first} memory at one time and {second} at another, \
                     which an OpenCL device cannot do"
                );
                let remedy = "use one pointer for each memory, keep only global pointers in \
                              structs, or run it on the simulator";
                Diagnostic::at(span, cause).help(remedy)
            }
            Unprintable::UnsupportedAtomic(span) => {
                let cause = "OpenCL has atomics only on 32 and 64 bits of local or global memory";
                Diagnostic::at(span, cause).help("run this kernel on the simulator")
            }
            Unprintable::NeedsNvidia(feature, span) => {
                let cause = format!("among devices, only NVIDIA's give a kernel {feature}");
                Diagnostic::at(span, cause).help("run this kernel on the simulator")
            }
            Unprintable::LacksFunction(name, span) => {
                let cause = format!("OpenCL has no `{name}`, so a device cannot run this");
                Diagnostic::at(span, cause).help("run this kernel on the simulator")
            }
            Unprintable::MissingBody(span) => {
                let cause =
                    "this function has no body, and a device must build all that a kernel may call";
                Diagnostic::at(span, cause)
                    .help("copy its definition here, or `#include` the file that has it")
            }
            Unprintable::FormatNotLiteral(span) => {
                let cause = "on a device, the format of `printf` must be written in the call";
                Diagnostic::at(span, cause).help("put the string here")
            }
        }
    }
}
