//! A warp's instructions against time: as they were issued, or as they would be with short `if`s predicated.

use std::ops::Range;

use crate::trace::{Block, Instruction, Issue, Launch, Predication};

/// What one warp of `block` issues, in order.
pub fn issues(launch: &Launch, block: &Block, warp: usize, predicated: bool) -> Vec<Issue> {
    let of_block = block.detail.iter().flat_map(|detail| &detail.issues);
    let is_own = |issue: &&Issue| block.steps[issue.step as usize].warp as usize == warp;
    let recorded: Vec<Issue> = of_block.filter(is_own).copied().collect();
    if predicated {
        predicate(&launch.listing, &recorded)
    } else {
        recorded
    }
}

/// How an instruction is shown. `None` for a branch that predication drops.
pub fn text(instruction: &Instruction, predicated: bool) -> Option<String> {
    match &instruction.predication {
        Predication::Dropped if predicated => None,
        Predication::Guarded(guard) if predicated => Some(format!("{guard} {}", instruction.text)),
        _ => Some(instruction.text.clone()),
    }
}

/// Replaces each short `if` by both its arms, in the order of the listing, even an arm that no lane takes.
fn predicate(listing: &[Instruction], mut recorded: &[Issue]) -> Vec<Issue> {
    let is_dropped = |index: u32| listing[index as usize].predication == Predication::Dropped;
    let mut issues = Vec::new();
    while let Some(&first) = recorded.split_off_first() {
        if !is_dropped(first.instruction) {
            issues.push(first);
            continue;
        }
        let arms = arms_after(listing, first.instruction);
        let is_in_arms = |issue: &&Issue| arms.contains(&issue.instruction);
        let (in_arms, rest) = recorded.split_at(recorded.iter().take_while(is_in_arms).count());
        recorded = rest;

        // An instruction that no lane runs is counted in the step of the one before it.
        let mut step = first.step;
        for instruction in arms.filter(|&index| !is_dropped(index)) {
            let mut mask = 0;
            for issue in in_arms {
                if issue.instruction == instruction {
                    mask |= issue.mask;
                    step = step.max(issue.step);
                }
            }
            issues.push(Issue {
                step,
                instruction,
                mask,
            });
        }
    }
    issues
}

/// The instructions after a dropped branch that predication changes.
fn arms_after(listing: &[Instruction], branch: u32) -> Range<u32> {
    let start = branch + 1;
    let is_changed = |each: &&Instruction| each.predication != Predication::Unchanged;
    let length = listing[start as usize..]
        .iter()
        .take_while(is_changed)
        .count();
    start..start + length as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Mask;

    /// A branch, the first arm, the jump over the second, the second arm, and what follows.
    fn if_else_listing() -> [Instruction; 5] {
        let predications = [
            Predication::Dropped,
            Predication::Guarded("@%p0".into()),
            Predication::Dropped,
            Predication::Guarded("@!%p0".into()),
            Predication::Unchanged,
        ];
        predications.map(|predication| Instruction {
            label: None,
            text: "op".into(),
            site: None,
            predication,
        })
    }

    /// Each issue is an instruction and its mask.
    fn predicated(recorded: &[(u32, Mask)]) -> Vec<(u32, Mask)> {
        let issue = |&(instruction, mask): &(u32, Mask)| Issue {
            step: 0,
            instruction,
            mask,
        };
        let recorded: Vec<Issue> = recorded.iter().map(issue).collect();
        let issues = predicate(&if_else_listing(), &recorded).into_iter();
        issues
            .map(|issue| (issue.instruction, issue.mask))
            .collect()
    }

    #[test]
    fn the_arms_are_issued_in_the_listings_order_with_no_branches() {
        let else_first = [(0, 0b11), (3, 0b10), (1, 0b01), (2, 0b01), (4, 0b11)];
        assert_eq!(predicated(&else_first), [(1, 0b01), (3, 0b10), (4, 0b11)]);
    }

    #[test]
    fn an_arm_that_no_lane_takes_is_issued_all_the_same() {
        let only_else = [(0, 0b11), (3, 0b11), (4, 0b11)];
        assert_eq!(predicated(&only_else), [(1, 0), (3, 0b11), (4, 0b11)]);
    }
}
