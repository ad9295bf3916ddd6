//! Holds a run's buffers against their expectations, and adds what it finds to the trace.

use super::pattern::Pattern;
use super::precise::run_in_double;
use super::reference::Reference;
use super::tolerance::{Tolerance, differing};
use super::writers::Writers;
use super::wrong_result::WrongResult;
use crate::engine::job::Job;
use crate::engine::note::RunNote;
use crate::engine::replay::replay;
use crate::engine::run::Run;
use crate::engine::simulator::Watch;
use crate::gpu::BufferId;
use crate::lang::scalar::{Scalar, Value};
use crate::launch::{Expectation, Plan};
use crate::source::Result;
use crate::trace::Kind;

/// A larger error makes a result useless, even if rounding is its cause.
const MAX_ROUNDING_ERROR: f64 = 1e-2;
/// Only the interpreter can follow a launch with a fault, and it takes about a second for this many.
const MAX_REPLAYED_INSTRUCTIONS: u64 = 50_000_000;

impl Job {
    /// What each buffer of `plan` should hold afterwards. It runs the reference kernel, if the job has one.
    pub fn expectations(&self, plan: &Plan) -> Result<Vec<Expectation>> {
        let start = Plan::new(&self.input, &plan.request)?;
        let reference = self.run_reference(&start)?;
        Ok(all_expectations(&start, reference.as_ref()))
    }

    /// Adds a `wrong-result` for each buffer of `run` that is not as expected, and a note for each that is.
    pub fn judge(&self, run: &mut Run) -> Result<()> {
        let expects_something = !run.plan.expectations.is_empty() || self.against.is_some();
        if !expects_something || !run.has_ended() {
            return Ok(());
        }
        let start = Plan::new(&self.input, &run.plan.request)?;
        let reference = self.run_reference(&start)?;
        if let Some(reference) = &reference {
            let launches = reference.start.launches.iter();
            run.add_note(RunNote::ReferenceLaunched {
                file: reference.job.input.name.clone(),
                launches: launches.map(|launch| launch.configuration()).collect(),
            });
        }
        let judge = Judge {
            job: self,
            start: &start,
            reference: reference.as_ref(),
        };
        for expectation in all_expectations(&start, reference.as_ref()) {
            judge.judge_buffer(run, &expectation)?;
        }
        Ok(())
    }

    fn run_reference(&self, start: &Plan) -> Result<Option<Reference>> {
        let input = self.against.as_ref();
        input
            .map(|input| Reference::run(self, input, start))
            .transpose()
    }
}

/// The reference comes before the file's comments, and the flags before both.
fn all_expectations(start: &Plan, reference: Option<&Reference>) -> Vec<Expectation> {
    let mut all = start.expectations.clone();
    for computed in reference.map_or(Vec::new(), |reference| reference.expectations(start)) {
        let is_comment = |written: &Expectation| written.span.is_some_and(|span| span.file == 0);
        all.retain(|written| written.buffer != computed.buffer || !is_comment(written));
        if all.iter().all(|written| written.buffer != computed.buffer) {
            all.push(computed);
        }
    }
    all
}

struct Judge<'a> {
    job: &'a Job,
    /// The run's plan, with its buffers as they were before it.
    start: &'a Plan,
    reference: Option<&'a Reference>,
}

fn values_of(run: &Run, buffer: BufferId) -> Vec<Value> {
    run.plan.buffers[buffer]
        .values(&run.results[buffer])
        .collect()
}

impl Judge<'_> {
    fn judge_buffer(&self, run: &mut Run, expectation: &Expectation) -> Result<()> {
        let id = expectation.buffer;
        let buffer = &self.start.buffers[id];
        let name = buffer.name.clone();
        if run.results[id] == expectation.bytes {
            run.add_note(RunNote::AsExpected(name));
            return Ok(());
        }
        let actual = values_of(run, id);
        let expected: Vec<Value> = buffer.values(&expectation.bytes).collect();
        let tolerance = Tolerance::new(&expected, self.job.tolerance);
        let mut wrong = differing(&actual, &expected, self.job.tolerance);
        let error_at = |index: usize| tolerance.relative_error(actual[index], expected[index]);
        let is_small = |&index: &usize| {
            actual[index].scalar == Scalar::F32 && error_at(index) <= MAX_ROUNDING_ERROR
        };
        if self.job.tolerance.is_none() && wrong.iter().any(is_small) {
            let is_rounding = self.rounding_only(expectation, &expected, tolerance);
            wrong.retain(|index| !(is_small(index) && is_rounding.get(*index) == Some(&true)));
        }

        let Some(&first) = wrong.first() else {
            let errors = (0..actual.len())
                .map(error_at)
                .filter(|error| error.is_finite());
            let error = errors.fold(0.0, f64::max);
            run.add_note(if error == 0.0 {
                RunNote::AsExpected(name)
            } else {
                RunNote::OnlyRounding {
                    buffer: name,
                    error,
                }
            });
            return Ok(());
        };
        let mut elements: Vec<u64> = wrong
            .iter()
            .map(|index| (index / buffer.leaves.len()) as u64)
            .collect();
        elements.dedup();
        let follows_fault = run
            .first_error()
            .is_some_and(|finding| finding.kind != Kind::WrongResult);
        let is_slow = follows_fault && run.instructions() > Some(MAX_REPLAYED_INSTRUCTIONS);
        let writers = if is_slow {
            None
        } else {
            Some(self.find_writers(id, &elements)?)
        };

        let mut shape = buffer.shape.clone();
        if let (Some(last), 1) = (shape.0.last_mut(), buffer.shape.0.len()) {
            *last *= buffer.leaves.len() as u64;
        } else if buffer.leaves.len() > 1 {
            shape.0.push(buffer.leaves.len() as u64);
        }
        let result = WrongResult {
            plan: self.start,
            expectation,
            pattern: Pattern::of(&actual, &expected, &wrong, &shape),
            actual: actual[first],
            expected: expected[first],
            largest_error: wrong
                .iter()
                .map(|&index| error_at(index))
                .max_by(f64::total_cmp),
            elements,
            writers,
            follows_fault,
        };
        run.trace.findings.push(result.to_finding());
        Ok(())
    }

    fn find_writers(&self, id: BufferId, wrong: &[u64]) -> Result<Writers> {
        let mut writers = Writers::new(id, &self.start.buffers[id], wrong);
        let job = self.job.simulated(Watch::default());
        replay(&job, self.start.clone(), &mut writers)?;
        Ok(writers)
    }

    /// For each value of the buffer, whether it is as expected once `float` is `double`. It is empty if that fails.
    fn rounding_only(
        &self,
        expectation: &Expectation,
        expected: &[Value],
        tolerance: Tolerance,
    ) -> Vec<bool> {
        let Some(precise) = run_in_double(self.job, self.start) else {
            return Vec::new();
        };
        let precise_reference = self.precise_reference(expectation);
        let expected = precise_reference.as_deref().unwrap_or(expected);
        let actual = values_of(&precise, expectation.buffer);
        let pairs = actual.into_iter().zip(expected);
        pairs
            .map(|(actual, expected)| {
                tolerance.allows(actual.to(Scalar::F32), expected.to(Scalar::F32))
            })
            .collect()
    }

    /// The reference rounds too, and may be the less exact of the two.
    fn precise_reference(&self, expectation: &Expectation) -> Option<Vec<Value>> {
        let reference = self.reference.filter(|_| expectation.span.is_none())?;
        let pair = reference
            .outputs
            .iter()
            .find(|pair| pair.own == expectation.buffer)?;
        let precise = run_in_double(&reference.job, &reference.start)?;
        Some(values_of(&precise, pair.theirs))
    }
}
