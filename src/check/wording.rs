//! The phrases that the words of several findings share.

use crate::ir::{Op, Pc};
use crate::lang::Dialect;
use crate::sim::{LaunchContext, ThreadPosition};

/// "thread 3 of block (1, 0)"
pub fn thread_name(context: &LaunchContext, thread: ThreadPosition) -> String {
    let index = index_in_block(context, thread);
    context.shape().thread_name(thread.block, index)
}

/// Like [`thread_name`], but leaves out the block if the sentence has named it for `other`.
pub fn thread_name_beside(
    context: &LaunchContext,
    thread: ThreadPosition,
    other: ThreadPosition,
) -> String {
    if thread.block != other.block {
        return thread_name(context, thread);
    }
    let index = index_in_block(context, thread);
    format!("thread {}", context.shape().block.name(index.into()))
}

fn index_in_block(context: &LaunchContext, thread: ThreadPosition) -> u32 {
    thread.warp * context.arch.warp_size + thread.lane
}

/// What the load, store or atomic at `pc` does to memory.
pub fn access_verb(context: &LaunchContext, pc: Pc) -> &'static str {
    match context.kernel.ops[pc as usize] {
        Op::Load(_) => "reads",
        Op::Store(_) => "writes",
        _ => "atomically updates",
    }
}

/// Whichever of two wordings suits the kernel's language.
pub fn in_dialect<'a>(context: &LaunchContext, opencl: &'a str, cuda: &'a str) -> &'a str {
    if context.program().dialect == Dialect::Cuda {
        cuda
    } else {
        opencl
    }
}
