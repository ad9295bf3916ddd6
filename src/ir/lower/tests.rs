//! Pins what each control structure and each kind of variable is lowered to, and what is refused.

use super::error::LowerCause;
use super::lower_kernel;
use crate::ir::Op;
use crate::ir::testing::{LoweredKernel, lower_body, lower_source, type_source};

/// The kernel's control flow, with each store as its offset into `x`. Ops are numbered among those that are shown.
fn outline(lowered: &LoweredKernel) -> Vec<String> {
    let is_shown = |op: &Op| {
        let is_landmark = matches!(op, Op::Join { .. } | Op::Store(_) | Op::Exit { .. });
        is_landmark || !op.targets().is_empty()
    };
    let ops = &lowered.kernel.ops;
    let number = |pc: u32| ops[..pc as usize].iter().filter(|op| is_shown(op)).count();
    let describe = |op: &Op| match op {
        Op::Branch { target, kind, .. } => format!("{kind:?} else {}", number(*target)),
        Op::Jump { target, kind } => format!("{kind:?} to {}", number(*target)),
        Op::Repeat { target, .. } => format!("repeat from {}", number(*target)),
        Op::Join { start } => format!("join from {}", number(*start)),
        Op::Switch { .. } => {
            let targets: Vec<usize> = op.targets().into_iter().map(number).collect();
            format!("switch to {targets:?}")
        }
        Op::Store(access) => format!("x[{}]", access.address.offset / 4),
        Op::Exit { early: true } => "early exit".into(),
        _ => "exit".into(),
    };
    let shown = ops.iter().filter(|op| is_shown(op));
    let numbered = shown.enumerate();
    numbered
        .map(|(number, op)| format!("{number}: {}", describe(op)))
        .collect()
}

#[track_caller]
fn assert_outline(body: &str, expected: &[&str]) {
    assert_eq!(outline(&lower_body(body)), expected);
}

/// The cause, and the text that the error points at.
fn refusal(source: &str) -> (LowerCause, String) {
    let typed = type_source(source);
    let error = lower_kernel(&typed.program, typed.function).unwrap_err();
    (error.cause, typed.sources.text(error.span).into())
}

#[test]
fn both_arms_of_an_if_meet_at_its_join() {
    assert_outline(
        "if (i) x[0] = 1; else x[1] = 1;",
        &[
            "0: If else 3",
            "1: x[0]",
            "2: OverElse to 4",
            "3: x[1]",
            "4: join from 0",
            "5: exit",
        ],
    );
}

#[test]
fn continue_joins_before_the_step_and_break_after_the_loop() {
    assert_outline(
        "for (; i < n; x[1] = 1) { if (i == 1) continue; if (i == 2) break; x[0] = 1; }",
        &[
            "0: Loop else 11",
            "1: If else 3",
            "2: Continue to 8",
            "3: join from 1",
            "4: If else 6",
            "5: Break to 11",
            "6: join from 4",
            "7: x[0]",
            "8: join from 1",
            "9: x[1]",
            "10: repeat from 0",
            "11: join from 0",
            "12: exit",
        ],
    );
}

#[test]
fn a_do_loop_tests_after_its_body() {
    assert_outline(
        "do x[0] = 1; while (i < n);",
        &[
            "0: x[0]",
            "1: join from 0",
            "2: Loop else 4",
            "3: repeat from 0",
            "4: join from 0",
            "5: exit",
        ],
    );
}

#[test]
fn a_case_waits_only_for_the_cases_that_fall_into_it() {
    assert_outline(
        "switch (i) { case 0: x[0] = 1; case 1: x[1] = 1; break; case 2: x[2] = 1; break; }",
        &[
            "0: switch to [1, 3, 6, 8]",
            "1: join from 1",
            "2: x[0]",
            "3: join from 1",
            "4: x[1]",
            "5: Break to 8",
            "6: join from 6",
            "7: x[2]",
            "8: join from 0",
            "9: exit",
        ],
    );
}

#[test]
fn only_a_return_before_the_kernels_end_is_an_early_exit() {
    assert_outline(
        "if (i) return; x[0] = 1; return;",
        &[
            "0: If else 2",
            "1: early exit",
            "2: join from 0",
            "3: x[0]",
            "4: exit",
        ],
    );
}

#[test]
fn the_returns_of_an_inlined_function_join_at_its_end() {
    let lowered = lower_source(
        "int sign_of(int a) { if (a < 0) return -1; return 1; }
         kernel void k(global int* x, int n) { x[0] = sign_of(n); }",
    );
    let expected = [
        "0: If else 2",
        "1: Return to 3",
        "2: join from 0",
        "3: join from 0",
        "4: x[0]",
        "5: exit",
    ];
    assert_eq!(outline(&lowered), expected);
}

#[test]
fn a_conditional_branches_only_if_an_arm_could_fault() {
    let branches = |value: &str| {
        let ops = lower_body(&format!("x[0] = {value};")).kernel.ops;
        ops.iter().any(|op| matches!(op, Op::Branch { .. }))
    };
    assert!(!branches("i < n ? i / 2 : -i"));
    assert!(!branches("i > 0 && i < n"));
    assert!(branches("i < n ? x[i] : 0"));
    assert!(branches("n ? i / n : 0"));
}

#[test]
fn a_barrier_knows_the_iteration_of_each_loop_around_it() {
    let lowered = lower_source(
        "void meet() { barrier(CLK_LOCAL_MEM_FENCE); }
         kernel void k(global int* x, int n) {
           for (int a = 0; a < n; a++) {
             for (int b = 0; b < n; b++) x[b]++;
             for (int c = 0; c < n; c++) meet();
           }
         }",
    );
    let mut counters = Vec::new();
    let mut known = Vec::new();
    for op in &lowered.kernel.ops {
        match op {
            Op::Lap { counter, reset } if *reset => counters.push(*counter),
            Op::Barrier(barrier) => known.clone_from(&barrier.laps),
            _ => {}
        }
    }
    assert_eq!(counters.len(), 2);
    assert_eq!(known, counters);
}

#[test]
fn a_variable_is_in_memory_only_if_it_needs_an_address() {
    let lowered = lower_body("int plain = 1, pointed = 2, array[3]; int* p = &pointed;");
    let variables = &lowered.typed.program.variables;
    let objects = lowered.kernel.private.iter();
    let in_memory: Vec<(&str, u64)> = objects
        .map(|object| (&*variables[object.variable.unwrap()].name, object.bytes))
        .collect();
    assert_eq!(in_memory, [("pointed", 4), ("array", 12)]);
}

#[test]
fn a_result_is_computed_straight_into_its_variable() {
    let listing = lower_body("i = i + n; i++;").listing();
    assert_eq!(
        listing,
        [
            "mov.u32 %r1, %tid.x",
            "add.s32 %r1, %r1, n",
            "add.s32 %r1, %r1, 1",
            "exit"
        ]
    );
}

#[test]
fn a_swap_of_components_saves_the_one_that_it_would_spoil() {
    let source = "kernel void k(global int2* p) { int2 v = *p; v.xy = v.yx; }";
    assert_eq!(
        lower_source(source).listing(),
        [
            "ld.v2.s32 {%r2, %r3}, [p]",
            "mov.b32 %r0, %r2",
            "mov.b32 %r1, %r3",
            "mov.b32 %r2, %r0",
            "mov.b32 %r0, %r1",
            "mov.b32 %r1, %r2",
            "exit"
        ]
    );
}

#[test]
fn two_indices_into_an_array_become_one() {
    let listing = lower_body("local int tile[4][8]; tile[i][n] = 0;").listing();
    assert_eq!(
        listing,
        [
            "mov.u32 %r1, %tid.x",
            "mul.s32 %r3, %r1, 8",
            "add.s32 %r5, %r3, n",
            "st.s32 [tile+%r5*4], 0",
            "exit"
        ]
    );
}

#[test]
fn a_struct_is_moved_in_the_widest_accesses_that_its_alignment_allows() {
    let stores = |attribute: &str| {
        let source = format!(
            "typedef struct {attribute} {{ int a, b, c, d; }} S;
             kernel void k(global S* s) {{ s[0] = s[1]; }}"
        );
        let ops = lower_source(&source).kernel.ops;
        let stores = ops.iter().filter(|op| matches!(op, Op::Store(_)));
        let sizes = stores.filter_map(Op::access).map(|(_, bytes)| bytes);
        sizes.collect::<Vec<u8>>()
    };
    assert_eq!(stores(""), [4, 4, 4, 4]);
    assert_eq!(stores("__attribute__((aligned(8)))"), [8, 8]);
    assert_eq!(stores("__attribute__((aligned(32)))"), [16]);
}

#[test]
fn a_packed_member_that_straddles_sixteen_bytes_is_moved_alone() {
    let lowered = lower_source(
        "typedef struct __attribute__((packed)) { char c; double d; } Packed;
         typedef struct { Packed a, b; int4 v; } S;
         kernel void k(global S* s) { S copy = s[0]; }",
    );
    let accesses = lowered.kernel.ops.iter().filter_map(Op::access);
    let bytes: Vec<_> = accesses
        .map(|(address, bytes)| address.offset..address.offset + i64::from(bytes))
        .collect();
    assert_eq!(bytes, [0..16, 10..18, 32..48]);
}

#[test]
fn an_atomic_knows_whether_its_result_is_used() {
    let mut dropped = Vec::new();
    for op in lower_body("atomic_inc(x); i = atomic_inc(x);").kernel.ops {
        if let Op::Atomic(atomic) = op {
            dropped.push(atomic.dropped);
        }
    }
    assert_eq!(dropped, [true, false]);
}

#[test]
fn too_much_private_memory_is_blamed_on_the_largest_array() {
    let (cause, text) = refusal("kernel void k() { int small[256], large[131072]; }");
    assert_eq!(cause, LowerCause::TooMuchPrivateMemory { kib: 513 });
    assert_eq!(text, "large");
}

#[test]
fn a_value_too_large_for_registers_is_refused() {
    let (cause, text) = refusal(
        "typedef struct { int a[5000]; } Big;
         kernel void k(global Big* b) { b[0] = b[1]; }",
    );
    assert!(matches!(cause, LowerCause::ValueTooLarge(_)));
    assert_eq!(text, "b[1]");
}

#[test]
fn a_kernel_that_needs_too_many_registers_is_refused() {
    let (cause, _) = refusal(
        "typedef struct { int a[4000]; } Big;
         void take(Big a, Big b, Big c, Big d, Big e, Big f, Big g, Big h) {}
         kernel void k(global Big* b) { take(*b, *b, *b, *b, *b, *b, *b, *b); }",
    );
    assert_eq!(cause, LowerCause::KernelTooLarge);
}
