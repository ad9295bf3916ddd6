//! What the passes make of small kernels, together.

use super::{Code, Role, compile};
use crate::sim::testing::TestLaunch;

fn code_of(parameters: &str, body: &str) -> Code {
    let source = format!(
        "__global__ void k({parameters}) {{\nint i = threadIdx.x, n = blockDim.y;\n{body}\n}}"
    );
    compile(&TestLaunch::cuda(&source).zeros(64).zeros(64).context())
}

fn compiled(body: &str) -> Code {
    code_of("float* x, float* y", body)
}

/// The bytes of each load that is left.
fn loads(code: &Code) -> Vec<u8> {
    let ids = code.blocks.iter().flat_map(|block| &block.instructions);
    let bytes = ids.filter_map(|&id| match code.instructions[id].role {
        Role::Load(plan) => Some(plan.bytes),
        _ => None,
    });
    bytes.collect()
}

fn float_instructions(code: &Code) -> f64 {
    let ids = code.blocks.iter().flat_map(|block| &block.instructions);
    ids.map(|&id| code.instructions[id].mix.float).sum()
}

#[test]
fn a_product_and_its_sum_are_one_instruction_and_dead_code_is_none() {
    assert_eq!(
        float_instructions(&compiled("y[i] = x[i] * 3.0f + 1.0f;")),
        1.0
    );
    assert!(loads(&compiled("float unused = x[i] * 3.0f; y[i] = 0;")).is_empty());
}

#[test]
fn a_load_is_done_again_after_a_store_unless_the_pointers_are_restrict() {
    let body = "y[i] = x[i]; y[i + 32] = x[i];";
    assert_eq!(loads(&compiled(body)).len(), 2);
    assert_eq!(
        loads(&code_of(
            "float* __restrict__ x, float* __restrict__ y",
            body
        ))
        .len(),
        1
    );
}

#[test]
fn an_array_stays_in_registers_only_while_its_indices_are_constants() {
    let filled = "float own[4]; for (int k = 0; k < 4; k++) own[k] = k + i;";
    assert!(loads(&compiled(&format!("{filled} y[i] = own[2];"))).is_empty());
    assert_eq!(
        loads(&compiled(&format!("{filled} y[i] = own[i % 4];"))).len(),
        1
    );
}

#[test]
fn neighbouring_loads_from_shared_memory_become_one() {
    let body = "__shared__ float tile[128]; float sum = 0; for (int k = 0; k < 8; k++) sum += tile[8 * i + k]; y[i] = sum;";
    assert_eq!(loads(&compiled(body)), [16, 16]);
}

#[test]
fn a_pragma_says_how_far_a_loop_is_unrolled() {
    let copies = |pragma: &str, count: &str| {
        let body = format!(
            "float sum = 0;\n{pragma}\nfor (int k = 0; k < {count}; k++) sum += x[k];\ny[i] = sum;"
        );
        loads(&compiled(&body)).len()
    };
    assert_eq!(
        [
            copies("", "n"),
            copies("#pragma unroll 1", "n"),
            copies("#pragma unroll 2", "8")
        ],
        [16, 1, 2]
    );
    assert_eq!(
        [copies("", "200"), copies("#pragma unroll", "200")],
        [16, 200]
    );
}

#[test]
fn each_sum_that_a_loop_carries_takes_a_register() {
    let body = "float sum[64] = {};
        for (int k = 0; k < n; k++) for (int j = 0; j < 64; j++) sum[j] += x[k] * (i + j);
        for (int j = 0; j < 64; j++) y[j] = sum[j];";
    assert!(compiled(body).registers > 64);
    assert_eq!(compiled("y[i] = x[i];").registers, 16);
}

#[test]
fn only_data_that_reaches_a_path_or_an_address_decides() {
    assert!(compiled("y[i] = x[i];").deciding_reads.is_empty());
    assert!(!compiled("y[(int)x[i]] = 1;").deciding_reads.is_empty());
    assert!(
        !compiled("if (x[i] > 0) y[i] = 1;")
            .deciding_reads
            .is_empty()
    );
}
