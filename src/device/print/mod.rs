//! Prints the typed tree as OpenCL C 1.2, with probes if they are wanted.
//!
//! That language lacks two things that CUDA has:
//!
//! - Generic pointers. So the address space of every pointer is inferred (`spaces`), and a function is printed once
//!   for each set of spaces that it is called with (`function`).
//! - Shared and global variables outside a kernel. So the kernel gathers pointers to them in a struct, the context,
//!   which is passed to the functions that need it as `ws` (`kernel`, `variable`).
//!
//! `printer` holds the state, and most other files add the methods for one kind of node. What cannot be printed is
//! in `refusal`. Every name that the printer makes up starts with `ws_`.

mod atomic;
mod expression;
mod function;
mod half;
mod intrinsic;
mod kernel;
mod literal;
mod printer;
mod printf;
mod refusal;
mod spaces;
mod statement;
mod types;
mod variable;
mod warp;

use super::Warps;
use crate::gpu::{BufferId, Launch};
use crate::lang::tree::VariableId;
use crate::source::Diagnostic;
use printer::Printer;
use refusal::Unprintable;

pub const EXTENSIONS: &str =
    "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n";
const PROBE_LIBRARY: &str = include_str!("../../../cl/device/probe.cl");

/// What the printer must know of a device.
pub struct Target {
    /// Defines the `ws_` warp operations.
    pub prelude: String,
    /// Goes before each kernel, to ask for a sub-group size.
    pub attribute: String,
    /// Whether each statement logs the lanes that run it.
    pub probes: bool,
    pub warps: Warps,
    /// The options with which the driver must build the source.
    pub options: String,
}

/// An argument that a printed kernel takes after its own.
#[derive(Debug, PartialEq)]
pub enum Extra {
    Buffer(BufferId),
    DynamicShared,
}

pub struct Source {
    pub source: String,
    /// For each launch, the name of its kernel and that kernel's extra arguments.
    pub kernels: Vec<(String, Vec<Extra>)>,
}

/// Launches of one module's kernels, which are built together.
#[derive(Clone)]
pub struct Batch {
    /// There is at least one.
    pub launches: Vec<Launch>,
    /// The variables that the host may have set, so that their initial values cannot be relied on.
    pub set_variables: Vec<VariableId>,
}

/// Prints a kernel for each of the launches, with all that they use.
pub fn print_batch(batch: &Batch, target: &Target) -> Result<Source, Diagnostic> {
    let mut printer = Printer::new(batch, target);
    let mut kernels = Vec::new();
    for launch in 0..batch.launches.len() {
        let kernel = printer.kernel(launch);
        kernels.push(kernel.map_err(Unprintable::into_diagnostic)?);
    }
    // The context's fields may be the first to mention a struct, so this comes before the declarations are read.
    let context = printer.context_definition();
    let probe_library = if target.probes { PROBE_LIBRARY } else { "" };
    let parts = [
        EXTENSIONS,
        &target.prelude,
        probe_library,
        "\n",
        &printer.declarations,
        &context,
        &printer.functions,
    ];
    Ok(Source {
        source: parts.concat(),
        kernels,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::Input;
    use crate::lang::types::Space;
    use crate::launch::{Plan, Request};

    const TARGET: Target = Target {
        prelude: String::new(),
        attribute: String::new(),
        probes: false,
        warps: Warps::Ballot,
        options: String::new(),
    };

    /// One launch of a CUDA kernel that has a buffer `x` and a shared array `tile`.
    fn batch(outside: &str, body: &str) -> Batch {
        let text = format!(
            "// launch: k<<<1, 4>>>(x = zeros(4))
            {outside}
            __global__ void k(int* x) {{ __shared__ int tile[4]; {body} }}"
        );
        let input = Input {
            name: "k.cu".into(),
            text,
            ..Input::default()
        };
        Batch {
            launches: Plan::new(&input, &Request::default()).unwrap().calls(),
            set_variables: Vec::new(),
        }
    }

    fn refusal(body: &str) -> Unprintable {
        let batch = batch("", body);
        Printer::new(&batch, &TARGET).kernel(0).unwrap_err()
    }

    #[test]
    fn a_function_is_printed_once_for_each_address_space() {
        let function = "__device__ int first(int* p) { return *p; }";
        let batch = batch(function, "x[0] = first(x) + first(tile) + first(x + 1);");
        let source = print_batch(&batch, &TARGET).unwrap().source;
        assert_eq!(source.matches("\nint first_f").count(), 2);
        assert!(source.contains("(global int *p_"), "{source}");
        assert!(source.contains("(local int *p_"), "{source}");
    }

    #[test]
    fn dynamic_shared_arrays_are_one_extra_argument() {
        let body = "extern __shared__ int a[]; extern __shared__ float b[]; x[0] = a[0] + b[0];";
        let printed = print_batch(&batch("", body), &TARGET).unwrap();
        let expected = [("k_k0".to_string(), vec![Extra::DynamicShared])];
        assert_eq!(printed.kernels, expected);
    }

    #[test]
    fn a_pointer_into_two_address_spaces_is_refused() {
        assert!(matches!(
            refusal("int* p = x; if (threadIdx.x) p = tile; *p = 1;"),
            Unprintable::TwoAddressSpaces {
                first: Space::Global,
                second: Space::Shared,
                ..
            }
        ));
    }

    #[test]
    fn an_atomic_on_private_memory_is_refused() {
        let refusal = refusal("int n = 0; atomicAdd(&n, 1);");
        assert!(matches!(refusal, Unprintable::UnsupportedAtomic(_)));
    }

    #[test]
    fn a_computed_format_is_refused() {
        let refusal = refusal(r#"printf(threadIdx.x ? "a" : "b");"#);
        assert!(matches!(refusal, Unprintable::FormatNotLiteral(_)));
    }
}
