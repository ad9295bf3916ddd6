//! Whole OpenCL programs, under `exec`.
//!
//! In `tests/cases/opencl`, each `.out` is what the program printed on another driver: NVIDIA's or PoCL.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::json::{array, integer};
use crate::support::{BINARY, Folder, Ran, case, finish, read};

fn opencl_case(name: &str) -> String {
    case(&format!("opencl/{name}"))
}

fn exec(folder: &Folder, arguments: &str) -> (Ran, Value) {
    let ran = folder.run_line(&format!("exec --report report.json {arguments}"));
    assert!(folder.has("report.json"), "{}", ran.err);
    (
        ran,
        serde_json::from_str(&folder.read("report.json")).unwrap(),
    )
}

fn assert_prints_its_record(name: &str, arguments: &str) {
    let (ran, report) = exec(&Folder::empty(), arguments);
    assert_eq!(
        ran.out,
        read(opencl_case(&format!("{name}.out"))),
        "{name}: {}",
        ran.err
    );
    assert_eq!(report["findings"], json!([]), "{name}");
    ran.exits(0);
}

/// `twice.c`, with one piece of it replaced.
fn twice_with(old: &str, new: &str) -> Folder {
    let source = read(opencl_case("twice.c"));
    assert_eq!(source.matches(old).count(), 1, "{old}");
    Folder::with("twice.c", source.replace(old, new)).and("lab.h", read(opencl_case("lab.h")))
}

#[track_caller]
fn assert_one_finding(ran: &Ran, report: &Value, kind: &str, lines: &[u64]) {
    let [finding] = array(&report["findings"]) else {
        panic!("{}", ran.err);
    };
    let found: Vec<u64> = array(&finding["lines"]).iter().map(integer).collect();
    assert_eq!(
        (&finding["kind"], &found[..]),
        (&json!(kind), lines),
        "{}",
        ran.err
    );
    assert_eq!(ran.status, i32::from(finding["severity"] == "error"));
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_correct_program_prints_what_another_driver_printed() {
    for name in ["opencl_host", "buffers", "events", "programs", "images"] {
        assert_prints_its_record(name, &format!("'{}.c'", opencl_case(name)));
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn each_mistake_gets_one_finding_with_its_host_and_kernel_lines() {
    const LAUNCH: &str = "clEnqueueNDRangeKernel(queue, twice";
    let other_queue =
        "clEnqueueNDRangeKernel(clCreateCommandQueue(context, device, 0, NULL), twice";
    let unordered = "set_up(); queue = clCreateCommandQueue(context, device, 1, NULL);";
    let released = format!("clReleaseMemObject(in); {LAUNCH}");
    let mapped =
        format!("clEnqueueMapBuffer(queue, in, 1, CL_MAP_WRITE, 0, 4, 0, 0, 0, 0); {LAUNCH}");
    let changed =
        format!("clEnqueueWriteBuffer(queue, in, 0, 0, 4, host, 0, 0, 0); host[0] = 1; {LAUNCH}");
    let early_map = "int* view = clEnqueueMapBuffer(queue, out, 0, CL_MAP_READ, 0, 4 * N, 0, 0, 0, 0); printf(\"%d\", *view);";
    let mistakes: &[(&str, &str, &str, &[u64], &str)] = &[
        (
            "PTR, sizeof host",
            "PTR, N",
            "out-of-bounds",
            &[6, 16, 21],
            "in bytes",
        ),
        (
            "CL_MEM_COPY_HOST_PTR, sizeof host, host",
            "0, sizeof host, NULL",
            "uninitialized",
            &[6, 16, 21],
            "`in",
        ),
        (
            "sizeof in, &in",
            "sizeof in, &(int*){host}",
            "wrong-memory",
            &[18],
            "the host's memory",
        ),
        (
            "sizeof in, &in",
            "sizeof in, in",
            "ignored-error",
            &[18],
            "not its address",
        ),
        (
            "sizeof n, &n",
            "sizeof global, &global",
            "ignored-error",
            &[20],
            "takes 4 bytes, not 8",
        ),
        (
            "clSetKernelArg(twice, 2, sizeof n, &n);",
            "",
            "ignored-error",
            &[21],
            "`int n`, has not been set",
        ),
        (
            "local = 64",
            "local = 2048",
            "ignored-error",
            &[21],
            "over the limit of 1,024",
        ),
        (
            "CL_MEM_COPY_HOST_PTR,",
            "0,",
            "ignored-error",
            &[16],
            "add `CL_MEM_COPY_HOST_PTR`",
        ),
        (
            "local = 64",
            "local = 100",
            "ignored-error",
            &[21],
            "does not divide",
        ),
        (
            "source, \"twice\"",
            "source, \"twise\"",
            "ignored-error",
            &[22],
            "did you mean `twice`?",
        ),
        (
            "2 * in[i];",
            "2 * inn[i];",
            "ignored-error",
            &[6, 21],
            "`inn`",
        ),
        (
            "global = N,",
            "global = N / 2,",
            "unwritten",
            &[21, 22],
            "2,048 of the 4,096",
        ),
        (
            LAUNCH,
            &released,
            "wrong-memory",
            &[6, 16, 21],
            "after it was freed",
        ),
        (LAUNCH, &mapped, "wrong-memory", &[21], "mapped for writing"),
        (LAUNCH, other_queue, "race", &[6, 21, 22], "no fixed order"),
        (
            "set_up();",
            unordered,
            "race",
            &[6, 21, 22],
            "no fixed order",
        ),
        ("CL_TRUE", "CL_FALSE", "race", &[22, 23], "without waiting"),
        (
            LAUNCH,
            &changed,
            "race",
            &[21, 22],
            "changes or frees its array",
        ),
        (
            "printf(\"%d\\n\", host[N / 2]);",
            early_map,
            "race",
            &[23],
            "without waiting",
        ),
        (
            "return clFinish(queue) !=",
            "clEnqueueReadBuffer(queue, out, 0, 0, 4, &n, 0, 0, 0); return 0 !=",
            "race",
            &[24],
            "never waits",
        ),
        (
            "out[i] = 2",
            "out[i / 2] = i + 2",
            "race",
            &[6, 21],
            "launched as 64 groups of 64",
        ),
    ];
    for (old, new, kind, lines, words) in mistakes {
        let (ran, report) = exec(&twice_with(old, new), "twice.c");
        assert_one_finding(&ran, &report, kind, lines);
        ran.says(words);
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_kernel_that_is_read_from_a_file_is_reported_in_that_file() {
    let reads_file = "static char text[999]; fread(text, 1, 998, fopen(\"kernels/k.cl\", \"r\")); source = text; set_up();";
    let kernel = "kernel void twice(global int* in, global int* out, int n) {\n  out[n] = 1;\n}\n";
    let folder = twice_with("set_up();", reads_file).and("kernels/k.cl", kernel);
    let (ran, report) = exec(&folder, "twice.c");
    assert_one_finding(&ran, &report, "out-of-bounds", &[2, 17, 21]);
    ran.says("kernels/k.cl:2");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_launch_is_listed_profiled_and_recorded() {
    let folder = twice_with("int n = N;", "int n = N; host[N / 2] = 21;");
    let (ran, report) = exec(&folder, "twice.c --profile --record run.wstrace");
    assert_eq!(ran.out, "42\n");
    ran.exits(0).says("Profile of `twice`: 1 launch on line 21");
    let launch = json!({"kernel": "twice", "grid": [64, 1, 1], "block": [64, 1, 1], "line": 21});
    assert_eq!(report["launches"], json!([launch]));
    folder
        .run_line("trace run.wstrace")
        .exits(0)
        .says("out[i] = 2 * in[i]");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_program_that_is_linked_with_the_toolkit_runs_by_itself() {
    let folder = twice_with("int n = N;", "int n = N + 1; host[N / 2] = 4;");
    let script = r#"home=$("$0" nvcc --home); cc -w -I"$home/include" twice.c -L"$home/lib64" -lOpenCL; ./a.out"#;
    let ran = finish(
        Command::new("sh")
            .args(["-ec", script, BINARY])
            .current_dir(folder.path("")),
    );
    assert_eq!((&*ran.out, &*ran.err), ("8\n", ""));
}

#[test]
#[ignore = "needs a C++ compiler and OpenCL's C++ bindings"]
fn the_cpp_bindings_run_and_findings_skip_their_lines() {
    let path = opencl_case("bindings.cpp");
    let (ran, _) = exec(&Folder::empty(), &format!("'{path}'"));
    assert_eq!((&*ran.out, &*ran.err), ("9 16\n", ""));
    let (ran, report) = exec(&Folder::empty(), &format!("'{path}' -- too-far"));
    assert_one_finding(&ran, &report, "out-of-bounds", &[9, 14, 16]);
}

#[test]
#[ignore = "needs a C++ compiler and PyOpenCL"]
fn pyopencl_runs_and_findings_have_the_scripts_lines() {
    let path = opencl_case("opencl_python.py");
    assert_prints_its_record("opencl_python", &format!("-- python3 '{path}'"));
    let folder = Folder::with(
        "lab.py",
        read(&path).replace("(7, 5), None", "(8, 5), None"),
    );
    let (ran, report) = exec(&folder, "-- python3 lab.py");
    assert_one_finding(&ran, &report, "out-of-bounds", &[10, 13, 14]);
    ran.says("lab.py:10");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_ocl_crate_runs_on_it() {
    // warpscope's own worker for real devices is such a program, and loads OpenCL as it runs.
    let kernel = "// launch: k<<<2, 2>>>(x = zeros(4))\nkernel void k(global int* x) { x[get_global_id(0)] = 7; }";
    let folder = Folder::with("k.cl", kernel);
    let (ran, report) = exec(
        &folder,
        &format!("-- '{BINARY}' run k.cl --json --device warpscope"),
    );
    assert_eq!(report["findings"], json!([]));
    assert!(!array(&report["launches"]).is_empty());
    assert_eq!(ran.exits(0).buffer("x"), [7.0; 4]);
}
