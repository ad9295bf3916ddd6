//! Takes the kernels out of a file that is not C: a Python script, a notebook, or a question from a forum.
//!
//! All that is not code is left blank, so each line keeps its number.

mod notebook;
mod prose;
mod python;

use std::fmt;

use crate::lang::cause::explain;
use crate::lang::token::{Name, lex};
use crate::source::Diagnostic;

pub struct Extract {
    pub code: String,
    pub container: Container,
}

/// What the code was found in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    Python,
    Notebook,
    Question,
}

/// Why a script or a notebook has nothing to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoCode {
    Numba,
    Triton,
    /// CuPy or PyCUDA writes the kernel round an expression.
    Elementwise,
    NoKernelInPython,
    BrokenNotebook,
}

/// A run of C, and where it starts in the file.
#[derive(Debug, PartialEq)]
struct Snippet {
    /// From 0.
    line: usize,
    column: usize,
    text: String,
}

/// `None` for a file that is C as it stands.
pub fn extract(name: &str, text: &str) -> Result<Option<Extract>, NoCode> {
    let (snippets, container) = if notebook::is_notebook(name, text) {
        (notebook::snippets(text)?, Container::Notebook)
    } else if python::is_python(name, text) {
        (python::snippets(text), Container::Python)
    } else {
        return Ok(prose::without_prose(text).map(|code| Extract {
            code,
            container: Container::Question,
        }));
    };
    if !snippets.iter().any(|each| has_device_code(&each.text)) {
        return Err(NoCode::in_python(text));
    }
    Ok(Some(Extract {
        code: place(&latest_versions(snippets)),
        container,
    }))
}

fn has_device_code(text: &str) -> bool {
    let markers = ["__global__", "__device__", "__kernel", "kernel void"];
    text.contains('{') && markers.iter().any(|marker| text.contains(marker))
}

/// A notebook often has a kernel several times over, as it was improved. The last counts, as it does in Python.
fn latest_versions(snippets: Vec<Snippet>) -> Vec<Snippet> {
    let mut later_kernels = Vec::new();
    let mut kept = Vec::new();
    for snippet in snippets.into_iter().rev() {
        let kernels = kernel_names(&snippet.text);
        if !kernels.iter().any(|name| later_kernels.contains(name)) {
            later_kernels.extend(kernels);
            kept.push(snippet);
        }
    }
    kept.reverse();
    kept
}

fn kernel_names(code: &str) -> Vec<Name> {
    let mut names = Vec::new();
    let mut is_in_head = false;
    for pair in lex(code, 0, 0).windows(2) {
        is_in_head |= pair[0].is_any(&["__global__", "__kernel", "kernel"]);
        if is_in_head && pair[1].is("(") && !pair[0].text.starts_with("__") {
            names.push(pair[0].text.clone());
            is_in_head = false;
        }
    }
    names
}

/// A text with each snippet where the file has it.
fn place(snippets: &[Snippet]) -> String {
    let mut code = String::new();
    let mut line = 0;
    for snippet in snippets {
        if snippet.line > line || code.is_empty() {
            code += &"\n".repeat(snippet.line - line);
            code += &" ".repeat(snippet.column);
            line = snippet.line;
        }
        code += &snippet.text;
        line += snippet.text.matches('\n').count();
    }
    code + "\n"
}

/// A sentence for a note.
impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Container::Python => {
                "This is Python, so warpscope read the kernels in its strings, and not how Python \
                 launches them."
            }
            Container::Notebook => {
                "This is a notebook, so warpscope read the kernels in its cells, and not how \
                 Python launches them. Where two cells have the same kernel, the later one counts."
            }
            Container::Question => {
                "The text has words round its code, and warpscope read only the code."
            }
        })
    }
}

impl NoCode {
    fn in_python(text: &str) -> NoCode {
        let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
        if mentions(&["@triton.jit"]) {
            NoCode::Triton
        } else if mentions(&["cuda.jit", "import numba", "from numba"]) {
            NoCode::Numba
        } else if mentions(&["ElementwiseKernel", "ReductionKernel"]) {
            NoCode::Elementwise
        } else {
            NoCode::NoKernelInPython
        }
    }

    pub fn to_diagnostic(self) -> Diagnostic {
        match self {
            NoCode::Numba => explain(
                "this is a Numba kernel, written in Python, and warpscope reads only OpenCL C and \
                 CUDA C++",
                "write it in CUDA, line for line: `cuda.grid(1)` is `blockIdx.x * blockDim.x + \
                 threadIdx.x`",
            ),
            NoCode::Triton => explain(
                "this is a Triton kernel, written in Python, and warpscope reads only OpenCL C \
                 and CUDA C++",
                "Triton's compiler decides what each thread does: to watch threads, write the \
                 kernel in CUDA",
            ),
            NoCode::Elementwise => explain(
                "this Python has only an expression for each element, and its library writes the \
                 kernel",
                "write the kernel whole, as for `RawKernel` or `SourceModule`",
            ),
            NoCode::NoKernelInPython => explain(
                "this is Python, and none of its strings holds an OpenCL C or CUDA C++ kernel",
                "if it loads one from a `.cu` or `.cl` file, open that file",
            ),
            NoCode::BrokenNotebook => explain(
                "this notebook is not valid JSON with a list of cells",
                "save it again from Jupyter, or copy the kernel into a `.cu` file",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(name: &str, text: &str) -> String {
        extract(name, text).unwrap().unwrap().code
    }

    #[test]
    fn a_kernel_keeps_its_line_and_column() {
        let script = "import cupy\n\nk = f('__global__ void k() {}')\n";
        assert_eq!(code("a.txt", script), "\n\n       __global__ void k() {}\n");
    }

    #[test]
    fn the_last_version_of_a_kernel_counts() {
        let script = "a = '__global__ void k() { 1; }'\nb = '__global__ void k() { 2; }'";
        assert_eq!(code("a.py", script).trim(), "__global__ void k() { 2; }");
    }

    #[test]
    fn kernels_in_python_itself_are_named() {
        let failure = |text| extract("a.py", text).err();
        assert_eq!(failure("@cuda.jit\ndef k(x): pass"), Some(NoCode::Numba));
        assert_eq!(failure("@triton.jit\ndef k(x): pass"), Some(NoCode::Triton));
        assert_eq!(failure("print(1)"), Some(NoCode::NoKernelInPython));
    }
}
