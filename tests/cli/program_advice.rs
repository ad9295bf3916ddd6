//! Follows the advice of each finding that spans a program's calls. See `support::twins` for the notation.

use serde_json::{Value, json};

use crate::support::Folder;
use crate::support::json::{array, string};
use crate::support::twins::Twins;

fn findings_of(source: &str) -> Value {
    let folder = Folder::with("main.cu", source);
    let ran = folder.run_line("exec main.cu --report report.json");
    assert!(folder.has("report.json"), "{}", ran.err);
    let report: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    report["findings"].clone()
}

/// `body` has `n` floats in `host` and room for them in `x`, and the kernel `fill`.
#[track_caller]
fn assert_mended(kind: &str, advice: &str, body: &str) {
    let twins = Twins::parse(&format!(
        "__global__ void fill(float* x, int n) {{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = i;
}}
int main() {{
    const int n = 2000, bytes = n * sizeof(float);
    static float host[n];
    float* x;
    cudaMalloc(&x, bytes);
    {body}
}}"
    ));
    let findings = findings_of(&twins.faulty);
    let [finding] = array(&findings) else {
        panic!("{findings}");
    };
    assert_eq!(finding["kind"], kind);
    assert!(string(&finding["fix"]).contains(advice), "{finding}");
    assert_eq!(findings_of(&twins.clean), json!([]));
}

#[test]
#[ignore = "needs a C++ compiler"]
fn memory_of_the_wrong_side() {
    for (advice, body) in [
        (
            "pass one from `cudaMalloc`",
            "fill<<<8, 256>>>(«host|x», n);",
        ),
        (
            "move the data with `cudaMemcpy`",
            "«x[0] = 1|cudaMemcpy(x, host, 4, cudaMemcpyHostToDevice)»;",
        ),
        (
            "write `cudaMemcpyHostToDevice`",
            "cudaMemcpy(x, host, bytes, cudaMemcpy«DeviceToHost|HostToDevice»);",
        ),
        (
            "after its last use",
            "«cudaFree(x);|» fill<<<8, 256>>>(x, n); «|cudaFree(x);»",
        ),
    ] {
        assert_mended("wrong-memory", advice, body);
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn calls_that_fail_unnoticed() {
    for (advice, body) in [
        ("blocks", "fill<<<«1, n|8, 256»>>>(x, n);"),
        (
            "make the two sizes agree",
            "cudaMemset(x, 0, «2 * |»bytes);",
        ),
    ] {
        assert_mended("ignored-error", advice, body);
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn work_that_nothing_waits_for() {
    let on_host = "float* pinned;
    cudaMallocHost(&pinned, bytes);
    fill<<<8, 256>>>(pinned, n);
    «|cudaDeviceSynchronize();»
    return pinned[0];";
    assert_mended("race", "`cudaDeviceSynchronize()`", on_host);
    let in_streams = "cudaStream_t first, second;
    cudaEvent_t filled;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEventCreate(&filled);
    fill<<<8, 256, 0, first>>>(x, n);
    «|cudaEventRecord(filled, first); cudaStreamWaitEvent(second, filled, 0);»
    cudaMemsetAsync(x, 0, bytes, second);
    cudaDeviceSynchronize();";
    assert_mended("race", "`cudaStreamWaitEvent`", in_streams);
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_copy_of_cells_that_no_thread_wrote() {
    let body = "fill<<<«n|(n + 255)» / 256, 256>>>(x, n);
    cudaMemcpy(host, x, bytes, cudaMemcpyDeviceToHost);";
    assert_mended("unwritten", "`(n + 255) / 256`", body);
}
