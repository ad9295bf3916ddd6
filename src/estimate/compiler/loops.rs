//! Decides how far each loop is unrolled. The limits are about those of NVIDIA's compiler.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::arithmetic::fold;
use crate::ir::{BranchKind, Kernel, Op, Pc, Reg};
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::source::Sources;

/// A loop with a constant count is unrolled whole if it has at most this many iterations and this size in all.
const WHOLE_LIMITS: [(usize, usize); 2] = [(64, 8000), (128, 1000)];
/// The same under `#pragma unroll`.
const ASKED_LIMIT: (usize, usize) = (1024, 20_000);
/// The most copies that a pragma is followed for.
const MOST_COPIES: usize = 32;
/// The largest bodies that are copied 16 times, and 4 times.
const TINY_BODY: usize = 16;
const SMALL_BODY: usize = 80;
/// What a division or a slow math function adds to the size of a body.
const SEQUENCE_SIZE: usize = 12;

/// The registers that hold constants, and their bits.
pub type Constants = FxHashMap<Reg, u64>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loop {
    pub top: Pc,
    pub back_edge: Pc,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unrolling {
    Whole {
        iterations: usize,
    },
    /// Only the first copy tests the counter.
    InPart {
        copies: usize,
        counter: Counter,
    },
    None,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counter {
    pub register: Reg,
    /// What each iteration adds, if that is a constant.
    pub step: Option<u64>,
}

/// What `#pragma unroll` asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Pragma {
    Whole,
    Copies(usize),
}

impl Pragma {
    fn parse(line: &str) -> Option<Pragma> {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let count = directive
            .strip_prefix("pragma")?
            .trim_start()
            .strip_prefix("unroll")?;
        let word = count.split_whitespace().next().unwrap_or("");
        Some(match word.trim_matches(['(', ')']).parse() {
            Ok(copies @ 1..) => Pragma::Copies(copies),
            _ => Pragma::Whole,
        })
    }
}

impl Loop {
    pub fn ops(self) -> RangeInclusive<Pc> {
        self.top..=self.back_edge
    }
}

pub struct Loops<'a> {
    kernel: &'a Kernel,
    sources: &'a Sources,
    /// In the order of their tops, and of two with one top the outer first.
    all: Vec<Loop>,
}

/// What running through some ops with only the constants known has shown.
#[derive(Default)]
struct Survey {
    /// The instructions that would be left, with inner loops unrolled.
    size: usize,
    /// It has an inner loop that is not unrolled whole.
    has_loop: bool,
    /// The loop's own test, if that was a constant.
    goes_on: Option<bool>,
}

impl<'a> Loops<'a> {
    pub fn of(kernel: &'a Kernel, sources: &'a Sources) -> Loops<'a> {
        let mut all = Vec::new();
        for (back_edge, op) in kernel.numbered_ops() {
            if let Op::Repeat { target: top, .. } = *op {
                all.push(Loop { top, back_edge });
            }
        }
        all.sort_by_key(|each| (each.top, std::cmp::Reverse(each.back_edge)));
        Loops {
            kernel,
            sources,
            all,
        }
    }

    /// The outermost loop that starts at `pc` and ends before `end`.
    pub fn starting_at(&self, pc: Pc, end: Pc) -> Option<Loop> {
        let first = self.all.partition_point(|each| each.top < pc);
        let mut candidates = self.all[first..].iter().take_while(|each| each.top == pc);
        candidates.find(|each| each.back_edge < end).copied()
    }

    /// `constants` are those that hold when the loop is entered.
    pub fn unrolling(&self, the_loop: Loop, constants: &Constants) -> Unrolling {
        if let Some((iterations, _)) = self.run_whole(the_loop, &mut constants.clone()) {
            return Unrolling::Whole { iterations };
        }
        let mut invariants = constants.clone();
        self.forget(the_loop.ops(), &mut invariants);
        let body = self.survey(the_loop, &mut invariants.clone());
        let Some(counter) = self.counter(the_loop, &invariants) else {
            return Unrolling::None;
        };
        if let Some(Pragma::Copies(copies)) = self.pragma(the_loop) {
            let copies = if body.has_loop {
                1
            } else {
                copies.min(MOST_COPIES)
            };
            return Unrolling::InPart { copies, counter };
        }
        let copies = match body.size {
            _ if body.has_loop => return Unrolling::None,
            ..=TINY_BODY if counter.step.is_some() => 16,
            ..=SMALL_BODY => 4,
            _ => return Unrolling::None,
        };
        Unrolling::InPart { copies, counter }
    }

    /// The front end drops pragmas, since they change no result, so this reads the line above the loop.
    fn pragma(&self, the_loop: Loop) -> Option<Pragma> {
        let span = self.kernel.span(the_loop.back_edge);
        let before = self
            .sources
            .file(span.file)
            .text
            .get(..span.start as usize)?;
        let (above, own_line) = before.rsplit_once('\n')?;
        // Of two loops on one line, the pragma is for the first.
        if own_line.matches("for").count() > 1 {
            return None;
        }
        Pragma::parse(above.trim_end().lines().next_back()?)
    }

    /// The iterations and size of a loop that can be unrolled whole. It leaves the constants that hold after it.
    fn run_whole(&self, the_loop: Loop, constants: &mut Constants) -> Option<(usize, usize)> {
        let limits = match self.pragma(the_loop) {
            Some(Pragma::Whole) => &[ASKED_LIMIT][..],
            Some(Pragma::Copies(copies)) => &[(copies, ASKED_LIMIT.1)][..],
            None => &WHOLE_LIMITS[..],
        };
        let mut size = 0;
        for iterations in 0.. {
            let survey = self.survey(the_loop, constants);
            size += survey.size;
            let fits = |&(most, largest): &(usize, usize)| iterations <= most && size <= largest;
            if !limits.iter().any(fits) {
                break;
            }
            if !survey.goes_on? {
                return Some((iterations, size));
            }
        }
        None
    }

    /// Goes through one iteration, or up to its test if that is known to fail.
    fn survey(&self, the_loop: Loop, constants: &mut Constants) -> Survey {
        let mut survey = Survey::default();
        let mut pc = the_loop.top;
        while pc < the_loop.back_edge {
            if let Some(inner) = self.starting_at(pc, the_loop.back_edge) {
                self.survey_inner(inner, constants, &mut survey);
                // The join after a loop would forget what the loop has just been found to leave.
                pc = inner.back_edge + 2;
                continue;
            }
            let op = self.kernel.op(pc);
            match *op {
                Op::Branch {
                    test,
                    kind: BranchKind::Loop,
                    ..
                } => {
                    survey.goes_on = constants.get(&test).map(|&bits| bits != 0);
                    if survey.goes_on == Some(false) {
                        break;
                    }
                }
                // Some lanes may have gone round what the region wrote.
                Op::Join { start } => self.forget(start..=pc, constants),
                _ if op.is_mark() => {}
                _ => survey.size += apply(op, constants),
            }
            pc += 1;
        }
        survey
    }

    fn survey_inner(&self, inner: Loop, constants: &mut Constants, survey: &mut Survey) {
        let mut after = constants.clone();
        if let Some((_, size)) = self.run_whole(inner, &mut after) {
            survey.size += size;
            *constants = after;
        } else {
            survey.size += inner.ops().count();
            survey.has_loop = true;
            self.forget(inner.ops(), constants);
        }
    }

    fn forget(&self, ops: RangeInclusive<Pc>, constants: &mut Constants) {
        for reg in self.registers_written(ops) {
            constants.remove(&reg);
        }
    }

    /// A register is listed once for each op that writes it.
    pub fn registers_written(&self, ops: RangeInclusive<Pc>) -> Vec<Reg> {
        ops.flat_map(|pc| self.kernel.op(pc).writes()).collect()
    }

    /// The counter of a loop whose iterations can be counted before it starts.
    fn counter(&self, the_loop: Loop, invariants: &Constants) -> Option<Counter> {
        let mut exits = the_loop.ops().filter(|&pc| {
            let op = self.kernel.op(pc);
            let leaves = op.targets().iter().any(|&to| to > the_loop.back_edge);
            leaves || matches!(op, Op::Exit { .. })
        });
        let exit = exits.next()?;
        let Op::Branch { test, .. } = *self.kernel.op(exit) else {
            return None;
        };
        let written = self.registers_written(the_loop.ops());
        let mut changing = self.sources(the_loop, exit, test)?;
        changing.retain(|reg| written.contains(reg));
        let &[register] = &changing[..] else {
            return None;
        };
        if exits.next().is_some() || written.iter().filter(|&&reg| reg == register).count() != 1 {
            return None;
        }

        let (pc, scalar, amount) = self.increment(the_loop, the_loop.back_edge, register)?;
        let sources = self.sources(the_loop, pc, amount)?;
        if sources.iter().any(|reg| written.contains(reg)) {
            return None;
        }
        let step = self.constant_at(the_loop, pc, amount, invariants);
        // An unsigned counter may wrap round, and with an unknown step the compiler cannot rule that out.
        let is_unsigned = matches!(scalar, Scalar::U32 | Scalar::U64);
        (step.is_some() || !is_unsigned).then_some(Counter { register, step })
    }

    fn last_write(&self, the_loop: Loop, before: Pc, reg: Reg) -> Option<Pc> {
        (the_loop.top..before).rfind(|&pc| self.kernel.op(pc).writes().contains(&reg))
    }

    /// The addition that gives `reg` its value: where it is, its type, and the amount.
    fn increment(&self, the_loop: Loop, before: Pc, reg: Reg) -> Option<(Pc, Scalar, Reg)> {
        let pc = self.last_write(the_loop, before, reg)?;
        match *self.kernel.op(pc) {
            Op::Move { src: a, .. } | Op::Convert { a, .. } => self.increment(the_loop, pc, a),
            Op::Binary {
                op: BinaryOp::Add | BinaryOp::Subtract,
                scalar,
                b,
                ..
            } if !scalar.is_float() => Some((pc, scalar, b)),
            _ => None,
        }
    }

    fn constant_at(&self, the_loop: Loop, before: Pc, reg: Reg, known: &Constants) -> Option<u64> {
        let Some(pc) = self.last_write(the_loop, before, reg) else {
            return known.get(&reg).copied();
        };
        let operand = |reg| self.constant_at(the_loop, pc, reg, known);
        fold(self.kernel.op(pc), operand).map(|(_, bits)| bits)
    }

    /// The registers whose values at the top of an iteration decide that of `reg`. `None` if memory may change it.
    fn sources(&self, the_loop: Loop, before: Pc, reg: Reg) -> Option<Vec<Reg>> {
        let stores = |pc: Pc| matches!(self.kernel.op(pc), Op::Store(_) | Op::Atomic(_));
        let mut sources = vec![reg];
        for op in (the_loop.top..before).rev().map(|pc| self.kernel.op(pc)) {
            let written = op.writes();
            if !written.iter().any(|reg| sources.contains(reg)) {
                continue;
            }
            if op.access().is_some() && the_loop.ops().any(stores) {
                return None;
            }
            sources.retain(|reg| !written.contains(reg));
            sources.extend(op.reads());
        }
        sources.sort();
        sources.dedup();
        Some(sources)
    }
}

/// Brings the constants past an op, and gives the size of what is left of it.
fn apply(op: &Op, constants: &mut Constants) -> usize {
    if let Some((dst, bits)) = fold(op, |reg| constants.get(&reg).copied()) {
        constants.insert(dst, bits);
        return 0;
    }
    for reg in op.writes() {
        constants.remove(&reg);
    }
    match op {
        Op::Move { .. } | Op::Query { .. } | Op::Jump { .. } => 0,
        Op::Binary { op, b, .. } if op.divides() && !constants.contains_key(b) => SEQUENCE_SIZE,
        Op::Math { function, .. } if function.is_slow() => SEQUENCE_SIZE,
        _ => 1,
    }
}
