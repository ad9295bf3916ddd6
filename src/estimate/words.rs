//! Puts an estimate's causes and figures into words, for the commands and the scope alike.

use std::fmt;

use super::advice::Advice;
use super::gpu::Basis;
use super::launch::Doubt;
use super::verdict::Verdict;
use super::waves::Bound;
use crate::source::count;

/// With three significant digits at most, since an estimate has no more.
pub fn rounded(number: f64) -> String {
    if number >= 100.0 {
        let unit = 10_f64.powi(number.log10() as i32 - 2);
        format!("{:.0}", (number / unit).round() * unit)
    } else if number >= 9.95 || number == 0.0 {
        format!("{number:.0}")
    } else if number >= 0.995 {
        format!("{number:.1}")
    } else {
        format!("{number:.2}")
    }
}

fn in_units(mut number: f64, units: &[&str]) -> String {
    let mut index = 0;
    while number >= 999.5 && index + 1 < units.len() {
        number /= 1000.0;
        index += 1;
    }
    format!("{} {}", rounded(number), units[index])
}

pub fn duration(microseconds: f64) -> String {
    in_units(microseconds, &["µs", "ms", "s"])
}

pub fn bytes(count: f64) -> String {
    in_units(count.round(), &["B", "kB", "MB", "GB", "TB", "PB"])
}

fn amount(count: f64) -> String {
    if count < 999.5 {
        return format!("{count:.0}");
    }
    in_units(
        count / 1000.0,
        &["thousand", "million", "billion", "trillion"],
    )
}

/// `names` are of the first and the second.
pub fn verdict(verdict: Verdict, names: [&str; 2]) -> String {
    let Verdict::Faster {
        winner,
        ratio,
        reason,
    } = verdict
    else {
        return format!(
            "{} and {} are too close for an estimate to tell apart.",
            names[0], names[1]
        );
    };
    let [slower, faster] = reason.amounts.map(amount);
    let counted = match reason.bound {
        Bound::Dram => format!(
            "it moves {} in place of {}",
            bytes(reason.amounts[1]),
            bytes(reason.amounts[0])
        ),
        Bound::L2 => format!("it asks L2 for {faster} sectors against {slower}"),
        Bound::L1 | Bound::SharedMemory => {
            format!(
                "it takes {faster} passes through the banks of L1 and shared memory against \
                 {slower}"
            )
        }
        Bound::ConstantMemory => {
            format!("it reads {faster} addresses of constant memory against {slower}")
        }
        Bound::Arithmetic => format!("it issues {faster} instructions against {slower}"),
        Bound::Atomics => format!("it makes {faster} atomic accesses against {slower}"),
        Bound::Latency if slower == faster => {
            "its warps wait less often, or for several things at once".into()
        }
        Bound::Latency => {
            format!("it has {faster} warps on a multiprocessor to hide waits, against {slower}")
        }
        Bound::TooFewBlocks | Bound::Launch => format!("it has {faster} blocks against {slower}"),
    };
    let [before, after] = reason.microseconds.map(duration);
    let cause = if reason.bound == Bound::TooFewBlocks {
        "It keeps more multiprocessors busy".into()
    } else {
        format!(
            "The limit that differs most is {}, which falls from {before} to {after}",
            reason.bound
        )
    };
    format!(
        "{} is about {ratio:.1}× as fast as {}. {cause}: {counted}.",
        names[winner],
        names[1 - winner]
    )
}

pub fn percent(share: f64) -> String {
    if share > 1e-6 && share < 0.005 {
        return "<1%".into();
    }
    format!("{:.0}%", 100.0 * share)
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Basis::Checked => "checked against hardware",
            Basis::Calibrated => "from micro-benchmarks, not checked against kernels' times",
            Basis::Published => "from published figures, not checked against hardware",
        })
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Bound::Dram => "DRAM",
            Bound::L2 => "L2",
            Bound::L1 => "L1",
            Bound::SharedMemory => "shared memory",
            Bound::ConstantMemory => "constant memory",
            Bound::Arithmetic => "arithmetic",
            Bound::Latency => "latency",
            Bound::Atomics => "atomics",
            Bound::TooFewBlocks => "too few blocks",
            Bound::Launch => "the launch itself",
        })
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Doubt::LongBlocks => "a block is very long, so its start stands for the rest of it",
            Doubt::BlocksWait => {
                "a block waits for others, and neither that wait nor what follows it is counted"
            }
            Doubt::TensorCores => {
                "tensor cores are not modelled, so the real time may be many times shorter"
            }
            Doubt::Stopped => "a block stopped early, and only its work until then is counted",
            Doubt::EarlierLaunchSkipped => {
                "its paths or addresses depend on data from an earlier launch, which was too long \
                 to run"
            }
        })
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Advice::Coalesce { line, waste } => write!(
                f,
                "Line {line} touches {}× the sectors that its bytes would fill. Let neighbouring \
                 threads use neighbouring elements, or pass the data through a tile of shared \
                 memory.",
                rounded(waste)
            ),
            Advice::AvoidBankConflicts { line, ways } => write!(
                f,
                "Line {line} takes {}× the passes through shared memory that it needs, because \
                 lanes meet in a bank. Pad each row by one element, or let neighbouring threads \
                 use neighbouring words.",
                rounded(ways)
            ),
            Advice::KeepArrayInRegisters { line } => write!(
                f,
                "The private array on line {line} lies in memory, not in registers. Keep it small \
                 and index it only in loops of a constant length, or move it to shared memory."
            ),
            Advice::ReadConstantsTogether { line, addresses } => write!(
                f,
                "On line {line} a warp reads {} addresses of constant memory, which serves one at \
                 a time. Put the table in shared or global memory.",
                rounded(addresses)
            ),
            Advice::TileInSharedMemory { line, reads } => write!(
                f,
                "Each byte is loaded about {} times, mostly on line {line}. Load a tile into \
                 shared memory once, or let each thread compute several results from what it \
                 holds in registers.",
                rounded(reads)
            ),
            Advice::TileInRegisters { line } => write!(
                f,
                "Line {line} keeps shared memory busy. Let each thread compute several results, \
                 so that a value that it has read is used again from a register."
            ),
            Advice::MoveFewerBytes => f.write_str(
                "DRAM is well used, so only moving fewer bytes helps: use smaller types, or join \
                 this kernel with the one before or after it.",
            ),
            Advice::UseFloats { line } => write!(
                f,
                "Line {line} computes in `double`. If `float` is precise enough, use it \
                 throughout: write `0.5f` for `0.5`."
            ),
            Advice::AvoidSlowFunctions { line } => write!(
                f,
                "Line {line} divides, converts or calls a math function, on the narrowest pipe. \
                 Move what does not change out of the loop, and multiply by a reciprocal in place \
                 of dividing."
            ),
            Advice::KeepLanesTogether { line, active } => write!(
                f,
                "Only {} of a warp's lanes are active on line {line}. Give the work to \
                 neighbouring threads, so that whole warps either work or rest.",
                percent(active)
            ),
            Advice::IssueFewerInstructions { line } => write!(
                f,
                "Line {line} issues the most instructions. Do less there: move what does not \
                 change out of the loop, make sizes constants, and avoid `/` and `%` by a \
                 variable."
            ),
            Advice::CombineAtomics { line } => write!(
                f,
                "The atomics on line {line} queue up in L2. Combine values within each block \
                 first, in shared memory or with shuffles, and give each block enough work that \
                 few atomics are left."
            ),
            Advice::SpreadSharedAtomics { line } => write!(
                f,
                "The atomics on line {line} queue up in shared memory. Combine values in \
                 registers first, or give each warp its own copy."
            ),
            Advice::MoreBlocks {
                blocks,
                multiprocessors,
            } => write!(
                f,
                "The launch has {} for {multiprocessors} multiprocessors, so the others are idle. \
                 Split the work among more blocks: several for each multiprocessor.",
                count(blocks, "block")
            ),
            Advice::MoreThreads { filled } => write!(
                f,
                "The launch fills {} of the GPU's room for warps, so there is little else to run \
                 while one waits. Split the work among more threads.",
                percent(filled)
            ),
            Advice::RaiseOccupancy {
                occupancy,
                limited_by,
            } => write!(
                f,
                "Occupancy is {}, limited by {limited_by}, so there is little else to run while a \
                 warp waits. `warpscope occupancy` shows which sizes of block allow more.",
                percent(occupancy)
            ),
            Advice::OverlapLoads { line } => write!(
                f,
                "Warps mostly wait for global memory on line {line}. Let each thread load several \
                 elements before it uses any, or load `float4`, so that the waits overlap."
            ),
            Advice::ShortenChain { line } => write!(
                f,
                "Each step on line {line} waits for the one before. Give each thread independent \
                 work to do meanwhile, or take fewer steps between barriers."
            ),
            Advice::LargerBlocks { threads } => write!(
                f,
                "Blocks of {} end faster than the GPU can start them. Use blocks of 256.",
                count(threads, "thread")
            ),
            Advice::MoreWorkPerThread => f.write_str(
                "Blocks end faster than the GPU can start them. Launch fewer, and let each thread \
                 do several elements.",
            ),
            Advice::MoreWorkPerLaunch => f.write_str(
                "The work is over almost as soon as it starts, so no change to the kernel would \
                 show. Estimate it at a realistic size, or join it with other launches.",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_has_no_more_digits_than_an_estimate_can_bear() {
        let times = [2.34, 43.4, 437.2, 999.7, 29_455.0, 4.2e9].map(duration);
        assert_eq!(
            times,
            ["2.3 µs", "43 µs", "437 µs", "1.0 ms", "29 ms", "4200 s"]
        );
    }
}
