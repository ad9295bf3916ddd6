//! Plants the usual faults in a solution, one at a time, to show whether the exercise's cases would catch them.

use std::ops::Range;

use crate::lang::token::{Token, closing, lex, spell, split_commas};

const BARRIERS: [&str; 3] = ["barrier", "work_group_barrier", "__syncthreads"];
const ATOMIC_ADDS: [&str; 2] = ["atomicAdd", "atomic_add"];

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PlantedFault {
    #[error("writes nothing")]
    WritesNothing,
    #[error("ignores which block it is in")]
    IgnoresBlock,
    #[error("lacks the barrier on line {0}")]
    LacksBarrier(usize),
    #[error("lacks the test on line {0}")]
    LacksGuard(usize),
    #[error("stops one lap early on line {0}")]
    StopsEarly(usize),
    #[error("adds without an atomic on line {0}")]
    LacksAtomic(usize),
    #[error("takes `{size}` to be the same as `{other}`")]
    ConfusesSizes { size: String, other: String },
}

impl PlantedFault {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::WritesNothing => "give it inputs for which the outputs must change",
            Self::IgnoresBlock => "add a case with several blocks",
            Self::LacksBarrier(_) => "add a case with several warps in a block, and several laps",
            Self::LacksGuard(_) => "add a case whose size does not fill its blocks",
            Self::StopsEarly(_) => "lower the `tolerance`, or add a case with short sums",
            Self::LacksAtomic(_) => "add a case in which several threads add to one cell",
            Self::ConfusesSizes { .. } => "add a case in which the sizes differ",
        }
    }
}

/// Replaces these bytes of the solution.
struct Edit {
    bytes: Range<usize>,
    text: String,
}

struct Solution<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

/// Each fault that `text` has a place for, with the text that has it.
pub fn plant_faults(text: &str) -> Vec<(PlantedFault, String)> {
    let solution = Solution {
        text,
        tokens: lex(text, 0, 0),
    };
    let mut faults = vec![
        (PlantedFault::WritesNothing, solution.returning_at_once()),
        (PlantedFault::IgnoresBlock, solution.ignoring_block()),
    ];
    faults.extend(solution.confused_sizes());
    for at in 0..solution.tokens.len() {
        if let Some((fault, edit)) = solution.fault_in_brackets_after(at) {
            faults.push((fault, vec![edit]));
        }
    }
    faults.retain(|(_, edits)| !edits.is_empty());
    let planted = faults.into_iter();
    planted
        .map(|(fault, edits)| (fault, solution.edited(edits)))
        .collect()
}

impl Solution<'_> {
    /// `edits` are in the order of the text.
    fn edited(&self, edits: Vec<Edit>) -> String {
        let mut text = self.text.to_string();
        for edit in edits.into_iter().rev() {
            text.replace_range(edit.bytes, &edit.text);
        }
        text
    }

    fn replace(&self, first: usize, last: usize, text: impl Into<String>) -> Edit {
        Edit {
            bytes: self.tokens[first].span.start as usize..self.tokens[last].span.end as usize,
            text: text.into(),
        }
    }

    /// For each kernel, the tokens from its keyword to the brace that opens its body.
    fn kernel_heads(&self) -> Vec<Range<usize>> {
        let mut heads = Vec::new();
        for (at, token) in self.tokens.iter().enumerate() {
            if token.is_any(&["kernel", "__kernel", "__global__"])
                && let Some(length) = self.tokens[at..].iter().position(|each| each.is("{"))
            {
                heads.push(at..at + length);
            }
        }
        heads
    }

    fn returning_at_once(&self) -> Vec<Edit> {
        let heads = self.kernel_heads().into_iter();
        heads
            .map(|head| self.replace(head.end, head.end, "{ return;"))
            .collect()
    }

    fn ignoring_block(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (at, token) in self.tokens.iter().enumerate() {
            let text = match token.text.as_str() {
                "blockIdx" => "0 * blockIdx",
                "get_group_id" => "0 * get_group_id",
                "get_global_id" => "get_local_id",
                _ => continue,
            };
            edits.push(self.replace(at, at, text));
        }
        edits
    }

    /// For each two neighbours among a kernel's integer parameters, gives the second the value of the first.
    fn confused_sizes(&self) -> Vec<(PlantedFault, Vec<Edit>)> {
        let mut faults = Vec::new();
        for head in self.kernel_heads() {
            let mut sizes = Vec::new();
            for window in self.tokens[head.clone()].windows(2) {
                if window[0].is("int") && window[1].is_word() {
                    sizes.push(window[1].text.to_string());
                }
            }
            for (other, size) in sizes.iter().zip(sizes.iter().skip(1)) {
                let edit = self.replace(head.end, head.end, format!("{{ {size} = {other};"));
                let fault = PlantedFault::ConfusesSizes {
                    size: size.clone(),
                    other: other.clone(),
                };
                faults.push((fault, vec![edit]));
            }
        }
        faults
    }

    /// The fault that suits a call, an `if` or a `for` whose first word is at `at`.
    fn fault_in_brackets_after(&self, at: usize) -> Option<(PlantedFault, Edit)> {
        let word = &self.tokens[at];
        self.tokens.get(at + 1).filter(|open| open.is("("))?;
        let close = closing(&self.tokens, at + 1)?;
        let inside = &self.tokens[at + 2..close];
        let line = || 1 + self.text[..word.span.start as usize].matches('\n').count();
        if word.is_any(&BARRIERS) {
            return Some((
                PlantedFault::LacksBarrier(line()),
                self.replace(at, close, ""),
            ));
        }
        if word.is_any(&ATOMIC_ADDS)
            && let [cell, amount] = split_commas(inside)[..]
        {
            let plain = format!("(*({0}) += {1}) - ({1})", spell(cell), spell(amount));
            return Some((
                PlantedFault::LacksAtomic(line()),
                self.replace(at, close, plain),
            ));
        }
        if word.is("if") && inside.iter().any(|token| token.is_any(&["<", ">="])) {
            let returns = self.tokens.get(close + 1)?.is("return");
            let always = if returns { "if (0)" } else { "if (1)" };
            return Some((
                PlantedFault::LacksGuard(line()),
                self.replace(at, close, always),
            ));
        }
        if word.is("for") && inside.iter().any(|token| token.is("++")) {
            let test = at + 2 + inside.iter().position(|token| token.is("<"))?;
            return Some((
                PlantedFault::StopsEarly(line()),
                self.replace(test, test, "+ 1 <"),
            ));
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_is_planted_by_itself() {
        let text = "__global__ void k(int* x, int m, int n) {
            if (blockIdx.x >= m) return;
            __syncthreads();
            for (int i = 0; i < n; i++) atomicAdd(&x[0], i);
        }";
        let planted = plant_faults(text);
        let changes = [
            "{ return;",
            "0 * blockIdx.x",
            "{ n = m;",
            "if (0) return;",
            "return;\n            ;",
            "i + 1 < n",
            "*(&x[0]) += i",
        ];
        assert_eq!(planted.len(), changes.len());
        for ((fault, faulty), change) in planted.iter().zip(changes) {
            assert!(faulty.contains(change), "{fault}: {faulty}");
        }
        assert_eq!(planted[4].0, PlantedFault::LacksBarrier(3));
    }
}
