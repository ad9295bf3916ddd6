//! Moves through a run: in time, between warps and blocks, and between views.

use super::app::App;
use super::keys::Action;
use super::overlay::Overlay;
use super::scope::{Spot, VIEWS};
use super::sheet::Sheet;
use crate::analysis::events::{self, Event};

/// The views from the grid down to the thread.
const ZOOMS: [usize; 4] = [1, 2, 0, 6];

impl App {
    pub(super) fn navigate(&mut self, action: Action) {
        let Some(scope) = &mut self.scope else { return };
        let (spot, trace) = (scope.spot(), scope.cursor.trace.clone());
        match action {
            Action::Play => scope.toggle_play(),
            Action::Step(by) => scope.step(by),
            Action::Seek(step) => {
                scope.pause();
                scope.seek(step);
            }
            Action::Speed(by) => {
                scope.change_speed(by);
                self.message = Some(format!("Playing takes {} steps a second.", scope.speed()));
            }
            Action::Lane(by) => scope.choose_lane(scope.lane.saturating_add_signed(by)),
            Action::ChooseLane(lane) => scope.choose_lane(lane),
            Action::Warp(by) => scope.choose_warp(spot.warp.saturating_add_signed(by)),
            Action::Block(by) => {
                let launch = scope.cursor.launch();
                let recorded = launch.blocks.iter().map(|block| block.index);
                let block = match (&scope.job, by < 0) {
                    (Some(job), _) if job.device.is_some() || trace.origin.is_simulated() => spot
                        .block
                        .checked_add_signed(by as i64)
                        .filter(|&block| block < launch.shape.grid.count()),
                    (_, true) => recorded.filter(|&block| block < spot.block).max(),
                    (_, false) => recorded.filter(|&block| block > spot.block).min(),
                };
                block
                    .into_iter()
                    .for_each(|block| self.go(Spot { block, ..spot }));
            }
            Action::Launch(by) => {
                let launch = spot
                    .launch
                    .saturating_add_signed(by)
                    .min(trace.launches.len() - 1);
                self.go(Spot {
                    launch,
                    block: trace.launches[launch]
                        .blocks
                        .first()
                        .map_or(0, |block| block.index),
                    ..Spot::default()
                });
            }
            Action::GoTo(spot, lane) => {
                scope.pause();
                scope.choose_lane(lane);
                self.go(spot);
            }
            Action::Find(event, forwards) => {
                let found = event.find(&scope.cursor, forwards);
                self.land(
                    found,
                    match event {
                        Event::Divergence => "divergence",
                        Event::Rejoin => "rejoin",
                        Event::Barrier => "barrier",
                    },
                    forwards,
                );
            }
            Action::FindBreakpoint(forwards) => {
                let found = events::search(&scope.cursor, forwards, |position| {
                    scope.is_breakpoint(position)
                });
                self.land(found, "breakpoint", forwards);
            }
            Action::Breakpoint(place) => {
                let here = scope
                    .cursor
                    .step()
                    .map(|step| scope.cursor.site(step.site))
                    .map(|site| (site.file, site.line));
                if let Some(place) = place
                    .or(here)
                    .filter(|place| !scope.breakpoints.remove(place))
                {
                    scope.breakpoints.insert(place);
                    self.say(format!(
                        "Playing stops on line {}. `J` and `K` go there at once.",
                        place.1
                    ));
                }
            }
            Action::Finding(by) => self.go_to_finding(by),
            Action::Writer => self.offer_writers(),
            Action::View(by) => {
                let next = scope.view().map_or(0, |view| {
                    (view + VIEWS.len()).saturating_add_signed(by) % VIEWS.len()
                });
                self.show(next);
            }
            Action::Show(view) => self.show(view),
            Action::Zoom(by) => {
                let level = ZOOMS
                    .iter()
                    .position(|&view| Some(view) == scope.view())
                    .unwrap_or(2);
                self.show(ZOOMS[level.saturating_add_signed(by).min(ZOOMS.len() - 1)]);
            }
            Action::Predicate => {
                scope.predicated ^= true;
                scope.refresh();
                if scope.issues.is_empty() {
                    self.show(3);
                }
            }
            Action::Hex => {
                scope.hex ^= true;
                scope.refresh();
            }
            Action::Details => self.overlay = Some(Overlay::Sheet(Sheet::details(&trace))),
            _ => {}
        }
    }

    fn show(&mut self, view: usize) {
        self.leave_script();
        self.scope
            .iter_mut()
            .for_each(|scope| scope.show(VIEWS[view].1));
        self.complete_scope();
    }

    fn land(&mut self, position: Option<usize>, what: &str, forwards: bool) {
        match (position, &mut self.scope) {
            (Some(position), Some(scope)) => scope.go_to(position),
            _ => self.say(format!(
                "This warp has no {} {what}.",
                if forwards { "later" } else { "earlier" }
            )),
        }
    }

    /// Runs the kernel again if the trace does not reach that far.
    pub(super) fn go(&mut self, spot: Spot) {
        let Some(scope) = &mut self.scope else { return };
        match (spot.find(&scope.cursor.trace), scope.job.clone()) {
            (Some(cursor), _) => {
                scope.look_at(cursor);
                self.complete_scope();
            }
            (None, Some(job)) => self.rerun(job, spot),
            (None, None) => self.say(format!(
                "Block {} is not recorded in this trace.",
                spot.block
            )),
        }
    }

    fn go_to_finding(&mut self, by: isize) {
        let Some(scope) = &mut self.scope else { return };
        let moments: Vec<_> = scope
            .cursor
            .trace
            .findings
            .iter()
            .enumerate()
            .filter_map(|(index, finding)| Some((index, finding.moment?)))
            .collect();
        let is_next = |(index, _): &&(usize, _)| {
            self.finding
                .is_none_or(|now| if by > 0 { *index > now } else { *index < now })
        };
        let found = if by > 0 {
            moments.iter().find(is_next).or(moments.first())
        } else {
            moments.iter().rfind(is_next).or(moments.last())
        };
        let Some(&(index, moment)) = found else {
            return self.say("This run has no finding to go to.");
        };
        scope.pause();
        if !scope.panes().contains(&crate::lesson::Pane::Source) {
            scope.show(VIEWS[0].1);
        }
        self.finding = Some(index);
        self.leave_script();
        self.go(moment.into());
    }

    fn offer_writers(&mut self) {
        let Some(scope) = &self.scope else { return };
        let (cursor, spot) = (&scope.cursor, scope.spot());
        let item = |source: events::Source| match source
            .writer
            .map(|(step, lane)| (step, cursor.block().steps[step], lane))
        {
            Some((index, step, lane)) => (
                format!(
                    "`{}` from line {}, in lane {lane} of warp {}",
                    source.value,
                    cursor.site(step.site).line,
                    step.warp
                ),
                Action::GoTo(
                    Spot {
                        warp: step.warp as usize,
                        block_step: Some(index as u64),
                        ..spot
                    },
                    lane,
                ),
            ),
            None => (
                format!("`{}`, which this block had not written", source.value),
                Action::Step(0),
            ),
        };
        match events::sources(cursor, scope.lane)
            .into_iter()
            .map(item)
            .collect::<Vec<_>>()
        {
            items if items.is_empty() => self.say("No value of this lane is recorded here."),
            items => self.overlay = Some(Overlay::list("Go to the write of", items, 0)),
        }
    }
}
