//! Checks a kernel whose launch is guessed, on the rule that a guess is not evidence.
//!
//! The first guess is replaced while another has fewer faults. What is left is an error if no plausible launch is
//! without it and no doubtful guess steers it, and otherwise a warning. Harder launches then add warnings of their own.

use super::gap::Gap;
use super::trial::Trial;
use super::unset::is_certainly_unset;
use crate::engine::job::Job;
use crate::engine::note::FindingNote;
use crate::engine::simulation::LaunchFault;
use crate::engine::witness;
use crate::launch::{Assumptions, Condition, Inference, Plan, Variation};
use crate::sim::Schedule;
use crate::source::Result;
use crate::trace::{Finding, Kind, Severity};

/// A trial's block may take this many warp instructions. Only the launch that is settled on may take more.
const TRIAL_STEPS: u64 = 1_000_000;
/// The search for a better guess ends after this many trials, or once they have taken this many instructions.
const MAX_SECOND_GUESSES: usize = 24;
const MAX_INSTRUCTIONS: u64 = 6_000_000;

/// What the trials of one kernel came to.
pub struct Trials {
    /// The launch that suits the kernel best. Its findings are those of all the trials.
    pub base: Trial,
    /// The other launches that were taken to be plausible, in the launch notation.
    pub others: Vec<String>,
    /// For each of the program's sites, whether some trial came to it. `None` if that is not known.
    pub reached: Option<Vec<bool>>,
    pub gaps: Vec<Gap>,
}

struct Search {
    /// The job for a trial.
    job: Job,
    trials: usize,
    instructions: u64,
    /// Faults of the base that some other launch is without, each with what that launch lacks.
    refuted: Vec<(Finding, Condition)>,
    /// Races that only an offset of the first guess brought about.
    set_aside: Vec<Finding>,
}

pub fn try_launches(job: &Job) -> Result<Trials> {
    let mut search = Search {
        job: job.clone(),
        trials: 0,
        instructions: 0,
        refuted: Vec::new(),
        set_aside: Vec::new(),
    };
    search.job.limits.max_steps = job.limits.max_steps.min(TRIAL_STEPS);
    let mut base = search.first_trial()?;
    if let Some(busier) = search.find_work(&base) {
        base = busier;
    }
    while let Some(better) = search.improve(&base) {
        base = better;
    }
    if base
        .errors()
        .any(|(_, finding)| finding.kind == Kind::StepLimit)
    {
        base = Trial::run(job, base.assumptions().clone())?;
    }
    search.try_simpler(&base);

    let mut trials = Trials {
        reached: base
            .coverage
            .as_ref()
            .map(|coverage| coverage.reached.clone()),
        others: Vec::new(),
        gaps: Vec::new(),
        base,
    };
    let mut conditional = search.try_harder(&mut trials);
    conditional.append(&mut search.set_aside);
    let from_other_end = trials.check_last_blocks();
    trials.add_witnesses(job);
    search.weigh_errors(&mut trials);
    let findings = &mut trials.base.simulation.run.trace.findings;
    for finding in from_other_end.into_iter().chain(conditional) {
        if !findings.iter().any(|known| {
            known.kind == finding.kind
                && shares_line(known, &finding)
                && known.message != finding.message
                && !is_benign(known)
        }) {
            findings.push(finding);
        }
    }
    Ok(trials)
}

/// The sign that a launch which should cover its size does not: cells with no thread, or blocks with the same cells.
fn lack_of_cover(variation: &Variation, other: &Trial, base: &Trial) -> Option<Finding> {
    let has_more_blocks = other.assumptions().grid != base.assumptions().grid;
    if !variation.should_cover || !(has_more_blocks || is_rounded_down(other, base)) {
        return None;
    }
    let is_new = has_more_blocks && base.same_value_race().is_none();
    let repeated = other.same_value_race().filter(|_| is_new).cloned();
    other.unwritten().into_iter().next().or(repeated)
}

/// Whether the host's formula lost a block for a size that is only a little less.
fn is_rounded_down(ragged: &Trial, whole: &Trial) -> bool {
    let launch = &ragged.plan().launches[0];
    launch.host_span.is_some() && launch.shape.threads() < whole.plan().launches[0].shape.threads()
}

fn shares_line(a: &Finding, b: &Finding) -> bool {
    a.lines.iter().any(|line| b.lines.contains(line))
}

fn is_in_same_memory(a: &Finding, b: &Finding) -> bool {
    let cells = a.cell.as_ref().zip(b.cell.as_ref());
    cells.is_some_and(|(a, b)| a.allocation == b.allocation)
}

/// Writes of one same value have a warning of their own, with no launch to show.
fn is_benign(finding: &Finding) -> bool {
    !finding.is_error() && finding.moment.is_some()
}

impl Search {
    fn run(&mut self, assumptions: Assumptions) -> Result<Trial> {
        self.trials += 1;
        let trial = Trial::run(&self.job, assumptions)?;
        let run = &trial.simulation.run;
        let ran_long = run.trace.is_partly_checked
            || trial
                .errors()
                .any(|(_, finding)| finding.kind == Kind::StepLimit);
        self.instructions += run
            .instructions()
            .unwrap_or(if ran_long { TRIAL_STEPS } else { 0 });
        Ok(trial)
    }

    fn is_spent(&self) -> bool {
        self.trials > MAX_SECOND_GUESSES || self.instructions > MAX_INSTRUCTIONS
    }

    /// A guess that sends an index past any sensible size cannot be run at all, so others are tried at once.
    fn first_trial(&mut self) -> Result<Trial> {
        let first = Assumptions {
            is_trial: true,
            ..Assumptions::default()
        };
        let error = match self.run(first.clone()) {
            Ok(trial) => return Ok(trial),
            Err(error) => error,
        };
        let plan = Plan::new(&self.job.input, &self.job.request)?;
        let inference = plan.launches[0].inference.iter();
        for variation in
            inference.flat_map(|each| each.second_guesses(&first, &each.all_suspects(), true))
        {
            if self.is_spent() {
                break;
            }
            if let Ok(trial) = self.run(variation.assumptions) {
                return Ok(trial);
            }
        }
        Err(error)
    }

    /// A launch that writes nothing shows little, so one that does is sought.
    fn find_work(&mut self, base: &Trial) -> Option<Trial> {
        if !base.is_idle() || base.errors().next().is_some() {
            return None;
        }
        let others = base.inference()?.smaller_numbers(base.assumptions());
        let mut trials = others
            .into_iter()
            .filter_map(|assumptions| self.run(assumptions).ok());
        trials.find(|other| other.coverage.is_some() && !other.is_idle())
    }

    /// A launch that is without the first fault of `base` that a guess may have caused, and is no worse otherwise.
    fn improve(&mut self, base: &Trial) -> Option<Trial> {
        let inference = base.inference()?;
        for (fault, finding) in base.errors() {
            let mut suspects = base.suspects(fault, finding);
            if suspects.is_obscure {
                suspects = inference.all_suspects();
            }
            let mut variations =
                inference.second_guesses(base.assumptions(), &suspects, fault.overflows_array());
            if finding.kind == Kind::Race && !fault.is_in_array() {
                variations.splice(
                    0..0,
                    inference.longer_strides(base.assumptions(), &suspects),
                );
            }
            // A block of another size gives the same races between blocks, and no value to a variable.
            if fault.is_in_array() || finding.kind != Kind::Uninitialized {
                let blocks = inference.other_blocks(base.assumptions());
                let early = if fault.is_in_array() {
                    variations.len().min(2)
                } else {
                    variations.len()
                };
                variations.splice(early..early, blocks);
            }
            for Variation {
                condition,
                assumptions,
                ..
            } in variations
            {
                if self.is_spent() {
                    return None;
                }
                let Ok(other) = self.run(assumptions) else {
                    continue;
                };
                if !other.refutes(finding) {
                    continue;
                }
                let has_no_new_fault = other.errors().all(|(_, own)| base.shows(own));
                let was_stopped_by_guess = !base.has_ended()
                    && (!suspects.doubts.is_empty()
                        || other.errors().all(|(_, own)| own.kind == Kind::Race));
                if !has_no_new_fault && !was_stopped_by_guess {
                    // A launch that misuses the same array in another way is not one that the kernel is for.
                    if !other
                        .errors()
                        .any(|(_, own)| is_in_same_memory(own, finding))
                    {
                        self.refuted.push((finding.clone(), condition));
                    }
                    continue;
                }
                if finding.kind == Kind::Race && inference.is_offset(&condition) {
                    self.set_aside.push(conditional(finding, &condition, base));
                }
                return Some(other);
            }
        }
        None
    }

    fn try_simpler(&mut self, base: &Trial) {
        let Some(inference) = base.inference().filter(|_| base.errors().next().is_some()) else {
            return;
        };
        for variation in inference.simpler_launches(base.assumptions()) {
            let Ok(other) = self.run(variation.assumptions) else {
                continue;
            };
            for (_, finding) in base.errors().filter(|(_, finding)| other.refutes(finding)) {
                self.refuted
                    .insert(0, (finding.clone(), variation.condition.clone()));
            }
        }
    }

    /// Gives the warnings of the launches that may show what the base hides.
    fn try_harder(&mut self, trials: &mut Trials) -> Vec<Finding> {
        let base = &trials.base;
        let Some(inference) = base.inference() else {
            return Vec::new();
        };
        let end_of = |name: &str| {
            let covered = base.coverage.iter().flat_map(|coverage| &coverage.buffers);
            let mut buffers = base.plan().buffers.iter().zip(covered);
            let found = buffers.find(|(buffer, _)| buffer.name == name);
            found.map_or(0, |(_, covered)| covered.end())
        };
        let mut warnings = Vec::new();
        let mut variations = inference.harder_launches(base.assumptions(), end_of);
        // After a launch that was long or stopped, only the host's with a small size is worth running.
        variations.retain(|variation| base.coverage.is_some() || variation.control.is_some());
        for variation in variations {
            let Ok(other) = self.run_harder(base, variation.assumptions.clone()) else {
                continue;
            };
            if let Some(control) = variation.control.clone()
                && !self.is_fair_to_host(base, &other, control)
            {
                continue;
            }
            // A kernel that asserts something of its launch has said that this one is not plausible.
            let mut new = other
                .errors()
                .map(|(_, finding)| finding)
                .filter(|finding| !base.shows(finding));
            if other.launch_text() == base.launch_text()
                || other
                    .errors()
                    .any(|(_, each)| matches!(each.kind, Kind::Assert | Kind::StepLimit))
            {
                continue;
            }
            let is_other_kind = |(_, each): (_, &Finding)| {
                variation.only_kind.is_some_and(|kind| each.kind != kind)
            };
            if other.errors().any(is_other_kind) {
                continue;
            }
            if variation.is_ruled_out {
                trials
                    .gaps
                    .extend(new.next().map(|_| Gap::RuledOut(variation.condition)));
                continue;
            }
            // One bad index may go out of bounds in one launch, and race in the next.
            let fresh: Vec<&Finding> = new
                .filter(|finding| !warnings.iter().any(|known| shares_line(known, finding)))
                .collect();
            warnings.extend(
                fresh
                    .into_iter()
                    .map(|finding| conditional(finding, &variation.condition, &other)),
            );
            if let Some(shortfall) = lack_of_cover(&variation, &other, base) {
                warnings.push(conditional(&shortfall, &variation.condition, &other));
            }
            if let (Some(all), Some(coverage)) = (&mut trials.reached, &other.coverage) {
                for (all, &own) in all.iter_mut().zip(&coverage.reached) {
                    *all |= own;
                }
            }
            trials.others.push(other.launch_text().into());
        }
        warnings
    }

    /// Threads that meet in one cell may store the same value only because `iota` has even steps, as a difference does.
    fn run_harder(&mut self, base: &Trial, assumptions: Assumptions) -> Result<Trial> {
        let trial = self.run(assumptions)?;
        if trial.same_value_race().is_some()
            && base.same_value_race().is_none()
            && let Some(inference) = trial.inference()
        {
            return self.run(inference.with_unsorted_values(trial.assumptions()));
        }
        Ok(trial)
    }

    /// Whether the host's own formulas gave `other` its grid, and only its ragged size is to blame for any fault.
    fn is_fair_to_host(&mut self, base: &Trial, other: &Trial, control: Assumptions) -> bool {
        let launch = &other.plan().launches[0];
        if launch.host_span.is_none() || launch.shape.grid == base.plan().launches[0].shape.grid {
            return false;
        }
        other.errors().next().is_none()
            || self
                .run(control)
                .is_ok_and(|control| control.errors().next().is_none())
    }

    /// Makes a warning of each error of the base that a guess may be to blame for.
    fn weigh_errors(&self, trials: &mut Trials) {
        let base = &trials.base;
        let has_guessed_code = base.plan().launches[0].has_guessed_code;
        let mut weighed = Vec::new();
        for (fault, finding) in base.errors() {
            let suspects = base.suspects(fault, finding);
            let mut refutations = self.refuted.iter();
            let refutation = refutations
                .find(|(refuted, _)| refuted.fingerprint().matches(&finding.fingerprint()));
            let is_doubtful = !suspects.doubts.is_empty()
                || (suspects.is_obscure
                    && !base
                        .inference()
                        .is_some_and(|each| each.all_suspects().doubts.is_empty()))
                || (has_guessed_code
                    && matches!(
                        finding.kind,
                        Kind::OutOfBounds | Kind::Uninitialized | Kind::Assert
                    ));
            let is_doubtful = is_doubtful && !is_certainly_unset(base.plan(), finding);
            let replacement = if base.follows_unset_pointer(fault) {
                trials.gaps.push(Gap::UnsetPointer(finding.lines.clone()));
                None
            } else if base.is_only_long(fault) {
                trials.gaps.push(Gap::LongLoop(finding.lines.clone()));
                None
            } else if let Some((_, condition)) = refutation {
                Some(conditional(finding, condition, base))
            } else if is_doubtful {
                let mut warning =
                    conditional(finding, &Condition::AsGuessed(suspects.doubts), base);
                warning.notes.push(FindingNote::NoBetterGuess.to_string());
                Some(warning)
            } else {
                let mut error = finding.clone();
                if self.trials > 1 {
                    error.notes.push(FindingNote::InEveryLaunch.to_string());
                }
                Some(error)
            };
            weighed.extend(fault.finding.map(|index| (index, replacement)));
        }
        for fault in &base.simulation.faults {
            if let Some(finding) = base.finding(fault)
                && finding.kind == Kind::Race
                && !finding.is_error()
            {
                // Threads that write one same value where a made-up table sends them show nothing.
                if !base.suspects(fault, finding).doubts.is_empty() {
                    weighed.extend(fault.finding.map(|index| (index, None)));
                } else if base.inference().is_some_and(Inference::is_block_guessed) {
                    let warning = conditional(finding, &Condition::AsGuessed(Vec::new()), base);
                    weighed.extend(fault.finding.map(|index| (index, Some(warning))));
                }
            }
        }
        let findings = &mut trials.base.simulation.run.trace.findings;
        weighed.sort_by_key(|&(index, _)| std::cmp::Reverse(index));
        for (index, replacement) in weighed {
            findings.splice(index..=index, replacement);
        }
    }
}

impl Trials {
    /// A launch that was too long to finish is checked from its end too, where a missing guard shows.
    fn check_last_blocks(&mut self) -> Vec<Finding> {
        let trace = &self.base.simulation.run.trace;
        if !trace.is_partly_checked {
            return Vec::new();
        }
        if trace.findings.iter().any(Finding::is_error) {
            self.gaps.push(Gap::LaterBlocks);
            return Vec::new();
        }
        self.gaps.push(Gap::MiddleBlocks);
        let job = Job {
            schedule: Schedule::Reverse,
            ..self.base.job.clone()
        };
        let Ok(other) = Trial::run(&job, self.base.assumptions().clone()) else {
            return Vec::new();
        };
        let is_certain = |(fault, finding): &(&LaunchFault, &Finding)| {
            matches!(finding.kind, Kind::OutOfBounds | Kind::BarrierDivergence)
                && other.suspects(fault, finding).doubts.is_empty()
        };
        other
            .errors()
            .filter(is_certain)
            .map(|(_, finding)| finding.clone())
            .collect()
    }

    /// The commands of a witness must run this very launch.
    fn add_witnesses(&mut self, job: &Job) {
        let base = &mut self.base;
        let mut job = job.clone();
        let is_plain_guess = Plan::new(&job.input, &job.request)
            .is_ok_and(|plan| plan.launches[0].text == base.launch_text());
        if base.plan().guesses.iter().any(|guess| guess.changes_code()) {
            job.request = base.plan().request.clone();
        } else if !is_plain_guess {
            job.pin_launch(base.launch_text());
        }
        witness::try_other_schedules(&job, &mut base.simulation);
    }
}

/// `finding` as a warning that holds only under `condition`, with the launch of the trial that showed it.
fn conditional(finding: &Finding, condition: &Condition, trial: &Trial) -> Finding {
    let mut warning = finding.clone();
    warning.severity = Severity::Warning;
    warning.message += &format!(", when {condition}");
    warning
        .notes
        .push(FindingNote::ShownBy(trial.launch_text().into()).to_string());
    // Its moment may be in a run that the trace does not hold.
    warning.moment = None;
    warning
}
