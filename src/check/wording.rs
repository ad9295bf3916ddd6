//! The phrases that the words of several findings share.

use crate::ir::{Op, Pc};
use crate::lang::Dialect;
use crate::lang::token::lex;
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

/// The advice for a warp function that some lanes miss, and that has no mask to change.
pub const ALL_LANES_MUST_CALL: &str =
    "all the lanes must make this call: move it out of the branch";

/// Whether the user wrote a mask in the call at `pc`. `mma_sync` and a tile's `sync` have one only inside the library.
pub fn has_written_mask(context: &LaunchContext, pc: Pc) -> bool {
    let call = context.sources().text(context.kernel.span(pc));
    let tokens = lex(call, 0, 0);
    let [name, _, first_argument, ..] = &tokens[..] else {
        return false;
    };
    let is_intrinsic = name.text.starts_with("__") && name.text.ends_with("_sync");
    (is_intrinsic || name.is("__syncwarp")) && !first_argument.is(")")
}

/// Whichever of two wordings suits the kernel's language.
pub fn in_dialect<'a>(context: &LaunchContext, opencl: &'a str, cuda: &'a str) -> &'a str {
    if context.program().dialect == Dialect::Cuda {
        cuda
    } else {
        opencl
    }
}
