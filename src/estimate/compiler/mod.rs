//! Works out the machine code that a real compiler would make of a kernel: which instructions are left, which pipe
//! each one takes, and what each waits for.
//!
//! The code is only counted and timed, never run. The simulator runs the plain IR, and a [`Position`] follows each warp
//! through the code. So a wrong guess here costs accuracy, and can never change a result.
//!
//! | File | Does what a compiler calls |
//! |---|---|
//! | [`walk`] | SSA construction, and folding of branches |
//! | [`loops`] | Unrolling: whole where the count is a constant, and by 4 or 16 where it is known on entry |
//! | [`graph`] | Common subexpressions, and hoisting out of loops |
//! | [`sum`] | Address arithmetic, with constants folded into the access |
//! | [`arithmetic`] | Constant folding, fused multiply-adds, and division without a divider |
//! | [`memory`] | Arrays kept in registers, and loads that are reused or moved past stores |
//! | [`finish`] | Dead code, predication, and wide loads from shared memory |
//! | [`registers`] | Register allocation |

mod arithmetic;
mod code;
mod finish;
mod graph;
mod loops;
mod memory;
mod prices;
mod registers;
mod sum;
#[cfg(test)]
mod tests;
mod walk;

pub use code::{AccessPlan, BlockId, Code, Position, Role};
pub use prices::Mix;

use crate::sim::LaunchContext;
use walk::Compiler;

pub fn compile(context: &LaunchContext) -> Code {
    // An array stays in registers until an index is found that is no constant. Then all starts again without it.
    let mut arrays_in_memory = Vec::new();
    loop {
        let mut compiler = Compiler::new(context, arrays_in_memory.clone());
        compiler.walk_kernel();
        if compiler.arrays_in_memory.len() == arrays_in_memory.len() {
            return finish::finish(compiler);
        }
        arrays_in_memory = compiler.arrays_in_memory;
    }
}
