//! What a run leaves behind, whether it was simulated or recorded on a device. Every view reads only this.
//!
//! A [`Trace`] holds the source, its findings, and a [`Launch`] for each launch. That holds the [`Block`]s that were
//! recorded, each a list of [`Step`]s. A [`Cursor`] moves through the steps of one warp.
//!
//! These types are also the file format. The names of their fields and variants must not change, and a new field needs
//! a default, so that older files still open.

mod block;
mod cost;
mod cursor;
mod detail;
mod file;
mod finding;
mod host;
mod idle;
mod infer;
mod launch;
mod mask;
mod origin;
mod pieces;
mod program;
mod run;
mod timetable;
mod validate;
mod warp_index;

pub use block::{Block, Ending, Step, Write};
pub use cost::{BANK_BYTES, BANKS, Costs, Counters, SECTOR_BYTES, Traffic};
pub use cursor::{Cursor, LaneState};
pub use detail::{Access, AccessKind, Array, Detail, Exchange, Instruction, Issue, Predication};
pub use file::is_trace;
pub use finding::{Finding, Fingerprint, Kind, Label, Moment, Outcome, Severity};
pub use host::{CallKind, CopyDirection, HostCall};
pub use idle::{Idle, IdleTable, Reason};
pub use infer::infer_idle;
pub use launch::{Launch, Offer, OfferedPath, PathSummary, Totals};
pub use mask::{Mask, first_lanes, has_lane, lane_list, lanes, lowest_lane, mask_of, of_lane};
pub use origin::Origin;
pub use program::{Number, Site, SiteKind, SourceFile, Variable};
pub use run::{Preview, Trace};
pub use timetable::{Activity, Stay, Timetable, WarpTimes};
