//! The intermediate representation (IR): register instructions that a whole warp runs at once.
//!
//! [`lower`] makes a [`Kernel`] from the typed tree, and [`print`] lists it. This page is the specification, and
//! [`verify`] holds a kernel to it.
//!
//! # Control flow
//!
//! - A kernel is one flat list of [`Op`]s, in the order of its source, with every call inlined. So a program counter
//!   also tells the call stack. The list ends in [`Op::Exit`], and each op has an origin in the source.
//! - A *region* is the ops from some `start` up to the [`Op::Join`] that names it. Lanes that reach the join wait
//!   for the lanes that are still inside, unless those cannot run. Two regions either nest or are apart.
//! - An `if`, a `?:` and a `switch` each start a region, and their targets lie in it. A `switch` goes to joins.
//! - A [`Op::Jump`] or a loop's test leaves a region by going to its join.
//! - Every branch goes forwards, except that [`Op::Repeat`] goes back to the start of the region that it is in. Only
//!   a `switch` enters a region anywhere but at its start.
//!
//! # Values
//!
//! - A [`Reg`] holds 32 bits (narrow) or 64 bits (wide) for each lane. An instruction writes only the active lanes.
//! - Constants, arguments and the addresses of variables are in *fixed* registers, which nothing writes.
//! - Arithmetic is done in the six types of four and eight bytes. Narrower integers are kept extended to 32 bits.
//!   A float of 16 bits is held and moved as a `ushort`, and only [`Op::Round`] reads or makes one.
//! - A condition is narrow, and true if it is not 0.
//! - A pointer is wide, and names an allocation and an offset in it. Only accesses are checked.
//! - One access moves 1 to 16 bytes, and its parts lie within them.

mod kernel;
mod lower;
mod op;
mod operands;
pub mod optimize;
mod print;
mod register;
#[cfg(test)]
pub(crate) mod testing;
mod uniform;
mod verify;

pub use kernel::{Fixed, Kernel, OpOrigin, PrivateObject};
pub use lower::lower;
pub use op::{
    Access, Address, Atomic, Barrier, BranchKind, Collective, JumpKind, MemberArray, NamedBarrier,
    Op, Pc,
};
pub use print::print;
pub use register::{Reg, Width};
pub use uniform::warp_calls_are_block_wide;
pub use verify::verify;
