//! A kernel compiled for one launch, so that the interpreter decides as little as it can while it runs.
//!
//! [`semantics`] says what each computing instruction means, and [`routine`] makes a vectorised closure for it.
//! [`address`] resolves the accesses whose allocation is known, and [`basic_block`] groups it all for the fast path.

pub mod address;
pub mod basic_block;
pub mod routine;
pub mod semantics;

use std::collections::HashMap;

use crate::ir::{Fixed, Kernel, Op, Pc, Reg};
use crate::sim::memory::layout::MemoryLayout;
use address::ResolvedAccess;
use basic_block::{BasicBlock, Terminator};
use routine::{ChunkRoutine, ForChunk};

/// A slow function counts as this many steps, so that an endless loop of them also ends in seconds.
const STEPS_PER_SLOW_FUNCTION: u32 = 64;
/// Filling a private array counts a step for each so many of its bytes, for the same reason.
const BYTES_FILLED_PER_STEP: u64 = 8;

pub struct CompiledKernel {
    /// In the order of their instructions, so that those of a basic block lie together.
    pub routines: Vec<ChunkRoutine>,
    /// One for each instruction.
    ops: Vec<CompiledOp>,
    /// For each instruction, the basic block that starts there.
    divergent_blocks: Vec<BasicBlock>,
    /// The same for a warp with only one path. They are longer, since it has no lanes to wait for at a join.
    converged_blocks: Vec<BasicBlock>,
}

pub struct CompiledOp {
    /// The place of its routine, if it only computes. Otherwise this is the place of the next routine.
    pub routine: usize,
    has_routine: bool,
    /// What it counts towards the step limit, beyond one step.
    pub extra_steps: u32,
    pub access: Option<ResolvedAccess>,
}

impl CompiledKernel {
    pub fn new(kernel: &Kernel, layout: &MemoryLayout, uses_fast_paths: bool) -> CompiledKernel {
        let fixed_registers: HashMap<Reg, u64> = layout.fixed.iter().copied().collect();
        let mut routines = Vec::new();
        let mut ops = Vec::new();
        for op in &kernel.ops {
            let routine = routine::compile(&ForChunk, op, uses_fast_paths);
            let access = if uses_fast_paths {
                ResolvedAccess::of(op, layout, &fixed_registers)
            } else {
                None
            };
            ops.push(CompiledOp {
                routine: routines.len(),
                has_routine: routine.is_some(),
                extra_steps: extra_steps(kernel, op),
                access,
            });
            routines.extend(routine);
        }
        CompiledKernel {
            divergent_blocks: basic_blocks(kernel, layout, &ops, false),
            converged_blocks: basic_blocks(kernel, layout, &ops, true),
            routines,
            ops,
        }
    }

    #[inline(always)]
    pub fn op(&self, pc: Pc) -> &CompiledOp {
        &self.ops[pc as usize]
    }

    /// For each instruction, the basic block that starts there.
    #[inline(always)]
    pub fn basic_blocks(&self, is_converged: bool) -> &[BasicBlock] {
        if is_converged {
            &self.converged_blocks
        } else {
            &self.divergent_blocks
        }
    }
}

/// What an instruction or a mark counts towards the step limit, beyond what it issues.
pub fn extra_steps(kernel: &Kernel, op: &Op) -> u32 {
    match *op {
        Op::Math { function, .. } if function.is_slow() => STEPS_PER_SLOW_FUNCTION - 1,
        Op::Clear(object) | Op::UndefineMemory(object) => {
            let value = kernel.fixed.iter().find(|(reg, _)| *reg == object);
            let Some(&(_, Fixed::Private(index))) = value else {
                return 0;
            };
            (kernel.private[index].bytes / BYTES_FILLED_PER_STEP) as u32
        }
        _ => 0,
    }
}

/// Works backwards, since the block that starts at an instruction is often the next one's with one more in front.
fn basic_blocks(
    kernel: &Kernel,
    layout: &MemoryLayout,
    compiled_ops: &[CompiledOp],
    is_converged: bool,
) -> Vec<BasicBlock> {
    let mut blocks = vec![BasicBlock::default(); kernel.ops.len()];
    let mut block = BasicBlock::default();
    for (pc, op) in kernel.ops.iter().enumerate().rev() {
        let compiled = &compiled_ops[pc];
        let falls_through = match op {
            Op::Statement(_) => true,
            Op::Join { .. } => is_converged,
            // A slow function ends its block, because only the general loop counts extra steps.
            _ => compiled.has_routine && compiled.extra_steps == 0,
        };
        if !falls_through {
            block = BasicBlock {
                routines: compiled.routine..compiled.routine,
                end: pc as Pc,
                terminator: Terminator::of(op, compiled.access, layout, is_converged),
                ..BasicBlock::default()
            };
        }
        block.routines.start = compiled.routine;
        block.instructions += u32::from(!op.is_mark());
        block.statements += u32::from(matches!(op, Op::Statement(_)));
        blocks[pc] = block.clone();
    }
    blocks
}
