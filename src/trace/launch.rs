//! The recording of one launch. A view whose optional part is missing says "not recorded".

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::block::Block;
use super::cost::Costs;
use super::detail::{Array, Instruction};
use super::mask::Mask;
use super::timetable::Timetable;
use crate::arch::Shape;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// In the launch notation, complete.
    pub text: String,
    pub shape: Shape,
    pub warp_size: u32,
    /// Of the whole grid. Only a simulation that ran to its end has them.
    pub totals: Option<Totals>,
    /// The blocks that were recorded, in index order.
    pub blocks: Vec<Block>,
    /// The instructions that each block's detail refers to.
    #[serde(default)]
    pub listing: Vec<Instruction>,
    /// The arrays that each block's detail refers to.
    #[serde(default)]
    pub arrays: Vec<Array>,
    #[serde(default)]
    pub costs: Option<Costs>,
    #[serde(default)]
    pub timetable: Option<Timetable>,
    #[serde(default)]
    pub offer: Option<Offer>,
    /// Simulated on a machine whose warps have one program counter each.
    #[serde(default)]
    pub lockstep: bool,
    /// For each thread of the grid, if they were asked for.
    #[serde(skip)]
    pub paths: Vec<PathSummary>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// Statements started by a warp.
    pub statements: u64,
    /// Instructions issued by a warp.
    pub instructions: u64,
    /// The active lanes of those instructions.
    pub thread_instructions: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        self.statements += other.statements;
        self.instructions += other.instructions;
        self.thread_instructions += other.thread_instructions;
    }
}

/// The paths that could run where a manual schedule ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub block: u64,
    /// How many steps the block had taken.
    pub step: u64,
    pub paths: Vec<OfferedPath>,
}

/// Lanes of a warp that could start a statement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OfferedPath {
    pub warp: u32,
    pub mask: Mask,
    pub site: u32,
}

/// One thread's whole path, in brief. It is never saved.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PathSummary {
    /// A bit for each statement that it ran, which several may share.
    pub visited: u64,
    pub length: u32,
    pub hash: u32,
}
