//! Traces, and the files that hold them.

use std::fs;

use crate::support::{Folder, case, on, warpscope};

const KERNEL: &str = "\
// launch: k<<<3, 40>>>(x = zeros(120))
kernel void k(global int* x) {
    if (get_local_id(0) % 4 == 0)
        x[get_global_id(0)] = 1;
}";

#[test]
fn a_saved_trace_needs_no_source() {
    let folder = Folder::with("k.cl", KERNEL);
    let direct = folder.run_line("trace k.cl --json").exits(0).out;
    assert!(direct.contains(r#"{"launch":0,"block":2,"warp":1,"line":4,"mask":"0x00000011"}"#));

    folder.run_line("run k.cl --record k.wstrace").exits(0);
    fs::remove_file(folder.path("k.cl")).unwrap();
    let replayed = folder.run_line("trace k.wstrace --json").exits(0).out;
    assert_eq!(replayed, direct);
    let files = fs::read_dir(folder.0.path()).unwrap();
    assert_eq!(files.count(), 1, "a temporary file was left");
}

#[test]
fn format_1_always_opens() {
    let steps = warpscope(&["trace", &case("traces/format-1.wstrace"), "--json"])
        .exits(0)
        .says("recorded on NVIDIA H200 with probes")
        .json_lines();
    assert_eq!(steps.len(), 10);
    let of_odd_lanes = steps.iter().filter(|step| step["mask"] == "0xaaaaaaaa");
    assert_eq!(of_odd_lanes.count(), 2);
}

#[test]
fn damaged_and_newer_traces_are_named() {
    let whole = fs::read(case("traces/format-1.wstrace")).unwrap();
    for length in [17, 30, whole.len() / 2, whole.len() - 1] {
        Folder::with("t.wstrace", &whole[..length])
            .run_line("trace t.wstrace")
            .exits(2)
            .says("damaged or cut short");
    }
    Folder::with("t", "warpscope trace 99\n")
        .run_line("trace t")
        .exits(2)
        .says("newer warpscope");
}

#[test]
fn recording_never_replaces_a_file_that_is_no_trace() {
    let folder = Folder::with("k.cl", KERNEL);
    folder
        .run_line("run k.cl --record k.cl")
        .exits(2)
        .says("left alone");
    assert_eq!(folder.read("k.cl"), KERNEL);
}

#[test]
fn blocks_can_be_chosen() {
    let steps = on(KERNEL, "trace", &["--json", "--blocks", "1"]).json_lines();
    assert!(!steps.is_empty());
    assert!(steps.iter().all(|step| step["block"] == 1));
    on(KERNEL, "trace", &["--blocks", "3"])
        .exits(2)
        .says("from 0 to 2");
}

#[test]
fn wide_warps_have_wide_masks() {
    let steps = on(KERNEL, "trace", &["--json", "--arch", "gcn"]).json_lines();
    assert_eq!(steps[1]["mask"], "0x0000001111111111");
}
