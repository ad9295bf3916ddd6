//! Turns a preprocessed file into one that the system's compiler can build.
//!
//! As nvcc does, it blanks the device code, gives each kernel a stub, and rewrites `<<< >>>` as a call. Every token
//! that stays keeps its line, so the compiler's errors point into the user's own file. What the result calls is
//! declared in `runtime/include/warpscope/cuda_stubs.h`.

mod calls;
mod declaration;
mod device_code;
mod error;
mod launches;
mod stub;
mod text;

pub use calls::ApiCalls;
pub use error::SplitError;
pub use text::{Preprocessed, string_literal};

impl Preprocessed {
    /// Takes the device code out of a `.cu` file. `module` is what the program will hand to warpscope in its place.
    pub fn split(&mut self, module: &[u8]) -> Result<(), SplitError> {
        let functions = device_code::remove(self);
        launches::rewrite(self, &functions)?;
        self.append(&format!(
            "\nnamespace {{ const __warpscope::Module __warpscope_module = {{{}, {}}}; }}\n",
            string_literal(module),
            module.len()
        ));
        Ok(())
    }
}

#[cfg(test)]
mod tests;
