//! Gathers the conflicts that have one cause into a race, and puts it into words.

use std::collections::BTreeSet;

use super::advice::Advice;
use super::conflict::Conflict;
use super::effects;
use crate::check::cause::{Cause, Explanation, user_lines};
use crate::check::wording::{access_verb, thread_name, thread_name_beside};
use crate::gpu::BufferId;
use crate::ir::{Op, Pc};
use crate::sim::{LaunchContext, Pointer, ThreadPosition};
use crate::source::line_list;
use crate::trace::{Kind, Severity};

#[derive(Clone, Debug)]
pub struct Race {
    /// One for each pair of instructions. There is at least one.
    conflicts: Vec<Conflict>,
    /// The lines of all the conflicts.
    lines: BTreeSet<u32>,
    /// Some threads of the launch missed a barrier, which may be why nothing orders these.
    pub follows_divergent_barrier: bool,
}

impl Race {
    /// Conflicts that share a line have one cause: one missing barrier exposes every read that follows a write.
    pub(super) fn gather(
        context: &LaunchContext,
        conflicts: impl Iterator<Item = Conflict>,
    ) -> Vec<Race> {
        let mut races: Vec<Race> = Vec::new();
        for conflict in conflicts {
            let mut race = Race {
                conflicts: vec![conflict],
                lines: conflict.instructions().map(|pc| context.line(pc)).into(),
                follows_divergent_barrier: false,
            };
            while let Some(index) = races.iter().position(|known| known.shares_a_line(&race)) {
                let mut known = races.remove(index);
                known.conflicts.extend(race.conflicts);
                known.lines.extend(race.lines);
                race = known;
            }
            races.push(race);
        }
        races.sort_by_key(|race| race.lines.first().copied());
        races
    }

    fn shares_a_line(&self, other: &Race) -> bool {
        !self.lines.is_disjoint(&other.lines)
    }

    /// The first of the worst conflicts, which the finding shows.
    pub fn example(&self) -> &Conflict {
        let mut worst = &self.conflicts[0];
        for conflict in &self.conflicts {
            if conflict.is_worse_than(worst) {
                worst = conflict;
            }
        }
        worst
    }

    /// The instructions of the conflicts whose order matters.
    pub fn harmful_accesses(&self) -> impl Iterator<Item = Pc> {
        let harmful = self.conflicts.iter().filter(|conflict| !conflict.is_benign);
        harmful.flat_map(Conflict::instructions)
    }

    /// Whether the value of a racing read soon decides a branch.
    pub fn decides_a_branch(&self, context: &LaunchContext) -> bool {
        let branch_test = |op: &Op| match *op {
            Op::Branch { test, .. } => Some(test),
            _ => None,
        };
        self.harmful_accesses()
            .any(|pc| context.kernel.load_reaches(pc, |_| true, branch_test))
    }

    /// The buffers whose contents may depend on who wins the race.
    pub fn affected_buffers(&self, context: &LaunchContext) -> Vec<BufferId> {
        let racing = self.conflicts.iter().flat_map(Conflict::instructions);
        effects::affected_buffers(context, racing)
    }

    /// The message, the reason and the fix.
    fn explain_example(&self, context: &LaunchContext) -> Explanation {
        let example = self.example();
        let allocation = &context.layout.allocations[example.pointer.allocation()];
        let element = allocation.name_at(example.pointer.offset());
        let first = thread_name(context, example.first);
        let second = thread_name_beside(context, example.second, example.first);
        if example.is_benign {
            return Explanation::new(
                format!(
                    "{first} and {second} write the same value to `{element}`, in no fixed order"
                ),
                "let one thread write it, or use an atomic",
            )
            .note("nothing reads it meanwhile, so it does no harm while the values agree");
        }
        let message = format!(
            "{first} {} `{element}` and {second} {} it, in no fixed order",
            access_verb(context, example.first.pc),
            access_verb(context, example.second.pc)
        );
        let advice = Advice {
            context,
            example,
            conflicts: &self.conflicts,
        };
        Explanation::new(message, advice.fix()).note(advice.why_unordered())
    }

    /// The lines that the example does not show.
    fn other_lines(&self, context: &LaunchContext) -> Vec<u32> {
        let instructions = self.example().instructions();
        let shown = user_lines(context, instructions.map(|pc| context.kernel.span(pc)));
        let lines = self.lines.iter().copied();
        lines.filter(|line| !shown.contains(line)).collect()
    }
}

impl Cause for Race {
    fn kind(&self) -> Kind {
        Kind::Race
    }

    fn severity(&self) -> Severity {
        if self.example().is_benign {
            Severity::Warning
        } else {
            Severity::Error
        }
    }

    fn position(&self) -> Option<ThreadPosition> {
        Some(self.example().second)
    }

    fn lines(&self, _: &LaunchContext) -> Vec<u32> {
        self.lines.iter().copied().collect()
    }

    fn pointer(&self) -> Option<Pointer> {
        Some(self.example().pointer)
    }

    /// It only makes the results vary.
    fn endangers_device(&self) -> bool {
        false
    }

    fn explain(&self, context: &LaunchContext) -> Explanation {
        let Conflict { first, second, .. } = *self.example();
        let mut explanation = self.explain_example(context);
        for (thread, other) in [(first, second), (second, first)] {
            let name = thread_name_beside(context, thread, other);
            let verb = access_verb(context, thread.pc);
            let span = context.kernel.span(thread.pc);
            explanation = explanation.label(span, format!("{name} {verb}"));
        }
        let other_lines = self.other_lines(context);
        if !other_lines.is_empty() {
            explanation = explanation.note(format!("it also involves {}", line_list(&other_lines)));
        }
        if self.follows_divergent_barrier {
            explanation.fix = "this may follow from the divergent barrier: mend that first".into();
        }
        explanation
    }
}

#[cfg(test)]
mod tests {
    use crate::check::Fault;
    use crate::check::testing::TestKernel;
    use crate::trace::Kind;

    #[test]
    fn conflicts_that_share_a_line_are_one_race() {
        let kernel =
            TestKernel::cuda("x[t] = t;\n int a = x[31 - t];\n int c = x[t ^ 1];\n y[0] = t;");
        let races = [(Kind::Race, vec![1, 2, 3]), (Kind::Race, vec![4])];
        assert_eq!(kernel.kinds_and_lines(), races);
    }

    #[test]
    fn a_race_affects_only_the_buffers_that_its_values_reach() {
        let body = "__shared__ int s[32]; x[t] = t; s[t] = t; int v = s[31 - t] * 2; y[t] = v;";
        let report = TestKernel::cuda(body).report();
        let [Fault::Race(race)] = &report.faults[..] else {
            panic!("{:?}", report.faults);
        };
        assert_eq!(race.affected_buffers(&report.context), [1]);
    }
}
