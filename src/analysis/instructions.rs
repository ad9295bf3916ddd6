//! A warp's instructions against time: as they were issued, or as they would be with short `if`s predicated.

use crate::trace::{Block, Instruction, Issue, Launch, Predication};

pub fn issues(launch: &Launch, block: &Block, warp: usize, predicated: bool) -> Vec<Issue> {
    let own = block
        .detail
        .iter()
        .flat_map(|detail| &detail.issues)
        .filter(|issue| block.steps[issue.step as usize].warp as usize == warp);
    if !predicated {
        return own.copied().collect();
    }
    let is_changed = |index: u32| {
        launch
            .listing
            .get(index as usize)
            .is_some_and(|each| each.predication != Predication::Unchanged)
    };
    let (mut all, mut own) = (Vec::new(), own.peekable());
    while let Some(&branch) = own.next() {
        if launch.listing[branch.instruction as usize].predication != Predication::Dropped {
            all.push(branch);
            continue;
        }
        // Both arms are issued in the order of the listing, even one that no lane takes.
        let end = (branch.instruction + 1..)
            .find(|&index| !is_changed(index))
            .unwrap_or(branch.instruction);
        let taken: Vec<&Issue> = std::iter::from_fn(|| {
            own.next_if(|issue| (branch.instruction + 1..end).contains(&issue.instruction))
        })
        .collect();
        let mut step = branch.step;
        for instruction in (branch.instruction..end)
            .filter(|&index| launch.listing[index as usize].predication != Predication::Dropped)
        {
            let runs = taken
                .iter()
                .filter(|issue| issue.instruction == instruction);
            step = runs.clone().map(|issue| issue.step).fold(step, u32::max);
            all.push(Issue {
                step,
                instruction,
                mask: runs.fold(0, |mask, issue| mask | issue.mask),
            });
        }
    }
    all
}

/// `None` for a branch that predication drops.
pub fn text(instruction: &Instruction, predicated: bool) -> Option<String> {
    match &instruction.predication {
        Predication::Dropped if predicated => None,
        Predication::Guarded(guard) if predicated => Some(format!("{guard} {}", instruction.text)),
        _ => Some(instruction.text.clone()),
    }
}
