//! The schedule that the caller steps by hand, one statement at a time.

use std::fmt;

use super::greedy;
use crate::ir::Op;
use crate::sim::execution::interpreter::dispatch::Quantum;
use crate::sim::scheduling::machine::{Choice, Machine, Stop};
use crate::sim::state::warp::PathState;
use crate::trace::{Offer, OfferedPath};

/// A warp runs some statements: `w1`, or in full `k0b2w1l16x3` for launch, block, warp, a lane of the path, and times.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pick {
    pub launch: usize,
    pub block: u64,
    pub warp: usize,
    pub lane: Option<u32>,
    pub times: u64,
}

impl fmt::Display for Pick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            ('k', Some(self.launch as u64).filter(|&launch| launch > 0)),
            ('b', Some(self.block).filter(|&block| block > 0)),
            ('w', Some(self.warp as u64)),
            ('l', self.lane.map(u64::from)),
            ('x', Some(self.times).filter(|&times| times != 1)),
        ];
        parts.into_iter().try_for_each(|(letter, number)| {
            number.map_or(Ok(()), |number| write!(f, "{letter}{number}"))
        })
    }
}

pub fn spell(picks: &[Pick]) -> String {
    let runs = picks.chunk_by(|a, b| {
        Pick {
            times: b.times,
            ..*a
        } == *b
    });
    runs.map(|run| {
        Pick {
            times: run.iter().map(|pick| pick.times).sum(),
            ..run[0]
        }
        .to_string()
    })
    .collect::<Vec<_>>()
    .join(",")
}

pub fn parse(text: &str) -> Result<Vec<Pick>, String> {
    let pick = |word: &str| {
        let (mut pick, mut rest) = (
            Pick {
                times: 1,
                ..Pick::default()
            },
            word.trim(),
        );
        while let Some(letter) = rest.chars().next() {
            let digits = &rest[letter.len_utf8()..];
            let end = digits
                .find(|c: char| !c.is_ascii_digit())
                .unwrap_or(digits.len());
            let number: u32 = digits[..end].parse().ok()?;
            match letter {
                'k' => pick.launch = number as usize,
                'b' => pick.block = number.into(),
                'w' => pick.warp = number as usize,
                'l' if number < 64 => pick.lane = Some(number),
                'x' => pick.times = number.into(),
                _ => return None,
            }
            rest = &digits[end..];
        }
        Some(pick)
    };
    let explain = |word: &str| {
        format!(
            "`{word}` is no pick: write w1 for a statement of warp 1, w1x3 for three, or b2w0l16 to name a block and a lane"
        )
    };
    text.split(',')
        .filter(|word| !word.trim().is_empty())
        .map(|word| pick(word).ok_or_else(|| explain(word)))
        .collect()
}

pub fn follow(machine: &mut Machine, picks: &[Pick]) -> Result<(), Stop> {
    let launch = machine.setting.launch;
    let own: Vec<Pick> = picks
        .iter()
        .copied()
        .filter(|pick| pick.launch == launch)
        .collect();
    for &pick in &own {
        for _ in 0..pick.times {
            let fits = |(_, path): &(Choice, OfferedPath)| {
                path.warp as usize == pick.warp
                    && pick.lane.is_none_or(|lane| path.mask >> lane & 1 == 1)
            };
            let (choice, _) = offer(machine, pick.block)?
                .into_iter()
                .find(fits)
                .ok_or(Stop::BadPick(pick))?;
            machine.advance(choice, Quantum::Statements(1))?;
        }
    }
    if let Some(&Pick { block, .. }) = own.last() {
        let paths = offer(machine, block)?
            .into_iter()
            .map(|(_, path)| path)
            .collect();
        let step = machine
            .position(block)
            .map_or(u64::MAX, |block| machine.resident[block].totals.statements);
        machine.offer = Some(Offer { block, step, paths });
    }
    Ok(())
}

/// Brings each path of a block to the start of a statement, and lists those that can run it.
fn offer(machine: &mut Machine, index: u64) -> Result<Vec<(Choice, OfferedPath)>, Stop> {
    let mut turn = 0;
    while machine.started <= index && (machine.admit() || greedy::step(machine, &mut turn, false)?)
    {
    }
    'again: while let Some(block) = machine.position(index) {
        let mut offered = Vec::new();
        for warp in 0..machine.resident[block].warps.len() {
            let mut pcs = machine.runnable(block, warp, false);
            pcs.sort_unstable();
            for pc in pcs {
                let Op::Statement(site) = machine.setting.kernel.ops[pc as usize] else {
                    machine.advance(Choice { block, warp, pc }, Quantum::Statements(0))?;
                    continue 'again;
                };
                let paths = machine.resident[block].warps[warp].paths.iter();
                let mask = paths
                    .filter(|path| path.pc == pc && path.state == PathState::Ready)
                    .fold(0, |all, path| all | path.mask);
                offered.push((
                    Choice { block, warp, pc },
                    OfferedPath {
                        warp: warp as u32,
                        mask,
                        site,
                    },
                ));
            }
        }
        if !offered.is_empty() || !greedy::step(machine, &mut turn, false)? {
            return Ok(offered);
        }
    }
    Ok(Vec::new())
}
