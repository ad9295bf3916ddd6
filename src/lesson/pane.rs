//! The panes that a step can show, by the names that lessons use.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pane {
    Launch,
    Grid,
    Block,
    Warps,
    Source,
    Timeline,
    Lane,
    Instructions,
    Stack,
    Barrier,
    Machine,
    Scheduler,
    Memory,
    Buffers,
    Data,
    Tile,
    Resources,
    Results,
    Shuffle,
    Variables,
    Findings,
    Output,
    Heat,
    Totals,
    Formed,
    Timing,
    Ptx,
    Calls,
    Host,
    Memories,
    Streams,
    Printed,
}

impl Pane {
    /// Those that show what a GPU made of the kernel, and no trace.
    pub const TIMED: [Pane; 3] = [Pane::Timing, Pane::Ptx, Pane::Printed];
}
