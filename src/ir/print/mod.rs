//! Prints a kernel in PTX's style. It is warpscope's own code, not what NVIDIA's compiler would make.

mod instruction;
mod mnemonic;
mod operand;
mod predication;

use super::kernel::Kernel;
use super::op::Pc;
use super::uniform::uniform_branches;
use crate::lang::tree::{FunctionId, Program};
use instruction::InstructionPrinter;
use operand::OperandNames;

/// One instruction of a listing.
pub struct ListingLine {
    pub pc: Pc,
    /// Set where a branch can land.
    pub label: Option<String>,
    pub text: String,
    /// The guard that it has if short `if`s are predicated, or an empty one for a branch that then goes.
    pub guard: Option<String>,
}

/// A line for each instruction that is issued. `space` names the memory that an access reaches, as in `.global`.
pub fn print(
    kernel: &Kernel,
    program: &Program,
    function: FunctionId,
    space: impl Fn(Pc) -> &'static str,
) -> Vec<ListingLine> {
    let names = OperandNames::new(kernel, program, function);
    let is_uniform = uniform_branches(kernel);
    let mut guards = predication::guards(kernel, &is_uniform);
    let mut listing = Vec::new();
    for (pc, op) in kernel.numbered_ops() {
        if op.is_mark() {
            continue;
        }
        let printer = InstructionPrinter {
            names: &names,
            space: space(pc),
            is_uniform: is_uniform[pc as usize],
        };
        listing.push(ListingLine {
            pc,
            label: names.label_at(pc),
            text: printer.text(op),
            guard: guards.remove(&pc),
        });
    }
    listing
}

#[cfg(test)]
mod tests {
    use crate::ir::testing::lower_source;

    #[test]
    fn operands_are_named_after_the_arguments_constants_and_special_registers() {
        let source = "__global__ void k(float a, float* y) { y[threadIdx.y + 2] *= a + 0.5f; }";
        assert_eq!(
            lower_source(source).listing(),
            [
                "add.f32 %r2, a, 0.5",
                "mov.u32 %r5, %tid.y",
                "add.u32 %r7, %r5, 2",
                "ld.f32 %r8, [y+%r7*4]",
                "mul.f32 %r9, %r8, %r2",
                "st.f32 [y+%r7*4], %r9",
                "exit"
            ]
        );
    }

    #[test]
    fn vector_volatile_and_atomic_accesses_have_their_qualifiers() {
        let source = "__global__ void k(int4* v, volatile int* f, int* c) {
            v[1] = v[0]; *f = atomicCAS(c, 0, 1); __syncthreads(); }";
        assert_eq!(
            lower_source(source).listing(),
            [
                "ld.v4.s32 {%r0, %r1, %r2, %r3}, [v]",
                "st.v4.s32 [v+16], {%r0, %r1, %r2, %r3}",
                "atom.cas.s32 %r0, [c], 0, 1",
                "st.volatile.s32 [f], %r0",
                "bar.sync 0",
                "exit"
            ]
        );
    }
}
