//! Whole CUDA programs, under `exec` and `nvcc`.
//!
//! In `tests/cases/programs`, each `.out` is what the program printed on an NVIDIA GPU, and each `fault_*.cu` marks the
//! lines of its one finding.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::json::{array, integer};
use crate::support::terminal::Terminal;
use crate::support::{BINARY, Folder, Ran, case, finish, project_path, read, require_device};

const MARK: &str = "// finding: ";

fn programs(are_faulty: bool) -> Vec<String> {
    let folder = std::fs::read_dir(project_path("tests/cases/programs")).unwrap();
    let mut names: Vec<String> = folder
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.retain(|name| name.ends_with(".cu") && name.starts_with("fault_") == are_faulty);
    assert!(names.len() >= 9);
    names
        .iter()
        .map(|name| case(&format!("programs/{name}")))
        .collect()
}

/// Runs a file under `exec`, and gives its report too.
fn exec_file(path: &str, flags: &str) -> (Ran, Value) {
    let folder = Folder::empty();
    let ran = folder.run_line(&format!("exec '{path}' --report report.json {flags}"));
    assert!(folder.has("report.json"), "{path}: {}", ran.err);
    (
        ran,
        serde_json::from_str(&folder.read("report.json")).unwrap(),
    )
}

fn exec(source: &str, flags: &str) -> Ran {
    Folder::with("main.cu", source).run_line(&format!("exec main.cu {flags}"))
}

fn shell(folder: &Folder, script: &str) -> Ran {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).env("WARPSCOPE", BINARY);
    finish(command.current_dir(folder.path("")))
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_correct_program_prints_what_a_gpu_printed() {
    for path in programs(false) {
        let (ran, report) = exec_file(&path, "");
        assert_eq!(
            ran.out,
            read(path.replace(".cu", ".out")),
            "{path}: {}",
            ran.err
        );
        assert_eq!(report["findings"], json!([]), "{path}");
        ran.exits(0);
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn each_planted_fault_gets_one_finding_at_its_lines() {
    for path in programs(true) {
        let (ran, report) = exec_file(&path, "");
        let [finding] = array(&report["findings"]) else {
            panic!("{path}: {}", ran.err);
        };
        let lines: Vec<u64> = array(&finding["lines"]).iter().map(integer).collect();
        let mut marked_lines = Vec::new();
        for (text, line) in read(&path).lines().zip(1..) {
            if let Some((_, kind)) = text.split_once(MARK) {
                assert_eq!(finding["kind"], kind, "{path}");
                marked_lines.push(line);
            }
        }
        assert!(
            marked_lines.iter().any(|line| lines.contains(line)),
            "{path}: {lines:?}"
        );
        ran.exits(i32::from(finding["severity"] == "error"));
    }
}

const TWO_LAUNCHES: &str = r#"#include <cstdio>
#include <cstdlib>
__global__ void add(int* x, int by) {
    if (threadIdx.x % 2) x[threadIdx.x] += by;
}
int main(int count, char** words) {
    int *x, host[32] = {};
    cudaMalloc(&x, sizeof host);
    cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
    add<<<1, 32>>>(x, 5);
    add<<<1, dim3(16, 1)>>>(x, 70);
    cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
    printf("%d %d\n", host[1], host[31]);
    return count > 1 ? atoi(words[1]) : 0;
}
"#;

#[test]
#[ignore = "needs a C++ compiler"]
fn the_status_is_the_programs_own_and_the_report_lists_its_launches() {
    let folder = Folder::with("main.cu", TWO_LAUNCHES);
    let (ran, report) = exec_file(&folder.argument("main.cu"), "-- 7");
    let ran = ran.exits(7);
    assert_eq!((&*ran.out, &*ran.err), ("75 5\n", ""));
    let second = json!({"kernel": "add", "grid": [1, 1, 1], "block": [16, 1, 1], "line": 11});
    assert_eq!(report["launches"][1], second);
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_launch_is_profiled_and_recorded_with_the_data_that_it_had() {
    let folder = Folder::with("main.cu", TWO_LAUNCHES);
    let ran = folder.run_line("exec main.cu --profile").exits(0);
    assert_eq!(ran.out, "75 5\n");
    ran.says("Profile of `add`: 1 launch on line 10")
        .says("add<<<1, 16>>>(x, by = 70)");

    folder
        .run_line("exec main.cu --record run.wstrace --only 2")
        .exits(0)
        .says("Launch 2 of 2");
    folder
        .run_line("trace run.wstrace")
        .exits(0)
        .says("by = 70");
    let mut terminal = Terminal::open(&[&folder.argument("run.wstrace")]);
    terminal
        .sees("? keys")
        .press("0")
        .sees("75")
        .sees("cudaMemcpy")
        .press("q");
    folder
        .run_line("exec main.cu --profile --only 3")
        .exits(2)
        .says("there is no launch 3");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_launches_of_a_loop_add_up_to_one_profile() {
    let source = "__global__ void add(int* x) { x[threadIdx.x] += 1; }
int main() {
    int* x;
    cudaMalloc(&x, 128);
    cudaMemset(x, 0, 128);
    for (int lap = 0; lap < 50; lap++) add<<<1, 32>>>(x);
}";
    let ran = exec(source, "--profile").exits(0);
    let ran = ran.says("50 launches on line 6").says("and 42 more");
    assert_eq!(ran.err.matches("add<<<1, 32>>>(x)").count(), 8);
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_scope_steps_from_the_calls_into_a_launch_and_back() {
    let folder = Folder::with("main.cu", TWO_LAUNCHES);
    let mut terminal = Terminal::open(&["exec", "--scope", &folder.argument("main.cu")]);
    terminal.sees("call 3 of 5").sees("x → host, 128 bytes");
    terminal
        .press("}")
        .sees("call 4 of 5")
        .press("\r")
        .sees("back to the calls");
    terminal
        .press("2")
        .sees("by = 70")
        .press("\x1b")
        .sees("call 4 of 5")
        .press("q");
    assert!(terminal.ends_cleanly().success());
}

#[test]
#[ignore = "needs a C++ compiler and Intel's CPU runtime"]
fn the_kernels_run_on_a_device_unless_they_follow_stored_pointers() {
    require_device("intel");
    for name in ["sum_in_passes", "managed_heat"] {
        let path = case(&format!("programs/{name}.cu"));
        let (ran, _) = exec_file(&path, "--device intel");
        assert_eq!(ran.out, read(path.replace(".cu", ".out")), "{}", ran.err);
        ran.exits(0).says("The kernels ran on");
    }
    let (ran, _) = exec_file(&case("programs/pointers_in_memory.cu"), "--device intel");
    ran.exits(2).says("pointer");
}

fn course_folder() -> Folder {
    let header = "#pragma once\n#include <vector>\nvoid scale(std::vector<float>& x);\n\
                  __host__ __device__ inline float twice(float x) { return FACTOR * x; }\n";
    let kernels = "#include \"lab.h\"\n__global__ void k(float* x) { x[threadIdx.x] = twice(x[threadIdx.x]); }\n\
                   void scale(std::vector<float>& x) {\n  float* d;\n  cudaMalloc(&d, 4 * x.size());\n\
                   cudaMemcpy(d, x.data(), 4 * x.size(), cudaMemcpyDefault);\n  k<<<1, x.size()>>>(d);\n\
                   cudaMemcpy(x.data(), d, 4 * x.size(), cudaMemcpyDefault);\n}\n";
    let main = "#include <cstdio>\n#include <cuda_runtime.h>\n#include \"lab.h\"\n\
                int main() { std::vector<float> x{1, 2}; scale(x); printf(\"%g\\n\", x[1]); }\n";
    let makefile = "NVCC = nvcc\nFLAGS = -O2 -arch=sm_70 -Xcompiler -Wall -I'my headers' -DFACTOR=2\n\
                    app: main.o kernels.o\n\t$(NVCC) $^ -o $@ -lcudart\n\
                    %.o: %.cu\n\t$(NVCC) $(FLAGS) -c $<\n%.o: %.cpp\n\t$(NVCC) $(FLAGS) -c $< -o $@\n";
    Folder::with("my headers/lab.h", header)
        .and("kernels.cu", kernels)
        .and("main.cpp", main)
        .and("Makefile", makefile)
}

#[test]
#[ignore = "needs a C++ compiler and make"]
fn a_courses_makefile_builds_a_program_that_runs_by_itself() {
    let folder = course_folder();
    let ran = shell(
        &folder,
        "make -s NVCC=\"$WARPSCOPE nvcc\"; rm kernels.cu; ./app",
    );
    assert_eq!(ran.exits(0).out, "4\n");

    let link_with_cxx = "home=$($WARPSCOPE nvcc --home); c++ main.o kernels.o -L$home/lib64 -lcudart -o other; ./other";
    assert_eq!(shell(&folder, link_with_cxx).exits(0).out, "4\n");
    shell(&folder, "ln -s $WARPSCOPE nvcc; ./nvcc --version")
        .exits(0)
        .says("release 12");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_changed_header_or_flag_builds_the_program_again() {
    let folder = course_folder();
    let run = |factor: u32| {
        let ran = folder.run_line(&format!(
            "exec main.cpp kernels.cu -I 'my headers' -D FACTOR={factor}"
        ));
        ran.exits(0).out
    };
    assert_eq!(run(2), "4\n");
    assert_eq!(run(3), "6\n");
    folder.write(
        "my headers/lab.h",
        folder.read("my headers/lab.h").replace("* x", "+ x"),
    );
    assert_eq!(run(3), "5\n");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn what_cuda_refuses_fails_the_build_and_what_we_lack_fails_its_launch() {
    let misspelt = "__global__ void k(int* x) { x[i] = N; }\nint main() {}";
    exec(misspelt, "").exits(2).says("`i`");

    let recursive = "#include <cstdio>\n__device__ int f(int n) { return n ? f(n - 1) : 0; }\n\
                     __global__ void k() { f(3); }\n\
                     int main(int count, char**) { puts(\"started\"); if (count > 1) k<<<1, 1>>>(); }";
    exec(recursive, "").exits(0).says("started");
    exec(recursive, "-- launch")
        .exits(2)
        .says("started")
        .says("recursi");

    exec("#include <thrust/sort.h>\nint main() {}", "")
        .exits(2)
        .says("Thrust");
    exec("int main() { cudaGraph_t graph; }", "")
        .exits(2)
        .says("graphs");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_failed_assertion_is_printed_as_cuda_does_and_its_error_sticks() {
    let source = "#include <cassert>\n#include <cstdio>\n__global__ void k() { assert(threadIdx.x < 3); }\n\
                  int main() { k<<<1, 4>>>(); int* x; int first = cudaDeviceSynchronize();\n\
                  printf(\"%d %d\\n\", first, (int)cudaMalloc(&x, 4)); }";
    let ran = exec(source, "")
        .exits(1)
        .says("thread: [3,0,0] Assertion `threadIdx.x < 3` failed.");
    assert_eq!(ran.out, "710 710\n");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_program_that_crashes_or_is_stopped_still_gets_its_report() {
    let racy = "#include <cstdio>\n__global__ void k(int* x) { *x = threadIdx.x; }\n\
                int main() { int* x; cudaMalloc(&x, 4); k<<<1, 64>>>(x); cudaDeviceSynchronize();\n";
    exec(&format!("{racy} *(volatile int*)8 = 1; }}"), "")
        .exits(1)
        .says("error[race]")
        .says("crashed on line 4");

    let endless = format!("{racy} puts(\"ready\"); fflush(stdout); for (;;) getchar(); }}");
    let folder = Folder::with("main.cu", endless).and("tmp/kept", "");
    let mut command = Command::new(BINARY);
    command
        .args(["exec", &folder.argument("main.cu")])
        .env("TMPDIR", folder.path("tmp"));
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    shell(&folder, &format!("kill -INT {}", child.id())).exits(0);
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("error[race]"));
    assert_eq!(std::fs::read_dir(folder.path("tmp")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_source_saved_on_windows_gives_what_a_clean_one_does() {
    let saved = format!("\u{feff}{}", TWO_LAUNCHES.replace('\n', "\r\n"));
    let folder = Folder::with("Übung 1/main file.cu", saved);
    let (ran, report) = exec_file(&folder.argument("Übung 1/main file.cu"), "");
    assert_eq!(ran.exits(0).out, "75 5\n");
    assert_eq!(report["launches"][1]["line"], 11);
}

#[test]
fn with_no_compiler_the_message_says_how_to_get_one() {
    let folder = Folder::with("main.cu", TWO_LAUNCHES);
    let mut command = Command::new(BINARY);
    command
        .args(["exec", &folder.argument("main.cu")])
        .env("PATH", "")
        .env_remove("CXX");
    finish(&mut command)
        .exits(2)
        .says("needs a C++ compiler")
        .says("install");
}

#[test]
fn a_report_is_never_written_over_a_source() {
    let folder = Folder::with("main.cu", TWO_LAUNCHES).and("other.cu", "int x;");
    folder
        .run_line("exec --report main.cu other.cu")
        .exits(2)
        .says("is not a report");
    assert_eq!(folder.read("main.cu"), TWO_LAUNCHES);
    folder
        .run_line("exec")
        .exits(2)
        .says("there is no program to run");
}

const REFERENCES: &str = r#"#include <cstdio>
texture<float, 1, cudaReadModeElementType> line;
static texture<unsigned char, cudaTextureType2D, cudaReadModeNormalizedFloat> picture;
__global__ void read(float* out) {
    out[0] = tex1Dfetch(line, 2);
    out[1] = tex2D(picture, 1.0f, 0.5f);
}
int main() {
    float host[4] = {1, 2, 3, 4}, *x, *out;
    cudaMalloc(&x, sizeof host);
    cudaMalloc(&out, 8);
    cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
    cudaBindTexture(0, line, x, sizeof host);
    unsigned char texture[2] = {0, 255};
    cudaArray* array;
    cudaMallocArray(&array, &picture.channelDesc, 2, 1);
    cudaMemcpyToArray(array, 0, 0, texture, 2, cudaMemcpyHostToDevice);
    cudaBindTextureToArray(picture, array);
    picture.filterMode = cudaFilterModeLinear;
    read<<<1, 1>>>(out);
    cudaMemcpy(host, out, 8, cudaMemcpyDeviceToHost);
    printf("%g %.3g\n", host[0], host[1]);
}
"#;

#[test]
#[ignore = "needs a C++ compiler"]
fn the_older_texture_references_are_bound_and_read() {
    let ran = exec(REFERENCES, "").exits(0);
    assert_eq!((&*ran.out, &*ran.err), ("3 0.5\n", ""));
}

const TIMED: &str = r#"#include <cstdio>
const int N = 1 << 18;
__global__ void step(float* x, int stride) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) * stride;
    x[i % N + i / N] += 1;
}
template <class Work> void time(Work work) {
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaEventRecord(start);
    work();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    float milliseconds;
    cudaEventElapsedTime(&milliseconds, start, stop);
    printf("%f\n", milliseconds * 1000);
}
int main() {
    float *x, *pinned;
    cudaMalloc(&x, 64 * N * sizeof(float));
    cudaMallocHost(&pinned, 64 * N * sizeof(float));
    time([&] { cudaMemcpy(x, pinned, 64 * N * sizeof(float), cudaMemcpyHostToDevice); });
    time([&] { step<<<N / 256, 256>>>(x, 1); });
    time([&] { step<<<N / 256, 256>>>(x, 32); });
}
"#;

#[test]
#[ignore = "needs a C++ compiler"]
fn events_give_the_estimate_and_say_so() {
    let ran = exec(TIMED, "").exits(0);
    let times: Vec<f64> = ran.out.lines().map(|line| line.parse().unwrap()).collect();
    let [copy, coalesced, strided] = times[..] else {
        panic!("{}", ran.out);
    };
    // 64 MiB over PCIe takes milliseconds, and a kernel over 1 MiB microseconds.
    assert!((1000.0..6000.0).contains(&copy), "{copy}");
    assert!(coalesced < strided && strided < 500.0, "{times:?}");
    ran.says("Event times are estimates for the");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_language_of_todays_courses_prints_what_a_gpu_printed() {
    for name in ["groups", "halves", "textures"] {
        let path = case(&format!("language/{name}.cu"));
        let (ran, _) = exec_file(&path, "");
        assert_eq!(ran.out, read(path.replace(".cu", ".out")), "{}", ran.err);
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_kernel_uses_another_files_variable_and_function() {
    let main = r#"#include <cstdio>
extern __constant__ int scale;
__device__ int scaled(int x);
void set_scale(int value);
__global__ void show() { printf("%d %d\n", scale, scaled(7)); }
int main() {
    set_scale(6);
    show<<<1, 1>>>();
    cudaDeviceSynchronize();
}
"#;
    let other = "__constant__ int scale;
__device__ int scaled(int x) { return x * scale; }
void set_scale(int value) { cudaMemcpyToSymbol(scale, &value, sizeof value); }
";
    let folder = Folder::with("main.cu", main);
    folder.write("other.cu", other);
    let ran = folder.run_line("exec main.cu other.cu").exits(0);
    assert_eq!(ran.out, "6 42\n");
}

const WARM_UP: &str = r#"#include <cstdio>
__global__ void twice(const int* x, int* y) { y[threadIdx.x] UPDATE 2 * x[threadIdx.x]; }
int main() {
    int *x, *y, host[32] = {21};
    cudaMalloc(&x, sizeof host);
    cudaMalloc(&y, sizeof host);
    cudaMemset(y, 0, sizeof host);
    twice<<<1, 32>>>(x, y);
    cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
    twice<<<1, 32>>>(x, y);
    cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
}
"#;

#[test]
#[ignore = "needs a C++ compiler"]
fn a_warm_up_on_undefined_memory_is_an_error_only_if_its_result_is_used() {
    let replaced = exec(&WARM_UP.replace("UPDATE", "="), "");
    replaced.exits(0).says("taken for a warm-up");
    let added_to = exec(&WARM_UP.replace("UPDATE", "+="), "");
    added_to.exits(1).says("error[uninitialized]");
    let shorter = WARM_UP.replace("UPDATE", "=").replace(
        "32>>>(x, y);\n    cudaMemcpy(host",
        "16>>>(x, y);\n    cudaMemcpy(host",
    );
    exec(&shorter, "").exits(1).says("error[uninitialized]");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_loop_that_gets_nowhere_is_stopped_and_a_long_one_is_not() {
    let program = |body: &str| {
        format!(
            "__global__ void k(int* x, int n) {{ int t = threadIdx.x; {body} }}
            int main() {{ int* x; cudaMalloc(&x, 256); cudaMemset(x, 0, 256); k<<<1, 64>>>(x, 64); }}"
        )
    };
    for body in [
        "for (int i = 0; i < n; ) x[t] += i;",
        "for (int s = 0; s < n; s *= 2) { if (t < s) x[t] += s; __syncthreads(); }",
        "int low = 0, high = n; while (low < high) { int mid = (low + high) / 2; if (x[mid] < t) low = mid; else high = mid; }",
    ] {
        exec(&program(body), "").exits(1).says("error[step-limit]");
    }
    for body in [
        "while (x[t] < 400000) x[t]++;",
        "for (int i = 0; i < 200000; i++) for (int j = 0; j < 1; j++) x[t]++;",
    ] {
        exec(&program(body), "").exits(0);
    }
}
