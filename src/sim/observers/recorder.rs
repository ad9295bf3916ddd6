//! Records chosen blocks as a trace.

use std::collections::{BTreeSet, HashMap};

use crate::ir::{BranchKind, Fixed, JumpKind, Kernel, Op, Pc};
use crate::lang::tree::SiteKind;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::observer::{Observer, WarpEvent};
use crate::sim::memory::view::MemoryView;
use crate::sim::observers::detail::Detailer;
use crate::sim::state::warp::{PathState, Warp};
use crate::trace::{Block, Detail, Ending, Idle, IdleTable, Launch, Reason, Step, Write, lanes};

/// Which blocks to record, and how much of them.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// `None` for as many as the steps allow.
    pub blocks: Option<BTreeSet<u64>>,
    pub max_steps: usize,
    /// Variables, and what happens inside statements.
    pub values: bool,
}

struct Recording {
    block: Block,
    idle: IdleTable,
    warps: Vec<WarpHistory>,
}

#[derive(Clone)]
struct WarpHistory {
    /// For each lane, what it last did that could leave it idle, and at which site.
    causes: [(Reason, u32); 64],
    last_step: Option<u32>,
}

pub struct Recorder<'a> {
    context: &'a LaunchContext,
    selection: &'a Selection,
    steps_left: usize,
    /// By slot.
    open: HashMap<usize, Recording>,
    done: Vec<Block>,
    detailer: Option<Detailer>,
}

impl<'a> Recorder<'a> {
    pub fn new(context: &'a LaunchContext, selection: &'a Selection) -> Self {
        Recorder {
            context,
            selection,
            steps_left: selection.max_steps,
            open: HashMap::new(),
            done: Vec::new(),
            detailer: selection.values.then(|| Detailer::new(context)),
        }
    }

    /// The detail of the block at `at`, and the step that its warp is in.
    fn detail(&mut self, at: &WarpEvent) -> Option<(&mut Detailer, &mut Detail, u32)> {
        let (detailer, recording) = (
            self.detailer.as_mut()?,
            self.open
                .get_mut(&at.slot)
                .filter(|_| self.steps_left > 0)?,
        );
        Some((
            detailer,
            recording.block.detail.as_mut()?,
            recording.warps[at.warp.index as usize].last_step?,
        ))
    }

    pub fn finish(mut self, launch: &mut Launch) {
        self.done
            .extend(self.open.into_values().map(|recording| Block {
                idle: recording.idle.finish(),
                ..recording.block
            }));
        self.done.sort_by_key(|block| block.index);
        launch.blocks = self.done;
        (launch.listing, launch.arrays) = self
            .detailer
            .map(|detailer| (detailer.listing, detailer.arrays))
            .unwrap_or_default();
    }
}

impl Observer for Recorder<'_> {
    fn block_started(&mut self, index: u64, slot: usize, warps: &[Warp]) -> bool {
        if !self
            .selection
            .blocks
            .as_ref()
            .map_or(self.steps_left > 0, |blocks| blocks.contains(&index))
        {
            return false;
        }
        // A block with no statements still takes room.
        self.steps_left = self.steps_left.saturating_sub(warps.len() * 8);
        let threads = |warp: &Warp| {
            lanes(warp.present)
                .map(|lane| warp.index * self.context.arch.warp_size + lane as u32)
                .collect()
        };
        let block = Block {
            index,
            warps: warps.iter().map(threads).collect(),
            writes: self.selection.values.then(Vec::new),
            detail: self.selection.values.then(Detail::default),
            ..Block::default()
        };
        let history = WarpHistory {
            causes: [(Reason::Ahead, 0); 64],
            last_step: None,
        };
        self.open.insert(
            slot,
            Recording {
                block,
                idle: IdleTable::default(),
                warps: vec![history; warps.len()],
            },
        );
        true
    }

    fn block_ended(&mut self, _: u64, slot: usize) {
        if let Some(Recording { block, idle, .. }) = self.open.remove(&slot) {
            let ending = if block.ending == Ending::Cut {
                Ending::Cut
            } else {
                Ending::Finished
            };
            self.done.push(Block {
                idle: idle.finish(),
                ending,
                ..block
            });
        }
    }

    fn awaits_block(&self) -> bool {
        let count = self.context.shape().grid.count();
        self.steps_left > 0
            && self
                .selection
                .blocks
                .as_ref()
                .is_some_and(|blocks| blocks.range(..count).count() > self.done.len())
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        if let Some((detailer, detail, step)) = self.detail(&at) {
            detailer.access(detail, step, &at, pointers);
        }
    }

    fn collective(&mut self, at: WarpEvent, pcs: &[Pc; 64]) {
        let context = self.context;
        if let Some((detailer, detail, step)) = self.detail(&at) {
            detailer.collective(detail, step, &at, pcs, context);
        }
    }

    fn before(&mut self, at: WarpEvent) {
        if let Some((detailer, detail, step)) = self.detail(&at) {
            detailer.issue(detail, step, &at);
        }
        if !matches!(
            at.op,
            Op::Statement(_)
                | Op::Branch { .. }
                | Op::Switch { .. }
                | Op::Jump { .. }
                | Op::Exit { .. }
        ) {
            return;
        }
        let kernel = &*self.context.kernel;
        let (Some(recording), Some(site)) = (
            self.open.get_mut(&at.slot),
            kernel.origins[at.pc as usize].site,
        ) else {
            return;
        };
        if self.steps_left == 0 {
            recording.block.ending = if matches!(at.op, Op::Statement(_)) {
                Ending::Cut
            } else {
                recording.block.ending
            };
            return;
        }
        let history = &mut recording.warps[at.warp.index as usize];
        let is_site = |kind| self.context.program().sites[site as usize].kind == kind;
        let (mut when_true, mut truths) = (Reason::ConditionTrue, 0);
        let reason = match *at.op {
            Op::Branch { test, kind, .. } => {
                truths = at.warp.registers.truths(test);
                match kind {
                    BranchKind::If if is_site(SiteKind::If) => Reason::ConditionFalse,
                    BranchKind::Loop if is_site(SiteKind::LoopTest) => Reason::LeftLoop,
                    _ => {
                        when_true = Reason::ShortCircuit;
                        Reason::ShortCircuit
                    }
                }
            }
            Op::Switch { .. } => Reason::OtherCase,
            Op::Jump {
                kind: JumpKind::OverElse,
                ..
            }
            | Op::Exit { early: false } => return,
            Op::Jump {
                kind: JumpKind::Break,
                ..
            } => Reason::Broke,
            Op::Jump {
                kind: JumpKind::Continue,
                ..
            } => Reason::Continued,
            Op::Jump { .. } => Reason::Returned,
            Op::Exit { .. } => Reason::Exited,
            _ => {
                let idle = recording.idle.add(idle_lanes(&at, history, kernel));
                let step = recording.block.steps.len() as u32;
                if history.last_step.replace(step).is_none() {
                    recording
                        .block
                        .writes
                        .iter_mut()
                        .for_each(|writes| writes.extend(arguments(self.context, &at, step)));
                }
                recording.block.steps.push(Step {
                    warp: at.warp.index,
                    site,
                    mask: at.mask,
                    idle,
                });
                self.steps_left -= 1;
                Reason::Ahead
            }
        };
        lanes(at.mask).for_each(|lane| {
            history.causes[lane] = (
                if truths >> lane & 1 == 1 {
                    when_true
                } else {
                    reason
                },
                site,
            )
        });
    }

    fn after(&mut self, at: WarpEvent) {
        if let Some((detailer, detail, step)) = self.detail(&at) {
            detailer.after(detail, step, &at);
        }
        let Some((variable, reg)) = self.context.kernel.origins[at.pc as usize]
            .assigns
            .filter(|_| self.steps_left > 0)
        else {
            return;
        };
        let Some(Recording {
            block: Block {
                writes: Some(writes),
                ..
            },
            warps,
            ..
        }) = self.open.get_mut(&at.slot)
        else {
            return;
        };
        let (variable, scalar) = (
            variable as u32,
            self.context.program().variables[variable].ty.scalar(),
        );
        let (Some(step), Some(scalar)) = (warps[at.warp.index as usize].last_step, scalar) else {
            return;
        };
        let mut values: Vec<u64> = lanes(at.mask)
            .map(|lane| scalar.widen(at.warp.registers.get(reg, lane)) as u64)
            .collect();
        if values.iter().all(|&value| value == values[0]) {
            values = vec![values[0]];
        }
        self.steps_left = self.steps_left.saturating_sub(values.len().div_ceil(16));
        writes.push(Write {
            step,
            variable,
            mask: at.mask,
            values,
        });
    }
}

/// The kernel's numeric parameters, as if a warp's first step wrote them.
fn arguments<'a>(
    context: &'a LaunchContext,
    at: &'a WarpEvent,
    step: u32,
) -> impl Iterator<Item = Write> + 'a {
    let program = context.program();
    let parameters = &program.functions[context.launch.kernel].parameters;
    context.kernel.fixed.iter().filter_map(move |(reg, fixed)| {
        let &Fixed::Argument { index, .. } = fixed else {
            return None;
        };
        let value = program.variables[parameters[index]]
            .ty
            .scalar()?
            .widen(at.warp.registers.get(*reg, 0));
        Some(Write {
            step,
            variable: parameters[index] as u32,
            mask: at.warp.present,
            values: vec![value as u64],
        })
    })
}

fn idle_lanes(at: &WarpEvent, history: &WarpHistory, kernel: &Kernel) -> Vec<Idle> {
    let mut idle = Vec::new();
    for path in &at.warp.paths {
        let next = kernel.site_at(path.pc);
        idle.extend(lanes(path.mask).map(|lane| {
            let (reason, cause) = match (path.state, history.causes[lane]) {
                (PathState::AtBarrier, (_, site)) => (Reason::Barrier, next.unwrap_or(site)),
                (PathState::AtCollective, (_, site)) => (Reason::WarpSync, next.unwrap_or(site)),
                (PathState::Polling { .. }, (_, site)) => (Reason::Polling, next.unwrap_or(site)),
                (PathState::Ready, (Reason::ShortCircuit, site)) if next != Some(site) => {
                    (Reason::Ahead, site)
                }
                (PathState::Ready, cause) => cause,
            };
            Idle {
                lanes: 1 << lane,
                at: next,
                reason,
                cause,
            }
        }));
    }
    let gone = lanes(at.warp.present & !at.warp.live);
    idle.extend(gone.map(|lane| Idle {
        lanes: 1 << lane,
        at: None,
        reason: history.causes[lane].0,
        cause: history.causes[lane].1,
    }));
    idle
}
