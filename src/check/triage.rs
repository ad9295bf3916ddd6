//! The rules between the faults of one launch: which is the cause of which, and which need no report of their own.

use std::collections::HashSet;
use std::mem::discriminant;

use super::fault::Fault;
use super::findings::race::Race;
use crate::ir::Pc;
use crate::sim::LaunchContext;
use crate::trace::Kind;

#[derive(Default)]
pub struct Triaged {
    /// One for each cause. Errors come before warnings, and causes before what may follow from them.
    pub reported: Vec<Fault>,
    /// Faults that are real, but that a learner need not read about, since they share their cause with another.
    pub folded: Vec<Fault>,
}

/// `detected` is what the detectors found, and `stopped_at` is the fault that ended the launch.
pub fn triage(
    context: &LaunchContext,
    mut detected: Vec<Fault>,
    stopped_at: Option<Fault>,
) -> Triaged {
    order_races_and_barriers(context, &mut detected);
    let mut triaged = fold_undefined_values(context, detected);
    if let Some(fault) = stopped_at {
        add_stop(context, &mut triaged, fault);
    }
    triaged.reported.sort_by_key(|fault| !fault.is_error());
    triaged
}

fn races(faults: &[Fault]) -> impl Iterator<Item = &Race> {
    faults.iter().filter_map(|fault| match fault {
        Fault::Race(race) => Some(race),
        _ => None,
    })
}

/// A barrier that some threads miss leaves races behind it. But a race whose value decides a branch may be why they
/// miss it, and then the races come first.
fn order_races_and_barriers(context: &LaunchContext, faults: &mut [Fault]) {
    if races(faults).any(|race| race.decides_a_branch(context)) {
        faults.sort_by_key(|fault| fault.kind() != Kind::Race);
        return;
    }
    let has_divergent_barrier = faults
        .iter()
        .any(|fault| fault.kind() == Kind::BarrierDivergence);
    for fault in faults {
        if let Fault::Race(race) = fault {
            race.follows_divergent_barrier = has_divergent_barrier;
        }
    }
}

/// Leaves one undefined value for each line that makes one, and for each instruction that uses one.
fn fold_undefined_values(context: &LaunchContext, faults: Vec<Fault>) -> Triaged {
    let racing: HashSet<Pc> = races(&faults).flat_map(Race::harmful_accesses).collect();
    let mut source_lines = HashSet::new();
    let mut uses = HashSet::new();
    let mut triaged = Triaged::default();
    for fault in faults {
        let Fault::UndefinedValue(value) = &fault else {
            triaged.reported.push(fault);
            continue;
        };
        let source = value.source;
        // A read that came before the write that it races with is that race, and no second fault.
        let is_symptom = racing.contains(&source.pc) || source.is_second_hand();
        let is_new = !is_symptom
            && source_lines.insert(context.line(source.pc))
            && uses.insert((value.user.pc, discriminant(&source.provenance)));
        if is_new {
            triaged.reported.push(fault);
        } else {
            triaged.folded.push(fault);
        }
    }
    triaged
}

fn add_stop(context: &LaunchContext, triaged: &mut Triaged, mut fault: Fault) {
    if let Fault::Deadlock(deadlock) = &mut fault {
        deadlock.blame_warp_call();
    }
    let fingerprint = fault.fingerprint(context);
    let is_known = triaged
        .reported
        .iter()
        .any(|known| known.fingerprint(context).matches(&fingerprint));
    if is_known {
        triaged.folded.push(fault);
    } else {
        triaged.reported.push(fault);
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::TestKernel;
    use crate::trace::Kind;

    fn kinds(kernel: &TestKernel) -> Vec<Kind> {
        kernel
            .report()
            .faults
            .iter()
            .map(|fault| fault.kind())
            .collect()
    }

    #[test]
    fn an_undefined_read_that_races_is_folded_into_the_race() {
        let kernel =
            TestKernel::cuda("__shared__ int s[64];\n s[t] = t;\n x[t] = s[63 - t];").shape(1, 64);
        assert_eq!(kernel.kinds_and_lines(), [(Kind::Race, vec![2, 3])]);
        assert_eq!(kernel.report().folded_faults[0].kind(), Kind::Uninitialized);
    }

    #[test]
    fn a_missed_barrier_comes_before_the_race_that_it_leaves() {
        let kernel =
            TestKernel::cuda("if (t >= 32) x[t] = 1;\n else { __syncthreads();\n }\n y[0] = t;");
        assert_eq!(
            kinds(&kernel.shape(1, 64)),
            [Kind::BarrierDivergence, Kind::Race]
        );
    }

    #[test]
    fn a_race_that_decides_a_branch_comes_before_the_missed_barrier() {
        let kernel = TestKernel::cuda("if (t == 32) x[0] = 1;\n if (x[0]) __syncthreads();");
        assert_eq!(
            kinds(&kernel.shape(1, 64)),
            [Kind::Race, Kind::BarrierDivergence]
        );
    }

    #[test]
    fn errors_come_before_warnings() {
        let kernel = TestKernel::cuda("x[0] = 1;\n y[t] = 1 / t;");
        assert_eq!(kinds(&kernel), [Kind::DivideByZero, Kind::Race]);
    }
}
