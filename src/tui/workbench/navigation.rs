//! Moves through a run: in time, between lanes, warps and blocks, and between views.

use super::Workbench;
use crate::analysis::events::{self, Event, Source};
use crate::engine::Job;
use crate::lesson::Pane;
use crate::trace::{Cursor, Finding, Kind};
use crate::tui::action::{Action, Direction};
use crate::tui::overlay::{Overlay, Pager, PickerItem, PromptKind};
use crate::tui::player::{Bookmark, FileLine, Player};
use crate::tui::ui::Ui;
use crate::tui::view;
use crate::tui::viewer::Viewer;

impl Workbench {
    pub(super) fn navigate(&mut self, action: Action, ui: &mut Ui) {
        let Some(viewer) = &mut self.viewer else {
            return;
        };
        let current_view = viewer.view();
        viewer.has_chosen_moment |= chooses_moment(action);
        match action {
            Action::Picture(action) => viewer.player.picture.act(action),
            Action::Scroll(by) => viewer.scroll_by(by),
            Action::TogglePlay => viewer.toggle_play(),
            Action::Step(by) => viewer.pause_at(viewer.current_step().saturating_add_signed(by)),
            Action::Seek(step) => viewer.pause_at(step),
            Action::ChangeSpeed(by) => {
                viewer.playback.change_speed(by);
                let speed = viewer.steps_per_second();
                ui.say(format!("Playing takes {speed} steps a second."));
            }

            Action::MoveLane(by) => {
                viewer.choose_lane(viewer.player.lane.saturating_add_signed(by))
            }
            Action::ChooseLane(lane) => viewer.choose_lane(lane),
            Action::MoveWarp(by) => {
                viewer.choose_warp(viewer.cursor().warp().saturating_add_signed(by))
            }
            Action::MoveBlock(by) => {
                if let Some(moment) = in_other_block(&viewer.player, by) {
                    self.go_to(moment, ui);
                }
            }
            Action::MoveLaunch(by) => {
                let moment = start_of_other_launch(viewer.cursor(), by);
                self.go_to(moment, ui);
            }
            Action::GoTo { moment, lane } => {
                viewer.playback.pause();
                viewer.choose_lane(lane);
                self.go_to(moment, ui);
            }

            Action::FindEvent(event, direction) => find_event(viewer, event, direction, ui),
            Action::FindBreakpoint(direction) => find_breakpoint(viewer, direction, ui),
            Action::ToggleBreakpoint(line) => toggle_breakpoint(&mut viewer.player, line, ui),
            Action::AskBreakpoint => ui.overlay = Some(Overlay::prompt(PromptKind::Breakpoint, "")),
            Action::GoToFinding(direction) => self.go_to_finding(direction, ui),
            Action::ListWriters => list_writers(&viewer.player, ui),
            Action::ShowDetails => {
                ui.overlay = Some(Overlay::Pager(Pager::details(&viewer.cursor().trace)));
            }

            Action::ShowView(view) => self.show_view(view, ui),
            Action::CycleView(by) => self.show_view(view::cycled(current_view, by), ui),
            Action::Zoom(by) => self.show_view(view::zoomed(current_view, by), ui),
            Action::Adjust { change, reveals } => {
                change(&mut viewer.player);
                viewer.refresh();
                if let Some(pane) = reveals
                    && !viewer.shows(pane)
                {
                    self.show_view(view::showing(pane), ui);
                }
            }
            _ => {}
        }
    }

    /// Takes the answer to the prompt for a breakpoint.
    pub fn toggle_breakpoint_at(&mut self, typed: &str, ui: &mut Ui) {
        let Some(viewer) = &mut self.viewer else {
            return;
        };
        let line = typed
            .trim()
            .parse()
            .ok()
            .map(|line| FileLine { file: 0, line });
        let sites = &viewer.cursor().trace.sites;
        if sites.iter().any(|site| Some(FileLine::of(site)) == line) {
            toggle_breakpoint(&mut viewer.player, line, ui);
        } else {
            ui.say("No statement starts on that line.");
        }
    }

    fn show_view(&mut self, view: usize, ui: &mut Ui) {
        let Some(viewer) = &mut self.viewer else {
            return;
        };
        viewer.show_view(view);
        self.is_exploring = true;
        self.fetch_missing(ui);
    }

    /// Runs the kernel again if the trace does not hold that moment.
    fn go_to(&mut self, moment: Bookmark, ui: &mut Ui) {
        let Some(viewer) = &mut self.viewer else {
            return;
        };
        if let Some(cursor) = moment.find(&viewer.cursor().trace) {
            viewer.look_at(cursor);
            self.fetch_missing(ui);
        } else if let Some(job) = &viewer.player.job {
            ui.rerun(job.clone(), moment);
        } else {
            let block = moment.block;
            ui.say(format!("Block {block} is not recorded in this trace."));
        }
    }

    fn go_to_finding(&mut self, direction: Direction, ui: &mut Ui) {
        let Some(viewer) = &mut self.viewer else {
            return;
        };
        let findings = &viewer.cursor().trace.findings;
        let Some(index) = next_finding(findings, self.finding, direction) else {
            ui.say("This run has no finding to go to.");
            return;
        };
        viewer.playback.pause();
        self.finding = Some(index);
        self.is_exploring = true;
        let finding = viewer.cursor().trace.findings[index].clone();
        if viewer.can_picture(&finding) {
            viewer.picture_finding(&finding);
        } else if !viewer.shows(Pane::Source) {
            viewer.show_view(view::showing(Pane::Source));
        }
        // What is wrong with a result shows at the end, and Enter goes on to its write.
        let is_about_result = viewer.can_picture(&finding) && finding.kind != Kind::Race;
        if let Some(moment) = finding.moment.filter(|_| !is_about_result) {
            viewer.has_chosen_moment = true;
            self.go_to(moment.into(), ui);
        }
    }
}

fn chooses_moment(action: Action) -> bool {
    matches!(
        action,
        Action::TogglePlay
            | Action::Step(_)
            | Action::Seek(_)
            | Action::GoTo { .. }
            | Action::FindEvent(..)
            | Action::FindBreakpoint(_)
    )
}

/// The same moment in a block further along. A run that cannot be made again skips to a block that it holds.
fn in_other_block(player: &Player, by: isize) -> Option<Bookmark> {
    let now = player.bookmark();
    let launch = player.cursor.launch();
    let recorded = launch.blocks.iter().map(|block| block.index);
    // A lesson's recording has a job, but that job would give a simulation in its place.
    let gives_same_run = |job: &Job| job.device.is_some() || player.is_simulated();
    let block = if player.job.as_ref().is_some_and(gives_same_run) {
        let block = now.block.checked_add_signed(by as i64);
        block.filter(|&block| block < launch.shape.grid.count())?
    } else if by < 0 {
        recorded.filter(|&block| block < now.block).max()?
    } else {
        recorded.filter(|&block| block > now.block).min()?
    };
    Some(Bookmark { block, ..now })
}

fn start_of_other_launch(cursor: &Cursor, by: isize) -> Bookmark {
    let launches = &cursor.trace.launches;
    let launch = cursor.launch_index().saturating_add_signed(by);
    let launch = launch.min(launches.len() - 1);
    Bookmark {
        launch,
        block: launches[launch]
            .blocks
            .first()
            .map_or(0, |block| block.index),
        ..Bookmark::default()
    }
}

/// The next finding that has a moment or a cell to go to, going round at the ends.
fn next_finding(
    findings: &[Finding],
    current: Option<usize>,
    direction: Direction,
) -> Option<usize> {
    let mut reachable: Vec<usize> = (0..findings.len()).collect();
    reachable.retain(|&index| findings[index].moment.is_some() || findings[index].cell.is_some());
    if direction == Direction::Backward {
        reachable.reverse();
    }
    let is_beyond = |index: usize, current: usize| match direction {
        Direction::Forward => index > current,
        Direction::Backward => index < current,
    };
    let next = reachable
        .iter()
        .find(|&&index| current.is_none_or(|current| is_beyond(index, current)));
    next.or(reachable.first()).copied()
}

fn find_event(viewer: &mut Viewer, event: Event, direction: Direction, ui: &mut Ui) {
    let name = match event {
        Event::Divergence => "divergence",
        Event::Rejoin => "rejoin",
        Event::Barrier => "barrier",
    };
    match event.find(viewer.cursor(), direction == Direction::Forward) {
        Some(position) => viewer.pause_at_statement(position),
        None => ui.say(none_found(name, direction)),
    }
}

fn find_breakpoint(viewer: &mut Viewer, direction: Direction, ui: &mut Ui) {
    let has_breakpoint = |position: usize| viewer.player.has_breakpoint_at(position);
    match events::search(
        viewer.cursor(),
        direction == Direction::Forward,
        has_breakpoint,
    ) {
        Some(position) => viewer.pause_at_statement(position),
        None => ui.say(none_found("breakpoint", direction)),
    }
}

fn none_found(what: &str, direction: Direction) -> String {
    match direction {
        Direction::Forward => format!("This warp has no later {what}."),
        Direction::Backward => format!("This warp has no earlier {what}."),
    }
}

fn toggle_breakpoint(player: &mut Player, line: Option<FileLine>, ui: &mut Ui) {
    let Some(at) = line.or(player.current_line()) else {
        return;
    };
    let was_set = player.breakpoints.remove(&at);
    if !was_set {
        player.breakpoints.insert(at);
        let line = at.line;
        ui.say(format!(
            "Playing stops on line {line}. `J` and `K` go there at once."
        ));
    }
}

/// Offers to go to the write behind each of the chosen lane's values.
fn list_writers(player: &Player, ui: &mut Ui) {
    let values = events::sources(&player.cursor, player.lane);
    if values.is_empty() {
        ui.say("No value of this lane is recorded here.");
        return;
    }
    let items = values
        .iter()
        .map(|each| writer_item(player, each))
        .collect();
    ui.overlay = Some(Overlay::picker("Go to the write of", items, 0));
}

fn writer_item(player: &Player, source: &Source) -> PickerItem {
    let value = &source.value;
    let Some((block_step, lane)) = source.writer else {
        return PickerItem {
            label: format!("`{value}`, which this block had not written"),
            // There is nowhere to go.
            action: Action::Step(0),
        };
    };
    let step = player.cursor.block().steps[block_step];
    let line = player.cursor.site(step.site).line;
    let warp = step.warp as usize;
    let moment = Bookmark {
        warp,
        block_step: Some(block_step as u64),
        ..player.bookmark()
    };
    PickerItem {
        label: format!("`{value}` from line {line}, in lane {lane} of warp {warp}"),
        action: Action::GoTo { moment, lane },
    }
}
