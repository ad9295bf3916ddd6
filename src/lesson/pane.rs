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
    Estimate,
    Roofline,
    Traffic,
    Host,
    Memories,
    Streams,
    Printed,
}

impl Pane {
    /// Those that show what a GPU made of the kernel, and no trace.
    pub const TIMED: [Pane; 5] = [
        Pane::Timing,
        Pane::Ptx,
        Pane::Printed,
        Pane::Roofline,
        Pane::Traffic,
    ];
    /// Those that draw from an estimate, which takes a run of its own.
    pub const ESTIMATED: [Pane; 3] = [Pane::Estimate, Pane::Roofline, Pane::Traffic];
}
