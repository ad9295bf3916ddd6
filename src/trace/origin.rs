//! Where a trace came from, and the label that says so in every view.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Origin {
    Simulated {
        arch: String,
        schedule: String,
    },
    Device {
        device: String,
        driver: String,
        date: String,
        /// The device gave each thread's path but no masks, so the grouping into warps is a model's.
        inferred: bool,
        /// Recorded by this process, and not read from a file.
        #[serde(skip)]
        live: bool,
    },
}

impl Origin {
    pub fn is_simulated(&self) -> bool {
        matches!(self, Origin::Simulated { .. })
    }

    /// Says where the figures come from.
    pub fn label(&self) -> String {
        self.label_within(usize::MAX)
    }

    /// The label, with a device's name shortened to make it fit in `room` characters.
    pub fn label_within(&self, room: usize) -> String {
        match self {
            Origin::Simulated { arch, schedule } => simulation_label(arch, schedule),
            Origin::Device {
                device,
                live,
                inferred,
                ..
            } => {
                let when = if *live { "live" } else { "recorded" };
                let caveat = if *inferred { ", warps inferred" } else { "" };
                let label = |name: &str| format!("{when} on {name} with probes{caveat}");
                let fits = |name: &str| label(name).chars().count() <= room;
                label(&shortened(device, fits))
            }
        }
    }
}

/// `schedule` is as `--schedule` takes it.
fn simulation_label(arch: &str, schedule: &str) -> String {
    if schedule == "in-order" {
        format!("simulated · {arch}")
    } else if schedule.starts_with("manual") {
        format!("simulated · {arch} · by hand")
    } else {
        format!("simulated · {arch} · {schedule}")
    }
}

/// As many of the first words of a device's name as fit. If two do not, its model number stands for it.
fn shortened(name: &str, fits: impl Fn(&str) -> bool) -> String {
    const MIN_WORDS: usize = 2;
    let words: Vec<&str> = name.split(' ').collect();
    for count in (MIN_WORDS..=words.len()).rev() {
        let start = words[..count].join(" ");
        if fits(&start) {
            return start;
        }
    }
    let has_digit = |word: &&&str| word.contains(|c: char| c.is_ascii_digit());
    match words.iter().find(has_digit) {
        Some(model) => model.to_string(),
        None => words[..words.len().min(MIN_WORDS)].join(" "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_device_name_loses_its_last_words_and_then_all_but_its_model() {
        let origin = Origin::Device {
            device: "NVIDIA H100 80GB HBM3".into(),
            driver: String::new(),
            date: String::new(),
            inferred: false,
            live: false,
        };
        assert_eq!(
            origin.label(),
            "recorded on NVIDIA H100 80GB HBM3 with probes"
        );
        assert_eq!(
            origin.label_within(36),
            "recorded on NVIDIA H100 with probes"
        );
        assert_eq!(origin.label_within(30), "recorded on H100 with probes");
    }
}
