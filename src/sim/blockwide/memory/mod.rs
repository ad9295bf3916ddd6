//! Memory as one core's block sees it.
//!
//! Whatever threads may write is kept in [`cells`], whose [`stamps`] find races within the block. A buffer's cells
//! are copies of its [`lines`], which go back to its [`pages`] when the block ends. The pages find races between
//! blocks, and can undo the launch. A buffer that the launch only reads is read in place, with no shadow at all.

pub mod cells;
pub mod lines;
pub mod pages;
pub mod private;
pub mod stamps;

use cells::Cells;
use lines::LineCache;
use private::PrivateCells;

use crate::gpu::ByteSet;

/// One allocation.
pub enum Region<'a, 'memory> {
    /// Only the interpreter can access it in the way that the kernel may.
    Unsupported,
    ReadOnly {
        bytes: &'a [u8],
        undefined: &'a [&'a ByteSet],
    },
    Shared(Cells),
    Private(PrivateCells),
    Written(LineCache<'a, 'memory>),
}
