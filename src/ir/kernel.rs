//! A lowered kernel, and the questions that the simulator and the checks ask of it.

use std::sync::Arc;

use super::op::{Op, Pc};
use super::register::{Reg, Width};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{SiteId, VariableId};
use crate::source::Span;

/// How many ops a loaded value is followed for. The patterns that are looked for are short.
const LOAD_HORIZON: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub ops: Vec<Op>,
    /// One for each op.
    pub origins: Vec<OpOrigin>,
    /// How many narrow and wide registers there are, counting the fixed ones.
    pub registers: [u32; 2],
    pub fixed: Vec<(Reg, Fixed)>,
    pub private: Vec<PrivateObject>,
}

/// Where in the source an op came from.
#[derive(Clone, Copy, Debug)]
pub struct OpOrigin {
    /// In the user's text, even for code from the library.
    pub span: Span,
    /// The statement that it is part of.
    pub site: Option<SiteId>,
    /// The scalar variable that holds a new value after it, and its register.
    pub assigns: Option<(VariableId, Reg)>,
}

/// What a fixed register holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fixed {
    /// A constant.
    Bits(u64),
    /// The scalar that lies `offset` bytes into one of the kernel's arguments.
    Argument {
        index: usize,
        offset: u64,
        scalar: Scalar,
    },
    /// The address of a variable in shared, global or constant memory.
    Variable(VariableId),
    /// The address of one of [`Kernel::private`].
    Private(usize),
    /// The address of a string literal.
    Text(Arc<[u8]>),
}

/// Memory that each thread has a copy of.
#[derive(Clone, Debug)]
pub struct PrivateObject {
    /// `None` for scratch space that lowering needed.
    pub variable: Option<VariableId>,
    pub bytes: u64,
}

impl Kernel {
    /// Each op with its program counter.
    pub fn numbered_ops(&self) -> impl Iterator<Item = (Pc, &Op)> {
        (0..).zip(&self.ops)
    }

    pub fn op(&self, pc: Pc) -> &Op {
        &self.ops[pc as usize]
    }

    pub fn span(&self, pc: Pc) -> Span {
        self.origins[pc as usize].span
    }

    pub fn register_count(&self, width: Width) -> u32 {
        self.registers[width as usize]
    }

    /// The first op from `pc` on that is no mark. There always is one, since a kernel ends in an exit.
    pub fn next_instruction(&self, pc: Pc) -> Pc {
        let rest = &self.ops[pc as usize..];
        let marks = rest.iter().take_while(|op| op.is_mark()).count();
        pc + marks as Pc
    }

    /// The statement that a lane at `pc` is in or comes to next, if any is left.
    pub fn site_at(&self, mut pc: Pc) -> Option<SiteId> {
        // The bound is for an empty endless loop, which would otherwise be followed for ever.
        for _ in 0..self.ops.len() {
            match self.op(pc) {
                Op::Statement(site) => return Some(*site),
                Op::Exit { .. } => return None,
                Op::Jump { target, .. } | Op::Repeat { target, .. } => pc = *target,
                op => {
                    let site = self.origins[pc as usize].site;
                    if site.is_some() && !op.is_mark() {
                        return site;
                    }
                    pc += 1;
                }
            }
        }
        self.origins[pc as usize].site
    }

    /// Whether one of its loops may wait for memory to change.
    ///
    /// Besides the loops that lowering marks, that is any in which one thread could read a flag and tell the others
    /// at a barrier or a warp function.
    pub fn polls(&self) -> bool {
        let mut last_flag_read = None;
        let mut last_meeting = None;
        for (pc, op) in self.numbered_ops() {
            match op {
                Op::Atomic(atomic) if !atomic.dropped => last_flag_read = Some(pc),
                Op::Load(access) if access.volatile => last_flag_read = Some(pc),
                Op::Barrier(_) | Op::Collective(_) => last_meeting = Some(pc),
                Op::Repeat { target, deciding } => {
                    let is_in_loop = |last: Option<Pc>| last.is_some_and(|pc| pc >= *target);
                    let relays_flag = is_in_loop(last_flag_read) && is_in_loop(last_meeting);
                    if deciding.is_some() || relays_flag {
                        return true;
                    }
                }
                _ => {}
            }
        }
        false
    }

    /// Whether the op at `pc` is a load whose value soon reaches an operand of interest.
    ///
    /// `uses` gives an op's operand of interest, if it has one. `carries` says which ops pass the value on from
    /// their operands to their result.
    pub fn load_reaches(
        &self,
        pc: Pc,
        carries: impl Fn(&Op) -> bool,
        uses: impl Fn(&Op) -> Option<Reg>,
    ) -> bool {
        let load = self.op(pc);
        if !matches!(load, Op::Load(_)) {
            return false;
        }
        let mut holders = load.writes();
        for op in self.ops[pc as usize + 1..].iter().take(LOAD_HORIZON) {
            if uses(op).is_some_and(|reg| holders.contains(&reg)) {
                return true;
            }
            let is_carried = carries(op) && op.reads().iter().any(|reg| holders.contains(reg));
            let written = op.writes();
            holders.retain(|reg| !written.contains(reg));
            if is_carried {
                holders.extend(written);
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::lower_body;

    #[test]
    fn a_loaded_value_is_followed_only_through_the_ops_that_carry_it() {
        let lowered = lower_body("int a = x[0]; if (a + 1 > n) x[1] = 0;");
        let load = lowered.find(|op| matches!(op, Op::Load(_)));
        let test = |op: &Op| match op {
            Op::Branch { test, .. } => Some(*test),
            _ => None,
        };
        let is_move = |op: &Op| matches!(op, Op::Move { .. });
        assert!(lowered.kernel.load_reaches(load, |_| true, test));
        assert!(!lowered.kernel.load_reaches(load, is_move, test));
    }

    #[test]
    fn a_lane_at_a_jump_is_at_the_statement_that_it_jumps_to() {
        let lowered = lower_body("if (i) x[0] = 1; else x[1] = 2; x[2] = 3;");
        let jump = lowered.find(|op| matches!(op, Op::Jump { .. }));
        let site = lowered.kernel.site_at(jump).unwrap();
        assert!(lowered.site_text(site).starts_with("x[2] = 3"));
    }

    #[test]
    fn a_lane_with_only_the_exit_left_is_at_no_statement() {
        let lowered = lower_body("if (i) x[0] = 1; else x[1] = 2;");
        let jump = lowered.find(|op| matches!(op, Op::Jump { .. }));
        assert_eq!(lowered.kernel.site_at(jump), None);
    }

    #[test]
    fn a_loop_polls_if_one_thread_reads_a_flag_for_the_others() {
        let relay = "local int seen;
            for (int k = 0; k < n; k++) { if (i == 0) seen = *flag; barrier(CLK_LOCAL_MEM_FENCE); }";
        assert!(lower_body(relay).kernel.polls());
        assert!(!lower_body(&relay.replace("*flag", "*x")).kernel.polls());
    }
}
