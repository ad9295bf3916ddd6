//! The latency model. Its cycles are a model's, and predict no real time.
//!
//! A multiprocessor issues at most one instruction a cycle. Its scheduler goes round the resident warps, and takes the
//! next one whose operands have come. A result comes a fixed number of cycles after its instruction.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::ir::{Op, Pc, Reg};
use crate::sim::execution::interpreter::dispatch::Quantum;
use crate::sim::scheduling::machine::{Choice, Machine, Setting, Stop};
use crate::trace::{Activity, Stay, Timetable, WarpTimes};

const MAX_STAYS: usize = 8192;
const MAX_CHARTED_WARPS: usize = 256;
const MAX_CHARTED_STATES: usize = 400_000;

/// An instruction's registers, as places in a scoreboard.
struct Timing {
    reads: Vec<usize>,
    writes: Vec<usize>,
    latency: u64,
}

struct Resident {
    block: u64,
    warp: usize,
    /// For each register, the cycle in which its value comes.
    scoreboard: Vec<u64>,
    chart: Option<usize>,
}

#[derive(Default)]
struct Multiprocessor {
    warps: Vec<Resident>,
    turn: usize,
    is_due: bool,
}

struct Model {
    timings: Vec<Timing>,
    multiprocessors: Vec<Multiprocessor>,
    due: BinaryHeap<Reverse<(u64, usize)>>,
    table: Timetable,
    charted_states: usize,
}

pub fn run(machine: &mut Machine) -> Result<(), Stop> {
    let Setting {
        arch,
        shape,
        shared_bytes,
        kernel,
        ..
    } = machine.setting;
    let (blocks, resource) = arch.occupancy(shape.block.count(), shared_bytes);
    let mut model = Model {
        timings: (0..kernel.ops.len() as Pc)
            .map(|pc| timing(&machine.setting, kernel.next_instruction(pc)))
            .collect(),
        multiprocessors: (0..arch.multiprocessors)
            .map(|_| Multiprocessor::default())
            .collect(),
        due: BinaryHeap::new(),
        table: Timetable {
            multiprocessors: arch.multiprocessors,
            room: Some((blocks, resource.into())),
            busy: Some((0, 0)),
            ..Timetable::default()
        },
        charted_states: 0,
    };
    let outcome = model.run(machine);
    machine.timetable = Some(model.table);
    outcome
}

fn timing(setting: &Setting, pc: Pc) -> Timing {
    let (op, latencies) = (&setting.kernel.ops[pc as usize], setting.arch.latencies);
    let place = |reg: Reg| {
        reg.index()
            + if reg.is_wide() {
                setting.kernel.registers[0] as usize
            } else {
                0
            }
    };
    let latency = match op {
        Op::Load(_) | Op::Atomic(_) if matches!(setting.layout.space(pc), ".shared" | ".local") => {
            latencies.shared
        }
        Op::Load(_) | Op::Atomic(_) => latencies.global,
        Op::Collective(_) | Op::Math { .. } => latencies.shared,
        Op::Binary { op, .. } if op.divides() => latencies.shared,
        _ => latencies.arithmetic,
    };
    Timing {
        reads: op.reads().into_iter().map(place).collect(),
        writes: op.writes().into_iter().map(place).collect(),
        latency,
    }
}

impl Model {
    fn run(&mut self, machine: &mut Machine) -> Result<(), Stop> {
        machine.fill(usize::MAX);
        self.seat(machine, 0, 0);
        loop {
            while let Some(Reverse((cycle, multiprocessor))) = self.due.pop() {
                self.multiprocessors[multiprocessor].is_due = false;
                self.cycle(machine, multiprocessor, cycle)?;
            }
            let seated = machine.resident.len();
            if !machine.unblock()? {
                return Ok(());
            }
            self.seat(machine, seated, self.table.length);
            (0..self.multiprocessors.len())
                .for_each(|multiprocessor| self.wake(multiprocessor, self.table.length));
        }
    }

    fn wake(&mut self, multiprocessor: usize, cycle: u64) {
        if !std::mem::replace(&mut self.multiprocessors[multiprocessor].is_due, true) {
            self.due.push(Reverse((cycle, multiprocessor)));
        }
    }

    /// Hands the resident blocks from `first` on to their multiprocessors.
    fn seat(&mut self, machine: &Machine, first: usize, cycle: u64) {
        let registers = machine.setting.kernel.registers.iter().sum::<u32>() as usize;
        for block in &machine.resident[first..] {
            let multiprocessor = block.multiprocessor;
            if self.table.stays.len() < MAX_STAYS {
                self.table.stays.push(Stay {
                    block: block.index,
                    multiprocessor,
                    start: cycle,
                    end: u64::MAX,
                });
            }
            for warp in 0..block.warps.len() {
                let chart = Some(self.table.warps.len())
                    .filter(|&charted| multiprocessor == 0 && charted < MAX_CHARTED_WARPS);
                self.table.warps.extend(chart.map(|_| WarpTimes {
                    block: block.index,
                    warp: warp as u32,
                    states: Vec::new(),
                }));
                let resident = Resident {
                    block: block.index,
                    warp,
                    scoreboard: vec![0; registers],
                    chart,
                };
                self.multiprocessors[multiprocessor as usize]
                    .warps
                    .push(resident);
            }
            self.wake(multiprocessor as usize, cycle);
        }
    }

    /// What a warp would issue next, and the first cycle in which it can.
    fn next(&self, machine: &mut Machine, resident: &Resident) -> Option<(Choice, u64)> {
        let (block, warp) = (machine.position(resident.block)?, resident.warp);
        let pc = machine.first_runnable(block, warp, false)?;
        let ready = self.timings[pc as usize]
            .reads
            .iter()
            .map(|&reg| resident.scoreboard[reg])
            .max();
        Some((Choice { block, warp, pc }, ready.unwrap_or(0)))
    }

    fn cycle(&mut self, machine: &mut Machine, index: usize, cycle: u64) -> Result<(), Stop> {
        let Multiprocessor { warps, turn, .. } = &self.multiprocessors[index];
        let mut soonest: Option<u64> = None;
        let chosen = (*turn..turn + warps.len())
            .map(|turn| turn % warps.len())
            .find_map(|turn| {
                let (choice, ready) = self.next(machine, &warps[turn])?;
                soonest = Some(soonest.map_or(ready, |soonest| soonest.min(ready)));
                (ready <= cycle).then_some((turn, choice))
            });
        if index == 0 {
            self.chart(machine, cycle, chosen.map(|(turn, _)| turn));
        }
        let Some((turn, choice)) = chosen else {
            soonest
                .into_iter()
                .for_each(|soonest| self.wake(index, soonest));
            return Ok(());
        };
        let (block, before) = (
            machine.resident[choice.block].index,
            machine.resident[choice.block].totals.instructions,
        );
        let has_ended = machine.advance(choice, Quantum::Instruction)?;
        // Lanes that only came to wait for others took no cycle.
        let issued =
            u64::from(has_ended || machine.resident[choice.block].totals.instructions > before);
        let (timing, multiprocessor) = (
            &self.timings[choice.pc as usize],
            &mut self.multiprocessors[index],
        );
        if issued == 1 {
            timing.writes.iter().for_each(|&reg| {
                multiprocessor.warps[turn].scoreboard[reg] = cycle + timing.latency
            });
            multiprocessor.turn = turn + 1;
        }
        self.table.length = self.table.length.max(cycle + issued);
        if let (0, Some((busy, all))) = (index, &mut self.table.busy) {
            (*busy, *all) = (*busy + issued, cycle + issued);
        }
        if has_ended {
            self.retire(machine, index, block, cycle + 1);
        }
        self.wake(index, cycle + issued);
        Ok(())
    }

    fn retire(&mut self, machine: &mut Machine, multiprocessor: usize, block: u64, cycle: u64) {
        self.table
            .stays
            .get_mut(block as usize)
            .into_iter()
            .for_each(|stay| stay.end = cycle);
        let warps = &mut self.multiprocessors[multiprocessor].warps;
        for chart in warps
            .extract_if(.., |resident| resident.block == block)
            .filter_map(|resident| resident.chart)
        {
            self.table.warps[chart].states.push((cycle, Activity::Gone));
        }
        let seated = machine.resident.len();
        machine.admit();
        self.seat(machine, seated, cycle);
    }

    fn chart(&mut self, machine: &mut Machine, cycle: u64, issuing: Option<usize>) {
        for turn in 0..self.multiprocessors[0].warps.len() {
            let resident = &self.multiprocessors[0].warps[turn];
            let Some(chart) = resident.chart else {
                continue;
            };
            let is_live = machine
                .position(resident.block)
                .is_some_and(|block| machine.resident[block].warps[resident.warp].live != 0);
            let activity = match self.next(machine, resident) {
                _ if !is_live || self.charted_states > MAX_CHARTED_STATES => Activity::Gone,
                _ if issuing == Some(turn) => Activity::Issuing,
                Some((_, ready)) if ready <= cycle => Activity::Ready,
                Some(_) => Activity::Stalled,
                None => Activity::Waiting,
            };
            let states = &mut self.table.warps[chart].states;
            states.pop_if(|(start, _)| *start == cycle);
            if states.last().is_none_or(|&(_, last)| last != activity) {
                states.push((cycle, activity));
                self.charted_states += 1;
            }
        }
    }
}
