//! Gathers the reports of a plan's launches into one trace, and keeps the typed fault behind each finding.

use std::sync::Arc;

use super::host_advice::blame_allocation;
use super::note::{FindingNote, RunNote};
use super::run::Run;
use super::simulator::LaunchReport;
use crate::check::{CutShort, Fault};
use crate::sim::{LaunchContext, PrintfBuffer, Selection};
use crate::trace::{self, Ending, Finding, Fingerprint};

/// A run on the simulator.
pub struct Simulation {
    pub run: Run,
    /// Every fault of every launch, whether or not it has a finding of its own.
    pub faults: Vec<LaunchFault>,
}

pub struct LaunchFault {
    pub fault: Fault,
    pub context: Arc<LaunchContext>,
    /// Its place among the trace's findings. `None` if it was folded into another.
    pub finding: Option<usize>,
}

impl Simulation {
    /// `selection` is what was asked to be recorded.
    pub fn add_launch(&mut self, report: LaunchReport, selection: Option<&Selection>) {
        for (buffer, output) in self.run.outputs.iter_mut().enumerate() {
            output.add_launch(&report, buffer);
        }
        let context = report.context;
        let launch = trace::Launch {
            text: self.run.plan.launches[context.index].text.clone(),
            ..report.trace
        };
        let wants_every_block = selection.is_some_and(|selection| selection.blocks.is_none());
        let expects_every_block = wants_every_block && report.stop.is_none();
        if let Some(note) = recording_note(&launch, expects_every_block) {
            self.run.add_note(note);
        }
        self.run.trace.launches.push(launch);
        if report.is_partly_checked && !self.run.trace.is_partly_checked {
            self.run.trace.is_partly_checked = true;
            match report.cut_short {
                Some(CutShort::OutOfMemory) => self.run.add_note(RunNote::NoMemoryToCheck),
                // A verdict lists this among what it did not check.
                _ if self.run.plan.request.assumptions.is_trial => {}
                Some(CutShort::FoundError) => self.run.add_note(RunNote::CheckedUntilError),
                _ => self.run.add_note(RunNote::PartlyChecked),
            }
        }
        self.add_faults(&context, report.faults, report.folded_faults);
    }

    fn add_faults(
        &mut self,
        context: &Arc<LaunchContext>,
        faults: Vec<Fault>,
        mut folded: Vec<Fault>,
    ) {
        // A kernel that is launched again repeats its faults.
        let known = self.fingerprints();
        for fault in faults {
            let fingerprint = fault.fingerprint(context);
            if known.iter().any(|known| known.matches(&fingerprint)) {
                folded.push(fault);
            } else {
                self.add_finding(fault, context.clone());
            }
        }
        for fault in folded {
            self.faults.push(LaunchFault {
                fault,
                context: context.clone(),
                finding: None,
            });
        }
    }

    /// Those of the findings so far.
    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        let findings = self.run.trace.findings.iter();
        findings.map(Finding::fingerprint).collect()
    }

    /// Puts a fault into words, as the trace's last finding.
    pub fn add_finding(&mut self, fault: Fault, context: Arc<LaunchContext>) -> &mut Finding {
        let plan = &self.run.plan;
        let launch = &plan.launches[context.index];
        let mut finding = fault.to_finding(&context);
        // A check of several launches says more than this of each finding.
        if launch.guessed && launch.host_span.is_none() && !plan.request.assumptions.is_trial {
            finding.notes.push(FindingNote::LaunchGuessed.to_string());
        }
        let findings = &mut self.run.trace.findings;
        let index = findings.len();
        let fault = LaunchFault {
            fault,
            context,
            finding: Some(index),
        };
        blame_allocation(plan, &fault, &mut finding);
        findings.push(finding);
        self.faults.push(fault);
        &mut findings[index]
    }

    pub fn add_output_notes(&mut self, output: &PrintfBuffer) {
        if output.is_cut {
            self.run.add_note(RunNote::OutputCut);
        }
        if let Some(misuse) = &output.misuse {
            self.run
                .add_note(RunNote::PrintfMisused(misuse.to_string()));
        }
    }
}

/// Says so if the recording of a launch ran out of room.
fn recording_note(launch: &trace::Launch, expects_every_block: bool) -> Option<RunNote> {
    let blocks = launch.shape.grid.count();
    let count_ending = |ending: Ending| {
        let recorded = launch.blocks.iter();
        recorded.filter(|block| block.ending == ending).count() as u64
    };
    let lacks_blocks = expects_every_block && (launch.blocks.len() as u64) < blocks;
    if !lacks_blocks && count_ending(Ending::Cut) == 0 {
        return None;
    }
    Some(RunNote::RecordingFull {
        whole_blocks: count_ending(Ending::Finished),
        blocks,
    })
}
