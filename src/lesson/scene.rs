//! A step's `scope` block. `docs/lessons.md` describes each key.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::machine::ChosenMachine;
use crate::analysis::formation::Packing;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Scene {
    pub(super) kernel: Option<String>,
    pub(super) launch: Option<String>,
    pub(super) arch: Option<String>,
    pub(super) warp_size: Option<u32>,
    pub(super) sms: Option<u32>,
    pub(super) set: BTreeMap<String, Word>,
    pub(super) schedule: Option<String>,
    pub(super) what_if: Option<Packing>,
    /// A larger launch, for the `timing` and `ptx` panes.
    pub(super) timed: Option<String>,
    pub(super) timed_set: BTreeMap<String, Word>,
    /// The kernel could hang a device.
    pub simulated_only: bool,
    /// Recorded although the gate would refuse it, and so never run on a learner's device.
    pub forced: bool,

    pub(super) block: u64,
    pub(super) warp: usize,
    pub lane: usize,
    pub show: Vec<Pane>,
    pub(super) at: Option<String>,
    pub(super) until: Option<String>,
    pub play: bool,
    pub predicated: bool,
    pub hex: bool,
    pub by_hand: bool,
    /// Shows the bundled recording, and not a simulation.
    pub recorded: bool,
    pub(super) on_cpu: bool,
    pub knob: Option<Knob>,
    pub(super) versus: Option<Box<Scene>>,

    /// `lanes`, or a figure.
    pub(super) predict: Option<String>,
    /// How far off a number may be, as a share of it.
    pub(super) within: f64,
    pub(super) reveal: Option<String>,
    pub reveal_show: Vec<Pane>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Knob {
    pub name: String,
    pub values: Vec<Word>,
    /// The value that it starts at, if not the first.
    start: Option<Word>,
}

/// A number or a text, kept as text.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "toml::Value")]
pub struct Word(pub String);

impl From<toml::Value> for Word {
    fn from(value: toml::Value) -> Word {
        Word(
            value
                .as_str()
                .map_or_else(|| value.to_string(), String::from),
        )
    }
}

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
}

impl Pane {
    /// Those that show what a GPU made of the kernel, and no trace.
    pub const TIMED: [Pane; 2] = [Pane::Timing, Pane::Ptx];
}

impl Knob {
    pub fn first(&self) -> usize {
        self.values
            .iter()
            .position(|value| Some(value) == self.start.as_ref())
            .unwrap_or(0)
    }
}

impl Scene {
    pub(super) fn machine(&self) -> ChosenMachine {
        ChosenMachine {
            arch: self.arch.clone(),
            warp_size: self.warp_size,
            multiprocessors: self.sms,
            what_if: self.what_if,
        }
    }

    /// Whether a device, or a recording from one, can show it.
    pub fn has_hardware(&self) -> bool {
        let has_trace = self.machine().is_real() && (self.recorded || !self.simulated_only);
        has_trace || self.shows(&Pane::TIMED)
    }

    /// A scene that names no kernel goes on with the last one's kernel, launch and machine.
    pub(super) fn after(mut self, last: &Scene) -> Scene {
        if self.kernel.is_none() {
            self.kernel.clone_from(&last.kernel);
            self.launch = self.launch.or(last.launch.clone());
            self.arch = self.arch.or(last.arch.clone());
            self.timed = self.timed.or(last.timed.clone());
            (self.warp_size, self.sms) = (self.warp_size.or(last.warp_size), self.sms.or(last.sms));
            self.simulated_only |= last.simulated_only;
            self.forced |= last.forced;
        }
        if self.show.is_empty() {
            self.show = vec![Pane::Source, Pane::Timeline, Pane::Lane];
        }
        self.versus = self.versus.take().map(|other| {
            Box::new(Scene {
                block: self.block,
                warp: self.warp,
                ..other.after(&self)
            })
        });
        self
    }

    /// The picture as it stands once the step's question is answered.
    pub(super) fn settled(&self) -> Scene {
        let show = if self.reveal_show.is_empty() {
            &self.show
        } else {
            &self.reveal_show
        }
        .clone();
        Scene {
            at: self.reveal.clone().or(self.at.clone()),
            show,
            predict: None,
            reveal: None,
            reveal_show: Vec::new(),
            ..self.clone()
        }
    }

    pub(super) fn knob_at(&self, index: Option<usize>) -> Option<(&str, &str)> {
        let knob = self.knob.as_ref()?;
        Some((&knob.name, &knob.values.get(index?)?.0))
    }

    pub fn shows(&self, panes: &[Pane]) -> bool {
        self.show
            .iter()
            .chain(&self.reveal_show)
            .any(|pane| panes.contains(pane))
    }
}
