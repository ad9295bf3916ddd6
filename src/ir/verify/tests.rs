//! Breaks each of the IR's rules in a small kernel that is written by hand.

use super::error::{FixedFault, OpFault, VerifyError};
use super::verify;
use crate::ir::Width::{Narrow, Wide};
use crate::ir::{
    Access, Address, Atomic, Barrier, BranchKind, Collective, Fixed, JumpKind, Kernel, Op,
    OpOrigin, Pc, Reg,
};
use crate::lang::builtins::{AtomicOp, FenceScope, Party, WarpOp};
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar};
use crate::lang::types::Leaf;
use crate::source::Span;

fn narrow() -> Reg {
    Reg::new(Narrow, 0)
}

fn wide() -> Reg {
    Reg::new(Wide, 0)
}

fn constant() -> Reg {
    Reg::new(Narrow, 1).into_fixed()
}

/// `ops` and an exit, with the three registers above.
fn kernel(mut ops: Vec<Op>) -> Kernel {
    ops.push(Op::Exit { early: false });
    let origin = OpOrigin {
        span: Span::default(),
        site: None,
        assigns: None,
    };
    Kernel {
        origins: vec![origin; ops.len()],
        ops,
        registers: [2, 1],
        fixed: vec![(constant(), Fixed::Bits(7))],
        private: Vec::new(),
    }
}

#[track_caller]
fn assert_fault(ops: Vec<Op>, pc: Pc, fault: OpFault) {
    assert_eq!(verify(&kernel(ops)), Err(VerifyError::Op { pc, fault }));
}

fn mov(dst: Reg, src: Reg) -> Op {
    Op::Move { dst, src }
}

fn work() -> Op {
    mov(narrow(), constant())
}

fn join(start: Pc) -> Op {
    Op::Join { start }
}

fn branch(kind: BranchKind, target: Pc) -> Op {
    let test = narrow();
    Op::Branch { test, target, kind }
}

fn if_not(target: Pc) -> Op {
    branch(BranchKind::If, target)
}

fn jump(target: Pc) -> Op {
    let kind = JumpKind::Break;
    Op::Jump { target, kind }
}

fn repeat(target: Pc) -> Op {
    let deciding = None;
    Op::Repeat { target, deciding }
}

fn switch(case: Pc, default: Pc) -> Op {
    Op::Switch {
        value: narrow(),
        cases: [(0, case)].into(),
        default,
    }
}

fn add(scalar: Scalar, b: Reg) -> Op {
    Op::Binary {
        op: BinaryOp::Add,
        scalar,
        dst: narrow(),
        a: narrow(),
        b,
    }
}

/// A load of one `int`, after `change`.
fn load(change: impl FnOnce(&mut Access)) -> Op {
    let leaf = Leaf {
        offset: 0,
        scalar: Scalar::I32,
    };
    let mut access = Access {
        address: Address::of(wide()),
        bytes: 4,
        alignment: 4,
        parts: vec![(leaf, narrow())],
        volatile: false,
        polled: false,
    };
    change(&mut access);
    Op::Load(access.into())
}

/// An exchange of one `int`, after `change`.
fn atomic(change: impl FnOnce(&mut Atomic)) -> Op {
    let mut atomic = Atomic {
        op: AtomicOp::Exchange,
        scope: FenceScope::Device,
        scalar: Scalar::I32,
        address: Address::of(wide()),
        dst: narrow(),
        operand: constant(),
        expected: None,
        polled: false,
        dropped: false,
    };
    change(&mut atomic);
    Op::Atomic(atomic.into())
}

/// A ballot of the active lanes, after `change`.
fn collective(change: impl FnOnce(&mut Collective)) -> Op {
    let mut call = Collective {
        op: WarpOp::Ballot,
        party: Party::Active,
        scalar: Scalar::I32,
        dst: wide(),
        mask: None,
        value: narrow(),
        lane: None,
    };
    change(&mut call);
    Op::Collective(call.into())
}

fn barrier_in_loop(counter: Reg) -> Op {
    let barrier = Barrier {
        flags: constant(),
        count: None,
        laps: vec![counter],
        named: None,
    };
    Op::Barrier(barrier.into())
}

#[test]
fn the_pieces_that_the_other_tests_break_are_sound() {
    let sound = [
        vec![if_not(3), work(), jump(4), work(), join(0)],
        vec![branch(BranchKind::Loop, 3), work(), repeat(0), join(0)],
        vec![switch(1, 3), join(1), work(), join(1), work(), join(0)],
        vec![add(Scalar::I32, constant()), barrier_in_loop(narrow())],
        vec![load(|_| {}), atomic(|_| {}), collective(|_| {})],
    ];
    for ops in sound {
        assert_eq!(verify(&kernel(ops)), Ok(()));
    }
}

#[test]
fn a_kernel_ends_in_an_exit() {
    let mut unfinished = kernel(Vec::new());
    unfinished.ops[0] = work();
    assert_eq!(verify(&unfinished), Err(VerifyError::NoFinalExit));
    assert_eq!(verify(&Kernel::default()), Err(VerifyError::NoFinalExit));
}

#[test]
fn every_op_has_an_origin() {
    let mut kernel = kernel(vec![work()]);
    kernel.origins.pop();
    let out_of_step = VerifyError::OriginsOutOfStep { ops: 2, origins: 1 };
    assert_eq!(verify(&kernel), Err(out_of_step));
}

#[test]
fn an_origin_assigns_only_a_register_that_its_op_writes() {
    let mut kernel = kernel(vec![work()]);
    kernel.origins[0].assigns = Some((0, wide()));
    let fault = OpFault::AssignsUnwritten(wide());
    assert_eq!(verify(&kernel), Err(VerifyError::Op { pc: 0, fault }));
}

#[test]
fn regions_nest() {
    let starts_later = OpFault::RegionStartsLater { start: 1 };
    assert_fault(vec![join(1), work()], 0, starts_later);
    let overlap = OpFault::RegionsOverlap { other_join: 2 };
    assert_fault(vec![work(), work(), join(0), join(1)], 3, overlap);
    assert_fault(vec![work(), work(), join(0), join(2)], 3, overlap);
}

#[test]
fn a_target_is_in_range_and_ahead() {
    assert_fault(vec![jump(2)], 0, OpFault::TargetOutOfRange(2));
    assert_fault(vec![switch(1, 9), join(0)], 0, OpFault::TargetOutOfRange(9));
    assert_fault(vec![join(0), jump(0)], 1, OpFault::TargetNotAhead(0));
    assert_fault(vec![if_not(0), join(0)], 0, OpFault::TargetNotAhead(0));
}

#[test]
fn a_loop_repeats_from_the_start_of_its_region() {
    for target in [1, 3] {
        let ops = vec![work(), work(), repeat(target), join(0)];
        assert_fault(ops, 2, OpFault::TargetNotLoopTop(target));
    }
    assert_fault(vec![work(), repeat(0)], 1, OpFault::TargetNotLoopTop(0));
}

#[test]
fn a_jump_or_a_loops_test_goes_to_the_join_of_a_region_around_it() {
    let fault = OpFault::TargetNotEnclosingJoin(2);
    assert_fault(vec![jump(2), work(), work(), join(0)], 0, fault);
    assert_fault(vec![jump(2), work(), join(1)], 0, fault);
    assert_fault(vec![branch(BranchKind::Loop, 2), work(), work()], 0, fault);
}

#[test]
fn an_if_stays_in_a_region_of_its_own_and_enters_no_other() {
    assert_fault(vec![if_not(2), work(), work()], 0, OpFault::StartsNoRegion);
    let past = vec![if_not(2), join(0), work()];
    assert_fault(past, 0, OpFault::TargetPastOwnRegion(2));
    let inside = vec![if_not(2), work(), work(), join(1), join(0)];
    assert_fault(inside, 0, OpFault::TargetInsideRegion(2));
}

#[test]
fn a_switch_goes_to_joins_in_a_region_of_its_own() {
    assert_fault(vec![switch(1, 1), join(1)], 0, OpFault::StartsNoRegion);
    let unjoined = vec![switch(1, 2), work(), join(0)];
    assert_fault(unjoined, 0, OpFault::CaseNotJoin(1));
}

#[test]
fn a_register_is_within_the_count_for_its_width() {
    let missing = Reg::new(Wide, 1);
    let fault = OpFault::RegisterOutOfRange(missing);
    assert_fault(vec![mov(missing, wide())], 0, fault);
    assert_fault(vec![mov(wide(), missing)], 0, fault);
    assert_fault(vec![Op::Agree(missing)], 0, fault);
    assert_fault(vec![barrier_in_loop(missing)], 0, fault);
}

#[test]
fn a_fixed_register_is_never_written() {
    let fault = OpFault::WritesFixed(constant());
    assert_fault(vec![mov(constant(), narrow())], 0, fault);
    assert_fault(vec![load(|load| load.parts[0].1 = constant())], 0, fault);
    assert_fault(vec![Op::Undefine([constant()].into())], 0, fault);
}

#[test]
fn a_register_is_marked_as_fixed_exactly_if_it_has_a_value() {
    let unset = wide().into_fixed();
    assert_fault(vec![Op::Clear(unset)], 0, OpFault::FixedWithoutValue(unset));
    let alias = Reg::new(Narrow, 1);
    assert_fault(
        vec![mov(alias, narrow())],
        0,
        OpFault::FixedNotMarked(alias),
    );
}

#[test]
fn each_fixed_register_has_one_value_that_it_can_hold() {
    let missing = Reg::new(Wide, 1).into_fixed();
    let short = narrow().into_fixed();
    let pointer = wide().into_fixed();
    let cases = [
        (narrow(), Fixed::Bits(0), FixedFault::NotMarked),
        (missing, Fixed::Bits(0), FixedFault::OutOfRange),
        (constant(), Fixed::Bits(0), FixedFault::ListedTwice),
        (short, Fixed::Bits(1 << 32), FixedFault::WrongWidth),
        (short, Fixed::Variable(0), FixedFault::WrongWidth),
        (pointer, Fixed::Private(0), FixedFault::NoSuchObject),
    ];
    for (reg, value, fault) in cases {
        let mut kernel = kernel(Vec::new());
        kernel.fixed.push((reg, value));
        assert_eq!(verify(&kernel), Err(VerifyError::Fixed { reg, fault }));
    }
}

#[test]
fn an_operand_has_the_width_that_its_operation_needs() {
    let wide_comparison = Op::Compare {
        op: CompareOp::Less,
        scalar: Scalar::I64,
        dst: wide(),
        a: wide(),
        b: wide(),
    };
    let too_wide = [
        mov(narrow(), wide()),
        add(Scalar::F32, wide()),
        wide_comparison,
        Op::Assert(wide()),
        load(|load| load.parts[0].1 = wide()),
        load(|load| load.address.index = Some((wide(), Scalar::I32))),
        atomic(|atomic| atomic.operand = wide()),
        barrier_in_loop(wide()),
    ];
    for op in too_wide {
        let reg = wide();
        assert_fault(
            vec![op],
            0,
            OpFault::WrongWidth {
                reg,
                needed: Narrow,
            },
        );
    }
    let too_narrow = [
        add(Scalar::F64, wide()),
        Op::Clear(narrow()),
        load(|load| load.address.base = narrow()),
        collective(|ballot| ballot.dst = narrow()),
    ];
    for op in too_narrow {
        let reg = narrow();
        assert_fault(vec![op], 0, OpFault::WrongWidth { reg, needed: Wide });
    }
}

#[test]
fn arithmetic_is_done_in_four_or_eight_bytes() {
    let fault = OpFault::NarrowArithmetic(Scalar::I16);
    assert_fault(vec![add(Scalar::I16, narrow())], 0, fault);
}

#[test]
fn an_optional_operand_is_there_exactly_if_the_operation_takes_it() {
    let ops = [
        atomic(|atomic| atomic.op = AtomicOp::CompareExchange),
        atomic(|atomic| atomic.expected = Some(narrow())),
        collective(|call| call.party = Party::Masked),
        collective(|call| call.op = WarpOp::Shuffle),
    ];
    for op in ops {
        assert_fault(vec![op], 0, OpFault::WrongOperands);
    }
}

#[test]
fn an_access_moves_up_to_sixteen_bytes_that_hold_all_its_parts() {
    for bytes in [0, 17] {
        let sized = load(|load| load.bytes = bytes);
        let bytes = bytes.into();
        assert_fault(vec![sized], 0, OpFault::AccessSize { bytes });
    }
    let misaligned = load(|load| load.alignment = 3);
    assert_fault(vec![misaligned], 0, OpFault::AccessAlignment(3));
    let empty = load(|load| load.parts.clear());
    assert_fault(vec![empty], 0, OpFault::AccessWithoutParts);
    let overhanging = load(|load| load.parts[0].0.offset = 1);
    let outside = OpFault::PartOutsideAccess { end: 5, bytes: 4 };
    assert_fault(vec![overhanging], 0, outside);
}

#[test]
fn a_failure_names_the_op_and_the_rule() {
    let error = verify(&kernel(vec![work(), mov(narrow(), wide())])).unwrap_err();
    let expected = "op 1 has %rd0 where it needs a narrow register";
    assert_eq!(error.to_string(), expected);
}
