//! A step's `scope` block: what runs, where to look, and what to ask. `docs/lessons.md` describes each key.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::Deserialize;

use super::machine::ChosenMachine;
use super::pane::Pane;
use crate::analysis::formation::Packing;
use crate::picture::Framing;

const DEFAULT_PANES: [Pane; 3] = [Pane::Source, Pane::Timeline, Pane::Lane];

/// A *moment* is a point in a warp's run: `start`, `end`, `finish`, a label of the kernel's, or `label#2`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Scene {
    // What runs.
    pub(super) kernel: Option<String>,
    /// The file is a whole CUDA program, and the step plays what `exec` recorded of it.
    pub program: bool,
    pub(super) launch: Option<String>,
    pub(super) arch: Option<String>,
    pub(super) warp_size: Option<u32>,
    pub(super) sms: Option<u32>,
    /// Values for arguments, macros, `block` and `grid`.
    pub(super) set: BTreeMap<String, TomlText>,
    pub(super) schedule: Option<String>,
    pub(super) what_if: Option<Packing>,
    /// A larger launch, for the `timing` and `ptx` panes.
    pub(super) timed: Option<String>,
    pub(super) timed_set: BTreeMap<String, TomlText>,
    /// The kernel could hang a device.
    pub simulated_only: bool,
    /// Recorded although the gate would refuse it, and so never run on a learner's device.
    pub forced: bool,

    // What is shown.
    /// Counted from 1.
    pub(super) nth_launch: Option<NonZeroUsize>,
    pub(super) block: u64,
    pub(super) warp: usize,
    pub lane: usize,
    pub show: Vec<Pane>,
    /// The moment at which the step opens.
    pub(super) at: Option<String>,
    /// The moment to which it plays.
    pub(super) until: Option<String>,
    pub play: bool,
    pub predicated: bool,
    pub hex: bool,
    /// How the `data` pane is drawn.
    pub data: Framing,
    /// The learner plays the scheduler.
    pub by_hand: bool,
    /// Shows the bundled recording, and not a simulation.
    pub recorded: bool,
    /// The recording is a CPU's, and not a GPU's.
    pub(super) on_cpu: bool,
    pub knob: Option<Knob>,
    /// A second run, beside the first.
    pub(super) versus: Option<Box<Scene>>,

    // What is asked.
    /// `lanes`, or a figure.
    pub(super) predict: Option<String>,
    /// How far off a number may be, as a share of it.
    pub(super) within: f64,
    /// The moment at which the answer is read.
    pub(super) reveal: Option<String>,
    /// The panes after the answer, if they change.
    pub reveal_show: Vec<Pane>,
}

/// Something that the learner can turn, to run the step again with another value.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Knob {
    pub name: String,
    /// Never empty.
    pub values: Vec<TomlText>,
    /// The value that it starts at, if not the first.
    start: Option<TomlText>,
}

/// A knob at one of its values.
#[derive(Clone, Copy)]
pub struct KnobSetting<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

/// A number or a string, kept as text.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "toml::Value")]
pub struct TomlText(pub String);

impl From<toml::Value> for TomlText {
    fn from(value: toml::Value) -> TomlText {
        match value {
            toml::Value::String(text) => TomlText(text),
            other => TomlText(other.to_string()),
        }
    }
}

impl Knob {
    /// The position that it starts at: an index into its values.
    pub fn first(&self) -> usize {
        let is_start = |value| Some(value) == self.start.as_ref();
        self.values.iter().position(is_start).unwrap_or(0)
    }
}

impl KnobSetting<'_> {
    /// Whether its values are files to run, and not values for one kernel.
    pub fn chooses_kernel(&self) -> bool {
        self.name == "kernel"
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

    pub(super) fn launch_index(&self) -> usize {
        self.nth_launch.map_or(0, |number| number.get() - 1)
    }

    /// Whether a device, or a recording from one, can show it.
    pub fn has_hardware(&self) -> bool {
        let has_trace = self.machine().is_real() && self.may_be_recorded();
        !self.program && (has_trace || self.shows(&Pane::TIMED))
    }

    /// A kernel that could hang a device is recorded only if the author asks to show the recording.
    pub(super) fn may_be_recorded(&self) -> bool {
        self.recorded || !self.simulated_only
    }

    /// Whether it has any of these panes, before or after the answer.
    pub fn shows(&self, panes: &[Pane]) -> bool {
        self.panes().any(|pane| panes.contains(pane))
    }

    pub(super) fn shows_a_trace(&self) -> bool {
        self.panes().any(|pane| !Pane::TIMED.contains(pane))
    }

    fn panes(&self) -> impl Iterator<Item = &Pane> {
        self.show.iter().chain(&self.reveal_show)
    }

    /// Each position of the knob, or just `None` if there is no knob.
    pub(super) fn knob_positions(&self) -> Vec<Option<usize>> {
        match &self.knob {
            Some(knob) => (0..knob.values.len()).map(Some).collect(),
            None => vec![None],
        }
    }

    pub(super) fn knob_at(&self, position: Option<usize>) -> Option<KnobSetting<'_>> {
        let knob = self.knob.as_ref()?;
        let TomlText(value) = knob.values.get(position?)?;
        let name = &knob.name;
        Some(KnobSetting { name, value })
    }

    /// The knob turns the `versus` run too, unless it chooses the first run's kernel.
    pub(super) fn versus_knob_at(&self, position: Option<usize>) -> Option<KnobSetting<'_>> {
        self.knob_at(position).filter(|knob| !knob.chooses_kernel())
    }

    /// Fills in what the author left out. A scene that names no kernel goes on with the one before it, and a `versus`
    /// goes on with the scene that it is part of.
    pub(super) fn inheriting_from(mut self, before: &Scene) -> Scene {
        if self.kernel.is_none() {
            self.kernel.clone_from(&before.kernel);
            self.launch = self.launch.or(before.launch.clone());
            self.arch = self.arch.or(before.arch.clone());
            self.timed = self.timed.or(before.timed.clone());
            self.warp_size = self.warp_size.or(before.warp_size);
            self.sms = self.sms.or(before.sms);
            self.simulated_only |= before.simulated_only;
            self.forced |= before.forced;
            self.program |= before.program;
        }
        if self.show.is_empty() {
            self.show = DEFAULT_PANES.into();
        }
        if let Some(versus) = self.versus.take() {
            let mut versus = versus.inheriting_from(&self);
            versus.nth_launch = self.nth_launch;
            versus.block = self.block;
            versus.warp = self.warp;
            self.versus = Some(Box::new(versus));
        }
        self
    }

    /// The picture as it stands once the step's question is answered.
    pub(super) fn after_answer(&self) -> Scene {
        let mut scene = self.clone();
        scene.predict = None;
        if let Some(moment) = scene.reveal.take() {
            scene.at = Some(moment);
        }
        if !scene.reveal_show.is_empty() {
            scene.show = std::mem::take(&mut scene.reveal_show);
        }
        scene
    }

    /// The same scene with the larger launch and the values that are meant for timing.
    pub(super) fn at_timed_size(&self) -> Scene {
        let mut scene = self.clone();
        scene.launch = self.timed.clone().or(scene.launch);
        scene.set.extend(self.timed_set.clone());
        scene
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scene(toml: &str) -> Scene {
        toml::from_str(toml).unwrap()
    }

    #[test]
    fn a_scene_keeps_the_machine_only_while_it_keeps_the_kernel() {
        let before = scene("kernel = 'a.cl'\nwarp-size = 4");
        assert_eq!(scene("").inheriting_from(&before).warp_size, Some(4));
        let other_kernel = scene("kernel = 'b.cl'").inheriting_from(&before);
        assert_eq!(other_kernel.warp_size, None);
    }

    #[test]
    fn a_versus_looks_at_the_same_warp_of_the_same_kernel() {
        let both = scene("kernel = 'a.cl'\nwarp = 2\nversus = { arch = 'sm_61' }");
        let versus = both.inheriting_from(&Scene::default()).versus.unwrap();
        assert_eq!(versus.kernel.as_deref(), Some("a.cl"));
        assert_eq!(versus.warp, 2);
    }

    #[test]
    fn hardware_can_show_a_safe_kernel_on_a_real_machine_or_any_timing() {
        assert!(scene("").has_hardware());
        assert!(!scene("sms = 2").has_hardware());
        assert!(!scene("simulated-only = true").has_hardware());
        assert!(scene("simulated-only = true\nrecorded = true").has_hardware());
        assert!(scene("sms = 2\nshow = ['timing']").has_hardware());
    }
}
