//! Runs the same kernel another way: with another launch, on another simulated machine, or beside a second run.

use super::Workbench;
use crate::arch::{Arch, DEFAULT_ARCH};
use crate::engine::{Job, Schedule};
use crate::source::Result;
use crate::tui::action::{Action, Counterpart, RunOption};
use crate::tui::overlay::{Overlay, PickerItem, PromptKind};
use crate::tui::player::{Bookmark, Player};
use crate::tui::task::ViewerUpdate;
use crate::tui::ui::Ui;

const WARP_SIZES: [&str; 5] = ["4", "8", "16", "32", "64"];
const SCHEDULES: [(&str, &str); 7] = [
    ("in-order", "the default: each warp runs until it must wait"),
    (
        "reverse",
        "the last block, the last warp and the `else` first",
    ),
    (
        "interleave",
        "warps change over after every access to memory",
    ),
    ("lanes", "each thread alone, where threads are independent"),
    ("lanes-reverse", "the same, from the last"),
    ("random:1", "seeded chance"),
    ("latency", "the latency model"),
];

impl Workbench {
    pub(super) fn ask_launch(&self, ui: &mut Ui) {
        let (Some(viewer), Some(_)) = (&self.viewer, self.job_to_vary(ui)) else {
            return;
        };
        let current = &viewer.cursor().launch().text;
        let text = viewer.typed_launch.as_ref().unwrap_or(current);
        ui.overlay = Some(Overlay::prompt(PromptKind::Launch, text));
    }

    /// Takes the answer to the prompt for a launch. The kernel's other launches stay as they ran.
    pub fn set_launch(&mut self, typed: &str, ui: &mut Ui) {
        let (Some(mut job), Some(viewer)) = (self.begin_variation(), &mut self.viewer) else {
            return;
        };
        let moment = viewer.player.bookmark();
        let launches = &viewer.cursor().trace.launches;
        let request = &mut job.request;
        request.launches = launches.iter().map(|launch| launch.text.clone()).collect();
        request.launches[moment.launch] = typed.into();
        // The launches are written out in full, so flags that would override them must go.
        request.grid = None;
        request.block = None;
        request.global = None;
        request.settings.clear();
        viewer.typed_launch = Some(typed.into());
        self.is_exploring = true;
        ui.rerun(job, Bookmark { block: 0, ..moment });
    }

    pub(super) fn ask_option(&self, option: RunOption, ui: &mut Ui) {
        let (Some(player), Some(job)) = (self.player(), self.job_to_vary(ui)) else {
            return;
        };
        let title = match option {
            RunOption::Arch => "Architecture",
            RunOption::WarpSize => "Lanes in a warp",
            RunOption::Schedule => "Schedule",
        };
        let current = match option {
            RunOption::Arch => job.request.arch.unwrap_or(DEFAULT_ARCH.into()),
            RunOption::WarpSize => player.cursor.launch().warp_size.to_string(),
            RunOption::Schedule => job.schedule.to_string(),
        };
        let values = values_of(option);
        let selected = values.iter().position(|(value, _)| *value == current);
        let mut items = Vec::new();
        for (value, description) in values {
            items.push(item(value, &description, Action::SetOption(option, value)));
        }
        ui.overlay = Some(Overlay::picker(title, items, selected.unwrap_or(0)));
    }

    pub(super) fn set_option(&mut self, option: RunOption, value: &str, ui: &mut Ui) {
        let (Some(job), Some(player)) = (self.begin_variation(), self.player()) else {
            return;
        };
        match simulated_with(job, option, value) {
            Ok(job) => ui.rerun(job, player.bookmark()),
            Err(error) => ui.show_error(&error),
        }
        self.is_exploring = true;
    }

    pub(super) fn ask_comparison(&self, ui: &mut Ui) {
        let (Some(viewer), Some(_)) = (&self.viewer, self.job_to_vary(ui)) else {
            return;
        };
        let mut items = Vec::new();
        let mut add = |name: &str, description: &str, counterpart: Counterpart| {
            items.push(item(name, description, Action::Compare(counterpart)));
        };
        if viewer.versus().is_some() {
            add("none", "show one run again", Counterpart::None);
        }
        add(
            "device",
            "the simulator beside real hardware",
            Counterpart::Device,
        );
        if viewer.before_edit.is_some() {
            add(
                "before",
                "the kernel before the last edit",
                Counterpart::BeforeEdit,
            );
        }
        for (name, description) in values_of(RunOption::Arch) {
            add(name, &description, Counterpart::Arch(name));
        }
        ui.overlay = Some(Overlay::picker("Beside this run", items, 0));
    }

    pub(super) fn compare(&mut self, counterpart: Counterpart, ui: &mut Ui) {
        let (Some(mut job), Some(viewer)) = (self.begin_variation(), &mut self.viewer) else {
            return;
        };
        let moment = viewer.player.bookmark();
        match counterpart {
            Counterpart::None => viewer.set_versus(None),
            Counterpart::BeforeEdit => {
                let cursor = viewer
                    .before_edit
                    .as_ref()
                    .and_then(|trace| moment.find(trace));
                viewer.set_versus(cursor.map(|cursor| Player::new(None, cursor)));
            }
            // The same kernel on real hardware still fits a lesson's text, so this is not exploring.
            Counterpart::Device if viewer.player.is_simulated() => {
                self.run_on_hardware(job, ViewerUpdate::Versus, ui);
                return;
            }
            Counterpart::Device => {
                job.device = None;
                ui.run_beside(job, moment.block);
            }
            Counterpart::Arch(name) => match simulated_with(job, RunOption::Arch, name) {
                Ok(job) => ui.run_beside(job, moment.block),
                Err(error) => ui.show_error(&error),
            },
        }
        self.is_exploring = true;
    }

    /// The job to change. A schedule that was picked by hand fits only the run it was picked in, so it ends here.
    fn begin_variation(&mut self) -> Option<Job> {
        let player = &mut self.viewer.as_mut()?.player;
        let mut job = player.job.clone()?;
        if matches!(job.schedule, Schedule::Manual(_)) {
            job.schedule = Schedule::InOrder;
            player.chosen_path = None;
        }
        Some(job)
    }
}

fn simulated_with(mut job: Job, option: RunOption, value: &str) -> Result<Job> {
    job.device = None;
    job.with_value(option.into(), value)
}

/// Each value that is offered, with its description.
fn values_of(option: RunOption) -> Vec<(&'static str, String)> {
    match option {
        RunOption::Arch => {
            let architectures = Arch::all().iter();
            architectures
                .map(|arch| (arch.name.as_str(), describe(arch)))
                .collect()
        }
        RunOption::WarpSize => WARP_SIZES.map(|size| (size, String::new())).into(),
        RunOption::Schedule => SCHEDULES.map(|(name, words)| (name, words.into())).into(),
    }
}

fn describe(arch: &Arch) -> String {
    if arch.independent_threads {
        format!("{}, independent threads", arch.description)
    } else {
        arch.description.clone()
    }
}

fn item(name: &str, description: &str, action: Action) -> PickerItem {
    PickerItem {
        label: format!("`{name:<14}`{description}"),
        action,
    }
}
