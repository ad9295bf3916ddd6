//! Runs the same kernel another way: on a device, with another setting, beside a second run, or scheduled by hand.

use super::app::App;
use super::keys::{Action, Setting};
use super::overlay::Overlay;
use super::runs::{Arrival, explored};
use super::scope::{Scope, Spot};
use crate::arch::Arch;
use crate::engine::{Job, Pick, Schedule};
use crate::lesson::{Pane, recording_of};
use crate::source::Result;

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
const DEVICE: &str = "device";
const BEFORE_EDIT: &str = "before";
const NONE: &str = "none";

impl App {
    /// Whether `action` is one of those.
    pub(super) fn vary(&mut self, action: Action) -> bool {
        let Some(scope) = &mut self.scope else {
            return false;
        };
        match (action, scope.job.clone()) {
            (Action::Ask(Setting::Breakpoint), _) => {
                self.overlay = Some(Overlay::prompt(Setting::Breakpoint, ""))
            }
            (Action::Ask(_) | Action::Device | Action::PlayScheduler, None) => {
                self.say("This is a saved trace. Open its kernel to run it another way.")
            }
            (Action::Ask(Setting::Launch), _) => {
                self.overlay = Some(Overlay::prompt(
                    Setting::Launch,
                    scope
                        .typed_launch
                        .as_ref()
                        .unwrap_or(&scope.cursor.launch().text),
                ))
            }
            (Action::Ask(setting), Some(job)) => self.overlay = Some(choices(setting, &job, scope)),
            (Action::Change(setting, value), _) => self.change(setting, value),
            (Action::Device, Some(job)) => self.switch_source(job),
            (Action::PlayScheduler, Some(_)) if scope.choice.take().is_some() => {}
            (Action::PlayScheduler, Some(job)) => {
                let spot = scope.spot();
                let so_far =
                    &scope.cursor.block().steps[..if scope.cursor.trace.origin.is_simulated() {
                        scope.cursor.block_step()
                    } else {
                        0
                    }];
                let pick = |warp: u32, lane: Option<u32>, times: u64| Pick {
                    launch: spot.launch,
                    block: spot.block,
                    warp: warp as usize,
                    lane,
                    times,
                };
                let picks = [pick(0, None, 0)]
                    .into_iter()
                    .chain(
                        so_far
                            .iter()
                            .map(|step| pick(step.warp, Some(step.mask.trailing_zeros()), 1)),
                    )
                    .collect();
                scope.pause();
                scope.choice = Some(0);
                self.rerun(
                    Job {
                        schedule: Schedule::Manual(picks),
                        device: None,
                        ..job
                    },
                    spot,
                );
            }
            (Action::Select(_) | Action::Choose(_) | Action::Open | Action::Undo, Some(job))
                if scope.offer().is_some() =>
            {
                self.schedule(action, job)
            }
            _ => return false,
        }
        true
    }

    fn schedule(&mut self, action: Action, mut job: Job) {
        let Some(scope) = &mut self.scope else { return };
        let (spot, choice, paths) = (
            scope.spot(),
            scope.choice.unwrap_or(0),
            scope
                .offer()
                .map(|offer| offer.paths.clone())
                .unwrap_or_default(),
        );
        let Schedule::Manual(picks) = &mut job.schedule else {
            return;
        };
        match (action, paths.get(choice)) {
            (Action::Select(by), _) => scope.choice = Some(choice.saturating_add_signed(by)),
            (Action::Choose(index), _) => scope.choice = Some(index),
            (Action::Undo, _) if picks.pop_if(|pick| pick.times > 0).is_some() => {
                return self.rerun(job, spot);
            }
            (Action::Open, Some(path)) => {
                picks.push(Pick {
                    launch: spot.launch,
                    block: spot.block,
                    warp: path.warp as usize,
                    lane: Some(path.mask.trailing_zeros()),
                    times: 1,
                });
                return self.rerun(job, spot);
            }
            _ => {}
        }
        self.show_choice();
    }

    /// Puts the cursor on the warp whose path is in hand.
    pub(super) fn show_choice(&mut self) {
        let Some((scope, offer)) = self
            .scope
            .as_mut()
            .and_then(|scope| scope.offer().cloned().map(|offer| (scope, offer)))
        else {
            return;
        };
        let choice = scope
            .choice
            .unwrap_or(0)
            .min(offer.paths.len().saturating_sub(1));
        scope.choice = Some(choice);
        offer
            .paths
            .get(choice)
            .into_iter()
            .for_each(|path| scope.cursor.choose_warp(path.warp as usize));
        scope.cursor.seek_from(offer.step as usize);
        scope.refresh();
    }

    pub(super) fn change(&mut self, setting: Setting, value: &str) {
        let Some(scope) = &mut self.scope else { return };
        let spot = scope.spot();
        if setting == Setting::Breakpoint {
            let line = value.trim().parse().ok().filter(|&line| {
                scope
                    .cursor
                    .trace
                    .sites
                    .iter()
                    .any(|site| (site.file, site.line) == (0, line))
            });
            return match line {
                Some(line) => self.navigate(Action::Breakpoint(Some((0, line)))),
                None => self.say("No statement starts on that line."),
            };
        }
        let Some(mut job) = scope.job.clone() else {
            return;
        };
        if matches!(job.schedule, Schedule::Manual(_)) {
            (job.schedule, scope.choice) = (Schedule::InOrder, None);
        }
        let simulated = |name: &str| {
            Job {
                device: None,
                ..job.clone()
            }
            .with_value(name, value)
        };
        let changed = match (setting, value) {
            (Setting::Versus, NONE | BEFORE_EDIT) => {
                let cursor = scope
                    .before_edit
                    .as_ref()
                    .filter(|_| value == BEFORE_EDIT)
                    .and_then(|trace| spot.find(trace));
                scope.versus = cursor.map(|cursor| Scope::new(None, cursor).into());
                scope.refresh();
                return self.leave_script();
            }
            (Setting::Versus, DEVICE) if scope.cursor.trace.origin.is_simulated() => {
                return self.on_hardware(job, Arrival::Versus);
            }
            (Setting::Versus, DEVICE) => Ok(Job {
                device: None,
                ..job
            }),
            (Setting::Versus | Setting::Arch, _) => simulated("arch"),
            (Setting::WarpSize, _) => simulated("warp-size"),
            (Setting::Schedule, _) => simulated("schedule"),
            _ => {
                job.request.launches = scope
                    .cursor
                    .trace
                    .launches
                    .iter()
                    .map(|launch| launch.text.clone())
                    .collect();
                job.request.launches[spot.launch] = value.into();
                scope.typed_launch = Some(value.into());
                (
                    job.request.grid,
                    job.request.block,
                    job.request.global,
                    job.request.settings,
                ) = Default::default();
                Ok(job)
            }
        };
        self.leave_script();
        match changed {
            Ok(job) if setting == Setting::Versus => self.start(job, move |job| {
                explored(job, spot.block).map(Arrival::Versus)
            }),
            Ok(job) => self.rerun(
                job,
                Spot {
                    block: if setting == Setting::Launch {
                        0
                    } else {
                        spot.block
                    },
                    ..spot
                },
            ),
            Err(error) => self.fail(&error),
        }
    }

    fn switch_source(&mut self, job: Job) {
        let Some(scope) = &self.scope else { return };
        let (spot, device) = (
            scope.spot(),
            self.options.device.clone().unwrap_or_default(),
        );
        match self
            .page
            .as_ref()
            .map(|page| (self.menu.course.lessons[page.lesson].clone(), page.step))
        {
            Some((lesson, step)) if scope.panes().iter().any(|pane| Pane::TIMED.contains(pane)) => {
                let is_live = scope.timings.iter().any(|timed| timed.is_live);
                self.start(Job { device: Some(device.clone()), ..job }, move |job| {
                    let gpu = (!is_live).then(|| job.on_hardware(&device)).flatten();
                    if gpu.is_none() && !is_live {
                        return Ok(Arrival::Word(
                            "There is no GPU here to time this on. What you see was recorded on one.",
                        ));
                    }
                    lesson.timings(step, gpu.and_then(|job| job.device).as_ref()).map(Arrival::Timings)
                });
            }
            _ if scope.cursor.trace.origin.is_simulated() => {
                self.on_hardware(job, move |run| Arrival::Rerun(run, spot))
            }
            _ => self.rerun(
                Job {
                    device: None,
                    ..job
                },
                spot,
            ),
        }
    }

    /// In a lesson, on the learner's GPU or else from the recording. Elsewhere, on any device.
    fn on_hardware(
        &mut self,
        job: Job,
        arrival: impl FnOnce(Box<(Job, crate::trace::Trace)>) -> Arrival + Send + 'static,
    ) {
        let (device, block) = (
            self.options.device.clone().unwrap_or_default(),
            self.scope.as_ref().map_or(0, |scope| scope.spot().block),
        );
        let job = Job {
            device: Some(device.clone()),
            schedule: Schedule::InOrder,
            ..job
        };
        let Some(page) = &self.page else {
            return self.start(job, move |job| explored(job, block).map(arrival));
        };
        let scene = self.menu.course.lessons[page.lesson].steps[page.step]
            .scene
            .clone();
        if job.request.arch.is_some() && page.work.is_none()
            || job.request.warp_size.is_some()
            || job.request.multiprocessors.is_some()
            || job.what_if.is_some()
        {
            return self
                .say("This step's machine is only simulated: there is no recording from one.");
        } else if scene.simulated_only && !scene.recorded {
            return self.say("This kernel could hang a GPU, so it is only simulated.");
        }
        self.start(job, move |job| -> Result<Arrival> {
            if let Some(live) = (!scene.forced && !scene.simulated_only)
                .then(|| job.on_hardware(&device))
                .flatten()
            {
                return explored(live, block).map(arrival);
            }
            let Some(trace) = recording_of(&job, false) else {
                return Ok(Arrival::Word(
                    "An edited kernel or launch has no recording, and no GPU here can run it.",
                ));
            };
            Ok(arrival(Box::new((
                Job {
                    device: None,
                    ..job
                },
                trace,
            ))))
        });
    }
}

fn choices(setting: Setting, job: &Job, scope: &Scope) -> Overlay {
    let machines = Arch::all().iter().map(|arch| {
        (
            arch.name.as_str(),
            format!(
                "{}{}",
                arch.description,
                if arch.independent_threads {
                    ", independent threads"
                } else {
                    ""
                }
            ),
        )
    });
    let (title, items, now): (_, Vec<(&'static str, String)>, _) = match setting {
        Setting::Arch => (
            "Architecture",
            machines.collect(),
            job.request
                .arch
                .clone()
                .unwrap_or(crate::arch::DEFAULT_ARCH.into()),
        ),
        Setting::WarpSize => (
            "Lanes in a warp",
            ["4", "8", "16", "32", "64"]
                .map(|size| (size, String::new()))
                .into(),
            scope.cursor.launch().warp_size.to_string(),
        ),
        Setting::Schedule => (
            "Schedule",
            SCHEDULES.map(|(name, words)| (name, words.into())).into(),
            job.schedule.to_string(),
        ),
        _ => {
            let others = [
                scope
                    .versus
                    .as_ref()
                    .map(|_| (NONE, "show one run again".into())),
                Some((DEVICE, "the simulator beside real hardware".into())),
                scope
                    .before_edit
                    .as_ref()
                    .map(|_| (BEFORE_EDIT, "the kernel before the last edit".into())),
            ];
            (
                "Beside this run",
                others.into_iter().flatten().chain(machines).collect(),
                String::new(),
            )
        }
    };
    let selected = items.iter().position(|(name, _)| *name == now).unwrap_or(0);
    Overlay::list(
        title,
        items
            .into_iter()
            .map(|(name, words)| {
                (
                    format!("`{name:<14}`{words}"),
                    Action::Change(setting, name),
                )
            })
            .collect(),
        selected,
    )
}
