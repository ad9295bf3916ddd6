//! The limits past which a kernel is refused, so that inlining cannot exhaust time, memory or the stack.

pub const MAX_INSTRUCTIONS: usize = 1_000_000;
/// Of both widths together, counting the fixed ones.
pub const MAX_REGISTERS: usize = 30_000;
/// The nodes of the tree that may be visited. A call may emit nothing and still take time to inline.
pub const MAX_NODES: usize = 4 * MAX_INSTRUCTIONS;
/// How deep statements, expressions and inlined calls may nest.
pub const MAX_DEPTH: usize = 12_000;
/// For all of one thread's private objects together.
pub const MAX_PRIVATE_KIB: u64 = 512;
/// For a value that is held in registers, as it is while it is copied.
pub const MAX_VALUE_KIB: u64 = 16;
